//! The effects of a contrast with their intervals: on the features that it drives most clearly, or along a series.

use sch_base::Result;
use sch_classify::{Effect, Effects};

use super::keys::{Levels, MOST_COLOURS};
use super::palette::{BLUE, GREY, Palette, VERMILION};
use super::parts::{Chart, Layer, Legend, Look, Scale};
use crate::analyses::drivers::{DriversOutcome, FALSE_DISCOVERY_RATE, Feature};

/// The features that a chart shows, unless another number is asked for.
pub const TOP: usize = 15;

/// A chart for each contrast or, for series, for each contrast and channel.
///
/// # Errors
/// If the palette names levels that no factor has.
pub fn charts(outcome: &DriversOutcome, palette: &Palette, top: usize) -> Result<Vec<Chart>> {
    let mut charts = Vec::new();
    let mut palette_fits = Vec::new();
    for (contrast, effects) in &outcome.contrasts {
        let sides = Sides::of(effects, outcome, palette, &mut palette_fits)?;
        let term = effects.contrast().term();
        let title =
            if contrast.contains(term) { contrast.clone() } else { format!("{term}: {contrast}") };
        let quantity = if outcome.is_compositional { "Log2 fold change" } else { "Effect" };
        let all = Vec::from_iter(outcome.features.iter().zip(effects.of_features()));
        if all[0].0.time.is_none() {
            charts.push(Chart { title, ..of_features(all, &sides, quantity, top) });
            continue;
        }
        for channel in all
            .iter()
            .filter(|(feature, _)| feature.time == Some(0))
            .map(|(feature, _)| feature.channel)
        {
            let times = Vec::from_iter(
                all.iter()
                    .filter(|(feature, _)| feature.channel == channel)
                    .map(|(_, effect)| *effect),
            );
            let title =
                channel.map_or(title.clone(), |channel| format!("{title}, channel {channel}"));
            charts.push(Chart { title, ..of_times(&times, &sides, quantity) });
        }
    }
    // The palette need suit only one of the factors.
    if !palette_fits.iter().any(Result::is_ok) {
        palette_fits.into_iter().next().transpose()?;
    }
    Ok(charts)
}

/// The colours and the names of an effect below 0, and of one above.
struct Sides([(String, String); 2]);

impl Sides {
    fn of(
        effects: &Effects,
        outcome: &DriversOutcome,
        palette: &Palette,
        palette_fits: &mut Vec<Result<()>>,
    ) -> Result<Self> {
        let by_sign = Self(
            [(BLUE, "lower"), (VERMILION, "higher")]
                .map(|(colour, name)| (colour.to_owned(), name.to_owned())),
        );
        let Some((name, first, later)) = effects.contrast().levels() else { return Ok(by_sign) };
        let about = &outcome.description;
        let levels = Levels::new(&*about.described(name)?, about, MOST_COLOURS);
        palette_fits.push(palette.require_levels(name, &levels.names));
        let colours = palette.colours(&levels.names);
        let side =
            |level: usize| (colours[level].clone(), format!("higher in {}", levels.names[level]));
        let pair = levels.of_object[first].zip(levels.of_object[later]);
        Ok(pair.map_or(by_sign, |(first, later)| Self([side(first), side(later)])))
    }

    fn colour(&self, effect: &Effect) -> &str {
        if effect.q() > FALSE_DISCOVERY_RATE {
            GREY
        } else {
            &self.0[usize::from(effect.size() > 0.0)].0
        }
    }

    /// Of the colours that these effects have.
    fn legend<'a>(&self, shown: impl Iterator<Item = &'a Effect> + Clone) -> Legend {
        let not_found = (GREY.to_owned(), format!("q above {FALSE_DISCOVERY_RATE}"));
        let all = self.0.iter().cloned().chain([not_found]);
        let used =
            all.filter(|(colour, _)| shown.clone().any(|effect| self.colour(effect) == colour));
        let entries = used.map(|(colour, name)| (Look { colour, shape: 0 }, name)).collect();
        Legend::Levels { title: String::new(), entries }
    }
}

fn of_features(
    mut all: Vec<(&Feature, &Effect)>,
    sides: &Sides,
    quantity: &str,
    top: usize,
) -> Chart {
    let count = all.len();
    all.sort_by(|(_, a), (_, b)| a.p().total_cmp(&b.p()));
    all.truncate(top);
    all.sort_by(|(_, a), (_, b)| b.size().total_cmp(&a.size()));
    let effects = || all.iter().map(|(_, effect)| *effect);
    let rows = || effects().zip((0..).map(f64::from));
    let y = Scale::down(all.iter().map(|(feature, _)| feature.label()).collect());

    let mut layers = vec![Layer::Guide { ends: [(0.0, y.range.0), (0.0, y.range.1)] }];
    for (effect, row) in rows() {
        let (low, high) = effect.interval();
        layers.push(Layer::line([(low, row), (high, row)], sides.colour(effect), 1.6));
    }
    layers.push(Layer::points(
        rows().map(|(effect, row)| ((effect.size(), row), Look::new(sides.colour(effect), 0))),
    ));
    let chosen = if count > top {
        format!("The {top} of {count} features with the least p. ")
    } else {
        String::new()
    };
    Chart {
        x: Scale::around(quantity, ends_and_zero(effects())),
        y,
        layers,
        legends: vec![sides.legend(effects())],
        caption: chosen + "Lines are 95% intervals.",
        ..Chart::default()
    }
}

fn of_times(effects: &[&Effect], sides: &Sides, quantity: &str) -> Chart {
    let times = || effects.iter().copied().zip((0..effects.len()).map(|time| time as f64));
    let x = Scale::around("Time", times().map(|(_, time)| time));
    let lower = times().map(|(effect, time)| (time, effect.interval().0));
    let upper = times().rev().map(|(effect, time)| (time, effect.interval().1));
    let found = times().filter(|(effect, _)| effect.q() <= FALSE_DISCOVERY_RATE);
    let layers = vec![
        Layer::Area {
            outline: lower.chain(upper).collect(),
            colour: "#CCCCCC".to_owned(),
            opacity: 0.5,
        },
        Layer::Guide { ends: [(x.range.0, 0.0), (x.range.1, 0.0)] },
        Layer::line(times().map(|(effect, time)| (time, effect.size())), GREY, 1.6),
        Layer::points(
            found.map(|(effect, time)| ((time, effect.size()), Look::new(sides.colour(effect), 0))),
        ),
    ];
    Chart {
        x,
        y: Scale::around(quantity, ends_and_zero(effects.iter().copied())),
        layers,
        legends: vec![sides.legend(effects.iter().copied())],
        caption: "The band joins the 95% intervals of the times.".to_owned(),
        ..Chart::default()
    }
}

fn ends_and_zero<'a>(effects: impl Iterator<Item = &'a Effect>) -> impl Iterator<Item = f64> {
    effects.flat_map(|effect| <[f64; 2]>::from(effect.interval())).chain([0.0])
}
