//! A trained model.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use nearmark::input::{self, Landmark, RunOptions, read_landmarks};
use nearmark::landmarks::{self, Edit, Evaluation, Scored};
use nearmark::report::{self, Picture};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use rayon::prelude::*;

use crate::convert::{Error, Result, lock, log, numbers, pose, share, to_python};
use crate::frames::Frame;
use crate::results::{Explanation, Fix, Report};
use crate::runs::{Records, RosFeed, Run, log_notes};
use crate::scorer::Scorer;
use crate::threads::parallel;

/// The frames of a batch that are worked on between two checks for Ctrl-C.
const BATCH: usize = 64;

#[pyclass(frozen, module = "nearmark")]
pub struct Model {
    pub model: landmarks::Model,
    reading: RunOptions,
    /// Each call borrows one, so threads share none and buffers are reused.
    scorers: Mutex<Vec<landmarks::Scorer>>,
}

impl From<landmarks::Model> for Model {
    fn from(model: landmarks::Model) -> Self {
        Self { reading: model.run_options(), model, scorers: Mutex::default() }
    }
}

/// A landmarks file, or a dictionary from names to poses.
pub fn listed(value: &Bound<PyAny>) -> Result<Vec<Landmark>> {
    if let Ok(path) = value.extract::<PathBuf>() {
        return Ok(read_landmarks(path)?);
    }
    let wrong = |_| Error::wrong_type("landmarks", "a path, or a dict from names to poses", value);
    let named = value.cast::<PyDict>().map_err(wrong)?.iter();
    named.map(|(name, at)| Ok(Landmark::new(name.extract::<String>()?, pose("landmarks", &at)?))).collect()
}

/// How a job takes its frames.
#[derive(Clone, Copy)]
struct Job {
    route: bool,
    /// `None` if it gives no poses.
    min_confidence: Option<f64>,
    /// Whether every score of a run must be exact, so that a large model's index is not used, except along a route.
    is_exact: bool,
}

impl Model {
    fn new_scorer(&self, Job { route, min_confidence, .. }: Job) -> landmarks::Scorer {
        let scorer = self.model.scorer().min_confidence(min_confidence.unwrap_or(0.0));
        if route { scorer.along_route() } else { scorer }
    }

    fn answer(
        &self,
        scorer: &mut landmarks::Scorer,
        frame: &Frame,
        job: Job,
    ) -> Result<(Vec<f32>, Option<landmarks::Fix>)> {
        let frame = frame.read(&self.reading)?;
        let fix = match job.min_confidence {
            Some(least) => scorer.locate(&frame)?.filter(|fix| fix.confidence >= least),
            None => scorer.score(&frame).map(|_| None)?,
        };
        Ok((scorer.scores().to_vec(), fix))
    }

    fn alone(&self, frame: &Frame, job: Job) -> Result<(Vec<f32>, Option<landmarks::Fix>)> {
        let spare = lock(&self.scorers).pop();
        let mut scorer = spare.unwrap_or_else(|| self.model.scorer().min_confidence(0.0));
        let answer = self.answer(&mut scorer, frame, job);
        lock(&self.scorers).push(scorer);
        answer
    }

    /// Gives `take` the scores and the pose of each frame of a run, or of any other iterable.
    fn each(
        &self,
        frames: &Bound<PyAny>,
        job: Job,
        mut take: impl FnMut(Vec<f32>, Option<landmarks::Fix>) + Send,
    ) -> Result<()> {
        let py = frames.py();
        if let Some(run) = Run::of(frames) {
            return parallel(py, |stop| {
                self.each_of_run(&run, job, stop, |_, scored| {
                    take(scored.scores, scored.fix);
                    Ok(())
                })
            });
        }
        let mut frames = frames
            .try_iter()
            .map_err(|_| Error::wrong_type("frames", "a frame, a run or an iterable of frames", frames))?;
        let mut along = job.route.then(|| self.new_scorer(job));
        loop {
            let batch = frames.by_ref().take(BATCH).map(|frame| Frame::of("frames", &frame?));
            let batch = batch.collect::<Result<Vec<_>>>()?;
            let answers: Result<Vec<_>> = parallel(py, |_| match &mut along {
                Some(scorer) => batch.iter().map(|frame| self.answer(scorer, frame, job)).collect(),
                None => batch.par_iter().map(|frame| self.alone(frame, job)).collect(),
            });
            answers?.into_iter().for_each(|(scores, fix)| take(scores, fix));
            py.check_signals()?;
            if batch.len() < BATCH {
                return Ok(());
            }
        }
    }

