//! Images, audio and folders as users have them.

use std::fs;
use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::{
    DynamicImage, GrayImage, ImageBuffer, ImageEncoder, ImageFormat, Luma, LumaA, Rgb, RgbImage, Rgba,
};
use nearmark::input::{Frame, Image, Run, RunOptions, Waveform};

fn read_with(name: &str, bytes: &[u8], options: &RunOptions) -> Result<(Frame, Vec<String>), String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    let mut run = Run::open(folder.path().join(name), options).unwrap();
    let notes = run.notes();
    let frame = run.next().unwrap().unwrap().decode().map_err(|error| error.to_string());
    Ok((frame.inspect_err(|message| assert!(message.contains(name), "{message}"))?, notes))
}

fn read(name: &str, bytes: &[u8]) -> Result<Frame, String> {
    read_with(name, bytes, &RunOptions::default()).map(|(frame, _)| frame)
}

#[track_caller]
fn assert_refused(name: &str, bytes: &[u8], cause: &str) {
    let message = read(name, bytes).map(|frame| frame.sensor()).unwrap_err();
    assert!(message.contains(cause), "{message}");
}

fn picture(name: &str, bytes: &[u8]) -> Image {
    let Frame::Image(image) = read(name, bytes).unwrap() else { panic!("not an image") };
    image
}

fn sound(frame: Frame) -> Waveform {
    let Frame::Waveform(waveform) = frame else { panic!("not a waveform") };
    waveform
}

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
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
    use image::imageops::{flip_horizontal, rotate90, rotate180, rotate270};
    let upright = scene();
    for (tag, stored) in [
        (2, flip_horizontal(&upright)),
        (3, rotate180(&upright)),
        (6, rotate270(&upright)),
        (8, rotate90(&upright)),
    ] {
        let mut bytes = Vec::new();
        let mut encoder = JpegEncoder::new_with_quality(&mut bytes, 100);
        let exif = [b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0".as_slice(), &[tag, 0, 0, 0, 0, 0, 0, 0]];
        encoder.set_exif_metadata(exif.concat()).unwrap();
        stored.write_with_encoder(encoder).unwrap();
        assert_shows(&picture("a.jpg", &bytes), &upright, 2);
    }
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
            assert!(
                read(name, &bytes[..length]).ok().is_none_or(|frame| frame == whole),
                "{name} cut to {length}"
            );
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
    assert_refused("a.wav", &streamed(wav(&format(1, 1, 16), &[0; 4]), 1 << 30), "split it into pings");
}

