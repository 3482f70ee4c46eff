//! Snapshots of the main results, which only detect change. The other tests say what is right.

use insta::assert_snapshot;
use sch_combinatorial::{
    Alignment, Assignment, Barycentres, Cloud, CloudTransport, Context, Cost, Dtw, Gak, Gradients,
    Ground, Loss, Mappings, Matrix, Northwest, Pairwise, Phylogeny, Quantity, Result, Scoring,
    Sinkhorn, Sliced, SparseMatrix, SquaredDistances, Transport, Tree, TreeEdit, TreeKind, UniFrac,
    UniFracSpace, Windows, tabulate,
};

/// The instruction sets round differently, but agree to this many decimals.
const DECIMALS: usize = 8;
/// An iteration that stops at a tolerance lets those differences grow.
const DECIMALS_OF_ITERATIONS: usize = 5;
/// `Windows` rounds its features to 16 bits.
const DECIMALS_OF_WINDOWS: usize = 2;

/// Tables of numbers, each under a title.
#[derive(Default)]
struct Report {
    text: String,
}

impl Report {
    fn table(&mut self, title: &str, table: &Matrix, decimals: usize) {
        self.text += &format!("{title}\n");
        for row in table.iter_rows() {
            for &value in row {
                // Rounding noise about 0 would print with either sign.
                let value = if value.abs() < 1e-12 { 0.0 } else { value };
                self.text += &format!(" {value:13.decimals$}");
            }
            self.text += "\n";
        }
    }

    fn costs<C: Cost>(&mut self, title: &str, cost: &C, objects: &[C::Object]) -> Result<()> {
        let costs = tabulate(cost, Quantity::Cost, objects, objects, &Context::new())?;
        self.table(&format!("{title}: costs"), &costs, DECIMALS);
        Ok(())
    }

    /// The costs of all pairs, and the expected mapping of the first two objects.
    fn mappings<C: Mappings>(
        &mut self,
        title: &str,
        cost: &C,
        objects: &[C::Object],
    ) -> Result<()> {
        self.costs(title, cost, objects)?;
        let cx = Context::new();
        let weights = cost.expected_mapping(&objects[0], &objects[1], &cx)?.into_weights(&cx)?;
        self.table(&format!("{title}: mapping"), &weights, DECIMALS);
        Ok(())
    }

    /// The same, and the gradient of the divergence by the first object.
    fn gradients<C: Gradients>(
        &mut self,
        title: &str,
        cost: &C,
        objects: &[C::Object],
    ) -> Result<()> {
        self.mappings(title, cost, objects)?;
        let gradient =
            cost.gradient(&objects[0], &objects[1], Loss::Divergence, &Context::new())?;
        self.table(&format!("{title}: gradient"), &gradient.slopes()[0].transposed(), DECIMALS);
        Ok(())
    }

    fn distances(&mut self, title: &str, space: &impl Pairwise, decimals: usize) -> Result<()> {
        let distances = SquaredDistances::from_source(space, &Context::new())?.into_distances();
        self.table(title, &distances, decimals);
        Ok(())
    }
}

/// Waves of two channels, with a period for each length. They also serve as sets of points.
fn waves(lengths: &[usize]) -> Vec<Matrix> {
    let wave = |&length: &usize| {
        Matrix::from_fn(length, 2, |time, channel| {
            ((time * length) as f64 / 7.0 + channel as f64).sin()
        })
    };
    lengths.iter().map(wave).collect()
}

fn histograms() -> [Vec<f64>; 3] {
    [vec![3.0, 1.0, 0.0, 2.0], vec![0.0, 2.0, 3.0, 1.0], vec![1.0, 1.0, 1.0, 3.0]]
}

#[test]
fn series() -> Result<()> {
    let series = waves(&[4, 5, 9]);
    let mut report = Report::default();
    report.gradients("DTW", &Dtw::new(), &series)?;
    report.costs(
        "DTW in a band",
        &Dtw::new().with_band(1).with_ground(Ground::euclidean()),
        &series,
    )?;
    report.gradients("soft-DTW", &Dtw::new().with_temperature(0.5)?, &series)?;
    report.costs("cold soft-DTW", &Dtw::new().with_temperature(1e-3)?, &series)?;
    report.gradients("GAK", &Gak::fitted(&series)?, &series)?;
    report.costs("triangular GAK", &Gak::new(1.0)?.with_triangle(7.0)?, &series)?;
    for found in Dtw::new().search(&series[0], &waves(&[30, 11]), 3, &Context::new())? {
        let place = format!("times {:?} of recording {}", found.times(), found.recording());
        report.text += &format!("match at {place}: {:.DECIMALS$}\n", found.cost());
    }
    assert_snapshot!(report.text);
    Ok(())
}

