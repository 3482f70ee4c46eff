//! The probability that a random path visits each cell, by the forward-backward algorithm (for
//! soft-DTW, Cuturi and Blondel 2017).
//!
//! The forward pass sums the weights of the paths to each cell: as plain numbers or, if those leave
//! their range, with an exponent for each. It records which share of each sum came from which
//! neighbour. The backward pass sends a probability of 1 from the last cell along those shares, which
//! always add up to 1.

use std::f64::consts::LN_2;
use std::ops::Range;

use sch_base::resources::budget::reserve;
use sch_base::simd::{Arithmetic, Isa, Routine, Several, Simd};
use sch_base::{Context, Matrix, Result, invalid_data};

use super::linear::{self, Linear};
use super::pair::{ABREAST, PADDING, Pair, Step};
use super::sums::Sums;
use super::wide::{NEGLIGIBLE_POWER, Wide, weigh};
use super::{LEAST_BLOCK, ONE_BLOCK, Pass, checkpoint_size, forward_and_backward, rows_on, widest};
use crate::fast::Corridor;
use crate::gradient::Gradient;
use crate::mapping::{ExpectedMapping, table_of_weights};

/// A lower probability is taken for 0. That narrows the backward pass, and keeps subnormal numbers away.
const NEGLIGIBLE: f64 = 1e-30;
/// The weights are held as a list if the table has over this many times the cells of the band.
const NARROW_BAND: f64 = 6.0;
/// A larger `cost/T` comes from an overflow.
const LARGEST_LOGARITHM: f64 = 1e300;

pub(in crate::series) fn expected_path(
    isa: Isa,
    pair: &Pair<'_>,
    cx: &Context,
) -> Result<ExpectedMapping> {
    let (n, m) = pair.corridor.lengths;
    let cells = pair.corridor.cells();
    if NARROW_BAND * cells < n as f64 * m as f64 {
        reserve(cx, 3.0 * cells + scratch(pair), "the weights within the band", "narrow it")?;
        let mut pairs = Vec::with_capacity(cells as usize);
        let cost = sum_paths(isa, pair, Sink::Listed(&mut pairs), cx)?;
        return ExpectedMapping::of_pairs(cost, (n, m), pairs);
    }
    let mut table = table_of_weights((n, m), scratch(pair), cx)?;
    let cost = sum_paths(isa, pair, Sink::Weights(&mut table), cx)?;
    ExpectedMapping::of_table(cost, table)
}

/// The gradient, without a table of weights. The ground must not be a custom one.
pub(in crate::series) fn soft_gradient(
    isa: Isa,
    pair: &Pair<'_>,
    cx: &Context,
) -> Result<Gradient> {
    reserve(cx, scratch(pair), "the gradient", "take a band")?;
    let (n, m) = pair.corridor.lengths;
    let channels = pair.x.columns();
    let mut sums = [Matrix::zeros(channels, n + PADDING)?, Matrix::zeros(channels, m + PADDING)?];
    let value = sum_paths(isa, pair, Sink::Slopes(&mut sums), cx)?;
    let slopes = [
        Matrix::from_fn(n, channels, |i, channel| sums[0][(channel, i)]),
        Matrix::from_fn(m, channels, |j, channel| sums[1][(channel, m - 1 - j)]),
    ];
    Ok(Gradient { value, slopes })
}

/// The numbers that the two passes hold.
fn scratch(pair: &Pair<'_>) -> f64 {
    let corridor = pair.corridor;
    let (n, m) = pair.corridor.lengths;
    let block = corridor.cells().min(ONE_BLOCK.max((LEAST_BLOCK * widest(corridor)) as f64));
    checkpoint_size(corridor, 4) + 4.0 * block + (14 + 3 * pair.x.columns()) as f64 * (n + m) as f64
}

