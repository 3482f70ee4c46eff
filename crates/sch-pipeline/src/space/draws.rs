//! The mean of the final squared distances over repeated rarefying.

use sch_base::resources::budget::{afford, holding};
use sch_base::resources::task::{Task, silent};
use sch_base::vectors::add_scaled;
use sch_base::{Context, Matrix, Result};

use super::recipe::Recipe;
use crate::measures::Measure;

/// What one draw gives: its squared distances, and its measure with the files that it has read.
pub(crate) type Draw = (Matrix, Option<Measure>);

/// The mean of the matrices that `draw` makes under the recipe of each draw.
pub(crate) fn mean_over_draws(
    recipe: &Recipe,
    size: f64,
    draw: &mut dyn FnMut(&Recipe, &Context) -> Result<Draw>,
    cx: &Context,
) -> Result<Matrix> {
    let repeats = recipe.steps.repeats().unwrap_or(1);
    let what = format_args!("rarefying {repeats} times");
    afford(cx, f64::from(repeats) * (1e5 + 1000.0 * size), what, "take fewer repeats")?;
    let task = Task::start(cx, "draws", repeats.into())?;
    // Each draw has its share of the work budget, and only the draws themselves show progress.
    let cx = &silent(&holding(cx, size)).with_work(cx.work() / f64::from(repeats));
    let mut own = Recipe { steps: recipe.steps.of_draw(0), ..recipe.clone() };
    let (mut mean, measure) = draw(&own, cx)?;
    own.measure = measure.map(Measure::without_fit);
    let cx = &holding(cx, mean.as_slice().len() as f64);
    for number in 1..repeats {
        task.advance(1)?;
        own.steps = recipe.steps.of_draw(number);
        add_scaled(mean.as_mut_slice(), 1.0, draw(&own, cx)?.0.as_slice());
    }
    mean.as_mut_slice().iter_mut().for_each(|entry| *entry /= f64::from(repeats));
    Ok(mean)
}
