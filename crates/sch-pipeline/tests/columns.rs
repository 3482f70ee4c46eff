//! The roles of columns, and the doubts about them.

mod common;

use common::{check, read, read_with, refused};

const SPECIES: &str = "Quadrat,cod,ling\n3,0,5\n1,7,5\n2,7,0\n";

#[test]
fn the_metadata_tells_which_column_holds_the_ids() {
    let expected = "3/c=0,5 1/a=7,5 2/b=7,0";
    check(read_with(SPECIES, "", Some("Quadrat,soil\n1,a\n2,b\n3,c\n")), expected, "");
    check(read_with(SPECIES, "", Some(",soil,Quadrat\n1,b,2\n2,c,3\n3,a,1\n")), expected, "");
    check(
        read_with(
            "cod,Quadrat,ling\n0,3,5\n7,1,5\n7,2,0\n",
            "",
            Some("Quadrat,soil\n1,a\n2,b\n3,c\n"),
        ),
        expected,
        "",
    );
    check(
        read_with(
            ",Quadrat,cod,ling\n1,3,0,5\n2,1,7,5\n3,2,7,0\n",
            "",
            Some(",Quadrat,soil\n1,1,a\n2,2,b\n3,3,c\n"),
        ),
        expected,
        "",
    );
    check(
        read_with(SPECIES, "", Some("id,soil\n1,a\n2,b\n3,c\n")),
        expected,
        "\"Quadrat\" are taken for the ids",
    );
    for metadata in ["soil,Quadrat\nb,2\nb,1\nc,3\n", "soil,\nb,2\nb,1\nc,3\n"] {
        let species = if metadata.contains("Quadrat") { SPECIES } else { &SPECIES[7..] };
        check(read_with(species, "", Some(metadata)), "3/c=0,5 1/b=7,5", "");
    }
    check(read_with(">x\nA\n", "labels:soil", Some("soil,code\np,y\nq,x\n")), "x/q=", "");
    refused(read_with(SPECIES, "", Some("Quadrat,soil\n1,a\n2,b\n")), "no row with the id \"3\"");
    check(
        read_with(SPECIES, "where:id!=3", Some("Quadrat,soil\n1,a\n2,b\n")),
        "1/a=7,5 2/b=7,0",
        "",
    );
    check(
        read_with("x\n0.5\n1.5\n", "", Some("id,soil\n2,b\n1,a\n")),
        "1/a=0.5 2/b=1.5",
        "numbers from 1 are joined",
    );
}

#[test]
fn row_numbers_are_not_joined_in_place_of_real_ids() {
    let (table, metadata) = (",Quadrat,x\n1,q2,0.5\n2,q1,1.5\n", ",Code,soil\n1,q1,a\n2,q2,b\n");
    check(read_with(table, "labels:soil", Some(metadata)), "q2/b=0.5 q1/a=1.5", "");
    let (table, metadata) = (",x\n1,0.5\n2,1.5\n", Some(",Plot,soil\n1,2,b\n2,1,a\n"));
    check(read_with(table, "", metadata), "1/b=0.5", "\"Plot\" has them too");
    check(read_with(table, "ids:Plot", metadata), "1/a=0.5 2/b=1.5", "");
    let numbered = Some("No,Site name,soil\n1,2,b\n2,1,a\n");
    check(read_with(table, "", numbered), "1/b=0.5", "\"Site name\" has them too");
    let shared = Some("id,pH,soil\n1,4.5,a\n2,5.5,b\n");
    check(read_with("pH,x\n4.5,0.1\n5.5,0.2\n", "", shared), "1/a=4.5,0.1", "numbers from 1");
    refused(read_with("id,x\nA,1\nB,2\n", "", Some("A\tp\nB\tq\n")), "has no header");
}

#[test]
fn a_column_that_describes_the_rows_of_a_transposed_table_is_a_warning() {
    let table = "Entrez,S1,S2\n7157,3,0\n672,0,4\n1956,1,1\n";
    check(read(table, "transpose"), "Entrez=7157", "description of the rows");
    check(read(table, "transpose ids:Entrez"), "S1=3,0,1 S2=0,4,1", "");
}

#[test]
fn the_metadata_tells_that_a_header_holds_the_ids() {
    let (table, metadata) = ("Art,11,12\nPoa,0,3\nCarex,4,1\n", Some("id,soil\n12,b\n11,a\n"));
    check(read_with(table, "transpose", metadata), "11/a=0,4 12/b=3,1", "");
    check(read_with(table, "", metadata), "11/a=0,4 12/b=3,1", "head the columns");
    let alone = "Phylum,101,205,317\nBa,40,2,38\nPr,1,45,3\nBl,9,3,9\n";
    check(read(alone, ""), "Phylum=101,205,317", "could be a header");
}

