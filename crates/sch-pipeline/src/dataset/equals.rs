//! Which objects are equal, and how often chance alone would give each of them.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use sch_base::notice::Notice;
use sch_base::resources::parallel;
use sch_base::simd::Isa;
use sch_base::tiles::evaluate::reduce_rows;
use sch_base::{Context, Matrix, Result};
use sch_core::internal::map_rows;

use super::description::evenly;
use super::objects::{Dataset, Objects};

/// The frequencies of the values come from a sample of about so many cells.
const SAMPLED_CELLS: usize = 1 << 18;
/// The sample has at least so many objects, however large they are.
const FEWEST_SAMPLED: usize = 16;
/// A feature with more values is a measurement, which could also have taken those in between.
const MOST_LEVELS: usize = 16;
/// The entries of a row of a matrix whose median gives its scale.
const PROBES: usize = 15;
/// Below this share of that scale, a squared distance is 0 but for rounding.
const NEGLIGIBLE: f64 = 1e-12;
/// Squared distances within this share of each other are one step of a grid.
const SAME_STEP: f64 = 1e-6;

/// The objects, gathered into sets of equal ones.
pub(crate) struct Equals {
    pub sets: Vec<Vec<usize>>,
    /// For a matrix, the squared distance from each set to the nearest other one.
    gaps: Option<Vec<f64>>,
}

impl Equals {
    /// False if a quick look, which needs no order, shows that fewer than `least` objects repeat others.
    pub fn may_be_among(objects: &Objects, least: f64, cx: &Context) -> Result<bool> {
        /// Measurements tell rows apart by their first few.
        const FIRST_FEATURES: usize = 3;
        let Objects::Points(points) = objects else {
            return Ok(objects.are_a_matrix() || have_cells(objects));
        };
        let may_repeat = |width: usize| {
            cx.checkpoint()?;
            Ok(most_repeats(points, width) as f64 >= least)
        };
        let width = points.columns();
        Ok(may_repeat(FIRST_FEATURES.min(width))?
            && (width <= FIRST_FEATURES || may_repeat(width)?))
    }

    /// None if fewer than `least` objects repeat others. `order` is that of [`Objects::sorted_positions`].
    pub fn among(
        objects: &Objects,
        order: &[usize],
        least: f64,
        cx: &Context,
    ) -> Result<Option<Self>> {
        let are_enough = |sets: usize| (order.len() - sets) as f64 >= least;
        let nearest = match objects {
            Objects::Distances(stored) => {
                let rows = Vec::from_iter(0..order.len());
                reduce_rows(stored, &rows, 2, cx, |rows, strip, found| {
                    for (k, place) in found.chunks_mut(2).enumerate() {
                        place.copy_from_slice(&first_equal_and_gap(rows[k], strip.row(k)));
                    }
                    Ok(())
                })?
            }
            Objects::Kernel(kernel) => {
                let values = kernel.values();
                let diagonal = Vec::from_iter((0..order.len()).map(|i| values[(i, i)]));
                let found = map_rows(values, cx, |i, row| {
                    let squared = |(entry, other): (&f64, &f64)| diagonal[i] + other - 2.0 * entry;
                    first_equal_and_gap(i, &Vec::from_iter(row.iter().zip(&diagonal).map(squared)))
                })?;
                Matrix::from_vec(found.len(), 2, found.into_flattened())?
            }
            _ => {
                let runs = Vec::from_iter(order.chunk_by(|&a, &b| are_equal(objects, a, b)));
                let sets = || runs.iter().map(|run| run.to_vec()).collect();
                return Ok(are_enough(runs.len()).then(|| Self { sets: sets(), gaps: None }));
            }
        };
        let mut by_first: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (object, found) in nearest.iter_rows().enumerate() {
            by_first.entry(found[0] as usize).or_default().push(object);
        }
        let sets = Vec::from_iter(by_first.into_values());
        let gaps = sets.iter().map(|set| nearest[(set[0], 1)]).collect();
        Ok(are_enough(sets.len()).then_some(Self { sets, gaps: Some(gaps) }))
    }

    /// For each set, how many such objects a sample of this size would have by chance. That is
    /// `n·Π P(value)`, over features that are taken to be independent.
    pub fn rates_by_chance(&self, objects: &Objects, cx: &Context) -> Result<Vec<f64>> {
        let count = objects.count() as f64;
        if let Some(gaps) = &self.gaps {
            // A matrix has no features. On a grid that is filled, all its objects are about as likely.
            let rate = if lie_on_a_grid(gaps) { count / self.sets.len() as f64 } else { 0.0 };
            return Ok(vec![rate; self.sets.len()]);
        }
        let distinct = Vec::from_iter(self.sets.iter().map(|set| set[0]));
        let sampled = sample_size(objects, &distinct);
        let features = sampled_features(objects, &distinct, sampled, cx)?;
        let of_zeros: f64 = features.values().map(|feature| feature.of_zero).sum();
        let unseen = Feature::new(Vec::new(), distinct.len());
        let rate = |&object: &usize| {
            let beyond_zero = |(place, value): Cell| {
                let feature = features.get(&place).unwrap_or(&unseen);
                feature.log_chance(f64::from_bits(value)) - feature.of_zero
            };
            count * (of_zeros + cells(objects, object).map(beyond_zero).sum::<f64>()).exp()
        };
        let jobs = distinct.chunks(sampled);
        Ok(parallel::map(cx, jobs, |some| Ok(Vec::from_iter(some.iter().map(rate))))?.concat())
    }
}

