//! Whether groups differ in place (PERMANOVA) and in spread, and which terms of a design matter.
//!
//! The tests are [`Permanova`]'s. This module picks the objects and the groups, refuses what would mislead the
//! tests, and lets them share one matrix.

use sch_base::buffers::Buffers;
use sch_base::notice::Notice;
use sch_base::{Context, Pairwise, Result, SquaredDistances, invalid_data};
use sch_classify::{
    Anova, Comparison, Design, FTest, Formula, Order, PairTest, Permanova, TermTest, Variable,
};
use serde::Serialize;

use super::dry_run::dry_run;
use super::invented_groups::refuse_in_test;
use super::shuffles::{DEFAULT_PERMUTATIONS, too_few_shuffles};
use crate::confounders::Hypothesis;
use crate::dataset::{
    Dataset, Described, Description, Groups, Labels, SamplingColumns, design_of_one,
};
use crate::settings;
use crate::space::{Provenance, Recipe, Space};
use crate::table::Table;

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

/// What a [`PermanovaRequest`] gives.
#[derive(Debug)]
pub struct PermanovaOutcome {
    /// Where the distances came from.
    pub provenance: Provenance,
    /// The number of permutations that was asked for.
    pub permutations: usize,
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

/// The results of a [`PermanovaOutcome`] by name. The first six are those of all the terms together.
#[derive(Debug, Serialize)]
pub struct PermanovaSummary<'a> {
    f: Option<f64>,
    r2: f64,
    residual_df: usize,
    p: Option<f64>,
    classical_p: Option<f64>,
    exact_shuffles: Option<usize>,
    #[serde(flatten)]
    groups: Option<GroupsSummary<'a>>,
    permutations: usize,
    guaranteed: bool,
    terms: &'a [TermRow],
    residual: Residual,
    #[serde(skip_serializing_if = "Option::is_none")]
    residual_among_units: Option<Residual>,
}

#[derive(Debug, Serialize)]
struct GroupsSummary<'a> {
    dispersion: DispersionSummary<'a>,
    groups: &'a [String],
    sizes: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pairs: Option<Vec<PairRow<'a>>>,
}

#[derive(Debug, Serialize)]
struct DispersionSummary<'a> {
    f: Option<f64>,
    p: Option<f64>,
    permutation_p: Option<f64>,
    radii: &'a [f64],
}

/// The test of two groups on their own objects. It has no figures if they cannot be tested.
#[derive(Debug, Serialize)]
pub struct PairRow<'a> {
    /// Their names.
    pub groups: [&'a str; 2],
    /// The pseudo-F.
    pub f: Option<f64>,
    /// The share of their variation that lies between them.
    pub r2: Option<f64>,
    /// The `p` by permutation.
    pub p: Option<f64>,
    /// That of the pseudo-F itself.
    pub classical_p: Option<f64>,
    /// The first `p` after Holm's adjustment.
    pub adjusted_p: Option<f64>,
}

impl PermanovaOutcome {
    /// The results by name.
    pub fn summary(&self) -> PermanovaSummary<'_> {
        let TermRow { f, r2, residual_df, p, classical_p, exact_shuffles, .. } = self.model;
        PermanovaSummary {
            f,
            r2,
            residual_df,
            p,
            classical_p,
            exact_shuffles,
            groups: self.groups.as_ref().map(GroupTests::summary),
            permutations: self.permutations,
            guaranteed: self.provenance.guaranteed,
            terms: &self.terms,
            residual: self.residual,
            residual_among_units: self.residual_among_units,
        }
    }

    /// The analysis of variance: the terms, the residual and the total.
    pub fn table(&self) -> Table {
        let mut rows = self.terms.clone();
        rows.push(TermRow::without_test("Residual", self.residual));
        rows.extend(
            self.residual_among_units
                .map(|part| TermRow::without_test("Residual among units", part)),
        );
        let Residual { df, ss, .. } = self.residual;
        let total = Residual { df: df + self.model.df, ss: ss + self.model.ss, r2: 1.0 };
        rows.push(TermRow::without_test("Total", total));
        TermRow::table(&rows)
    }

    /// A row for each pair of groups. There is none unless those were asked for.
    pub fn table_of_pairs(&self) -> Table {
        let pairs = self.groups.as_ref().and_then(GroupTests::pair_rows).unwrap_or_default();
        Table::default()
            .texts("first", pairs.iter().map(|pair| pair.groups[0]))
            .texts("second", pairs.iter().map(|pair| pair.groups[1]))
            .numbers("r2", pairs.iter().map(|pair| pair.r2))
            .numbers("f", pairs.iter().map(|pair| pair.f))
            .numbers("p", pairs.iter().map(|pair| pair.p))
            .numbers("adjusted_p", pairs.iter().map(|pair| pair.adjusted_p))
            .numbers("classical_p", pairs.iter().map(|pair| pair.classical_p))
    }
}

impl GroupTests {
    fn summary(&self) -> GroupsSummary<'_> {
        let spread = self.comparison.dispersion();
        GroupsSummary {
            dispersion: DispersionSummary {
                f: spread.map(FTest::f),
                p: self.dispersion_p,
                permutation_p: spread.map(FTest::permutation_p),
                radii: self.comparison.radii(),
            },
            groups: &self.groups.names,
            sizes: self.groups.sizes(),
            pairs: self.pair_rows(),
        }
    }

    /// A row for each pair of groups, if those were asked for.
    pub fn pair_rows(&self) -> Option<Vec<PairRow<'_>>> {
        let rows = self.pairs.as_ref()?.iter().map(|pair| PairRow {
            groups: self.names_of(pair),
            f: pair.test().map(FTest::f),
            r2: pair.explained(),
            p: pair.test().map(FTest::permutation_p),
            classical_p: pair.test().map(|test| test.significance().classical_p()),
            adjusted_p: pair.adjusted_p(),
        });
        Some(rows.collect())
    }

    fn names_of(&self, pair: &PairTest) -> [&str; 2] {
        <[usize; 2]>::from(pair.groups()).map(|group| self.groups.names[group].as_str())
    }
}

impl TermRow {
    /// A row of a table for each.
    pub fn table(rows: &[Self]) -> Table {
        Table::default()
            .texts("term", rows.iter().map(|row| &row.term))
            .counts("df", rows.iter().map(|row| row.df))
            .numbers("ss", rows.iter().map(|row| row.ss))
            .numbers("r2", rows.iter().map(|row| row.r2))
            .numbers("f", rows.iter().map(|row| row.f))
            .numbers("p", rows.iter().map(|row| row.p))
            .numbers("classical_p", rows.iter().map(|row| row.classical_p))
    }

    fn without_test(term: &str, Residual { df, ss, r2 }: Residual) -> Self {
        Self {
            term: term.to_owned(),
            df,
            ss,
            r2,
            f: None,
            residual_df: 0,
            p: None,
            classical_p: None,
            exact_shuffles: None,
            among_units: false,
        }
    }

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
