//! Allocates the slots of the fields to blocks and cells, within the memory budget.

use super::{Cell, Tree, UNTRAINED};
use crate::MAX_AXES;
use crate::error::{Budget, Error, accept};
use crate::geometry::Region;

const UNTRAINED_SLOTS: usize = 1 + MAX_AXES;

/// Records that a cell was cut, so that the fields can copy its upper part to new slots.
#[derive(Debug)]
pub(crate) struct Split {
    pub from: u32,
    pub to: u32,
    pub axes: usize,
    pub axis: usize,
    pub offset: u32,
}

/// The allocations made during one trial, so that they can be undone.
#[derive(Debug)]
pub(crate) struct UndoLog {
    pub splits: Vec<Split>,
    /// Cells taken from the free lists, with their number of axes.
    reused: Vec<(usize, u32)>,
    end_before: usize,
    cuts_before: usize,
}

#[derive(Debug)]
pub(crate) struct Slots {
    pub budget: Budget,
    bytes_per_slot: usize,
    end: usize,
    /// The number of forks in all trees.
    pub cuts: usize,
    /// Free lists of cells whose tiles became dense blocks, indexed by their number of axes. Their slots hold
    /// zeros.
    free: [Vec<u32>; MAX_AXES + 1],
}

impl Slots {
    pub fn new(bytes_per_slot: usize, budget: Budget) -> Result<Self, Error> {
        let slots = Self { budget, bytes_per_slot, end: UNTRAINED_SLOTS, cuts: 0, free: Default::default() };
        slots.allow(0, 0)?;
        Ok(slots)
    }

    /// One past the last slot allocated.
    pub fn end(&self) -> usize {
        self.end
    }

    pub fn in_use(&self) -> usize {
        let free: usize = (1..).zip(&self.free).map(|(slots, cells)| slots * cells.len()).sum();
        self.end - UNTRAINED_SLOTS - free
    }

    /// Checks that `more` slots would fit, with `other_bytes` beside them.
    pub fn allow(&self, more: usize, other_bytes: usize) -> Result<(), Error> {
        let end = self.end.saturating_add(more);
        self.budget.allow(
            end.saturating_mul(self.bytes_per_slot)
                .saturating_add(self.cuts * Tree::BYTES_PER_CELL + other_bytes),
        )?;
        accept(end.max(self.cuts) < i32::MAX as usize, || {
            "the learner is full at 2^31 stored weights an output: use coarser `sizes`".into()
        })
    }

    pub fn take_block(&mut self, boxes: usize, other_bytes: usize) -> Result<u32, Error> {
        self.allow(boxes, other_bytes)?;
        self.end += boxes;
        Ok((self.end - boxes) as u32)
    }

    /// Frees the cells of a tree that had `cuts` forks.
    pub fn release(&mut self, cells: &[u32], axes: usize, cuts: usize) {
        self.free[axes].extend(cells);
        self.cuts -= cuts;
    }

    pub fn start_undo_log(&self) -> UndoLog {
        UndoLog { splits: Vec::new(), reused: Vec::new(), end_before: self.end, cuts_before: self.cuts }
    }

    pub fn undo(&mut self, undo_log: UndoLog) {
        for (axes, slot) in undo_log.reused.into_iter().rev() {
            self.free[axes].push(slot);
        }
        (self.end, self.cuts) = (undo_log.end_before, undo_log.cuts_before);
    }

    /// Cuts `cell` until one part is exactly `target`, which must lie inside it. Returns that part's first
    /// slot.
    pub fn cut_to_fit(
        &mut self,
        tree: &mut Tree,
        mut cell: Cell,
        target: &Region,
        axes: usize,
        undo_log: &mut UndoLog,
    ) -> u32 {
        let mut split = |cell: &Cell, axis: usize, at: u32| {
            let mut to = UNTRAINED;
            if cell.slot != UNTRAINED {
                to = self.take_cell(axes, undo_log);
                undo_log.splits.push(Split {
                    from: cell.slot,
                    to,
                    axes,
                    axis,
                    offset: at - cell.region.first[axis],
                });
            }
            self.cuts += 1;
            tree.split(cell, axis, at, to)
        };
        for axis in 0..axes {
            if cell.region.first[axis] < target.first[axis] {
                (_, cell) = split(&cell, axis, target.first[axis]);
            }
            if target.last[axis] < cell.region.last[axis] {
                (cell, _) = split(&cell, axis, target.last[axis] + 1);
            }
        }
        if cell.slot == UNTRAINED {
            cell.slot = self.take_cell(axes, undo_log);
            tree.assign(cell.node, cell.slot);
        }
        cell.slot
    }

    fn take_cell(&mut self, axes: usize, undo_log: &mut UndoLog) -> u32 {
        if let Some(slot) = self.free[axes].pop() {
            undo_log.reused.push((axes, slot));
            return slot;
        }
        self.end += 1 + axes;
        (self.end - 1 - axes) as u32
    }
}
