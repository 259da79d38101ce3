//! Writing files to a temporary folder, and reading them back.

use std::fs;
use std::io::Cursor;
use std::path::PathBuf;

use nearmark_read::{Error, Frame, Record, Run, RunOptions};

pub struct Site(tempfile::TempDir);

impl Site {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let site = Self::new();
        site.write(name, contents);
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Makes empty files.
    pub fn touch(&self, names: &[&str]) -> &Self {
        names.iter().for_each(|name| self.write(name, ""));
        self
    }

    pub fn open(&self, name: &str, options: &RunOptions) -> Result<Run, Error> {
        Run::open(self.path(name), options)
    }
}

pub fn defaults() -> RunOptions {
    RunOptions::default()
}

pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{}/../../fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The frame of a file that holds one, and the notes that came before it was decoded. An error must name the file.
pub fn read_with(name: &str, bytes: &[u8], options: &RunOptions) -> Result<(Frame, Vec<String>), Error> {
    let site = Site::with(name, bytes);
    let mut run = site.open(name, options).unwrap();
    let (notes, frame) = (run.notes(), run.next().unwrap().unwrap().decode());
    Ok((frame.inspect_err(|error| assert_has(error, name))?, notes))
}

pub fn read(name: &str, bytes: &[u8]) -> Result<Frame, Error> {
    read_with(name, bytes, &defaults()).map(|(frame, _)| frame)
}

pub fn live(feed: impl AsRef<[u8]>, options: &RunOptions) -> Result<Vec<Record>, Error> {
    Run::live(Cursor::new(feed.as_ref().to_vec()), options).collect()
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "no {part:?} in: {text}");
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T, Error>, cause: &str) {
    assert_has(result.map(drop).expect_err(cause), cause);
}

#[track_caller]
pub fn assert_refused(name: &str, bytes: &[u8], cause: &str) {
    assert_fails(read(name, bytes), cause);
}
