//! A study from its table to its figure: preparation, UniFrac, designs, and models of them.

mod common;

use common::{Folder, assert_close, numbers};

const TREE: &str = "((a:1,b:2):3,(c:4,d:5):6);";
const OLD: &str = "id,a,b,c\np,9,0,1\nq,5,5,0\nr,0,4,8\ns,1,0,9\nfew,1,1,0\n";
const WIDE: &str = "id,a,b,c,d\np,9,0,1,0\nq,5,5,0,0\nr,0,4,8,0\ns,1,0,9,0\nfew,1,1,0,0\n";
const MIXED: &str = "id,depth,soil\np,0,clay\nq,10,sand\nr,NA,clay\ns,4,\n";
const GUT: &str =
    "example:gut --prepare rarefy:1000 --measure bray-curtis --metadata example:gut-metadata";

#[test]
fn a_model_holds_its_tree_and_its_steps() {
    let sparse = r#"{"matrix_type": "dense", "rows": [{"id": "c"}, {"id": "a"}], "columns": [{"id": "p"}, {"id": "q"}, {"id": "r"}], "data": [[9, 1, 4], [0, 7, 6]]}"#;
    for (input, options) in [
        ("old.csv", "--prepare rarefy:8 --measure unifrac:tree.nwk --seed 3"),
        (
            "old.csv",
            "--prepare rarefy:depth=6,repeats=5 --prepare sqrt --measure chi-square --transform log:1",
        ),
        (
            "old.csv",
            "--prepare prevalence:0.5 --prepare wisconsin --measure weighted-unifrac:tree.nwk",
        ),
        ("table.biom", "--prepare total --measure jensen-shannon"),
        ("mixed.csv", "--measure gower --where id!=s"),
        ("example:series", "--prepare z --measure dtw"),
    ] {
        let data = [("old.csv", WIDE), ("mixed.csv", MIXED), ("table.biom", sparse)];
        let (folder, elsewhere) =
            (Folder::with(&[&data[..], &[("tree.nwk", TREE)]].concat()), Folder::with(&data));
        let fitted = folder.json(&format!("mds {input} {options} --save map.sch"));
        elsewhere.write("map.sch", folder.bytes("map.sch"));
        let placed = elsewhere.json(&format!(
            "predict map.sch {input} {}",
            if input == "mixed.csv" { "--where id!=s" } else { "" }
        ));
        assert_eq!(placed["ids"], fitted["ids"]);
        assert_close(&placed["coordinates"], &numbers(&fitted["coordinates"]), 1e-7);
    }
}

#[test]
fn an_absent_feature_is_a_column_of_zeros() {
    let files = [
        ("old.csv", OLD),
        ("wide.csv", WIDE),
        ("tree.nwk", TREE),
        ("new.csv", "id,d,a\nt,7,3\n"),
        ("full.csv", "id,a,b,c,d\nt,3,0,0,7\n"),
        ("idle.csv", "id,d,a\nt,0,3\n"),
    ];
    let folder = Folder::with(&files);
    for options in [
        "--measure bray-curtis",
        "--measure hellinger --prepare rarefy:8",
        "--measure unifrac:tree.nwk",
    ] {
        ["old", "wide"].iter().for_each(|name| {
            _ = folder.json(&format!("mds {name}.csv {options} --save {name}.sch"))
        });
        let wanted = numbers(&folder.json("predict wide.sch full.csv")["coordinates"]);
        assert_close(
            &folder.json("predict old.sch new.csv --absent zero")["coordinates"],
            &wanted,
            1e-12,
        );
        folder.refuses("predict old.sch new.csv", 1, "--absent zero");
    }
    let values = folder.json("matrix new.csv --against old.csv --absent zero --measure hamming");
    assert_close(&values["values"], &[0.75, 0.75, 1.0, 0.75, 0.75], 1e-15);
    for (measure, cause) in [
        ("standardised", "fits something to each feature"),
        ("hamming", "depends on the number of features"),
    ] {
        folder.json(&format!("mds old.csv --measure {measure} --save old.sch"));
        folder.refuses("predict old.sch new.csv --absent zero", 1, cause);
        folder.json("predict old.sch idle.csv --absent zero");
    }
}

#[test]
fn draws_are_averaged_after_the_transformation() {
    // One unit is drawn from each. The first is a with the chance ¾, and the second is always b.
    let folder = Folder::with(&[("x.csv", "id,a,b\np,3,1\nq,0,2\n")]);
    let found = folder.json("matrix x.csv --prepare rarefy:depth=1,repeats=3000 --measure manhattan --transform power:0.5 --values squared");
    assert_close(&found["values"], &[0.0, 1.5, 1.5, 0.0], 0.04);
    assert_eq!(found["guaranteed"], true);
    folder.refuses(
        "classify x.csv --prepare rarefy:depth=1,repeats=3 --transform log:auto",
        2,
        "cannot be tuned",
    );
}

#[test]
fn the_guarantee_starts_with_a_root() {
    let folder = Folder::with(&[("old.csv", OLD)]);
    for (transforms, is_guaranteed) in [
        ("dagum:0.5", true),
        ("2*power:0.3+dagum:0.4 --transform log:1", true),
        ("power:0.7 --transform power:0.7", true),
        ("power:0.51", false),
        ("log:1 --transform power:0.5", false),
        ("power:0.5+identity", false),
        ("power:0.5 --transform unchecked-power:2", false),
    ] {
        assert_eq!(
            folder.json(&format!("mds old.csv --measure bray --transform {transforms}"))["guaranteed"],
            is_guaranteed,
            "{transforms}"
        );
    }
    // A clean map of Bray-Curtis distances has a line in its report, and no warning.
    let printed = folder.printed("mds example:gut --prepare total --measure bray-curtis");
    assert!(printed.contains("\nNegative ") && !printed.contains("warning"), "{printed}");
}

