//! Frames that arrive one at a time: file paths, JSON lines, or PGM and PPM pictures.

use std::collections::BTreeMap;
use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use image::codecs::pnm::PnmDecoder;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;

use crate::decode;
use crate::decode::{picture, within_limits};
use crate::error::{Error, Notes};
use crate::frame::{Cloud, Frame, Image, Scan, Waveform};
use crate::options::{Decoding, RunOptions};
use crate::pose::Pose;
use crate::run::{Record, Run};

/// Large enough for a ping of a few million samples.
const MAX_LINE_BYTES: u64 = 1 << 26;

impl Run {
    /// Reads frames as they come, and never waits for the next before giving one.
    ///
    /// A line is a file's path, or a JSON object with `file`, `ranges`, `samples` or `points`. Binary PGM or PPM
    /// pictures, as `ffmpeg` writes them, may stand in place of lines. The run's name is `-`.
    pub fn live(reader: impl BufRead + Send + 'static, options: &RunOptions) -> Self {
        let notes = Notes::default();
        let feed = Feed { reader: Some(reader), line: 0, options: options.clone(), notes: notes.clone() };
        let mut run = Self::new(feed, notes);
        (run.name, run.is_live, run.own_contrast) = ("-".into(), true, options.decoding.own_contrast);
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
struct Message<'a> {
    time: Option<f64>,
    #[serde(borrow)]
    odometry: Option<&'a RawValue>,
    #[serde(borrow)]
    pose: Option<&'a RawValue>,
    #[serde(borrow)]
    labels: Option<&'a RawValue>,
    file: Option<PathBuf>,
    ranges: Option<Vec<Option<f32>>>,
    angle_min: Option<f64>,
    angle_increment: Option<f64>,
    range_min: Option<f32>,
    range_max: Option<f32>,
    /// A list of samples, or one for each channel.
    #[serde(borrow)]
    samples: Option<&'a RawValue>,
    sample_rate: Option<f64>,
    /// Read only if the object holds no other frame.
    #[serde(borrow)]
    points: Option<&'a RawValue>,
}

/// `x`, `y`, and perhaps a heading.
#[derive(Deserialize)]
struct Position(f64, f64, #[serde(default)] Option<f64>);

/// `x`, `y`, `z`, and perhaps an intensity.
#[derive(Deserialize)]
#[serde(expecting = "[x, y, z]")]
struct Point(Option<f32>, Option<f32>, Option<f32>, #[serde(default)] IgnoredAny);

impl<R: BufRead> Iterator for Feed<R> {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut reader = self.reader.take()?;
        let record = loop {
            self.line += 1;
            let line = match read_item(&mut reader, self.options.decoding) {
                Ok(Item::Picture(image)) => break Ok(self.holding(Frame::Image(image))),
                Ok(Item::Line(line)) if line.is_empty() => return None,
                Ok(Item::Line(line)) => line,
                Err(error) => return Some(Err(self.placed(error))),
            };
            let refuse = |cause| Err(Error::new(cause).remedy("send file paths, JSON lines or PGM pictures"));
            if line.len() as u64 > MAX_LINE_BYTES {
                break refuse(format!("the line is longer than {MAX_LINE_BYTES} bytes"));
            }
            match str::from_utf8(&line).map(|text| text.trim_start_matches('\u{feff}').trim()) {
                Ok("") => {}
                Ok(json) if json.starts_with('{') => break self.parse(json),
                Ok(path) if !path.contains('\0') => break Ok(self.file(path.into())),
                _ => break refuse("the line is not UTF-8 text".into()),
            }
        };
        self.reader = Some(reader);
        Some(record.map_err(|error| self.placed(error)))
    }
}

impl<R> Feed<R> {
    fn parse(&self, json: &str) -> Result<Record, Error> {
        let json = with_nulls(json);
        let message: Message = from_json(&json)?;
        let needs = |keys: &str| error!("the object is not a whole frame", "give it {keys}");
        let mut record = match (message.file, message.ranges, message.samples) {
            (Some(path), None, None) => self.file(path),
            (None, Some(ranges), None) => {
                let angles = message.angle_min.zip(message.angle_increment);
                let (first, step) =
                    angles.ok_or_else(|| needs("`angle_min` and `angle_increment`, in radians"))?;
                let limits = [message.range_min, message.range_max].map(Option::unwrap_or_default);
                let ranges = ranges.into_iter().map(|range| within_limits(range.unwrap_or(0.0), limits));
                self.holding(Frame::Scan(Scan::new(first, step, ranges.collect())?))
            }
            (None, None, Some(samples)) => {
                let rate =
                    message.sample_rate.or(self.options.sample_rate).ok_or_else(|| needs("`sample_rate`"))?;
                self.holding(Frame::Waveform(Waveform::with_channels(rate, self.channels(samples.get())?)?))
            }
            (None, None, None) if let Some(points) = message.points => {
                let points: Vec<Point> = from_json(points.get())?;
                let point = |Point(x, y, z, _)| [x, y, z].map(|value| value.unwrap_or(f32::NAN));
                self.holding(Frame::Cloud(Cloud::new(points.into_iter().map(point).collect())?))
            }
            _ => return Err(needs("exactly one of `file`, `ranges`, `samples` and `points`")),
        };
        record.time = message.time;
        let planar = |[x, y, heading]: [f64; 3]| Pose::at(x, y, 0.0).facing(heading);
        record.odometry =
            self.optional(message.odometry, "`odometry`, which must be [x, y, heading]").map(planar);
        let pose = self.optional(message.pose, "`pose`, which must be [x, y] or [x, y, heading]");
        record.pose = pose.map(|Position(x, y, heading)| Pose { position: [x, y, 0.0], heading });
        let labels = self.optional(message.labels, r#"`labels`, which must be like {"door": 1}"#);
        record.labels = labels.map(|labels: BTreeMap<String, f64>| labels.into_iter().collect());
        Ok(record)
    }

    /// A key in another form is only warned of, since the sender may mean something else by it.
    fn optional<T: DeserializeOwned>(&self, text: Option<&RawValue>, form: &str) -> Option<T> {
        serde_json::from_str(text?.get())
            .inspect_err(|_| self.notes.add(format!("warning: ignored {form}")))
            .ok()
    }

    fn channels(&self, samples: &str) -> Result<Vec<Vec<f32>>, Error> {
        if !samples.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('[')) {
            return Ok(vec![from_json(samples)?]);
        }
        let mut all: Vec<Vec<f32>> = from_json(samples)?;
        let (count, length) = (all.len(), all.first().map_or(0, Vec::len));
        ensure!(
            count <= length.max(Waveform::MAX_CHANNELS),
            "`samples` has {count} lists of {length}",
            "give a list for each channel, and not for each moment"
        );
        Ok(all.drain(self.options.channels(count, &self.notes)?).collect())
    }

    fn file(&self, path: PathBuf) -> Record {
        decode::record(path.display().to_string(), path, &self.options, &self.notes)
    }

    fn holding(&self, frame: Frame) -> Record {
        Record::holding(format!("line {}", self.line), None, frame)
    }

    fn placed(&self, error: Error) -> Error {
        error.at_line(self.line).in_file(Path::new("standard input"))
    }
}

fn from_json<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, Error> {
    serde_json::from_str(json).map_err(|error| {
        error!(
            "this is not a frame ({error})",
            "write one JSON object a line, whose samples are finite numbers and whose points are [x, y, z]"
        )
    })
}

enum Item {
    /// Empty at the end of the input.
    Line(Vec<u8>),
    Picture(Image),
}

/// Takes no byte beyond the item, as the next may not have been sent yet.
fn read_item(reader: &mut impl BufRead, decoding: Decoding) -> Result<Item, Error> {
    let mut bytes = Vec::new();
    reader.take(4).read_until(b'\n', &mut bytes)?;
    // `P5.png` and `P5 left.png` are paths.
    if let [b'P', b'5' | b'6', rest @ ..] = &bytes[..]
        && let [b'\n'] | [b'#', ..] | [b'\t'..=b'\r' | b' ', b'\t'..=b'\r' | b' ' | b'#' | b'0'..=b'9'] = rest
    {
        let decoder = PnmDecoder::new(bytes.as_slice().chain(reader)).map_err(picture::from_library);
        let image = decoder.and_then(|decoder| picture::read(decoder, decoding));
        return image
            .map(Item::Picture)
            .map_err(|error| error.remedy("send whole binary PGM or PPM pictures"));
    }
    if bytes.len() == 4 && !bytes.ends_with(b"\n") {
        reader.take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)?;
    }
    if bytes.len() as u64 > MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
        reader.skip_until(b'\n')?;
    }
    Ok(Item::Line(bytes))
}

/// Python writes `Infinity`, `-Infinity` and `NaN`, which JSON lacks. Outside strings, they become `null`.
fn with_nulls(json: &str) -> String {
    let (mut plain, mut in_string) = (String::with_capacity(json.len()), false);
    for piece in json.split_inclusive('"') {
        if in_string {
            plain += piece;
            // An odd number of backslashes escapes the quote.
            in_string = piece.bytes().rev().skip(1).take_while(|&byte| byte == b'\\').count() % 2 == 1;
        } else {
            plain += &piece.replace("-Infinity", "null").replace("Infinity", "null").replace("NaN", "null");
            in_string = true;
        }
    }
    plain
}
