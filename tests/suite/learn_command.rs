//! `nearmark learn`.

use crate::common::*;

const CONFIG: &str = r#"{"sizes": [2], "shapes": [[2]], "algorithm": "egu", "aggregation": "average"}"#;

/// Standard output and standard error of `learn` on these bags, which must exit with `code`.
#[track_caller]
fn learn(site: &Site, code: i32, bags: &str, options: &str) -> (String, String) {
    site.write("bags.jsonl", bags);
    site.exits(code, &format!("learn bags.jsonl {options}"))
}

fn with_config(name: &str, config: &str) -> Site {
    let site = Site::new();
    site.write(name, config);
    site
}

fn rows((table, _): (String, String)) -> Vec<String> {
    table.strip_prefix("trial,label,raw,prediction\n").unwrap().lines().map(String::from).collect()
}

fn column(row: &str, index: usize) -> f64 {
    row.split(',').nth(index).unwrap().parse().unwrap()
}

fn raws(name: &str, config: &str, bags: &str) -> Vec<f64> {
    let printed = learn(&with_config(name, config), 0, bags, &format!("--config {name}"));
    rows(printed).iter().map(|row| column(row, 2)).collect()
}

#[test]
fn prints_full_precision_however_the_file_was_saved() {
    let clean = raws("c.json", CONFIG, "{\"bag\": [[1]], \"label\": 1}\n{\"bag\": [[2]], \"label\": 1}\n");
    let step: f64 = 2.0 / 3.0 * 0.25;
    assert_eq!(clean[0], 0.75);
    assert!((clean[1] - (0.25 * step.exp() + 0.5 * (step / 2.0).exp())).abs() < 1e-15);

    let messy = "\u{feff}{\"bag\": [[1.0]], \"label\": 1, \"id\": 7}\r\n\r\n\
        {\"bag\": [[2], [1]], \"weights\": [3, 0], \"label\": 1}";
    assert_eq!(raws("c.TOML", "sizes = [2]\nshapes = [[2]]", messy), clean);
}

#[test]
fn centres_several_views_on_a_first_pass() {
    let view = "[[views]]\nsizes = [2]\nshapes = [[0]]\n";
    let config = format!("algorithm = 'gd'\nstep = 1\ninitial = 0\ncentre = true\n{view}{view}");
    let line = |p| format!("{{\"views\": [{{\"bag\": [[{p}]]}}, {{\"bag\": [[1]]}}], \"label\": 1}}\n");
    assert_eq!(raws("c.toml", &config, &(line(1) + &line(2))), [0.0, -1.0]);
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
        let error = learn(&with_config("c.json", CONFIG), 1, &format!("\n{line}"), "--config c.json").1;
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
        let site = with_config("c.toml", &format!("sizes = [4]\nshapes = [[2]]\n{setting}"));
        assert_has(learn(&site, 1, &bags, "--config c.toml").1, cause);
    }
}

const REAL: &str = r#"{"ranges": [[-5, 5], [0, 360]], "half_widths": [[1, 40]], "cyclic": [false, true]}"#;
const FIRST: &str = "{\"bag\": [[0.5, 350]], \"label\": 1}\n{\"bag\": [[0.25, 10.5]], \"label\": 0.5}\n";
const SECOND: &str = "{\"bag\": [[0.4, 0]]}\n{\"bag\": [[0.4, 0]], \"label\": 1}\n{\"bag\": [[0.4, 0]]}\n";

#[test]
fn resumes_as_if_it_had_never_stopped_and_only_predicts_without_a_label() {
    let site = with_config("c.json", REAL);
    let whole = rows(learn(&site, 0, &format!("{FIRST}{SECOND}"), "--config c.json --save whole"));
    let first = rows(learn(&site, 0, FIRST, "--config c.json --save parts"));
    let printed = learn(&site, 0, SECOND, "--resume parts --save parts");
    let (summary, second) = (printed.1.clone(), rows(printed));
    assert_eq!([first, second.clone()].concat(), whole);
    assert_eq!(site.read("parts"), site.read("whole"));

    assert_eq!(second[1], format!("2,1.0{}", &second[0][1..]));
    assert!(column(&second[2], 3) > column(&second[1], 3));
    let error = 1.0 - column(&second[1], 3);
    assert_eq!(summary, format!("total loss {:?} (1 labelled, 2 unlabelled)\n", error * error));
}

#[test]
fn a_learner_saved_in_each_format_still_opens() {
    let sampled = "ranges = [[-5, 5], [0, 360]]\nmemberships = ['one_norm', { ramp = 4 }]\n\
        sample = [[-1, 0], [2, 360], [0.25, 20], [2, 0], [0.75, 355.5]]";
    for (format, name, config) in [(1, "c.json", REAL), (2, "c.toml", sampled)] {
        let site = with_config(name, config);
        // Saved after `FIRST`. It stands for users' files, so it must never be made again.
        site.write("old", fixture(&format!("learners/{format}.learner")));
        let resumed = rows(learn(&site, 0, SECOND, &format!("--resume old --config {name} --save old")));
        let whole = rows(learn(&site, 0, &format!("{FIRST}{SECOND}"), &format!("--config {name}")));
        assert_eq!(resumed.len(), 3);
        for (resumed, whole) in resumed.iter().zip(&whole[2..]) {
            assert!((column(resumed, 2) - column(whole, 2)).abs() < 1e-12, "{resumed} against {whole}");
        }
    }
}

#[test]
fn a_failed_run_leaves_the_saved_learner_alone() {
    let site = with_config("c.json", REAL);
    learn(&site, 0, FIRST, "--config c.json --save s");
    let saved = site.read("s");
    site.write("other.json", CONFIG);
    for (options, cause) in [
        ("--resume s --save s", "line 3: point 1: axis 1 runs from -5.0 to 5.0, but has 5.5"),
        ("--resume s --save s --config other.json", "only `memory_mb` can change"),
        ("--resume c.json --save s", "not a saved learner"),
        ("--resume s --save bags.jsonl", "would replace an input"),
    ] {
        assert_has(learn(&site, 1, &format!("{FIRST}{{\"bag\": [[5.5, 0]]}}"), options).1, cause);
        assert_eq!(site.read("s"), saved);
    }
}
