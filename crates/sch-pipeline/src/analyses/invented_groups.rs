//! Refusing a measure that is fitted to the labels, where the fit would invent the groups.
//!
//! Whitening by the covariance within groups gives every direction the same spread, except those in which the
//! groups' means differ. A map then leads with those, which are Fisher's discriminant axes, and clusters follow
//! them. Among many features there is always a direction in which the means differ by chance.
//!
//! For n objects in g groups with p features of pure noise, the share of the first axis's variance that lies
//! between the groups reaches about (√(a(1 − b)) + √(b(1 − a)))², where a = p/(n − 1) and b = (g − 1)/(n − 1).
//! That is the upper edge of Wachter's (1980) law for canonical correlations. Each later axis has one feature,
//! one group and one object fewer. An axis is accepted if that share is small, or if its own is far greater.

use sch_base::text::{counted, percent};
use sch_base::vectors::{add_scaled, mean_row};
use sch_base::{Error, Matrix, Result, invalid_data, invalid_parameter};
use sch_core::internal::linalg::{View, product, symmetric_eigen};

use crate::measures::Measure;
use crate::settings;
use crate::space::{Recipe, Space};

/// Two equal groups with this share of an axis lie about one deviation apart, and still look like one cloud.
const HARMLESS_SHARE: f64 = 0.25;
/// A small group has a small share even if it lies far out. This is how far it may, in deviations.
const HARMLESS_OFFSET: f64 = 2.0;
/// An axis is real if its ratio of variances is this many times that of noise, which doubles the separation.
const BEYOND_CHANCE: f64 = 4.0;

/// Refuses such a measure for a test, whose shuffles would not fit it again.
pub(super) fn refuse_in_test(recipe: &Recipe) -> Result<()> {
    let Some(measure) =
        recipe.measures().find(|measure| measure.uses_labels() || measure.learns_weights())
    else {
        return Ok(());
    };
    let error = invalid_parameter!(
        "{measure} is fitted to the groups, so a test would find them even in pure noise"
    );
    if measure.learns_weights() {
        let from_others =
            settings::MEASURE.to("learned:weights=FILE").then("with weights from other objects");
        return Err(error.or(settings::MEASURE.to("standardised")).or(from_others));
    }
    Err(error.or(settings::MEASURE.to(measure.descriptor.name)))
}

/// Refuses distances among the fitted objects, if chance alone could set their groups apart.
pub(super) fn refuse_if_invented(space: &Space) -> Result<()> {
    let measure = space.measure.as_ref().filter(|measure| measure.uses_labels());
    let Some((measure, labels)) = measure.zip(space.description.labels.as_ref()) else {
        return Ok(());
    };
    let Some(whitened) = space.base.source().coordinates() else {
        let error = invalid_parameter!(
            "{measure} is fitted to the groups in each draw, so the mean over draws may invent them"
        );
        return Err(error.or("take one draw").or(settings::MEASURE.to(measure.descriptor.name)));
    };
    let (names, groups) = labels.groups();
    let mut sizes = vec![0; names.len()];
    for &group in &groups {
        sizes[group] += 1;
    }
    let shape = Shape {
        objects: whitened.rows(),
        features: whitened.columns(),
        groups: sizes.len(),
        smallest_group: sizes.iter().copied().min().unwrap_or(0),
    };
    if shape.groups < 2 || shape.is_harmless() {
        return Ok(());
    }
    let ratios = variance_ratios(whitened, &groups, &sizes)?;
    for (axis, ratio) in ratios.into_iter().enumerate().take(shape.features.min(shape.groups - 1)) {
        let rest = shape.after(axis);
        if rest.is_harmless() {
            break;
        }
        let share = rest.chance_share();
        if ratio * (1.0 - share) < BEYOND_CHANCE * share {
            return Err(shape.refusal(measure));
        }
    }
    Ok(())
}

/// All that the separation of groups in pure noise depends on.
#[derive(Clone, Copy)]
struct Shape {
    objects: usize,
    features: usize,
    groups: usize,
    smallest_group: usize,
}

impl Shape {
    /// What is left once so many axes are taken for real.
    fn after(self, axes: usize) -> Self {
        Self {
            objects: self.objects - axes,
            features: self.features - axes,
            groups: self.groups - axes,
            ..self
        }
    }

    fn chance_share(self) -> f64 {
        let a = self.features as f64 / (self.objects - 1) as f64;
        let b = (self.groups - 1) as f64 / (self.objects - 1) as f64;
        ((a * (1.0 - b)).sqrt() + (b * (1.0 - a)).sqrt()).powi(2).min(1.0)
    }

    /// The squared distance of the smallest group's mean from the origin, beyond what any plane would show.
    fn chance_offset(self) -> f64 {
        self.features.saturating_sub(2) as f64 / self.smallest_group as f64
    }

    fn is_harmless(self) -> bool {
        // A single feature leaves the fit no direction to choose.
        if self.features == 1 {
            return true;
        }
        self.chance_share() <= HARMLESS_SHARE && self.chance_offset() <= HARMLESS_OFFSET.powi(2)
    }

    fn refusal(self, measure: &Measure) -> Error {
        let Self { objects, groups, smallest_group, .. } = self;
        let features = counted(self.features, "feature", "features");
        let effect = match self.chance_share() {
            share if share > HARMLESS_SHARE => {
                format!("give the groups up to {} of an axis's variance", percent(share))
            }
            _ => format!("set the group of {smallest_group} far apart"),
        };
        let error = invalid_data!(
            "{measure} would invent groups: fitted to {objects} objects in {groups} groups with \
             {features}, it would {effect} even in pure noise"
        );
        error
            .or(settings::MEASURE.to("standardised"))
            .or("take fewer features")
            .or(settings::CLASSIFY.after("see how well the groups differ with"))
    }
}

/// For each discriminant axis, the sum of squares between the groups over that within, the largest first.
fn variance_ratios(whitened: &Matrix, groups: &[usize], sizes: &[usize]) -> Result<Vec<f64>> {
    let n = whitened.rows();
    let centre = mean_row(whitened, |_| 1.0 / n as f64);
    // On any axis of the whitened points, the sum of squares within the groups is n − g.
    let within = (n - sizes.len()) as f64;
    let mut offsets = Matrix::zeros(sizes.len(), whitened.columns())?;
    for (point, &group) in whitened.iter_rows().zip(groups) {
        let weight = (sizes[group] as f64 * within).sqrt().recip();
        add_scaled(offsets.row_mut(group), weight, point);
        add_scaled(offsets.row_mut(group), -weight, &centre);
    }
    let between = product(View::of(&offsets).t(), View::of(&offsets), None)?;
    Ok(symmetric_eigen(between, None)?.values)
}
