//! The features of a table with text that are dates, ordered categories, or numbers that stand for categories.

use std::collections::HashMap;
use std::str::FromStr;

use sch_base::text::{composed, did_you_mean};
use sch_base::{Error, Matrix, Result, invalid_data, invalid_parameter};

use crate::dataset::{Dataset, Description, Objects, days_of, match_names};
use crate::settings;

/// A column with its levels from the lowest. It parses from text such as `size=small,medium,large`.
#[derive(Clone, Debug)]
pub struct Ordered {
    /// The name of the column.
    pub column: String,
    /// Its levels.
    pub levels: Vec<String>,
}

impl FromStr for Ordered {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((column, levels)) = text.split_once('=') else {
            return Err(invalid_parameter!(
                "give a column and its levels, as in size=small,medium,large"
            ));
        };
        let levels = levels.split([',', '<']).map(|level| level.trim().to_owned()).collect();
        Ok(Self { column: column.trim().to_owned(), levels })
    }
}

/// Turns columns of dates into days, and gives the named columns their kinds.
pub(super) fn settle(
    dataset: &mut Dataset,
    categories: &[String],
    ordered: &[Ordered],
) -> Result<()> {
    let Dataset { description: about, objects: Objects::Points(points) } = dataset else {
        return require_none(categories, ordered);
    };
    about.levels.resize(points.columns(), None);
    let mut declared = Vec::new();
    for name in categories.iter().chain(ordered.iter().map(|order| &order.column)) {
        let feature = position_of(name, about)?;
        about.levels[feature].get_or_insert_with(|| levels_of_numbers(points, feature));
        declared.push(feature);
    }
    for (order, &feature) in ordered.iter().zip(&declared[categories.len()..]) {
        put_in_order(points, about, feature, order).map_err(|error| error.at_feature(feature))?;
    }
    for feature in (0..points.columns()).filter(|feature| !declared.contains(feature)) {
        let levels = about.levels_of(feature);
        let days = levels.and_then(|levels| levels.iter().map(|level| days_of(level)).collect());
        if let Some::<Vec<f64>>(days) = days {
            replace_values(points, feature, |code| days[code as usize]);
            about.levels[feature] = None;
        }
    }
    Ok(())
}

/// Refuses kinds of columns where the objects have no place for them.
pub(super) fn require_none(categories: &[String], ordered: &[Ordered]) -> Result<()> {
    if categories.is_empty() && ordered.is_empty() {
        return Ok(());
    }
    Err(invalid_parameter!(
        "only gower compares categories, and only in a table with a row for each object"
    )
    .or(settings::MEASURE.to("gower")))
}

fn position_of(name: &String, about: &Description) -> Result<usize> {
    let features = about.features.as_deref().unwrap_or_default();
    match_names(features, std::slice::from_ref(name))?[0].ok_or_else(|| {
        invalid_parameter!("there is no feature {name:?}").or(did_you_mean(name, features))
    })
}

/// Replaces a feature's numbers by their positions among the levels that it returns.
fn levels_of_numbers(points: &mut Matrix, feature: usize) -> Vec<String> {
    let mut levels = Vec::new();
    let mut codes = HashMap::new();
    replace_values(points, feature, |number| {
        *codes.entry(number.to_string()).or_insert_with_key(|level| {
            levels.push(level.clone());
            (levels.len() - 1) as f64
        })
    });
    levels
}

fn put_in_order(
    points: &mut Matrix,
    about: &mut Description,
    feature: usize,
    order: &Ordered,
) -> Result<()> {
    let in_order = Vec::from_iter(order.levels.iter().map(|level| composed(level).into_owned()));
    let rank = |level: &String| {
        in_order.iter().position(|other| other == level).ok_or_else(|| {
            invalid_data!("{level:?} has no place in the order {}", in_order.join(", "))
                .or(settings::ORDERED.after("list every level in"))
        })
    };
    let levels = about.levels_of(feature).unwrap_or_default();
    let ranks: Vec<usize> = levels.iter().map(rank).collect::<Result<_>>()?;
    replace_values(points, feature, |code| ranks[code as usize] as f64);
    about.levels[feature] = Some(in_order);
    about.ordered.push(about.name_of_feature(feature));
    Ok(())
}

/// A missing value stays so.
fn replace_values(points: &mut Matrix, feature: usize, mut replace: impl FnMut(f64) -> f64) {
    for i in 0..points.rows() {
        if !points[(i, feature)].is_nan() {
            points[(i, feature)] = replace(points[(i, feature)]);
        }
    }
}
