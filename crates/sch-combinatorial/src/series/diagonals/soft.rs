//! The probability that a random path visits each cell.
//!
//! The forward pass sums the weights of the paths to each cell, as a mantissa and an exponent, so nothing
//! is out of range. It records which share of each sum came from which neighbour. The backward pass sends
//! a probability of 1 from the last cell along those shares, which always add up to 1.

use std::f64::consts::{LN_2, LOG2_E};
use std::ops::Range;

use sch_base::resources::budget::reserve;
use sch_base::simd::math::{PowerOfTwo, split};
use sch_base::simd::{Isa, Routine, Simd};
use sch_base::{Context, Matrix, Result, invalid_data};

use super::pair::{PADDING, Pair, Step};
use super::{LEAST_BLOCK, Pass, checkpoint_size, rows_on, there_and_back, widest};
use crate::fast::{Corridor, Pace};
use crate::gradient::Gradient;
use crate::mapping::{ExpectedMapping, table_of_weights};

/// A lower probability is taken for 0. That narrows the backward pass, and keeps subnormal numbers away.
const NEGLIGIBLE: f64 = 1e-30;
/// A sum that is so many powers of two below another is lost in it.
const FARTHEST: f64 = -600.0;
/// Beyond this, an exponent has no fraction that would matter.
const LARGEST_POWER: f64 = (1u64 << 49) as f64;

pub(in crate::series) fn expected_path(
    isa: Isa,
    pair: &Pair<'_>,
    cx: &Context,
) -> Result<ExpectedMapping> {
    let ((n, m), cells) = (pair.corridor.lengths, pair.corridor.cells());
    if 6.0 * cells < n as f64 * m as f64 {
        reserve(cx, 3.0 * cells + scratch(pair), "the weights within the band", "narrow it")?;
        let mut pairs = Vec::with_capacity(cells as usize);
        let cost = sum_paths(isa, pair, Sink::Listed(&mut pairs), cx)?;
        return ExpectedMapping::of_pairs(cost, (n, m), pairs);
    }
    let mut table = table_of_weights((n, m), scratch(pair), cx)?;
    let cost = sum_paths(isa, pair, Sink::Weights(&mut table), cx)?;
    ExpectedMapping::of_table(cost, table)
}

/// It holds no table of weights. The ground must not be a custom one.
pub(in crate::series) fn soft_gradient(
    isa: Isa,
    pair: &Pair<'_>,
    cx: &Context,
) -> Result<Gradient> {
    reserve(cx, scratch(pair), "the gradient", "take a band")?;
    let ((n, m), channels) = (pair.corridor.lengths, pair.x.columns());
    let mut sums = [Matrix::zeros(channels, n + PADDING)?, Matrix::zeros(channels, m + PADDING)?];
    let value = sum_paths(isa, pair, Sink::Slopes(&mut sums), cx)?;
    let slopes = [
        Matrix::from_fn(n, channels, |i, channel| sums[0][(channel, i)]),
        Matrix::from_fn(m, channels, |j, channel| sums[1][(channel, m - 1 - j)]),
    ];
    Ok(Gradient { value, slopes })
}

fn scratch(pair: &Pair<'_>) -> f64 {
    let (corridor, (n, m)) = (pair.corridor, pair.corridor.lengths);
    let block = corridor.cells().min(Soft::BLOCK.max((LEAST_BLOCK * widest(corridor)) as f64));
    checkpoint_size(corridor, 4) + 4.0 * block + (14 + 3 * pair.x.columns()) as f64 * (n + m) as f64
}

/// Returns the cost.
fn sum_paths(isa: Isa, pair: &Pair<'_>, sink: Sink<'_>, cx: &Context) -> Result<f64> {
    let n = pair.x.rows();
    let filled = |value: f64| vec![value; n + PADDING];
    let mut pass = Soft {
        isa,
        pair,
        cx,
        corridor: pair.corridor,
        mantissas: [1.0; 3].map(filled),
        exponents: [f64::NEG_INFINITY; 3].map(filled),
        cells: [0.0; 2].map(filled),
        shares: Vec::new(),
        flows: [0.0; 4].map(filled),
        visits: filled(0.0),
        logarithm: None,
        sink,
    };
    // The paths start before the first cell, and all of them flow into the last.
    (pass.exponents[0][0], pass.flows[0][n - 1]) = (0.0, 1.0);
    there_and_back(&mut pass, pair.diagonals(), cx)?;
    let temperature =
        if let Step::Ground { temperature, .. } = pair.step { temperature } else { 1.0 };
    match pass.logarithm.map(|own| 0.0 - temperature * own) {
        Some(cost) if cost.abs() < 1e300 * temperature => Ok(cost),
        _ => Err(invalid_data!("the costs, divided by the temperature, are not finite")
            .or("raise the temperature")),
    }
}

