//! What the header of a column suggests. These are hints, which content and metadata overrule.

/// Headers of a column of ids, as [`plain`] writes them. `Unnamed: 0` is pandas's name for an index.
const ID_WORDS: [&str; 8] =
    ["id", "name", "sample", "sampleid", "samplename", "otuid", "featureid", "unnamed:0"];
/// Numbers under these words are ids. Under the next ones they may be counts, as of the species of a site.
const OBJECT_WORDS: [&str; 10] =
    ["site", "plot", "station", "subject", "patient", "sample", "index", "row", "no.", "otu"];
const FEATURE_WORDS: [&str; 11] = [
    "asv", "taxon", "taxa", "taxonomy", "clade", "species", "genus", "family", "feature", "gene",
    "variable",
];
const AXIS_WORDS: [&str; 9] =
    ["time", "date", "year", "month", "day", "hour", "wavelength", "wavenumber", "frequency"];
const ENVIRONMENT_WORDS: [&str; 8] =
    ["elevation", "elev", "altitude", "depth", "latitude", "longitude", "ph", "salinity"];

/// Whether it is a number with a zero in front, such as `007`. No program pads a measurement.
pub(super) fn has_leading_zero(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..])
}

/// In lower case, with no leading `#` and no spacing.
fn plain(name: &str) -> String {
    name.trim_start_matches('#').replace([' ', '-', '_'], "").to_lowercase()
}

/// Whether a header such as `id`, `Sample ID` or `#SampleID` announces ids.
pub(super) fn announces_ids(name: &str) -> bool {
    ID_WORDS.contains(&plain(name).as_str())
}

/// Whether it names the ids of anything, as `PassengerId` and `plot_id` do, and `acid` does not.
pub(super) fn ends_in_id(name: &str) -> bool {
    matches!(
        name.as_bytes(),
        [.., b'a'..=b'z', b'I', b'd' | b'D']
            | [.., b'_' | b' ' | b'.' | b'-', b'i' | b'I', b'd' | b'D']
    )
}

/// Whether a header such as `Sites` or `plot_id` says that its cells name the objects.
pub(super) fn names_the_objects(name: &str) -> bool {
    ends_in_id(name) || is_among(name, &OBJECT_WORDS)
}

/// Whether a header such as `Sites` or `gene_name` says what the rows are.
pub(super) fn names_the_rows(name: &str) -> bool {
    names_the_objects(name) || is_among(name, &FEATURE_WORDS)
}

/// Whether it is what programs call the OTUs and other features of a table of counts.
pub fn names_taxa(name: &str) -> bool {
    is_among(name, &["otu", "zotu", "asv"]) || plain(name) == "featureid"
}

/// Whether it is one of the words, alone or with an ending, as in `Sites`, `site_name` and `Site No.`.
fn is_among(name: &str, words: &[&str]) -> bool {
    let letters = plain(name);
    let mut endings = words.iter().filter_map(|word| letters.strip_prefix(word));
    endings.any(|end| ["", "s", "id", "name", "no", "no.", "number"].contains(&end))
}

/// Whether the rows are steps along something, such as time.
pub(super) fn names_an_axis(name: &str) -> bool {
    AXIS_WORDS.contains(&plain(name).as_str())
}

/// Whether a header such as `Elevation` or `depth (m)` describes a site.
pub fn names_the_environment(name: &str) -> bool {
    let first_word = name.split(|letter: char| !letter.is_alphanumeric()).next().unwrap_or(name);
    ENVIRONMENT_WORDS.contains(&first_word.to_lowercase().as_str())
}

pub(super) fn names_labels(name: &str) -> bool {
    name.eq_ignore_ascii_case("label") || name.eq_ignore_ascii_case("class")
}

/// Whether a header could make its column anything other than a feature.
pub(super) fn suggests_a_role(name: &str) -> bool {
    may_name_no_feature(name) || names_the_rows(name) || names_an_axis(name)
}

/// Whether a column of numbers under this header may hold the ids or the groups of a file.
pub fn may_name_no_feature(name: &str) -> bool {
    announces_ids(name) || names_the_objects(name) || names_labels(name)
}

/// Where `label`, `Group` and `numOtus` start in the header of mothur's shared file. R puts its row
/// names in front.
pub(super) fn start_of_shared<'a>(names: impl Iterator<Item = &'a str>) -> Option<usize> {
    let names: Vec<String> = names.take(5).map(str::to_lowercase).collect();
    let start = usize::from(names.first()?.is_empty());
    let [label, group, count, _, ..] = &names[start..] else { return None };
    (label == "label" && group == "group" && count.starts_with("num")).then_some(start)
}
