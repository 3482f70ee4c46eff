//! Whether two sets of distances between the same objects go together.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::tiles::evaluate::{square_size, symmetric};
use sch_base::vectors::{largest_magnitude, length, scale, unit_scale};
use sch_base::{Context, Matrix, Pairwise, Result, invalid_data, invalid_parameter};
use sch_core::internal::centre;

use crate::design::members;
use crate::sampling::Scheme;

/// A shuffle whose coefficient is within this of the observed one is a tie.
const TIE: f64 = 1e-11;
/// The permutations that go through the first side's rows together.
const BATCH: usize = 16;

/// Mantel's test, and that of the RV coefficient. [`Relate::test`] makes a [`Relation`].
///
/// RV is `trace(B₁B₂)/(‖B₁‖‖B₂‖)` for the two matrices of scalar products. If both sides are Euclidean
/// distances under `power:0.5`, it is the squared distance correlation, and under `gaussian` the
/// normalised HSIC. Those two detect any dependence.
///
/// ```
/// use sch_classify::{Context, Matrix, PointSpace, Relate, Transform, VectorMeasure};
///
/// let (cx, root) = (Context::new(), Transform::power(0.5)?);
/// let line = |power| PointSpace::new(Matrix::from_fn(41, 1, |i, _| (i as f64 - 20.0).powi(power)), &VectorMeasure::Euclidean, &cx);
/// assert!(Relate::new().test(&line(1)?, &line(2)?, &cx)?.rv() < 1e-12);
/// assert!(Relate::new().test(&root.of(line(1)?), &root.of(line(2)?), &cx)?.rv_p() < 0.05);
/// # Ok::<(), sch_classify::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Relate {
    permutations: usize,
    seed: u64,
}

/// How two sets of distances go together. Each `p` is one-sided: the share of the shuffles, counting the
/// objects' own order, whose coefficient is at least as large.
#[derive(Clone, Debug, PartialEq)]
pub struct Relation {
    /// Pearson's, Spearman's and RV, here and below.
    coefficients: [f64; 3],
    p: [f64; 3],
}

impl Relation {
    /// Pearson's correlation of the distances `d`.
    pub fn pearson(&self) -> f64 {
        self.coefficients[0]
    }

    /// The `p` of that: Mantel's test.
    pub fn pearson_p(&self) -> f64 {
        self.p[0]
    }

    /// Spearman's correlation of the distances. As in R and SciPy, only equal numbers tie.
    pub fn spearman(&self) -> f64 {
        self.coefficients[1]
    }

    /// The `p` of that.
    pub fn spearman_p(&self) -> f64 {
        self.p[1]
    }

    /// The RV coefficient.
    pub fn rv(&self) -> f64 {
        self.coefficients[2]
    }

    /// The `p` of that.
    pub fn rv_p(&self) -> f64 {
        self.p[2]
    }
}

impl Relate {
    /// The tests with 999 permutations, and the seed 0.
    pub fn new() -> Self {
        Self { permutations: 999, seed: 0 }
    }

    /// Sets the number of permutations. No `p` is below `1/(permutations + 1)`.
    pub fn permutations(self, permutations: usize) -> Self {
        Self { permutations, ..self }
    }

