//! The few frames that were scored worst, each with a picture.

use std::io;

use html_escape::encode_text;

use super::thumbnail;
use super::verdict::{Claim, Verdict};
use crate::input::{Landmark, Record};

const KEPT: usize = 6;
/// A score this close to the truth is no mistake, whichever landmark came first.
const SLACK: f32 = 0.1;
#[derive(Debug)]
struct Mistake {
    run: String,
    record: Record,
    best: Claim,
    nearest: Claim,
    error: f32,
}

/// The worst first.
#[derive(Debug, Default)]
pub struct Mistakes(Vec<Mistake>);

impl Mistakes {
    pub fn consider(&mut self, run: &str, record: Record, verdict: &Verdict) {
        let Verdict { best, nearest, is_right, .. } = *verdict;
        let error = (best.score - best.nearness).max(nearest.nearness - nearest.score);
        // Frames in a row make the same mistake, and one of them is enough.
        let is_same = |other: &Mistake| {
            other.best.landmark == best.landmark
                || (other.nearest.landmark == nearest.landmark
                    && nearest.nearness.min(other.nearest.nearness) > 0.0)
        };
        if is_right || error <= SLACK || self.0.iter().any(|other| is_same(other) && other.error >= error) {
            return;
        }
        self.0.retain(|other| !is_same(other));
        let rank = self.0.partition_point(|other| other.error >= error);
        self.0.insert(rank, Mistake { run: run.into(), record, best, nearest, error });
        self.0.truncate(KEPT);
    }

    pub fn cards(&self, landmarks: &[Landmark]) -> io::Result<String> {
        if self.0.is_empty() {
            return Ok("<p>None.</p>".into());
        }
        let cards = self.0.iter().map(|mistake| mistake.card(landmarks)).collect::<io::Result<String>>()?;
        Ok(format!(r#"<div class="cards">{cards}</div>"#))
    }
}

impl Mistake {
    fn card(&self, landmarks: &[Landmark]) -> io::Result<String> {
        let picture = match self.record.decode() {
            Ok(frame) => thumbnail::of(frame)?,
            Err(error) => format!("<p>{}</p>", encode_text(&error.to_string())),
        };
        let row = |role: &str, claim: Claim, strength: f32| {
            if strength <= 0.0 {
                return format!("<tr><th>{role}<td>none<td><td>");
            }
            let name = encode_text(&landmarks[claim.landmark].name);
            format!("<tr><th>{role}<td>{name}<td>{:.2}<td>{:.2}", claim.score, claim.nearness)
        };
        Ok(format!(
            "<figure>{picture}<figcaption><h3>Frame {}</h3><p>{} · {}</p>\
             <table><tr><th><th>landmark<th>score<th>truth{}{}</table></figcaption></figure>",
            self.record.index(),
            encode_text(&self.run),
            encode_text(self.record.source()),
            row("best scored", self.best, self.best.score),
            row("nearest", self.nearest, self.nearest.nearness),
        ))
    }
}
