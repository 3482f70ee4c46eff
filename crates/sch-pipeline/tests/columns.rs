//! The roles of columns, and the join of the metadata.

mod common;

use common::{check, read, read_with, refused};

const SPECIES: &str = "Quadrat,cod,ling\n3,0,5\n1,7,5\n2,7,0\n";

#[test]
fn the_metadata_tells_which_column_holds_the_ids() {
    let expected = "3/c=0,5 1/a=7,5 2/b=7,0";
    check(read_with(SPECIES, "", Some("Quadrat,soil\n1,a\n2,b\n3,c\n")), expected);
    check(read_with(SPECIES, "", Some(",soil,Quadrat\n1,b,2\n2,c,3\n3,a,1\n")), expected);
    check(
        read_with(
            "cod,Quadrat,ling\n0,3,5\n7,1,5\n7,2,0\n",
            "",
            Some("Quadrat,soil\n1,a\n2,b\n3,c\n"),
        ),
        expected,
    );
    check(
        read_with(
            ",Quadrat,cod,ling\n1,3,0,5\n2,1,7,5\n3,2,7,0\n",
            "",
            Some(",Quadrat,soil\n1,1,a\n2,2,b\n3,3,c\n"),
        ),
        expected,
    );
    check(read_with(SPECIES, "", Some("id,soil\n1,a\n2,b\n3,c\n")), expected);
    for metadata in ["soil,Quadrat\nb,2\nb,1\nc,3\n", "soil,\nb,2\nb,1\nc,3\n"] {
        let species = if metadata.contains("Quadrat") { SPECIES } else { &SPECIES[7..] };
        check(read_with(species, "", Some(metadata)), "3/c=0,5 1/b=7,5");
    }
    check(read_with(">x\nA\n", "labels:soil", Some("soil,code\np,y\nq,x\n")), "x/q=");
    refused(read_with(SPECIES, "", Some("Quadrat,soil\n1,a\n2,b\n")), "no row with the id \"3\"");
    check(read_with(SPECIES, "where:id!=3", Some("Quadrat,soil\n1,a\n2,b\n")), "1/a=7,5 2/b=7,0");
}

#[test]
fn objects_without_ids_are_joined_only_as_the_user_says() {
    let table = "x\n0.5\n1.5\n";
    check(read_with(table, "", Some("id,soil\n1,a\n2,b\n")), "1/a=0.5 2/b=1.5");
    let shuffled = Some("id,soil\n2,b\n1,a\n");
    refused(read_with(table, "", shuffled), "no ids by which to join");
    check(read_with(table, "ids:none", shuffled), "1/a=0.5 2/b=1.5");
    check(read_with(table, "position", shuffled), "1/b=0.5 2/a=1.5");
    // pandas counts from 0, so a join to row numbers would be off by one.
    refused(read_with(table, "", Some(",soil\n0,a\n1,b\n2,c\n")), "setting join position");
    let bare = Some("depth,soil\n3.5,a\n3.5,b\n");
    refused(read_with("id,x\np,0.5\nq,1.5\n", "", bare), "setting join position");
    check(read_with(table, "position", bare), "1/a=0.5 2/b=1.5");
    refused(read_with("x\n0.5\n", "position", bare), "has 2 rows to join by position");
}

#[test]
fn ids_that_print_alike_or_lost_their_zeros_are_joined() {
    check(read_with("id,x\n007,1\n010,2\n", "", Some("id,soil\n10,b\n7,a\n")), "007/a=1 010/b=2");
    refused(
        read_with("id,x\n07,1\n007,2\n", "", Some("id,soil\n7,a\n")),
        "no row with the id \"07\"",
    );
    check(read_with("id,x\n7,1\n10,2\n", "", Some("id,soil\n10.0,b\n7.0,a\n")), "7/a=1 10/b=2");
    let table = "id,x\nZu\u{308}rich,1\nBern,2\n";
    check(read_with(table, "", Some("id,soil\nBern,b\nZürich,a\n")), "Zürich/a=1 Bern/b=2");
    refused(read(format!("{table}Zürich,3\n"), ""), "is on both line 2 and line 4");
    check(read("s,t,n\na,é,1\nb,e\u{301},2\n", "long:s,t,n"), "a=1 b=2");
}

