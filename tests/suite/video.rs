//! Videos, and poses in latitude and longitude, through the command.

use std::process::Command;

use nearmark::input::{LatLon, Pose, Sensor};
use nearmark::landmarks::Model;
use nearmark::simulate::World;

use crate::common::*;

/// Where the simulated world's own origin lies.
const HOME: LatLon = LatLon { latitude: -27.477, longitude: 153.028 };

fn degrees(pose: &Pose) -> String {
    let LatLon { latitude, longitude } = HOME.lat_lon_of(pose);
    format!("{latitude:.9},{longitude:.9}")
}

/// In the world's coordinates, from the last two cells of a row.
fn position(row: &[String]) -> Option<Pose> {
    let [latitude, longitude] = row.last_chunk().unwrap().each_ref().map(|cell| cell.parse().ok());
    Some(HOME.pose_of(LatLon { latitude: latitude?, longitude: longitude? }))
}

/// A lap at two frames a second, with a fix each second.
#[cfg(unix)]
fn film(site: &Site, name: &str, day: u64) -> Vec<Pose> {
    let world = World::new(1, 60.0).unwrap();
    let mut poses = world.lap(100, day);
    let pixels = poses.iter().flat_map(|&pose| world.image(pose, 160, 90, day).unwrap().into_pixels());
    site.write("raw", Vec::from_iter(pixels));
    // The guide's gate is at the start of the first lap.
    let [x, y, _] = world.lap(100, 1)[0].position;
    poses.iter_mut().for_each(|pose| *pose = Pose::at(pose.position[0] - x, pose.position[1] - y, 0.0));
    let line = format!(
        "-v error -f rawvideo -pix_fmt gray -s 160x90 -r 2 -i raw -c:v mpeg4 -q:v 2 \
         -metadata creation_time=2025-06-0{day}T10:00:00Z {name}.mp4"
    );
    assert!(
        Command::new("ffmpeg").args(line.split(' ')).current_dir(site.path("")).status().unwrap().success()
    );
    let point = |(second, pose)| {
        let LatLon { latitude, longitude } = HOME.lat_lon_of(pose);
        format!(
            r#"<trkpt lat="{latitude}" lon="{longitude}"><time>2025-06-0{day}T10:00:{second:02}Z</time></trkpt>"#
        )
    };
    let points = String::from_iter(poses.iter().step_by(2).enumerate().map(point));
    site.write(&format!("{name}.gpx"), format!("<gpx><trk><trkseg>{points}</trkseg></trk></gpx>"));
    poses
}

#[test]
#[cfg(unix)]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_the_guide_to_video_works() {
    let site = Site::new();
    film(&site, "monday", 1);
    let truth = film(&site, "tuesday", 2);
    crate::guides::assert_recalls(&crate::guides::follow(&site, "video"), 1);
    assert_eq!(Model::load(site.path("route.nearmark")).unwrap().radius(), 5.0);
    let rows = |name| table(&String::from_utf8(site.read(name)).unwrap());
    assert_eq!(rows("scores.csv")[2][1..4], ["1", "0.500 s", "1748858400.5"]);
    let errors = rows("positions.csv").into_iter().skip(1).zip(&truth);
    let errors = Vec::from_iter(errors.filter_map(|(row, truth)| Some(position(&row)?.distance(truth))));
    assert!(errors.len() > 50 && errors.iter().all(|&error| error < 5.0), "{errors:?}");
    assert_eq!(rows("landmarks.csv").last().unwrap()[4..], ["-27.47700000", "153.02800000"]);
    assert_has(site.fails("train monday.mp4 --poses tuesday.gpx -o m"), "the poses miss the video's time");
}

#[test]
fn a_video_without_ffmpeg_says_to_install_it() {
    let site = Site::new();
    std::fs::create_dir(site.path("clips")).unwrap();
    site.write("clips/drive.MP4", "");
    let done = site.command("train clips/drive.MP4 -o m").env("PATH", site.path("clips")).output().unwrap();
    assert_eq!(done.status.code(), Some(1));
    assert_has(String::from_utf8(done.stderr).unwrap(), "; install ffmpeg");
    assert_has(site.fails("info clips"), "give each video as a run, such as clips");
}

#[test]
fn runs_and_landmarks_in_degrees_share_the_models_origin() {
    let site = Site::new();
    let poses = site.record("a", Sensor::Laser, 40, 1);
    let row = |pose: &Pose| format!("{},{}\n", degrees(pose), pose.heading.unwrap());
    let rows = Vec::from_iter(poses.iter().map(row));
    site.write("a.csv", format!("lat,lon,heading\n{}", rows.concat()));
    // The second half of the drive, whose first fix is far from the model's origin.
    let log = String::from_utf8(site.read("a/run.log")).unwrap();
    let scans = Vec::from_iter(log.split_inclusive('\n'));
    site.write("b.log", scans[scans.len() - 20..].concat());
    site.write("b.csv", format!("lat,lon,heading\n{}", rows[20..].concat()));
    site.write("places.csv", format!("name,latitude,longitude\ngate,{}\n", degrees(&poses[30])));
    site.write("quick.toml", "learner.fit = false");
    let train = "train --radius 2 --config quick.toml";
    site.ok(&format!("{train} a/run.log --poses a.csv -o one"));
    site.ok(&format!("{train} a/run.log b.log --poses a.csv --poses b.csv -o both"));
    site.ok(&format!("{train} a/run.log b.log --poses a.csv --poses b.csv --save-every 600 -o online"));
    site.ok("train b.log --poses b.csv --resume one --landmarks places.csv -o resumed");
    for model in ["one", "both", "online", "resumed"] {
        for row in &table(&site.ok(&format!("info {model} --landmarks")))[1..] {
            let at = position(row).unwrap();
            assert!(poses.iter().any(|pose| pose.distance(&at) < 0.01), "{model}: {row:?}");
        }
    }
    let figures: serde_json::Value = site.ok("eval one b.log --poses b.csv --json").parse().unwrap();
    assert!(figures["pose"]["error"].as_f64().unwrap() < 0.2, "{figures}");
    let located = table(&site.ok("locate one b.log"));
    assert_eq!(located[0][12..], ["latitude", "longitude"]);
    assert!(position(&located[11]).unwrap().distance(&poses[30]) < 0.2);

    // What `info` prints is read back exactly, unless only one of its two positions was changed.
    let listed = site.ok("info resumed --landmarks");
    assert!(listed.starts_with("name,x,y,z,heading,latitude,longitude\n"));
    site.write("listed.csv", &listed);
    site.ok("train --resume resumed --landmarks listed.csv -o again");
    site.write("moved.csv", format!("name,x,y,lat,lon\ngate,0,0,{}\n", degrees(&poses[20])));
    assert_has(
        site.fails("edit resumed --landmarks moved.csv -o again"),
        "m from `latitude` and `longitude`",
    );

    site.ok(&format!("{train} a/run.log -o metres"));
    for line in ["eval metres", "train -o m --resume metres", "train -o m --save-every 9 --resume metres"] {
        assert_has(
            site.fails(&format!("{line} b.log --poses b.csv")),
            "are latitudes and longitudes, and those",
        );
    }
    assert_has(site.fails("train a/run.log --landmarks places.csv -o m"), "or train on a GPS track");
    assert_has(site.exits(0, "eval one a/run.log").1, "taken as metres east and north of latitude -27.4");
}
