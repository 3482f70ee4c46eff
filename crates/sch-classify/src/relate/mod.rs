//! Whether two sets of distances between the same objects go together: Mantel's test, and that of the RV coefficient.
//!
//! Pearson's and Spearman's coefficients correlate the two sides' distances, and RV their scalar products. Once each
//! side's [`entries`] are centred and have length 1, all three are sums of products over the pairs. The test
//! shuffles the objects of the second side, rows and columns together, and counts the sums that reach the observed
//! ones. With units it does so on the mean distances between the [`units`].

mod entries;
mod units;

use entries::{Entries, Entry};
use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::tiles::evaluate::{square_size, symmetric};
use sch_base::{Context, Error, Matrix, Pairwise, Result, invalid_data, invalid_parameter};

use crate::cells::count;
use crate::sampling::{Sampling, Scheme, Shuffles, Significance, Symmetry};

/// A shuffle whose coefficient is within this of the observed one is a tie.
const TIE: f64 = 1e-11;
/// The shuffles that go through the first side's rows together.
const BATCH: usize = 16;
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
        reserve(cx, 6.5 * cells + 2.0 * of_units, what, "take a sample")?;
        afford(cx, 8.0 * cells * self.permutations as f64, what, "take fewer permutations")?;

        let mut sides = Vec::new();
        let mut between_units = Vec::new();
        for (source, name) in [first, second].into_iter().zip(SIDES) {
            let squared = symmetric(source, cx)?;
            between_units.extend(units::between(&squared, &self.sampling));
            sides.push(Entries::of_objects(squared, cx)?.ok_or_else(|| all_equal("", name))?);
        }
        let coefficients = sides[0].coefficients(&sides[1]);

        let objects = Vec::from_iter(0..n);
        let moved_units = self.sampling.units().filter(|_| between_units.len() == 2);
        let scheme = match moved_units {
            None => self.sampling.among_objects("the second side", &objects).map_err(unshuffled)?,
            Some(units) => {
                // The objects' entries are given back first, which keeps the peak of memory low.
                sides.clear();
                sides = entries_of_units(between_units, count(units), cx)?;
                // Each unit is now one object.
                Scheme {
                    units: None,
                    ..self.sampling.among_units("the second side", units, units)?
                }
            }
        };
        let symmetry = Symmetry { cells: &objects[..scheme.unit_count()], are_labels: false };
        let shuffles = Shuffles::new(&scheme, symmetry, self.permutations, self.seed, cx)?;
        let moved = sides.remove(1).into_square();
        let hits = count_hits(&sides[0], &moved, &shuffles, cx)?;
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
    let mut sides = Vec::new();
    for (means, name) in between_units.into_iter().zip(SIDES) {
        let entries = Entries::of_units(means, cx)?;
        sides.push(entries.ok_or_else(|| all_equal(" between the units", name))?);
    }
    Ok(sides)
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

/// For each coefficient, the number of shuffles of the `moved` side that reach it.
fn count_hits(
    fixed: &Entries,
    moved: &[Entry],
    shuffles: &Shuffles,
    cx: &Context,
) -> Result<[usize; 3]> {
    let n = fixed.size();
    let observed = fixed.shuffled_coefficients(moved, &[shuffles.identity()])[0];
    let cx = &sharing(cx, 4.5 * (n * n) as f64, (BATCH * n) as f64);
    let task = Task::start(cx, "permutations", shuffles.len() as u64)?;
    let batches = parallel::map(cx, blocks(shuffles.len(), BATCH), |numbers| {
        task.advance(numbers.len() as u64)?;
        let orders = Vec::from_iter(numbers.map(|number| shuffles.order(number)));
        let found = fixed.shuffled_coefficients(moved, &orders);
        Ok([0, 1, 2]
            .map(|k| found.iter().filter(|shuffled| shuffled[k] >= observed[k] - TIE).count()))
    })?;
    Ok([0, 1, 2].map(|k| batches.iter().map(|hits| hits[k]).sum()))
}
