//! What a spec leaves to the data, or to a file.

use sch_base::invalid_data;
use sch_base::text::Exact;
use sch_combinatorial::Gak;
use sch_core::{Context, Matrix, Result};
use sch_io::Origin;
use serde::{Deserialize, Serialize};

use super::CostMeasure;
use crate::objects::Objects;
use crate::{Dataset, Description, InputKind, Reading};

/// The contents of the files that a spec names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attachments {
    /// A scoring matrix in the NCBI's format.
    pub scoring: Option<String>,
    /// Ground costs, in the order of the bins.
    pub ground: Option<Matrix>,
}

impl CostMeasure {
    /// The measure with its files read and its bandwidth fitted, unless they are already.
    pub(crate) fn resolved(
        &self,
        objects: &Objects,
        about: &Description,
        cx: &Context,
    ) -> Result<Self> {
        let mut resolved = self.clone();
        if self.lacks_sigma()? {
            resolved.fitted_sigma = Some(Gak::fitted(objects.as_matrices()?)?.sigma());
        }
        if let Some(file) = self.unread_scoring() {
            let text = sch_io::read_text(&Origin::Path(file.into()), cx);
            resolved.attachments.scoring = Some(text.map_err(|error| error.within(file))?);
        }
        if let Some(file) = self.unread_ground() {
            resolved.attachments.ground = Some(read_ground(file, about, cx)?);
        }
        Ok(resolved)
    }

    /// Whether it needs no file.
    pub(crate) fn is_self_contained(&self) -> bool {
        self.unread_scoring().or(self.unread_ground()).is_none()
    }

    /// The same measure, with a fitted bandwidth as if it had been given.
    pub(crate) fn written_out(&self) -> Self {
        let mut written = self.clone();
        if let Some(sigma) = written.fitted_sigma.take() {
            written.given.retain(|(key, _)| *key != "sigma");
            written.given.insert(0, ("sigma", Exact(sigma).to_string()));
        }
        written
    }

    fn lacks_sigma(&self) -> Result<bool> {
        Ok(self.name == "gak" && self.number("sigma")?.or(self.fitted_sigma).is_none())
    }

    fn unread_scoring(&self) -> Option<&str> {
        self.text("matrix").filter(|name| {
            self.attachments.scoring.is_none() && !name.eq_ignore_ascii_case("blosum62")
        })
    }

    fn unread_ground(&self) -> Option<&str> {
        let is_file = |name: &&str| self.name != "assignment" && !["line", "grid"].contains(name);
        self.text("ground").filter(is_file).filter(|_| self.attachments.ground.is_none())
    }
}

/// Bins go by name if the file has their names, and else by position.
fn read_ground(file: &str, about: &Description, cx: &Context) -> Result<Matrix> {
    let reading = Reading { kind: Some(InputKind::Distances), ..Reading::default() };
    let Dataset { description, objects } = Dataset::load(file, &reading, cx)?;
    let ground = objects.into_distances()?.distances(cx)?.into_owned().into_distances();
    let names = about.features.as_deref().unwrap_or_default();
    let places: Vec<usize> =
        names.iter().filter_map(|name| description.ids.iter().position(|id| id == name)).collect();
    match (places.len(), names.len()) {
        (0, _) => Ok(ground),
        (found, bins) if found == bins => {
            Ok(Matrix::from_fn(bins, bins, |i, j| ground[(places[i], places[j])]))
        }
        (found, bins) => Err(invalid_data!(
            "{file} names only {found} of the {bins} bins; name all of them, or none"
        )),
    }
}
