//! Writers of small ROS recordings.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::path::Path;

#[derive(Clone)]
enum Field {
    /// Only ROS 1 has it.
    Sequence,
    /// Least significant byte first.
    Number(Vec<u8>),
    Text(String),
    Bytes(Vec<u8>),
}

#[derive(Clone)]
pub struct Message {
    pub topic: &'static str,
    type_name: &'static str,
    time: f64,
    fields: Vec<Field>,
}

fn int(value: usize) -> Field {
    Field::Number((value as u32).to_le_bytes().into())
}

fn floats(values: &[f32]) -> Vec<Field> {
    values.iter().map(|value| Field::Number(value.to_le_bytes().into())).collect()
}

fn doubles(values: &[f64]) -> Vec<Field> {
    values.iter().map(|value| Field::Number(value.to_le_bytes().into())).collect()
}

fn header(time: f64, frame: &str) -> Vec<Field> {
    let (seconds, nanoseconds) = (time.floor() as isize as usize, (time.rem_euclid(1.0) * 1e9) as usize);
    vec![Field::Sequence, int(seconds), int(nanoseconds), Field::Text(frame.into())]
}

/// On the x axis, turned about z.
pub fn place(x: f64, heading: f64) -> [f64; 7] {
    [x, 0.0, 0.0, 0.0, 0.0, (heading / 2.0).sin(), (heading / 2.0).cos()]
}

/// From a scanner that sees from 0.1 to 10.
pub fn scan(topic: &'static str, time: f64, first: f32, step: f32, ranges: &[f32]) -> Message {
    let limits = floats(&[first, first + step * (ranges.len() - 1) as f32, step, 0.0, 0.0, 0.1, 10.0]);
    let fields =
        [header(time, "laser"), limits, vec![int(ranges.len())], floats(ranges), vec![int(0)]].concat();
    Message { topic, type_name: "sensor_msgs/LaserScan", time, fields }
}

pub fn image(encoding: &str, [width, height, step]: [usize; 3], big_endian: bool, data: &[u8]) -> Message {
    let (encoding, order) = (Field::Text(encoding.into()), Field::Number(vec![big_endian.into()]));
    let body = vec![int(height), int(width), encoding, order, int(step), Field::Bytes(data.into())];
    Message {
        topic: "/image",
        type_name: "sensor_msgs/Image",
        time: 1.0,
        fields: [header(1.0, "eye"), body].concat(),
    }
}

pub fn compressed_image(format: &str, data: &[u8]) -> Message {
    let fields = [header(1.0, "eye"), vec![Field::Text(format.into()), Field::Bytes(data.into())]].concat();
    Message { topic: "/image", type_name: "sensor_msgs/CompressedImage", time: 1.0, fields }
}

/// Each field is a name, an offset and a datatype.
pub fn cloud(
    frame: &str,
    fields: &[(&str, usize, u8)],
    [width, height, point_step, row_step]: [usize; 4],
    big_endian: bool,
    data: &[u8],
) -> Message {
    let byte = |value: u8| Field::Number(vec![value]);
    let field = |&(name, offset, datatype): &(&str, usize, u8)| {
        [Field::Text(name.into()), int(offset), byte(datatype), int(1)]
    };
    let fields = [
        header(1.0, frame),
        vec![int(height), int(width), int(fields.len())],
        fields.iter().flat_map(field).collect(),
        vec![byte(big_endian.into()), int(point_step), int(row_step), Field::Bytes(data.into()), byte(0)],
    ];
    Message { topic: "/points", type_name: "sensor_msgs/PointCloud2", time: 1.0, fields: fields.concat() }
}

pub fn livox(points: &[[f32; 3]]) -> Message {
    let bytes = |count| vec![Field::Number(vec![7]); count];
    let point = |point: &[f32; 3]| [vec![int(9)], floats(point), bytes(3)].concat();
    let start = [
        header(1.0, "livox_frame"),
        doubles(&[1.0]),
        vec![int(points.len())],
        bytes(4),
        vec![int(points.len())],
    ];
    let fields = start.into_iter().chain(points.iter().map(point)).flatten().collect();
    Message { topic: "/livox/lidar", type_name: "livox_ros_driver2/CustomMsg", time: 1.0, fields }
}

/// From an infrared sensor with these limits.
pub fn range(
    topic: &'static str,
    frame: &str,
    time: f64,
    [nearest, farthest]: [f32; 2],
    range: f32,
) -> Message {
    let fields =
        [header(time, frame), vec![Field::Number(vec![1])], floats(&[0.1, nearest, farthest, range])];
    Message { topic, type_name: "sensor_msgs/Range", time, fields: fields.concat() }
}

