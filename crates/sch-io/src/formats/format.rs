//! The formats that are read, and what a caller can say about a file.

use sch_base::text::composed;

use crate::table::Decimal;

/// A format that is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Delimited text, with this separator or else with the one that it seems to have.
    Table(Option<u8>),
    /// Delimited text with a label and then a series on each line, as in the UCR archive.
    Ucr,
    /// Delimited text with two objects and their distance on each line.
    Pairs,
    /// An Excel workbook.
    Xlsx,
    /// A table of counts in BIOM, as HDF5 or as JSON.
    Biom,
    /// An artifact of QIIME 2.
    Qza,
    /// A distance matrix of PHYLIP or mothur.
    Phylip,
    /// A NumPy array.
    Npy,
    /// The time series of sktime and aeon.
    Ts,
    /// FASTA.
    Fasta,
    /// FASTQ.
    Fastq,
    /// Trees in Newick or in brackets.
    Trees,
    /// One string a line.
    Lines,
}

impl Format {
    /// Each format, under the names by which a user gives it.
    pub const NAMED: &'static [(&'static str, Self)] = &[
        ("table", Self::Table(None)),
        ("csv", Self::Table(Some(b','))),
        ("tsv", Self::Table(Some(b'\t'))),
        ("semicolons", Self::Table(Some(b';'))),
        ("spaces", Self::Table(Some(b' '))),
        ("xlsx", Self::Xlsx),
        ("biom", Self::Biom),
        ("qza", Self::Qza),
        ("ucr", Self::Ucr),
        ("pairs", Self::Pairs),
        ("phylip", Self::Phylip),
        ("npy", Self::Npy),
        ("ts", Self::Ts),
        ("fasta", Self::Fasta),
        ("fastq", Self::Fastq),
        ("newick", Self::Trees),
        ("brackets", Self::Trees),
        ("lines", Self::Lines),
    ];
}

/// The kind of object that the caller is looking for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Expected {
    /// Whatever is there.
    #[default]
    Anything,
    /// Rows of numbers, or a matrix.
    Numbers,
    /// Time series, whose rows may differ in length.
    Series,
    /// Sets of points.
    Sets,
    /// Strings.
    Strings,
    /// Trees.
    Trees,
}

/// The columns that options name.
#[derive(Clone, Debug, Default)]
pub struct ColumnChoice {
    /// Those that are left out.
    pub dropped: Vec<String>,
    /// The only features, unless this is empty.
    pub picked: Vec<String>,
    /// Those that have another role, or none.
    pub set_aside: Vec<String>,
    /// All that are used besides the ids, if options name them all, as they do for metadata.
    pub used: Option<Vec<String>>,
}

impl ColumnChoice {
    pub(super) fn drops(&self, name: &str) -> bool {
        contains(&self.dropped, name)
    }

    pub(super) fn picks(&self, name: &str) -> bool {
        contains(&self.picked, name)
    }

    pub(super) fn sets_aside(&self, name: &str) -> bool {
        let are_features_named = self.used.is_some() || !self.picked.is_empty();
        let is_passed_over = are_features_named && !self.picks(name);
        is_passed_over || contains(&self.set_aside, name)
    }

    pub(super) fn may_use(&self, name: &str) -> bool {
        self.used.as_ref().is_none_or(|used| contains(used, name))
    }
}

fn contains(names: &[String], wanted: &str) -> bool {
    names.iter().any(|name| composed(name).eq_ignore_ascii_case(wanted))
}

/// What the caller knows of a file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints<'a> {
    /// The format, in place of detection.
    pub format: Option<Format>,
    /// The encoding of a text, by one of its usual names.
    pub encoding: Option<&'a str>,
    /// The encoding of a text that is not UTF-8, if that is not Windows-1252.
    pub usual_encoding: Option<&'a str>,
    /// The sheet of a workbook, by name or by number from 1.
    pub sheet: Option<&'a str>,
    /// The decimal mark, with which a workbook's numbers then agree with those that it holds as text.
    pub decimal: Option<Decimal>,
    /// Which columns of a table are wanted. A workbook may have unreadable ones.
    pub columns: Option<&'a ColumnChoice>,
    /// Whether the first line is a header.
    pub header: Option<bool>,
    /// The kind of object wanted, which settles what the first lines leave open.
    pub expected: Expected,
    /// Whether it is to name taxa, and not to hold objects.
    pub is_taxonomy: bool,
}
