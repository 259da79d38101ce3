//! `train --save-every`: learns frames as they come, while another thread saves the model.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::input::Run;
use crate::landmarks::{Error, Mapper, Model};
use anyhow::ensure;

use crate::cli::console::{self, Bar};
use crate::cli::output::{Outcome, Output};
use crate::cli::stop;
use crate::words::counted;

/// The mapper, and the frames that it has learned.
struct Shared(Mutex<(Mapper, usize)>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, (Mapper, usize)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn learn(mapper: Mapper, runs: Vec<Run>, mut output: Output, seconds: f64) -> anyhow::Result<()> {
    stop::watch()?;
    let (shared, (running, ended)) = (&Shared(Mutex::new((mapper, 0))), mpsc::channel::<()>());
    let (period, mut saved_frames) = (Duration::from_secs_f64(seconds.min(1e8)), 0);
    let mut warned = Vec::new();
    let mut save = |output: &mut Output, model: &Model, outcome| {
        for warning in model.warnings() {
            if !warned.contains(&warning) {
                console::say(&warning);
                warned.push(warning);
            }
        }
        output.save_model(model, outcome)
    };
    let (saver, saved, save_to) = (&mut output, &mut saved_frames, &mut save);
    let read = std::thread::scope(|scope| {
        // The clock, and not the next frame, starts a save, since a live run may fall silent.
        scope.spawn(move || {
            while ended.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
                let changed = Some(shared.lock()).filter(|it| it.1 > *saved).map(|it| it.clone());
                let Some((mapper, frames)) = changed else { continue };
                let model = mapper.model().map_err(anyhow::Error::from);
                match model.and_then(|model| save_to(saver, &model, Outcome::Succeeded)) {
                    Ok(()) => *saved = frames,
                    Err(error) => console::say(format_args!("warning: not saved yet: {error:#}")),
                }
            }
        });
        let mut runs = runs.into_iter().enumerate().take_while(|(index, _)| *index == 0 || !stop::is_asked());
        let read = runs.try_for_each(|(index, run)| read(shared, run, index == 0));
        drop(running);
        read
    });

    // What was learned before a fault is saved too. After a first save, the name is this drive's.
    let (mapper, frames) = &*shared.lock();
    if *frames > 0 {
        let model = mapper.model()?;
        save(&mut output, &model, Outcome::failed_if(read.is_err() && saved_frames == 0))?;
        let (frames, landmarks) = (counted(*frames, "frame"), counted(model.landmarks().len(), "landmark"));
        console::say(format_args!(
            "learned {frames}, and now has {landmarks} of radius {:.3} {}",
            model.radius(),
            model.unit()
        ));
        console::say(format_args!("wrote {}", output.path.display()));
    }
    read
}

fn read(shared: &Shared, mut run: Run, is_first: bool) -> anyhow::Result<()> {
    let (name, bar, caveat) = (run.name().to_owned(), Bar::new(), shared.lock().0.caveat(&run));
    caveat.into_iter().for_each(|caveat| console::say(format_args!("{name}: {caveat}")));
    if !is_first {
        shared.lock().0.end_run();
    }
    let (mut learned, mut unplaced, mut failed) = (0, 0, 0);
    while let Some(record) = run.next().filter(stop::is_whole) {
        let (mapper, frames) = &mut *shared.lock();
        let record = record.inspect_err(|_| mapper.skip()).map_err(Error::from);
        match record.and_then(|record| mapper.add_record(&run, &record)) {
            Ok(mapped) if mapped.is_placed => (learned, *frames) = (learned + 1, *frames + 1),
            Ok(_) => unplaced += 1,
            // One bad frame must not end a drive that cannot be repeated.
            Err(error) if run.is_live() && (learned > 0 || matches!(error, Error::Input(_))) => {
                console::say(format_args!("failed: {error}"));
                failed += 1;
            }
            Err(error) => return Err(error.into()),
        }
        bar.show("learning", learned, run.frame_count());
        // A live run ends by itself, after the frames that were already sent.
        if stop::is_asked() && !run.is_live() {
            console::say(format_args!("{name}: stopped before its end"));
            break;
        }
    }
    drop(bar);
    run.check_poses()?;
    console::say_notes(&run);
    if unplaced > 0 {
        console::say(format_args!("{name}: left out {} with no pose or labels", counted(unplaced, "frame")));
    }
    ensure!(
        learned > failed,
        "{name}: {learned} of its {} were learned",
        counted(learned + unplaced + failed, "frame")
    );
    Ok(())
}
