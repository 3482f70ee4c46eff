//! Deciding what each row and each column of a table is.
//!
//! What the user says comes first, then the evidence of the cells and of the metadata, and only then
//! a column's name. Where the evidence leaves two readings, the table is refused.

mod columns;
mod comments;
mod frame;
mod header;
mod ids;
mod join;
mod rows;
mod top;
mod transpose;
mod words;

pub(super) use frame::{Frame, Role};
pub(super) use rows::tabulate;
pub(super) use top::Purpose;
pub use words::{may_name_no_feature, names_taxa, names_the_environment};
