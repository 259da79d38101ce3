//! Data flows one way, so no module names one that comes after it.

use std::fs;
use std::path::{Path, PathBuf};

/// Each stage may use those before it.
const STAGES: [&str; 19] = [
    "input",
    "simulate",
    "extract",
    "learn",
    "error",
    "parallel",
    "map",
    "tables",
    "walls",
    "model",
    "store",
    "score",
    "track",
    "eval",
    "train",
    "mapper",
    "landmarks",
    "report",
    "cli",
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|it| it == "rs").then(|| path.to_owned())),
    }
}

/// Those of the library and of the readers, without the command's.
fn library_sources() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut files = [sources(&root.join("src")), sources(&root.join("crates/read/src"))].concat();
    files.retain(|file| !file.starts_with(root.join("src/cli")) && !file.ends_with("src/main.rs"));
    files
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
    STAGES.into_iter().filter(|stage| words.contains(stage)).collect()
}

#[test]
fn no_stage_uses_a_later_one_and_only_the_command_prints() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in sources(&src) {
        let parts: Vec<_> =
            file.strip_prefix(&src).unwrap().iter().map(|part| part.to_str().unwrap()).collect();
        let (code, depth) =
            (fs::read_to_string(&file).unwrap(), parts.len() - usize::from(file.ends_with("mod.rs")));
        let allowed = match STAGES.iter().position(|stage| *stage == parts[0].trim_end_matches(".rs")) {
            Some(_) if file.ends_with("tests.rs") => continue,
            Some(at) => &STAGES[..=at],
            None if ["lib.rs", "main.rs"].contains(&parts[0]) => continue,
            None => &[],
        };
        for stage in stages_named(&code, depth) {
            assert!(allowed.contains(&stage), "{} uses {stage}", file.display());
        }
    }
    for file in library_sources() {
        let code = fs::read_to_string(&file).unwrap();
        let prints = |line: &str| {
            !line.trim_start().starts_with("//")
                && ["println!", "print!", "dbg!", "stdout()", "stderr()"].iter().any(|it| line.contains(it))
        };
        let mut shipped =
            code.split("\n}\n").filter(|item| !item.contains("\n#[test]\n")).flat_map(str::lines);
        assert!(file.ends_with("tests.rs") || !shipped.any(prints), "{} prints", file.display());
    }
}

#[test]
fn the_library_names_no_flag_and_the_command_translates_each_method_that_it_names() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let translations = fs::read_to_string(src.join("cli/wording.rs")).unwrap();
    for file in library_sources() {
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
fn every_way_of_naming_a_stage_is_seen() {
    let code = "use crate::{simd, input::Pose,\n learn};\n// crate::cli\nlet a = super::super::report::Picture; b.extract();";
    assert_eq!(stages_named(code, 2), ["input", "learn", "report"]);
}
