//! Files as other programs save them, and limits.

mod common;

use common::{Folder, assert_close};
use serde_json::json;

const TRIANGLE: [f64; 9] = [0.0, 3.0, 4.0, 3.0, 0.0, 5.0, 4.0, 5.0, 0.0];

#[test]
fn every_form_of_phylip_is_the_same_matrix() {
    for (text, last) in [
        ("3\na 0 3 4\nb 3 0 5\nc 4 5 0\n", "c"),
        ("    3\r\na\r\nb 3.0\r\n\r\nc 4.0 5.0\r\n", "c"),
        ("3\n1\t\n2\t3\t\nsite three\t4\t5\t\n", "site three"),
        ("3\n#1\n#2 3\n#3 4 5\n", "#3"),
        ("3\na 0\nb 3 0\nc 4 5 0\n", "c"),
        ("3\na         0 3\n 4\nb         3 0\n 5\nc         4 5\n 0\n", "c"),
        ("3\nSample 1\nSample 2  3\nSample 3  4 5\n", "Sample 3"),
        ("3\nHomo sapie0 3 4\nPan troglo3 0 5\nGorilla go4 5 0\n", "Gorilla go"),
        ("3\nStrain 1\nStrain 2 3.0\nStrain 3 4.0 5.0\n", "Strain 3"),
        ("3\nStrain 1 0.0\nStrain 2 3.0 0.0\nStrain 3 4.0 5.0 0.0\n", "Strain 3"),
        ("3\nHomo sapiens 0 3 4\nPan 3 0 5\nGorilla gorilla 4 5 0\n", "Gorilla gorilla"),
        ("3\nPlot 0\t\nPlot 1\t3\nPlot 2\t4\t5\n", "Plot 2"),
        ("3\na 3 4\nb 5\nc\n", "c"),
        ("3\na 0 3 4\nb 0 5\nc 0\n", "c"),
        ("Distances, in km\n3\na\nb 3\nc 4 5\n", "c"),
        ("2024\nid\tx\ty\na\t0\t0\nb\t3\t0\nc\t0\t4\n", "c"),
        ("2024,,\nsite,x,y\na,0,0\nb,3,0\nc,0,4\n", "c"),
        ("2024\nsite x y\na 0 0\nb 3 0\nc 0 4\n", "c"),
        ("2024\nsite,7,8\na,0,0\nb,3,0\nc,0,4\n", "c"),
        ("2024\na,0,0\nb,3,0\nc,0,4\n", "c"),
        ("Run 2024\n0.5,0\n3.5,0\n0.5,4\n", "3"),
        ("2024\n0.5,0\n3.5,0\n0.5,4\n", "3"),
        ("3;;\na;;\nb;3,0;\nc;4,0;5,0\n", "c"),
    ] {
        let report = Folder::with(&[("d.dist", text)]).json("matrix d.dist");
        assert_close(&report["values"], &TRIANGLE, 0.0);
        assert_eq!(report["rows"][2], last);
    }
    for (text, words) in [
        ("4\na\nb 3\nc 4 5\n", "announces 4 objects, but has 3"),
        ("2024\na 1 2\nb 3 4\nc 5 6\n", "if it is a title"),
        ("3\na 0 3 4 9\nb 3 0 5\nc 4 5 0\n", "line 2"),
        ("3\nalpha 1.00\nbeta 0.30 1.00\ngamma 0.40 0.50 1.00\n", "1.00 from itself"),
        ("3\nOutgroup\nStrain 2 1.0\nStrain 3 2.0 3.0\n", "put a tab after each name"),
        ("4\na 0 3 4\nb 3 0 5\nc 4 5 0\n", "but has 3"),
        ("2\na\nb 3\nc 4 5\n", "announces 2 objects, but has 3"),
        ("3\na 0 3 4\nb 3 0\nc 4 5 0\n", "line 3: \"b\" has 2 distances"),
        ("3,,,\na,,,\nb,3,,\nc,,4,5\n", "a gap"),
        ("3\n0\n3 0\n4 5 0\n", "put a name in front"),
        ("3\na 3 4\nb 5\n", "add the missing rows"),
        ("2\na 0 1\nb 1 0\n2\na 0 2\nb 2 0\n", "keep one matrix"),
        ("3\na\nb NA\nc 4 5\n", "\"NA\""),
        ("99999999999\na\nb 1\n", "but has 2"),
    ] {
        Folder::with(&[("d.dist", text)]).refuses("matrix d.dist", 1, words);
    }
    assert_eq!(
        Folder::with(&[("x.txt", "3\n1\n7\n")]).json("matrix x.txt")["values"][0],
        json!([0.0, 2.0, 4.0])
    );
}

