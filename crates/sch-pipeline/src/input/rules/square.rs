//! Square tables: matrices that would pass for points, and similarities that would pass for distances.

use sch_base::suggestions::Setting;
use sch_base::{Matrix, Result, invalid_data};

use super::view::as_it_is;

/// The rows and columns that are looked at.
const CORNER: usize = 500;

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
    let rounding = 1e-6 * largest;
    let agreeing = filled.iter().filter(|(lower, upper)| (lower - upper).abs() <= rounding).count();
    let has_diagonal = |value: f64| (0..size).all(|i| (matrix[(i, i)] - value).abs() <= rounding);

    if has_diagonal(0.0) && 2 * agreeing >= filled.len() {
        let error = invalid_data!(
            "the table is square and symmetric with a zero diagonal, so it could be distances or points"
        );
        let squared = Setting::Input.to("squared").after("");
        return Err(error.or(Setting::Input.to("distances")).or(squared).or(as_it_is()));
    }
    // Fewer pairs show any of the other signs by chance.
    if filled.len() < 3 {
        return Ok(());
    }
    let has_one_diagonal = has_diagonal(matrix[(0, 0)]);
    let is_triangular =
        filled.iter().all(|pair| pair.0 == 0.0) || filled.iter().all(|pair| pair.1 == 0.0);
    if has_one_diagonal && is_triangular {
        let error = invalid_data!(
            "the table is square with zeros on one side of its diagonal, as half a matrix is"
        );
        return Err(error
            .or("leave those cells empty or mirror the others")
            .or(as_it_is().after("give")));
    }
    let peaks_on_the_diagonal = has_one_diagonal && largest < matrix[(0, 0)];
    if 10 * agreeing >= 9 * filled.len() || peaks_on_the_diagonal {
        let error = invalid_data!("the table is square and looks like similarities");
        let identities = Setting::Input.to("identities").after("").then("for percentages");
        return Err(error.or(Setting::Input.to("kernel")).or(identities).or(as_it_is()));
    }
    Ok(())
}

/// Refuses distances that look like percentages of identity. This is for matrices that lack a diagonal of zeros.
pub(in crate::input) fn require_no_identities(matrix: &Matrix) -> Result<()> {
    let size = matrix.rows().min(CORNER);
    let by_value = |a: &(usize, usize), b: &(usize, usize)| matrix[*a].total_cmp(&matrix[*b]);
    // Programs write 0 for a pair in which they found no likeness.
    let found = || pairs(size).filter(|pair| matrix[*pair] > 0.0);
    let (Some(least), Some(most)) = (found().min_by(by_value), found().max_by(by_value)) else {
        return Ok(());
    };
    // Programs report the identity of genomes from about 50%.
    let are_high_percentages = matrix[least] >= 50.0 && matrix[most] <= 100.0;
    // Two objects that are alike have alike rows. Under a distance, those are the two with the least entry.
    let gap_between_rows = |(i, j): (usize, usize)| {
        let others = (0..size).filter(|k| ![i, j].contains(k));
        others.map(|k| (matrix[(i, k)] - matrix[(j, k)]).abs()).fold(0.0, f64::max)
    };
    let range = matrix[most] - matrix[least];
    let runs_backwards =
        size >= 5 && gap_between_rows(most) < 0.1 * range && gap_between_rows(least) > 0.5 * range;
    if are_high_percentages || runs_backwards {
        let error =
            invalid_data!("the numbers look like similarities, such as percentages of identity");
        return Err(error
            .or(Setting::Input.to("identities"))
            .or(Setting::Input.to("distances").after("")));
    }
    Ok(())
}

/// The cells below the diagonal.
fn pairs(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(|i| (0..i).map(move |j| (i, j)))
}
