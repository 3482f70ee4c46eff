//! The weights of views and of features, as bars.

use sch_pipeline::analyses::supervised::{Predictions, SupervisedOutcome};
use sch_pipeline::measures::Shares;

use super::axis::Axis;
use super::figure::{BOTTOM_MARGIN, Figure, Grid, LEFT_MARGIN, PADDING, Panel};
use super::style::{BLUE, GREY};
use super::sweep::PANEL_WIDTH;
use super::text::{shortened, text, text_width};

pub const WIDTH: f64 = LEFT_MARGIN + PANEL_WIDTH + PADDING;
/// Further features share one bar.
const MOST_BARS: usize = 20;
const ROW_HEIGHT: f64 = 22.0;
const BAR_HEIGHT: f64 = 15.0;
/// Between a name and its bar.
const GAP: f64 = 8.0;

/// Whether the fit has any.
pub fn are_shown<P: Predictions>(outcome: &SupervisedOutcome<P>) -> bool {
    !(outcome.provenance.views.names.is_empty() && outcome.importances().is_empty())
}

/// Adds a panel for the views and one for the features, below everything drawn so far.
pub fn add<P: Predictions>(figure: &mut Figure, outcome: &SupervisedOutcome<P>) {
    let panels = [
        ("Weight of each view (%)", bars_of(&outcome.provenance.views.shares())),
        ("Importance of each feature (%)", bars_of(&outcome.importances())),
    ];
    let names =
        panels.iter().flat_map(|(_, bars)| bars).map(|bar| text_width(&shortened(&bar.name)));
    let left = (names.fold(0.0, f64::max) + GAP + PADDING).max(LEFT_MARGIN);
    for (title, bars) in panels.iter().filter(|(_, bars)| !bars.is_empty()) {
        add_panel(figure, title, bars, left);
    }
}

struct Bar {
    name: String,
    percentage: f64,
    colour: &'static str,
}

/// The greatest first.
fn bars_of(shares: &Shares) -> Vec<Bar> {
    let ranked = shares.ranked();
    let shown = if ranked.len() > MOST_BARS { MOST_BARS - 1 } else { ranked.len() };
    let (first, rest) = ranked.split_at(shown);
    let bar = |(name, share): &&(String, f64)| Bar {
        name: name.clone(),
        percentage: 100.0 * share,
        colour: BLUE,
    };
    let mut bars = Vec::from_iter(first.iter().map(bar));
    if !rest.is_empty() {
        let percentage = rest.iter().map(|(_, share)| 100.0 * share).sum();
        bars.push(Bar { name: format!("{} others", rest.len()), percentage, colour: GREY });
    }
    bars
}

fn add_panel(figure: &mut Figure, title: &str, bars: &[Bar], left: f64) {
    let top = figure.bottom() + PADDING;
    let bottom = top + ROW_HEIGHT * bars.len() as f64 + GAP;
    let longest = bars.iter().map(|bar| bar.percentage).fold(f64::MIN_POSITIVE, f64::max);
    let mut rows = Axis::linear("", (0.0, 1.0), (bottom, top));
    rows.ticks.clear();
    let panel =
        Panel { x: Axis::linear(title, (0.0, 1.05 * longest), (left, WIDTH - PADDING)), y: rows };
    figure.frame(&panel, Grid::Full);
    for (k, bar) in bars.iter().enumerate() {
        let middle = top + GAP / 2.0 + ROW_HEIGHT * (k as f64 + 0.5);
        figure.add(text(&bar.name, (left - GAP, middle + 4.0), "end"));
        let ends = [
            (left, middle - BAR_HEIGHT / 2.0),
            (panel.x.pixel(bar.percentage), middle + BAR_HEIGHT / 2.0),
        ];
        figure.rectangle(ends, bar.colour);
    }
    figure.extend_to(bottom + BOTTOM_MARGIN);
}
