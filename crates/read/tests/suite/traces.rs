//! Tables and arrays with a row for each ping or scan.

use std::f64::consts::{PI, TAU};

use nearmark_read::{Error, ErrorKind, Frame, Run, RunOptions, Scan, Waveform};

use crate::common::{Site, assert_fails, assert_has, defaults};

pub fn npy(kind: &str, by_column: &str, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': {by_column}, 'shape': ({shape}), }}\n");
    let start = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()].concat();
    start.into_iter().chain(data).collect()
}

fn read(name: &str, bytes: impl AsRef<[u8]>, options: &RunOptions) -> Result<Vec<Frame>, Error> {
    Site::with(name, bytes).open(name, options)?.map(|record| record?.decode()).collect()
}

fn pings(name: &str, bytes: impl AsRef<[u8]>) -> Result<Vec<Frame>, Error> {
    read(name, bytes, &defaults().sample_rate(8000.0))
}

fn ping(samples: &[f32]) -> Frame {
    Frame::Waveform(Waveform::new(8000.0, samples.into()).unwrap())
}

#[test]
fn every_form_of_table_and_array_gives_the_same_pings() {
    let expected = Ok(vec![ping(&[1.0, -2.0, 3.0]), ping(&[4.0, 5.0, 6.0])]);
    for text in [
        "1,-2,3\n4,5,6\n",
        "0,1,2\n1,-2,3\n4,5,6\n",
        "\u{FEFF}Tank test 2\r\ns0;s1;s2\r\n1,0;-2;3;\r\n\r\ns0;s1;s2\r\n4;5;6",
        "# saved by numpy\n1.0e+00 -2 3\n4\t5\t6\n",
        "time\tleft ear\tnose\tright ear\n0.5\t1\t-2\t3\n0.6\t4\t5\t6\t\n",
        "1 -2\t3\n4\t5 6\n",
        "Time,a,b,c\n0.5,\"1\",-2,3\n0.6,4,5,6\n",
    ] {
        assert_eq!(pings("t.csv", text), expected, "{text}");
    }
    let values = [1_i16, -2, 3, 4, 5, 6];
    for array in [
        npy("<i2", "False", "2, 3", values.into_iter().flat_map(i16::to_le_bytes)),
        npy("<f2", "False", "2, 3", [0, 0x3C, 0, 0xC0, 0, 0x42, 0, 0x44, 0, 0x45, 0, 0x46]),
        npy(">f8", "False", "2, 3", values.map(f64::from).into_iter().flat_map(f64::to_be_bytes)),
        npy("<f4", "True", "2, 3", [1.0, 4.0, -2.0, 5.0, 3.0, 6.0].into_iter().flat_map(f32::to_le_bytes)),
    ] {
        assert_eq!(pings("t.npy", array), expected);
    }
    for version in [2, 3] {
        let array = npy("|u1", "False", "2,", [7, 200]);
        let array = [&array[..6], &[version, 0], &array[8..10], &[0, 0], &array[10..]].concat();
        assert_eq!(pings("t.npy", array), Ok(vec![ping(&[7.0, 200.0])]));
    }
    assert_eq!(pings("t.npy", npy("|u1", "False", "2,", [7, 200])), Ok(vec![ping(&[7.0, 200.0])]));
}

#[test]
fn arrays_of_several_blocks_read_right_in_either_order() {
    let (height, width) = (300, 1000);
    let row = |row| ping(&(0..width).map(|column| (row * width + column) as f32).collect::<Vec<_>>());
    for order in ["False", "True"] {
        let value = |at| if order == "True" { at % height * width + at / height } else { at };
        let data = (0..height * width).map(value).flat_map(i32::to_le_bytes);
        assert!(pings("t.npy", npy("<i4", order, "300, 1000", data)) == Ok((0..height).map(row).collect()));
    }
}

#[test]
fn a_fan_has_a_beam_on_each_edge_and_a_ring_starts_ahead() {
    for (angle, first, step) in [(PI, -PI / 2.0, PI / 3.0), (-PI, PI / 2.0, -PI / 3.0), (TAU, 0.0, TAU / 4.0)]
    {
        let expected = Scan::new(first, step, vec![1.0, 0.0, 0.0, 4.0]).unwrap();
        let options = defaults().field_of_view(angle);
        assert_eq!(read("t.csv", "1,,inf,4\n", &options), Ok(vec![Frame::Scan(expected)]));
    }
}

#[test]
fn an_empty_cell_between_tabs_is_a_beam_with_no_return() {
    let options = defaults().field_of_view(PI);
    let expected = read("t.csv", "0,2,3,4\n1,0,3,4\n", &options).unwrap();
    assert_eq!(read("t.tsv", "\t2\t3\t4\n1\t\t3\t4\n", &options), Ok(expected));
}

#[test]
fn doubtful_traces_are_refused_with_their_cause() {
    for (text, cause) in [
        ("1,2,3\n4,5\n", "line 2: the first row has 3"),
        ("1,2,3\n#DIV/0!,5,6\n", "line 2: \"#DIV/0!\" is not a number"),
        ("n/a,2,3\n4,5,6\n", "line 1: \"n/a\" is not a number"),
        ("1,2,3\n4,,6\n", "line 2: sample 1 is NaN"),
        ("1,2,3\nTotal,5,6\n", "\"Total\" is not a number"),
        (",0,1,2\n0,4,5,6\n", "does not hold samples"),
        ("x,y,s0,s1\n0,4,5,6\n", "\"x\" does not hold samples"),
        ("1,2,3\n\0\0,5,6\n", "line 2: the line has zero bytes"),
        ("time,volts\n0,1\n", "only one value"),
    ] {
        assert_fails(pings("t.csv", text), cause);
    }
    for (kind, shape, cause) in [
        ("<c8", "1, 2", "type is \"<c8\""),
        ("<f4", "99999999999, 99999999999", "not the whole header"),
        ("<f4", &"(".repeat(2000), "not the whole header"),
        ("<f4", "1, 2, 2", "shape is [1, 2, 2]"),
        ("<f4", "99999999999, 2", "the file holds 16"),
        ("<f4", "1, 99999999999", "it may have 16777216"),
    ] {
        assert_fails(pings("t.npy", npy(kind, "False", shape, [0; 16])), cause);
    }
    assert_fails(read("t.csv", "1,2,3\n", &defaults()), "the option `sample_rate`");
}

#[test]
fn a_field_of_view_that_looks_like_radians_gets_a_hint() {
    let site = Site::with("t.csv", "1,2,3\n");
    let notes = |angle| site.open("t.csv", &defaults().field_of_view(angle)).unwrap().notes();
    assert_has(
        &notes(PI.to_radians())[0],
        "looks like radians; if so, give the option `field_of_view` 180 degrees",
    );
    assert!(notes(PI).is_empty());
}

#[test]
fn errors_have_a_kind() {
    let (site, options) = (Site::new(), defaults());
    assert_eq!(site.open("missing.csv", &options).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(read("t.csv", "1,2,3\n", &options).unwrap_err().kind(), ErrorKind::Options);
    assert_eq!(pings("t.csv", "1,2,3\n4,5\n").unwrap_err().kind(), ErrorKind::Content);
    assert_eq!(Error::from(std::io::Error::from_raw_os_error(5)).kind(), ErrorKind::Io);
}

#[test]
fn a_run_can_be_shared_between_threads() {
    fn is_send_and_sync<T: Send + Sync>() {}
    is_send_and_sync::<Run>();
}
