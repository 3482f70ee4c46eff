//! The steps of counts and scores: which values of a feature are next to each other on its lattice.

use sch_base::Matrix;

use super::partition::MOST_PARTS;

/// A gap that is more than so many times as wide as the next one is no step. A root makes the first step of
/// a count 2.4 times as wide as the second.
const WIDEST_STEP: f64 = 2.7;
/// Gaps that differ by less than this share are equal, but for the rounding of the values.
const EQUAL_GAPS: f64 = 1e-3;
/// A few distinct rows are a lattice only if they are more than this share of the combinations of their values.
const FILLED_SHARE: f64 = 0.75;

/// A feature whose values repeat.
pub(super) struct SteppedFeature {
    pub feature: usize,
    /// Each object that has a value one step above its own, with that value.
    pub raised: Vec<(usize, f64)>,
    /// The most objects that a step has on its emptier side.
    coarseness: usize,
}

/// A value of a feature, and the number of objects that have it.
struct Level {
    value: f64,
    objects: usize,
}

/// The features that have steps, with the coarsest first.
pub(super) fn stepped_features(values: &Matrix) -> Vec<SteppedFeature> {
    let levels = Vec::from_iter((0..values.columns()).map(|feature| levels_of(values, feature)));
    if are_copies_of_a_few(values, &levels) {
        return Vec::new();
    }
    let usual_gap = levels.iter().filter_map(|levels| median_gap(levels)).reduce(f64::max);
    let stepped =
        |feature: usize| SteppedFeature::new(values, feature, &levels[feature], usual_gap);
    let mut features = Vec::from_iter((0..values.columns()).filter_map(stepped));
    features.sort_by_key(|feature| std::cmp::Reverse(feature.coarseness));
    features
}

impl SteppedFeature {
    /// Nothing if no gap between its `levels` is a step.
    fn new(
        values: &Matrix,
        feature: usize,
        levels: &[Level],
        usual_gap: Option<f64>,
    ) -> Option<Self> {
        let even_gap = even_gap(levels);
        let uppers = (1..levels.len()).filter(|&upper| is_step(levels, upper, even_gap, usual_gap));
        let steps = Vec::from_iter(uppers.map(|upper| (&levels[upper - 1], &levels[upper])));
        let coarseness =
            steps.iter().map(|(lower, upper)| lower.objects.min(upper.objects)).max()?;
        let mut raised = Vec::new();
        for (object, row) in values.iter_rows().enumerate() {
            let value = row[feature];
            let position = steps.partition_point(|(lower, _)| lower.value < value);
            if let Some((lower, upper)) = steps.get(position)
                && lower.value == value
            {
                raised.push((object, upper.value));
            }
        }
        Some(Self { feature, raised, coarseness })
    }
}

/// The distinct values of a feature, in increasing order, without missing ones.
fn levels_of(values: &Matrix, feature: usize) -> Vec<Level> {
    let mut sorted = Vec::from_iter(values.iter_rows().map(|row| row[feature]));
    sorted.retain(|value| !value.is_nan());
    sorted.sort_by(f64::total_cmp);
    let runs = sorted.chunk_by(|a, b| a == b);
    runs.map(|run| Level { value: run[0], objects: run.len() }).collect()
}

/// The median gap between the levels of a feature, if it has more than two.
fn median_gap(levels: &[Level]) -> Option<f64> {
    let mut gaps = Vec::from_iter(levels.windows(2).map(|pair| pair[1].value - pair[0].value));
    gaps.sort_by(f64::total_cmp);
    (gaps.len() > 1).then(|| gaps[(gaps.len() - 1) / 2])
}

/// The step of an even lattice: the least gap, if most are as narrow.
fn even_gap(levels: &[Level]) -> Option<f64> {
    let least = levels.windows(2).map(|pair| pair[1].value - pair[0].value).reduce(f64::min)?;
    median_gap(levels).filter(|median| *median <= least * (1.0 + EQUAL_GAPS))
}

/// Whether the gap below the level `upper` is one step. On an uneven lattice it is judged by the gaps beside it.
/// The only gap of a feature with two values is judged by the `usual_gap` of the others, so that it does divide
/// objects whose other features are continuous.
fn is_step(levels: &[Level], upper: usize, even_gap: Option<f64>, usual_gap: Option<f64>) -> bool {
    let gap_below = |level: usize| levels[level].value - levels[level - 1].value;
    let beside =
        [upper - 1, upper + 1].into_iter().filter(|level| (1..levels.len()).contains(level));
    let next_gap = even_gap.or(beside.map(gap_below).reduce(f64::min)).or(usual_gap);
    let is_narrow = next_gap.is_none_or(|next| gap_below(upper) <= WIDEST_STEP * next);
    is_narrow && levels[upper].objects > 1
}

/// A few objects with their copies are clusters, unless they fill a grid.
fn are_copies_of_a_few(values: &Matrix, levels: &[Vec<Level>]) -> bool {
    let mut distinct = Vec::new();
    for row in values.iter_rows() {
        if !distinct.contains(&row) {
            distinct.push(row);
        }
        if distinct.len() > MOST_PARTS {
            return false;
        }
    }
    let combinations: f64 = levels.iter().map(|of_feature| of_feature.len() as f64).product();
    distinct.len() as f64 <= FILLED_SHARE * combinations
}
