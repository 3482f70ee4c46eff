//! A figure of charts, side by side in rows.

use clap::Args;
use sch_base::notice::Notice;
use sch_base::text::counted;
use sch_base::{Result, invalid_parameter};
use sch_pipeline::charts::palette::Palette;
use sch_pipeline::charts::{Chart, Scale};

use super::axis::Axis;
use super::chart;
use super::figure::{BOTTOM_MARGIN, Figure, Grid, LEFT_MARGIN, PADDING, Panel};
use super::page::{FONT_SIZE, Size};
use super::scatter::equal_scales;
use super::text::{bold, text, text_width, turned};
use crate::options::spec;

const PANEL_WIDTH: f64 = 300.0;
const LONE_PANEL_WIDTH: f64 = 400.0;
const PANEL_HEIGHT: f64 = 250.0;
/// The room for a category on the vertical axis.
const ROW_HEIGHT: f64 = 19.0;
/// A row has fewer panels if they would be narrower than this.
const LEAST_PANEL_WIDTH: f64 = 150.0;
/// A size that leaves a panel less height than this is refused.
pub(super) const LEAST_PANEL_HEIGHT: f64 = 100.0;
const TITLE_HEIGHT: f64 = 20.0;
/// The share of its length that a name takes in each direction, when it is slanted by 45°.
const SLANT: f64 = 0.71;

/// The options that the figures for a paper share.
#[derive(Args, Default)]
#[command(next_help_heading = "The figure")]
pub struct Page {
    /// The colours, as in gut=teal,skin=#D55E00, as a list, or as one of the schemes okabe-ito, tol, set1, set2, dark2,
    /// tab10, viridis and greys
    #[arg(long, value_name = "COLOURS", value_parser = spec::<Palette>, requires = "plot")]
    palette: Option<Palette>,
    /// A title above the figure
    #[arg(long, value_name = "TEXT", requires = "plot")]
    pub title: Option<String>,
    /// The width, or the width and the height, as in 89mm, 7x5in or 1200x800 (pixels)
    #[arg(long, value_name = "SIZE", requires = "plot")]
    pub size: Option<Size>,
}

impl Page {
    pub fn palette(&self) -> Palette {
        self.palette.clone().unwrap_or_default()
    }

    /// An empty figure of this width, with the title.
    pub(super) fn start(&self, width: f64) -> Figure {
        let mut figure = Figure::new(width);
        figure.size = self.size;
        if let Some(title) = &self.title {
            figure.title(title);
        }
        figure
    }

    /// Also returns what had to be left out.
    pub fn draw(&self, charts: &[Chart]) -> Result<(Figure, Option<Notice>)> {
        let names = charts.iter().flat_map(|chart| &chart.y.names);
        let left = names.map(|name| text_width(name) + 24.0).fold(LEFT_MARGIN, f64::max);
        let most_columns = if left > LEFT_MARGIN || charts.len() == 4 { 2 } else { 3 };
        let usual_columns = charts.len().clamp(1, most_columns);
        let usual_panel = if charts.len() == 1 { LONE_PANEL_WIDTH } else { PANEL_WIDTH };
        let usual_width = usual_columns as f64 * (left + usual_panel + PADDING);
        let (width, height) = self.size.map_or((usual_width, None), Size::in_units);
        let columns =
            ((width / (left + LEAST_PANEL_WIDTH + PADDING)) as usize).clamp(1, usual_columns);
        let step = width / columns as f64;
        let panel_width = step - left - PADDING;
        if panel_width < LEAST_PANEL_HEIGHT {
            return Err(invalid_parameter!("the size leaves no room beside the names")
                .or("give a greater width"));
        }

        let mut figure = self.start(width);
        let has_titles = charts.iter().any(|chart| !chart.title.is_empty());
        let above = PADDING + if has_titles { TITLE_HEIGHT } else { 0.0 };
        let below =
            charts.iter().map(|chart| slanted_height(&chart.x, panel_width)).fold(0.0, f64::max);
        let for_rows = height.map(|height| {
            height - figure.bottom() - chart::height_of_legends(charts, width) - PADDING / 2.0
        });
        let rows = charts.len().div_ceil(columns) as f64;
        let panel_height = for_rows.map(|room| room / rows - above - below - BOTTOM_MARGIN);
        if panel_height.is_some_and(|height| height < LEAST_PANEL_HEIGHT) {
            return Err(no_room());
        }

        let mut unnamed = 0;
        for row in charts.chunks(columns) {
            let top = figure.bottom() + above;
            for (column, chart) in row.iter().enumerate() {
                let start = column as f64 * step;
                let panel =
                    panel_of(chart, (start + left, start + left + panel_width), top, panel_height);
                let title_start = (start + step - PADDING - 1.1 * text_width(&chart.title))
                    .clamp(start, start + left);
                if !chart.title.is_empty() {
                    figure.add(bold(&chart.title, (title_start, top - 8.0), "start"));
                }
                let panel = frame(&mut figure, chart, panel);
                unnamed += chart::draw(&mut figure, chart, &panel);
            }
        }
        chart::add_legends(&mut figure, charts);
        Ok((figure, note_of_unnamed(unnamed)))
    }
}

