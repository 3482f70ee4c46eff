//! Every family against a list of all its mappings, written straight from the definition.

use proptest::prelude::*;
use sch_base::random::Random;
use sch_base::vectors::{dot, squared_distance};
use sch_combinatorial::*;
use sch_core::{Context, Cost, Matrix};

type Pairs = Vec<(usize, usize)>;

/// All partial matchings of `0..n` with `0..m`, in the order of their first entries.
fn matchings(n: usize, m: usize) -> Vec<Pairs> {
    (0..n).fold(vec![Vec::new()], |lists: Vec<Pairs>, i| {
        let longer = lists.iter().flat_map(|list| {
            (0..m)
                .filter(|j| list.iter().all(|pair| pair.1 != *j))
                .map(move |j| [list.clone(), vec![(i, j)]].concat())
        });
        [longer.collect(), lists.clone()].concat()
    })
}

fn increasing(n: usize, m: usize) -> Vec<Pairs> {
    matchings(n, m).into_iter().filter(|list| list.is_sorted_by_key(|pair| pair.1)).collect()
}

fn paths(n: usize, m: usize) -> Vec<Pairs> {
    match (n, m) {
        (0, 0) => vec![Vec::new()],
        (0, _) | (_, 0) => Vec::new(),
        _ => [paths(n - 1, m), paths(n, m - 1), paths(n - 1, m - 1)]
            .concat()
            .into_iter()
            .map(|path| [path, vec![(n - 1, m - 1)]].concat())
            .collect(),
    }
}

/// Tables with these margins, row after row.
fn tables(x: &[f64], y: &[f64]) -> Vec<Vec<f64>> {
    let Some((supply, rest)) = x.split_first() else { return vec![Vec::new()] };
    let rows = y.iter().fold(vec![Vec::new()], |rows: Vec<Vec<f64>>, room| {
        rows.iter()
            .flat_map(|row| {
                (0..=*room as u32).map(move |units| [row.clone(), vec![units.into()]].concat())
            })
            .collect()
    });
    let complete = |row: Vec<f64>| {
        let room: Vec<f64> = y.iter().zip(&row).map(|(room, used)| room - used).collect();
        tables(rest, &room).into_iter().map(move |table| [row.clone(), table].concat())
    };
    rows.into_iter().filter(|row| row.iter().sum::<f64>() == *supply).flat_map(complete).collect()
}

/// Checks cold and hot soft-mins. At the hottest all weights are 1, so the kernel is the count.
#[track_caller]
fn agree<C: Cost>(family: impl Fn(f64) -> C, x: &C::Object, y: &C::Object, costs: &[f64]) {
    let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
    let cost = |temperature: f64| family(temperature).between(x, y, &Context::new()).unwrap();
    assert!((cost(0.0) - least).abs() < 1e-11, "{} is not {least}", cost(0.0));
    for t in [1e-4, 0.7, 50.0] {
        let want =
            least - t * costs.iter().map(|cost| ((least - cost) / t).exp()).sum::<f64>().ln();
        assert!(
            (cost(t) - want).abs() < 1e-10
                && (soft_min(costs.to_vec(), t).unwrap() - want).abs() < 1e-10,
            "{} is not {want}",
            cost(t)
        );
    }
    assert_eq!((-cost(1e15) / 1e15).exp().round(), costs.len() as f64);
}

/// The mapping must be one of the list, with its cost, and none may cost less.
#[track_caller]
fn is_best(best: Mapping, all: &[Pairs], costs: &[f64]) {
    let listed = costs[all.iter().position(|pairs| pairs == best.pairs()).unwrap()];
    assert!(
        (listed - best.cost()).abs() < 1e-11 && costs.iter().all(|cost| *cost > listed - 1e-11)
    );
}

