//! Images and folders as users have them.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::imageops::{flip_horizontal, rotate90, rotate180, rotate270};
use image::{
    DynamicImage, GrayImage, ImageBuffer, ImageEncoder, ImageFormat, Luma, LumaA, Rgb, RgbImage, Rgba,
};
use nearmark_read::{Frame, Image, Record, Run, RunOptions, Scan};

use crate::common::{Site, assert_fails, assert_refused, defaults, live, read, read_with};

fn picture_with(name: &str, bytes: &[u8], options: &RunOptions) -> Image {
    let (Frame::Image(image), _) = read_with(name, bytes, options).unwrap() else { panic!("not an image") };
    image
}

fn picture(name: &str, bytes: &[u8]) -> Image {
    picture_with(name, bytes, &defaults())
}

/// With an Exif orientation.
fn jpeg(image: impl Into<DynamicImage>, orientation: u8, quality: u8) -> Vec<u8> {
    let (exif, mut bytes) = (b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0", Vec::new());
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, quality);
    encoder.set_exif_metadata([&exif[..], &[orientation], &[0; 7]].concat()).unwrap();
    image.into().write_with_encoder(encoder).unwrap();
    bytes
}

pub fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn shade(x: u32, y: u32) -> u8 {
    (x * 5 + y * 3) as u8
}

fn scene() -> GrayImage {
    GrayImage::from_fn(37, 21, |x, y| Luma([shade(x, y)]))
}

#[track_caller]
fn assert_shows(image: &Image, expected: &GrayImage, tolerance: u8) {
    assert_eq!((image.width() as u32, image.height() as u32), expected.dimensions());
    let worst = image.pixels().iter().zip(expected.iter()).map(|(a, b)| a.abs_diff(*b)).max().unwrap();
    assert!(worst <= tolerance, "off by {worst}");
}

#[test]
fn every_depth_and_format_gives_the_same_picture() {
    let deep = |white: u32| {
        let level = move |x, y| Luma([(u32::from(shade(x, y)) * white / 255) as u16]);
        encode(ImageBuffer::from_fn(37, 21, level), ImageFormat::Png)
    };
    let colour = DynamicImage::from(scene());
    for (name, bytes) in [
        ("gray.PNG", encode(scene(), ImageFormat::Png)),
        ("gray.pgm", encode(scene(), ImageFormat::Pnm)),
        ("palette.bmp", encode(scene(), ImageFormat::Bmp)),
        ("really-png.jpg", encode(scene(), ImageFormat::Png)),
        ("10.png", deep(1023)),
        ("12.png", deep(4095)),
        ("16.png", deep(65535)),
        ("rgba.png", encode(colour.to_rgba8(), ImageFormat::Png)),
        ("rgba16.png", encode(colour.to_rgba16(), ImageFormat::Png)),
        ("rgb16.tif", encode(colour.to_rgb16(), ImageFormat::Tiff)),
        ("float.tiff", encode(colour.to_rgb32f(), ImageFormat::Tiff)),
    ] {
        assert_shows(&picture(name, &bytes), &scene(), 0);
    }
}

#[test]
fn colour_weighs_the_same_in_jpeg_and_png() {
    for (colour, luma) in [([255, 0, 0], 76), ([0, 255, 0], 150), ([0, 0, 255], 29)] {
        for (name, format) in [("a.png", ImageFormat::Png), ("a.jpeg", ImageFormat::Jpeg)] {
            let image = picture(name, &encode(RgbImage::from_pixel(9, 9, Rgb(colour)), format));
            assert_shows(&image, &GrayImage::from_pixel(9, 9, Luma([luma])), 1);
        }
    }
}

#[test]
fn colour_is_kept_in_every_format_when_asked_for() {
    let tints = RgbImage::from_fn(37, 21, |x, y| Rgb([shade(x, y), 255 - shade(x, y), 7 * y as u8]));
    let (dynamic, colour) = (DynamicImage::from(tints.clone()), defaults().colour(true));
    for (name, bytes, tolerance) in [
        ("a.png", encode(tints.clone(), ImageFormat::Png), 0),
        ("alpha.png", encode(dynamic.to_rgba8(), ImageFormat::Png), 0),
        ("a.bmp", encode(tints.clone(), ImageFormat::Bmp), 0),
        ("a.ppm", [b"P6 37 21 255\n", &tints.as_raw()[..]].concat(), 0),
        ("16.tif", encode(dynamic.to_rgb16(), ImageFormat::Tiff), 0),
        ("turned.jpg", jpeg(rotate270(&tints), 6, 100), 5),
    ] {
        let image = picture_with(name, &bytes, &colour);
        for (channel, found) in image.channels().into_iter().enumerate() {
            let expected = GrayImage::from_fn(37, 21, |x, y| Luma([tints[(x, y)][channel]]));
            let found = Image::gray(image.width(), image.height(), found.into()).unwrap();
            assert_shows(&found, &expected, tolerance);
        }
        let gray = picture(name, &bytes);
        assert_eq!(gray.channels(), [gray.pixels(); 3]);
        assert_shows(&image, &GrayImage::from_raw(37, 21, gray.into_pixels()).unwrap(), tolerance);
    }
    let gray = picture_with("a.png", &encode(scene(), ImageFormat::Png), &colour);
    assert_eq!(gray.channels(), [scene().as_raw(); 3]);
}

