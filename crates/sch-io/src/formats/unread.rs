//! Known formats that are not read. They are named, so that none is taken for a table or for strings.

use sch_base::{Error, Result, invalid_data};

use crate::settings;

const AS_CSV: &str = "export the table as CSV";
const AS_FASTA: &str = "convert it to FASTA";

/// The first bytes, the name, and what to do about it.
const BINARY: [(&[u8], &str, &str); 15] = [
    (b"\xd0\xcf\x11\xe0", "an .xls workbook, or one with a password", "save it as .xlsx or CSV"),
    (b"\x89HDF\r\n", "HDF5 in another format than BIOM", AS_CSV),
    (b"PAR1\x15", "Parquet", AS_CSV),
    (b"ARROW1\0", "an Arrow or Feather file", AS_CSV),
    (b"SQLite format 3", "an SQLite database", AS_CSV),
    (b"MATLAB ", "a MATLAB file", AS_CSV),
    (b"X\n\0\0\0", "an R object (.rds)", "write it with write.csv"),
    (b"RDX3\nX", "an R workspace (.RData)", "write the table with write.csv"),
    (b"\x80\x04\x95", "a Python pickle", "save it as CSV or .npy"),
    (b"\x80\x05\x95", "a Python pickle", "save it as CSV or .npy"),
    (b"BAM\x01", "BAM", AS_FASTA),
    (b"%PDF-", "PDF", AS_CSV),
    (b"BZh91AY", "compressed with bzip2", "unpack it first"),
    (b"\xfd7zXZ", "compressed with xz", "unpack it first"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it first"),
];

/// The start of the first line in lower case, the name, and what to do about it.
const TEXT: [(&str, &str, &str); 20] = [
    ("#nexus", "NEXUS", "export its trees as Newick, its sequences as FASTA or its matrix as CSV"),
    ("<?xml", "XML, such as phyloXML or NeXML", "export it as Newick, FASTA or CSV"),
    ("<phyloxml", "phyloXML", "export it as Newick"),
    ("<!doctype html", "a web page", "download the raw file"),
    ("<html", "a web page", "download the raw file"),
    ("version https://git-lfs", "a Git LFS pointer", "fetch the file with git lfs pull"),
    ("%%matrixmarket", "Matrix Market", "save it as CSV or .npy"),
    ("clustal ", "a Clustal alignment", AS_FASTA),
    ("muscle (3.", "a Clustal alignment", AS_FASTA),
    (">p1;", "PIR", AS_FASTA),
    ("# stockholm 1", "a Stockholm alignment", AS_FASTA),
    ("#mega", "a MEGA file", "export it as FASTA or CSV"),
    ("locus       ", "GenBank", AS_FASTA),
    ("##fileformat=vcf", "VCF", "export the genotypes as a table"),
    ("##gff-version", "GFF", AS_FASTA),
    ("@hd\tvn:", "SAM", AS_FASTA),
    ("@sq\tsn:", "SAM", AS_FASTA),
    ("@relation", "ARFF or .tsf", "use the .ts or .tsv form of the data"),
    (
        "#compressed format",
        "mothur's compressed count table",
        "write it out in full with count.seqs(count=FILE, compress=f)",
    ),
    ("eigvals\t", "an ordination of scikit-bio", "export its coordinates as CSV"),
];

fn not_read(name: &str, suggestion: &str) -> Error {
    invalid_data!("this is {name}, which is not read").or(suggestion)
}

pub(super) fn refuse_binary(head: &[u8]) -> Result<()> {
    match BINARY.iter().find(|(magic, ..)| head.starts_with(magic)) {
        Some((_, name, suggestion)) => Err(not_read(name, suggestion)),
        None => Ok(()),
    }
}

pub(super) fn refuse_text(head: &str) -> Result<()> {
    let lines = || head.lines().map(str::trim).filter(|line| !line.is_empty());
    // ARFF and .tsf start with comments.
    let firsts = lines().take(1).chain(lines().find(|line| !line.starts_with(['%', '#'])));
    let firsts: Vec<String> = firsts.map(str::to_lowercase).collect();
    let known = TEXT.iter().find(|(start, ..)| firsts.iter().any(|line| line.starts_with(start)));
    let error = match known {
        Some((_, name, suggestion)) => not_read(name, suggestion),
        None if is_json_list(head) => return Err(other_json()),
        None if is_phylip_alignment(lines()) => not_read("a PHYLIP alignment", AS_FASTA),
        None if head.starts_with("ID   ") && head.contains("\nAC   ") => {
            not_read("an EMBL or UniProt entry", AS_FASTA)
        }
        None => return Ok(()),
    };
    Err(error.or(settings::FORMAT.after("name its format with").then("if it is another")))
}

pub(super) fn other_json() -> Error {
    not_read("JSON in another format than BIOM", AS_CSV)
        .or(settings::FORMAT.after("name its format with").then("if it is another"))
}

fn start_without_blanks(head: &str) -> String {
    const CHARACTERS: usize = 200;
    head.chars().filter(|c| !c.is_whitespace()).take(CHARACTERS).collect()
}

/// Whether it starts with a brace and a quoted key.
pub(super) fn is_json_object(head: &str) -> bool {
    let start = start_without_blanks(head);
    let key = start.strip_prefix("{\"").and_then(|rest| rest.split_once('"'));
    key.is_some_and(|(_, rest)| rest.starts_with(':'))
}

/// A list of lists, objects, strings or numbers.
fn is_json_list(head: &str) -> bool {
    let start = start_without_blanks(head);
    let Some(entries) = start.strip_prefix('[') else { return false };
    // A Newick tree may start with a comment in brackets.
    let may_be_newick = entries.contains('(');
    let holds_numbers =
        entries.trim_end_matches(']').chars().all(|c| "0123456789.,-+eE".contains(c));
    let holds_other_values = entries.starts_with(['[', '{', '"']) && !may_be_newick;
    holds_numbers || holds_other_values
}

/// The numbers of sequences and of sites, and then two lines of a name with letters.
fn is_phylip_alignment<'a>(mut lines: impl Iterator<Item = &'a str>) -> bool {
    let first_line = lines.next().unwrap_or_default();
    let counts = Vec::from_iter(first_line.split_whitespace().map(str::parse::<u32>));
    let starts_with_counts = matches!(counts[..], [Ok(_), Ok(_)]);
    let is_letters =
        |word: &&str| word.chars().all(|c| c.is_ascii_alphabetic() || "-?.*".contains(c));
    let last_words = lines.take(2).filter_map(|line| line.split_whitespace().last());
    starts_with_counts && last_words.filter(is_letters).count() == 2
}
