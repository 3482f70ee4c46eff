//! A finished map, and what reports and plots show of it.

use sch_base::text::percent;
use sch_base::{Matrix, Result};
use sch_classify::Anova;
use sch_mds::Map;
use serde::{Serialize, Serializer};

use crate::analyses::arrows::NamedArrow;
use crate::analyses::negative_axes::NegativeAxes;
use crate::analyses::ordination::{Ordination, StressKind};
use crate::analyses::permanova::TermRow;
use crate::analyses::rows::Rows;
use crate::dataset::Ids;
use crate::model::Model;
use crate::space::Provenance;

/// What a [`MapRequest`](super::MapRequest) gives.
#[derive(Debug)]
pub struct MapOutcome {
    /// Where the distances came from.
    pub provenance: Provenance,
    /// The map.
    pub map: Ordination,
    /// The test of the constraints.
    pub constrained: Option<Anova>,
    /// Whether each column of the formulas is a covariate or a factor, in words.
    pub kinds: Vec<String>,
    /// The negative eigenvalues, if there are any that rounding does not explain.
    pub negative_axes: Option<NegativeAxes>,
    /// For the plot or the arrows of one constrained axis, the first axis of what that leaves.
    pub residual_axis: Option<Map>,
    /// The arrows.
    pub arrows: Vec<NamedArrow>,
    /// The constraints, as arrows and as the centroids of levels.
    pub constraints: Vec<NamedArrow>,
    /// If one was wanted, the model, or why there can be none.
    pub model: Option<Result<Model>>,
    pub(super) wants_all_axes: bool,
    pub(super) wants_arrows: bool,
}

/// The results of a [`MapOutcome`] by name.
#[derive(Debug, Serialize)]
pub struct MapSummary<'a> {
    #[serde(serialize_with = "as_list")]
    ids: &'a Ids,
    coordinates: Rows<'a>,
    /// All that does not grow with the number of objects.
    #[serde(flatten)]
    pub fit: FitSummary<'a>,
}

/// Ids that are only numbers are not written out before this.
fn as_list<S: Serializer>(ids: &Ids, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(ids.iter())
}

/// How well a map fits, and what explains it.
#[derive(Debug, Serialize)]
pub struct FitSummary<'a> {
    /// The whole spectrum, if all the axes were asked for.
    eigenvalues: Vec<f64>,
    explained: Vec<f64>,
    inertia: f64,
    solver: String,
    residual: Option<f64>,
    negative_eigenvalue: Option<f64>,
    tied: bool,
    guaranteed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    constrained: Option<ConstraintSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stress: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arrows: Option<&'a [NamedArrow]>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    constraints: &'a [NamedArrow],
}

#[derive(Debug, Serialize)]
struct ConstraintSummary {
    r2: f64,
    adjusted_r2: f64,
    f: Option<f64>,
    residual_df: usize,
    p: Option<f64>,
    classical_p: Option<f64>,
    exact_shuffles: Option<usize>,
}

impl ConstraintSummary {
    fn of(anova: &Anova) -> Self {
        let TermRow { r2, f, residual_df, p, classical_p, exact_shuffles, .. } =
            TermRow::of(anova.model());
        Self { r2, adjusted_r2: anova.adjusted(), f, residual_df, p, classical_p, exact_shuffles }
    }
}

impl MapOutcome {
    /// The coordinates, followed by those on the residual axis if there is one.
    pub fn drawn_coordinates(&self) -> Matrix {
        let coordinates = self.map.coordinates();
        let Some(residual) = &self.residual_axis else { return coordinates.clone() };
        let axes = [coordinates, residual.coordinates()];
        Matrix::from_fn(coordinates.rows(), 2, |i, k| axes[k][(i, 0)])
    }

    /// The title of one of those axes, from 0.
    pub fn axis_title(&self, axis: usize) -> String {
        let share =
            |all: Vec<f64>, k: usize| all.get(k).map_or("none".to_owned(), |share| percent(*share));
        match (&self.map, &self.residual_axis) {
            (Ordination::Stress(StressKind::Ordinal, _), _) => format!("NMDS {}", axis + 1),
            (Ordination::Stress(..), _) => format!("Axis {}", axis + 1),
            (_, Some(map)) if axis == 1 => {
                format!("Residual axis 1 ({})", share(map.explained(), 0))
            }
            (map, _) if self.constrained.is_some() => {
                format!("Constrained axis {} ({})", axis + 1, share(map.explained(), axis))
            }
            (map, _) => format!("Axis {} ({})", axis + 1, share(map.explained(), axis)),
        }
    }

    /// The arrows that were asked for, and those of the constraints that are not among them.
    pub fn drawn_arrows(&self) -> Vec<NamedArrow> {
        let is_new = |constraint: &&NamedArrow| {
            self.arrows.iter().all(|arrow| arrow.name != constraint.name)
        };
        self.arrows.iter().chain(self.constraints.iter().filter(is_new)).cloned().collect()
    }

    /// The results by name.
    pub fn summary(&self) -> MapSummary<'_> {
        let ids = &self.provenance.description.ids;
        MapSummary { ids, coordinates: Rows(self.map.coordinates()), fit: self.fit_summary() }
    }

    /// Those of them that do not grow with the number of objects.
    pub fn fit_summary(&self) -> FitSummary<'_> {
        let map = &self.map;
        let diagnostics = map.classical().map(Map::diagnostics);
        FitSummary {
            eigenvalues: match map.classical() {
                Some(classical) if self.wants_all_axes => classical.spectrum().to_vec(),
                _ => map.eigenvalues(),
            },
            explained: map.explained(),
            inertia: map.inertia(),
            solver: diagnostics.map_or("stress".to_owned(), |found| found.solver().to_string()),
            residual: diagnostics.and_then(|found| found.residual()),
            negative_eigenvalue: diagnostics.and_then(|found| found.negative_eigenvalue()),
            tied: diagnostics.is_some_and(|found| found.tied_at_last_axis()),
            guaranteed: self.provenance.guaranteed,
            constrained: self.constrained.as_ref().map(ConstraintSummary::of),
            stress: map.stress(),
            arrows: self.wants_arrows.then_some(&self.arrows[..]),
            constraints: &self.constraints,
        }
    }
}
