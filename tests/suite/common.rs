//! Running the command, and making small simulated runs.

use std::f64::consts::PI;
use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};

use nearmark::input::{Frame, Image, Pose, Sensor};
use nearmark::landmarks::{Evaluation, Measures, Model, TrainOptions, Trainer, Truth};
use nearmark::simulate::World;

pub const SENSORS: [Sensor; 4] = [Sensor::Camera, Sensor::Sonar, Sensor::Laser, Sensor::Lidar];
pub const LAP_FRAMES: usize = 80;

/// The values of `extract.rule` that a sensor has.
pub fn rules(sensor: Sensor) -> &'static [&'static str] {
    if sensor == Sensor::Lidar { &["tuned"] } else { &["tuned", "literal"] }
}

pub fn world() -> World {
    World::new(1, 20.0).unwrap()
}

pub fn sense(world: &World, sensor: Sensor, pose: Pose, seed: u64) -> Frame {
    match sensor {
        Sensor::Camera => Frame::Image(world.image(pose, 64, 36, seed).unwrap()),
        Sensor::Sonar => Frame::Waveform(world.echo(pose, seed).unwrap()),
        Sensor::Lidar => Frame::Cloud(world.cloud(pose, 16, 120, seed).unwrap()),
        _ => Frame::Scan(world.scan(pose, 181, PI, seed).unwrap()),
    }
}

/// Makes each value once for all tests. Tests that need the same one wait for it, and others go on.
struct Shared<K, V>(Mutex<Vec<(K, Arc<OnceLock<V>>)>>);

impl<K: PartialEq, V: Clone> Shared<K, V> {
    const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let mut values = self.0.lock().unwrap();
        let at = values.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
            values.push((key, Arc::default()));
            values.len() - 1
        });
        let value = Arc::clone(&values[at].1);
        drop(values);
        value.get_or_init(make).clone()
    }
}

/// Once round [`world`], in memory. Each seed takes a slightly different path.
pub fn lap(sensor: Sensor, seed: u64) -> Vec<(Frame, Pose)> {
    static LAPS: Shared<(Sensor, u64), Vec<(Frame, Pose)>> = Shared::new();
    LAPS.get((sensor, seed), || {
        let world = world();
        let frame = |(pose, at)| (sense(&world, sensor, pose, 1000 * seed + at), pose);
        world.lap(LAP_FRAMES, seed).into_iter().zip(0..).map(frame).collect()
    })
}

/// A stretch of a camera's 240-frame lap, in pictures large enough to tell rooms apart.
pub fn camera_stretch(world: &World, seed: u64, frames: Range<usize>) -> Vec<(Frame, Pose)> {
    let see = |&pose| (Frame::Image(world.image(pose, 256, 144, seed).unwrap()), pose);
    world.lap(240, seed)[frames].iter().map(see).collect()
}

/// A picture with each pixel scaled by `light`, and then given noise of up to so many gray levels.
pub fn noisy(frame: &Frame, light: f32, noise: u8, rng: &mut fastrand::Rng) -> Frame {
    let Frame::Image(image) = frame else { panic!() };
    let pixels =
        image.pixels().iter().map(|&it| ((light * f32::from(it)) as u8).saturating_add(rng.u8(..=noise)));
    Frame::Image(Image::gray(image.width(), image.height(), pixels.collect()).unwrap())
}

/// Trained on the first lap, with no config.
pub fn usual_model(sensor: Sensor) -> Model {
    static MODELS: Shared<Sensor, Model> = Shared::new();
    MODELS.get(sensor, || train(options(""), &lap(sensor, 1)))
}

pub fn options(config: &str) -> TrainOptions {
    let mut config: nearmark::landmarks::Config = toml::from_str(config).unwrap();
    // Fitting trains several times over, so only the tests of it ask for it.
    config.learner.fit.get_or_insert(false);
    TrainOptions::default().radius(2.0).config(config)
}

pub fn train_with(mut trainer: Trainer, frames: &[(Frame, Pose)]) -> Model {
    frames.iter().for_each(|(frame, pose)| trainer.add_frame(frame, Truth::Pose(*pose)).unwrap());
    trainer.train(|_| {}).unwrap().model
}

