//! A gray picture to points that say what is in it and not where, after Maron and Ratan (1998).

use crate::extract::Error;
use crate::extract::error::check_range;
use crate::extract::resample::Resizer;
use crate::input::Image;

/// Pixels on a side of a blob.
const BLOB: usize = 2;

/// Room for a blob and a neighbour on each side.
const MIN_SIDE: usize = 3 * BLOB;
const MAX_SIDE: usize = 1024;

/// Turns an image into a bag with a point for each blob of 2 × 2 pixels.
///
/// A point is the mean gray of the blob, and of the blobs above, below, left and right of it. It holds no
/// position, so a learner that takes the max over a bag finds a pattern wherever it sits in the frame.
/// Choose a size at which a blob is about as large as the detail that matters. The levels are absolute, so a change
/// of exposure moves the points.
///
/// ```
/// use nearmark::extract::Blobs;
/// use nearmark::input::Image;
/// use nearmark::learn::{Aggregation, Bag, Config, Learner, View};
///
/// fn main() -> Result<(), Box<dyn std::error::Error>> {
///     let blobs = Blobs::new(24, 24, 8)?; // width, height and levels of gray
///     let mut config = Config::new(vec![View::new(blobs.sizes().to_vec(), vec![vec![0; 5]])]);
///     config.aggregation = Aggregation::Max;
///     let mut learner = Learner::new(&config)?;
///
///     let with_a_bar_at = |column: usize| -> Result<[Bag; 1], Box<dyn std::error::Error>> {
///         let pixels = (0..24 * 24).map(|at| if at % 24 == column { 255 } else { 0 }).collect();
///         Ok([Bag::of(&blobs.points(&Image::gray(24, 24, pixels)?))?])
///     };
///     for _ in 0..30 {
///         learner.learn(&with_a_bar_at(8)?, &[(0, 1.0)])?;
///         learner.learn(&with_a_bar_at(24)?, &[(0, 0.0)])?; // out of the frame
///     }
///     assert!(learner.predict(&with_a_bar_at(15)?)?[0].value > 0.8);
///     assert!(learner.predict(&with_a_bar_at(24)?)?[0].value < 0.2);
///     Ok(())
/// }
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Blobs {
    width: usize,
    height: usize,
    levels: u32,
}

impl Blobs {
    /// Images are resized to `width` × `height`, and their gray is cut into `levels` equal steps.
    ///
    /// # Errors
    /// Unless each side is from 6 to 1024, and `levels` is from 2 to 256.
    pub fn new(width: usize, height: usize, levels: u32) -> Result<Self, Error> {
        check_range("width", Some(width as f64), MIN_SIDE as f64..=MAX_SIDE as f64)?;
        check_range("height", Some(height as f64), MIN_SIDE as f64..=MAX_SIDE as f64)?;
        check_range("levels", Some(levels.into()), 2.0..=256.0)?;
        Ok(Self { width, height, levels })
    }

    /// The cells on each axis.
    pub fn sizes(&self) -> [u64; 5] {
        [self.levels.into(); 5]
    }

    /// The points, row by row, with coordinates counted from 1. Blobs overlap: one starts at each pixel
    /// that leaves room for all four neighbours.
    pub fn points(&self, image: &Image) -> Vec<[u32; 5]> {
        let Self { width, height, levels } = *self;
        let mut pixels = vec![0; width * height];
        Resizer::default().resize(image.pixels(), image.width(), &mut pixels, width);
        let level = |at: usize| {
            let sum: u32 = [0, 1, width, width + 1].iter().map(|by| u32::from(pixels[at + by])).sum();
            1 + sum * levels / (4 * 256)
        };
        let point = |at: usize| [at, at - BLOB * width, at + BLOB * width, at - BLOB, at + BLOB].map(level);
        let starts = |side: usize| BLOB..=side - 2 * BLOB;
        starts(height).flat_map(|y| starts(width).map(move |x| y * width + x)).map(point).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_is_a_blob_and_its_neighbours_at_any_resolution() {
        let grays = [[9, 40, 9], [130, 0, 255], [9, 70, 9]];
        for side in [6, 12, 60] {
            let pixels = (0..side * side).map(|at| grays[at / side * 3 / side][at % side * 3 / side]);
            let image = Image::gray(side, side, pixels.collect()).unwrap();
            assert_eq!(Blobs::new(6, 6, 8).unwrap().points(&image), [[1, 2, 3, 5, 8]], "{side}");
        }
    }

    #[test]
    fn the_bag_does_not_say_where_a_pattern_is() {
        let bag = |at: usize| {
            let mut pixels = vec![0; 20 * 15];
            (pixels[at], pixels[at + 1]) = (255, 140);
            let mut points = Blobs::new(20, 15, 16).unwrap().points(&Image::gray(20, 15, pixels).unwrap());
            points.sort_unstable();
            points
        };
        assert_eq!(bag(5 * 20 + 5), bag(8 * 20 + 12));
        assert_eq!((bag(105).len(), bag(105).last()), (15 * 10, Some(&[7, 1, 1, 1, 1])));
    }

    #[test]
    fn settings_out_of_range_are_refused() {
        for (width, height, levels) in [(5, 8, 8), (8, 1025, 8), (8, 8, 1), (8, 8, 257)] {
            assert!(Blobs::new(width, height, levels).is_err());
        }
    }
}
