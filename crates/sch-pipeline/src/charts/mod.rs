//! What a figure shows, in the units of its data. The command draws it as SVG, and Python with matplotlib.

pub mod diversity;
pub mod effects;
mod ellipse;
mod keys;
pub mod map;
pub mod models;
pub mod palette;
mod parts;
mod paths;
pub mod shares;

pub use keys::column_named;
pub use parts::{Chart, Layer, Legend, Look, Point, Scale, extent};
