//! The monotone regression of the distances on a map, by pooling adjacent violators.
//!
//! Its values are the slopes of the greatest convex function below the running sum of the distances. A point of that
//! sum which lies above a chord is no corner of the function. The blocks of the last regression give chords above which
//! nearly all points lie, so that the pooling has to visit only the few others.

use super::pairs::Pairs;

/// The most pairs under one chord.
const LONGEST_CHORD: usize = 4096;

/// Consecutive pairs that share one disparity, which is the mean of their distances on the map.
#[derive(Clone, Copy)]
struct Block {
    sum: f64,
    size: f64,
}

/// The regression of one descent, which starts each time from the last.
pub(super) struct Monotone<'a> {
    pairs: &'a Pairs,
    /// The place of each pair, and its distance on the map. Pairs that tie are in the order of that distance.
    placed: Vec<(usize, f64)>,
    blocks: Vec<Block>,
    /// The possible corners under one chord: how many pairs come before each, and its height above the chord.
    corners: Vec<(usize, f64)>,
}

impl<'a> Monotone<'a> {
    pub fn new(pairs: &'a Pairs) -> Self {
        let placed = Vec::from_iter(pairs.order.iter().map(|&place| (place, 0.0)));
        let blocks = vec![Block { sum: 0.0, size: placed.len() as f64 }];
        let corners = vec![(0, 0.0); LONGEST_CHORD.min(placed.len())];
        Self { pairs, placed, blocks, corners }
    }

    /// The places, in the order of the last regression.
    pub fn order(&self) -> Vec<usize> {
        self.placed.iter().map(|(place, _)| *place).collect()
    }

    /// Writes the disparity at each place. Tied pairs are free to take any order (Kruskal's primary approach).
    pub fn regress(&mut self, distances: &[f64], disparities: &mut [f64]) {
        for (place, distance) in &mut self.placed {
            *distance = distances[*place];
        }
        for run in &self.pairs.ties {
            // Distances are in the order of their bits.
            self.placed[run.clone()].sort_by_key(|(_, distance)| distance.to_bits());
        }
        let earlier = std::mem::take(&mut self.blocks);
        for chord in split(&self.placed, &earlier).flat_map(|block| block.chunks(LONGEST_CHORD)) {
            add_pairs(&mut self.blocks, chord, &mut self.corners);
        }
        for (pairs, block) in split(&self.placed, &self.blocks).zip(&self.blocks) {
            let mean = block.sum / block.size;
            pairs.iter().for_each(|(place, _)| disparities[*place] = mean);
        }
    }
}

/// The items of each block.
fn split<'a, T>(mut items: &'a [T], blocks: &[Block]) -> impl Iterator<Item = &'a [T]> {
    blocks.iter().map(move |block| items.split_off(..block.size as usize).unwrap_or_default())
}

/// Adds the pairs under one chord to the blocks.
fn add_pairs(blocks: &mut Vec<Block>, pairs: &[(usize, f64)], corners: &mut [(usize, f64)]) {
    let slope = pairs.iter().map(|(_, distance)| distance).sum::<f64>() / pairs.len() as f64;
    let mut count = 0;
    let mut height = 0.0;
    for (before, [(_, distance), (_, next)]) in
        (1..).zip(pairs.iter().zip(&pairs[1..]).map(<[_; 2]>::from))
    {
        // At a corner the sum also bends upwards. A branch here could not be predicted.
        height += distance - slope;
        corners[count] = (before, height);
        count += usize::from((height < 0.0) & (distance < next));
    }
    corners[count] = (pairs.len(), 0.0);
    let mut start = (0, 0.0);
    for &end in &corners[..=count] {
        let size = (end.0 - start.0) as f64;
        let mut block = Block { sum: size * slope + (end.1 - start.1), size };
        // It is pooled with each earlier block whose mean is not below its own.
        while let Some(earlier) =
            blocks.pop_if(|earlier| earlier.sum * block.size >= block.sum * earlier.size)
        {
            block.sum += earlier.sum;
            block.size += earlier.size;
        }
        blocks.push(block);
        start = end;
    }
}

#[cfg(test)]
mod tests {
    use sch_base::random::Random;

    use super::*;

    #[test]
    fn each_regression_is_the_largest_of_the_least_means() {
        let count = 60;
        let pairs = Pairs { distances: Vec::new(), order: (0..count).collect(), ties: Vec::new() };
        let mut monotone = Monotone::new(&pairs);
        let mut random = Random::new(0);
        for noise in [9.0, 8.0, 0.0, 99.0, 1.0, 30.0] {
            let distances = Vec::from_iter(
                (0..count).map(|k| (k as f64 + noise * random.normal()).abs().round()),
            );
            let mut disparities = vec![0.0; count];
            monotone.regress(&distances, &mut disparities);
            let mean = |from: usize, to: usize| {
                distances[from..=to].iter().sum::<f64>() / (to + 1 - from) as f64
            };
            for (k, got) in disparities.iter().enumerate() {
                let least =
                    |from: usize| (k..count).map(|to| mean(from, to)).fold(f64::INFINITY, f64::min);
                assert!(
                    (got - (0..=k).map(least).fold(0.0, f64::max)).abs() < 1e-11,
                    "{noise}: {k}"
                );
            }
        }
    }
}
