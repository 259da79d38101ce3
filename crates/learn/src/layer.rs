//! The geometry of one shape's boxes on one view's grid.

use crate::geometry::{Corner, Region};
use crate::{Membership, View};

/// The boxes of one shape, one centred on every point of a grid.
#[derive(Debug, Clone)]
pub(crate) struct Layer {
    /// Unique within a learner.
    pub id: u32,
    pub axes: Vec<Axis>,
    /// The 1-norm distance at which membership reaches 0. It is 1 for a box of a single point.
    pub radius: f64,
    pub scale: f64,
    pub membership: Membership,
    /// If true, a box's position is its first corner instead of its centre, and each axis's `half` is the
    /// box's full extent.
    pub by_corner: bool,
    /// The boxes chosen from a sample, on the view's grid. The layer then has one axis, which indexes this list.
    pub listed: Option<Vec<Region>>,
    /// The first slot of its weights, if the whole grid is one dense block.
    pub block: Option<u32>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Axis {
    pub size: i64,
    pub half: i64,
    pub cyclic: bool,
    /// Tiles have the side `2^tile_bits`, so that a box meets at most two along this axis.
    pub tile_bits: u32,
}

impl Axis {
    /// The furthest that a point can be from the centre of a box that holds it.
    pub fn reach(self) -> i64 {
        self.half.min(self.size - 1)
    }
}

impl Layer {
    pub fn new(id: u32, view: &View, shape: usize) -> Self {
        if let Some(boxes) = view.sample_boxes() {
            return Self::of_list(id, boxes, view.memberships.get(shape).copied());
        }
        if view.every_box {
            return Self::between_corners(id, view, shape);
        }
        let halves = &view.shapes[shape];
        let axis = |(j, (&size, &half)): (usize, (&u64, &u64))| Axis {
            size: size as i64,
            half: half as i64,
            cyclic: view.cyclic.get(j) == Some(&true),
            tile_bits: (2 * half + 1).next_power_of_two().trailing_zeros(),
        };
        Self {
            id,
            axes: view.sizes.iter().zip(halves).enumerate().map(axis).collect(),
            radius: halves.iter().sum::<u64>().max(1) as f64,
            scale: view.scales.get(shape).copied().unwrap_or(1.0),
            membership: view.memberships.get(shape).copied().unwrap_or(Membership::OneNorm),
            by_corner: false,
            listed: None,
            block: None,
        }
    }

    /// A layer of an `every_box` view: the boxes of one extent that lie wholly on the grid. `shape` is a
    /// mixed-radix number: its first digit selects the membership, and the others give the extent on each
    /// axis.
    fn between_corners(id: u32, view: &View, mut shape: usize) -> Self {
        let mut axes = Vec::new();
        for &size in view.sizes.iter().rev() {
            let extent = (shape % size as usize) as i64;
            axes.insert(0, Axis { size: size as i64 - extent, half: extent, cyclic: false, tile_bits: 0 });
            shape /= size as usize;
        }
        let membership = view.memberships.get(shape).copied().unwrap_or(Membership::OneNorm);
        let radius = (axes.iter().map(|axis| axis.half).sum::<i64>() as f64 / 2.0).max(0.5);
        Self { id, axes, radius, scale: 1.0, membership, by_corner: true, listed: None, block: None }
    }

    fn of_list(id: u32, boxes: Vec<Region>, membership: Option<Membership>) -> Self {
        Self {
            id,
            axes: vec![Axis { size: boxes.len() as i64, half: 0, cyclic: false, tile_bits: 0 }],
            radius: 1.0,
            scale: 1.0,
            membership: membership.unwrap_or(Membership::OneNorm),
            by_corner: false,
            listed: Some(boxes),
            block: None,
        }
    }

    pub fn half_width(&self, axis: Axis) -> f64 {
        axis.half as f64 / if self.by_corner { 2.0 } else { 1.0 }
    }

    /// How far a box's centre is past its position.
    pub fn to_centre(&self, axis: Axis) -> f64 {
        if self.by_corner { self.half_width(axis) } else { 0.0 }
    }

    /// Whether its boxes are centred on the grid and have the 1-norm, which sweeps and affine pieces rely on.
    pub fn is_affine(&self) -> bool {
        self.membership == Membership::OneNorm && !self.by_corner && self.listed.is_none()
    }

    /// Whether every point reaches so many of its boxes that tiles would save nothing.
    pub fn needs_block(&self) -> bool {
        self.by_corner || self.listed.is_some() || !self.membership.is_local()
    }

    /// The number of boxes, or `usize::MAX` if that overflows.
    pub fn volume(&self) -> usize {
        self.axes
            .iter()
            .fold(1, |volume, axis| volume.saturating_mul(axis.size.try_into().unwrap_or(usize::MAX)))
    }

    /// The largest number of boxes that contain one point, or `usize::MAX` if that overflows.
    pub fn cover(&self) -> usize {
        if self.listed.is_some() || !self.membership.is_local() {
            return self.volume();
        }
        self.axes
            .iter()
            .fold(1, |cover, axis| cover.saturating_mul((2 * axis.half + 1).min(axis.size) as usize))
    }

    /// The additions needed to sum over every box, one axis at a time.
    pub fn sweep_cost(&self) -> usize {
        self.volume().saturating_mul(self.axes.iter().map(|axis| 2 * axis.reach() as usize + 1).sum())
    }

    pub fn grid(&self) -> Region {
        let mut grid = Region::default();
        for (last, axis) in grid.last.iter_mut().zip(&self.axes) {
            *last = (axis.size - 1) as u32;
        }
        grid
    }

    /// The positions, in the lattice of tiles, of the tiles that meet `region`.
    pub fn tiles_of(&self, region: &Region) -> Region {
        let mut tiles = Region::default();
        for (j, axis) in self.axes.iter().enumerate() {
            tiles.first[j] = (u64::from(region.first[j]) >> axis.tile_bits) as u32;
            tiles.last[j] = (u64::from(region.last[j]) >> axis.tile_bits) as u32;
        }
        tiles
    }

    /// The centres in the tile at `position`.
    pub fn tile(&self, position: &Corner) -> Region {
        let mut tile = Region::default();
        for (j, axis) in self.axes.iter().enumerate() {
            let first = i64::from(position[j]) << axis.tile_bits;
            tile.first[j] = first as u32;
            tile.last[j] = ((first + (1 << axis.tile_bits)).min(axis.size) - 1) as u32;
        }
        tile
    }
}
