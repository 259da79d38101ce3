//! Image messages.

use nearmark_read::{Frame, Image};

use super::common::{only_frame, run_with};
use super::write::{self, Message};
use crate::common::{assert_fails, assert_has, defaults};
use crate::images::encode;

fn png(width: u32, height: u32, gray: &[u8]) -> Vec<u8> {
    encode(image::GrayImage::from_raw(width, height, gray.into()).unwrap(), image::ImageFormat::Png)
}

/// The red, green and blue of each pixel.
fn colours(message: Message) -> Vec<[u8; 3]> {
    let run = run_with(&[message], &defaults().colour(true)).unwrap();
    let Frame::Image(image) = &run.frames[0].frame else { panic!("no image") };
    (0..image.pixels().len()).map(|at| image.channels().map(|channel| channel[at])).collect()
}

#[test]
fn every_image_encoding_gives_the_same_gray() {
    // Red over blue, in rows with two bytes of padding.
    let gray = Frame::Image(Image::gray(1, 2, vec![76, 29]).unwrap());
    for (encoding, big_endian, top, bottom) in [
        ("mono8", false, &[76][..], &[29][..]),
        ("mono16", false, &[0, 76], &[0, 29]),
        ("mono16", true, &[76, 0], &[29, 0]),
        ("16UC1", false, &[0, 76], &[0, 29]),
        ("bgr16", false, &[0, 0, 0, 0, 255, 255], &[255, 255, 0, 0, 0, 0]),
        ("16UC3", false, &[0, 0, 0, 0, 255, 255], &[255, 255, 0, 0, 0, 0]),
        ("8UC4", false, &[0, 0, 255, 255], &[255, 0, 0, 255]),
        ("rgb8", false, &[255, 0, 0], &[0, 0, 255]),
        ("bgr8", false, &[0, 0, 255], &[255, 0, 0]),
        ("rgba8", false, &[255, 0, 0, 255], &[0, 0, 255, 255]),
        ("bgra8", false, &[0, 0, 255, 255], &[255, 0, 0, 255]),
    ] {
        let data = [top, &[9, 9], bottom, &[9, 9]].concat();
        let message = write::image(encoding, [1, 2, top.len() + 2], big_endian, &data);
        assert_eq!(only_frame(&[message]).unwrap(), gray, "{encoding}");
    }
    assert_eq!(only_frame(&[write::compressed_image("png", &png(1, 2, &[76, 29]))]).unwrap(), gray);

    let refusal = |encoding, size| only_frame(&[write::image(encoding, size, false, &[0; 4])]).unwrap_err();
    assert_has(refusal("32SC1", [1, 1, 4]), "/image message 0: the image's encoding is \"32SC1\"");
    assert_has(refusal("bayer_rggb8", [4, 1, 4]), "do not make a 4 x 1 bayer_rggb8 image");
    assert_has(refusal("yuyv", [1, 2, 2]), "do not make a 1 x 2 yuyv image");
    assert_has(refusal("nv12", [2, 2, 2]), "do not make a 2 x 2 nv12 image");
    assert_has(refusal("mono8", [2, 3, 2]), "do not make a 2 x 3 mono8 image");
    assert_has(refusal("mono8", [1 << 20; 3]), "it must have 1 to");
}

#[test]
fn a_bayer_mosaic_of_one_colour_gives_that_colour_everywhere() {
    for pattern in ["rggb", "grbg", "gbrg", "bggr"] {
        let sample = |at: usize| match pattern.as_bytes()[at / 5 % 2 * 2 + at % 5 % 2] {
            b'r' => 200,
            b'g' => 100,
            _ => 10,
        };
        let mosaic: Vec<u8> = (0..15).map(sample).collect();
        let deep: Vec<_> = mosaic.iter().flat_map(|&sample| [sample, sample]).collect();
        let format = |ending| format!("bayer_{pattern}8; png compressed {ending}");
        let packed = |ending| write::compressed_image(&format(ending), &png(5, 3, &mosaic));
        for message in [
            write::image(&format!("bayer_{pattern}8"), [5, 3, 5], false, &mosaic),
            write::image(&format!("bayer_{pattern}16"), [5, 3, 10], false, &deep),
            packed(""),
        ] {
            assert_eq!(colours(message), [[200, 100, 10]; 15], "{pattern}");
        }
        assert_eq!(colours(packed("mono8"))[0], [mosaic[0]; 3]);
    }
}

