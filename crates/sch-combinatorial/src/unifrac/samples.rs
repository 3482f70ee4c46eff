//! Each sample as its weights on the branches that lead to its taxa.

use std::borrow::Cow;

use sch_base::buffers::Footprint;
use sch_base::resources::budget::{Lease, reserve, room};
use sch_base::resources::parallel::{self, blocks};
use sch_base::text::Exact;
use sch_base::{Context, Result, SparseMatrix, invalid_data};

use super::branches::Branches;
use super::phylogeny::NONE;
use crate::checks::LARGEST_VALUE;

/// The branches of a block. A panel of their weights stays in the second-level cache.
pub(super) const BLOCK: usize = 1024;
/// The most samples that a panel holds side by side.
pub(super) const PANEL: usize = 24;
/// The most rows whose branch weights a thread holds at once.
pub(super) const STRIP: usize = 8 * PANEL;
/// The same for the columns.
pub(super) const CHUNK: usize = 256;
/// The most numbers that the branch weights of a table may take. Those beyond it are made when they are needed.
const MOST_KEPT: f64 = 6.4e7;
/// The samples that a thread branch weights at a time.
const BATCH: usize = 16;
/// The share of the spare memory that the branch weights may take.
const SHARE_OF_MEMORY: f64 = 0.7;

/// A sample's weight on each branch that has one: the length, times the share of the sample below it if
/// the samples are weighted.
#[derive(Clone, Debug, Default)]
pub(super) struct BranchWeights {
    /// Where the branches of each block start.
    starts: Vec<u32>,
    /// Each branch's place in its block.
    places: Vec<u16>,
    weights: Vec<f64>,
    pub total: f64,
}

impl BranchWeights {
    /// The places and the weights of its branches in a block.
    #[inline]
    pub fn block(&self, block: usize) -> (&[u16], &[f64]) {
        let cells = self.starts[block] as usize..self.starts[block + 1] as usize;
        (&self.places[cells.clone()], &self.weights[cells])
    }

    /// Each of its branches, with its weight.
    pub fn by_branch(&self) -> impl Iterator<Item = (usize, f64)> {
        (0..self.starts.len() - 1).flat_map(|block| {
            let (places, weights) = self.block(block);
            let branches = places.iter().map(move |place| block * BLOCK + usize::from(*place));
            branches.zip(weights.iter().copied())
        })
    }

    /// `Σ|x − y|`, term by term.
    pub fn difference(&self, other: &Self) -> f64 {
        let of_block = |block: usize| {
            let (x_places, x) = self.block(block);
            let (y_places, y) = other.block(block);
            let mut a = 0;
            let mut b = 0;
            let mut sum = 0.0;
            while a < x.len() && b < y.len() {
                let (in_x, in_y) = (x_places[a] <= y_places[b], y_places[b] <= x_places[a]);
                sum += (if in_x { x[a] } else { 0.0 } - if in_y { y[b] } else { 0.0 }).abs();
                a += usize::from(in_x);
                b += usize::from(in_y);
            }
            x[a..].iter().chain(&y[b..]).fold(sum, |sum, weight| sum + weight)
        };
        (0..self.starts.len() - 1).map(of_block).sum()
    }
}

impl Footprint for BranchWeights {
    fn footprint(&self) -> f64 {
        1.25 * self.weights.len() as f64 + 0.5 * self.starts.len() as f64 + 16.0
    }
}

/// The samples of a table, by tip, with the branch weights of as many as there is room for.
#[derive(Debug)]
pub(super) struct Samples {
    tips: SparseMatrix,
    is_weighted: bool,
    kept: Vec<BranchWeights>,
    /// The mean number of branches of a sample.
    pub mean_branches: f64,
    _lease: Lease,
}

