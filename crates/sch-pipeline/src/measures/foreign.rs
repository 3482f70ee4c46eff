//! The distances that a user's function gives.

use sch_base::text::Exact;
use sch_base::{Context, Cross, Guarantee, Pairwise, Result, Tile, invalid_data};

use super::rows::Rows;
use crate::dataset::{Foreign, Item, Objects, evenly};

/// A call into another language takes about as long as this many operations, so its results are worth storing.
const WORK_OF_A_CALL: f64 = 2e4;
/// The objects on whose pairs a function is tried, before it is trusted to be a distance.
const PROBES: usize = 4;
/// What rounding can leave of 0, or of the difference between two orders, as a share of a distance.
const ROUNDING: f64 = 1e-6;
/// A negative number of up to this size is a 0 that was rounded, as `1 − cos` may be.
const NEGLIGIBLE: f64 = 1e-12;

/// From some items, or else from the fitted ones, to the fitted ones.
pub(super) struct Called {
    fitted: Foreign,
    queries: Option<Vec<Item>>,
}

impl Called {
    /// Refuses a function that is not symmetric, or not 0 for an object and itself, as a similarity is not.
    pub fn new(fitted: Foreign) -> Result<Self> {
        let called = Self { fitted, queries: None };
        let probes = evenly(called.fitted.items.len(), PROBES);
        let pairs =
            Vec::from_iter(probes.iter().flat_map(|&i| probes.iter().map(move |&j| (i, j))));
        let mut found = Vec::new();
        // A fault between two objects says more than one between an object and itself.
        for &(i, j) in
            pairs.iter().filter(|(i, j)| i != j).chain(pairs.iter().filter(|(i, j)| i == j))
        {
            found.push(((i, j), called.distances(i, j..j + 1)?[0]));
        }
        let largest = found.iter().map(|(_, distance)| *distance).fold(0.0, f64::max);
        for &((i, j), distance) in &found {
            if i == j && distance > ROUNDING * largest && largest > NEGLIGIBLE.sqrt() {
                let error = invalid_data!("the measure puts it at {} from itself", Exact(distance));
                return Err(error.or("give a distance, which is 0 there").at_object(i));
            }
            let is_unlike = |(pair, other): &&((usize, usize), f64)| {
                *pair == (j, i) && (distance - other).abs() > ROUNDING * largest
            };
            if let Some((_, other)) = found.iter().find(is_unlike) {
                let error = invalid_data!(
                    "the measure gives {}, but {} in the other order",
                    Exact(distance),
                    Exact(*other)
                );
                return Err(error.or("make it symmetric, as by the mean of both").at_pair(i, j));
            }
        }
        Ok(called)
    }

    fn distances(&self, row: usize, columns: std::ops::Range<usize>) -> Result<Vec<f64>> {
        let Foreign { items, function } = &self.fitted;
        let one = &self.queries.as_ref().unwrap_or(items)[row];
        let mut distances = Vec::with_capacity(columns.len());
        if let Err(error) = function.compare(one, &items[columns.clone()], &mut distances) {
            return Err(error.at_pair(row, columns.start + distances.len()));
        }
        let is_no_distance = |distance: &f64| !(-NEGLIGIBLE..f64::INFINITY).contains(distance);
        if let Some(k) = distances.iter().position(is_no_distance) {
            let error = invalid_data!("the measure gives {}", Exact(distances[k]));
            return Err(error.or("return a finite number from 0").at_pair(row, columns.start + k));
        }
        Ok(distances)
    }
}

impl Cross for Called {
    fn shape(&self) -> (usize, usize) {
        let items = &self.fitted.items;
        (self.queries.as_ref().unwrap_or(items).len(), items.len())
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        let columns = tile.columns();
        for (row, entries) in tile.rows_mut() {
            cx.checkpoint()?;
            for (entry, distance) in entries.iter_mut().zip(self.distances(row, columns.clone())?) {
                *entry = distance.max(0.0).powi(2);
            }
            if self.queries.is_none() && columns.contains(&row) {
                entries[row - columns.start] = 0.0;
            }
        }
        Ok(())
    }

    fn work_per_entry(&self) -> f64 {
        WORK_OF_A_CALL
    }
}

impl Pairwise for Called {
    fn guarantee(&self) -> Guarantee {
        Guarantee::Unknown
    }
}

impl Rows for Called {
    fn distances_from(&self, queries: Objects, _: &Context) -> Result<Box<dyn Cross + '_>> {
        let Objects::Foreign(queries) = queries else {
            return Err(queries.mismatch("objects for its function"));
        };
        Ok(Box::new(Self { fitted: self.fitted.clone(), queries: Some(queries.items) }))
    }
}
