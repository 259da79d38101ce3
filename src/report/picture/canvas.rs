//! The few shapes that pictures are made of, as pixels and as SVG.

use image::{GrayImage, ImageFormat, Rgb, RgbImage};
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use crate::report::encode::{data_uri, encode};

/// Pixels from the left and from the top.
pub type Spot = [f32; 2];
pub type Colour = [u8; 3];

pub const WIDTH: f32 = 848.0;
pub const LETTER: f32 = get_raster_width(FontWeight::Regular, RasterHeight::Size16) as f32;

#[derive(Debug, Clone)]
enum Shape {
    /// A line with round ends, so that a line of length 0 is a dot.
    Line {
        from: Spot,
        to: Spot,
        width: f32,
        colour: Colour,
    },
    Text {
        corner: Spot,
        text: String,
    },
    Photo {
        corner: Spot,
        pixels: GrayImage,
    },
}

/// A white page that grows downwards.
#[derive(Debug, Clone, Default)]
pub struct Canvas {
    pub height: f32,
    shapes: Vec<Shape>,
}

impl Canvas {
    pub fn line(&mut self, from: Spot, to: Spot, width: f32, colour: Colour) {
        self.shapes.push(Shape::Line { from, to, width, colour });
    }

    pub fn dot(&mut self, at: Spot, width: f32, colour: Colour) {
        self.line(at, at, width, colour);
    }

    pub fn text(&mut self, corner: Spot, text: &str) {
        self.shapes.push(Shape::Text { corner, text: text.replace(char::is_control, " ") });
    }

    pub fn photo(&mut self, corner: Spot, pixels: GrayImage) {
        self.shapes.push(Shape::Photo { corner, pixels });
    }

    pub fn png(&self) -> std::io::Result<Vec<u8>> {
        let mut page = RgbImage::from_pixel(WIDTH as u32, self.height as u32, Rgb([255; 3]));
        for shape in &self.shapes {
            match shape {
                &Shape::Line { from, to, width, colour } => stroke(&mut page, from, to, width, colour),
                Shape::Text { corner, text } => letter(&mut page, *corner, text),
                Shape::Photo { corner: [left, top], pixels } => {
                    for (x, y, gray) in pixels.enumerate_pixels() {
                        blend(&mut page, *left as u32 + x, *top as u32 + y, [gray[0]; 3], 1.0);
                    }
                }
            }
        }
        encode(&page.into(), ImageFormat::Png)
    }

    pub fn svg(&self) -> std::io::Result<String> {
        let mut svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{0}' viewBox='0 0 {WIDTH} {0}' \
             stroke-linecap='round' font-family='monospace' font-size='{1}'>\n\
             <rect width='100%' height='100%' fill='white'/>\n",
            self.height,
            LETTER / 0.6,
        );
        for shape in &self.shapes {
            svg += &match shape {
                Shape::Line { from: [x0, y0], to: [x1, y1], width, colour: [r, g, b] } => format!(
                    "<path d='M{x0:.1} {y0:.1}L{x1:.1} {y1:.1}' stroke='#{r:02x}{g:02x}{b:02x}' stroke-width='{width:.1}'/>\n"
                ),
                Shape::Text { corner: [x, y], text } => {
                    let text = html_escape::encode_text(&text);
                    format!("<text x='{x:.1}' y='{:.1}'>{text}</text>\n", y + 12.0)
                }
                Shape::Photo { corner: [x, y], pixels } => format!(
                    "<image x='{x}' y='{y}' width='{}' height='{}' href='{}'/>\n",
                    pixels.width(),
                    pixels.height(),
                    data_uri(&pixels.clone().into(), ImageFormat::Png)?,
                ),
            };
        }
        Ok(svg + "</svg>\n")
    }
}

/// Draws an anti-aliased line: a pixel's opacity depends on how far inside the line it lies.
fn stroke(page: &mut RgbImage, from: Spot, to: Spot, width: f32, colour: Colour) {
    let span = |axis: usize, size: u32| {
        (from[axis].min(to[axis]) - width - 1.0) as u32
            ..size.min((from[axis].max(to[axis]) + width + 2.0) as u32)
    };
    let (across, down) = (to[0] - from[0], to[1] - from[1]);
    let square = (across * across + down * down).max(1e-9);
    for y in span(1, page.height()) {
        for x in span(0, page.width()) {
            let (right, below) = (x as f32 + 0.5 - from[0], y as f32 + 0.5 - from[1]);
            let along = ((right * across + below * down) / square).clamp(0.0, 1.0);
            let distance = (right - along * across).hypot(below - along * down);
            blend(page, x, y, colour, (width / 2.0 + 0.5 - distance).min(width));
        }
    }
}

fn letter(page: &mut RgbImage, [left, top]: Spot, text: &str) {
    let raster = |letter| get_raster(letter, FontWeight::Regular, RasterHeight::Size16);
    let glyphs = text.chars().filter_map(|letter| raster(letter).or_else(|| raster('?')));
    for (left, glyph) in (left as u32..page.width()).step_by(LETTER as usize).zip(glyphs) {
        for (y, row) in (top as u32..).zip(glyph.rows()) {
            for (x, &ink) in (left..).zip(row.iter()) {
                blend(page, x, y, [0; 3], f32::from(ink) / 200.0);
            }
        }
    }
}

fn blend(page: &mut RgbImage, x: u32, y: u32, colour: Colour, cover: f32) {
    let Some(Rgb(pixel)) = page.get_pixel_mut_checked(x, y).filter(|_| cover > 0.0) else { return };
    for (old, new) in pixel.iter_mut().zip(colour) {
        *old = (f32::from(*old) + (f32::from(new) - f32::from(*old)) * cover.min(1.0)).round() as u8;
    }
}
