//! PERMANOVA, and relating two inputs. Their results become dicts, with the fields of `_results.py`.

use pyo3::prelude::*;
use sch_classify::FTest;
use sch_pipeline::analyses::permanova::{
    CENTRES, GroupTests, ORDERS, PermanovaOutcome, PermanovaRequest, Residual, TermRow,
};
use sch_pipeline::analyses::relate::{RelateOutcome, RelateRequest};
use sch_pipeline::dataset::{SamplingColumns, Units};

use crate::errors::warnings;
use crate::objects::Given;
use crate::run::{Budget, Warned, run};
use crate::steps::{Steps, chosen};

/// The names of the columns of the units and of the strata.
#[derive(FromPyObject)]
pub struct Sampling(Option<String>, Option<String>);

impl From<Sampling> for SamplingColumns {
    fn from(Sampling(units, strata): Sampling) -> Self {
        Self { units: Units::named(units.as_deref()), strata }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct DesignOptions {
    permutations: usize,
    terms: Option<String>,
    by: String,
    sampling: Sampling,
    pairwise: bool,
    centre: String,
}

#[derive(IntoPyObject)]
pub struct Compared {
    f: f64,
    r2: f64,
    p: f64,
    classical_p: f64,
    residual_df: usize,
    exact_shuffles: Option<usize>,
    dispersion_f: Option<f64>,
    dispersion_p: Option<f64>,
    dispersion_permutation_p: Option<f64>,
    guaranteed: bool,
    groups: Vec<String>,
    sizes: Vec<usize>,
    radii: Vec<f64>,
    terms: Vec<Term>,
    residual: Term,
    residual_among_units: Option<Term>,
    pairs: Vec<Pair>,
    design: Vec<String>,
}

#[derive(Default, IntoPyObject)]
struct Term {
    term: String,
    df: usize,
    ss: f64,
    r2: f64,
    f: Option<f64>,
    residual_df: Option<usize>,
    p: Option<f64>,
    classical_p: Option<f64>,
    exact_shuffles: Option<usize>,
    among_units: bool,
}

impl From<TermRow> for Term {
    fn from(row: TermRow) -> Self {
        let TermRow {
            term,
            df,
            ss,
            r2,
            f,
            residual_df,
            p,
            classical_p,
            exact_shuffles,
            among_units,
        } = row;
        let residual_df = Some(residual_df);
        Self { term, df, ss, r2, f, residual_df, p, classical_p, exact_shuffles, among_units }
    }
}

impl From<Residual> for Term {
    fn from(Residual { df, ss, r2 }: Residual) -> Self {
        Self { term: "residual".to_owned(), df, ss, r2, ..Self::default() }
    }
}

#[derive(IntoPyObject)]
struct Pair {
    groups: (usize, usize),
    f: Option<f64>,
    r2: Option<f64>,
    p: Option<f64>,
    classical_p: Option<f64>,
    adjusted_p: Option<f64>,
}

#[pyfunction]
pub fn permanova(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    options: DesignOptions,
    budget: Budget,
) -> Warned<Compared> {
    run(py, &budget, move |cx| {
        let dataset = objects.into_dataset(cx)?;
        let request = PermanovaRequest {
            has_labels: dataset.description.labels.is_some(),
            recipe: steps.recipe(cx)?,
            permutations: options.permutations,
            terms: options.terms.as_deref().map(str::parse).transpose()?,
            order: chosen("by", &options.by, ORDERS)?,
            sampling: options.sampling.into(),
            pairwise: options.pairwise,
            about_medians: chosen("centre", &options.centre, CENTRES)?,
        };
        let PermanovaOutcome {
            provenance,
            terms,
            model,
            residual,
            residual_among_units,
            kinds,
            groups,
        } = request.run(dataset, cx)?;
        let tests = groups.as_ref();
        let spread = tests.and_then(|own| own.comparison.dispersion());
        let compared = Compared {
            f: model.f.unwrap_or(f64::NAN),
            r2: model.r2,
            p: model.p.unwrap_or(f64::NAN),
            classical_p: model.classical_p.unwrap_or(f64::NAN),
            residual_df: model.residual_df,
            exact_shuffles: model.exact_shuffles,
            dispersion_f: spread.map(FTest::f),
            dispersion_p: tests.and_then(|own| own.dispersion_p),
            dispersion_permutation_p: spread.map(FTest::permutation_p),
            guaranteed: provenance.guaranteed,
            groups: tests.map(|own| own.groups.names.clone()).unwrap_or_default(),
            sizes: tests.map(|own| own.groups.sizes()).unwrap_or_default(),
            radii: tests.map(|own| own.comparison.radii().to_vec()).unwrap_or_default(),
            terms: terms.into_iter().map(Term::from).collect(),
            residual: residual.into(),
            residual_among_units: residual_among_units
                .map(|part| Term { among_units: true, ..part.into() }),
            pairs: tests.map(pairs).unwrap_or_default(),
            design: kinds,
        };
        Ok((compared, warnings(&provenance.notices)))
    })
}

fn pairs(tests: &GroupTests) -> Vec<Pair> {
    let pairs = tests.pairs.iter().flatten().map(|pair| Pair {
        groups: pair.groups(),
        f: pair.test().map(FTest::f),
        r2: pair.explained(),
        p: pair.test().map(FTest::permutation_p),
        classical_p: pair.test().map(|test| test.significance().classical_p()),
        adjusted_p: pair.adjusted_p(),
    });
    pairs.collect()
}

#[derive(IntoPyObject)]
pub struct Related {
    pearson: f64,
    pearson_p: f64,
    spearman: f64,
    spearman_p: f64,
    rv: f64,
    rv_p: f64,
    objects: usize,
    exact_shuffles: Option<usize>,
    among_units: bool,
    guaranteed: bool,
}

#[pyfunction]
pub fn relate(
    py: Python<'_>,
    first: (Given, Steps),
    second: (Given, Steps),
    permutations: usize,
    sampling: Sampling,
    budget: Budget,
) -> Warned<Related> {
    run(py, &budget, move |cx| {
        let request = RelateRequest {
            recipes: [first.1.recipe(cx)?, second.1.recipe(cx)?],
            permutations,
            sampling: sampling.into(),
        };
        let RelateOutcome { provenances, relation, .. } =
            request.run(first.0.into_dataset(cx)?, second.0.into_dataset(cx)?, cx)?;
        let related = Related {
            pearson: relation.pearson(),
            pearson_p: relation.pearson_p(),
            spearman: relation.spearman(),
            spearman_p: relation.spearman_p(),
            rv: relation.rv(),
            rv_p: relation.rv_p(),
            objects: provenances[0].description.ids.len(),
            exact_shuffles: relation.exact_shuffles().map(|count| count as usize),
            among_units: relation.moves_units(),
            guaranteed: provenances.iter().all(|own| own.guaranteed),
        };
        Ok((related, provenances.iter().flat_map(|own| warnings(&own.notices)).collect()))
    })
}
