//! From delimited text, PHYLIP and workbooks to cells, and from cells to a table.

mod common;

use std::io::{Cursor, Write};

use common::{assert_refused, gzip, opened, rows};
use sch_base::{Context, Result};
use sch_io::formats::{Hints, open};
use sch_io::source::{Origin, read_text};
use sch_io::table::{Builder, Decimal, Notation, Row, Table};

#[track_caller]
fn check(bytes: impl Into<Vec<u8>>, expected: &[&str]) {
    assert_eq!(rows(opened(bytes)).unwrap(), expected);
}

#[test]
fn separators_line_ends_and_encodings_make_no_difference() {
    let (text, expected) = ("id,x\nZürich,1\nŒuvre,2\n", ["id|x", "Zürich|1", "Œuvre|2"]);
    for separator in [",", "\t", ";", "|", " ", "   ", " , "] {
        for end in ["\n", "\r\n", "\r", "\n\n"] {
            let text = text.replace(',', separator).replace('\n', end);
            check(text.trim_end(), &expected);
            check(format!("\u{feff}{text}"), &expected);
            check(gzip(text.as_bytes()), &expected);
            check(encoding_rs::WINDOWS_1252.encode(&text).0, &expected);
            for order in [u16::to_le_bytes, u16::to_be_bytes] {
                check(
                    Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(order)),
                    &expected,
                );
            }
        }
    }
}

#[test]
fn text_is_the_same_wherever_the_chunks_end() -> Result<()> {
    for padding in (1 << 16) - 4..(1 << 16) + 4 {
        let text = format!("{}é\r\n{}\r\nü", "a".repeat(padding), "b".repeat(200_000));
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in
            [text.clone().into_bytes(), encoding_rs::WINDOWS_1252.encode(&text).0.into(), utf16]
        {
            assert!(
                read_text(&Origin::Bytes(bytes), &Context::new())? == text.replace('\r', "") + "\n"
            );
        }
    }
    let mixed = ["é,1\n".repeat(100_000).as_bytes(), b"\xe9,2\n"].concat();
    assert_refused(rows(opened(mixed)), "not all of the text is UTF-8");
    Ok(())
}

#[test]
fn quotes_follow_csv_and_r() {
    check(
        "\"a,b\",\"say \"\"hi\"\"\",1\n \"two\nlines\" , \"C:\\\",2\n",
        &["a,b|say \"hi\"|1", "two\nlines|C:\\|2"],
    );
    check(
        "\"a\" \"\" 1\n\"b\" \"5\\\" pot\" 2\n\"c\" \"6\\\"\" 3\n",
        &["a||1", "b|5\" pot|2", "c|6\"|3"],
    );
    check("\"b\"\t\"5\\\" pot\"\t2\n\"c\"\t\"6\\\"\"\t3\n", &["b|5\" pot|2", "c|6\"|3"]);
    check("5\" pot,1\n'=1+1,2\n'tis,3\n", &["5\" pot|1", "=1+1|2", "'tis|3"]);
    assert_refused(rows(opened("x,y\n1,\"b\n5,c\n")), "line 2: a quote");
    assert_refused(rows(opened("x,y\n1,\"b\n5,c\n6,\"d\n")), "line 2: a quote");
}

/// A quote or a space takes a line off the quick path.
#[test]
fn plain_lines_give_the_cells_of_quoted_and_padded_ones() {
    const CELLS: [&str; 5] = ["", "7", "#a", "-1.25e3", "C:\\d"];
    let mut lines = Vec::new();
    for a in CELLS {
        for b in CELLS {
            lines.extend(CELLS.map(|c| [a, b, c]));
        }
    }
    let read = |form: fn(&str) -> String| {
        let rows_below = lines.iter().map(|cells| cells.map(form).join(",") + "\n");
        rows(opened("x,y,z\n".to_owned() + &String::from_iter(rows_below))).unwrap()
    };
    let plain = read(str::to_owned);
    // The header stands in the place of the one empty row.
    assert_eq!(plain.len(), lines.len());
    assert_eq!(plain, read(|cell| format!("\"{cell}\"")));
    assert_eq!(plain, read(|cell| format!(" {cell} ")));
}

#[test]
fn phylip_gives_the_cells_of_a_named_matrix() {
    check("3\na\nb 3\nc 4 5\n", &["|a|b|c", "a|0", "b|3|0", "c|4|5|0"]);
    check("3\na 3 4\nb 5\nc\n", &["|a|b|c", "a|0|3|4", "b||0|5", "c|||0"]);
    check(
        "2\nHomo sapie0 3\nPan troglo3\n 0\n",
        &["|Homo sapie|Pan troglo", "Homo sapie|0|3", "Pan troglo|3|0"],
    );
}

