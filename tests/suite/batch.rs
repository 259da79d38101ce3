//! Scoring many runs, and frames as they come.

use std::io::{BufRead, BufReader, Cursor, Write};
use std::process::Stdio;

use nearmark::input::{Frame, Run, RunOptions, Sensor};

use crate::common::*;

fn text(site: &Site, name: &str) -> String {
    String::from_utf8(site.read(name)).unwrap()
}

/// Writes `c/run.log`: lap `b` with a word in its fourth scan.
fn spoil(site: &Site) {
    let log = text(site, "b/run.log");
    let fourth = log.lines().filter(|line| line.starts_with("FLASER")).nth(3).unwrap();
    let mut words: Vec<&str> = fourth.split(' ').collect();
    words[9] = "oops";
    std::fs::create_dir(site.path("c")).unwrap();
    site.write("c/run.log", log.replace(fourth, &words.join(" ")));
}

#[test]
fn locate_writes_a_file_for_each_run_and_skips_those_that_are_finished() {
    let site = Site::trained();
    site.write("bad.log", "FLASER 3 1 2");
    site.fails("locate m.nearmark bad.log b/run.log --out-dir out --keep-going");
    assert_eq!(site.read("out/b_run.csv"), site.ok("locate m.nearmark b/run.log").as_bytes());
    assert!(!site.path("out/bad.csv").exists());
    let (_, said) = site.exits(0, "locate m.nearmark a/run.log b/run.log --out-dir out --skip-existing");
    assert!(said.contains("a/run.log: located") && said.contains("b/run.log: skipped"), "{said}");
    site.ok("locate m.nearmark a/run.log b/run.log --out-dir out --format tum");
    assert!(site.path("out/a_run.tum").exists());
}

#[test]
fn a_bad_frame_or_run_stops_the_job_unless_it_keeps_going() {
    let site = Site::trained();
    spoil(&site);
    assert_has(site.fails("score m.nearmark c/run.log -o out.csv"), "c/run.log, line");
    assert!(!site.path("out.csv").exists());

    let (out, err) = site.exits(1, "score m.nearmark c/run.log missing.log b/run.log --keep-going");
    assert_eq!(out.lines().count(), 1 + 2 * LAP_FRAMES - 1);
    assert!(!out.contains("c/run.log,3,") && out.contains("c/run.log,4,"));
    assert_eq!(err.matches("failed: ").count(), 2, "{err}");
    assert_has(err, "missing.log");
}

#[test]
fn a_repeated_batch_skips_only_finished_tables() {
    let site = Site::trained();
    spoil(&site);
    let batch = "score m.nearmark b/run.log c/run.log --out-dir out --skip-existing --keep-going";
    site.fails(batch);
    assert_eq!(text(&site, "out/b_run.csv"), site.ok("score m.nearmark b/run.log"));
    assert!(!site.path("out/c_run.csv").exists());
    assert_eq!(text(&site, "out/c_run.csv.incomplete").lines().count(), LAP_FRAMES);

    site.write("c/run.log", site.read("b/run.log"));
    assert_has(site.exits(0, batch).1, "b/run.log: skipped");
    assert_eq!(text(&site, "out/c_run.csv").lines().count(), 1 + LAP_FRAMES);
    assert!(!site.path("out/c_run.csv.incomplete").exists());

    std::fs::remove_dir_all(site.path("c")).unwrap();
    spoil(&site);
    site.fails(&batch.replace("--skip-existing", ""));
    assert_has(site.fails(batch), "failed: c/run.log");
    assert_has(site.exits(2, "score m.nearmark - -o live.csv").1, "use `> FILE`");
    assert_has(
        site.exits(2, "score m.nearmark b/run.log ./b/run.log --out-dir out").1,
        "would both be written",
    );
}