pub fn odometry(time: f64, place: [f64; 7]) -> Message {
    odometry_of("/odom", "base_link", time, place)
}

pub fn odometry_of(topic: &'static str, body: &str, time: f64, place: [f64; 7]) -> Message {
    let child = vec![Field::Text(body.into())];
    let fields = [header(time, "odom"), child, doubles(&place), doubles(&[0.0; 78])].concat();
    Message { topic, type_name: "nav_msgs/Odometry", time, fields }
}

pub fn pose(topic: &'static str, time: f64, place: [f64; 7]) -> Message {
    Message {
        topic,
        type_name: "geometry_msgs/PoseStamped",
        time,
        fields: [header(time, "map"), doubles(&place)].concat(),
    }
}

pub fn pose_with_covariance(topic: &'static str, time: f64, place: [f64; 7]) -> Message {
    let fields = [header(time, "map"), doubles(&place), doubles(&[0.0; 36])].concat();
    Message { topic, type_name: "geometry_msgs/PoseWithCovarianceStamped", time, fields }
}

pub fn transform(topic: &'static str, time: f64, parent: &str, child: &str, place: [f64; 7]) -> Message {
    transforms(topic, time, &[(parent, child, place)])
}

pub fn transforms(topic: &'static str, time: f64, links: &[(&str, &str, [f64; 7])]) -> Message {
    let link = |&(parent, child, place): &(&str, &str, [f64; 7])| {
        [header(time, parent), vec![Field::Text(child.into())], doubles(&place)].concat()
    };
    let fields = [int(links.len())].into_iter().chain(links.iter().flat_map(link)).collect();
    Message { topic, type_name: "tf2_msgs/TFMessage", time, fields }
}

fn counted(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&(bytes.as_ref().len() as u32).to_le_bytes(), bytes.as_ref()].concat()
}

impl Message {
    pub fn of_type(self, type_name: &'static str) -> Self {
        Self { type_name, ..self }
    }

    pub fn on(self, topic: &'static str) -> Self {
        Self { topic, ..self }
    }

    pub fn in_frame(mut self, frame: &str) -> Self {
        self.fields[3] = Field::Text(frame.into());
        self
    }

    fn ros1(&self) -> Vec<u8> {
        let bytes = |field: &Field| match field {
            Field::Sequence => vec![0; 4],
            Field::Number(bytes) => bytes.clone(),
            Field::Text(text) => counted(text),
            Field::Bytes(bytes) => counted(bytes),
        };
        self.fields.iter().flat_map(bytes).collect()
    }

    pub fn cdr(&self, big_endian: bool) -> Vec<u8> {
        let mut body = Vec::new();
        for field in &self.fields {
            let with_length = |bytes: Vec<u8>| ((bytes.len() as u32).to_le_bytes().to_vec(), bytes);
            let (mut number, rest) = match field.clone() {
                Field::Sequence => continue,
                Field::Number(bytes) => (bytes, Vec::new()),
                Field::Text(text) => with_length((text + "\0").into()),
                Field::Bytes(bytes) => with_length(bytes),
            };
            if big_endian {
                number.reverse();
            }
            body.resize(body.len().next_multiple_of(number.len()), 0);
            body.extend([number, rest].concat());
        }
        [vec![0, (!big_endian).into(), 0, 0], body].concat()
    }

    pub fn ros2_type(&self) -> String {
        self.type_name.replace('/', "/msg/")
    }
}

pub fn compress(method: &str, bytes: &[u8]) -> Vec<u8> {
    match method {
        "zstd" => {
            let mut encoder = zstd::bulk::Compressor::new(1).unwrap();
            encoder.include_checksum(true).unwrap();
            encoder.compress(bytes).unwrap()
        }
        "lz4" => {
            let mut encoder = lz4::EncoderBuilder::new().build(Vec::new()).unwrap();
            encoder.write_all(bytes).unwrap();
            encoder.finish().0
        }
        "bz2" => {
            let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
            encoder.write_all(bytes).unwrap();
            encoder.finish().unwrap()
        }
        _ => bytes.into(),
    }
}

const CHUNK_MESSAGES: usize = 8;

fn bag_fields(fields: &[(&str, &[u8])]) -> Vec<u8> {
    fields.iter().flat_map(|(name, value)| counted([name.as_bytes(), b"=", value].concat())).collect()
}

fn bag_record(fields: &[(&str, &[u8])], data: &[u8]) -> Vec<u8> {
    [counted(bag_fields(fields)), counted(data)].concat()
}

/// As a power loss leaves it: no index, and the sizes of the only chunk not filled in.
pub fn unfinished_bag(messages: &[Message], method: &str) -> Vec<u8> {
    let chunk = bag_record(&[("op", &[5]), ("compression", method.as_bytes()), ("size", &[0; 4])], &[]);
    [bag_start(0), chunk, compress(method, &bag_records(messages))].concat()
}

