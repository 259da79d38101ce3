//! Image messages.

use nearmark::input::{Frame, Image, RunOptions};

use super::write::{self, Message, mcap};
use super::{only_frame, open};
use crate::common::{Site, assert_has};

fn png(width: u32, height: u32, gray: &[u8]) -> Vec<u8> {
    let mut png = std::io::Cursor::new(Vec::new());
    let image = image::GrayImage::from_raw(width, height, gray.into()).unwrap();
    image.write_to(&mut png, image::ImageFormat::Png).unwrap();
    png.into_inner()
}

/// The red, green and blue of each pixel.
fn colours(message: Message) -> Vec<[u8; 3]> {
    let site = Site::new();
    site.write("a.mcap", mcap(&[message], None));
    let run = open(&site, "a.mcap", &RunOptions::default().colour(true)).unwrap();
    let Frame::Image(image) = &run.frames[0].2 else { panic!("no image") };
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
        ("8UC4", false, &[0, 0, 255, 255], &[255, 0, 0, 255]),
        ("rgb8", false, &[255, 0, 0], &[0, 0, 255]),
        ("bgr8", false, &[0, 0, 255], &[255, 0, 0]),
        ("rgba8", false, &[255, 0, 0, 255], &[0, 0, 255, 255]),
        ("bgra8", false, &[0, 0, 255, 255], &[255, 0, 0, 255]),
    ] {
        let message = write::image(
            encoding,
            [1, 2, top.len() + 2],
            big_endian,
            &[top, &[9, 9], bottom, &[9, 9]].concat(),
        );
        assert_eq!(only_frame(&[message]).unwrap(), gray, "{encoding}");
    }
    assert_eq!(only_frame(&[write::compressed_image("png", &png(1, 2, &[76, 29]))]).unwrap(), gray);

    let refusal = |encoding, size| only_frame(&[write::image(encoding, size, false, &[0; 4])]).unwrap_err();
    assert_has(refusal("32FC1", [1, 1, 4]), "/image message 0: the image's encoding is \"32FC1\"");
    assert_has(refusal("bayer_rggb8", [4, 1, 4]), "do not make a 4 x 1 bayer_rggb8 image");
    assert_has(refusal("yuyv", [1, 2, 2]), "do not make a 1 x 2 yuyv image");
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
        let packed = |ending| {
            write::compressed_image(
                &format!("bayer_{pattern}8; png compressed {ending}"),
                &png(5, 3, &mosaic),
            )
        };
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
