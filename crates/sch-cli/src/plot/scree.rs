//! The shares of a map's first axes, as bars.

use sch_mds::Map;

use super::axis::{Axis, extent};
use super::figure::{Figure, Grid, Panel};
use super::style::{BLUE, GREY};

/// The axes that the panel shows.
pub const AXES: usize = 10;
/// A narrow panel shows fewer, so that each has this many pixels.
const LEAST_ROOM: f64 = 17.0;
/// A negative share that is below this multiple of the largest is rounding, and gets no room.
const ROUNDING: f64 = 1e-6;

/// The bars of the `drawn` axes are coloured.
pub fn draw(figure: &mut Figure, map: &Map, drawn: [usize; 2], [across, up]: [(f64, f64); 2]) {
    let most = AXES.min(((across.1 - across.0) / LEAST_ROOM) as usize);
    let values = map.spectrum().iter().take(most).filter(|_| map.inertia() > 0.0);
    let shares: Vec<f64> = values.map(|value| 100.0 * value / map.inertia()).collect();
    // The axis runs at least from 0 to 0.1%.
    let (low, high) = extent(shares.iter().copied().chain([0.0, 0.1]));
    let low = if low < -ROUNDING * high { low - 0.05 * high } else { 0.0 };
    let panel = Panel {
        x: Axis::counting("Axis", shares.len().max(1), across),
        y: Axis::linear("Share of inertia (%)", (low, 1.08 * high), up),
    };
    figure.frame(&panel, Grid::Horizontal);
    for (k, share) in shares.iter().enumerate() {
        let is_drawn = k < map.eigenvalues().len() && drawn.contains(&k);
        figure.bar(&panel, (k as f64 + 1.0, *share), if is_drawn { BLUE } else { GREY });
    }
}
