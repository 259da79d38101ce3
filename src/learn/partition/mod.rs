//! Which slots hold which boxes' weights. It depends on the bags alone, so all outputs share it.
//!
//! A small grid is one dense block. A large one has tiles only where it was trained, each a tree of
//! affine cells until it is cut so finely that a dense block is cheaper.

mod slots;
mod tree;

use rustc_hash::FxHashMap;
pub(super) use slots::{BLANK, Split};
use slots::{Ledger, Slots};
pub(super) use tree::{Cell, Node, Tree};

use super::attributes::{Attributes, Patch};
use super::error::{Budget, Error};
use super::geometry::{Affine, Corner, Layer, Piece, Region};

/// A tile's entry in the map with the map's spare room, and the start of its tree.
const BYTES_PER_TILE: usize = 2 * size_of::<(Key, Tile)>() + 5 * Tree::BYTES_PER_CELL;

/// A layer's id, and a position in its lattice of tiles.
type Key = (u32, Corner);

#[derive(Debug)]
pub(super) enum Tile {
    Cells(Tree),
    Block(u32),
}

/// Where one box's weight is: a slot, and how far to follow the slopes after it.
#[derive(Debug)]
pub(super) struct Source {
    pub slot: u32,
    pub offsets: Corner,
}

/// A tile's cells become a dense block at the end of the slots.
#[derive(Debug)]
pub(super) struct Expansion {
    pub block: u32,
    pub sources: Vec<Source>,
    pub freed: Vec<u32>,
    pub axes: usize,
}

/// What one trial did to the partition, so that the fields can follow it or it can be undone.
#[derive(Debug)]
pub(super) struct Changes {
    pub ledger: Ledger,
    /// Tiles that would now be cheaper as dense blocks.
    pub crowded: Vec<Key>,
    new_tiles: Vec<Key>,
    /// Each cell that was cut or given slots: its tile, node and slot, and the tile's cell count until then.
    carved: Vec<(Key, u32, u32, usize)>,
}

#[derive(Debug)]
pub(super) struct Partition {
    pub tiles: FxHashMap<Key, Tile>,
    pub slots: Slots,
    /// A tile turns dense once its cells average no more boxes than this.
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

    /// Finds the weights under the unplaced pieces of `x`, for reading only.
    pub fn place(&self, layers: &[Layer], x: &mut Attributes) -> Result<(), Error> {
        let (mut cells, axes) = (Vec::new(), x.axes);
        for (layer, pieces) in std::mem::take(&mut x.unplaced) {
            for (key, tile, piece) in by_tile(&layers[layer], &pieces) {
                match self.tiles.get(&key) {
                    None => x.patches.push(Patch { slot: BLANK, offsets: Corner::default(), piece }),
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

    /// Cuts cells until every view's unplaced pieces are made of whole ones, and places them. On failure nothing is cut.
    pub fn refine(&mut self, views: &[Vec<Layer>], frame: &mut [Attributes]) -> Result<Changes, Error> {
        let mut changes = Changes {
            ledger: self.slots.open_ledger(),
            crowded: Vec::new(),
            new_tiles: Vec::new(),
            carved: Vec::new(),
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
                            if cell.slot == BLANK || cell.region != piece.region {
                                changes.carved.push((key, cell.node, cell.slot, tree.cells()));
                            }
                            let slot =
                                self.slots.carve(tree, *cell, &piece.region, axes, &mut changes.ledger);
                            x.patches.push(Patch { slot, offsets: Corner::default(), piece });
                        }
                        if self.boxes_per_cell * tree.cells() as f64 >= tile.volume(axes) {
                            changes.crowded.push(key);
                        }
                    }
                }
                self.slots.allow(0, self.tiles.len() * BYTES_PER_TILE + x.bytes())?;
            }
        }
        Ok(())
    }

    fn undo(&mut self, changes: Changes) {
        for (key, node, slot, cells) in changes.carved.into_iter().rev() {
            if let Some(Tile::Cells(tree)) = self.tiles.get_mut(&key) {
                tree.truncate(cells);
                tree.assign(node, slot);
            }
        }
        for key in changes.new_tiles {
            self.tiles.remove(&key);
        }
        self.slots.undo(changes.ledger);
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

    /// Every block and tile, as attributes of 1 on each of its boxes.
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

    /// Where the weight is of each box in `region` of a tiled layer, last axis fastest.
    pub fn sources(&self, layer: &Layer, region: Region) -> impl Iterator<Item = Source> {
        let (mut cells, axes) = (Vec::new(), layer.axes.len());
        region.positions(axes).map(move |centre| {
            let target = Region { first: centre, last: centre };
            let position = layer.tiles_of(&target).first;
            let (tile, offsets) = (layer.tile(&position), Corner::default());
            match self.tiles.get(&(layer.id, position)) {
                None => Source { slot: BLANK, offsets },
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
