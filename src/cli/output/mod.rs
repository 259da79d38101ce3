//! Where data goes: standard output, or a file that appears only once it is whole.

mod check;
mod file;
mod kind;
pub mod receipt;
mod stream;
mod table;

pub use check::{Outputs, is_saved_model};
pub use file::{Outcome, Output};
pub use kind::{Format, Kind, ends_in};
pub use stream::{Facts, before, print, print_facts};
pub use table::{Cell, FRAME_COLUMNS, Table, geo_cells, geo_columns, pose_cells};
