//! Which slots hold which boxes' weights. It depends on the bags alone, so all outputs share it.
//!
//! A small grid is stored as one dense block. A large grid is divided into tiles, and only the tiles that
//! were trained are stored. Each tile is a tree of affine cells, until it has so many cells that a dense
//! block is cheaper.

mod slots;
mod tree;

use rustc_hash::FxHashMap;
pub(super) use slots::Split;
use slots::{Slots, UndoLog};
pub(super) use tree::{Cell, Node, Tree, UNTRAINED};

use super::attributes::{Attributes, Patch};
use super::error::{Budget, Error};
use super::geometry::{Affine, Corner, Piece, Region};
use super::layer::Layer;

/// The estimated memory of a new tile: its hash map entry, the map's spare capacity, and its tree's first
/// allocation.
const BYTES_PER_TILE: usize = 2 * size_of::<(Key, Tile)>() + 5 * Tree::BYTES_PER_CELL;

/// A layer's id, and a position in its lattice of tiles.
type Key = (u32, Corner);

#[derive(Debug)]
pub(super) enum Tile {
    Cells(Tree),
    Block(u32),
}

/// Where to read one box's field value: a slot and, in a cell, the box's offset from the first corner. The
/// offsets multiply the slopes, which are in the following slots.
#[derive(Debug)]
pub(super) struct Source {
    pub slot: u32,
    pub offsets: Corner,
}

/// Describes how a tile's cells are replaced by a dense block, which is added after the last slot.
#[derive(Debug)]
pub(super) struct Expansion {
    pub block: u32,
    pub sources: Vec<Source>,
    pub freed: Vec<u32>,
    pub axes: usize,
}

/// The changes that one trial made to the partition. They are used to rearrange the fields to match, or to
/// undo the trial.
#[derive(Debug)]
pub(super) struct Changes {
    pub undo_log: UndoLog,
    /// Tiles that would now be cheaper as dense blocks.
    pub to_make_dense: Vec<Key>,
    new_tiles: Vec<Key>,
    /// For undoing: the tile, node and old slot of each cell that was cut or given slots, and the tile's cell
    /// count before that.
    changed_cells: Vec<(Key, u32, u32, usize)>,
}

#[derive(Debug)]
pub(super) struct Partition {
    pub tiles: FxHashMap<Key, Tile>,
    pub slots: Slots,
    /// A tile becomes a dense block once the mean number of boxes in its cells is at most this.
    boxes_per_cell: f64,
}

impl Partition {
    pub fn new(bytes_per_slot: usize, budget: Budget, boxes_per_cell: f64) -> Result<Self, Error> {
        Ok(Self { tiles: FxHashMap::default(), slots: Slots::new(bytes_per_slot, budget)?, boxes_per_cell })
    }

    /// The length of every field.
    pub fn slots(&self) -> usize {
        self.slots.end()
    }

    pub fn slots_in_use(&self) -> usize {
        self.slots.in_use()
    }

    /// Sets aside a slot for each of `boxes` boxes, and returns the first.
    pub fn take_block(&mut self, boxes: usize) -> Result<u32, Error> {
        self.slots.take_block(boxes, self.tiles.len() * BYTES_PER_TILE)
    }

    /// Looks up the slots for the unplaced pieces of `x` without cutting any cell. The result can be used to
    /// predict, but not to update.
    pub fn place(&self, layers: &[Layer], x: &mut Attributes) -> Result<(), Error> {
        let (mut cells, axes) = (Vec::new(), x.axes);
        for (layer, pieces) in std::mem::take(&mut x.unplaced) {
            for (key, tile, piece) in by_tile(&layers[layer], &pieces) {
                match self.tiles.get(&key) {
                    None => x.patches.push(Patch { slot: UNTRAINED, offsets: Corner::default(), piece }),
                    Some(&Tile::Block(block)) => list_boxes(block, &tile, &piece, x),
                    Some(Tile::Cells(tree)) => {
                        tree.find(tile, &piece.region, &mut cells);
                        x.patches.extend(cells.iter().map(|cell| {
                            let piece = piece.clipped(&cell.region, axes);
                            Patch {
                                slot: cell.slot,
                                offsets: cell.region.offsets_of(&piece.region.first),
                                piece,
                            }
                        }));
                    }
                }
                self.slots.budget.allow(x.bytes())?;
            }
        }
        Ok(())
    }

    /// Cuts cells until each unplaced piece covers only whole cells, which an update needs, and looks up
    /// their slots. On failure the partition is unchanged.
    pub fn refine(&mut self, views: &[Vec<Layer>], frame: &mut [Attributes]) -> Result<Changes, Error> {
        let mut changes = Changes {
            undo_log: self.slots.start_undo_log(),
            to_make_dense: Vec::new(),
            new_tiles: Vec::new(),
            changed_cells: Vec::new(),
        };
        match views.iter().zip(frame).try_for_each(|(layers, x)| self.refine_view(layers, x, &mut changes)) {
            Ok(()) => Ok(changes),
            Err(error) => {
                self.undo(changes);
                Err(error)
            }
        }
    }

