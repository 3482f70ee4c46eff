//! Barycentres in files.

use std::io;
use std::path::Path;

use sch_base::text::Exact;
use sch_base::{Context, Matrix, Result, invalid_parameter};
use sch_io::write::{
    Labelled, Output, PendingFile, TextRows, write_fasta, write_matrix, write_padded, write_rows,
    write_ts,
};
use sch_pipeline::analyses::centres::Centres;
use sch_pipeline::dataset::Objects;

pub(super) const FORMATS: &[&str] = &["csv", "tsv", "npy", "ts", "fasta", "fa", "txt"];

/// The extension of the path, if that format holds objects of this kind.
pub(super) fn format_for(path: &Path, objects: &Objects) -> Result<String> {
    let (kind, formats): (&str, &[&str]) = match objects {
        Objects::Series(_) => ("series", &["ts", "csv", "tsv", "npy"]),
        Objects::Strings(_) => ("strings", &["fasta", "fa", "txt"]),
        Objects::Trees(_) => ("trees", &["txt"]),
        _ if !objects.can_be_written() => ("the ids of medoids", &["csv", "tsv"]),
        Objects::Sets(_) => ("sets", &["csv", "tsv", "npy"]),
        _ => ("rows", &["csv", "tsv", "npy"]),
    };
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if formats.contains(&extension.as_str()) {
        return Ok(extension);
    }
    let error = invalid_parameter!("the centres are {kind}, which {} cannot hold", path.display());
    Err(error.or(format!("write a .{}", formats.join(" or ."))))
}

/// The extension is from [`format_for`]. Each centre has the name of its group as its id and as its label.
pub(super) fn write(
    path: &Path,
    extension: &str,
    centres: &Centres,
    cx: &Context,
) -> Result<PendingFile> {
    let names = &centres.names;
    let table = Table { centres, format: Output::of(path).unwrap_or(Output::Csv), cx };
    PendingFile::write(path, |out| match (&centres.objects, extension) {
        (Some(Objects::Points(rows)), "npy") => table.write_numbers(out, rows, "x"),
        (Some(Objects::Points(rows)), _) => table.write_cells(out, rows),
        (Some(Objects::Series(all)), "ts") => write_ts(out, all, names),
        (Some(Objects::Series(all) | Objects::Sets(all)), "npy") => write_padded(out, all),
        (Some(Objects::Series(all)), _) => table.write_series(out, all),
        (Some(Objects::Sets(all)), _) => table.write_long(out, all, &["id"]),
        (Some(Objects::Strings(all)), "txt") => {
            all.iter().try_for_each(|text| writeln!(out, "{text}"))
        }
        (Some(Objects::Strings(all)), _) => {
            write_fasta(out, all, &centres.medoid_ids().unwrap_or_default(), names)
        }
        (Some(Objects::Trees(all)), _) => all.iter().try_for_each(|tree| writeln!(out, "{tree}")),
        _ => table.write_medoids(out),
    })
}

/// The ways to lay centres out as a table.
struct Table<'a> {
    centres: &'a Centres,
    format: Output,
    cx: &'a Context,
}

impl Table<'_> {
    /// The names of the features or, if there are not so many, the `stem` with a number from 1.
    fn columns(&self, stem: &str, count: usize) -> Vec<String> {
        match &self.centres.prepared.description.features {
            Some(names) if names.len() == count => names.clone(),
            _ => (1..=count).map(|k| format!("{stem}{k}")).collect(),
        }
    }

    fn write_numbers(
        &self,
        out: &mut dyn io::Write,
        values: &Matrix,
        stem: &str,
    ) -> io::Result<()> {
        let names = &self.centres.names;
        let columns = &self.columns(stem, values.columns());
        let table =
            Labelled { corner: "id", rows: names, columns, values, labels: Some(("label", names)) };
        write_matrix(out, self.format, table, self.cx)
    }

    /// Rows that may also have categories and missing values, as medoids under `gower` do.
    fn write_cells(&self, out: &mut dyn io::Write, rows: &Matrix) -> io::Result<()> {
        let names = &self.centres.names;
        let levels = &self.centres.prepared.description.levels;
        let has_gaps = rows.as_slice().iter().any(|value| value.is_nan());
        if !has_gaps && levels.iter().all(Option::is_none) {
            return self.write_numbers(out, rows, "x");
        }
        let cell = |(k, value): (usize, &f64)| match levels.get(k) {
            _ if value.is_nan() => String::new(),
            Some(Some(categories)) => categories[*value as usize].clone(),
            _ => Exact(*value).to_string(),
        };
        let cells = &|i: usize| {
            [names[i].clone()].into_iter().chain(rows.row(i).iter().enumerate().map(cell)).collect()
        };
        let columns = self.columns("x", rows.columns());
        let texts =
            names.iter().chain(levels.iter().flatten().flat_map(|categories| categories.iter()));
        let table = TextRows { header: &header(&["id"], &columns), count: rows.rows(), cells };
        write_rows(out, self.format, table, texts, self.cx)
    }

    /// A row for each series if they all have one channel and one length, and else a row for each time.
    fn write_series(&self, out: &mut dyn io::Write, all: &[Matrix]) -> io::Result<()> {
        let length = all[0].rows();
        if all.iter().any(|series| series.shape() != (length, 1)) {
            return self.write_long(out, all, &["id", "time"]);
        }
        self.write_numbers(
            out,
            &Matrix::from_fn(all.len(), length, |k, time| all[k][(time, 0)]),
            "t",
        )
    }

    /// A row for each point, which starts with the id and, if there is a second of the `keys`, with its position.
    fn write_long(&self, out: &mut dyn io::Write, all: &[Matrix], keys: &[&str]) -> io::Result<()> {
        let names = &self.centres.names;
        let points_of = |centre: usize| (0..all[centre].rows()).map(move |time| (centre, time));
        let points = Vec::from_iter((0..all.len()).flat_map(points_of));
        let cells = &|position: usize| {
            let (centre, time) = points[position];
            let start = [names[centre].clone(), time.to_string()].into_iter().take(keys.len());
            start
                .chain(all[centre].row(time).iter().map(|value| Exact(*value).to_string()))
                .collect()
        };
        let columns = self.columns("x", all[0].columns());
        let table = TextRows { header: &header(keys, &columns), count: points.len(), cells };
        write_rows(out, self.format, table, names, self.cx)
    }

    /// The centres of a matrix, which has no objects but only their ids.
    fn write_medoids(&self, out: &mut dyn io::Write) -> io::Result<()> {
        let names = &self.centres.names;
        let ids = self.centres.medoid_ids().unwrap_or_default();
        let cells = &|i: usize| vec![ids[i].clone(), names[i].clone()];
        let table = TextRows { header: &["id", "label"], count: ids.len(), cells };
        write_rows(out, self.format, table, ids.iter().chain(names), self.cx)
    }
}

fn header<'a>(keys: &[&'a str], columns: &'a [String]) -> Vec<&'a str> {
    keys.iter().copied().chain(columns.iter().map(String::as_str)).collect()
}