pub fn encrypted_bag() -> Vec<u8> {
    let fields = [("op", &[3][..]), ("index_pos", &[0; 8]), ("encryptor", b"rosbag/AesCbcEncryptor")];
    [b"#ROSBAG V2.0\n".to_vec(), bag_record(&fields, &[])].concat()
}

fn bag_start(index: usize) -> Vec<u8> {
    let header = bag_record(&[("op", &[3]), ("index_pos", &(index as u64).to_le_bytes())], b"    ");
    [b"#ROSBAG V2.0\n".to_vec(), header].concat()
}

fn bag_records(messages: &[Message]) -> Vec<u8> {
    let records = |(message, id): (&Message, u32)| {
        let (id, about) = (id.to_le_bytes(), bag_fields(&[("type", message.type_name.as_bytes())]));
        let connection =
            bag_record(&[("op", &[7]), ("conn", &id), ("topic", message.topic.as_bytes())], &about);
        let time = (message.time as u64).to_le_bytes();
        [connection, bag_record(&[("op", &[2]), ("conn", &id), ("time", &time)], &message.ros1())].concat()
    };
    messages.iter().zip(0..).flat_map(records).collect()
}

pub fn bag(messages: &[Message], method: &str) -> Vec<u8> {
    chunked_bag(messages, method, &[])
}

/// Each chunk is followed by an index record of two entries, which states this length.
pub fn bag_with_index(messages: &[Message], stated: u32) -> Vec<u8> {
    let header = counted(bag_fields(&[("op", &[4]), ("count", &2_u32.to_le_bytes())]));
    chunked_bag(messages, "none", &[&header[..], &stated.to_le_bytes(), &[0; 24]].concat())
}

fn chunked_bag(messages: &[Message], method: &str, index: &[u8]) -> Vec<u8> {
    let chunk = |messages| {
        let records = bag_records(messages);
        let size = (records.len() as u32).to_le_bytes();
        bag_record(
            &[("op", &[5]), ("compression", method.as_bytes()), ("size", &size)],
            &compress(method, &records),
        )
    };
    let chunks: Vec<_> =
        messages.chunks(CHUNK_MESSAGES).flat_map(|part| [chunk(part), index.into()].concat()).collect();
    [bag_start(bag_start(0).len() + chunks.len()), chunks].concat()
}

/// With no `method`, the messages are in no chunk, and big-endian. The file has no index.
pub fn mcap(messages: &[Message], method: Option<&str>) -> Vec<u8> {
    let compression = match method {
        Some("zstd") => Some(mcap::Compression::Zstd),
        Some("lz4") => Some(mcap::Compression::Lz4),
        _ => None,
    };
    let options = mcap::WriteOptions::new().profile("ros2").library("").use_chunks(method.is_some());
    let options = options.compression(compression).compression_threads(0);
    let options = options.emit_summary_records(false).emit_message_indexes(false).emit_summary_offsets(false);
    let mut file = options.create(Cursor::new(Vec::new())).unwrap();
    for chunk in messages.chunks(CHUNK_MESSAGES) {
        for message in chunk {
            let schema = file.add_schema(&message.ros2_type(), "ros2msg", &[]).unwrap();
            let channel_id = file.add_channel(schema, message.topic, "cdr", &BTreeMap::new()).unwrap();
            let time = (message.time * 1e9) as u64;
            let header =
                mcap::records::MessageHeader { channel_id, sequence: 0, log_time: time, publish_time: time };
            file.write_to_known_channel(&header, &message.cdr(method.is_none())).unwrap();
        }
        file.flush().unwrap();
    }
    file.finish().unwrap();
    file.into_inner().into_inner()
}

/// Each message is compressed by `method`.
pub fn sqlite(messages: &[Message], method: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.db3");
    fill(&path, messages, method).unwrap();
    std::fs::read(path).unwrap()
}

fn fill(path: &Path, messages: &[Message], method: &str) -> rusqlite::Result<()> {
    let database = rusqlite::Connection::open(path)?;
    database.execute_batch(
        "PRAGMA page_size = 1024; PRAGMA synchronous = OFF; BEGIN;
         CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT, serialization_format TEXT);
         CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);",
    )?;
    for message in messages {
        let id = messages.iter().position(|other| other.topic == message.topic).unwrap() as i64;
        database.execute(
            "REPLACE INTO topics VALUES (?, ?, ?, 'cdr')",
            (id, message.topic, message.ros2_type()),
        )?;
        let row = (id, (message.time * 1e9) as i64, compress(method, &message.cdr(false)));
        database.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", row)?;
    }
    database.execute_batch("COMMIT")
}
