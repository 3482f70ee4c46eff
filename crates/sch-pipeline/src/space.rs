//! From objects to their final squared distances.

use std::ops::Range;

use sch_bernstein::Transform;
use sch_core::internal::budget::holding;
use sch_core::internal::evaluate;
use sch_core::internal::text::counted;
use sch_core::{
    Context, Cross, Error, Guarantee, Matrix, Pairwise, PointSpace, Result, SquaredDistances,
    VectorMeasure, invalid_data, invalid_parameter,
};

use crate::objects::Objects;
use crate::{Dataset, Description, Measure};

/// The steps from objects to distances.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// How objects are compared, if not in the default way for their kind.
    pub measure: Option<Measure>,
    /// What is done to the squared distances.
    pub transform: Transform,
}

/// The numbers that a matrix can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    /// `d`.
    Distance,
    /// `D`.
    Squared,
    /// `exp(−D)`.
    Kernel,
}

/// Objects with their distances.
#[derive(Debug)]
pub struct Space {
    description: Description,
    base: Base,
    measure: String,
    transform: Transform,
    warnings: Vec<String>,
    cx: Context,
}

#[derive(Debug)]
enum Base {
    Points(PointSpace),
    Stored(SquaredDistances),
}

impl Space {
    /// Fits the measure to the objects.
    ///
    /// # Errors
    /// If the measure does not apply to them, or is undefined for one.
    pub fn new(dataset: Dataset, recipe: &Recipe, cx: &Context) -> Result<Self> {
        let Dataset { description, objects } = dataset;
        let mut warnings = Vec::new();
        let (base, measure, held) = match (objects, &recipe.measure) {
            (Objects::Points(points), measure) => {
                let measure = measure.clone().unwrap_or(Measure::Vector(VectorMeasure::Euclidean));
                let size = points.as_slice().len() as f64;
                let space = point_space(points, &measure, &description, &holding(cx, size));
                (
                    Base::Points(space.map_err(|e| description.explain(e))?),
                    measure.to_string(),
                    2.0 * size,
                )
            }
            (_, Some(measure)) => {
                let error = invalid_parameter!(
                    "it is a matrix already, so {measure} does not apply; \
                     to compare its rows, give --input points"
                );
                return Err(description.explain(error));
            }
            (Objects::Distances(distances), None) => {
                let size = distances.squared().as_slice().len() as f64;
                (Base::Stored(distances), "as given".to_owned(), size)
            }
            (Objects::Kernel(kernel), None) => {
                let size = kernel.values().as_slice().len() as f64;
                let (distances, clipped) =
                    kernel.into_distances().map_err(|e| description.explain(e))?;
                warnings.extend((clipped > 0).then(|| {
                    let pairs = counted(clipped, "squared distance was", "squared distances were");
                    format!("the kernel is not positive definite: {pairs} negative, and set to 0")
                }));
                (Base::Stored(distances), "of the kernel".to_owned(), size)
            }
        };
        let cx = holding(cx, held + 7.0 * description.ids.len() as f64);
        Ok(Self { description, base, measure, transform: recipe.transform.clone(), warnings, cx })
    }

    /// The objects' names and annotations.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// The context for an analysis: the one given, less the memory that the objects take.
    pub fn context(&self) -> &Context {
        &self.cx
    }

    /// The squared distances before the transformation.
    pub fn untransformed(&self) -> &dyn Pairwise {
        match &self.base {
            Base::Points(points) => points,
            Base::Stored(distances) => distances,
        }
    }

    /// The transformation.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// What is proven about the final distances.
    pub fn guarantee(&self) -> Guarantee {
        self.transform.of(self.untransformed()).guarantee()
    }

    /// The steps in words, such as `"bray-curtis, then power:0.5"`.
    pub fn steps(&self) -> String {
        let stages =
            self.transform.stages().iter().filter(|stage| **stage != Transform::identity());
        stages.fold(self.measure.clone(), |steps, stage| format!("{steps}, then {stage:#}"))
    }

