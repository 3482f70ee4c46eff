//! Distance matrices and the solvers.
#![allow(missing_docs)]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use sch_benches::points;
use sch_bernstein::Transform;
use sch_core::{Context, SquaredDistances, VectorMeasure};
use sch_mds::{Mds, Solver};

fn matrices(criterion: &mut Criterion) {
    let cx = Context::new();
    let mut group = criterion.benchmark_group("matrix of 2000 × 50");
    group.throughput(Throughput::Elements(2000 * 2000 / 2));
    for measure in [VectorMeasure::Euclidean, VectorMeasure::BrayCurtis, VectorMeasure::Jaccard] {
        let space = points(2000, 50, &measure).unwrap();
        group.bench_function(measure.name(), |b| {
            b.iter(|| SquaredDistances::from_source(&space, &cx).unwrap())
        });
    }
}

fn solvers(criterion: &mut Criterion) {
    let cx = Context::new();
    let mut group = criterion.benchmark_group("10 axes");
    group.sample_size(10);
    let mds = Mds::new(10).transform(Transform::gaussian(0.01).unwrap());
    for (name, count, solver, cx) in [
        ("dense, 1000", 1000, Solver::Dense, &cx),
        ("iterative, 4000", 4000, Solver::Iterative, &cx),
        ("iterative in 16 MiB, 4000", 4000, Solver::Iterative, &cx.clone().with_memory(16 << 20)),
        ("500 landmarks, 100000", 100_000, Solver::Landmark(500), &cx),
    ] {
        let space = points(count, 50, &VectorMeasure::Euclidean).unwrap();
        let mds = mds.clone().solver(solver);
        group.bench_function(name, |b| b.iter(|| mds.fit(&space, cx).unwrap()));
    }
}

criterion_group!(benches, matrices, solvers);
criterion_main!(benches);
