//! What goes to standard error: notes, wrong usage and progress.

use std::fmt::Display;
use std::io::{self, Write};

use crate::input::Run;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Options that do not go together, in a way that clap cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(String);

pub fn usage(problem: impl Into<String>) -> anyhow::Error {
    Usage(problem.into()).into()
}

/// The library says "the option `ping_period`", as Rust and Python name it. Here it is spelt `--ping-period`.
pub fn with_flags(message: &str) -> String {
    let mut parts = message.split("the option `");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |message, part| {
        let (option, rest) = part.split_once('`').unwrap_or(("", part));
        format!("{message}--{}{rest}", option.replace('_', "-"))
    })
}

/// A note that cannot be shown is no reason to stop.
pub fn say(note: impl Display) {
    let _ = writeln!(io::stderr(), "{}", with_flags(&note.to_string()));
}

pub fn say_notes(run: &Run) {
    run.notes().iter().for_each(|note| say(format_args!("{}: {note}", run.name())));
}

/// A progress bar, shown only on a terminal, that goes when it is dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg:9} {bar:40} {pos}/{len} {elapsed}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear))
    }

    pub fn show(&self, task: &'static str, done: usize, total: Option<usize>) {
        if self.0.is_hidden() {
            return;
        }
        if self.0.message() != task {
            self.0.set_message(task);
        }
        self.0.update(|state| {
            state.set_len(total.unwrap_or(done) as u64);
            state.set_pos(done as u64);
        });
    }
}
