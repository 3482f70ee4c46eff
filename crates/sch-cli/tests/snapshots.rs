//! Golden results. They hold on any machine and with any number of threads, so they leave out
//! residuals and tied axes. `cargo xtask regenerate` rewrites them.

mod common;

use common::{Folder, numbers};
use insta::{Comparator, Snapshot};

/// Words must be equal, and numbers close.
struct WithinRounding;

impl Comparator for WithinRounding {
    fn matches(&self, reference: &Snapshot, test: &Snapshot) -> bool {
        let [old, new] = [reference, test].map(|snapshot| snapshot.as_text().unwrap().to_string());
        let [old, new] = [&old, &new].map(|text| text.split_whitespace().collect::<Vec<_>>());
        let agree = |(old, new): (&&str, &&str)| match (old.parse::<f64>(), new.parse::<f64>()) {
            (Ok(a), Ok(b)) => old == new || (a - b).abs() <= 1e-7 * a.abs(),
            _ => old == new,
        };
        old.len() == new.len() && old.iter().zip(&new).all(agree)
    }

    fn dyn_clone(&self) -> Box<dyn Comparator> {
        Box::new(Self)
    }
}

/// Snapshots the numbers at these JSON pointers.
fn check(name: &str, line: &str, pointers: &[&str]) {
    let mut settings = insta::Settings::clone_current();
    settings.set_comparator(Box::new(WithinRounding));
    settings.set_description(format!("sch {line}"));
    settings.set_omit_expression(true);
    settings.set_prepend_module_to_snapshot(false);
    let _guard = settings.bind_to_scope();
    insta::allow_duplicates! {
        for threads in [1, 3] {
            let json = Folder::with(&[]).json(&format!("{line} --threads {threads}"));
            let lines = pointers.iter().map(|pointer| {
                let values = numbers(json.pointer(pointer).unwrap());
                values.iter().fold((*pointer).to_owned(), |line, value| format!("{line} {value:.8e}"))
            });
            insta::assert_snapshot!(name, lines.collect::<Vec<_>>().join("\n"));
        }
    }
}

const SPECTRUM: [&str; 3] = ["/eigenvalues", "/explained", "/inertia"];
const MAP: [&str; 4] = ["/eigenvalues", "/explained", "/inertia", "/coordinates/0"];

#[test]
fn grid() {
    check("grid", "mds example:grid --transform power:0.4 --dims 4", &SPECTRUM);
}

#[test]
fn rod() {
    check("rod", "mds example:rod --transform power:0.5 --dims 4 --tolerance 1e-12", &MAP);
}

#[test]
fn circles() {
    check("circles", "mds example:circles --transform gaussian:0.65 --dims 4", &MAP);
}

#[test]
fn transformation() {
    let line = "transform 0.5*dagum:0.4+2*log:1 sine --at 1e-6,1,1e6 --quadrature";
    check("transformation", line, &["/supremum", "/values", "/derivatives", "/right_angles"]);
}

#[test]
fn repairs() {
    let pointers =
        ["/negative_share", "/lingoes", "/cailliez", "/largest_power", "/repairs/4/change"];
    check("repairs", "check example:circles --measure manhattan", &pointers);
}

#[test]
fn families() {
    check("series", "mds example:series", &MAP);
    check("strings", "mds example:strings --measure alignment:temperature=8", &MAP);
    check("trees", "mds example:trees --measure tree-edit:temperature=1", &MAP);
    check("sets", "mds example:sets", &MAP);
    check("histograms", "mds example:histograms --measure northwest:temperature=3", &MAP);
}

#[test]
fn iris() {
    check("iris", "mds example:iris --transform power:0.5", &MAP);
    check("iris_landmarks", "mds example:iris --transform power:0.5 --solver landmark:50", &MAP);
}

#[test]
fn groups() {
    let counts = ["/resubstitution/correct", "/leave_one_out/correct", "/leave_one_out/interval"];
    check(
        "circles_classified",
        "classify example:circles --transform unchecked-power:2 --method centroid",
        &counts,
    );
    check(
        "iris_classified",
        "classify example:iris --measure mahalanobis --method ridge:1",
        &counts,
    );
    check(
        "permanova",
        "permanova example:iris --drop petal_length,petal_width",
        &["/f", "/r2", "/dispersion/p", "/dispersion/permutation_p"],
    );
}