/// The expected mapping is the mean of these tables, each with the probability exp(−cost/T)/K.
#[track_caller]
fn is_mean<C: Mappings>(
    family: impl Fn(f64) -> C,
    x: &C::Object,
    y: &C::Object,
    tables: &[Vec<f64>],
    costs: &[f64],
) {
    let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
    let cx = &Context::new();
    for t in [1e-4, 0.7, 50.0] {
        let odds = Vec::from_iter(costs.iter().map(|cost| ((least - cost) / t).exp()));
        let found = family(t).expected_mapping(x, y, cx).unwrap();
        let sum = odds.iter().sum::<f64>();
        assert!((found.cost() - (least - t * sum.ln())).abs() < 1e-10);
        let got = found.into_weights(cx).unwrap().into_vec();
        assert_eq!(got.len(), tables[0].len());
        for (k, got) in got.into_iter().enumerate() {
            let want =
                tables.iter().zip(&odds).map(|(table, odds)| table[k] * odds).sum::<f64>() / sum;
            assert!((got - want).abs() < 1e-8, "at T = {t}, {got} is not {want}");
        }
    }
    let best = family(0.0).expected_mapping(x, y, cx).unwrap().into_weights(cx).unwrap().into_vec();
    assert!(tables.iter().zip(costs).any(|(table, cost)| *table == best && cost - least < 1e-11));
}

fn as_tables(all: &[Pairs], n: usize, m: usize) -> Vec<Vec<f64>> {
    all.iter()
        .map(|pairs| Matrix::from_fn(n, m, |i, j| f64::from(pairs.contains(&(i, j)))).into_vec())
        .collect()
}

fn cloud(random: &mut Random, n: usize, p: usize) -> Matrix {
    Matrix::from_fn(n, p, |_, _| random.normal())
}

