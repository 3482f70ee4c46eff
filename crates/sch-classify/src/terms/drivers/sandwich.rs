//! The standard error of an effect `w·y` that allows each cluster a covariance of its own (CR2).
//!
//! With the hat matrix `H` and the residuals `e`, its square is `Σ(a_g·e_g)²` over the clusters `g`, where
//! `a_g = (I − H_gg)^(−½) w_g`. Its degrees of freedom are Satterthwaite's, as in Bell and McCaffrey (2002).

use sch_base::vectors::{add_scaled, dot};
use sch_base::{Matrix, Result};
use sch_core::internal::linalg::{View, product, symmetric_eigen};

use crate::cells::{members, numbered};

/// A direction whose leverage is this close to 1 has no residual.
const FULL_LEVERAGE: f64 = 1e-9;
/// Of more absorbed groups than this, the degrees of freedom leave out what they make the clusters share.
const MOST_COUNTED_GROUPS: usize = 32;

/// Objects that are independent of all the others.
pub(super) struct Clusters {
    all: Vec<Cluster>,
    /// A row for each object, with its entry in each direction of the design and of a few absorbed groups.
    directions: Matrix,
}

struct Cluster {
    objects: Vec<usize>,
    /// The unit eigenvectors of `H_gg`, each with what `(I − H_gg)^(−½) − I` multiplies it by.
    corrections: Vec<(Vec<f64>, f64)>,
}

/// What the robust standard error of one contrast needs.
pub(super) struct Sandwich {
    /// The `a` of each object, or its square if the objects are their own clusters.
    adjusted: Vec<f64>,
    pub freedom: f64,
}

impl Clusters {
    /// Without a `cluster_of_each`, each object is its own. The rows of `basis` are centred in the absorbed groups.
    pub fn new(
        cluster_of_each: Option<Vec<usize>>,
        absorbed: &[Vec<usize>],
        basis: &Matrix,
    ) -> Result<Self> {
        let (rank, objects) = basis.shape();
        let mut group_of = vec![0; objects];
        for (group, members) in absorbed.iter().enumerate() {
            for &i in members {
                group_of[i] = group;
            }
        }
        let in_mean = |i: usize| (absorbed[group_of[i]].len() as f64).sqrt().recip();
        // The entry in a direction of the design, or else in the mean of the group of this `number`.
        let entry = |i: usize, direction: usize, number: usize| match direction.checked_sub(rank) {
            None => basis[(direction, i)],
            Some(group) if group == number => in_mean(i),
            Some(_) => 0.0,
        };

        let mut all = Vec::new();
        for objects in members(&cluster_of_each.unwrap_or_else(|| (0..objects).collect())) {
            let groups = numbered(objects.iter().map(|&i| group_of[i]));
            let width = rank + members(&groups).len();
            let factor =
                Matrix::from_fn(objects.len(), width, |j, k| entry(objects[j], k, groups[j]));
            all.push(Cluster { corrections: corrections(&factor)?, objects });
        }
        let counted = if absorbed.len() <= MOST_COUNTED_GROUPS { absorbed.len() } else { 0 };
        let directions = Matrix::from_fn(objects, rank + counted, |i, k| entry(i, k, group_of[i]));
        Ok(Self { all, directions })
    }

    /// The variance is a quadratic form, whose matrix `Γ` has an entry for each two clusters. Its degrees of freedom
    /// are `trace(Γ)²/|Γ|²`. Off the diagonal, `Γ` is less the scalar products of the clusters' `projections`.
    pub fn sandwich(&self, weights: &[f64]) -> Sandwich {
        let width = self.directions.columns();
        let mut adjusted = weights.to_vec();
        let mut moments = vec![0.0; width * width];
        let mut trace = 0.0;
        let mut squares = 0.0;
        for Cluster { objects, corrections } in &self.all {
            let own = Vec::from_iter(objects.iter().map(|&i| weights[i]));
            let mut corrected = own.clone();
            for (vector, factor) in corrections {
                add_scaled(&mut corrected, factor * dot(vector, &own), vector);
            }
            let mut projection = vec![0.0; width];
            for (&i, &value) in objects.iter().zip(&corrected) {
                adjusted[i] = value;
                add_scaled(&mut projection, value, self.directions.row(i));
            }
            for (row, value) in moments.chunks_mut(width).zip(&projection) {
                add_scaled(row, *value, &projection);
            }
            let diagonal = dot(&own, &own);
            trace += diagonal;
            squares += diagonal.powi(2) - dot(&projection, &projection).powi(2);
        }
        self.prepare(&mut adjusted);
        let freedom = trace * trace / (squares + dot(&moments, &moments));
        Sandwich { adjusted, freedom: if freedom.is_finite() { freedom } else { 1.0 } }
    }

    fn are_single_objects(&self) -> bool {
        self.all.len() == self.directions.rows()
    }

    /// Squares the values if the objects are their own clusters, since a variance is then one scalar product.
    #[inline(always)]
    pub fn prepare(&self, values: &mut [f64]) {
        if self.are_single_objects() {
            values.iter_mut().for_each(|value| *value *= *value);
        }
    }

    /// From the [prepared](Clusters::prepare) residuals.
    #[inline(always)]
    pub fn standard_error(&self, sandwich: &Sandwich, residuals: &[f64]) -> f64 {
        let adjusted = &sandwich.adjusted;
        let variance: f64 = if self.are_single_objects() {
            dot(adjusted, residuals)
        } else {
            let score = |cluster: &Cluster| -> f64 {
                cluster.objects.iter().map(|&i| adjusted[i] * residuals[i]).sum()
            };
            self.all.iter().map(|cluster| score(cluster).powi(2)).sum()
        };
        variance.sqrt()
    }
}

/// Those of `H_gg = FF′`, from the smaller of `FF′` and `F′F`.
fn corrections(factor: &Matrix) -> Result<Vec<(Vec<f64>, f64)>> {
    let correction = |leverage: f64| {
        if leverage < 1.0 - FULL_LEVERAGE { (1.0 - leverage).sqrt().recip() - 1.0 } else { -1.0 }
    };
    if factor.rows() == 1 {
        return Ok(vec![(vec![1.0], correction(dot(factor.row(0), factor.row(0))))]);
    }
    let view = View::of(factor);
    let is_tall = factor.rows() > factor.columns();
    let products =
        if is_tall { product(view.t(), view, None) } else { product(view, view.t(), None) };
    let eigen = symmetric_eigen(products?, None)?;
    let pairs = eigen.vectors.iter_rows().zip(eigen.values.iter().copied());
    let of_pair = |(vector, leverage): (&[f64], f64)| {
        let of_objects = if is_tall {
            factor.iter_rows().map(|row| dot(row, vector) / leverage.sqrt()).collect()
        } else {
            vector.to_vec()
        };
        (of_objects, correction(leverage))
    };
    Ok(pairs.filter(|(_, leverage)| *leverage > FULL_LEVERAGE).map(of_pair).collect())
}
