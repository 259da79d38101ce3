//! CARMEN logs: a message a line, of which `FLASER` and `ROBOTLASER1` are scans.

mod message;
mod params;

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;

use self::message::{FRONT, Message, ROBOT, fields};
use self::params::Params;
use crate::error::{Error, Notes, Placed};
use crate::frame::Frame;
use crate::pose::Pose;
use crate::run::{PoseOrigin, Record, Run};
use crate::table::lines::Lines;

/// Large enough for the most beams that a scan may have, each with a remission value.
const MAX_LINE_BYTES: usize = 1 << 22;
const BUFFER_BYTES: usize = 1 << 16;
const MAX_WARNINGS: usize = 10;

pub fn open(path: &Path) -> Result<Run, Error> {
    let notes = Notes::default();
    let (pose_origin, frame_count) = survey(Log::open(path, &notes)?)?;
    let log = Log::open(path, &notes)?;
    let path: Arc<Path> = path.into();
    let records = log.map(move |item| {
        let (line, message) = item.in_file(&path)?;
        let (path, &Message { time, pose, odometry, .. }) = (Arc::clone(&path), &message);
        let decode = move || message.scan().map(Frame::Scan).at_line(line).in_file(&path);
        let mut record = Record::new(format!("line {line}"), Some(time), decode);
        record.odometry = odometry;
        record.pose = (pose_origin != PoseOrigin::None).then_some(pose);
        Ok(record)
    });
    let mut run = Run::new(records, notes);
    (run.pose_origin, run.frame_count) = (pose_origin, frame_count);
    Ok(run)
}

/// Finds out whether the log has poses, by reading up to the first one that is not all zeros. If there is none,
/// the whole log has been read, so the number of scans is returned too.
fn survey(log: Log) -> Result<(PoseOrigin, Option<usize>), Error> {
    let (mut count, mut any_whole, mut first_error) = (0, false, None);
    for item in log {
        match item {
            Ok((_, scan)) if scan.pose != Pose::default().facing(0.0) => {
                return Ok((PoseOrigin::Given, None));
            }
            Ok(_) => any_whole = true,
            Err(error) => first_error = first_error.or(Some(error)),
        }
        count += 1;
    }
    ensure!(count > 0, "the file has no FLASER or ROBOTLASER1 line", "give a CARMEN log of laser scans");
    first_error.filter(|_| !any_whole).map_or(Ok((PoseOrigin::None, Some(count))), Err)
}

/// The scan messages of a log, with their line numbers.
struct Log {
    lines: Lines,
    /// The message type of the first scan. Only this type is read, because loggers often write every scan in
    /// both forms.
    kind: Option<&'static str>,
    params: Params,
    damaged_lines: usize,
    notes: Notes,
}

impl Log {
    fn open(path: &Path, notes: &Notes) -> io::Result<Self> {
        let mut file = BufReader::with_capacity(BUFFER_BYTES, File::open(path)?);
        let lines = if file.fill_buf()?.starts_with(&[0x1F, 0x8B]) {
            Lines::new(BufReader::with_capacity(BUFFER_BYTES, MultiGzDecoder::new(file)), MAX_LINE_BYTES)
        } else {
            Lines::new(file, MAX_LINE_BYTES)
        };
        Ok(Self { lines, kind: None, params: Params::default(), damaged_lines: 0, notes: notes.clone() })
    }

    fn next_message(&mut self) -> Result<Option<Message>, Error> {
        while self.lines.advance()? {
            let (text, line) = (self.lines.text().trim_ascii(), self.lines.number());
            let Some(name) = fields(text).next().filter(|name| name[0] != b'#') else { continue };
            let kind = [FRONT, ROBOT].into_iter().find(|kind| kind.as_bytes() == name);
            self.kind = self.kind.or(kind);
            match kind.zip(self.kind) {
                Some((kind, wanted)) if kind == wanted => {
                    return Message::new(kind, text, |beams| self.params.geometry(beams, &self.notes))
                        .map(Some);
                }
                _ if is_damaged(name, text) => {
                    self.damaged_lines += 1;
                    self.notes.add(match self.damaged_lines {
                        ..=MAX_WARNINGS => {
                            format!("warning: skipped line {line}, which is not a whole message")
                        }
                        _ => "warning: skipped more such lines".into(),
                    });
                }
                Some((kind, wanted)) => {
                    self.notes.add(format!("read the {wanted} lines and skipped the {kind} lines"))
                }
                None if name == b"PARAM" => self.params.read(text)?,
                None => {}
            }
        }
        Ok(None)
    }
}

/// Whether a skipped line may be a damaged scan: its first field is not a valid message name, or is almost the
/// name of a scan, or a scan's name appears later in the line because a line break was lost.
fn is_damaged(name: &[u8], line: &[u8]) -> bool {
    let is_name = name[0].is_ascii_uppercase()
        && name.iter().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-'));
    let is_other_scanner = matches!(name, b"RLASER" | [b'R', .., b'R', b'0' | b'2'..=b'9']);
    let hides = |scan: &[u8]| {
        let is_misspelt =
            name.len() == scan.len() && name.iter().zip(scan).filter(|(a, b)| a != b).count() == 1;
        (name != scan && !is_other_scanner && (is_misspelt || scan.ends_with(name)))
            || line[1..].windows(scan.len()).any(|text| text == scan)
    };
    !is_name || hides(FRONT.as_bytes()) || hides(ROBOT.as_bytes())
}

impl Iterator for Log {
    type Item = Result<(u64, Message), Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let (message, line) = (self.next_message().transpose()?, self.lines.number());
        Some(message.map(|message| (line, message)).at_line(line))
    }
}
