//! How much of the variation each of some sets of terms explains, and how much they share.

use sch_base::buffers::Buffers;
use sch_base::notice::Notice;
use sch_base::{Context, Result, SquaredDistances};
use sch_classify::{Design, Formula, Partition, Permanova};
use serde::Serialize;

use super::invented_groups::refuse_in_test;
use super::permanova::{TermRow, notice_of_term};
use crate::confounders::Hypothesis;
use crate::dataset::{Dataset, SamplingColumns};
use crate::space::{Provenance, Recipe, Space};
use crate::table::Table;

/// The partition of variation, on the objects that have all the values for it.
#[derive(Clone, Debug)]
pub struct PartitionRequest {
    /// The steps to the distances.
    pub recipe: Recipe,
    /// From two to four sets of terms.
    pub sets: Vec<Formula>,
    /// The number of permutations.
    pub permutations: usize,
    /// The units and the strata.
    pub sampling: SamplingColumns,
}

/// What a [`PartitionRequest`] gives.
#[derive(Debug)]
pub struct PartitionOutcome {
    /// Where the distances came from.
    pub provenance: Provenance,
    /// Whether each column of the formulas is a covariate or a factor, in words.
    pub kinds: Vec<String>,
    /// The parts.
    pub parts: Parts,
    permutations: usize,
}

/// Adjusted values of `R²`, which add up to 1.
#[derive(Debug, Serialize)]
pub struct Parts {
    /// The formula of each set.
    pub sets: Vec<String>,
    /// What each explains beyond all the others.
    pub unique: Vec<f64>,
    /// What more than one explains.
    pub shared: f64,
    /// What none explains.
    pub residual: f64,
    /// Each region of the Venn diagram. Those of one set come first.
    pub fractions: Vec<Fraction>,
    /// The test of each set's own part, unless it adds no degree of freedom.
    pub tests: Vec<Option<TermRow>>,
}

/// What just these sets explain.
#[derive(Debug, Serialize)]
pub struct Fraction {
    /// Their formulas.
    pub sets: Vec<String>,
    /// Its size.
    pub adjusted_r2: f64,
}

/// The results of a [`PartitionOutcome`] by name.
#[derive(Debug, Serialize)]
pub struct PartitionSummary<'a> {
    partition: &'a Parts,
    permutations: usize,
    guaranteed: bool,
}

impl Fraction {
    /// Such as `soil alone` or `soil & dose`.
    pub fn name(&self) -> String {
        match &self.sets[..] {
            [only] => format!("{only} alone"),
            several => several.join(" & "),
        }
    }
}

impl Parts {
    fn of(partition: &Partition, formulas: &[Formula]) -> Self {
        let sets = Vec::from_iter(formulas.iter().map(Formula::to_string));
        let fraction = |(chosen, adjusted_r2): (Vec<usize>, f64)| Fraction {
            sets: chosen.iter().map(|&set| sets[set].clone()).collect(),
            adjusted_r2,
        };
        Self {
            unique: partition.unique(),
            shared: partition.shared(),
            residual: partition.residual(),
            fractions: partition.fractions().into_iter().map(fraction).collect(),
            tests: partition.tests().iter().map(|test| test.as_ref().map(TermRow::of)).collect(),
            sets,
        }
    }

    /// A row for each fraction, and one for the residual.
    pub fn table(&self) -> Table {
        let names = self.fractions.iter().map(Fraction::name).chain(["Residual".to_owned()]);
        let sizes = self.fractions.iter().map(|fraction| fraction.adjusted_r2);
        let tests = || (0..=self.fractions.len()).map(|row| self.tests.get(row)?.as_ref());
        Table::default()
            .texts("fraction", names)
            .numbers("adjusted_r2", sizes.chain([self.residual]))
            .counts("df", tests().map(|test| Some(test?.df)))
            .numbers("f", tests().map(|test| test?.f))
            .numbers("p", tests().map(|test| test?.p))
            .numbers("classical_p", tests().map(|test| test?.classical_p))
    }
}

impl PartitionOutcome {
    /// The results by name.
    pub fn summary(&self) -> PartitionSummary<'_> {
        let guaranteed = self.provenance.guaranteed;
        PartitionSummary { partition: &self.parts, permutations: self.permutations, guaranteed }
    }
}

impl PartitionRequest {
    /// The columns that it needs.
    pub fn columns(&self) -> Vec<String> {
        self.sampling.with_columns_of(&self.sets)
    }

    /// Splits the variation, and tests each set's own part.
    ///
    /// # Errors
    /// If there are too few or too many sets, and as for a test of all their terms by PERMANOVA.
    pub fn run(&self, dataset: Dataset, cx: &Context) -> Result<PartitionOutcome> {
        refuse_in_test(&self.recipe)?;
        Partition::require_sets(self.sets.len())?;
        let columns = self.columns();
        let dataset = self
            .recipe
            .steps
            .without_shallow_objects(dataset, None, cx)?
            .complete_in(&Vec::from_iter(columns.iter().map(String::as_str)), cx)?;
        let about = &dataset.description;
        let mut sets = Vec::new();
        let mut kinds = Vec::new();
        for formula in &self.sets {
            let described = about.design(formula).map_err(|error| about.explain(error))?;
            sets.push(described.design);
            kinds.extend(Vec::from_iter(
                described.kinds.into_iter().filter(|kind| !kinds.contains(kind)),
            ));
        }
        let design = &Design::joined(&sets).expect("there are sets");
        let hypothesis = Hypothesis { design, condition: None, sampling: &self.sampling };
        hypothesis.require_even_depths(&dataset, &self.recipe, cx)?;
        let space = Space::new(dataset, &self.recipe, cx)?;
        let partition = self.of_space(&space, &hypothesis, &sets);
        let partition = partition.map_err(|error| space.description.explain(error))?;

        let mut provenance = space.provenance(&space.transform);
        for (formula, test) in self.sets.iter().zip(partition.tests()) {
            provenance.notices.extend(match test {
                Some(test) => notice_of_term(test),
                None => Some(Notice::warning(format!(
                    "{formula} adds nothing to the other sets, so it has no test"
                ))),
            });
        }
        let parts = Parts::of(&partition, &self.sets);
        Ok(PartitionOutcome { provenance, kinds, parts, permutations: self.permutations })
    }

    fn of_space(
        &self,
        space: &Space,
        hypothesis: &Hypothesis<'_>,
        sets: &[Design],
    ) -> Result<Partition> {
        let about = &space.description;
        let source =
            SquaredDistances::from_source(&space.transform.of(space.untransformed()), &space.cx)?;
        let cx = &space.cx.beside(source.squared());
        hypothesis.require_independence(about, &source, self.recipe.seed, cx)?;
        Permanova::new()
            .permutations(self.permutations)
            .seed(self.recipe.seed)
            .sampling(self.sampling.of(about)?)
            .partition(&source, sets, cx)
    }
}
