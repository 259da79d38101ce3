//! A stream of frames, whatever kind of file they come from.

use std::fmt;
use std::iter::Peekable;
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::{Error, Notes, Placed};
use crate::frame::Frame;
use crate::geo::LatLon;
use crate::pose::{Attitude, Pose};

/// Where a run's poses come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum PoseOrigin {
    /// The run has no poses.
    None,
    /// They are fixed to the site, so runs can be compared: from a manifest, a log, a pose file or a map.
    Given,
    /// They are odometry, which starts afresh in each run and drifts.
    Odometry,
}

/// Finds the pose of each frame while a run is read.
pub(crate) trait PoseMatcher: Send + Sync {
    fn pose_of(&mut self, record: &Record) -> Option<Pose>;

    /// Called after all `frames` are read. Fails if the poses cannot belong to this run, and warns if they may not.
    fn check(&self, frames: usize) -> Result<Option<String>, Error>;
}

/// Stands for latitudes and longitudes that a model has no origin for.
struct Unrelated {
    are_needed: bool,
}

impl PoseMatcher for Unrelated {
    fn pose_of(&mut self, _: &Record) -> Option<Pose> {
        None
    }

    fn check(&self, _: usize) -> Result<Option<String>, Error> {
        ensure!(
            !self.are_needed,
            "the poses are latitudes and longitudes, and those trained on were not, so nothing relates them",
            "give the poses of every run in the same way"
        );
        Ok(Some("ignored the latitudes and longitudes, as the runs trained on had no poses".into()))
    }
}

type Records = Peekable<Box<dyn Iterator<Item = Result<Record, Error>> + Send>>;

/// A sequence of frames, read as it is iterated.
///
/// Each error takes the place of one frame, and iteration can continue after it.
pub struct Run {
    pub(crate) name: String,
    /// The mutex only makes `Run` `Sync`. It is never locked, because all access is through `&mut self`.
    records: Mutex<Records>,
    next_index: usize,
    pub(crate) notes: Notes,
    pub(crate) matcher: Option<Box<dyn PoseMatcher>>,
    has_ended: bool,
    pub(crate) frame_count: Option<usize>,
    pub(crate) is_live: bool,
    /// If its scans are cast in an occupancy map, the distance between them.
    #[doc(hidden)]
    pub map_spacing: Option<f64>,
    /// Whether it was opened with `RunOptions::own_contrast`.
    #[doc(hidden)]
    pub own_contrast: bool,
    /// The topic of a ROS recording's frames, or the name of its ring, as `RunOptions::topic` takes it.
    #[doc(hidden)]
    pub topic: Option<String>,
    pub(crate) pose_origin: PoseOrigin,
    pub(crate) attitude: Attitude,
    /// The origin of the source's poses, if they were latitudes and longitudes, and that which they are carried to.
    pub(crate) geo: Option<LatLon>,
    carried_to: Option<LatLon>,
    /// The times at which it starts and ends, if they are known without reading it.
    pub(crate) span: Option<(f64, f64)>,
    /// Whether its times are those of photographs' tags, which its poses need not know of.
    pub(crate) has_tagged_times: bool,
}

impl Run {
    /// The frame count is known if `records` knows its length. Its errors must name their file.
    pub(crate) fn new(
        records: impl Iterator<Item = Result<Record, Error>> + Send + 'static,
        notes: Notes,
    ) -> Self {
        let (fewest, most) = records.size_hint();
        let frame_count = most.filter(|&most| most == fewest);
        let records: Box<dyn Iterator<Item = _> + Send> = Box::new(records);
        Self {
            name: String::new(),
            records: Mutex::new(records.peekable()),
            next_index: 0,
            notes,
            matcher: None,
            has_ended: false,
            frame_count,
            is_live: false,
            map_spacing: None,
            own_contrast: false,
            topic: None,
            pose_origin: PoseOrigin::None,
            attitude: Attitude::default(),
            geo: None,
            carried_to: None,
            span: None,
            has_tagged_times: false,
        }
    }