#[test]
fn a_jpeg_with_tall_blocks_is_read() {
    // Made from `scene` by `ffmpeg -q:v 1 -pix_fmt yuvj444p`.
    assert_shows(&picture("a.jpg", include_bytes!("../../../../fixtures/tall-blocks.jpg")), &scene(), 4);
}

#[test]
fn big_tiff_is_read_and_an_unread_kind_is_not_called_damaged() {
    let tiff = |photometric: u64| {
        let tags = [(256u16, 2), (257, 1), (258, 8), (262, photometric), (273, 16), (278, 1), (279, 2)];
        let entry = |(tag, value): (u16, u64)| {
            [&tag.to_le_bytes()[..], &[3, 0], &1u64.to_le_bytes(), &value.to_le_bytes()].concat()
        };
        let start = b"II+\0\x08\0\0\0\x12\0\0\0\0\0\0\0ab\x07\0\0\0\0\0\0\0";
        [&start[..], &tags.map(entry).concat(), &[0; 8]].concat()
    };
    assert_eq!(picture("a.tif", &tiff(1)).pixels(), b"ab");
    assert_refused("a.tif", &tiff(3), "save it as an 8 or 16-bit PNG");
}

#[test]
fn a_live_picture_may_have_any_header_that_a_file_may() {
    let feed = b"P5 2 1 255 \n\xFFP5\n# a comment\n2\t1\r\n255\n\n\xFFP5#\n2 1 51\n\x02\x33\
        P5\n2 1\n1023\n\0\x28\x03\xFFP6 2 1 255\n\n\n\n\xFF\xFF\xFF\nP5 left.png\nP5.png";
    let records = live(feed, &defaults()).unwrap();
    let (pictures, files) = records.split_at(5);
    let expected = Ok(Frame::Image(Image::gray(2, 1, vec![10, 255]).unwrap()));
    pictures.iter().for_each(|record| assert_eq!(record.decode(), expected, "{record:?}"));
    assert_eq!(files.iter().map(Record::source).collect::<Vec<_>>(), ["P5 left.png", "P5.png"]);
}

#[test]
fn a_live_scan_whose_limits_are_unset_keeps_its_ranges() {
    let line = br#"{"ranges": [1, 2], "angle_min": 0, "angle_increment": 1, "range_min": 0, "range_max": 0}"#;
    let frame = live(line, &defaults()).unwrap()[0].decode();
    assert_eq!(frame, Ok(Frame::Scan(Scan::new(0.0, 1.0, vec![1.0, 2.0]).unwrap())));
}

#[test]
fn transparent_pixels_are_black_unless_all_are_transparent() {
    let fading = ImageBuffer::from_fn(3, 1, |x, _| LumaA([200u8, [255, 51, 0][x as usize]]));
    assert_eq!(picture("a.png", &encode(fading, ImageFormat::Png)).pixels(), [200, 40, 0]);
    let veiled = ImageBuffer::from_pixel(1, 1, LumaA([200u8, 51]));
    assert_eq!(picture("a.png", &encode(veiled, ImageFormat::Png)).pixels(), [40]);
    let unset = ImageBuffer::from_pixel(1, 1, Rgba([90u8, 90, 90, 0]));
    assert_eq!(picture("a.png", &encode(unset, ImageFormat::Png)).pixels(), [90]);
}

#[test]
fn exif_orientation_is_undone() {
    let turns: [fn(&GrayImage) -> GrayImage; 4] = [flip_horizontal, rotate180, rotate270, rotate90];
    for (tag, turn) in [2, 3, 6, 8].into_iter().zip(turns) {
        assert_shows(&picture("a.jpg", &jpeg(turn(&scene()), tag, 100)), &scene(), 2);
    }
}

#[test]
fn a_large_jpeg_is_reduced_to_the_means_of_its_blocks() {
    let reduced = |image: &RgbImage, tag: u8, colour: bool| {
        let (bytes, options) = (jpeg(image.clone(), tag, 90), RunOptions::for_training().colour(colour));
        assert_fails(read_with("a.jpg", &bytes[..bytes.len() / 2], &options), "damaged");
        (picture_with("a.jpg", &bytes, &options), picture("a.jpg", &bytes))
    };
    let wave = |at: u32| (128.0 + 100.0 * (at as f32 / 23.0).sin()) as u8;
    let large = RgbImage::from_fn(1792, 1008, |x, y| Rgb([wave(x), wave(y), wave(x + y)]));
    for (stored, tag, colour) in [(large.clone(), 1, false), (rotate270(&large), 6, true)] {
        let (small, full) = reduced(&stored, tag, colour);
        let mean = |x: u32, y: u32| {
            let pixel = |at: u32| full.pixels()[((8 * y + at / 8) * 1792 + 8 * x + at % 8) as usize];
            Luma([((0..64).map(|at| u32::from(pixel(at))).sum::<u32>() / 64) as u8])
        };
        assert_shows(&small, &GrayImage::from_fn(224, 126, mean), 2);
    }
    // Upright, this one would be too narrow.
    assert_eq!(reduced(&large, 6, false).0.width(), 1008);
}

