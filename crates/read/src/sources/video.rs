//! A video file, which an installed `ffmpeg` decodes one frame at a time.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use image::codecs::pnm::PnmDecoder;
use serde_json::Value;

use crate::clock;
use crate::decode::picture;
use crate::error::{Error, Notes, Placed, quoted};
use crate::frame::Frame;
use crate::kind::ErrorKind;
use crate::options::{Decoding, RunOptions};
use crate::paths::extension;
use crate::run::{Record, Run};

/// Shrinks by a whole factor to a short side of at least 270 pixels, which is about twice what a model looks at.
const REDUCE: &str = "scale='iw/max(1,floor(min(iw,ih)/270))':-1:flags=area,";
/// Logs each frame's time in microseconds.
const LOG_TIMES: &str = "settb=1/1000000,showinfo=checksum=0";
/// A time that takes this long to be read from the log is not in it.
const LOG_DELAY: Duration = Duration::from_secs(60);
/// These have no container to hold times, so `ffmpeg` makes some up.
const BARE_STREAMS: [&str; 3] = ["h264", "h265", "mjpeg"];
const REMEDY: &str = "copy it again, or check that it plays";

pub fn open(path: &Path, options: &RunOptions) -> Result<Run, Error> {
    // `ffmpeg` takes what comes before a colon for a protocol.
    let mut input = OsString::from("file:");
    input.push(path);
    let (about, notes, decoding) = (probe(&input)?, Notes::default(), options.decoding);
    let duration = about["format"]["duration"].as_str().and_then(|text| text.parse::<f64>().ok());
    let start = (!BARE_STREAMS.contains(&extension(path).as_str())).then(|| start(&about, duration, &notes));

    // The option was renamed in ffmpeg 5.1, the last release with version 59 of its libraries.
    let is_old = |library: &Value| library["name"] == "libavformat" && library["major"].as_u64() < Some(60);
    let is_old = about["library_versions"].as_array().is_some_and(|all| all.iter().any(is_old));
    let filters = format!("{}{LOG_TIMES}", if decoding.is_reduced { REDUCE } else { "" });
    let (pixels, codec) = if decoding.colour { ("rgb24", "ppm") } else { ("gray", "pgm") };
    let mut child = Command::new("ffmpeg")
        .args(["-hide_banner", "-nostdin", "-nostats", "-loglevel", "repeat+level+info", "-i"])
        .arg(input)
        .args(["-map", "0:V:0", "-vf", &filters, if is_old { "-vsync" } else { "-fps_mode" }, "passthrough"])
        // With a coarser clock, frames that come close together would share a time and be reported as errors.
        .args(["-enc_time_base", "1/1000000", "-pix_fmt", pixels, "-c:v", codec, "-f", "image2pipe", "-"])
        .env("AV_LOG_FORCE_NOCOLOR", "1")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| not_started("ffmpeg", &error))?;
    let (pictures, log) =
        child.stdout.take().zip(child.stderr.take()).ok_or_else(|| error!("`ffmpeg` gave no output"))?;
    let (sender, times) = mpsc::channel();
    let log = Some(thread::Builder::new().spawn(move || read_log(log, &sender))?);
    let (path, pictures) = (path.to_owned(), BufReader::new(pictures));
    let video = Video { path, child, pictures, times, log, start, decoding, frames: 0, notes: notes.clone() };
    let mut run = Run::new(video, notes);
    run.span = start.zip(duration).map(|(start, duration)| (start, start + duration));
    Ok(run)
}

/// What `ffprobe` says of the file and of itself.
fn probe(input: &OsString) -> Result<Value, Error> {
    let done = Command::new("ffprobe")
        .args(["-v", "error", "-of", "json", "-show_library_versions", "-select_streams", "V:0"])
        .args(["-show_entries", "format=duration:format_tags:stream=index", "-i"])
        .arg(input)
        .output()
        .map_err(|error| not_started("ffprobe", &error))?;
    let said = String::from_utf8_lossy(&done.stderr);
    let cause = quoted(without_sender(said.lines().next().unwrap_or_default()));
    ensure!(done.status.success(), "`ffmpeg` cannot read the video ({cause})", "{REMEDY}");
    let about: Value = serde_json::from_str(&String::from_utf8_lossy(&done.stdout)).map_err(Error::new)?;
    ensure!(about["streams"][0].is_object(), "the file has no video stream", "{REMEDY}");
    Ok(about)
}

