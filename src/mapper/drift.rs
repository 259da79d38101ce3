//! Takes the drift out of training runs that have only odometry.

use super::driving::{Mapper, Phase};
use crate::error::Error;
use crate::extract::{Extractor, Stage};
use crate::map::{Location, TrainingFrame};
use crate::model::Config;
use crate::train::{Monitor, TrainOptions};
use crate::words::counted;

/// Corrects the poses in the `drifting` runs. Gives a note, and the runs that a closure ties to the first.
pub(crate) fn close_loops(
    stage: &Stage,
    frames: &mut [TrainingFrame],
    drifting: &[u32],
    monitor: &Monitor,
) -> Result<(String, Vec<u32>), Error> {
    let config = Config { extract: stage.config(), ..Config::default() };
    let mut mapper = Mapper::new(TrainOptions::default().config(config))?.only_closures().with_graph();
    if let Phase::Starting(start) = &mut mapper.phase {
        start.extractor = Some(Extractor::new(stage.with_config(stage.config())?));
    }
    for run in frames.chunk_by(|a, b| a.run == b.run) {
        for frame in run {
            monitor.reached("closing loops", mapper.frames(), frames.len())?;
            mapper.odometry = frame.location.pose().copied();
            let (number, odometry) = mapper.next_frame();
            mapper.add_signal(frame.signal.clone(), None, number, odometry)?;
        }
        mapper.end_run();
    }
    let graph = mapper.graph_around(|at| !drifting.contains(&frames[at].run))?;
    // The closures come after the steps.
    let (closures, mut tied) = (
        graph.edges.get(frames.len().saturating_sub(1)..).unwrap_or_default(),
        Vec::from_iter(frames.first().map(|it| it.run)),
    );
    for [from, to] in closures.iter().map(|it| it.frames.map(|at| frames[at].run)) {
        tied.extend((tied.contains(&from) && !tied.contains(&to) && drifting.contains(&to)).then_some(to));
    }
    let mut farthest = 0.0_f64;
    for (frame, mut corrected) in frames.iter_mut().zip(graph.path).filter(|it| drifting.contains(&it.0.run))
    {
        let Location::At(pose) = &mut frame.location else { continue };
        corrected.position[2] = pose.position[2];
        farthest = farthest.max(std::mem::replace(pose, corrected).distance(&corrected));
    }
    let closures = counted(closures.len(), "loop closure");
    Ok((format!("corrected the odometry by up to {farthest:.2} m, by scan matching and {closures}"), tied))
}
