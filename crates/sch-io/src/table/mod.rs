//! Rows of cells, and the one builder that makes a table of them.

mod builder;
mod cell;
mod column;
mod entry;
mod numbers;
mod precision;
mod row;
mod rows;
mod store;

pub use builder::Builder;
pub(crate) use cell::needs_apostrophe;
pub use cell::{Cell, Decimal};
pub use column::Column;
pub use numbers::without_padding;
pub use row::Row;
pub(crate) use rows::read_one_by_one;
pub use rows::{Cells, Chunk, RowReader};
pub use store::{Notation, Table, first_repeat};
