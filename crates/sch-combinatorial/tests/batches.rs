//! Whole tiles of pairs, against one pair at a time.

use sch_base::random::Random;
use sch_combinatorial::*;

#[test]
fn a_tile_of_histograms_on_a_line_rounds_as_one_pair_does() -> Result<()> {
    let mut random = Random::new(0);
    let cx = Context::new();
    for (bins, filled, count) in
        [(1, 1.0, 3), (7, 0.5, 70), (40, 1.0, 50), (90, 0.2, 35), (300, 0.0, 9)]
    {
        let mut histogram = |_| {
            let mut mass =
                |_| if random.uniform() < filled { (9.0 * random.normal()).exp() } else { 0.0 };
            let mut masses = Vec::from_iter((0..bins).map(&mut mass));
            masses[random.index(bins)] = 1.0;
            masses
        };
        let mut all = Vec::from_iter((0..count).map(&mut histogram));
        all.push(all[0].iter().map(|mass| 0.7 * mass).collect());
        let line = Transport::line(bins)?.with_total(3.0)?;
        for (rows, columns) in
            [(&all[..], &all[..]), (&all[..2], &all[1..]), (&all[1..], &all[..2])]
        {
            let between = |i: usize, j: usize| line.between(&rows[i], &columns[j], &cx).unwrap();
            let wanted = Matrix::from_fn(rows.len(), columns.len(), between);
            assert_eq!(tabulate(&line, Quantity::Cost, rows, columns, &cx)?, wanted);
        }
    }
    Ok(())
}

#[test]
fn objects_that_threads_prepare_keep_their_order_and_their_errors() -> Result<()> {
    let cx = Context::new().with_threads(3);
    let mut series = Vec::from_iter((0..700).map(|k| Matrix::from_fn(100, 1, |_, _| f64::from(k))));
    let zero = [Matrix::zeros(1, 1)?];
    let costs = tabulate(&Dtw::new(), Quantity::Cost, &series, &zero, &cx)?;
    assert_eq!(costs, Matrix::from_fn(700, 1, |k, _| 100.0 * (k * k) as f64));
    for k in [650, 321] {
        series[k][(5, 0)] = f64::NAN;
    }
    let error = tabulate(&Dtw::new(), Quantity::Cost, &series, &zero, &cx).unwrap_err();
    assert_eq!(error.blamed().0, Some(321));
    Ok(())
}

/// Each node takes one of the last few as its parent.
fn tree(random: &mut Random, size: usize, reach: usize) -> Result<Tree> {
    let mut nodes = Vec::from_iter((0..size).map(|_| format!("{{{}", random.index(3))));
    for node in (1..size).rev() {
        let subtree = std::mem::take(&mut nodes[node]) + "}";
        nodes[node - 1 - random.index(reach.min(node))] += &subtree;
    }
    (nodes.swap_remove(0) + "}").parse()
}

#[test]
fn the_gains_of_one_pair_of_trees_give_the_cost_of_its_best_mapping() -> Result<()> {
    let mut random = Random::new(1);
    let cx = Context::new();
    let costs = [(1.0, 1.0), (0.0, 3.0), (7.0, 2.0), (2.0, 0.0), (3e5, 2e5), (1e12, 1e12)];
    for case in 0..120 {
        let largest = if case % 11 == 0 { 200 } else { 30 };
        let [x, y] = [1, 2].map(|_| {
            let size = 1 + random.index(largest);
            let reach = [1, 3, size][random.index(3)];
            tree(&mut random, size, reach)
        });
        let (x, y) = (x?, y?);
        let (rename, indel) = costs[case % costs.len()];
        let edits = TreeEdit::new().with_costs(rename, indel)?;
        assert_eq!(edits.between(&x, &y, &cx)?, edits.mapping(&x, &y, &cx)?.cost(), "case {case}");
    }
    Ok(())
}

#[test]
fn an_entropic_plan_of_any_width_has_its_margins_and_its_cost() -> Result<()> {
    let mut random = Random::new(2);
    let cx = Context::new();
    for (bins, epsilon) in [(9, 1.0), (127, 3.0), (131, 3.0), (150, 0.3)] {
        let [x, y] = [1, 2].map(|_| {
            let masses = Vec::from_iter((0..bins).map(|_| random.normal().exp()));
            let total: f64 = masses.iter().sum();
            Vec::from_iter(masses.iter().map(|mass| mass / total))
        });
        let sinkhorn = Sinkhorn::new(Transport::line(bins)?, epsilon)?;
        for y in [&y, &x] {
            let found = sinkhorn.expected_mapping(&x, y, &cx)?;
            let mut missing = [x.clone(), y.clone()];
            let mut primal = 0.0;
            for (i, j, mass) in found.pairs() {
                missing[0][i] -= mass;
                missing[1][j] -= mass;
                primal += mass * (i.abs_diff(j) as f64 + epsilon * (mass / (x[i] * y[j])).ln());
            }
            assert!(missing.concat().iter().map(|mass| mass.abs()).sum::<f64>() < 2e-9);
            assert!((primal - found.cost()).abs() < 1e-7 * primal);
        }
    }
    Ok(())
}