#[test]
fn samples_may_be_columns() {
    for (text, first) in [
        (
            "# Constructed from biom file\n#OTU ID\ta\tb\tc\ttaxonomy\n17\t0\t3\t0\tk__A; p__B\n4\t0\t0\t4\tk__A\n",
            "a",
        ),
        ("\"a\" \"b\" \"c\"\n\"x\" 0 3 0\n\"y\" 0 0 4\n", "a"),
        ("species;a;b;c\nx;0;3,0;0\ny;0;0;4,0\nlabel;p;p;q\n", "a"),
        ("OTU,a,b,c\n1,0,3,0\n2,0,0,4\n", "a"),
        ("a,b,c\n0,3,0\n0,0,4\n", "a"),
        ("OTU\t101\t102\t103\nx\t0\t3\t0\ny\t0\t0\t4\n", "101"),
        ("Gene_name,3,1,2\nx,0,3,0\ny,0,0,4\n", "3"),
        ("ASV,a,b,c,Genus,Species\nx,0,3,0,Poa,NA\ny,0,0,4,Bellis,NA\n", "a"),
        ("ASV,a,b,c,Taxon,Confidence\nx,0,3,0,Poa,0.9\ny,0,0,4,Bellis,0.7\n", "a"),
        ("Wavelength,a,b,c\n400,0,3,0\n410,0,0,4\n", "a"),
        ("nm,a,b,c\n400,0,3,0\n410,0,0,4\n420,0,0,0\n430,0,0,0\n440,0,0,0\n", "a"),
        ("name,taxonomy_id,a,b,c\nx,561,0,3,0\ny,9606,0,0,4\n", "a"),
        ("x,0,3,0\ny,0,0,4\n", "1"),
        ("0,3,0\n0,0,4\n", "1"),
        ("#OTU ID,a,b,c\n,0,3,0\n,0,0,4\n", "a"),
        ("OTU,# 1,# 2,#3\nx,0,3,0\ny,0,0,4\n", "# 1"),
        ("OTU\ta;1\t\tb;2\tc;3\nk;x\t0\t\t3\t0\nk;y\t0\t\t0\t4\n", "a;1"),
    ] {
        let report = Folder::with(&[("t.txt", text)]).json("matrix t.txt --transpose");
        assert_close(&report["values"], &TRIANGLE, 1e-15);
        assert_eq!(report["rows"][0], first, "{text}");
    }
    let folder = Folder::with(&[
        ("otus.tsv", "#OTU ID\ta\tb\nx\t1\t2\ny\t3\t5\n"),
        ("gap.csv", "id,a,b\nx,1,2\ny,3,NA\nz,1,1\n"),
        ("nameless.csv", "id,a,b\nx,1,2\n,3,5\n,1,1\n,2,7\n"),
        ("s.fa", ">a\nAC\n"),
        ("doubt.csv", "Art,7,8,9\nx,0,3,0\ny,0,0,4\n"),
        ("extra.csv", "id,a,b,Total,c\nx,0,3,3,0\ny,0,0,4,4\nz,1,2,6,3\n"),
    ]);
    folder.refuses("matrix doubt.csv --transpose", 1, "--header yes");
    assert_eq!(folder.json("matrix doubt.csv --transpose --header yes")["rows"][0], "7");
    let dropped = folder.json("matrix extra.csv --transpose --drop total,z");
    assert_close(&dropped["values"], &TRIANGLE, 1e-15);
    folder.refuses("matrix otus.tsv", 1, "give --transpose");
    folder.refuses("matrix gap.csv --transpose", 1, "row \"y\", column \"b\"");
    folder.refuses("matrix nameless.csv --transpose", 1, "line 3: the row has numbers but no name");
    folder.refuses("matrix s.fa --transpose", 2, "only a table");
    folder.json("matrix otus.tsv --input points --against otus.tsv --rows 0..1 -o row.npy");
    assert_close(
        &folder.json("matrix row.npy --transpose")["values"][0],
        &[0.0, 13f64.sqrt()],
        1e-15,
    );
}

