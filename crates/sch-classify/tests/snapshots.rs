//! Snapshots of the main results. They only detect change: the other tests check that the numbers are right.

mod common;

use std::fmt::Write;

use common::{design, noisy, normals};
use insta::assert_snapshot;
use sch_base::random::Random;
use sch_classify::{
    Anova, Context, Errors, Estimate, FTest, Matrix, Method, Order, Permanova, PointQuery,
    PointSpace, Relate, Resemblance, Sampling, Transform, Validation, Variable, Weights,
};

const OBJECTS: usize = 48;

/// Nine significant digits, which are the same on every processor.
fn rounded(values: &[f64]) -> String {
    Vec::from_iter(values.iter().map(|value| format!("{value:.8e}"))).join(" ")
}

/// Sixteen subjects in three groups of unequal sizes, each of which is seen at three visits.
struct Study {
    space: PointSpace,
    groups: Vec<usize>,
    subjects: Vec<usize>,
    visits: Vec<usize>,
    doses: Vec<f64>,
    weights: Vec<f64>,
}

impl Study {
    fn new() -> Self {
        let mut random = Random::new(1);
        let subjects = Vec::from_iter((0..OBJECTS).map(|i| i / 3));
        let visits = Vec::from_iter((0..OBJECTS).map(|i| i % 3));
        let groups = Vec::from_iter(subjects.iter().map(|subject| [0, 1, 0, 2][subject % 4]));
        let doses = normals(OBJECTS, &mut random);
        let weights = Vec::from_iter((0..OBJECTS).map(|_| 0.5 + random.uniform()));
        let means = Vec::from_iter((0..OBJECTS).map(|i| 0.4 * groups[i] as f64 + 0.3 * doses[i]));
        Self { space: noisy(&means, &mut random), groups, subjects, visits, doses, weights }
    }

    fn queries(&self) -> PointQuery<'_> {
        let mut random = Random::new(2);
        let points = Matrix::from_fn(2, 3, |_, _| random.normal());
        self.space.query(points, &Context::new()).unwrap()
    }

    fn by_subject(&self) -> Sampling {
        Sampling::new().with_units(&self.subjects)
    }

    fn samplings(&self) -> [(&str, Sampling); 3] {
        let sites = Vec::from_iter(self.subjects.iter().map(|subject| subject / 8));
        [
            ("independent", Sampling::new()),
            ("units", self.by_subject()),
            ("strata", Sampling::new().with_strata(&sites)),
        ]
    }

    /// The methods that both classify and regress.
    fn methods(&self) -> Vec<(&str, Method)> {
        let gaussian = Transform::gaussian(0.2).unwrap();
        let weighted = |method: Method| method.sample_weights(self.weights.clone());
        vec![
            ("ridge", Method::ridge().transform(gaussian.clone())),
            ("weighted ridge by subject", weighted(Method::ridge()).sampling(self.by_subject())),
            ("ridge on landmarks", Method::ridge().transform(gaussian).landmarks(12, 3)),
            ("neighbours", Method::neighbours(4)),
            ("weighted neighbours", weighted(Method::neighbours(3)).sampling(self.by_subject())),
        ]
    }
}

fn estimate_line(validation: Option<&Validation>) -> String {
    let estimate = Estimate::of(validation, &Context::new()).unwrap().unwrap();
    let (low, high) = estimate.interval();
    format!("  estimate and interval: {}\n", rounded(&[estimate.value(), low, high]))
}

fn f_test_line(name: &str, test: &FTest) -> String {
    let classical_p = test.significance().classical_p();
    let values = rounded(&[test.f(), test.permutation_p(), classical_p, test.parametric_p()]);
    format!("  {name} {:?}, F and each p: {values}\n", test.freedom())
}

fn anova_lines(anova: &Anova) -> String {
    let mut text = String::new();
    for term in anova.terms().iter().chain([anova.model()]) {
        let significance = term.significance().unwrap();
        let values =
            [term.squares(), term.f().unwrap(), significance.p(), significance.classical_p()];
        writeln!(text, "  {} ({}): {}", term.name(), term.freedom(), rounded(&values)).unwrap();
    }
    writeln!(
        text,
        "  residual and adjusted R²: {}",
        rounded(&[anova.residual().1, anova.adjusted()])
    )
    .unwrap();
    text
}

