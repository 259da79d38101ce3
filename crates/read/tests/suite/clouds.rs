//! Point clouds in files and on live lines.

use nearmark_read::{Cloud, Error, Frame, RunOptions};

use crate::common::{Site, assert_fails, assert_refused, defaults, fixture, live, read};
use crate::traces::npy;

pub const OPEN3D_FILES: [&str; 5] = ["ascii.pcd", "binary.pcd", "compressed.pcd", "ascii.ply", "binary.ply"];
const POINTS: [[f32; 3]; 2] = [[1.0, -2.0, 3.0], [-4.0, 5.0, 6.0]];

/// Those that `fixtures/clouds/make.py` writes.
pub fn written_points() -> Vec<[f32; 3]> {
    (0..40_u8).map(|i| [f32::from(i) / 4.0 - 3.0, f32::from(i % 5) - 2.5, f32::from(i / 20)]).collect()
}

fn cloud(points: &[[f32; 3]]) -> Frame {
    Frame::Cloud(Cloud::new(points.into()).unwrap())
}

pub fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn kitti() -> Vec<u8> {
    floats(&[1.0, -2.0, 3.0, 0.5, -4.0, 5.0, 6.0, 0.0])
}

fn pcd(header: &str, data: impl AsRef<[u8]>) -> Vec<u8> {
    [header.replace(", ", "\n").as_bytes(), b"\n", data.as_ref()].concat()
}

fn xyz(rest: &str, data: impl AsRef<[u8]>) -> Vec<u8> {
    pcd(&format!("FIELDS x y z, SIZE 4 4 4, TYPE F F F, {rest}"), data)
}

/// LZF with no repeats, after its two sizes.
fn packed(data: &[u8]) -> Vec<u8> {
    let runs: Vec<_> = data.chunks(32).flat_map(|run| [&[run.len() as u8 - 1], run].concat()).collect();
    [&(runs.len() as u32).to_le_bytes()[..], &(data.len() as u32).to_le_bytes(), &runs].concat()
}

/// A mesh with its faces first.
pub fn ply(format: &str, data: impl AsRef<[u8]>) -> Vec<u8> {
    let header = format!(
        "ply, format {format} 1.0, comment a scan, element face 1, property list uchar int vertex_indices, \
         element vertex 2, property uchar red, property double z, property float x, property short y, end_header"
    );
    pcd(&header, data)
}

pub fn big_endian_ply() -> Vec<u8> {
    let vertex = |[x, y, z]: [f32; 3]| {
        [&[9][..], &f64::from(z).to_be_bytes(), &x.to_be_bytes(), &(y as i16).to_be_bytes()].concat()
    };
    ply("binary_big_endian", [vec![2, 0, 0, 0, 0, 0, 0, 0, 1], POINTS.map(vertex).concat()].concat())
}

#[test]
fn files_that_open3d_wrote_give_its_points() {
    for name in OPEN3D_FILES {
        let bytes = fixture(&format!("clouds/{name}"));
        assert_eq!(read(name, &bytes), Ok(cloud(&written_points())), "{name}");
        assert_refused(name, &bytes[..bytes.len() - 40], "cut short");
    }
}

