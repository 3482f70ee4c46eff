//! Features by rows, and again in *panels*: a few registers of objects, one feature after the other.
//!
//! Many analyses need only the rows. So the panels are packed when a tile first needs them, by all the
//! threads that then ask for a tile. A few queries read each panel only once or twice, and so have it packed
//! *in passing*, in the cache.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use sch_base::Matrix;
use sch_base::resources::parallel::blocks;
use sch_base::simd::{Aligned, Isa, MOST_LANES, transpose};
use sch_base::tiles::evaluate::TILE_ROWS;

use super::formula::Formula;
use super::passes::{ROWS_AHEAD, centre_row, fetch_row};

/// The panels are packed in about so many parts, which keeps all threads busy.
const PARTS: usize = 32;
/// A part has at least so many values, which take some microseconds.
const LEAST_PART: usize = 1 << 15;

/// With more features, the panels of a tile would not stay in the cache.
const MOST_FEATURES_IN_PASSING: usize = 1024;
/// Packing all the panels in passing so many times takes as long as packing them to be kept.
const MOST_PASSES: usize = 3;

/// The objects of a panel, which are compared with a row at once. They divide a tile's columns.
pub(super) const fn panel_width(lanes: usize) -> usize {
    if lanes == MOST_LANES { 3 * lanes } else { 2 * lanes }
}

#[derive(Clone, Debug)]
pub(super) struct Panels {
    pub features: Matrix,
    /// The instruction set whose registers the panels fit.
    pub isa: Isa,
    formula: Formula,
    /// What is subtracted from each row, for [`Formula::Products`] alone.
    centre: Vec<f64>,
    /// The panels of a part, as a power of two.
    part_shift: u32,
    packing: Arc<Packing>,
}

#[derive(Debug)]
struct Packing {
    parts: Vec<OnceLock<Part>>,
    /// The parts that some thread has begun to pack.
    claimed: AtomicUsize,
    /// The objects that have been packed in passing.
    in_passing: AtomicUsize,
}

#[derive(Debug)]
pub(super) struct Part {
    values: Aligned,
    sizes: Vec<f64>,
    features: usize,
}

impl Part {
    #[inline(always)]
    fn panel(&self, index: usize, width: usize) -> Panel<'_> {
        let size = width * self.features;
        Panel {
            values: &self.values[index * size..][..size],
            sizes: &self.sizes[index * width..][..width],
        }
    }
}

/// The panels of one tile.
pub(super) enum Run<'a> {
    Kept(&'a Panels),
    /// Packed for this tile alone, from the panel `first` on.
    Passing {
        first: usize,
        part: Part,
    },
}

impl Run<'_> {
    #[inline(always)]
    pub fn panel(&self, index: usize, width: usize) -> Panel<'_> {
        match self {
            Self::Kept(panels) => panels.panel(index, width),
            Self::Passing { first, part } => part.panel(index - first, width),
        }
    }
}

/// The objects of one panel.
#[derive(Clone, Copy)]
pub(super) struct Panel<'a> {
    pub values: &'a [f64],
    /// Each object's squared length for [`Formula::Products`], and its total where a formula needs that.
    pub sizes: &'a [f64],
}

impl Panels {
    /// `centre` is subtracted for [`Formula::Products`] alone.
    pub fn new(features: Matrix, formula: Formula, centre: &[f64], isa: Isa) -> Self {
        let (n, p) = features.shape();
        let width = panel_width(isa.lanes());
        let panels = n.div_ceil(width);
        let per_part = panels.div_ceil(PARTS).max(LEAST_PART / (width * p)).next_power_of_two();
        let parts = Vec::from_iter((0..panels.div_ceil(per_part)).map(|_| OnceLock::new()));
        Self {
            features,
            isa,
            formula,
            centre: centre.to_vec(),
            part_shift: per_part.ilog2(),
            packing: Arc::new(Packing { parts, claimed: 0.into(), in_passing: 0.into() }),
        }
    }

