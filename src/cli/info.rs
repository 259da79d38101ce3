//! `nearmark info`

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use nearmark::input::{Frame, Pose, RosContents, Run, Topic};
use nearmark::landmarks::Model;

use super::rows::Format;
use super::{console, output, reading};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  nearmark info site.nearmark --config > site.toml")]
pub struct Args {
    /// A model or a run
    #[arg(value_name = "MODEL|RUN")]
    path: PathBuf,
    /// Print the model's settings as a config file
    #[arg(long, conflicts_with = "landmarks")]
    config: bool,
    /// Print the model's landmarks as a table
    #[arg(long)]
    landmarks: bool,
    #[command(flatten)]
    reading: reading::Args,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    output::write_to(None, |out| {
        if args.config {
            Ok(write!(out, "{}", toml::to_string(&Model::load(&args.path)?.config())?)?)
        } else if args.landmarks {
            landmarks(out, &Model::load(&args.path)?)
        } else if is_model(&args.path) {
            Ok(output::facts(out, &Model::load(&args.path)?.summary())?)
        } else if let Some(facts) = super::pose_facts::of(&args.reading.source(&args.path)?) {
            Ok(output::facts(out, &facts?)?)
        } else {
            Ok(output::facts(out, &describe_run(&args)?)?)
        }
    })
}

fn is_model(path: &Path) -> bool {
    let mut start = [0; 8];
    let starts_as_one =
        File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && &start == b"nearmark";
    starts_as_one || path.extension().is_some_and(|extension| extension == "nearmark")
}

/// In the form that `train --landmarks` reads.
fn landmarks(out: &mut dyn Write, model: &Model) -> anyhow::Result<()> {
    let has_headings =
        model.landmarks().iter().any(|landmark| landmark.pose.is_some_and(|pose| pose.heading.is_some()));
    let has_poses = model.landmarks().iter().any(|landmark| landmark.pose.is_some());
    writeln!(
        out,
        "name{}{}",
        if has_poses { ",x,y,z" } else { "" },
        if has_headings { ",heading" } else { "" }
    )?;
    for landmark in model.landmarks() {
        write!(out, "{}", Format::Csv.text(&landmark.name))?;
        if let Some(Pose { position: [x, y, z], heading, .. }) = landmark.pose {
            write!(out, ",{x},{y},{z}")?;
            if has_headings {
                write!(out, ",{}", heading.map(|heading| heading.to_string()).unwrap_or_default())?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

/// A ROS recording's topics are listed even if it is not clear which of them is the run.
fn describe_run(args: &Args) -> anyhow::Result<Vec<(&'static str, String)>> {
    let source = args.reading.source(&args.path)?;
    let Some(contents) = RosContents::read(&args.path)? else { return describe(source.open()?) };
    let with_frames = contents.topics.iter().filter(|topic| topic.has_frames());
    let choices: Vec<_> = with_frames.map(|topic| format!("--topic {}", topic.name())).collect();
    let mut facts = if choices.len() == 1 || args.reading.topic.is_some() {
        describe(source.open()?)?
    } else {
        contents.notes.iter().for_each(|note| console::say(format_args!("{}: {note}", args.path.display())));
        let frames =
            if choices.is_empty() { "none".into() } else { format!("choose {}", choices.join(" or ")) };
        vec![("frames", frames)]
    };
    facts.extend(topic_lines(&contents.topics).map(|line| ("topic", line)));
    Ok(facts)
}

fn topic_lines(topics: &[Topic]) -> impl Iterator<Item = String> {
    let width = topics.iter().map(|topic| topic.name().len()).max().unwrap_or(0).min(60);
    topics.iter().map(move |topic| {
        format!("{:width$} {:7}  {}", topic.name(), topic.message_count(), topic.message_type())
    })
}

fn describe(mut run: Run) -> anyhow::Result<Vec<(&'static str, String)>> {
    let (mut frames, mut posed, mut labelled, mut path) = (0, 0, 0, 0.0);
    let (mut first, mut times, mut last_pose) = (None, None::<(f64, f64)>, None::<Pose>);
    for record in run.by_ref() {
        let record = record?;
        if first.is_none() {
            first = Some(record.decode()?);
        }
        frames += 1;
        labelled += usize::from(record.labels().is_some());
        if let Some(time) = record.time() {
            times = Some(times.map_or((time, time), |(start, end)| (start.min(time), end.max(time))));
        }
        if let Some(pose) = record.pose() {
            posed += 1;
            path += last_pose.replace(pose).map_or(0.0, |last| last.distance(&pose));
        }
    }
    console::say_notes(&run);
    let mut facts = vec![("frames", frames.to_string())];
    facts.extend(first.as_ref().map(|frame| ("sensor", format!("{}, {}", frame.sensor(), size(frame)))));
    facts.extend(times.map(|(start, end)| ("time", format!("{start:.3} to {end:.3} s"))));
    facts.push((
        "poses",
        if posed == 0 { "none".into() } else { format!("{posed}, along a path of {path:.2}") },
    ));
    facts.extend((labelled > 0).then(|| ("labels", format!("on {labelled} frames"))));
    Ok(facts)
}

fn size(frame: &Frame) -> String {
    match frame {
        Frame::Image(image) => format!("{} x {} pixels", image.width(), image.height()),
        Frame::Waveform(ping) => format!("{} samples at {} Hz", ping.samples().len(), ping.sample_rate()),
        Frame::Scan(scan) => {
            let sweep = scan.bearing_step() * (scan.ranges().len() - 1) as f64;
            format!("{} beams over {:.0} degrees", scan.ranges().len(), sweep.to_degrees())
        }
        _ => String::new(),
    }
}
