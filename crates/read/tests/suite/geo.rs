//! Dates, GPS tracks and photographs' tags.

use std::io::Cursor;

use exif::{Field, In, Rational, Tag, Value};
use image::ImageEncoder;
use image::codecs::jpeg::JpegEncoder;
use nearmark_read::{Error, LatLon, Pose, PoseFile, Record};

use crate::common::{Site, assert_fails, assert_has, defaults};

/// 2025-06-01T10:00:00Z.
pub const TEN: f64 = 1_748_772_000.0;

fn load(name: &str, text: &str) -> Result<PoseFile, Error> {
    PoseFile::open(Site::with(name, text).path(name))
}

/// At latitude 60, by the published lengths of a degree: 55.800 km east and 111.412 km north.
#[track_caller]
fn assert_is_a_thousandth_north_east(pose: Pose) {
    assert!(pose.distance(&Pose::at(55.800, 111.412, 0.0)) < 0.01, "{pose:?}");
}

#[test]
fn degrees_come_back_from_metres_far_away_and_across_the_date_line() {
    let origin = LatLon { latitude: -16.8, longitude: 179.9 };
    let point = LatLon { latitude: -17.3, longitude: -179.4 };
    let pose = origin.pose_of(point);
    assert!(pose.position[0] > 70e3 && pose.position[1] < -50e3);
    assert!(point.pose_of(origin.lat_lon_of(&pose)).distance(&Pose::default()) < 0.1);
}

#[test]
fn a_track_is_read_as_loggers_write_it() {
    let text = "\u{FEFF}<?xml version='1.0'?>\r\n<gpx version='1.0' xmlns='http://www.topografix.com/GPX/1/0'>
        <time>2020-01-01T00:00:00Z</time><wpt lat='1' lon='1'/><trk><name>A &amp; B</name><trkseg>
        <trkpt lat='0' lon='0'><time>2025-06-01T09:59:00Z</time></trkpt>
        <trkpt lon='10' lat='60'><ele>80</ele><time> 2025-06-01T10:00:00Z </time><course>12</course></trkpt>
        <trkpt lat='61' lon='10'/></trkseg><trkseg/></trk><trk><trkseg><trkpt lat='60.001' lon='10.001'>
        <time>2025-06-01T12:00:01.5+02:00</time><extensions><a:time xmlns:a='b'>7</a:time></extensions></trkpt>
        </trkseg></trk></gpx>";
    let file = load("a.GPX", text).unwrap();
    assert_eq!(file.times().unwrap(), [TEN, TEN + 1.5]);
    assert_eq!(file.geo_origin(), Some(LatLon { latitude: 60.0, longitude: 10.0 }));
    assert_is_a_thousandth_north_east(file.poses()[1]);
    assert_fails(load("a.gpx", &text[..400]), "not a whole GPX file");
    assert_fails(load("a.gpx", &text.replace("'61'", "'91'")), "point 3: latitude 91");
    assert_fails(
        load("a.gpx", &text.replace("10:00:00Z", "noon")),
        "point 2: \"2025-06-01Tnoon\" is not a date",
    );
    assert_fails(load("a.gpx", "<gpx><wpt lat='1' lon='1'/></gpx>"), "no track points");
}

#[test]
fn tables_give_degrees_and_dates() {
    for (text, has_zone) in [
        (
            "time,latitude,longitude\n2025-06-01T10:00:00Z,60,10\n2025-06-01T11:00:01.5+0100,60.001,10.001\n",
            true,
        ),
        (
            "Lng;Lat;Timestamp\n10;60;2025-06-01 10:00:00\n;;2025-06-01 10:00:01\n10,001;60,001;2025-06-01 10:00:01,5",
            false,
        ),
        (
            "t,Latitude (°),Longitude [deg],accel x\n2025-06-01 10:00:00 UTC,60,10,0\n1748772001.5,60.001,10.001,0",
            true,
        ),
    ] {
        let file = load("a.csv", text).unwrap();
        assert_eq!(file.times().unwrap(), [TEN, TEN + 1.5], "{text}");
        assert_eq!(file.description().contains("taken as UTC"), !has_zone);
        assert_is_a_thousandth_north_east(file.poses()[1]);
    }
    assert_eq!(load("a.csv", "x,y,lat,lon\n1,2,60,10\n").unwrap().poses(), [Pose::at(1.0, 2.0, 0.0)]);
    assert_fails(load("a.csv", "lat,lon\n153,-27\n"), "line 2: latitude 153");
    assert_fails(load("a.csv", "lat,height\n60,2\n"), "only one of `latitude` and `longitude`");
    assert_fails(load("a.csv", "time,x\n01/06/2025 10:00,1\n"), "is not a date and time in ISO 8601");

    let site = Site::with("run.csv", "file,time,lat,lon\na.png,2025-06-01T10:00:00Z,60.001,10.001\n");
    let options = defaults().geo_origin(LatLon { latitude: 60.0, longitude: 10.0 });
    let record = site.open("run.csv", &options).unwrap().next().unwrap().unwrap();
    assert_eq!(record.time(), Some(TEN));
    assert_is_a_thousandth_north_east(record.pose().unwrap());
}

