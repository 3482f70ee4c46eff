//! Time series as bags of windows, compared by sliced transport.
//!
//! A *window* is 9 values of a smoothed series, its *taps*, which lie one *dilation* apart. A *view*
//! is the series' level, its local shape, or its slope. A *block* is one view at one dilation. Its
//! windows are projected on the block's random directions, and a few order statistics of each
//! projection are its *features*. `D` is a weighted sum of the squared differences of the features.

mod blocks;
mod features;
mod scales;
mod segments;
mod taps;

#[cfg(test)]
pub(super) use blocks::direction;
pub use scales::WindowScales;
use sch_base::simd::Isa;
use sch_base::{Context, Matrix, Result};

use self::features::Features;
use super::collection::Collection;
use super::directions::checked_count;
use super::space::EmbeddedSpace;

/// Sliced transport between the windows of time series, of any lengths.
///
/// The windows have 9 taps, at 8 dilations, in three views: the series' level, its local shape, and
/// its slope. Each of those 24 blocks is scaled to the same mean over the fitted pairs, and `D` is the
/// mean over the blocks, so it is 1 on average. The units of the channels do not matter.
///
/// The features are held as 16-bit integers, so `D` has four or five digits. It is still exactly a
/// squared distance between vectors.
///
/// ```
/// use sch_combinatorial::{Context, CrossDistances, Matrix, Windows};
///
/// // A series has a row for each time, and a column for each channel.
/// let wave = |period: f64, length| Matrix::from_fn(length, 1, |t, _| (t as f64 / period).sin());
/// let cx = Context::new();
/// let space = Windows::new().fit(&[wave(2.0, 100), wave(9.0, 100)], &cx)?;
/// let new = CrossDistances::from_source(&space.query(&[wave(8.0, 130)], &cx)?, &cx)?;
/// let distances = new.into_distances();
/// assert!(distances[(0, 1)] < distances[(0, 0)]);
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Windows {
    pub(crate) directions: usize,
    pub(crate) seed: u64,
}

impl Windows {
    /// With 64 directions in each block, and the seed 0. A series then takes 54 kB.
    pub fn new() -> Self {
        Self { directions: 64, seed: 0 }
    }

    /// With so many directions in each block. Fewer are the first of more.
    ///
    /// # Errors
    /// Unless the count is from 1 to 2²⁰.
    pub fn with_directions(self, count: usize) -> Result<Self> {
        Ok(Self { directions: checked_count("directions", count)?, ..self })
    }

    /// With the directions of this seed, which are the same in every release.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Takes the scales from these series, and embeds them.
    ///
    /// # Errors
    /// If there are no series, one is empty or has a missing value, their channels differ, or the work
    /// is beyond a budget.
    pub fn fit(&self, series: &[Matrix], cx: &Context) -> Result<EmbeddedSpace> {
        Ok(self.fit_with_scales(series, cx)?.0)
    }

    /// Like [`Windows::fit`], and also returns the scales, for [`Windows::embed`].
    ///
    /// # Errors
    /// As for [`Windows::fit`].
    pub fn fit_with_scales(
        &self,
        series: &[Matrix],
        cx: &Context,
    ) -> Result<(EmbeddedSpace, WindowScales)> {
        self.fit_on(Isa::detect(), series, cx)
    }

    /// Embeds series under scales that were fitted before, with the same directions and seed.
    ///
    /// # Errors
    /// If the scales are damaged, the series have other channels than the fitted ones, or as for
    /// [`Windows::fit`].
    pub fn embed(
        &self,
        series: &[Matrix],
        scales: &WindowScales,
        cx: &Context,
    ) -> Result<EmbeddedSpace> {
        scales.check()?;
        let features =
            Features::new(Isa::detect(), self.directions, self.seed, scales.clone(), cx)?;
        let objects = Collection::new(&features, series, cx)?;
        Ok(EmbeddedSpace { embedding: Box::new(features), objects })
    }

    /// Sorts in 16 bits, and starts again in 32 if the series turn out too alike for that.
    pub(super) fn fit_on(
        &self,
        isa: Isa,
        series: &[Matrix],
        cx: &Context,
    ) -> Result<(EmbeddedSpace, WindowScales)> {
        let mut scales = WindowScales::of_channels(series)?;
        loop {
            let mut features = Features::new(isa, self.directions, self.seed, scales.clone(), cx)?;
            let objects = Collection::new(&features, series, cx)?;
            let variations = features.variations(&objects, cx)?;
            if !scales.fine && variations.iter().any(|block| block.is_near_rounding()) {
                scales.fine = true;
                continue;
            }
            scales.weigh(&variations, features.per_block());
            features.scales = scales.clone();
            return Ok((EmbeddedSpace { embedding: Box::new(features), objects }, scales));
        }
    }
}

impl Default for Windows {
    fn default() -> Self {
        Self::new()
    }
}
