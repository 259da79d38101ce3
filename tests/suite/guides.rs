//! The demo, and the guides' commands on the files that it writes.

#[path = "../../examples/control_loop.rs"]
#[expect(dead_code, reason = "its `main` only reads the arguments")]
mod control_loop;

use std::path::Path;
use std::process::Command;

use nearmark::landmarks::Model;

use crate::common::*;

/// One test, as the demo takes a while and each guide starts from it.
#[test]
fn the_demo_and_the_guides_work() {
    let site = Site::new();
    demo(&site);
    start(&site);
    score(&site);
    fleet(&site);
    localise(&site);
    embedded_scorer(&site);
    learner(&site);
}

fn demo(site: &Site) {
    let out = site.ok("demo");
    assert_recalls(&out, 4);
    let last = out.lines().rev().find_map(|line| line.strip_prefix("$ nearmark eval")).unwrap();
    assert_has(&out, &site.ok(&format!("eval {last}")));
    let poses = String::from_utf8(site.read("nearmark-demo/laser/poses.csv")).unwrap();
    assert!(table(&poses)[1..].iter().filter(|row| !row[4].is_empty()).count() > 290);
    assert!(out.ends_with(&poses.split_inclusive('\n').take(4).collect::<String>()));
}

fn score(site: &Site) {
    assert_recalls(&follow(site, "score"), 4);
    let text = |name: &str| String::from_utf8(site.read(&format!("nearmark-demo/{name}"))).unwrap();
    assert_has(text("laser/tuesday.html"), "<h2>Map");
    for day in ["wednesday", "thursday", "friday"] {
        assert_eq!(table(&text(&format!("laser/scores/week_{day}.csv"))).len(), 1 + 150);
    }
    assert!(table(&text("laser/visits.csv")).len() > 3 * 50);
    let named = table(&text("camera/named.csv"));
    // The lap passes a landmark every 4.9 frames, so L0005 at frame 25 and L0030 at frame 147.
    for (frame, row) in named[1..].iter().enumerate() {
        match [(25, "dock"), (147, "lift")].into_iter().find(|(at, _)| frame.abs_diff(*at) <= 6) {
            Some((at, name)) => assert!(row[4] == name || frame != at && row[4].is_empty(), "{row:?}"),
            None => assert_eq!(row[4], "", "{row:?}"),
        }
    }
    assert_eq!(table(&text("sonar/tuesday-scores.csv")).len(), 1 + 300);
}

fn fleet(site: &Site) {
    follow(site, "fleet");
    let text = |name: &str| String::from_utf8(site.read(&format!("nearmark-demo/laser/{name}"))).unwrap();
    let rows = table(&text("runs.csv"));
    assert!(
        rows.len() == 1 + 3 && rows[1..].iter().all(|row| row[1] == "UTC" && row[6].is_empty()),
        "{rows:?}"
    );
    assert_has(text("week.html"), "<span>dock</span><span>lift</span></header>");
}

fn localise(site: &Site) {
    assert_recalls(&follow(site, "localise"), 1);
    let text = |name: &str| String::from_utf8(site.read(&format!("nearmark-demo/laser/{name}"))).unwrap();
    assert!(text("located.tum").lines().count() > 290);
    let closures = table(&text("loops.csv"));
    let [frame, old] = [0, 2].map(|column| closures.last().unwrap()[column].parse::<usize>().unwrap());
    assert!(frame > 295 && old < 10, "{closures:?}");
    assert_has(site.ok("info nearmark-demo/laser/live.nearmark --landmarks"), "\nlift,");
}

fn start(site: &Site) {
    follow(site, "start");
    let text = |name: &str| String::from_utf8(site.read(&format!("nearmark-demo/laser/{name}"))).unwrap();
    assert!(table(&text("from-map.csv"))[1..].iter().filter(|row| !row[4].is_empty()).count() > 240);
    assert_eq!(
        [text("path.tum").lines().count() - 1, text("graph.g2o").matches("VERTEX_SE2").count()],
        [300; 2]
    );
}

/// Uses the model that the guide to localising exports.
fn embedded_scorer(site: &Site) {
    assert!(include_str!("../../examples/control_loop.rs").ends_with(&blocks("localise", "rust")));
    let model = Model::load(site.path("nearmark-demo/laser/robot.nearmark")).unwrap();
    let mut passed = Vec::new();
    control_loop::drive(&model, |landmark| passed.push(landmark.to_owned())).unwrap();
    let in_order = passed.windows(2).filter(|pair| pair[0] < pair[1]).count();
    assert!(in_order >= 55 && passed.len() <= in_order + 4, "{passed:?}");
}

/// Its Rust block is a doctest.
fn learner(site: &Site) {
    let rows = table(&follow(site, "learner"));
    let column = |name: &str| rows[0].iter().position(|column| column == name).unwrap();
    let error = |row: &Vec<String>| {
        let [label, prediction] =
            ["label", "prediction"].map(|name| row[column(name)].parse::<f64>().unwrap());
        (label - prediction).powi(2)
    };
    let [early, late] = [&rows[1..51], &rows[151..201]].map(|rows| rows.iter().map(error).sum::<f64>());
    assert!(late < early / 2.0, "{early}, then {late}");
}

/// The guide's code blocks in this language, joined.
fn blocks(guide: &str, language: &str) -> String {
    let path = format!("{}/docs/guides/{guide}.md", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let found: String =
        text.split("```").filter_map(|part| part.strip_prefix(language)?.strip_prefix('\n')).collect();
    assert!(!found.is_empty(), "{guide} has no {language}");
    found
}

/// Types the guide's commands into one shell, and gives what they print.
pub fn follow(site: &Site, guide: &str) -> String {
    let folder = Path::new(env!("CARGO_BIN_EXE_nearmark")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    let done = shell
        .args(["-exc", &blocks(guide, "sh")])
        .current_dir(site.path(""))
        .env("PATH", path)
        .output()
        .unwrap();
    assert!(done.status.success(), "{guide}: {}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

#[track_caller]
pub fn assert_recalls(out: &str, count: usize) {
    let recalls = out.lines().filter_map(|line| line.strip_prefix("recall"));
    let recalls: Vec<f64> = recalls.map(|figure| figure.trim().parse().unwrap()).collect();
    assert!(recalls.len() == count && recalls.iter().all(|&recall| recall > 0.7), "{out}");
}
