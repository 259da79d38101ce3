//! Everything that a learner stores: the partition, and the fields that it lays out.

mod batch;
mod centring;
mod field;
mod loops;
mod outputs;
mod step;
mod total;

pub(super) use centring::Centred;
use centring::Mean;
pub(super) use field::Field;
pub(super) use field::GROUP;
use outputs::Group;

use super::attributes::Attributes;
use super::error::{Budget, Error};
use super::geometry::Region;
use super::layer::Layer;
use super::partition::Partition;
use super::{Aggregation, Config, View};

/// The thresholds for storing weights as dense blocks instead of cells. They affect only speed and memory.
#[derive(Debug, Clone, Copy)]
pub(super) struct Crossover {
    /// A grid of up to this many points is one block from the start.
    pub grid_points: usize,
    /// A tile becomes a dense block once the mean number of boxes in its cells is at most this.
    pub boxes_per_cell: f64,
}

impl Crossover {
    pub const MEASURED: Self = Self { grid_points: 1 << 17, boxes_per_cell: 16.0 };
}

#[derive(Debug)]
pub(super) struct Weights {
    /// The layers of each view.
    pub views: Vec<Vec<Layer>>,
    pub partition: Partition,
    /// The number of outputs in a group.
    pub width: usize,
    pub groups: Vec<Group>,
    pub mean: Mean,
    pub crossover: Crossover,
}

impl Weights {
    pub fn new(config: &Config, crossover: Crossover) -> Result<Self, Error> {
        let width = if config.outputs <= 2 { 1 } else { GROUP };
        let groups = config.outputs.div_ceil(width);
        let numbers_per_slot = groups.saturating_mul(width).saturating_add(config.centre.into());
        let budget = Budget { memory_mb: config.memory_mb };
        let mut partition = Partition::new(
            numbers_per_slot.saturating_mul(size_of::<f64>()),
            budget,
            crossover.boxes_per_cell,
        )?;
        let sampled = config.views.iter().filter(|view| view.sample.is_some());
        budget.allow((sampled.map(View::boxes).sum::<f64>() as usize).saturating_mul(size_of::<Region>()))?;
        let mut ids = 0..;
        let mut views: Vec<Vec<Layer>> = (config.views.iter())
            .map(|view| {
                (0..view.layers()).zip(&mut ids).map(|(shape, id)| Layer::new(id, view, shape)).collect()
            })
            .collect();
        // Where boxes overlap, max and min need far more cells than an average does, so dense storage is
        // cheaper for them up to a larger grid.
        let dense = crossover.grid_points * if config.aggregation == Aggregation::Average { 1 } else { 16 };
        for layer in views.iter_mut().flatten().filter(|layer| layer.volume() <= dense || layer.needs_block())
        {
            layer.block = Some(partition.take_block(layer.volume())?);
        }
        let groups =
            (0..groups).map(|_| Group::new(Field::new(width, partition.slots()), views.len())).collect();
        let mean = Mean::new(config.centre.then(|| Field::new(1, partition.slots())), views.len());
        Ok(Self { views, partition, width, groups, mean, crossover })
    }

    /// The group that holds `output`, and its lane there.
    pub fn output(&self, output: usize) -> (&Group, usize) {
        (&self.groups[output / self.width], output % self.width)
    }

    /// Whether trials can change the partition.
    fn is_tiled(&self) -> bool {
        self.views.iter().flatten().any(|layer| layer.block.is_none())
    }

    /// Cuts cells to fit `frame`, calls `update` to change the fields, then turns tiles with too many cells
    /// into dense blocks.
    pub fn refined(
        &mut self,
        mut frame: Vec<Attributes>,
        update: impl FnOnce(&mut Self, Vec<Attributes>),
    ) -> Result<(), Error> {
        let changes = self.partition.refine(&self.views, &mut frame)?;
        let slots = self.partition.slots();
        self.fields().for_each(|field| field.split(slots, &changes.undo_log.splits));
        update(self, frame);
        for (id, position) in changes.to_make_dense {
            let layer = self.views.iter().flatten().nth(id as usize);
            if let Some(expansion) = layer.and_then(|layer| self.partition.expand(layer, position)) {
                self.fields().for_each(|field| field.expand(&expansion));
            }
        }
        Ok(())
    }

    fn fields(&mut self) -> impl Iterator<Item = &mut Field> {
        self.groups.iter_mut().map(|group| &mut group.field).chain(&mut self.mean.total)
    }
}
