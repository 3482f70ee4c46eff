//! Whether groups differ in a space.

use sch_base::invalid_parameter;
use sch_classify::Formula;
use sch_pipeline::analyses::permanova::PermanovaRequest;
#[doc(inline)]
pub use sch_pipeline::analyses::permanova::TermRow;

use super::distances::Space;
use crate::error::{Notice, Result};

/// What [`Space::permanova`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Permanova {
    /// The test of each term, or of the labels.
    pub terms: Vec<TermRow>,
    /// The test of all the terms together.
    pub model: TermRow,
    /// If there is a single factor, the `p` of the test that its groups have the same spread.
    pub dispersion_p: Option<f64>,
    /// The notes and warnings.
    pub notices: Vec<Notice>,
}

impl Space {
    /// Tests whether the groups that the labels name differ, with so many permutations. The command takes 999.
    ///
    /// The shuffles keep to the dataset's units and strata.
    ///
    /// # Errors
    /// If there are fewer than two groups, the objects look like repeated samples but have no units, their
    /// depths of sequencing go with the groups, or the work is beyond a budget.
    pub fn permanova(&self, permutations: usize) -> Result<Permanova> {
        self.permanova_of(None, permutations)
    }

    /// Tests each term of a formula, such as `"diet + sex"`, after the others. Its columns come from
    /// [`Reader::columns`](crate::Reader::columns) or [`Dataset::with_column`](crate::Dataset::with_column).
    ///
    /// # Errors
    /// If the dataset lacks a column, or as for [`Space::permanova`].
    pub fn permanova_by(&self, formula: &str, permutations: usize) -> Result<Permanova> {
        let formula: Formula = formula.parse()?;
        let description = &self.reference.contents.description;
        if let Some(name) =
            formula.columns().iter().find(|name| description.described(name).is_err())
        {
            return Err(invalid_parameter!("the dataset has no column {name:?}")
                .or("keep it with Reader::columns")
                .or("add it with Dataset::with_column")
                .into());
        }
        self.permanova_of(Some(formula), permutations)
    }

    fn permanova_of(&self, terms: Option<Formula>, permutations: usize) -> Result<Permanova> {
        self.reference.require_no_weights("a test")?;
        let request = PermanovaRequest {
            recipe: self.fitted.recipe.clone(),
            permutations,
            terms,
            sampling: self.reference.roles.sampling.clone(),
            ..PermanovaRequest::default()
        };
        let outcome = request
            .run(self.copy_of_reference(), &self.cx)
            .map_err(|error| self.reference.error(error))?;
        Ok(Permanova {
            terms: outcome.terms,
            model: outcome.model,
            dispersion_p: outcome.groups.and_then(|tests| tests.dispersion_p),
            notices: Notice::all(&outcome.provenance.notices, self.reference.origin),
        })
    }
}
