//! A learner as bytes. The crate's root describes the layout.
//!
//! The file stores where each tile is cut and the values of the weights, but no slot or node numbers. Loading
//! repeats the cuts. So the layout in memory can change between releases, and a damaged file cannot produce
//! an invalid partition.

use std::ops::Range;

use super::format::{Output, Part, Saved, SavedTile, damaged, decode, encode, ensure};
use super::geometry::{Corner, Region};
use super::layer::Layer;
use super::partition::{Cell, Node, Partition, Tile, Tree, UNTRAINED};
use super::weights::{Crossover, Weights};
use super::{Config, Error, Learner};

/// A valid learner needs less than this many bytes of memory for each byte of its file.
const MAX_GROWTH: u64 = 256;

impl Learner {
    /// The learner with its settings, as bytes that this and later releases can read.
    ///
    /// # Errors
    /// If a setting is one that no config file can hold, such as an infinite `dead_zone`.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        encode(&self.config, &Saved::of(self))
    }

    /// Loads a learner from the output of [`to_bytes`](Self::to_bytes). It predicts and learns exactly as the
    /// saved one would have.
    ///
    /// # Errors
    /// If the bytes are not a saved learner, are damaged, or are from a newer release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (config, saved) = decode(bytes)?;
        saved.restore(config, (bytes.len() as u64).saturating_mul(MAX_GROWTH) / 1_000_000 + 1)
    }
}

impl Saved {
    fn of(learner: &Learner) -> Self {
        let Weights { views, partition, mean, crossover, .. } = &learner.weights;
        let layers: Vec<&Layer> = views.iter().flatten().collect();
        let mut slots = dense_grid_slots(&learner.weights);
        let describe = |(&(layer, position), tile): (&(u32, Corner), &Tile)| {
            let parts = describe_tile(layers[layer as usize], &position, tile, &mut slots);
            SavedTile { layer, position, parts }
        };
        let tiles = partition.sorted_tiles().into_iter().map(describe).collect();
        let slots = || slots.iter().cloned().flatten();
        let output = |output: usize| {
            let (group, lane) = learner.weights.output(output);
            Output {
                sums: group.sums(lane).collect(),
                field: slots().map(|slot| group.field.get(slot, lane)).collect(),
            }
        };
        Self {
            crossover: (crossover.grid_points as u64, crossover.boxes_per_cell),
            trials: learner.trials,
            mean_frames: mean.frames,
            mean_moments: mean.moments.clone(),
            tiles,
            outputs: (0..learner.config.outputs).map(output).collect(),
            mean: mean.total.as_ref().map(|total| slots().map(|slot| total.get(slot, 0)).collect()),
        }
    }

    /// `memory_mb` is the budget while loading, so that a small damaged file cannot cause a huge allocation.
    fn restore(self, config: Config, memory_mb: u64) -> Result<Learner, Error> {
        let fits = self.outputs.len() == config.outputs
            && self.mean_moments.len() == config.views.len()
            && self.outputs.iter().all(|output| output.sums.len() >= config.views.len())
            && self.crossover.0 <= 1 << 26
            && self.mean.is_some() == config.centre
            && self.trials.max(self.mean_frames) <= u64::MAX / 2;
        ensure(fits, "its counts do not fit its settings")?;

        let (grid_points, boxes_per_cell) = self.crossover;
        let crossover = Crossover { grid_points: grid_points as usize, boxes_per_cell };
        let (budget, config) = (config.memory_mb, Config { memory_mb, ..config });
        let too_large = |_| damaged("it is too short for its settings");
        let mut learner = Learner::with_crossover(&config, crossover).map_err(too_large)?;
        let mut slots = dense_grid_slots(&learner.weights);
        let Weights { views, partition, width, groups, mean, .. } = &mut learner.weights;
        let layers: Vec<&Layer> = views.iter().flatten().collect();
        for tile in &self.tiles {
            let layer = layers.get(tile.layer as usize).ok_or_else(|| damaged("a tile has no shape"))?;
            restore_tile(layer, tile, partition, &mut slots)?;
        }

        let count: usize = slots.iter().map(Range::len).sum();
        let mut fields = self.outputs.iter().map(|output| &output.field).chain(&self.mean);
        ensure(fields.all(|field| field.len() == count), "its weights do not fit its tiles")?;
        let slots = || slots.iter().cloned().flatten();
        for (index, output) in self.outputs.iter().enumerate() {
            let (group, lane) = (&mut groups[index / *width], index % *width);
            ensure(output.sums.len() == group.sums(lane).count(), "its sums do not fit its settings")?;
            group.sums_mut(lane).zip(&output.sums).for_each(|(sum, &saved)| *sum = saved);
            group.field.load(partition.slots(), lane, slots().zip(&output.field));
        }
        if let (Some(total), Some(values)) = (&mut mean.total, &self.mean) {
            total.load(partition.slots(), 0, slots().zip(values));
        }
        (mean.frames, mean.moments, learner.trials) = (self.mean_frames, self.mean_moments, self.trials);
        learner.set_memory_mb(budget);
        Ok(learner)
    }
}

