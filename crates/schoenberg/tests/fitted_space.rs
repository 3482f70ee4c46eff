//! Distances and tests in a space, against closed forms.

mod common;

use common::{assert_close, assert_refused};
use schoenberg::prelude::*;
use schoenberg::{Matrix, Result};

fn line(positions: &[f64]) -> Result<Dataset> {
    Dataset::from_points(Matrix::from_vec(positions.len(), 1, positions.to_vec())?)
}

#[test]
fn a_transformation_acts_on_squared_distances() -> Result<()> {
    let space = Space::params().transform("power:0.5").fit(&line(&[0.0, 4.0, 9.0])?)?;
    assert_close(space.distances()?.values.row(0), &[0.0, 2.0, 3.0], 1e-12);
    assert_close(space.to_source()?.squared().row(0), &[0.0, 4.0, 9.0], 1e-12);
    assert_close(
        space.distances_from(&line(&[25.0])?)?.values.row(0),
        &[5.0, 21f64.sqrt(), 4.0],
        1e-12,
    );
    assert!(space.is_guaranteed_euclidean());
    Ok(())
}

#[test]
fn the_measure_learns_from_the_reference_set_alone() -> Result<()> {
    let space = Space::params().measure("standardised").fit(&line(&[0.0, 1.0, 5.0])?)?;
    let unit = space.distances()?.values[(0, 1)];
    let from_far = space.distances_from(&line(&[1000.0, -1000.0])?)?.values;
    assert_close(from_far.row(0), &[1000.0 * unit, 999.0 * unit, 995.0 * unit], 1e-12);
    Ok(())
}

#[test]
fn the_reference_set_as_queries_gives_the_same_matrix() -> Result<()> {
    for name in ["iris", "series", "strings", "trees", "sets", "gut"] {
        let objects = Dataset::read(format!("example:{name}"))?;
        let space = Space::params().fit(&objects)?;
        let within = space.distances()?.values;
        assert_close(space.distances_from(&objects)?.values.as_slice(), within.as_slice(), 1e-6);
    }
    Ok(())
}

#[test]
fn features_are_matched_by_name() -> Result<()> {
    let reference =
        Dataset::from_rows(&[[1.0, 0.0], [0.0, 2.0]])?.with_feature_names(["oak", "elm"])?;
    let space = Space::params().measure("manhattan").fit(&reference)?;
    let query = Dataset::from_rows(&[[2.0, 5.0]])?.with_feature_names(["elm", "ash"])?;
    assert_refused(space.distances_from(&query), "Dataset::with_absent_as_zero");
    assert_close(
        space.distances_from(&query.with_absent_as_zero())?.values.row(0),
        &[8.0, 5.0],
        1e-12,
    );
    Ok(())
}

#[test]
fn neighbours_are_positions_among_the_objects_that_were_kept() -> Result<()> {
    let counts = Dataset::from_rows(&[[1.0, 0.0], [20.0, 0.0], [0.0, 20.0], [30.0, 0.0]])?
        .with_ids(["shallow", "a", "b", "c"])?;
    let space = Space::params().prepare("rarefy:10").measure("manhattan").fit(&counts)?;
    assert_eq!(space.ids(), ["a", "b", "c"]);
    assert_eq!(space.distances()?.ids, space.ids());
    let nearest = space.nearest(2)?;
    assert_eq!(nearest.neighbours[0], [2, 1]);
    assert_close(nearest.distances.row(0), &[0.0, 20.0], 1e-12);
    assert!(space.notices().iter().any(|notice| notice.to_string().contains("shallow")));
    Ok(())
}

#[test]
fn permanova_on_a_line_is_the_analysis_of_variance() -> Result<()> {
    // The sums of squares are 54 between the groups and 4 within, on 1 and 4 degrees of freedom.
    let groups = ["a", "a", "a", "b", "b", "b"];
    let points =
        line(&[1.0, 2.0, 3.0, 7.0, 8.0, 9.0])?.with_labels(groups)?.with_column("site", groups)?;
    let space = Space::params().fit(&points.with_independent_objects())?;
    for test in [space.permanova(999)?, space.permanova_by("site", 999)?] {
        let row = &test.terms[0];
        assert_close(&[row.f.unwrap(), row.r2, row.p.unwrap()], &[54.0, 54.0 / 58.0, 0.1], 1e-12);
    }
    assert_refused(space.permanova_by("soil", 999), "Reader::columns");
    assert!(space.permanova(0).is_err());
    Ok(())
}

#[test]
fn repeated_samples_need_their_units() -> Result<()> {
    let reader = Reader::new().metadata("example:gut-metadata").labels("diet");
    let params = Space::params().prepare("total").measure("bray-curtis");
    let without_units = params.fit(&reader.read("example:gut")?)?;
    assert_refused(without_units.permanova(999), "Reader::units(\"subject\")");
    let with_units = params.fit(&reader.units("subject").read("example:gut")?)?;
    assert!(with_units.permanova(999)?.model.among_units);
    Ok(())
}

#[test]
fn spaces_are_related_by_id() -> Result<()> {
    let first = line(&[0.0, 1.0, 3.0, 7.0, 15.0])?.with_ids(["a", "b", "c", "d", "e"])?;
    let doubled = line(&[14.0, 6.0, 2.0, 0.0])?.with_ids(["d", "c", "b", "a"])?;
    let params = Space::params();
    let related = params.fit(&first)?.relate(&params.fit(&doubled)?, 999)?;
    assert_eq!(related.ids, ["a", "b", "c", "d"]);
    assert_close(&[related.relation.pearson(), related.relation.rv()], &[1.0, 1.0], 1e-12);
    assert!(related.notices[0].to_string().contains("left out"));
    Ok(())
}

#[test]
fn a_square_under_manhattan_is_a_metric_but_not_euclidean() -> Result<()> {
    let square = Dataset::from_rows(&[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]])?;
    let params = Space::params().measure("manhattan");
    let check = params.fit(&square)?.check()?;
    assert!(check.metric.holds());
    assert!(!check.euclidean.holds());
    assert!(check.repairs.iter().any(|effect| effect.repair == "lingoes"));

    let repaired = params.repair("clip").fit(&square)?;
    assert!(repaired.check()?.euclidean.holds());
    let map = Map::params().all_axes().fit(&Dataset::from_source(&repaired.to_source()?)?)?;
    assert_close(&map.explained(), &[0.5, 0.5], 1e-12);
    Ok(())
}
