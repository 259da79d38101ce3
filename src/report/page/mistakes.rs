//! The few frames that were scored worst, each with a picture.

use std::io;

use html_escape::encode_text;
use image::{DynamicImage, GrayImage, ImageFormat};

use super::plot::{Axis, Plot, Point, bounds, data_uri};
use super::verdict::{Claim, Verdict};
use crate::input::{Frame, Image, Landmark, Record, Scan, Waveform};

const KEPT: usize = 6;
/// A score this close to the truth is no mistake, whichever landmark came first.
const SLACK: f32 = 0.1;
const THUMBNAIL: Point = [340.0, 220.0];
/// The most marks in the picture of a ping or a scan.
const MAX_MARKS: usize = 300;

#[derive(Debug)]
struct Mistake {
    run: String,
    record: Record,
    best: Claim,
    nearest: Claim,
    error: f32,
}

/// The worst first.
#[derive(Debug, Default)]
pub struct Mistakes(Vec<Mistake>);

impl Mistakes {
    pub fn consider(&mut self, run: &str, record: Record, verdict: &Verdict) {
        let Verdict { best, nearest, is_right, .. } = *verdict;
        let error = (best.score - best.nearness).max(nearest.nearness - nearest.score);
        // Frames in a row make the same mistake, and one of them is enough.
        let is_same = |other: &Mistake| {
            other.best.landmark == best.landmark
                || (other.nearest.landmark == nearest.landmark
                    && nearest.nearness.min(other.nearest.nearness) > 0.0)
        };
        if is_right || error <= SLACK || self.0.iter().any(|other| is_same(other) && other.error >= error) {
            return;
        }
        self.0.retain(|other| !is_same(other));
        let rank = self.0.partition_point(|other| other.error >= error);
        self.0.insert(rank, Mistake { run: run.into(), record, best, nearest, error });
        self.0.truncate(KEPT);
    }

    pub fn cards(&self, landmarks: &[Landmark]) -> io::Result<String> {
        if self.0.is_empty() {
            return Ok("<p>None.</p>".into());
        }
        let cards = self.0.iter().map(|mistake| mistake.card(landmarks)).collect::<io::Result<String>>()?;
        Ok(format!(r#"<div class="cards">{cards}</div>"#))
    }
}

impl Mistake {
    fn card(&self, landmarks: &[Landmark]) -> io::Result<String> {
        let picture = match self.record.decode() {
            Ok(Frame::Image(image)) => thumbnail(image)?,
            Ok(Frame::Waveform(ping)) => trace(&ping),
            Ok(Frame::Scan(scan)) => outline(&scan),
            Err(error) => format!("<p>{}</p>", encode_text(&error.to_string())),
        };
        let row = |role: &str, claim: Claim, strength: f32| {
            if strength <= 0.0 {
                return format!("<tr><th>{role}<td>none<td><td>");
            }
            let name = encode_text(&landmarks[claim.landmark].name);
            format!("<tr><th>{role}<td>{name}<td>{:.2}<td>{:.2}", claim.score, claim.nearness)
        };
        Ok(format!(
            "<figure>{picture}<figcaption><h3>Frame {}</h3><p>{} · {}</p>\
             <table><tr><th><th>landmark<th>score<th>truth{}{}</table></figcaption></figure>",
            self.record.index(),
            encode_text(&self.run),
            encode_text(self.record.source()),
            row("best scored", self.best, self.best.score),
            row("nearest", self.nearest, self.nearest.nearness),
        ))
    }
}

fn thumbnail(image: Image) -> io::Result<String> {
    let (width, height) = (image.width() as u32, image.height() as u32);
    let whole =
        DynamicImage::from(GrayImage::from_raw(width, height, image.into_pixels()).unwrap_or_default());
    let small = whole.thumbnail(width.min(THUMBNAIL[0] as u32), height.min(THUMBNAIL[1] as u32));
    Ok(format!(r#"<img alt="the frame" src="{}">"#, data_uri(&small, ImageFormat::Jpeg)?))
}

fn trace(ping: &Waveform) -> String {
    let (samples, millis) = (ping.samples(), 1000.0 * ping.duration());
    let peak = samples.iter().fold(f32::MIN_POSITIVE, |peak, sample| peak.max(sample.abs()));
    let mut plot = Plot::new(THUMBNAIL, Axis::new("ms", 0.0, millis), Axis::new("share of peak", -1.0, 1.0));
    let stride = samples.len().div_ceil(MAX_MARKS).max(1);
    let strokes = samples.chunks(stride).enumerate().flat_map(|(at, chunk)| {
        let time = millis * (at * stride) as f64 / samples.len() as f64;
        bounds(chunk.iter().map(|sample| f64::from(sample / peak))).map(|level| [time, level])
    });
    plot.line("trace", strokes);
    plot.finish()
}

fn outline(scan: &Scan) -> String {
    let beams = scan.ranges().iter().enumerate().step_by(scan.ranges().len().div_ceil(MAX_MARKS).max(1));
    let hits = beams.filter(|(_, range)| range.is_finite() && **range > 0.0).map(|(beam, &range)| {
        let (left, ahead) = (scan.first_bearing() + beam as f64 * scan.bearing_step()).sin_cos();
        [-left, ahead].map(|share| share * f64::from(range))
    });
    let points: Vec<Point> = [[0.0; 2]].into_iter().chain(hits).collect();
    let mut plot = Plot::to_scale(THUMBNAIL, ["to the right", "ahead"], &points);
    plot.line("area trace", points);
    plot.dot("chosen", [0.0; 2], None, "the scanner");
    plot.finish()
}
