//! Each fast path for rows of numbers gives what the plain one does.

use sch_base::random::Random;
use sch_base::search::{Near, Wanted};
use sch_base::tiles::evaluate::{self, Form};
use sch_base::tiles::nearest::reduce_nearest;
use sch_base::{NarrowLender, Numbers};
use sch_core::VectorMeasure::*;
use sch_core::*;

/// Tables on which a search could go wrong.
#[derive(Clone, Copy, Debug)]
enum Kind {
    Normal,
    /// Many ties.
    Grid,
    /// Few distinct rows.
    Copies,
    /// Rows that differ only in their length, or by rounding.
    Proportional,
    /// Tight clusters, far from the origin and from each other.
    Clusters,
    /// Features of very different scales, and a far outlier.
    Uneven,
    Tiny,
    Huge,
    /// A sorted curve.
    Curve,
}

const KINDS: [Kind; 9] = {
    use Kind::*;
    [Normal, Grid, Copies, Proportional, Clusters, Uneven, Tiny, Huge, Curve]
};

fn table(kind: Kind, (n, p): (usize, usize), random: &mut Random) -> Matrix {
    let pattern = |group: usize, k: usize| 1.5 + ((7 * group + 3) as f64 * (k + 1) as f64).sin();
    Matrix::from_fn(n, p, |i, k| match kind {
        Kind::Normal => random.normal(),
        Kind::Grid => (1 + random.index(4)) as f64,
        Kind::Copies => pattern(i % 5, k),
        Kind::Proportional => (1.0 + 0.1 * i as f64) * pattern(i % 40, k),
        Kind::Clusters => 1e6 * pattern(i % 3, k) + 1e-3 * random.normal(),
        Kind::Uneven if i == 7 => 1e30,
        Kind::Uneven => 100f64.powi(k as i32 % 5) * random.normal(),
        Kind::Tiny => 1e-120 * random.normal(),
        Kind::Huge => 1e120 * random.normal(),
        Kind::Curve => 2.0 + (i as f64 / n as f64 * (k + 1) as f64).sin(),
    })
}

/// The neighbours by their definition: runs of ties, each in the order of its columns.
fn plain_neighbours(row: &[f64], count: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..row.len());
    order.sort_by(|a, b| row[*a].total_cmp(&row[*b]));
    let mut done = 0;
    while done < count {
        let reach = row[order[done]] * (1.0 + 1e-12);
        let tied = order[done..].iter().take_while(|&&j| row[j] <= reach).count();
        order[done..done + tied].sort_unstable();
        done += tied;
    }
    order[..count].to_vec()
}

/// Checks every seventh row against its entries.
fn assert_neighbours(source: &dyn Cross, count: usize, case: &str) -> Result<()> {
    let cx = Context::new().with_threads(2);
    let found = Neighbours::new(source, count, &cx)?;
    let count_ties =
        |_: usize, nearest: &mut [Near], out: &mut [f64]| out[0] = nearest.len() as f64;
    let with_ties =
        reduce_nearest(source, Wanted { count, has_all_ties: true }, 1, &cx, &count_ties)?;
    let rows = Vec::from_iter((0..source.shape().0).step_by(7));
    for (&i, row) in rows.iter().zip(evaluate::listed_rows(source, &rows, &cx)?.iter_rows()) {
        let want = plain_neighbours(row, count);
        assert_eq!(found.of(i), want, "{case}, row {i}");
        for (got, &j) in found.squared().row(i).iter().zip(&want) {
            assert!((got - row[j]).abs() <= 1e-12 * row[j], "{case}, row {i}");
        }
        let last = want.iter().map(|&j| row[j]).fold(0.0, f64::max);
        let within = row.iter().filter(|entry| **entry <= last * (1.0 + 1e-12)).count();
        assert_eq!(with_ties[(i, 0)], within as f64, "{case}, row {i}");
    }
    Ok(())
}

