//! Barycentres as JSON and in files.

use std::io;
use std::path::Path;

use sch_base::text::Exact;
use sch_base::{Matrix, Result, invalid_parameter};
use sch_io::write::{
    Labelled, Output, PendingFile, write_fasta, write_matrix, write_padded, write_rows, write_ts,
};
use sch_pipeline::analyses::barycentre::Centres;
use sch_pipeline::dataset::Objects;
use serde::{Serialize, Serializer};

use super::tables::Rows;

pub(super) const FORMATS: &[&str] = &["csv", "tsv", "npy", "ts", "fasta", "fa", "txt"];

/// Each centre in JSON: a row, a list of points, or a text. Of a matrix it is the id of the medoid.
pub(super) struct Listed<'a>(pub &'a Centres);

impl Serialize for Listed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0.objects {
            Some(Objects::Points(rows)) => Rows(rows).serialize(serializer),
            Some(Objects::Series(all) | Objects::Sets(all)) => {
                serializer.collect_seq(all.iter().map(Rows))
            }
            Some(Objects::Strings(all)) => all.serialize(serializer),
            Some(Objects::Trees(all)) => {
                serializer.collect_seq(all.iter().map(ToString::to_string))
            }
            _ => medoid_ids(self.0).serialize(serializer),
        }
    }
}

pub(super) fn medoid_ids(centres: &Centres) -> Option<Vec<String>> {
    centres
        .medoids
        .as_ref()
        .map(|all| all.iter().map(|&i| centres.prepared.description.ids[i].clone()).collect())
}

/// The extension of the path, if that format holds objects of this kind.
pub(super) fn format_for(path: &Path, objects: &Objects) -> Result<String> {
    let (kind, formats): (&str, &[&str]) = match objects {
        Objects::Series(_) => ("series", &["ts", "csv", "tsv", "npy"]),
        Objects::Strings(_) => ("strings", &["fasta", "fa", "txt"]),
        Objects::Trees(_) => ("trees", &["txt"]),
        Objects::Distances(_) | Objects::Kernel(_) => ("the ids of medoids", &["csv", "tsv"]),
        Objects::Sets(_) => ("sets", &["csv", "tsv", "npy"]),
        _ => ("rows", &["csv", "tsv", "npy"]),
    };
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match formats.contains(&extension.as_str()) {
        true => Ok(extension),
        false => {
            Err(invalid_parameter!("the centres are {kind}, which {} cannot hold", path.display())
                .or(format!("write a .{}", formats.join(" or ."))))
        }
    }
}

/// The extension is from [`format_for`]. Each centre has the name of its group as its id and as its label.
pub(super) fn write(path: &Path, extension: &str, centres: &Centres) -> Result<PendingFile> {
    let (names, about, format) =
        (&centres.names, &centres.prepared.description, Output::of(path).unwrap_or(Output::Csv));
    let columns = |stem: &str, count: usize| {
        about
            .features
            .clone()
            .filter(|own| own.len() == count)
            .unwrap_or_else(|| (1..=count).map(|k| format!("{stem}{k}")).collect())
    };
    let table = |out: &mut dyn io::Write, values: &Matrix, stem: &str| {
        let columns = &columns(stem, values.columns());
        write_matrix(
            out,
            format,
            Labelled { corner: "id", rows: names, columns, values, labels: Some(("label", names)) },
        )
    };
    let is_mixed = |rows: &Matrix| {
        about.levels.iter().any(Option::is_some) || rows.as_slice().iter().any(|x| x.is_nan())
    };
    PendingFile::write(path, |out| match (&centres.objects, extension) {
        (Some(Objects::Points(rows)), _) if format != Output::Npy && is_mixed(rows) => {
            let cell = |(k, x): (usize, &f64)| match about.levels.get(k) {
                _ if x.is_nan() => String::new(),
                Some(Some(levels)) => levels[*x as usize].clone(),
                _ => Exact(*x).to_string(),
            };
            let row = |(name, row): (&String, &[f64])| {
                [name.clone()].into_iter().chain(row.iter().enumerate().map(cell)).collect()
            };
            write_with_header(
                out,
                format,
                &["id"],
                columns("x", rows.columns()),
                names.iter().chain(about.levels.iter().flatten().flat_map(|levels| levels.iter())),
                names.iter().zip(rows.iter_rows()).map(row),
            )
        }
        (Some(Objects::Points(rows)), _) => table(out, rows, "x"),
        (Some(Objects::Series(all)), "ts") => write_ts(out, all, names),
        (Some(Objects::Series(all) | Objects::Sets(all)), "npy") => write_padded(out, all),
        (Some(Objects::Series(all)), _)
            if all.iter().all(|own| own.shape() == (all[0].rows(), 1)) =>
        {
            table(out, &Matrix::from_fn(all.len(), all[0].rows(), |k, time| all[k][(time, 0)]), "t")
        }
        (Some(objects @ (Objects::Series(all) | Objects::Sets(all))), _) => {
            let keys: &[&str] =
                if matches!(objects, Objects::Series(_)) { &["id", "time"] } else { &["id"] };
            let rows = names.iter().zip(all).flat_map(|(name, own)| {
                own.iter_rows().enumerate().map(move |(time, point)| {
                    [name.clone(), time.to_string()]
                        .into_iter()
                        .take(keys.len())
                        .chain(point.iter().map(|x| Exact(*x).to_string()))
                        .collect()
                })
            });
            write_with_header(out, format, keys, columns("x", all[0].columns()), names, rows)
        }
        (Some(Objects::Strings(all)), "txt") => {
            all.iter().try_for_each(|text| writeln!(out, "{text}"))
        }
        (Some(Objects::Strings(all)), _) => {
            write_fasta(out, all, &medoid_ids(centres).unwrap_or_default(), names)
        }
        (Some(Objects::Trees(all)), _) => all.iter().try_for_each(|tree| writeln!(out, "{tree}")),
        _ => {
            let ids = medoid_ids(centres).unwrap_or_default();
            let rows = ids.iter().zip(names).map(|(id, name)| vec![id.clone(), name.clone()]);
            write_rows(out, format, &["id", "label"], ids.iter().chain(names), rows)
        }
    })
}

fn write_with_header<'a>(
    out: &mut dyn io::Write,
    format: Output,
    keys: &[&str],
    columns: Vec<String>,
    names: impl IntoIterator<Item = &'a String>,
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    let header = Vec::from_iter(keys.iter().copied().chain(columns.iter().map(String::as_str)));
    write_rows(out, format, &header, names, rows)
}
