//! Arrows on a map: columns or features, each regressed on two of its axes.
//!
//! An arrow points where its variable grows fastest, and R² tells how well that plane explains it. The fit is
//! [`Arrow`]'s. This module picks the variables, and names a feature by its taxon.

use std::str::FromStr;

use sch_base::buffers::Footprint;
use sch_base::notice::Notice;
use sch_base::text::counted;
use sch_base::{Context, Error, Matrix, Result, SparseMatrix, invalid_parameter};
use sch_classify::Formula;
use sch_core::{Lineage, Weights};
use sch_mds::Arrow;
use serde::{Deserialize, Serialize};

use crate::dataset::{Dataset, Description, Objects, row_numbers, select};
use crate::settings;
use crate::space::Recipe;

/// Which arrows to fit. It parses from a number of features, or from names with commas between them.
#[derive(Clone, Debug)]
pub struct Arrows {
    /// The variables.
    pub of: ArrowsOf,
    /// The two axes, from 0.
    pub axes: [usize; 2],
}

/// The variables of arrows.
#[derive(Clone, Debug)]
pub enum ArrowsOf {
    /// These columns.
    Columns(Vec<String>),
    /// So many features, those that fit best.
    Features(usize),
}

/// One arrow.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NamedArrow {
    /// The column or the feature, or the feature's taxon if that is known.
    pub name: String,
    /// The feature's own name, if it is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feature: Option<String>,
    /// The unit vector along which it grows.
    pub direction: Vec<f64>,
    /// The share of its variance that the two axes explain.
    pub r2: f64,
    /// For a column, the chance of so good a fit if it had nothing to do with the map.
    pub p: Option<f64>,
    /// Where a level of a constraint lies on the map or, under `chi-square`, a feature.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Vec<f64>>,
}

impl FromStr for Arrows {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let of = match text.trim().parse() {
            Ok(0) => {
                return Err(invalid_parameter!(
                    "give a number of arrows from 1, or names of columns"
                ));
            }
            Ok(count) => ArrowsOf::Features(count),
            Err(_) => {
                ArrowsOf::Columns(text.split(',').map(|name| name.trim().to_owned()).collect())
            }
        };
        Ok(Self { of, axes: [0, 1] })
    }
}

/// The values that arrows are fitted to, set aside before the analysis takes the objects over.
pub(super) struct Variables {
    axes: [usize; 2],
    /// Each with its name, and NaN for a missing value.
    pub columns: Vec<(String, Vec<f64>)>,
    features: Option<Features>,
}

struct Features {
    table: SparseMatrix,
    names: Vec<String>,
    lineages: Option<Vec<String>>,
    count: usize,
    /// Whether the features have places on the map, as in correspondence analysis.
    are_points: bool,
}

impl Arrows {
    pub(super) fn columns(&self) -> &[String] {
        if let ArrowsOf::Columns(names) = &self.of { names } else { &[] }
    }

    pub(super) fn variables(
        &self,
        dataset: &Dataset,
        recipe: &Recipe,
        cx: &Context,
    ) -> Result<Variables> {
        let about = &dataset.description;
        let column = |name: &String| match about.described(name)?.checked_numbers()? {
            Some(numbers) => Ok((name.clone(), numbers.to_vec())),
            None => Err(invalid_parameter!("{name:?} holds categories, which have no direction")
                .or(settings::COLOUR.after("show them with"))),
        };
        let columns = self
            .columns()
            .iter()
            .map(column)
            .collect::<Result<_>>()
            .map_err(|error| about.explain(error))?;
        let ArrowsOf::Features(count) = self.of else {
            return Ok(Variables { axes: self.axes, columns, features: None });
        };
        let Dataset { description: prepared, objects } = recipe.prepared(dataset, cx)?.into_owned();
        if !matches!(objects, Objects::Points(_) | Objects::Sparse(_)) || recipe.takes_text() {
            let error = invalid_parameter!(
                "its objects have no features that are all numbers, to draw as arrows"
            );
            return Err(error.or("name columns of numbers for the arrows").within(&about.name));
        }
        let table = objects.into_sparse(cx).map_err(|error| prepared.explain(error))?;
        let names = prepared.features.unwrap_or_else(|| row_numbers(table.shape().1));
        let lineages = prepared.taxonomy;
        let are_points =
            recipe.measure.as_ref().is_some_and(|measure| measure.descriptor.features_are_points);
        Ok(Variables {
            axes: self.axes,
            columns,
            features: Some(Features { table, names, lineages, count, are_points }),
        })
    }
}

impl NamedArrow {
    fn new(name: String, arrow: &Arrow) -> Self {
        let direction = arrow.direction().to_vec();
        Self { name, feature: None, direction, r2: arrow.explained(), p: None, position: None }
    }
}

impl Footprint for Variables {
    fn footprint(&self) -> f64 {
        let of_columns: f64 = self.columns.iter().map(|(_, values)| values.footprint()).sum();
        of_columns + self.features.as_ref().map_or(0.0, |features| features.table.footprint())
    }
}

impl Variables {
    /// These rows of the map on the two axes, with their weights.
    /// An axis that the map lacks counts as all zeros.
    pub fn plane(
        &self,
        map: &Matrix,
        weights: Option<&[f64]>,
        rows: &[usize],
    ) -> Result<(Matrix, Option<Weights>)> {
        let coordinate =
            |i: usize, k: usize| map.row(rows[i]).get(self.axes[k]).copied().unwrap_or(0.0);
        let weights = weights.map(|all| Weights::new(select(all, rows))).transpose()?;
        Ok((Matrix::from_fn(rows.len(), 2, coordinate), weights))
    }