#[test]
fn neighbours_are_those_of_the_whole_rows() -> Result<()> {
    let cx = Context::new();
    let random = &mut Random::new(0);
    for kind in KINDS {
        for measure in [Euclidean, Manhattan, Chebyshev, Minkowski(0.7), Minkowski(3.0), Cosine] {
            for (p, count) in [(1, 3), (3, 1), (4, 40), (9, 5), (41, 6)] {
                let n = 600 + random.index(500);
                let space = PointSpace::new(table(kind, (n, p), random), &measure, &cx)?;
                let case = format!("{kind:?} {n} × {p} under {measure}, {count} neighbours");
                assert_neighbours(&space, count, &case)?;
                for m in [2, 150] {
                    let queries = space.query(table(kind, (m, p), random), &cx)?;
                    assert_neighbours(&queries, count, &format!("{case}, {m} queries"))?;
                }
            }
        }
    }
    Ok(())
}

/// Tables that the screen divides into cells, or that have more doubtful columns than it holds.
#[test]
fn neighbours_in_crowded_tables_are_those_of_the_whole_rows() -> Result<()> {
    let cx = Context::new();
    let random = &mut Random::new(8);
    let p = 67;
    let centres = Matrix::from_fn(40, p, |_, _| random.normal());
    type Cell = fn(usize, &dyn Fn(usize) -> f64, f64) -> f64;
    let cases: [(&str, Cell); 8] = [
        ("clusters", |i, centre, noise| 1e4 * centre(i % 7) + noise),
        ("touching", |i, centre, noise| 1e3 * centre(0) * (i % 2) as f64 + centre(i % 9) + noise),
        ("nested", |i, centre, noise| 1e9 * centre(i % 3) + 1e4 * centre(3 + i % 4) + noise),
        ("strays", |i, centre, noise| {
            1e3 * centre(if i % 5 == 0 { i % 37 } else { i % 3 }) + noise
        }),
        ("zeros", |i, _, noise| if i % 3 == 0 { 0.0 } else { noise }),
        ("copies", |i, centre, _| centre(i % 6)),
        ("line", |i, centre, noise| (i * 7919 % 4001) as f64 * centre(0) + noise),
        ("outliers", |i, centre, noise| if i % 700 == 1 { 1e18 * centre(i % 40) } else { noise }),
    ];
    for (name, cell) in cases {
        let mut table = |n: usize, spread: f64| {
            Matrix::from_fn(n, p, |i, k| cell(i, &|c| centres[(c, k)], spread * random.normal()))
        };
        let space = PointSpace::new(table(4000, 1.0), &Euclidean, &cx)?;
        for (count, spread) in [(1, 1.0), (7, 1.0), (70, 1.0), (3, 50.0), (3, 2000.0)] {
            let queries = space.query(table(100, spread), &cx)?;
            assert_neighbours(&queries, count, &format!("{name}, {count} at {spread}"))?;
        }
        assert_neighbours(&PointSpace::new(table(1500, 1.0), &Euclidean, &cx)?, 4, name)?;
    }
    Ok(())
}

#[test]
fn many_queries_find_their_neighbours_among_few_points() -> Result<()> {
    let cx = Context::new();
    let random = &mut Random::new(9);
    for kind in KINDS {
        for (n, p, count) in [(1, 2, 1), (9, 3, 9), (100, 2, 1), (200, 5, 30), (70, 20, 2)] {
            let space = PointSpace::new(table(kind, (n, p), random), &Euclidean, &cx)?;
            let queries = space.query(table(kind, (1100, p), random), &cx)?;
            assert_neighbours(&queries, count, &format!("{kind:?} {n} × {p}"))?;
        }
    }
    Ok(())
}

#[test]
fn a_search_stays_within_the_budgets() -> Result<()> {
    let random = &mut Random::new(1);
    let space =
        PointSpace::new(table(Kind::Normal, (20_000, 2), random), &Euclidean, &Context::new())?;
    // All pairs would take 4 × 10⁹ operations.
    assert!(Neighbours::among(&space, 3, &Context::new().with_work(5e8)).is_ok());
    for cx in [Context::new().with_work(1e5), Context::new().with_memory(1 << 19)] {
        assert_eq!(Neighbours::among(&space, 3, &cx).unwrap_err().kind(), ErrorKind::OverBudget);
    }
    Ok(())
}

struct Singles(Vec<f32>);
struct Bytes(Vec<u8>);

impl NarrowLender for Singles {
    fn numbers(&self) -> Numbers<'_> {
        Numbers::Singles(&self.0)
    }
}

