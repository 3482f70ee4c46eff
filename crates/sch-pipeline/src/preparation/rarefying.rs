//! Leaving out the objects that have too few counts to be rarefied.

use sch_base::notice::Notice;
use sch_base::text::{Exact, counted};
use sch_base::{Context, Result, SparseMatrix, invalid_data};

use super::steps::Steps;
use crate::dataset::{Dataset, Description, Objects, listed};

impl Steps {
    /// Leaves out the objects that have too few counts to be rarefied, with a warning that names
    /// them. The steps before that one are fitted to the `reference`, or else to the objects that
    /// stay.
    pub(crate) fn without_shallow_objects(
        &self,
        mut dataset: Dataset,
        reference: Option<&Dataset>,
        cx: &Context,
    ) -> Result<Dataset> {
        let Some((earlier_steps, depth)) = self.before_rarefying() else { return Ok(dataset) };
        let mut left_out = Vec::new();
        // Without some objects, an earlier step may drop more features, and so lower other totals.
        loop {
            let about = &dataset.description;
            let totals = total_counts(&earlier_steps, &dataset, reference.unwrap_or(&dataset), cx);
            let Some(totals) = totals.map_err(|error| about.explain(error))? else {
                // Rarefying will say what is wrong with them.
                return Ok(dataset);
            };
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
            warn_of_left_out(&mut dataset.description, &left_out, depth);
        }
        Ok(dataset)
    }
}

/// The total of each object after steps that are fitted to the `reference`, if they are then counts.
fn total_counts(
    steps: &Steps,
    dataset: &Dataset,
    reference: &Dataset,
    cx: &Context,
) -> Result<Option<Vec<f64>>> {
    let (dataset, reference) = (&dataset.views()[0], &reference.views()[0]);
    // None of these steps is random, so any seed will do.
    let (fitted, _) = steps.fit(reference.objects.clone(), &reference.description, 0, cx)?;
    let table = match fitted.apply(dataset.objects.clone(), cx)? {
        Objects::Sparse(table) => table,
        Objects::Points(points) => SparseMatrix::from_dense(&points)?,
        _ => return Ok(None),
    };
    let are_counts = table.values().iter().all(|x| x.fract() == 0.0 && *x >= 0.0);
    Ok(are_counts.then(|| table.totals()))
}

fn warn_of_left_out(about: &mut Description, ids: &[String], depth: u32) {
    let count = counted(ids.len(), "object", "objects");
    let names = listed(ids);
    let warning = format!("left out for having fewer than {depth} counts: {count} ({names})");
    about.contents += &format!("; {} with too few counts left out", ids.len());
    about.notices.push(Notice::warning(warning).within(&about.name));
}
