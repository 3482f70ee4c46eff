//! From objects to their first squared distances.

use sch_base::resources::budget::{holding, reserve};
use sch_base::text::counted;
use sch_base::{invalid_data, invalid_parameter};
use sch_core::{
    Context, Cross, Geometry, Gram, Matrix, Pairwise, PointSpace, Result, SquaredDistances,
    VectorMeasure,
};

use crate::comparison::{Comparison, CostSpace};
use crate::objects::Objects;
use crate::stored::Stored;
use crate::{Description, Measure, Recipe};

pub(crate) const SATURATED: &str = "the kernel is saturated: for most pairs it rounds to 0, and so says \
    nothing; use a higher temperature, sigma or triangle or, without a triangle, the geometry divergence";

/// Squared distances before any repair or transformation.
pub(crate) enum Base {
    Points(PointSpace),
    Stored(Stored),
    Kernel { kernel: Gram, distances: SquaredDistances, clipped: usize, geometry: Geometry },
    Costs { comparison: Box<dyn Comparison>, space: Box<dyn CostSpace> },
}

/// The measure that was asked for, or else the usual one for such objects. A matrix has none.
pub(crate) fn choose_measure(objects: &Objects, recipe: &Recipe) -> Result<Option<Measure>> {
    match (objects, &recipe.measure) {
        (Objects::Distances(_) | Objects::Kernel(_), Some(measure)) => Err(invalid_parameter!(
            "it gives distances or a kernel already, so {measure} does not apply; to compare its rows, give --input points"
        )),
        (Objects::Distances(_) | Objects::Kernel(_), None) => Ok(None),
        (_, Some(measure)) => Ok(Some(measure.clone())),
        (Objects::Points(_), None) => Ok(Some(Measure::Vector(VectorMeasure::Euclidean))),
        (Objects::Sets(_), None) => "assignment".parse().map(Some),
        (Objects::Series(_), None) => "gak".parse().map(Some),
        (Objects::Strings(_), None) => "levenshtein".parse().map(Some),
        (Objects::Trees(_), None) => "tree-edit".parse().map(Some),
    }
}

impl Base {
    /// Also returns the step in words.
    pub fn new(
        objects: Objects,
        recipe: &Recipe,
        about: &Description,
        cx: &Context,
    ) -> Result<(Self, String)> {
        let (base, words) = match (choose_measure(&objects, recipe)?, objects) {
            (Some(Measure::Cost(measure)), objects) => {
                let (comparison, mut words) = measure.fit(objects, about, recipe.seed, cx)?;
                let geometry = recipe.geometry.unwrap_or_default();
                if comparison.temperature() > 0.0 {
                    words += &format!(", {geometry}");
                }
                (Self::Costs { space: comparison.space(geometry, cx)?, comparison }, words)
            }
            (Some(measure), objects) => (
                Self::Points(point_space(objects.into_points()?, &measure, about, cx)?),
                measure.to_string(),
            ),
            (None, Objects::Kernel(kernel)) => {
                let geometry = recipe.geometry.unwrap_or(Geometry::Feature);
                let size = kernel.values().as_slice().len() as f64;
                reserve(cx, 2.0 * size, "the kernel with its distances", "take a part of it")?;
                let (distances, clipped) = kernel.clone().into_distances(geometry)?;
                (
                    Self::Kernel { kernel, distances, clipped, geometry },
                    format!("of the kernel, {geometry}"),
                )
            }
            (None, objects) => (Self::Stored(objects.into_distances()?), "as given".to_owned()),
        };
        if recipe.geometry.is_some() && !base.is_kernel() {
            return Err(invalid_parameter!(
                "a geometry is for kernels, but these distances ({words}) come from none"
            ));
        }
        Ok((base, words))
    }

    pub fn is_kernel(&self) -> bool {
        match self {
            Self::Costs { comparison, .. } => comparison.temperature() > 0.0,
            other => matches!(other, Self::Kernel { .. }),
        }
    }

    pub fn source(&self) -> &dyn Pairwise {
        match self {
            Self::Points(points) => points,
            Self::Stored(distances) => distances,
            Self::Kernel { distances, .. } => distances,
            Self::Costs { space, .. } => space,
        }
    }

    pub fn query(&self, others: Objects, cx: &Context) -> Result<Box<dyn Cross + '_>> {
        match self {
            Self::Points(space) => Ok(Box::new(space.query(others.into_points()?, cx)?)),
            Self::Costs { space, .. } => space.query(others, cx),
            _ => Err(invalid_parameter!("both inputs must hold objects to compare, not matrices")),
        }
    }

    /// What has gone amiss in the distances computed so far.
    pub fn warnings(&self) -> Vec<String> {
        let (negative, saturated) = match self {
            Self::Kernel { clipped, .. } => (*clipped, false),
            Self::Costs { space, .. } => (
                space.tally().negative() as usize,
                2 * space.tally().saturated() > space.tally().computed(),
            ),
            _ => (0, false),
        };
        let negative = (negative > 0).then(|| {
            let pairs = counted(negative, "squared distance was", "squared distances were");
            format!("the kernel is not positive definite: {pairs} negative, and set to 0")
        });
        let saturated = saturated.then(|| SATURATED.to_owned());
        negative.into_iter().chain(saturated).collect()
    }
}

pub(crate) fn point_space(
    points: Matrix,
    measure: &Measure,
    about: &Description,
    cx: &Context,
) -> Result<PointSpace> {
    let cx = &holding(cx, points.as_slice().len() as f64);
    match measure {
        Measure::Vector(measure) => return PointSpace::new(points, measure, cx),
        Measure::Scaled(_, scaling) => return PointSpace::scaled(points, scaling, cx),
        _ => {}
    }
    let labels = about.labels.as_ref().ok_or_else(|| {
        invalid_parameter!("{measure} needs groups; name their column with --labels")
    })?;
    if let Some(i) = labels.values.iter().position(String::is_empty) {
        return Err(invalid_data!("it has no label, which {measure} needs").at_object(i));
    }
    PointSpace::mahalanobis_within(points, &labels.groups().1, cx)
}
