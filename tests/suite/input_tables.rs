//! Manifests and landmarks files as people and spreadsheets save them.

use std::fs;
use std::path::Path;

use nearmark::input::{Error, Landmark, Pose, Record, Run, RunOptions, read_landmarks};

fn with_table<T>(text: impl AsRef<[u8]>, read: impl Fn(&Path) -> Result<T, Error>) -> Result<T, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.csv");
    fs::write(&path, text).unwrap();
    read(&path).map_err(|error| error.to_string())
}

fn manifest(text: impl AsRef<[u8]>) -> Result<Vec<Record>, String> {
    with_table(text, |path| Run::open(path, &RunOptions::default())?.collect())
}

fn landmarks(text: impl AsRef<[u8]>) -> Result<Vec<Landmark>, String> {
    with_table(text, |path| read_landmarks(path))
}

#[track_caller]
fn assert_refused<T>(result: Result<T, String>, cause: &str) {
    let message = result.map(drop).unwrap_err();
    assert!(message.contains("table.csv") && message.contains(cause), "{message}");
}

#[test]
fn messy_manifests_read_as_the_clean_one() {
    for text in [
        "file,time,x\nin/a.png,0.5,1\nin/b.png,1,-2.25\n",
        "\u{FEFF}File,TIME,X\r\nin\\a.png,0.5,1\r\n\r\n,,\r\nin\\b.png,1,-2.25",
        "file;time;x\rin/a.png;0,5;1\rin/b.png;1;-2,25\r",
        "Monday, second lap\nFile\n\nx\tfile\ttime\t\n1\tin/a.png\t.5\t\n-2.25\tin/b.png\t1e0\t\n",
        "# file, time, x, who\n \"in/a.png\", 0.5, 1, me\nfile,time,x,who\nin/b.png , 1, \u{2212}2.25\n",
    ] {
        let records = manifest(text).unwrap();
        let rows: Vec<_> =
            records.iter().map(|r| (r.source(), r.time().unwrap(), r.pose().unwrap())).collect();
        let expected =
            [("in/a.png", 0.5, Pose::at(1.0, 0.0, 0.0)), ("in/b.png", 1.0, Pose::at(-2.25, 0.0, 0.0))];
        assert_eq!(rows, expected, "{text}");
    }
}

#[test]
fn doubtful_manifests_are_refused_with_line_and_cause() {
    for (text, cause) in [
        ("", "empty"),
        ("file,x\n", "no frames"),
        ("a.png,1\n", "no header names a `file` column"),
        ("file,x,X\n", "two columns are named `x`"),
        ("file,x,yaw\n", "none named `heading`"),
        ("file,x (cm)\n", "none named `x`"),
        ("file,x\r\n\r\n\r\na.png,far\r\n", "line 4: `x` is \"far\""),
        ("file,x\na.png,NaN", "line 2: `x` is \"NaN\""),
        ("file,x\na.png,1,5\n", "line 2: the header has 2 columns and this row has 3"),
        ("file,x,y\na.png,1\n", "this row has 2"),
        ("file,x,y\na.png,1,\n", "`y` is empty"),
        ("file,x\na.png,\"1,234\"\n", "thousands"),
        ("file;x\na.png;1,5\nb.png;1.234\n", "another decimal mark"),
        ("file,x,heading\na.png,1,90\n", "degrees"),
        ("file,x,note\na.png,1,\"oops\nb.png,2,\n", "line 2: a quote is never closed"),
        ("file\na.png\nTotal\n", "line 3: \"Total\" is not an image"),
        ("file\na.png\nb.wav\n", "mixes"),
        ("file,landmark\na.png,door\n", "no `label` column"),
        ("file,label\na.png,2\n", "from 0 to 1"),
        ("file,label\na.png,1\na.png,0\n", "line 3: an earlier row labels"),
        ("file,x,label\na.png,1,1\na.png,2,1\n", "another time or pose"),
        ("file,landmark,label\na.png,,1\n", "no landmark"),
        ("file,landmark,label\na.png,time,1\n", "rename the landmark"),
    ] {
        assert_refused(manifest(text), cause);
    }
    assert_refused(manifest(b"\xFF\xFEf\0i\0l\0e\0"), "not UTF-8");
    assert_refused(manifest(b"file\ncaf\xE9.png\n"), "line 2: the text is not UTF-8");
}

#[test]
fn rows_that_label_one_file_are_one_frame() {
    let records = manifest("file,landmark,label\na.png,door,1\nb.png,,\na.png,hall,0.25\n").unwrap();
    let labels: Vec<_> = records.iter().map(|record| record.labels().unwrap()).collect();
    assert_eq!(labels, [&[("door".into(), 1.0), ("hall".into(), 0.25)][..], &[]]);
    assert_eq!(manifest("file,label\na.png,0.5\n").unwrap()[0].labels().unwrap(), [("landmark".into(), 0.5)]);
    let unlabelled = manifest("file,x\na.png,1\na.png,\n").unwrap();
    assert_eq!((unlabelled[1].labels(), unlabelled[1].pose()), (None, None));
}

#[test]
fn files_are_found_beside_the_manifest_and_a_missing_one_is_named() {
    let frames = with_table("file\ngone.pgm\nhere.pgm\n", |path| {
        fs::write(path.with_file_name("here.pgm"), "P2 1 1 255 7\n").unwrap();
        Ok(Run::open(path, &RunOptions::default())?.map(|record| record?.decode()).collect::<Vec<_>>())
    });
    let frames = frames.unwrap();
    assert!(frames[0].as_ref().unwrap_err().to_string().contains("gone.pgm: there is no such file"));
    assert!(frames[1].is_ok());
}

#[test]
fn landmark_names_stay_as_typed() {
    let expected = [
        Landmark::new("=1+1", Pose::at(1.0, 2.0, 0.0).facing(0.5)),
        Landmark::new("007, <b>", Pose::at(3.0, 4.0, 0.0)),
    ];
    assert_eq!(landmarks("Name,x,y,heading\n=1+1,1,2,0.5\n\"007, <b>\",3,4,\n").unwrap(), expected);
    assert_eq!(landmarks("name\ndoor\n").unwrap(), [Landmark::named("door")]);
}

#[test]
fn landmarks_are_unique_unreserved_and_bounded() {
    assert_refused(landmarks("name,x\na,1\na,2\n"), "line 3: an earlier landmark is also named \"a\"");
    assert_refused(landmarks("name,x\nFrame,1\n"), "rename the landmark");
    assert_refused(landmarks("name\n\"a\nb\"\n"), "line break");
    assert_refused(landmarks("name,x\na,\n"), "no position");
    assert_refused(landmarks("name,x\n"), "no landmarks");
    let most = (0..100_000).fold("name\n".to_owned(), |text, i| text + &format!("{i}\n"));
    assert_eq!(landmarks(&most).unwrap().len(), 100_000);
    assert_refused(landmarks(most + "another\n"), "more than 100000");
}

#[test]
fn zero_bytes_that_join_two_rows_are_refused_anywhere() {
    for rows in [1, 10_000] {
        let text = format!("file,note\n{}a.png,one\0\0\0two\n", "a.png,fine\n".repeat(rows));
        assert_refused(manifest(text), &format!("line {}: the line has zero bytes", rows + 2));
    }
}
