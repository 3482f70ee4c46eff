//! Whether groups differ in place (PERMANOVA) and in spread, and which terms of a design matter.
//!
//! The tests are [`Permanova`]'s. This module picks the objects and the groups, refuses what would mislead the
//! tests, and lets them share one matrix.

mod outcome;

pub use outcome::{GroupTests, PairRow, PermanovaOutcome, PermanovaSummary, Residual, TermRow};
use sch_base::buffers::Buffers;
use sch_base::notice::Notice;
use sch_base::{Context, Pairwise, Result, SquaredDistances, invalid_data};
use sch_classify::{Anova, Design, FTest, Formula, Order, Permanova, TermTest, Variable};

use super::dry_run::dry_run;
use super::invented_groups::refuse_in_test;
use super::shuffles::{DEFAULT_PERMUTATIONS, too_few_shuffles};
use crate::confounders::Hypothesis;
use crate::dataset::{
    Dataset, Described, Description, Groups, Labels, SamplingColumns, design_of_one,
};
use crate::settings;
use crate::space::{Recipe, Space};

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

impl Default for PermanovaRequest {
    /// The test of the labels.
    fn default() -> Self {
        Self {
            recipe: Recipe::default(),
            permutations: DEFAULT_PERMUTATIONS,
            terms: None,
            has_labels: false,
            order: Order::default(),
            sampling: SamplingColumns::default(),
            pairwise: false,
            about_medians: false,
        }
    }
}

