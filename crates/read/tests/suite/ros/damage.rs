//! Recordings that are cut or damaged.

use super::common::{Reading, containers, driven, open, read};
use super::write::{self, bag, drive, fixed, mcap, place, plain, scan, sqlite, transform};
use crate::common::{Site, assert_fails, assert_has, defaults};

#[test]
fn a_cut_recording_gives_the_frames_before_the_cut() {
    let frames = |readings: &[Reading]| readings.iter().map(|it| it.frame.clone()).collect::<Vec<_>>();
    let mut files = containers(&drive(40));
    files.push(("open.bag.active", write::unfinished_bag(&drive(40), "none")));
    for (name, bytes) in files {
        let run = read(name, &bytes[..bytes.len() * 2 / 3]).unwrap_or_else(|error| panic!("{error}"));
        let count = run.frames.len();
        assert!((18..30).contains(&count), "{name}: {count}");
        assert_eq!(frames(&run.frames), frames(&driven(count as u8)), "{name}");
        assert_has(run.notes, &format!("{name} is cut short"));
    }
    let zero_filled = [write::unfinished_bag(&drive(5), "lz4"), vec![0; 999]].concat();
    assert_eq!(read("a.bag", &zero_filled).unwrap().frames, driven(5));
}

#[test]
fn damage_in_a_finished_file_is_an_error() {
    let damaged = |chunks| {
        let mut bytes = mcap(&drive(20), chunks);
        bytes[500] ^= 1;
        bytes
    };
    assert_fails(read("a.mcap", &damaged(Some(""))), ": a chunk does not match its checksum");
    assert_fails(read("a.mcap", &damaged(Some(""))), "a.mcap, before byte ");
    assert_fails(read("a.mcap", &damaged(None)), "the data section does not match its checksum");
    assert_fails(read("a.bag", &damaged(None)), "does not start as a ROS 1 bag");
}

#[test]
fn a_cut_mcap_gives_no_frame_of_a_damaged_chunk() {
    let mut bytes = mcap(&drive(8), Some(""));
    bytes.truncate(bytes.len() - 100);
    assert_eq!(read("a.mcap", &bytes).unwrap().frames.len(), 8);
    let second_chunk = bytes.len() - 1500;
    bytes[second_chunk] ^= 1;
    assert_eq!(read("a.mcap", &bytes).unwrap().frames.len(), 4);
}

#[test]
fn the_length_that_an_index_record_states_is_ignored() {
    for stated in [0, 24, 40, u32::MAX] {
        let bytes = write::bag_with_index(&drive(20), stated);
        assert_eq!(read("a.bag", &bytes).unwrap().frames, driven(20), "{stated}");
    }
}

#[test]
fn xcdr2_is_named_and_not_called_damaged() {
    let in_xcdr2 = |message: &write::Message| {
        let (mut bytes, data) = (sqlite(&drive(1), ""), message.cdr(false));
        // SQLite may leave an old copy of a row that it has moved.
        while let Some(at) = bytes.windows(60).position(|window| window == &data[..60]) {
            bytes[at + 1] = 7;
        }
        read("a.db3", &bytes)
    };
    assert_fails(in_xcdr2(&drive(1)[1]), "/scan message 0: the message is in XCDR2");
    let notes = in_xcdr2(&drive(1)[2]).unwrap().notes;
    assert!(notes.contains("XCDR2") && !notes.contains("damaged"), "{notes}");
}

#[test]
fn a_long_database_gives_its_share_of_frames_wherever_it_is_cut() {
    // Messages of every size about a page, and enough for SQLite's tree to be three deep.
    let sweep = |at: u16| scan("/scan", at.into(), 0.0, 0.001, &vec![2.0; 2 + usize::from(at) * 37 % 700]);
    let bytes = sqlite(&(1..=700).map(sweep).collect::<Vec<_>>(), "");
    let whole = read("a.db3", &bytes).unwrap().frames;
    for tenths in 1..10 {
        let frames = read("a.db3", &bytes[..bytes.len() * tenths / 10]).unwrap().frames;
        assert!(frames.len().abs_diff(70 * tenths) < 10, "{tenths}: {}", frames.len());
        assert!(whole.starts_with(&frames), "{tenths}");
    }
}

