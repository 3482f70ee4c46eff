//! The ids of objects, which are written out only when they are read if they are just positions.

use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use sch_base::buffers::Footprint;

/// The numbers that a short text takes in memory, with its place in the list.
const TEXT_SIZE: usize = 7;

/// A list of ids. Cloning does not copy it.
///
/// Writing out a million numbers takes longer than some analyses of as many objects, and an array from Python
/// seldom needs them.
#[derive(Clone, Debug, Default)]
pub struct Ids {
    numbers: Range<usize>,
    texts: Arc<OnceLock<Vec<String>>>,
}

impl Ids {
    /// These numbers, as ids.
    pub fn numbered(numbers: Range<usize>) -> Self {
        Self { numbers, texts: Arc::default() }
    }

    /// The texts, which are copied only if a clone shares them.
    pub fn into_vec(self) -> Vec<String> {
        let texts = Arc::unwrap_or_clone(self.texts).into_inner();
        texts.unwrap_or_else(|| written_out(self.numbers))
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }
}

impl Deref for Ids {
    type Target = [String];

    fn deref(&self) -> &[String] {
        self.texts.get_or_init(|| written_out(self.numbers.clone()))
    }
}

fn written_out(numbers: Range<usize>) -> Vec<String> {
    numbers.map(|number| number.to_string()).collect()
}

/// Numbers count as if they had been written out, since they may be at any time.
impl Footprint for Ids {
    fn footprint(&self) -> f64 {
        let letters: usize =
            self.texts.get().into_iter().flatten().map(|text| text.len() / 8).sum();
        (TEXT_SIZE * self.len() + letters) as f64
    }
}

impl From<Vec<String>> for Ids {
    fn from(texts: Vec<String>) -> Self {
        Self { numbers: 0..texts.len(), texts: Arc::new(texts.into()) }
    }
}

impl FromIterator<String> for Ids {
    fn from_iter<I: IntoIterator<Item = String>>(texts: I) -> Self {
        Vec::from_iter(texts).into()
    }
}