#[test]
fn files_of_qiime_and_mothur() {
    let folder = Folder::with(&[
        (
            "otus.shared",
            "label\tGroup\tnumOtus\tOtu1\tOtu2\n0.03\t01\t2\t1\t1\n0.03\t02\t2\t4\t1\n0.03\t03\t2\t1\t5\n",
        ),
        (
            "meta.tsv",
            "sample-id\tplot\tdepth\n#q2:types\tcategorical\tnumeric\n# a remark\n03\t7\t4\n01\t7\t0\n02\t8\t1\n",
        ),
        ("resaved.csv", ",label,Group,numASVs,A,B\n1,0.03,p,2,1,1\n2,0.03,q,2,4,5\n"),
        ("pairs.dist", "b a 3\nc a 4\nc b 5\n"),
    ]);
    let report = folder.json("matrix otus.shared --measure manhattan");
    assert_eq!(
        (&report["rows"], &report["values"][0]),
        (&json!(["01", "02", "03"]), &json!([0.0, 3.0, 4.0]))
    );
    assert!(folder.printed("matrix otus.shared").contains("2 features"));
    assert_eq!(
        folder.json("classify otus.shared --metadata meta.tsv")["classes"],
        json!(["7", "8"])
    );
    assert_eq!(folder.json("matrix meta.tsv")["values"][0], json!([0.0, 4.0, 3.0]));
    let resaved = folder.json("matrix resaved.csv");
    assert_eq!((&resaved["rows"][1], &resaved["values"][0][1]), (&json!("q"), &json!(5.0)));
    assert!(folder.printed("matrix otus.shared --drop label,numOtus").contains("2 features"));
    folder.write("two.shared", "label Group numOtus A\n0.01 p 1 4\n0.03 p 1 5\n");
    folder.refuses("matrix two.shared", 1, "keep the rows of one");
    folder.refuses("matrix otus.shared --transpose", 2, "in rows already");
    folder.refuses("mds pairs.dist", 1, "list of pairs");
}

#[test]
fn what_a_spreadsheet_adds_is_not_taken_for_data() {
    let folder = Folder::with(&[
        ("totals.csv", "site,x,y\na,0,0\nb,3,0\nc,0,4\nTotal,3,4\n"),
        ("moved.csv", "x,ID,y\n0,17,0\n3,4,0\n0,9,4\n"),
        ("cased.csv", ",C,A,B\na,4,0,3\nb,5,3,0\nc,0,4,5\n"),
    ]);
    folder.refuses("matrix totals.csv", 1, "sum of other objects");
    folder.refuses("matrix totals.csv --transpose", 1, "sum of other features");
    assert_eq!(folder.json("matrix totals.csv --input points")["rows"][3], "Total");
    assert_eq!(folder.json("matrix moved.csv")["rows"], json!(["17", "4", "9"]));
    ["moved.csv", "cased.csv"].iter().for_each(|file| {
        assert_close(&folder.json(&format!("matrix {file}"))["values"], &TRIANGLE, 1e-15)
    });
}

#[test]
fn summaries_are_found_in_any_form() {
    for (text, words) in [
        ("soil,x,y\nwet,1,0\nwet,3,0\ndry,0,4\nTotal,4,4\n", "sum of other objects"),
        ("id,x,y,Total reads\na,1,2,3\nb,3,5,8\n", "sum of other features"),
        ("id,x,y\na,1,2\nb,3,0\nc,2,4\nMean,2,2\n", "mean of other objects"),
        ("id,x,y,Total\na,33.3,33.3,66.7\nb,16.7,16.7,33.3\nc,1,2,3\n", "sum of other features"),
        ("id,depth,x,y,pH,Total\na,9,1,2,7,3\nb,5,3,4,6,7\nc,2,0,4,5,4\n", "sum of other features"),
    ] {
        let folder = Folder::with(&[("t.csv", text)]);
        folder.refuses("matrix t.csv", 1, words);
        folder.refuses("matrix t.csv --measure dtw", 1, words);
    }
    let ragged = Folder::with(&[("t.csv", "id,t1,t2,t3\na,1,2,\nb,1,2,4\nTotal,2,4,4\n")]);
    ragged.refuses("matrix t.csv --measure dtw", 1, "sum of other objects");
    let kept = ragged.json("matrix t.csv --measure dtw --input points --values cost");
    assert_eq!(kept["values"][0], json!([0.0, 4.0, 9.0]));
    let bills = Folder::with(&[("t.csv", "id,tip,size,total\na,1,2,17\nb,2,3,10\nc,3,3,21\n")]);
    assert!(bills.printed("matrix t.csv").contains("3 features"));
}

