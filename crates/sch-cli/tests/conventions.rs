//! A model keeps how its input was read, and no option for a figure or a selection changes what is read.

mod common;

use common::{Folder, assert_close, numbers};

/// Checks that a map puts the objects of its own input back where they were, with no option repeated.
#[track_caller]
fn places_its_own_input(text: &str, options: &str) -> Folder {
    let folder = Folder::with(&[("t.txt", text)]);
    let fitted = folder.json(&format!("mds t.txt {options} --save m.sch"));
    let placed = folder.json("predict m.sch t.txt");
    assert_eq!(placed["ids"], fitted["ids"]);
    assert_close(&placed["coordinates"], &numbers(&fitted["coordinates"]), 1e-9);
    folder
}

#[test]
fn a_model_reads_new_files_as_it_read_its_own() {
    places_its_own_input("id\tx\ty\na\t1.200\t3\nb\t950\t400\nc\t2.400\t7\n", "--decimal comma");
    places_its_own_input("1 0.5 0.1\n2 0.2 0.9\n1 0.7 0.3\n", "--format ucr --measure dtw");
    places_its_own_input("x,haul,y\n0,356,0\n3,357,0\n0,902,4\n", "--ids haul");
    places_its_own_input("Art,7,9\np,0,0\nq,3,0\nr,0,4\n", "--header yes");
    places_its_own_input("id,x,y\na,,1\nb,3,\nc,1,4\n", "--missing zero");
    places_its_own_input(
        "s,t,n\np,a,1\np,a,2\nq,b,4\nr,a,1\nr,b,1\n",
        "--long s,t,n --repeats sum",
    );
    places_its_own_input(",a,b,c\na,100,97,96\nb,97,100,95\nc,96,95,100\n", "--input identities");

    let folder = places_its_own_input("taxon,p,q,r\nx,0,3,0\ny,0,0,4\n", "--transpose");
    folder.write("rows.csv", "id,x,y\nu,3,0\nv,0,4\n");
    folder.refuses("predict m.sch rows.csv", 1, "--afresh");
    let in_columns = numbers(&folder.json("predict m.sch t.txt")["coordinates"]);
    assert_close(
        &folder.json("predict m.sch rows.csv --afresh")["coordinates"],
        &in_columns[2..],
        1e-12,
    );
}

#[test]
fn a_kept_mark_or_encoding_gives_way_to_the_file() {
    let folder = Folder::with(&[
        ("old.csv", "id;x\na;1.200\nb;3,5\n"),
        ("new.csv", "id,x\nb,4.125\n"),
        ("same.csv", "id;x\nb;4,125\n"),
    ]);
    folder.json("mds old.csv --decimal comma --dims 1 --save m.sch");
    assert_eq!(folder.json("predict m.sch new.csv"), folder.json("predict m.sch same.csv"));

    folder.write("old.csv", b"id,x\n\xe4\xe0,1\nb,3\n");
    folder.write("new.csv", "id,x\nда,1\nb,3\n");
    folder.json("mds old.csv --encoding windows-1251 --dims 1 --save m.sch");
    for file in ["old.csv", "new.csv"] {
        assert_eq!(folder.json(&format!("predict m.sch {file}"))["ids"][0], "да");
    }
}

#[test]
fn what_a_figure_shows_stays_a_feature() {
    let folder = Folder::with(&[]);
    let plain = numbers(&folder.json("mds example:iris")["eigenvalues"]);
    for shown in ["--colour petal_length", "--arrows petal_length,sepal_width"] {
        assert_close(
            &folder.json(&format!("mds example:iris --plot m.svg {shown}"))["eigenvalues"],
            &plain,
            1e-12,
        );
    }
    let without =
        folder.printed("mds example:iris --plot m.svg --colour petal_length --drop petal_length");
    assert!(without.contains("3 features"));
}

#[test]
fn row_numbers_pick_nothing_in_two_files() {
    let folder = Folder::with(&[
        ("a.csv", "x,y\n0,0\n3,0\n0,4\n"),
        ("b.csv", ",x,y\n1,1,1\n2,5,2\n3,2,7\n"),
        ("c.csv", "id,x,y\np,1,1\nq,5,2\n"),
    ]);
    folder.refuses("matrix a.csv --against b.csv --where id!=2", 2, "leave out --where");
    assert_eq!(folder.json("matrix a.csv --against c.csv --where id!=2")["rows"][1], "3");
}

#[test]
fn a_test_on_fitted_objects_is_a_warning() {
    let folder = Folder::with(&[
        ("train.csv", "id,x,y,label\na,0.1,0,p\nb,0.4,1,p\nc,3.2,0,q\nd,3.9,1,q\n"),
        ("renamed.csv", "id,x,y\nu,0.1,0\nv,3.2,0\n"),
        ("one.csv", "id,x,y\nu,0.2,0\nv,3.3,0\nd,3.9,1\n"),
        ("fresh.csv", "id,x,y\na,0.2,0\nb,3.3,0\n"),
    ]);
    let warnings = |test: &str| {
        folder.printed(&format!("classify train.csv --method knn --test {test} --quiet"))
    };
    assert!(warnings("renamed.csv").contains("2 of its 2 objects are also in train.csv"));
    assert!(warnings("one.csv").contains("1 of its 3 objects"));
    assert_eq!(warnings("fresh.csv"), "");
}
