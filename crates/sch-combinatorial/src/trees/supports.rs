//! Support values, which programs for phylogenies write where Newick has the name of an inner node.

/// Whether it is a finite number, or several joined by `/`, of which some may be left out.
pub(super) fn is_plain_support(label: &str) -> bool {
    let mut parts = label.split('/').filter(|part| !part.is_empty()).peekable();
    parts.peek().is_some() && parts.all(|part| part.parse().is_ok_and(f64::is_finite))
}

/// The name in the label of a phylogeny's inner node. GTDB writes `100.0:g__Bacillus`.
pub(super) fn without_support(label: &str) -> &str {
    if is_annotation(label) {
        return "";
    }
    match label.split_once(':') {
        Some((support, name)) if is_plain_support(support) => name.trim(),
        _ => label,
    }
}

/// Whether it holds numbers and no word, as `95%` and `0.9|*` do, or values with their keys, as
/// ASTRAL's `[q1=0.6;pp1=0.9]` does.
fn is_annotation(label: &str) -> bool {
    let mut words = label.split(|c: char| !c.is_alphanumeric() && !".-+".contains(c));
    let is_name = |word: &str| word.contains(char::is_alphabetic) && word.parse::<f64>().is_err();
    label.contains('=') || !words.any(|word| is_name(word) && word != "NA")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn supports_go_and_names_stay() {
        for support in ["95", "1e-3", "80.5/97", "95%", "0.9|*", "NA/70", "[q1=0.6;pp1=0.9]", ""] {
            assert_eq!(without_support(support), "", "{support}");
        }
        for name in ["Aves", "Node12", "clade 3", "12S", "g__Bacillus"] {
            assert_eq!(without_support(name), name);
        }
        assert_eq!(without_support("100.0:g__Bacillus"), "g__Bacillus");
    }
}
