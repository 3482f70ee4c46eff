//! The mean of the final squared distances over repeated rarefying.

use sch_base::buffers::Buffers;
use sch_base::resources::budget::{afford, holding};
use sch_base::resources::task::{Task, silent};
use sch_base::vectors::add_scaled;
use sch_base::{Context, Matrix, Result};

use super::recipe::Recipe;
use crate::measures::Measure;

/// The operations that a draw takes before any distance: so many to start, and so many more for each
/// number of the objects.
const FIXED_WORK_PER_DRAW: f64 = 1e5;
const WORK_PER_NUMBER: f64 = 1000.0;

/// What one draw gives: its squared distances, and its measure with the files that it has read.
pub(crate) type Draw = (Matrix, Option<Measure>);

/// The mean of the matrices that `draw` makes under the recipe of each draw. The objects take the
/// memory of `size` numbers.
pub(crate) fn mean_over_draws(
    recipe: &Recipe,
    size: f64,
    draw: &mut dyn FnMut(&Recipe, &Context) -> Result<Draw>,
    cx: &Context,
) -> Result<Matrix> {
    let repeats = recipe.steps.repeats().unwrap_or(1);
    let work_per_draw = FIXED_WORK_PER_DRAW + WORK_PER_NUMBER * size;
    let what = format_args!("rarefying {repeats} times");
    afford(cx, f64::from(repeats) * work_per_draw, what, "take fewer repeats")?;
    let task = Task::start(cx, "draws", repeats.into())?;
    // Each draw has its share of the work budget, and only the draws themselves show progress.
    let cx = &silent(&holding(cx, size)).with_work(cx.work() / f64::from(repeats));

    let mut recipe_of_draw = Recipe { steps: recipe.steps.of_draw(0), ..recipe.clone() };
    let (mut sum, measure) = draw(&recipe_of_draw, cx)?;
    // The later draws reuse the files that the first has read.
    recipe_of_draw.measure = measure.map(Measure::without_fit);
    let cx = &cx.beside(&sum);
    for number in 1..repeats {
        task.advance(1)?;
        recipe_of_draw.steps = recipe.steps.of_draw(number);
        let (squared, _) = draw(&recipe_of_draw, cx)?;
        add_scaled(sum.as_mut_slice(), 1.0, squared.as_slice());
    }
    for entry in sum.as_mut_slice() {
        *entry /= f64::from(repeats);
    }
    Ok(sum)
}
