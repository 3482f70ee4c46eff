//! What the header of a column gives away.

const ID_WORDS: [&str; 8] =
    ["id", "name", "sample", "sampleid", "samplename", "otuid", "featureid", "unnamed:0"];
const CORNER_WORDS: [&str; 21] = [
    "otu", "asv", "taxon", "taxa", "taxonomy", "clade", "species", "genus", "family", "feature",
    "gene", "variable", "site", "plot", "station", "subject", "patient", "sample", "index", "row",
    "no.",
];
const AXIS_WORDS: [&str; 9] =
    ["time", "date", "year", "month", "day", "hour", "wavelength", "wavenumber", "frequency"];

fn plain(bytes: &[u8]) -> Vec<u8> {
    let letters = bytes.strip_prefix(b"#").unwrap_or(bytes).iter().filter(|b| !b" -_".contains(b));
    letters.map(u8::to_ascii_lowercase).collect()
}

fn is_among(words: &[&str], bytes: &[u8]) -> bool {
    let letters = plain(bytes);
    words.iter().any(|word| word.as_bytes() == letters)
}

/// Whether a header such as `id`, `Sample ID` or `#SampleID` announces ids.
pub(crate) fn is_id_word(bytes: &[u8]) -> bool {
    is_among(&ID_WORDS, bytes)
}

/// Whether it names the ids of anything, as `PassengerId` and `plot_id` do, and `acid` does not.
pub(crate) fn ends_in_id(bytes: &[u8]) -> bool {
    match bytes {
        [.., before, b'I', b'd' | b'D'] if before.is_ascii_lowercase() => true,
        [.., b'_' | b' ' | b'.' | b'-', b'i' | b'I', b'd' | b'D'] => true,
        _ => false,
    }
}

/// Whether a header such as `OTU`, `Sites` or `gene_name` says what the rows are.
pub(crate) fn is_corner_word(bytes: &[u8]) -> bool {
    let letters = plain(bytes);
    let mut endings = CORNER_WORDS.iter().filter_map(|word| letters.strip_prefix(word.as_bytes()));
    ends_in_id(bytes)
        || endings.any(|ending| {
            matches!(ending, b"" | b"s" | b"id" | b"name" | b"no" | b"no." | b"number")
        })
}

/// Whether the rows are steps along something, such as time.
pub(crate) fn is_axis_word(bytes: &[u8]) -> bool {
    is_among(&AXIS_WORDS, bytes)
}
