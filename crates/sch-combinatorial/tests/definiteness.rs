//! Definiteness where it is promised, and counter-examples where it is not.

mod objects;

use objects::{column, trees};
use sch_base::random::Random;
use sch_combinatorial::*;
use sch_core::*;

/// Whether the distances are promised to be Euclidean, and whether they are.
fn euclidean<C: Cost>(cost: C, objects: &[C::Object]) -> Result<(bool, bool)> {
    let cx = Context::new();
    let space = KernelSpace::new(cost, objects, Geometry::Normalised, &cx)?;
    let verdict = Diagnosis::new(&SquaredDistances::from_source(&space, &cx)?, &cx)?
        .euclidean(Rounding::EXACT);
    Ok((space.guarantee().is_euclidean(), verdict.holds() && space.tally().negative() == 0))
}

/// The path metric of the complete bipartite graph on 2 + 3 nodes, which is not negative definite.
fn bipartite() -> Matrix {
    Matrix::from_fn(5, 5, |i, j| if i == j { 0.0 } else { 1.0 + f64::from((i < 2) == (j < 2)) })
}

const STRINGS: [&str; 5] = ["BB", "ABA", "A", "BA", "AB"];
const TREES: [&str; 5] = ["{a{a}}", "{b}", "{b{a{b}}}", "{b{a}}", "{a{b}}"];

#[test]
fn no_hard_minimum_is_euclidean() -> Result<()> {
    const NEITHER: (bool, bool) = (false, false);
    assert_eq!(euclidean(Dtw::new(), &[&[0.0][..], &[1.0], &[1.0; 4]].map(column))?, NEITHER);
    assert_eq!(euclidean(Alignment::levenshtein(), &STRINGS.map(String::from))?, NEITHER);
    assert_eq!(
        euclidean(
            Alignment::local(Scoring::blosum62()),
            &["W", "WC", "C", "CW"].map(String::from)
        )?,
        NEITHER
    );
    assert_eq!(euclidean(TreeEdit::new(), &trees(&TREES))?, NEITHER);
    let square = [[0.0, 9.0], [1.0, 9.0], [1.0, 10.0], [0.0, 10.0]].map(|set| column(&set));
    assert_eq!(euclidean(Assignment::new(Ground::euclidean()), &square)?, NEITHER);
    let counts = [[1, 0, 1, 0], [0, 1, 1, 0], [0, 1, 0, 1], [1, 0, 0, 1]]
        .map(|row| row.map(f64::from).to_vec());
    assert_eq!(euclidean(Transport::line(4)?, &counts)?, NEITHER);
    Ok(())
}

#[test]
fn promised_kernels_are_definite() -> Result<()> {
    const BOTH: (bool, bool) = (true, true);
    let mut random = Random::new(0);
    let clouds: Vec<Matrix> =
        (0..40).map(|k| Matrix::from_fn(1 + k % 5, 2, |_, _| random.normal())).collect();
    let words: Vec<String> = (0..40)
        .map(|k| (0..k % 6).map(|_| ['A', 'W', 'S', 'V'][random.index(4)]).collect())
        .collect();
    let counts: Vec<Vec<f64>> =
        (0..40).map(|_| (0..4).map(|_| random.uniform()).collect()).collect();
    let more = ["{a}", "{a{a}{b}}", "{b{a}{a}}", "{a{b{a}}{b}}", "{b{b}{a{a}}}", "{a{a}{a}{a}}"];
    for t in [0.3, 1.0, 8.0] {
        assert_eq!(euclidean(Gak::new(t)?, &clouds)?, BOTH);
        assert_eq!(euclidean(Gak::new(t)?.with_triangle(2.5)?, &clouds)?, BOTH);
        for alignment in [
            Alignment::levenshtein(),
            Alignment::local(Scoring::blosum62()),
            Alignment::global(Scoring::blosum62()),
        ] {
            assert_eq!(euclidean(alignment.with_temperature(t)?, &words)?, BOTH);
        }
        assert_eq!(
            euclidean(TreeEdit::new().with_temperature(t)?, &trees(&[&TREES[..], &more].concat()))?,
            BOTH
        );
        for ground in [Ground::euclidean(), Ground::squared()] {
            assert_eq!(
                euclidean(
                    Assignment::new(ground).with_unmatched(0.8)?.with_temperature(t)?,
                    &clouds
                )?,
                BOTH
            );
        }
        let transport = Transport::grid(2, 2)?.with_total(7.0)?.with_temperature(t)?;
        assert_eq!(
            [
                euclidean(&transport, &counts)?,
                euclidean(Northwest::new(transport, 5, 1)?, &counts)?
            ],
            [BOTH; 2]
        );
    }
    Ok(())
}

#[test]
fn a_ground_that_is_not_definite_gets_no_promise() -> Result<()> {
    let units: Vec<Vec<f64>> =
        (0..5).map(|i| (0..5).map(|j| f64::from(i == j)).collect()).collect();
    let transport = |t: f64| Transport::new(bipartite())?.with_temperature(t);
    assert_eq!(
        [euclidean(transport(1.0)?, &units)?, euclidean(transport(5.0)?, &units)?],
        [(true, true), (false, false)]
    );
    assert!(euclidean(transport(5.0)?, &units[..3])?.0);
    let blosum = |t: f64, letters: &str| {
        euclidean(Alignment::local(Scoring::blosum62()).with_temperature(t)?, &[letters.to_owned()])
    };
    let twenty = "ARNDCQEGHILKMFPSTWYV";
    let all = "ARNDCQEGHILKMFPSTWYVBZX*";
    assert_eq!(
        [blosum(100.0, twenty)?.0, blosum(5.0, all)?.0, blosum(100.0, all)?.0],
        [true, true, false]
    );
    assert!(!euclidean(Dtw::new().with_temperature(1.0)?, &[column(&[0.0])])?.0);
    Ok(())
}