    /// Seeds the permutations.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Relates two sources, which must have the same objects in the same order.
    ///
    /// # Errors
    /// If their sizes differ or are below 3, all the distances of one are equal, there is no
    /// permutation, or the work is beyond a budget.
    pub fn test(
        &self,
        first: &dyn Pairwise,
        second: &dyn Pairwise,
        cx: &Context,
    ) -> Result<Relation> {
        let (n, other) = (square_size(first)?, square_size(second)?);
        if n != other || n < 3 {
            return Err(invalid_data!(
                "relating needs the same three or more objects on both sides, not {n} and {other}"
            ));
        }
        if self.permutations == 0 {
            return Err(invalid_parameter!("the test needs at least one permutation"));
        }
        let (cells, what) = ((n * n) as f64, format_args!("relating {n} objects"));
        reserve(cx, 6.5 * cells, what, "take a sample")?;
        afford(cx, 8.0 * cells * self.permutations as f64, what, "take fewer permutations")?;
        let fixed = entries(first, "first", cx)?;
        let half = entries(second, "second", cx)?;
        let at = |i: usize, j: usize| half[i.max(j) * (i.max(j) + 1) / 2 + i.min(j)];
        let moved = Vec::from_iter((0..n * n).map(|cell| at(cell / n, cell % n)));
        drop(half);

        let sums = |orders: &[Vec<usize>]| {
            let mut sums = vec![[0.0; 3]; orders.len()];
            for i in 0..n {
                let own = &fixed[i * (i + 1) / 2..][..=i];
                for (sum, order) in sums.iter_mut().zip(orders) {
                    let (row, mut part) = (&moved[order[i] * n..][..n], [0.0; 3]);
                    for (x, &j) in own.iter().zip(order) {
                        (0..3).for_each(|k| part[k] += x[k] * row[j][k]);
                    }
                    (0..3).for_each(|k| sum[k] += part[k]);
                }
            }
            sums
        };
        let (observed, cx) =
            (sums(&[Vec::from_iter(0..n)])[0], &sharing(cx, 4.5 * cells, (BATCH * n) as f64));
        let scheme = Scheme { units: None, blocks: members(&vec![0; n]) };
        let (task, hits) = (
            Task::start(cx, "permutations", self.permutations as u64)?,
            [0; 3].map(AtomicUsize::new),
        );
        parallel::for_each(cx, blocks(self.permutations, BATCH), |numbers| {
            task.advance(numbers.len() as u64)?;
            for shuffled in
                sums(&Vec::from_iter(numbers.map(|number| scheme.draw(self.seed, number))))
            {
                (0..3)
                    .filter(|&k| shuffled[k] >= observed[k] - TIE)
                    .for_each(|k| _ = hits[k].fetch_add(1, Relaxed));
            }
            Ok(())
        })?;
        Ok(Relation {
            coefficients: observed.map(|own| own.clamp(-1.0, 1.0)),
            p: hits.map(|own| (own.into_inner() as f64 + 1.0) / (self.permutations as f64 + 1.0)),
        })
    }
}

impl Default for Relate {
    fn default() -> Self {
        Self::new()
    }
}

/// For each cell of the lower half, its distance, its rank and its scalar product. They are centred and
/// scaled so that each coefficient is the sum of the two sides' products.
fn entries(source: &dyn Pairwise, side: &str, cx: &Context) -> Result<Vec<[f64; 3]>> {
    let mut squared: Matrix = symmetric(source, cx)?;
    let (n, factor) = (squared.rows(), unit_scale(largest_magnitude(squared.as_slice())));
    scale(squared.as_mut_slice(), factor);
    let cells = || (0..n).flat_map(|i| (0..=i).map(move |j| (i, j)));
    let mut pairs = Vec::from_iter(
        cells().zip(0..).filter(|((i, j), _)| i != j).map(|(at, cell)| (squared[at], cell)),
    );
    pairs.sort_unstable_by(|a: &(f64, usize), b| a.0.total_cmp(&b.0));
    let (mut entries, count) = (vec![[0.0; 3]; n * (n + 1) / 2], pairs.len() as f64);
    if pairs[pairs.len() - 1].0 <= pairs[0].0 * (1.0 + TIE) {
        return Err(invalid_data!(
            "all the distances of the {side} side are equal, so they correlate with nothing"
        ));
    }
    let (mean, mut below) = (pairs.iter().map(|(own, _)| own.sqrt()).sum::<f64>() / count, 0);
    for ties in pairs.chunk_by(|a, b| a.0 == b.0) {
        // Twice the mean rank, less its own mean.
        let rank = (2 * below + ties.len()) as f64 - count;
        ties.iter().for_each(|&(own, cell)| entries[cell] = [own.sqrt() - mean, rank, 0.0]);
        below += ties.len();
    }
    centre(&mut squared, &vec![1.0 / n as f64; n], -0.5);
    let size = length(squared.as_slice());
    for (entry, (i, j)) in entries.iter_mut().zip(cells()) {
        entry[2] = squared[(i, j)] / size * if i == j { 1.0 } else { std::f64::consts::SQRT_2 };
    }
    for k in 0..2 {
        let size = entries.iter().map(|entry| entry[k].powi(2)).sum::<f64>().sqrt();
        entries.iter_mut().for_each(|entry| entry[k] /= size);
    }
    Ok(entries)
}