/// A random tree, and the first node of each node's subtree.
fn tree(random: &mut Random, size: usize) -> (Tree, Vec<usize>) {
    let mut roots = Vec::new();
    let mut firsts = Vec::new();
    let mut nodes = Vec::new();
    for node in 0..size {
        let children = if node + 1 == size { roots.len() } else { random.index(roots.len() + 1) };
        firsts.push(roots.split_off(roots.len() - children).first().copied().unwrap_or(node));
        roots.push(firsts[node]);
        nodes.push((["a", "bb", "{"][random.index(3)].to_owned(), children));
    }
    (Tree::from_postorder(nodes).unwrap(), firsts)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn warping(seed: u64, n in 1..6usize, m in 1..6usize, channels in 1..4usize, band in 0..6usize, triangle in 0.5..9.0f64) {
        let mut random = Random::new(seed);
        let cx = Context::new();
        let (x, y) = (cloud(&mut random, n, channels), cloud(&mut random, m, channels));
        let cell = |&(i, j): &(usize, usize)| squared_distance(x.row(i), y.row(j));
        let inside = |&(i, j): &(usize, usize)| i <= j + band + n.saturating_sub(m) && j <= i + band + m.saturating_sub(n);
        let banded: Vec<Pairs> = paths(n, m).into_iter().filter(|path| path.iter().all(inside)).collect();
        let costs: Vec<f64> = banded.iter().map(|path| path.iter().map(cell).sum()).collect();
        agree(|t| Dtw::new().with_band(band).with_temperature(t).unwrap(), &x, &y, &costs);
        is_mean(|t| Dtw::new().with_band(band).with_temperature(t).unwrap(), &x, &y, &as_tables(&banded, n, m), &costs);
        is_best(Dtw::new().with_band(band).with_ground(Ground::custom(squared_distance)).mapping(&x, &y, &cx)?, &banded, &costs);

        let weight = |pair: &(usize, usize)| (1.0 - pair.0.abs_diff(pair.1) as f64 / triangle).max(0.0) * (-cell(pair) / 8.0).exp();
        let want: f64 = paths(n, m).iter().map(|path| path.iter().map(weight).map(|w| w / (2.0 - w)).product::<f64>()).sum();
        let got = (-Gak::new(2.0)?.with_triangle(triangle)?.between(&x, &y, &cx)?).exp();
        prop_assert!((got - want).abs() <= 1e-12 * want);
    }

    #[test]
    fn alignment(x in "[ACé]{0,5}", y in "[ACé]{0,5}", local: bool, open in 0.0..3.0f64, extend in 0.0..3.0f64) {
        let [a, b] = [&x, &y].map(|text| text.chars().collect::<Vec<_>>());
        let gap = |length: usize| if length == 0 { 0.0 } else { open + (length - 1) as f64 * extend };
        let cost = |pairs: &Pairs| -> f64 {
            let inner = pairs.iter().map(|&(i, j)| (i + 1, j + 1));
            let ends = |anchor| (!local).then_some(anchor);
            let anchors: Pairs = ends((0, 0)).into_iter().chain(inner).chain(ends((a.len() + 1, b.len() + 1))).collect();
            let gaps = anchors.windows(2).map(|two| gap(two[1].0 - two[0].0 - 1) + gap(two[1].1 - two[0].1 - 1));
            gaps.chain(pairs.iter().map(|&(i, j)| if a[i] == b[j] { -2.0 } else { 1.0 })).sum()
        };
        let all = increasing(a.len(), b.len());
        let costs: Vec<f64> = all.iter().map(cost).collect();
        let family = (if local { Alignment::local } else { Alignment::global })(Scoring::equality(2.0, -1.0)?).with_gaps(open, extend)?;
        agree(|t| family.clone().with_temperature(t).unwrap(), &x, &y, &costs);
        is_mean(|t| family.clone().with_temperature(t).unwrap(), &x, &y, &as_tables(&all, a.len(), b.len()), &costs);
        is_best(family.mapping(&x, &y, &Context::new())?, &all, &costs);
    }

    #[test]
    fn trees(seed: u64, n in 1..7usize, m in 1..7usize) {
        let mut random = Random::new(seed);
        let (x, x_firsts) = tree(&mut random, n);
        let (y, y_firsts) = tree(&mut random, m);
        prop_assert_eq!(&x.to_string().parse::<Tree>()?, &x);
        let keeps_ancestry = |pairs: &Pairs| pairs.iter().all(|&(p, q)| pairs.iter().all(|&(i, j)| i >= p || (x_firsts[p] <= i) == (y_firsts[q] <= j)));
        let all: Vec<Pairs> = increasing(n, m).into_iter().filter(keeps_ancestry).collect();
        let (rename, indel) = (|a: &str, b: &str| 1.3 * f64::from(a != b), |label: &str| 0.4 * label.len() as f64);
        let everything: f64 = x.labels().iter().chain(y.labels()).map(|label| indel(label)).sum();
        let saved = |&(i, j): &(usize, usize)| indel(&x.labels()[i]) + indel(&y.labels()[j]) - rename(&x.labels()[i], &y.labels()[j]);
        let costs: Vec<f64> = all.iter().map(|pairs| everything - pairs.iter().map(saved).sum::<f64>()).collect();
        let family = TreeEdit::new().with_custom_costs(rename, indel);
        agree(|t| family.clone().with_temperature(t).unwrap(), &x, &y, &costs);
        is_mean(|t| family.clone().with_temperature(t).unwrap(), &x, &y, &as_tables(&all, n, m), &costs);
        is_best(family.mapping(&x, &y, &Context::new())?, &all, &costs);
    }

    #[test]
    fn sets(seed: u64, n in 0..6usize, m in 0..6usize, price in proptest::option::of(0.0..2.0f64)) {
        let mut random = Random::new(seed);
        let m = if price.is_some() { m } else { n };
        let (x, y) = (cloud(&mut random, n, 2), cloud(&mut random, m, 2));
        let all: Vec<Pairs> = matchings(n, m).into_iter().filter(|pairs| price.is_some() || pairs.len() == n).collect();
        let matched = |pairs: &Pairs| pairs.iter().map(|&(i, j)| squared_distance(x.row(i), y.row(j)).sqrt()).sum::<f64>();
        let costs: Vec<f64> = all.iter().map(|pairs| matched(pairs) + price.unwrap_or(0.0) * (n + m - 2 * pairs.len()) as f64).collect();
        let family = price.into_iter().try_fold(Assignment::new(Ground::euclidean()), Assignment::with_unmatched)?;
        agree(|t| family.clone().with_temperature(t).unwrap(), &x, &y, &costs);
        is_mean(|t| family.clone().with_temperature(t).unwrap(), &x, &y, &as_tables(&all, n, m), &costs);
        is_best(family.mapping(&x, &y, &Context::new())?, &all, &costs);
    }

    #[test]
    fn histograms(seed: u64, bins in 1..5usize, total in 0..7usize) {
        let mut random = Random::new(seed);
        let cx = Context::new();
        let [x, y] = [(); 2].map(|()| {
            let units: Vec<usize> = (0..total).map(|_| random.index(bins)).collect();
            (0..bins).map(|bin| units.iter().filter(|unit| **unit == bin).count() as f64).collect::<Vec<_>>()
        });
        let noise = cloud(&mut random, bins, bins);
        let ground = Matrix::from_fn(bins, bins, |i, j| noise[(i, j)] + noise[(j, i)]);
        let family = Transport::new(ground.clone())?;
        let all = tables(&x, &y);
        let costs: Vec<f64> = all.iter().map(|table| dot(table, ground.as_slice())).collect();
        agree(|t| family.clone().with_temperature(t).unwrap(), &x, &y, &costs);
        is_mean(|t| family.clone().with_temperature(t).unwrap(), &x, &y, &all, &costs);
        let plan = family.plan(&x, &y, &cx)?.into_vec();
        let least = family.between(&x, &y, &cx)?;
        prop_assert!(all.contains(&plan) && (dot(&plan, ground.as_slice()) - least).abs() < 1e-11);
        if total > 0 {
            let real = family.clone().with_total(0.1)?.between(&x, &y, &cx)?;
            prop_assert!((real - 0.1 * least / total as f64).abs() < 1e-12);
        }

        let orders: Vec<Pairs> = matchings(bins, bins).into_iter().filter(|pairs| pairs.len() == bins).collect();
        let units = |counts: &[f64], order: &Pairs| -> Vec<usize> { order.iter().flat_map(|&(_, bin)| vec![bin; counts[bin] as usize]).collect() };
        let corner = |rows, columns| units(&x, rows).into_iter().zip(units(&y, columns)).map(|cell| ground[cell]).sum();
        let costs: Vec<f64> = orders.iter().flat_map(|rows| orders.iter().map(move |columns| corner(rows, columns))).collect();
        let northwest = |t| Northwest::all_orders(family.clone().with_temperature(t).unwrap()).unwrap();
        agree(northwest, &x, &y, &costs);
        let table = |rows, columns| {
            let mut table = vec![0.0; bins * bins];
            for (i, j) in units(&x, rows).into_iter().zip(units(&y, columns)) {
                table[i * bins + j] += 1.0;
            }
            table
        };
        let corners: Vec<Vec<f64>> = orders.iter().flat_map(|rows| orders.iter().map(move |columns| table(rows, columns))).collect();
        is_mean(northwest, &x, &y, &corners, &costs);
    }

    /// On a line, the cost is the area between the two cumulative sums.
    #[test]
    fn real_masses_on_a_line(seed: u64, bins in 2..40usize) {
        let mut random = Random::new(seed);
        let [x, y] = [(); 2].map(|()| (0..bins).map(|_| (4.0 * random.normal()).exp()).collect::<Vec<f64>>());
        let share = |masses: &[f64], end: usize| masses[..end].iter().sum::<f64>() / masses.iter().sum::<f64>();
        let want: f64 = (1..bins).map(|end| (share(&x, end) - share(&y, end)).abs()).sum();
        prop_assert!((Transport::line(bins)?.with_total(1.0)?.between(&x, &y, &Context::new())? - want).abs() < 1e-12);
    }
}
