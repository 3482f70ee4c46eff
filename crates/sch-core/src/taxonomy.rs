//! The lineages of features, as QIIME 2, SILVA, mothur and MetaPhlAn write them.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use sch_base::{Error, Result, SparseMatrix, invalid_data, invalid_parameter};

/// The ranks from the top. The first letter of each is its prefix, as in `p__Firmicutes`.
const RANKS: [&str; 7] = ["kingdom", "phylum", "class", "order", "family", "genus", "species"];
/// Words that stand in the place of a name.
const NO_NAMES: [&str; 6] =
    ["uncultured", "unclassified", "unassigned", "unidentified", "unknown", "metagenome"];
const UNCLASSIFIED: &str = "Unclassified";

/// A rank of a taxonomy. It parses from its name, such as `phylum`, or from its level, such as `2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rank(usize);

impl Rank {
    pub(crate) const TOP: Self = Self(0);

    fn of_prefix(prefix: &str) -> Option<Self> {
        match prefix.to_lowercase().as_str() {
            "d" | "sk" => Some(Self::TOP),
            // A strain.
            "t" => Some(Self(RANKS.len())),
            letter if letter.len() == 1 => {
                RANKS.iter().position(|rank| rank.starts_with(letter)).map(Self)
            }
            other => other.strip_prefix("d_")?.parse().ok().map(Self),
        }
    }

    /// The prefix of its names in a lineage, such as `p__`.
    pub fn prefix(self) -> String {
        RANKS.get(self.0).map_or(format!("D_{}__", self.0), |name| format!("{}__", &name[..1]))
    }
}

impl FromStr for Rank {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase();
        let name = if name == "domain" { RANKS[0] } else { &name };
        let by_level = || name.parse::<u8>().ok()?.checked_sub(1).map(usize::from);
        RANKS.iter().position(|rank| *rank == name).or_else(by_level).map(Self).ok_or_else(|| {
            invalid_parameter!("there is no rank {text:?}")
                .or(format!("choose from {}", RANKS.join(", ")))
                .or("give a level from 1")
        })
    }
}

impl fmt::Display for Rank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match RANKS.get(self.0) {
            Some(name) => f.write_str(name),
            None => write!(f, "{}", self.0 + 1),
        }
    }
}

/// The named ranks of a feature, from the top.
///
/// ```
/// use sch_core::Lineage;
///
/// let lineage = Lineage::new("k__Bacteria(100); p__Firmicutes(99); g__Blautia(87); s__");
/// assert_eq!(lineage.taxon().as_deref(), Some("Blautia"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lineage<'a> {
    /// Each with its level from 0.
    names: Vec<(usize, &'a str)>,
}

impl<'a> Lineage<'a> {
    /// Reads names between `;` or `|`. A prefix gives the rank of a name, and else its position does. Confidences in
    /// parentheses are left out, as are stand-ins such as `uncultured`.
    pub fn new(text: &'a str) -> Self {
        let mut names = Vec::new();
        for (position, part) in text.split([';', '|']).map(str::trim).enumerate() {
            let (prefix, name) = part.split_once("__").unwrap_or(("", part));
            let name = without_confidence(name).trim_matches('"');
            if is_name(name) {
                names.push((Rank::of_prefix(prefix).map_or(position, |rank| rank.0), name));
            }
        }
        Self { names }
    }

    /// The lowest name. A species gets its genus.
    pub fn taxon(&self) -> Option<String> {
        match self.names[..] {
            [.., (_, genus), (_, species)] if species.starts_with(char::is_lowercase) => {
                Some(format!("{genus} {species}"))
            }
            [.., (_, name)] => Some(name.to_owned()),
            [] => None,
        }
    }

    fn down_to(mut self, rank: Rank) -> Self {
        self.names.retain(|(level, _)| *level <= rank.0);
        self
    }

    fn reaches(&self, rank: Rank) -> bool {
        self.names.last().is_some_and(|(level, _)| *level == rank.0)
    }
}

impl fmt::Display for Lineage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.names.iter().map(|&(level, name)| Rank(level).prefix() + name);
        f.write_str(&Vec::from_iter(parts).join(";"))
    }
}

fn without_confidence(name: &str) -> &str {
    let split = name.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
    split.filter(|(_, number)| is_number(number)).map_or(name, |(name, _)| name.trim_end())
}

fn is_number(text: &str) -> bool {
    text.parse().is_ok_and(f64::is_finite)
}

