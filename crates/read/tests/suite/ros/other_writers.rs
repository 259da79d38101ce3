//! Recordings that the Python packages `rosbags` and `mcap` wrote, by the scripts named `make.py` in `fixtures`.

use nearmark_read::{Frame, Image};

use super::clouds::assert_points;
use super::common::{driven, open};
use super::ring::layout;
use crate::clouds::written_points;
use crate::common::{Site, assert_has, defaults, fixture};

#[test]
fn each_gives_the_values_that_were_written() {
    let site = Site::new();
    let names = "plain.bag bz2.bag lz4.bag plain.db3 each-message.db3 whole.db3.zstd plain.mcap each-message.mcap \
                 whole.mcap.zstd no-chunks.mcap lz4-chunks.mcap zstd-chunks.mcap";
    for name in names.split(' ') {
        site.write(name, fixture(&format!("ros/{name}")));
        let run = open(&site, name, &defaults().topic("/scan")).unwrap();
        assert_eq!(run.frames, driven(3), "{name}");
        assert!(!run.notes.contains("warning"), "{name}: {}", run.notes);
        let run = open(&site, name, &defaults().topic("/image")).unwrap();
        let red_and_blue = Frame::Image(Image::gray(2, 1, vec![76, 29]).unwrap());
        assert_eq!((run.frames[0].time, &run.frames[0].frame), (101.25, &red_and_blue), "{name}");
    }
}

#[test]
fn clouds_and_ranges_give_the_values_that_were_written() {
    let site = Site::new();
    for name in ["ros1.bag", "ros2.mcap"] {
        site.write(name, fixture(&format!("clouds/{name}")));
        let run = open(&site, name, &defaults().topic("/points")).unwrap();
        assert_eq!(run.frames.iter().map(|it| it.time).collect::<Vec<_>>(), [100.5, 101.5]);
        run.frames.iter().for_each(|it| assert_points(&it.frame, &written_points()));
        assert_has(run.notes, "tilted by 30.0");

        let run = open(&site, name, &defaults().topic("/sonar/*")).unwrap();
        let rounds: Vec<_> = run.frames.iter().map(|it| (it.time, layout(&it.frame))).collect();
        let round = |at: f32| {
            (100.0 + f64::from(at), (0, 900, [1.25, 2.25, 3.25, 4.25].map(|it| it + at / 2.0).into()))
        };
        assert_eq!(rounds, [0.0, 1.0, 2.0].map(round), "{name}");
    }
}
