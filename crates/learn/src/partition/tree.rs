//! A k-d tree that divides one tile into cells.

use crate::geometry::Region;

/// The first slot of a special cell whose values are always 0. All regions that were never trained share it.
pub(crate) const UNTRAINED: u32 = 0;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Node {
    Cell {
        slot: u32,
    },
    /// Centres before `at` are under the node `lower`, and the rest under the one after it.
    Fork {
        axis: u8,
        at: u32,
        lower: u32,
    },
}

/// A cell, as found in its tree.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cell {
    pub node: u32,
    pub slot: u32,
    pub region: Region,
}

#[derive(Debug)]
pub(crate) struct Tree {
    pub nodes: Vec<Node>,
}

impl Tree {
    /// The bytes that one more cell adds, with the room that a growing vector keeps spare.
    pub const BYTES_PER_CELL: usize = 3 * size_of::<Node>();

    pub fn new() -> Self {
        let mut nodes = Vec::with_capacity(16);
        nodes.push(Node::Cell { slot: UNTRAINED });
        Self { nodes }
    }

    pub fn cells(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    /// The slots of the cells that have been trained.
    pub fn slots(&self) -> impl Iterator<Item = u32> {
        self.nodes.iter().filter_map(|node| match *node {
            Node::Cell { slot } if slot != UNTRAINED => Some(slot),
            _ => None,
        })
    }

    /// Replaces `found` with the cells that meet `target`, in a tree that covers `tile`.
    pub fn find(&self, tile: Region, target: &Region, found: &mut Vec<Cell>) {
        found.clear();
        found.push(Cell { node: 0, slot: UNTRAINED, region: tile });
        // `found` is also the work list: entries from `next` on may still be forks. The trees are not
        // balanced, so recursion could overflow the stack.
        let mut next = 0;
        while let Some(cell) = found.get_mut(next) {
            match self.nodes[cell.node as usize] {
                Node::Cell { slot } => {
                    cell.slot = slot;
                    next += 1;
                }
                Node::Fork { axis, at, lower } => {
                    let axis = usize::from(axis);
                    if target.first[axis] >= at {
                        (cell.node, cell.region.first[axis]) = (lower + 1, at);
                    } else if target.last[axis] < at {
                        (cell.node, cell.region.last[axis]) = (lower, at - 1);
                    } else {
                        let upper;
                        (*cell, upper) = cell.halves(axis, at, lower);
                        found.push(upper);
                    }
                }
            }
        }
    }

    /// Cuts `cell` before `at`, and returns its lower and upper parts. The upper one gets the slot `upper_slot`.
    pub fn split(&mut self, cell: &Cell, axis: usize, at: u32, upper_slot: u32) -> (Cell, Cell) {
        let lower = self.nodes.len() as u32;
        self.nodes[cell.node as usize] = Node::Fork { axis: axis as u8, at, lower };
        self.nodes.extend([Node::Cell { slot: cell.slot }, Node::Cell { slot: upper_slot }]);
        let (lower, upper) = cell.halves(axis, at, lower);
        (lower, Cell { slot: upper_slot, ..upper })
    }

    pub fn assign(&mut self, node: u32, slot: u32) {
        self.nodes[node as usize] = Node::Cell { slot };
    }

    /// Removes the latest splits, leaving `cells` cells. The caller must then `assign` each node that those
    /// splits had turned into a fork.
    pub fn truncate(&mut self, cells: usize) {
        self.nodes.truncate(2 * cells - 1);
    }
}

impl Cell {
    fn halves(&self, axis: usize, at: u32, lower_node: u32) -> (Self, Self) {
        let (mut lower, mut upper) =
            (Self { node: lower_node, ..*self }, Self { node: lower_node + 1, ..*self });
        lower.region.last[axis] = at - 1;
        upper.region.first[axis] = at;
        (lower, upper)
    }
}
