//! `nearmark learn`.

use std::fs;
use std::path::Path;
use std::process::Command;

const CONFIG: &str = r#"{"sizes": [2], "shapes": [[2]], "algorithm": "egu", "aggregation": "average"}"#;

/// The `raw` column, or the error.
fn learn(config_name: &str, config: &str, bags: &str) -> Result<Vec<f64>, String> {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join(config_name), config).unwrap();
    fs::write(dir.path().join("bags.jsonl"), bags).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_nearmark"));
    let output =
        command.current_dir(&dir).args(["learn", "bags.jsonl", "--config", config_name]).output().unwrap();
    if !output.status.success() {
        assert_eq!(output.status.code(), Some(1));
        return Err(String::from_utf8(output.stderr).unwrap());
    }
    let table = String::from_utf8(output.stdout).unwrap();
    let rows = table.strip_prefix("trial,label,raw,prediction\n").unwrap().lines();
    Ok(rows.map(|row| row.split(',').nth(2).unwrap().parse().unwrap()).collect())
}

#[test]
fn prints_full_precision_however_the_file_was_saved() {
    let clean =
        learn("c.json", CONFIG, "{\"bag\": [[1]], \"label\": 1}\n{\"bag\": [[2]], \"label\": 1}\n").unwrap();
    let step: f64 = 2.0 / 3.0 * 0.25;
    assert_eq!(clean[0], 0.75);
    assert!((clean[1] - (0.25 * step.exp() + 0.5 * (step / 2.0).exp())).abs() < 1e-15);

    let messy = "\u{feff}{\"bag\": [[1.0]], \"label\": 1, \"id\": 7}\r\n\r\n\
        {\"bag\": [[2], [1]], \"weights\": [3, 0], \"label\": 1}";
    assert_eq!(learn("c.TOML", "sizes = [2]\nshapes = [[2]]", messy).unwrap(), clean);
}

#[test]
fn centres_several_views_on_a_first_pass() {
    let view = "[[views]]\nsizes = [2]\nshapes = [[0]]\n";
    let config = format!("algorithm = 'gd'\nstep = 1\ninitial = 0\ncentre = true\n{view}{view}");
    let line = |p| format!("{{\"views\": [{{\"bag\": [[{p}]]}}, {{\"bag\": [[1]]}}], \"label\": 1}}\n");
    assert_eq!(learn("c.toml", &config, &(line(1) + &line(2))).unwrap(), [0.0, -1.0]);
}

