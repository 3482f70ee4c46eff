//! Steps that change each row before it is compared.

mod rarefy;

use std::fmt;
use std::str::FromStr;

use sch_base::buffers::Footprint;
use sch_base::resources::budget::reserve;
use sch_base::settings;
use sch_base::simd::math::ln_1p;
use sch_base::simd::{Arithmetic, Elementwise, Isa, Lanes, map_in_place};
use sch_base::spec::Spec;
use sch_base::text::Exact;
use sch_base::vectors::length;
use sch_base::{
    Context, Error, ErrorKind, Matrix, Numbers, Result, SparseMatrix, invalid_data,
    invalid_parameter,
};

use crate::points::{changed_copy, filled_in_sparse, subtract_mean};
use crate::taxonomy::{Rank, Taxa};

/// A row whose spread is within this share of its length is constant but for rounding, as one of 0.3
/// and 0.1 + 0.2 is.
const CONSTANT_ROW: f64 = 1e-15;
/// The cells that stay in the cache between being copied, checked and changed.
const CELLS_AT_ONCE: usize = 1 << 9;

/// A step that changes each row of a table. It parses from, and prints as, a spec such as `sqrt` or
/// `rarefy:1000`.
///
/// ```
/// use sch_core::{Context, Matrix, Preparation, SparseMatrix};
///
/// let counts = SparseMatrix::from_dense(&Matrix::from_rows(&[[60.0, 40.0, 0.0], [1.0, 2.0, 7.0]])?)?;
/// let even = Preparation::Rarefy(10).fit(&counts, 0)?.apply(&counts, &Context::new())?;
/// assert_eq!(even.row(0).1.iter().sum::<f64>(), 10.0);
/// assert_eq!(even.row(1), counts.row(1));
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Preparation {
    /// Each row over its total.
    Total,
    /// `√x`.
    Sqrt,
    /// `ln(1 + x)`.
    Log1p,
    /// 1 where a value is above 0.
    Presence,
    /// Each feature over its fitted maximum, and then each row over its total.
    Wisconsin,
    /// Drops the features that are present in a smaller share of the fitted rows than this.
    Prevalence(f64),
    /// Draws so many units from each row of counts, without replacement. The draw depends on the seed
    /// and on the row, and not on the other rows, but copies of a row are drawn independently.
    Rarefy(u32),
    /// Each row to mean 0 and variance 1, dividing by its length. A constant row becomes 0.
    Z,
    /// Sums the features by their taxon at this rank. It needs [`Preparation::fit_with_lineages`].
    Collapse(Rank),
}

/// One step of each kind, for their names.
const ALL: [Preparation; 9] = {
    use Preparation::*;
    [Total, Sqrt, Log1p, Presence, Wisconsin, Prevalence(0.0), Rarefy(1), Z, Collapse(Rank::TOP)]
};

impl Preparation {
    /// Takes what the step needs from a table: maxima, or the features to keep.
    ///
    /// # Errors
    /// If its number is out of range, or no feature is left.
    pub fn fit(self, table: &SparseMatrix, seed: u64) -> Result<Prepared> {
        self.fit_with_lineages(table, &[], seed)
    }

    /// The same, given the [lineage](crate::Lineage) of each feature.
    ///
    /// # Errors
    /// As for [`Preparation::fit`] and [`Taxa::new`].
    pub fn fit_with_lineages(
        self,
        table: &SparseMatrix,
        lineages: &[String],
        seed: u64,
    ) -> Result<Prepared> {
        self.validate()?;
        let taxa = match self {
            Self::Collapse(_) if lineages.is_empty() => {
                return Err(invalid_parameter!("{self} needs the lineages of the features")
                    .or(settings::TAXONOMY.after("give them with")));
            }
            Self::Collapse(rank) => Some(Taxa::new(lineages, rank)?),
            _ => None,
        };
        let maxima = if self == Self::Wisconsin { column_maxima(table) } else { Vec::new() };
        let kept = match self {
            Self::Prevalence(share) => Some(prevalent_features(table, share)?),
            _ => None,
        };
        Ok(Prepared { step: self, seed, width: table.shape().1, maxima, kept, taxa })
    }

    /// Whether it needs more than the row: something that is fitted, or a random draw.
    #[doc(hidden)]
    pub fn needs_table(self) -> bool {
        matches!(self, Self::Wisconsin | Self::Prevalence(_) | Self::Rarefy(_) | Self::Collapse(_))
    }

