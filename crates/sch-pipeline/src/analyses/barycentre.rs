//! The object at the centre of each group.

use sch_base::notice::Notice;
use sch_base::resources::budget::holding;
use sch_base::tiles::SomeColumns;
use sch_base::tiles::evaluate::{self, reduce_rows};
use sch_base::vectors::{add_scaled, scale};
use sch_base::{Context, Geometry, Matrix, Result};
use sch_combinatorial::Loss;
use sch_mds::Map;

use super::cluster::map_of;
use super::dry_run::dry_run;
use crate::dataset::{Dataset, Description, Groups, Labels, Objects};
use crate::measures::{Averages, Costs, lesser};
use crate::space::{Provenance, Recipe, Space};

/// How to find barycentres.
#[derive(Clone, Debug)]
pub struct BarycentreRequest {
    /// The steps to the distances.
    pub recipe: Recipe,
    /// Whether objects that cannot be drawn are to get a map to be shown on.
    pub wants_map: bool,
}

/// What a [`BarycentreRequest`] gives.
#[derive(Debug)]
pub struct BarycentreOutcome {
    /// Where the distances came from.
    pub provenance: Provenance,
    /// The centre of each group, or of all the objects.
    pub centres: Centres,
    /// The first two principal coordinates, if they were wanted.
    pub map: Option<Map>,
}

/// Groups of objects, with the centre of each.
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
        let is_linear =
            space.measure.as_ref().is_some_and(|measure| measure.descriptor.mean_is_barycentre);
        // Naming the measure's own geometry changes nothing.
        let of_measure = space.base.costs().map(|costs| costs.default_geometry());
        let geometry = recipe.geometry.filter(|geometry| Some(*geometry) != of_measure);
        let is_plain = Recipe { geometry, ..recipe.clone() }.ends_with_measure();
        // The least cost would go to the longest string, which is what this geometry is there to undo.
        let is_relative = space.geometry == Some(Geometry::Relative);
        match space
            .base
            .costs()
            .and_then(|costs| costs.averages())
            .map(Self::Averages)
            .or(is_linear.then_some(Self::Mean))
        {
            Some(own) if is_plain && recipe.steps.repeats().is_none() => (own, None),
            Some(_) => {
                let note = Notice::note(
                    "an average is for the distances of the measure itself, so these centres are medoids",
                );
                (
                    Self::Medoid(None),
                    Some(note.or("leave out the geometry, repair, transformation or repeats")),
                )
            }
            None => (Self::Medoid(space.base.costs().filter(|_| is_plain && !is_relative)), None),
        }
    }
}

impl BarycentreRequest {
    /// Finds the barycentres.
    ///
    /// # Errors
    /// If the recipe does not apply, or the work is beyond a budget.
    pub fn run(&self, dataset: Dataset, cx: &Context) -> Result<BarycentreOutcome> {
        let dataset = self.recipe.steps.deep_enough(dataset, None, cx)?;
        let (prepared, cx) = prepared_copy(&dataset, &self.recipe, cx)?;
        let space = Space::for_queries(dataset, &self.recipe, &cx)?;
        self.of_space(&space, prepared).map_err(|error| space.description.explain(error))
    }

    fn of_space(&self, space: &Space, prepared: Dataset) -> Result<BarycentreOutcome> {
        let ((names, members, doubts), (centring, note)) =
            (groups_of(&space.description), Centring::of(space, &self.recipe));
        if matches!(centring, Centring::Medoid(None)) {
            space.require_unsaturated()?;
        }
        let is_drawn =
            matches!(prepared.objects, Objects::Points(_) | Objects::Series(_) | Objects::Sets(_));
        let wants_map = self.wants_map && !is_drawn;
        let make_map = |cx: &Context| map_of(space, space.untransformed(), self.recipe.seed, cx);
        if wants_map {
            space.require_unsaturated()?;
            dry_run(&space.cx, make_map)?;
        }
        let centres = Centres::new(names, members, prepared, space, &centring, None)?;
        let map = if wants_map { make_map(&space.cx)? } else { None };
        let mut provenance = space.provenance(&space.transform);
        provenance.notices.extend(doubts.into_iter().chain(note));
        Ok(BarycentreOutcome { provenance, centres, map })
    }
}

