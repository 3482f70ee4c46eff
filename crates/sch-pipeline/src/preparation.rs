//! The steps that change each object before the measure.

use std::fmt;

use sch_base::notice::Notice;
use sch_base::random::Random;
use sch_base::spec::Spec;
use sch_base::text::{Exact, counted};
use sch_base::way_out::Setting;
use sch_base::{Context, Error, Matrix, Result, SparseMatrix, invalid_data, invalid_parameter};
use sch_core::{Preparation, Prepared};

use crate::dataset::{Dataset, Description, Objects, row_numbers, select};

/// Preparation steps, first given first applied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Steps {
    steps: Vec<Preparation>,
    /// How many times the objects are rarefied, if more than once.
    repeats: Option<u32>,
    /// Which of those draws this is.
    draw: u32,
    /// Whether the user has said that the totals of the rows are to count.
    keeps_totals: bool,
}

impl Steps {
    /// The step that changes nothing. It says that the totals of the rows are meant to count.
    pub const NONE: &str = "none";

    /// Parses each of these specs.
    ///
    /// # Errors
    /// If one is wrong, or `rarefy` comes twice.
    pub fn parse_all(texts: &[String]) -> Result<Self> {
        let mut all = Self::default();
        for text in texts {
            if text == Self::NONE {
                all.keeps_totals = true;
                continue;
            }
            let spec = Spec::new(text);
            if spec.name() != "rarefy" {
                all.steps.push(text.parse()?);
                continue;
            }
            if all.rarefying().is_some() {
                return Err(invalid_parameter!("rarefy is given twice").or("keep the lower depth"));
            }
            let [depth, repeats] = spec.values(["depth", "repeats"])?;
            all.steps.push(format!("rarefy:{}", depth.unwrap_or_default()).parse()?);
            let count = repeats.map_or(Some(1), |own| own.parse().ok()).filter(|count| *count > 0);
            let count = count.ok_or_else(|| {
                invalid_parameter!("rarefy: repeats must be a whole number from 1")
            })?;
            all.repeats = (count > 1).then_some(count);
        }
        Ok(all)
    }

