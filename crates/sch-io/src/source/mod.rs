//! From a path, standard input or memory to uncompressed bytes, and from those to text.

mod bytes;
mod text;

pub use bytes::{Origin, read_bytes};
pub(crate) use bytes::{Stream, unreadable};
pub use text::read_text;
pub(crate) use text::{Text, encoding_named};