    /// What the user should know about the distances.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Some rows of the matrix among the objects.
    ///
    /// # Errors
    /// If the rows do not exist, or the matrix is beyond a budget.
    pub fn matrix(&self, values: Values, rows: Option<Range<usize>>) -> Result<Matrix> {
        let source = self.transform.of(self.untransformed());
        let squared = match rows {
            None => evaluate::symmetric(&source, &self.cx),
            rows => self.rows_of(&source, rows),
        };
        Ok(values.of_squared(squared.map_err(|error| self.description.explain(error))?))
    }

    /// Some rows of the matrix from other objects (rows) to these (columns).
    ///
    /// # Errors
    /// As for [`Space::matrix`], and if the objects are not of the same kind or features.
    pub fn matrix_from(
        &self,
        others: Dataset,
        values: Values,
        rows: Option<Range<usize>>,
    ) -> Result<Matrix> {
        let Dataset { description, objects } = others;
        let explain = |error: Error| {
            let error = error.with_cross_ids(&description.ids, &self.description.ids);
            description.explain(
                error.with_feature_names(self.description.features.as_deref().unwrap_or_default()),
            )
        };
        let (Base::Points(space), Objects::Points(points)) = (&self.base, objects) else {
            return Err(invalid_parameter!(
                "both inputs must hold objects to compare, not matrices"
            ));
        };
        let points = align_features(points, &description, &self.description).map_err(explain)?;
        let query = space.query(points, &self.cx).map_err(explain)?;
        Ok(values.of_squared(self.rows_of(&self.transform.of(query), rows).map_err(explain)?))
    }

    fn rows_of(&self, source: &dyn Cross, rows: Option<Range<usize>>) -> Result<Matrix> {
        let count = source.shape().0;
        match rows.unwrap_or(0..count) {
            rows if rows.start < count => {
                evaluate::rows(source, rows.start..rows.end.min(count), &self.cx)
            }
            rows => Err(invalid_parameter!(
                "there is no row {}; they run from 0 to {}",
                rows.start,
                count - 1
            )),
        }
    }
}

impl Values {
    fn of_squared(self, mut matrix: Matrix) -> Matrix {
        let entries = matrix.as_mut_slice().iter_mut();
        match self {
            Self::Distance => entries.for_each(|entry| *entry = entry.sqrt()),
            Self::Squared => {}
            Self::Kernel => entries.for_each(|entry| *entry = (-*entry).exp()),
        }
        matrix
    }
}

fn point_space(
    points: Matrix,
    measure: &Measure,
    about: &Description,
    cx: &Context,
) -> Result<PointSpace> {
    match measure {
        Measure::Vector(measure) => PointSpace::new(points, measure, cx),
        Measure::MahalanobisWithin => {
            let labels = about.labels.as_ref().ok_or_else(|| {
                invalid_parameter!("{measure} needs groups; name their column with --labels")
            })?;
            if let Some(i) = labels.values.iter().position(String::is_empty) {
                return Err(invalid_data!("it has no label, which {measure} needs").at_object(i));
            }
            PointSpace::mahalanobis_within(points, &labels.groups().1, cx)
        }
    }
}

/// Puts the features in the order of the reference's, if both tables name them.
fn align_features(points: Matrix, own: &Description, reference: &Description) -> Result<Matrix> {
    let (Some(names), Some(wanted)) = (&own.features, &reference.features) else {
        return Ok(points);
    };
    if names == wanted {
        return Ok(points);
    }
    let positions: std::collections::HashMap<&String, usize> = names.iter().zip(0..).collect();
    let known: std::collections::HashSet<&String> = wanted.iter().collect();
    let unshared = wanted.iter().find(|name| !positions.contains_key(name));
    if let Some(name) = unshared.or(names.iter().find(|name| !known.contains(name))) {
        return Err(invalid_data!(
            "only one of it and {} has the feature {name:?}; add or drop it",
            reference.name
        ));
    }
    if positions.len() != names.len() || known.len() != wanted.len() {
        return Err(invalid_data!(
            "features are matched by name, but two have the same; rename one"
        ));
    }
    let order: Vec<usize> = wanted.iter().map(|name| positions[name]).collect();
    Ok(Matrix::from_fn(points.rows(), order.len(), |i, k| points[(i, order[k])]))
}
