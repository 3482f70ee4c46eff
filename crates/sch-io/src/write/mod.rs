//! Writing results, and putting the files in place together.

mod matrices;
mod pending;

pub use matrices::{
    Labelled, Output, write_gzip, write_lsmat, write_matrix, write_ordination, write_rows,
};
pub use pending::PendingFile;
