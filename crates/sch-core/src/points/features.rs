//! Turning rows into the features that a measure compares, with whatever must be fitted for that.

use sch_base::resources::budget::{afford, reserve};
use sch_base::resources::parallel::{self, blocks};
use sch_base::settings;
use sch_base::simd::Isa;
use sch_base::text::{Exact, counted};
use sch_base::vectors::{add_scaled, largest_magnitude, length, mean_row};
use sch_base::{Context, Matrix, Numbers, Result, SparseMatrix, invalid_data};

use super::passes::{change_rows, rows_of_a_job};
use crate::algebra::linalg::{EIGEN_COPIES, View, product, symmetric_eigen};

/// This is below the logarithm of any `f64` above 0, and stands in where a ratio underflows.
const LEAST_LOGARITHM: f64 = -750.0;
/// A residual within this share of its value may come from rounding in `f64`.
const DOUBLE_ROUNDING: f64 = 1e-14;
/// The same for `f32`: four units in the last place.
const SINGLE_ROUNDING: f64 = 4.0 * f32::EPSILON as f64;
/// Larger numbers may fit `f32` just because they are whole, as years and counts do.
const LARGEST_SINGLE: f64 = 1024.0;
/// Correlations are singular if their least eigenvalue is within this share of the largest.
const SINGULAR: f64 = 1e-11;
/// A feature takes part in a linear relation if its coefficient is above this share of the largest.
const INVOLVED: f64 = 0.1;

/// A map from rows to features, fitted on one table and applicable to others.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum FeatureMap {
    Unchanged,
    /// Unchanged, after checking that no value is negative and that not all are 0.
    Abundances,
    /// 1 where an abundance is above 0.
    Presence,
    UnitLength,
    /// Less the row's mean, and then of length 1.
    CentredUnitLength,
    /// Each row over its total.
    Profiles,
    /// The square roots of the profiles.
    RootProfiles,
    /// `ln(x + pseudocount)`, less the row's mean of that.
    CentredLogs {
        pseudocount: f64,
    },
    /// `ln x` where `x` is above 0, less the row's mean of those.
    CentredPositiveLogs,
    /// The profiles, with each column over the root of its share of the total.
    ScaledProfiles {
        column_shares: Vec<f64>,
    },
    /// Each column less its mean and over its deviation, and then each row times the `whitening`.
    Standardised {
        mean: Vec<f64>,
        deviations: Vec<f64>,
        whitening: Option<Matrix>,
    },
    /// Each column less its mean, and times its factor.
    Weighted {
        mean: Vec<f64>,
        factors: Vec<f64>,
    },
}

impl FeatureMap {
    /// Row profiles, with each column divided by the root of its share of the total.
    pub fn scaled_profiles(points: &Matrix, _: &Context) -> Result<Self> {
        Ok(Self::of_column_totals(&mean_row(points, |_| 1.0)))
    }

    pub fn of_column_totals(totals: &[f64]) -> Self {
        let total: f64 = totals.iter().sum();
        Self::ScaledProfiles { column_shares: totals.iter().map(|t| t / total).collect() }
    }

    /// Whether a cell that is 0 stays 0.
    pub fn keeps_zeros(&self) -> bool {
        !matches!(
            self,
            Self::CentredUnitLength
                | Self::CentredLogs { .. }
                | Self::Standardised { .. }
                | Self::Weighted { .. }
        )
    }

    /// Whether rows that are proportional get the same features, but for rounding.
    pub fn ignores_scale(&self) -> bool {
        matches!(
            self,
            Self::UnitLength
                | Self::CentredUnitLength
                | Self::Profiles
                | Self::RootProfiles
                | Self::ScaledProfiles { .. }
        )
    }

    /// Whether it gives each row the length 1.
    pub fn has_unit_lengths(&self) -> bool {
        matches!(self, Self::UnitLength | Self::CentredUnitLength | Self::RootProfiles)
    }

