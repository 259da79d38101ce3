//! `nearmark train`

mod online;

use std::path::PathBuf;

use crate::input::{LatLon, Run, read_landmarks_about};
use crate::landmarks::{Config, Mapper, Model, Progress, TrainOptions, Trainer};

use super::console::{self, Bar};
use super::output::{Kind, Outcome, Outputs};
use super::reading::{self, Source, given};
use super::{config, stop, values};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  nearmark train monday.bag --topic /scan -o site.nearmark
  nearmark train monday/ --poses monday.tum --radius 2 -o site.nearmark
  nearmark train walk.mp4 --poses track.gpx -o site.nearmark
  nearmark train monday.wav --ping-period auto --poses monday.csv -o site.nearmark
  nearmark train - --radius 2 --save-every 60 -o site.nearmark")]
pub struct Args {
    /// Runs of one sensor: bags, videos, folders of frames, manifests, laser logs, long recordings, or a ROS map.yaml
    #[arg(value_name = "RUN", required_unless_present = "resume")]
    runs: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// A table of landmarks: name, and x, y, z and heading as available, or latitude and longitude
    #[arg(long, value_name = "FILE", conflicts_with = "every")]
    landmarks: Option<PathBuf>,
    /// Place a landmark every so far along the runs [default: half the radius]
    #[arg(long, value_name = "DISTANCE", value_parser = values::size)]
    every: Option<f64>,
    /// The distance at which nearness falls to 0 [default: chosen from the runs]
    #[arg(long, value_name = "R", value_parser = values::size)]
    radius: Option<f64>,
    /// The difference of heading at which nearness falls to 0, or inf [default: 90, and inf for a 360° scan]
    #[arg(long, value_name = "DEGREES", value_parser = values::limit)]
    turn: Option<f64>,
    /// Go on from this model, keeping its landmarks, and its config unless --config gives another
    #[arg(long, value_name = "MODEL")]
    resume: Option<PathBuf>,
    /// A second run, on which to choose settings and measure accuracy; its --poses come last
    #[arg(long, value_name = "RUN")]
    validate: Option<PathBuf>,
    /// Learn each frame as it comes, and replace the model this often. The run may be - for standard input
    #[arg(long, value_name = "SECONDS", value_parser = values::size, conflicts_with = "validate", requires = "runs")]
    save_every: Option<f64>,
    /// A TOML file of settings for extraction and learning
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Seeds the order in which frames are learned
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    #[command(flatten)]
    reading: reading::Args,
}

pub fn run(mut args: Args) -> anyhow::Result<()> {
    let inputs = args.runs.iter().chain(&args.landmarks).chain(&args.config).chain(&args.validate);
    let mut outputs = Outputs::new(inputs.chain(args.reading.files()));
    let mut output = outputs.add(&args.output, Kind::Model)?.claim(args.resume.as_ref())?;
    let earlier = args.resume.as_ref().map(Model::load).transpose()?;
    earlier.iter().for_each(|model| args.reading.follow(model));
    let config = args.config(earlier.as_ref())?;
    let sources = args.reading.sources(&[&args.runs, args.validate.as_slice()].concat())?;
    let (training, validation) = sources.split_at(args.runs.len());
    // Landmarks in latitude and longitude are measured from the origin that the first run sets.
    let mut runs = training.iter().map(Source::open);
    let first = runs.next().transpose()?;
    let origin = earlier.as_ref().map_or(first.as_ref().and_then(Run::geo_origin), Model::geo_origin);
    let runs = first.map(Ok).into_iter().chain(runs);
    let options = given(args.options(origin)?, config, TrainOptions::config);
    if let Some(seconds) = args.save_every {
        let mapper = match &earlier {
            Some(model) => Mapper::resume(model, options)?,
            None => Mapper::new(options)?,
        };
        return online::learn(mapper, runs.collect::<Result<_, _>>()?, output, seconds);
    }
    let mut trainer = match &earlier {
        Some(model) => Trainer::resume(model, options)?,
        None => Trainer::new(options)?,
    };
    let bar = Bar::new();
    let show = |progress: Progress| bar.show(progress.task, progress.done, progress.total);
    let mut fault = None;
    for run in runs {
        let run = run?;
        let is_live = run.is_live();
        let read = trainer.add_run(run, show);
        if is_live && read.is_err() {
            // A drive cannot be repeated, so the frames before its fault are learned.
            trainer.end_run();
            fault = fault.or(Some(read).filter(stop::is_whole).and_then(Result::err));
        } else {
            read?;
        }
    }
    for source in validation {
        trainer.add_validation_run(source.open()?, show)?;
    }
    let trained = trainer.train(show).map_err(|error| fault.take().unwrap_or(error))?;
    drop(bar);
    output.save_model(&trained.model, Outcome::failed_if(fault.is_some()))?;
    trained.notes.iter().for_each(console::say);
    console::say(format_args!("wrote {}", output.path.display()));
    fault.map_or(Ok(()), |error| Err(error.into()))
}

impl Args {
    /// `None` keeps the earlier model's. Settles the channel, so that the one read is the one stored.
    fn config(&mut self, earlier: Option<&Model>) -> anyhow::Result<Option<Config>> {
        let mut config = match (&self.config, earlier) {
            (Some(path), _) => config::read(path)?,
            (None, Some(_)) => return Ok(None),
            (None, None) => Config::default(),
        };
        let kept = earlier.and_then(|model| model.config().extract.channel);
        self.reading.channel = self.reading.channel.or(config.extract.channel).or(kept);
        config.extract.channel = self.reading.channel;
        self.reading.suit(&config);
        Ok(Some(config))
    }

    fn options(&self, origin: Option<LatLon>) -> anyhow::Result<TrainOptions> {
        let mut options = TrainOptions::default().seed(self.seed).aligned(self.reading.aligned);
        let landmarks = self.landmarks.as_ref().map(|path| read_landmarks_about(path, origin));
        options = given(options, landmarks.transpose()?, TrainOptions::landmarks);
        options = given(options, self.every, TrainOptions::every);
        options = given(options, self.radius, TrainOptions::radius);
        Ok(given(options, self.turn.map(f64::to_radians), TrainOptions::turn))
    }
}
