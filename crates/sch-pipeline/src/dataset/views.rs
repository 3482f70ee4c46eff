//! Joining several views of the same objects.

use sch_base::text::counted;
use sch_base::{Context, Result, invalid_data};

use super::description::Description;
use super::objects::{Dataset, Objects};

impl Dataset {
    /// These objects with one more view. `positions` says where each of them is in that, if it is there.
    ///
    /// Labels and other columns that only the view has describe the objects too.
    ///
    /// # Errors
    /// If the view lacks an object.
    pub fn with_view(self, view: Self, positions: &[Option<usize>], cx: &Context) -> Result<Self> {
        if view.views().len() > 1 {
            return Err(
                invalid_data!("a view cannot have views of its own").or("add them one by one")
            );
        }
        let ids = &self.description.ids;
        let missing = Vec::from_iter((0..ids.len()).filter(|&i| positions[i].is_none()));
        if let Some(&first) = missing.first() {
            let count = counted(missing.len(), "object", "objects");
            let name = &self.description.name;
            let error = invalid_data!("it lacks {count} of {name}, starting with {:?}", ids[first]);
            return Err(error
                .or("give every object in each view, under one id")
                .within(&view.description.name));
        }
        let positions = Vec::from_iter(positions.iter().flatten().copied());
        let is_in_order = positions.iter().copied().eq(0..view.objects.count());
        let mut view = if is_in_order { view } else { view.select(&positions, cx)? };
        view.description.ids = ids.clone();

        let mut description = self.description.clone().without_features();
        description.add_what_is_known(&view.description);
        let mut views = match self.objects {
            Objects::Views(views) => views,
            _ => vec![self],
        };
        views.push(view);
        Ok(Self { description, objects: Objects::Views(views) })
    }
}

impl Description {
    fn without_features(self) -> Self {
        Self {
            features: None,
            levels: Vec::new(),
            taxonomy: None,
            has_masses: false,
            empty: Vec::new(),
            ..self
        }
    }

    fn add_what_is_known(&mut self, view: &Self) {
        self.name = format!("{} with {}", self.name, view.name);
        self.format = format!("{}; {}", self.format, view.format);
        self.contents = format!("{}; and {}", self.contents, view.contents);
        self.notices.extend_from_slice(&view.notices);
        self.labels = self.labels.take().or(view.labels.clone());
        self.columns_at_hand.extend_from_slice(&view.columns_at_hand);
        for column in &view.columns {
            if self.columns.iter().all(|known| known.name != column.name) {
                self.columns.push(column.clone());
            }
        }
        for (name, values) in &view.numbers {
            if self.numbers.iter().all(|(known, _)| known != name) {
                self.numbers.push((name.clone(), values.clone()));
            }
        }
    }
}