pub(super) fn no_room() -> sch_base::Error {
    invalid_parameter!("the size leaves no room for the figure above its legend")
        .or("give a greater height")
        .or("only a width")
}

pub(super) fn note_of_unnamed(count: usize) -> Option<Notice> {
    let labels = counted(count, "label", "labels");
    (count > 0).then(|| Notice::note(format!("the figure has no room for {labels}")))
}

/// Without a height, it takes what suits the chart.
pub(super) fn panel_of(chart: &Chart, sides: (f64, f64), top: f64, height: Option<f64>) -> Panel {
    let Chart { x, y, .. } = chart;
    if chart.has_equal_scales {
        let corners = [(x.range.0, y.range.0), (x.range.1, y.range.1)];
        return equal_scales(&corners, &[x.title.clone(), y.title.clone()], sides, top, height);
    }
    let usual =
        if y.names.is_empty() { PANEL_HEIGHT } else { ROW_HEIGHT * (y.names.len() + 1) as f64 };
    Panel { x: axis_of(x, sides), y: axis_of(y, (top + height.unwrap_or(usual), top)) }
}

fn axis_of(scale: &Scale, pixels: (f64, f64)) -> Axis {
    if scale.names.is_empty() {
        return Axis::linear(&scale.title, scale.range, pixels);
    }
    Axis::of_names(&scale.title, &scale.names, scale.range, pixels)
}

/// The further height that the names of a horizontal axis take, if they must be slanted.
fn slanted_height(scale: &Scale, width: f64) -> f64 {
    let widest = scale.names.iter().map(|name| text_width(name)).fold(0.0, f64::max);
    let fit = (widest + 6.0) * scale.names.len() as f64 <= width;
    if fit { 0.0 } else { (SLANT * widest - FONT_SIZE).max(1.0) }
}

fn frame(figure: &mut Figure, chart: &Chart, mut panel: Panel) -> Panel {
    let grid = if chart.x.names.is_empty() { Grid::Full } else { Grid::Horizontal };
    let (left, right) = panel.x.pixels;
    let slanted = slanted_height(&chart.x, right - left);
    if slanted == 0.0 {
        figure.frame(&panel, grid);
        return panel;
    }
    let bottom = panel.y.pixels.0;
    let title = std::mem::take(&mut panel.x.title);
    for (place, name) in std::mem::take(&mut panel.x.ticks) {
        let end = (panel.x.pixel(place) + 4.0, bottom + 14.0);
        figure.add(turned(text(&name, end, "end"), 45, end));
        panel.x.ticks.push((place, String::new()));
    }
    figure.frame(&panel, grid);
    figure.add(text(&title, ((left + right) / 2.0, bottom + 40.0 + slanted), "middle"));
    figure.extend_to(bottom + BOTTOM_MARGIN + slanted);
    panel
}
