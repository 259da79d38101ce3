//! A drive cannot be repeated, so no signal, fault or other command loses what was learned from it.

use std::io::{BufRead, BufReader, Write};
use std::ops::Range;
use std::process::{Child, ChildStdin, Command, Stdio};

use nearmark::input::{Frame, Pose, Sensor};
use nearmark::landmarks::Model;

use crate::common::*;

const CUT_SHORT: &str = r#"{"ranges": [1.2, "#;

fn scans(frames: Range<usize>) -> String {
    let line = |(frame, Pose { position: [x, y, _], heading, .. }): &(Frame, Pose)| {
        let Frame::Scan(scan) = frame else { panic!() };
        let (first, step) = (scan.first_bearing(), scan.bearing_step());
        let line = serde_json::json!({"ranges": scan.ranges(), "angle_min": first, "angle_increment": step, "pose": [x, y, heading]});
        format!("{line}\n")
    };
    lap(Sensor::Laser, 1)[frames].iter().map(line).collect()
}

/// A command that is reading its standard input.
struct Live(Child, ChildStdin);

impl Live {
    fn start(site: &Site, line: &str) -> Self {
        Self::under(site, "--default-signal", line)
    }

    /// `signals` is an option of `env`.
    fn under(site: &Site, signals: &str, line: &str) -> Self {
        let mut command = Command::new("env");
        command
            .args([signals, env!("CARGO_BIN_EXE_nearmark")])
            .args(line.split(' '))
            .current_dir(site.path(""));
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let input = child.stdin.take().unwrap();
        let mut live = Self(child, input);
        live.send("");
        live
    }

    /// Returns once the command has dealt with the text, as the blank lines after it overfill every buffer.
    fn send(&mut self, text: &str) {
        write!(self.1, "{text}{}", format!("{:1023}\n", "").repeat(512)).unwrap();
    }

    fn signal(&self, signal: &str) {
        let kill = format!("kill -{signal} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// As when a terminal closes: no one reads the outputs, and the input stays open and silent.
    fn stop(mut self, signal: &str) {
        self.1.write_all(CUT_SHORT.as_bytes()).unwrap();
        self.signal(signal);
        drop((self.0.stdout.take(), self.0.stderr.take()));
        assert_eq!(self.0.wait().unwrap().code(), Some(0), "{signal}");
    }

    /// Closes the input, and gives standard error.
    fn exits(self, code: i32) -> String {
        drop(self.1);
        let done = self.0.wait_with_output().unwrap();
        let said = String::from_utf8(done.stderr).unwrap();
        assert_eq!(done.status.code(), Some(code), "{said}");
        said
    }
}

#[track_caller]
fn assert_frames(site: &Site, model: &str, frames: usize) {
    assert_has(site.ok(&format!("info {model}")), &format!(" {frames} frames with poses"));
}

fn wait_for(site: &Site, name: &str) {
    assert!((0..2400).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        site.path(name).exists()
    }));
}

#[test]
fn a_signal_ends_live_training_with_every_frame_saved() {
    for (signal, options) in
        [("INT", ""), ("HUP", ""), ("TERM", " --save-every 600"), ("HUP", " --save-every 600")]
    {
        let site = Site::new();
        let mut live = Live::start(&site, &format!("train - --radius 2 -o m{options}"));
        live.send(&scans(0..12));
        live.stop(signal);
        assert_frames(&site, "m", 12);
    }
}

#[test]
fn a_hangup_that_is_ignored_does_not_end_the_drive() {
    let site = Site::new();
    let mut live = Live::under(&site, "--ignore-signal=HUP", "train - --radius 2 --save-every 600 -o m");
    live.signal("HUP");
    live.send("");
    live.send(&scans(0..12));
    live.exits(0);
    assert_frames(&site, "m", 12);
}

#[test]
fn a_signal_ends_mapping_from_files_with_a_model() {
    let site = Site::with_released_model();
    let line = format!("train {}--radius 2 --save-every 0.01 -o new", "run.log ".repeat(500));
    let mut child = site.command(&line).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let input = child.stdin.take().unwrap();
    let live = Live(child, input);
    wait_for(&site, "new");
    live.signal("TERM");
    assert_has(live.exits(0), "stopped before its end");
    assert!(!Model::load(site.path("new")).unwrap().landmarks().is_empty());
}

