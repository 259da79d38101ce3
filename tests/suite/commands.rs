//! What the commands print, and how they exit.

use std::process::Stdio;

use nearmark::input::Sensor;
use serde_json::{Value, json};

use crate::common::*;

#[test]
fn every_layout_of_scores_agrees_with_the_matrix() {
    let site = Site::trained();
    let score = |options: &str| site.ok(&format!("score m.nearmark b/run.log {options}"));
    let [matrix, best, top, sure] =
        ["--matrix", "", "--top 2", "--min-score 0.7"].map(|options| table(&score(options)));
    let lines: Vec<Value> =
        score("--min-score 0.7 --format jsonl").lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(best[0], ["run", "frame", "source", "time", "landmark", "score"]);
    assert_eq!([matrix.len(), best.len(), sure.len(), lines.len() + 1], [LAP_FRAMES + 1; 4]);
    let number = |text: &str| text.parse::<f64>().unwrap();
    for (frame, row) in matrix[1..].iter().enumerate() {
        assert_eq!(
            (&*row[0], number(&row[1]), number(&row[3])),
            ("b/run.log", frame as f64, frame as f64 / 2.0)
        );
        let cell = |name: &String| &row[matrix[0].iter().position(|column| column == name).unwrap()];
        let mut ranked: Vec<f64> = row[4..].iter().map(|text| number(text)).collect();
        ranked.sort_by(|a, b| b.total_cmp(a));
        assert!(ranked.iter().all(|score| (0.0..=1.0).contains(score)));
        let rows: Vec<_> = top.iter().filter(|other| other[..4] == row[..4]).collect();
        assert_eq!(Vec::from_iter(rows.iter().map(|row| number(&row[5]))), ranked[..2]);
        assert!(rows.iter().all(|row| *cell(&row[4]) == row[5]));
        assert_eq!(*rows[0], best[frame + 1]);
        let name = (ranked[0] > 0.7).then_some(&*rows[0][4]);
        assert_eq!(sure[frame + 1][4..], [name.unwrap_or(""), &rows[0][5]]);
        let expected =
            json!({"run": row[0], "frame": frame, "source": row[2], "landmark": name, "score": ranked[0]});
        expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&lines[frame][key], value));
    }
    assert!((1..LAP_FRAMES).contains(&sure.iter().filter(|row| row[4].is_empty()).count()));
    assert_eq!(score("-o out.csv"), "");
    assert_eq!(site.read("out.csv"), score("").as_bytes());
    assert_eq!(table(&score("a/run.log"))[LAP_FRAMES + 1][..2], ["a/run.log", "0"]);
}

