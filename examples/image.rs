//! Shows the points of a camera frame, by the angles of its edges.
//!
//!     cargo run --example image -- [FILE]

use std::error::Error;

use nearmark::extract::{Config, Extractor, Stage};
use nearmark::input::{Run, RunOptions};

fn main() -> Result<(), Box<dyn Error>> {
    let path =
        std::env::args().nth(1).unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/frame.jpg").into());
    let frame = Run::open(path, &RunOptions::default())?.next().ok_or("the file has no frame")??.decode()?;
    let mut extractor = Extractor::new(Stage::for_frame(&Config::default(), &frame)?);
    let edges = &extractor.extract(&frame)?[0];
    let &[rows, columns, angles] = edges.sizes() else { return Err("this is not an image".into()) };

    // Draws the heaviest point of each cell as a stroke along its edge.
    let mut picture = vec![vec![(0.0, ' '); columns]; rows];
    for (point, weight) in edges.iter() {
        let [row, column, angle] = [0, 1, 2].map(|axis| point[axis] as usize - 1);
        if weight > picture[row][column].0 {
            picture[row][column] = (weight, ['|', '/', '-', '\\'][(4 * angle + angles / 2) / angles % 4]);
        }
    }
    for row in picture {
        println!("{}", row.iter().flat_map(|&(_, stroke)| [stroke; 4]).collect::<String>());
    }
    Ok(())
}