#[test]
fn classifiers() {
    let cx = Context::new();
    let study = Study::new();
    let mut methods = study.methods();
    let root = Transform::power(0.5).unwrap();
    methods.push(("centroid", Method::centroid().sampling(study.by_subject())));
    methods.push(("transformed centroid", Method::centroid().transform(root)));
    let mut text = String::new();
    for (name, method) in methods {
        let classifier = method.calibrated().fit(&study.space, &study.groups, &cx).unwrap();
        let left_out = String::from_iter(classifier.leave_one_out().iter().map(usize::to_string));
        let scores = classifier.scores(&study.queries(), &cx).unwrap();
        let probabilities = classifier.probabilities(&scores).unwrap();
        writeln!(text, "{name}\n  leave-one-out: {left_out}").unwrap();
        if let Some(trial) = classifier.chosen_trial() {
            writeln!(text, "  penalty and error: {}", rounded(&[trial.penalty(), trial.error()]))
                .unwrap();
        }
        writeln!(text, "  scores: {}", rounded(scores.as_slice())).unwrap();
        writeln!(text, "  probabilities: {}", rounded(probabilities.as_slice())).unwrap();
        text += &estimate_line(classifier.validation());
    }
    assert_snapshot!(text);
}

#[test]
fn regressors() {
    let cx = Context::new();
    let study = Study::new();
    let mut text = String::new();
    for (name, method) in study.methods() {
        let regressor = method.regress(&study.space, &study.doses, &cx).unwrap();
        let left_out = regressor.leave_one_out().iter().copied();
        let errors = Errors::of(study.doses.iter().copied().zip(left_out));
        let predicted = regressor.predict(&study.queries(), &cx).unwrap();
        writeln!(text, "{name}\n  predicted: {}", rounded(&predicted)).unwrap();
        writeln!(
            text,
            "  RMSE and R²: {}",
            rounded(&[errors.rmse().unwrap(), errors.r2().unwrap()])
        )
        .unwrap();
        text += &estimate_line(regressor.validation());
    }
    assert_snapshot!(text);
}

#[test]
fn comparisons_of_groups() {
    let cx = Context::new();
    let study = Study::new();
    let mut tests = Vec::from(
        study.samplings().map(|(name, sampling)| (name, Permanova::new().sampling(sampling))),
    );
    tests.push(("about medians", Permanova::new().about_medians()));
    let mut text = String::new();
    for (name, permanova) in tests {
        let comparison = permanova.test(&study.space, &study.groups, &cx).unwrap();
        writeln!(text, "{name}\n  radii: {}", rounded(comparison.radii())).unwrap();
        text += &f_test_line("location", comparison.location());
        text += &f_test_line("dispersion", comparison.dispersion().unwrap());
        let pairs = permanova.pairs(&study.space, &study.groups, &cx).unwrap();
        let adjusted = Vec::from_iter(pairs.iter().map(|pair| pair.adjusted_p().unwrap()));
        writeln!(text, "  adjusted p of the pairs: {}", rounded(&adjusted)).unwrap();
    }
    assert_snapshot!(text);
}

/// Each term has its sum of squares, its `F`, its `p` and its classical `p`.
#[test]
fn terms_of_a_design() {
    let cx = Context::new();
    let study = Study::new();
    let columns = [
        ("group", Variable::Factor(study.groups.clone())),
        ("visit", Variable::Factor(study.visits.clone())),
        ("dose", Variable::Covariate(study.doses.clone())),
    ];
    let full = design("group * visit + dose", &columns);
    let mut text = String::new();
    for (name, sampling) in study.samplings() {
        let permanova = Permanova::new().permutations(199).sampling(sampling);
        let anova = permanova.terms(&study.space, &full, Order::Others, &cx).unwrap();
        write!(text, "{name}\n{}", anova_lines(&anova)).unwrap();
    }
    let tested = design("group", &columns);
    let condition = design("dose", &columns);
    let weights = Weights::new(study.weights.clone()).unwrap();
    let anova =
        Permanova::new().model(&study.space, &tested, Some(&condition), Some(&weights), &cx);
    write!(text, "weighted, after a condition\n{}", anova_lines(&anova.unwrap())).unwrap();
    assert_snapshot!(text);
}

#[test]
fn relations() {
    let cx = Context::new();
    let study = Study::new();
    let group_means = Vec::from_iter(study.groups.iter().map(|&group| group as f64));
    let second_side = noisy(&group_means, &mut Random::new(3));
    let mut text = String::new();
    for (name, sampling) in study.samplings() {
        let relation =
            Relate::new().sampling(sampling).test(&study.space, &second_side, &cx).unwrap();
        let coefficients = rounded(&[relation.pearson(), relation.spearman(), relation.rv()]);
        let p_values = rounded(&[relation.pearson_p(), relation.spearman_p(), relation.rv_p()]);
        writeln!(text, "{name}\n  Pearson, Spearman and RV: {coefficients}\n  p: {p_values}")
            .unwrap();
    }
    let resemblance =
        Resemblance::test(&study.space, &study.subjects, &[], &Sampling::new(), 0, &cx).unwrap();
    writeln!(text, "resemblance: {}", rounded(&[resemblance.p(), resemblance.strength()])).unwrap();
    assert_snapshot!(text);
}