#[test]
fn a_cut_image_is_refused_or_whole() {
    let mut rng = fastrand::Rng::with_seed(2);
    let noise = RgbImage::from_fn(24, 16, |_, _| Rgb([rng.u8(..), rng.u8(..), rng.u8(..)]));
    for (name, format) in
        [("a.jpg", ImageFormat::Jpeg), ("a.png", ImageFormat::Png), ("a.bmp", ImageFormat::Bmp)]
    {
        let bytes = encode(noise.clone(), format);
        let whole = read(name, &bytes).unwrap();
        for length in 0..bytes.len() {
            let frame = read(name, &bytes[..length]).ok();
            assert!(frame.is_none_or(|frame| frame == whole), "{name} cut to {length}");
        }
        assert_refused(name, &bytes[..bytes.len() * 3 / 4], "cut short");
    }
}

#[test]
fn sizes_past_the_limits_are_refused_from_the_header() {
    assert_refused("a.pgm", b"P5 60000 60000 255\n", "60000 x 60000");
    let mut jpeg = encode(scene(), ImageFormat::Jpeg);
    let frame_header = jpeg.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap();
    jpeg[frame_header + 5..][..4].copy_from_slice(&[0xEA, 0x60, 0xEA, 0x60]);
    assert_refused("a.jpg", &jpeg, "60000 x 60000");
}

#[test]
fn a_folder_is_read_in_natural_order_without_its_junk() {
    let site = Site::new();
    let with = |names: &[&str]| site.touch(names).open("", &defaults());
    assert_fails(with(&[".DS_Store", "._1.png", "Thumbs.db", "notes.txt"]), "no frames, only notes.txt");
    assert!(with(&["depth/1.png", "rgb/1.png"]).unwrap_err().to_string().ends_with("rgb"));

    let run = with(&["10.png", "2.PNG", "1.png"]).unwrap();
    assert_eq!(run.frame_count(), Some(3));
    assert_eq!(run.notes(), ["skipped what is not a frame: depth, notes.txt, rgb"]);
    let frames: Vec<_> = run.flatten().map(|it| format!("{} {}", it.index(), it.source())).collect();
    assert_eq!(frames, ["0 1.png", "1 2.PNG", "2 10.png"]);
    assert_fails(with(&["ping.wav"]), "mixes camera frames (1.png) with sonar frames (ping.wav)");
}

#[test]
fn stray_bytes_before_a_jpeg_marker_change_nothing() {
    let plain = encode(scene(), ImageFormat::Jpeg);
    for marker in [0xE0, 0xDB, 0xC0, 0xC4, 0xDA, 0xD9] {
        let at = plain.windows(2).position(|pair| pair == [0xFF, marker]).unwrap();
        for stray in [&[1, 2, 3][..], &[0; 40]] {
            let bytes = [&plain[..at], stray, &plain[at..]].concat();
            assert_eq!(picture("a.jpg", &bytes), picture("a.jpg", &plain), "{marker:x}");
            assert_refused("a.jpg", &bytes[..plain.len() - 20], "cut short");
        }
    }
}

#[test]
fn live_infinity_and_nan_are_no_return_but_stay_in_strings() {
    let feed = br#"{"a": "\"\\", "ranges": [1, Infinity,-Infinity, NaN], "angle_min": 0, "angle_increment": 1, "range_max": Infinity}
        {"file": "NaN \"Infinity.png", "time": NaN}"#;
    let records = live(feed, &defaults()).unwrap();
    assert_eq!(records[0].decode(), Ok(Frame::Scan(Scan::new(0.0, 1.0, vec![1.0, 0.0, 0.0, 0.0]).unwrap())));
    assert_eq!((records[1].source(), records[1].time()), ("NaN \"Infinity.png", None));
}

#[test]
fn each_bad_live_line_is_one_error_and_one_index() {
    let long = vec![b'a'; (1 << 26) + 100];
    let lines =
        [&b"caf\xE9.png"[..], b"\0\0", b"{", &long, br#"{"samples": [NaN], "sample_rate": 1}"#, b"a.png"];
    let mut run = Run::live(Cursor::new(lines.join(&b'\n')), &defaults());
    for line in 1..=5 {
        assert_eq!(run.next().unwrap().unwrap_err().place(), Some(&*format!("line {line}")));
    }
    assert_eq!(run.map(|record| record.unwrap().index()).collect::<Vec<_>>(), [5]);
}