#[test]
fn every_layout_gives_the_same_points() {
    let mixed =
        "FIELDS normal z _ y x, SIZE 4 8 1 2 4, TYPE F F U I F, COUNT 2 1 3 1 1, WIDTH 0, HEIGHT 0, POINTS 2";
    let fields = |[x, y, z]: [f32; 3]| {
        let (z, y) = (f64::from(z).to_le_bytes(), (y as i16).to_le_bytes());
        [vec![7; 8], z.into(), vec![7; 3], y.into(), floats(&[x])]
    };
    let [a, b] = POINTS.map(fields);
    let by_field =
        |kept: &[usize]| kept.iter().flat_map(|&at| [&a[at][..], &b[at]].concat()).collect::<Vec<_>>();
    // PCL writes padding as lists.
    let padded = |format, data: Vec<u8>| {
        let list = "property list uint uchar _";
        let vertex = format!("property float x, property float y, {list}, property float z, {list}");
        pcd(&format!("ply, format {format} 1.0, element vertex 2, {vertex}, end_header"), data)
    };
    let with_lists =
        |[x, y, z]: [f32; 3]| [floats(&[x, y]), vec![2, 0, 0, 0, 7, 7], floats(&[z]), vec![0; 4]].concat();
    let doubles = POINTS.as_flattened().iter().flat_map(|&value| f64::from(value).to_be_bytes());
    for (name, bytes) in [
        ("text.pcd", pcd(&format!("{mixed}, DATA ascii"), "7 7 3 0 0 0 -2 1\r\n\r\n7 7 6e0 0 0 0\t5 -4")),
        ("paged.PCD", pcd(&format!("{mixed}, DATA binary"), [a.concat(), b.concat(), vec![0; 99]].concat())),
        ("padded.pcd", pcd(&format!("{mixed}, DATA binary_compressed"), packed(&by_field(&[0, 1, 2, 3, 4])))),
        ("bare.pcd", pcd(&format!("{mixed}, DATA binary_compressed"), packed(&by_field(&[0, 1, 3, 4])))),
        ("organised.pcd", xyz("WIDTH 2, HEIGHT 2, DATA ascii", "1 -2 3\nnan nan nan\n0 0 0\n-4 5 6\n")),
        ("text.ply", ply("ascii", "2 0 1\n9 3 1 -2\n9 6 -4 5\n")),
        ("padded.ply", padded("ascii", "1 -2 2 0 0 3 0\n-4 5 1 0 6 3 0 0 0\n".into())),
        ("padded-binary.ply", padded("binary_little_endian", POINTS.map(with_lists).concat())),
        ("big.ply", big_endian_ply()),
        ("kitti.bin", kitti()),
        ("three.npy", npy(">f8", "False", "2, 3", doubles)),
        ("four.npy", npy("<f4", "False", "2, 4", kitti())),
        ("columns.npy", npy("<f4", "True", "2, 3", floats(&[1.0, -4.0, -2.0, 5.0, 3.0, 6.0]))),
    ] {
        assert_eq!(read(name, &bytes), Ok(cloud(&POINTS)), "{name}");
    }
    assert_eq!(read("none.pcd", &xyz("POINTS 0, DATA binary", "")), Ok(cloud(&[])));
    assert_eq!(read("none.npy", &npy("<f4", "False", "0, 3", [])), Ok(cloud(&[])));
}

#[test]
fn a_viewpoint_is_ignored_aloud() {
    let site = Site::new();
    for (viewpoint, notes) in [("0 0 0 1 0 0 0", 0), ("9 0 0 0 0 0 1", 1)] {
        site.write("a.pcd", xyz(&format!("VIEWPOINT {viewpoint}, POINTS 1, DATA ascii"), "1 -2 3"));
        let mut run = site.open("a.pcd", &defaults()).unwrap();
        assert_eq!(run.next().unwrap().unwrap().decode(), Ok(cloud(&POINTS[..1])));
        assert_eq!(run.notes().len(), notes);
    }
}

#[test]
fn doubtful_clouds_are_refused_with_their_cause() {
    let with = |extra: &[f32]| {
        floats(&written_points().iter().flat_map(|it| [it, extra].concat()).collect::<Vec<_>>())
    };
    let short = xyz("POINTS 2, DATA ascii", "1 2 3\n4 5\n");
    let huge = pcd("ply, format ascii 1.0, element vertex 8388609, end_header", "");
    assert_eq!(read("a.bin", &with(&[0.5])), Ok(cloud(&written_points())));
    for (name, bytes, cause) in [
        ("a.bin", with(&[20.0, 3.0]), "5 floats of nuScenes"),
        ("a.bin", with(&[]), "not a reflectance"),
        ("a.bin", [1, 0, 2, 0, 3, 0, 4, 0].repeat(8), "not coordinates"),
        ("a.bin", kitti()[..30].into(), "30 bytes are not a whole number of points"),
        ("a.pcd", short, "line 7: a point has 3 values, and this line has 2"),
        ("a.pcd", xyz("POINTS 1, DATA ascii", "1,5 2 3\n"), "line 6: \"1,5\" is not a valid number"),
        ("a.pcd", xyz("POINTS 1, DATA ascii", "1 2 3\n4 5 6\n"), "more than the 1 points"),
        ("a.pcd", xyz("POINTS 2, DATA binary", kitti()), "more than the 2 points"),
        ("a.pcd", xyz("POINTS 2, DATA binary_compressed", packed(&kitti())), "32 unpacked bytes"),
        ("a.pcd", xyz("COUNT 1 1, POINTS 1, DATA ascii", "1 2 3"), "equally many fields"),
        ("a.pcd", xyz("COUNT 1 1 2, POINTS 1, DATA ascii", "1 2 3 4"), "`z` has a COUNT of 2"),
        ("a.pcd", xyz("FIELDS x y i, POINTS 1, DATA ascii", "1 2 3"), "must have `z` once"),
        ("a.pcd", xyz("POINTS 8388609, DATA binary", ""), "it may have 8388608"),
        ("a.ply", huge, "it may have 8388608"),
        ("a.ply", xyz("POINTS 1, DATA ascii", "1 2 3"), "does not start as PLY"),
        ("a.npy", npy("<f4", "False", "8388609, 3", []), "it may have 8388608"),
    ] {
        assert_refused(name, &bytes, cause);
    }
}

