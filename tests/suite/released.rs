//! What scripts rely on. Add to these lists, and never change or remove an entry.

use std::collections::BTreeSet;

use nearmark::landmarks::Config;
use serde_json::Value;

use crate::common::*;

const READING: &str = "--aligned --topic= --pose-topic= --poses= --time-offset= --max-time-gap= --channel= \
                       --ping-period= --sample-rate= --field-of-view= --labels=";

/// Each command, whether it reads runs, and its own flags. Those that take a value end in `=`.
const COMMANDS: [(&str, bool, &str); 12] = [
    ("demo", false, ""),
    (
        "train",
        true,
        "-o --output= --landmarks= --every= --radius= --turn= --resume= --validate= --config= --seed= --save-every=",
    ),
    (
        "score",
        true,
        "-o --output= --route --out-dir= --skip-existing --keep-going --visits= --report= --top= --min-score= \
         --matrix --format= --runs=",
    ),
    (
        "locate",
        true,
        "-o --output= --min-confidence= --route --format= --keep-going --report= --out-dir= --skip-existing",
    ),
    ("loops", true, "-o --output= --gap= --min-score= --format= --report="),
    ("eval", true, "--tolerance= --route --json --report= --min-confidence= --per-frame= --per-landmark="),
    ("extract", true, "--frame= --config= --model= --plot="),
    ("explain", true, "-o --output= --landmark= --frame="),
    ("edit", false, "-o --output= --rename= --remove= --landmarks="),
    ("export", false, "-o --output="),
    ("info", true, "--config --landmarks"),
    ("learn", false, "--config= --save= --resume="),
];

/// The flags that a help page lists, written as in [`COMMANDS`].
fn flags(help: &str) -> BTreeSet<String> {
    let entries = help.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
    let spellings = entries.flat_map(|line| line.trim_start().split("  ").next().unwrap().split(", "));
    spellings
        .map(|flag| flag.split_once(' ').map_or(flag.into(), |(flag, _value)| format!("{flag}=")))
        .collect()
}

#[test]
fn each_command_has_its_flags_and_an_example_that_uses_only_those() {
    let site = Site::new();
    let help = site.ok("--help");
    assert_has(&help, "Examples:\n  nearmark demo");
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let listed: Vec<_> = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|it| !it.is_empty())
        .collect();
    assert_eq!(listed, [&COMMANDS.map(|(name, ..)| name)[..], &["help"]].concat());

    for (command, reads_runs, own) in COMMANDS {
        let help = site.ok(&format!("{command} --help"));
        let pinned = ["-h --help", own, if reads_runs { READING } else { "" }].join(" ");
        assert_eq!(flags(&help), pinned.split_whitespace().map(String::from).collect(), "{command}");
        let (_, examples) = help.split_once("\nExample").unwrap();
        assert_has(examples, &format!("nearmark {command}"));
        for flag in examples.split_whitespace().filter(|word| word.starts_with("--")) {
            assert!(pinned.split([' ', '=']).any(|known| known == flag), "{command} {flag}");
        }
    }
}

