//! A small picture of a frame, as HTML.

use std::io;

use html_escape::encode_text;
use image::{DynamicImage, GrayImage, ImageFormat};

use super::plot::{Axis, Plot, Point, bounds};
use crate::extract::lidar;
use crate::input::{Cloud, Frame, Image, Record, Scan, Waveform};
use crate::report::encode::data_uri;

const THUMBNAIL: Point = [340.0, 220.0];
/// The most marks in the picture of a ping, a scan or a cloud.
const MAX_MARKS: usize = 300;

/// The frame, beside the training frame that it was taken for. `caption` is HTML.
pub fn card(run: &str, record: &Record, taken_for: Option<Frame>, caption: &str) -> io::Result<String> {
    let own =
        record.decode().map_or_else(|error| Ok(format!("<p>{}</p>", encode_text(&error.to_string()))), of)?;
    let other = taken_for.map_or_else(|| Ok("<p>The model keeps no training frame there.</p>".into()), of)?;
    let (frame, run, source) = (record.index(), encode_text(run), encode_text(record.source()));
    Ok(format!(
        "<figure><div class=\"pair\"><p>The frame</p><p>Taken for this training frame</p>{own}{other}</div>\
         <figcaption><h3>Frame {frame}</h3><p>{run} · {source}</p>{caption}</figcaption></figure>"
    ))
}

pub fn cards(figures: String) -> String {
    if figures.is_empty() { "<p>None.</p>".into() } else { format!(r#"<div class="cards">{figures}</div>"#) }
}

fn of(frame: Frame) -> io::Result<String> {
    match frame {
        Frame::Image(image) => photo(image),
        Frame::Waveform(ping) => Ok(trace(&ping)),
        Frame::Scan(scan) => Ok(outline(&scan)),
        Frame::Cloud(cloud) => Ok(from_above(&cloud)),
    }
}

fn photo(image: Image) -> io::Result<String> {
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

fn from_above(cloud: &Cloud) -> String {
    let columns = lidar::columns(cloud);
    let sample = columns.iter().step_by(columns.len().div_ceil(MAX_MARKS).max(1));
    let points: Vec<Point> = sample.map(|at| [-at[1], at[0]].map(f64::from)).chain([[0.0; 2]]).collect();
    let mut plot = Plot::to_scale(THUMBNAIL, ["to the right", "ahead"], &points);
    plot.specks(points);
    plot.dot("chosen", [0.0; 2], None, "the sensor");
    plot.finish()
}