#[test]
fn a_table_is_skipped_only_for_the_same_model_options_and_input() {
    let site = Site::trained();
    site.ok("edit m.nearmark --rename L0003=dock -o named");
    site.ok("export named -o small");
    let is_redone = |job: &str| {
        let said = site.exits(0, &format!("{job} --out-dir out --skip-existing")).1;
        assert_eq!(text(&site, "out/b_run.csv"), site.ok(job), "{job}");
        !said.contains("skipped")
    };
    for job in [
        "score m.nearmark b/run.log",
        "score named b/run.log",
        "score named b/run.log --top 2",
        "score named b/run.log --top 2 --route",
        "score named ./b/run.log --top 2 --route",
        "locate named b/run.log",
        "locate named b/run.log --min-confidence 0",
        "locate named b/run.log --min-confidence 0 --time-offset 1",
    ] {
        assert!(is_redone(job) && !is_redone(&job.replace("named", "small")), "{job}");
    }
    assert!(is_redone("locate named b/run.log"));
    site.write("b/run.log", site.read("a/run.log"));
    assert!(is_redone("locate named b/run.log"));
    // The one backup is the table of scores that poses replaced.
    assert!(site.path("out/b_run.csv.~1~").exists() && !site.path("out/b_run.csv.~2~").exists());
}

#[test]
fn a_changed_frame_of_a_folder_or_a_manifest_is_scored_again() {
    let site = Site::new();
    site.record("a", Sensor::Camera, 12, 1);
    site.ok("train a/run.csv --radius 4 -o m");
    let frames = table(&site.ok("score m a/run.csv"));
    for (run, name, frame) in [("a/run.csv", "a_run.csv", 1), ("a", "a.csv", 2)] {
        let job = format!("score m {run} --out-dir a/out --skip-existing");
        site.ok(&job);
        assert_has(site.exits(0, &job).1, "skipped");
        let before = text(&site, &format!("a/out/{name}"));
        site.write(&format!("a/{}", frames[frame][2]), site.read(&format!("a/{}", frames[7][2])));
        site.ok(&job);
        let after = text(&site, &format!("a/out/{name}"));
        assert!(after != before && after == site.ok(&format!("score m {run}")), "{run}");
    }
}

#[test]
fn a_lap_visits_the_landmarks_in_order() {
    let site = Site::trained();
    site.ok("score m.nearmark b/run.log --visits visits.csv");
    let visits = text(&site, "visits.csv");
    assert_eq!(visits.lines().next(), Some("run,landmark,first_frame,best_frame,last_frame,start,end,score"));
    let rows: Vec<Vec<&str>> = visits.lines().skip(1).map(|line| line.split(',').collect()).collect();
    let middle: Vec<_> =
        rows.iter().filter(|row| (10..LAP_FRAMES - 10).contains(&row[2].parse().unwrap())).collect();
    assert!(middle.len() > 10 && middle.is_sorted_by_key(|row| row[1]), "{visits}");
    for row in middle {
        let [first, best, last, start, end, score] =
            [2, 3, 4, 5, 6, 7].map(|at| row[at].parse::<f64>().unwrap());
        assert!(first <= best && best <= last && start <= end && score > 0.5, "{row:?}");
    }
}

