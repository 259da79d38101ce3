//! Data flows one way: no import runs in a circle, at any depth of any crate.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// A top-level module may use only those before it.
const ORDER: &str = "words numbers whole_file simd simulate extract error parallel verifier map tables boxes walls model \
                     store score track eval train mapper landmarks report cli";

/// The code of each module, by its path. A crate's root is its folder, and tests and comments are left out.
type Modules = BTreeMap<Vec<String>, String>;

fn modules() -> Modules {
    fn add(file: &Path, module: Vec<String>, found: &mut Modules) {
        if file.is_dir() {
            for file in file.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
                let name = file.file_stem().unwrap().to_str().unwrap();
                let child = (!["mod", "lib"].contains(&name)).then(|| name.to_owned());
                add(&file, module.iter().cloned().chain(child).collect(), found);
            }
        } else if file.extension().unwrap() == "rs" && !module.contains(&"tests".into()) {
            let text = fs::read_to_string(file).unwrap();
            let text =
                text.split("#[cfg(test)]\nmod tests {").next().unwrap().split("\n#[test]").next().unwrap();
            let lines = text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//"));
            let code = String::from_iter(lines);
            found.insert(
                module,
                code.split_inclusive("\n\n").filter(|it| !it.starts_with("#[cfg(test)]\nfn ")).collect(),
            );
        }
    }
    let (root, mut found) = (Path::new(env!("CARGO_MANIFEST_DIR")), Modules::new());
    let crates = root.join("crates").read_dir().unwrap().map(|entry| entry.unwrap().path());
    for folder in crates.chain([root.join("python"), root.to_owned()]) {
        let source = folder.join("src");
        add(&source, vec![source.strip_prefix(root).unwrap().display().to_string()], &mut found);
    }
    found
}

/// Each name that the code imports, with its whole path, and whether it is exported again.
fn imports(code: &str) -> Vec<(&str, Vec<&str>, bool)> {
    let mut found = Vec::new();
    for (at, _) in code.match_indices("use ") {
        let before = code[..at].rsplit('\n').next().unwrap();
        if !["", "pub ", "pub(crate) ", "pub(super) "].contains(&before) {
            continue;
        }
        let (mut path, mut depths) = (Vec::new(), vec![0]);
        for part in code[at + 4..].split_inclusive(';').next().unwrap().split_inclusive(['{', '}', ',', ';'])
        {
            let (names, end) = part.split_at(part.len() - 1);
            let (names, alias) = names.trim().split_once(" as ").unwrap_or((names.trim(), ""));
            path.extend(names.split("::").filter(|name| !["", "self"].contains(name)));
            if end == "{" {
                depths.push(path.len());
                continue;
            }
            let name = if alias.is_empty() { path.last().unwrap_or(&"") } else { alias };
            found.extend((!names.is_empty()).then(|| (name, path.clone(), !before.is_empty())));
            depths.truncate(depths.len() - usize::from(end == "}"));
            path.truncate(*depths.last().unwrap());
        }
    }
    found
}

/// The module that defines what `path` names in `module`. For another crate's item, the one that imports it.
fn resolve(modules: &Modules, module: &[String], path: &[&str]) -> Vec<String> {
    let Some((&first, rest)) = path.split_first() else { return module.to_vec() };
    let (child, imports) = ([module, &[first.to_owned()]].concat(), imports(&modules[module]));
    let import = imports.iter().find(|(name, path, _)| *name == first && path[0] != first);
    match (first, import) {
        ("crate", _) => resolve(modules, &module[..1], rest),
        ("super", _) => resolve(modules, &module[..module.len() - 1], rest),
        _ if modules.contains_key(&child) => resolve(modules, &child, rest),
        (_, Some((_, path, _))) => resolve(modules, module, &[path, rest].concat()),
        _ => module.to_vec(),
    }
}