pub fn train(options: TrainOptions, frames: &[(Frame, Pose)]) -> Model {
    train_with(Trainer::new(options).unwrap(), frames)
}

pub fn measure(model: &Model, frames: &[(Frame, Pose)]) -> Measures {
    let (mut scorer, mut evaluation) = (model.scorer(), Evaluation::new(model));
    for (frame, pose) in frames {
        evaluation.add(&Truth::Pose(*pose), scorer.score(frame).unwrap()).unwrap();
    }
    evaluation.measures()
}

pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[track_caller]
/// Where the bytes of a model's section are.
pub fn section(model: &[u8], name: &str) -> Range<usize> {
    let header = format!("{name:\0<12}");
    let start = model.windows(12).position(|it| it == header.as_bytes()).unwrap() + 24;
    start..start + u64::from_le_bytes(model[start - 8..start].try_into().unwrap()) as usize
}

/// Holds the output of `score --matrix` to a fixture of it.
pub fn assert_scores(found: &str, recorded: &str) {
    let cells = |text: &str| {
        Vec::from_iter(table(text)[1..].iter().flat_map(|row| &row[4..]).map(|it| it.parse::<f64>().unwrap()))
    };
    let (found, expected) = (cells(found), cells(&String::from_utf8(fixture(recorded)).unwrap()));
    assert!(expected.iter().any(|&score| score > 0.05) && found.len() == expected.len(), "{recorded}");
    assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 0.005), "{recorded}");
}

pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "no {part:?} in: {text}");
}

/// The fields of each row, the header first.
pub fn table(text: &str) -> Vec<Vec<String>> {
    let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    reader.into_records().map(|row| row.unwrap().iter().map(String::from).collect()).collect()
}

/// A temporary folder in which the command runs. Command lines are split at spaces.
pub struct Site(tempfile::TempDir);

impl Site {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With laser runs `a/run.log` and `b/run.log`, and `m.nearmark` trained on the first.
    pub fn trained() -> Self {
        let site = Self::new();
        site.record("a", Sensor::Laser, LAP_FRAMES, 1);
        site.record("b", Sensor::Laser, LAP_FRAMES, 2);
        static MODEL: OnceLock<Vec<u8>> = OnceLock::new();
        let model = MODEL.get_or_init(|| {
            site.ok("train a/run.log --radius 2 -o m.nearmark");
            site.read("m.nearmark")
        });
        site.write("m.nearmark", model);
        site
    }

    /// With the released laser model as `m`, and a run for it as `run.log`.
    pub fn with_released_model() -> Self {
        let site = Self::new();
        site.write("m", fixture("models/1/laser-full.nearmark"));
        site.write("run.log", fixture("laser-test.log"));
        site
    }

    /// Writes a lap of [`world`]: `dir/run.log` for a laser, and otherwise `dir/run.csv` with its frames.
    pub fn record(&self, dir: &str, sensor: Sensor, frames: usize, seed: u64) -> Vec<Pose> {
        let world = world();
        let poses = world.lap(frames, seed);
        crate::record::record(&world, &self.path(dir), sensor, &poses, seed).unwrap();
        poses
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nearmark"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    /// Standard output and standard error of a command that must exit with `code`.
    #[track_caller]
    pub fn exits(&self, code: i32, line: &str) -> (String, String) {
        let done = self.command(line).output().unwrap();
        let [out, err] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(done.status.code(), Some(code), "nearmark {line}\n{err}");
        (out, err)
    }

    /// Standard output of a command that must succeed.
    #[track_caller]
    pub fn feed(&self, line: &str, input: &str) -> String {
        self.write("input", input);
        let done =
            self.command(line).stdin(std::fs::File::open(self.path("input")).unwrap()).output().unwrap();
        let said = String::from_utf8(done.stderr).unwrap();
        assert!(done.status.success(), "{line}: {said}");
        said
    }

    pub fn ok(&self, line: &str) -> String {
        self.exits(0, line).0
    }

    /// Standard error of a command that must fail.
    #[track_caller]
    pub fn fails(&self, line: &str) -> String {
        self.exits(1, line).1
    }
}
