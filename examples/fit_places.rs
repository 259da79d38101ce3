//! Fits the numbers for models without walls, and prints how they do on each site when that site is left out.
//!
//!     cargo run --release --example fit_places -- frame|route|filter src/verifier/priors/NAME.json SITE...
//!
//! `frame` and `route` fit a prior for the verifier. `filter` starts from the file, and fits the filter over places.
//! A site is `MODEL+RUN`, or several with commas between. Each run is a second one, with poses. Some models should
//! lack a part of their site.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;

use nearmark::input::Run;
use nearmark::landmarks::{Drive, Fix, Model};
use nearmark::verifier::{Outcomes, Prior};

type Numbers = BTreeMap<String, f64>;

fn drive(names: &str) -> Result<Drive, Box<dyn Error>> {
    let (model, run) = names.split_once('+').ok_or("write a site as MODEL+RUN")?;
    let (model, mut frames) = (Model::load(model)?, Vec::new());
    for record in Run::open(run, &model.run_options())? {
        let record = record?;
        frames.push((record.decode()?, record.pose().ok_or("a frame has no pose")?));
    }
    Ok(Drive::new(&model, &frames)?)
}

/// The mean over some sites, for a robot that changes speed and is now and then carried off.
fn skill(numbers: &Numbers, sites: &[&Vec<Drive>]) -> Result<f64, Box<dyn Error>> {
    let mut rng = fastrand::Rng::with_seed(1);
    let stretch = |at: usize| match at % 10 {
        0 => vec![rng.f64() * 1e3],
        _ => vec![2.5 * rng.f64(); rng.usize(4..20)],
    };
    let speeds = Vec::from_iter((0..60).flat_map(stretch));
    let settings = serde_json::from_value(serde_json::to_value(numbers)?)?;
    let of_site = |site: &&Vec<Drive>| {
        site.iter().map(|it| it.skill(settings, &speeds)).sum::<f64>() / site.len() as f64
    };
    Ok(sites.iter().map(of_site).sum::<f64>() / sites.len() as f64)
}

/// Changes one number at a time, while that gains enough to be more than chance.
fn fitted(start: &Numbers, sites: &[&Vec<Drive>]) -> Result<Numbers, Box<dyn Error>> {
    let mut best = (skill(start, sites)?, start.clone());
    for factor in [1.1, 1.0 / 1.1, 2.0, 0.5] {
        // A frame that is repeated here has no noise.
        for name in start.keys().filter(|name| *name != "noise") {
            loop {
                let mut numbers = best.1.clone();
                numbers.insert(name.clone(), format!("{:.2e}", numbers[name] * factor).parse()?);
                match skill(&numbers, sites)? {
                    skill if skill > best.0 + 2e-3 => best = (skill, numbers),
                    _ => break,
                }
            }
        }
    }
    Ok(best.1)
}

fn main() -> Result<(), Box<dyn Error>> {
    let words = Vec::from_iter(std::env::args().skip(1));
    let [kind, file, names @ ..] = &words[..] else { return Err("name a kind, a file and the sites".into()) };
    let sites: Vec<Vec<_>> =
        names.iter().map(|site| site.split(',').map(drive).collect()).collect::<Result<_, _>>()?;
    let without =
        |left: usize| Vec::from_iter(sites.iter().enumerate().filter(|it| it.0 != left).map(|it| it.1));
    let prior = |sites: &[&Vec<Drive>]| {
        let cases = |site: &&Vec<Drive>| site.iter().flat_map(|it| it.cases(kind == "route")).collect();
        let mut prior = Prior::over(&Vec::from_iter(sites.iter().map(cases)));
        // A confidence must hold on each drive, and not only on average. One that finds few poses is wrong by chance.
        for cases in sites.iter().copied().flatten().map(|it| it.cases(kind == "route")) {
            let is_too_sure = |it: Outcomes| it.found > 0.25 && it.wrong > 1.0 - Fix::DEFAULT_MIN_CONFIDENCE;
            while is_too_sure(Outcomes::of(&cases, &prior.weights, Fix::DEFAULT_MIN_CONFIDENCE)) {
                prior.weights[0] -= 0.5;
            }
        }
        prior
    };
    let all = Vec::from_iter(&sites);

    if kind == "filter" {
        let start = serde_json::from_slice(&fs::read(file)?)?;
        for (at, site) in sites.iter().enumerate() {
            println!("site {at}: skill {:.3}", skill(&fitted(&start, &without(at))?, &[site])?);
        }
        return Ok(fs::write(file, serde_json::to_string(&fitted(&start, &all)?)? + "\n")?);
    }
    for (at, site) in sites.iter().enumerate().filter(|_| sites.len() > 1) {
        let weights = prior(&without(at)).weights;
        for (drive, name) in site.iter().zip(names[at].split(',')) {
            let Outcomes { found, wrong } =
                Outcomes::of(&drive.cases(kind == "route"), &weights, Fix::DEFAULT_MIN_CONFIDENCE);
            println!("{name}: found {found:.3}, wrong {wrong:.3}");
        }
    }
    Ok(fs::write(file, serde_json::to_string(&prior(&all))? + "\n")?)
}
