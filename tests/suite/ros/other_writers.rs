//! Recordings that the Python packages `rosbags` and `mcap` wrote, by the scripts named `make.py` in `fixtures`.

use nearmark::input::{Frame, Image, RunOptions};

use super::clouds::assert_points;
use super::ring::layout;
use super::{driven, open};
use crate::common::{Site, assert_has, fixture};
use crate::input_clouds::written_points;

#[test]
fn each_gives_the_values_that_were_written() {
    let site = Site::new();
    for name in [
        "plain.bag",
        "bz2.bag",
        "lz4.bag",
        "plain.db3",
        "each-message.db3",
        "whole.db3.zstd",
        "plain.mcap",
        "each-message.mcap",
        "whole.mcap.zstd",
        "no-chunks.mcap",
        "lz4-chunks.mcap",
        "zstd-chunks.mcap",
    ] {
        site.write(name, fixture(&format!("ros/{name}")));
        let run = open(&site, name, &RunOptions::default().topic("/scan")).unwrap();
        assert_eq!(run.frames, driven(3), "{name}");
        assert!(!run.notes.contains("warning"), "{name}: {}", run.notes);
        let run = open(&site, name, &RunOptions::default().topic("/image")).unwrap();
        let red_and_blue = Frame::Image(Image::gray(2, 1, vec![76, 29]).unwrap());
        assert_eq!((run.frames[0].0, &run.frames[0].2), (101.25, &red_and_blue), "{name}");
    }
}

#[test]
fn clouds_and_ranges_give_the_values_that_were_written() {
    let site = Site::new();
    for name in ["ros1.bag", "ros2.mcap"] {
        site.write(name, fixture(&format!("clouds/{name}")));
        let run = open(&site, name, &RunOptions::default().topic("/points")).unwrap();
        assert_eq!(run.frames.iter().map(|frame| frame.0).collect::<Vec<_>>(), [100.5, 101.5]);
        run.frames.iter().for_each(|frame| assert_points(&frame.2, &written_points()));
        assert_has(run.notes, "tilted by 30.0");

        let run = open(&site, name, &RunOptions::default().topic("/sonar/*")).unwrap();
        let rounds: Vec<_> = run.frames.iter().map(|(time, _, frame)| (*time, layout(frame))).collect();
        let round = |at: f32| {
            (100.0 + f64::from(at), (0, 900, [1.25, 2.25, 3.25, 4.25].map(|it| it + at / 2.0).into()))
        };
        assert_eq!(rounds, [0.0, 1.0, 2.0].map(round), "{name}");
    }
}
