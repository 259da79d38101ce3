//! CARMEN logs: a message a line, of which `FLASER` and `ROBOTLASER1` are scans.

mod message;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;

use super::run::Notes;
use super::{Error, PoseOrigin, Record, Run};
use crate::input::{Frame, Pose};
use message::{Kind, Message};

/// Room for the most beams that a scan may have, each with a remission value.
const MAX_LINE_BYTES: u64 = 1 << 22;
const BUFFER_BYTES: usize = 1 << 16;

pub(super) fn open(path: &Path) -> Result<Run, Error> {
    let notes = Notes::default();
    let (pose_origin, frame_count) = survey(Log::open(path, &notes)?)?;
    let log = Log::open(path, &notes)?;
    let path: Arc<Path> = path.into();
    let records = log.map(move |item| {
        let (line, message) = item.map_err(|error| error.in_file(&path))?;
        let (path, time, pose) = (Arc::clone(&path), message.time, message.pose);
        let mut record = Record::new(format!("line {line}"), move || {
            message.scan().map(Frame::Scan).map_err(|error| error.at_line(line).in_file(&path))
        });
        record.time = Some(time);
        record.pose = (pose_origin != PoseOrigin::None).then_some(pose);
        Ok(record)
    });
    let mut run = Run::new(records, pose_origin, notes);
    run.frame_count = frame_count;
    Ok(run)
}

/// Reads up to the first pose that is not all zeros. A log with none is thereby counted.
fn survey(log: Log) -> Result<(PoseOrigin, Option<usize>), Error> {
    let (mut count, mut any_whole, mut first_error) = (0, false, None);
    for item in log {
        match item {
            Ok((_, message)) if message.pose != Pose::default().facing(0.0) => {
                return Ok((PoseOrigin::Given, None));
            }
            Ok(_) => any_whole = true,
            Err(error) => first_error = first_error.or(Some(error)),
        }
        count += 1;
    }
    if any_whole {
        return Ok((PoseOrigin::None, Some(count)));
    }
    Err(first_error.unwrap_or_else(|| {
        Error::new("the file has no FLASER or ROBOTLASER1 line").remedy("give a CARMEN log of laser scans")
    }))
}

/// The scan messages of a log, with their line numbers.
struct Log {
    /// `None` after a failure to read, from which there is no going on.
    reader: Option<Box<dyn BufRead + Send>>,
    text: Vec<u8>,
    line: u64,
    /// That of the first scan. Loggers often write every scan in both forms.
    kind: Option<Kind>,
    notes: Notes,
}

impl Log {
    fn open(path: &Path, notes: &Notes) -> io::Result<Self> {
        let mut file = BufReader::with_capacity(BUFFER_BYTES, File::open(path)?);
        let reader: Box<dyn BufRead + Send> = if file.fill_buf()?.starts_with(&[0x1F, 0x8B]) {
            Box::new(BufReader::with_capacity(BUFFER_BYTES, MultiGzDecoder::new(file)))
        } else {
            Box::new(file)
        };
        Ok(Self { reader: Some(reader), text: Vec::new(), line: 0, kind: None, notes: notes.clone() })
    }

    /// Returns false at the end.
    fn read_line(&mut self) -> Result<bool, Error> {
        let Some(mut reader) = self.reader.take() else { return Ok(false) };
        self.text.clear();
        self.line += 1;
        let length =
            reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.text).map_err(|error| {
                Error::new(format!("the log is cut short or damaged ({error})")).remedy("copy it again")
            })?;
        if length as u64 == MAX_LINE_BYTES {
            return Err(Error::new(format!("the line reaches the limit of {MAX_LINE_BYTES} bytes"))
                .remedy("give a CARMEN log, which is text with a message a line"));
        }
        self.reader = Some(reader);
        Ok(length > 0)
    }

    fn next_message(&mut self) -> Result<Option<Message>, Error> {
        while self.read_line()? {
            let text = self.text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&self.text).trim_ascii();
            let Some(kind) = Kind::of(text) else { continue };
            let wanted = *self.kind.get_or_insert(kind);
            if kind == wanted {
                return Message::new(kind, text).map(Some);
            }
            self.notes.add(format!("read the {} lines and skipped the {} lines", wanted.name(), kind.name()));
        }
        Ok(None)
    }
}

impl Iterator for Log {
    type Item = Result<(u64, Message), Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let message = self.next_message().transpose()?;
        Some(message.map(|message| (self.line, message)).map_err(|error| error.at_line(self.line)))
    }
}
