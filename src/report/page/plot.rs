//! Axes and marks, as SVG. The style sheet gives each class its look.

use std::io;

use image::{DynamicImage, ImageFormat};

use crate::report::encode::data_uri;

pub type Point = [f64; 2];

pub const HALF: Point = [520.0, 380.0];
pub const WIDE: Point = [1100.0, 220.0];

/// Room for the axes: left and below, then right and above.
const MARGINS: [Point; 2] = [[54.0, 40.0], [14.0, 10.0]];
const PIXELS_PER_TICK: f64 = 45.0;
const LETTER_WIDTH: f64 = 7.0;
/// The colours of scores from 0 to 1, as in the style sheet's `.ramp`.
const RAMP: [[f64; 3]; 4] =
    [[244.0, 246.0, 240.0], [134.0, 208.0, 190.0], [36.0, 130.0, 186.0], [16.0, 32.0, 100.0]];

pub struct Axis {
    name: &'static str,
    from: f64,
    to: f64,
    /// The smallest distance between ticks. It is 1 on an axis of counts, so that ticks are whole numbers.
    least_step: f64,
}

impl Axis {
    pub fn new(name: &'static str, from: f64, to: f64) -> Self {
        Self { name, from, to, least_step: 0.0 }
    }

    /// An axis for the whole numbers `0..count`. Each number is at the middle of an interval of width 1.
    pub fn counting(name: &'static str, count: usize) -> Self {
        Self { name, from: -0.5, to: count as f64 - 0.5, least_step: 1.0 }
    }

    /// At most about `most` round values, with their labels.
    fn ticks(&self, most: f64) -> impl Iterator<Item = (f64, String)> {
        let rough = ((self.to - self.from) / most).max(self.least_step);
        let power = 10_f64.powf(rough.log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|times| times * power >= rough).unwrap_or(10.0);
        let (first, decimals) = ((self.from / step).ceil(), (-step.log10()).ceil() as usize);
        (0..=most as u32)
            .map(move |tick| (first + f64::from(tick)) * step)
            .take_while(move |&value| value <= self.to + step * 1e-6)
            .map(move |value| (value, format!("{value:.decimals$}")))
    }
}

pub struct Plot {
    size: Point,
    axes: [Axis; 2],
    marks: String,
}

impl Plot {
    pub fn new(size: Point, x: Axis, y: Axis) -> Self {
        let mut plot = Self { size, axes: [x, y], marks: String::new() };
        plot.marks = plot.grid();
        plot
    }