    fn records(&mut self) -> &mut Records {
        self.records.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Looks only at the first frame. If that frame cannot be read, the run is assumed to have times.
    pub(crate) fn has_times(&mut self) -> bool {
        !matches!(self.records().peek(), Some(Ok(Record { time: None, .. })))
    }

    /// The time of the frame that comes next, if it can be read and has one.
    pub(crate) fn next_time(&mut self) -> Option<f64> {
        self.records().peek()?.as_ref().ok()?.time
    }

    /// The path it was opened by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many frames the whole run has, if that is known without reading them.
    pub fn frame_count(&self) -> Option<usize> {
        self.frame_count
    }

    /// Whether frames come as they are taken, so that reading ahead would wait for them.
    pub fn is_live(&self) -> bool {
        self.is_live
    }

    /// Choices made and things skipped, for the user. Reading frames may add more at the end.
    pub fn notes(&self) -> Vec<String> {
        let remark = self.check_matcher().unwrap_or_else(|error| Some(error.to_string()));
        self.notes.lock().iter().cloned().chain(remark).collect()
    }

    /// Where the frames' poses come from.
    pub fn pose_origin(&self) -> PoseOrigin {
        self.pose_origin
    }

    /// How the source of the poses is turned apart from its heading. The default if it gives only headings.
    pub fn attitude(&self) -> Attitude {
        self.attitude
    }

    /// The point from which its poses are metres east and north, if they were given as latitudes and longitudes.
    pub fn geo_origin(&self) -> Option<LatLon> {
        self.geo.and(self.carried_to).or(self.geo)
    }

    /// Measures the poses that are still to come from another origin.
    #[doc(hidden)]
    pub fn measure_from(&mut self, origin: LatLon) {
        self.carried_to = Some(origin);
        if self.geo.is_none() && self.pose_origin == PoseOrigin::Given {
            self.notes.add(format!(
                "warning: the poses are not latitudes and longitudes, so they are taken as metres east and north of {origin}"
            ));
        }
    }

    /// Drops poses that are latitudes and longitudes, for a model that has none. If poses `are_needed`,
    /// [`check_poses`](Self::check_poses) says why there are none.
    #[doc(hidden)]
    pub fn forget_geo(&mut self, are_needed: bool) {
        if self.geo.take().is_some() {
            self.matcher = Some(Box::new(Unrelated { are_needed }));
            self.pose_origin = if are_needed { PoseOrigin::Given } else { PoseOrigin::None };
        }
    }

    /// After all frames are read, fails if the poses cannot belong to them, as when the clocks do not overlap.
    /// The [notes](Self::notes) then say the same.
    pub fn check_poses(&self) -> Result<(), Error> {
        self.check_matcher().map(drop).in_file(self.name.as_ref())
    }

    fn check_matcher(&self) -> Result<Option<String>, Error> {
        self.matcher.as_ref().filter(|_| self.has_ended).map_or(Ok(None), |it| it.check(self.next_index))
    }
}

impl Iterator for Run {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.records().next();
        self.has_ended = item.is_none();
        let mut item = item?;
        if let Ok(record) = &mut item {
            record.index = self.next_index;
            if let Some(matcher) = &mut self.matcher {
                record.pose = matcher.pose_of(record);
            }
            if let Some((from, to)) = self.geo.zip(self.carried_to) {
                record.pose = record.pose.map(|pose| from.carry(pose, to));
            }
        }
        self.next_index += 1;
        Some(item)
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Run {{ name: {:?}, frame_count: {:?}, .. }}", self.name, self.frame_count)
    }
}

/// One frame of a [`Run`], with what is known about it.
///
/// Cheap to make. The work is in [`decode`](Self::decode), which any thread may call.
#[derive(Clone)]
pub struct Record {
    pub(crate) index: usize,
    pub(crate) source: String,
    pub(crate) time: Option<f64>,
    pub(crate) pose: Option<Pose>,
    pub(crate) odometry: Option<Pose>,
    pub(crate) labels: Option<Vec<(String, f64)>>,
    decode: Arc<dyn Fn() -> Result<Frame, Error> + Send + Sync>,
}

impl Record {
    /// The errors of `decode` must name their file. The run sets the index.
    pub(crate) fn new(
        source: String,
        time: Option<f64>,
        decode: impl Fn() -> Result<Frame, Error> + Send + Sync + 'static,
    ) -> Self {
        Self { index: 0, source, time, pose: None, odometry: None, labels: None, decode: Arc::new(decode) }
    }

    /// A frame that is decoded already.
    pub(crate) fn holding(source: String, time: Option<f64>, frame: Frame) -> Self {
        Self::new(source, time, move || Ok(frame.clone()))
    }

    /// The frame's number in its run, from 0. A frame that could not be read keeps its number.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Where in the run it came from: a file's name, or a line of a log.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Seconds, on the run's own clock.
    pub fn time(&self) -> Option<f64> {
        self.time
    }

    /// Where it was taken.
    pub fn pose(&self) -> Option<Pose> {
        self.pose
    }

    /// The robot's odometry when it was taken. It is never a pose on a map, so it starts anywhere and drifts.
    pub fn odometry(&self) -> Option<Pose> {
        self.odometry
    }

    /// Landmark names with the frame's nearness to each, if the run is labelled. Unlisted ones are 0.
    pub fn labels(&self) -> Option<&[(String, f64)]> {
        self.labels.as_deref()
    }

    /// Reads and decodes the frame, afresh on each call.
    pub fn decode(&self) -> Result<Frame, Error> {
        (self.decode)()
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Record {{ index: {}, source: {:?}, .. }}", self.index, self.source)
    }
}
