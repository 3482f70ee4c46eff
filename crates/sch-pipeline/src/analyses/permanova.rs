//! Whether groups differ in place and in spread, and which terms of a design matter.

use sch_base::notice::Notice;
use sch_base::resources::budget::holding;
use sch_base::way_out::Setting;
use sch_base::{Context, Pairwise, Result, SquaredDistances, invalid_data};
use sch_classify::{
    Anova, Comparison, FTest, Formula, Order, PairTest, Permanova, TermTest, Variable,
};
use serde::Serialize;

use super::dry_run::dry_run;
use super::invented_groups::refuse_in_test;
use super::shuffles::too_few_shuffles;
use crate::confounders::Question;
use crate::dataset::{
    Dataset, Described, Description, Groups, Labels, SamplingColumns, design_of_one,
};
use crate::space::{Provenance, Recipe, Space};

/// Each order, under the name by which a user gives it.
pub const ORDERS: &[(&str, Order)] = &[("others", Order::Others), ("sequence", Order::Sequence)];
/// Each centre of a group, with whether it is the spatial median.
pub const CENTRES: &[(&str, bool)] = &[("centroid", false), ("median", true)];

/// PERMANOVA and the test of dispersions, on the objects that have the values for them.
#[derive(Clone, Debug)]
pub struct PermanovaRequest {
    /// The steps to the distances.
    pub recipe: Recipe,
    /// The number of permutations.
    pub permutations: usize,
    /// The design, if it is not just the labels.
    pub terms: Option<Formula>,
    /// Whether the user has named the labels, and they are not just guessed.
    pub has_labels: bool,
    /// What each term is tested after.
    pub order: Order,
    /// The units and the strata.
    pub sampling: SamplingColumns,
    /// Whether each pair of groups is tested too.
    pub pairwise: bool,
    /// Whether dispersion is about spatial medians.
    pub about_medians: bool,
}

/// What a [`PermanovaRequest`] gives.
#[derive(Debug)]
pub struct PermanovaOutcome {
    /// Where the distances came from.
    pub provenance: Provenance,
    /// The test of each term, or of the labels.
    pub terms: Vec<TermRow>,
    /// The test of all of them together.
    pub model: TermRow,
    /// What they leave.
    pub residual: Residual,
    /// If there are units, the part of that which lies between them.
    pub residual_among_units: Option<Residual>,
    /// Whether each column of the formula is a covariate or a factor, in words.
    pub kinds: Vec<String>,
    /// The tests of the groups, unless a design has no single factor and none were asked for.
    pub groups: Option<GroupTests>,
}

/// One row of the analysis of variance.
#[derive(Clone, Debug, Serialize)]
pub struct TermRow {
    /// The term.
    pub term: String,
    /// Its degrees of freedom.
    pub df: usize,
    /// Its sum of squares.
    pub ss: f64,
    /// Its share of the total.
    pub r2: f64,
    /// Its pseudo-F, if it has degrees of freedom.
    pub f: Option<f64>,
    /// The degrees of freedom of the residual in that. For a term among units they count units.
    pub residual_df: usize,
    /// Its `p` by permutation, if it has degrees of freedom.
    pub p: Option<f64>,
    /// That of the pseudo-F itself, which takes the spread to be the same everywhere.
    pub classical_p: Option<f64>,
    /// The number of distinct shuffles, if the test went through all of them.
    pub exact_shuffles: Option<usize>,
    /// Whether it was shuffled among whole units.
    pub among_units: bool,
}

/// The last row.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Residual {
    /// Its degrees of freedom.
    pub df: usize,
    /// Its sum of squares.
    pub ss: f64,
    /// Its share of the total.
    pub r2: f64,
}

/// The tests of one factor.
#[derive(Debug)]
pub struct GroupTests {
    /// The groups.
    pub groups: Groups,
    /// Their places and their spreads.
    pub comparison: Comparison,
    /// The `p` of the spreads: from the F distribution or, if the objects are not independent, by permutation.
    pub dispersion_p: Option<f64>,
    /// The pairs, if they were asked for.
    pub pairs: Option<Vec<PairTest>>,
}

