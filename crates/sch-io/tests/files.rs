//! Files as people save them.

use std::io::Write;

use sch_base::{Context, Matrix, Result};
use sch_io::*;

const POINTS: &str = "id,x,y\na,0.5,0\nb,4.5,0\nc,0.5,3\n";
const VALUES: [f64; 6] = [0.5, 0.0, 4.5, 0.0, 0.5, 3.0];

fn content(bytes: impl Into<Vec<u8>>) -> Result<Content> {
    read(&Origin::Bytes(bytes.into()), &TableOptions::default(), &Context::new())
}

fn table(bytes: impl Into<Vec<u8>>) -> Result<Table> {
    match content(bytes)? {
        Content::Table(table) => Ok(*table),
        _ => panic!("not a table"),
    }
}

fn points(bytes: impl Into<Vec<u8>>) -> Result<(Vec<String>, Vec<f64>)> {
    let table = table(bytes)?;
    let ids = table.ids().unwrap_or_default().to_vec();
    let numeric = table.data_columns().filter(|(_, column)| column.is_numeric());
    let features: Vec<usize> = numeric.map(|(position, _)| position).collect();
    Ok((ids, table.into_matrix(&features)?.into_vec()))
}

#[test]
fn dialects_make_no_difference() {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(POINTS.as_bytes()).unwrap();
    let tabs = POINTS.replace(',', "\t");
    let utf16: Vec<u8> =
        format!("\u{feff}{tabs}").encode_utf16().flat_map(u16::to_le_bytes).collect();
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
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, packed.finish().unwrap()])
    {
        let shown = String::from_utf8_lossy(&bytes).into_owned();
        let (ids, values) = points(bytes).expect(&shown);
        assert_eq!((ids.concat().as_str(), values.as_slice()), ("abc", &VALUES[..]), "{shown:?}");
    }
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
        ("Ort,2019,2020,2021\na,1,2,3\nb,4,5,6\nc,7,8,10\n".to_owned(), "--header"),
        ("id,x\n".to_owned(), "no rows"),
        ("\n \n".to_owned(), "is empty"),
    ] {
        let error = points(text.clone()).expect_err(&text);
        assert!(error.to_string().contains(words), "{text:?}: {error}");
    }
}

#[test]
fn one_triangle_in_any_column_order_is_enough() -> Result<()> {
    for text in [",a,b,c\na,0,,\nb,4,0,\nc,3,5,0\n", "town,c,a,b\na,3,,4\nb,5\nc\n"] {
        let table = table(text)?;
        let columns = table.columns_of_ids().unwrap();
        let matrix = table.into_square(&columns, Some(0.0))?;
        assert_eq!(matrix.as_slice(), [0.0, 4.0, 3.0, 4.0, 0.0, 5.0, 3.0, 5.0, 0.0]);
    }
    Ok(())
}

#[test]
fn ids_and_numbers_survive_a_round_trip() -> Result<()> {
    let rows = ["007", "Zürich", "NA", "=1+1", "'=2", "-1", "a, \"b\""].map(String::from);
    let values = Matrix::from_fn(rows.len(), 1, |i, _| 0.1f64.powi(40 * i as i32) / 3.0);
    let labelled = Labelled {
        corner: "id",
        rows: &rows,
        columns: &["x".into()],
        values: &values,
        labels: None,
    };
    for format in [Format::Csv, Format::Tsv] {
        let mut bytes = Vec::new();
        write_matrix(&mut bytes, format, labelled).unwrap();
        assert!(String::from_utf8_lossy(&bytes).contains("\n\"'=1+1"));
        assert_eq!(points(bytes)?, (rows.to_vec(), values.as_slice().to_vec()));
    }
    let (taxa, mut bytes) = (["a;x", "b;y"].map(String::from), Vec::new());
    let square =
        Labelled { rows: &taxa, columns: &taxa, values: &Matrix::zeros(2, 2)?, ..labelled };
    write_matrix(&mut bytes, Format::Csv, square).unwrap();
    assert_eq!(points(bytes)?.0, taxa);
    assert_eq!(points(&b"id,x\nZ\xfcrich,1\n"[..])?.0, ["Zürich"]);
    Ok(())
}

fn npy(dtype: &str, fortran: &str, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {fortran}, 'shape': {shape}}}");
    b"\x93NUMPY\x01\x00\x76\x00"
        .iter()
        .copied()
        .chain(format!("{header:117}\n").bytes())
        .chain(data)
        .collect()
}

#[test]
fn arrays_of_any_type_and_order_are_read() -> Result<()> {
    let mut written = Vec::new();
    let values = Matrix::from_fn(2, 3, |i, j| (3 * i + j) as f64);
    let unnamed = Labelled { corner: "", rows: &[], columns: &[], values: &values, labels: None };
    write_matrix(&mut written, Format::Npy, unnamed).unwrap();
    let folder = tempfile::tempdir().unwrap();
    for bytes in [
        written,
        npy(">f8", "False", "(2, 3)", (0..6).flat_map(|k| f64::from(k).to_be_bytes())),
        npy("<f4", "False", "(2, 3)", (0..6u8).flat_map(|k| f32::from(k).to_le_bytes())),
        npy("|u1", "True", "(2, 3)", [0, 3, 1, 4, 2, 5]),
    ] {
        let path = folder.path().join("array.npy");
        std::fs::write(&path, &bytes).unwrap();
        for origin in [Origin::Path(path), Origin::Bytes(bytes)] {
            let Content::Array(array) = read(&origin, &TableOptions::default(), &Context::new())?
            else {
                panic!("not an array")
            };
            assert_eq!((array.shape, array.values.as_slice()), (vec![2, 3], values.as_slice()));
        }
    }
    Ok(())
}

#[test]
fn damaged_arrays_are_refused() {
    for (bytes, words) in [
        (npy("<f8", "False", "(2, 3)", [0; 40]), "cut short"),
        (npy("<f8", "False", "(1000000000, 1000)", []), "memory budget"),
        (npy("<f8", "False", "(99999999999, 99999999999)", []), "header"),
        (npy("<c16", "False", "(1,)", [0; 16]), "astype"),
        (b"\x93NUMPY".to_vec(), "header"),
    ] {
        let error = content(bytes).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn a_failed_write_leaves_the_earlier_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    PendingFile::write(&path, |out| out.write_all(b"kept")).unwrap().commit().unwrap();
    assert!(PendingFile::write(&path, |_| Err(std::io::Error::other("disk full"))).is_err());
    drop(PendingFile::write(&path, |out| out.write_all(b"abandoned")).unwrap());
    assert_eq!(std::fs::read(&path).unwrap(), b"kept");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_whole_text_may_be_one_line_of_any_length_within_the_budget() {
    let (origin, cx) = (Origin::Bytes(vec![b'x'; (1 << 28) + 1]), Context::new());
    assert_eq!(read_text(&origin, &cx).unwrap().trim_end().len(), (1 << 28) + 1);
    let refusal = read_text(&origin, &cx.with_memory(1 << 24)).unwrap_err();
    assert_eq!(refusal.kind(), sch_base::ErrorKind::OverBudget);
}
