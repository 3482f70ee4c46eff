//! The checks and PERMANOVA. Their results become dicts, with the fields of `_results.py`.

use pyo3::prelude::*;
use sch_classify::FTest;
use sch_core::Verdict;
use sch_pipeline::analyses::check::CheckRequest;
use sch_pipeline::analyses::permanova::{PermanovaOutcome, PermanovaRequest};

use crate::arrays::Returned;
use crate::errors::warnings;
use crate::objects::Given;
use crate::run::{Budget, Warned, run};
use crate::steps::Steps;

#[derive(IntoPyObject)]
pub struct Checked {
    euclidean: bool,
    metric: bool,
    guaranteed: bool,
    rank: usize,
    negative_eigenvalues: usize,
    negative_share: f64,
    triangle_violations: u64,
    worst_triangle: Option<(usize, usize, usize)>,
    lingoes: Option<f64>,
    cailliez: Option<f64>,
    largest_power: Option<f64>,
    repairs: Vec<(&'static str, f64)>,
    tolerance: f64,
    eigenvalues: Returned,
    witness: Option<Returned>,
    blame: Returned,
    positive_definite: Option<bool>,
    infinitely_divisible: Option<bool>,
    kernel_witness: Option<Returned>,
}

#[pyfunction]
pub fn check(py: Python<'_>, objects: Given, steps: Steps, budget: Budget) -> Warned<Checked> {
    run(py, &budget, move |cx| {
        let request = CheckRequest { recipe: steps.recipe(cx)?, precision: None };
        let findings = request.run(objects.into_dataset(cx)?, cx)?;
        let (euclidean, metric, kernel) =
            (&findings.euclidean, &findings.metric, findings.kernel.as_ref());
        let [lingoes, cailliez, largest_power] = findings.parameters();
        let checked = Checked {
            euclidean: euclidean.holds(),
            metric: metric.holds(),
            guaranteed: findings.provenance.guaranteed,
            rank: euclidean.rank(),
            negative_eigenvalues: euclidean.negative_eigenvalues(),
            negative_share: euclidean.negative_share(),
            triangle_violations: metric.violations(),
            worst_triangle: metric.witness().map(|triangle| triangle.objects().into()),
            lingoes,
            cailliez,
            largest_power,
            repairs: findings.repairs().map(|tried| (tried.repair, tried.distortion)).collect(),
            tolerance: euclidean.tolerance(),
            eigenvalues: euclidean.eigenvalues().into(),
            witness: euclidean.witness().map(Returned::from),
            blame: euclidean.blame().into(),
            positive_definite: kernel.map(|kernel| kernel.positive_definite.holds()),
            infinitely_divisible: kernel
                .and_then(|kernel| kernel.infinitely_divisible.as_ref().map(Verdict::holds)),
            kernel_witness: kernel
                .and_then(|kernel| kernel.positive_definite.witness().map(Returned::from)),
        };
        Ok((checked, warnings(&findings.provenance.notices)))
    })
}

#[derive(IntoPyObject)]
pub struct Compared {
    f: f64,
    r2: f64,
    p: f64,
    dispersion_f: Option<f64>,
    dispersion_p: Option<f64>,
    dispersion_permutation_p: Option<f64>,
    guaranteed: bool,
    groups: Vec<String>,
    sizes: Vec<usize>,
    radii: Vec<f64>,
}

#[pyfunction]
pub fn permanova(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    permutations: usize,
    budget: Budget,
) -> Warned<Compared> {
    run(py, &budget, move |cx| {
        let request = PermanovaRequest { recipe: steps.recipe(cx)?, permutations };
        let PermanovaOutcome { provenance, groups, comparison } =
            request.run(objects.into_dataset(cx)?, cx)?;
        let spread = comparison.dispersion();
        let compared = Compared {
            f: comparison.location().f(),
            r2: comparison.explained(),
            p: comparison.location().permutation_p(),
            dispersion_f: spread.map(FTest::f),
            dispersion_p: spread.map(FTest::parametric_p),
            dispersion_permutation_p: spread.map(FTest::permutation_p),
            guaranteed: provenance.guaranteed,
            sizes: groups.sizes(),
            groups: groups.names,
            radii: comparison.radii().to_vec(),
        };
        Ok((compared, warnings(&provenance.notices)))
    })
}
