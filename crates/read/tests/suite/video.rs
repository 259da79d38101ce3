//! Videos, as the real `ffmpeg` writes and reads them.

use std::process::Command;

use nearmark_read::{Frame, Image, Record, RunOptions};

use crate::common::{Site, assert_fails, assert_has, defaults};
use crate::geo::TEN;

const CREATED: &str = "-metadata creation_time=2025-06-01T10:00:00Z";

fn ffmpeg(site: &Site, line: &str) {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error"]).args(line.split_whitespace()).current_dir(site.path(""));
    assert!(command.status().unwrap().success(), "{line}");
}

/// Ten frames at ever longer steps. The left half is black, and the right half is brighter in each.
fn uneven() -> Site {
    let frame = |number: u8| (0..64 * 32).map(move |at| if at % 64 < 32 { 0 } else { 50 + 20 * number });
    let site = Site::with("raw", Vec::from_iter((0..10).flat_map(frame)));
    let input = "-f rawvideo -pix_fmt gray -s 64x32 -r 100 -i raw";
    ffmpeg(&site, &format!("{input} -vf setpts=N*N -c:v mpeg4 -q:v 1 -g 1 {CREATED} a.mkv"));
    site
}

fn records(site: &Site, name: &str, options: &RunOptions) -> Vec<Record> {
    site.open(name, options).unwrap().map(Result::unwrap).collect()
}

fn picture(record: &Record) -> Image {
    let Frame::Image(image) = record.decode().unwrap() else { panic!("not an image") };
    image
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_each_frame_comes_once_at_its_own_time() {
    let site = uneven();
    let apple = "-metadata com.apple.quicktime.creationdate=2025-06-01T12:01:00+0200";
    let tagged = "-i a.mkv -c copy -movflags use_metadata_tags";
    ffmpeg(&site, &format!("-i a.mkv -c copy {CREATED} file:12:00.mp4"));
    ffmpeg(&site, &format!("{tagged} {CREATED} {apple} apple.mov"));
    ffmpeg(&site, &format!("-i a.mkv -c copy {CREATED} -metadata com.android.version=14 android.mkv"));
    ffmpeg(&site, "-i a.mkv -c copy -map_metadata -1 bare.mkv");
    for (name, start) in [
        ("a.mkv", TEN),
        ("12:00.mp4", TEN),
        ("apple.mov", TEN + 60.0),
        ("android.mkv", TEN - 0.82),
        ("bare.mkv", 0.0),
    ] {
        let records = records(&site, name, &defaults());
        assert_eq!(records.len(), 10, "{name}");
        for (number, record) in (0_u8..).zip(&records) {
            assert!(
                (record.time().unwrap() - start - f64::from(number).powi(2) / 100.0).abs() < 1e-3,
                "{name}"
            );
            assert!(picture(record).pixels()[63].abs_diff(50 + 20 * number) < 4, "{name}");
        }
    }
    ffmpeg(&site, "-i a.mkv -frames:v 1 a.mjpeg");
    assert_eq!(records(&site, "a.mjpeg", &defaults())[0].time(), None);
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_frames_are_upright_reduced_and_in_colour() {
    let site = uneven();
    ffmpeg(&site, "-i a.mkv -c copy a.mp4");
    // The matrix of a phone that is held upright lies 44 bytes after the name of the track's header.
    let mut bytes = site.read("a.mp4");
    let at = bytes.windows(4).rposition(|name| name == b"tkhd").unwrap() + 44;
    bytes[at..at + 20].copy_from_slice([0, 0x10000, 0, -0x10000, 0].map(i32::to_be_bytes).as_flattened());
    site.write("turned.mp4", bytes);
    let image = picture(&records(&site, "turned.mp4", &defaults())[9]);
    assert!(image.width() == 32 && image.pixels()[31] < 10 && image.pixels()[63 * 32] > 200);

    ffmpeg(&site, "-f lavfi -i color=red:s=1920x1080 -frames:v 1 -c:v mpeg4 large.mp4");
    assert_eq!(picture(&records(&site, "large.mp4", &defaults())[0]).width(), 1920);
    let image = picture(&records(&site, "large.mp4", &defaults().reduced(true).colour(true))[0]);
    assert_eq!((image.width(), image.height()), (480, 270));
    assert_eq!(image.channels().map(|plane| plane[0] > 128), [true, false, false]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_a_bad_video_or_track_is_named() {
    let site = uneven();
    site.write("text.mp4", "no video");
    assert_fails(site.open("text.mp4", &defaults()), "text.mp4: `ffmpeg` cannot read the video");
    ffmpeg(&site, "-f lavfi -i sine=d=0.1 sound.mp4");
    assert_fails(site.open("sound.mp4", &defaults()), "no video stream");
    let whole = site.read("a.mkv");
    site.write("cut.mkv", &whole[..whole.len() * 2 / 3]);
    let mut run = site.open("cut.mkv", &defaults()).unwrap();
    assert!((1..10).contains(&run.by_ref().map(Result::unwrap).count()));
    assert_has(run.notes().concat(), "cut short or damaged");

    site.write("track.csv", "time,lat,lon\n2025-06-01T08:00:00Z,60,10\n2025-06-01T08:00:01Z,60.001,10\n");
    let options = defaults().poses(site.path("track.csv"));
    assert_fails(
        site.open("a.mkv", &options),
        "miss the video's time: the video runs from 2025-06-01T10:00:00Z",
    );
    assert_fails(site.open("a.mkv", &options), "which is -7200.000 if both start together");
    let north = records(&site, "a.mkv", &options.clone().time_offset(-7200.0))[5].pose().unwrap().position[1];
    assert!((north - 111.412 / 4.0).abs() < 0.01);
    ffmpeg(&site, &format!("-f lavfi -i color=s=16x16:r=1:d=9 -c:v mpeg4 {CREATED} long.mp4"));
    assert_has(
        site.open("long.mp4", &options.time_offset(-7200.0)).unwrap().notes().concat(),
        "cover only 2.0 s",
    );
}
