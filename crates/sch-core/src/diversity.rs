//! The diversity within each sample of a table of abundances.

use sch_base::resources::budget::reserve;
use sch_base::resources::parallel;
use sch_base::text::Exact;
use sch_base::tiles::evaluate::{listed_rows, square_size};
use sch_base::{Context, Pairwise, Result, SparseMatrix, invalid_data};

/// The distances between features that are held at a time.
const ENTRIES_OF_A_STRIP: usize = 1 << 20;
/// The samples that a thread takes at a time.
const BATCH: usize = 64;

/// The indices of diversity of each row of a table. They depend on its shares `p`.
///
/// ```
/// use sch_core::{Diversity, Matrix, SparseMatrix};
///
/// let counts = SparseMatrix::from_dense(&Matrix::from_rows(&[[5.0, 5.0, 0.0], [0.0, 0.0, 7.0]])?)?;
/// let diversity = Diversity::new(&counts)?;
/// assert_eq!(diversity.richness(), [2.0, 1.0]);
/// assert_eq!(diversity.simpson(), [0.5, 0.0]);
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Diversity<'a> {
    table: &'a SparseMatrix,
    totals: Vec<f64>,
}

impl<'a> Diversity<'a> {
    /// The table has a row for each sample.
    ///
    /// # Errors
    /// If a value is negative, or a row is empty.
    pub fn new(table: &'a SparseMatrix) -> Result<Self> {
        if let Some((i, k, value)) = table.entries().find(|(.., value)| *value < 0.0) {
            let error =
                invalid_data!("{} is negative, but diversity is of abundances", Exact(value));
            return Err(error.or("correct it").at_object(i).at_feature(k));
        }
        let totals = table.totals();
        if let Some(i) = totals.iter().position(|total| *total == 0.0) {
            let error = invalid_data!("all its values are 0, so it has no diversity");
            return Err(error.or("remove it").at_object(i));
        }
        if let Some(i) = totals.iter().position(|total| total.is_infinite()) {
            return Err(invalid_data!("its total overflows").or("change the unit").at_object(i));
        }
        Ok(Self { table, totals })
    }

    /// The number of features that are present.
    pub fn richness(&self) -> Vec<f64> {
        self.sums(|_| 1.0)
    }

    /// Shannon's entropy `−Σp ln p`, in nats.
    pub fn shannon(&self) -> Vec<f64> {
        self.sums(|share| if share > 0.0 { -share * share.ln() } else { 0.0 })
    }

    /// Simpson's `1 − Σp²`: the chance that two individuals differ.
    pub fn simpson(&self) -> Vec<f64> {
        self.sums(|share| share * (1.0 - share))
    }

    /// Rao's quadratic entropy `½ΣΣpᵢpⱼDᵢⱼ`, for the squared distances `D` between the features. It is their inertia
    /// under the row's own weights. The distances are never all in memory.
    ///
    /// # Errors
    /// If the source does not have one object for each feature, or the work is beyond a budget.
    pub fn rao(&self, between: &dyn Pairwise, cx: &Context) -> Result<Vec<f64>> {
        let (samples, features) = self.table.shape();
        let given = square_size(between)?;
        if given != features {
            return Err(invalid_data!(
                "there are distances between {given} of {features} features"
            ));
        }
        reserve(
            cx,
            ENTRIES_OF_A_STRIP.min(features * features) as f64,
            "a strip of distances",
            "",
        )?;
        let mut sums = vec![0.0; samples];
        for strip in parallel::blocks(features, ENTRIES_OF_A_STRIP.div_ceil(features)) {
            let squared = listed_rows(between, &Vec::from_iter(strip.clone()), cx)?;
            parallel::for_each(cx, sums.chunks_mut(BATCH).enumerate(), |(batch, sums)| {
                for (i, sum) in (batch * BATCH..).zip(sums) {
                    let (present, amounts) = self.table.row(i);
                    let place =
                        |feature: usize| present.partition_point(|&k| (k as usize) < feature);
                    for cell in place(strip.start)..place(strip.end) {
                        let row = squared.row(present[cell] as usize - strip.start);
                        let earlier = present[..cell].iter().zip(amounts);
                        let pairs: f64 = earlier.map(|(&k, amount)| amount * row[k as usize]).sum();
                        *sum += amounts[cell] / self.totals[i] * (pairs / self.totals[i]);
                    }
                }
                Ok(())
            })?;
        }
        Ok(sums)
    }

    /// For each row, the sum of a function of its shares.
    fn sums(&self, term: impl Fn(f64) -> f64) -> Vec<f64> {
        let of_row = |(i, total): (usize, &f64)| {
            self.table.row(i).1.iter().fold(0.0, |sum, amount| sum + term(amount / total))
        };
        self.totals.iter().enumerate().map(of_row).collect()
    }
}