/// Runs both passes, with linear sums or else with wide ones, and returns the cost.
fn sum_paths(isa: Isa, pair: &Pair<'_>, mut sink: Sink<'_>, cx: &Context) -> Result<f64> {
    let n = pair.x.rows();
    let mut logarithm = None;
    // An attempt is the least result that linear sums may have, or `None` for wide sums.
    let attempts: &[Option<f64>] = match linear::least_result(pair) {
        Some(least) => &[Some(least), None],
        None => &[None],
    };
    for &least in attempts {
        let (start, empty) =
            if least.is_some() { (linear::START, linear::FLOOR) } else { (1.0, 1.0) };
        let sums = Sums::new(pair, start, empty, cx);
        let zeros = || vec![0.0; n + PADDING];
        let flows = std::array::from_fn(|_| zeros());
        let visits = zeros();
        let mut pass = Soft { isa, sums, least, flows, visits, logarithm: None, sink: &mut sink };
        // All the paths flow into the last cell.
        pass.flows[0][n - 1] = 1.0;
        forward_and_backward(&mut pass, pair.diagonals(), cx)?;
        if !pass.is_out_of_range() {
            logarithm = pass.logarithm;
            break;
        }
    }
    let temperature =
        if let Step::Ground { temperature, .. } = pair.step { temperature } else { 1.0 };
    match logarithm.map(|logarithm| 0.0 - temperature * logarithm) {
        Some(cost) if cost.abs() < LARGEST_LOGARITHM * temperature => Ok(cost),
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

struct Soft<'a, 'b> {
    isa: Isa,
    sums: Sums<'a>,
    /// If the sums are linear, the least last one that can be trusted.
    least: Option<f64>,
    /// By row, the probabilities that go left, up and diagonally from the antidiagonal that was visited
    /// last, and diagonally from the one before it.
    flows: [Vec<f64>; 4],
    visits: Vec<f64>,
    /// The logarithm of the sum over all the paths, or NaN if it is out of range.
    logarithm: Option<f64>,
    sink: &'a mut Sink<'b>,
}

impl Soft<'_, '_> {
    fn is_out_of_range(&self) -> bool {
        self.logarithm.is_some_and(f64::is_nan)
    }

    fn logarithm_of_last(&self) -> f64 {
        let Sums { pair, mantissas, exponents, .. } = &self.sums;
        let last = mantissas[1][pair.x.rows()];
        let power = exponents[1][pair.x.rows()];
        match self.least {
            None => last.ln() + LN_2 * power,
            Some(least) if last >= least => linear::logarithm(pair, last),
            Some(_) => f64::NAN,
        }
    }
}

impl Pass for Soft<'_, '_> {
    const BLOCK: f64 = (1 << 14) as f64;

    fn corridor(&self) -> Corridor {
        self.sums.corridor
    }

    fn state(&mut self) -> Vec<&mut Vec<f64>> {
        let Sums { mantissas, exponents, .. } = &mut self.sums;
        let exponents = exponents.iter_mut().take(if self.least.is_some() { 0 } else { 2 });
        mantissas.iter_mut().take(2).chain(exponents).collect()
    }

    fn forward(&mut self, diagonals: Range<usize>, records: bool) -> Result<()> {
        if self.is_out_of_range() {
            return Ok(());
        }
        let registers = |diagonal: usize| {
            rows_on(self.sums.corridor, diagonal).len().next_multiple_of(ABREAST * self.isa.lanes())
        };
        let size = if records { 3 * diagonals.clone().map(registers).sum::<usize>() } else { 0 };
        self.sums.shares.resize(size, 0.0);
        match self.least {
            Some(_) => self.isa.run(Linear { sums: &mut self.sums, diagonals }),
            None => self.isa.run(Wide { sums: &mut self.sums, diagonals }),
        }
    }

    fn backward(&mut self, diagonals: Range<usize>) {
        self.logarithm = self.logarithm.or_else(|| Some(self.logarithm_of_last()));
        if self.is_out_of_range() {
            return;
        }
        self.isa.run(Backward { pass: self, diagonals: diagonals.clone() });
        // No path that is left goes beyond the last row or column from which something flows.
        let mut lengths = (0, 0);
        for (flows, diagonal) in self.flows.iter().zip([0, 0, 0, 1].map(|k| diagonals.start + k)) {
            for i in rows_on(self.sums.corridor, diagonal).filter(|&i| flows[i] > 0.0) {
                lengths = (lengths.0.max(i + 1), lengths.1.max(diagonal - i + 1));
            }
        }
        if lengths != (0, 0) {
            self.sums.corridor.lengths = lengths;
        }
    }
}

struct Backward<'a, 'b, 'c> {
    pass: &'a mut Soft<'b, 'c>,
    diagonals: Range<usize>,
}

impl Routine for Backward<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        self.sweep(Several::<S, ABREAST>(simd));
    }
}

