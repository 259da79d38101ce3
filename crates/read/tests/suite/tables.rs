//! Manifests and landmarks files as people and spreadsheets save them.

use nearmark_read::{Error, Landmark, Pose, Record, read_landmarks};

use crate::common::{Site, assert_fails, assert_has, defaults};

fn manifest(text: impl AsRef<[u8]>) -> Result<Vec<Record>, Error> {
    Site::with("table.csv", text).open("table.csv", &defaults())?.collect()
}

fn landmarks(text: impl AsRef<[u8]>) -> Result<Vec<Landmark>, Error> {
    read_landmarks(Site::with("table.csv", text).path("table.csv"))
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, cause: &str) {
    assert_fails(result.inspect_err(|error| assert_has(error, "table.csv")), cause);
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
    let site = Site::with("table.csv", "file\ngone.pgm\nhere.pgm\n");
    site.write("here.pgm", "P2 1 1 255 7\n");
    let frames: Vec<_> =
        site.open("table.csv", &defaults()).unwrap().map(|record| record?.decode()).collect();
    assert_fails(frames[0].clone(), "gone.pgm: there is no such file");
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
    let guarded = landmarks("name\n'=1+1\n'-a\n'tis\n").unwrap();
    assert_eq!(guarded, ["=1+1", "-a", "'tis"].map(Landmark::named));
}

#[test]
fn landmarks_are_unique_unreserved_and_bounded() {
    assert_refused(landmarks("name,x\na,1\na,2\n"), "line 3: an earlier landmark is also named \"a\"");
    assert_refused(landmarks("name,x\nFrame,1\n"), "rename the landmark");
    assert_refused(landmarks("name\n\"a\nb\"\n"), "line break");
    assert_refused(landmarks("name,x\na,\n"), "no position");
    assert_refused(landmarks("name,x\n"), "no landmarks");
    assert_refused(landmarks("name,x\na,1\nb,2\nTotal,3\n"), "line 4: a landmark cannot be named \"Total\"");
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