fn not_started(program: &str, cause: &io::Error) -> Error {
    let error = error!(
        "a video is read through ffmpeg, and its program `{program}` could not be started ({cause})",
        "install ffmpeg, as with `apt install ffmpeg` or `brew install ffmpeg`, and put it on the PATH"
    );
    error.with_kind(ErrorKind::Io)
}

/// The Unix time at which the video starts, or 0 if it does not say.
fn start(about: &Value, duration: Option<f64>, notes: &Notes) -> f64 {
    let tags = about["format"]["tags"].as_object().into_iter().flatten();
    let tags: HashMap<_, _> = tags.map(|(name, value)| (name.to_lowercase(), value)).collect();
    // Apple's own tag keeps the time of recording when a video is exported.
    let date = |name: &&str| clock::date(tags.get(*name)?.as_str()?).ok();
    let Some(created) = ["com.apple.quicktime.creationdate", "creation_time"].iter().find_map(date) else {
        notes.add("the video has no creation time, so its times count from 0");
        return 0.0;
    };
    let (start, why) = match duration.filter(|_| tags.keys().any(|name| name.starts_with("com.android."))) {
        Some(duration) => (created.seconds - duration, ", which Android sets at the end"),
        None => (created.seconds, ""),
    };
    notes.add(format!("the video starts at {}, by its creation time{why}", clock::shown(start)));
    start
}

/// Sends each frame's seconds, and returns the first error.
fn read_log(log: impl Read, times: &Sender<Option<f64>>) -> Option<String> {
    let mut fault = None;
    for line in BufReader::new(log).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        let stamp = line.split_once(" pts:").and_then(|(_, rest)| rest.split_once(" pts_time:"));
        if let Some((ticks, _)) = stamp.filter(|_| !line.starts_with("[info]  ")) {
            times.send(ticks.trim().parse::<f64>().ok().map(|ticks| ticks / 1e6)).ok()?;
        } else if line.contains("[error] ") || line.contains("[fatal] ") {
            fault.get_or_insert_with(|| quoted(without_sender(&line)));
        }
    }
    fault
}

/// A line of the log starts with names and addresses in brackets.
fn without_sender(line: &str) -> &str {
    line.rsplit("] ").next().unwrap_or(line).trim()
}

struct Video {
    path: PathBuf,
    child: Child,
    pictures: BufReader<ChildStdout>,
    /// A frame's time is logged before its picture is written.
    times: Receiver<Option<f64>>,
    /// `None` once the video has ended.
    log: Option<JoinHandle<Option<String>>>,
    /// `None` if the frames have no times.
    start: Option<f64>,
    decoding: Decoding,
    frames: usize,
    notes: Notes,
}

impl Video {
    fn read(&mut self) -> Result<Option<Record>, Error> {
        if self.pictures.fill_buf()?.is_empty() {
            return self.finish().map(|()| None);
        }
        let decoder = PnmDecoder::new(&mut self.pictures).map_err(picture::from_library)?;
        let image = picture::read(decoder, self.decoding)?;
        let seconds =
            self.times.recv_timeout(LOG_DELAY).map_err(|_| error!("`ffmpeg` logged no time for a frame"))?;
        let (source, time) = match self.start.zip(seconds) {
            Some((start, seconds)) => (format!("{seconds:.3} s"), Some(start + seconds)),
            None => (format!("frame {}", self.frames), None),
        };
        self.frames += 1;
        Ok(Some(Record::holding(source, time, Frame::Image(image))))
    }

    fn finish(&mut self) -> Result<(), Error> {
        let status = self.child.wait()?;
        let fault = self.log.take().and_then(|log| log.join().ok()?);
        if !status.success() || self.frames == 0 {
            let cause = fault.unwrap_or_else(|| status.to_string());
            let frames = self.frames;
            bail!("`ffmpeg` stopped after {frames} of the video's frames ({cause})", "{REMEDY}");
        }
        if let Some(fault) = fault {
            self.notes
                .add(format!("warning: the video is cut short or damaged ({fault}), so frames may be lost"));
        }
        Ok(())
    }
}

impl Iterator for Video {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.log.as_ref()?;
        self.read().inspect_err(|_| self.log = None).in_file(&self.path).transpose()
    }
}

impl Drop for Video {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
