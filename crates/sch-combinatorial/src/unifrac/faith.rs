//! Faith's (1992) phylogenetic diversity.

use sch_base::resources::parallel::{self, blocks};
use sch_base::{Context, Result, SparseMatrix, invalid_data};

use super::branches::Unmatched;
use super::phylogeny::{NONE, Phylogeny};
use super::samples::require_abundances;

/// The samples that a thread takes at a time.
const BATCH: usize = 64;

impl Phylogeny {
    /// For each row of a table, the length of the branches that join its taxa to the root. The table has a column
    /// for each of the `taxa`, which are matched as for [`UniFracSpace::new`](crate::UniFracSpace::new).
    ///
    /// ```
    /// use sch_combinatorial::{Context, Matrix, Phylogeny, SparseMatrix};
    ///
    /// let tree: Phylogeny = "((oak:1,beech:2):3,pine:4);".parse()?;
    /// let counts = SparseMatrix::from_dense(&Matrix::from_rows(&[[5.0, 0.0], [2.0, 2.0]])?)?;
    /// assert_eq!(tree.faith(&["oak", "pine"], &counts, &Context::new())?, [4.0, 8.0]);
    /// # Ok::<(), sch_combinatorial::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`UniFracSpace::new`](crate::UniFracSpace::new).
    pub fn faith(&self, taxa: &[&str], table: &SparseMatrix, cx: &Context) -> Result<Vec<f64>> {
        self.lengths_to_root(taxa, Unmatched::Refused, table, cx)
    }

    /// The same, but taxa without a tip are left out.
    ///
    /// # Errors
    /// As for [`Phylogeny::faith`], or if no taxon has a tip.
    pub fn faith_of_matched_taxa(
        &self,
        taxa: &[&str],
        table: &SparseMatrix,
        cx: &Context,
    ) -> Result<Vec<f64>> {
        self.lengths_to_root(taxa, Unmatched::Dropped, table, cx)
    }

    fn lengths_to_root(
        &self,
        taxa: &[&str],
        unmatched: Unmatched,
        table: &SparseMatrix,
        cx: &Context,
    ) -> Result<Vec<f64>> {
        let tree = self.leading_to(taxa, unmatched)?;
        if !self.is_rooted() {
            let error = invalid_data!("the tree is unrooted, and Faith's PD depends on the root");
            return Err(error.or("root it with an outgroup"));
        }
        require_abundances(table, &tree)?;
        let lengths = parallel::map(cx, blocks(table.shape().0, BATCH), |samples| {
            // The last sample that has counted each branch.
            let mut counted_by = vec![NONE; tree.lengths.len()];
            let of_sample = |sample: usize| {
                let mut length = 0.0;
                for &taxon in table.row(sample).0 {
                    let mut branch = tree.tips[taxon as usize];
                    while branch != NONE && counted_by[branch as usize] != sample as u32 {
                        counted_by[branch as usize] = sample as u32;
                        length += tree.lengths[branch as usize];
                        branch = tree.parents[branch as usize];
                    }
                }
                length
            };
            Ok(Vec::from_iter(samples.map(of_sample)))
        })?;
        Ok(lengths.concat())
    }
}