#[test]
fn the_user_s_word_settles_the_ids() {
    let table = "cod,haul,ling\n31,007,108\n34,357,112\n";
    check(read(table, "ids:haul"), "007=31,108 357=34,112", "");
    check(read("31,007\n34,357\n", "ids:2"), "007=31 357=34", "");
    check(read("species,x\n17,0\n4,3\n9,0\n", "ids:none input:points"), "1=17,0", "");
    refused(read(table, "ids:hual"), "did you mean \"haul\"");
}

#[test]
fn a_feature_that_looks_like_something_else_is_a_warning() {
    for (text, words) in [
        ("ID No,cod\n356,31\n357,34\n902,30\n911,0\n", "as ids do"),
        ("id,x,run\na,0.5,3\nb,0.1,1\nc,2,2\nd,1,5\ne,4,4\n", "\"run\" only counts the rows"),
        ("1,0.5,0.2\n2,0.1,0.7\n1,0.3,0.9\n2,0.4,0.8\n", "as classes do"),
        ("id,Lat,Lon,pH\na,51.2,4.4,6.5\nb,51.9,4.1,7\n", "\"Lat\" looks like a coordinate"),
        ("id,E,a,b,c,d\np,4.4,0,1,2,0\nq,4.1,3,0,0,1\n", "\"E\" has decimals among counts"),
        ("a,b,c\n1,0.9,0.1\n0.9,1,0.15\n0.1,0.15,1\n", "similarities"),
        ("0,0,0\n3.5,0,0\n4,5.5,0\n", "zeros on one side"),
        ("A\tA\t0\t0\nB\tA\t0.03\t0\nC\tA\t0.2\t1e-20\nC\tB\t0.19\t1e-24\n", "list of pairs"),
        ("a,b,c\n1,0.9,0.1\n0.8,1,0.15\n0.2,0.1,1\n", "similarities"),
        ("Haul,cod,ling\n412,3,9\n357,0,4\n902,7,2\n", "as ids do"),
        ("id,Year,a,b,c\np,2019,0,1,2\nq,2021,3,0,0\n", "\"Year\" lies far above"),
        ("plot,taxon,cover\n1,a,3\n1,b,1\n2,b,4\n2,c,2\n", "long table"),
        ("plot,taxon,cover\ns1,a,3\ns1,b,1\ns2,b,4\ns2,c,2\n", "long table"),
        ("id,k__A,k__A|p__B,k__C\np,5,3,1\nq,9,9,2\n", "\"k__A\" adds up other features"),
        (
            "id,x,y,Gesamt\na,1,2,3\nb,3,5,8\nc,9,4,13\nd,2,2,4\n",
            "\"Gesamt\" adds up other features",
        ),
    ] {
        check(read(text, ""), "", words);
        check(read(text, "input:points"), "", "");
    }
}

#[test]
fn a_column_of_numbers_that_is_left_out_is_a_warning() {
    for (text, objects, name) in [
        ("site,Poa,Carex\nA,3,+\nB,2,+\nC,1,2\n", "A/+=3", "Carex"),
        ("site,x,plot_id\nA,3,7\nB,2,7\n", "A=3", "plot_id"),
        ("site,x,depth,soil\nA,3,5 cm,p\nB,2,9 cm,q\n", "A=3", "depth"),
    ] {
        check(read(text, ""), objects, &format!("{name:?} holds numbers"));
        check(read(text, &format!("drop:{name}")), "A", "");
    }
    check(read("species,x\n17,0\n4,3\n9,0\n", ""), "17=0", "taken for the ids");
}

#[test]
fn a_name_alone_makes_no_total_and_no_label() {
    check(
        read("plot,Betula,Calluna,Vaccinium uliginosum\np1,1,0,1\np2,0,1,1\np3,0,0,0\n", ""),
        "p1=1,0,1",
        "",
    );
    check(read("0.5\t1.5\n9.5\t1.5\n", "name:X_train.tsv"), "1=0.5,1.5", "");
    check(read("63\t1.5\n41\t1.5\n57\t0.5\n", "name:X_train.tsv input:points"), "1=63,1.5", "");
    check(read("1\t4\n2\t1\n", "name:X_train.txt"), "1=1,4", "");
    check(read("1\t4\n2\t1\n", "name:X_TRAIN.tsv"), "1/1=4", "UCR");
    check(read("1\t4\n2\t1\n", "name:X_TRAIN.tsv format:table"), "1=1,4", "");
    for options in ["name:Tea_TRAIN.txt", "name:Tea_TEST", "format:ucr"] {
        check(read("  1.0e+00  0.5  0.25\n  2.0e+00  0.5\n", options), "1/1=0.5,0.25 2/2=0.5", "");
    }
}