#[test]
fn numbers_that_are_names_are_no_feature() {
    for (text, first) in [
        ("\"\",\"SampleID\",x,y\n1,17,0,0\n2,4,3,0\n3,9,0,4\n", "17"),
        ("site,id,x,y\na,17,0,0\nb,4,3,0\nc,9,0,4\n", "a"),
        ("x,sample,y\n0,17,0\n3,17,0\n0,9,4\n", "1"),
        (",SampleID,x,y\n2,17,0,0\n0,4,3,0\n5,9,0,4\n", "17"),
        (",site,x,y\n1,17,0,0\n2,4,3,0\n3,9,0,4\n", "1"),
        ("Unnamed: 0,x,y\n0,0,0\n1,3,0\n2,0,4\n", "0"),
        ("PassengerId,acid,y\n5,0,0\n6,3,0\n7,0,4\n", "5"),
        ("plot,x,y\n1,0,0\n2,3,0\n2b,0,4\n", "1"),
        ("plot,x,y\n17,0,0\n4,3,0\n9,0,4\n", "17"),
        ("site,1,2\na,0,0\nb,3,0\nc,0,4\n", "a"),
    ] {
        let report = Folder::with(&[("t.csv", text)]).json("matrix t.csv");
        assert_close(&report["values"], &TRIANGLE, 1e-15);
        assert_eq!(report["rows"][0], first, "{text}");
    }
}

#[test]
fn a_first_row_that_counts_is_asked_about() {
    for text in [
        "Country,2019,2020,2021\nFrance,1500,2200,2700\nSpain,1300,1500,1800\n",
        "Product,1,2,3,4,5\na,4,1,1,7,2\nb,0,3,9,2,2\n",
        "0,1,2\n0.5,1.5,2.7\n0.1,0.4,1.9\n",
    ] {
        let folder = Folder::with(&[("t.csv", text)]);
        folder.refuses("matrix t.csv", 1, "--header yes");
        assert!(folder.printed("matrix t.csv --header yes").contains("2 objects"));
    }
    let counted = Folder::with(&[("t.csv", "X,y\n1,4\n2,0\n3,9\n4,4\n5,1\n")]);
    counted.refuses("matrix t.csv", 1, "--ids X");
}

#[test]
fn transposed_tables_match_and_drop_by_name() {
    let folder = Folder::with(&[
        ("train.csv", ",OTU,a,b,c,d,blank\n0,x,9,8,1,0,1\n1,y,0,1,9,8,1\n"),
        ("test.csv", ",OTU,u,v\n0,y,1,9\n1,x,9,1\n"),
        ("groups.csv", "id,label\na,p\nb,p\nc,q\nd,q\nu,p\nv,q\n"),
        ("margins.csv", "OTU,a,b,Total\nx,0,3,3\ny,4,0,4\nTotal,4,3,7\n"),
        ("numbers.csv", "OTU,1,2\n1,0,3\n2,4,0\n"),
    ]);
    let line = "classify train.csv --transpose --drop blank --metadata groups.csv --test test.csv";
    assert_eq!(folder.json(line)["test"]["predictions"], json!(["p", "q"]));
    let against = folder.json("matrix test.csv --against train.csv --transpose --drop blank");
    assert_eq!(against["values"][0][0], 1.0);
    assert_eq!(
        folder.json("matrix margins.csv --transpose --drop Total")["values"][0],
        json!([0.0, 5.0])
    );
    folder.refuses("matrix numbers.csv --transpose --drop 2", 2, "both a row and a column");
    folder.refuses("matrix train.csv --transpose --drop blnak", 2, "did you mean \"blank\"");
}

#[test]
fn faults_of_a_turned_table_are_placed_in_the_file() {
    for (text, flags, words) in [
        ("id,a,,b,a\nx,1,,2,3\ny,4,,5,6\n", "", "column 2 and column 5"),
        ("id,a,b\nx,1,2\ny,3,\nz,5,6\n", "--measure dtw", "\"b\": point number 2 is missing"),
        ("t a b\nx 1 2\ny 3\nz 5 6\n", "--measure dtw", "\"b\": point number 2 is missing"),
        ("id,a\nx,1\ny,2\n", "--drop a", "no column of numbers is left"),
    ] {
        let line = format!("matrix t.txt --transpose {flags}");
        Folder::with(&[("t.txt", text)]).refuses(&line, 1, words);
    }
}

