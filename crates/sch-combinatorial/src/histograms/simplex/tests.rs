//! The simplex method against augmenting paths, and its two trees against each other.

use sch_base::random::Random;
use sch_base::simd::Plain;
use sch_base::vectors::largest_magnitude;

use super::*;
use crate::flow;

const GROUNDS: usize = 7;

/// Ties, negative costs, a large offset, and the ends of the range of `f64`.
fn ground(kind: usize, bins: usize, random: &mut Random) -> Matrix {
    let side = bins.isqrt();
    Matrix::from_fn(bins, bins, |i, j| {
        let squared =
            ((i / side).abs_diff(j / side).pow(2) + (i % side).abs_diff(j % side).pow(2)) as f64;
        match kind {
            0 => squared,
            1 => 0.1 * squared.sqrt(),
            2 => random.normal(),
            3 => random.index(3) as f64,
            4 => 1e6 + random.uniform(),
            5 => 1e-200 * random.uniform(),
            _ => 1e200 * random.uniform(),
        }
    })
}

/// Small counts, which make most pivots degenerate, or real masses of one or of many magnitudes.
fn histograms(kind: usize, bins: usize, random: &mut Random) -> [Histogram; 2] {
    [0; 2].map(|_| {
        let filled = 0.1 + random.uniform();
        let mut masses = vec![0.0; bins];
        for _ in 0..bins {
            let bin = random.index(bins);
            masses[(bin as f64 * filled.min(1.0)) as usize] += match kind {
                0 => 1.0,
                1 => random.uniform(),
                _ => (5.0 * random.normal()).exp(),
            };
        }
        Histogram::new(&masses, (kind > 0).then_some(1.0), false).unwrap()
    })
}

fn cost_of(plan: &[Shipment], ground: &Matrix, x: &Histogram, y: &Histogram) -> f64 {
    plan.iter().map(|arc| arc.mass * ground[(x.bins[arc.row], y.bins[arc.column])]).sum()
}

fn cost_by_augmenting_paths(ground: &Matrix, x: &Histogram, y: &Histogram) -> f64 {
    let costs = Matrix::from_fn(x.bins.len(), y.bins.len(), |i, j| ground[(x.bins[i], y.bins[j])]);
    let plan = flow::cheapest_plan(&costs, &x.masses, &y.masses, &Context::new()).unwrap();
    plan.iter().map(|arc| arc.mass * costs[(arc.from, arc.to)]).sum()
}

#[test]
fn plans_keep_their_margins_and_cost_what_augmenting_paths_find() {
    let mut random = Random::new(0);
    for case in 0..20 * 3 * GROUNDS {
        let bins = 4 + random.index(if case % 2 == 0 { 40 } else { 130 });
        let ground = ground(case % GROUNDS, bins, &mut random);
        let [x, y] = histograms(case % 3, bins, &mut random);
        let want = cost_by_augmenting_paths(&ground, &x, &y);
        let scale = x.total * largest_magnitude(ground.as_slice());
        for isa in Isa::all() {
            let Some(plan) = cheapest_plan(isa, &ground, &x, &y, &Context::new()).unwrap() else {
                assert!(want.abs() < 1e-4 * scale, "case {case} was passed on without need");
                continue;
            };
            let error = (cost_of(&plan, &ground, &x, &y) - want).abs();
            assert!(error <= 1e-13 * want.abs() + 1e-15 * scale, "case {case} on {isa:?}");
            let mut supplies = x.masses.clone();
            let mut demands = y.masses.clone();
            for Shipment { row, column, mass } in plan {
                assert!(mass > 0.0);
                supplies[row] -= mass;
                demands[column] -= mass;
            }
            assert!(largest_magnitude(&[supplies, demands].concat()) < 1e-14 * x.total);
        }
    }
}

/// Under a convex cost on a line, the k-th unit of one histogram goes to the k-th of the other.
#[test]
fn squared_distances_on_a_long_line_match_the_units_in_order() {
    let mut random = Random::new(1);
    let bins = 600;
    let ground = Matrix::from_fn(bins, bins, |i, j| i.abs_diff(j).pow(2) as f64);
    let units = [0; 2].map(|_| {
        let mut units = Vec::from_iter((0..3000).map(|_| random.index(bins)));
        units.sort_unstable();
        units
    });
    let want: f64 = units[0].iter().zip(&units[1]).map(|(&i, &j)| ground[(i, j)]).sum();
    let [x, y] = units.map(|units| {
        let mut counts = vec![0.0; bins];
        for bin in units {
            counts[bin] += 1.0;
        }
        Histogram::new(&counts, None, false).unwrap()
    });
    let plan = cheapest_plan(Isa::detect(), &ground, &x, &y, &Context::new()).unwrap().unwrap();
    assert_eq!(cost_of(&plan, &ground, &x, &y), want);
}

/// Whether every node can send mass to the root: along any arc, or against one with flow.
fn is_strongly_feasible(basis: &dyn Basis, costs: &Costs, root: usize) -> bool {
    let arcs = basis.shipments();
    let mut reaches = vec![false; costs.nodes()];
    reaches[root] = true;
    for arc in arcs.iter().cycle().take(arcs.len().pow(2)) {
        let (row, column) = (arc.row, costs.rows() + arc.column);
        reaches[row] |= reaches[column];
        reaches[column] |= reaches[row] && arc.mass > 0.0;
    }
    reaches.into_iter().all(|reaches| reaches)
}

#[test]
fn any_pivots_keep_both_trees_alike_and_strongly_feasible() {
    let mut random = Random::new(2);
    let cx = Context::new();
    for bins in 1..=32 {
        let ground = ground(3, bins, &mut random);
        let units = || Histogram::new(&vec![1.0; bins], None, false).unwrap();
        let [x, y] =
            if bins % 2 == 0 { [units(), units()] } else { histograms(0, bins, &mut random) };
        let costs = Costs::new(2, &ground, &x.bins, &y.bins);
        let start = Start::greedy(Plain::<2>, &costs, &x, &y, &mut Pace::new(&cx)).unwrap();
        let root = start.root;
        let rows = costs.rows();
        let mut trees: [&mut dyn Basis; 2] =
            [&mut BitTree::new(&start, &costs), &mut PreorderTree::new(start, &costs)];
        trees[1].refresh_potentials(&costs);
        for _ in 0..60 {
            let (row, column) = (random.index(rows), random.index(y.bins.len()));
            for tree in &mut trees {
                assert!(is_strongly_feasible(*tree, &costs, root));
                let potentials = tree.potentials();
                let reduced = costs.at(row, column) + potentials[rows + column] - potentials[row];
                tree.pivot(row, rows + column, reduced);
            }
            let [bits, preorder] = trees.each_ref().map(|tree| {
                let arcs = tree.shipments().into_iter();
                let mut arcs = Vec::from_iter(arcs.map(|arc| (arc.row, arc.column, arc.mass)));
                arcs.sort_by_key(|arc| (arc.0, arc.1));
                (arcs, tree.potentials().to_vec())
            });
            assert_eq!(bits, preorder);
        }
    }
}

#[test]
fn a_stride_visits_each_index_once() {
    for count in 1..200 {
        let mut indices = Vec::from_iter(Stride::new(count).indices());
        indices.sort_unstable();
        assert!(indices.into_iter().eq(0..count));
    }
}