    /// The features of a sparse table, under a map that keeps zeros.
    pub fn apply_to_sparse(&self, table: &SparseMatrix) -> Result<SparseMatrix> {
        table.map_rows(&mut |features, row| {
            let applied = match self {
                Self::Abundances => require_abundances(row),
                Self::ScaledProfiles { column_shares } => {
                    scale_profile(row, features.iter().map(|&k| column_shares[k as usize]))
                }
                _ => self.apply_to_row(row),
            };
            // An error blames a position among the filled cells, which is not yet its feature.
            applied.map_err(|error| match error.blamed() {
                (_, Some(cell)) => error.at_feature(features[cell] as usize),
                _ => error,
            })
        })
    }

    /// Each column less its mean, and divided by its sample standard deviation.
    pub fn z_scores(points: &Matrix, cx: &Context) -> Result<Self> {
        Self::standardised(points, &vec![0; points.rows()], false, cx)
    }

    /// Z-scores times the roots of these weights. A constant column counts for nothing.
    pub fn weighted(points: &Matrix, weights: &[f64]) -> Self {
        let n = points.rows();
        let (residuals, _) = residuals_by_feature(points, &vec![0; n]);
        let factor = |(k, feature): (usize, &[f64])| {
            if is_rounding(feature, points.iter_rows().map(|row| row[k])) {
                return 0.0;
            }
            (weights[k] * (n - 1) as f64).sqrt() / length(feature)
        };
        let factors = residuals.iter_rows().enumerate().map(factor).collect();
        Self::Weighted { mean: mean_row(points, |_| 1.0 / n as f64), factors }
    }

    /// Coordinates in which the sample covariance is the identity.
    pub fn whitened(points: &Matrix, cx: &Context) -> Result<Self> {
        Self::standardised(points, &vec![0; points.rows()], true, cx)
    }

    /// Scales by the (co)variances pooled within `groups`, dividing by `n − groups`.
    pub fn standardised(
        points: &Matrix,
        groups: &[usize],
        whiten: bool,
        cx: &Context,
    ) -> Result<Self> {
        let (n, p) = points.shape();
        let (mut residuals, group_count) = residuals_by_feature(points, groups);
        let freedom = n - group_count;
        let needed = if whiten { p } else { 1 };
        if freedom < needed {
            return Err(invalid_data!(
                "the spread of {p} features cannot be estimated from {}; \
                 give at least {}, or choose another measure",
                counted(n, "sample", "samples"),
                needed + group_count
            ));
        }
        let mut deviations = Vec::new();
        for (k, feature) in residuals.as_mut_slice().chunks_mut(n).enumerate() {
            let spread = length(feature);
            if is_rounding(feature, points.iter_rows().map(|row| row[k])) {
                let scope = if group_count > 1 { " within each group" } else { "" };
                let but = if spread > 0.0 { " but for rounding" } else { "" };
                let error = invalid_data!("it is constant{scope}{but}, so it has no scale");
                return Err(error.or("drop it").at_feature(k));
            }
            for residual in feature.iter_mut() {
                *residual /= spread;
            }
            deviations.push(spread / (freedom as f64).sqrt());
        }
        let whitening = if whiten { Some(whitening(&residuals, cx)?) } else { None };
        Ok(Self::Standardised { mean: mean_row(points, |_| 1.0 / n as f64), deviations, whitening })
    }

    pub fn apply(&self, points: Matrix, cx: &Context) -> Result<Matrix> {
        let points = match self {
            Self::Unchanged => points,
            Self::Abundances => {
                let jobs = blocks(points.rows(), rows_of_a_job(points.shape(), cx));
                parallel::for_each(cx, jobs, |mut rows| {
                    let mut buffer = Vec::new();
                    rows.try_for_each(|i| {
                        let row = points.numbers_of_row(i).read(&mut buffer);
                        require_abundances(row).map_err(|error| error.at_object(i))
                    })
                })?;
                points
            }
            _ => change_rows(points, cx, &|row| {
                Isa::detect().apart(
                    #[inline(always)]
                    || self.apply_to_row(row),
                )
            })?,
        };
        match self {
            Self::Standardised { whitening: Some(whitening), .. } => {
                product(View::of(&points), View::of(whitening).t(), Some(cx))
            }
            _ => Ok(points),
        }
    }

