//! Whether two sets of distances between the same objects go together: Mantel's test, and that of the RV coefficient.
//!
//! Pearson's and Spearman's coefficients correlate the two sides' distances, and RV their scalar products. Once each
//! side's [`entries`] are centred, all three are sums of products over the pairs. The test shuffles the objects of the
//! second side, rows and columns together, and counts the sums that reach the observed ones. A [`screen`] decides most
//! shuffles, and the [`exact`] sums the others. With units the test is on the mean distances between the [`units`].

mod entries;
mod exact;
mod screen;
mod units;

use std::borrow::Cow;

use entries::{Centring, Entries};
use exact::Coefficients;
use sch_base::buffers::Buffers;
use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel;
use sch_base::simd::Isa;
use sch_base::tiles::evaluate::{square_size, symmetric};
use sch_base::{Context, Error, Matrix, Pairwise, Result, invalid_data, invalid_parameter};
use screen::Screen;

use crate::cells::count;
use crate::sampling::{
    Sampling, Scheme, Shuffles, Significance, Symmetry, in_rounds, moved_sums, unmoved_sums,
};

/// A shuffle whose coefficient is within this of the observed one is a tie.
const TIE: f64 = 1e-11;
/// The `n × n` matrices that are in memory while both sides are ranked.
const MATRICES: f64 = 6.5;
/// What errors call the two sides.
const SIDES: [&str; 2] = ["first", "second"];

/// Mantel's test, and that of the RV coefficient. [`Relate::test`] makes a [`Relation`].
///
/// RV is `trace(B₁B₂)/(‖B₁‖‖B₂‖)` for the two matrices of scalar products. If both sides are Euclidean
/// distances under `power:0.5`, it is the squared distance correlation, and under `gaussian` the
/// normalised HSIC. Those two detect any dependence.
///
/// ```
/// use sch_classify::{Context, Matrix, PointSpace, Relate, Transform, VectorMeasure};
///
/// let cx = Context::new();
/// let line = Matrix::from_fn(41, 1, |i, _| i as f64 - 20.0);
/// let squares = Matrix::from_fn(41, 1, |i, _| line[(i, 0)].powi(2));
/// let line = PointSpace::new(line, &VectorMeasure::Euclidean, &cx)?;
/// let squares = PointSpace::new(squares, &VectorMeasure::Euclidean, &cx)?;
/// // The two are uncorrelated, but not independent.
/// assert!(Relate::new().test(&line, &squares, &cx)?.rv() < 1e-12);
/// let root = Transform::power(0.5)?;
/// assert!(Relate::new().test(&root.of(line), &root.of(squares), &cx)?.rv_p() < 0.05);
/// # Ok::<(), sch_classify::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Relate {
    permutations: usize,
    seed: u64,
    sampling: Sampling,
}

/// How two sets of distances go together. Each `p` is one-sided: the share of the shuffles, counting the
/// objects' own order, whose coefficient is at least as large.
#[derive(Clone, Debug, PartialEq)]
pub struct Relation {
    /// Pearson's, Spearman's and RV, here and below.
    coefficients: [f64; 3],
    significances: [Significance; 3],
    moves_units: bool,
}

impl Relation {
    /// Pearson's correlation of the distances `d`.
    pub fn pearson(&self) -> f64 {
        self.coefficients[0]
    }

    /// The `p` of that: Mantel's test.
    pub fn pearson_p(&self) -> f64 {
        self.significances[0].p()
    }

    /// Spearman's correlation of the distances. Those that agree to ten digits tie, so that rounding ranks
    /// none.
    pub fn spearman(&self) -> f64 {
        self.coefficients[1]
    }

    /// The `p` of that.
    pub fn spearman_p(&self) -> f64 {
        self.significances[1].p()
    }

    /// The RV coefficient.
    pub fn rv(&self) -> f64 {
        self.coefficients[2]
    }

    /// The `p` of that.
    pub fn rv_p(&self) -> f64 {
        self.significances[2].p()
    }

    /// The number of distinct shuffles, if the tests went through all of them.
    pub fn exact_shuffles(&self) -> Option<f64> {
        let significance = &self.significances[0];
        significance.is_exact().then(|| significance.distinct_shuffles())
    }

    /// Whether whole units were shuffled.
    pub fn moves_units(&self) -> bool {
        self.moves_units
    }
}

impl Relate {
    /// The tests with 999 permutations, and the seed 0.
    pub fn new() -> Self {
        Self { permutations: 999, seed: 0, sampling: Sampling::new() }
    }

    /// Sets the number of permutations. No `p` is below `1/(permutations + 1)`.
    pub fn permutations(self, permutations: usize) -> Self {
        Self { permutations, ..self }
    }

