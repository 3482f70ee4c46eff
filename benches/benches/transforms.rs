//! Transformations of 10⁷ squared distances, on one thread.
#![allow(missing_docs)]

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use sch_benches::squared_distances;
use sch_bernstein::{SpectralMeasure, Transform};

fn apply(criterion: &mut Criterion) {
    let values = squared_distances(10_000_000);
    let mut group = criterion.benchmark_group("apply");
    group.sample_size(10).throughput(Throughput::Elements(values.len() as u64));
    let specs =
        ["power:0.4", "power:0.5", "gaussian:1", "log:1", "rational:1", "sine", "dagum:0.4"];
    let transforms = specs.map(|spec| (spec, spec.parse::<Transform>().unwrap()));
    let heavy =
        SpectralMeasure::new().density(|rate| 1.0 / (rate.sqrt() + rate), 0.0..f64::INFINITY);
    let table = SpectralMeasure::new().table((0..1000).map(|k| (f64::from(k), f64::from(k % 7))));
    let measures = [("closure", heavy), ("table of 1000", table)];
    let prepared = measures.clone().map(|(name, g)| (name, Transform::from_measure(&g).unwrap()));
    for (name, transform) in transforms.into_iter().chain(prepared) {
        group.bench_function(name, |b| {
            b.iter_batched_ref(
                || values.clone(),
                |values| transform.apply(values).unwrap(),
                BatchSize::PerIteration,
            );
        });
    }
    for (name, g) in measures {
        group.bench_function(format!("{name}, with its preparation"), |b| {
            let run =
                |values: &mut Vec<f64>| Transform::from_measure(&g).unwrap().apply(values).unwrap();
            b.iter_batched_ref(|| values.clone(), run, BatchSize::PerIteration);
        });
    }
}

criterion_group!(benches, apply);
criterion_main!(benches);