#[test]
fn each_live_frame_is_answered_before_the_next_is_sent() {
    let site = Site::new();
    site.record("a", Sensor::Camera, 30, 1);
    site.ok("train a/run.csv --radius 2 -o m");
    let batch = site.ok("score m a/run.csv");
    let mut child = site.command("score m -").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut answers) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let records = Run::open(site.path("a/run.csv"), &RunOptions::default()).unwrap();
    for (index, (record, expected)) in records.zip(batch.lines().skip(1)).take(6).enumerate() {
        let record = record.unwrap();
        let Frame::Image(image) = record.decode().unwrap() else { panic!() };
        let message = match index % 3 {
            0 => format!("a/{}\n", record.source()).into_bytes(),
            1 => format!("\n{{\"file\": \"a/{}\", \"time\": 7}}\r\n", record.source()).into_bytes(),
            _ => [format!("P5\n{} {}\n255\n", image.width(), image.height()).as_bytes(), image.pixels()]
                .concat(),
        };
        input.write_all(&message).unwrap();
        let answer = answers.nth(usize::from(index == 0)).unwrap().unwrap();
        assert!(answer.split(',').skip(4).eq(expected.split(',').skip(4)), "{answer} against {expected}");
        assert_eq!(answer.split(',').nth(3), Some(if index % 3 == 1 { "7" } else { "" }));
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_bad_live_line_gets_an_empty_row_when_it_keeps_going() {
    let site = Site::with_released_model();
    site.write("frame.jpg", fixture("frame.jpg"));
    let scan = format!(r#"{{"ranges": {:?}, "angle_min": -1, "angle_increment": 0.02}}"#, [2.0; 100]);
    site.write("feed", format!("{{oops\nmissing.png\nframe.jpg\n{scan}\n"));
    let rows = |flags: &str| {
        let feed = std::fs::File::open(site.path("feed")).unwrap();
        let done = site.command(&format!("score m - --keep-going {flags}")).stdin(feed).output().unwrap();
        assert_eq!(done.status.code(), Some(1));
        String::from_utf8(done.stdout).unwrap()
    };
    let best = rows("");
    assert_has(&best, "score\n-,0,line 1,,,\n-,1,missing.png,,,\n-,2,frame.jpg,,,\n-,3,line 4,,");
    assert_eq!(best.lines().count(), 5);
    let matrix = table(&rows("--matrix"));
    assert!(matrix[1][4..].iter().all(String::is_empty) && !matrix[4][4..].iter().any(String::is_empty));
    assert_eq!(
        rows("--format jsonl").lines().next(),
        Some(r#"{"run":"-","frame":0,"source":"line 1","time":null,"landmark":null,"score":null}"#)
    );
}

const FEED: &[u8] = br#"{"ranges": [1, null, 9, 2], "angle_min": 1, "angle_increment": -0.5, "range_max": 9}
{"ranges": [1, 2]}
{"samples": [0, 1, -1], "sample_rate": 8000}
P5
2 1
255
ab"#;

fn frames(feed: &[u8]) -> Vec<Result<Frame, nearmark::input::Error>> {
    Run::live(Cursor::new(feed.to_vec()), &RunOptions::default()).map(|record| record?.decode()).collect()
}

#[test]
fn live_lines_carry_scans_and_pings_and_a_bad_one_spoils_only_itself() {
    let [Ok(Frame::Scan(scan)), Err(error), Ok(Frame::Waveform(ping)), Ok(Frame::Image(image))] =
        &frames(FEED)[..]
    else {
        panic!("{:?}", frames(FEED))
    };
    assert_eq!((scan.first_bearing(), scan.ranges()), (-0.5, &[2.0, f32::INFINITY, f32::INFINITY, 1.0][..]));
    assert_has(error, "line 2: the object is not a whole frame; give it `angle_min`");
    assert_eq!((ping.sample_rate(), ping.samples()), (8000.0, &[0.0, 1.0, -1.0][..]));
    assert_eq!(image.pixels(), b"ab");
}

#[test]
fn a_mutated_feed_ends() {
    let nested =
        b"{\"points\": [[1, 2, 3], [4, 5, 6, 7]]}\n{\"samples\": [[1, 2], [3, 4]], \"sample_rate\": 8}\n";
    let mut rng = fastrand::Rng::with_seed(1);
    for clean in [FEED; 2000].into_iter().chain([&nested[..]; 1000]) {
        let mut feed = clean.to_vec();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..feed.len());
            feed.splice(
                at..at + rng.usize(0..2),
                vec![rng.choice(*b"99e-\n\",\xff").unwrap(); rng.usize(0..12)],
            );
        }
        assert!(frames(&feed).len() <= feed.split(|&byte| byte == b'\n').count());
    }
}