    /// A plot with the same scale on both axes, large enough to show all the points.
    pub fn to_scale(size: Point, names: [&'static str; 2], points: &[Point]) -> Self {
        let inner = inner(size);
        let bounds = [0, 1].map(|axis| bounds(points.iter().map(|point| point[axis])));
        let [across, up] = [0, 1].map(|axis| (bounds[axis][1] - bounds[axis][0]) / inner[axis]);
        let per_pixel = if across.max(up) > 0.0 { 1.12 * across.max(up) } else { 0.01 };
        let [x, y] = [0, 1].map(|axis| {
            let (middle, half) = (bounds[axis][0].midpoint(bounds[axis][1]), per_pixel * inner[axis] / 2.0);
            Axis::new(names[axis], middle - half, middle + half)
        });
        Self::new(size, x, y)
    }

    pub fn pixel(&self, point: Point) -> Point {
        let [x, y] = [0, 1].map(|at| {
            let Axis { from, to, .. } = self.axes[at];
            MARGINS[0][at] + inner(self.size)[at] * (point[at] - from) / (to - from)
        });
        [x, self.size[1] - y]
    }

    pub fn line(&mut self, class: &str, points: impl IntoIterator<Item = Point>) {
        let pixels = points.into_iter().map(|point| self.pixel(point));
        let points: Vec<_> = pixels.map(|[x, y]| format!("{x:.1},{y:.1}")).collect();
        self.marks += &format!(r#"<polyline class="{class}" points="{}"/>"#, points.join(" "));
    }

    /// A small mark at each point.
    pub fn specks(&mut self, points: impl IntoIterator<Item = Point>) {
        let path: String =
            points.into_iter().map(|it| self.pixel(it)).map(|[x, y]| format!("M{x:.0} {y:.0}h0")).collect();
        self.marks += &format!(r#"<path class="specks" d="{path}"/>"#);
    }

    /// `score` sets the colour, and `hint` shows under the pointer.
    pub fn dot(&mut self, class: &str, at: Point, score: Option<f64>, hint: &str) {
        let ([x, y], hint) = (self.pixel(at), html_escape::encode_text(hint));
        let fill = score.map(colour).map(|[r, g, b]| format!(r##" style="fill:#{r:02x}{g:02x}{b:02x}""##));
        let fill = fill.unwrap_or_default();
        self.marks += &format!(
            r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="4"{fill}><title>{hint}</title></circle>"#
        );
    }

    /// Writes `text` to the right of a point, or to its left if there is no room.
    pub fn label(&mut self, at: Point, text: &str) {
        let width = LETTER_WIDTH * (text.chars().count() + 2) as f64;
        let ([x, y], text) = (self.pixel(at), html_escape::encode_text(text));
        let (side, x) = if x + width > self.size[0] { ("end", x - 9.0) } else { ("start", x + 9.0) };
        self.marks += &format!(r#"<text class="label {side}" x="{x:.1}" y="{:.1}">{text}</text>"#, y + 4.0);
    }

    /// Stretches a picture over the whole plot.
    pub fn fill(&mut self, picture: &DynamicImage) -> io::Result<()> {
        let (uri, frame) = (data_uri(picture, ImageFormat::Png)?, self.frame());
        self.marks += &format!(r#"<image {frame} preserveAspectRatio="none" href="{uri}"/>"#);
        Ok(())
    }

    pub fn finish(self) -> String {
        let ([width, height], [x, y], frame) = (self.size, &self.axes, self.frame());
        format!(
            r#"<svg viewBox="0 0 {width} {height}" role="img" aria-label="{} against {}">{}<rect class="frame" {frame}/></svg>"#,
            y.name, x.name, self.marks
        )
    }

    fn frame(&self) -> String {
        let [width, height] = inner(self.size);
        format!(r#"x="{}" y="{}" width="{width}" height="{height}""#, MARGINS[0][0], MARGINS[1][1])
    }

    fn grid(&self) -> String {
        let ([across, up], [width, height]) = (&self.axes, inner(self.size));
        let (left, top, bottom) = (MARGINS[0][0], MARGINS[1][1], MARGINS[1][1] + height);
        let mut svg = format!(
            r#"<text x="{}" y="{}">{}</text><text transform="translate(12 {}) rotate(-90)">{}</text>"#,
            left + width / 2.0,
            bottom + 35.0,
            across.name,
            top + height / 2.0,
            up.name
        );
        for (value, text) in across.ticks(width / PIXELS_PER_TICK) {
            let [x, _] = self.pixel([value, 0.0]);
            svg += &format!(r#"<path class="grid" d="M{x:.1} {top}v{height}"/>"#);
            svg += &format!(r#"<text x="{x:.1}" y="{}">{text}</text>"#, bottom + 17.0);
        }
        for (value, text) in up.ticks(height / PIXELS_PER_TICK) {
            let [_, y] = self.pixel([0.0, value]);
            svg += &format!(r#"<path class="grid" d="M{left} {y:.1}h{width}"/>"#);
            svg += &format!(r#"<text class="end" x="{}" y="{:.1}">{text}</text>"#, left - 6.0, y + 4.0);
        }
        svg
    }
}

fn inner(size: Point) -> Point {
    [0, 1].map(|axis| size[axis] - MARGINS[0][axis] - MARGINS[1][axis])
}

/// The least and the greatest.
pub fn bounds(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::MAX, f64::MIN], |[least, most], value| [least.min(value), most.max(value)])
}

pub fn colour(score: f64) -> [u8; 3] {
    let along = score.clamp(0.0, 1.0) * (RAMP.len() - 1) as f64;
    let stop = (along as usize).min(RAMP.len() - 2);
    let (from, to, share) = (RAMP[stop], RAMP[stop + 1], along - stop as f64);
    [0, 1, 2].map(|channel| (from[channel] + share * (to[channel] - from[channel])) as u8)
}
