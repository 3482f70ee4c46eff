//! From a file to a dataset: bytes, format, cells, roles of rows and columns, objects.
//!
//! `sch-io` gives the cells. `roles` decides what each row and column is. `loader` joins the metadata and picks
//! the objects, which a module for each kind of input takes out. `rules` refuses a table whose structure shows
//! that it is not what it would be taken for.

mod also;
mod annotations;
mod arrays;
mod clinic;
mod companions;
mod counts;
mod examples;
mod feature_kinds;
mod filter;
mod gather;
mod idle;
mod ids;
mod load;
mod loader;
mod missing;
mod pairs;
mod reading;
mod records;
mod roles;
mod rules;
mod study;
mod tabular;
mod views;

pub use also::Also;
pub use companions::read_columns;
pub(crate) use companions::read_phylogeny;
pub use examples::{EXAMPLES, Example};
pub use feature_kinds::Ordered;
pub use filter::Test;
pub use ids::match_ids;
pub(crate) use load::load_alike;
pub use load::{add_taxonomy, load, load_cells, load_two};
pub use reading::{Join, Reading};
pub use roles::{may_name_no_feature, names_taxa};
pub use rules::judge;
pub use views::join_view;

pub use crate::dataset::{Missing, Repeats};
