//! From a file to a dataset: bytes, format, cells, roles of rows and columns, objects.
//!
//! `sch-io` gives the cells. `roles` decides what each row and column is, and is the only place that
//! guesses. `loader` joins the metadata, and picks the objects, which a module for each kind of input takes out. `doubts`, `lookalikes` and `totals`
//! say what may be wrong with the result.

mod annotations;
mod arrays;
mod companions;
mod counts;
mod doubts;
mod examples;
mod features;
mod filter;
mod gather;
mod ids;
mod load;
mod loader;
mod lookalikes;
mod mixed;
mod pairs;
mod reading;
mod records;
mod roles;
mod rules;
mod study;
mod tabular;
mod totals;

pub use companions::read_columns;
pub(crate) use companions::{read_phylogeny, read_taxonomy};
pub use examples::{EXAMPLES, Example};
pub use filter::Test;
pub use ids::match_ids;
pub(crate) use load::load_alike;
pub use load::{load, load_cells, load_two};
pub use reading::{Join, Missing, Reading, Repeats};
pub use rules::judge;
