//! UniFrac (Lozupone and Knight 2005; Lozupone and others 2007).
//!
//! A sample gives each branch a weight: its length, times the share of the sample below it if the
//! distance is weighted. On those weights `x` and `y`, the three distances are Jaccard's, Manhattan and
//! Bray-Curtis. So each follows from the two totals and from `Σmin(x, y)`, since
//! `Σ|x − y| = Σx + Σy − 2Σmin(x, y)`.

mod branches;
mod faith;
mod generalised;
mod overlap;
mod phylogeny;
mod rooting;
mod samples;
#[cfg(test)]
mod tests;

use branches::{Branches, Unmatched};
use generalised::Generalised;
use overlap::Overlaps;
pub use phylogeny::Phylogeny;
use samples::{BLOCK, BranchWeights, CHUNK, PANEL, STRIP, Samples};
use sch_base::resources::parallel::blocks;
use sch_base::simd::{Aligned, Isa};
use sch_base::text::Exact;
use sch_base::{
    Context, Cross, Guarantee, Pairwise, Result, SparseMatrix, Tile, Tiling, invalid_data,
    invalid_parameter,
};

/// A difference below this share of the totals has lost two digits in the subtraction.
const CANCELLATION: f64 = 1.0 / 128.0;

/// A kind of UniFrac. The square root of each is Euclidean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum UniFrac {
    /// Among the branch length that leads to taxa of either sample, the share that leads to only one's.
    Unweighted,
    /// `Σ length·|p − q|` over the branches, where `p` and `q` are the samples' shares below each.
    Weighted,
    /// The same, over `Σ length·(p + q)`.
    Normalised,
}

impl UniFrac {
    /// Whether it depends on where the tree is rooted. `|p − q|` is the same on both sides of a branch.
    pub fn needs_root(self) -> bool {
        self != Self::Weighted
    }
}

/// Samples, with the abundance of each taxon, under a [`UniFrac`].
///
/// ```
/// use sch_combinatorial::{Context, Matrix, SparseMatrix, SquaredDistances, UniFrac, UniFracSpace};
///
/// let (tree, cx) = ("((oak:1,beech:2):3,pine:4);".parse()?, Context::new());
/// let counts = SparseMatrix::from_dense(&Matrix::from_rows(&[[5.0, 0.0], [2.0, 2.0]])?)?;
/// let space = UniFracSpace::new(UniFrac::Unweighted, &tree, &["oak", "pine"], &counts, &cx)?;
/// assert_eq!(SquaredDistances::from_source(&space, &cx)?.into_distances().row(0), [0.0, 0.5]);
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Debug)]
pub struct UniFracSpace {
    kind: UniFrac,
    tree: Branches,
    samples: Samples,
    generalised: Option<Generalised>,
}

impl UniFracSpace {
    /// The table has a row for each sample, and a column for each of the `taxa`. Those are matched to
    /// the tips by name, whether `_` is read as itself or as a blank. Spare tips are ignored.
    ///
    /// # Errors
    /// If a taxon has no tip or several, a branch that leads to one has no length or a negative one, the
    /// tree lacks a [root](Phylogeny::is_rooted) that is needed, an abundance is negative, a sample is
    /// empty, or the table is beyond the memory budget.
    pub fn new(
        kind: UniFrac,
        tree: &Phylogeny,
        taxa: &[impl AsRef<str>],
        table: &SparseMatrix,
        cx: &Context,
    ) -> Result<Self> {
        Self::place(kind, tree, taxa, Unmatched::Refused, table, cx)
    }

    /// Like [`UniFracSpace::new`], but taxa without a tip are left out, of new samples too.
    ///
    /// # Errors
    /// As for [`UniFracSpace::new`], or if no taxon has a tip.
    pub fn of_matched_taxa(
        kind: UniFrac,
        tree: &Phylogeny,
        taxa: &[impl AsRef<str>],
        table: &SparseMatrix,
        cx: &Context,
    ) -> Result<Self> {
        Self::place(kind, tree, taxa, Unmatched::Dropped, table, cx)
    }

    fn place(
        kind: UniFrac,
        tree: &Phylogeny,
        taxa: &[impl AsRef<str>],
        unmatched: Unmatched,
        table: &SparseMatrix,
        cx: &Context,
    ) -> Result<Self> {
        let branches =
            tree.leading_to(&Vec::from_iter(taxa.iter().map(AsRef::as_ref)), unmatched)?;
        if kind.needs_root() && !tree.is_rooted() {
            let error = invalid_data!("the tree is unrooted, and this UniFrac depends on the root");
            return Err(error.or("root it with an outgroup"));
        }
        let samples = Samples::new(table, &branches, kind != UniFrac::Unweighted, cx)?;
        Ok(Self { kind, tree: branches, samples, generalised: None })
    }