    fn refine_view(
        &mut self,
        layers: &[Layer],
        x: &mut Attributes,
        changes: &mut Changes,
    ) -> Result<(), Error> {
        let (mut cells, axes) = (Vec::new(), x.axes);
        for (layer, pieces) in std::mem::take(&mut x.unplaced) {
            x.patches.reserve(2 * pieces.len());
            for (key, tile, piece) in by_tile(&layers[layer], &pieces) {
                let entry = self.tiles.entry(key).or_insert_with(|| {
                    changes.new_tiles.push(key);
                    Tile::Cells(Tree::new())
                });
                match entry {
                    Tile::Block(block) => list_boxes(*block, &tile, &piece, x),
                    Tile::Cells(tree) => {
                        tree.find(tile, &piece.region, &mut cells);
                        for cell in &cells {
                            let piece = piece.clipped(&cell.region, axes);
                            if cell.slot == UNTRAINED || cell.region != piece.region {
                                changes.changed_cells.push((key, cell.node, cell.slot, tree.cells()));
                            }
                            let slot = self.slots.cut_to_fit(
                                tree,
                                *cell,
                                &piece.region,
                                axes,
                                &mut changes.undo_log,
                            );
                            x.patches.push(Patch { slot, offsets: Corner::default(), piece });
                        }
                        if self.boxes_per_cell * tree.cells() as f64 >= tile.volume(axes) {
                            changes.to_make_dense.push(key);
                        }
                    }
                }
                self.slots.allow(0, self.tiles.len() * BYTES_PER_TILE + x.bytes())?;
            }
        }
        Ok(())
    }

    fn undo(&mut self, changes: Changes) {
        for (key, node, slot, cells) in changes.changed_cells.into_iter().rev() {
            if let Some(Tile::Cells(tree)) = self.tiles.get_mut(&key) {
                tree.truncate(cells);
                tree.assign(node, slot);
            }
        }
        for key in changes.new_tiles {
            self.tiles.remove(&key);
        }
        self.slots.undo(changes.undo_log);
    }

    /// Makes a tile of `layer` a dense block, unless it is one or the budget has no room.
    pub fn expand(&mut self, layer: &Layer, position: Corner) -> Option<Expansion> {
        let Some(Tile::Cells(tree)) = self.tiles.get(&(layer.id, position)) else { return None };
        let (freed, cuts): (Vec<u32>, _) = (tree.slots().collect(), tree.cells() - 1);
        let (tile, axes) = (layer.tile(&position), layer.axes.len());
        let block = self.take_block(tile.volume(axes) as usize).ok()?;
        let sources = self.sources(layer, tile).collect();
        self.tiles.insert((layer.id, position), Tile::Block(block));
        self.slots.release(&freed, axes, cuts);
        Some(Expansion { block, sources, freed, axes })
    }

    /// The tiles in an order that does not depend on the map's history.
    pub fn sorted_tiles(&self) -> Vec<(&Key, &Tile)> {
        let mut tiles: Vec<_> = self.tiles.iter().collect();
        tiles.sort_unstable_by_key(|&(key, _)| key);
        tiles
    }

    /// For each stored block and tile, attributes that are 1 on all of its boxes. They are used to sum over
    /// all stored weights.
    pub fn stored(&self, views: &[Vec<Layer>]) -> impl Iterator<Item = Attributes> {
        let layers: Vec<&Layer> = views.iter().flatten().collect();
        let ones = |block: u32, boxes: usize| Attributes {
            slots: (block..).take(boxes).collect(),
            values: vec![1.0; boxes],
            sum: boxes as f64,
            ..Attributes::default()
        };
        let tiles = self.sorted_tiles().into_iter().map(move |((id, position), tile)| {
            let layer = layers[*id as usize];
            let (region, axes, mut cells) = (layer.tile(position), layer.axes.len(), Vec::new());
            match tile {
                Tile::Block(block) => ones(*block, region.volume(axes) as usize),
                Tile::Cells(tree) => {
                    tree.find(region, &region, &mut cells);
                    let patches = cells.iter().map(|cell| Patch {
                        slot: cell.slot,
                        offsets: Corner::default(),
                        piece: Piece { region: cell.region, x: Affine::ONE },
                    });
                    Attributes {
                        axes,
                        patches: patches.collect(),
                        sum: region.volume(axes),
                        ..Attributes::default()
                    }
                }
            }
        });
        views.iter().flatten().filter_map(move |layer| Some(ones(layer.block?, layer.volume()))).chain(tiles)
    }

    /// The [`Source`] of each box in `region` of a tiled layer, in row-major order.
    pub fn sources(&self, layer: &Layer, region: Region) -> impl Iterator<Item = Source> {
        let (mut cells, axes) = (Vec::new(), layer.axes.len());
        region.positions(axes).map(move |centre| {
            let target = Region { first: centre, last: centre };
            let position = layer.tiles_of(&target).first;
            let (tile, offsets) = (layer.tile(&position), Corner::default());
            match self.tiles.get(&(layer.id, position)) {
                None => Source { slot: UNTRAINED, offsets },
                Some(Tile::Block(block)) => Source { slot: block + tile.index_of(&centre, axes), offsets },
                Some(Tile::Cells(tree)) => {
                    tree.find(tile, &target, &mut cells);
                    Source { slot: cells[0].slot, offsets: cells[0].region.offsets_of(&centre) }
                }
            }
        })
    }
}

/// The parts of `pieces` in each tile, with that tile's key and region.
fn by_tile(layer: &Layer, pieces: &[Piece]) -> impl Iterator<Item = (Key, Region, Piece)> {
    let axes = layer.axes.len();
    pieces.iter().flat_map(move |piece| {
        layer.tiles_of(&piece.region).positions(axes).map(move |position| {
            let tile = layer.tile(&position);
            ((layer.id, position), tile, piece.clipped(&tile, axes))
        })
    })
}

/// Lists the boxes of `piece` one by one, as `tile` is a dense block.
fn list_boxes(block: u32, tile: &Region, piece: &Piece, x: &mut Attributes) {
    for centre in piece.region.positions(x.axes) {
        x.slots.push(block + tile.index_of(&centre, x.axes));
        x.values.push(piece.x.at(&piece.region.offsets_of(&centre), x.axes));
    }
}
