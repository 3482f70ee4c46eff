//! Square tables: matrices that would pass for points, and similarities that would pass for distances.

use sch_base::{Matrix, Result, invalid_data};

use super::view::as_it_is;
use crate::settings;

/// The rows and columns that are looked at.
const CORNER: usize = 500;
/// Entries are equal if they differ by at most this share of the largest.
const ROUNDING: f64 = 1e-6;
/// Fewer pairs are symmetric or triangular by chance, so only a diagonal of zeros counts then.
const FEWEST_PAIRS: usize = 3;
/// Programs report the identity of genomes from about this percentage.
const LEAST_IDENTITY: f64 = 50.0;
/// The fewest objects whose rows are compared to tell similarities from distances.
const FEWEST_ROWS_TO_COMPARE: usize = 5;
/// Two rows are alike if no entries differ by this share of the range of the matrix.
const ALIKE_ROWS: f64 = 0.1;
/// Two rows are unlike if some entries differ by more than this share of it.
const UNLIKE_ROWS: f64 = 0.5;

/// Refuses a square table that is symmetric or triangular. One wrong cell must not turn a matrix into points,
/// so it is enough that most pairs agree.
pub(in crate::input) fn require_points(matrix: &Matrix) -> Result<()> {
    if matrix.rows() < 2 || matrix.rows() != matrix.columns() {
        return Ok(());
    }
    let size = matrix.rows().min(CORNER);
    let mirrored = pairs(size).map(|(i, j)| (matrix[(i, j)], matrix[(j, i)]));
    let filled = Vec::from_iter(mirrored.filter(|pair| *pair != (0.0, 0.0)));
    let largest =
        filled.iter().fold(0.0, |most, (lower, upper)| lower.abs().max(upper.abs()).max(most));
    let rounding = ROUNDING * largest;
    let agreeing = filled.iter().filter(|(lower, upper)| (lower - upper).abs() <= rounding).count();
    let has_diagonal = |value: f64| (0..size).all(|i| (matrix[(i, i)] - value).abs() <= rounding);

    let half_agree = 2 * agreeing >= filled.len();
    if has_diagonal(0.0) && half_agree {
        let error = invalid_data!(
            "the table is square and symmetric with a zero diagonal, so it could be distances or points"
        );
        let squared = settings::INPUT.to("squared").after("");
        return Err(error.or(settings::INPUT.to("distances")).or(squared).or(as_it_is()));
    }
    if filled.len() < FEWEST_PAIRS {
        return Ok(());
    }
    let has_constant_diagonal = has_diagonal(matrix[(0, 0)]);
    let lower_is_empty = filled.iter().all(|(lower, _)| *lower == 0.0);
    let upper_is_empty = filled.iter().all(|(_, upper)| *upper == 0.0);
    if has_constant_diagonal && (lower_is_empty || upper_is_empty) {
        let error = invalid_data!(
            "the table is square with zeros on one side of its diagonal, as half a matrix is"
        );
        return Err(error
            .or("leave those cells empty or mirror the others")
            .or(as_it_is().after("give")));
    }
    let peaks_on_the_diagonal = has_constant_diagonal && largest < matrix[(0, 0)];
    let nearly_all_agree = 10 * agreeing >= 9 * filled.len();
    if nearly_all_agree || peaks_on_the_diagonal {
        let error = invalid_data!("the table is square and looks like similarities");
        let identities = settings::INPUT.to("identities").after("").then("for percentages");
        return Err(error.or(settings::INPUT.to("kernel")).or(identities).or(as_it_is()));
    }
    Ok(())
}

/// Refuses distances that look like percentages of identity, such as 97.3 and 81.5. This is for matrices that lack
/// a diagonal of zeros.
pub(in crate::input) fn require_no_identities(matrix: &Matrix) -> Result<()> {
    let size = matrix.rows().min(CORNER);
    let by_value = |a: &(usize, usize), b: &(usize, usize)| matrix[*a].total_cmp(&matrix[*b]);
    // Programs write 0 for a pair in which they found no likeness.
    let found = || pairs(size).filter(|pair| matrix[*pair] > 0.0);
    let (Some(least), Some(most)) = (found().min_by(by_value), found().max_by(by_value)) else {
        return Ok(());
    };
    let are_high_percentages = matrix[least] >= LEAST_IDENTITY && matrix[most] <= 100.0;
    // Two objects that are alike have alike rows. Under a distance, those are the two with the least entry.
    let gap_between_rows = |(i, j): (usize, usize)| {
        let others = (0..size).filter(|k| ![i, j].contains(k));
        others.map(|k| (matrix[(i, k)] - matrix[(j, k)]).abs()).fold(0.0, f64::max)
    };
    let range = matrix[most] - matrix[least];
    let runs_backwards = size >= FEWEST_ROWS_TO_COMPARE
        && gap_between_rows(most) < ALIKE_ROWS * range
        && gap_between_rows(least) > UNLIKE_ROWS * range;
    if are_high_percentages || runs_backwards {
        let error =
            invalid_data!("the numbers look like similarities, such as percentages of identity");
        return Err(error
            .or(settings::INPUT.to("identities"))
            .or(settings::INPUT.to("distances").after("")));
    }
    Ok(())
}

/// The cells below the diagonal.
fn pairs(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(|i| (0..i).map(move |j| (i, j)))
}