    /// Seeds the permutations.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Keeps the shuffles within strata, or shuffles whole units.
    ///
    /// With units, the coefficients stay those of the objects, and the tests are those of the mean distances
    /// between the units. If one side differs no more between the units than within them, it can only be related
    /// to the other within them, and is shuffled there.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Relates two sources, which must have the same objects in the same order.
    ///
    /// # Errors
    /// If their sizes differ or are below 3, all the distances of one are equal, there is no
    /// permutation, the sampling leaves nothing to shuffle, or the work is beyond a budget.
    pub fn test(
        &self,
        first: &dyn Pairwise,
        second: &dyn Pairwise,
        cx: &Context,
    ) -> Result<Relation> {
        let n = square_size(first)?;
        let second_size = square_size(second)?;
        if n != second_size || n < 3 {
            return Err(invalid_data!(
                "relating needs the same three or more objects on both sides, not {n} and {second_size}"
            ));
        }
        self.sampling.require_objects(n)?;
        let cells = (n * n) as f64;
        let what = format_args!("relating {n} objects");
        let of_units = self.sampling.units().map_or(0.0, |units| (count(units) as f64).powi(2));
        let peak = MATRICES * cells + 2.0 * of_units;
        reserve(cx, peak, what, "take a sample")?;
        afford(cx, 8.0 * cells * self.permutations as f64, what, "take fewer permutations")?;

        let ranking = &sharing(cx, peak, 0.0);
        let squared = [in_memory(first, ranking)?, in_memory(second, ranking)?];
        let between_units =
            Vec::from_iter(squared.iter().filter_map(|side| units::between(side, &self.sampling)));
        let mut sides = entries_of([&squared[0], &squared[1]], Centring::Ordinary, "", ranking)?;
        drop(squared);
        let coefficients = unmoved_sums(&Coefficients::new(&sides[0], &sides[1]), n, ranking)?;

        let mut observed = coefficients;
        let objects = Vec::from_iter(0..n);
        let moved_units = self.sampling.units().filter(|_| between_units.len() == 2);
        let scheme = match moved_units {
            None => self.sampling.among_objects("the second side", &objects).map_err(unshuffled)?,
            Some(units) => {
                // The objects' entries are given back first, which keeps the peak of memory low.
                sides.clear();
                sides = entries_of_units(between_units, count(units), ranking)?;
                observed =
                    unmoved_sums(&Coefficients::new(&sides[0], &sides[1]), count(units), ranking)?;
                // Each unit is now one object.
                Scheme {
                    units: None,
                    ..self.sampling.among_units("the second side", units, units)?
                }
            }
        };
        let symmetry = Symmetry { cells: &objects[..scheme.unit_count()], are_labels: false };
        let shuffles = Shuffles::new(&scheme, symmetry, self.permutations, self.seed, cx)?;
        let cx = &cx.beside(&sides[0]).beside(&sides[1]);
        let hits = count_hits(&Coefficients::new(&sides[0], &sides[1]), observed, &shuffles, cx)?;
        Ok(Relation {
            coefficients: coefficients.map(|coefficient| coefficient.clamp(-1.0, 1.0)),
            significances: hits.map(|hits| shuffles.significance(hits, hits)),
            moves_units: moved_units.is_some(),
        })
    }
}

impl Default for Relate {
    fn default() -> Self {
        Self::new()
    }
}

/// The squared distances of a source, which are not copied if it stores them.
fn in_memory<'a>(source: &'a dyn Pairwise, cx: &Context) -> Result<Cow<'a, Matrix>> {
    source
        .stored()
        .map_or_else(|| symmetric(source, cx).map(Cow::Owned), |all| Ok(Cow::Borrowed(all)))
}

/// Both sides, from their squared distances. `which` says in an error what those are between.
fn entries_of(
    squared: [&Matrix; 2],
    centring: Centring,
    which: &str,
    cx: &Context,
) -> Result<Vec<Entries>> {
    parallel::map(cx, squared.into_iter().zip(SIDES), |(squared, side)| {
        Entries::new(squared, centring, cx)?.ok_or_else(|| all_equal(which, side))
    })
}

/// Both sides, from the mean squared distances between so many units.
fn entries_of_units(
    between_units: Vec<Matrix>,
    count: usize,
    cx: &Context,
) -> Result<Vec<Entries>> {
    if count < units::FEWEST {
        let error =
            invalid_data!("relating whole units needs at least {}, not {count}", units::FEWEST);
        return Err(error.or("take the units for strata, to relate the objects within them"));
    }
    let means = [&between_units[0], &between_units[1]];
    entries_of(means, Centring::WithoutDiagonal, " between the units", cx)
}

/// Each object is a cell of its own here, so this is all that can keep them in place.
fn unshuffled(_: Error) -> Error {
    invalid_parameter!("each object is alone in its stratum or unit, so none can be shuffled")
        .or("choose other strata or units")
}

fn all_equal(which: &str, side: &str) -> Error {
    invalid_data!(
        "all the distances{which} of the {side} side are equal, so they correlate with nothing"
    )
}

/// For each coefficient, the number of shuffles that reach the observed one.
fn count_hits(
    exact: &Coefficients<'_>,
    observed: [f64; 3],
    shuffles: &Shuffles,
    cx: &Context,
) -> Result<[usize; 3]> {
    let isa = Isa::detect();
    let screen = cx.count(Screen::new(exact.fixed, exact.moved, &sharing(cx, 0.0, 0.0))?);
    let errors = screen.errors();
    let least = observed.map(|coefficient| coefficient - TIE);
    let mut hits = [0; 3];
    let mut count = |coefficients: [f64; 3]| {
        for k in 0..3 {
            hits[k] += usize::from(coefficients[k] >= least[k]);
        }
    };
    in_rounds(shuffles, exact.fixed.size(), cx, &mut |orders, task| {
        let cx = task.context();
        let mut close = Vec::new();
        let sums = moved_sums(&*screen, orders, isa, cx, &|done| task.advance(done))?;
        for (sums, moves) in sums.into_iter().zip(orders) {
            let rough = screen.coefficients(sums, moves);
            if (0..3).all(|k| (rough[k] - least[k]).abs() > errors[k] + TIE) {
                count(rough);
            } else {
                close.push(moves.clone());
            }
        }
        moved_sums(exact, &close, isa, cx, &|_| Ok(()))?.into_iter().for_each(&mut count);
        Ok(())
    })?;
    Ok(hits)
}
