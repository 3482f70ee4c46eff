//! BIOM 2. The counts are there twice, and are read from the copy that goes by samples.

use hdf5_pure::{Dataset, File};
use sch_base::resources::budget::reserve;
use sch_base::text::Exact;
use sch_base::{Context, Result, SparseMatrix, invalid_data};

use super::{Counts, checked, damaged, position};

pub(in crate::formats) const MAGIC: &[u8] = b"\x89HDF\r\n";

pub(in crate::formats) fn read(bytes: Vec<u8>, cx: &Context) -> Result<Counts> {
    let held = bytes.len() as f64 / 8.0;
    let parts = Parts {
        file: File::from_bytes(bytes).map_err(|cause| damaged(format_args!("HDF5: {cause}")))?,
        held,
        cx,
    };
    let groups = parts.file.root().groups().map_err(damaged)?;
    if !["sample", "observation"].iter().all(|name| groups.iter().any(|own| own == name)) {
        let error = invalid_data!(
            "this is HDF5 in another format than BIOM, such as AnnData, which is not read"
        );
        return Err(error.or("export the table as CSV"));
    }
    let (samples, features) = (parts.texts("sample/ids")?, parts.texts("observation/ids")?);
    let [starts, indices, values] =
        ["indptr", "indices", "data"].map(|name| parts.numbers(&format!("sample/matrix/{name}")));
    let (starts, indices, values) =
        (Vec::from_iter(starts?.into_iter().map(position)), indices?, values?);
    let fit = starts.len() == samples.len() + 1
        && starts.is_sorted()
        && [starts[0], starts[samples.len()], indices.len()] == [0, values.len(), values.len()];
    if !fit && !samples.is_empty() {
        return Err(damaged("its counts do not fit its samples"));
    }
    let rows = starts.windows(2).enumerate().take(samples.len());
    let entries = rows.flat_map(|(i, ends)| (ends[0]..ends[1]).map(move |cell| (i, cell)));
    let entries = entries.map(|(i, cell)| (i, position(indices[cell]), values[cell]));
    let table = checked(
        &samples,
        &features,
        SparseMatrix::gathered(samples.len(), features.len(), entries),
    )?;

    // Metadata is optional, and programs store it in many ways. What is not a plain column is left.
    let ranks = parts.texts("observation/metadata/taxonomy").unwrap_or_default();
    let lineage = |ranks: &[String]| ranks.join("; ");
    let taxonomy = (!ranks.is_empty() && ranks.len().is_multiple_of(features.len()))
        .then(|| ranks.chunks(ranks.len() / features.len()).map(lineage).collect());
    let names =
        parts.file.group("sample/metadata").and_then(|group| group.datasets()).unwrap_or_default();
    let column = |name: String| {
        let path = format!("sample/metadata/{name}");
        let of_numbers = |_| {
            Ok::<_, sch_base::Error>(
                parts.numbers(&path)?.iter().map(|x| Exact(*x).to_string()).collect(),
            )
        };
        Some((
            name,
            parts
                .texts(&path)
                .or_else(of_numbers)
                .ok()
                .filter(|own: &Vec<String>| own.len() == samples.len())?,
        ))
    };
    let columns = names.into_iter().filter_map(column).collect();
    Ok(Counts { notation: "BIOM, as HDF5", samples, features, table, taxonomy, columns })
}

struct Parts<'a> {
    file: File,
    /// The memory of the file, in `f64` values.
    held: f64,
    cx: &'a Context,
}

impl Parts<'_> {
    /// A dataset that is not empty, if there is room for so many numbers for each of its entries.
    fn dataset(&self, path: &str, each: f64) -> Result<Option<Dataset>> {
        let dataset =
            self.file.dataset(path).map_err(|cause| damaged(format_args!("{path}: {cause}")))?;
        let size: f64 = dataset.shape().map_err(damaged)?.iter().map(|side| *side as f64).product();
        reserve(
            self.cx,
            self.held + each * size,
            format_args!("reading the {size} entries of {path}"),
            "filter the table",
        )?;
        self.cx.checkpoint().map(|()| (size > 0.0).then_some(dataset))
    }

    fn texts(&self, path: &str) -> Result<Vec<String>> {
        self.dataset(path, 16.0)?.map_or(Ok(Vec::new()), |own| own.read_string().map_err(damaged))
    }

    fn numbers(&self, path: &str) -> Result<Vec<f64>> {
        self.dataset(path, 6.0)?.map_or(Ok(Vec::new()), |own| own.read_f64().map_err(damaged))
    }
}