/// What is done with the probabilities.
enum Sink<'a> {
    Weights(&'a mut Matrix),
    /// Those of a narrow band, each with its row and its column.
    Listed(&'a mut Vec<(usize, usize, f64)>),
    /// The derivatives, laid out as the channels of the pair are.
    Slopes(&'a mut [Matrix; 2]),
}

struct Soft<'a> {
    isa: Isa,
    pair: &'a Pair<'a>,
    cx: &'a Context,
    corridor: Corridor,
    /// The sums on the last but one antidiagonal, on the last, and room for the next.
    mantissas: [Vec<f64>; 3],
    exponents: [Vec<f64>; 3],
    /// The mantissas and exponents of the weights of one antidiagonal's cells.
    cells: [Vec<f64>; 2],
    /// For each register of the block: the shares from the corner, from above and from the left.
    shares: Vec<f64>,
    /// By row, the probabilities that go left, up and diagonally from the antidiagonal that was visited
    /// last, and diagonally from the one before it.
    flows: [Vec<f64>; 4],
    visits: Vec<f64>,
    logarithm: Option<f64>,
    sink: Sink<'a>,
}

impl Pass for Soft<'_> {
    const BLOCK: f64 = (1 << 14) as f64;

    fn corridor(&self) -> Corridor {
        self.corridor
    }

    fn state(&mut self) -> Vec<&mut Vec<f64>> {
        self.mantissas.iter_mut().take(2).chain(self.exponents.iter_mut().take(2)).collect()
    }

    fn forward(&mut self, diagonals: Range<usize>, records: bool) -> Result<()> {
        let registers =
            |own: usize| rows_on(self.corridor, own).len().next_multiple_of(self.isa.lanes());
        let size = if records { 3 * diagonals.clone().map(registers).sum::<usize>() } else { 0 };
        self.shares.resize(size.max(self.shares.len()), 0.0);
        self.isa.run(Forward { pass: self, diagonals, records })
    }

    fn backward(&mut self, diagonals: Range<usize>) {
        let n = self.corridor.lengths.0;
        self.logarithm.get_or_insert(self.mantissas[1][n].ln() + LN_2 * self.exponents[1][n]);
        self.isa.run(Backward { pass: self, diagonals: diagonals.clone() });
        // No path that is left goes beyond the last row or column from which something flows.
        let mut lengths = (0, 0);
        for (flows, diagonal) in self.flows.iter().zip([0, 0, 0, 1].map(|k| diagonals.start + k)) {
            for i in rows_on(self.corridor, diagonal).filter(|&i| flows[i] > 0.0) {
                lengths = (lengths.0.max(i + 1), lengths.1.max(diagonal - i + 1));
            }
        }
        if lengths != (0, 0) {
            self.corridor.lengths = lengths;
        }
    }
}

