//! The derivatives of a loss by the points of pairs of series or sets.

use sch_base::notice::Notice;
use sch_base::{Context, Result, invalid_data, invalid_parameter};
use sch_combinatorial::{Gradient, Loss};

use crate::dataset::Dataset;
use crate::measures::Bound;
use crate::space::Recipe;

/// The gradient of each object of `first` with that of `second` in the same place. A single object goes with
/// all those of the other side.
///
/// # Errors
/// If the numbers of objects differ, the measure has no gradient or would take a parameter from the
/// objects, or the work is beyond a budget.
pub fn gradients(
    first: Dataset,
    second: Dataset,
    recipe: &Recipe,
    loss: Loss,
    cx: &Context,
) -> Result<(Vec<Gradient>, Vec<Notice>)> {
    let rows = &first.description;
    let columns = &second.description;
    let n = rows.ids.len();
    let m = columns.ids.len();
    if n != m && n.min(m) > 1 {
        return Err(invalid_data!("{} has {n} objects and {} has {m}", rows.name, columns.name)
            .or("give equally many")
            .or("one on either side"));
    }
    let Some(measure) = recipe.measure.as_ref().filter(|measure| !measure.estimates_a_parameter())
    else {
        return Err(invalid_parameter!(
            "a sigma that is taken from the objects would move with them"
        )
        .or("give one, as in gak:2"));
    };
    let fit = recipe.fit(second.objects, columns, cx).map_err(|error| columns.explain(error))?;
    let Bound::Costs(costs) = fit.bound else {
        return Err(invalid_parameter!("{measure} has no gradient here")
            .or("take the measure soft-dtw, dtw, gak, assignment, transport or sinkhorn"));
    };
    let found = costs
        .gradients(first.objects, loss, cx)
        .map_err(|error| rows.explain_against(error, columns))?;
    Ok((found, fit.notices))
}
