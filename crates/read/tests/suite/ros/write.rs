//! Writers of small ROS recordings.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::path::Path;

use rusqlite::Connection;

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

fn byte(value: u8) -> Field {
    Field::Number(vec![value])
}

fn text(value: &str) -> Field {
    Field::Text(value.into())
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
    sweep(topic, time, [first, step, 0.0], ranges)
}

pub fn sweep(topic: &'static str, time: f64, [first, step, beam_time]: [f32; 3], ranges: &[f32]) -> Message {
    let limits = floats(&[first, first + step * (ranges.len() - 1) as f32, step, beam_time, 0.0, 0.1, 10.0]);
    let body = [limits, vec![int(ranges.len())], floats(ranges), vec![int(0)]];
    Message::new(topic, "sensor_msgs/LaserScan", time, "laser", &body)
}

pub fn image(encoding: &str, [width, height, step]: [usize; 3], big_endian: bool, data: &[u8]) -> Message {
    let body = vec![int(height), int(width), text(encoding), byte(big_endian.into()), int(step)];
    Message::new("/image", "sensor_msgs/Image", 1.0, "eye", &[body, vec![Field::Bytes(data.into())]])
}

pub fn compressed_image(format: &str, data: &[u8]) -> Message {
    Message::new(
        "/image",
        "sensor_msgs/CompressedImage",
        1.0,
        "eye",
        &[vec![text(format), Field::Bytes(data.into())]],
    )
}

pub const XYZ: [(&str, usize, u8); 3] = [("x", 0, 7), ("y", 4, 7), ("z", 8, 7)];

/// Each field is a name, an offset and a datatype.
pub fn cloud(fields: &[(&str, usize, u8)], sizes: [usize; 4], big_endian: bool, data: &[u8]) -> Message {
    let [width, height, point_step, row_step] = sizes.map(int);
    let list = fields.iter().flat_map(|&(name, at, datatype)| [text(name), int(at), byte(datatype), int(1)]);
    let end = vec![byte(big_endian.into()), point_step, row_step, Field::Bytes(data.into()), byte(0)];
    let body = [vec![height, width, int(fields.len())], list.collect(), end];
    Message::new("/points", "sensor_msgs/PointCloud2", 1.0, "lidar", &body)
}

/// A cloud of one point, and one with no return.
pub fn plain(frame: &str) -> Message {
    let data = [1.0, -2.0, 3.0, 0.0, 0.0, 0.0].map(f32::to_le_bytes);
    cloud(&XYZ, [2, 1, 12, 24], false, data.as_flattened()).in_frame(frame)
}

pub fn livox(points: &[[f32; 3]]) -> Message {
    let count = vec![int(points.len())];
    let points = points.iter().flat_map(|point| [vec![int(9)], floats(point), vec![byte(7); 3]].concat());
    let body = [doubles(&[1.0]), count.clone(), vec![byte(7); 4], count, points.collect()];
    Message::new("/livox/lidar", "livox_ros_driver2/CustomMsg", 1.0, "livox_frame", &body)
}

/// From an infrared sensor with these limits.
pub fn range(topic: &'static str, frame: &str, time: f64, limits: [f32; 2], range: f32) -> Message {
    let body = [vec![byte(1)], floats(&[0.1, limits[0], limits[1], range])];
    Message::new(topic, "sensor_msgs/Range", time, frame, &body)
}

pub fn odometry(time: f64, place: [f64; 7]) -> Message {
    odometry_of("/odom", "base_link", time, place)
}

pub fn odometry_of(topic: &'static str, body: &str, time: f64, place: [f64; 7]) -> Message {
    let body = [vec![text(body)], doubles(&place), doubles(&[0.0; 78])];
    Message::new(topic, "nav_msgs/Odometry", time, "odom", &body)
}

pub fn pose(topic: &'static str, time: f64, place: [f64; 7]) -> Message {
    Message::new(topic, "geometry_msgs/PoseStamped", time, "map", &[doubles(&place)])
}

pub fn pose_with_covariance(topic: &'static str, time: f64, place: [f64; 7]) -> Message {
    let body = [doubles(&place), doubles(&[0.0; 36])];
    Message::new(topic, "geometry_msgs/PoseWithCovarianceStamped", time, "map", &body)
}

pub fn fixed(parent: &str, child: &str, place: [f64; 7]) -> Message {
    transform("/tf_static", 0.0, parent, child, place)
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

/// Odometry each second along x, with a scan halfway between.
pub fn drive(seconds: u8) -> Vec<Message> {
    let second = |at: u8| {
        let (time, ranges) = (100.0 + f64::from(at), [1.0, 2.0, 3.0 + f32::from(at) / 64.0]);
        [scan("/scan", time + 0.5, -1.0, 1.0, &ranges), odometry(time + 1.0, place(f64::from(at) + 1.0, 0.0))]
    };
    std::iter::once(odometry(100.0, place(0.0, 0.0))).chain((0..seconds).flat_map(second)).collect()
}

fn counted(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&(bytes.as_ref().len() as u32).to_le_bytes(), bytes.as_ref()].concat()
}

impl Message {
    fn new(
        topic: &'static str,
        type_name: &'static str,
        time: f64,
        frame: &str,
        body: &[Vec<Field>],
    ) -> Self {
        Self { topic, type_name, time, fields: [header(time, frame), body.concat()].concat() }
    }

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
        let fields = [("op", &[5][..]), ("compression", method.as_bytes()), ("size", &size)];
        bag_record(&fields, &compress(method, &records))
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
    let database = database(&path, "PRAGMA page_size = 1024; BEGIN");
    for message in messages {
        insert(&database, messages.iter().position(|it| it.topic == message.topic).unwrap(), message, method);
    }
    database.execute_batch("COMMIT").unwrap();
    std::fs::read(path).unwrap()
}

/// An empty recording, whose tables are made after the statements in `setup`.
pub fn database(path: &Path, setup: &str) -> Connection {
    let database = Connection::open(path).unwrap();
    let tables =
        "CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT, serialization_format TEXT);
        CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB)";
    database.execute_batch(&format!("PRAGMA synchronous = OFF; {setup}; {tables}")).unwrap();
    database
}

pub fn insert(database: &Connection, topic_id: usize, message: &Message, method: &str) {
    let topic = (topic_id as i64, message.topic, message.ros2_type());
    database.execute("INSERT OR IGNORE INTO topics VALUES (?, ?, ?, 'cdr')", topic).unwrap();
    let row = (topic_id as i64, (message.time * 1e9) as i64, compress(method, &message.cdr(false)));
    database.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", row).unwrap();
}
