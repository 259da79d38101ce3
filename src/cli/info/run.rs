//! What `info` says of a run or a pose file.

use crate::input::{Frame, Pose, PoseFile, RosContents, Run, Topic};

use crate::cli::console;
use crate::cli::output::Facts;
use crate::cli::reading::Source;
use crate::words::counted;

/// A ROS recording's topics are listed even if it is not clear which of them is the run.
pub fn facts(source: &Source, has_topic: bool) -> anyhow::Result<Facts> {
    let Some(contents) = RosContents::read(&source.path)? else { return describe(source.open()?) };
    let is_scan_or_image =
        |topic: &Topic| topic.has_frames() && !topic.message_type().ends_with("PointCloud2");
    let mut facts = match &contents.default_topics[..] {
        _ if has_topic => describe(source.open()?)?,
        [_] if contents.topics.iter().any(is_scan_or_image) => describe(source.open()?)?,
        // Clouds and ranges may have been recorded by the way, so a fault in them does not hide the topics.
        [_] => source.open().and_then(describe).unwrap_or_else(|error| {
            console::say(format_args!("{error:#}"));
            vec![("frames", "none".into())]
        }),
        names => {
            contents
                .notes
                .iter()
                .for_each(|note| console::say(format_args!("{}: {note}", source.path.display())));
            let choices: Vec<_> = names.iter().map(|name| topic_flag(name)).collect();
            let frames =
                if choices.is_empty() { "none".into() } else { format!("choose {}", choices.join(" or ")) };
            vec![("frames", frames)]
        }
    };
    facts.extend(topic_lines(&contents.topics).map(|line| ("topic", line)));
    Ok(facts)
}

/// Quoted where a shell would expand it.
fn topic_flag(name: &str) -> String {
    if name.contains('*') { format!("--topic '{name}'") } else { format!("--topic {name}") }
}

fn topic_lines(topics: &[Topic]) -> impl Iterator<Item = String> {
    let width = topics.iter().map(|topic| topic.name().len()).max().unwrap_or(0).min(60);
    topics.iter().map(move |topic| {
        format!("{:width$} {:7}  {}", topic.name(), topic.message_count(), topic.message_type())
    })
}

fn describe(mut run: Run) -> anyhow::Result<Facts> {
    let (mut frames, mut labelled, mut first, mut times, mut poses) = (0, 0, None, Vec::new(), Vec::new());
    for record in run.by_ref() {
        let record = record?;
        if first.is_none() {
            first = Some(record.decode()?);
        }
        frames += 1;
        labelled += usize::from(record.labels().is_some_and(|labels| !labels.is_empty()));
        times.extend(record.time());
        poses.extend(record.pose());
    }
    console::say_notes(&run);
    let mut facts = vec![("frames", frames.to_string())];
    facts.extend(first.as_ref().map(|frame| ("sensor", format!("{}, {}", frame.sensor(), size(frame)))));
    facts.extend(range(times).map(|range| ("time", range + " s")));
    facts.push(("poses", path(&poses)));
    facts.extend(run.geo_origin().map(|origin| ("origin", origin.to_string())));
    facts.extend((labelled > 0).then(|| ("labels", format!("on {}", counted(labelled, "frame")))));
    Ok(facts)
}

pub fn pose_file_facts(file: &PoseFile) -> Facts {
    let mut facts = vec![("format", file.description().into()), ("poses", path(file.poses()))];
    facts.extend(range(file.times().into_iter().flatten().copied()).map(|range| ("time", range + " s")));
    facts.extend(file.geo_origin().map(|origin| ("origin", origin.to_string())));
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        facts.extend(range(file.poses().iter().map(|pose| pose.position[axis])).map(|range| (name, range)));
    }
    facts
}

fn path(poses: &[Pose]) -> String {
    let length = poses.windows(2).fold(0.0, |length, pair| length + pair[0].distance(&pair[1]));
    match poses.len() {
        0 => "none".into(),
        count => format!("{count}, along a path of {length:.2} m"),
    }
}

fn range(values: impl IntoIterator<Item = f64>) -> Option<String> {
    let ends =
        values.into_iter().map(|it| (it, it)).reduce(|(low, high), (it, _)| (low.min(it), high.max(it)));
    ends.map(|(low, high)| format!("{low:.3} to {high:.3}"))
}

fn size(frame: &Frame) -> String {
    match frame {
        Frame::Image(image) => format!("{} x {} pixels", image.width(), image.height()),
        Frame::Waveform(ping) => format!(
            "{}{} samples at {} Hz, which is {:.4} s",
            match ping.channels().len() {
                1 => String::new(),
                count => format!("{count} channels of "),
            },
            ping.samples().len(),
            ping.sample_rate(),
            ping.duration()
        ),
        Frame::Scan(scan) => {
            let sweep = scan.bearing_step() * (scan.ranges().len() - 1) as f64;
            format!("{} beams over {:.0} degrees", scan.ranges().len(), sweep.to_degrees())
        }
        Frame::Cloud(cloud) => {
            let ranges = cloud.points().iter().map(|&[x, y, z]| x.hypot(y).hypot(z));
            format!("{}, out to {:.2} m", counted(cloud.points().len(), "point"), ranges.fold(0.0, f32::max))
        }
    }
}
