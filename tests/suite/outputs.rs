//! No command loses a user's file, or leaves a part of its own behind.

use std::fs;

use crate::common::*;

/// Every kind of output, with the name that it is written to.
const WRITERS: [(&str, &str); 12] = [
    ("train run.log --config quick.toml -o out", "out"),
    ("export m -o out", "out"),
    ("learn bags.jsonl --config grid.toml --save out", "out"),
    ("score m run.log -o out", "out"),
    ("score m run.log --matrix --format jsonl -o out", "out"),
    ("score m run.log --out-dir .", "run.csv"),
    ("score m run.log --visits out", "out"),
    ("score m run.log --report out", "out"),
    ("eval m run.log --report out", "out"),
    ("extract run.log --plot out.png", "out.png"),
    ("extract run.log --plot out.svg", "out.svg"),
    ("explain m run.log -o out.png", "out.png"),
];

fn site() -> Site {
    let site = Site::with_released_model();
    site.write("quick.toml", "learner.fit = false\nlearner.passes = 1\nlearner.search = false");
    site.write("grid.toml", "sizes = [9]\nshapes = [[1]]");
    site.write("bags.jsonl", r#"{"bag": [[3]], "label": 1}"#);
    site
}

fn names(site: &Site) -> Vec<String> {
    let entries = site.path("").read_dir().unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn only_an_empty_file_or_an_earlier_output_is_replaced_without_a_backup() {
    for (line, name) in WRITERS {
        let site = site();
        site.write(name, "");
        let before = names(&site);
        site.ok(line);
        site.ok(line);
        assert_eq!(names(&site), before, "{line}");

        let (output, script) = (site.read(name), "nearmark train run.log -o site.nearmark\n");
        site.write(name, script);
        assert_has(site.exits(0, line).1, &format!("{name}.~1~"));
        assert_eq!(site.read(&format!("{name}.~1~")), script.as_bytes(), "{line}");
        assert!(site.read(name) == output, "{line}");

        let mut permissions = site.path(name).metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(site.path(name), permissions).unwrap();
        site.write(&format!("{name}.~7~"), "older");
        assert_has(site.exits(0, line).1, "was read-only");
        assert!(site.read(&format!("{name}.~8~")) == output, "{line}");
        assert!(!site.path(name).metadata().unwrap().permissions().readonly(), "{line}");
    }
}

#[test]
fn an_output_of_another_kind_is_kept() {
    let site = site();
    let lines = [1, 2, 3, 6, 7, 1].map(|at| WRITERS[at].0);
    site.ok(lines[0]);
    for (number, line) in (1..).zip(&lines[1..]) {
        let before = site.read("out");
        site.ok(line);
        assert!(site.read(&format!("out.~{number}~")) == before, "{line}");
    }
}

#[test]
fn a_frame_or_an_annotated_table_is_not_taken_for_an_output() {
    let site = site();
    image::GrayImage::new(8, 8).save(site.path("1.png")).unwrap();
    let frame = site.read("1.png");
    site.ok("extract run.log --plot 1.png");
    assert_eq!(site.read("1.png.~1~"), frame);

    site.write("run.csv.incomplete", "notes");
    site.write("run.csv", "run,frame,source,time,landmark,score,remark\n");
    site.ok("score m run.log --out-dir .");
    assert_eq!(site.read("run.csv.incomplete"), b"notes");
    assert!(site.read("run.csv.~1~").ends_with(b"remark\n"));

    site.write("run.csv", "time,x,y\n0,1,2\n");
    site.ok("score m run.log --out-dir . --skip-existing");
    assert_eq!(site.read("run.csv.~2~"), b"time,x,y\n0,1,2\n");
    assert_eq!(site.read("run.csv"), site.ok("score m run.log").as_bytes());
}

#[test]
fn a_column_that_the_user_added_is_kept() {
    let site = site();
    for (number, (flags, old, new)) in (1..).zip([
        ("--matrix", "\n", ",note\n"),
        ("", "time,", "time,truth,"),
        ("--format jsonl", "}", r#","note":1}"#),
    ]) {
        let annotated = site.ok(&format!("score m run.log {flags}")).replace(old, new);
        site.write("out", &annotated);
        site.ok(&format!("score m run.log {flags} -o out"));
        assert_eq!(site.read(&format!("out.~{number}~")), annotated.as_bytes());
    }
}

#[cfg(unix)]
#[test]
fn a_link_to_a_file_that_is_not_there_yet_is_followed() {
    let site = site();
    for (flags, link) in [("-o out", "out"), ("--out-dir .", "run.csv")] {
        std::os::unix::fs::symlink(format!("{link}.target"), site.path(link)).unwrap();
        site.ok(&format!("score m run.log {flags}"));
        assert!(site.path(link).is_symlink());
        assert_eq!(site.read(&format!("{link}.target")), site.ok("score m run.log").as_bytes());
    }
}

#[test]
fn a_command_that_fails_makes_no_backup() {
    let site = site();
    site.write("out", "mine");
    let before = names(&site);
    site.fails("score m run.log missing.log -o out");
    assert_eq!((names(&site), site.read("out")), (before, b"mine".to_vec()));
}

#[test]
fn a_job_with_failures_leaves_every_earlier_output_as_it_was() {
    let site = Site::trained();
    for (job, files) in [
        ("score m.nearmark -o s.csv --visits v.csv --report s.html", &["s.csv", "v.csv", "s.html"][..]),
        ("locate m.nearmark -o p.csv --report p.html", &["p.csv", "p.html"]),
    ] {
        let read =
            |ending: &str| Vec::from_iter(files.iter().map(|name| site.read(&format!("{name}{ending}"))));
        site.ok(&format!("{job} b/run.log"));
        let of_b = read("");
        site.ok(&format!("{job} a/run.log"));
        let of_a = read("");
        for runs in ["gone.log", "b/run.log gone.log"] {
            assert_has(
                site.fails(&format!("{job} {runs} --keep-going")),
                &format!("{}.incomplete", files[0]),
            );
            assert!(read("") == of_a, "{job} {runs}");
        }
        assert!(read(".incomplete")[0] == of_b[0]);
        site.ok(&format!("{job} b/run.log"));
        assert!(read("") == of_b);
    }
    assert!(!names(&site).iter().any(|name| name.ends_with('~') || name.ends_with("incomplete")));
    site.fails("score m.nearmark b/run.log gone.log --keep-going -o new.csv");
    assert!(site.read("new.csv") == site.read("s.csv"));
}

#[test]
fn a_model_that_could_resume_is_kept_unless_it_is_the_one_being_updated() {
    let site = site();
    let full = site.read("m");
    site.ok("export m -o small");
    site.ok("edit m --rename L0001=dock -o named");
    for (number, line) in (1..).zip([
        "export small -o m",
        "edit small --rename L0001=dock -o m",
        "train run.log --config quick.toml -o m",
        "train --resume named --config quick.toml -o m",
    ]) {
        site.write("m", &full);
        assert_has(site.exits(0, line).1, &format!("m.~{number}~"));
        assert!(site.read(&format!("m.~{number}~")) == full && site.read("m") != full, "{line}");
    }
    let before = names(&site);
    for line in ["edit m --rename dock=door -o ./m", "train run.log --resume m -o m", "export m -o small"] {
        site.ok(line);
    }
    assert_eq!(names(&site), before);
}

#[cfg(unix)]
#[test]
fn a_model_keeps_its_name_if_the_new_one_does_not_fit_on_the_disk() {
    let site = site();
    let before = (names(&site), site.read("m"));
    let line = "trap '' XFSZ; ulimit -f 4; exec \"$0\" train run.log --save-every 60 -o m";
    let mut shell = std::process::Command::new("sh");
    let done =
        shell.args(["-c", line, env!("CARGO_BIN_EXE_nearmark")]).current_dir(site.path("")).output().unwrap();
    assert_has(String::from_utf8(done.stderr).unwrap(), "m: File too large");
    assert!((names(&site), site.read("m")) == before);
}

#[test]
fn an_ending_of_another_format_gets_a_warning() {
    let site = site();
    for (line, remedy) in [
        ("score m run.log -o a.JSONL", "--format jsonl"),
        ("score m run.log -o b.xlsx", "name it .csv"),
        ("score m run.log --format jsonl -o c.csv", "--format csv"),
        ("score m run.log --format jsonl --visits d.jsonl", "name it .csv"),
        ("eval m run.log --report e.pdf", "name it .html"),
        ("export m -o f.onnx", ".nearmark"),
    ] {
        assert_has(site.exits(0, line).1, remedy);
    }
    for flags in ["-o g.csv", "-o h.txt", "-o i", "--format jsonl -o j.jsonl", "--report k.html"] {
        assert!(!site.exits(0, &format!("score m run.log {flags}")).1.contains("warning"), "{flags}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_or_a_closed_folder_is_named() {
    let site = site();
    for (line, _) in WRITERS.iter().filter(|(_, name)| *name == "out") {
        assert_has(site.fails(&line.replace(" out", " /dev/full")), "/dev/full: No space left");
    }
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let done = site.command("score m run.log").stdout(full).output().unwrap();
    assert_has(String::from_utf8(done.stderr).unwrap(), "standard output: No space left");
    // Not even the superuser can make a file there. The run is missing, so reading would have failed next.
    assert_has(site.fails("train missing.log -o /proc/m"), "no file can be written in /proc");
}

#[cfg(target_os = "linux")]
#[test]
fn a_command_that_is_stopped_leaves_no_file() {
    use std::io::Read;
    use std::process::{Command, Stdio};

    let site = site();
    let before = names(&site);
    for signal in ["-TERM", "-KILL"] {
        // The summaries of so many runs do not fit in a pipe, so the command cannot finish.
        let line = format!("score m -o out {}", "run.log ".repeat(5000));
        let mut child = site.command(&line).stderr(Stdio::piped()).spawn().unwrap();
        let mut summaries = child.stderr.take().unwrap();
        summaries.read_exact(&mut [0; 8]).unwrap();
        let kill = format!("kill {signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().code(), None);
        assert_eq!(names(&site), before);
    }
}
