//! Writing results, and putting the files in place together.

mod lines;
mod matrices;
mod objects;
mod pending;

pub use matrices::{
    Labelled, Output, TextRows, write_gzip, write_lsmat, write_matrix, write_ordination, write_rows,
};
pub use objects::{write_fasta, write_npy, write_padded, write_ts};
pub use pending::PendingFile;
