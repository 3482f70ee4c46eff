//! The main results on small fixed data. Snapshots only detect change: the other tests check the numbers.

use insta::assert_snapshot;
use sch_core::{
    Context, Cost, CrossDistances, Diagnosis, Distribution, GeneralisedVariance, Geometry,
    GowerSpace, KernelSpace, Matrix, Neighbours, Pairwise, PointSpace, Preparation, Repair, Result,
    Rounding, SparseMatrix, SquaredDistances, Stein, VectorMeasure, between_barycentres,
    check_metric, dispersion, scalar_products, to_barycentre,
};

/// A number smaller than this is what rounding left of a 0.
const NOISE: f64 = 1e-8;

/// A line with a name and some numbers, rounded so that every instruction set prints the same.
fn line_to(digits: usize, name: impl ToString, values: &[f64]) -> String {
    let mut line = format!("{:<24}", name.to_string());
    for &value in values {
        let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap();
        line += &format!(" {}", if value.abs() < NOISE { 0.0 } else { rounded });
    }
    line + "\n"
}

fn line(name: impl ToString, values: &[f64]) -> String {
    line_to(9, name, values)
}

/// Four species at six sites.
fn counts() -> Result<Matrix> {
    Matrix::from_number_rows(&[
        [12, 0, 3, 1],
        [7, 1, 0, 5],
        [0, 9, 4, 0],
        [1, 14, 2, 2],
        [3, 0, 11, 6],
        [0, 2, 0, 17],
    ])
}

/// Distances that are neither Euclidean nor a metric.
fn broken(cx: &Context) -> Result<SquaredDistances> {
    let distances = Matrix::from_number_rows(&[
        [0, 2, 9, 4, 5],
        [2, 0, 3, 7, 4],
        [9, 3, 0, 3, 6],
        [4, 7, 3, 0, 2],
        [5, 4, 6, 2, 0],
    ])?;
    SquaredDistances::from_distances(distances, cx)
}

/// The distances from the first object to the others.
fn from_first(source: &dyn Pairwise, cx: &Context) -> Result<Vec<f64>> {
    Ok(SquaredDistances::from_source(source, cx)?.into_distances().row(0)[1..].to_vec())
}

#[test]
fn vector_measures() -> Result<()> {
    let cx = Context::new();
    let with_parameter = [VectorMeasure::Minkowski(3.0), VectorMeasure::Aitchison(1.0)];
    let mut text = String::new();
    for measure in VectorMeasure::ALL.iter().chain(&with_parameter) {
        let space = PointSpace::new(counts()?, measure, &cx)?;
        text += &line(measure, &from_first(&space, &cx)?);
        let query = space.query(Matrix::from_number_rows(&[[4, 4, 0, 1]])?, &cx)?;
        text += &line("  query", CrossDistances::from_source(&query, &cx)?.into_distances().row(0));
    }
    let gower = GowerSpace::new(&counts()?, &[false, false, true, false], &cx)?;
    text += &line("gower", &from_first(&gower, &cx)?);
    assert_snapshot!(text);
    Ok(())
}

#[test]
fn preparations() -> Result<()> {
    let cx = Context::new();
    let table = SparseMatrix::from_dense(&counts()?)?;
    let mut text = String::new();
    for spec in
        ["total", "sqrt", "log1p", "presence", "wisconsin", "prevalence:0.8", "rarefy:10", "z"]
    {
        let prepared = spec.parse::<Preparation>()?.fit(&table, 0)?.apply(&table, &cx)?;
        text += &line(spec, prepared.to_dense(&cx)?.row(0));
    }
    assert_snapshot!(text);
    Ok(())
}

#[test]
fn barycentres_and_neighbours() -> Result<()> {
    let cx = Context::new();
    let space = PointSpace::new(counts()?, &VectorMeasure::BrayCurtis, &cx)?;
    let uniform = Distribution::uniform(6)?;
    let uneven = Distribution::new(vec![3.0, 1.0, 0.0, 2.0, -1.0, 2.0])?;
    let mut text = line("dispersion", &[dispersion(&space, &uneven, &cx)?]);
    text += &line("to the barycentre", &to_barycentre(&space, &uneven, &cx)?);
    text += &line("between barycentres", &[between_barycentres(&space, &uniform, &uneven, &cx)?]);
    text += &line("scalar products", scalar_products(&space, &uniform, &cx)?.values().row(0));
    let neighbours = Neighbours::among(&space, 2, &cx)?;
    for i in 0..6 {
        text += &line(format!("{i} is near {:?}", neighbours.of(i)), neighbours.squared().row(i));
    }
    assert_snapshot!(text);
    Ok(())
}

#[test]
fn checks() -> Result<()> {
    let cx = Context::new();
    let distances = broken(&cx)?;
    let verdict = Diagnosis::new(&distances, &cx)?.euclidean(Rounding::EXACT);
    let mut text = line("eigenvalues", verdict.eigenvalues());
    text += &line("negative share", &[verdict.negative_share()]);
    text += &line("witness", verdict.witness().unwrap());
    text += &line("blame", verdict.blame());

    let metric = check_metric(&distances, Rounding::EXACT, &cx)?;
    let worst = metric.witness().unwrap();
    text += &line("broken triangles", &[metric.violations() as f64]);
    text += &line(format!("the worst is {:?}", worst.objects()), &[worst.direct(), worst.detour()]);
    assert_snapshot!(text);
    Ok(())
}

#[test]
fn repairs() -> Result<()> {
    // The iterations stop within 10⁻¹⁰ of their answers, which leaves the ninth digit open.
    const DIGITS: usize = 7;
    let cx = Context::new();
    let mut text = String::new();
    for repair in Repair::ALL {
        let repaired = repair.apply(&broken(&cx)?, &cx)?;
        text += &line_to(DIGITS, repair, &from_first(repaired.distances(), &cx)?);
        text +=
            &line_to(DIGITS, "  change, distortion", &[repaired.change(), repaired.distortion()]);
        if let Some(parameter) = repaired.parameter() {
            text += &line_to(DIGITS, "  parameter", &[parameter]);
        }
    }
    assert_snapshot!(text);
    Ok(())
}

/// A line for each geometry of a kernel.
fn in_each_geometry(
    name: &str,
    cost: impl Cost<Object = Matrix>,
    objects: &[Matrix],
) -> Result<String> {
    let cx = Context::new();
    let mut text = format!("{name}\n");
    for geometry in [Geometry::Normalised, Geometry::Feature, Geometry::Divergence] {
        let space = KernelSpace::new(&cost, objects, geometry, &cx)?;
        text += &line(format!("  {geometry}"), &from_first(&space, &cx)?);
    }
    Ok(text)
}

#[test]
fn kernels() -> Result<()> {
    let matrices = [
        Matrix::from_number_rows(&[[2, 1], [1, 3]])?,
        Matrix::from_number_rows(&[[5, -2], [-2, 1]])?,
        Matrix::from_number_rows(&[[1, 0], [0, 7]])?,
    ];
    let mut text = in_each_geometry("stein", Stein::new(1.5)?, &matrices)?;
    // The same matrices serve as sets of two points.
    text +=
        &in_each_geometry("generalised variance", GeneralisedVariance::new(1.0, 2.0)?, &matrices)?;
    assert_snapshot!(text);
    Ok(())
}
