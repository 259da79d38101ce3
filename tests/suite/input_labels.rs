//! Labels from the names of folders and from spans of time, and the refusal of video files.

use std::fs;

use nearmark::input::{Error, PingPeriod, PoseOrigin, Run, RunOptions};

use crate::common::{Site, assert_has, fixture};
use crate::input_audio::{format, wav};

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
    landmarks(Run::open(site.path("run.csv"), &options.labels(site.path("labels.txt"))))
}

fn with_files(names: &[&str]) -> Site {
    let site = Site::new();
    for name in names {
        fs::create_dir_all(site.path(name).parent().unwrap()).unwrap();
        site.write(name, "");
    }
    site
}

#[test]
fn each_subfolder_is_a_landmark() {
    let site =
        with_files(&["r/left door/10.png", "r/left door/2.png", "r/hall/1.png", "r/hall/a.txt", "r/map.ply"]);
    let open = |options: RunOptions| Run::open(site.path("r"), &options);
    assert_eq!(landmarks(open(RunOptions::default())).unwrap(), "hall left door left door");
    let run = open(RunOptions::default()).unwrap();
    assert_eq!(
        run.notes(),
        ["each subfolder is a landmark: hall, left door", "skipped what is not a frame: map.ply, hall/a.txt"]
    );
    let sources: Vec<_> = run.flatten().map(|record| record.source().to_owned()).collect();
    assert_eq!(sources, ["hall/1.png", "left door/2.png", "left door/10.png"]);
    assert_has(open(RunOptions::default().poses("p.txt")).unwrap_err(), "directly holds them");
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
        assert_has(Run::open(with_files(&names).path("r"), &RunOptions::default()).unwrap_err(), cause);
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
        assert_eq!(
            timed(0.0, labels, RunOptions::default()).unwrap(),
            "start start+hall hall - start -",
            "{labels}"
        );
    }
    assert_eq!(timed(0.0, "0\t0\ta\n5.5\t5.5\tb\n6\t6\tc", RunOptions::default()).unwrap(), "a - - - - b");
}

#[test]
fn spans_count_from_the_first_frame_if_they_cannot_be_on_its_clock() {
    let (date, default) = (1_700_000_000.1, RunOptions::default);
    for (first, labels, options) in [
        (date, "1\t3\ta", default()),
        (date, "1700000001.1\t1700000003.1\ta\n1600000000\t1600000001\tb", default()),
        (date, "1700000001100\t1700000003100\ta", default()),
        (100.0, "1\t3\ta", default()),
        (100.0, "101\t103\ta", default()),
        (2.0, "0\t1\tb\n3\t5\ta", default().time_offset(0.0)),
        (2.0, "1\t3\ta", default().time_offset(-2.0)),
    ] {
        assert_eq!(timed(first, labels, options).unwrap(), "- a a - - -", "{first} {labels}");
    }
    assert_has(timed(2.0, "0\t1\tb\n3\t5\ta", default()).unwrap_err(), "`RunOptions::time_offset` 0 if");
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
        assert_has(timed(0.0, labels, RunOptions::default()).unwrap_err(), cause);
    }
}

#[test]
fn pings_and_the_frames_of_a_bag_take_labels() {
    let site = Site::new();
    site.write("a.wav", wav(&format(1, 1, 8), &[128; 3200]));
    site.write("a.bag", fixture("ros/plain.bag"));
    site.write("l.txt", "0.1\t0.3\ta\n0.9\t1.1\tb\n");
    let options = RunOptions::default().labels(site.path("l.txt"));
    assert_has(Run::open(site.path("a.wav"), &options).unwrap_err(), "`RunOptions::ping_period`");
    let pings = Run::open(site.path("a.wav"), &options.clone().ping_period(PingPeriod::Seconds(0.1)));
    assert_eq!(landmarks(pings).unwrap(), "- a a -");
    let run = Run::open(site.path("a.bag"), &options.topic("/scan")).unwrap();
    assert_eq!((run.pose_origin(), run.frame_count()), (PoseOrigin::None, Some(3)));
    assert_eq!(landmarks(Ok(run)).unwrap(), "- b -");
    let (facts, notes) = site.exits(0, "info a.bag --topic /scan --labels l.txt");
    assert_has(facts, "on 1 frame");
    assert_has(&notes, "in seconds from the first frame");
    assert_has(notes, "no frame falls in 1 span of l.txt, such as line 1");
}

#[test]
fn the_command_trains_and_evaluates_on_labels() {
    let site = Site::new();
    let scans = (0..12).map(|at| format!("{at},{}\n", ["1,1,5,5,1,1,3,3", "4,2,2,2,6,6,6,1"][at / 6]));
    site.write("t.csv", "time,a,b,c,d,e,f,g,h\n".to_owned() + &scans.collect::<String>());
    site.write("l.csv", "start,end,landmark\n0,6,door\n6,12,hall\n");
    site.write("quick.toml", "[learner]\nfit = false");
    let run = "t.csv --field-of-view 180 --labels l.csv";
    site.ok(&format!("train {run} --config quick.toml -o m"));
    assert_eq!(site.ok("info m --landmarks"), "name\ndoor\nhall\n");
    assert_has(site.ok(&format!("eval m {run} --json")), "\"recall\":1.0");
    for line in [
        format!("train {run} -o l.csv"),
        format!("eval m {run} --report l.csv"),
        format!("score m {run} -o l.csv"),
    ] {
        assert_has(site.fails(&line), "would replace an input");
    }
    assert_has(site.exits(2, &format!("train t.csv {run} -o m")).1, "--labels once for each run");
    assert_has(site.exits(2, "train - --labels l.csv -o m").1, "not live frames");
}

#[test]
fn a_video_gets_the_command_that_decodes_it() {
    let site = with_files(&["drive.MP4", "clips/Bob's $1.mkv", "12:00.mov"]);
    let pipe = "\n  ffmpeg -loglevel error -i drive.MP4 -vf fps=5 -pix_fmt gray -c:v pgm -f image2pipe - | nearmark score MODEL -\n";
    assert_has(site.fails("train drive.MP4 -o m"), pipe);
    assert_has(site.fails("info clips"), r"-i 'clips/Bob'\''s $1.mkv' -vf fps=5 frames/%06d.png");
    assert_has(site.fails("info 12:00.mov"), "-i file:12:00.mov ");
}
