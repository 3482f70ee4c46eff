//! A further view of the objects, as a user names it.

use std::path::Path;
use std::str::FromStr;

use sch_base::{Error, Result};
use sch_io::formats::Expected;

/// The file of a view, and what its measure needs of it.
#[derive(Clone, Debug, Default)]
pub struct Also {
    /// The input.
    pub file: String,
    /// The kind of object that its measure compares.
    pub expected: Expected,
    /// Whether columns of text are features, and cells may be missing.
    pub takes_text: bool,
}

impl Also {
    /// Views whose kinds of object follow from other views.
    pub fn of_files(files: &[String]) -> Vec<Self> {
        files.iter().map(|file| Self { file: file.clone(), ..Self::default() }).collect()
    }

    /// Splits `FILE[:MEASURE]` after the first part that is an input. Both a name and a spec may have colons.
    ///
    /// # Errors
    /// If what follows is no measure.
    pub fn split<M: FromStr<Err = Error>>(text: &str) -> Result<(String, Option<M>)> {
        let is_input =
            |name: &str| name == "-" || name.starts_with("example:") || Path::new(name).is_file();
        let mut colons = text.match_indices(':').map(|(place, _)| place);
        let colon = colons.clone().find(|&place| is_input(&text[..place]));
        // A file that is not there should be blamed by its own name.
        let colon = colon.or_else(|| colons.find(|&place| text[place + 1..].parse::<M>().is_ok()));
        match colon.filter(|_| !Path::new(text).exists()) {
            Some(place) => Ok((text[..place].to_owned(), Some(text[place + 1..].parse()?))),
            None => Ok((text.to_owned(), None)),
        }
    }
}
