//! Transformations of 10⁷ squared distances, on one thread.
#![allow(missing_docs)]

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use sch_benches::squared_distances;
use sch_bernstein::Transform;

fn apply(criterion: &mut Criterion) {
    let values = squared_distances(10_000_000);
    let mut group = criterion.benchmark_group("apply");
    group.sample_size(10).throughput(Throughput::Elements(values.len() as u64));
    let specs =
        ["power:0.4", "power:0.5", "gaussian:1", "log:1", "rational:1", "sine", "dagum:0.4"];
    let transforms = specs.map(|spec| (spec, spec.parse::<Transform>().unwrap()));
    for (name, transform) in transforms {
        group.bench_function(name, |b| {
            b.iter_batched_ref(
                || values.clone(),
                |values| transform.apply(values).unwrap(),
                BatchSize::PerIteration,
            );
        });
    }
}

criterion_group!(benches, apply);
criterion_main!(benches);
