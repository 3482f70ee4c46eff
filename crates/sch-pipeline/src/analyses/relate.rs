//! Whether the distances of two inputs, joined by id, go together.

use sch_base::notice::Notice;
use sch_base::resources::budget::holding;
use sch_base::text::{counted, suggestion};
use sch_base::way_out::Setting;
use sch_base::{Context, Pairwise, Result, SquaredDistances, invalid_data, invalid_parameter};
use sch_classify::{Relate, Relation};

use super::dry_run::{Placeholder, dry_run};
use super::invented_groups::refuse_in_test;
use super::shuffles::too_few_shuffles;
use crate::confounders::{require_independent_sides, require_unrelated_depths};
use crate::dataset::{Dataset, Description, SamplingColumns, row_numbers};
use crate::input::match_ids;
use crate::measures::Depths;
use crate::space::{Provenance, Recipe, Space};

/// Mantel's test, and that of the RV coefficient.
#[derive(Clone, Debug)]
pub struct RelateRequest {
    /// The steps to the distances of each side.
    pub recipes: [Recipe; 2],
    /// The number of permutations.
    pub permutations: usize,
    /// The units and the strata, which are columns of the first side, or else of the second.
    pub sampling: SamplingColumns,
}

/// What a [`RelateRequest`] gives.
#[derive(Debug)]
pub struct RelateOutcome {
    /// Where each side's distances came from. Both have the objects that they share, in the same order.
    pub provenances: [Provenance; 2],
    /// Each side's final distances.
    pub distances: [SquaredDistances; 2],
    /// The coefficients and their tests.
    pub relation: Relation,
}

impl RelateRequest {
    /// Relates the objects that both inputs have.
    ///
    /// # Errors
    /// If they share fewer than three, a recipe does not apply, or the work is beyond a budget. Also if the
    /// objects look like repeated samples, or one side's depths of sequencing go with the other side.
    pub fn run(&self, first: Dataset, second: Dataset, cx: &Context) -> Result<RelateOutcome> {
        self.recipes.iter().try_for_each(refuse_in_test)?;
        let [first_recipe, second_recipe] = &self.recipes;
        let (mut first, second) = joined(first, second, true, cx)?;
        for name in self.sampling.names() {
            borrow_column(name, &mut first.description, &second.description)?;
        }
        let first = first_recipe.steps.deep_enough(first, None, cx)?;
        let first = first.complete_in(&self.sampling.names(), cx)?;
        let second = second_recipe.steps.deep_enough(second, None, cx)?;
        let (first, second) = joined(first, second, false, cx)?;
        let sampling = self.sampling.of(&first.description)?;
        let size = (first.objects.count() as f64).powi(2);
        let seed = first_recipe.seed;
        let test =
            Relate::new().permutations(self.permutations).seed(seed).sampling(sampling.clone());
        let side = Placeholder(first.objects.count());
        dry_run(&holding(cx, 2.0 * size), |cx| test.test(&side, &side, cx))?;
        let first = Side::new(first, first_recipe, &holding(cx, second.working_size()))?;
        let second = Side::new(second, second_recipe, &holding(cx, size))?;

        let cx = &holding(cx, 2.0 * size);
        require_independent_sides(
            [first.parts(), second.parts()],
            &self.sampling,
            &sampling,
            seed,
            cx,
        )?;
        let relation = test.test(&first.distances, &second.distances, cx)?;
        for (side, other, prepare) in
            [(&first, &second, Setting::Prepare), (&second, &first, Setting::OtherPrepare)]
        {
            if let Some(depths) = &side.depths {
                require_unrelated_depths(depths, prepare, other.parts(), &test, cx)
                    .map_err(|error| error.within(&side.provenance.description.name))?;
            }
        }
        let mut provenances = [first.provenance, second.provenance];
        let too_few =
            relation.exact_shuffles().and_then(|count| too_few_shuffles("the test", count));
        provenances[0].notices.extend(too_few);
        Ok(RelateOutcome { provenances, distances: [first.distances, second.distances], relation })
    }
}

/// One input, as its final distances.
struct Side {
    provenance: Provenance,
    distances: SquaredDistances,
    depths: Option<Depths>,
}

