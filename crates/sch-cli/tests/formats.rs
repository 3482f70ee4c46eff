//! Encodings, the spelling of names, and the ways on from a faulty record.

mod common;

use common::Folder;
use serde_json::json;

#[test]
fn text_that_is_not_utf_8_is_windows_1252_unless_its_encoding_is_named() {
    let folder = Folder::with(&[]);
    let table = |id: &[u8]| [b"id,x\n", id, b",1\nb,2\n"].concat();
    let utf16 = "id,x\nŁódź,1\nb,2\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, option, id) in [
        (table(b"5\xb5m"), "", "5µm"),
        (table(b"\x93\x8c\x8b\x9e"), "--encoding shift_jis", "東京"),
        (table(b"\xc3\xa9"), "--encoding latin-1", "Ã©"),
        (utf16, "--encoding utf-16le", "Łódź"),
    ] {
        folder.write("x.csv", bytes);
        assert_eq!(folder.json(&format!("matrix x.csv {option}"))["rows"][0], id);
    }
    folder.write("x.csv", table(b"5\xb5m"));
    folder.refuses("matrix x.csv --encoding utf-8", 1, "not all of the text is UTF-8");
    folder.refuses("matrix x.csv --encoding klingon", 2, "there is no encoding");
    folder.printed("matrix x.csv -o x.npy");
    folder.refuses("matrix x.npy --input distances --encoding gbk", 2, "leave out --encoding");
}

#[test]
fn names_that_print_alike_are_equal() {
    let folder = Folder::with(&[
        ("words.txt", "caf\u{e9}\ncafe\u{301}\n"),
        ("trees.txt", "{a{\u{e9}}}\n{a{e\u{301}}}\n"),
        ("reads.fa", ">e\u{301} x\nAC\n>b x\nAG\n"),
        ("counts.csv", "id,\u{e9},b\np,1,0\nq,1,1\n"),
        ("tree.nwk", "(e\u{301}:1,b:3);"),
    ]);
    for file in ["words.txt", "trees.txt"] {
        assert_eq!(folder.json(&format!("matrix {file}"))["values"][0][1], 0.0);
    }
    assert_eq!(folder.json("matrix reads.fa")["rows"][0], "\u{e9}");
    assert_eq!(folder.json("matrix counts.csv --measure unifrac:tree.nwk")["values"][0][1], 0.75);
}

#[test]
fn faulty_records_can_be_numbered_or_left_out() {
    let folder = Folder::with(&[
        ("pairs.fq", "@r 1\nAC\n+\nII\n@r 2\nAG\n+\nII\n"),
        ("gap.ts", "@problemName x\n@data\n1,?,2\n1,2,?\n1,5\n"),
    ]);
    folder.refuses("matrix pairs.fq", 1, "on both line 1 and line 5");
    assert_eq!(folder.json("matrix pairs.fq --ids none")["rows"], json!(["1", "2"]));
    folder.refuses("matrix gap.ts --measure dtw", 1, "--where 'id!=1'");
    assert_eq!(folder.json("matrix gap.ts --measure dtw --where id!=1")["values"][0][1], 3.0);
}
