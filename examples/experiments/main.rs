//! Runs the learner on planted concepts, prints the results and plots them. See `docs/measurements.md`.
//!
//! `cargo run --no-default-features --example experiments -- FOLDER`
//!
//! With `--sample` in place of the folder, it runs only the experiment on boxes from a sample.

mod explicit;
mod plot;

use std::path::PathBuf;
use std::time::Instant;

use nearmark::learn::{Aggregation, Algorithm, Bag, Concept, Config, Generator, Learner, Step, View};
use plot::{Axis, Line, chart, range};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SEED: u64 = 1;

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder for the plots")?);
    if folder.as_os_str() == "--sample" {
        return boxes_from_a_sample();
    }
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join("bound.svg"), loss_against_bound()?)?;
    std::fs::write(folder.join("growth.svg"), growing_grid()?)?;
    std::fs::write(folder.join("outliers.svg"), outliers()?)?;
    std::fs::write(folder.join("time.svg"), time_against_size()?)?;
    read_back()?;
    boxes_from_a_sample()
}

/// A union of disjoint square boxes on a square grid.
struct Task {
    side: u64,
    half: u64,
    centres: Vec<[u64; 2]>,
    concept: Concept,
}

impl Task {
    /// Plants the first `boxes` of three boxes.
    fn new(side: u64, half: u64, boxes: usize) -> Result<Self> {
        let centres: Vec<_> =
            [[2, 2], [6, 3], [3, 6]][..boxes].iter().map(|c| c.map(|n| n * side / 8)).collect();
        let mut concept = Concept::fuzzy_box(&centres[0], &[half; 2])?;
        for centre in &centres[1..] {
            concept = concept.union(Concept::fuzzy_box(centre, &[half; 2])?);
        }
        Ok(Self { side, half, centres, concept })
    }

    fn bags(&self, aggregation: Aggregation) -> Generator {
        Generator::new(&self.concept, &[self.side; 2], aggregation, SEED)
    }

    /// The settings under which the bounds for noisy labels hold.
    fn config(&self, algorithm: Algorithm) -> Config {
        let mut config = Config::new(vec![View::new(vec![self.side; 2], vec![vec![self.half; 2]])]);
        if algorithm == Algorithm::Gd {
            (config.algorithm, config.step) = (algorithm, Step::Fixed(0.25 / self.longest_square()));
        }
        config
    }

    /// `Z²`. No bag has longer attributes than a single point does.
    fn longest_square(&self) -> f64 {
        let offsets = || (0..=2 * self.half).map(|at| at.abs_diff(self.half));
        let distances = offsets().flat_map(|a| offsets().map(move |b| a + b));
        distances.map(|distance| (1.0 - distance as f64 / (2 * self.half) as f64).powi(2)).sum()
    }

    /// The most total loss, if the planted boxes with weight 1 lose `best`.
    fn bound(&self, algorithm: Algorithm, best: f64) -> f64 {
        let (k, n) = (self.centres.len() as f64, (self.side as f64).powi(2));
        if algorithm == Algorithm::Gd {
            2.0 * (best + self.longest_square() * (k - 2.0 * k / n + 1.0 / n))
        } else {
            3.0 * (best + k * n.ln() - k + 1.0)
        }
    }
}

/// Runs one trial, and returns its square loss.
fn suffer(learner: &mut Learner, (bag, label): (Bag, f64)) -> Result<f64> {
    Ok((label - learner.learn(&[bag], &[(0, label)])?[0].value).powi(2))
}

fn total_loss(learner: &mut Learner, bags: &mut Generator, trials: usize) -> Result<f64> {
    (0..trials).map(|_| suffer(learner, bags.draw()?)).sum()
}

fn report(title: &str, x: &Axis, y: &Axis, lines: &[Line]) -> String {
    println!("{title}");
    for (name, points) in lines {
        let ends = [points[0], points[points.len() - 1]].map(|(x, y)| format!("{y:.4} at {x}"));
        println!("  {name}: {}", ends.join(", "));
    }
    chart(title, x, y, lines)
}

