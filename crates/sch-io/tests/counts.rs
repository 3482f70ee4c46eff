//! BIOM in its two versions, and the artifacts of QIIME 2.

mod common;

use std::io::{Cursor, Write};

use common::{assert_refused, opened, rows};
use hdf5_pure::FileBuilder;
use sch_base::{Context, Result};
use sch_io::formats::{Content, Hints, Opened, open};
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
