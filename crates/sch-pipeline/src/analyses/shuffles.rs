//! What every permutation test says of its shuffles.

use sch_base::notice::Notice;
use sch_base::text::{Rounded, counted};

/// The permutations of a test, unless others are asked for. With them the least `p` is 0.001.
pub const DEFAULT_PERMUTATIONS: usize = 999;

/// With fewer distinct shuffles, no `p` reaches 0.05.
const FEWEST_FOR_A_VERDICT: f64 = 20.0;

/// A note that a test could not have found anything, so that its large `p` is not read as "no effect".
pub(super) fn too_few_shuffles(tested: &str, distinct: f64) -> Option<Notice> {
    if distinct >= FEWEST_FOR_A_VERDICT {
        return None;
    }
    let shuffles = counted(distinct as usize, "distinct shuffle", "distinct shuffles");
    let least = Rounded(distinct.recip());
    Some(Notice::note(format!(
        "{tested} has only {shuffles}, so even a large effect cannot give a p below {least}"
    )))
}
