//! What `info` says of a run.

use nearmark::input::{Frame, Pose, RosContents, Run, Topic};

use crate::cli::console;
use crate::cli::output::Facts;
use crate::cli::reading::Source;
use crate::words::counted;

/// A ROS recording's topics are listed even if it is not clear which of them is the run.
pub fn facts(source: &Source, has_topic: bool) -> anyhow::Result<Facts> {
    let Some(contents) = RosContents::read(&source.path)? else { return describe(source.open()?) };
    let with_frames = contents.topics.iter().filter(|topic| topic.has_frames());
    let choices: Vec<_> = with_frames.map(|topic| format!("--topic {}", topic.name())).collect();
    let mut facts = if choices.len() == 1 || has_topic {
        describe(source.open()?)?
    } else {
        contents
            .notes
            .iter()
            .for_each(|note| console::say(format_args!("{}: {note}", source.path.display())));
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

fn describe(mut run: Run) -> anyhow::Result<Facts> {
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
    facts.extend((labelled > 0).then(|| ("labels", format!("on {}", counted(labelled, "frame")))));
    Ok(facts)
}

fn size(frame: &Frame) -> String {
    match frame {
        Frame::Image(image) => format!("{} x {} pixels", image.width(), image.height()),
        Frame::Waveform(ping) => format!(
            "{} samples at {} Hz, which is {:.4} s",
            ping.samples().len(),
            ping.sample_rate(),
            ping.duration()
        ),
        Frame::Scan(scan) => {
            let sweep = scan.bearing_step() * (scan.ranges().len() - 1) as f64;
            format!("{} beams over {:.0} degrees", scan.ranges().len(), sweep.to_degrees())
        }
        // `Frame` is non-exhaustive outside the library.
        _ => String::new(),
    }
}