fn is_name(text: &str) -> bool {
    let lower = text.to_lowercase();
    !["", "na"].contains(&lower.as_str())
        && !is_number(text)
        && !NO_NAMES.iter().any(|word| lower.contains(word))
}

/// The features of a table, gathered by their taxon at one rank. Those without a name there stay apart by their last
/// named rank, as `Unclassified Clostridiales`.
///
/// ```
/// use sch_core::{Matrix, SparseMatrix, Taxa};
///
/// let lineages = ["Bacteria;Firmicutes;Bacilli", "Bacteria", "Bacteria;Firmicutes;Clostridia"];
/// let phyla = Taxa::new(&lineages, "phylum".parse()?)?;
/// assert_eq!(phyla.names(), ["Firmicutes", "Unclassified Bacteria"]);
/// let counts = SparseMatrix::from_dense(&Matrix::from_rows(&[[1.0, 2.0, 4.0]])?)?;
/// assert_eq!(phyla.sum(&counts)?.values(), [5.0, 2.0]);
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Taxa {
    of_feature: Vec<u32>,
    names: Vec<String>,
    lineages: Vec<String>,
}

impl Taxa {
    /// From the lineage of each feature. The taxa are in the order of their first features.
    ///
    /// # Errors
    /// If no feature has a name at that rank.
    pub fn new(lineages: &[impl AsRef<str>], rank: Rank) -> Result<Self> {
        let mut taxa = Vec::new();
        let mut positions = HashMap::new();
        let mut of_feature = Vec::new();
        for text in lineages {
            let lineage = Lineage::new(text.as_ref()).down_to(rank);
            of_feature.push(*positions.entry(lineage).or_insert_with_key(|lineage| {
                taxa.push(lineage.clone());
                taxa.len() as u32 - 1
            }));
        }
        if !taxa.iter().any(|taxon| taxon.reaches(rank)) {
            return Err(invalid_data!("no feature has a name at the rank {rank}")
                .or("choose a higher rank"));
        }
        let short_name = |taxon: &Lineage<'_>| match taxon.taxon() {
            Some(name) if taxon.reaches(rank) => name,
            Some(name) => format!("{UNCLASSIFIED} {name}"),
            None => UNCLASSIFIED.to_owned(),
        };
        let mut names = Vec::from_iter(taxa.iter().map(short_name));
        let lineages = Vec::from_iter(taxa.iter().map(Lineage::to_string));
        let parent = |taxon: &Lineage<'_>| {
            taxon.names.iter().rev().nth(1).map_or("", |(_, name)| name).to_owned()
        };
        tell_apart(&mut names, |position| parent(&taxa[position]));
        tell_apart(&mut names, |position| lineages[position].clone());
        Ok(Self { of_feature, names, lineages })
    }

    /// The name of each. Namesakes have the next higher name added.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The lineage of each, down to the rank.
    pub fn lineages(&self) -> &[String] {
        &self.lineages
    }

    /// The table with a column for each taxon, which is the sum of its features.
    ///
    /// # Errors
    /// If the table does not have a column for each lineage.
    pub fn sum(&self, table: &SparseMatrix) -> Result<SparseMatrix> {
        let (rows, features) = table.shape();
        if features != self.of_feature.len() {
            let known = self.of_feature.len();
            return Err(invalid_data!("there are lineages for {known} of {features} features")
                .or("give tables with the same features"));
        }
        let mut sums = SparseMatrix::without_rows(self.names.len())?;
        for i in 0..rows {
            let mut cells =
                Vec::from_iter(table.cells(i).map(|(k, x)| (self.of_feature[k as usize], x)));
            cells.sort_by_key(|(taxon, _)| *taxon);
            let of_taxa = cells.chunk_by(|a, b| a.0 == b.0);
            sums.push_row(of_taxa.map(|cells| (cells[0].0, cells.iter().map(|(_, x)| x).sum())))?;
        }
        Ok(sums)
    }
}

/// Adds a remark to each name that occurs more than once.
fn tell_apart(names: &mut [String], remark: impl Fn(usize) -> String) {
    let mut uses = HashMap::<String, usize>::new();
    for name in &*names {
        *uses.entry(name.clone()).or_default() += 1;
    }
    for (position, name) in names.iter_mut().enumerate().filter(|(_, name)| uses[*name] > 1) {
        *name = format!("{name} ({})", remark(position));
    }
}
