//! One object against many, and one long pair, on one thread. An element is a cell for series and
//! strings, and otherwise a pair.
#![allow(missing_docs)]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use sch_base::random::Random;
use sch_benches::{histograms, proteins, waves};
use sch_combinatorial::*;
use sch_core::{Context, Cost, Matrix, Result};

fn time<C: Cost>(
    criterion: &mut Criterion,
    name: &str,
    cost: C,
    objects: &[C::Object],
    cells: usize,
) {
    let prepared: Vec<_> = objects.iter().map(|object| cost.prepare(object).unwrap()).collect();
    let (others, cx) = (Vec::from_iter(&prepared[1..]), Context::new());
    let mut group = criterion.benchmark_group("costs");
    group.sample_size(10).throughput(Throughput::Elements((cells * others.len()) as u64));
    group.bench_function(name, |b| b.iter(|| cost.costs(&prepared[0], &others, &cx).unwrap()));
}

fn series(c: &mut Criterion) -> Result<()> {
    let (many, long, cells) = (waves(17, 400, 1), waves(2, 4000, 1), 400 * 400);
    time(c, "dtw", Dtw::new(), &many, cells);
    time(c, "dtw, band 40", Dtw::new().with_band(40), &many, 400 * 81 - 40 * 41);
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
    let (many, long, cells) = (proteins(65, 300), proteins(2, 3000), 300 * 300);
    for (name, alignment) in [
        ("alignment", Alignment::local(Scoring::blosum62())),
        ("levenshtein", Alignment::levenshtein()),
    ] {
        time(c, &format!("{name}, one pair"), &alignment, &long, 100 * cells);
        for temperature in [0.0, 2.0, 0.02] {
            time(
                c,
                &format!("{name} at {temperature}"),
                alignment.clone().with_temperature(temperature)?,
                &many,
                cells,
            );
        }
    }
    Ok(())
}

fn sets_trees_and_histograms(c: &mut Criterion) -> Result<()> {
    let mut random = Random::new(0);
    let mut tree = || {
        let mut texts: Vec<String> = (0..50).map(|_| format!("{{{}", random.index(5))).collect();
        while let Some(child) = texts.pop() {
            let parent = random.index(texts.len());
            match texts.get_mut(parent) {
                Some(parent) => *parent += &(child + "}"),
                None => return (child + "}").parse(),
            }
        }
        unreachable!("the root is returned")
    };
    let trees: Vec<Tree> = (0..65).map(|_| tree()).collect::<Result<_>>()?;
    for temperature in [0.0, 1.0] {
        let assignment = Assignment::new(Ground::euclidean()).with_temperature(temperature)?;
        time(c, &format!("assignment at {temperature}"), assignment, &waves(65, 8, 2), 1);
        time(
            c,
            &format!("tree-edit at {temperature}"),
            TreeEdit::new().with_temperature(temperature)?,
            &trees,
            1,
        );
    }
    let squares = Transport::new(Matrix::from_fn(36, 36, |i, j| (i.abs_diff(j) as f64).powi(2)))?;
    for (name, transport) in
        [("line", Transport::line(36)?), ("grid", Transport::grid(6, 6)?), ("squares", squares)]
    {
        time(c, &format!("transport:{name}"), transport.with_total(1.0)?, &histograms(65, 36), 1);
    }
    time(
        c,
        "transport at 1",
        Transport::line(5)?.with_total(20.0)?.with_temperature(1.0)?,
        &histograms(65, 5),
        1,
    );
    Ok(())
}

fn families(criterion: &mut Criterion) {
    [series, strings, sets_trees_and_histograms]
        .into_iter()
        .try_for_each(|bench| bench(criterion))
        .unwrap();
}

criterion_group!(benches, families);
criterion_main!(benches);