#[test]
fn names_stay_text() {
    let site = Site::new();
    let poses = site.record("a", Sensor::Laser, 40, 1);
    let at = |frame: usize| format!("{},{}", poses[frame].position[0], poses[frame].position[1]);
    site.write("places.csv", format!("name,x,y\n=1+1,{}\n\"hall, \"\"B\"\"\",{}\n", at(5), at(25)));
    site.ok("train a/run.log --landmarks places.csv --radius 2 -o m");
    assert_eq!(table(&site.ok("score m a/run.log --matrix"))[0][4..], ["'=1+1", "hall, \"B\""]);
    assert_eq!(table(&site.ok("score m a/run.log"))[6][4], "'=1+1");
    let lines = site.ok("score m a/run.log --matrix --format jsonl");
    let line: Value = lines.lines().nth(5).unwrap().parse().unwrap();
    assert!(line["=1+1"].as_f64().unwrap() > line["hall, \"B\""].as_f64().unwrap() + 0.3, "{line}");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let site = Site::trained();
    for line in
        ["score m.nearmark b/run.log", "eval m.nearmark b/run.log", "info m.nearmark", "extract b/run.log"]
    {
        let (_, writer) = std::io::pipe().unwrap();
        let done = site.command(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(done.status.code(), Some(0), "{line}");
        assert!(!String::from_utf8(done.stderr).unwrap().contains("error"), "{line}");
    }
    for flag in ["--visits", "--report"] {
        let (_, writer) = std::io::pipe().unwrap();
        let done =
            site.command(&format!("score m.nearmark b/run.log {flag} out")).stdout(writer).output().unwrap();
        assert_eq!(done.status.code(), Some(1));
        assert_has(String::from_utf8(done.stderr).unwrap(), "nothing was saved to out");
    }
}

#[test]
fn wrong_usage_exits_with_2_and_failure_with_1() {
    let site = Site::trained();
    for line in [
        "",
        "train a/run.log",
        "train a/run.log -o n --radius 0",
        "train a/run.log -o n --radius inf",
        "train a/run.log -o n --every inf",
        "info a.wav --ping-period inf",
        "info a.csv --sample-rate inf",
        "train a/run.log -o n --every 1 --landmarks x.csv",
        "score m.nearmark",
        "score m.nearmark b/run.log --top 0",
        "score m.nearmark b/run.log --min-score 2",
        "score m.nearmark b/run.log --matrix --top 2",
    ] {
        assert_eq!(site.exits(2, line).0, "");
    }
    site.record("pings", Sensor::Sonar, 2, 1);
    site.write("out.csv", "old");
    assert_has(site.fails("score m.nearmark b/run.log pings/run.csv -o out.csv"), "pings/run.csv, frame 0");
    assert_eq!(site.read("out.csv"), b"old");
    assert_has(site.fails("score missing b/run.log"), "missing");
    for run in ["missing.log", "pings/run.csv"] {
        assert_eq!(site.exits(1, &format!("score m.nearmark {run}")).0, "", "a header with no rows");
    }
    assert_has(site.fails("extract b/run.log --frame 80"), "no frame 80");
    assert_has(site.fails("eval m.nearmark b/run.log --tolerance 5"), "from 0 to 4");
}

#[test]
fn what_info_prints_trains_the_same_model() {
    let site = Site::new();
    site.write("mine.toml", "extract.threshold = 0.7\nlearner.passes = 2");
    for (sensor, run) in SENSORS.into_iter().zip(["a/run.csv", "a/run.csv", "a/run.log", "a/run.csv"]) {
        site.record("a", sensor, 24, 1);
        site.ok(&format!("train {run} --radius 3 --config mine.toml -o m"));
        site.write("full.toml", site.ok("info m --config"));
        site.write("places.csv", site.ok("info m --landmarks"));
        site.ok(&format!("train {run} --radius 3 --config full.toml --landmarks places.csv -o n"));
        let [first, second] = ["m", "n"].map(|model| site.ok(&format!("score {model} {run} --matrix")));
        assert!(first == second, "{sensor}");
        assert_has(site.ok("info n --config"), "passes = 2");
        assert_has(site.ok("info n"), "24 frames with poses");
        assert_has(site.ok(&format!("info {run}")), &sensor.to_string());
        let points = site.ok(&format!("extract {run} --model m"));
        assert!(points.starts_with("view,weight,") && table(&points).len() > 10);
        assert_eq!(points, site.ok(&format!("extract {run} --config full.toml")));
    }
}

#[test]
fn an_output_never_replaces_an_input() {
    let site = Site::new();
    site.write("run.csv", "file\na.png\n");
    assert_has(site.fails("train run.csv -o ./run.csv"), "would replace an input");
    assert_has(site.fails("score model run.csv -o run.csv"), "would replace an input");
    assert_has(site.fails("train run.csv -o nowhere/model"), "there is no folder nowhere");
    assert_eq!(std::fs::read_to_string(site.path("run.csv")).unwrap(), "file\na.png\n");
}

#[test]
#[cfg(unix)]
fn standard_output_by_its_name_is_appended_to() {
    let site = Site::trained();
    site.write("all.csv", "earlier\n");
    let all = std::fs::File::options().append(true).open(site.path("all.csv")).unwrap();
    assert!(
        site.command("score m.nearmark b/run.log -o /dev/stdout")
            .stdout(all)
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(
        site.read("all.csv"),
        format!("earlier\n{}", site.ok("score m.nearmark b/run.log")).as_bytes()
    );

    let both = std::fs::File::create(site.path("both")).unwrap();
    let mut command = site.command("score m.nearmark b/run.log -o /dev/stdout");
    assert!(command.stdout(both.try_clone().unwrap()).stderr(both).status().unwrap().success());
    assert!(site.read("both").starts_with(site.ok("score m.nearmark b/run.log").as_bytes()));
}

#[test]
fn headings_of_several_turns_are_printed_as_a_table_takes_them() {
    let site = Site::new();
    let frames = lap(Sensor::Laser, 1).into_iter().map(|(frame, pose)| (frame, pose.facing(12.5)));
    train(options("learner.passes = 1"), &Vec::from_iter(frames.take(9))).save(site.path("m")).unwrap();
    site.write("places.csv", site.ok("info m --landmarks"));
    let heading = nearmark::input::read_landmarks(site.path("places.csv")).unwrap()[0].pose.unwrap().heading;
    assert_eq!(heading, Some(12.5 - std::f64::consts::TAU));
}

#[test]
fn a_forgotten_name_does_not_cost_a_recording() {
    let site = Site::trained();
    let before = site.read("a/run.log");
    for line in ["score m.nearmark -o", "score m.nearmark --visits", "eval m.nearmark --report", "train -o"] {
        assert_has(site.fails(&format!("{line} a/run.log b/run.log")), "would replace a recording");
    }
    assert!(site.read("a/run.log") == before);
}

#[test]
fn a_pose_file_without_its_flag_is_told_so() {
    let site = Site::new();
    for (name, text) in
        [("p.tum", "0 0 0 0 0 0 0 1"), ("p.txt", "0 0 0 0 0 0 0 1"), ("p.csv", "time,x\n0,1\n")]
    {
        site.write(name, text);
        assert_has(site.fails(&format!("train {name} -o m")), "--poses");
    }
}