impl Samples {
    pub fn new(
        table: &SparseMatrix,
        tree: &Branches,
        is_weighted: bool,
        cx: &Context,
    ) -> Result<Self> {
        require_abundances(table, tree)?;
        let (n, _) = table.shape();
        let what = format_args!("placing {n} samples on the tree");
        reserve(cx, 2.0 * table.footprint(), what, "take fewer samples")?;
        let mut tips = SparseMatrix::without_rows(tree.lengths.len())?;
        let rows = parallel::map(cx, blocks(n, BATCH), |rows| {
            let sorted = |i: usize| {
                let mut cells =
                    Vec::from_iter(table.cells(i).map(|(k, x)| (tree.tips[k as usize], x)));
                cells.retain(|(tip, _)| *tip != NONE);
                cells.sort_unstable_by_key(|(tip, _)| *tip);
                cells
            };
            Ok(Vec::from_iter(rows.map(sorted)))
        })?;
        for cells in rows.into_iter().flatten() {
            tips.push_row(cells)?;
        }

        let lease = Lease::new(cx, 0.0, 0.0);
        let mut samples =
            Self { tips, is_weighted, kept: Vec::new(), mean_branches: 0.0, _lease: lease };
        // A few samples tell how many will fit. A matrix of their distances must fit too.
        let tried =
            Vec::from_iter((0..n).step_by(n.div_ceil(BATCH)).map(|i| samples.make(i, tree)));
        let mean =
            |of: fn(&BranchWeights) -> f64| tried.iter().map(of).sum::<f64>() / tried.len() as f64;
        let size = mean(BranchWeights::footprint);
        let spare = room(cx) - table.footprint();
        let allowed = (SHARE_OF_MEMORY * (spare - (n as f64).powi(2))).clamp(0.0, MOST_KEPT);
        let count = ((allowed / size) as usize).min(n);
        samples.mean_branches = mean(|sample| sample.weights.len() as f64);
        let kept = parallel::map(cx, blocks(count, BATCH), |rows| {
            cx.checkpoint().map(|()| Vec::from_iter(rows.map(|i| samples.make(i, tree))))
        })?;
        samples.kept = kept.into_iter().flatten().collect();
        let held =
            table.footprint() + samples.kept.iter().map(BranchWeights::footprint).sum::<f64>();
        let in_a_tile = if count < n { (STRIP + CHUNK) as f64 * size } else { 0.0 };
        samples._lease = Lease::new(cx, held, in_a_tile + (BLOCK * PANEL) as f64);
        Ok(samples)
    }

    pub fn len(&self) -> usize {
        self.tips.shape().0
    }

    pub fn branch_weights(&self, sample: usize, tree: &Branches) -> Cow<'_, BranchWeights> {
        self.kept.get(sample).map_or_else(|| Cow::Owned(self.make(sample, tree)), Cow::Borrowed)
    }

    /// Walks up from the tips in postorder. The stack holds the ancestors that are still to come, each
    /// with the amount found below it so far.
    fn make(&self, sample: usize, tree: &Branches) -> BranchWeights {
        let (tips, amounts) = self.tips.row(sample);
        let total = amounts.iter().sum::<f64>();
        let mut stack = vec![(NONE, 0.0)];
        let mut branches = Vec::with_capacity(8 * tips.len());
        let mut weights = Vec::with_capacity(8 * tips.len());
        for (k, (&tip, &amount)) in tips.iter().zip(amounts).enumerate() {
            let mut branch = tip;
            let mut amount = amount;
            let next = tips.get(k + 1).copied().unwrap_or(NONE);
            // An ancestor that comes before the next tip has all its amount.
            while branch < next {
                if let Some((_, earlier)) = stack.pop_if(|(waiting, _)| *waiting == branch) {
                    amount += earlier;
                }
                let length = tree.lengths[branch as usize];
                branches.push(branch);
                weights.push(if self.is_weighted { length * (amount / total) } else { length });
                branch = tree.parents[branch as usize];
            }
            match stack.last_mut() {
                Some((waiting, earlier)) if *waiting == branch => *earlier += amount,
                _ => stack.push((branch, amount)),
            }
        }
        let start = |block: usize| {
            branches.partition_point(|branch| (*branch as usize) < block * BLOCK) as u32
        };
        weights.shrink_to_fit();
        BranchWeights {
            starts: (0..=tree.lengths.len().div_ceil(BLOCK)).map(start).collect(),
            places: branches.iter().map(|branch| (*branch as usize % BLOCK) as u16).collect(),
            total: weights.iter().sum(),
            weights,
        }
    }
}

/// Refuses a table that does not fit the taxa, has a value that is no abundance, or has a sample
/// without a taxon in the tree.
pub(super) fn require_abundances(table: &SparseMatrix, tree: &Branches) -> Result<()> {
    let (n, features) = table.shape();
    if n == 0 || features != tree.tips.len() {
        let named = tree.tips.len();
        return Err(invalid_data!(
            "there are {n} samples with {features} features, of which {named} have names"
        ));
    }
    if let Some(k) = table.values().iter().position(|x| !(0.0..LARGEST_VALUE).contains(x))
        && let Some((i, k, x)) = table.entries().nth(k)
    {
        let error = invalid_data!("{} is no abundance, which a tree needs", Exact(x));
        return Err(error.or("correct it").at_object(i).at_feature(k));
    }
    if let Some(i) = (0..n).find(|&i| table.row(i).0.is_empty()) {
        let error = invalid_data!("all its values are 0, so it has no taxa");
        return Err(error.or("remove it").at_object(i));
    }
    let has_tip = |feature: &u32| tree.tips[*feature as usize] != NONE;
    if let Some(i) = (0..n).find(|&i| !table.row(i).0.iter().any(has_tip)) {
        return Err(invalid_data!("none of its taxa is in the tree").or("remove it").at_object(i));
    }
    Ok(())
}
