//! Recorders and readers that are stopped in the middle of their work.

use std::ops::Range;

use rusqlite::Connection;

use super::common::{driven, open, read};
use super::write::{self, drive, scan};
use crate::common::{Site, assert_has, defaults};

const PAGE: usize = 512;

/// Writes `a.db3`. A copy of its files at any moment is what a kill at that moment leaves.
fn recorder(site: &Site, journal: &str) -> Connection {
    let setup = format!("PRAGMA page_size = {PAGE}; PRAGMA journal_mode = {journal}; PRAGMA cache_size = 10");
    let database = write::database(&site.path("a.db3"), &setup);
    database.execute_batch("CREATE INDEX timestamp_idx ON messages (timestamp)").unwrap();
    database
}

fn record(database: &Connection, seconds: Range<u16>) {
    seconds.for_each(|at| write::insert(database, 1, &scan("/scan", at.into(), 0.0, 0.001, &[2.0; 200]), ""));
}

#[test]
fn a_killed_recorder_leaves_its_committed_frames() {
    let site = Site::new();
    let database = recorder(&site, "MEMORY");
    let check = |bytes: &[u8], committed: usize| {
        let run = read("a.db3", bytes).unwrap();
        assert!(run.frames.len() >= committed, "{} of {committed}", run.frames.len());
        for (reading, at) in run.frames.iter().zip(1..) {
            assert_eq!((reading.time, &reading.frame), (f64::from(at), &run.frames[0].frame));
        }
        assert_has(run.notes, "a.db3 is cut short");
    };
    record(&database, 1..21);
    // The second transaction makes SQLite's tree one level deeper.
    for seconds in [21..60, 60..90] {
        let (committed, before) = (usize::from(seconds.start) - 1, site.read("a.db3"));
        database.execute_batch("BEGIN").unwrap();
        record(&database, seconds);
        // The cache was full, so the file is longer than its header says.
        let spilled = site.read("a.db3");
        assert!(spilled.len() > before.len());
        check(&spilled, committed);
        // A commit writes the header first, and then the other pages in order.
        database.execute_batch("COMMIT").unwrap();
        let after = site.read("a.db3");
        for end in (PAGE..after.len()).step_by(3 * PAGE) {
            check(&[&after[..end], spilled.get(end..).unwrap_or_default()].concat(), committed);
        }
        // A full cache may also change the old pages before the file grows.
        check(&[&before[..PAGE], &after[PAGE..before.len()]].concat(), committed);
    }
}

#[test]
fn a_write_ahead_log_that_was_left_behind_is_read() {
    let (site, copy) = (Site::new(), Site::new());
    let database = recorder(&site, "WAL");
    record(&database, 1..21);
    database.execute_batch("BEGIN").unwrap();
    record(&database, 21..60);
    for name in ["a.db3", "a.db3-wal"] {
        copy.write(name, site.read(name));
    }
    let run = open(&copy, "a.db3", &defaults()).unwrap();
    assert_eq!(run.frames.len(), 20);
    assert_has(run.notes, "a.db3 is cut short");

    drop(database);
    let run = read("a.db3.zstd", &write::compress("zstd", &site.read("a.db3"))).unwrap();
    assert_eq!(run.frames.len(), 20);
    assert!(!run.notes.contains("warning"), "{}", run.notes);
}

/// A file with no name cannot be left behind, whatever stops the process.
#[test]
#[cfg(target_os = "linux")]
fn an_unpacked_copy_has_no_name() {
    let site = Site::new();
    for (name, bytes) in
        [("a.db3.zstd", write::sqlite(&drive(2), "")), ("a.mcap.zstd", write::mcap(&drive(2), None))]
    {
        site.write(name, write::compress("zstd", &bytes));
        assert_eq!(open(&site, name, &defaults()).unwrap().frames, driven(2));
        let _run = site.open(name, &defaults()).unwrap();
        let mut open_files = std::fs::read_dir("/proc/self/fd").unwrap().flatten().map(|entry| entry.path());
        assert!(open_files.any(|file| {
            file.read_link().is_ok_and(|target| target.to_string_lossy().ends_with("(deleted)"))
                && file.metadata().is_ok_and(|about| about.len() == bytes.len() as u64)
        }));
    }
}