impl Side {
    fn new(dataset: Dataset, recipe: &Recipe, cx: &Context) -> Result<Self> {
        let depths = Depths::seen_by(recipe.measure.as_ref(), &recipe.steps, &dataset);
        let space = Space::new(dataset, recipe, cx)?;
        let distances =
            SquaredDistances::from_source(&space.transform.of(space.untransformed()), &space.cx)
                .map_err(|error| space.description.explain(error))?;
        Ok(Self { provenance: space.provenance(&space.transform), distances, depths })
    }

    fn parts(&self) -> (&Description, &dyn Pairwise) {
        (&self.provenance.description, &self.distances)
    }
}

/// Gives the first side this column of the second, unless it has its own.
fn borrow_column(name: &str, first: &mut Description, second: &Description) -> Result<()> {
    if first.described(name).is_ok() {
        return Ok(());
    }
    let Ok(column) = second.described(name) else {
        let error = invalid_parameter!("neither input has a column {name:?}");
        let repeating = [&*first, second].into_iter().flat_map(Description::repeating_columns);
        return Err(match Vec::from_iter(repeating.map(|own| own.name)) {
            known if known.is_empty() => {
                error.or(Setting::Metadata.after("give a table of columns with"))
            }
            known => error.or(suggestion(name, &known)),
        });
    };
    first.columns.push(column.into_owned());
    Ok(())
}

/// The objects that both have, in the order of the first. If it `warns`, a side that loses some says so.
fn joined(
    mut first: Dataset,
    mut second: Dataset,
    warns: bool,
    cx: &Context,
) -> Result<(Dataset, Dataset)> {
    let (one, other) = (&first.description, &second.description);
    let only_counts =
        [one, other].map(|own| own.is_numbered && *own.ids == row_numbers(own.ids.len()));
    if warns && only_counts == [true; 2] && one.ids.len() != other.ids.len() {
        let (n, m) = (one.ids.len(), other.ids.len());
        let error = invalid_data!(
            "{} has {n} objects and {} has {m}, and neither has ids to join them by",
            one.name,
            other.name
        );
        return Err(error.or("give both a column of ids"));
    }
    let places = match_ids(&one.ids, &other.ids).into_iter().enumerate();
    let (own, theirs): (Vec<usize>, Vec<usize>) =
        places.filter_map(|(i, place)| Some((i, place?))).unzip();
    if own.len() < 3 {
        let (shared, [a, b]) =
            (counted(own.len(), "id", "ids"), [one, other].map(|own| &own.ids[0]));
        let error = invalid_data!(
            "{} and {} share {shared}, but three are needed: one starts with {a:?}, and the other with {b:?}",
            one.name,
            other.name
        );
        return Err(error
            .or("give both the same ids")
            .or(Setting::Ids.after("name the first one's column of them with")));
    }
    let number_alike =
        one.counts_rows && other.counts_rows && other.ids[0] != "0" && one.ids[0] != "0";
    if warns && one.is_numbered != other.is_numbered && !number_alike {
        let [numbered, named] = if one.is_numbered { [one, other] } else { [other, one] };
        let error =
            invalid_data!("{} has no ids by which to join it to {}", numbered.name, named.name);
        return Err(error
            .or("give it a column of them")
            .or("read both with no ids, to join them by position"));
    }
    let names = [other.name.clone(), one.name.clone()];
    for ((side, kept), lacking) in [(&mut first, own), (&mut second, theirs)].into_iter().zip(names)
    {
        let mut is_left = vec![true; side.objects.count()];
        kept.iter().for_each(|&i| is_left[i] = false);
        let left = Vec::from_iter((0..is_left.len()).filter(|&i| is_left[i]));
        if warns && !left.is_empty() {
            let (count, ids) =
                (counted(left.len(), "object", "objects"), side.description.listed(&left));
            let warning =
                Notice::warning(format!("left out for not being in {lacking}: {count} ({ids})"));
            side.description.notices.push(warning.within(&side.description.name));
        }
        if !left.is_empty() || !kept.is_sorted() {
            *side = side.select(&kept, cx)?;
        }
    }
    Ok((first, second))
}
