//! Short ways to write objects.

use sch_combinatorial::Tree;
use sch_core::Matrix;

pub fn column(values: &[f64]) -> Matrix {
    Matrix::from_fn(values.len(), 1, |i, _| values[i])
}

pub fn trees(texts: &[&str]) -> Vec<Tree> {
    texts.iter().map(|text| text.parse().unwrap()).collect()
}
