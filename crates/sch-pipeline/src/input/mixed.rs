//! A table whose features may be categories and may have gaps, for a measure that takes both.

use sch_base::text::counted;
use sch_base::{Matrix, Result};

use super::annotations::{Rows, Side, column_of};
use super::features::{require_features, settle};
use super::loader::Loader;
use super::roles::{Frame, Role};
use crate::dataset::Objects;

/// A category becomes the position of its level, and a gap NaN.
pub(super) fn read(mut frame: Frame, loader: &mut Loader<'_>) -> Result<Objects> {
    let roles: &[Role] = if loader.reading.picked.is_empty() {
        &[Role::Feature, Role::Text, Role::Empty]
    } else {
        &[Role::Feature]
    };
    let columns = frame.with_role(roles);
    let names = require_features(&frame, &columns, loader)?;
    let chosen = loader.choose(Some(Side { frame: &frame, rows: Rows::Own }), &[])?;
    let (mut points, mut categories) = (Matrix::zeros(chosen.len(), columns.len())?, Vec::new());
    for (place, &k) in columns.iter().enumerate() {
        let column = column_of(&frame, k, &chosen);
        let (levels, values) = match column.checked_numbers()? {
            Some(numbers) => (Vec::new(), numbers.to_vec()),
            None => {
                let (levels, codes) = column.levels();
                (
                    levels,
                    codes.into_iter().map(|code| code.map_or(f64::NAN, |own| own as f64)).collect(),
                )
            }
        };
        values.into_iter().enumerate().for_each(|(i, value)| points[(i, place)] = value);
        categories.extend((!levels.is_empty()).then(|| format!("{:?}", column.name)));
        loader.about.levels.push(Some(levels).filter(|own| !own.is_empty()));
    }
    (loader.about.features, loader.about.width) =
        (frame.table.notation.has_header.then_some(names), columns.len());
    let numeric = Vec::from_iter(columns.iter().copied().filter(|&k| !frame.is_text(k)));
    columns.iter().for_each(|&k| {
        frame.roles[k] = if numeric.contains(&k) { Role::Feature } else { Role::Named }
    });
    settle(&frame, &numeric, loader)?;
    let gaps = points.as_slice().iter().filter(|value| value.is_nan()).count();
    loader
        .log
        .remarks
        .extend((!categories.is_empty()).then(|| format!("categories: {}", categories.join(", "))));
    loader.log.remarks.extend((gaps > 0).then(|| counted(gaps, "missing value", "missing values")));
    let (objects, features) =
        (counted(chosen.len(), "object", "objects"), counted(columns.len(), "feature", "features"));
    loader.summarise(format!("{objects} with {features}"), "ids are row numbers");
    Ok(Objects::Points(points))
}
