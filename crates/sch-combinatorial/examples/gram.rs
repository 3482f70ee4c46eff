//! The example of the README.

use sch_combinatorial::{Alignment, Context, Cost, Gak, Matrix, Quantity, Result, tabulate};

fn main() -> Result<()> {
    let cx = Context::new();
    let edits = Alignment::levenshtein().between(&"kitten".into(), &"sitting".into(), &cx)?;
    assert_eq!(edits, 3.0);

    // A series has a row for each time, and a column for each channel.
    let wave = |length| Matrix::from_fn(length, 1, |time, _| (time as f64 / 5.0).sin());
    let series = [30, 33, 60].map(wave);
    let gak = Gak::fitted(&series)?;
    let kernel = tabulate(&gak, Quantity::NormalisedKernel, &series, &series, &cx)?;
    println!("the first is like the three by {:.3?}", kernel.row(0));
    Ok(())
}
