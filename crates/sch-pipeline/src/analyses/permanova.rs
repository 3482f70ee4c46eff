//! Whether groups differ in place, and whether in spread.

use sch_base::way_out::Setting;
use sch_base::{Context, Result, invalid_data, invalid_parameter};
use sch_classify::{Comparison, Permanova};

use crate::dataset::{Dataset, Groups};
use crate::space::{Provenance, Recipe, Space};

/// PERMANOVA and the test of dispersions, on the objects that have a label.
#[derive(Clone, Debug)]
pub struct PermanovaRequest {
    /// The steps to the distances.
    pub recipe: Recipe,
    /// The number of permutations.
    pub permutations: usize,
}

/// What a [`PermanovaRequest`] gives.
#[derive(Debug)]
pub struct PermanovaOutcome {
    /// Where the distances came from.
    pub provenance: Provenance,
    /// The groups.
    pub groups: Groups,
    /// The tests.
    pub comparison: Comparison,
}

impl PermanovaRequest {
    /// Runs the tests.
    ///
    /// # Errors
    /// If there are fewer than two groups, the measure uses them or does not apply, or the work is
    /// beyond a budget.
    pub fn run(&self, dataset: Dataset, cx: &Context) -> Result<PermanovaOutcome> {
        if let Some(measure) = self.recipe.measure.as_ref().filter(|own| own.uses_labels()) {
            let cause = "is fitted to the groups, so it would make them differ even in pure noise";
            return Err(invalid_parameter!("{measure} {cause}")
                .or(format!("use {}", measure.descriptor.name)));
        }
        let (groups, dataset) = Groups::take_from(dataset, cx)?;
        if let Some(labels) = &dataset.description.labels
            && groups.names.len() == groups.members.len()
        {
            let error = invalid_data!(
                "{:?} gives each object a group of its own, so there is nothing to test",
                labels.column
            );
            return Err(dataset
                .description
                .explain(error.or(Setting::Labels.after("give other labels with"))));
        }
        let space = Space::new(dataset, &self.recipe, cx)?;
        let test = Permanova::new()
            .permutations(self.permutations)
            .seed(self.recipe.seed)
            .transform(space.transform.clone());
        let comparison = test.test(space.untransformed(), &groups.members, &space.cx);
        let comparison = comparison.map_err(|error| space.description.explain(error))?;
        Ok(PermanovaOutcome { provenance: space.provenance(&space.transform), groups, comparison })
    }
}
