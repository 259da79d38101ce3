//! `train --save-every`: learns frames as they come, while another thread saves the model.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use nearmark::landmarks::{Error, Mapper};

use crate::cli::console::{self, Bar};
use crate::cli::output;
use crate::cli::reading::Source;
use crate::words::counted;

/// The mapper, and the frames that it has learned.
struct Shared(Mutex<(Mapper, usize)>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, (Mapper, usize)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn learn(mapper: Mapper, sources: &[Source], path: &Path, seconds: f64) -> anyhow::Result<()> {
    let (shared, (running, ended)) = (&Shared(Mutex::new((mapper, 0))), mpsc::channel::<()>());
    let period = Duration::from_secs_f64(seconds.min(1e8));
    let read = std::thread::scope(|scope| {
        // The clock, and not the next frame, starts a save, since a live run may fall silent.
        scope.spawn(move || {
            let mut saved = 0;
            while ended.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
                let changed = Some(shared.lock()).filter(|it| it.1 > saved).map(|it| it.clone());
                let Some((mapper, frames)) = changed else { continue };
                match save(&mapper, path) {
                    Ok(_) => saved = frames,
                    Err(error) => console::say(format_args!("warning: not saved yet: {error:#}")),
                }
            }
        });
        let read =
            sources.iter().enumerate().try_for_each(|(index, source)| read(shared, source, index == 0));
        drop(running);
        read
    });

    // What was learned before a fault is saved too.
    let (mapper, frames) = &*shared.lock();
    if read.is_ok() || *frames > 0 {
        let landmarks = save(mapper, path)?;
        console::say(format_args!(
            "learned {}, and now has {}",
            counted(*frames, "frame"),
            counted(landmarks, "landmark")
        ));
        console::say(format_args!("wrote {}", path.display()));
    }
    read
}

fn read(shared: &Shared, source: &Source, is_first: bool) -> anyhow::Result<()> {
    let (mut run, bar) = (source.open()?, Bar::new());
    if !is_first {
        shared.lock().0.end_run();
    }
    while let Some(record) = run.next() {
        let (mapper, frames) = &mut *shared.lock();
        match record.map_err(Error::from).and_then(|record| mapper.add_record(&run, &record)) {
            Ok(_) => *frames += 1,
            // One bad frame must not end a drive that cannot be repeated.
            Err(error) if run.is_live() && *frames > 0 => console::say(format_args!("failed: {error}")),
            Err(error) => return Err(error.into()),
        }
        bar.show("learning", *frames, run.frame_count());
    }
    drop(bar);
    run.check_poses()?;
    console::say_notes(&run);
    Ok(())
}

/// Returns the number of landmarks.
fn save(mapper: &Mapper, path: &Path) -> anyhow::Result<usize> {
    let model = mapper.model()?;
    output::write_model(path, &model)?;
    Ok(model.landmarks().len())
}
