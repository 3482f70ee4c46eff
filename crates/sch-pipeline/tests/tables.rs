//! The roles of rows: titles, comments, headers and data.

mod common;

use common::{check, read, read_with, refused};
use sch_base::Context;
use sch_base::{Matrix, Result};
use sch_io::write::{Labelled, Output, write_matrix};

const POINTS: &str = "id,x,y\na,0.5,0\nb,4.5,0\nc,0.5,3\n";

#[test]
fn dialects_make_no_difference() {
    let tabs = POINTS.replace(',', "\t");
    let texts = [
        format!("\u{feff}{}", POINTS.replace('\n', "\r\n")),
        POINTS.replace('\n', "\r"),
        POINTS.replace(',', ";").replace('.', ","),
        tabs.replace('.', ","),
        "id x y\na 0,5 0,0\nb 4,5 0,0\nc 0,5 3,0\n".to_owned(),
        POINTS.replace(',', " , "),
        POINTS.replace(',', "   "),
        POINTS.replace('\n', ",\n"),
        POINTS.replace("id,", ""),
        POINTS.replace("id,x,y\n", ""),
        POINTS.replace("\nc", "\n\n,,\n# remark\nc").trim_end().to_owned(),
        POINTS.lines().map(|line| format!(",{line}\n")).collect(),
        format!("Survey of 2024\n\n{POINTS}"),
        format!("Survey, spring\nby the lake,,\n{POINTS}"),
        format!("Survey, spring\n{}", POINTS.replace(',', ";").replace('.', ",")),
        format!("# exported\n{}", tabs.replace("id", "#SampleID")),
    ];
    texts.iter().for_each(|text| check(read(text, ""), "a=0.5,0 b=4.5,0 c=0.5,3"));
}

#[test]
fn faults_name_their_line_and_column() {
    for (text, words) in [
        (POINTS.replace("4.5", "4..5"), "line 3, column \"x\": \"4..5\""),
        (POINTS.replace("4.5", "NA").replace('\n', "\r\r"), "line 5, column \"x\": \"NA\""),
        (POINTS.replace("4.5", "inf"), "line 3, column \"x\""),
        (POINTS.replace("4.5,0", "4.5"), "line 3, column \"y\": the cell is empty"),
        (POINTS.replace("4.5,0", "4.5,0,7"), "line 3 has 4 cells"),
        (POINTS.replace(".5", "%"), "line 2, column \"x\": \"0%\""),
        (POINTS.replace("4.5", "\"4,5\""), "line 3, column \"x\": the number has a comma"),
        (POINTS.replace("c,", "a,"), "\"a\" is on both line 2 and line 4"),
        ("x,y,group\n1,2,a\n3,4,\"b\n5,6,c\n".to_owned(), "line 3: a quote"),
        ("id\tx\na\t1,234\nb\t17\n".to_owned(), "decimals or thousands"),
        ("1,NA\n3,4\n5,6\n".to_owned(), "line 1, column \"2\""),
        (POINTS.replacen('\n', "\n-,cm,cm\n", 1), "line 2, column \"x\": \"cm\""),
        ("x,y\n,1\n2,3\n".to_owned(), "line 2, column \"x\": the cell is empty"),
        ("Ort,2019,2020,2021\na,1,2,3\nb,4,5,6\nc,7,8,10\n".to_owned(), "could be a header"),
        ("id,x\n".to_owned(), "no rows"),
        ("\n \n".to_owned(), "is empty"),
    ] {
        refused(read(text, ""), words);
    }
}

#[test]
fn one_triangle_in_any_column_order_is_enough() {
    for text in [",a,b,c\na,0,,\nb,4,0,\nc,3,5,0\n", "town,c,a,b\na,3,,4\nb,5\nc\n"] {
        check(read(text, ""), "a=0,4,3 b=4,0,5 c=3,5,0");
    }
}

#[test]
fn ids_and_numbers_survive_a_round_trip() -> Result<()> {
    let rows = ["007", "Zürich", "NA", "=1+1", "'=2", "-1", "a, \"b\"", "# 5"].map(String::from);
    let values = Matrix::from_fn(rows.len(), 1, |i, _| 0.1f64.powi(40 * i as i32) / 3.0);
    let labelled = Labelled {
        corner: "id",
        rows: &rows,
        columns: &["x".into()],
        values: &values,
        labels: None,
    };
    for format in [Output::Csv, Output::Tsv] {
        let mut bytes = Vec::new();
        write_matrix(&mut bytes, format, labelled, &Context::new()).unwrap();
        assert!(String::from_utf8_lossy(&bytes).contains("\n\"'=1+1"));
        let dataset = read(bytes, "")?;
        assert_eq!(*dataset.description.ids, rows);
        assert!(
            matches!(dataset.objects, sch_pipeline::dataset::Objects::Points(points) if points == values)
        );
    }
    let (taxa, mut bytes) = (["a;x", "b;y"].map(String::from), Vec::new());
    let square =
        Labelled { rows: &taxa, columns: &taxa, values: &Matrix::zeros(2, 2)?, ..labelled };
    write_matrix(&mut bytes, Output::Csv, square, &Context::new()).unwrap();
    assert_eq!(*read(bytes, "")?.description.ids, taxa);
    Ok(())
}

