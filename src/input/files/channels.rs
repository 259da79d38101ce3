//! Chooses which channels of a ping to read.

use std::ops::Range;

use super::notes::Notes;
use super::{Error, RunOptions};
use crate::input::Waveform;

/// Some of `count` channels, and never none.
pub(super) fn chosen(count: usize, options: &RunOptions, notes: &Notes) -> Result<Range<usize>, Error> {
    let most = Waveform::MAX_CHANNELS;
    match options.channel {
        Some(channel) if channel >= count => {
            Err(Error::new(format!("there is no channel {channel}; the recording has {count}"))
                .option_remedy("channels count from 0; choose one with `RunOptions::channel`"))
        }
        Some(channel) => Ok(channel..channel + 1),
        None if count <= 1 => Ok(0..1),
        None if options.all_channels => {
            if count > most {
                notes.add(format!("took the first {most} of {count} channels"));
            }
            Ok(0..count.min(most))
        }
        None => {
            notes.add(format!(
                "took channel 0, the first of {count}; choose another with `RunOptions::channel`"
            ));
            Ok(0..1)
        }
    }
}
