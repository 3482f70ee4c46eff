//! Faith's phylogenetic diversity, whose tree is named and mended as that of UniFrac is.

use std::str::FromStr;
use std::sync::Arc;

use sch_base::{Context, Error, Result, SparseMatrix, invalid_parameter};
use sch_combinatorial::Phylogeny;

use super::measure::Measure;
use super::registry::unifrac::{adjusted, drops_unmatched, suggestions, taxa_of};
use crate::dataset::Description;
use crate::input::read_phylogeny;
use crate::settings;
use crate::spec::Arguments;

const MEASURE: &str = "unifrac:";

/// The file of a tree. It parses from what follows `unifrac:` in a spec, such as `tree=t.nwk,root=midpoint`.
#[derive(Clone, Debug)]
pub struct TreeSpec(Arguments);

impl FromStr for TreeSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Measure { arguments, .. } = format!("{MEASURE}{text}").parse()?;
        if arguments.files().next().is_none() {
            return Err(invalid_parameter!(
                "the tree needs its file, as in tree=t.nwk,root=midpoint"
            ));
        }
        Ok(Self(arguments))
    }
}

impl TreeSpec {
    /// The name of the file.
    pub fn file(&self) -> &str {
        self.0.files().next().expect("it was checked")
    }

    pub(crate) fn read(&self, cx: &Context) -> Result<Arc<Phylogeny>> {
        Ok(adjusted(Arc::new(read_phylogeny(self.file(), cx)?), &self.0))
    }

    /// The index of each row, on the tree that was read.
    pub(crate) fn faith(
        &self,
        tree: &Phylogeny,
        table: &SparseMatrix,
        about: &Description,
        cx: &Context,
    ) -> Result<Vec<f64>> {
        let taxa = taxa_of(about)?;
        let lengths = if drops_unmatched(&self.0) {
            tree.faith_of_matched_taxa(&taxa, table, cx)
        } else {
            tree.faith(&taxa, table, cx)
        };
        lengths.map_err(|error| {
            let to = |spec: String| settings::TREE.to(spec.trim_start_matches(MEASURE));
            let mended = suggestions(true, tree, &taxa, &self.0, to);
            mended.unwrap_or_default().into_iter().fold(error, Error::or)
        })
    }
}
