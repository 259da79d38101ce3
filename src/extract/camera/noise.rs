//! Tells a picture of a scene from one of only noise and smooth shading, as a camera gives in the dark.

use super::edges::halve;

/// Even a sensor at its highest gain has less noise than this many gray levels, in squares of 16 pixels.
const MOST_NOISE: f32 = 3.0;

/// A scene has about as much contrast at every scale. Noise has a quarter as much at four times the scale, so the
/// line is drawn at a half.
pub(super) fn is_noise(pixels: &[u8], width: usize) -> bool {
    // Resizing and compression blur noise over a few pixels, so the finer scale is four of them.
    let (mut half, mut small) = (Vec::new(), Vec::new());
    halve(&Vec::from_iter(pixels.iter().map(|&it| f32::from(it))), width, &mut half);
    halve(&half, width / 2, &mut small);
    let [fine, coarse] = [1, 4].map(|side| contrast(&small, width / 4, side));
    fine.zip(coarse).is_some_and(|(fine, coarse)| coarse < MOST_NOISE.min(fine / 2.0))
}

/// The root mean square of the second difference along both axes, between squares of this side. Smooth shading has
/// hardly any. `None` if the picture is too small for one.
fn contrast(gray: &[f32], width: usize, side: usize) -> Option<f32> {
    let (span, weight) = (3 * side, |at: usize| [1.0, -2.0, 1.0][at / side] / side as f32 / 6_f32.sqrt());
    let difference = |corner: usize| -> f32 {
        let of_row = |row| (0..span).map(|at| weight(at) * gray[corner + row * width + at]).sum::<f32>();
        (0..span).map(|row| weight(row) * of_row(row)).sum()
    };
    let corners = (0..gray.len().saturating_sub((span - 1) * width)).filter(|at| at % width + span <= width);
    let squares = Vec::from_iter(corners.map(|corner| difference(corner).powi(2)));
    (!squares.is_empty()).then(|| (squares.iter().sum::<f32>() / squares.len() as f32).sqrt())
}
