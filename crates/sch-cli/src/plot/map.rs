//! The figure of `sch mds`: a scatter on equal scales, beside its scree or its Shepard diagram.

use clap::Args;
use sch_base::Result;
use sch_base::notice::Notice;
use sch_pipeline::analyses::map::MapOutcome;
use sch_pipeline::analyses::ordination::Ordination;
use sch_pipeline::charts::map::{self, Scene};
use sch_pipeline::dataset::Description;

use super::figure::{BOTTOM_MARGIN, Figure, Grid, LEFT_MARGIN, PADDING, Panel};
use super::page::Size;
use super::panels::{LEAST_PANEL_HEIGHT, Page, no_room, note_of_unnamed, panel_of};
use super::{chart, pairs, scree};

const SCATTER_WIDTH: f64 = 500.0;
const SIDE_WIDTH: f64 = 190.0;
/// A figure that is narrower than this has its second panel below the first, unless its height is
/// given and is at most [`TALL`] times its width.
const NARROW: f64 = 600.0;
const TALL: f64 = 1.2;
const HEIGHT_BELOW: f64 = 130.0;

#[derive(Args)]
#[command(next_help_heading = "The figure")]
pub struct Style {
    /// The column that colours the points: by groups or, for numbers, by a ramp; factor(COL) takes
    /// numbers for groups [default: the labels]
    #[arg(long, alias = "color", value_name = "COL", requires = "plot")]
    colour: Option<String>,
    /// The column that gives the points their shapes
    #[arg(long, value_name = "COL", requires = "plot")]
    shape: Option<String>,
    /// The column whose levels each get a panel
    #[arg(long, value_name = "COL", requires = "plot")]
    facet: Option<String>,
    /// Join the samples of each of the --units, or else of each group, in the order of this column
    #[arg(long, value_name = "COL", requires = "plot")]
    pub path: Option<String>,
    /// Draw the ellipse that holds 95% of each group, if that is normal
    #[arg(long, requires = "plot")]
    ellipses: bool,
    /// Leave out the ids, which up to 50 objects otherwise get
    #[arg(long, requires = "plot")]
    no_ids: bool,
    /// Leave out the second panel: the scree, or Shepard's diagram
    #[arg(long, requires = "plot")]
    no_scree: bool,
    #[command(flatten)]
    page: Page,
}

impl Style {
    /// `units` is their column, if they have one.
    pub fn of_chart(&self, units: Option<&str>) -> map::Style {
        map::Style {
            colour: self.colour.clone(),
            shape: self.shape.clone(),
            palette: self.page.palette(),
            facet: self.facet.clone(),
            path: self.path.clone(),
            units: self.path.as_ref().and(units).map(str::to_owned),
            ellipses: self.ellipses,
            ids: !self.no_ids,
        }
    }

    /// The title, and the words of the legends. It also refuses a style that does not suit the columns.
    pub fn texts(&self, style: &map::Style, about: &Description) -> Result<Vec<String>> {
        let points = vec![(0.0, 0.0); about.ids.len()];
        let blank = Scene { points, titles: Default::default(), arrows: Vec::new() };
        let (charts, _) = style.charts(&blank, about).map_err(|error| about.explain(error))?;
        let texts = charts.iter().flat_map(|chart| chart.texts()).map(str::to_owned);
        Ok(texts.chain(self.page.title.clone()).collect())
    }
}

/// Where the scree or Shepard's diagram goes.
#[derive(Clone, Copy)]
enum SecondPanel {
    Absent,
    Beside { width: f64 },
    Below,
}

/// How the page is divided, in the figure's own units.
struct Layout {
    width: f64,
    height: Option<f64>,
    second_panel: SecondPanel,
}

impl Layout {
    fn new(style: &Style) -> Self {
        let usual_side = if style.no_scree { 0.0 } else { LEFT_MARGIN + SIDE_WIDTH };
        let usual_width = LEFT_MARGIN + SCATTER_WIDTH + PADDING + usual_side;
        let (width, height) = style.page.size.map_or((usual_width, None), Size::in_units);
        let second_panel = if style.no_scree {
            SecondPanel::Absent
        } else if width < NARROW && height.is_none_or(|height| height > TALL * width) {
            SecondPanel::Below
        } else {
            SecondPanel::Beside { width: (width * SIDE_WIDTH / usual_width).round() }
        };
        Self { width, height, second_panel }
    }

    /// The left and the right of the map.
    fn map_sides(&self) -> (f64, f64) {
        let right = self.width - PADDING;
        match self.second_panel {
            SecondPanel::Beside { width } => (LEFT_MARGIN, right - width - LEFT_MARGIN),
            SecondPanel::Absent | SecondPanel::Below => (LEFT_MARGIN, right),
        }
    }

    /// The height that is left for a map from `top` on, if that of the page is given.
    fn map_height(&self, top: f64, legends_height: f64) -> Result<Option<f64>> {
        let Some(height) = self.height else { return Ok(None) };
        let mut below = BOTTOM_MARGIN + legends_height + PADDING / 2.0;
        if matches!(self.second_panel, SecondPanel::Below) {
            below += HEIGHT_BELOW + BOTTOM_MARGIN + PADDING;
        }
        let room = height - top - below;
        if room < LEAST_PANEL_HEIGHT { Err(no_room()) } else { Ok(Some(room)) }
    }

    /// The left and the right, and the bottom and the top, of the second panel.
    fn second_edges(&self, map: &Panel, filled_to: f64) -> Option<[(f64, f64); 2]> {
        let (left, right) = self.map_sides();
        let top = filled_to + PADDING;
        match self.second_panel {
            SecondPanel::Absent => None,
            SecondPanel::Beside { .. } => {
                Some([(right + LEFT_MARGIN, self.width - PADDING), map.y.pixels])
            }
            SecondPanel::Below => Some([(left, right), (top + HEIGHT_BELOW, top)]),
        }
    }
}

/// Also returns what had to be left out. Facets leave no room for a second panel.
pub fn draw(
    outcome: &MapOutcome,
    axes: [usize; 2],
    style: &Style,
    of_chart: &map::Style,
) -> Result<(Figure, Vec<Notice>)> {
    let about = &outcome.provenance.description;
    let (charts, mut notices) =
        of_chart.charts(&Scene::of(outcome, axes), about).map_err(|error| about.explain(error))?;
    if style.facet.is_some() {
        let (figure, note) = style.page.draw(&charts)?;
        notices.extend(note);
        return Ok((figure, notices));
    }

    let layout = Layout::new(style);
    let mut figure = style.page.start(layout.width);
    let top = figure.bottom() + PADDING;
    let height = layout.map_height(top, chart::height_of_legends(&charts, layout.width))?;
    let panel = panel_of(&charts[0], layout.map_sides(), top, height);
    figure.frame(&panel, Grid::Full);
    notices.extend(note_of_unnamed(chart::draw(&mut figure, &charts[0], &panel)));
    if let Some(edges) = layout.second_edges(&panel, figure.bottom()) {
        match &outcome.map {
            Ordination::Classical(map) => scree::draw(&mut figure, map, axes, edges),
            Ordination::Stress(_, map) => pairs::shepard(&mut figure, map, edges),
        }
    }
    chart::add_legends(&mut figure, &charts);
    Ok((figure, notices))
}
