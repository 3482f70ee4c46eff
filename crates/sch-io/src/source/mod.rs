//! From a path, standard input or memory to uncompressed bytes, and from those to text.

mod bytes;
mod text;

pub(crate) use bytes::{LARGEST_RATIO, Stream, expands_too_much, unreadable};
pub use bytes::{Origin, read_bytes};
pub use text::read_text;
pub(crate) use text::{Text, encoding_named};