    /// The prepared table, without a detour through a sparse one. It gives nothing if the step is fitted to
    /// the table or is random, or if it is undefined for some row. [`Prepared::apply`] then serves, or says why not.
    #[doc(hidden)]
    pub fn apply_to_dense(self, table: &Matrix, cx: &Context) -> Result<Option<Matrix>> {
        let (n, p) = table.shape();
        if self.needs_table() || p == 0 {
            return Ok(None);
        }
        reserve(
            cx,
            2.0 * table.footprint(),
            format_args!("preparing {n} objects by {self}"),
            "take a sample",
        )?;
        let least = if self == Self::Z { f64::MIN } else { 0.0 };
        let are_within = |row: &[f64], least: f64| {
            let at_fault = Isa::detect().apart(
                #[inline(always)]
                || Numbers::Doubles(row).find(|x| !((x >= least) & (x <= f64::MAX))),
            );
            at_fault.map_or(Ok(()), |_| Err(invalid_data!("a value is out of range")))
        };
        let change = |row: &mut [f64]| {
            are_within(row, least)?;
            self.change_row(row)?;
            if self == Self::Z { are_within(row, least) } else { Ok(()) }
        };
        let is_by_cell = matches!(self, Self::Sqrt | Self::Log1p | Self::Presence);
        match changed_copy(table, if is_by_cell { CELLS_AT_ONCE } else { p }, cx, &change) {
            Err(error) if error.kind() == ErrorKind::InvalidData => Ok(None),
            changed => changed.map(Some),
        }
    }

    /// Applies a step that needs nothing but the row. All but [`Preparation::Z`] keep zeros, and so may be
    /// given the filled cells alone.
    fn change_row(self, row: &mut [f64]) -> Result<()> {
        match self {
            Self::Total => divide_by_total(row)?,
            Self::Sqrt => Isa::detect().apart(
                #[inline(always)]
                || row.iter_mut().for_each(|x| *x = x.sqrt()),
            ),
            Self::Log1p => map_in_place(Isa::detect(), row, Log1p),
            Self::Presence => row.iter_mut().for_each(|x| *x = f64::from(*x > 0.0)),
            Self::Z => standardise(row),
            Self::Wisconsin | Self::Prevalence(_) | Self::Rarefy(_) | Self::Collapse(_) => {
                unreachable!("{self} needs more than the row")
            }
        }
        Ok(())
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Total => "total",
            Self::Sqrt => "sqrt",
            Self::Log1p => "log1p",
            Self::Presence => "presence",
            Self::Wisconsin => "wisconsin",
            Self::Prevalence(_) => "prevalence",
            Self::Rarefy(_) => "rarefy",
            Self::Z => "z",
            Self::Collapse(_) => "collapse",
        }
    }

    fn validate(self) -> Result<()> {
        match self {
            Self::Prevalence(share) if !(0.0..=1.0).contains(&share) => Err(invalid_parameter!(
                "prevalence: the share must be from 0 to 1, such as 0.1, not {}",
                Exact(share)
            )),
            Self::Rarefy(0) => Err(bad_depth()),
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Copy)]
struct Log1p;

impl Elementwise for Log1p {
    #[inline(always)]
    fn at<S: Arithmetic>(self, x: Lanes<S>) -> Lanes<S> {
        ln_1p(x)
    }
}

fn column_maxima(table: &SparseMatrix) -> Vec<f64> {
    let mut maxima = vec![0.0; table.shape().1];
    for (_, k, value) in table.entries() {
        maxima[k] = value.max(maxima[k]);
    }
    maxima
}

/// The features that at least this share of the rows have.
fn prevalent_features(table: &SparseMatrix, share: f64) -> Result<Vec<usize>> {
    let (n, width) = table.shape();
    let counts = filled_in_sparse(table);
    let kept: Vec<usize> = (0..width).filter(|&k| counts[k] / n as f64 >= share).collect();
    if kept.is_empty() {
        let step = Preparation::Prevalence(share);
        let most = counts.into_iter().fold(0.0, f64::max);
        let error =
            invalid_data!("{step} leaves no feature, as the commonest is in {most} of {n} objects");
        return Err(error.or("lower the share"));
    }
    Ok(kept)
}

fn bad_depth() -> Error {
    invalid_parameter!("rarefy needs a whole depth from 1 to {}, as in rarefy:1000", u32::MAX)
}

impl fmt::Display for Preparation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Prevalence(share) => write!(f, "{}:{}", self.name(), Exact(share)),
            Self::Rarefy(depth) => write!(f, "{}:{depth}", self.name()),
            Self::Collapse(rank) => write!(f, "{}:{rank}", self.name()),
            _ => f.write_str(self.name()),
        }
    }
}

impl FromStr for Preparation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let spec = Spec::new(text);
        let step = match spec.name() {
            "prevalence" => {
                let [share] = spec.numbers(["share"])?;
                let missing =
                    || invalid_parameter!("prevalence needs its share, as in prevalence:0.1");
                Self::Prevalence(share.ok_or_else(missing)?)
            }
            "rarefy" => {
                let [depth] = spec.numbers(["depth"])?;
                let whole_depth = depth.filter(|&depth| f64::from(depth as u32) == depth);
                Self::Rarefy(whole_depth.ok_or_else(bad_depth)? as u32)
            }
            "collapse" => {
                let [rank] = spec.values(["rank"])?;
                let missing =
                    || invalid_parameter!("collapse needs its rank, as in collapse:phylum");
                Self::Collapse(rank.ok_or_else(missing)?.parse()?)
            }
            _ => spec.choose("step", &ALL, Self::name)?,
        };
        step.validate()?;
        Ok(step)
    }
}