impl PermanovaRequest {
    /// The columns that it needs, besides the labels.
    pub fn columns(&self) -> Vec<String> {
        self.sampling.with_columns_of(&self.terms)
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
        let dataset = self.recipe.steps.without_shallow_objects(dataset, None, cx)?;
        let mut dataset =
            dataset.complete_in(&Vec::from_iter(columns.iter().map(String::as_str)), cx)?;
        let mut groups = None;
        if self.takes_groups(&mut dataset.description)? {
            let (found, labelled) = Groups::take_from(dataset, cx)?;
            groups = Some(found);
            dataset = labelled;
        }
        if let Some(groups) = &groups {
            require_a_shared_group(groups, &dataset.description)?;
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
        let hypothesis = |design| Hypothesis { design, condition: None, sampling: &self.sampling };
        let hypotheses = Vec::from_iter(designs.iter().map(hypothesis));
        for hypothesis in &hypotheses {
            hypothesis.require_even_depths(&dataset, &self.recipe, cx)?;
        }
        let space = Space::new(dataset, &self.recipe, cx)?;
        self.of_space(&space, &hypotheses, terms, groups)
            .map_err(|error| space.description.explain(error))
    }

    /// Whether groups are compared. Unless the user has named labels, they are those of a design's only column or,
    /// if pairs are asked for, of its first factor with more than two levels.
    fn takes_groups(&self, about: &mut Description) -> Result<bool> {
        let Some(formula) = self.terms.as_ref().filter(|_| !self.has_labels) else {
            return Ok(true);
        };
        let names = formula.columns();
        let candidates = if self.pairwise || names.len() == 1 { &names[..] } else { &[] };
        let mut factors = Vec::new();
        for &name in candidates {
            let column = about.described(name)?;
            let (names, levels) = column.levels();
            let is_factor = column.numbers.is_none() || formula.makes_a_factor_of(name);
            if is_factor && (2..levels.len()).contains(&names.len()) {
                let labels = levels.into_iter().flatten().map(|level| names[level].clone());
                factors.push((names.len(), Labels::new(name, labels.collect())));
            }
        }
        // The only pair of two levels is the term itself.
        let has_several = factors.len() > 1;
        let Some((_, labels)) = factors.into_iter().min_by_key(|(levels, _)| *levels == 2) else {
            return Ok(self.pairwise || self.about_medians);
        };
        if has_several {
            let note = Notice::note(format!("the pairs are those of {:?}", labels.column));
            about.notices.push(note.or(settings::LABELS.after("name another factor with")));
        }
        about.labels = Some(labels);
        Ok(true)
    }

    /// If the groups are a factor of the design, the terms that do not contain it.
    fn condition_of_groups(
        &self,
        terms: Option<&Described>,
        about: &Description,
    ) -> Option<Design> {
        let columns = self.terms.as_ref()?.columns();
        let name = columns.iter().find(|name| name.eq_ignore_ascii_case(about.name_of_labels()))?;
        terms?.design.without(name)
    }

    fn of_space(
        &self,
        space: &Space,
        hypotheses: &[Hypothesis<'_>],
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
        let is_shared = self.pairwise || hypotheses.len() > 1;
        let mut stored = None;
        if is_shared && transformed.stored().is_none() {
            stored = Some(SquaredDistances::from_source(&transformed, &space.cx)?);
        }
        let cx = &match &stored {
            Some(stored) => space.cx.beside(stored.squared()),
            None => space.cx.clone(),
        };
        let source = stored.as_ref().map_or(&transformed as &dyn Pairwise, |stored| stored);
        for hypothesis in hypotheses {
            hypothesis.require_independence(about, source, self.recipe.seed, cx)?;
        }

        let of_terms =
            terms.as_ref().map(|terms| test.terms(source, &terms.design, self.order, cx));
        let of_terms = of_terms.transpose()?;
        let condition = self.condition_of_groups(terms.as_ref(), about);
        let compare = |groups| self.compare(groups, condition.as_ref(), &test, source, cx);
        let groups = groups.map(compare).transpose()?;
        let of_groups = groups.as_ref().map(|tests| tests.comparison.anova());
        let anova = of_terms.as_ref().or(of_groups).expect("there are terms or groups");

        let kinds = terms.map(|terms| terms.kinds).unwrap_or_default();
        let mut notices = Vec::from_iter(anova.terms().iter().filter_map(notice_of_term));
        notices.extend(groups.as_ref().and_then(notice_of_pairs));
        let mut provenance = space.provenance(&space.transform);
        provenance.notices.extend(notices);
        Ok(PermanovaOutcome {
            provenance,
            permutations: self.permutations,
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
        condition: Option<&Design>,
        test: &Permanova,
        source: &dyn Pairwise,
        cx: &Context,
    ) -> Result<GroupTests> {
        let comparison = test.test(source, &groups.members, cx)?;
        let pairs = self.pairwise.then(|| test.pairs_after(source, &groups.members, condition, cx));
        let pairs = pairs.transpose()?;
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

fn require_a_shared_group(groups: &Groups, about: &Description) -> Result<()> {
    let is_each_alone = groups.names.len() == groups.members.len();
    let Some(labels) = about.labels.as_ref().filter(|_| is_each_alone) else { return Ok(()) };
    let error = invalid_data!(
        "{:?} gives each object a group of its own, so no residual degrees of freedom are left, and there is nothing to test",
        labels.column
    );
    Err(about.explain(error.or(settings::LABELS.after("give other labels with"))))
}

pub(super) fn notice_of_term(term: &TermTest) -> Option<Notice> {
    let name = term.name();
    if term.freedom() > 0 {
        return too_few_shuffles(&format!("{name:?}"), term.distinct_shuffles());
    }
    Some(Notice::warning(format!(
        "{name:?} adds nothing to the terms that it is tested after, so it has no test"
    )))
}

/// About the pair that has the fewest shuffles.
fn notice_of_pairs(tests: &GroupTests) -> Option<Notice> {
    let tested = tests.pairs.iter().flatten().filter(|pair| pair.test().is_some());
    let pair = tested.min_by(|a, b| a.distinct_shuffles().total_cmp(&b.distinct_shuffles()))?;
    let [first, second] = tests.names_of(pair);
    too_few_shuffles(&format!("the pair of {first:?} and {second:?}"), pair.distinct_shuffles())
}