#[test]
fn a_database_that_is_cut_inside_a_page_gives_no_part_of_a_message() {
    let sweeps: Vec<_> = (1..=9).map(|at| scan("/scan", at.into(), 0.0, 0.001, &[2.0; 900])).collect();
    let bytes = sqlite(&sweeps, "");
    let whole = read("a.db3", &bytes).unwrap().frames;
    for length in (bytes.len() / 2..bytes.len()).step_by(300) {
        let frames = read("a.db3", &bytes[..length]).unwrap().frames;
        assert!(whole.starts_with(&frames) && frames.len() + 2 >= 9 * length / bytes.len(), "{length}");
    }
}

#[test]
fn cut_zstd_gives_its_whole_blocks() {
    // One frame with a window of 8 MiB, in which each block is stored as it is.
    let block = |part: &[u8]| [&((part.len() as u32) << 3).to_le_bytes()[..3], part].concat();
    let blocks: Vec<_> = mcap(&drive(40), None).chunks(1000).flat_map(block).collect();
    let run =
        read("a.mcap.zstd", &[&[0x28, 0xB5, 0x2F, 0xFD, 0, 13 << 3], &blocks[..blocks.len() / 2]].concat());
    let run = run.unwrap();
    assert!((18..=20).contains(&run.frames.len()), "{}", run.frames.len());
    assert_eq!(run.frames[..17], driven(17));
    assert_has(run.notes, "a.mcap.zstd is cut short");
}

#[test]
fn a_refusal_names_its_cause() {
    let mut packed = write::compress("zstd", &mcap(&drive(2), None));
    *packed.last_mut().unwrap() ^= 1;
    for (name, bytes, cause) in [
        ("a.mcap.zstd", packed, "doesn't match checksum); the file is damaged"),
        ("a.bag", write::encrypted_bag(), "the bag is encrypted; run `rosbag decrypt`"),
        ("a.mcap", mcap(&drive(2), None)[..60].into(), "no messages (warning: a.mcap is cut short"),
        ("a.db3", Vec::new(), "does not start as an SQLite database"),
    ] {
        assert_fails(read(name, &bytes), cause);
    }
}

#[test]
fn a_false_length_takes_no_memory() {
    let (site, messages) = (Site::new(), &drive(1)[1..2]);
    for (name, clean) in [("a.bag", bag(messages, "none")), ("a.mcap", mcap(messages, Some("")))] {
        for at in 0..clean.len() - 4 {
            site.write(name, [&clean[..at], &1_000_000_000_u32.to_le_bytes(), &clean[at + 4..]].concat());
            let memory = allocation_counter::measure(|| drop(open(&site, name, &defaults())));
            assert!(memory.bytes_max < 4 << 20, "{name} at {at}: {}", memory.bytes_max);
        }
    }
}

#[test]
fn mutated_recordings_are_read_or_refused_by_name() {
    let tree = [
        transform("/tf", 100.0, "odom", "base_link", place(1.0, 1.0)),
        transform("/tf", 100.0, "base_link", "odom", place(1.0, 1.0)),
        fixed("base_link", "laser", place(1.0, 1.0)),
    ];
    let mut files = containers(&[&drive(1)[1..], &tree].concat());
    files.extend(containers(&[write::image("mono16", [2, 2, 4], false, &[7; 8])]));
    files.push(("whole.mcap.zstd", write::compress("zstd", &mcap(&drive(1), None))));
    for messages in [vec![plain("laser"), tree[2].clone()], super::ring::ring(&[0.0, 40.0, 180.0])] {
        files.extend([("a.bag", bag(&messages, "none")), ("a.db3", sqlite(&messages, ""))]);
    }
    let (site, mut random, mut outcomes) = (Site::new(), fastrand::Rng::with_seed(3), [0, 0]);
    for (name, clean) in files {
        for _ in 0..200 {
            let mut bytes = clean.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..bytes.len());
                match random.u8(..8) {
                    0 => bytes.truncate(at + 1),
                    1 | 2 => bytes[at..].iter_mut().take(4).for_each(|byte| *byte = 0xFF),
                    3 => bytes[at..].iter_mut().take(4).for_each(|byte| *byte = 0),
                    _ => bytes[at] = random.u8(..),
                }
            }
            site.write(name, bytes);
            let error = open(&site, name, &defaults()).err();
            outcomes[usize::from(error.is_some())] += 1;
            error.into_iter().for_each(|error| assert_has(error, name));
        }
    }
    assert!(outcomes.iter().all(|&count| count > 500), "{outcomes:?}");
}
