//! Whether groups differ in place and in spread, and which terms of a design matter.

use sch_base::notice::Notice;
use sch_base::resources::budget::holding;
use sch_base::text::Rounded;
use sch_base::way_out::Setting;
use sch_base::{Context, Pairwise, Result, SquaredDistances, invalid_data, invalid_parameter};
use sch_classify::{Comparison, FTest, Formula, Order, PairTest, Permanova, TermTest};
use serde::Serialize;

use crate::dataset::{Dataset, Description, Groups, Labels};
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
    /// The column of the blocks within which objects are shuffled.
    pub strata: Option<String>,
    /// The column of the units that are shuffled whole.
    pub units: Option<String>,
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
    /// Its `p` by permutation, if it has one.
    pub p: Option<f64>,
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
    fn of(test: &TermTest) -> Self {
        let term = test.name().to_owned();
        Self {
            term,
            df: test.freedom(),
            ss: test.squares(),
            r2: test.explained(),
            f: test.f(),
            p: test.p(),
        }
    }
}

impl PermanovaRequest {
    /// The columns that it needs, besides the labels.
    pub fn columns(&self) -> Vec<String> {
        let of_terms = self.terms.iter().flat_map(Formula::columns).map(str::to_owned);
        of_terms.chain(self.strata.clone()).chain(self.units.clone()).collect()
    }

    /// Runs the tests.
    ///
    /// # Errors
    /// If there are fewer than two groups, the design leaves no residual degrees of freedom, the shuffles
    /// cannot move a term, the measure uses the groups or does not apply, or the work is beyond a budget.
    pub fn run(&self, dataset: Dataset, cx: &Context) -> Result<PermanovaOutcome> {
        if let Some(measure) = self.recipe.measure.as_ref().filter(|own| own.uses_labels()) {
            let cause = "is fitted to the groups, so it would make them differ even in pure noise";
            return Err(invalid_parameter!("{measure} {cause}")
                .or(format!("use {}", measure.descriptor.name)));
        }
        let (columns, dataset) =
            (self.columns(), self.recipe.steps.deep_enough(dataset, None, cx)?);
        let mut dataset =
            dataset.complete_in(&Vec::from_iter(columns.iter().map(String::as_str)), cx)?;
        let mut groups = None;
        if self.takes_groups(&mut dataset.description)? {
            let (own, labelled) = Groups::take_from(dataset, cx)?;
            (groups, dataset) = (Some(own), labelled);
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
        let space = Space::new(dataset, &self.recipe, cx)?;
        self.of_space(&space, groups).map_err(|error| space.description.explain(error))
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

    fn of_space(&self, space: &Space, groups: Option<Groups>) -> Result<PermanovaOutcome> {
        let (about, mut test) = (
            &space.description,
            Permanova::new().permutations(self.permutations).seed(self.recipe.seed),
        );
        if let Some(name) = &self.strata {
            test = test.strata(&about.described(name)?.groups());
        }
        if let Some(name) = &self.units {
            test = test.units(&about.described(name)?.groups());
        }
        test = if self.about_medians { test.about_medians() } else { test };
        // Several tests share one matrix.
        let (transformed, is_shared) = (
            space.transform.of(space.untransformed()),
            self.pairwise || self.terms.is_some() && groups.is_some(),
        );
        let stored = (is_shared && transformed.stored().is_none())
            .then(|| SquaredDistances::from_source(&transformed, &space.cx))
            .transpose()?;
        let cx = &holding(
            &space.cx,
            stored.as_ref().map_or(0.0, |own| own.squared().as_slice().len() as f64),
        );
        let source = stored.as_ref().map_or(&transformed as &dyn Pairwise, |own| own);

        let (mut notices, mut kinds, mut table) = (Vec::new(), Vec::new(), None);
        if let Some(formula) = &self.terms {
            let found = about.design(formula)?;
            let anova = test.terms(source, &found.design, self.order, cx)?;
            (kinds, notices) = (found.kinds, found.notices);
            notices.retain(|own| !about.notices.contains(own));
            notices.extend(anova.terms().iter().filter_map(|own| match own.freedom() {
                0 => Some(Notice::warning(format!(
                    "{:?} adds nothing to the terms that it is tested after, so it has no test",
                    own.name()
                ))),
                _ => self.about_shuffles(own.name(), own.distinct_shuffles()),
            }));
            let (df, ss) = anova.residual();
            table = Some((
                anova.terms().iter().map(TermRow::of).collect(),
                TermRow::of(anova.model()),
                Residual { df, ss, r2: ss / anova.total() },
            ));
        }
        let name = about.labels.as_ref().map_or("", |own| &own.column);
        let compare = |groups: Groups| {
            let shuffles = test.distinct_shuffles(name, &groups.members)?;
            notices.extend(self.about_shuffles(name, shuffles).filter(|_| self.terms.is_none()));
            let comparison = test.test(source, &groups.members, cx)?;
            let pairs =
                self.pairwise.then(|| test.pairs(source, &groups.members, cx)).transpose()?;
            let tested = pairs.iter().flatten().filter(|pair| pair.test().is_some());
            if let Some(pair) =
                tested.min_by(|a, b| a.distinct_shuffles().total_cmp(&b.distinct_shuffles()))
            {
                let names =
                    <[usize; 2]>::from(pair.groups()).map(|group| groups.names[group].as_str());
                notices.extend(self.about_shuffles(&names.join(" and "), pair.distinct_shuffles()));
            }
            let are_independent = self.strata.is_none() && self.units.is_none();
            let dispersion_p = comparison.dispersion().map(if are_independent {
                FTest::parametric_p
            } else {
                FTest::permutation_p
            });
            Ok::<_, sch_base::Error>(GroupTests { groups, comparison, dispersion_p, pairs })
        };
        let groups = groups.map(compare).transpose()?;
        let of_groups = || groups.as_ref().map(|own| one_way(name, &own.comparison));
        let (terms, model, residual) = table.or_else(of_groups).expect("there are terms or groups");
        let mut provenance = space.provenance(&space.transform);
        provenance.notices.extend(notices);
        Ok(PermanovaOutcome { provenance, terms, model, residual, kinds, groups })
    }

    fn about_shuffles(&self, name: &str, distinct: f64) -> Option<Notice> {
        let least = Rounded(distinct.recip());
        (distinct <= self.permutations as f64).then(|| {
            Notice::note(format!(
                "{name:?} has only {distinct} distinct shuffles, so the least possible p is {least}"
            ))
        })
    }
}

fn one_way(name: &str, comparison: &Comparison) -> (Vec<TermRow>, TermRow, Residual) {
    let (test, r2, total) = (comparison.location(), comparison.explained(), comparison.total());
    let (f, p) = (Some(test.f()), Some(test.permutation_p()));
    let row = TermRow { term: name.to_owned(), df: test.freedom().0, ss: r2 * total, r2, f, p };
    (
        vec![row.clone()],
        row,
        Residual { df: test.freedom().1, ss: (1.0 - r2) * total, r2: 1.0 - r2 },
    )
}
