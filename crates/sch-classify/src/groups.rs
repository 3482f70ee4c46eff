//! The group of each object.

use sch_base::{Result, invalid_data};

/// The size of each group, after checking that they are numbered from 0 with none left out.
pub(crate) fn sizes(groups: &[usize], objects: usize) -> Result<Vec<usize>> {
    if groups.len() != objects {
        return Err(invalid_data!(
            "there are {} group numbers for {objects} objects",
            groups.len()
        ));
    }
    // A number beyond the objects always leaves a gap below it, so it is capped, and no huge list is allocated.
    let count = groups.iter().max().map_or(0, |last| objects.min(*last) + 1);
    let mut sizes = vec![0; count];
    for &group in groups {
        sizes[group.min(objects)] += 1;
    }
    match sizes.iter().position(|size| *size == 0) {
        Some(empty) => Err(invalid_data!(
            "group {empty} has no member; number the groups from 0, without gaps"
        )),
        None => Ok(sizes),
    }
}

/// Like [`sizes`], for groups that are to be told apart.
pub(crate) fn several_sizes(groups: &[usize], objects: usize) -> Result<Vec<usize>> {
    let sizes = sizes(groups, objects)?;
    if sizes.len() < 2 {
        return Err(invalid_data!(
            "all the objects are in one group, but at least two groups are needed"
        ));
    }
    Ok(sizes)
}

/// The group of the highest score. The first wins a tie.
pub(crate) fn best(scores: &[f64]) -> usize {
    let mut best = 0;
    for group in 1..scores.len() {
        if scores[group] > scores[best] {
            best = group;
        }
    }
    best
}