    #[inline(always)]
    fn apply_to_row(&self, row: &mut [f64]) -> Result<()> {
        match self {
            Self::Unchanged | Self::Abundances => {}
            Self::Presence => {
                require_abundances(row)?;
                for x in row.iter_mut() {
                    *x = f64::from(*x > 0.0);
                }
            }
            Self::UnitLength => scale_to_unit_length(row)?,
            Self::CentredUnitLength => {
                if row.iter().all(|x| *x == row[0]) {
                    return Err(invalid_data!(
                        "all its values are equal, so it has no correlation"
                    )
                    .or("remove it"));
                }
                subtract_mean(row);
                scale_to_unit_length(row)?;
            }
            Self::Profiles => {
                let total = abundance_total(row)?;
                for x in row.iter_mut() {
                    *x /= total;
                }
            }
            Self::RootProfiles => {
                let total = abundance_total(row)?;
                for x in row.iter_mut() {
                    *x = (*x / total).sqrt();
                }
            }
            Self::CentredLogs { pseudocount } => {
                require_abundances(row)?;
                if let Some(k) = row.iter().position(|x| x + pseudocount == 0.0) {
                    let error =
                        invalid_data!("0 has no logarithm, so aitchison needs a pseudocount");
                    return Err(error.or(settings::MEASURE.to("aitchison:1")).at_feature(k));
                }
                // Ratios to the largest value are the same for rows that are exactly proportional.
                let largest = largest_magnitude(row) + pseudocount;
                for x in row.iter_mut() {
                    *x = ((*x + pseudocount) / largest).ln().max(LEAST_LOGARITHM);
                }
                subtract_mean(row);
            }
            Self::CentredPositiveLogs => {
                require_abundances(row)?;
                let largest = largest_magnitude(row);
                let present = row.iter().filter(|x| **x > 0.0);
                let mut logarithms =
                    Vec::from_iter(present.map(|x| (x / largest).ln().max(LEAST_LOGARITHM)));
                subtract_mean(&mut logarithms);
                for (x, logarithm) in row.iter_mut().filter(|x| **x > 0.0).zip(logarithms) {
                    *x = logarithm;
                }
            }
            Self::ScaledProfiles { column_shares } => {
                scale_profile(row, column_shares.iter().copied())?;
            }
            Self::Standardised { mean, deviations, .. } => {
                for ((x, mean), deviation) in row.iter_mut().zip(mean).zip(deviations) {
                    *x = (*x - mean) / deviation;
                }
            }
            Self::Weighted { mean, factors } => {
                for ((x, mean), factor) in row.iter_mut().zip(mean).zip(factors) {
                    *x = (*x - mean) * factor;
                }
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn scale_to_unit_length(row: &mut [f64]) -> Result<()> {
    let length = length(row);
    if length == 0.0 {
        return Err(invalid_data!("all its values are 0, so it has no direction").or("remove it"));
    }
    for x in row.iter_mut() {
        *x /= length;
    }
    Ok(())
}

fn scale_profile(row: &mut [f64], column_shares: impl Iterator<Item = f64>) -> Result<()> {
    let total = abundance_total(row)?;
    for (k, (x, share)) in row.iter_mut().zip(column_shares).enumerate() {
        if *x > 0.0 && share == 0.0 {
            let error = invalid_data!(
                "no reference object has this feature, so its chi-square weight is infinite"
            );
            return Err(error.or("drop it").at_feature(k));
        }
        *x = if *x > 0.0 { *x / total / share.sqrt() } else { 0.0 };
    }
    Ok(())
}

/// Centres a row. Counting from the first value keeps the digits of a row that is far from 0.
pub(crate) fn subtract_mean(row: &mut [f64]) {
    let first = row.first().copied().unwrap_or(0.0);
    let mean = row.iter().map(|x| x - first).sum::<f64>() / row.len() as f64;
    for x in row.iter_mut() {
        *x = *x - first - mean;
    }
}

fn abundance_total(row: &[f64]) -> Result<f64> {
    require_abundances(row)?;
    Ok(row.iter().sum())
}

pub(super) fn require_abundances(row: &[f64]) -> Result<()> {
    if let Some(k) = Numbers::Doubles(row).find(|x| x < 0.0) {
        let error = invalid_data!(
            "{} is negative, but this measure compares abundances; choose another, such as euclidean",
            Exact(row[k])
        );
        return Err(error.at_feature(k));
    }
    if row.iter().all(|x| *x == 0.0) {
        return Err(invalid_data!("all its values are 0, so it has no profile").or("remove it"));
    }
    Ok(())
}

/// Whether rounding alone can have left a feature's values this far from their means.
fn is_rounding(residuals: &[f64], values: impl Iterator<Item = f64> + Clone) -> bool {
    let pairs =
        || residuals.iter().map(|residual| residual.abs()).zip(values.clone().map(f64::abs));
    // Small numbers that agree to seven digits, and yet all fit single precision, were rounded to it.
    let in_single = |(residual, size): (f64, f64)| {
        let fits_single = size < LARGEST_SINGLE && f64::from(size as f32) == size;
        fits_single && residual <= SINGLE_ROUNDING * size
    };
    pairs().all(|(residual, size)| residual <= DOUBLE_ROUNDING * size) || pairs().all(in_single)
}

/// Each feature, as a row, less its group means; and the number of groups.
fn residuals_by_feature(points: &Matrix, groups: &[usize]) -> (Matrix, usize) {
    let mut order: Vec<usize> = (0..points.rows()).collect();
    order.sort_by_key(|&i| groups[i]);
    let by_group = || order.chunk_by(|&i, &j| groups[i] == groups[j]);
    let mut residuals = points.transposed();
    for feature in residuals.as_mut_slice().chunks_mut(points.rows()) {
        for members in by_group() {
            // Counting from a member leaves exact zeros if the feature is constant.
            let first = feature[members[0]];
            let mean =
                members.iter().map(|&i| feature[i] - first).sum::<f64>() / members.len() as f64;
            for &i in members {
                feature[i] = feature[i] - first - mean;
            }
        }
    }
    (residuals, by_group().count())
}

/// `Λ^(−½) U′` of the correlations, from residuals of length 1.
fn whitening(residuals: &Matrix, cx: &Context) -> Result<Matrix> {
    let (p, n) = residuals.shape();
    let what = format!("the covariance of {p} features");
    reserve(cx, EIGEN_COPIES * (p as f64).powi(2), &what, "choose standardised")?;
    afford(cx, 8.0 * n as f64 * (p as f64).powi(2), &what, "choose standardised")?;
    let correlations = product(View::of(residuals), View::of(residuals).t(), Some(cx))?;
    let eigen = symmetric_eigen(correlations, Some(cx))?;
    if eigen.values[p - 1] <= SINGULAR * eigen.values[0] {
        let relation = eigen.vectors.row(p - 1);
        let involved =
            relation.iter().rposition(|x| x.abs() > INVOLVED * largest_magnitude(relation));
        let error = invalid_data!(
            "it is a linear combination of other features, so the covariance has no inverse"
        );
        return Err(error.or("drop it").at_feature(involved.unwrap_or(0)));
    }
    let mut whitening = Matrix::zeros(p, p)?;
    for (k, value) in eigen.values.iter().enumerate() {
        add_scaled(whitening.row_mut(k), value.sqrt().recip(), eigen.vectors.row(k));
    }
    Ok(whitening)
}