#[test]
fn row_numbers_are_not_joined_in_place_of_real_ids() {
    let metadata = Some(",Code,soil\n1,q1,a\n2,q2,b\n");
    check(
        read_with(",Quadrat,x\n1,q2,0.5\n2,q1,1.5\n", "labels:soil", metadata),
        "q2/b=0.5 q1/a=1.5",
    );
    let table = ",x\n1,0.5\n2,1.5\n";
    let metadata = Some(",Plot,soil\n1,2,b\n2,1,a\n");
    refused(read_with(table, "", metadata), "in another order, its column \"Plot\"");
    check(read_with(table, "ids:Plot", metadata), "1/a=0.5 2/b=1.5");
    check(read_with(table, "position labels:soil", metadata), "1/b=0.5 2/a=1.5");
    refused(read_with(table, "", Some("No,Site name,soil\n1,2,b\n2,1,a\n")), "\"Site name\"");
    check(
        read_with("pH,x\n4.5,0.1\n5.5,0.2\n", "", Some("id,pH,soil\n1,4.5,a\n2,5.5,b\n")),
        "1/a=4.5,0.1",
    );
    refused(read_with("id,x\nA,1\nB,2\n", "", Some("A\tp\nB\tq\n")), "has no header");
}

#[test]
fn the_metadata_tells_that_a_header_holds_the_ids() {
    let (table, metadata) = ("Art,11,12\nPoa,0,3\nCarex,4,1\n", Some("id,soil\n12,b\n11,a\n"));
    check(read_with(table, "transpose", metadata), "11/a=0,4 12/b=3,1");
    check(read_with(table, "", metadata), "11/a=0,4 12/b=3,1");
    let alone = "Phylum,101,205,317\nBa,40,2,38\nPr,1,45,3\nBl,9,3,9\n";
    refused(read(alone, ""), "could be a header");
}

#[test]
fn the_user_s_word_settles_the_ids() {
    let table = "cod,haul,ling\n31,007,108\n34,357,112\n";
    check(read(table, "ids:haul"), "007=31,108 357=34,112");
    check(read("31,007\n34,357\n", "ids:2"), "007=31 357=34");
    check(read("species,x\n17,0\n4,3\n9,0\n", "ids:none input:points"), "1=17,0");
    refused(read(table, "ids:hual"), "did you mean \"haul\"");
}

#[test]
fn cells_that_only_look_like_formatted_numbers_are_ids() {
    for [one, other] in
        [["(0, 1)", "(0, 2)"], ["(0,1)", "(0,2)"], ["1 2", "1 3"], ["1.2.3", "1.2.4"]]
    {
        check(read(format!("Cell\tx\n{one}\t5\n{other}\t7\n"), ""), &format!("{one}=5 {other}=7"));
    }
    for price in ["$12", "1,234.5", "1 234", "12 %", "1,00,000"] {
        refused(read(format!("price\tx\n{price}\t5\n"), ""), "not a plain, finite number");
    }
    check(read("Cell,x\n012,5\n101,7\n", ""), "012=5 101=7");
    check(read("x\n−1.5\n2\n", ""), "1=-1.5 2=2");
}

#[test]
fn true_and_false_are_features_where_nothing_else_can_be_meant() {
    check(read("id,Poa,Carex\na,TRUE,FALSE\nb,True,true\n", ""), "a=1,0 b=1,1");
    check(read("id,x,sick\na,3,TRUE\nb,4,FALSE\n", ""), "a/TRUE=3 b/FALSE=4");
    let table = "id,x,wet,dry\na,3,TRUE,FALSE\nb,4,FALSE,TRUE\n";
    refused(read(table, ""), "\"wet\" holds TRUE and FALSE");
    check(read(table, "features:x,wet"), "a/FALSE=3,1 b/TRUE=4,0");
}

#[test]
fn the_order_of_the_columns_does_not_decide_the_ids() {
    check(read("x,y,site\n0.5,1,A\n2.5,4,B\n", ""), "A=0.5,1 B=2.5,4");
}

#[test]
fn a_shared_file_is_told_by_its_form() {
    check(read("0.03\tp\t2\t1\t5\n0.03\tq\t2\t4\t0\n", ""), "p=1,5 q=4,0");
}

#[test]
fn a_name_alone_makes_no_total_and_no_label() {
    check(
        read("plot,Betula,Calluna,Vaccinium uliginosum\np1,1,0,1\np2,0,1,1\np3,0,0,0\n", ""),
        "p1=1,0,1",
    );
    check(read("0.5\t1.5\n9.5\t1.5\n", "name:X_train.tsv"), "1=0.5,1.5");
    check(read("63\t1.5\n41\t1.5\n57\t0.5\n", "name:X_train.tsv input:points"), "1=63,1.5");
    check(read("1\t4\n2\t1\n", "name:X_train.txt"), "1=1,4");
    check(read("1\t4\n2\t1\n", "name:X_TRAIN.tsv"), "1/1=4");
    check(read("1\t4\n2\t1\n", "name:X_TRAIN.tsv format:table"), "1=1,4");
    for options in ["name:Tea_TRAIN.txt", "name:Tea_TEST", "format:ucr"] {
        check(read("  1.0e+00  0.5  0.25\n  2.0e+00  0.5\n", options), "1/1=0.5,0.25 2/2=0.5");
    }
}