#[test]
fn known_formats_are_named() {
    for (start, name) in [
        (&b"#NEXUS\nbegin trees;\n"[..], "NEXUS"),
        (b"{\n  \"id\": null,\n  \"format\": \"BIOM\"\n}", "JSON"),
        (b"[[1, 2],\n [3, 4]]", "JSON"),
        (b"[1.5, 2]", "JSON"),
        (b"<?xml version=\"1.0\"?>\n<phyloxml>", "XML"),
        (b"% iris\n@RELATION iris\n@DATA\n1,2\n", "ARFF"),
        (b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n", "Matrix Market"),
        (b" 2 8\nalpha ACGTACGT\nbeta  ACGT-CGA\n", "PHYLIP alignment"),
        (b"CLUSTAL W (1.83)\n\na ACGT\n", "Clustal"),
        (b"\x89HDF\r\n\x1a\n\0", "HDF5"),
        (b"BZh91AY&SY", "bzip2"),
    ] {
        assert_refused(opened(start), name);
    }
}

/// A workbook with a sheet of notes and a sheet of data, stored without compression.
fn workbook() -> Vec<u8> {
    let sheet = |rows: &str| format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
    let relation = |id: &str, kind: &str, target: &str| {
        let kind =
            format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationship Id="{id}" Type="{kind}" Target="{target}"/>"#)
    };
    let relations = |all: String| format!("<Relationships>{all}</Relationships>");
    let parts = [
        ("[Content_Types].xml", "<Types/>".to_owned()),
        ("_rels/.rels", relations(relation("w", "officeDocument", "xl/workbook.xml"))),
        ("xl/workbook.xml", r#"<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets><sheet name="Notes" r:id="a"/><sheet name="Data" r:id="b"/></sheets></workbook>"#.to_owned()),
        ("xl/_rels/workbook.xml.rels", relations(relation("a", "worksheet", "worksheets/a.xml") + &relation("b", "worksheet", "worksheets/b.xml"))),
        ("xl/sharedStrings.xml", "<sst><si><t>007</t></si></sst>".to_owned()),
        ("xl/worksheets/a.xml", sheet(r#"<row r="1"><c r="A1"><v>5</v></c></row>"#)),
        ("xl/worksheets/b.xml", sheet(concat!(
            r#"<row r="2"><c r="A2" t="s"><v>0</v></c><c r="C2"><v>0.10000000000000001</v></c></row>"#,
            r#"<row r="4"><c r="A4"><v>1234567890123</v></c><c r="B4" t="e"><v>#N/A</v></c></row>"#,
        ))),
    ];
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        let stored = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored);
        archive.start_file(name, stored).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_workbook_gives_its_first_sheet_or_a_named_one() -> Result<()> {
    let sheet = |name| {
        open(
            &Origin::Bytes(workbook()),
            Hints { sheet: Some(name), ..Hints::default() },
            &Context::new(),
        )
    };
    assert_eq!(rows(opened(workbook()))?, ["5"]);
    for name in ["data", "2"] {
        assert_eq!(rows(sheet(name))?, ["007||0.1", "1234567890123|#N/A|"]);
    }
    assert_refused(sheet("Dat"), "did you mean \"Data\"");
    let mut damaged = workbook();
    let digit = damaged.windows(4).position(|bytes| bytes == b"<v>5").unwrap() + 3;
    damaged[digit] = b'6';
    assert_refused(opened(damaged), "damaged");
    Ok(())
}

fn column(
    cells: &[&str],
    keeps_text: bool,
    separator: u8,
    decimal: Option<Decimal>,
) -> Result<Table> {
    let (cx, notation) =
        (Context::new(), Notation { separator: Some(separator), decimal, ..Notation::default() });
    let mut builder = Builder::new(vec![("x".to_owned(), keeps_text)], notation, &cx);
    (1..).zip(cells).try_for_each(|(line, cell)| builder.extend(&[&Row::new(line, [cell])]))?;
    builder.finish()
}

#[test]
fn a_table_keeps_the_text_of_every_cell_that_is_no_number() -> Result<()> {
    let cells = ["007", "NA", "", "+", "2.50", "NA", "inf"];
    assert!(column(&cells, true, b',', None)?.texts(0).eq(cells));
    let table = column(&cells, false, b',', None)?;
    assert!(table.texts(0).eq(["7", "NA", "", "+", "2.5", "NA", "inf"]));
    assert_refused(table.require_number(3, 0), "line 4, column \"x\": \"+\"");
    assert_eq!(table.into_matrix(&[0, 4], &[0])?.as_slice(), [7.0, 2.5]);
    Ok(())
}

#[test]
fn a_mark_that_may_group_thousands_is_in_doubt_until_it_is_named() -> Result<()> {
    for (cell, separator) in [("1.200", b','), ("1.200", b'\t'), ("1,200", b';')] {
        assert!(column(&[cell, "950"], false, separator, None)?.check_marks(&[0]).is_err());
        assert!(
            column(&[cell, &cell.replace('1', "0")], false, separator, None)?
                .check_marks(&[0])
                .is_ok()
        );
    }
    assert_refused(column(&["1.200", "950"], false, b';', None)?.check_marks(&[0]), "thousands");
    assert_refused(column(&["1,200", "950"], false, b'\t', None)?.check_marks(&[0]), "thousands");
    for (cells, mark, expected) in [
        (["1.200", "1.234.567,5"], Decimal::Comma, [1200.0, 1_234_567.5]),
        (["1.200", "-1,234.5"], Decimal::Point, [1.2, -1234.5]),
    ] {
        let table = column(&cells, false, b';', Some(mark))?;
        assert!(table.check_marks(&[0]).is_ok());
        assert_eq!([0, 1].map(|row| table.number(row, 0)), expected.map(Some));
    }
    Ok(())
}
