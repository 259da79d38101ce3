//! Recordings that the Python packages `rosbags` and `mcap` wrote, by `fixtures/ros/make.py`.

use nearmark::input::{Frame, Image, RunOptions};

use super::{driven, open};
use crate::common::{Site, fixture};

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
