//! The finished tests, as summaries and as tables.

use sch_classify::{Comparison, FTest, PairTest, TermTest};
use serde::Serialize;

use crate::dataset::Groups;
use crate::space::Provenance;
use crate::table::Table;

/// What a [`PermanovaRequest`](super::PermanovaRequest) gives.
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

    pub(super) fn names_of(&self, pair: &PairTest) -> [&str; 2] {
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
