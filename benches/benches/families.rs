//! One object against many, and one long pair, on one thread. An element is a cell for series and
//! strings, and otherwise a pair.
#![allow(missing_docs)]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use sch_base::random::Random;
use sch_benches::{bracketed_tree, histograms, proteins, waves};
use sch_combinatorial::*;
use sch_core::{Context, Cost, Matrix, Result};

/// Times the first object against all the others. One pair counts as `elements`.
fn time<C: Cost>(
    criterion: &mut Criterion,
    name: &str,
    cost: C,
    objects: &[C::Object],
    elements: usize,
) {
    let prepared: Vec<_> = objects.iter().map(|object| cost.prepare(object).unwrap()).collect();
    let others = Vec::from_iter(&prepared[1..]);
    let cx = Context::new();
    let mut group = criterion.benchmark_group("costs");
    group.sample_size(10).throughput(Throughput::Elements((elements * others.len()) as u64));
    group.bench_function(name, |b| b.iter(|| cost.costs(&prepared[0], &others, &cx).unwrap()));
}

fn series(c: &mut Criterion) -> Result<()> {
    let many = waves(17, 400, 1);
    let long = waves(2, 4000, 1);
    let cells = 400 * 400;
    let cells_in_band = 400 * 81 - 40 * 41;
    time(c, "dtw", Dtw::new(), &many, cells);
    time(c, "dtw, band 40", Dtw::new().with_band(40), &many, cells_in_band);
    time(c, "dtw, 3 channels", Dtw::new(), &waves(17, 400, 3), cells);
    time(c, "dtw, one pair", Dtw::new(), &long, 100 * cells);
    for gamma in [1.0, 0.001] {
        time(c, &format!("soft-dtw:{gamma}"), Dtw::new().with_temperature(gamma)?, &many, cells);
    }
    for sigma in [20.0, 2.0, 0.02] {
        time(c, &format!("gak:{sigma}"), Gak::new(sigma)?, &many, cells);
    }
    time(c, "gak:20, one pair", Gak::new(20.0)?, &long, 100 * cells);
    Ok(())
}

fn strings(c: &mut Criterion) -> Result<()> {
    let many = proteins(65, 300);
    let long = proteins(2, 3000);
    let cells = 300 * 300;
    for (name, alignment) in [
        ("alignment", Alignment::local(Scoring::blosum62())),
        ("levenshtein", Alignment::levenshtein()),
    ] {
        time(c, &format!("{name}, one pair"), &alignment, &long, 100 * cells);
        for temperature in [0.0, 2.0, 0.02] {
            let soft = alignment.clone().with_temperature(temperature)?;
            time(c, &format!("{name} at {temperature}"), soft, &many, cells);
        }
    }
    Ok(())
}

fn sets_and_trees(c: &mut Criterion) -> Result<()> {
    let mut random = Random::new(0);
    let trees: Vec<Tree> =
        (0..65).map(|_| bracketed_tree(50, &mut random).parse()).collect::<Result<_>>()?;
    for temperature in [0.0, 1.0] {
        let assignment = Assignment::new(Ground::euclidean()).with_temperature(temperature)?;
        time(c, &format!("assignment at {temperature}"), assignment, &waves(65, 8, 2), 1);
        let tree_edit = TreeEdit::new().with_temperature(temperature)?;
        time(c, &format!("tree-edit at {temperature}"), tree_edit, &trees, 1);
    }
    Ok(())
}

fn transports(c: &mut Criterion) -> Result<()> {
    let squares = Transport::new(Matrix::from_fn(36, 36, |i, j| (i.abs_diff(j) as f64).powi(2)))?;
    for (name, transport) in
        [("line", Transport::line(36)?), ("grid", Transport::grid(6, 6)?), ("squares", squares)]
    {
        time(c, &format!("transport:{name}"), transport.with_total(1.0)?, &histograms(65, 36), 1);
    }
    let soft = Transport::line(5)?.with_total(20.0)?.with_temperature(1.0)?;
    time(c, "transport at 1", soft, &histograms(65, 5), 1);
    Ok(())
}

fn families(criterion: &mut Criterion) {
    for family in [series, strings, sets_and_trees, transports] {
        family(criterion).unwrap();
    }
}

criterion_group!(benches, families);
criterion_main!(benches);
