//! Spreading counts and scores over the cells of their lattice, whose empty insides are no valleys.
//!
//! A root, a logarithm or a measure can make the cells uneven, so they are measured. An object is raised by one
//! step of a feature and placed on the axes again, which gives an edge of its cell. It then moves by a random
//! share of each edge.

use sch_base::random::Random;
use sch_base::tiles::evaluate::reduce_rows;
use sch_base::vectors::{add_scaled, dot, largest_magnitude, length, mean_row, scale};
use sch_base::{Context, ErrorKind, Matrix, Result, invalid_data};

use super::origin::Table;
use super::steps::{SteppedFeature, stepped_features};

/// The coarsest features are spread. The steps of any more blur each other on the leading axes.
const MOST_FEATURES: usize = 16;
/// The operations that spreading may take, beyond those of one feature.
const MOST_WORK: f64 = 4e9;
/// A step of less than this share of the spread of the sample is only rounding.
const LEAST_STEP: f64 = 1e-6;

/// Moves the objects within their cells. `axes` has a row for each principal axis. Returns whether there are
/// features with steps, and all of them were spread.
pub(super) fn spread(
    axes: &mut Matrix,
    table: Table<'_>,
    random: &mut Random,
    cx: &Context,
) -> Result<bool> {
    let features = stepped_features(table.values);
    if features.is_empty() {
        return Ok(false);
    }
    let (objects, width) = table.values.shape();
    let work_of_one = (objects as f64).powi(2) * (width + axes.rows()) as f64;
    let affordable = ((MOST_WORK / work_of_one) as usize).clamp(1, MOST_FEATURES);

    let placer = Placer::new(axes, table, cx);
    let everyone = Vec::from_iter(0..objects);
    let Some(places) = placer.place(table.values.clone(), &everyone)? else { return Ok(false) };
    let mut moves = Matrix::zeros(objects, axes.rows())?;
    let mut spread_features = 0;
    for stepped in features.iter().take(affordable) {
        let Some(edges) = placer.edges(stepped, &places)? else { continue };
        for (i, edge) in edges.iter_rows().enumerate() {
            add_scaled(moves.row_mut(i), random.uniform(), edge);
        }
        spread_features += 1;
    }

    // The axes stay centred.
    let mean = mean_row(&moves, |_| 1.0 / objects as f64);
    *axes = Matrix::from_fn(axes.rows(), objects, |k, i| axes[(k, i)] + moves[(i, k)] - mean[k]);
    Ok(spread_features == features.len())
}

/// Places rows of features on the axes, up to a shift that all share, by Gower's formula: on an axis `x`, a
/// row with the squared distances `D` is at `−½ Σ Dⱼxⱼ / Σ xⱼ²`.
struct Placer<'a, 'b> {
    /// For each axis, `−½ xⱼ / Σ xⱼ²`.
    weights: Matrix,
    /// For each axis, the width of an interval about 0 that holds all the objects.
    widths: Vec<f64>,
    least_step: f64,
    table: Table<'a>,
    cx: &'b Context,
}

impl<'a, 'b> Placer<'a, 'b> {
    fn new(axes: &Matrix, table: Table<'a>, cx: &'b Context) -> Self {
        let mut weights = axes.clone();
        for (k, axis) in axes.iter_rows().enumerate() {
            scale(weights.row_mut(k), -0.5 / dot(axis, axis));
        }
        let spread = length(axes.as_slice()) / (axes.columns() as f64).sqrt();
        let widths = axes.iter_rows().map(|axis| 2.0 * largest_magnitude(axis)).collect();
        Self { weights, widths, least_step: LEAST_STEP * spread, table, cx }
    }

    /// For each row, its coordinates and then its distance to the object that it was made from. There are none if
    /// the measure refuses a row, or a budget does.
    fn place(&self, rows: Matrix, made_from: &[usize]) -> Result<Option<Matrix>> {
        let wanted = (rows.rows(), self.weights.columns());
        let Some(to_sample) = unless_refused((self.table.query)(rows))? else { return Ok(None) };
        if to_sample.shape() != wanted {
            return Err(invalid_data!(
                "the table's query has the shape {:?}, and not {wanted:?}",
                to_sample.shape()
            ));
        }
        let weights = &self.weights;
        let axes = weights.rows();
        let all = Vec::from_iter(0..to_sample.shape().0);
        let places = reduce_rows(&*to_sample, &all, axes + 1, self.cx, |rows, strip, out| {
            for ((&row, squared), place) in
                rows.iter().zip(strip.iter_rows()).zip(out.chunks_mut(axes + 1))
            {
                for (coordinate, axis) in place.iter_mut().zip(weights.iter_rows()) {
                    *coordinate = dot(axis, squared);
                }
                place[axes] = squared[made_from[row]].sqrt();
            }
            Ok(())
        });
        unless_refused(places)
    }

    /// For each object, how far one step of a feature moves it along each axis. An object that has no step
    /// to take, or whose step the measure does not see, gets the mean of the others.
    fn edges(&self, stepped: &SteppedFeature, places: &Matrix) -> Result<Option<Matrix>> {
        let values = self.table.values;
        let axes = self.weights.rows();
        let raised = Matrix::from_fn(stepped.raised.len(), values.columns(), |row, feature| {
            let (i, value) = stepped.raised[row];
            if feature == stepped.feature { value } else { values[(i, feature)] }
        });
        let objects = Vec::from_iter(stepped.raised.iter().map(|(i, _)| *i));
        let Some(new_places) = self.place(raised, &objects)? else { return Ok(None) };

        let mut edges = vec![None; values.rows()];
        for (&i, new_place) in objects.iter().zip(new_places.iter_rows()) {
            if new_place[axes] <= self.least_step {
                continue;
            }
            let mut edge = new_place[..axes].to_vec();
            add_scaled(&mut edge, -1.0, &places.row(i)[..axes]);
            // Unless the distances are Euclidean, the formula can overshoot on a short axis.
            for (along, width) in edge.iter_mut().zip(&self.widths) {
                *along = along.clamp(-width, *width);
            }
            edges[i] = Some(edge);
        }

        let seen = edges.iter().flatten().count();
        let mut mean = vec![0.0; axes];
        for edge in edges.iter().flatten() {
            add_scaled(&mut mean, 1.0 / seen as f64, edge);
        }
        let edge = |i: usize, k: usize| edges[i].as_ref().unwrap_or(&mean)[k];
        Ok(Some(Matrix::from_fn(values.rows(), axes, edge)))
    }
}

/// Nothing if the data or a budget is at fault, as the test can do without spreading.
fn unless_refused<T>(outcome: Result<T>) -> Result<Option<T>> {
    let refusals = [ErrorKind::InvalidData, ErrorKind::InvalidParameter, ErrorKind::OverBudget];
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(error) if refusals.contains(&error.kind()) => Ok(None),
        Err(error) => Err(error),
    }
}