/// Writes the weights `exp(−cost/T)` of an antidiagonal's cells, and returns the places that they take.
#[inline(always)]
fn weigh<S: Simd>(
    simd: S,
    pair: &Pair<'_>,
    diagonal: usize,
    rows: Range<usize>,
    cells: &mut [Vec<f64>; 2],
) -> usize {
    let ([mantissas, exponents], size) = (cells, rows.len().next_multiple_of(S::LANES));
    let (mantissas, exponents) = (&mut mantissas[..size], &mut exponents[..size]);
    pair.costs(simd, diagonal, rows.clone(), mantissas);
    let factor = -LOG2_E
        / match pair.step {
            Step::Ground { temperature, .. } => temperature,
            Step::Gak { sigma, .. } => 2.0 * sigma * sigma,
        };
    let largest = simd.splat(-LARGEST_POWER / factor);
    for (mantissa, exponent) in
        mantissas.chunks_exact_mut(S::LANES).zip(exponents.chunks_exact_mut(S::LANES))
    {
        let cost = simd.load(mantissa);
        let is_huge = largest.lt(cost.abs());
        let power = PowerOfTwo::of(is_huge.select(simd.splat(0.0), cost), factor);
        power.mantissa(1.0).store(mantissa);
        is_huge.select(cost * factor, power.exponent).store(exponent);
    }
    if let Step::Gak { triangle, .. } = pair.step {
        // wg/(2 − wg), where w falls with the lag i − j. Lanes beyond the last cell keep a w above 0.
        let mut lag = simd.gather(|lane| 2.0 * (rows.start + lane) as f64 - diagonal as f64);
        for (mantissa, exponent) in
            mantissas.chunks_exact_mut(S::LANES).zip(exponents.chunks_exact(S::LANES))
        {
            let w = (simd.splat(1.0) - lag.abs() * triangle.recip()).max(simd.splat(1e-17));
            let own = simd.load(mantissa) * w;
            (own / (simd.splat(2.0) - own.scale(simd.load(exponent).max(simd.splat(FARTHEST)))))
                .store(mantissa);
            lag = lag + 2.0 * S::LANES as f64;
        }
    }
    size
}

struct Forward<'a, 'b> {
    pass: &'a mut Soft<'b>,
    diagonals: Range<usize>,
    records: bool,
}

impl Routine for Forward<'_, '_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        let Soft { pair, cx, corridor, mantissas, exponents, cells, shares, .. } = self.pass;
        let (mut pace, mut shares) = (Pace::new(cx), shares.chunks_exact_mut(3 * S::LANES));
        for diagonal in self.diagonals {
            let rows = rows_on(*corridor, diagonal);
            let size = weigh(simd, pair, diagonal, rows.clone(), cells);
            pair.require_numbers(&cells[0][..rows.len()])?;
            let (above, level) =
                (rows.start..rows.start + size, rows.start + 1..rows.start + 1 + size);
            let ([before, last, next], [before_power, last_power, next_power]) =
                (&mut *mantissas, &mut *exponents);
            let sums = [
                &before[above.clone()],
                &last[above.clone()],
                &last[level.clone()],
                &cells[0][..size],
            ];
            let powers = [
                &before_power[above.clone()],
                &last_power[above],
                &last_power[level.clone()],
                &cells[1][..size],
            ];
            let (out, out_power) = (&mut next[level.clone()], &mut next_power[level]);
            for k in (0..size / S::LANES).map(|k| k * S::LANES) {
                macro_rules! at {
                    ($values:expr) => {
                        simd.load(&$values[k..k + S::LANES])
                    };
                }
                // Lanes beyond the last cell may have no path, and must not make NaN.
                let top = at!(powers[0])
                    .max(at!(powers[1]))
                    .max(at!(powers[2]))
                    .max(simd.splat(f64::MIN));
                macro_rules! part {
                    ($side:literal) => {
                        at!(sums[$side]).scale((at!(powers[$side]) - top).max(simd.splat(FARTHEST)))
                    };
                }
                let (corner, up, left) = (part!(0), part!(1), part!(2));
                let sum = corner + (up + left);
                let (mantissa, carry) = split(sum * at!(sums[3]));
                mantissa.store(&mut out[k..k + S::LANES]);
                (top + at!(powers[3]) + carry).store(&mut out_power[k..k + S::LANES]);
                if self.records
                    && let Some(shares) = shares.next()
                {
                    let inverse = simd.splat(1.0) / sum;
                    (corner * inverse).store(shares);
                    (up * inverse).store(&mut shares[S::LANES..]);
                    (left * inverse).store(&mut shares[2 * S::LANES..]);
                }
            }
            for edge in [rows.start, rows.end + 1] {
                (next[edge], next_power[edge]) = (1.0, f64::NEG_INFINITY);
            }
            for arrays in [&mut *mantissas, &mut *exponents] {
                arrays.swap(0, 1);
                arrays.swap(1, 2);
            }
            pace.spend(rows.len())?;
        }
        Ok(())
    }
}

struct Backward<'a, 'b> {
    pass: &'a mut Soft<'b>,
    diagonals: Range<usize>,
}