    /// Some panels, for a tile whose source has so many rows in all.
    pub fn run(&self, panels: Range<usize>, source_rows: usize) -> Run<'_> {
        let Packing { parts, claimed, in_passing } = &*self.packing;
        let (n, p) = self.features.shape();
        let width = panel_width(self.isa.lanes());
        let may_pass = source_rows <= TILE_ROWS && parts.len() > 1 && p <= MOST_FEATURES_IN_PASSING;
        let objects = panels.start * width..n.min(panels.end * width);
        if may_pass
            && claimed.load(Relaxed) == 0
            && in_passing.fetch_add(objects.len(), Relaxed) < MOST_PASSES * n
        {
            return Run::Passing { first: panels.start, part: self.packed(objects) };
        }
        // Each thread packs the parts that no other has begun.
        while claimed.load(Relaxed) < parts.len() {
            let index = claimed.fetch_add(1, Relaxed);
            if index < parts.len() {
                self.part(index);
            }
        }
        Run::Kept(self)
    }

    #[inline(always)]
    fn part(&self, index: usize) -> &Part {
        self.packing.parts[index].get_or_init(|| {
            let objects = panel_width(self.isa.lanes()) << self.part_shift;
            self.packed(index * objects..self.features.rows().min((index + 1) * objects))
        })
    }

    #[inline(never)]
    fn packed(&self, objects: Range<usize>) -> Part {
        let p = self.features.columns();
        let width = panel_width(self.isa.lanes());
        let places = objects.len().next_multiple_of(width);
        // Huge pages if the system grants them, and else an allocation like any other.
        let mut values =
            Aligned::try_zeros(places * p).unwrap_or_else(|_| Aligned::zeros(places * p));
        let mut sizes = vec![0.0; places];
        // As many rows as fill a register are transposed at a time.
        let lanes = self.isa.lanes();
        let mut rows = vec![0.0; lanes * p];
        for group in blocks(objects.len(), lanes) {
            let rows = &mut rows[..group.len() * p];
            self.isa.apart(
                #[inline(always)]
                || {
                    for (i, row) in group.clone().zip(rows.chunks_exact_mut(p)) {
                        fetch_row(&self.features, Some(objects.start + i + ROWS_AHEAD), self.isa);
                        self.features.numbers_of_row(objects.start + i).copy_to(row);
                        sizes[i] = match self.formula {
                            Formula::Products => centre_row(row, &self.centre),
                            Formula::BrayCurtis | Formula::Jaccard => row.iter().sum(),
                            _ => 0.0,
                        };
                    }
                },
            );
            let place = group.start / width * width * p + group.start % width;
            transpose(self.isa, rows, p, &mut values[place..], width);
        }
        Part { values, sizes, features: p }
    }

    #[inline(always)]
    fn panel(&self, index: usize, width: usize) -> Panel<'_> {
        self.part(index >> self.part_shift).panel(index & ((1 << self.part_shift) - 1), width)
    }

    /// Puts some features of some rows side by side, and returns the rows' sizes. A short band repeats its
    /// last row.
    #[inline(always)]
    pub fn copy_band<const BAND: usize>(
        &self,
        rows: &[usize],
        features: Range<usize>,
        width: usize,
        band: &mut [[f64; BAND]],
    ) -> [f64; BAND] {
        let place = rows[0] % width;
        let are_neighbours = rows.len() == BAND && rows.iter().zip(rows[0]..).all(|(i, k)| *i == k);
        if are_neighbours && place + BAND <= width {
            let panel = self.panel(rows[0] / width, width);
            let runs = panel.values[features.start * width..].chunks_exact(width);
            for (xs, run) in band.iter_mut().zip(runs) {
                xs.copy_from_slice(&run[place..][..BAND]);
            }
            return std::array::from_fn(|r| panel.sizes[place + r]);
        }
        self.gather_band(rows, features.start, width, band)
    }

    #[inline(never)]
    fn gather_band<const BAND: usize>(
        &self,
        rows: &[usize],
        first_feature: usize,
        width: usize,
        band: &mut [[f64; BAND]],
    ) -> [f64; BAND] {
        std::array::from_fn(|r| {
            let i = rows[r.min(rows.len() - 1)];
            let panel = self.panel(i / width, width);
            let features = panel.values[first_feature * width + i % width..].iter().step_by(width);
            band.iter_mut().zip(features).for_each(|(xs, x)| xs[r] = *x);
            panel.sizes[i % width]
        })
    }
}