    fn each_of_run(
        &self,
        run: &Run,
        job: Job,
        stop: &AtomicBool,
        mut take: impl FnMut(&input::Run, Scored) -> Result<()>,
    ) -> Result<()> {
        let mut frames = self.model.score_run(run.open(self.reading.clone())?);
        frames = if job.route { frames.along_route() } else { frames };
        frames = if job.is_exact { frames } else { frames.top(1) };
        frames = job.min_confidence.into_iter().try_fold(frames, landmarks::ScoredRun::locating)?;
        while let Some(scored) = frames.next().transpose()? {
            if stop.load(Ordering::Relaxed) {
                return Ok(());
            }
            take(frames.run(), scored)?;
        }
        log_notes(frames.run())?;
        Python::attach(|py| log(py, frames.misfit()))
    }

    /// Refuses to give frame numbers as positions, unless they are asked for.
    fn check_locating(&self, frame_numbers: bool) -> Result<()> {
        self.model.check_locating()?;
        if !self.model.has_positions() && !frame_numbers {
            return Err(Error::value(
                "the model was trained with no poses, so it has no positions to give; train one with `poses`, or \
                 give `frame_numbers=True` to get the number of a training frame as `x`",
            ));
        }
        Ok(())
    }

    /// A job that gives poses if the model can.
    fn measuring(&self, route: bool) -> Job {
        Job {
            route,
            min_confidence: self
                .model
                .check_locating()
                .is_ok()
                .then_some(landmarks::Fix::DEFAULT_MIN_CONFIDENCE),
            is_exact: true,
        }
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Result<Self> {
        parallel(py, |_| Ok(landmarks::Model::load(path)?.into()))
    }

    #[staticmethod]
    fn from_bytes(py: Python, data: &[u8]) -> Result<Self> {
        parallel(py, |_| Ok(landmarks::Model::from_bytes(data)?.into()))
    }

    fn save(&self, py: Python, path: PathBuf) -> Result<()> {
        Ok(py.detach(|| self.model.save(path))?)
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &py.detach(|| self.model.to_bytes())?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Result<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>().getattr("from_bytes")?, (self.to_bytes(py)?,)))
    }

    fn __repr__(&self) -> String {
        format!("<nearmark.Model of a {}, with {} landmarks>", self.sensor(), self.model.landmarks().len())
    }

    #[getter]
    fn landmarks(&self) -> Vec<&str> {
        self.model.landmarks().iter().map(|landmark| landmark.name.as_str()).collect()
    }

    #[getter]
    fn poses(&self) -> Vec<Option<Vec<f64>>> {
        self.model
            .landmarks()
            .iter()
            .map(|landmark| landmark.pose.filter(|_| self.model.has_positions()).map(numbers))
            .collect()
    }

    #[getter]
    fn radius(&self) -> f64 {
        self.model.radius()
    }

    #[getter]
    fn is_from_map(&self) -> bool {
        self.model.is_from_map()
    }

    #[getter]
    fn sensor(&self) -> String {
        self.model.stage().sensor().to_string()
    }

    #[getter]
    fn config<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        to_python(py, &self.model.config())
    }

    #[getter]
    fn can_locate(&self) -> bool {
        self.check_locating(false).is_ok()
    }

    #[getter]
    fn axes(&self) -> &[usize] {
        self.model.axes()
    }

    #[pyo3(signature = (frames, *, route=false))]
    fn score<'py>(&self, frames: &Bound<'py, PyAny>, route: bool) -> Result<Bound<'py, PyAny>> {
        let (py, job) = (frames.py(), Job { route, min_confidence: None, is_exact: true });
        if let Ok(frame) = frames.extract::<Frame>() {
            return Ok(PyArray1::from_vec(py, py.detach(|| self.alone(&frame, job))?.0).into_any());
        }
        let (mut all, columns) = (Vec::new(), self.model.landmarks().len());
        self.each(frames, job, |scores, _| all.extend(scores))?;
        let rows = all.len() / columns;
        Ok(PyArray1::from_vec(py, all).reshape([rows, columns])?.into_any())
    }

    #[pyo3(signature = (frames, *, route=false, min_confidence=0.9, frame_numbers=false))]
    fn locate(
        &self,
        frames: &Bound<PyAny>,
        route: bool,
        min_confidence: f64,
        frame_numbers: bool,
    ) -> Result<Py<PyAny>> {
        self.check_locating(frame_numbers)?;
        let (py, job) = (
            frames.py(),
            Job { route, min_confidence: Some(share("min_confidence", min_confidence)?), is_exact: false },
        );
        if let Ok(frame) = frames.extract::<Frame>() {
            return Ok(py.detach(|| self.alone(&frame, job))?.1.map(Fix::from).into_py_any(py)?);
        }
        let mut fixes = Vec::new();
        self.each(frames, job, |_, fix| fixes.push(fix.map(Fix::from)))?;
        Ok(fixes.into_py_any(py)?)
    }

    #[pyo3(signature = (*, route=false, min_confidence=0.9, frame_numbers=false))]
    fn scorer(&self, route: bool, min_confidence: f64, frame_numbers: bool) -> Result<Scorer> {
        let scorer = self.new_scorer(Job {
            route,
            min_confidence: Some(share("min_confidence", min_confidence)?),
            is_exact: false,
        });
        Ok(Scorer {
            scorer: Mutex::new(scorer),
            reading: self.reading.clone(),
            refusal: self.check_locating(frame_numbers).err().map(PyErr::from),
        })
    }

    fn read(&self, run: &Bound<PyAny>) -> Result<Records> {
        let (py, run) = (run.py(), Run::required(run)?);
        py.detach(|| run.records(self.reading.clone()))
    }

    fn ros_feed(&self) -> RosFeed {
        RosFeed::new(&self.reading)
    }

    #[pyo3(signature = (frame, landmark=None))]
    fn explain(&self, frame: &Bound<PyAny>, landmark: Option<&str>) -> Result<Explanation> {
        let (py, frame) = (frame.py(), Frame::of("frame", frame)?);
        parallel(py, |_| {
            let frame = frame.read(&self.reading)?;
            let it = self.model.explain(&frame, landmark)?;
            let (landmark, svg) = (it.landmark().into(), Picture::of_explanation(&it)?.svg()?);
            let parts = it.parts().iter().map(|&(name, amount)| (name.into(), amount)).collect();
            Ok(Explanation { landmark, score: it.score(), raw: it.raw(), parts, svg })
        })
    }

    #[pyo3(signature = (run, *, route=false, tolerance=None, aligned=false))]
    fn evaluate<'py>(
        &self,
        run: &Bound<'py, PyAny>,
        route: bool,
        tolerance: Option<f64>,
        aligned: bool,
    ) -> Result<Bound<'py, PyAny>> {
        let (py, run, job) = (run.py(), Run::required(run)?, self.measuring(route));
        let mut evaluation = tolerance
            .into_iter()
            .try_fold(Evaluation::new(&self.model).aligned(aligned), Evaluation::tolerance)?;
        let add = |_: &input::Run, scored: Scored| {
            let Some(truth) = &scored.truth else { return Ok(()) };
            evaluation.add(truth, &scored.scores)?;
            Ok(job.min_confidence.map_or(Ok(()), |_| evaluation.add_fix(truth, scored.fix.as_ref()))?)
        };
        parallel(py, |stop| self.each_of_run(&run, job, stop, add))?;
        to_python(py, &evaluation.measures())
    }

    #[pyo3(signature = (run, *, route=false, aligned=false))]
    fn report(&self, run: &Bound<PyAny>, route: bool, aligned: bool) -> Result<Report> {
        let (py, run, job) = (run.py(), Run::required(run)?, self.measuring(route));
        parallel(py, |stop| {
            let (report, mut page) =
                (report::Report::new(Evaluation::new(&self.model).aligned(aligned)), Vec::new());
            let mut report = if job.min_confidence.is_some() { report.with_poses() } else { report };
            self.each_of_run(&run, job, stop, |run, scored| Ok(report.add(run.name(), scored)?))?;
            report.write_html(&mut page)?;
            Ok(Report { html: String::from_utf8(page).map_err(Error::value)? })
        })
    }

    #[pyo3(signature = (*, rename=None, remove=None, landmarks=None))]
    fn edit(
        &self,
        py: Python,
        rename: Option<BTreeMap<String, String>>,
        remove: Option<Vec<String>>,
        landmarks: Option<&Bound<PyAny>>,
    ) -> Result<Self> {
        let edit = remove.into_iter().flatten().fold(Edit::default(), Edit::remove);
        let edit = rename.into_iter().flatten().fold(edit, |edit, (old, new)| edit.rename(old, new));
        let edit = landmarks.map(listed).transpose()?.into_iter().flatten().fold(edit, Edit::place);
        parallel(py, |_| Ok(self.model.edit(&edit)?.into()))
    }

    fn export(&self) -> Self {
        self.model.export().into()
    }
}