    /// The spec of each step.
    pub fn specs(&self) -> Vec<String> {
        let spec = |step: &Preparation| match (step, self.repeats) {
            (Preparation::Rarefy(depth), Some(count)) => {
                format!("rarefy:depth={depth},repeats={count}")
            }
            _ => step.to_string(),
        };
        self.steps.iter().map(spec).collect()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// How many times the objects are rarefied, if more than once.
    pub(crate) fn repeats(&self) -> Option<u32> {
        self.repeats
    }

    /// The steps of one of the draws.
    pub(crate) fn of_draw(&self, draw: u32) -> Self {
        Self { repeats: None, draw, ..self.clone() }
    }

    /// Whether a feature that no fitted object has is dropped, before any step could be changed by it.
    pub(crate) fn drop_new_features(&self) -> bool {
        let mut steps = self.steps.iter().take_while(|step| **step != Preparation::Z);
        steps.any(|step| matches!(step, Preparation::Prevalence(share) if *share > 0.0))
    }

    pub(crate) fn has(&self, step: Preparation) -> bool {
        self.steps.contains(&step)
    }

    /// Whether the user has dealt with the totals of the rows: by rarefying, or by saying that they are to count.
    pub(crate) fn settles_totals(&self) -> bool {
        self.keeps_totals || self.rarefying().is_some()
    }

    /// If there is a `rarefy`, the steps that end with it, and those that follow.
    pub(crate) fn split_after_rarefying(&self) -> Option<(Self, Self)> {
        let (position, _) = self.rarefying()?;
        let (first, rest) = self.steps.split_at(position + 1);
        let first = Self { steps: first.to_vec(), ..self.clone() };
        Some((first, Self { steps: rest.to_vec(), keeps_totals: true, ..Self::default() }))
    }

    /// The position and the depth of `rarefy`.
    fn rarefying(&self) -> Option<(usize, u32)> {
        let depth = |step: &Preparation| {
            if let Preparation::Rarefy(depth) = step { Some(*depth) } else { None }
        };
        self.steps.iter().enumerate().find_map(|(position, step)| Some((position, depth(step)?)))
    }

    /// Fits the steps to the objects, and prepares those.
    pub(crate) fn fit(
        &self,
        objects: Objects,
        about: &Description,
        seed: u64,
        cx: &Context,
    ) -> Result<(Fitted, Objects)> {
        let mut fitted =
            Fitted { steps: self.steps.clone(), of_table: Vec::new(), names: Vec::new() };
        if self.steps.is_empty() || !matches!(objects, Objects::Points(_) | Objects::Sparse(_)) {
            return fitted.apply(objects, cx).map(|objects| (fitted, objects));
        }
        if about.levels.iter().any(Option::is_some) {
            return Err(invalid_parameter!(
                "some of its features are categories, which {self} cannot change"
            )
            .or(Setting::Prepare.after("leave out")));
        }
        let seed = Random::stream(seed, u64::from(self.draw)).index(1 << 50) as u64;
        let prepared = as_table(objects, cx, |mut table| {
            for step in &self.steps {
                let own = step.fit(&table, seed)?;
                let (width, applied) = (table.shape().1, own.apply(&table, cx));
                table = applied.map_err(|error| fitted.explain(error))?;
                let names = own.kept().map(|kept| {
                    let before = fitted.features().or(about.features.as_deref());
                    select(&before.map_or_else(|| row_numbers(width), <[String]>::to_vec), kept)
                });
                fitted.names.push(names.or_else(|| fitted.features().map(<[String]>::to_vec)));
                fitted.of_table.push(own);
            }
            Ok(table)
        })?;
        Ok((fitted, prepared))
    }

    /// The prepared objects, with the names of the features that are left.
    pub(crate) fn applied_to(&self, dataset: &Dataset, seed: u64, cx: &Context) -> Result<Dataset> {
        let (fitted, objects) =
            self.fit(dataset.objects.clone(), &dataset.description, seed, cx)?;
        Ok(Dataset { description: fitted.describe(&dataset.description), objects })
    }

    /// Leaves out the objects that have too few counts to be rarefied, with a warning that names them. The
    /// steps before that one are fitted to the `reference`, or else to the objects that stay.
    pub(crate) fn deep_enough(
        &self,
        mut dataset: Dataset,
        reference: Option<&Dataset>,
        cx: &Context,
    ) -> Result<Dataset> {
        let Some((position, depth)) = self.rarefying() else { return Ok(dataset) };
        let (earlier, mut left_out) =
            (Self { steps: self.steps[..position].to_vec(), ..Self::default() }, Vec::new());
        loop {
            let (about, basis) = (&dataset.description, reference.unwrap_or(&dataset));
            let found = earlier.fit(basis.objects.clone(), &basis.description, 0, cx);
            let found = found.and_then(|(fitted, _)| fitted.apply(dataset.objects.clone(), cx));
            let table = match found.map_err(|error| about.explain(error))? {
                Objects::Sparse(table) => table,
                Objects::Points(points) => {
                    SparseMatrix::from_dense(&points).map_err(|error| about.explain(error))?
                }
                _ => return Ok(dataset),
            };
            // Rarefying names a value that is no count.
            if table.values().iter().any(|x| x.fract() != 0.0 || *x < 0.0) {
                return Ok(dataset);
            }
            let totals = table.totals();
            let (deep, shallow): (Vec<usize>, Vec<usize>) =
                (0..totals.len()).partition(|&i| totals[i] >= f64::from(depth));
            if deep.is_empty() {
                let most = Exact(totals.into_iter().fold(0.0, f64::max));
                let error = invalid_data!(
                    "no object has the {depth} counts that rarefy draws, as the most is {most}"
                );
                return Err(error.or("lower the depth").within(&about.name));
            }
            if shallow.is_empty() {
                break;
            }
            left_out.extend(shallow.iter().map(|&i| about.ids[i].clone()));
            dataset = dataset.select(&deep, cx)?;
        }
        if !left_out.is_empty() {
            let (count, ids) =
                (counted(left_out.len(), "object", "objects"), crate::dataset::listed(&left_out));
            let warning = Notice::warning(format!(
                "left out for having fewer than {depth} counts: {count} ({ids})"
            ));
            dataset.description.contents +=
                &format!("; {} with too few counts left out", left_out.len());
            dataset.description.notices.push(warning.within(&dataset.description.name));
        }
        Ok(dataset)
    }
}

impl fmt::Display for Steps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.specs().join(", then "))
    }
}

