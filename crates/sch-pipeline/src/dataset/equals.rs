//! Which objects are equal, and how often chance alone would give each of them.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use sch_base::notice::Notice;
use sch_base::tiles::evaluate::reduce_rows;
use sch_base::{Context, Matrix, Result};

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
                let of_row = |i: usize| {
                    let squared = |j: usize| diagonal[i] + diagonal[j] - 2.0 * values[(i, j)];
                    first_equal_and_gap(i, &Vec::from_iter((0..diagonal.len()).map(squared)))
                };
                Matrix::from_vec(diagonal.len(), 2, (0..diagonal.len()).flat_map(of_row).collect())?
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
        let features = sampled_features(objects, &distinct);
        let of_zeros: f64 = features.values().map(|feature| feature.log_chance(0.0)).sum();
        let unseen = Feature::new(Vec::new(), distinct.len());
        let rate = |&object: &usize| {
            cx.checkpoint()?;
            let beyond_zero = |(place, value): Cell| {
                let feature = features.get(&place).unwrap_or(&unseen);
                feature.log_chance(f64::from_bits(value)) - feature.log_chance(0.0)
            };
            Ok(count * (of_zeros + cells(objects, object).map(beyond_zero).sum::<f64>()).exp())
        };
        distinct.iter().map(rate).collect()
    }
}

/// A warning if objects of a test are among the fitted ones. In coarse data different objects are equal too. So there is
/// one only if an object has the same id as well, or if most of the test is repeated.
pub(crate) fn warning_of_fitted_objects(test: &Dataset, fitted: &Dataset) -> Option<Notice> {
    if matches!(fitted.objects, Objects::Distances(_) | Objects::Kernel(_)) {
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
    let apart = squared.iter().copied().filter(|value| *value > rounding);
    [first as f64, apart.fold(f64::INFINITY, f64::min)]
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
        Objects::Distances(_) | Objects::Kernel(_) => filled(std::iter::empty()),
    }
}

/// The features, by their places, of evenly spaced ones among the distinct objects.
fn sampled_features(objects: &Objects, distinct: &[usize]) -> BTreeMap<usize, Feature> {
    let all_cells: usize = distinct.iter().map(|&object| cells(objects, object).count()).sum();
    let mean_cells = all_cells.div_ceil(distinct.len()).max(1);
    let sample = evenly(distinct.len(), (SAMPLED_CELLS / mean_cells).max(FEWEST_SAMPLED));
    let mut columns: BTreeMap<usize, Vec<f64>> = BTreeMap::new();
    for (place, value) in sample.iter().flat_map(|&k| cells(objects, distinct[k])) {
        columns.entry(place).or_default().push(f64::from_bits(value));
    }
    columns.into_iter().map(|(place, values)| (place, Feature::new(values, sample.len()))).collect()
}

/// How the values of one feature are distributed.
struct Feature {
    /// Those that are not 0, sorted.
    values: Vec<f64>,
    objects: usize,
    /// The share of its possible values that occur: the least step between two, over the median step.
    occupancy: f64,
}

impl Feature {
    fn new(mut values: Vec<f64>, objects: usize) -> Self {
        values.sort_by(f64::total_cmp);
        let steps = values.windows(2).map(|pair| pair[1] - pair[0]);
        let mut steps = Vec::from_iter(steps.filter(|step| *step > 0.0 && step.is_finite()));
        steps.sort_by(f64::total_cmp);
        let is_measurement = steps.len() >= MOST_LEVELS;
        let occupancy = if is_measurement { steps[0] / steps[steps.len() / 2] } else { 1.0 };
        Self { values, objects, occupancy }
    }

    /// A value that the sample lacks counts as seen once.
    fn log_chance(&self, value: f64) -> f64 {
        let log_share = |times: usize| (times.max(1) as f64 / self.objects as f64).ln();
        if value == 0.0 {
            return log_share(self.objects - self.values.len());
        }
        let below = self.values.partition_point(|other| other.total_cmp(&value).is_lt());
        let up_to = self.values.partition_point(|other| other.total_cmp(&value).is_le());
        log_share(up_to - below) + self.occupancy.ln()
    }
}
