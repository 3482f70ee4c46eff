//! Whether the distances of two inputs go together, by Mantel's test and by the RV coefficient.
//!
//! The tests are [`Relate`]'s. This module joins the inputs by id, and refuses what would mislead the tests.

use sch_base::buffers::Buffers;
use sch_base::notice::Notice;
use sch_base::resources::budget::holding;
use sch_base::text::{counted, did_you_mean};
use sch_base::{Context, Pairwise, Result, SquaredDistances, invalid_data, invalid_parameter};
use sch_classify::{Relate, Relation};
use serde::Serialize;

use super::dry_run::{Placeholder, dry_run};
use super::invented_groups::refuse_in_test;
use super::shuffles::{DEFAULT_PERMUTATIONS, too_few_shuffles};
use crate::confounders::{require_independent_sides, require_unrelated_depths};
use crate::dataset::{Dataset, Description, SamplingColumns, row_numbers};
use crate::input::match_ids;
use crate::measures::Depths;
use crate::settings;
use crate::space::{Provenance, Recipe, Space};
use crate::table::Table;

/// A correlation of distances needs more than the one distance between two objects.
const FEWEST_SHARED: usize = 3;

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

impl Default for RelateRequest {
    fn default() -> Self {
        Self {
            recipes: Default::default(),
            permutations: DEFAULT_PERMUTATIONS,
            sampling: SamplingColumns::default(),
        }
    }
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
    /// The number of permutations that was asked for.
    pub permutations: usize,
}

/// The results of a [`RelateOutcome`] by name.
#[derive(Debug, Serialize)]
pub struct RelateSummary<'a> {
    /// Whether whole units were shuffled.
    pub among_units: bool,
    /// The number of distinct shuffles, if the tests went through all of them.
    pub exact_shuffles: Option<usize>,
    guaranteed: bool,
    /// The objects that both sides have.
    pub ids: &'a [String],
    mantel: Mantel,
    permutations: usize,
    rv: Rv,
}

#[derive(Debug, Serialize)]
struct Mantel {
    /// That of Pearson's correlation.
    p: f64,
    pearson: f64,
    spearman: f64,
    spearman_p: f64,
}

#[derive(Debug, Serialize)]
struct Rv {
    p: f64,
    value: f64,
}

impl RelateOutcome {
    /// A row for each coefficient.
    pub fn table(&self) -> Table {
        let relation = &self.relation;
        Table::default()
            .texts("coefficient", ["pearson", "spearman", "rv"])
            .numbers("value", [relation.pearson(), relation.spearman(), relation.rv()])
            .numbers("p", [relation.pearson_p(), relation.spearman_p(), relation.rv_p()])
    }

    /// The results by name.
    pub fn summary(&self) -> RelateSummary<'_> {
        let relation = &self.relation;
        RelateSummary {
            among_units: relation.moves_units(),
            exact_shuffles: relation.exact_shuffles().map(|count| count as usize),
            guaranteed: self.provenances.iter().all(|side| side.guaranteed),
            ids: &self.provenances[0].description.ids,
            mantel: Mantel {
                p: relation.pearson_p(),
                pearson: relation.pearson(),
                spearman: relation.spearman(),
                spearman_p: relation.spearman_p(),
            },
            permutations: self.permutations,
            rv: Rv { p: relation.rv_p(), value: relation.rv() },
        }
    }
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
        let (mut first, second) = joined(first, second, Join::AsGiven, cx)?;
        for name in self.sampling.names() {
            borrow_column(name, &mut first.description, &second.description)?;
        }
        let first = first_recipe.steps.without_shallow_objects(first, None, cx)?;
        let first = first.complete_in(&self.sampling.names(), cx)?;
        let second = second_recipe.steps.without_shallow_objects(second, None, cx)?;
        let (first, second) = joined(first, second, Join::Again, cx)?;
        let sampling = self.sampling.of(&first.description)?;
        let size = (first.objects.count() as f64).powi(2);
        let seed = first_recipe.seed;
        let test =
            Relate::new().permutations(self.permutations).seed(seed).sampling(sampling.clone());
        let side = Placeholder(first.objects.count());
        dry_run(&holding(cx, 2.0 * size), |cx| test.test(&side, &side, cx))?;
        let first = Side::new(first, first_recipe, &cx.beside(&second))?;
        let second = Side::new(second, second_recipe, &cx.beside(first.distances.squared()))?;

        let cx = &cx.beside(first.distances.squared()).beside(second.distances.squared());
        require_independent_sides(
            [first.parts(), second.parts()],
            &self.sampling,
            &sampling,
            seed,
            cx,
        )?;
        let relation = test.test(&first.distances, &second.distances, cx)?;
        for (side, other, prepare) in
            [(&first, &second, settings::PREPARE), (&second, &first, settings::OTHER_PREPARE)]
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
        Ok(RelateOutcome {
            provenances,
            distances: [first.distances, second.distances],
            relation,
            permutations: self.permutations,
        })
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
        return Err(match Vec::from_iter(repeating.map(|column| column.name)) {
            known if known.is_empty() => {
                error.or(settings::METADATA.after("give a table of columns with"))
            }
            known => error.or(did_you_mean(name, &known)),
        });
    };
    first.columns.push(column.into_owned());
    Ok(())
}

