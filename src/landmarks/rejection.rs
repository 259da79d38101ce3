//! Keeps a frame that fits nowhere from scoring high. Some place always wins the competition, however poor its match.

use super::estimate::{Sample, places};

/// The ceiling of a frame that is just on the line. It is under the 0.3 at which users commonly act.
const ON_THE_LINE: f32 = 0.28;
/// Below the line the ceiling falls at this share of the rate, so that printed scores still rank the landmarks.
const SLOW_FALL: f32 = 0.1;

/// A picture's evidence is its cosine in units of chance, plus its correlation as a share of the usual. The second
/// part is limited, since a frame can have the site's layout and still be from an unseen part of it.
const PICTURE_LINE: f32 = 1.95;
const PICTURE_WIDTH: f32 = 0.2;
const MOST_FROM_LAYOUT: f32 = 0.8;
/// Each standard deviation by which the best place stands out more than the best of random scores would adds this.
const LEAD_WEIGHT: f32 = 0.3;

/// The share of the least correlation over which an echo's ceiling grows by a factor of e.
const ECHO_WIDTH: f32 = 0.1;

/// What training found out about frames that belong to the site.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Rejection {
    /// Only the threshold rejects frames.
    None,
    /// `chance` is the usual best cosine of a frame that fits nowhere, and `usual` the training frames' correlation
    /// with their mean.
    Picture { chance: f32, usual: f32 },
    /// `least` is the correlation with the mean below which a frame is from another site.
    Echo { least: f32 },
    /// Elsewhere is weighed against the best place alone, so that many poor matches do not add up to a good one.
    Scan,
}

impl Rejection {
    pub fn is_valid(self) -> bool {
        let is_sound = |level: f32| (1e-4..=2.0).contains(&level);
        match self {
            Self::None | Self::Scan => true,
            Self::Picture { chance, usual } => is_sound(chance) && is_sound(usual),
            Self::Echo { least } => is_sound(least),
        }
    }

    /// The most that any of the frame's scores may be. `lead` is that of its standardised raw scores.
    pub fn ceiling(self, cosine: f32, correlation: f32, lead: f32) -> f32 {
        let above = match self {
            Self::None | Self::Scan => return 1.0,
            Self::Picture { chance, usual } => {
                let layout = (correlation / usual).min(MOST_FROM_LAYOUT);
                (cosine / chance + layout + LEAD_WEIGHT * lead - PICTURE_LINE) / PICTURE_WIDTH
            }
            Self::Echo { least } => (correlation / least - 1.0) / ECHO_WIDTH,
        };
        (ON_THE_LINE * above.max(SLOW_FALL * above).exp()).min(1.0)
    }
}

/// By how much the best of these standardised scores stands out more than the best of random ones would.
pub(crate) fn lead(levels: &[f32], sample: Option<Sample>) -> f32 {
    levels.iter().copied().fold(0.0, f32::max) - (2.0 * places(levels, sample).max(1.0).ln()).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ceiling_passes_the_line_where_the_evidence_does() {
        let echo = |correlation| Rejection::Echo { least: 0.5 }.ceiling(0.0, correlation, 0.0);
        assert_eq!([echo(0.5), echo(0.6)], [ON_THE_LINE, 1.0]);
        assert!(0.05 < echo(0.0) && echo(0.0) < echo(0.4) && echo(0.4) < ON_THE_LINE);
        let picture = |cosine, correlation, level| {
            Rejection::Picture { chance: 0.1, usual: 0.5 }.ceiling(
                cosine,
                correlation,
                lead(&[level; 100], None),
            )
        };
        assert_eq!(picture(0.2, 0.5, 3.0), 1.0);
        // Neither the site's layout nor a fair match is enough alone.
        assert!(picture(0.1, 1.0, 3.0) < ON_THE_LINE && picture(0.15, 0.1, 3.0) < ON_THE_LINE);
        assert!(picture(0.1, 1.0, 5.0) > ON_THE_LINE);
    }
}
