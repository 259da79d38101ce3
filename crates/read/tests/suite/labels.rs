//! Labels from the names of folders and from spans of time.

use nearmark_read::{Error, PingPeriod, PoseOrigin, Run, RunOptions};

use crate::audio::{format, wav};
use crate::common::{Site, assert_fails, defaults, fixture};

/// Each frame's landmarks, with `-` for none.
pub fn landmarks(run: Result<Run, Error>) -> Result<String, Error> {
    let names = run?.map(|record| {
        let record = record?;
        let labels = record.labels().unwrap();
        assert!(record.pose().is_none() && labels.iter().all(|(_, nearness)| *nearness == 1.0));
        let names: Vec<_> = labels.iter().map(|(name, _)| name.as_str()).collect();
        Ok(if names.is_empty() { "-".into() } else { names.join("+") })
    });
    Ok(names.collect::<Result<Vec<_>, Error>>()?.join(" "))
}

/// Six frames, a second apart, with poses.
fn timed(first: f64, labels: &str, options: RunOptions) -> Result<String, Error> {
    let site = Site::new();
    let rows = (0..6).map(|at| format!("{at}.png,{},1\n", first + f64::from(at)));
    site.write("run.csv", "file,time,x\n".to_owned() + &rows.collect::<String>());
    site.write("labels.txt", labels);
    landmarks(site.open("run.csv", &options.labels(site.path("labels.txt"))))
}

#[test]
fn each_subfolder_is_a_landmark() {
    let site = Site::new();
    site.touch(&["r/left door/10.png", "r/left door/2.png", "r/hall/1.png", "r/hall/a.txt", "r/map.ply"]);
    let open = |options: RunOptions| site.open("r", &options);
    assert_eq!(landmarks(open(defaults())).unwrap(), "hall left door left door");
    let run = open(defaults()).unwrap();
    assert_eq!(
        run.notes(),
        ["each subfolder is a landmark: hall, left door", "skipped what is not a frame: map.ply, hall/a.txt"]
    );
    let sources: Vec<_> = run.flatten().map(|record| record.source().to_owned()).collect();
    assert_eq!(sources, ["hall/1.png", "left door/2.png", "left door/10.png"]);
    assert_fails(open(defaults().poses("p.txt")), "directly holds them");
}

#[test]
fn the_folders_of_a_data_set_are_not_landmarks() {
    for (names, cause) in [
        (["r/only/1.png", "r/notes/a.txt"], "directly holds them"),
        (["r/image_00/1.png", "r/image_01/1.png"], "image_00 names a part of a data set"),
        (["r/front/1.png", "r/velodyne/1.bin"], "velodyne names a part of a data set"),
        (["r/door/1.png", "r/Time/1.png"], "the name of a column of scores"),
        (["r/door/1.png", "r/hall/1.wav"], "mixes"),
    ] {
        assert_fails(Site::new().touch(&names).open("r", &defaults()), cause);
    }
}

#[test]
fn tables_and_label_tracks_give_the_same_labels() {
    for labels in [
        "start,end,landmark\n0,2,start\n1,3,hall\n4.5,4.5,start\n",
        "\u{FEFF}Monday\r\nLandmark;Start;End\r\nhall;0,9;2,1\r\nstart;0;1,5\r\nstart;0;1\r\nstart;4;4\r\n",
        "0.000000\t2.000000\tstart\n\\\t100.000000\t4000.000000\n1.000000\t3.000000\thall\n4.999\t4.999\tstart\n",
        "0,000000\t2,000000\tstart\r\n1,000000\t3,000000\thall\r\n\r\n4,000000\t5,000000\tstart",
    ] {
        let found = timed(0.0, labels, defaults()).unwrap();
        assert_eq!(found, "start start+hall hall - start -", "{labels}");
    }
    assert_eq!(timed(0.0, "0\t0\ta\n5.5\t5.5\tb\n6\t6\tc", defaults()).unwrap(), "a - - - - b");
}

#[test]
fn spans_count_from_the_first_frame_if_they_cannot_be_on_its_clock() {
    let date = 1_700_000_000.1;
    for (first, labels, options) in [
        (date, "1\t3\ta", defaults()),
        (date, "1700000001.1\t1700000003.1\ta\n1600000000\t1600000001\tb", defaults()),
        (date, "1700000001100\t1700000003100\ta", defaults()),
        (100.0, "1\t3\ta", defaults()),
        (100.0, "101\t103\ta", defaults()),
        (2.0, "0\t1\tb\n3\t5\ta", defaults().time_offset(0.0)),
        (2.0, "1\t3\ta", defaults().time_offset(-2.0)),
    ] {
        assert_eq!(timed(first, labels, options).unwrap(), "- a a - - -", "{first} {labels}");
    }
    assert_fails(timed(2.0, "0\t1\tb\n3\t5\ta", defaults()), "the option `time_offset` 0 if");
}

#[test]
fn doubtful_labels_are_refused_with_their_cause() {
    for (labels, cause) in [
        ("60\t70\ta\n", "the frames run from 0.000 to 5.000 s, and the spans from 60.000 to 70.000 s"),
        ("0\t1\ta\n3\t1\tb\n", "labels.txt, line 2: the span ends at 1, before its start at 3"),
        ("0\t1\t\n", "line 1: the span names no landmark"),
        ("0\t1\ttime\n", "column of scores"),
        ("0\t1\ta\x1Bb\n", "control character"),
        ("0\tnan\ta\n", "not a finite number"),
        ("start,end,landmark\n0:01,0:03,a\n", "line 2: `start` is \"0:01\""),
        ("start,end,landmark\n1,,a\n", "`end` is empty"),
        ("start,end,name\n1,2,a\n", "no `landmark` column"),
        ("start,end,landmark\n", "no spans"),
        ("0,1,a\n", "no header names a `start` column"),
    ] {
        assert_fails(timed(0.0, labels, defaults()), cause);
    }
}

#[test]
fn pings_and_the_frames_of_a_bag_take_labels() {
    let site = Site::with("a.wav", wav(&format(1, 1, 8), &[128; 3200]));
    site.write("a.bag", fixture("ros/plain.bag"));
    site.write("l.txt", "0.1\t0.3\ta\n0.9\t1.1\tb\n");
    let options = defaults().labels(site.path("l.txt"));
    assert_fails(site.open("a.wav", &options), "the option `ping_period`");
    let pings = site.open("a.wav", &options.clone().ping_period(PingPeriod::Seconds(0.1)));
    assert_eq!(landmarks(pings).unwrap(), "- a a -");
    let run = site.open("a.bag", &options.topic("/scan")).unwrap();
    assert_eq!((run.pose_origin(), run.frame_count()), (PoseOrigin::None, Some(3)));
    assert_eq!(landmarks(Ok(run)).unwrap(), "- b -");
}
