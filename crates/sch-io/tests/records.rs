//! The formats with one object after another.

mod common;

use common::{assert_refused, opened};
use sch_io::formats::Content;

/// Each object as `id/label/text`.
#[track_caller]
fn check(text: &str, expected: &[&str]) {
    let (objects, ids, labels) = match opened(text).unwrap().content {
        Content::Strings(all) | Content::Trees(all) => (all.objects, all.ids, all.labels),
        Content::Series(all) => {
            let rows =
                |series: &sch_base::Matrix| format!("{:?}", Vec::from_iter(series.iter_rows()));
            (all.objects.iter().map(rows).collect(), all.ids, all.labels)
        }
        _ => panic!("no records"),
    };
    let part = |all: &[String], k: usize| all.get(k).cloned().unwrap_or_default();
    let found = objects
        .iter()
        .enumerate()
        .map(|(k, object)| format!("{}/{}/{object}", part(&ids, k), part(&labels, k)));
    assert_eq!(Vec::from_iter(found), expected);
}

#[test]
fn fasta() {
    check(";old\n>a one more\r\nacg\n T\n\n>b\nGG\n", &["a/one/ACGT", "b//GG"]);
    assert_refused(opened(">a\nACGT\n>b\nACGA>c\nACGG\n"), "line 4: a record starts within a line");
    assert_refused(opened(">a\n>b\nA\n"), "\"a\" has no letters");
}

#[test]
fn fastq() {
    check("@r1 1:N:0\nacgt\n+r1\n@II+\n@r2\nAC\nGG\n+\n+I\n@I\n", &["r1//ACGT", "r2//ACGG"]);
    assert_refused(
        opened("@r1\nACGT\n+\nIIII\n@r2\nACGT\n+\nII"),
        "line 5: the read does not have",
    );
}

#[test]
fn trees() {
    check("[ two\n trees; ]\n(a:NaN,b);(a,'c;d'); [rerooted]\n", &["//(a:NaN,b);", "//(a,'c;d');"]);
    check(
        "[&R] (Darwin's,\n  b[x;y]);\n# remark\n{a{b}}\n",
        &["//[&R](Darwin's,b[x;y]);", "//{a{b}}"],
    );
}

#[test]
fn series() {
    check(
        "@univariate true\n@targetlabel false\n@data\n1,2:\n3,?\n",
        &["//[[1.0], [2.0]]", "//[[3.0], [NaN]]"],
    );
    check("% x\n@classLabel true up\n@DATA\n1,2:3,4:Up\n", &["/up/[[1.0, 3.0], [2.0, 4.0]]"]);
    let tags = "@timeStamps true\n@classLabel true sit down\n@data\n";
    check(&format!("{tags}(0,1),(1,2):sit down\n"), &["/sit down/[[1.0], [2.0]]"]);
    check(
        &format!("{tags}(2024-01-01 00:00:00,1):(2024-01-01 00:00:00,5):sit\n"),
        &["/sit/[[1.0, 5.0]]"],
    );
    check(&format!("{tags}(10,3),(0,1),(2,2):sit\n"), &["/sit/[[1.0], [2.0], [3.0]]"]);
    check(&format!("{tags}(2024-02-01,2),(2024-01-31,1):sit\n"), &["/sit/[[1.0], [2.0]]"]);
    assert_refused(opened(format!("{tags}(0,1):(1,2):sit\n")), "different time stamps");
    assert_refused(
        opened(format!("{tags}(0,1):stand\n")),
        "line 4: the series does not end in one",
    );
    assert_refused(opened("@dimensions 3\n@data\n1:2\n"), "2 channels, but the tags declare 3");
    assert_refused(opened("@equalLength true\n@data\n1,2,3\n1,2"), "line 4: the series has 2");
}

#[test]
fn one_string_a_line() {
    check("naïve\n\n two words \n", &["//naïve", "//two words"]);
}

#[test]
fn a_compressed_count_table_is_named() {
    let text = "#Compressed Format: groupIndex,abundance\n#1,fen\nseq\ttotal\tfen\na\t3\t1,3\n";
    assert_refused(opened(text), "mothur's compressed count table");
}