#[test]
fn a_false_count_takes_no_memory() {
    let false_size = [2, 0, 0, 0, 0, 0, 0, 0x3F, 0, 7];
    for (storage, data) in
        [("ascii", &b"1 2 3"[..]), ("binary", &kitti()), ("binary_compressed", &false_size)]
    {
        let bytes = xyz(&format!("POINTS 8000000, DATA {storage}"), data);
        let memory = allocation_counter::measure(|| assert!(read("a.pcd", &bytes).is_err()));
        assert!(memory.bytes_max < 1 << 20, "{storage}");
    }
}

#[test]
fn allocations_do_not_grow_with_the_points() {
    let (points, text) = (floats(&[1.0; 15_000]), "1 1 1\n".repeat(5000));
    for (name, bytes) in [
        ("a.pcd", xyz("POINTS 5000, DATA binary", &points)),
        ("a.pcd", xyz("POINTS 5000, DATA ascii", text)),
        ("a.bin", points),
    ] {
        let memory = allocation_counter::measure(|| drop(read(name, &bytes).unwrap()));
        assert!(memory.count_total < 200, "{name}");
    }
}

#[test]
fn clouds_are_a_folders_frames_only_if_it_has_no_others() {
    let site = Site::new();
    let sources = |name: &str, options: RunOptions| {
        let records = site.open(name, &options)?.flatten();
        let sources =
            records.map(|it| it.decode().map(|frame| format!("{} {}", frame.sensor(), it.source())));
        sources.collect::<Result<Vec<_>, Error>>()
    };
    site.write("run/10.bin", kitti());
    site.write("run/2.BIN", kitti());
    site.write("run/poses.npy", npy("<f4", "False", "2, 4", kitti()));
    assert_eq!(sources("run", defaults()).unwrap(), ["lidar 2.BIN", "lidar 10.bin"]);

    let pings = || defaults().sample_rate(1.0);
    assert_eq!(sources("run/poses.npy", pings()).unwrap(), ["sonar row 0", "sonar row 1"]);

    site.write("run.csv", "file\nrun/poses.npy\nrun/10.bin\n");
    assert_eq!(sources("run.csv", defaults()).unwrap(), ["lidar run/poses.npy", "lidar run/10.bin"]);
    site.write("arrays/a.npy", site.read("run/poses.npy"));
    assert_fails(sources("arrays", pings()), "not traces");
    site.write("wide.npy", npy("<f4", "False", "1, 8", kitti()));
    assert_fails(sources("wide.npy", defaults()), "the option `sample_rate`");
    site.write("run.csv", "file\nwide.npy\n");
    assert_fails(sources("run.csv", defaults()), "shape is [1, 8]");
    site.write("run.csv", "file\nwide.npy\na.png\n");
    assert_fails(sources("run.csv", defaults()), "(a.png) with lidar frames");

    site.write("run/a.bag", fixture("ros/plain.bag"));
    assert_eq!(sources("run", defaults().topic("/scan")).unwrap()[0], "laser /scan message 0");
    site.write("run/a.jpg", fixture("frame.jpg"));
    assert_eq!(sources("run", defaults()).unwrap(), ["camera a.jpg"]);
}

#[test]
fn live_points_are_a_cloud_unless_the_object_holds_another_frame() {
    let live = |line: &str| live(line, &defaults())?[0].decode();
    assert_eq!(live(r#"{"points": [[1, -2, 3], [NaN, 0, null], [-4, 5, 6, 0.5]]}"#), Ok(cloud(&POINTS)));
    for points in ["[1, 2, 3]", "[[1, 2]]", "[[1, 2, 3, 4, 5]]"] {
        assert_fails(live(&format!(r#"{{"points": {points}}}"#)), "points are [x, y, z]");
    }
    assert!(matches!(live(r#"{"samples": [1], "sample_rate": 1, "points": 1}"#), Ok(Frame::Waveform(_))));
}
