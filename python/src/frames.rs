//! Frames from numpy arrays.

use std::borrow::Cow;
use std::sync::Arc;

use nearmark::input::{self, RunOptions, Samples};
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyType;
use serde::{Deserialize, Serialize};

use crate::convert::{Error, Result};
use crate::pickle::{self, Reduced};

/// An image that is not plain gray stays as it is until it meets a model, which says how to read it.
enum Content {
    Ready(input::Frame),
    Image { width: usize, height: usize, pixels: Pixels },
}

#[derive(Clone, Serialize, Deserialize)]
enum Pixels {
    U8(Vec<u8>),
    U16(Vec<u16>),
    F32(Vec<f32>),
}

/// A frame in a pickle. It is checked again as it is read.
#[derive(Serialize, Deserialize)]
enum Saved {
    Unread(usize, usize, Pixels),
    Gray(usize, usize, Vec<u8>),
    Rgb(usize, usize, Vec<u8>),
    Scan(f64, f64, Vec<f32>),
    Waveform(f64, Vec<Vec<f32>>),
    Cloud(Vec<[f32; 3]>),
}

impl Saved {
    fn of(content: &Content) -> Result<Self> {
        Ok(match content {
            Content::Image { width, height, pixels } => Self::Unread(*width, *height, pixels.clone()),
            Content::Ready(input::Frame::Image(it)) if it.channels() == [it.pixels(); 3] => {
                Self::Gray(it.width(), it.height(), it.pixels().into())
            }
            Content::Ready(input::Frame::Image(it)) => {
                let samples = (0..it.pixels().len()).flat_map(|at| it.channels().map(|plane| plane[at]));
                Self::Rgb(it.width(), it.height(), samples.collect())
            }
            Content::Ready(input::Frame::Scan(it)) => {
                Self::Scan(it.first_bearing(), it.bearing_step(), it.ranges().into())
            }
            Content::Ready(input::Frame::Waveform(it)) => {
                Self::Waveform(it.sample_rate(), it.channels().map(Vec::from).collect())
            }
            Content::Ready(input::Frame::Cloud(it)) => Self::Cloud(it.points().into()),
        })
    }

    fn frame(self) -> Result<Frame> {
        Ok(Frame::new(match self {
            Self::Unread(width, height, pixels) => {
                return Ok(Frame(Arc::new(Content::Image { width, height, pixels })));
            }
            Self::Gray(width, height, it) => input::Frame::Image(input::Image::gray(width, height, it)?),
            Self::Rgb(width, height, it) => input::Frame::Image(input::Image::rgb(width, height, &it)?),
            Self::Scan(first, step, it) => input::Frame::Scan(input::Scan::new(first, step, it)?),
            Self::Waveform(rate, it) => input::Frame::Waveform(input::Waveform::with_channels(rate, it)?),
            Self::Cloud(it) => input::Frame::Cloud(input::Cloud::new(it)?),
        }))
    }
}

#[pyclass(frozen, subclass, from_py_object, module = "nearmark")]
#[derive(Clone)]
pub struct Frame(Arc<Content>);

impl Frame {
    pub fn new(frame: input::Frame) -> Self {
        Self(Arc::new(Content::Ready(frame)))
    }

    pub fn of(argument: &str, value: &Bound<PyAny>) -> Result<Self> {
        let wanted = "a nearmark.Image, Scan, Waveform or Cloud";
        value.extract().map_err(|_| Error::wrong_type(argument, wanted, value))
    }

    pub fn read(&self, options: &RunOptions) -> Result<Cow<'_, input::Frame>> {
        let (width, height, samples) = match &*self.0 {
            Content::Ready(frame) => return Ok(Cow::Borrowed(frame)),
            Content::Image { width, height, pixels: Pixels::U8(it) } => (width, height, Samples::U8(it)),
            Content::Image { width, height, pixels: Pixels::U16(it) } => (width, height, Samples::U16(it)),
            Content::Image { width, height, pixels: Pixels::F32(it) } => (width, height, Samples::F32(it)),
        };
        Ok(Cow::Owned(input::Frame::Image(input::Image::from_samples(*width, *height, samples, options)?)))
    }
}