#[test]
fn categories_and_gaps_are_features_under_gower() {
    let folder =
        Folder::with(&[("mixed.csv", MIXED), ("new.csv", "id,soil,depth\nt,peat,5\nu,sand,5\n")]);
    assert_close(
        &folder.json("matrix new.csv --against mixed.csv --measure gower")["values"],
        &[0.75, 0.75, 1.0, 0.1, 0.75, 0.25, 1.0, 0.1],
        1e-15,
    );
    folder.refuses("matrix mixed.csv --measure gower", 1, "no feature has a value for both");
}

#[test]
fn the_report_tells_what_was_left_out_and_what_each_column_is() {
    let folder = Folder::with(&[(
        "x.csv",
        "id,y,dose,soil\na,1,1,p\nb,4,2,p\nc,2,NA,q\nd,8,1,q\ne,5,3,q\nf,3,4,\ng,0,2.5,p\n",
    )]);
    let printed = folder.printed("permanova x.csv --terms dose+soil");
    for words in [
        "2 objects (\"c\", \"f\")",
        "dose is a covariate; soil is a factor of 2 levels",
        "dose by all its 120 distinct shuffles",
    ] {
        assert!(printed.contains(words), "{printed}");
    }
    assert!(
        folder
            .printed("permanova x.csv --labels soil --drop dose")
            .contains("cannot give a p below 0.1")
    );
    folder.refuses(
        "permanova x.csv --terms soil*factor(dose)",
        1,
        "no residual degrees of freedom",
    );
    folder.refuses(&format!("permanova {GUT} --terms diet --strata subject"), 2, "--units");
    assert!(
        folder
            .printed("matrix example:gut --measure bray-curtis")
            .contains("note: the row totals run from")
    );
    folder.refuses("matrix example:iris --prepare rarefy:5", 1, "5.1 is no whole number");
    folder.refuses("matrix example:gut --measure dice", 2, "sorensen");
}

#[test]
fn two_inputs_are_joined_by_id() {
    let folder = Folder::with(&[
        ("x.csv", "id,x\na,0\nb,1\nc,3\nd,7\nspare,2\n"),
        ("y.csv", "id,y\nd,-14\nc,-6\na,0\nb,-2\n"),
    ]);
    let found = folder.json("relate x.csv y.csv --plot pairs.svg");
    assert_close(&found["mantel"]["pearson"], &[1.0], 1e-14);
    assert_close(&found["rv"]["value"], &[1.0], 1e-14);
    assert!(
        folder.printed("relate x.csv y.csv").contains("not being in y.csv: 1 object (\"spare\")")
    );
}

#[test]
fn no_label_of_a_figure_lies_on_another() {
    let folder = Folder::with(&[]);
    folder.json(&format!("mds {GUT} --colour fibre --shape diet --ellipses --arrows 12 --size 180x150mm --plot map.svg"));
    let svg = folder.read("map.svg");
    let document = roxmltree::Document::parse(&svg).unwrap();
    assert_eq!(document.root_element().attribute("width"), Some("180.00mm"));
    let labels = document.descendants().filter(|node| {
        node.has_attribute("font-size") && node.attribute("text-anchor") == Some("middle")
    });
    let place = |node: roxmltree::Node<'_, '_>| {
        let [x, y] = ["x", "y"].map(|name| node.attribute(name).unwrap().parse::<f64>().unwrap());
        (x, y, 2.6 * node.text().unwrap().trim().len() as f64)
    };
    let places = Vec::from_iter(labels.map(place));
    let apart = |a: &(f64, f64, f64), b: &(f64, f64, f64)| {
        (a.0 - b.0).abs() >= a.2 + b.2 || (a.1 - b.1).abs() >= 11.0
    };
    assert!(
        places.len() > 20
            && places.iter().enumerate().all(|(k, a)| places[..k].iter().all(|b| apart(a, b)))
    );
    assert!(svg.contains("Share of inertia") && svg.contains("s1w"));
    folder.json(&format!("mds {GUT} --no-ids --no-scree --title Guts --plot map.svg"));
    let svg = folder.read("map.svg");
    assert!(!svg.contains("Share of inertia") && !svg.contains("s1w") && svg.contains("Guts"));
}

#[cfg(feature = "render")]
#[test]
fn a_figure_has_its_size_as_png_and_as_pdf() {
    let folder = Folder::with(&[]);
    for (size, pixels) in [("600x400", [600, 400]), ("2x1.5in", [600, 450])] {
        folder.json(&format!("mds example:iris --no-scree --size {size} --plot map.png"));
        let png = folder.bytes("map.png");
        assert_eq!(
            [16, 20].map(|at| u32::from_be_bytes(png[at..at + 4].try_into().unwrap())),
            pixels
        );
    }
    folder.json("mds example:iris --size 10x5in --plot map.pdf");
    let pdf = String::from_utf8_lossy(&folder.bytes("map.pdf")).into_owned();
    assert!(
        pdf.starts_with("%PDF") && pdf.contains("/MediaBox [0 0 720") && pdf.contains("/FontFile"),
        "{:.600}",
        pdf
    );
}
