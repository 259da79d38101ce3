//! Writes a ROS 2 recording of `/scan` and `/pose`, as MCAP.

use std::collections::BTreeMap;
use std::io::Cursor;

use crate::input::Scan;
use mcap::records::MessageHeader;
use mcap::{McapResult, WriteOptions, Writer};

const LITTLE_ENDIAN_CDR: [u8; 4] = [0, 1, 0, 0];

/// Metres: nearer than any wall, and past the simulated laser's reach.
const RANGE_LIMITS: [f32; 2] = [0.02, 20.0];

struct Topic {
    id: u16,
    name: &'static str,
    frame: &'static str,
    /// The message's type and those that it holds, with their fields. Other tools need these to read it.
    types: &'static [(&'static str, &'static str)],
}

const STAMP: (&str, &str) = ("std_msgs/Header", "builtin_interfaces/Time stamp\nstring frame_id");
const TIME: (&str, &str) = ("builtin_interfaces/Time", "int32 sec\nuint32 nanosec");

const SCAN: Topic = Topic {
    id: 1,
    name: "/scan",
    frame: "laser",
    types: &[
        (
            "sensor_msgs/msg/LaserScan",
            "std_msgs/Header header\nfloat32 angle_min\nfloat32 angle_max\nfloat32 angle_increment\n\
             float32 time_increment\nfloat32 scan_time\nfloat32 range_min\nfloat32 range_max\n\
             float32[] ranges\nfloat32[] intensities",
        ),
        STAMP,
        TIME,
    ],
};

const POSE: Topic = Topic {
    id: 2,
    name: "/pose",
    frame: "map",
    types: &[
        ("geometry_msgs/msg/PoseStamped", "std_msgs/Header header\ngeometry_msgs/Pose pose"),
        ("geometry_msgs/Pose", "geometry_msgs/Point position\ngeometry_msgs/Quaternion orientation"),
        ("geometry_msgs/Point", "float64 x\nfloat64 y\nfloat64 z"),
        ("geometry_msgs/Quaternion", "float64 x\nfloat64 y\nfloat64 z\nfloat64 w"),
        STAMP,
        TIME,
    ],
};

pub struct Mcap(Writer<Cursor<Vec<u8>>>);

impl Mcap {
    pub fn new() -> McapResult<Self> {
        let options = WriteOptions::new().profile("ros2").library("nearmark").compression(None);
        let mut file = options.create(Cursor::default())?;
        for Topic { id, name, types, .. } in [SCAN, POSE] {
            let (type_name, fields) = types[0];
            let held =
                types[1..].iter().map(|(name, fields)| format!("\n{:=<80}\nMSG: {name}\n{fields}", ""));
            let definition = fields.to_owned() + &held.collect::<String>();
            let schema = file.add_schema(type_name, "ros2msg", definition.as_bytes())?;
            file.add_channel_with_id(id, schema, name, "cdr", &BTreeMap::new())?;
        }
        Ok(Self(file))
    }

    pub fn add_scan(&mut self, time: f64, scan: &Scan) -> McapResult<()> {
        let (first, step, beams) = (scan.first_bearing(), scan.bearing_step(), scan.ranges().len());
        let angles_and_times = [first, first + step * (beams - 1) as f64, step, 0.0, 0.0].map(|it| it as f32);
        let mut fields: Vec<u8> =
            angles_and_times.iter().chain(&RANGE_LIMITS).flat_map(|it| it.to_le_bytes()).collect();
        fields.extend((beams as u32).to_le_bytes());
        fields.extend(scan.ranges().iter().flat_map(|range| range.to_le_bytes()));
        let intensities = 0_u32;
        fields.extend(intensities.to_le_bytes());
        self.message(&SCAN, time, &fields, size_of::<f32>())
    }

    pub fn add_pose(&mut self, time: f64, position: [f64; 3], quaternion: [f64; 4]) -> McapResult<()> {
        let fields: Vec<u8> = position.iter().chain(&quaternion).flat_map(|it| it.to_le_bytes()).collect();
        self.message(&POSE, time, &fields, size_of::<f64>())
    }

    pub fn finish(mut self) -> McapResult<Vec<u8>> {
        self.0.finish()?;
        Ok(self.0.into_inner().into_inner())
    }

    /// Puts a stamp before the fields, the first of which has this alignment.
    fn message(&mut self, topic: &Topic, time: f64, fields: &[u8], alignment: usize) -> McapResult<()> {
        let nanoseconds = (time * 1e3).round() as u64 * 1_000_000;
        let stamp =
            [nanoseconds / 1_000_000_000, nanoseconds % 1_000_000_000].map(|it| (it as u32).to_le_bytes());
        let mut header = [stamp.as_flattened(), &text(&format!("{}\0", topic.frame))].concat();
        header.resize(header.len().next_multiple_of(alignment), 0);
        let about = MessageHeader {
            channel_id: topic.id,
            sequence: 0,
            log_time: nanoseconds,
            publish_time: nanoseconds,
        };
        self.0.write_to_known_channel(&about, &[&LITTLE_ENDIAN_CDR[..], &header, fields].concat())
    }
}

fn text(text: &str) -> Vec<u8> {
    [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()
}