fn loss_against_bound() -> Result<String> {
    let (task, mut losses, mut bounds) = (Task::new(64, 4, 3)?, Vec::new(), Vec::new());
    for (name, algorithm) in [("EGU", Algorithm::Egu), ("GD", Algorithm::Gd)] {
        let mut learner = Learner::new(&task.config(algorithm))?;
        let mut bags = task.bags(Aggregation::Average).noise(0.1);
        let (mut total, mut best, mut loss, mut bound) = (0.0, 0.0, Vec::new(), Vec::new());
        for trials in 0..=2000 {
            if trials % 25 == 0 {
                loss.push((f64::from(trials), total));
                bound.push((f64::from(trials), task.bound(algorithm, best)));
            }
            let (bag, label) = bags.draw()?;
            best += (label - task.concept.label(&bag, Aggregation::Average)?).powi(2);
            total += suffer(&mut learner, (bag, label))?;
        }
        losses.push((name.to_owned(), loss));
        bounds.push((format!("{name}'s bound"), bound));
    }
    let lines = [losses, bounds].concat();
    let (x, y) = (Axis::linear("trials", 2000.0), Axis::linear("total loss", range(&lines).1));
    Ok(report("Total loss against its bound", &x, &y, &lines))
}

fn growing_grid() -> Result<String> {
    let mut lines = Vec::new();
    for (name, algorithm) in [("EGU", Algorithm::Egu), ("GD", Algorithm::Gd)] {
        let point = |power: u32| {
            let task = Task::new(1 << power, 3, 3)?;
            let mut learner = Learner::new(&task.config(algorithm))?;
            Ok((task.side as f64, total_loss(&mut learner, &mut task.bags(Aggregation::Average), 1500)?))
        };
        lines.push((name.to_owned(), [5, 8, 16, 24, 32].into_iter().map(point).collect::<Result<_>>()?));
    }
    let (x, y) = (side_axis(), Axis::linear("total loss", range(&lines).1));
    Ok(report("EGU against GD as the grid grows", &x, &y, &lines))
}

fn side_axis() -> Axis {
    Axis::powers("side of the grid", 2.0, (4..=32).step_by(4))
}

fn outliers() -> Result<String> {
    let (task, mut lines) = (Task::new(32, 6, 1)?, Vec::new());
    for (name, aggregation) in [("average", Aggregation::Average), ("min", Aggregation::Min)] {
        let point = |percent: f64| {
            let mut config = task.config(Algorithm::Egu);
            config.aggregation = aggregation;
            let mut learner = Learner::new(&config)?;
            let mut bags = task.bags(aggregation).points(8).outliers(percent / 100.0);
            total_loss(&mut learner, &mut bags, 200)?;
            Ok((percent, total_loss(&mut learner, &mut bags, 200)? / 200.0))
        };
        lines.push((name.to_owned(), [0.0, 5.0, 10.0, 20.0].into_iter().map(point).collect::<Result<_>>()?));
    }
    let (x, y) = (Axis::linear("outliers, % of points", 20.0), Axis::linear("mean loss", range(&lines).1));
    Ok(report("Average against min with outliers", &x, &y, &lines))
}

/// The least time of three runs, and their result.
fn fastest(run: impl Fn() -> Result<f64>) -> Result<(f64, f64)> {
    (0..3).try_fold((f64::MAX, 0.0), |(least, _), _| {
        let (start, result) = (Instant::now(), run()?);
        Ok((start.elapsed().as_secs_f64().min(least), result))
    })
}

