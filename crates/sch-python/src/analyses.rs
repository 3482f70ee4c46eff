//! The checks. Their result becomes a dict, with the fields of `_results.py`.

use pyo3::prelude::*;
use sch_core::{Matrix, Verdict};
use sch_pipeline::analyses::check::CheckRequest;

use crate::arrays::Returned;
use crate::errors::warnings;
use crate::kept::Asked;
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
        let dataset = objects.into_dataset(cx)?;
        let (asked, findings) = (Asked::of(&dataset), request.run(dataset, cx)?);
        let kept = &findings.provenance.description.ids;
        let (positions, of_objects) = (asked.positions(kept), |values: &[f64]| {
            let column = Matrix::from_fn(values.len(), 1, |i, _| values[i]);
            Returned::from(asked.rows(column, kept).as_slice())
        });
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
            worst_triangle: metric
                .witness()
                .map(|triangle| triangle.objects().map(|i| positions[i]).into()),
            lingoes,
            cailliez,
            largest_power,
            repairs: findings.repairs().map(|tried| (tried.repair, tried.distortion)).collect(),
            tolerance: euclidean.tolerance(),
            eigenvalues: euclidean.eigenvalues().into(),
            witness: euclidean.witness().map(of_objects),
            blame: of_objects(euclidean.blame()),
            positive_definite: kernel.map(|kernel| kernel.positive_definite.holds()),
            infinitely_divisible: kernel
                .and_then(|kernel| kernel.infinitely_divisible.as_ref().map(Verdict::holds)),
            kernel_witness: kernel
                .and_then(|kernel| kernel.positive_definite.witness().map(of_objects)),
        };
        Ok((checked, warnings(&findings.provenance.notices)))
    })
}
