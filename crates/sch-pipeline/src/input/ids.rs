//! Matching the ids of two tables.

use std::collections::HashMap;

use sch_base::text::composed;

/// The position among the `known` ids of each `wanted` one.
///
/// A spreadsheet saves the id `007` as `7`, and pandas may save `7` as `7.0`. So if some are not found as they
/// are written, such zeros are ignored, provided that this makes no two ids of one side equal.
pub fn match_ids(wanted: &[impl AsRef<str>], known: &[impl AsRef<str>]) -> Vec<Option<usize>> {
    let as_written = positions(wanted, known, |id| id);
    if as_written.iter().all(Option::is_some) || merges_ids(wanted) || merges_ids(known) {
        return as_written;
    }
    positions(wanted, known, without_spare_zeros)
}

fn positions(
    wanted: &[impl AsRef<str>],
    known: &[impl AsRef<str>],
    spelling: fn(&str) -> &str,
) -> Vec<Option<usize>> {
    let keys = known.iter().map(|id| composed(spelling(id.as_ref())));
    let position_of: HashMap<_, usize> = keys.zip(0..).collect();
    wanted.iter().map(|id| position_of.get(&composed(spelling(id.as_ref()))).copied()).collect()
}

/// Whether two ids differ only in such zeros.
fn merges_ids(ids: &[impl AsRef<str>]) -> bool {
    let mut spellings = HashMap::new();
    for id in ids.iter().map(AsRef::as_ref) {
        let first_spelling = *spellings.entry(without_spare_zeros(id)).or_insert(id);
        if first_spelling != id {
            return true;
        }
    }
    false
}

fn without_spare_zeros(id: &str) -> &str {
    let digits = id.strip_suffix(".0").unwrap_or(id);
    let is_whole_number = digits.bytes().all(|byte| byte.is_ascii_digit());
    if is_whole_number { digits.trim_start_matches('0') } else { id }
}
