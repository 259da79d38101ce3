//! Frames that arrive one at a time: file paths, JSON lines, or PGM and PPM pictures.

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::run::Notes;
use super::{Error, PoseOrigin, Record, Run, RunOptions, frame_file, picture};
use crate::input::{Frame, Image, Scan, Waveform};

/// Room for a ping of a few million samples.
const MAX_LINE_BYTES: u64 = 1 << 26;

impl Run {
    /// Reads frames as they come, and never waits for the next before giving one.
    ///
    /// A line is a file's path, or a JSON object with `file`, `ranges` or `samples`. Binary PGM or PPM pictures,
    /// as `ffmpeg` writes them, may stand in place of lines. The run's name is `-`.
    pub fn live(reader: impl BufRead + Send + 'static, options: &RunOptions) -> Self {
        let notes = Notes::default();
        let feed = Feed { reader: Some(reader), line: 0, options: options.clone(), notes: notes.clone() };
        let mut run = Self::new(feed, PoseOrigin::None, notes).named("-".into());
        run.is_live = true;
        run
    }
}

struct Feed<R> {
    /// `None` once it is no longer known where the next frame starts.
    reader: Option<R>,
    line: u64,
    options: RunOptions,
    notes: Notes,
}

/// Other keys are ignored, so that a ROS message can be sent whole.
#[derive(Deserialize, Default)]
struct Message {
    time: Option<f64>,
    file: Option<PathBuf>,
    ranges: Option<Vec<Option<f32>>>,
    angle_min: Option<f64>,
    angle_increment: Option<f64>,
    range_min: Option<f32>,
    range_max: Option<f32>,
    samples: Option<Vec<f32>>,
    sample_rate: Option<f64>,
}

impl<R: BufRead> Iterator for Feed<R> {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut reader = self.reader.take()?;
        let record = loop {
            self.line += 1;
            let line = match read_line(&mut reader) {
                Ok(line) if line.is_empty() => return None,
                Ok(line) => line,
                Err(error) => return Some(Err(self.placed(error))),
            };
            match line.trim_start_matches('\u{feff}').trim() {
                "" => {}
                magic @ ("P5" | "P6") => match read_picture(&mut reader, magic, self.options.colour) {
                    Ok(image) => break Ok(self.holding(Frame::Image(image))),
                    Err(error) => return Some(Err(self.placed(error))),
                },
                json if json.starts_with('{') => break self.parse(json),
                path => break Ok(self.file(path.into())),
            }
        };
        self.reader = Some(reader);
        Some(record.map_err(|error| self.placed(error)))
    }
}

impl<R> Feed<R> {
    fn parse(&self, json: &str) -> Result<Record, Error> {
        let message: Message = serde_json::from_str(json).map_err(|error| {
            Error::new(format!("this is not a frame ({error})"))
                .remedy("write one JSON object a line, with null for no return")
        })?;
        let needs =
            |keys: &str| Error::new("the object is not a whole frame").remedy(format!("give it {keys}"));
        let mut record = match (message.file, message.ranges, message.samples) {
            (Some(path), None, None) => self.file(path),
            (None, Some(ranges), None) => {
                let angles = message.angle_min.zip(message.angle_increment);
                let (first, step) =
                    angles.ok_or_else(|| needs("`angle_min` and `angle_increment`, in radians"))?;
                let valid = message.range_min.unwrap_or(0.0)..message.range_max.unwrap_or(f32::INFINITY);
                let ranges = ranges
                    .into_iter()
                    .map(|range| range.filter(|range| valid.contains(range)).unwrap_or(0.0));
                self.holding(Frame::Scan(Scan::new(first, step, ranges.collect())?))
            }
            (None, None, Some(samples)) => {
                let rate =
                    message.sample_rate.or(self.options.sample_rate).ok_or_else(|| needs("`sample_rate`"))?;
                self.holding(Frame::Waveform(Waveform::new(rate, samples)?))
            }
            _ => return Err(needs("exactly one of `file`, `ranges` and `samples`")),
        };
        record.time = message.time;
        Ok(record)
    }

    fn file(&self, path: PathBuf) -> Record {
        let (options, notes) = (self.options.clone(), self.notes.clone());
        Record::new(path.display().to_string(), move || {
            frame_file::decode(&path, &options, &notes).map_err(|error| error.in_file(&path))
        })
    }

    fn holding(&self, frame: Frame) -> Record {
        Record::new(format!("line {}", self.line), move || Ok(frame.clone()))
    }

    fn placed(&self, error: Error) -> Error {
        error.at_line(self.line).in_file(Path::new("standard input"))
    }
}

/// Empty at the end.
fn read_line(reader: &mut impl BufRead) -> Result<String, Error> {
    let mut line = String::new();
    let remedy = "send file paths, JSON lines or PGM pictures";
    let length =
        reader.take(MAX_LINE_BYTES).read_line(&mut line).map_err(|error| Error::new(error).remedy(remedy))?;
    if length as u64 == MAX_LINE_BYTES {
        return Err(Error::new(format!("the line is longer than {MAX_LINE_BYTES} bytes")).remedy(remedy));
    }
    Ok(line)
}

/// What follows a `P5` or `P6` line: the size and the white level on a line each, and then the pixels.
fn read_picture(reader: &mut impl BufRead, magic: &str, colour: bool) -> Result<Image, Error> {
    let (format, channels) = if magic == "P5" { ("PGM", 1) } else { ("PPM", 3) };
    let header = read_line(reader)? + &read_line(reader)?;
    let numbers: Result<Vec<usize>, _> = header.split_whitespace().take(4).map(str::parse).collect();
    let Ok(&[width, height, white @ 1..=65_535]) = numbers.as_deref() else {
        return Err(Error::new(format!(
            "the {format} header is not `{magic}`, `WIDTH HEIGHT` and `255` on three lines"
        )));
    };
    Image::check_size(width, height)?;
    let mut bytes = format!("{magic}\n{width} {height}\n{white}\n").into_bytes();
    let length = width * height * channels * if white > 255 { 2 } else { 1 };
    if reader.take(length as u64).read_to_end(&mut bytes)? < length {
        return Err(Error::new("the input ends in the middle of a picture"));
    }
    picture::decode(&bytes, colour)
}