#[test]
fn each_output_has_its_columns() {
    let site = Site::new();
    for name in ["frame.jpg", "echo.wav", "laser-test.log", "cloud.bin", "ring.csv", "ears.wav"] {
        site.write(name, fixture(name));
    }
    site.write("m", fixture("models/1/laser-full.nearmark"));
    site.write("new", fixture("models/2/laser.nearmark"));
    site.write("ring", fixture("models/2/ring.nearmark"));
    site.write("ears", fixture("models/2/echoes.nearmark"));
    site.write("labels", fixture("models/1/labels-exported.nearmark"));
    site.write("literal.toml", "extract.rule = 'literal'");
    site.write("colour.toml", "extract.colour = true");
    site.write("grid.toml", "sizes = [9]\nshapes = [[1]]");
    site.write("bags.jsonl", r#"{"bag": [[3]], "label": 1}"#);
    let first_line = |line: &str| site.ok(line).lines().next().unwrap().to_owned();
    for (line, columns) in [
        ("score m laser-test.log", "run,frame,source,time,landmark,score"),
        (
            "locate new laser-test.log",
            "run,frame,source,time,x,y,heading,confidence,var_x,cov_xy,var_y,var_heading",
        ),
        ("loops laser-test.log", "frame,time,match,score,x,y,heading"),
        ("info m --landmarks", "name,x,y,z,heading"),
        ("extract frame.jpg", "view,weight,row,column,derivative"),
        ("extract frame.jpg --config colour.toml", "view,weight,row,column,derivative,channel"),
        ("extract echo.wav", "view,weight,time,derivative"),
        ("extract laser-test.log", "view,weight,along,out,derivative"),
        ("extract laser-test.log --config literal.toml", "view,weight,bearing,derivative"),
        ("extract cloud.bin", "view,weight,range,kind,bearing"),
        ("extract ring.csv --field-of-view 360 --model ring", "view,weight,finder,range,second,third"),
        ("extract ears.wav --model ears", "view,weight,time,derivative"),
        ("info labels --landmarks", "name"),
        ("learn bags.jsonl --config grid.toml", "trial,label,raw,prediction"),
    ] {
        assert_eq!(first_line(line), columns, "{line}");
    }
    assert!(
        first_line("score m laser-test.log --matrix --visits v.csv --runs r.csv")
            .starts_with("run,frame,source,time,L0000,L0001,")
    );
    assert!(
        site.read("v.csv").starts_with(b"run,landmark,first_frame,best_frame,last_frame,start,end,score\n")
    );
    assert!(
        site.read("r.csv")
            .starts_with(b"run,clock,start,seconds,frames,fit,problem,detail,changed,reached_L0000,")
    );

    let keys = |object: &Value| Vec::from_iter(object.as_object().unwrap().keys().cloned()).join(" ");
    let row: Value = first_line("score m laser-test.log --format jsonl").parse().unwrap();
    assert_eq!(keys(&row), "frame landmark run score source time");
    let row: Value = first_line("locate new laser-test.log --format jsonl").parse().unwrap();
    assert_eq!(keys(&row), "confidence cov_xy frame heading run source time var_heading var_x var_y x y");
    site.write("twice.log", [fixture("laser-train.log"), fixture("laser-test.log")].concat());
    let row: Value = first_line("loops twice.log --format jsonl").parse().unwrap();
    assert_eq!(keys(&row), "frame heading match score time x y");
    let graph = site.ok("loops twice.log --format g2o");
    let edge = graph.lines().last().unwrap();
    assert!(edge.starts_with("EDGE_SE2 ") && edge.split(' ').count() == 12, "{edge}");
    let trajectory = site.ok("locate new laser-test.log --format tum");
    assert!(
        trajectory.lines().count() > 1 && trajectory.lines().skip(1).all(|line| line.split(' ').count() == 8)
    );
    let figures: Value = first_line("eval m laser-test.log --json").parse().unwrap();
    assert_eq!(keys(&figures), "ap frames frames_near position_error recall skill threshold tolerance");
    assert_eq!(keys(&figures["threshold"]), "min_score precision recall");
    let figures: Value =
        first_line("eval new laser-test.log --json --per-frame f.csv --per-landmark l.csv").parse().unwrap();
    assert_eq!(keys(&figures["pose"]), "error found heading_error located wrong");
    assert!(site.read("l.csv").starts_with(b"landmark,passed,found,confused_with,confusions,stale\n"));
    let columns = "true_x,true_y,true_heading,landmark,score,x,y,heading,confidence,error,heading_error";
    assert!(site.read("f.csv").starts_with(format!("run,frame,source,time,{columns}\n").as_bytes()));
    site.ok("eval new laser-test.log --per-frame f.jsonl --per-landmark l.jsonl");
    let first_keys = |name| {
        keys(&serde_json::from_slice(site.read(name).split(|&it| it == b'\n').next().unwrap()).unwrap())
    };
    assert_eq!(first_keys("l.jsonl"), "confused_with confusions found landmark passed stale");
    assert_eq!(
        first_keys("f.jsonl"),
        "confidence error frame heading heading_error landmark run score source time true_heading true_x true_y x y"
    );
}

#[test]
fn a_config_with_every_key_is_read_whole() {
    for name in ["models/1/every-key.toml", "models/2/new-keys.toml"] {
        let text = String::from_utf8(fixture(name)).unwrap();
        let config: Config = toml::from_str(&text).unwrap();
        assert_eq!(toml::Table::try_from(config).unwrap(), text.parse().unwrap());
    }
}
