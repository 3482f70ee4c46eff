//! Arrows on a map: columns or features, each regressed on two of its axes.
//!
//! An arrow points where its variable grows fastest, and R² tells how well that plane explains it. The fit is
//! [`Arrow`]'s. This module picks the variables, and names a feature by its taxon.

use std::str::FromStr;

use sch_base::buffers::Footprint;
use sch_base::notice::Notice;
use sch_base::text::counted;
use sch_base::{Context, Error, Matrix, Result, SparseMatrix, invalid_data, invalid_parameter};
use sch_core::Weights;
use sch_mds::Arrow;
use serde::Serialize;

use crate::dataset::{Dataset, Objects, row_numbers, select};
use crate::input::read_taxonomy;
use crate::settings;
use crate::space::Recipe;

/// Which arrows to fit. It parses from a number of features, or from names with commas between them.
#[derive(Clone, Debug)]
pub struct Arrows {
    /// The variables.
    pub of: ArrowsOf,
    /// The two axes, from 0.
    pub axes: [usize; 2],
    /// A file that gives the features' lineages.
    pub taxonomy: Option<String>,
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
#[derive(Clone, Debug, Serialize)]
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
    /// Under `chi-square`, where a feature lies on the map.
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
        Ok(Self { of, axes: [0, 1], taxonomy: None })
    }
}

/// The values that arrows are fitted to, set aside before the analysis takes the objects over.
pub(super) struct Variables {
    axes: [usize; 2],
    /// Each with its name, and NaN for a missing value.
    columns: Vec<(String, Vec<f64>)>,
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
            return match self.taxonomy {
                Some(_) => Err(invalid_parameter!(
                    "a taxonomy names features, but these arrows are of columns"
                )
                .or("give a number of arrows")),
                None => Ok(Variables { axes: self.axes, columns, features: None }),
            };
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
        let lineages = match &self.taxonomy {
            Some(file) => Some(read_lineages(file, &names, cx)?),
            None => prepared.taxonomy,
        };
        let are_points =
            recipe.measure.as_ref().is_some_and(|measure| measure.descriptor.features_are_points);
        Ok(Variables {
            axes: self.axes,
            columns,
            features: Some(Features { table, names, lineages, count, are_points }),
        })
    }
}

/// The lineage of each feature, which is empty if the file lacks it.
fn read_lineages(file: &str, features: &[String], cx: &Context) -> Result<Vec<String>> {
    let known = read_taxonomy(file, cx)?;
    if !features.iter().any(|name| known.contains_key(name)) {
        let error = invalid_data!("{file} has none of the features, such as {:?}", features[0]);
        return Err(error.or("give the taxonomy of this table"));
    }
    Ok(features.iter().map(|name| known.get(name).cloned().unwrap_or_default()).collect())
}

impl NamedArrow {
    fn new(name: String, arrow: &Arrow) -> Self {
        let direction = arrow.direction().to_vec();
        Self { name, feature: None, direction, r2: arrow.explained(), position: None }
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
    fn plane(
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
        self,
        map: &Matrix,
        weights: Option<Vec<f64>>,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<NamedArrow>> {
        let among = |rows: &[usize]| self.plane(map, weights.as_deref(), rows);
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
            let taxon = lineages.as_ref().and_then(|all| taxon_of(&all[*k]));
            let position = arrow.weighted_average().filter(|_| *are_points).map(<[f64]>::to_vec);
            arrows.push(NamedArrow {
                feature: Some(names[*k].clone()),
                position,
                ..NamedArrow::new(taxon.unwrap_or(names[*k].clone()), arrow)
            });
        }
        if lineages.is_none() && arrows.iter().any(|arrow| is_hash(&arrow.name)) {
            notices.push(
                Notice::note("the arrows are named by hashes of sequences")
                    .or(settings::TAXONOMY.after("name them with")),
            );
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

/// The lowest rank of a lineage that has a name, without a prefix such as `g__`. A species gets its genus.
fn taxon_of(lineage: &str) -> Option<String> {
    let ranks = lineage
        .split([';', '|'])
        .map(|rank| rank.trim().split_once("__").unwrap_or(("", rank.trim())));
    let is_name = |name: &str| {
        let vague = ["uncultured", "unclassified", "unassigned", "unidentified", "metagenome"];
        !["", "NA"].contains(&name) && !vague.iter().any(|word| name.to_lowercase().contains(word))
    };
    match Vec::from_iter(ranks.filter(|(_, name)| is_name(name)))[..] {
        [.., (_, genus), (_, species)] if species.starts_with(char::is_lowercase) => {
            Some(format!("{genus} {species}"))
        }
        [.., (_, name)] => Some(name.to_owned()),
        [] => None,
    }
}