#[test]
fn ids_may_start_as_records_do() {
    for (text, flags, first) in [
        (";x;y\n>2mm;0;0\n1-2mm;3;0\n<1mm;0;4\n", "", ">2mm"),
        (";x;y;\n(0,5];0;0;\n(5,9];3;0;\n(9,12];0;4;\n", "", "(0,5]"),
        ("\t>2mm\t1-2mm\t<1mm\nx\t0\t3\t0\ny\t0\t0\t4\n", "--transpose", ">2mm"),
    ] {
        let report = Folder::with(&[("t.txt", text)]).json(&format!("matrix t.txt {flags}"));
        assert_close(&report["values"], &TRIANGLE, 1e-15);
        assert_eq!(report["rows"][0], first);
    }
    let fasta = Folder::with(&[("s.fa", ";old comment\n>a;size=2\nAC\n>b;size=1\nAG\n")]);
    assert_eq!(fasta.json("matrix s.fa")["values"][0][1], 1.0);
}

#[test]
fn the_report_counts_what_was_skipped() {
    let folder = Folder::with(&[("t.csv", "Survey\nid,a,b\nx,1,2\n# y,3,4\nz,5,7\n")]);
    for line in ["matrix t.csv", "matrix t.csv --transpose"] {
        assert!(folder.printed(line).contains("1 line skipped at the top, 1 comment skipped"));
    }
}

#[test]
fn features_can_be_picked() {
    let folder = Folder::with(&[("t.csv", "id,x,age,y,kind\na,0,9,0,p\nb,3,,0,p\nc,0,1,4,q\n")]);
    assert_close(&folder.json("matrix t.csv --features y,X")["values"], &TRIANGLE, 1e-15);
    let fitted = folder.json("mds t.csv --features x,y --save map.sch");
    assert_close(
        &folder.json("predict map.sch t.csv")["coordinates"],
        &common::numbers(&fitted["coordinates"]),
        1e-12,
    );
    folder.refuses("matrix t.csv --features x,agee", 2, "did you mean \"age\"");
    folder.refuses("matrix t.csv --features kind", 2, "holds text");
}

#[test]
fn the_times_of_new_series_must_be_like_the_fitted_ones() {
    let folder = Folder::with(&[
        ("train.csv", "t1,t2,label\n0,1,up\n1,0,down\n"),
        ("longer.csv", "t1,t2,t3,class\n0,1,1,up\n"),
        ("turned.csv", "t2,t1\n1,0\n"),
        ("aged.csv", "t1,t2,age\n0,1,40\n"),
    ]);
    assert_eq!(
        folder.json("classify train.csv --measure dtw --test longer.csv")["test"]["correct"],
        1
    );
    folder.refuses("classify train.csv --measure dtw --test turned.csv", 1, "in order");
    folder.refuses("classify train.csv --measure dtw --test aged.csv", 1, "\"age\"");
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let folder = Folder::with(&[("t.csv", "id,x\n=a,0\n\"b \"\"c\",2\n")]);
    folder.refuses("mds t.csv -o ./t.csv", 2, "also an input");
    folder.refuses("mds t.csv -o z.csv --save z.csv", 2, "another output");
    folder.json("matrix t.csv -o d.lsmat");
    assert_eq!(folder.read("d.lsmat"), "\t=a\tb \"c\n=a\t0.0\t2.0\nb \"c\t2.0\t0.0\n");
    assert!(folder.printed("completions bash").contains("--transpose"));
}

#[test]
fn what_cannot_fit_is_refused() {
    let folder = Folder::with(&[
        ("wide.csv", &"0,".repeat(400_000)),
        ("long.txt", &"0\n".repeat(2_000_000)),
        ("words.txt", &"a\n".repeat(2_000_000)),
    ]);
    for file in ["wide.csv", "long.txt", "words.txt", "long.txt --transpose"] {
        folder.refuses(&format!("mds {file} --memory 20M"), 1, "memory budget");
    }
    folder.refuses(&format!("transform {}sine", "(".repeat(10_000)), 2, "nest");
}