/// Steps that are ready for other objects.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fitted {
    steps: Vec<Preparation>,
    /// Empty unless the objects are rows of a table.
    of_table: Vec<Prepared>,
    /// After each of those steps, the names of the features, if some have been dropped.
    names: Vec<Option<Vec<String>>>,
}

impl Fitted {
    pub fn apply(&self, objects: Objects, cx: &Context) -> Result<Objects> {
        let each = |all: Vec<Matrix>| -> Result<Vec<Matrix>> {
            let one = |(i, own): (usize, &Matrix)| {
                self.of_channels(own, cx).map_err(|error| error.at_object(i))
            };
            all.iter().enumerate().map(one).collect()
        };
        match objects {
            _ if self.steps.is_empty() => Ok(objects),
            Objects::Series(all) if self.of_table.is_empty() => each(all).map(Objects::Series),
            Objects::Sets(all) if self.of_table.is_empty() => each(all).map(Objects::Sets),
            _ if self.of_table.is_empty() => Err(invalid_parameter!(
                "{} is for rows of numbers, series or sets, which these are not",
                self.steps[0]
            )
            .or(Setting::Prepare.after("leave out"))),
            _ => as_table(objects, cx, |table| {
                let before = std::iter::once(&None).chain(&self.names);
                self.of_table.iter().zip(before).try_fold(table, |table, (step, names)| {
                    step.apply(&table, cx).map_err(|error| {
                        error.with_feature_names(names.as_deref().unwrap_or_default())
                    })
                })
            }),
        }
    }

    /// Each channel of a series or a set is prepared as a row is.
    fn of_channels(&self, points: &Matrix, cx: &Context) -> Result<Matrix> {
        let mut table = SparseMatrix::from_dense(&points.transposed())?;
        for step in &self.steps {
            if matches!(
                step,
                Preparation::Wisconsin | Preparation::Prevalence(_) | Preparation::Rarefy(_)
            ) {
                return Err(invalid_parameter!(
                    "{step} is for a table of abundances, and not for series or sets"
                )
                .or("choose from z, total, sqrt, log1p and presence"));
            }
            table = step.fit(&table, 0)?.apply(&table, cx)?;
        }
        Ok(table.to_dense(cx)?.transposed())
    }

    /// The names of the features, if some have been dropped.
    fn features(&self) -> Option<&[String]> {
        self.names.last()?.as_deref()
    }

    /// The description of the prepared objects.
    pub fn describe(&self, about: &Description) -> Description {
        let mut prepared = about.clone();
        for kept in self.of_table.iter().filter_map(Prepared::kept) {
            prepared.taxonomy = prepared.taxonomy.map(|all| select(&all, kept));
            (prepared.features, prepared.levels) =
                (self.features().map(<[String]>::to_vec), Vec::new());
        }
        prepared
    }

    /// Names the feature that an error about the prepared objects blames, if its number has changed.
    pub fn explain(&self, error: Error) -> Error {
        error.with_feature_names(self.features().unwrap_or_default())
    }
}

/// Changes rows as a sparse table, and gives them back in the form that they had.
fn as_table(
    objects: Objects,
    cx: &Context,
    change: impl FnOnce(SparseMatrix) -> Result<SparseMatrix>,
) -> Result<Objects> {
    match objects {
        Objects::Sparse(table) => change(table).map(Objects::Sparse),
        objects => change(objects.into_sparse(cx)?)?.to_dense(cx).map(Objects::Points),
    }
}
