//! Long tables, which several threads read and write.

use sch_base::{Context, Matrix, Result};
use sch_io::formats::{Content, Hints, open};
use sch_io::source::Origin;
use sch_io::table::{Builder, Notation, Row, Table};
use sch_io::write::{Labelled, Output, write_matrix};

const ROWS: usize = 40_000;

/// One thread with too little memory for a batch of chunks, and then several.
fn contexts() -> [Context; 3] {
    let threads = |count| Context::new().with_threads(count);
    [threads(1).with_memory(30 << 20), threads(2), threads(5)]
}

fn visit(text: &str, visitor: &mut dyn FnMut(&[&Row]) -> Result<()>, cx: &Context) -> Result<()> {
    let opened = open(&Origin::Bytes(text.into()), Hints::default(), cx)?;
    let Content::Cells(cells) = opened.content else { panic!("no table") };
    cells.visit(1, visitor, cx).map(drop)
}

/// A row as it is expected: its line, the empty rows above it, and its cells.
type Seen = (u64, usize, Vec<String>);

/// A table with empty lines and Windows' line ends, and a cell of two lines in the rows that `is_long` picks.
fn table_with(is_long: impl Fn(usize) -> bool) -> (String, Vec<Seen>) {
    let mut text = "id,note,x\r\n".to_owned();
    let mut rows = Vec::new();
    let mut line = 2;
    for i in 0..ROWS {
        let empty_above = usize::from(i % 7 == 3);
        let note = if is_long(i) { "one\ntwo" } else { "é, or so" };
        text += &"\r\n".repeat(empty_above);
        text += &format!("r{i},\"{note}\",{i}.5\r\n");
        line += empty_above as u64;
        rows.push((line, empty_above, vec![format!("r{i}"), note.to_owned(), format!("{i}.5")]));
        line += note.lines().count() as u64;
    }
    (text, rows)
}

#[test]
fn rows_keep_their_order_and_lines_wherever_a_chunk_ends() -> Result<()> {
    for first_long in [ROWS, ROWS / 2, 0] {
        let (text, expected) = table_with(|i| i >= first_long);
        for cx in contexts() {
            let mut seen = Vec::new();
            let mut keep = |rows: &[&Row]| {
                for row in rows {
                    seen.push((row.line, row.empty_above, row.texts().map(String::from).collect()));
                }
                Ok(())
            };
            visit(text.trim_end(), &mut keep, &cx)?;
            assert!(seen == expected, "long cells from row {first_long}, {cx:?}");
        }
    }
    Ok(())
}

#[test]
fn a_stray_quote_far_down_is_named_by_its_line() {
    let lines = (2..ROWS).map(|line| if line == 31_234 { "\"1,2,3\n" } else { "100,200,300\n" });
    let text = "a,b,c\n".to_owned() + &String::from_iter(lines);
    for cx in contexts() {
        let message = visit(&text, &mut |_| Ok(()), &cx).unwrap_err().to_string();
        assert!(message.starts_with("line 31234: a quote is opened"), "{message}");
    }
}

fn table_of(text: &str, width: usize, cx: &Context) -> Result<Table> {
    let columns = (0..width).map(|k| (k.to_string(), k == 0)).collect();
    let mut builder = Builder::new(columns, Notation::default(), cx);
    visit(text, &mut |rows| builder.extend(rows), cx)?;
    builder.finish()
}

#[test]
fn a_written_table_reads_back_exactly() -> Result<()> {
    let values =
        &Matrix::from_fn(9_000, 23, |i, k| (i as f64 - 70.0) * 7f64.powi(3 * k as i32 - 33));
    let ids = Vec::from_iter((0..values.rows()).map(|i| format!("a \"b\", {i}")));
    let columns = Vec::from_iter((0..values.columns()).map(|k| format!("x{k}")));
    let labels = Vec::from_iter((0..values.rows()).map(|i| format!("class{}", i % 11)));
    let labels = Some(("label", &labels[..]));
    let labelled = Labelled { corner: "id", rows: &ids, columns: &columns, values, labels };
    for cx in contexts() {
        let mut bytes = Vec::new();
        write_matrix(&mut bytes, Output::Csv, labelled, &cx).unwrap();
        let table = table_of(str::from_utf8(&bytes).unwrap(), 25, &cx)?;
        assert!(table.texts(0).eq(ids.iter().map(String::as_str)));
        assert!(table.texts(24).enumerate().all(|(i, text)| text == format!("class{}", i % 11)));
        let all_rows = Vec::from_iter(0..values.rows());
        assert!(table.into_matrix(&all_rows, &Vec::from_iter(1..24))? == *values);
    }
    Ok(())
}

#[test]
fn a_full_disk_ends_the_writing_with_its_error() {
    let values = &Matrix::zeros(5_000, 100).unwrap();
    let names = &vec!["a".to_owned(); 5_000];
    let table = Labelled { corner: "", rows: names, columns: &names[..100], values, labels: None };
    let mut disk = vec![0; 100_000];
    let writing = write_matrix(&mut &mut disk[..], Output::Tsv, table, &Context::new());
    assert_eq!(writing.unwrap_err().kind(), std::io::ErrorKind::WriteZero);
}