/// A [`Preparation`] that has been fitted to a table, and can be applied to it and to others.
#[derive(Clone, Debug)]
pub struct Prepared {
    step: Preparation,
    seed: u64,
    /// The features of the fitted table.
    width: usize,
    /// The largest value of each feature, for [`Preparation::Wisconsin`].
    maxima: Vec<f64>,
    kept: Option<Vec<usize>>,
    taxa: Option<Taxa>,
}

impl Prepared {
    /// The features that are left, if the step drops any.
    pub fn kept(&self) -> Option<&[usize]> {
        self.kept.as_deref()
    }

    /// The features that it gives, if it collapses them.
    pub fn taxa(&self) -> Option<&Taxa> {
        self.taxa.as_ref()
    }

    /// The prepared table.
    ///
    /// # Errors
    /// If the table has another width than the fitted one, or the step is undefined for a row: it has a
    /// negative value, is empty, or has too few counts or broken ones to be rarefied.
    pub fn apply(&self, table: &SparseMatrix, cx: &Context) -> Result<SparseMatrix> {
        let step = self.step;
        let (n, width) = table.shape();
        if width != self.width {
            return Err(invalid_data!(
                "{step} was fitted to {} features, not to {width}",
                self.width
            ));
        }
        // Standardising fills every cell, and a cell takes one and a half values.
        let size =
            if step == Preparation::Z { 1.5 * n as f64 * width as f64 } else { table.footprint() };
        reserve(cx, 2.0 * size, format_args!("preparing {n} objects by {step}"), "take a sample")?;
        let takes_negatives = matches!(step, Preparation::Z | Preparation::Prevalence(_));
        if let Some((i, k, x)) = table.entries().find(|(.., x)| *x < 0.0 && !takes_negatives) {
            let error = invalid_data!("{} is negative, but {step} is for abundances", Exact(x));
            return Err(error
                .or("correct it")
                .or("leave that step out")
                .at_object(i)
                .at_feature(k));
        }
        match step {
            Preparation::Total | Preparation::Sqrt | Preparation::Log1p | Preparation::Presence => {
                table.map_rows(&mut |_, cells| step.change_row(cells))
            }
            Preparation::Wisconsin => {
                table.map_rows(&mut |features, row| self.wisconsin(features, row))
            }
            Preparation::Prevalence(_) => {
                let kept = self.kept().unwrap_or_default();
                let mut places = vec![None; width];
                for (place, &k) in kept.iter().enumerate() {
                    places[k] = Some(place);
                }
                table.with_columns_at(&places, kept.len())
            }
            Preparation::Rarefy(depth) => rarefy::rarefied(table, depth, self.seed, cx),
            Preparation::Z => standardised(table),
            Preparation::Collapse(_) => self.taxa().expect("it was fitted").sum(table),
        }
    }

    fn wisconsin(&self, features: &[u32], row: &mut [f64]) -> Result<()> {
        for (x, &k) in row.iter_mut().zip(features) {
            if self.maxima[k as usize] == 0.0 {
                let error =
                    invalid_data!("no fitted object has it, so wisconsin has no maximum for it");
                return Err(error.or("drop it").at_feature(k as usize));
            }
            *x /= self.maxima[k as usize];
        }
        divide_by_total(row)
    }
}

fn divide_by_total(row: &mut [f64]) -> Result<()> {
    let total: f64 = row.iter().sum();
    if total == 0.0 {
        return Err(invalid_data!("all its values are 0, so it has no profile").or("remove it"));
    }
    if total.is_infinite() {
        return Err(invalid_data!("its total overflows").or("change the unit"));
    }
    for x in row.iter_mut() {
        *x /= total;
    }
    Ok(())
}

fn standardised(table: &SparseMatrix) -> Result<SparseMatrix> {
    let (n, width) = table.shape();
    let mut result = SparseMatrix::without_rows(width)?;
    let mut row = vec![0.0; width];
    for i in 0..n {
        row.fill(0.0);
        for (k, x) in table.cells(i) {
            row[k as usize] = x;
        }
        standardise(&mut row);
        result.push_row((0..).zip(row.iter().copied()))?;
    }
    Ok(result)
}

fn standardise(row: &mut [f64]) {
    let size = length(row);
    subtract_mean(row);
    let spread = length(row);
    // Dividing by infinity makes a constant row 0, and adding 0 takes the sign off that.
    let is_constant = spread <= CONSTANT_ROW * size || spread.is_nan();
    let deviation = if is_constant { f64::INFINITY } else { spread / (row.len() as f64).sqrt() };
    row.iter_mut().for_each(|x| *x = *x / deviation + 0.0);
}
