//! `nearmark learn`.

use std::fs;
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
        (r#"{"bag": [[1]]}"#, "missing field `label` at column"),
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
        ("initial = 0", "above 0 for EGU"),
        ("algorithm = 'gd'\neta = 1e100", "diverged"),
    ] {
        let bags = "{\"bag\": [[1]], \"label\": 1}\n".repeat(9);
        let error = learn("c.toml", &format!("sizes = [4]\nshapes = [[2]]\n{setting}"), &bags).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
