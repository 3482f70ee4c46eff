//! The figure of `sch check`: the signed spectrum.

use sch_base::text::counted;
use sch_core::Verdict;

use super::axis::{Axis, extent};
use super::figure::{Figure, MARGIN, PADDING, Panel, text};
use super::style::{GREY, Marker, PALETTE};
use crate::report::percent;

const PANEL: (f64, f64) = (640.0, 320.0);
/// Beyond twice this many eigenvalues, the middle ones are left out.
const SHOWN_AT_EACH_END: usize = 30;
const GAP: usize = 4;

pub fn draw(verdict: &Verdict) -> Figure {
    let (values, mut figure) = (verdict.eigenvalues(), Figure::new(MARGIN.0 + PANEL.0 + PADDING));
    let hidden =
        Some(values.len().saturating_sub(2 * SHOWN_AT_EACH_END + GAP)).filter(|hidden| *hidden > 0);
    let slots = values.len() - hidden.unwrap_or(0);
    // The rank of the eigenvalue in each slot, from 1.
    let rank = |slot: usize| match hidden {
        Some(hidden) if slot > SHOWN_AT_EACH_END + GAP => Some(slot + hidden),
        Some(_) if slot > SHOWN_AT_EACH_END => None,
        _ => Some(slot),
    };
    let (low, high) = extent(values.iter().copied().chain([0.0]));
    let margin = if high > low { 0.05 * (high - low) } else { 1.0 };
    let mut x = Axis::counting("Rank", slots, (MARGIN.0, MARGIN.0 + PANEL.0));
    if hidden.is_some() {
        let marked = [1, 10, 20, 30, 35, 44, 54, 64].into_iter();
        x.ticks = marked.filter_map(|slot| Some((slot as f64, rank(slot)?.to_string()))).collect();
    }
    let y = Axis::linear(
        "Eigenvalue of the scalar products",
        (low - margin, high + margin),
        (PADDING + PANEL.1, PADDING),
    );
    let panel = Panel { x, y };
    figure.frame(&panel, false);
    for (slot, value) in (1..=slots).filter_map(|slot| Some((slot, values[rank(slot)? - 1]))) {
        let colour = if value > verdict.tolerance() {
            PALETTE[0]
        } else if value < -verdict.tolerance() {
            PALETTE[4]
        } else {
            GREY
        };
        figure.bar(&panel, (slot as f64, value), colour);
    }
    if hidden.is_some() {
        let (x, y) = panel.pixel((SHOWN_AT_EACH_END as f64 + (GAP + 1) as f64 / 2.0, 0.0));
        figure.add(text("…", (x, y - 6.0), "middle"));
    }

    let zeros = values.len() - verdict.rank() - verdict.negative_eigenvalues();
    let negative = format!(
        "{} negative ({} of the spectrum)",
        verdict.negative_eigenvalues(),
        percent(verdict.negative_share())
    );
    let entries = [
        (Marker::nth(0), format!("{} positive", verdict.rank())),
        (Marker::NEUTRAL, counted(zeros, "zero", "zeros")),
        (Marker::nth(4), negative),
    ];
    figure.legend("", &entries);
    figure
}
