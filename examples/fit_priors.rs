//! Fits a prior for the verifier to several sites, and prints how it does on each when that site is left out.
//!
//!     cargo run --release --example fit_priors -- src/verifier/priors/NAME.json SITE...
//!
//! A site is a model that was not exported, and its own run is then located a stretch at a time. `FIRST+SECOND` locates
//! the frames that the model `SECOND` keeps in the model `FIRST`. A site that ends in `.json` is a list of cases.

use std::error::Error;
use std::fs;

use nearmark::landmarks::{Fix, Model};
use nearmark::verifier::{Case, Outcomes, Prior};

fn cases(site: &str) -> Result<Vec<Case>, Box<dyn Error>> {
    Ok(match site.split_once('+') {
        Some((first, second)) => Model::load(first)?.cases(Some(&Model::load(second)?))?,
        None if site.ends_with(".json") => serde_json::from_slice(&fs::read(site)?)?,
        None => Model::load(site)?.cases(None)?,
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let names = Vec::from_iter(std::env::args().skip(1));
    let (output, names) = names.split_first().ok_or("name a file to write, and the sites")?;
    let sites = names.iter().map(|name| cases(name)).collect::<Result<Vec<_>, _>>()?;
    for (at, name) in names.iter().enumerate() {
        let others = Prior::over(&[&sites[..at], &sites[at + 1..]].concat());
        let Outcomes { found, wrong } =
            Outcomes::of(&sites[at], &others.weights, Fix::DEFAULT_MIN_CONFIDENCE);
        println!("{name}: found {found:.3}, wrong {wrong:.3}");
    }
    Ok(fs::write(output, serde_json::to_string(&Prior::over(&sites))? + "\n")?)
}