/// The inputs are joined twice, because rarefying may leave objects out.
#[derive(Clone, Copy, PartialEq)]
enum Join {
    /// Doubtful ids are refused, and a side that loses objects warns of it.
    AsGiven,
    /// The ids have been checked, and the losses have been told.
    Again,
}

/// The objects that both have, in the order of the first.
fn joined(
    mut first: Dataset,
    mut second: Dataset,
    join: Join,
    cx: &Context,
) -> Result<(Dataset, Dataset)> {
    let sides = [&first.description, &second.description];
    if join == Join::AsGiven {
        require_equal_counts_without_ids(sides)?;
    }
    let (in_first, in_second) = shared_positions(sides)?;
    if join == Join::AsGiven {
        require_ids_on_both_or_neither(sides)?;
        warn_of_unshared(&mut first.description, &in_first, &second.description.name);
        warn_of_unshared(&mut second.description, &in_second, &first.description.name);
    }
    Ok((only(first, &in_first, cx)?, only(second, &in_second, cx)?))
}

fn require_equal_counts_without_ids([first, second]: [&Description; 2]) -> Result<()> {
    let lacks_ids =
        |side: &Description| side.is_numbered && *side.ids == row_numbers(side.ids.len());
    let n = first.ids.len();
    let m = second.ids.len();
    if n != m && lacks_ids(first) && lacks_ids(second) {
        let error = invalid_data!(
            "{} has {n} objects and {} has {m}, and neither has ids to join them by",
            first.name,
            second.name
        );
        return Err(error.or("give both a column of ids"));
    }
    Ok(())
}

/// The positions of the shared objects on each side.
fn shared_positions([first, second]: [&Description; 2]) -> Result<(Vec<usize>, Vec<usize>)> {
    let places = match_ids(&first.ids, &second.ids).into_iter().enumerate();
    let (in_first, in_second): (Vec<usize>, Vec<usize>) =
        places.filter_map(|(i, place)| Some((i, place?))).unzip();
    if in_first.len() >= FEWEST_SHARED {
        return Ok((in_first, in_second));
    }
    let shared = counted(in_first.len(), "id", "ids");
    let error = invalid_data!(
        "{} and {} share {shared}, but three are needed: one starts with {:?}, and the other with {:?}",
        first.name,
        second.name,
        first.ids[0],
        second.ids[0]
    );
    Err(error
        .or("give both the same ids")
        .or(settings::IDS.after("name the first one's column of them with")))
}

/// Row numbers match ids only by accident, unless those count the rows from 1 too.
fn require_ids_on_both_or_neither(sides: [&Description; 2]) -> Result<()> {
    let [first, second] = sides;
    let both_count_from_one = sides.iter().all(|side| side.counts_rows && side.ids[0] != "0");
    if first.is_numbered == second.is_numbered || both_count_from_one {
        return Ok(());
    }
    let [numbered, named] = if first.is_numbered { [first, second] } else { [second, first] };
    let error = invalid_data!("{} has no ids by which to join it to {}", numbered.name, named.name);
    Err(error.or("give it a column of them").or("read both with no ids, to join them by position"))
}

fn warn_of_unshared(side: &mut Description, shared: &[usize], other_input: &str) {
    let mut is_shared = vec![false; side.ids.len()];
    for &i in shared {
        is_shared[i] = true;
    }
    let unshared = Vec::from_iter((0..is_shared.len()).filter(|&i| !is_shared[i]));
    if unshared.is_empty() {
        return;
    }
    let count = counted(unshared.len(), "object", "objects");
    let ids = side.listed(&unshared);
    let warning =
        Notice::warning(format!("left out for not being in {other_input}: {count} ({ids})"));
    side.notices.push(warning.within(&side.name));
}

/// The objects at these positions, which are not copied if they are all of them in order.
fn only(dataset: Dataset, positions: &[usize], cx: &Context) -> Result<Dataset> {
    let is_unchanged = positions.iter().copied().eq(0..dataset.objects.count());
    if is_unchanged { Ok(dataset) } else { dataset.select(positions, cx) }
}
