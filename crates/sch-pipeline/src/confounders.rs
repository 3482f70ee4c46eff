//! Two things that make a test or a score find what is not there, and so are refused: repeated samples that are
//! taken for independent ones, and sequencing depth that goes with what is tested.

use std::collections::HashSet;

use sch_base::suggestions::Setting;
use sch_base::text::{Rounded, counted};
use sch_base::{Context, Error, Matrix, Pairwise, Result, invalid_data};
use sch_classify::{Design, Relate, Resemblance};
use sch_core::{PointSpace, VectorMeasure};

use crate::dataset::{Dataset, Description, Levels, SamplingColumns, Units};
use crate::measures::Depths;
use crate::preparation::Steps;
use crate::settings;
use crate::space::Recipe;

/// Objects that share a level are taken for repeated samples if they are closer than others at this `p`.
const REPEATED_P: f64 = 0.01;
/// The depths go with a term at this `p`. It is the level of a test, which depth alone could otherwise pass.
const DEPTH_P: f64 = 0.05;
/// A column of fewer levels that makes two inputs alike is more likely the reason for their relation than a
/// column of subjects. Nor could shuffles of so few units give a small `p`.
const FEWEST_UNITS_TO_RELATE: usize = 6;
/// A column of more levels may number the subjects within each group.
const MOST_LEVELS_OF_A_FACTOR: usize = 3;
/// The permutations that compare the depths with a second input.
const DEPTH_PERMUTATIONS: usize = 199;

/// What a test or a score is about.
pub(crate) struct Hypothesis<'a> {
    pub design: &'a Design,
    pub condition: Option<&'a Design>,
    pub sampling: &'a SamplingColumns,
}

impl Hypothesis<'_> {
    /// Refuses read counts whose totals go with a term, if the recipe's distances see those totals.
    pub fn require_even_depths(
        &self,
        dataset: &Dataset,
        recipe: &Recipe,
        cx: &Context,
    ) -> Result<()> {
        self.require_depths_apart_from_terms(DEPTH_P, dataset, recipe, cx)
    }

    /// The same at this `level` of the test.
    pub fn require_depths_apart_from_terms(
        &self,
        level: f64,
        dataset: &Dataset,
        recipe: &Recipe,
        cx: &Context,
    ) -> Result<()> {
        for (position, view) in dataset.views().iter().enumerate() {
            let Recipe { measure, steps, .. } = recipe.of_view(position, dataset);
            let Some(depths) = Depths::seen_by(measure.as_ref(), &steps, view) else { continue };
            let sampling = self.sampling.of(&dataset.description)?;
            let closest =
                self.design.closest_term(&depths.logarithms(), self.condition, &sampling, cx)?;
            if let Some((term, p)) = closest.filter(|(_, p)| *p <= level) {
                let mut error =
                    refusal_of_depths(&depths, settings::PREPARE, &format!("{term:?}"), p);
                if position > 0 {
                    error = error.or("make it the first input, which alone is prepared");
                }
                return Err(error.within(&view.description.name));
            }
        }
        Ok(())
    }

    /// The columns that may name the subjects, unless the user has said what the units are. Each comes with a
    /// term that is constant in it.
    pub fn suspects(&self, about: &Description) -> Result<Vec<(Levels, String)>> {
        let columns = columns_to_check(about, self.sampling);
        let mut suspects = Vec::new();
        for column in columns.iter().filter(|column| !combines_two_factors(column, &columns)) {
            // A measurement that nearly separates the groups would pass for subjects with a few errors.
            if let Some(term) = self.design.term_constant_in(&column.of_each, !column.is_numeric)? {
                suspects.push((column.clone(), term));
            }
        }
        Ok(suspects)
    }

    /// Refuses a term that is constant in the levels of another column, if the objects of a level are closer
    /// than the design explains.
    pub fn require_independence(
        &self,
        about: &Description,
        source: &dyn Pairwise,
        seed: u64,
        cx: &Context,
    ) -> Result<()> {
        let sampling = self.sampling.of(about)?;
        let designs = Vec::from_iter(self.condition.into_iter().chain([self.design]));
        let mut strongest = Strongest::default();
        let suspects = self.suspects(about)?;
        for (column, term) in &suspects {
            let found = Resemblance::test(source, &column.of_each, &designs, &sampling, seed, cx)?;
            strongest.offer(found, column.clone(), term.clone());
        }
        let Some(Suspect { found, column, term }) = strongest.0 else { return Ok(()) };
        let cause = format!(
            "{term:?} goes with {:?}, and objects with the same {0:?} are closer than others (p = {})",
            column.name,
            Rounded(found.p())
        );
        // If mice are treated by the cage, the cages are the units, however little they differ.
        let is_coarser =
            |outer: &&Levels| outer.count() < column.count() && column.lies_within(outer);
        let named =
            suspects.iter().map(|(suspect, _)| suspect).filter(|suspect| !suspect.is_numeric);
        let coarsest = named.filter(is_coarser).min_by_key(|outer| outer.count());
        Err(refusal_of_repeats(&cause, &column, coarsest))
    }
}