fn time_against_size() -> Result<String> {
    let (mut virtuals, mut explicits) = (Vec::new(), Vec::new());
    for power in [5, 6, 7, 8, 9, 10, 11, 16, 24, 32] {
        let (task, mut rng) = (Task::new(1 << power, 1 << (power - 4), 3)?, fastrand::Rng::with_seed(SEED));
        let (mut points, mut bags) = (Vec::new(), Vec::new());
        for centre in task.centres.iter().cycle().take(60) {
            let point = centre.map(|c| c - task.half + (rng.f64() * (2 * task.half + 1) as f64) as u64);
            let bag = Bag::of(&[point])?;
            let label = task.concept.label(&bag, Aggregation::Average)?;
            points.push((point, label));
            bags.push((bag, label));
        }
        let (time, loss) = fastest(|| {
            let mut learner = Learner::new(&task.config(Algorithm::Egu))?;
            bags.iter().map(|trial| suffer(&mut learner, trial.clone())).sum()
        })?;
        virtuals.push((task.side as f64, time));
        if power <= 11 {
            let (time, expected) = fastest(|| Ok(explicit::total_loss(task.side, task.half, &points)))?;
            if (loss - expected).abs() > 1e-9 {
                return Err(format!("virtual weights lost {loss}, but explicit ones {expected}").into());
            }
            explicits.push((task.side as f64, time));
        }
    }
    let unit = virtuals[0].1;
    let lines = [("virtual", virtuals), ("explicit", explicits)].map(|(name, times)| {
        (name.to_owned(), times.into_iter().map(|(side, time)| (side, time / unit)).collect())
    });
    let (low, high) = range(&lines);
    let y = Axis::powers("relative time", 10.0, low.log10().floor() as i32..=high.log10().ceil() as i32);
    Ok(report("Time against grid size", &side_axis(), &y, &lines))
}

fn read_back() -> Result<()> {
    let task = Task::new(1 << 32, 3, 3)?;
    let mut learner = Learner::new(&task.config(Algorithm::Egu))?;
    total_loss(&mut learner, &mut task.bags(Aggregation::Average).noise(0.1), 5000)?;
    println!("The heaviest of {:.1e} boxes", learner.virtual_weights());
    for found in learner.heaviest(0, 5)? {
        let planted = task.centres.iter().any(|centre| found.centre == centre.map(|c| c as f64));
        println!("  {:.3} at {:.0?}{}", found.weight, found.centre, if planted { ", planted" } else { "" });
    }
    Ok(())
}

fn boxes_from_a_sample() -> Result<()> {
    const TRIALS: usize = 1000;
    let task = Task::new(1 << 32, 1 << 29, 1)?;
    let real = |point: Vec<u64>| point.iter().map(|&c| c as f64 / task.side as f64).collect::<Vec<f64>>();
    let mut bags = task.bags(Aggregation::Average);
    let mut draw = |count: usize| (0..count).map(|_| Ok(bags.draw()?)).collect::<Result<Vec<_>>>();
    let (unlabelled, trials) = (draw(40)?, draw(TRIALS)?);
    println!("Boxes from a sample: mean loss over the second half of {TRIALS} trials");
    for size in [5, 10, 20, 40] {
        let sample = unlabelled[..size].iter().filter_map(|(bag, _)| bag.points().next());
        let view = View::sampled(vec![[0.0, 1.0]; 2], sample.map(|(point, _)| real(point)).collect())?;
        let (mut learner, mut losses) = (Learner::new(&Config::new(vec![view.clone()]))?, Vec::new());
        for (drawn, label) in &trials {
            let mut bag = Bag::new(2);
            drawn.points().try_for_each(|(point, weight)| bag.push(&view.locate(&real(point))?, weight))?;
            losses.push(suffer(&mut learner, (bag, *label))?);
        }
        println!("  {size} points, {} boxes: {:.4}", learner.virtual_weights(), mean(&losses[TRIALS / 2..]));
    }
    let labels: Vec<f64> = trials[TRIALS / 2..].iter().map(|(_, label)| *label).collect();
    let constant = mean(&labels);
    let losses: Vec<f64> = labels.iter().map(|label| (label - constant).powi(2)).collect();
    println!("  the best constant: {:.4}", mean(&losses));
    Ok(())
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
