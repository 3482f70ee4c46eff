//! Fitting one choice of values, with the distances of a measure computed once.

use std::collections::HashMap;
use std::rc::Rc;

use sch_base::resources::budget::holding;
use sch_bernstein::Transform;
use sch_classify::{Accuracy, Classifier};
use sch_core::{Context, ErrorKind, Pairwise, Result, SquaredDistances, Weights};

use super::search::{Choice, Scored};
use super::slots::{self, Slot};
use super::{Training, method, ranges, refit};
use crate::{Dataset, Description, Measure, Recipe, Space, parse_transform};

/// Entries that take more operations than this are stored, if they fit.
const WORTH_STORING: f64 = 100.0;

/// A slot with its values. They are multiplied by this power of the median squared distance.
pub(super) struct Axis {
    pub slot: Slot,
    pub values: Vec<f64>,
    power: i32,
}

/// The distances under one measure.
pub(super) struct Stage {
    pub space: Space,
    stored: Option<SquaredDistances>,
    cx: Context,
}

impl Stage {
    fn source(&self) -> &dyn Pairwise {
        self.stored.as_ref().map_or(self.space.untransformed(), |stored| stored)
    }
}

/// A classifier, and what it was made from.
pub(super) struct Candidate {
    pub stage: Rc<Stage>,
    pub transform: Transform,
    pub classifier: Classifier,
    pub leave_one_out: Vec<usize>,
    pub score: Score,
}

#[derive(Clone, Debug)]
pub(super) struct Score {
    /// The measure, each transformation, and the method.
    pub specs: Vec<String>,
    /// The value of each slot.
    pub values: Vec<f64>,
    pub leave_one_out: Accuracy,
    pub resubstitution: Accuracy,
    loss: f64,
}

impl Scored for Score {
    fn loss(&self) -> f64 {
        self.loss
    }
}

pub(super) struct Candidates<'a> {
    training: &'a Training,
    groups: &'a [usize],
    about: Description,
    /// It is given up to the first stage, unless it will be needed again.
    dataset: Option<Dataset>,
    specs: Vec<String>,
    pub axes: Vec<Axis>,
    stages: HashMap<String, Rc<Stage>>,
    most_stages: usize,
    cx: Context,
}

impl<'a> Candidates<'a> {
    pub fn new(
        training: &'a Training,
        dataset: Dataset,
        groups: &'a [usize],
        cx: &Context,
    ) -> Result<Self> {
        let (specs, slots) = training.slots()?;
        let (n, about) = (groups.len() as f64, dataset.description.clone());
        let stage = n * n + 2.0 * dataset.objects.working_size();
        let most_stages = match slots.iter().any(|slot| slot.spec == 0) {
            true => ((cx.memory() as f64 / 64.0 / stage) as usize).max(1),
            false => 1,
        };
        let cx = holding(cx, (most_stages - 1) as f64 * stage);
        let mut axes: Vec<Axis> =
            slots.into_iter().map(|slot| Axis { slot, values: vec![1.0], power: 0 }).collect();
        let mut order: Vec<usize> = (0..axes.len()).collect();
        order.sort_by_key(|&k| ranges::goes_by_costs(&axes[k].slot));
        for k in order {
            let slot = &axes[k].slot;
            let with_value = |value: f64| {
                let own = axes.iter().enumerate().filter(|(_, axis)| axis.slot.spec == 0);
                let values = own.map(|(other, axis)| {
                    (
                        &axis.slot,
                        if other == k { value } else { axis.values[axis.values.len() / 2] },
                    )
                });
                slots::fill(&specs[0], values).parse()
            };
            (axes[k].values, axes[k].power) = match slot.range {
                Some((low, high)) if slot.key == "k" && low.max(1.0) < high.min(n - 1.0) => {
                    (ranges::spaced((low.max(1.0), high.min(n - 1.0)), true), 0)
                }
                Some(range) => (ranges::spaced(range, slot.is_whole()), 0),
                None if slot.spec == 0 => {
                    let values =
                        ranges::of_measure(slot, with_value, &dataset, training.recipe.seed, &cx);
                    (values.map_err(|error| about.explain(error))?, 0)
                }
                None if slot.spec == specs.len() - 1 => (method::usual_neighbours(groups.len()), 0),
                None => ranges::of_transformation(slot),
            };
        }
        let (dataset, stages) = (Some(dataset), HashMap::new());
        let mut candidates =
            Self { training, groups, about, dataset, specs, axes, stages, most_stages, cx };
        if !candidates.tunes_measure() {
            candidates.stage(&candidates.filled(0, &[]))?;
        }
        Ok(candidates)
    }