#[test]
fn degrees_that_are_named_x_and_y_get_a_warning() {
    for (first, second, warns) in
        [("153.028,-27.477", "153.029,-27.478", true), ("0,0", "0.001,0", false), ("50,20", "53,20", false)]
    {
        let site = Site::with("run.csv", format!("file,x,y\na.png,{first}\nb.png,{second}\n"));
        site.touch(&["run/a.png", "run/b.png"]);
        for run in
            [site.open("run.csv", &defaults()), site.open("run", &defaults().poses(site.path("run.csv")))]
        {
            assert_eq!(run.unwrap().notes().concat().contains("look like degrees"), warns, "{first}");
        }
    }
}

/// Taken at noon, two hours ahead of UTC, and so many thousandths of a degree north and east of 60 N, 10 W.
fn photograph(thousandths: u32, zone: &[(Tag, Value)]) -> Vec<u8> {
    let tags = [
        (Tag::DateTimeOriginal, text("2025:06:01 12:00:00")),
        (Tag::SubSecTimeOriginal, text("25")),
        (Tag::GPSLatitude, tenths([600, 0, 36 * thousandths])),
        (Tag::GPSLatitudeRef, text("N")),
        (Tag::GPSLongitude, tenths([90, 590, 600 - 36 * thousandths])),
        (Tag::GPSLongitudeRef, text("W")),
    ];
    let field = |(tag, value)| Field { tag, ifd_num: In::PRIMARY, value };
    let fields = Vec::from_iter(tags.iter().chain(zone).cloned().map(field));
    let (mut writer, mut exif, mut bytes) =
        (exif::experimental::Writer::new(), Cursor::new(Vec::new()), Vec::new());
    fields.iter().for_each(|field| writer.push_field(field));
    writer.write(&mut exif, false).unwrap();
    let mut encoder = JpegEncoder::new(&mut bytes);
    encoder.set_exif_metadata(exif.into_inner()).unwrap();
    encoder.write_image(&[0; 64], 8, 8, image::ExtendedColorType::L8).unwrap();
    bytes
}

fn text(text: &str) -> Value {
    Value::Ascii(vec![text.into()])
}

fn tenths(parts: [u32; 3]) -> Value {
    Value::Rational(parts.map(|num| Rational { num, denom: 10 }).into())
}

#[test]
fn photographs_give_their_times_and_positions() {
    let site = Site::with("run/1.jpg", photograph(0, &[(Tag::OffsetTimeOriginal, text("+02:00"))]));
    let fix = [(Tag::GPSDateStamp, text("2025:06:01")), (Tag::GPSTimeStamp, tenths([90, 590, 400]))];
    site.write("run/2.jpg", photograph(1, &fix));
    site.write("run/3.jpg", photograph(2, &[]));
    let read = |name, options| {
        let run = site.open(name, &options).unwrap();
        (run.notes().concat(), run.collect::<Result<Vec<Record>, _>>().unwrap())
    };
    let (notes, records) = read("run", defaults());
    assert_has(notes, "taken as UTC");
    assert_eq!(Vec::from_iter(records.iter().map(|it| it.time().unwrap() - TEN)), [0.25, 0.25, 7200.25]);
    assert_is_a_thousandth_north_east(records[1].pose().unwrap());

    // Poses on a clock of their own still go to the photographs in order.
    site.write("poses.csv", "time,x\n0,5\n1,6\n2,7\n");
    assert_eq!(
        read("run", defaults().poses(site.path("poses.csv"))).1[2].pose(),
        Some(Pose::at(7.0, 0.0, 0.0))
    );
    ["indoors/1.jpg", "indoors/2.jpg"].iter().for_each(|name| site.write(name, photograph(0, &[])));
    let (notes, records) = read("indoors", defaults());
    assert_has(notes, "only one position");
    assert_eq!(records[0].pose(), None);
}