    /// Turns [`UniFrac::Normalised`] into generalised UniFrac (Chen and others 2012), in which a branch counts by
    /// `(p + q)^α`. A lower `alpha` gives rare lineages more weight, and 1 changes nothing. Below 1 its square root
    /// need not be Euclidean.
    ///
    /// # Errors
    /// If it is of another kind, or `alpha` is not from 0 to 1.
    pub fn generalised(self, alpha: f64) -> Result<Self> {
        if self.kind != UniFrac::Normalised {
            return Err(invalid_parameter!("only normalised UniFrac can be generalised"));
        }
        if !(0.0..=1.0).contains(&alpha) {
            return Err(invalid_parameter!("alpha must be from 0 to 1, not {}", Exact(alpha)));
        }
        Ok(Self { generalised: (alpha < 1.0).then(|| Generalised::new(alpha, &self.tree)), ..self })
    }

    /// The squared distances from new samples (rows), with the same taxa, to these (columns).
    ///
    /// # Errors
    /// As for [`UniFracSpace::new`].
    pub fn query(&self, table: &SparseMatrix, cx: &Context) -> Result<UniFracQuery<'_>> {
        let samples = Samples::new(table, &self.tree, self.kind != UniFrac::Unweighted, cx)?;
        Ok(UniFracQuery { space: self, samples })
    }

    fn fill_from(
        &self,
        isa: Isa,
        samples: &Samples,
        tile: &mut Tile<'_>,
        cx: &Context,
    ) -> Result<()> {
        if let Some(generalised) = &self.generalised {
            return generalised.fill([samples, &self.samples], &self.tree, tile, cx);
        }
        let mut panel = Aligned::zeros(BLOCK * PANEL);
        let all_columns = tile.columns();
        let mut sums = vec![[0.0; PANEL]; CHUNK];
        let block_count = self.tree.lengths.len().div_ceil(BLOCK);
        for (top, strip) in (0..).step_by(STRIP).zip(tile.rows().chunks(STRIP)) {
            let strip =
                Vec::from_iter(strip.iter().map(|&i| samples.branch_weights(i, &self.tree)));
            for chunk in blocks(all_columns.len(), CHUNK) {
                cx.checkpoint()?;
                let of_column =
                    |j: usize| self.samples.branch_weights(all_columns.start + j, &self.tree);
                let columns = &Vec::from_iter(chunk.clone().map(of_column));
                let sums = &mut sums[..chunk.len()];
                for (first, rows) in (top..).step_by(PANEL).zip(strip.chunks(PANEL)) {
                    isa.run(Overlaps {
                        rows,
                        columns,
                        blocks: block_count,
                        panel: &mut panel,
                        sums,
                    });
                    for (lane, row) in rows.iter().enumerate() {
                        let entries = &mut tile.rows_from(first + lane).0[chunk.clone()];
                        for ((entry, column), sums) in entries.iter_mut().zip(columns).zip(&*sums) {
                            *entry = self.distance(row, column, sums[lane]).powi(2);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// `shared` is `Σmin(x, y)`.
    fn distance(&self, x: &BranchWeights, y: &BranchWeights, shared: f64) -> f64 {
        let both = x.total + y.total;
        let by_subtraction = both - 2.0 * shared;
        let apart =
            if by_subtraction > CANCELLATION * both { by_subtraction } else { x.difference(y) };
        if apart == 0.0 {
            return 0.0;
        }
        match self.kind {
            UniFrac::Unweighted => apart / (apart + shared),
            UniFrac::Weighted => apart,
            UniFrac::Normalised => apart / both,
        }
    }
}

impl Cross for UniFracSpace {
    fn shape(&self) -> (usize, usize) {
        (self.samples.len(), self.samples.len())
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        self.fill_from(Isa::detect(), &self.samples, tile, cx)
    }

    fn work_per_entry(&self) -> f64 {
        let per_branch = self.generalised.as_ref().map_or(2.0, Generalised::work_per_branch);
        per_branch * self.samples.mean_branches + 20.0
    }

    fn tiling(&self) -> Tiling {
        Tiling::Strips(STRIP)
    }
}

impl Pairwise for UniFracSpace {
    fn guarantee(&self) -> Guarantee {
        Guarantee::Unknown
    }

    fn root_guarantee(&self) -> Guarantee {
        Guarantee::euclidean_if(self.generalised.is_none())
    }
}

/// The squared distances from new samples to those of a [`UniFracSpace`].
#[derive(Debug)]
pub struct UniFracQuery<'a> {
    space: &'a UniFracSpace,
    samples: Samples,
}

impl Cross for UniFracQuery<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.samples.len(), self.space.objects())
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        self.space.fill_from(Isa::detect(), &self.samples, tile, cx)
    }

    fn work_per_entry(&self) -> f64 {
        self.space.work_per_entry()
    }

    fn tiling(&self) -> Tiling {
        self.space.tiling()
    }
}