#[test]
fn strings() -> Result<()> {
    let words = ["HEAGW", "PAWHE", "HEAGAWGHEE"].map(String::from);
    let local = Alignment::local(Scoring::blosum62()).with_gaps(4.0, 1.0)?;
    let mut report = Report::default();
    report.mappings("Levenshtein", &Alignment::levenshtein(), &words)?;
    report.costs("Needleman-Wunsch", &Alignment::global(Scoring::blosum62()), &words)?;
    report.mappings("Smith-Waterman", &local, &words)?;
    report.mappings("local alignment kernel", &local.with_temperature(2.0)?, &words)?;
    assert_snapshot!(report.text);
    Ok(())
}

#[test]
fn trees() -> Result<()> {
    let trees: [Tree; 3] =
        ["((a,b),c);".parse()?, "(c,(b,a));".parse()?, "((a,(b,d)),c);".parse()?];
    let mut report = Report::default();
    report.mappings("ordered", &TreeEdit::new(), &trees)?;
    report.costs("rooted", &TreeEdit::new().with_trees(TreeKind::Rooted), &trees)?;
    report.mappings(
        "kernel",
        &TreeEdit::new().with_costs(1.5, 1.0)?.with_temperature(0.5)?,
        &trees,
    )?;
    assert_snapshot!(report.text);
    Ok(())
}

#[test]
fn sets() -> Result<()> {
    let sets = waves(&[3, 4, 6]);
    let assignment = Assignment::new(Ground::euclidean()).with_unmatched(0.7)?;
    let clouds = Vec::from_iter(sets.iter().cloned().map(Cloud::new));
    let transport = CloudTransport::new(Ground::squared());
    let mut report = Report::default();
    report.gradients("assignment", &assignment, &sets)?;
    report.gradients("permanent", &assignment.with_temperature(0.5)?, &sets)?;
    report.gradients("transport", &transport, &clouds)?;
    report.costs("entropic transport", &transport.with_epsilon(0.02)?, &clouds)?;
    report.distances("sliced", &Sliced::new().fit(&sets, &Context::new())?, DECIMALS)?;
    assert_snapshot!(report.text);
    Ok(())
}

#[test]
fn transport() -> Result<()> {
    let histograms = histograms();
    let grid = Transport::grid(2, 2)?;
    let kernel = grid.clone().with_temperature(0.5)?;
    let mut report = Report::default();
    report.mappings("line", &Transport::line(4)?, &histograms)?;
    report.mappings("grid", &grid, &histograms)?;
    report.mappings("all tables", &kernel, &histograms)?;
    report.mappings("northwest", &Northwest::new(kernel, 3, 0)?, &histograms)?;
    report.costs("Sinkhorn", &Sinkhorn::new(grid, 0.1)?, &histograms)?;
    assert_snapshot!(report.text);
    Ok(())
}

#[test]
fn barycentres() -> Result<()> {
    let cx = Context::new();
    let series = waves(&[4, 5, 6, 9, 10]);
    let members = Vec::from_iter(&series);
    let mut report = Report::default();
    for (title, dtw) in [("DBA", Dtw::new()), ("soft-DTW", Dtw::new().with_temperature(1.0)?)] {
        let centre = dtw.barycentre(&members, &series[1], Loss::Divergence, 5, &cx)?;
        report.table(title, &centre.transposed(), DECIMALS_OF_ITERATIONS);
    }

    let histograms = histograms();
    let sinkhorn = Sinkhorn::new(Transport::line(4)?, 0.5)?;
    let centre =
        sinkhorn.barycentre(&histograms.each_ref(), &histograms[0], Loss::Divergence, 1, &cx)?;
    report.table("Sinkhorn", &Matrix::from_rows(&[centre])?, DECIMALS_OF_ITERATIONS);

    let found = Dtw::new().k_means(&series, series[..2].to_vec(), Loss::Cost, &cx)?;
    report.text +=
        &format!("k-means: {:?} at {:.DECIMALS$}\n", found.clusters(), found.objective());
    assert_snapshot!(report.text);
    Ok(())
}

#[test]
fn windows() -> Result<()> {
    let space = Windows::new().fit(&waves(&[40, 41, 60]), &Context::new())?;
    let mut report = Report::default();
    report.distances("windows", &space, DECIMALS_OF_WINDOWS)?;
    assert_snapshot!(report.text);
    Ok(())
}

#[test]
fn unifrac() -> Result<()> {
    let tree: Phylogeny = "(((oak:1,beech:2):0.5,maple:3):1.5,pine:4);".parse()?;
    let taxa = ["oak", "beech", "maple", "pine"];
    let counts = SparseMatrix::from_dense(&Matrix::from_rows(&histograms())?)?;
    let mut report = Report::default();
    for kind in [UniFrac::Unweighted, UniFrac::Weighted, UniFrac::Normalised] {
        let space = UniFracSpace::new(kind, &tree, &taxa, &counts, &Context::new())?;
        report.distances(&format!("{kind:?}"), &space, DECIMALS)?;
    }
    assert_snapshot!(report.text);
    Ok(())
}
