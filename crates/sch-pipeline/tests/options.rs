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
    refused(read_with(table, "", metadata), "setting where id!=b");
    refused(read_with(table, "where:soil=q,qq", metadata), "no object has \"qq\"");
    refused(read_with(table, "where:soil<3", metadata), "object \"a\": its \"soil\" is \"p\"");
    refused(read_with(table, "where:depth>9", metadata), "no object is left");
    refused(read("id\tx\tn\na\t1\t1,200\nb\t2\t950\n", "where:n>900"), "thousands");
    check(read("id;x\nc,2;1\nd;2\n", "where:id!=c,2"), "d=2");
    refused(read(table, "where:soil"), "is no test");
    check(read(">a p\nAC\n>b q\nAG\n", "where:label=q"), "b/q=");
}

#[test]
fn an_object_of_a_matrix_can_be_left_out_in_any_way() {
    for options in ["where:id!=c", "drop:c", "features:a,b"] {
        check(read(MATRIX, options), "a=0,3 b=3,0");
    }
    check(read("a,b,1\nb,c,2\n", "input:graph where:id!=b"), "a=0,3 c=3,0");
}

#[test]
fn a_long_table_gives_features_or_series() {
    let counts = "sample,taxon,reads,soil\ns1,b,3,p\ns1,a,1,p\ns2,a,4,q\ns2,c,2,q\n";
    check(read(counts, "long:sample,taxon,reads"), "s1/p=3,1,0 s2/q=0,4,2");
    check(read(counts, "long:sample,taxon,reads drop:a where:soil=q"), "s2/q=0,2");
    refused(
        read(format!("{counts}s1,a,9,p\n"), "long:sample,taxon,reads"),
        "line 3 and line 6 have the same",
    );
    for [early, middle, late] in
        [["0.5", "2", "10"], ["t1", "t2", "t10"], ["2023-12-31", "2024-1-2", "2024-01-10"]]
    {
        let text =
            format!("unit,t,u,v\na,{late},5,6\na,{early},1,2\nb,{middle},7,8\na,{middle},3,4\n");
        check(read(text, "long:unit,t,u,v series"), "a=1,2,3,4,5,6 b=7,8");
    }
    refused(
        read("unit,t,v\na,01/02/2024,1\na,02/01/2024,2\n", "long:unit,t,v series"),
        "is unclear",
    );
}

#[test]
fn repeated_records_are_combined_as_the_user_says() {
    let records = "pond,taxon,n\np,a,3\np,b,1\nq,a,4\np,a,6\n";
    refused(read(records, "long:pond,taxon,n"), "setting repeats sum");
    check(read(records, "long:pond,taxon,n repeats:sum"), "p=9,1 q=4,0");
    check(read(records, "long:pond,taxon,n repeats:mean"), "p=4.5,1 q=4,0");
    check(read("u,t,v\na,1,3\na,1.0,5\na,2,0\n", "long:u,t,v series repeats:mean"), "a=4,0");
    refused(read("id,x\na,1\n", "repeats:sum"), "only a long table");
}

#[test]
fn missing_values_are_settled_as_the_user_says() {
    let counts = "id,x,y,z\na,1,,\nb,NA,2,\nc,3,4,\n";
    refused(read(counts, ""), "setting missing zero");
    check(read(counts, "missing:zero"), "a=1,0,0 b=0,2,0 c=3,4,0");
    assert_eq!(common::shown(&read(counts, "missing:drop").unwrap()), "c=3,4");
    refused(read(counts, "missing:interpolate"), "only series");
    refused(read("id,x\na,1\nb,inf\n", "missing:zero"), "\"inf\"");
    refused(read("id,x\na,1\nb,#DIV/0!\n", "missing:zero"), "#DIV/0!");
    refused(read(MATRIX, "missing:zero"), "\"NA\"");
    check(read("s,t,n\np,a,NA\np,b,1\nq,a,4\n", "long:s,t,n missing:zero"), "p=0,1 q=4,0");
    check(read("s,t,n\np,a,NA\np,b,1\nq,a,4\n", "long:s,t,n missing:drop"), "q=4,0");

    for (series, options) in
        [("a,NA,1,,,7\nb,2,3\n", "series header:no"), ("@data\n?,1,?,NaN,7\n2,3\n", "")]
    {
        refused(read(series, options), "point number 1 is missing");
        let filled =
            common::shown(&read(series, &format!("{options} missing:interpolate")).unwrap());
        assert!(filled.contains("=1,1,3,5,7 ") && filled.ends_with("=2,3"), "{filled}");
    }
}

#[test]
fn an_empty_row_of_a_recording_is_a_time_without_a_value() {
    for text in [
        "v\n5\n\n7\n8\n",
        "v\n5\n\"\"\n7\n8\n",
        "v\r\r\n5\r\r\n\r\r\n7\r\r\n8\r\r\n",
        "v\n\n5\nNaN\n7\n8\n\n",
    ] {
        assert_eq!(common::shown(&read(text, "times").unwrap()), "1=5 2=NaN 3=7 4=8", "{text:?}");
    }
    check(read("v\n5\n\n7\n8\n", "times missing:interpolate"), "1=5 2=6 3=7");
}

#[test]
fn identities_become_distances() {
    let pairs = "a,b,99\nb,a,98\nc,a,80\nc,b,81\n";
    refused(read(pairs, "format:pairs"), "percentages of identity");
    check(read(pairs, "format:pairs input:identities"), "a=0,1.5,20 b=1.5,0,19");
    check(read("a,b,99\nc,d,90\n", "format:pairs input:identities missing:zero"), "a=0,1,100,100");
    refused(read(",a,b,c\na\nb,98\nc,80,81\n", ""), "percentages of identity");
    let triangle = "3\na\nb 99\nc 80 81\n";
    refused(read(triangle, ""), "percentages of identity");
    check(read(triangle, "input:identities"), "a=0,1,20 b=1,0,19");
    check(read(triangle, "input:distances"), "a=0,99,80");
    refused(read("3\na\nb 0.9\nc 0.8 0.7\n", "input:identities"), "percentages");
    // Three pairs of relatives. As distances the same numbers would part them.
    let shares =
        "6\na\nb 0.9\nc 0.3 0.31\nd 0.3 0.3 0.8\ne 0.2 0.2 0.25 0.25\nf 0.2 0.21 0.25 0.25 0.85\n";
    refused(read(shares, ""), "look like similarities");
}

#[test]
fn a_list_of_pairs_gives_a_matrix() {
    let pairs = "a\ta\t0\t9/9\nb\ta\t3\t4/9\nc\ta\t4\t1/9\nc\tb\t5\t2/9\na\tb\t3\t4/9\n";
    for text in [pairs.to_owned(), format!("one\tother\td\thits\n{pairs}")] {
        check(read(text, "format:pairs"), "a=0,3,4 b=3,0,5 c=4,5,0");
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
    check(read("word\ncat\nhat\n", "header:yes where:id=2"), "2=");
}
