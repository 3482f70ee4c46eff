//! Whether objects that agree in some column are repeated samples, and so are not independent.
//!
//! It is a permutation test of the sum of squares between the column's levels, in the residuals of a design.

use sch_base::resources::budget::reserve;
use sch_base::tiles::SomeColumns;
use sch_base::tiles::evaluate::{listed_rows, square_size, symmetric};
use sch_base::{Context, Matrix, Pairwise, Result, invalid_data};
use sch_core::internal::Basis;

use crate::cells::{count, is_constant_in, members, numbered};
use crate::design::{Design, GroupMeans};
use crate::sampling::{Sampling, Scheme, Shuffles, Symmetry};
use crate::terms::Products;

/// Of more objects, the test takes about so many. Repeated samples show long before that.
const MOST_OBJECTS: usize = 500;
/// It then takes at most so many objects of a level, unless the levels are too few to fill the sample.
const MOST_OF_A_LEVEL: usize = 5;
const PERMUTATIONS: usize = 999;
/// A shuffle that does as well as the levels themselves to within this share of the total is a tie.
const TIE: f64 = 1e-9;

/// How much closer objects are if they share a level of some column, such as their subject, once a design has
/// been fitted.
///
/// ```
/// use sch_classify::{Context, Matrix, PointSpace, Resemblance, Sampling, VectorMeasure};
///
/// let cx = Context::new();
/// let subjects = Vec::from_iter((0..12).map(|i| i / 2));
/// let line = Matrix::from_fn(12, 1, |i, _| (10 * subjects[i] + i % 2) as f64);
/// let space = PointSpace::new(line, &VectorMeasure::Euclidean, &cx)?;
/// assert!(Resemblance::test(&space, &subjects, &[], &Sampling::new(), 0, &cx)?.p() < 0.01);
/// # Ok::<(), sch_classify::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resemblance {
    p: f64,
    strength: f64,
}

impl Resemblance {
    /// Fits the `designs` and the strata of the `sampling`, and tests the sum of squares of the residuals between
    /// the `levels`. It shuffles them among the objects that agree in the designs' factors, so that unequal
    /// spreads do not count. A factor that tells the levels apart by itself is not fitted.
    ///
    /// # Errors
    /// If the levels, the designs or the sampling do not match the objects, or the work is beyond a budget.
    pub fn test(
        source: &dyn Pairwise,
        levels: &[usize],
        designs: &[&Design],
        sampling: &Sampling,
        seed: u64,
        cx: &Context,
    ) -> Result<Self> {
        let n = square_size(source)?;
        if levels.len() != n {
            return Err(invalid_data!("there are {} levels for {n} objects", levels.len()));
        }
        sampling.require_objects(n)?;
        for design in designs {
            design.require_objects(n)?;
        }
        let levels = numbered(levels);
        let blocks = blocks_of(&levels, designs, sampling);
        let chosen = sample(&levels, &blocks);
        let size = chosen.len();
        reserve(cx, 5.0 * (size * size) as f64, "looking for repeated samples", "")?;

        let roots = vec![1.0; size];
        let products = Products::of_squared(squared_among(source, &chosen, cx)?, &roots);
        let strata = members(&sampling.select(&chosen).block_of_each(size));
        let strata = GroupMeans { groups: &strata, roots: &roots };
        let mut basis = Basis::default();
        for design in designs {
            let of_chosen = design.select(&chosen);
            for term in &design.formula.terms {
                if !design.is_finer_factor(term, &levels) {
                    of_chosen.extend_basis(&mut basis, term, strata, cx)?;
                }
            }
        }
        let residual = products.residual(&strata, Some(&basis.rows_since(0, size)?), cx)?;

        let levels = numbered(chosen.iter().map(|&i| levels[i]));
        let blocks = members(&numbered(chosen.iter().map(|&i| blocks[i])));
        let scheme = Scheme::of_objects(blocks);
        let symmetry = Symmetry { cells: &levels, are_labels: true };
        let shuffles = Shuffles::new(&scheme, symmetry, PERMUTATIONS, seed, cx)?;
        let between_levels = |order: Vec<usize>| {
            let shuffled = Vec::from_iter(order.into_iter().map(|i| levels[i]));
            residual.between(&GroupMeans { groups: &members(&shuffled), roots: &roots })
        };
        let observed = between_levels(shuffles.identity());
        let by_chance =
            Vec::from_iter((0..shuffles.len()).map(|k| between_levels(shuffles.order(k))));

        let tie = TIE * products.total();
        let hits = by_chance.iter().filter(|squares| **squares >= observed - tie).count();
        let mean = by_chance.iter().sum::<f64>() / by_chance.len() as f64;
        let variance = by_chance.iter().map(|squares| (squares - mean).powi(2)).sum::<f64>()
            / by_chance.len() as f64;
        Ok(Self {
            p: shuffles.significance(hits, hits).p(),
            strength: (observed - mean) / variance.sqrt().max(tie).max(f64::MIN_POSITIVE),
        })
    }

    /// The `p` by permutation.
    pub fn p(&self) -> f64 {
        self.p
    }

    /// By how many standard deviations the levels beat their shuffles. It ranks columns that all have the least `p`.
    pub fn strength(&self) -> f64 {
        self.strength
    }
}

fn squared_among(source: &dyn Pairwise, chosen: &[usize], cx: &Context) -> Result<Matrix> {
    let size = chosen.len();
    // Scattered objects make small tiles, so the whole matrix is quicker unless it is much larger.
    if source.objects() <= 2 * size {
        let all = symmetric(source, cx)?;
        return Ok(Matrix::from_fn(size, size, |i, j| all[(chosen[i], chosen[j])]));
    }
    listed_rows(&SomeColumns { source, columns: chosen }, chosen, cx)
}

/// Each object's combination of the strata and factors that are made of whole levels.
fn blocks_of(levels: &[usize], designs: &[&Design], sampling: &Sampling) -> Vec<usize> {
    let mut partitions = Vec::from_iter(sampling.strata().map(<[usize]>::to_vec));
    for (design, term) in designs.iter().flat_map(|design| design.terms()) {
        if !design.is_finer_factor(term, levels) {
            partitions.push(design.levels(term));
        }
    }
    let mut blocks = vec![0; levels.len()];
    for cells in partitions.iter().filter(|cells| is_constant_in(levels, cells)) {
        blocks = numbered(blocks.into_iter().zip(cells));
    }
    blocks
}

/// All the objects if they are few. Else some objects of each of some levels, taken block by block so that they
/// have others to trade places with.
fn sample(levels: &[usize], blocks: &[usize]) -> Vec<usize> {
    if levels.len() <= MOST_OBJECTS {
        return (0..levels.len()).collect();
    }
    let most_of_a_level = MOST_OF_A_LEVEL.max(MOST_OBJECTS / count(levels));
    let mut by_level = members(levels);
    by_level.sort_by_key(|objects| (objects.len() == 1, blocks[objects[0]]));
    let spread_out = |objects: &Vec<usize>| {
        let taken = most_of_a_level.min(objects.len());
        Vec::from_iter((0..taken).map(|k| objects[k * objects.len() / taken]))
    };
    let mut chosen = Vec::from_iter(by_level.iter().flat_map(spread_out).take(MOST_OBJECTS));
    chosen.sort_unstable();
    chosen
}
