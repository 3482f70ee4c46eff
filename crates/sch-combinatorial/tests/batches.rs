//! Whole tiles of pairs, against one pair at a time.

use sch_base::random::Random;
use sch_combinatorial::*;

#[test]
fn a_tile_of_histograms_on_a_line_rounds_as_one_pair_does() -> Result<()> {
    let mut random = Random::new(0);
    let cx = Context::new();
    for (bins, filled, count) in
        [(1, 1.0, 3), (7, 0.5, 70), (40, 1.0, 50), (90, 0.2, 35), (300, 0.0, 9)]
    {
        let mut histogram = |_| {
            let mut mass =
                |_| if random.uniform() < filled { (9.0 * random.normal()).exp() } else { 0.0 };
            let mut masses = Vec::from_iter((0..bins).map(&mut mass));
            masses[random.index(bins)] = 1.0;
            masses
        };
        let mut all = Vec::from_iter((0..count).map(&mut histogram));
        all.push(all[0].iter().map(|mass| 0.7 * mass).collect());
        let line = Transport::line(bins)?.with_total(3.0)?;
        for (rows, columns) in
            [(&all[..], &all[..]), (&all[..2], &all[1..]), (&all[1..], &all[..2])]
        {
            let between = |i: usize, j: usize| line.between(&rows[i], &columns[j], &cx).unwrap();
            let wanted = Matrix::from_fn(rows.len(), columns.len(), between);
            assert_eq!(tabulate(&line, Quantity::Cost, rows, columns, &cx)?, wanted);
        }
    }
    Ok(())
}

#[test]
fn objects_that_threads_prepare_keep_their_order_and_their_errors() -> Result<()> {
    let cx = Context::new().with_threads(3);
    let mut series = Vec::from_iter((0..700).map(|k| Matrix::from_fn(100, 1, |_, _| f64::from(k))));
    let zero = [Matrix::zeros(1, 1)?];
    let costs = tabulate(&Dtw::new(), Quantity::Cost, &series, &zero, &cx)?;
    assert_eq!(costs, Matrix::from_fn(700, 1, |k, _| 100.0 * (k * k) as f64));
    for k in [650, 321] {
        series[k][(5, 0)] = f64::NAN;
    }
    let error = tabulate(&Dtw::new(), Quantity::Cost, &series, &zero, &cx).unwrap_err();
    assert_eq!(error.blamed().0, Some(321));
    Ok(())
}
