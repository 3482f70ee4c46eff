//! The objects and designs that several files of tests make.
#![allow(dead_code, reason = "each file of tests uses only some")]

use sch_base::random::Random;
use sch_classify::{Context, Design, Matrix, PointSpace, Variable, VectorMeasure};

pub fn space(points: Matrix) -> PointSpace {
    PointSpace::new(points, &VectorMeasure::Euclidean, &Context::new()).unwrap()
}

pub fn line(values: &[f64]) -> PointSpace {
    space(Matrix::from_fn(values.len(), 1, |i, _| values[i]))
}

/// Objects in three dimensions, about these means.
pub fn noisy(means: &[f64], random: &mut Random) -> PointSpace {
    space(Matrix::from_fn(means.len(), 3, |i, _| means[i] + random.normal()))
}

pub fn design(formula: &str, columns: &[(&str, Variable)]) -> Design {
    Design::new(&formula.parse().unwrap(), columns).unwrap()
}

pub fn normals(count: usize, random: &mut Random) -> Vec<f64> {
    (0..count).map(|_| random.normal()).collect()
}