impl TermRow {
    /// The row of a test.
    pub fn of(test: &TermTest) -> Self {
        let significance = test.significance();
        let exact = significance.filter(|significance| significance.is_exact());
        Self {
            term: test.name().to_owned(),
            df: test.freedom(),
            ss: test.squares(),
            r2: test.explained(),
            f: test.f(),
            residual_df: test.residual_freedom(),
            p: test.p(),
            classical_p: significance.map(|significance| significance.classical_p()),
            exact_shuffles: exact.map(|significance| significance.distinct_shuffles() as usize),
            among_units: test.moves_units(),
        }
    }
}

impl PermanovaRequest {
    /// The columns that it needs, besides the labels.
    pub fn columns(&self) -> Vec<String> {
        let of_terms = self.terms.iter().flat_map(Formula::columns);
        of_terms.chain(self.sampling.names()).map(str::to_owned).collect()
    }

    /// Runs the tests.
    ///
    /// # Errors
    /// If there are fewer than two groups, the design leaves no residual degrees of freedom, the shuffles
    /// cannot move a term, the measure uses the groups or does not apply, or the work is beyond a budget. Also
    /// if the objects look like repeated samples, or their depths of sequencing go with a term.
    pub fn run(&self, dataset: Dataset, cx: &Context) -> Result<PermanovaOutcome> {
        refuse_in_test(&self.recipe)?;
        let columns = self.columns();
        let dataset = self.recipe.steps.deep_enough(dataset, None, cx)?;
        let mut dataset =
            dataset.complete_in(&Vec::from_iter(columns.iter().map(String::as_str)), cx)?;
        let mut groups = None;
        if self.takes_groups(&mut dataset.description)? {
            let (found, labelled) = Groups::take_from(dataset, cx)?;
            groups = Some(found);
            dataset = labelled;
        }
        if let (Some(groups), Some(labels)) = (&groups, &dataset.description.labels)
            && groups.names.len() == groups.members.len()
        {
            let error = invalid_data!(
                "{:?} gives each object a group of its own, so no residual degrees of freedom are left, and there is nothing to test",
                labels.column
            );
            return Err(dataset
                .description
                .explain(error.or(Setting::Labels.after("give other labels with"))));
        }
        let about = &dataset.description;
        let terms = self.terms.as_ref().map(|formula| about.design(formula)).transpose();
        let terms = terms.map_err(|error| about.explain(error))?;
        let mut designs = Vec::from_iter(terms.iter().map(|terms| terms.design.clone()));
        if let Some(groups) = &groups {
            designs.push(design_of_one(
                about.name_of_labels(),
                Variable::Factor(groups.members.clone()),
            )?);
        }
        let question = |design| Question { design, condition: None, sampling: &self.sampling };
        let questions = Vec::from_iter(designs.iter().map(question));
        for question in &questions {
            question.require_even_depths(&dataset, &self.recipe, cx)?;
        }
        let space = Space::new(dataset, &self.recipe, cx)?;
        self.of_space(&space, &questions, terms, groups)
            .map_err(|error| space.description.explain(error))
    }

    /// Whether groups are compared. Unless the user has named labels, the only factor of a design gives them.
    fn takes_groups(&self, about: &mut Description) -> Result<bool> {
        let Some(formula) = self.terms.as_ref().filter(|_| !self.has_labels) else {
            return Ok(true);
        };
        let is_asked = self.pairwise || self.about_medians;
        if let [name] = formula.columns()[..] {
            let column = about.described(name)?;
            let (names, levels) = column.levels();
            if (column.numbers.is_none() || formula.makes_a_factor_of(name))
                && (2..levels.len()).contains(&names.len())
            {
                about.labels = Some(Labels::new(
                    name,
                    levels.into_iter().flatten().map(|own| names[own].clone()).collect(),
                ));
                return Ok(true);
            }
        }
        Ok(is_asked)
    }

