//! CARMEN logs.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use nearmark_read::{Error, Frame, Pose, PoseOrigin, Record, Run, Scan};

use crate::common::{Site, assert_fails, defaults};

const NONE: f32 = f32::INFINITY;

fn try_open(bytes: impl AsRef<[u8]>) -> Result<Run, Error> {
    Site::with("a.log", bytes).open("a.log", &defaults())
}

fn records(bytes: impl AsRef<[u8]>) -> Vec<Record> {
    try_open(bytes).unwrap().map(Result::unwrap).collect()
}

fn scan(record: &Record) -> Scan {
    let Frame::Scan(scan) = record.decode().unwrap() else { panic!("not a scan") };
    scan
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn scans_come_in_line_order_with_no_returns_dropped() {
    let log = "# FLASER num_readings\nODOM 0 0 0 0 0 0 1 host 1\n\
        FLASER 6 1.5 0 81.91 51.12 nan inf 0 0 0 9 9 9 7.5 host 0.1\r\n\n\
        FLASER  3\t1 2e0 3.25 4 5 0.5 9 9 9 6.5 host 0.2";
    for records in [records(log), records(gzip(log))] {
        let heads: Vec<_> =
            records.iter().map(|r| (r.source(), r.time().unwrap(), r.pose().unwrap())).collect();
        let poses = [Pose::default().facing(0.0), Pose::at(4.0, 5.0, 0.0).facing(0.5)];
        assert_eq!(heads, [("line 3", 7.5, poses[0]), ("line 5", 6.5, poses[1])]);
        let (even, odd) = (scan(&records[0]), scan(&records[1]));
        assert_eq!(even.ranges(), [1.5, NONE, NONE, NONE, NONE, NONE]);
        assert_eq!(odd.ranges(), [1.0, 2.0, 3.25]);
        let degrees =
            [even.first_bearing(), even.bearing_step(), odd.bearing_step()].map(|a| a.to_degrees().round());
        assert_eq!(degrees, [-90.0, 36.0, 90.0]);
    }
}

#[test]
fn joined_archives_are_one_log() {
    let line = "FLASER 2 1 2 1 0 0 0 0 0 1 host 1\n";
    assert_eq!(records([gzip(line), gzip(&line[..9]), gzip(&line[9..])].concat()).len(), 2);
}

#[test]
fn robotlaser_lines_of_each_age_give_their_own_geometry() {
    for (remissions, turn_axis) in [("0", "1e6"), ("3 7 7 7", "1e6"), ("0", ""), ("", "")] {
        let line = format!(
            "ROBOTLASER1 0 1 2 -1 30 0.01 0 3 1 2 30 {remissions} 4 5 0.5 9 9 9 0 0 0 0 {turn_axis} 7 host 8"
        );
        let records = records(line);
        assert_eq!(records[0].pose(), Some(Pose::at(4.0, 5.0, 0.0).facing(0.5)));
        assert_eq!(records[0].time(), Some(7.0));
        assert_eq!(scan(&records[0]), Scan::new(-1.0, 1.0, vec![NONE, 2.0, 1.0]).unwrap());
    }
}

#[test]
fn a_scan_logged_in_both_forms_is_one_frame() {
    let pair = "ROBOTLASER1 0 0 1 1 30 0 0 2 1 2 0 4 5 0 4 5 0 0 0 0 0 0 7 host 8\nFLASER 2 1 2 4 5 0 4 5 0 7 host 8\n";
    let mut run = try_open(pair.repeat(3)).unwrap();
    assert_eq!(run.by_ref().count(), 3);
    assert_eq!(run.notes(), ["read the ROBOTLASER1 lines and skipped the FLASER lines"]);
}

#[test]
fn poses_that_are_all_zero_are_no_poses() {
    let run = try_open("FLASER 2 1 2 0 0 0 0 0 0 1 host 1\n".repeat(4)).unwrap();
    assert_eq!((run.pose_origin(), run.frame_count()), (PoseOrigin::None, Some(4)));
    assert_eq!(run.map(|record| record.unwrap().pose()).collect::<Vec<_>>(), [None; 4]);
}

#[test]
fn a_bad_line_is_named_and_the_rest_keep_their_numbers() {
    let log =
        "FLASER 99999999999 1 2\nFLASER 2 1 x 1 0 0 0 0 0 1 host 1\nFLASER 2 1 2 1 0 0 0 0 0 1 host 1\n";
    let mut run = try_open(log).unwrap();
    assert_eq!(run.next().unwrap().unwrap_err().place(), Some("line 1"));
    assert_fails(run.next().unwrap().unwrap().decode(), ".log, line 2: \"x\"");
    assert_eq!(run.next().unwrap().unwrap().index(), 2);
}

#[test]
fn a_cut_archive_gives_its_frames_and_then_one_error() {
    let log: String = (1..5000).map(|i| format!("FLASER 2 1 2 {i} 0 0 0 0 0 {i} host {i}\n")).collect();
    let bytes = gzip(&log);
    let mut items: Vec<_> = try_open(&bytes[..bytes.len() / 2]).unwrap().collect();
    assert!(items.pop().unwrap().unwrap_err().to_string().contains("cut short"));
    assert!(items.len() > 1000 && items.iter().all(Result::is_ok));
}

#[test]
fn what_is_not_a_log_is_refused_on_opening() {
    assert_fails(try_open("hello\n"), "no FLASER or ROBOTLASER1 line");
    assert_fails(try_open(vec![b'7'; 5 << 20]), "reaches the limit");
}

#[test]
fn flaser_bearings_come_from_param_lines_or_the_scanners_mode_and_a_guess_is_warned_of() {
    let (step, view) = ("laser_front_laser_resolution", "laser_front_laser_fov");
    for (params, beams, expected, warns) in [
        (String::new(), 180, [-90.0, 1.0], false),
        (String::new(), 181, [-90.0, 1.0], false),
        (String::new(), 360, [-90.0, 0.5], false),
        (String::new(), 400, [-50.0, 0.25], false),
        (String::new(), 401, [-50.0, 0.25], false),
        (format!("{step} 0.5"), 541, [-135.0, 0.5], false),
        (format!("{step} 1"), 360, [-180.0, 1.0], true),
        (format!("{step} 0.5"), 360, [-90.0, 0.5], false),
        (format!("{step} 0.5,{view} 100"), 201, [-50.0, 0.5], false),
        (format!("{view} 240"), 121, [-120.0, 2.0], false),
        (format!("{view} 360"), 720, [-180.0, 0.5], false),
        (format!("{view} 180"), 180, [-90.0, 1.0], false),
        (format!("{view} 3.14159265359"), 91, [-90.0, 2.0], false),
        ("laser_laser1_fov 270,laser_laser2_fov 90".into(), 271, [-135.0, 1.0], false),
        ("laser_laser1_fov 270,laser_laser2_fov 90,robot_frontlaser_id 2".into(), 91, [-45.0, 1.0], false),
        ("laser_rear_laser_resolution 1".into(), 361, [-90.0, 0.5], false),
        (format!("{step} 0.5"), 181, [-90.0, 1.0], true),
        (format!("{step} 0.25,{view} 180"), 401, [-50.0, 0.25], true),
        ("robot_front_laser_max inf".into(), 181, [-90.0, 1.0], false),
        ("other 1".into(), 1081, [-135.0, 0.25], true),
        ("other 1".into(), 91, [-90.0, 2.0], true),
    ] {
        let head: String =
            params.split_terminator(',').map(|param| format!("PARAM {param} 0 host 0\n")).collect();
        let mut run =
            try_open(format!("{head}FLASER {beams} {} 0 0 0 0 0 0 1 host 1", "1 ".repeat(beams))).unwrap();
        let scan = scan(&run.next().unwrap().unwrap());
        let degrees =
            [scan.first_bearing(), scan.bearing_step()].map(|a| (a.to_degrees() * 1e6).round() / 1e6);
        assert_eq!((degrees, run.notes().len()), (expected, usize::from(warns)), "{params} {beams}");
    }
}

#[test]
fn a_param_line_gives_the_maximum_range() {
    let line = "FLASER 3 5.5 5.6 90 1 0 0 0 0 0 1 host 1\n";
    let records =
        records(format!("PARAM robot_front_laser_max 5.6\n{line}PARAM robot_front_laser_max 100\n{line}"));
    assert_eq!(scan(&records[0]).ranges(), [5.5, NONE, NONE]);
    assert_eq!(scan(&records[1]).ranges(), [5.5, 5.6, 90.0]);
    assert_fails(try_open("PARAM laser_front_laser_fov wide\n"), "line 1: \"wide\"");
}

#[test]
fn no_damaged_line_is_dropped_in_silence() {
    let line = format!("FLASER 181 {}1 0 0 0 0 0 1 host 1", "12.5 ".repeat(181));
    let said = |middle: &str| {
        let mut run = try_open(format!("{line}\r{middle}\r\n{line}\n")).unwrap();
        let errors: Vec<_> = run.by_ref().filter_map(Result::err).map(|error| error.to_string()).collect();
        [errors, run.notes()].concat()
    };
    for damaged in [
        format!("\0\0\0{}", &line[40..]),
        line.replacen("12.5", "1\0\0\0", 1),
        "ODOM 0 0\0\0\0 1 host 1".into(),
        format!("ODOM 0 0{line}"),
        line.replace("FLASER", "FLASEX"),
        line[2..].into(),
        line[40..].into(),
    ] {
        assert!(matches!(&said(&damaged)[..], [one] if one.contains("line 2")), "{damaged}");
    }
    for other in ["RLASER 2 1 2", "ROBOTLASER2 0", "RAWLASER1 0", "LASER3 2 1 2", "NMEAGGA 1", "# FLASER n"] {
        assert!(said(other).is_empty(), "{other}");
    }
}