#[test]
fn a_signal_saves_what_the_end_of_the_input_would() {
    let site = Site::trained();
    site.write("grid.toml", "sizes = [9]\nshapes = [[1]]");
    let (scans, bag) = (scans(0..12), "{\"bag\": [[3]], \"label\": 1}\n");
    for (line, feed) in [
        ("score m.nearmark - --visits", &*scans),
        ("locate m.nearmark - --report", &scans),
        ("eval m.nearmark - --per-landmark", &scans),
        ("loops - --report", &scans),
        ("learn - --config grid.toml --save", bag),
    ] {
        let [ended, stopped] = ["ended", "stopped"].map(|name| {
            let mut live = Live::start(&site, &format!("{line} {name}"));
            live.send(feed);
            live
        });
        ended.exits(0);
        stopped.stop("INT");
        assert!(site.read("ended") == site.read("stopped"), "{line}");
    }
}

#[test]
fn what_a_live_run_gave_is_kept_when_the_next_one_takes_its_name() {
    let site = Site::trained();
    let visits = [0..9, 30..39].map(|frames| {
        let mut live = Live::start(&site, "score m.nearmark - --visits v.csv");
        live.send(&scans(frames));
        live.exits(0);
        site.read("v.csv")
    });
    assert!(site.read("v.csv.~1~") == visits[0] && visits[0] != visits[1]);
}

#[test]
fn a_bad_line_ends_training_with_the_frames_before_it_saved_beside_the_old_model() {
    let site = Site::with_released_model();
    let old = site.read("m");
    let mut live = Live::start(&site, "train - --radius 2 -o m");
    live.send(&scans(0..12));
    writeln!(live.1, "{CUT_SHORT}").unwrap();
    assert_has(live.exits(1), "wrote m.incomplete");
    assert_frames(&site, "m.incomplete", 12);
    assert!(site.read("m") == old);
}

#[test]
fn only_one_command_at_a_time_updates_a_model() {
    let site = Site::trained();
    let edit = "edit m.nearmark --rename L0003=dock -o m.nearmark";
    let mut live = Live::start(&site, "train - --resume m.nearmark --save-every 0.01 -o m.nearmark");
    for frames in [0..3, 3..6] {
        for line in [edit, "train b/run.log --resume m.nearmark -o m.nearmark"] {
            assert_has(site.fails(line), "another command is updating it");
        }
        live.send(&scans(frames));
    }
    live.exits(0);
    site.ok(edit);
    assert_frames(&site, "m.nearmark", LAP_FRAMES + 6);
    assert!(!site.path("m.nearmark.~1~").exists());
}

#[test]
fn a_model_that_another_program_changed_during_a_drive_is_kept() {
    let site = Site::trained();
    let mut live = Live::start(&site, "train - --resume m.nearmark --save-every 600 -o m.nearmark");
    site.ok("edit m.nearmark --rename L0003=dock -o named");
    site.write("m.nearmark", site.read("named"));
    live.send(&scans(0..3));
    live.exits(0);
    assert!(site.read("m.nearmark.~1~") == site.read("named"));
    assert_frames(&site, "m.nearmark", LAP_FRAMES + 3);
}

#[test]
fn two_drives_to_one_new_name_each_keep_one_model() {
    let site = Site::new();
    let [mut first, mut second] =
        [(); 2].map(|()| Live::start(&site, "train - --radius 2 --save-every 0.01 -o m"));
    first.send(&scans(0..5));
    wait_for(&site, "m");
    second.send(&scans(20..26));
    let mut said = BufReader::new(second.0.stderr.as_mut().unwrap()).lines();
    assert!(said.any(|line| line.unwrap().contains("the output goes to m.~1~")));
    first.send(&scans(5..10));
    second.send(&scans(26..32));
    first.exits(0);
    second.exits(0);
    assert_frames(&site, "m", 10);
    assert_frames(&site, "m.~1~", 12);
    assert_eq!(site.path("").read_dir().unwrap().count(), 2);
}

#[test]
fn a_drive_whose_poses_start_late_is_learned_from_there() {
    let site = Site::new();
    site.record("b", Sensor::Laser, LAP_FRAMES, 2);
    let late = scans(0..40).replace(r#""pose""#, r#""odometry""#) + &scans(40..80);
    for options in ["", " --save-every 600"] {
        site.feed(&format!("train - --radius 2 -o m{options}"), &late);
        let rows = table(&site.ok("locate m b/run.log"));
        assert!(rows[46..76].iter().all(|row| !row[4].is_empty()), "{options}");
    }
}

#[test]
fn poses_that_never_change_are_reported() {
    let stuck = |line: &str| {
        let mut scan: serde_json::Value = line.parse().unwrap();
        scan["pose"] = serde_json::json!([1, 2, 0.5]);
        format!("{scan}\n")
    };
    let said = Site::new()
        .feed("train - --save-every 600 -o m", &String::from_iter(scans(0..50).lines().map(stuck)));
    assert_has(said, "check that its poses change");
}
