//! Charts and tables, as the dicts and lists that `_charts.py` draws and `_tabular.py` makes frames of.

use std::collections::HashMap;

use pyo3::prelude::*;
use pythonize::{depythonize, pythonize};
use sch_pipeline::charts::map::{Scene, Style};
use sch_pipeline::charts::models;
use sch_pipeline::charts::palette::Palette;
use sch_pipeline::dataset::Description;

use crate::arrays::Lent;
use crate::errors::{exception, warnings};
use crate::model::Model;
use crate::objects::{ColumnParts, column_of};
use crate::run::Warned;

/// A spec, or the colour of each level.
#[derive(FromPyObject)]
pub enum GivenPalette {
    Spec(String),
    Levels(HashMap<String, String>),
}

pub fn palette_of(given: Option<GivenPalette>) -> PyResult<Palette> {
    let palette = match given {
        None => Ok(Palette::Usual),
        Some(GivenPalette::Spec(text)) => text.parse(),
        Some(GivenPalette::Levels(colours)) => Palette::of_levels(&Vec::from_iter(colours)),
    };
    palette.map_err(exception)
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct MapStyle {
    colour: Option<String>,
    shape: Option<String>,
    palette: Option<GivenPalette>,
    facet: Option<String>,
    path: Option<String>,
    units: Option<String>,
    ellipses: bool,
    ids: bool,
}

/// `places` has a row of two numbers for each id, and the arrows are those of a map's summary.
#[pyfunction]
pub fn charts_of_map<'py>(
    places: Lent,
    titles: [String; 2],
    arrows: Bound<'py, PyAny>,
    ids: Vec<String>,
    columns: Vec<ColumnParts>,
    style: MapStyle,
) -> Warned<Bound<'py, PyAny>> {
    let points =
        places.numbers.as_ref().chunks_exact(2).map(|place| (place[0], place[1])).collect();
    let scene = Scene { points, titles, arrows: depythonize(&arrows)? };
    let mut about = Description::default();
    about.ids = ids.into();
    about.columns = columns.into_iter().map(column_of).collect();
    let MapStyle { colour, shape, palette, facet, path, units, ellipses, ids } = style;
    let style =
        Style { colour, shape, palette: palette_of(palette)?, facet, path, units, ellipses, ids };
    let (charts, notices) = style.charts(&scene, &about).map_err(exception)?;
    Ok((pythonize(arrows.py(), &charts)?, warnings(&notices)))
}

#[pyfunction]
pub fn chart_of_model<'py>(py: Python<'py>, model: &Model) -> PyResult<Bound<'py, PyAny>> {
    Ok(pythonize(py, &models::chart(&model.shared().learned))?)
}

#[pyfunction]
pub fn table_of_model<'py>(py: Python<'py>, model: &Model) -> PyResult<Bound<'py, PyAny>> {
    Ok(pythonize(py, &models::table(&model.shared().learned))?)
}