    fn of_space(
        &self,
        space: &Space,
        questions: &[Question<'_>],
        terms: Option<Described>,
        groups: Option<Groups>,
    ) -> Result<PermanovaOutcome> {
        let about = &space.description;
        let transformed = space.transform.of(space.untransformed());
        let mut test = Permanova::new()
            .permutations(self.permutations)
            .seed(self.recipe.seed)
            .sampling(self.sampling.of(about)?)
            .name_of_groups(about.name_of_labels());
        if self.about_medians {
            test = test.about_medians();
        }
        if let Some(terms) = &terms {
            dry_run(&space.cx, |cx| test.terms(&transformed, &terms.design, self.order, cx))?;
        }
        if let Some(groups) = &groups {
            dry_run(&space.cx, |cx| test.test(&transformed, &groups.members, cx))?;
            if self.pairwise {
                dry_run(&space.cx, |cx| test.pairs(&transformed, &groups.members, cx))?;
            }
        }

        // Several tests share one matrix.
        let is_shared = self.pairwise || questions.len() > 1;
        let stored = (is_shared && transformed.stored().is_none())
            .then(|| SquaredDistances::from_source(&transformed, &space.cx))
            .transpose()?;
        let held = stored.as_ref().map_or(0, |stored| stored.squared().as_slice().len());
        let cx = &holding(&space.cx, held as f64);
        let source = stored.as_ref().map_or(&transformed as &dyn Pairwise, |stored| stored);
        for question in questions {
            question.require_independence(about, source, self.recipe.seed, cx)?;
        }

        let of_terms =
            terms.as_ref().map(|terms| test.terms(source, &terms.design, self.order, cx));
        let of_terms = of_terms.transpose()?;
        let groups = groups.map(|groups| self.compare(groups, &test, source, cx)).transpose()?;
        let of_groups = groups.as_ref().map(|tests| tests.comparison.anova());
        let anova = of_terms.as_ref().or(of_groups).expect("there are terms or groups");

        let kinds = terms.map(|terms| terms.kinds).unwrap_or_default();
        let mut notices = Vec::from_iter(anova.terms().iter().filter_map(about_term));
        notices.extend(groups.as_ref().and_then(about_pairs));
        let mut provenance = space.provenance(&space.transform);
        provenance.notices.extend(notices);
        Ok(PermanovaOutcome {
            provenance,
            terms: anova.terms().iter().map(TermRow::of).collect(),
            model: TermRow::of(anova.model()),
            residual: Residual::of(anova.residual(), anova),
            residual_among_units: anova
                .residual_among_units()
                .map(|part| Residual::of(part, anova)),
            kinds,
            groups,
        })
    }

    fn compare(
        &self,
        groups: Groups,
        test: &Permanova,
        source: &dyn Pairwise,
        cx: &Context,
    ) -> Result<GroupTests> {
        let comparison = test.test(source, &groups.members, cx)?;
        let pairs = self.pairwise.then(|| test.pairs(source, &groups.members, cx)).transpose()?;
        let are_independent = self.sampling.names().is_empty();
        let p_of = if are_independent { FTest::parametric_p } else { FTest::permutation_p };
        let dispersion_p = comparison.dispersion().map(p_of);
        Ok(GroupTests { groups, comparison, dispersion_p, pairs })
    }
}

impl Residual {
    fn of((df, ss): (usize, f64), anova: &Anova) -> Self {
        Self { df, ss, r2: ss / anova.total() }
    }
}

fn about_term(term: &TermTest) -> Option<Notice> {
    let name = term.name();
    if term.freedom() > 0 {
        return too_few_shuffles(&format!("{name:?}"), term.distinct_shuffles());
    }
    Some(Notice::warning(format!(
        "{name:?} adds nothing to the terms that it is tested after, so it has no test"
    )))
}

/// About the pair that has the fewest shuffles.
fn about_pairs(tests: &GroupTests) -> Option<Notice> {
    let tested = tests.pairs.iter().flatten().filter(|pair| pair.test().is_some());
    let pair = tested.min_by(|a, b| a.distinct_shuffles().total_cmp(&b.distinct_shuffles()))?;
    let [first, second] = <[usize; 2]>::from(pair.groups()).map(|group| &tests.groups.names[group]);
    too_few_shuffles(&format!("the pair of {first:?} and {second:?}"), pair.distinct_shuffles())
}
