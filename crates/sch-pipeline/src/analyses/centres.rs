//! The centre of a group of objects, for barycentres and for clusters.
//!
//! The centre is the object of least mean loss to the members. That is the mean for rows under a linear measure,
//! and the measure's own average where it has one, such as DBA under `dtw`. Otherwise it is the medoid: the member
//! of least mean loss.

use sch_base::buffers::Buffers;
use sch_base::notice::Notice;
use sch_base::tiles::SomeColumns;
use sch_base::tiles::evaluate::{self, reduce_rows};
use sch_base::vectors::{add_scaled, scale};
use sch_base::{Context, Geometry, Matrix, Result};
use sch_combinatorial::Loss;
use serde::{Serialize, Serializer};

use super::rows::Rows;
use crate::dataset::{Dataset, Objects};
use crate::measures::{Averages, Costs, lesser};
use crate::space::{Recipe, Space};

/// Groups of objects, with the centre of each. It serialises as the list of the centres, each of which is a row, a
/// list of points, a text or, if the input was a matrix, the id of a medoid.
#[derive(Debug)]
pub struct Centres {
    /// The name of each group.
    pub names: Vec<String>,
    /// The objects of each.
    pub members: Vec<Vec<usize>>,
    /// The objects after any preparation. Histograms that are averaged have the total of the centres.
    pub prepared: Dataset,
    /// The centres, unless the input was a matrix. Rows are never sparse.
    pub objects: Option<Objects>,
    /// If they are members, their positions.
    pub medoids: Option<Vec<usize>>,
    /// The mean loss from each centre to its members.
    pub objectives: Vec<f64>,
    /// How they were found, in words.
    pub method: &'static str,
    /// What the loss is, in words.
    pub loss: &'static str,
}

/// How the objects of a space get a centre.
pub(crate) enum Centring<'a> {
    Mean,
    Averages(Box<dyn Averages + 'a>),
    /// The member of least mean cost or, without costs, of least mean distance.
    Medoid(Option<&'a dyn Costs>),
}

impl<'a> Centring<'a> {
    /// Also returns a note if it is the steps after the measure that rule out an average.
    pub fn of(space: &'a Space, recipe: &Recipe) -> (Self, Option<Notice>) {
        let is_linear = space.views.names.is_empty()
            && space.measure.as_ref().is_some_and(|measure| measure.descriptor.mean_is_barycentre);
        // Naming the measure's own geometry changes nothing.
        let of_measure = space.base.costs().map(|costs| costs.default_geometry());
        let geometry = recipe.geometry.filter(|geometry| Some(*geometry) != of_measure);
        let is_plain = Recipe { geometry, ..recipe.clone() }.ends_with_measure();
        // The least cost would go to the longest string, which is what this geometry is there to undo.
        let is_relative = space.geometry == Some(Geometry::Relative);
        let averages = space.base.costs().and_then(|costs| costs.averages()).map(Self::Averages);
        let Some(average) = averages.or(is_linear.then_some(Self::Mean)) else {
            return (Self::Medoid(space.base.costs().filter(|_| is_plain && !is_relative)), None);
        };
        if is_plain && recipe.steps.repeats().is_none() {
            return (average, None);
        }
        let note = Notice::note(
            "an average is for the distances of the measure itself, so these centres are medoids",
        );
        (
            Self::Medoid(None),
            Some(note.or("leave out the geometry, repair, transformation or repeats")),
        )
    }
}

/// The objects to average and to draw, and the context less their memory. There is no copy of objects that cannot be written.
pub(crate) fn prepared_copy(
    dataset: &Dataset,
    recipe: &Recipe,
    cx: &Context,
) -> Result<(Dataset, Context)> {
    let prepared = match &dataset.objects {
        objects if !objects.can_be_written() => Dataset {
            description: dataset.description.clone(),
            objects: Objects::Strings(Vec::new()),
        },
        _ => recipe.prepared(dataset, cx)?.into_owned(),
    };
    let cx = cx.beside(&prepared);
    Ok((prepared, cx))
}

impl Centres {
    /// Averages that were `found` already are taken as they are.
    pub(crate) fn new(
        names: Vec<String>,
        members: Vec<Vec<usize>>,
        mut prepared: Dataset,
        space: &Space,
        centring: &Centring<'_>,
        found: Option<Objects>,
    ) -> Result<Self> {
        let cx = &space.cx;
        let by_divergence =
            space.base.costs().is_some_and(|costs| costs.loss() == Loss::Divergence);
        let loss_of_measure = if by_divergence { "divergence" } else { "cost" };
        let mut objects = None;
        let mut medoids = None;
        let objectives = match centring {
            Centring::Mean => {
                let centres = Objects::Points(mean_rows(&prepared.objects, &members)?);
                let to_objects = space.base.query(centres.clone(), cx)?;
                objects = Some(centres);
                mean_losses(&evaluate::rows(&to_objects, 0..members.len(), cx)?, &members)
            }
            Centring::Averages(averages) => {
                let centres = found.map_or_else(|| averages.barycentres(&members, cx), Ok)?;
                let losses = averages.losses(centres.clone(), None, cx)?;
                if let (Objects::Points(found), Objects::Points(histograms)) =
                    (&centres, &mut prepared.objects)
                {
                    rescale(histograms, found.row(0).iter().sum());
                }
                objects = Some(centres);
                mean_losses(&losses, &members)
            }
            Centring::Medoid(costs) => {
                let (positions, objectives): (Vec<usize>, Vec<f64>) = members
                    .iter()
                    .map(|group| medoid(space, *costs, group))
                    .collect::<Result<_>>()?;
                if prepared.objects.count() > 0 {
                    objects = Some(prepared.objects.select(&positions, cx)?.densified(cx)?);
                }
                medoids = Some(positions);
                objectives
            }
        };
        let (method, loss) = match centring {
            Centring::Mean => ("the mean", "squared distance"),
            Centring::Averages(averages) => (averages.method(), loss_of_measure),
            Centring::Medoid(Some(_)) => ("the medoid", loss_of_measure),
            Centring::Medoid(None) => ("the medoid", "distance"),
        };
        let objects = objects.map(|centres| shaped_like(centres, &prepared.objects)).transpose()?;
        Ok(Self { names, members, prepared, objects, medoids, objectives, method, loss })
    }

    /// If the centres are members, their ids.
    pub fn medoid_ids(&self) -> Option<Vec<String>> {
        let ids = &self.prepared.description.ids;
        Some(self.medoids.as_ref()?.iter().map(|&i| ids[i].clone()).collect())
    }
}

impl Serialize for Centres {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.objects {
            Some(Objects::Points(rows)) => Rows(rows).serialize(serializer),
            Some(Objects::Series(all) | Objects::Sets(all)) => {
                serializer.collect_seq(all.iter().map(Rows))
            }
            Some(Objects::Strings(all)) => all.serialize(serializer),
            Some(Objects::Trees(all)) => {
                serializer.collect_seq(all.iter().map(ToString::to_string))
            }
            _ => self.medoid_ids().serialize(serializer),
        }
    }
}