/// A bound on the rows that repeat an earlier one in so many first columns. Each sets the bit that its hash names.
fn most_repeats(points: &Matrix, width: usize) -> usize {
    /// With at least so many bits for each row, fewer than one in 128 finds its bit set by chance.
    const BITS_PER_ROW: usize = 64;
    /// An odd factor that spreads the bits of a value.
    const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
    let bits = (BITS_PER_ROW * points.rows()).next_power_of_two().max(1 << 16);
    let mut words = vec![0_u64; bits / 64];
    let mut repeats = 0;
    for row in points.iter_rows() {
        // Adding 0 turns −0 into 0.
        let mix = |hash: u64, value: &f64| {
            let mixed = u128::from(hash ^ (value + 0.0).to_bits()) * u128::from(MIXER);
            (mixed >> 64) as u64 ^ mixed as u64
        };
        let bit = row[..width].iter().fold(MIXER, mix) as usize & (bits - 1);
        repeats += (words[bit / 64] >> (bit % 64) & 1) as usize;
        words[bit / 64] |= 1 << (bit % 64);
    }
    repeats
}

/// A warning if objects of a test are among the fitted ones. In coarse data different objects are equal too. So there is
/// one only if an object has the same id as well, or if most of the test is repeated.
pub(crate) fn warning_of_fitted_objects(test: &Dataset, fitted: &Dataset) -> Option<Notice> {
    if !have_cells(&fitted.objects) {
        return None;
    }
    let digest = |objects: &Objects, object: usize| {
        let mut hasher = DefaultHasher::new();
        cells(objects, object).for_each(|cell| cell.hash(&mut hasher));
        hasher.finish()
    };
    let ids = &fitted.description.ids;
    let mut known: HashMap<u64, Vec<&String>> = HashMap::new();
    for (object, id) in ids.iter().enumerate() {
        known.entry(digest(&fitted.objects, object)).or_default().push(id);
    }
    let is_coarse = 10 * known.len() < 9 * ids.len();
    let about = &test.description;
    let is_fitted = |&object: &usize| {
        let equals = known.get(&digest(&test.objects, object));
        equals.is_some_and(|equals| !is_coarse || equals.contains(&&about.ids[object]))
    };
    let repeated = Vec::from_iter((0..about.ids.len()).filter(is_fitted));
    let has_same_id =
        !about.has_row_numbers() && repeated.iter().any(|&object| ids.contains(&about.ids[object]));
    (has_same_id || 2 * repeated.len() > about.ids.len()).then(|| {
        let cause = format!(
            "{} of its {} objects are also in {}, so their predictions test nothing new",
            repeated.len(),
            about.ids.len(),
            fitted.description.name
        );
        Notice::warning(cause).within(&about.name)
    })
}

/// From an object's squared distances: the first object that equals it, and the least to any that does not.
fn first_equal_and_gap(object: usize, squared: &[f64]) -> [f64; 2] {
    let mut probes = Vec::from_iter(evenly(squared.len(), PROBES).into_iter().map(|j| squared[j]));
    probes.sort_by(f64::total_cmp);
    let rounding = NEGLIGIBLE * probes[probes.len() / 2].abs();
    let first = squared.iter().position(|value| value.abs() <= rounding).unwrap_or(object);
    // Positive numbers are in the order of their bits, whose minimum becomes vectors.
    let if_apart = |value: &f64| if *value > rounding { *value } else { f64::INFINITY }.to_bits();
    let gap = Isa::detect().apart(
        #[inline(always)]
        || squared.iter().map(if_apart).fold(u64::MAX, u64::min),
    );
    [first as f64, f64::from_bits(gap)]
}

/// Whether most objects have a neighbour at the least distance of all.
fn lie_on_a_grid(gaps: &[f64]) -> bool {
    let step = gaps.iter().copied().fold(f64::INFINITY, f64::min);
    2 * gaps.iter().filter(|gap| **gap <= step * (1.0 + SAME_STEP)).count() > gaps.len()
}

/// Whether two objects have the same [`cells`].
fn are_equal(objects: &Objects, one: usize, other: usize) -> bool {
    let Objects::Points(points) = objects else {
        return cells(objects, one).eq(cells(objects, other));
    };
    let is_same = |(a, b): (&f64, &f64)| a == b || a.to_bits() == b.to_bits();
    points.row(one).iter().zip(points.row(other)).all(is_same)
}