    /// The arrows of the columns, or of the features that fit best.
    pub fn fit(
        &self,
        map: &Matrix,
        weights: Option<&[f64]>,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<NamedArrow>> {
        let among = |rows: &[usize]| self.plane(map, weights, rows);
        let mut arrows = Vec::new();
        for (name, values) in &self.columns {
            let rows = Vec::from_iter((0..values.len()).filter(|&i| !values[i].is_nan()));
            let fitted = among(&rows).and_then(|(plane, weights)| {
                Arrow::fit(&plane, weights.as_ref(), &select(values, &rows))
            });
            let Some(arrow) = fitted.ok().flatten() else {
                notices
                    .push(Notice::warning(format!("{name:?} does not vary, so it has no arrow")));
                continue;
            };
            if rows.len() < values.len() {
                let lacking = counted(values.len() - rows.len(), "object", "objects");
                notices.push(Notice::warning(format!(
                    "the arrow of {name:?} leaves out {lacking} for a missing value"
                )));
            }
            arrows.push(NamedArrow::new(name.clone(), &arrow));
        }
        let Some(Features { table, names, lineages, count, are_points }) = &self.features else {
            return Ok(arrows);
        };
        let (plane, weights) = among(&Vec::from_iter(0..map.rows()))?;
        let all = Arrow::of_features(&plane, weights.as_ref(), table)?.into_iter().enumerate();
        let mut best = Vec::from_iter(all.filter_map(|(k, arrow)| Some((k, arrow?))));
        sort_by_fit(&mut best);
        for (k, arrow) in best.iter().take(*count) {
            let own = Some(&names[*k]).filter(|name| name.contains([';', '|']));
            let lineage = lineages.as_ref().map(|all| &all[*k]).or(own);
            let taxon = lineage.and_then(|lineage| Lineage::new(lineage).taxon());
            let position = arrow.weighted_average().filter(|_| *are_points).map(<[f64]>::to_vec);
            arrows.push(NamedArrow {
                feature: Some(names[*k].clone()),
                position,
                ..NamedArrow::new(taxon.unwrap_or(names[*k].clone()), arrow)
            });
        }
        if lineages.is_none() {
            notices.extend(note_on_hashes("arrows", arrows.iter().map(|arrow| &arrow.name)));
        }
        Ok(arrows)
    }
}

/// Puts the features that fit best first. Those that only rounding tells apart keep the order of the table.
fn sort_by_fit(arrows: &mut [(usize, Arrow)]) {
    /// The error that the iterative solver may leave in an R².
    const TIE: f64 = 1e-9;
    arrows.sort_by(|(_, a), (_, b)| b.explained().total_cmp(&a.explained()));
    for tied in arrows.chunk_by_mut(|(_, a), (_, b)| a.explained() - b.explained() <= TIE) {
        tied.sort_by_key(|(feature, _)| *feature);
    }
}

/// Whether it is an MD5 or a longer hash, by which QIIME 2 names a sequence.
pub fn is_hash(name: &str) -> bool {
    const MD5_DIGITS: usize = 32;
    name.len() >= MD5_DIGITS && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A name that fits a figure. A hash keeps its first digits.
pub fn short_name(name: &str) -> String {
    const LONGEST_NAME: usize = 32;
    const HASH_DIGITS: usize = 6;
    if is_hash(name) {
        format!("{}…", &name[..HASH_DIGITS])
    } else if name.chars().count() > LONGEST_NAME {
        name.chars().take(LONGEST_NAME - 2).chain(['…']).collect()
    } else {
        name.to_owned()
    }
}

/// A note if some of these `things` are named by hashes.
pub(super) fn note_on_hashes<'a>(
    things: &str,
    mut names: impl Iterator<Item = &'a String>,
) -> Option<Notice> {
    let note = Notice::note(format!("the {things} are named by hashes of sequences"));
    names.any(|name| is_hash(name)).then(|| note.or(settings::TAXONOMY.after("name them with")))
}

/// The constraints of a map on two of its axes: an arrow for each covariate, and the centroid of each level of a
/// factor.
pub(super) fn of_constraints(
    formula: &Formula,
    about: &Description,
    (map, axes): (&Matrix, [usize; 2]),
    weights: Option<&[f64]>,
) -> Result<Vec<NamedArrow>> {
    let on_axes = Variables { axes, columns: Vec::new(), features: None };
    let (plane, weights) = on_axes.plane(map, weights, &Vec::from_iter(0..map.rows()))?;
    let shares =
        weights.as_ref().map(|weights| weights.as_distribution().over(map.rows())).transpose()?;
    let mut arrows = Vec::new();
    for name in formula.columns() {
        let column = about.described(name)?;
        if let Some(values) = column.numbers.as_ref().filter(|_| !formula.makes_a_factor_of(name)) {
            let fitted = Arrow::fit(&plane, weights.as_ref(), values)?;
            arrows.extend(fitted.map(|arrow| NamedArrow::new(name.to_owned(), &arrow)));
            continue;
        }
        let (names, levels) = column.sorted_levels();
        let mut members = SparseMatrix::without_rows(names.len())?;
        for (i, level) in levels.iter().enumerate() {
            members.push_row(
                level.map(|level| (level as u32, shares.map_or(1.0, |shares| shares[i]))),
            )?;
        }
        let fitted = Arrow::of_features(&plane, None, &members)?;
        for (level, arrow) in
            names.iter().zip(fitted).filter_map(|(level, arrow)| Some((level, arrow?)))
        {
            let is_bare_number = column.numbers.is_some();
            let name = if is_bare_number { format!("{name} {level}") } else { level.clone() };
            let position = arrow.weighted_average().map(<[f64]>::to_vec);
            arrows.push(NamedArrow { position, ..NamedArrow::new(name, &arrow) });
        }
    }
    Ok(arrows)
}