#[pymethods]
impl Frame {
    fn __reduce__<'py>(this: &Bound<'py, Self>) -> Reduced<'py> {
        pickle::reduce(this.get_type(), &Saved::of(&this.get().0)?)
    }

    #[classmethod]
    fn _restore(class: &Bound<PyType>, data: &[u8]) -> Result<Py<PyAny>> {
        let (py, frame) = (class.py(), PyClassInitializer::from(pickle::from_bytes::<Saved>(data)?.frame()?));
        Ok(match class.name()?.to_str()? {
            "Image" => Py::new(py, frame.add_subclass(Image))?.into_any(),
            "Scan" => Py::new(py, frame.add_subclass(Scan))?.into_any(),
            "Waveform" => Py::new(py, frame.add_subclass(Waveform))?.into_any(),
            "Cloud" => Py::new(py, frame.add_subclass(Cloud))?.into_any(),
            _ => Py::new(py, frame)?.into_any(),
        })
    }

    #[getter]
    fn sensor(&self) -> String {
        match &*self.0 {
            Content::Ready(frame) => frame.sensor().to_string(),
            Content::Image { .. } => input::Sensor::Camera.to_string(),
        }
    }

    fn to_numpy<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        fn array<'py, T: Element>(
            py: Python<'py>,
            values: &[T],
            shape: &[usize],
        ) -> Result<Bound<'py, PyAny>> {
            Ok(PyArray1::from_slice(py, values).reshape(shape)?.into_any())
        }
        match &*self.read(&RunOptions::default().own_contrast(true))? {
            input::Frame::Image(image) => array(py, image.pixels(), &[image.height(), image.width()]),
            input::Frame::Scan(scan) => array(py, scan.ranges(), &[scan.ranges().len()]),
            input::Frame::Cloud(cloud) => {
                array(py, cloud.points().as_flattened(), &[cloud.points().len(), 3])
            }
            input::Frame::Waveform(ping) => array(
                py,
                &Vec::from_iter(ping.channels()).concat(),
                &[ping.channels().len(), ping.samples().len()],
            ),
        }
    }
}

/// The values of any array of real numbers as this type, last axis fastest, and its shape.
pub fn values<T: Element + Copy>(argument: &str, value: &Bound<PyAny>) -> Result<(Vec<T>, Vec<usize>)> {
    if value.hasattr("mask")? && value.is_instance_of::<numpy::PyUntypedArray>() {
        return Err(Error::wrong_type(argument, "a plain array, such as `filled(nan)` gives", value));
    }
    let copied = |array: PyReadonlyArrayDyn<T>| {
        Some((array.as_slice().ok().filter(|_| array.is_c_contiguous())?.to_vec(), array.shape().to_vec()))
    };
    if let Some(copy) = value.extract().ok().and_then(copied) {
        return Ok(copy);
    }
    let (py, wrong) = (value.py(), || Error::wrong_type(argument, "an array of real numbers", value));
    let array = py.import("numpy")?.call_method1("asarray", (value,))?;
    if !"buif".contains(&array.getattr("dtype")?.getattr("kind")?.extract::<String>()?) {
        return Err(wrong());
    }
    array.call_method1("astype", (T::get_dtype(py), "C"))?.extract().ok().and_then(copied).ok_or_else(wrong)
}

pub fn wrong_shape(argument: &str, wanted: &str, shape: &[usize]) -> Error {
    Error::value(format_args!("`{argument}` must have the shape {wanted}, not {shape:?}"))
}

/// numpy's letter for the type of the pixels. Other integers count as bytes or words if they fit in them.
fn depth(array: &Bound<PyAny>) -> PyResult<char> {
    let letter = array.getattr("dtype")?.getattr("char")?.extract()?;
    if !"bhiIlLqQ".contains(letter) || array.getattr("size")?.eq(0)? || array.call_method0("min")?.lt(0)? {
        return Ok(letter);
    }
    let brightest = array.call_method0("max")?.extract::<u64>()?;
    Ok([('B', 0xFF), ('H', 0xFFFF)].into_iter().find(|it| brightest <= it.1).map_or(letter, |it| it.0))
}