#[test]
fn a_bad_line_is_named_with_its_cause() {
    for (line, cause) in [
        (r#"{"bag": [[3]], "label": 1}"#, "from 1 to 2"),
        (r#"{"bag": [[0]], "label": 1}"#, "from 1 up"),
        (r#"{"bag": [[1.5]], "label": 1}"#, "whole numbers"),
        (r#"{"bag": [[1, 1]], "label": 1}"#, "but has 2"),
        (r#"{"bag": [[1]], "label": 2}"#, "labels run from 0 to 1"),
        (r#"{"bag": [[1]], "label": "1"}"#, "expected f64 at column"),
        (r#"{"bag": [[1]], "Label": 1}"#, "write the key \"Label\" as \"label\""),
        (r#"{"bag": [[1]], "weights": [], "label": 1}"#, "an entry for each point"),
        (r#"{"bag": [[1]], "weights": [-1], "label": 1}"#, "0 or more"),
    ] {
        let error = learn("c.json", CONFIG, &format!("\n{line}")).unwrap_err();
        assert!(error.contains("bags.jsonl, line 2") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_bad_setting_is_named_with_its_cause() {
    for (setting, cause) in [
        ("etta = 1", "unknown field `etta`"),
        ("eta = 0", "`eta` must be finite and above 0"),
        ("eta = 1\nstep = 1", "only one"),
        ("cyclic = [true]", "at most 1 on a cyclic axis of 4"),
        ("centre = true", "needs the algorithm \"gd\""),
        ("initial = 0", "above 0 for every algorithm but GD"),
        ("algorithm = 'gd'\neta = 1e100", "diverged"),
    ] {
        let bags = "{\"bag\": [[1]], \"label\": 1}\n".repeat(9);
        let error = learn("c.toml", &format!("sizes = [4]\nshapes = [[2]]\n{setting}"), &bags).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

const REAL: &str = r#"{"ranges": [[-5, 5], [0, 360]], "half_widths": [[1, 40]], "cyclic": [false, true]}"#;
const FIRST: &str = "{\"bag\": [[0.5, 350]], \"label\": 1}\n{\"bag\": [[0.25, 10.5]], \"label\": 0.5}\n";
const SECOND: &str = "{\"bag\": [[0.4, 0]]}\n{\"bag\": [[0.4, 0]], \"label\": 1}\n{\"bag\": [[0.4, 0]]}\n";

/// The rows and the messages of `learn` on `bags`, in a folder that has [`REAL`] as c.json.
fn run(dir: &Path, bags: &str, options: &str) -> (Vec<String>, String) {
    fs::write(dir.join("c.json"), REAL).unwrap();
    fs::write(dir.join("bags.jsonl"), bags).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_nearmark"));
    let output =
        command.current_dir(dir).args(["learn", "bags.jsonl"]).args(options.split(' ')).output().unwrap();
    let [table, messages] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.success(), messages.starts_with("total loss"), "{messages}");
    (table.lines().skip(1).map(String::from).collect(), messages)
}

fn column(row: &str, index: usize) -> f64 {
    row.split(',').nth(index).unwrap().parse().unwrap()
}

#[test]
fn resumes_as_if_it_had_never_stopped_and_only_predicts_without_a_label() {
    let dir = tempfile::tempdir().unwrap();
    let (whole, _) = run(dir.path(), &format!("{FIRST}{SECOND}"), "--config c.json --save whole");
    let (first, _) = run(dir.path(), FIRST, "--config c.json --save parts");
    let (second, summary) = run(dir.path(), SECOND, "--resume parts --save parts");
    assert_eq!([first, second.clone()].concat(), whole);
    assert_eq!(fs::read(dir.path().join("parts")).unwrap(), fs::read(dir.path().join("whole")).unwrap());

    assert_eq!(second[1], format!("2,1.0{}", &second[0][1..]));
    assert!(column(&second[2], 3) > column(&second[1], 3));
    let error = 1.0 - column(&second[1], 3);
    assert_eq!(summary, format!("total loss {:?} (1 labelled, 2 unlabelled)\n", error * error));
}

#[test]
fn a_learner_saved_in_format_1_still_opens() {
    let dir = tempfile::tempdir().unwrap();
    // Saved after `FIRST`. It stands for users' files, so it must never be made again.
    fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/learners/1.learner"), dir.path().join("old"))
        .unwrap();
    let (resumed, _) = run(dir.path(), SECOND, "--resume old --config c.json");
    let (whole, _) = run(dir.path(), &format!("{FIRST}{SECOND}"), "--config c.json");
    assert_eq!(resumed.len(), 3);
    for (resumed, whole) in resumed.iter().zip(&whole[2..]) {
        assert!((column(resumed, 2) - column(whole, 2)).abs() < 1e-12, "{resumed} against {whole}");
    }
}

#[test]
fn a_learner_saved_in_format_2_still_opens() {
    let dir = tempfile::tempdir().unwrap();
    let config = "ranges = [[-5, 5], [0, 360]]\nmemberships = ['one_norm', { ramp = 4 }]\n\
        sample = [[-1, 0], [2, 360], [0.25, 20], [2, 0], [0.75, 355.5]]";
    fs::write(dir.path().join("c.toml"), config).unwrap();
    // Saved after `FIRST`. It stands for users' files, so it must never be made again.
    fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/learners/2.learner"), dir.path().join("old"))
        .unwrap();
    let (resumed, _) = run(dir.path(), SECOND, "--resume old --config c.toml --save old");
    let (whole, _) = run(dir.path(), &format!("{FIRST}{SECOND}"), "--config c.toml");
    assert_eq!(resumed.len(), 3);
    for (resumed, whole) in resumed.iter().zip(&whole[2..]) {
        assert!((column(resumed, 2) - column(whole, 2)).abs() < 1e-12, "{resumed} against {whole}");
    }
}

#[test]
fn a_failed_run_leaves_the_saved_learner_alone() {
    let dir = tempfile::tempdir().unwrap();
    run(dir.path(), FIRST, "--config c.json --save s");
    let saved = fs::read(dir.path().join("s")).unwrap();
    fs::write(dir.path().join("other.json"), CONFIG).unwrap();
    for (options, cause) in [
        ("--resume s --save s", "line 3: point 1: axis 1 runs from -5.0 to 5.0, but has 5.5"),
        ("--resume s --save s --config other.json", "only `memory_mb` can change"),
        ("--resume c.json --save s", "not a saved learner"),
        ("--resume s --save bags.jsonl", "would replace an input"),
    ] {
        let (_, error) = run(dir.path(), &format!("{FIRST}{{\"bag\": [[5.5, 0]]}}"), options);
        assert!(error.contains(cause), "{error}");
        assert_eq!(fs::read(dir.path().join("s")).unwrap(), saved);
    }
}