#[test]
fn yuv_is_read_in_either_byte_order() {
    // Two pixels of red, two of blue, then black and white.
    let yuyv = [81, 90, 81, 240, 41, 240, 41, 110, 16, 128, 235, 128];
    let uyvy: Vec<_> = yuyv.chunks(2).flat_map(|pair| [pair[1], pair[0]]).collect();
    let (red, blue) = ([254, 0, 0], [0, 0, 255]);
    for (encoding, data) in [("yuyv", &yuyv[..]), ("yuv422_yuy2", &yuyv), ("uyvy", &uyvy), ("yuv422", &uyvy)]
    {
        let message = write::image(encoding, [6, 1, 12], false, data);
        assert_eq!(colours(message), [red, red, blue, blue, [0; 3], [255; 3]], "{encoding}");
    }
}

#[test]
fn semi_planar_yuv_takes_its_colours_from_the_second_plane() {
    let (red, blue) = ([254, 0, 0], [0, 0, 255]);
    // Two rows of red over one of blue. Padding is 9.
    for (encoding, step, data) in [
        ("nv12", 2, &[81, 81, 81, 81, 41, 41, 90, 240, 240, 110][..]),
        ("nv21", 3, &[81, 81, 9, 81, 81, 9, 41, 41, 9, 240, 90, 9, 110, 240, 9]),
        ("nv24", 2, &[81, 81, 81, 81, 41, 41, 90, 240, 90, 240, 90, 240, 90, 240, 240, 110, 240, 110]),
    ] {
        let message = write::image(encoding, [2, 3, step], false, data);
        assert_eq!(colours(message), [red, red, red, red, blue, blue], "{encoding}");
    }
    // Red beside blue, with a step that counts both planes.
    let data = [81, 81, 41, 41, 81, 81, 41, 41, 90, 240, 240, 110];
    assert_eq!(colours(write::image("NV12", [4, 2, 6], false, &data)), [red, red, blue, blue].repeat(2));
}

#[test]
fn floats_are_spread_from_black_to_white() {
    let gray = |values: &[f32], big_endian| {
        let bytes = if big_endian { f32::to_be_bytes } else { f32::to_le_bytes };
        let data: Vec<_> = values.iter().copied().flat_map(bytes).collect();
        let message = write::image("32FC1", [values.len(), 1, data.len()], big_endian, &data);
        colours(message).iter().map(|pixel| pixel[0]).collect::<Vec<_>>()
    };
    assert_eq!(gray(&[290.0, 292.0, 300.0, f32::NAN, f32::INFINITY], false), [0, 51, 255, 0, 255]);
    assert_eq!(gray(&[-90.0, -80.0, -40.0], true), [0, 51, 255]);
    assert_eq!(gray(&[7.0, 7.0], false), [0, 0]);
    assert_eq!(gray(&[f32::NAN; 2], false), [0, 0]);
    let with_a_faulty_pixel = [[0.0, 0.2, 1.0].repeat(400), vec![1e9]].concat();
    assert_eq!(gray(&with_a_faulty_pixel, false)[..3], [0, 51, 255]);
}

#[test]
fn the_format_decides_the_order_of_a_compressed_images_channels() {
    let file = encode(image::RgbImage::from_raw(1, 1, vec![255, 0, 0]).unwrap(), image::ImageFormat::Png);
    let (red, blue) = (([255, 0, 0], 76), ([0, 0, 255], 29));
    for (format, (colour, gray)) in [
        ("png", red),
        ("rgb8; png compressed bgr8", red),
        ("bgra8; png compressed bgra8", red),
        ("8UC3; png compressed ", red),
        ("bgr8; tiff compressed ", red),
        ("rgb8; tiff compressed ", blue),
        ("rgb8; png compressed rgb8", blue),
        ("bgr8; png compressed", blue),
    ] {
        let message = write::compressed_image(format, &file);
        assert_eq!(colours(message.clone()), [colour], "{format}");
        assert_eq!(only_frame(&[message]).unwrap(), Frame::Image(Image::gray(1, 1, vec![gray]).unwrap()));
    }
}

#[test]
fn video_and_other_formats_are_named_and_not_called_damaged() {
    let packet = |format| write::compressed_image(format, &[0, 0, 0, 1, 0x67]);
    for (message, cause) in [
        (packet("h264"), "\"h264\" is a video stream"),
        (packet("bgr8; HEVC"), "HEVC\" is a video stream"),
        (packet("").of_type("foxglove_msgs/CompressedVideo"), "CompressedVideo\" is a video stream"),
        (packet("").of_type("ffmpeg_image_transport_msgs/FFMPEGPacket"), "Packet\" is a video stream"),
        (packet("rgb8; qoi compressed"), "the image's format is \"rgb8; qoi compressed\""),
    ] {
        let error = only_frame(&[message]).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("damaged"), "{error}");
    }
    assert_fails(only_frame(&[packet("jpeg")]), "damaged");
}