#[test]
fn a_comment_as_wide_as_the_table_just_above_it_is_its_header() {
    check(read("# Pathway\t4\t1\nP1\t1.5\t30\nP2\t25\t2.2\n", "transpose"), "4=1.5,25 1=30,2.2");
    check(
        read("# made by NumPy today\n# id x y\n7 0.5 1\n3 2.5 4\n", "header:yes"),
        "7=0.5,1 3=2.5,4",
    );
    check(read("# Sample data\n0.5 0.1\n4.1 6.2\n", ""), "1=0.5,0.1 2=4.1,6.2");
    check(read("# a, b, c\nid,x,y\n7,0.5,1\n3,2.5,4\n", ""), "7=0.5,1 3=2.5,4");
    check(read("# x,y\n0.5,1\n2.5,4\n", "features:y"), "1=1 2=4");
    check(
        read_with("id,x\na,1\nb,2\n", "labels:soil", Some("#Quadrat\tsoil\nb\tclay\na\tsand\n")),
        "a/sand=1 b/clay=2",
    );
}

#[test]
fn a_hash_starts_a_comment_or_an_id_as_the_other_rows_show() {
    check(read("id,x\na,1\n# b,2\nc,4\n", ""), "a=1 c=4");
    check(read("id,x\na,1\n# Is it right?\nc,4\n", ""), "a=1 c=4");
    check(read("id,x\n#1,1\n#2,2\n", ""), "#1=1 #2=2");
    check(read("id,x\n\"# 1\",1\nb,2\n", ""), "# 1=1 b=2");
    check(read("#SampleID,x\na,1\n#b,2\nc,4\n", ""), "a=1 c=4");
    refused(read("id,x\na,1\n#b,2\n", ""), "line 3 starts with #");
    check(read("id,x\na,1\n#b,2\n", "ids:1"), "a=1 #b=2");
}

#[test]
fn a_first_row_that_may_be_either_is_refused() {
    for text in [
        "1.5,2.O,3.5\n4.5,5.5,6.5\n7.5,8.5,9\n",
        "s1,3.5,n.d.,n.d.\ns2,3,1.4,0.2\ns3,2,1.1,0.1\n",
        "Art,9041.2,9002.7\nBa,40,2\nPr,1,45\nBl,9,3\n",
        "0\n0.25\n4.0\n0.5\n",
        "0,1\n0.25,1.5\n4.0,2.5\n",
        "0,1,2\n5,3,7\n2,2,9\n",
        "400.5,402.1,403.8\n0.2,0.4,0.1\n0.3,0.5,0.1\n",
    ] {
        refused(read(text, ""), "setting header yes");
        assert!(read(text, "header:yes").is_ok(), "{text}");
    }
    check(read("0\n0.25\n4\n", ""), "1=0 2=0.25");
    check(read("taxon,99.041,99.002\nBa,40,2\nPr,1,45\n", "transpose"), "99.041=40,1 99.002=2,45");
}

#[test]
fn any_row_of_types_makes_categories_of_numbers() {
    for directive in ["#q2:types", "#sk:types", "TYPE"] {
        let metadata =
            format!("id\ttank\tph\n{directive}\tcategorical\tnumeric\na\t7\t5\nb\t9\t6\n");
        check(read_with("id,x\na,1\nb,2\n", "", Some(&metadata)), "a/7=1 b/9=2");
    }
}

#[test]
fn qiime_s_directives_and_comments_are_followed() {
    let metadata = "sample-id\tsoil\tplot\n#q2:types\tcategorical\tcategorical\n#q2:missing\tINSDC:missing\n\
        #a note\tof\tfour\tcells\na\tclay\tmissing\nb\tnot collected\t7\n";
    check(read_with("id,x\na,1\nb,2\n", "labels:soil", Some(metadata)), "a/clay=1 b/=2");
    check(read_with("id,x\na,1\nb,2\n", "labels:plot", Some(metadata)), "a/missing=1 b/7=2");
}

#[test]
fn series_may_grow_longer_far_down_the_file() {
    let text = "0.5,1.5\n".repeat(300) + "1,2,3.5,4,5\n2.5\n";
    assert!(
        common::shown(&read(text, "series").unwrap())
            .ends_with("300=0.5,1.5 301=1,2,3.5,4,5 302=2.5")
    );
}
