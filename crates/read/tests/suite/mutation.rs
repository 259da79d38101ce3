//! Damaged files give frames or an error that names them: no panic, hang or runaway allocation.

use std::path::Path;

use fastrand::Rng;
use nearmark_read::{Error, PoseFile, Run, RunOptions, read_landmarks};

use crate::clouds::{OPEN3D_FILES, big_endian_ply, kitti, ply};
use crate::common::{Site, defaults, fixture};
use crate::traces::npy;

const ROUNDS: usize = 1000;
/// What is inserted, with `|` between.
const PIECES: &str = "\n|\r|,|;|\t| |\"|#|-|0|nan|1e308|18446744073709551615|4000000000|\u{FEFF}|é";

fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let start = rng.usize(..=bytes.len());
    let end = (start + rng.usize(..8)).min(bytes.len());
    match rng.u8(..8) {
        0 => bytes.truncate(start),
        1 => drop(bytes.drain(start..end)),
        2 => bytes.extend_from_within(start..),
        3 => bytes[start..end].iter_mut().take(1).for_each(|byte| *byte = rng.u8(..)),
        4 => drop(bytes.splice(start..end, PIECES.split('|').nth(rng.usize(..16)).unwrap().bytes())),
        _ => drop(bytes.splice(start..start, PIECES.split('|').nth(rng.usize(..16)).unwrap().bytes())),
    }
}

fn survives(name: &str, clean: impl AsRef<[u8]>, read: impl Fn(&Path) -> Result<(), Error>) {
    let (site, mut rng, mut refused) = (Site::new(), Rng::with_seed(1), 0);
    site.write(name, &clean);
    read(&site.path(name)).unwrap();
    for _ in 0..ROUNDS {
        let mut bytes = clean.as_ref().to_vec();
        (0..rng.u8(1..4)).for_each(|_| mutate(&mut bytes, &mut rng));
        site.write(name, &bytes);
        if let Err(error) = read(&site.path(name)) {
            assert_eq!(error.file(), Some(&*site.path(name)), "{error}");
            refused += 1;
        }
    }
    assert!((1..ROUNDS).contains(&refused), "{refused} of the damaged {name} were refused");
}

/// Goes on past bad frames, as a batch does.
fn decode_all(path: &Path, options: &RunOptions) -> Result<(), Error> {
    let frames: Vec<_> =
        Run::open(path, options)?.take(1000).map(|record| record?.decode().map(drop)).collect();
    assert!(frames.len() < 1000, "the run does not end");
    frames.into_iter().collect()
}

#[test]
fn manifests_and_landmarks() {
    let list = |path: &Path| Run::open(path, &defaults())?.try_for_each(|record| record.map(drop));
    survives("run.csv", "file,time,x,y,heading\n1.5.png,0.5,1,2,0.1\n\"b.png\",1,2,3,\n", list);
    survives("run.csv", "file;landmark;label\n1.5.png;door;0,5\n1.5.png;hall;1\n2.5.png;;\n", list);
    survives("places.csv", "name,x,y\n'=a,1,2\n\"b, c\",3,4\n", |path| read_landmarks(path).map(drop));
}

#[test]
fn carmen_logs() {
    let log = "FLASER 3 1 2 3 1 2 0.5 1 2 0.5 10.5 host 10.5\n";
    let robot = "ROBOTLASER1 0 -1.5 3 1.5 80 0.1 0 3 1 2 3 0 1 2 0.5 1 2 0.5 0 0 0 0 0 10.5 host 10.5\n";
    for line in [log, robot] {
        survives("run.log", line.repeat(2), |path| decode_all(path, &defaults()));
    }
}

#[test]
fn pose_files() {
    for text in [
        "# timestamp tx ty tz qx qy qz qw\n0.5 1 2 3 0 0 0 1\n1.5 2 2 3 0 0 0.6 0.8\n",
        "1 0 0 0 0 1 0 0 0 0 1 0\n1 0 0 8 0 1 0 0 0 0 1 0\n",
        "#timestamp,p_RS_R_x,p_RS_R_y,p_RS_R_z,q_RS_w,q_RS_x,q_RS_y,q_RS_z\n500000000,1,2,3,1,0,0,0\n",
        "time,x,y,qx,qy,qz,qw\n0,1,2,0,0,0,1\n1,2,3,0,0,1,0\n",
    ] {
        survives("poses.txt", text, |path| {
            let file = PoseFile::open(path)?;
            assert!(file.times().is_none_or(|times| times.len() == file.poses().len()));
            let mut numbers = file.poses().iter().flat_map(|pose| pose.position.iter().chain(&pose.heading));
            assert!(numbers.all(|it| it.is_finite()));
            Ok(())
        });
    }
}

#[test]
fn gps_tracks() {
    let gpx = "<gpx><trk><trkseg><trkpt lat='60.5' lon='10'><time>2025-06-01T10:00:00Z</time></trkpt></trkseg></trk></gpx>";
    for (name, text) in [("a.gpx", gpx), ("a.csv", "time,lat,lon\n2025-06-01 10:00:00.5+02:00,60.5,10\n")] {
        survives(name, text, |path| PoseFile::open(path).map(drop));
    }
}

#[test]
fn traces() {
    for options in [defaults().sample_rate(8000.0), defaults().field_of_view(3.0)] {
        survives("t.csv", "time,a,b,c\n0.5,1,2,3\n0.6,4,5.5,6\n", |path| decode_all(path, &options));
        for order in ["False", "True"] {
            survives("t.npy", npy("<i2", order, "4, 3", 0..24), |path| decode_all(path, &options));
        }
    }
}

#[test]
fn clouds() {
    let read = |path: &Path| decode_all(path, &defaults());
    for name in OPEN3D_FILES {
        survives(name, fixture(&format!("clouds/{name}")), read);
    }
    survives("mesh.ply", big_endian_ply(), read);
    survives("mesh.ply", ply("ascii", "2 0 1\n9 3 1 -2\n9 6 -4 5\n"), read);
    survives("a.bin", kitti(), read);
    for order in ["False", "True"] {
        survives("a.npy", npy("<f4", order, "2, 4", kitti()), read);
    }
}

#[test]
fn labels() {
    let site = Site::with("run.csv", "file,time\na.png,0\nb.png,1\nc.png,2\n");
    for text in
        ["start,end,landmark\n0,1.5,door\n2,2,\"b, c\"\n", "0,5\t1,5\tdoor\n\\\t1,0\t2,0\n2\t2\thall\n"]
    {
        survives("labels.txt", text, |path| {
            // Spans that miss every frame are told in the run's name, and only at its end.
            let records: Vec<_> = site.open("run.csv", &defaults().labels(path))?.collect();
            assert!(records.len() <= 4 && records[..3].iter().all(Result::is_ok));
            Ok(())
        });
    }
}
