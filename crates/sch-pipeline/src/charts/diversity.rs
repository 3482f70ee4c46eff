//! An index of diversity against the first column of its design: a box for each level, or a scatter.

use sch_base::Result;
use sch_base::text::Rounded;

use super::keys::{Keys, Levels};
use super::palette::{BLUE, GREY, Palette};
use super::parts::{Chart, Layer, Scale, extent};
use crate::analyses::diversity::{DiversityOutcome, Index};

/// Half the width of a box, and of the strip of its points. Two levels are 1 apart.
const HALF_BOX: f64 = 0.32;
const HALF_STRIP: f64 = 0.22;
/// Steps of this size, less the whole numbers, spread points evenly.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
/// A whisker ends at the last value within so many times the height of the box.
const WHISKER: f64 = 1.5;

/// The colours are those of the design's first factor.
///
/// # Errors
/// If the palette does not suit that.
pub fn chart(outcome: &DiversityOutcome, index: &Index, palette: &Palette) -> Result<Chart> {
    let about = &outcome.description;
    let values = &index.values;
    let factor = outcome.columns.iter().find(|column| column.is_factor);
    let colour = factor.map(|factor| format!("factor({})", factor.name));
    let keys = Keys::new(about, colour.as_deref(), None, palette)?;
    let first = outcome.columns.first();
    let test = outcome.tests.iter().find(|test| test.index == index.name);
    let title =
        test.and_then(|test| Some(format!("{}: p = {}", test.row.term, Rounded(test.row.p?))));
    let mut chart = Chart {
        title: title.unwrap_or_default(),
        y: Scale::around(index.title, values.iter().copied()),
        ..Chart::default()
    };

    if let Some(covariate) = first.filter(|column| !column.is_factor) {
        let numbers = about.described(&covariate.name)?.numbers.clone().unwrap_or_default();
        chart.x = Scale::around(&covariate.name, numbers.iter().copied());
        chart.layers =
            vec![Layer::points((0..values.len()).map(|i| ((numbers[i], values[i]), keys.look(i))))];
        chart.legends = keys.legends();
        return Ok(chart);
    }
    let boxes = boxes(keys.groups(), values.len());
    let mut marks = Vec::new();
    for (place, Group { members, colour, .. }) in (0..).map(f64::from).zip(&boxes) {
        chart.layers.extend(box_and_whiskers(
            members.iter().map(|&i| values[i]).collect(),
            place,
            colour,
        ));
        for (k, &i) in members.iter().enumerate() {
            let offset = HALF_STRIP * (2.0 * (0.5 + k as f64 * GOLDEN_RATIO).fract() - 1.0);
            marks.push(((place + offset, values[i]), keys.look(i)));
        }
    }
    chart.layers.push(Layer::points(marks));
    let column = keys.groups().map(|(levels, _)| levels.column.clone()).unwrap_or_default();
    chart.x = Scale::across(&column, boxes.into_iter().map(|group| group.name).collect());
    chart.caption = "Boxes show the median and the quartiles.".to_owned();
    Ok(chart)
}

struct Group {
    name: String,
    colour: String,
    members: Vec<usize>,
}

/// One for each level, and one for any objects that have none.
fn boxes(levels: Option<(&Levels, Vec<String>)>, objects: usize) -> Vec<Group> {
    let Some((levels, colours)) = levels else {
        return vec![Group {
            name: "all".to_owned(),
            colour: BLUE.to_owned(),
            members: (0..objects).collect(),
        }];
    };
    let group = |level: Option<usize>| Group {
        name: level.map_or("others", |level| &levels.names[level]).to_owned(),
        colour: level.map_or(GREY, |level| &colours[level]).to_owned(),
        members: (0..objects).filter(|&i| levels.of_object[i] == level).collect(),
    };
    let all = levels.present().into_iter().map(Some).chain([None]).map(group);
    all.filter(|group| !group.members.is_empty()).collect()
}

/// Tukey's plot, with R's usual quantiles.
fn box_and_whiskers(mut values: Vec<f64>, place: f64, colour: &str) -> [Layer; 4] {
    values.sort_by(f64::total_cmp);
    let [low, median, high] = [0.25, 0.5, 0.75].map(|share| {
        let rank = share * (values.len() - 1) as f64;
        let (below, above) = (values[rank.floor() as usize], values[rank.ceil() as usize]);
        below + rank.fract() * (above - below)
    });
    let fences = low - WHISKER * (high - low)..=high + WHISKER * (high - low);
    let within = values.iter().copied().filter(|value| fences.contains(value));
    let (least, most) = extent(within.chain([low, high]));
    let (left, right) = (place - HALF_BOX, place + HALF_BOX);
    [
        Layer::rectangle([(left, low), (right, high)], colour, 0.15),
        Layer::line([(left, median), (right, median)], colour, 2.2),
        Layer::line([(place, least), (place, low)], colour, 1.2),
        Layer::line([(place, high), (place, most)], colour, 1.2),
    ]
}