impl NarrowLender for Bytes {
    fn numbers(&self) -> Numbers<'_> {
        Numbers::Bytes(&self.0)
    }
}

fn squared(points: Matrix, measure: &VectorMeasure) -> Result<Matrix> {
    let cx = Context::new();
    evaluate::symmetric(&PointSpace::new(points, measure, &cx)?, &cx)
}

#[test]
fn narrow_numbers_give_what_their_wide_copy_does() -> Result<()> {
    let random = &mut Random::new(2);
    let (n, p) = (90, 45);
    for levels in [2, 256] {
        let bytes =
            Vec::from_iter((0..n * p).map(|_| (random.index(2) * random.index(levels)) as u8));
        let singles = Vec::from_iter(bytes.iter().map(|byte| f32::from(*byte)));
        for measure in VectorMeasure::ALL {
            let want = squared(Matrix::from_numbers(n, p, &bytes)?, measure)?;
            assert_eq!(
                squared(Matrix::from_narrow_loan(n, p, Bytes(bytes.clone()))?, measure)?,
                want
            );
            assert_eq!(
                squared(Matrix::from_narrow_loan(n, p, Singles(singles.clone()))?, measure)?,
                want
            );
        }
    }
    Ok(())
}

#[test]
fn zeros_and_ones_have_the_distances_of_their_counts() -> Result<()> {
    let cx = Context::new();
    let random = &mut Random::new(3);
    let (n, p) = (130, 203);
    let bits = Matrix::from_fn(n, p, |_, k| f64::from(k == 0 || random.uniform() < 0.3));
    let count = |i: usize, j: usize, test: fn(f64) -> bool| {
        bits.row(i).iter().zip(bits.row(j)).filter(|(x, y)| test(*x + *y)).count() as f64
    };
    let halved = Matrix::from_fn(n, p, |i, k| 0.5 * bits[(i, k)]);
    for measure in [Jaccard, Sorensen, BrayCurtis, Hamming, Manhattan, Euclidean] {
        let want = Matrix::from_fn(n, n, |i, j| {
            let (apart, shared) = (count(i, j, |sum| sum == 1.0), count(i, j, |sum| sum == 2.0));
            match measure {
                Jaccard => (apart / (apart + shared)).powi(2),
                Sorensen | BrayCurtis => (apart / (apart + 2.0 * shared)).powi(2),
                Hamming => (apart / p as f64).powi(2),
                Manhattan => apart.powi(2),
                _ => apart,
            }
        });
        assert_eq!(squared(bits.clone(), &measure)?, want, "{measure}");
        let sparse = SparseMatrix::from_dense(&bits)?;
        let space = PointSpace::from_sparse(&sparse, &measure, &cx)?;
        assert_eq!(
            evaluate::rows(&space.query_sparse(&sparse, &cx)?, 0..n, &cx)?,
            want,
            "{measure}"
        );
    }
    // New rows need not be zeros and ones.
    let space = PointSpace::new(bits.clone(), &Manhattan, &cx)?;
    let from_halved = evaluate::rows_as(Form::Distance, &space.query(halved, &cx)?, 0..n, &cx)?;
    assert!((0..n).all(|i| from_halved[(i, i)] == 0.5 * bits.row(i).iter().sum::<f64>()));
    Ok(())
}

#[test]
fn few_ones_among_many_features_have_the_same_distances() -> Result<()> {
    let random = &mut Random::new(6);
    let narrow = Matrix::from_fn(300, 20, |i, k| f64::from(k == i % 20 || random.uniform() < 0.1));
    let wide =
        Matrix::from_fn(
            300,
            20 * 401,
            |i, k| if k % 401 == 0 { narrow[(i, k / 401)] } else { 0.0 },
        );
    for measure in [Jaccard, Sorensen, BrayCurtis, Manhattan, Canberra] {
        assert_eq!(
            squared(wide.clone(), &measure)?,
            squared(narrow.clone(), &measure)?,
            "{measure}"
        );
    }
    Ok(())
}