/// The slots of the layers that are stored as one dense block.
fn dense_grid_slots(weights: &Weights) -> Vec<Range<u32>> {
    let layers = weights.views.iter().flatten();
    layers.filter_map(|layer| layer.block.map(|block| block..block + layer.volume() as u32)).collect()
}

/// Lists a tile's parts, and appends the slots of its weights.
fn describe_tile(layer: &Layer, position: &Corner, tile: &Tile, slots: &mut Vec<Range<u32>>) -> Vec<Part> {
    let (axes, mut parts) = (layer.axes.len(), Vec::new());
    match tile {
        &Tile::Block(block) => slots.push(block..block + layer.tile(position).volume(axes) as u32),
        Tile::Cells(tree) => {
            let mut pending = vec![0];
            while let Some(node) = pending.pop() {
                parts.push(match tree.nodes[node as usize] {
                    Node::Cell { slot: UNTRAINED } => Part::Untrained,
                    Node::Cell { slot } => {
                        slots.push(slot..slot + 1 + axes as u32);
                        Part::Trained
                    }
                    Node::Fork { axis, at, lower } => {
                        pending.extend([lower + 1, lower]);
                        Part::Fork { axis, at }
                    }
                });
            }
        }
    }
    parts
}

/// Adds a tile to `partition`, and appends the slots of its weights.
fn restore_tile(
    layer: &Layer,
    saved: &SavedTile,
    partition: &mut Partition,
    slots: &mut Vec<Range<u32>>,
) -> Result<(), Error> {
    let Region { last, .. } = layer.tiles_of(&layer.grid());
    let inside = saved.position.iter().zip(last).all(|(&at, last)| at <= last);
    ensure(layer.block.is_none() && inside, "a tile is off its grid")?;
    let (region, axes) = (layer.tile(&saved.position), layer.axes.len());
    let mut take = |count: usize| {
        let first = partition.take_block(count).map_err(|_| damaged("it is too short for its tiles"))?;
        slots.push(first..first + count as u32);
        Ok::<_, Error>(first)
    };
    let tile = if saved.parts.is_empty() {
        Tile::Block(take(region.volume(axes) as usize)?)
    } else {
        let (mut tree, mut pending) = (Tree::new(), vec![Cell { node: 0, slot: UNTRAINED, region }]);
        for &part in &saved.parts {
            let cell = pending.pop().ok_or_else(|| damaged("a tile has too many cells"))?;
            match part {
                Part::Untrained => {}
                Part::Trained => tree.assign(cell.node, take(1 + axes)?),
                Part::Fork { axis, at } => {
                    let (axis, Region { first, last }) = (usize::from(axis), cell.region);
                    ensure(axis < axes && first[axis] < at && at <= last[axis], "a cut misses its cell")?;
                    let (lower, upper) = tree.split(&cell, axis, at, UNTRAINED);
                    pending.extend([upper, lower]);
                }
            }
        }
        ensure(pending.is_empty(), "a tile has too few cells")?;
        partition.slots.cuts += tree.cells() - 1;
        Tile::Cells(tree)
    };
    ensure(partition.tiles.insert((layer.id, saved.position), tile).is_none(), "a tile comes twice")
}