impl Routine for Backward<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Soft { pair, corridor, cells, shares, flows, visits, sink, .. } = self.pass;
        let size_of = |own: usize| rows_on(*corridor, own).len().next_multiple_of(S::LANES);
        let mut shares = &shares[..3 * self.diagonals.clone().map(size_of).sum::<usize>()];
        for diagonal in self.diagonals.rev() {
            let (rows, size, own) = (rows_on(*corridor, diagonal), size_of(diagonal), shares);
            shares = &own[..own.len() - 3 * size];
            let (places, visits) = (rows.start..rows.start + size + 1, &mut visits[..size]);
            let [left, up, _, corner] = &mut *flows;
            let (left, up, corner) =
                (&mut left[places.clone()], &mut up[places.clone()], &mut corner[places]);
            for (k, shares) in own[shares.len()..].chunks_exact(3 * S::LANES).enumerate() {
                let k = k * S::LANES;
                let sum =
                    simd.load(&left[k..]) + simd.load(&up[k + 1..]) + simd.load(&corner[k + 1..]);
                let sum = sum
                    .lt(simd.splat(NEGLIGIBLE))
                    .select(simd.splat(0.0), sum.min(simd.splat(1.0)));
                sum.store(&mut visits[k..]);
                (sum * simd.load(shares)).store(&mut corner[k..]);
                (sum * simd.load(&shares[S::LANES..])).store(&mut up[k..]);
                (sum * simd.load(&shares[2 * S::LANES..])).store(&mut left[k..]);
            }
            (up[rows.len()], corner[rows.len()]) = (0.0, 0.0);
            visits[rows.len()..].fill(0.0);
            flows.swap(2, 3);
            match sink {
                Sink::Weights(table) => {
                    let (stride, table) = (table.columns() - 1, table.as_mut_slice());
                    for (i, visit) in rows.zip(&*visits).filter(|(_, visit)| **visit > 0.0) {
                        table[i * stride + diagonal] = *visit;
                    }
                }
                Sink::Listed(pairs) => {
                    pairs.extend(rows.zip(&*visits).map(|(i, visit)| (i, diagonal - i, *visit)));
                }
                Sink::Slopes(_) if rows.is_empty() => {}
                Sink::Slopes(sums) => add_slopes(simd, pair, (diagonal, rows), visits, cells, sums),
            }
        }
    }
}

/// Adds the slope of each cell's cost, times its probability.
#[inline(always)]
fn add_slopes<S: Simd>(
    simd: S,
    pair: &Pair<'_>,
    (diagonal, rows): (usize, Range<usize>),
    visits: &mut [f64],
    cells: &mut [Vec<f64>; 2],
    [of_x, of_y]: &mut [Matrix; 2],
) {
    // Each probability becomes the factor of x − y.
    match pair.step {
        Step::Ground { ground, .. } if ground.is_squared() => {
            visits.iter_mut().for_each(|own| *own *= 2.0)
        }
        Step::Ground { .. } => {
            pair.costs(simd, diagonal, rows.clone(), &mut cells[0][..visits.len()]);
            for (own, distance) in visits.iter_mut().zip(&cells[0]) {
                *own = if *distance > 0.0 { *own / distance } else { 0.0 };
            }
        }
        Step::Gak { sigma, .. } => {
            // The cost is u + ln(2 − e^−u), whose derivative by u is 1 + the cell's weight.
            weigh(simd, pair, diagonal, rows.clone(), cells);
            for (k, own) in visits.chunks_exact_mut(S::LANES).enumerate() {
                let power = simd.load(&cells[1][k * S::LANES..]).max(simd.splat(FARTHEST));
                let weight = simd.load(&cells[0][k * S::LANES..]).scale(power);
                (simd.load(own) * (weight + 1.0) * (sigma * sigma).recip()).store(own);
            }
        }
    }
    for channel in 0..pair.x.columns() {
        let differences = pair.differences(simd, channel, (diagonal, rows.start));
        let of_x = of_x.row_mut(channel)[rows.start..].chunks_exact_mut(S::LANES);
        let of_y = of_y.row_mut(channel)[pair.place_in_y(diagonal, rows.start)..]
            .chunks_exact_mut(S::LANES);
        for (k, (factor, (of_x, of_y))) in
            visits.chunks_exact(S::LANES).zip(of_x.zip(of_y)).enumerate()
        {
            let slope = simd.load(factor) * differences.at(k * S::LANES);
            (simd.load(of_x) + slope).store(of_x);
            (simd.load(of_y) - slope).store(of_y);
        }
    }
}