    pub fn fit(&mut self, choice: &Choice) -> Result<Candidate> {
        let mut values: Vec<f64> =
            self.axes.iter().zip(choice).map(|(axis, &position)| axis.values[position]).collect();
        let mut specs = vec![self.filled(0, &values)];
        let stage = self.stage(&specs[0])?;
        let (about, source, cx) = (&self.about, stage.source(), &stage.cx);
        for spec in 1..self.specs.len() {
            for (axis, value) in self
                .axes
                .iter()
                .zip(&mut values)
                .filter(|(axis, _)| axis.slot.spec == spec && axis.power != 0)
            {
                let median = ranges::median_squared_distance(source, cx)
                    .map_err(|error| about.explain(error))?;
                let scale = parse_transform(&specs[1..], cx)?.value(median)?;
                *value = ranges::rounded(
                    *value
                        * ranges::usable(scale)
                            .map_err(|error| about.explain(error))?
                            .powi(axis.power),
                );
            }
            specs.push(self.filled(spec, &values));
        }
        let transform = parse_transform(&specs[1..specs.len() - 1], cx)?;
        let method = method::parse(&specs[specs.len() - 1])?.transform(transform.clone());

        let weights =
            self.training.weights.as_ref().and_then(|name| Some((name, about.numbers(name)?)));
        let mut weighted = method.clone();
        if let Some((name, weights)) = weights {
            let blame = |error: sch_core::Error| {
                about.explain(error.within(format_args!("column {name:?}")))
            };
            weighted = weighted.weights(Weights::new(weights.to_vec()).map_err(blame)?);
        }
        let classifier =
            weighted.fit(source, self.groups, cx).map_err(|error| about.explain(error))?;
        let (mut leave_one_out, mut error) = (
            classifier.leave_one_out().to_vec(),
            classifier.chosen_trial().map(|trial| trial.error()),
        );
        if let Some(dataset) = self.dataset.as_ref().filter(|_| self.training.uses_labels()) {
            let (points, weights) =
                (dataset.objects.clone().into_points()?, weights.map(|(_, weights)| weights));
            let refitted = refit::leave_one_out(
                &points,
                self.groups,
                weights,
                &method,
                error.take().is_some(),
                cx,
            );
            leave_one_out = refitted.map_err(|error| about.explain(error))?;
        }
        let [left_out, resubstitution] = [&leave_one_out, classifier.resubstitution()]
            .map(|own| Accuracy::of(self.groups.iter().zip(own)));
        let loss = error.unwrap_or(-(left_out.correct() as f64));
        let score = Score { specs, values, leave_one_out: left_out, resubstitution, loss };
        Ok(Candidate { stage, transform, classifier, leave_one_out, score })
    }

    fn filled(&self, spec: usize, values: &[f64]) -> String {
        let own = self.axes.iter().zip(values).filter(|(axis, _)| axis.slot.spec == spec);
        slots::fill(&self.specs[spec], own.map(|(axis, value)| (&axis.slot, *value)))
    }

    fn stage(&mut self, measure: &str) -> Result<Rc<Stage>> {
        if let Some(stage) = self.stages.get(measure) {
            return Ok(Rc::clone(stage));
        }
        if self.stages.len() == self.most_stages {
            self.stages.clear();
        }
        let is_tuned = self.tunes_measure();
        let dataset = if is_tuned || self.training.uses_labels() {
            self.dataset.clone()
        } else {
            self.dataset.take()
        };
        let dataset = dataset.expect("a measure that is not tuned is fitted once, at the start");
        let given = if is_tuned {
            Some(measure.parse::<Measure>()?)
        } else {
            self.training.recipe.measure.clone()
        };
        let space = Space::new(
            dataset,
            &Recipe { measure: given, ..self.training.recipe.clone() },
            &self.cx,
        )?;

        let (source, mut stored, mut cx) = (space.untransformed(), None, space.context().clone());
        if source.stored().is_none() && source.work_per_entry() > WORTH_STORING {
            match SquaredDistances::from_source(source, &cx) {
                Ok(distances) => {
                    (stored, cx) =
                        (Some(distances), holding(&cx, (source.objects() as f64).powi(2)))
                }
                Err(error) if error.kind() == ErrorKind::OverBudget => {}
                Err(error) => return Err(self.about.explain(error)),
            }
        }
        Ok(Rc::clone(self.stages.entry(measure.to_owned()).or_insert(Rc::new(Stage {
            space,
            stored,
            cx,
        }))))
    }

    fn tunes_measure(&self) -> bool {
        self.axes.iter().any(|axis| axis.slot.spec == 0)
    }
}