/// The objects to average and to draw, and the context less their memory. Of a matrix there is no copy.
pub(crate) fn prepared_copy(
    dataset: &Dataset,
    recipe: &Recipe,
    cx: &Context,
) -> Result<(Dataset, Context)> {
    let prepared = match &dataset.objects {
        Objects::Distances(_) | Objects::Kernel(_) => Dataset {
            description: dataset.description.clone(),
            objects: Objects::Strings(Vec::new()),
        },
        _ => recipe.prepared(dataset, cx)?.into_owned(),
    };
    let cx = holding(cx, prepared.working_size());
    Ok((prepared, cx))
}

/// The names and the members of the groups, or else of all. An object without a label is in none.
fn groups_of(about: &Description) -> (Vec<String>, Vec<Vec<usize>>, Vec<Notice>) {
    let is_grouped =
        |own: &&Labels| !own.are_targets && own.values.iter().any(|label| !label.is_empty());
    let Some(labels) = about.labels.as_ref().filter(is_grouped) else {
        return (vec!["all".to_owned()], vec![Vec::from_iter(0..about.ids.len())], Vec::new());
    };
    let (groups, labelled, left_out) = Groups::of(labels, &about.ids);
    let mut members = vec![Vec::new(); groups.names.len()];
    labelled.into_iter().zip(groups.members).for_each(|(i, group)| members[group].push(i));
    (groups.names, members, Vec::from_iter(left_out))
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
        let (cx, mut medoids) = (&space.cx, None);
        let means = |losses: Matrix| {
            let mean = |(own, row): (&Vec<usize>, &[f64])| {
                own.iter().map(|&i| row[i]).sum::<f64>() / own.len() as f64
            };
            Vec::from_iter(members.iter().zip(losses.iter_rows()).map(mean))
        };
        let by_divergence = space.base.costs().is_some_and(|own| own.loss() == Loss::Divergence);
        let loss = if by_divergence { "divergence" } else { "cost" };
        let (objects, objectives, method, loss) = match centring {
            Centring::Mean => {
                let centres = Objects::Points(mean_rows(&prepared.objects, &members)?);
                let squared =
                    evaluate::rows(&space.base.query(centres.clone(), cx)?, 0..members.len(), cx)?;
                (Some(centres), means(squared), "the mean", "squared distance")
            }
            Centring::Averages(averages) => {
                let centres = found.map_or_else(|| averages.barycentres(&members, cx), Ok)?;
                let losses = averages.losses(centres.clone(), None, cx)?;
                if let (Objects::Points(found), Objects::Points(histograms)) =
                    (&centres, &mut prepared.objects)
                {
                    rescale(histograms, found.row(0).iter().sum());
                }
                (Some(centres), means(losses), averages.method(), loss)
            }
            Centring::Medoid(costs) => {
                let of_group = |own: &Vec<usize>| {
                    let found = costs.map_or_else(
                        || medoid(space, own),
                        |costs| costs.medoid(own, usize::MAX, cx),
                    );
                    found.map_err(|error| {
                        if costs.is_some() {
                            error.with_ids(&space.description.select(own).ids)
                        } else {
                            error
                        }
                    })
                };
                let (positions, objectives): (Vec<usize>, Vec<f64>) =
                    members.iter().map(of_group).collect::<Result<_>>()?;
                let chosen = (prepared.objects.count() > 0)
                    .then(|| prepared.objects.select(&positions, cx)?.densified(cx));
                medoids = Some(positions);
                (
                    chosen.transpose()?,
                    objectives,
                    "the medoid",
                    if costs.is_some() { loss } else { "distance" },
                )
            }
        };
        let objects = objects.map(|own| shaped_like(own, &prepared.objects)).transpose()?;
        Ok(Self { names, members, prepared, objects, medoids, objectives, method, loss })
    }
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
                Objects::Sparse(table) => table
                    .row(i)
                    .0
                    .iter()
                    .zip(table.row(i).1)
                    .for_each(|(&at, x)| sum[at as usize] += x),
                Objects::Points(points) => add_scaled(sum, 1.0, points.row(i)),
                others => add_scaled(sum, 1.0, others.as_matrices()?[i].as_slice()),
            }
        }
        sum.iter_mut().for_each(|own| *own /= members.len() as f64);
    }
    Ok(means)
}

/// The member of least mean distance to the others, with that mean.
fn medoid(space: &Space, members: &[usize]) -> Result<(usize, f64)> {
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