/// The mean loss from each centre to its members. `losses` has a row for each centre, and a column for each object.
fn mean_losses(losses: &Matrix, groups: &[Vec<usize>]) -> Vec<f64> {
    let mean = |(members, row): (&Vec<usize>, &[f64])| {
        members.iter().map(|&i| row[i]).sum::<f64>() / members.len() as f64
    };
    groups.iter().zip(losses.iter_rows()).map(mean).collect()
}

fn rescale(histograms: &mut Matrix, total: f64) {
    for i in 0..histograms.rows() {
        let factor = total / histograms.row(i).iter().sum::<f64>();
        scale(histograms.row_mut(i), factor);
    }
}

fn mean_rows(objects: &Objects, groups: &[Vec<usize>]) -> Result<Matrix> {
    let width = match objects {
        Objects::Sparse(table) => table.shape().1,
        Objects::Points(points) => points.columns(),
        others => others.as_matrices()?[0].as_slice().len(),
    };
    let mut means = Matrix::zeros(groups.len(), width)?;
    for (k, members) in groups.iter().enumerate() {
        let sum = means.row_mut(k);
        for &i in members {
            match objects {
                Objects::Sparse(table) => {
                    let (columns, values) = table.row(i);
                    for (&column, value) in columns.iter().zip(values) {
                        sum[column as usize] += value;
                    }
                }
                Objects::Points(points) => add_scaled(sum, 1.0, points.row(i)),
                others => add_scaled(sum, 1.0, others.as_matrices()?[i].as_slice()),
            }
        }
        for value in sum {
            *value /= members.len() as f64;
        }
    }
    Ok(means)
}

/// The member of least mean cost or, without costs, of least mean distance to the others, with that mean.
fn medoid(space: &Space, costs: Option<&dyn Costs>, members: &[usize]) -> Result<(usize, f64)> {
    if let Some(costs) = costs {
        let found = costs.medoid(members, usize::MAX, &space.cx);
        return found.map_err(|error| error.with_ids(&space.description.select(members).ids));
    }
    let source = space.transform.of(space.untransformed());
    let means = reduce_rows(
        &SomeColumns { source: &source, columns: members },
        members,
        1,
        &space.cx,
        |_, strip, out| {
            for (row, out) in strip.iter_rows().zip(out) {
                *out = row.iter().map(|squared| squared.sqrt()).sum::<f64>() / row.len() as f64;
            }
            Ok(())
        },
    )?;
    Ok(members.iter().copied().zip(means.into_vec()).fold((members[0], f64::INFINITY), lesser))
}

/// A measure of rows flattens arrays of one shape, which the centres get back.
fn shaped_like(centres: Objects, members: &Objects) -> Result<Objects> {
    let (Objects::Points(rows), Objects::Series(all)) = (&centres, members) else {
        return Ok(centres);
    };
    let shaped =
        rows.iter_rows().map(|row| Matrix::from_vec(all[0].rows(), all[0].columns(), row.to_vec()));
    shaped.collect::<Result<_>>().map(Objects::Series)
}
