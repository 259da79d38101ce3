//! Data flows one way, so no module names one that comes after it.

use std::fs;
use std::path::{Path, PathBuf};

/// Each stage, with those that it may use.
const STAGES: [(&str, &[&str]); 7] = [
    ("input", &[]),
    ("simulate", &["input"]),
    ("extract", &["input"]),
    ("learn", &[]),
    ("landmarks", &["input", "simulate", "extract", "learn"]),
    ("report", &["input", "extract", "landmarks"]),
    ("cli", &["input", "simulate", "extract", "learn", "landmarks", "report"]),
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|it| it == "rs").then(|| path.to_owned())),
    }
}

/// The stages that code reaches from the crate's root. `depth` is the number of `super`s that lead there.
fn stages_named(code: &str, depth: usize) -> Vec<&'static str> {
    let code: Vec<&str> = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code.concat().replace(&"super::".repeat(depth), "crate::").replace("nearmark::", "crate::");
    let mut words = Vec::new();
    for path in code.split("crate::").skip(1) {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let is_group = path.starts_with('{');
        words.extend(
            path.split(|c| if is_group { c == ';' } else { !is_word(c) })
                .next()
                .unwrap()
                .split(|c| !is_word(c)),
        );
    }
    STAGES.into_iter().map(|(stage, _)| stage).filter(|stage| words.contains(stage)).collect()
}

#[test]
fn no_stage_uses_a_later_one_and_only_the_command_prints() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in sources(&src) {
        let parts: Vec<_> =
            file.strip_prefix(&src).unwrap().iter().map(|part| part.to_str().unwrap()).collect();
        let (code, depth) =
            (fs::read_to_string(&file).unwrap(), parts.len() - usize::from(file.ends_with("mod.rs")));
        let allowed = match STAGES.iter().find(|(stage, _)| *stage == parts[0]) {
            Some((_, allowed)) => *allowed,
            None if ["lib.rs", "main.rs"].contains(&parts[0]) => continue,
            None => &[],
        };
        for stage in stages_named(&code, depth) {
            assert!(stage == parts[0] || allowed.contains(&stage), "{} uses {stage}", file.display());
        }
        let prints = |line: &str| {
            !line.trim_start().starts_with("//")
                && ["println!", "print!", "dbg!", "stdout()", "stderr()"].iter().any(|it| line.contains(it))
        };
        let mut shipped =
            code.split("\n}\n").filter(|item| !item.contains("\n#[test]\n")).flat_map(str::lines);
        assert!(parts[0] == "cli" || !shipped.any(prints), "{} prints", file.display());
    }
}

#[test]
fn the_library_names_no_flag_and_the_command_translates_each_method_that_it_names() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let translations = fs::read_to_string(src.join("cli/wording.rs")).unwrap();
    for file in sources(&src).iter().filter(|file| !file.starts_with(src.join("cli"))) {
        let code = fs::read_to_string(file).unwrap();
        // The page of a report suggests a threshold for one flag.
        for line in
            code.lines().filter(|line| !line.trim_start().starts_with("//") && !line.contains("<code>"))
        {
            let is_flag = |rest: &str| rest.starts_with(|c: char| c.is_ascii_lowercase());
            assert!(!line.split("--").skip(1).any(is_flag) && !line.contains("`nearmark "), "{line}");
            for method in line.split('`').skip(1).step_by(2).filter(|quoted| quoted.contains("::")) {
                assert!(translations.contains(&format!("`{method}`")), "{method}");
            }
        }
    }
}

#[test]
fn a_frozen_format_names_no_type_from_elsewhere_in_the_crate() {
    let format = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/landmarks/format");
    let code = fs::read_to_string(format.join("v1/types.rs")).unwrap();
    assert!(!code.contains("crate::") && !code.contains("super::"));
    let code = fs::read_to_string(format.join("v2/types.rs")).unwrap();
    let code = code.replace("use crate::landmarks::format::v1::types as v1;", "");
    assert!(!code.contains("crate::") && !code.contains("super::"));
}

#[test]
fn every_way_of_naming_a_stage_is_seen() {
    let code = "use crate::{simd, input::Pose,\n learn};\n// crate::cli\nlet a = super::super::report::Picture; b.extract();";
    assert_eq!(stages_named(code, 2), ["input", "learn", "report"]);
}