#[test]
fn a_matrix_is_the_same_however_it_is_cut_up() -> Result<()> {
    let random = &mut Random::new(4);
    for (kind, (n, p)) in
        [(Kind::Normal, (601, 20)), (Kind::Clusters, (333, 13)), (Kind::Grid, (290, 450))]
    {
        let points = table(kind, (n, p), random);
        for measure in [Euclidean, Manhattan, Chebyshev, Cosine, Canberra] {
            let space = PointSpace::new(points.clone(), &measure, &Context::new())?;
            let want =
                evaluate::listed_rows(&space, &Vec::from_iter((0..n).rev()), &Context::new())?;
            let want = Matrix::from_fn(n, n, |i, j| want[(n - 1 - i, j)].sqrt());
            assert_eq!(want, want.transposed(), "{measure}");
            for threads in [1, 5] {
                let cx = Context::new().with_threads(threads);
                assert_eq!(evaluate::symmetric_as(Form::Distance, &space, &cx)?, want);
                let flat = evaluate::rows_as(Form::Distance, &space, 3..60, &cx)?;
                assert_eq!(flat.as_slice(), &want.as_slice()[3 * n..60 * n]);
            }
            if measure == Manhattan {
                let plain: f64 =
                    points.row(5).iter().zip(points.row(n - 1)).map(|(x, y)| (x - y).abs()).sum();
                assert_eq!(want[(5, n - 1)], plain);
            }
        }
    }
    Ok(())
}

#[test]
fn an_entry_that_is_no_distance_is_blamed_in_any_form() {
    struct Faulty(usize, f64);

    impl Cross for Faulty {
        fn shape(&self) -> (usize, usize) {
            (3, 21)
        }

        fn fill(&self, tile: &mut Tile<'_>, _: &Context) -> Result<()> {
            tile.fill_with(|i, j| if (i, j) == (1, self.0) { self.1 } else { 4.0 });
            Ok(())
        }
    }

    let cx = Context::new();
    for (column, fault) in [(0, -2.0), (11, f64::NAN), (15, f64::INFINITY), (20, -2.0)] {
        let source = Faulty(column, fault);
        let want = evaluate::rows(&source, 0..3, &cx).unwrap_err().to_string();
        let at_fault = sch_base::invalid_data!("").at_pair(1, column).to_string();
        assert!(want.starts_with(&at_fault), "{want} is not at {at_fault}");
        for form in [Form::Distance, Form::Kernel] {
            assert_eq!(evaluate::rows_as(form, &source, 0..3, &cx).unwrap_err().to_string(), want);
        }
    }
}

#[test]
fn a_few_queries_get_the_rows_that_many_do() -> Result<()> {
    let cx = Context::new().with_threads(2);
    let random = &mut Random::new(7);
    let (reference, many) =
        (table(Kind::Grid, (3000, 40), random), table(Kind::Grid, (60, 40), random));
    let few = Matrix::from_fn(5, 40, |i, k| many[(i, k)]);
    for measure in [Euclidean, BrayCurtis] {
        let space = PointSpace::new(reference.clone(), &measure, &cx)?;
        let query = space.query(few.clone(), &cx)?;
        // The first passes pack the panels as they go, and the later ones keep them.
        let passes =
            (0..5).map(|_| evaluate::rows(&query, 0..5, &cx)).collect::<Result<Vec<_>>>()?;
        let want = evaluate::rows(&space.query(many.clone(), &cx)?, 0..5, &cx)?;
        assert!(passes.iter().all(|got| *got == want), "{measure}");
    }
    Ok(())
}

#[test]
fn a_dense_table_is_prepared_as_a_sparse_one_is() -> Result<()> {
    let cx = Context::new();
    let random = &mut Random::new(5);
    let mut dense = Matrix::from_fn(50, 37, |_, k| {
        f64::from(k == 0 || random.uniform() < 0.5) * random.uniform()
    });
    let sparse = SparseMatrix::from_dense(&dense)?;
    for step in ["total", "sqrt", "log1p", "presence", "z"] {
        let step: Preparation = step.parse()?;
        let want = step.fit(&sparse, 0)?.apply(&sparse, &cx)?.to_dense(&cx)?;
        assert_eq!(step.apply_to_dense(&dense, &cx)?, Some(want));
    }
    for fault in [-1.0, f64::NAN, f64::INFINITY] {
        dense[(20, 3)] = fault;
        assert_eq!(Preparation::Sqrt.apply_to_dense(&dense, &cx)?, None);
    }
    Ok(())
}
