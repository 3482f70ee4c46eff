//! From the contents of an old model file to those of the latest version.
//!
//! An old file leaves out whatever was the default when it was written. Each default that has changed
//! since is written in here, so the model predicts as it did, also after it has been saved again.

use std::sync::Arc;

use sch_base::text::composed;
use sch_base::{Geometry, Result};
use sch_combinatorial::Phylogeny;

use super::objects_wire::ObjectsWire;
use super::wire::{AnalysisWire, File, LATEST};
use crate::measures::Measure;

pub(super) fn migrate(mut file: File) -> Result<File> {
    // Version 2 only added keys to version 1.
    if file.version <= 2 {
        to_version_3(&mut file)?;
    }
    file.version = LATEST;
    Ok(file)
}

fn to_version_3(file: &mut File) -> Result<()> {
    // New values above the diagonal used to be clipped, however large.
    if let ObjectsWire::Kernel { clips, .. } = &mut file.objects {
        *clips = true;
    }
    if let ObjectsWire::Mixed { levels, .. } = &mut file.objects {
        // The cells that they are compared with are now in Unicode's composed form.
        for level in levels.iter_mut().flatten().flatten() {
            *level = composed(level).into_owned();
        }
    }
    if let Some(tree) = &mut file.tree {
        *tree = Arc::new(with_root_where_written(with_root_branch(tree)?));
    }
    measure_to_version_3(file)
}

fn measure_to_version_3(file: &mut File) -> Result<()> {
    let Some(spec) = &file.measure else { return Ok(()) };
    let mut measure: Measure = spec.parse()?;
    // Barycentres go by the costs themselves, and take no geometry.
    if !matches!(file.analysis, AnalysisWire::Barycentres { .. }) {
        file.geometry = file.geometry.or(old_geometry(&measure)?);
    }
    file.midpoints = measure.name() == "sliced";
    // Nucleotides used to get BLOSUM62 too.
    let names_scores =
        ["matrix", "match"].iter().any(|key| measure.arguments.written(key).is_some());
    if measure.name() == "alignment" && !names_scores {
        measure.arguments.set_word("matrix", "blosum62");
        file.measure = Some(measure.to_string());
    }
    Ok(())
}

/// The former default geometry of a measure, if that has changed.
fn old_geometry(measure: &Measure) -> Result<Option<Geometry>> {
    let is_soft = |key| measure.arguments.number(key).map(|temperature| temperature > 0.0);
    Ok(match measure.name() {
        "alignment" if measure.is_local() && !is_soft("temperature")? => Some(Geometry::Absolute),
        "dtw" if is_soft("temperature")? => Some(Geometry::Normalised),
        "soft-dtw" if is_soft("gamma")? => Some(Geometry::Normalised),
        _ => None,
    })
}

/// A length on the root used to count. Below a new root, it is an ordinary branch.
fn with_root_branch(tree: &Phylogeny) -> Result<Phylogeny> {
    let newick = tree.to_string();
    let root = newick.trim_end_matches(';');
    let has_length = !root.ends_with(')');
    if has_length { format!("({root});").parse() } else { Ok(tree.clone()) }
}

/// An unrooted tree used to be rooted at its outermost node.
fn with_root_where_written(tree: Phylogeny) -> Phylogeny {
    if tree.is_rooted() { tree } else { tree.rooted_as_written() }
}