/// Refuses to relate two sides if the objects that share a level of some column are close on both.
pub(crate) fn require_independent_sides(
    sides: [(&Description, &dyn Pairwise); 2],
    columns: &SamplingColumns,
    sampling: &sch_classify::Sampling,
    seed: u64,
    cx: &Context,
) -> Result<()> {
    let mut strongest = Strongest::default();
    for column in sides.iter().flat_map(|(about, _)| columns_to_check(about, columns)) {
        if column.count() < FEWEST_UNITS_TO_RELATE {
            continue;
        }
        let test = |side: usize| {
            Resemblance::test(sides[side].1, &column.of_each, &[], sampling, seed, cx)
        };
        let first = test(0)?;
        if first.p() <= REPEATED_P {
            strongest.offer(test(1)?, column, String::new());
        }
    }
    let Some(Suspect { column, .. }) = strongest.0 else { return Ok(()) };
    let cause =
        format!("objects with the same {:?} are closer than others in both inputs", column.name);
    Err(refusal_of_repeats(&cause, &column, None))
}

/// Refuses depths that go with the distances of another input, as they would relate the two by themselves.
/// `prepare` is the setting of their own side.
pub(crate) fn require_unrelated_depths(
    depths: &Depths,
    prepare: Setting,
    (other_input, other_distances): (&Description, &dyn Pairwise),
    test: &Relate,
    cx: &Context,
) -> Result<()> {
    let logarithms = depths.logarithms();
    if logarithms.iter().all(|value| *value == logarithms[0]) {
        return Ok(());
    }
    let line = Matrix::from_vec(logarithms.len(), 1, logarithms)?;
    let line = PointSpace::new(line, &VectorMeasure::Euclidean, cx)?;
    let p = test.clone().permutations(DEPTH_PERMUTATIONS).test(&line, other_distances, cx)?.rv_p();
    if p <= DEPTH_P {
        Err(refusal_of_depths(depths, prepare, &other_input.name, p))
    } else {
        Ok(())
    }
}

fn columns_to_check(about: &Description, sampling: &SamplingColumns) -> Vec<Levels> {
    if sampling.units == Units::Unstated { about.repeating_columns() } else { Vec::new() }
}

/// Whether a column only names the combinations of two others of few levels, as `treated_male` does.
fn combines_two_factors(column: &Levels, columns: &[Levels]) -> bool {
    let is_factor =
        |outer: &&Levels| outer.count() <= MOST_LEVELS_OF_A_FACTOR && column.lies_within(outer);
    let factors = Vec::from_iter(columns.iter().filter(is_factor));
    let combines = |first: &Levels, second: &Levels| {
        let pairs = HashSet::<_>::from_iter(first.of_each.iter().zip(&second.of_each));
        pairs.len() == column.count() && pairs.len() == first.count() * second.count()
    };
    factors.iter().any(|first| factors.iter().any(|second| combines(first, second)))
}

/// A column whose levels are alike, with any term that is constant in it.
struct Suspect {
    found: Resemblance,
    column: Levels,
    term: String,
}

impl Suspect {
    /// A column of names is more likely that of the subjects than one of numbers, such as their ages.
    fn rank(&self) -> (bool, f64) {
        (!self.column.is_numeric, self.found.strength())
    }
}

/// The likeliest column of subjects so far.
#[derive(Default)]
struct Strongest(Option<Suspect>);

impl Strongest {
    fn offer(&mut self, found: Resemblance, column: Levels, term: String) {
        let suspect = Suspect { found, column, term };
        if found.p() <= REPEATED_P
            && self.0.as_ref().is_none_or(|best| suspect.rank() > best.rank())
        {
            self.0 = Some(suspect);
        }
    }
}

/// `outer` is a column whose levels hold whole levels of the other.
fn refusal_of_repeats(cause: &str, column: &Levels, outer: Option<&Levels>) -> Error {
    let units = counted(column.count(), "unit", "units");
    let mut error = invalid_data!(
        "{cause}, so they look like repeated samples of {units}, and counting each as independent would find effects that are not there"
    );
    let mut inner = settings::UNITS.to(&column.name).then("to keep each unit's samples together");
    if let Some(Levels { name, .. }) = outer {
        let reason = format!("if each {name:?} was treated or sampled as a whole");
        error = error.or(settings::UNITS.to(name).then(&reason));
        inner = inner.after("");
    }
    error.or(inner).or(settings::UNITS.to(Units::NONE).after("").then("if they are independent"))
}

fn refusal_of_depths(depths: &Depths, prepare: Setting, other: &str, p: f64) -> Error {
    let [least, most] = depths.range().map(Rounded);
    let rarefy = prepare.to(format!("rarefy:{}", depths.to_rarefy_to()));
    invalid_data!(
        "the row totals, from {least} to {most}, go with {other} (p = {}), and this analysis sees them, so the depth of sequencing would be taken for an effect",
        Rounded(p)
    )
    .or(rarefy.then("as the first step to even them out"))
    .or(prepare.to(Steps::NONE).after("").then("if the totals are part of what you compare"))
}