/// A place in an object, and the bits of the value there.
type Cell = (usize, u64);

/// What an object holds, apart from zeros. The features of a text are its bytes. A matrix has none.
fn cells(objects: &Objects, object: usize) -> Box<dyn Iterator<Item = Cell> + '_> {
    fn filled<'a>(values: impl Iterator<Item = f64> + 'a) -> Box<dyn Iterator<Item = Cell> + 'a> {
        let cells = values.enumerate().filter(|(_, value)| *value != 0.0);
        Box::new(cells.map(|(place, value)| (place, value.to_bits())))
    }
    match objects {
        Objects::Points(points) => filled(points.row(object).iter().copied()),
        Objects::Sparse(table) => {
            Box::new(table.cells(object).map(|(place, value)| (place as usize, value.to_bits())))
        }
        Objects::Sets(all) | Objects::Series(all) => {
            let length = all[object].rows() as f64;
            filled([length].into_iter().chain(all[object].as_slice().iter().copied()))
        }
        Objects::Strings(all) => filled(all[object].bytes().map(f64::from)),
        Objects::Trees(all) => {
            filled(all[object].to_string().into_bytes().into_iter().map(f64::from))
        }
        Objects::Views(views) => Box::new(views.iter().enumerate().flat_map(move |(k, view)| {
            cells(&view.objects, object).map(move |(place, value)| (place * views.len() + k, value))
        })),
        Objects::Distances(_) | Objects::Kernel(_) | Objects::Foreign(_) => {
            filled(std::iter::empty())
        }
    }
}

/// Whether [`cells`] tells anything of these objects.
fn have_cells(objects: &Objects) -> bool {
    match objects {
        Objects::Views(views) => views.iter().all(|view| have_cells(&view.objects)),
        objects => objects.can_be_written(),
    }
}

/// How many of the distinct objects have about [`SAMPLED_CELLS`].
fn sample_size(objects: &Objects, distinct: &[usize]) -> usize {
    let filled = |&object: &usize| match objects {
        Objects::Points(points) => points.row(object).iter().filter(|x| **x != 0.0).count(),
        _ => cells(objects, object).count(),
    };
    let mean_cells = distinct.iter().map(filled).sum::<usize>().div_ceil(distinct.len()).max(1);
    (SAMPLED_CELLS / mean_cells).max(FEWEST_SAMPLED)
}

/// The features, by their places, of at most so many evenly spaced ones among the distinct objects.
fn sampled_features(
    objects: &Objects,
    distinct: &[usize],
    most: usize,
    cx: &Context,
) -> Result<BTreeMap<usize, Feature>> {
    let sample = evenly(distinct.len(), most);
    let mut columns: BTreeMap<usize, Vec<f64>> = BTreeMap::new();
    for (place, value) in sample.iter().flat_map(|&k| cells(objects, distinct[k])) {
        columns.entry(place).or_default().push(f64::from_bits(value));
    }
    let feature = |(place, values)| Ok((place, Feature::new(values, sample.len())));
    Ok(parallel::map(cx, columns, feature)?.into_iter().collect())
}

/// How the values of one feature are distributed, as the logarithms of their chances.
struct Feature {
    of_zero: f64,
    /// The other values that the sample has more than once, sorted.
    of_repeated: Vec<(f64, f64)>,
    /// A value that the sample lacks counts as seen once.
    of_rare: f64,
}

impl Feature {
    /// `values` are those that are not 0, among so many objects.
    fn new(mut values: Vec<f64>, objects: usize) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        let steps = values.windows(2).map(|pair| pair[1] - pair[0]);
        let mut steps = Vec::from_iter(steps.filter(|step| *step > 0.0 && step.is_finite()));
        // The share of its possible values that occur: the least step between two, over the median step.
        let mut occupancy = 1.0;
        if steps.len() >= MOST_LEVELS {
            let middle = steps.len() / 2;
            let median = *steps.select_nth_unstable_by(middle, f64::total_cmp).1;
            occupancy = steps.into_iter().fold(median, f64::min) / median;
        }
        let log_share = |times: usize| (times.max(1) as f64 / objects as f64).ln();
        let log_chance = |times: usize| log_share(times) + occupancy.ln();
        let runs = values.chunk_by(|a, b| a.to_bits() == b.to_bits()).filter(|run| run.len() > 1);
        Self {
            of_zero: log_share(objects - values.len()),
            of_repeated: runs.map(|run| (run[0], log_chance(run.len()))).collect(),
            of_rare: log_chance(1),
        }
    }

    /// That of a value other than 0.
    fn log_chance(&self, value: f64) -> f64 {
        let found = self.of_repeated.binary_search_by(|(other, _)| other.total_cmp(&value));
        found.map_or(self.of_rare, |position| self.of_repeated[position].1)
    }
}
