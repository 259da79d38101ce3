//! Tables and arrays with a row for each ping or scan.

use std::f64::consts::TAU;
use std::iter;
use std::path::Path;
use std::sync::Arc;

use crate::decode::npy::Array;
use crate::error::{Error, Notes, Placed, quoted};
use crate::frame::{Frame, FrameError, Scan, Waveform};
use crate::options::RunOptions;
use crate::paths::extension;
use crate::run::{Record, Run};
use crate::table::numbers::Numbers;

const ONE_A_ROW: &str = "give a row for each ping or scan, and a column for each sample or beam";

/// Names of columns that must not be read as samples. The empty name is the index column that pandas writes.
const NOT_SAMPLES: &str = ",time,timestamp,stamp,t,index,id,frame,ping,scan,x,y,z,heading,yaw,label";

struct Trace {
    place: String,
    time: Option<f64>,
    values: Vec<f32>,
}

#[derive(Clone, Copy)]
enum Kind {
    Ping { sample_rate: f64 },
    Scan { field_of_view: f64 },
}

pub fn open(path: &Path, options: &RunOptions) -> Result<Run, Error> {
    let (kind, max_width) = match (options.sample_rate, options.field_of_view) {
        (Some(sample_rate), None) => (Kind::Ping { sample_rate }, Waveform::MAX_SAMPLES),
        (None, Some(field_of_view)) if (1e-6..TAU + 1e-6).contains(&field_of_view.abs()) => {
            (Kind::Scan { field_of_view }, Scan::MAX_BEAMS)
        }
        (None, Some(angle)) => {
            return Err(Error::new(format!("the field of view is {:.1} degrees", angle.to_degrees()))
                .option_remedy("give up to 360, negative if the beams run clockwise"));
        }
        _ => {
            let remedy =
                "give either the option `sample_rate` for pings or the option `field_of_view` for scans";
            return Err(
                error!("the file does not say whether its rows are pings or scans").option_remedy(remedy)
            );
        }
    };
    let run = if extension(path) == "npy" {
        run_of(array(path, max_width)?, kind, path)
    } else {
        run_of(table(path)?, kind, path)
    };
    if let Some(angle) = options.field_of_view.map(f64::to_degrees).filter(|angle| angle.abs() < 6.3) {
        run.notes.add(format!(
            "warning: a field of view of {angle:.2} degrees looks like radians; if so, \
             give the option `field_of_view` {:.0} degrees",
            angle.to_degrees()
        ));
    }
    Ok(run)
}

fn array(path: &Path, max_width: usize) -> Result<impl Iterator<Item = Result<Trace, Error>> + use<>, Error> {
    let array = Array::open(path)?;
    let (height, width) = match *array.shape() {
        [width @ (2..)] => (1, width as usize),
        [height @ (1..), width @ (2..)] => (height as usize, width as usize),
        ref shape => bail!("the array's shape is {shape:?}", "{ONE_A_ROW}"),
    };
    ensure!(width <= max_width, "a row has {width} numbers; it may have {max_width}", "{ONE_A_ROW}");
    array.check_length()?;
    let rows = array.rows(height, width).enumerate();
    Ok(rows.map(|(row, values)| Ok(Trace { place: format!("row {row}"), time: None, values: values? })))
}

fn table(path: &Path) -> Result<impl Iterator<Item = Result<Trace, Error>> + use<>, Error> {
    let mut numbers = Numbers::open(path)?;
    let first = numbers.next().ok_or_else(|| error!("no row holds only numbers", "{ONE_A_ROW}"))??;
    let header = if numbers.header.len() == first.len() { &numbers.header[..] } else { &[] };
    let skipped = usize::from(header.first().is_some_and(|name| name == "time" || name == "timestamp"));
    let is_no_sample = |name: &&String| {
        name.split([' ', '(', '[']).next().is_some_and(|word| NOT_SAMPLES.split(',').any(|it| it == word))
            && !name.contains(|c: char| c.is_ascii_digit())
    };
    if let Some(name) = header[skipped..].iter().find(is_no_sample).map(|name| quoted(name)) {
        bail!(
            "the column {name} does not hold samples or ranges",
            "remove it; only the first column may be `time`, and poses go in a file for the option `poses`"
        );
    }
    if first.len() < skipped + 2 {
        return Err(error!("a row has only one value", "{ONE_A_ROW}").at_line(numbers.line()));
    }
    let mut first = Some(Ok(first));
    Ok(iter::from_fn(move || {
        Some(first.take().or_else(|| numbers.next())?.map(|row| Trace {
            place: format!("line {}", numbers.line()),
            time: row[..skipped].first().copied().filter(|time| time.is_finite()),
            values: row[skipped..].iter().map(|&value| value as f32).collect(),
        }))
    }))
}

fn run_of(
    traces: impl Iterator<Item = Result<Trace, Error>> + Send + 'static,
    kind: Kind,
    path: &Path,
) -> Run {
    let path: Arc<Path> = path.into();
    let records = traces.map(move |trace| {
        let Trace { place, time, values } = trace.in_file(&path)?;
        let path = Arc::clone(&path);
        Ok(Record::new(place.clone(), time, move || {
            kind.frame(values.clone()).map_err(|error| Error::from(error).at(&place).in_file(&path))
        }))
    });
    Run::new(records, Notes::default())
}

impl Kind {
    /// A partial scan is centred straight ahead and has a beam on each edge. A full circle starts straight
    /// ahead and ends one step before its start.
    fn frame(self, values: Vec<f32>) -> Result<Frame, FrameError> {
        let count = values.len() as f64;
        match self {
            Self::Ping { sample_rate } => Waveform::new(sample_rate, values).map(Frame::Waveform),
            Self::Scan { field_of_view: ring } if ring.abs() > TAU - 1e-6 => {
                Scan::new(0.0, ring / count, values).map(Frame::Scan)
            }
            Self::Scan { field_of_view: fan } => {
                Scan::new(-fan / 2.0, fan / (count - 1.0), values).map(Frame::Scan)
            }
        }
    }
}