#[pyclass(frozen, extends = Frame, module = "nearmark")]
pub struct Image;

#[pymethods]
impl Image {
    #[new]
    fn new(pixels: &Bound<PyAny>) -> Result<PyClassInitializer<Self>> {
        let array = match pixels.is_instance_of::<numpy::PyUntypedArray>() {
            true => pixels.clone(),
            false => pixels.py().import("numpy")?.call_method1("asarray", (pixels,))?,
        };
        let (pixels, shape) = match depth(&array)? {
            'B' => values("pixels", &array).map(|(values, shape)| (Pixels::U8(values), shape))?,
            'H' => values("pixels", &array).map(|(values, shape)| (Pixels::U16(values), shape))?,
            _ => values("pixels", &array).map(|(values, shape)| (Pixels::F32(values), shape))?,
        };
        let frame = match (pixels, &shape[..]) {
            (Pixels::U8(gray), &[height, width] | &[height, width, 1]) => {
                Frame::new(input::Frame::Image(input::Image::gray(width, height, gray)?))
            }
            (pixels, &[height @ (1..), width @ (1..)] | &[height @ (1..), width @ (1..), 1..=4]) => {
                Frame(Arc::new(Content::Image { width, height, pixels }))
            }
            _ => {
                return Err(wrong_shape(
                    "pixels",
                    "(rows, columns) or (rows, columns, 1 to 4 channels)",
                    &shape,
                ));
            }
        };
        Ok(PyClassInitializer::from(frame).add_subclass(Self))
    }
}

#[pyclass(frozen, extends = Frame, module = "nearmark")]
pub struct Scan;

#[pymethods]
impl Scan {
    #[new]
    fn new(ranges: &Bound<PyAny>, first_bearing: f64, bearing_step: f64) -> Result<PyClassInitializer<Self>> {
        let (ranges, shape) = values("ranges", ranges)?;
        if shape.len() != 1 {
            return Err(wrong_shape("ranges", "(beams,)", &shape));
        }
        let scan = input::Scan::new(first_bearing, bearing_step, ranges)?;
        Ok(PyClassInitializer::from(Frame::new(input::Frame::Scan(scan))).add_subclass(Self))
    }
}

#[pyclass(frozen, extends = Frame, module = "nearmark")]
pub struct Waveform;

#[pymethods]
impl Waveform {
    #[new]
    fn new(samples: &Bound<PyAny>, sample_rate: f64) -> Result<PyClassInitializer<Self>> {
        let (samples, shape) = values::<f32>("samples", samples)?;
        // Sound libraries disagree on the order of the axes, and a ping has more samples than channels.
        let channels = match shape[..] {
            [_] => vec![samples],
            [count @ (1..), length] if count <= length => samples.chunks(length).map(Vec::from).collect(),
            [_, count] => {
                (0..count).map(|at| samples.iter().skip(at).step_by(count).copied().collect()).collect()
            }
            _ => {
                return Err(wrong_shape(
                    "samples",
                    "(samples,), (channels, samples) or (samples, channels)",
                    &shape,
                ));
            }
        };
        let ping = input::Waveform::with_channels(sample_rate, channels)?;
        Ok(PyClassInitializer::from(Frame::new(input::Frame::Waveform(ping))).add_subclass(Self))
    }
}

#[pyclass(frozen, extends = Frame, module = "nearmark")]
pub struct Cloud;

#[pymethods]
impl Cloud {
    #[new]
    fn new(points: &Bound<PyAny>) -> Result<PyClassInitializer<Self>> {
        let (values, shape) = values::<f32>("points", points)?;
        let [_, columns @ 3..=4] = shape[..] else {
            return Err(wrong_shape("points", "(points, 3 or 4)", &shape));
        };
        let cloud =
            input::Cloud::new(values.chunks(columns).map(|point| [point[0], point[1], point[2]]).collect())?;
        Ok(PyClassInitializer::from(Frame::new(input::Frame::Cloud(cloud))).add_subclass(Self))
    }
}
