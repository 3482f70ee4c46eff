//! Picking objects, long tables and lists of pairs. No option is ignored.

mod common;

use common::{check, read, read_with, refused};

const MATRIX: &str = ",a,b,c\na,0,3,NA\nb,3,0,5\nc,NA,5,0\n";

#[test]
fn objects_are_picked_before_their_numbers_are_checked() {
    let (table, metadata) =
        ("id,x\na,1\nb,NA\nc,3\nd,4\n", Some("id,soil,depth\na,p,1\nb,NA,2\nc,q,3.0\nd,q,\n"));
    for (tests, objects) in [
        ("where:soil!=NA", "a/p=1 c/q=3 d/q=4"),
        ("where:soil=p,q where:depth>=3", "c/q=3"),
        ("where:id!=b,c where:depth!=", "a/p=1"),
        ("where:depth=3", "c/q=3"),
        ("where:x<4 where:x>1", "c/q=3"),
    ] {
        assert_eq!(common::shown(&read_with(table, tests, metadata).unwrap()), objects);
    }
    refused(read_with(table, "", metadata), "Where id!=b");
    refused(read_with(table, "where:soil=q,qq", metadata), "no object has \"qq\"");
    refused(read_with(table, "where:soil<3", metadata), "object \"a\": its \"soil\" is \"p\"");
    refused(read_with(table, "where:depth>9", metadata), "no object is left");
    refused(read("id\tx\tn\na\t1\t1,200\nb\t2\t950\n", "where:n>900"), "thousands");
    check(read("id;x\nc,2;1\nd;2\n", "where:id!=c,2"), "d=2", "");
    refused(read(table, "where:soil"), "is no test");
    check(read(">a p\nAC\n>b q\nAG\n", "where:label=q"), "b/q=", "");
}

#[test]
fn an_object_of_a_matrix_can_be_left_out_in_any_way() {
    for options in ["where:id!=c", "drop:c", "features:a,b"] {
        check(read(MATRIX, options), "a=0,3 b=3,0", "");
    }
    check(read("a,b,1\nb,c,2\n", "input:graph where:id!=b"), "a=0,3 c=3,0", "");
}

#[test]
fn a_long_table_gives_features_or_series() {
    let counts = "sample,taxon,reads,soil\ns1,b,3,p\ns1,a,1,p\ns2,a,4,q\ns2,c,2,q\n";
    check(read(counts, "long:sample,taxon,reads"), "s1/p=3,1,0 s2/q=0,4,2", "");
    check(read(counts, "long:sample,taxon,reads drop:a where:soil=q"), "s2/q=0,2", "");
    refused(
        read(format!("{counts}s1,a,9,p\n"), "long:sample,taxon,reads"),
        "line 3 and line 6 have the same",
    );
    for [early, middle, late] in
        [["0.5", "2", "10"], ["t1", "t2", "t10"], ["2023-12-31", "2024-1-2", "2024-01-10"]]
    {
        let text =
            format!("unit,t,u,v\na,{late},5,6\na,{early},1,2\nb,{middle},7,8\na,{middle},3,4\n");
        check(read(text, "long:unit,t,u,v series"), "a=1,2,3,4,5,6 b=7,8", "");
    }
    refused(
        read("unit,t,v\na,01/02/2024,1\na,02/01/2024,2\n", "long:unit,t,v series"),
        "is unclear",
    );
}

#[test]
fn a_list_of_pairs_gives_a_matrix() {
    let pairs = "a\ta\t0\t9/9\nb\ta\t3\t4/9\nc\ta\t4\t1/9\nc\tb\t5\t2/9\na\tb\t3\t4/9\n";
    for text in [pairs.to_owned(), format!("one\tother\td\thits\n{pairs}")] {
        check(read(text, "format:pairs"), "a=0,3,4 b=3,0,5 c=4,5,0", "");
    }
    refused(
        read("a,b,1\nb,c,2\n", "format:pairs"),
        "objects \"a\" and \"c\": the pair is not listed",
    );
    refused(read("a,b,1\na,b,2\n", "format:pairs"), "both 1 and 2");
    refused(read("a,b,1\nb,a,2\n", "format:pairs"), "not symmetric");
}

#[test]
fn an_option_that_cannot_act_is_refused() {
    for option in [
        "header:yes",
        "transpose",
        "sheet:1",
        "input:distances",
        "ids:x",
        "features:x",
        "drop:x",
        "where:x=1",
        "labels:x",
    ] {
        let error = read(">a\nAC\n>b\nAG\n", option).expect_err(option);
        assert_eq!(error.kind(), sch_base::ErrorKind::InvalidParameter, "{option}");
    }
    refused(read("a,b,1\n", "input:graph long:a,b,c"), "no long table");
    check(read("word\ncat\nhat\n", "header:yes where:id=2"), "2=", "");
}
