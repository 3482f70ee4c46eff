//! BIOM 2. The counts are stored twice, by sample and by feature. Each copy checks the other, and
//! either is enough: mothur writes only the second.

use sch_base::resources::parallel;
use sch_base::{Context, ErrorKind, Result, SparseMatrix, invalid_data};

use super::datasets::Datasets;
use super::{Counts, Ids, damaged, joined, position};

pub(in crate::formats) const MAGIC: &[u8] = b"\x89HDF\r\n";

/// A name in HDF5 cannot have a slash, so biom-format writes this for it.
const ESCAPED_SLASH: &str = "@@SLASH@@";

const SAMPLES: &str = "sample";
const FEATURES: &str = "observation";

pub(in crate::formats) fn read(bytes: Vec<u8>, cx: &Context) -> Result<Counts> {
    let datasets = Datasets::new(bytes, cx)?;
    let groups = datasets.top_groups()?;
    if ![SAMPLES, FEATURES].iter().all(|axis| groups.iter().any(|group| group == axis)) {
        let error = invalid_data!(
            "this is HDF5 in another format than BIOM, such as AnnData, which is not read"
        );
        return Err(error.or("export the table as CSV"));
    }
    let ids = Ids::new(datasets.texts("sample/ids")?, datasets.texts("observation/ids")?)?;
    let table = table(&datasets, &ids, cx)?;

    let mut taxonomy = None;
    let feature_categories = datasets.names_in(FEATURES, "metadata").unwrap_or_default();
    if let Some(name) = feature_categories.iter().find(|name| name.eq_ignore_ascii_case("taxonomy"))
    {
        taxonomy = category(&datasets, FEATURES, name, ids.features.len())?;
    }
    let mut columns = Vec::new();
    for name in datasets.names_in(SAMPLES, "metadata").unwrap_or_default() {
        if let Some(texts) = category(&datasets, SAMPLES, &name, ids.samples.len())? {
            columns.push((name.replace(ESCAPED_SLASH, "/"), texts));
        }
    }
    let Ids { samples, features } = ids;
    Ok(Counts { is_text: false, samples, features, table, taxonomy, columns })
}

/// A category of metadata, if it has a value or a list of them for each of the `ids`. Programs store
/// metadata in many ways, and a category that cannot be read is no reason to refuse the counts.
fn category(
    datasets: &Datasets<'_>,
    axis: &str,
    name: &str,
    ids: usize,
) -> Result<Option<Vec<String>>> {
    let texts = match datasets.texts(&format!("{axis}/metadata/{name}")) {
        Err(error) if error.kind() == ErrorKind::InvalidData => return Ok(None),
        texts => texts?,
    };
    if texts.is_empty() || !texts.len().is_multiple_of(ids) {
        return Ok(None);
    }
    let values_per_id = texts.len() / ids;
    Ok(Some(texts.chunks(values_per_id).map(joined).collect()))
}

fn table(datasets: &Datasets<'_>, ids: &Ids, cx: &Context) -> Result<SparseMatrix> {
    let axes = [(SAMPLES, ids.samples.len()), (FEATURES, ids.features.len())];
    let copies = parallel::map(cx, axes, |(axis, length)| {
        let copy = Compressed::read(datasets, axis, length)?;
        Ok(copy.map(|copy| (copy.fingerprint(), copy)))
    })?;
    let mut copies = copies.into_iter().flatten();
    let (fingerprint, copy) = copies.next().ok_or_else(|| damaged("it has no counts"))?;
    let agree = copies.all(|(other, _)| other == fingerprint);
    if !agree {
        return Err(damaged("its counts by sample are not its counts by feature"));
    }
    ids.table(copy.entries())
}

/// One copy of the counts, in compressed sparse rows. A row is a sample or a feature.
struct Compressed {
    is_by_sample: bool,
    starts: Vec<usize>,
    indices: Vec<f64>,
    values: Vec<f64>,
}

impl Compressed {
    fn read(datasets: &Datasets<'_>, axis: &str, rows: usize) -> Result<Option<Self>> {
        if datasets.names_in(axis, "matrix")?.is_empty() {
            return Ok(None);
        }
        let part = |name: &str| datasets.numbers(&format!("{axis}/matrix/{name}"));
        let starts = Vec::from_iter(part("indptr")?.into_iter().map(position));
        let indices = part("indices")?;
        let values = part("data")?;
        let are_consistent = starts.len() == rows + 1
            && starts.is_sorted()
            && starts[0] == 0
            && starts[rows] == values.len()
            && indices.len() == values.len();
        if !are_consistent {
            return Err(damaged(format_args!("its counts do not fit its {axis}s")));
        }
        Ok(Some(Self { is_by_sample: axis == SAMPLES, starts, indices, values }))
    }

    /// The sample, the feature and the value of each count.
    fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
        self.starts.windows(2).enumerate().flat_map(move |(row, ends)| {
            (ends[0]..ends[1]).map(move |cell| {
                let column = position(self.indices[cell]);
                let value = self.values[cell];
                if self.is_by_sample { (row, column, value) } else { (column, row, value) }
            })
        })
    }

    /// A sum of hashes, which does not depend on the order of the counts, or on stored zeros.
    fn fingerprint(&self) -> u64 {
        let hash = |(sample, feature, value): (usize, usize, f64)| {
            mix(mix(mix(sample as u64) ^ feature as u64) ^ value.to_bits())
        };
        self.entries().filter(|(_, _, value)| *value != 0.0).map(hash).fold(0, u64::wrapping_add)
    }
}

/// The output function of SplitMix64. It is a bijection, so a change to one count always changes the sum.
fn mix(bits: u64) -> u64 {
    let bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
