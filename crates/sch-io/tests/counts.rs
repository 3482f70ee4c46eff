//! BIOM in its two versions, and the artifacts of QIIME 2.

mod common;

use std::io::{Cursor, Write};

use common::{assert_refused, opened, rows};
use hdf5_pure::FileBuilder;
use sch_base::{Context, Result};
use sch_io::formats::{Content, Expected, Hints, Opened, open};
use sch_io::source::Origin;
use zip::write::{SimpleFileOptions, ZipWriter};

const HEAD: &str = r#""rows": [{"id": "x", "metadata": {"taxonomy": ["k__A", "g__B"]}}, {"id": "y"}, {"id": 7, "metadata": null}],
    "columns": [{"id": "p", "metadata": {"depth": 2.5}}, {"id": ["q"], "metadata": {"depth": null}}]"#;
const COUNTS: [f64; 6] = [4.0, 0.0, 1.0, 0.0, 2.0, 0.0];

fn json(kind: &str, data: &str) -> String {
    format!(r#"{{"data": {data}, {HEAD}, "matrix_type": "{kind}"}}"#)
}

fn hdf5(starts: &[i32], indices: &[i32]) -> Vec<u8> {
    let mut file = FileBuilder::new();
    let (mut samples, mut features) =
        (file.create_group("sample"), file.create_group("observation"));
    samples.create_dataset("ids").with_vlen_strings(&["p", "q"]);
    features.create_dataset("ids").with_vlen_strings(&["x", "y", "7"]);
    let mut matrix = samples.create_group("matrix");
    matrix.create_dataset("indptr").with_i32_data(starts);
    matrix.create_dataset("indices").with_i32_data(indices);
    matrix.create_dataset("data").with_f64_data(&[1.0, 4.0, 2.0]);
    samples.add_group(matrix.finish());
    [samples, features].into_iter().for_each(|group| file.add_group(group.finish()));
    file.finish().unwrap()
}

fn artifact(kind: &str, name: &str, contents: &[u8]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in [
        ("metadata.yaml", format!("uuid: x\ntype: {kind}\n").as_bytes()),
        (&format!("data/{name}"), contents),
    ] {
        archive
            .start_file(
                format!("01234567-89ab-cdef-0123-456789abcdef/{path}"),
                SimpleFileOptions::default(),
            )
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn table_artifact() -> Vec<u8> {
    artifact("FeatureTable[Frequency]", "feature-table.biom", &hdf5(&[0, 2, 3], &[2, 0, 1]))
}

fn counts(opened: Result<Opened>) -> Result<sch_io::formats::Counts> {
    if let Content::Counts(counts) = opened?.content { Ok(counts) } else { panic!("no counts") }
}

#[test]
fn every_form_gives_the_samples_as_rows() -> Result<()> {
    let (sparse, dense) = (
        json("sparse", "[[2, 0, 1], [0, 0, 4.0], [1, 1, 2], [1, 0, 0]]"),
        json("dense", "[[4, 0], [0, 2], [1, 0]]"),
    );
    for bytes in [
        sparse.clone().into_bytes(),
        common::gzip(dense.as_bytes()),
        hdf5(&[0, 2, 3], &[2, 0, 1]),
        table_artifact(),
    ] {
        let found = counts(opened(bytes))?;
        assert_eq!([found.samples.join(" "), found.features.join(" ")], ["p q", "x y 7"]);
        assert_eq!(found.table.to_dense(&Context::new())?.as_slice(), COUNTS);
    }
    let found = counts(opened(sparse))?;
    assert_eq!(
        (found.taxonomy.unwrap().join("|"), found.columns[0].1.join("|")),
        ("k__A; g__B||".to_owned(), "2.5|".to_owned())
    );
    assert_eq!(
        rows(opened(artifact(
            "DistanceMatrix",
            "distance-matrix.tsv",
            b"\ta\tb\na\t0\t1\nb\t1\t0\n"
        )))?[1],
        "a|0|1"
    );
    Ok(())
}

#[test]
fn faults_are_named() {
    assert_refused(
        opened(json("sparse", "[[0, 1, 1], [0, 1, 2]]")),
        "object \"q\", feature \"x\": the cell is given twice",
    );
    assert_refused(opened(json("sparse", "[[3, 0, 1]]")), "has no cell");
    assert_refused(opened(json("dense", "[[4, 0], [0, 2]]")), "damaged BIOM");
    assert_refused(
        opened(json("sparse", "[]").replace("[\"q\"]", "\"p\"")),
        "two samples have the id \"p\"",
    );
    assert_refused(opened(hdf5(&[0, 9, 3], &[2, 0, 1])), "damaged BIOM");
    assert_refused(opened(FileBuilder::new().finish().unwrap()), "another format than BIOM");
    assert_refused(
        opened(artifact("SampleData[AlphaDiversity]", "alpha.tsv", b"")),
        "is a SampleData[AlphaDiversity], where a FeatureTable",
    );
    assert_refused(
        opened(artifact("FeatureTable[Frequency]", "other", b"")),
        "it lacks data/feature-table.biom",
    );

    let large =
        Origin::Bytes(artifact("DistanceMatrix", "distance-matrix.tsv", &vec![b'0'; 1 << 22]));
    assert_refused(
        open(&large, Hints::default(), &Context::new().with_memory(1 << 21)),
        "unpacking its data/distance-matrix.tsv needs",
    );
    assert_refused(
        opened(artifact("DistanceMatrix", "distance-matrix.tsv", &vec![b'0'; 70 << 20])),
        "only a bomb",
    );
}

#[test]
fn a_damaged_artifact_is_refused_or_read_rightly() {
    let whole = table_artifact();
    for length in (70..whole.len()).step_by(7) {
        assert_refused(opened(&whole[..length]), "damaged archive");
    }
    for place in 4..whole.len() {
        let mut bytes = whole.clone();
        bytes[place] ^= 0x55;
        if let Ok(found) = counts(opened(bytes)) {
            assert_eq!(found.table.to_dense(&Context::new()).unwrap().as_slice(), COUNTS);
        }
    }
}

fn dense(opened: Result<Opened>) -> Result<Vec<f64>> {
    Ok(counts(opened)?.table.to_dense(&Context::new())?.as_slice().to_vec())
}

/// The table of [`COUNTS`] with another first count, stored by each of the `axes`.
fn stored_by(axes: &[&str], first_count: i64) -> Vec<u8> {
    let mut file = FileBuilder::new();
    for (axis, ids, starts, indices, values) in [
        ("sample", &["p", "q"][..], &[0, 2, 3][..], [0, 2, 1], [first_count, 1, 2]),
        ("observation", &["x", "y", "7"], &[0, 1, 2, 3], [0, 1, 0], [first_count, 2, 1]),
    ] {
        let mut group = file.create_group(axis);
        group.create_dataset("ids").with_vlen_strings(ids);
        if axes.contains(&axis) {
            let mut matrix = group.create_group("matrix");
            matrix.create_dataset("indptr").with_i32_data(starts);
            matrix.create_dataset("indices").with_i32_data(&indices);
            matrix.create_dataset("data").with_i64_data(&values);
            group.add_group(matrix.finish());
        }
        let mut metadata = group.create_group("metadata");
        metadata.create_dataset("age").with_i32_data(&[i32::MIN, 30]);
        group.add_group(metadata.finish());
        file.add_group(group.finish());
    }
    file.finish().unwrap()
}

const BOTH_AXES: [&str; 2] = ["sample", "observation"];

#[test]
fn either_copy_of_the_counts_is_enough() -> Result<()> {
    for axes in [&BOTH_AXES[..], &["sample"], &["observation"]] {
        assert_eq!(dense(opened(stored_by(axes, 4)))?, COUNTS);
    }
    assert_refused(opened(stored_by(&[], 4)), "it has no counts");
    Ok(())
}

#[test]
fn a_flipped_bit_never_changes_the_counts() {
    let whole = stored_by(&BOTH_AXES, 4);
    let mut disagreements = 0;
    for place in 8..whole.len() {
        let mut bytes = whole.clone();
        bytes[place] ^= 1 << (place % 3);
        match dense(opened(bytes)) {
            Ok(found) => assert_eq!(found, COUNTS, "byte {place}"),
            Err(error) => disagreements += usize::from(error.to_string().contains("by feature")),
        }
    }
    // Each copy has three counts of eight bytes.
    assert!(disagreements >= 48, "{disagreements}");
}

#[test]
fn a_count_is_exact_or_refused() -> Result<()> {
    let inexact = (1 << 53) + 1;
    assert_eq!(dense(opened(stored_by(&BOTH_AXES, 1 << 60)))?[0], 2f64.powi(60));
    assert_refused(opened(stored_by(&BOTH_AXES, inexact)), "9007199254740993 is above 2^53");
    assert_refused(opened(json("sparse", &format!("[[0, 0, {inexact}]]"))), "is above 2^53");
    Ok(())
}

#[test]
fn r_s_missing_integer_is_no_number() -> Result<()> {
    assert_eq!(counts(opened(stored_by(&BOTH_AXES, 4)))?.columns[0].1, ["", "30"]);
    let missing = "object \"p\", feature \"x\": the count is missing";
    assert_refused(opened(stored_by(&BOTH_AXES, i32::MIN.into())), missing);
    assert_refused(opened(json("sparse", "[[0, 0, NaN]]")), missing);
    Ok(())
}

/// biom-format 2.1.18 wrote the file, through `h5py.File(name, "w", libver="latest")` on HDF5 2.0.0.
#[test]
fn a_file_of_hdf5_2_is_read_with_its_metadata() -> Result<()> {
    let bytes = include_bytes!("data/hdf5_2.biom.gz");
    assert_eq!(dense(opened(bytes))?, [4, 0, 1, 3, 0, 2, 1, 0, 1, 7, 0, 0].map(f64::from));
    let found = counts(opened(bytes))?;
    assert_eq!(found.taxonomy.unwrap()[..2], ["k__A; g__B", "k__A"]);
    let described = |(name, texts): &(String, Vec<String>)| format!("{name}={}", texts.join("|"));
    let mut columns = Vec::from_iter(found.columns.iter().map(described));
    columns.sort();
    assert_eq!(
        columns,
        ["mg/l=1.5|2|", "n=1|1152921504606846977|3", "ok=true|false|true", "soil=clay|sand|clay"]
    );
    Ok(())
}

#[test]
fn json_is_read_as_programs_write_it() -> Result<()> {
    for data in ["[[0, 0, 4], [2, 0, 1], [1, 1, 2]]", "[[4, 0], [0, 2], [1, 0]]"] {
        assert_eq!(dense(opened(format!(r#"{{"data": {data}, {HEAD}}}"#)))?, COUNTS);
    }
    let table = |data: &str| {
        format!(
            r#"{{"rows": [{{"id": "x"}}], "data": {data}, "columns": [{{"id": "p ", "metadata": {{}}}},
            {{"id": "e\u0301", "metadata": {{"note": "a \" NaN \\", "ph": NaN}}}},
            {{"id": "r", "metadata": {{"ph": 6.5}}}}]}}"#
        )
    };
    let found = counts(opened(table("[[5, 1, 2]]")))?;
    assert_eq!(found.samples, ["p", "\u{e9}", "r"]);
    assert_eq!(found.columns[0].1, ["", "a \" NaN \\", ""]);
    assert_eq!(found.columns[1].1, ["", "", "6.5"]);
    assert_refused(opened(table("[[0, 1, 2]]")), "its data fit both");
    Ok(())
}

#[test]
fn the_type_of_an_artifact_says_whether_its_tree_is_rooted() -> Result<()> {
    let hints = Hints { expected: Expected::Trees, ..Hints::default() };
    for (kind, tree) in [("Rooted", "[&R](a,b,c);"), ("Unrooted", "[&U](a,b,c);")] {
        let bytes = artifact(&format!("Phylogeny[{kind}]"), "tree.nwk", b"(a,b,c);\n");
        let content = open(&Origin::Bytes(bytes), hints, &Context::new())?.content;
        assert!(matches!(content, Content::Trees(trees) if trees.objects == [tree]));
    }
    Ok(())
}
