//! The two kinds of map, and what they have in common.

use sch_base::Matrix;
use sch_base::notice::Notice;
use sch_base::text::Rounded;
use sch_mds::{Map, StressMap};

use crate::settings;

/// Which distances on the map count as a perfect fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StressKind {
    /// Those that are proportional to the given ones.
    Metric,
    /// Those that are in the order of the given ones.
    Ordinal,
}

impl StressKind {
    /// Each kind, under the name by which a user gives it.
    pub const NAMED: &'static [(&'static str, Self)] =
        &[("metric", Self::Metric), ("ordinal", Self::Ordinal)];

    /// A note on a map that fits poorly by Kruskal's rule of thumb.
    pub(super) fn note_if_poor(self, map: &StressMap) -> Option<Notice> {
        const POOR_STRESS: f64 = 0.2;
        if map.stress() <= POOR_STRESS {
            return None;
        }
        let kept = if self == Self::Ordinal { "order" } else { "ratios" };
        let stress = Rounded(map.stress());
        let note = Notice::note(format!(
            "at a stress of {stress}, the map keeps the {kept} of the distances only roughly"
        ));
        Some(note.or(settings::AXES.after("ask for more axes with")))
    }
}

/// Objects on axes.
#[derive(Debug)]
pub enum Ordination {
    /// By eigenvectors, with or without constraints.
    Classical(Map),
    /// By least stress.
    Stress(StressKind, StressMap),
}

impl Ordination {
    /// A row for each object and a column for each axis.
    pub fn coordinates(&self) -> &Matrix {
        match self {
            Self::Classical(map) => map.coordinates(),
            Self::Stress(_, map) => map.coordinates(),
        }
    }

    /// The variance that each axis stands for.
    pub fn eigenvalues(&self) -> Vec<f64> {
        if let Some(map) = self.classical() {
            return map.eigenvalues().to_vec();
        }
        let points = self.coordinates();
        let n = points.rows() as f64;
        let variance = |axis: usize| points.iter_rows().map(|row| row[axis] * row[axis] / n).sum();
        (0..points.columns()).map(variance).collect()
    }

    /// The map, unless stress was minimised.
    pub fn classical(&self) -> Option<&Map> {
        if let Self::Classical(map) = self { Some(map) } else { None }
    }

    /// The inertia of the distances or, under least stress, that of the map.
    pub fn inertia(&self) -> f64 {
        if let Self::Classical(map) = self {
            map.inertia()
        } else {
            self.eigenvalues().iter().sum()
        }
    }

    /// Each axis's share of that.
    pub fn explained(&self) -> Vec<f64> {
        let inertia = self.inertia();
        self.eigenvalues().iter().map(|value| value / inertia).collect()
    }

    /// The stress, if that was minimised.
    pub fn stress(&self) -> Option<f64> {
        if let Self::Stress(_, map) = self { Some(map.stress()) } else { None }
    }
}
