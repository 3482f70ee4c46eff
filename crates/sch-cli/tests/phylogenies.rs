//! Phylogenies under UniFrac and under the edit distance, and what a model keeps of them.

mod common;

use common::{Folder, assert_close, numbers};

const COUNTS: &str = "id,a,b,c,d\np,3,1,0,0\nq,0,2,5,0\nr,0,0,1,4\ns,1,0,0,1\n";
const WITH_STRAYS: &str =
    "id,a,x,b,c,d,y\np,3,7,1,0,0,0\nq,0,0,2,5,0,2\nr,0,1,0,1,4,0\ns,1,0,0,0,1,0\n";

/// The first spec that a refusal suggests.
fn suggested_spec(folder: &Folder, line: &str) -> String {
    let message = String::from_utf8(folder.run(line).stderr).unwrap();
    let (_, rest) = message.split_once("--measure ").unwrap_or_else(|| panic!("{message}"));
    rest.split_whitespace().next().unwrap().to_owned()
}

#[test]
fn one_suggested_spec_gets_past_every_fault_of_a_tree_and_a_model_keeps_it() {
    for measure in ["unifrac:", "weighted-unifrac:tree=", "weighted-unifrac:normalised=yes,tree="] {
        let folder = Folder::with(&[
            ("clean.csv", COUNTS),
            ("strays.csv", WITH_STRAYS),
            ("clean.nwk", "((a:0,b:2):3,(c:0,d:4):1);"),
            ("faulty.nwk", "(a:-0.3,b:2,(c,d:4):4);"),
        ]);
        let clean = folder.json(&format!("mds clean.csv --measure {measure}clean.nwk"));
        let line = format!("mds strays.csv --measure {measure}faulty.nwk");
        let spec = suggested_spec(&folder, &line);
        let mended = folder.json(&format!("{line} --measure {spec} --save m.sch"));
        let expected = numbers(&clean["coordinates"]);
        assert_close(&mended["coordinates"], &expected, 1e-9);

        folder.write("faulty.nwk", "");
        assert_close(&folder.json("predict m.sch strays.csv")["coordinates"], &expected, 1e-9);
    }
}

#[test]
fn a_tree_may_say_that_it_is_rooted() {
    let folder = Folder::with(&[
        ("x.csv", COUNTS),
        ("plain.nwk", "(a:1,b:2,(c:1,d:4):4);"),
        ("rooted.nwk", "[&R] (a:1,b:2,(c:1,d:4):4);"),
    ]);
    folder.refuses("matrix x.csv --measure unifrac:plain.nwk", 1, "root=written");
    for spec in ["plain.nwk,root=written", "rooted.nwk"] {
        let found = folder.json(&format!("matrix x.csv --measure unifrac:{spec}"));
        assert_close(&found["values"][0][1], &[6.0 / 8.0], 1e-12);
    }
}

#[test]
fn a_sample_needs_a_taxon_in_the_tree() {
    let folder = Folder::with(&[("x.csv", "id,a,x\np,1,0\nq,0,1\n"), ("t.nwk", "(a:1,b:1);")]);
    let line = "matrix x.csv --measure unifrac:t.nwk,unmatched=drop";
    folder.refuses(line, 1, "object \"q\": none of its taxa is in the tree");
}

#[test]
fn a_model_of_phylogenies_places_a_rotated_tree_on_the_fitted_one() {
    let fitted =
        "((a:1,b:1):1,(c:1,d:1):1);\n((a:1,c:1):1,(b:1,d:1):1);\n(a:1,(b:1,(c:1,e:1):1):1);\n";
    let folder = Folder::with(&[("old.nwk", fitted), ("new.nwk", "((d,c)'[pp1=0.9]',(b,a)77);\n")]);
    let map = folder.json("mds old.nwk --save m.sch");
    let placed = folder.json("predict m.sch new.nwk");
    assert_close(&placed["coordinates"][0], &numbers(&map["coordinates"][0]), 1e-9);

    let cross = "matrix new.nwk --against old.nwk";
    assert_eq!(folder.json(cross)["values"][0][0], 0.0);
    assert_eq!(
        folder.json(&format!("{cross} --measure tree-edit:trees=ordered"))["values"][0][0],
        6.0
    );
}
