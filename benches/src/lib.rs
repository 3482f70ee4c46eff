//! Seeded inputs for the benchmarks.

use sch_base::random::Random;
use sch_core::{Context, Matrix, PointSpace, Result, VectorMeasure};

/// `count` points, each of whose `features` is the absolute value of a standard normal.
///
/// # Errors
/// If the measure is undefined for them.
pub fn points(count: usize, features: usize, measure: &VectorMeasure) -> Result<PointSpace> {
    let mut random = Random::new(0);
    let points = Matrix::from_fn(count, features, |_, _| random.normal().abs());
    PointSpace::new(points, measure, &Context::new())
}

/// Squared distances spread evenly, in logarithm, from 10⁻⁸ to 10⁸.
pub fn squared_distances(count: usize) -> Vec<f64> {
    let mut random = Random::new(0);
    (0..count).map(|_| 10f64.powf(16.0 * random.uniform() - 8.0)).collect()
}

/// Noisy sine waves of random phase.
pub fn waves(count: usize, length: usize, channels: usize) -> Vec<Matrix> {
    let mut random = Random::new(0);
    let wave = |_| {
        let phase = 6.0 * random.uniform();
        Matrix::from_fn(length, channels, |time, _| {
            (0.03 * time as f64 + phase).sin() + 0.1 * random.normal()
        })
    };
    (0..count).map(wave).collect()
}

/// Strings of the twenty amino acids.
pub fn proteins(count: usize, length: usize) -> Vec<String> {
    let mut random = Random::new(0);
    let mut letter = || char::from(b"ARNDCQEGHILKMFPSTWYV"[random.index(20)]);
    (0..count).map(|_| (0..length).map(|_| letter()).collect()).collect()
}

/// A tree in bracket notation, with five labels. Each node takes one of the earlier ones as its parent.
pub fn bracketed_tree(nodes: usize, random: &mut Random) -> String {
    // Each text is a node that is still open, with the children that it has so far.
    let mut texts: Vec<String> = (0..nodes).map(|_| format!("{{{}", random.index(5))).collect();
    while let Some(text) = texts.pop() {
        let closed = text + "}";
        let parent = random.index(texts.len());
        match texts.get_mut(parent) {
            Some(parent) => *parent += &closed,
            None => return closed,
        }
    }
    String::new()
}

/// Histograms of exponential masses.
pub fn histograms(count: usize, bins: usize) -> Vec<Vec<f64>> {
    let mut random = Random::new(0);
    (0..count).map(|_| (0..bins).map(|_| -random.uniform().ln()).collect()).collect()
}