impl Backward<'_, '_, '_> {
    #[inline(always)]
    fn sweep<S: Arithmetic>(self, simd: S) {
        let Soft { sums: Sums { pair, corridor, cells, shares, .. }, flows, visits, sink, .. } =
            self.pass;
        let size_of =
            |diagonal: usize| rows_on(*corridor, diagonal).len().next_multiple_of(S::LANES);
        let mut shares = &shares[..3 * self.diagonals.clone().map(size_of).sum::<usize>()];
        for diagonal in self.diagonals.rev() {
            let rows = rows_on(*corridor, diagonal);
            let size = size_of(diagonal);
            let unread = shares;
            shares = &unread[..unread.len() - 3 * size];
            let places = rows.start..rows.start + size + 1;
            let visits = &mut visits[..size];
            let [left, up, _, corner] = &mut *flows;
            let (left, up, corner) =
                (&mut left[places.clone()], &mut up[places.clone()], &mut corner[places]);
            for (k, shares) in unread[shares.len()..].chunks_exact(3 * S::LANES).enumerate() {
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
            up[rows.len()] = 0.0;
            corner[rows.len()] = 0.0;
            flows.swap(2, 3);
            match sink {
                Sink::Weights(table) => {
                    let stride = table.columns() - 1;
                    let table = table.as_mut_slice();
                    let cells = table
                        .iter_mut()
                        .skip(rows.start * stride + diagonal)
                        .step_by(stride.max(1));
                    for (cell, visit) in cells.zip(&visits[..rows.len()]) {
                        *cell = *visit;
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
fn add_slopes<S: Arithmetic>(
    simd: S,
    pair: &Pair<'_>,
    (diagonal, rows): (usize, Range<usize>),
    visits: &mut [f64],
    cells: &mut [Vec<f64>; 2],
    [of_x, of_y]: &mut [Matrix; 2],
) {
    visits[rows.len()..].fill(0.0);
    // Each probability becomes the factor of x − y.
    match pair.step {
        Step::Ground { ground, .. } if ground.is_squared() => {
            for visit in visits.iter_mut() {
                *visit *= 2.0;
            }
        }
        Step::Ground { .. } => {
            pair.costs(simd, diagonal, rows.clone(), &mut cells[0][..visits.len()]);
            for (visit, distance) in visits.iter_mut().zip(&cells[0]) {
                *visit = if *distance > 0.0 { *visit / distance } else { 0.0 };
            }
        }
        Step::Gak { sigma, .. } => {
            // The cost is u + ln(2 − e^−u), whose derivative by u is 1 + the cell's weight.
            weigh(simd, pair, diagonal, rows.clone(), cells);
            for (k, visit) in visits.chunks_exact_mut(S::LANES).enumerate() {
                let power = simd.load(&cells[1][k * S::LANES..]).max(simd.splat(NEGLIGIBLE_POWER));
                let weight = simd.load(&cells[0][k * S::LANES..]).scale(power);
                (simd.load(visit) * (weight + 1.0) * (sigma * sigma).recip()).store(visit);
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