fn chunk(id: &[u8], body: &[u8]) -> Vec<u8> {
    [id, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
}

/// The body of a `fmt ` chunk at 8 kHz.
fn format(encoding: u16, channels: u16, bits: u16) -> Vec<u8> {
    let block = channels * bits / 8;
    let mut words = vec![encoding, channels, 8000, 0, 8000u16.wrapping_mul(block), 0, block, bits];
    if matches!(encoding, 6 | 7) {
        words.push(0);
    }
    words.into_iter().flat_map(u16::to_le_bytes).collect()
}

fn wav(format: &[u8], data: &[u8]) -> Vec<u8> {
    chunk(
        b"RIFF",
        &[b"WAVE".to_vec(), chunk(b"fmt ", format), chunk(b"note", b"odd"), chunk(b"data", data)].concat(),
    )
}

/// As written to a pipe, with a stand-in for the data's size.
fn streamed(mut wav: Vec<u8>, data_size: u32) -> Vec<u8> {
    let data = wav.windows(4).position(|id| id == b"data").unwrap();
    wav[4..8].fill(0xFF);
    wav[data + 4..][..4].copy_from_slice(&data_size.to_le_bytes());
    wav
}

#[test]
fn every_wav_encoding_gives_the_same_samples() {
    let expected = [0.0f32, 0.5, -0.25];
    let integers = |bytes: usize| -> Vec<u8> {
        expected
            .iter()
            .flat_map(|s| ((s * 2f32.powi(31)) as i32).to_le_bytes()[4 - bytes..].to_vec())
            .collect()
    };
    let pcm_24_in_32 = b"\x16\0\x18\0\x04\0\0\0\x01\0\0\0\0\0\x10\0\x80\0\0\xAA\0\x38\x9B\x71";
    let a_law = [&b"\x16\0\x08\0\x04\0\0\0\x06"[..], &pcm_24_in_32[9..]].concat();
    let mut wrong_file_size = wav(&format(1, 1, 16), &integers(2));
    wrong_file_size[4] -= 4;
    for (name, bytes, tolerance) in [
        ("wrong-file-size.wav", wrong_file_size, 0.0),
        ("extensible-a-law.wav", wav(&[format(0xFFFE, 1, 8), a_law].concat(), &[0xD5, 0xA5, 0x35]), 0.02),
        ("8.wav", wav(&format(1, 1, 8), &[128, 192, 96]), 0.0),
        ("16.WAV", wav(&format(1, 1, 16), &integers(2)), 0.0),
        ("24.wav", wav(&format(1, 1, 24), &integers(3)), 0.0),
        ("32.wav", wav(&format(1, 1, 32), &integers(4)), 0.0),
        ("float.wav", wav(&format(3, 1, 32), expected.map(f32::to_le_bytes).as_flattened()), 0.0),
        (
            "double.wav",
            wav(&format(3, 1, 64), expected.map(|s| f64::from(s).to_le_bytes()).as_flattened()),
            0.0,
        ),
        ("extensible.wav", wav(&[&format(0xFFFE, 1, 32), &pcm_24_in_32[..]].concat(), &integers(4)), 0.0),
        ("a-law.wav", wav(&format(6, 1, 8), &[0xD5, 0xA5, 0x35]), 0.02),
        ("mu-law.wav", wav(&format(7, 1, 8), &[0xFF, 0x8F, 0x1F]), 0.02),
        ("streamed.wav", streamed(wav(&format(1, 1, 16), &integers(2)), u32::MAX), 0.0),
    ] {
        let waveform = sound(read(name, &bytes).unwrap());
        assert_eq!((waveform.sample_rate(), waveform.samples().len()), (8000.0, 3), "{name}");
        let close = waveform.samples().iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
        assert!(close, "{name}: {waveform:?}");
    }
}

/// Made by `ffmpeg` from 16-bit samples that rise from 0 to 2,999.
const RAMP_FLAC: &[u8] = include_bytes!("../../fixtures/ramp.flac");

#[test]
fn flac_is_read_exactly() {
    let ramp: Vec<_> = (0..3000).map(|step| step as f32 / 32768.0).collect();
    assert_eq!(sound(read("a.flac", RAMP_FLAC).unwrap()).samples(), ramp);
}

#[test]
fn other_forms_of_wav_get_a_cause_and_a_conversion() {
    let plain = wav(&format(1, 1, 16), &[1; 8]);
    for (bytes, cause, tool) in [
        ([b"RF64", &plain[4..]].concat(), "RF64", "`ffmpeg "),
        ([b"RIFX", &plain[4..]].concat(), "RIFX", "`sox "),
        (streamed(plain.clone(), 0), "data size of 0", "`ffmpeg "),
    ] {
        assert_refused("a.wav", &bytes, cause);
        assert_refused("a.wav", &bytes, tool);
    }
}

#[test]
fn cut_or_non_finite_audio_is_refused() {
    for (name, bytes) in [("a.wav", wav(&format(1, 2, 16), &[1; 40])), ("a.flac", RAMP_FLAC.to_vec())] {
        for length in 0..bytes.len() {
            assert!(read(name, &bytes[..length]).is_err(), "{name} cut to {length}");
        }
        assert_refused(name, &bytes[..bytes.len() - 8], "cut short");
    }
    assert_refused("a.wav", &wav(&format(3, 1, 32), &f32::NAN.to_le_bytes()), "sample 0 is NaN");
}

#[test]
fn damaged_headers_never_panic() {
    let mut rng = fastrand::Rng::with_seed(3);
    for (name, bytes) in [
        ("a.wav", wav(&format(1, 2, 16), &[1; 40])),
        ("a.wav", wav(&format(2, 1, 8), &[1; 40])),
        ("a.flac", RAMP_FLAC.to_vec()),
    ] {
        let outcomes = (0..400).map(|_| {
            let (mut bytes, at) = (bytes.clone(), rng.usize(..60));
            bytes[at..at + rng.usize(1..5)].fill(rng.choice([0, 1, 0x7F, 0xFF]).unwrap());
            read(name, &bytes)
        });
        assert!(outcomes.filter(Result::is_err).count() > 50);
    }
}

#[test]
fn the_first_channel_is_taken_aloud_and_another_can_be_chosen() {
    let stereo = wav(&format(1, 2, 8), &[192, 64, 160, 96]);
    let (frame, notes) = read_with("a.wav", &stereo, &RunOptions::default()).unwrap();
    assert_eq!(sound(frame).samples(), [0.5, 0.25]);
    assert!(notes[0].contains("channel 0"));
    let (frame, notes) = read_with("a.wav", &stereo, &RunOptions::default().channel(1)).unwrap();
    assert_eq!((sound(frame).samples(), notes.len()), ([-0.5, -0.25].as_slice(), 0));
    assert!(
        read_with("a.wav", &stereo, &RunOptions::default().channel(2)).unwrap_err().contains("no channel 2")
    );
}

#[test]
fn a_folder_is_read_in_natural_order_without_its_junk() {
    let folder = tempfile::tempdir().unwrap();
    let open = || Run::open(folder.path(), &RunOptions::default());
    let touch =
        |names: &[&str]| names.iter().for_each(|name| fs::write(folder.path().join(name), "").unwrap());
    touch(&[".DS_Store", "._1.png", "Thumbs.db", "notes.txt"]);
    assert!(open().unwrap_err().to_string().contains("no frames, only notes.txt"));

    touch(&["10.png", "2.PNG", "1.png"]);
    let run = open().unwrap();
    assert_eq!(
        (run.frame_count(), run.notes()),
        (Some(3), vec!["skipped what is not a frame: notes.txt".into()])
    );
    let frames: Vec<_> =
        run.flatten().map(|record| format!("{} {}", record.index(), record.source())).collect();
    assert_eq!(frames, ["0 1.png", "1 2.PNG", "2 10.png"]);

    touch(&["ping.wav"]);
    assert!(
        open().unwrap_err().to_string().contains("mixes camera frames (1.png) with sonar frames (ping.wav)")
    );
}