/// Which modules use which of their siblings, through any of their own modules. A parent counts as a sibling of its
/// children, for the code in its own file.
fn uses(modules: &Modules) -> BTreeSet<[String; 2]> {
    let mut found = BTreeSet::new();
    for (module, code) in modules {
        let words = code.split(|c: char| !(c.is_alphanumeric() || "_:".contains(c)));
        let paths = Vec::from_iter(words.map(|word| Vec::from_iter(word.trim_end_matches(':').split("::"))));
        let count = |name: &str| paths.iter().filter(|path| path.contains(&name)).count();
        let is_parent = modules.keys().any(|other| other.split_last().unwrap().1 == module);
        // A parent that names an import nowhere else only passes it on.
        let imports = imports(code);
        let used =
            imports.iter().filter(|(name, _, is_exported)| !(is_parent || *is_exported) || count(name) > 1);
        let inline =
            paths.iter().filter(|path| path.len() > 1 && !imports.iter().any(|it| it.1.starts_with(path)));
        for path in used.map(|(_, path, _)| path).chain(inline) {
            let target = resolve(modules, module, path);
            let shared = module.iter().zip(&target).take_while(|(a, b)| a == b).count();
            // The root holds other crates' names and a few constants, which any module may use.
            if target != *module && target.len() > 1 {
                found.insert([module, &target].map(|it| it[..it.len().min(shared + 1)].join("/")));
            }
        }
    }
    found
}

/// The uses that are part of a circle.
fn circles(uses: &BTreeSet<[String; 2]>) -> Vec<&[String; 2]> {
    let leads_back = |[from, to]: &&[String; 2]| {
        let mut reached = BTreeSet::from([to]);
        while let Some([_, next]) = uses.iter().find(|[a, b]| reached.contains(a) && !reached.contains(b)) {
            reached.insert(next);
        }
        reached.contains(from)
    };
    uses.iter().filter(leads_back).collect()
}

#[test]
fn no_import_runs_in_a_circle_or_against_the_order() {
    let uses = uses(&modules());
    let rank = |module: &str| {
        let name = module.strip_prefix("src/").filter(|name| !name.contains('/'))?;
        Some(
            ORDER
                .split_whitespace()
                .position(|it| it == name)
                .unwrap_or_else(|| panic!("{name} has no place")),
        )
    };
    let backwards =
        uses.iter().filter(|[from, to]| rank(from).zip(rank(to)).is_some_and(|(from, to)| from < to));
    assert_eq!((Vec::from_iter(backwards), circles(&uses)), Default::default());
}

#[test]
fn a_circle_is_seen_through_any_way_of_naming_a_module() {
    for (naming, is_circle) in [
        ("use crate::{c::{self, X},\n a::Deep as D};", true),
        ("fn f() { super::a::deep::Deep::new() }", true),
        ("use super::Top;", true),
        ("use crate::c::X;", false),
    ] {
        let modules = [
            ("src", "pub use a::Deep as Top;"),
            ("src/a", "pub use deep::Deep;"),
            ("src/a/deep", "use crate::b::B;"),
            ("src/b", naming),
            ("src/c", ""),
        ];
        let modules = modules.map(|(path, code)| (path.split('/').map(String::from).collect(), code.into()));
        assert_eq!(circles(&uses(&modules.into())).len(), 2 * usize::from(is_circle), "{naming}");
    }
}

#[test]
fn only_the_command_prints_or_names_a_flag_and_no_message_names_a_method() {
    for (module, code) in modules().iter().filter(|(module, _)| !module.contains(&"cli".into())) {
        // The page of a report suggests a threshold for one flag.
        for line in code.lines().filter(|line| !line.contains("<code>")) {
            let is_flag = |rest: &str| rest.starts_with(|c: char| c.is_ascii_lowercase());
            let banned = ["println!", "print!", "dbg!", "stdout()", "stderr()", "`nearmark "];
            let is_wrong = banned.iter().any(|it| line.contains(it)) || line.split("--").skip(1).any(is_flag);
            let names_method = line.split('`').skip(1).step_by(2).any(|quoted| quoted.contains("::"));
            assert!(!is_wrong && !names_method, "{module:?}: {line}");
        }
    }
}
