//! What a model can show of itself, without the outcome of its fit.

use sch_classify::Classifier;
use sch_cluster::Clustering;

use super::keys::MOST_COLOURS;
use super::palette::{BLUE, INK, Palette, VERMILION};
use super::parts::{Chart, Layer, Look, Scale};
use crate::analyses::confusion::Confusion;
use crate::model::Learned;
use crate::table::Table;

/// The confusion matrix of the held-out objects, or their true and predicted numbers. Other models have none.
pub fn table(learned: &Learned) -> Option<Table> {
    match learned {
        Learned::Classifier(classifier, names) => Some(confusion(classifier, names).table()),
        Learned::Regressor(regressor, _) => Some(
            Table::default()
                .numbers("target", regressor.targets().iter().copied())
                .numbers("held_out", regressor.leave_one_out().iter().copied()),
        ),
        _ => None,
    }
}

/// The same as a chart, or the silhouettes of clusters. A map has its own.
pub fn chart(learned: &Learned) -> Option<Chart> {
    match learned {
        Learned::Classifier(classifier, names) => Some(of_confusion(&confusion(classifier, names))),
        Learned::Regressor(regressor, name) => {
            let pairs = regressor.targets().iter().zip(regressor.leave_one_out());
            Some(of_predictions(pairs.map(|(truth, guess)| (*truth, *guess)).collect(), name))
        }
        _ => learned.clustering().map(of_silhouettes),
    }
}

fn confusion(classifier: &Classifier, names: &[String]) -> Confusion {
    let named =
        |classes: &[usize]| Vec::from_iter(classes.iter().map(|&class| names[class].clone()));
    Confusion::new(names, &named(classifier.groups()), named(classifier.leave_one_out()))
}

fn of_confusion(confusion: &Confusion) -> Chart {
    let mut layers = Vec::new();
    let mut names = Vec::new();
    for (&(truth, guess), &objects) in &confusion.counts {
        let (x, y) = (guess as f64, truth as f64);
        let share = objects as f64 / confusion.sizes[truth] as f64;
        let colour = if truth == guess { BLUE } else { VERMILION };
        layers.push(Layer::rectangle(
            [(x - 0.5, y - 0.5), (x + 0.5, y + 0.5)],
            colour,
            0.1 + 0.5 * share,
        ));
        names.push(((x, y), objects.to_string()));
    }
    layers.push(Layer::Names { names, colour: INK.to_owned(), are_optional: false });
    Chart {
        x: Scale::across("Class when held out", confusion.names.clone()),
        y: Scale { title: "True class".to_owned(), ..Scale::down(confusion.names.clone()) },
        layers,
        ..Chart::default()
    }
}

fn of_predictions(mut pairs: Vec<(f64, f64)>, target: &str) -> Chart {
    pairs.retain(|(truth, guess)| truth.is_finite() && guess.is_finite());
    let x = Scale::around(
        &format!("True {target}"),
        pairs.iter().flat_map(|&pair| <[f64; 2]>::from(pair)),
    );
    let (low, high) = x.range;
    Chart {
        y: Scale { title: format!("Predicted {target}, when held out"), ..x.clone() },
        x,
        layers: vec![
            Layer::Guide { ends: [(low, low), (high, high)] },
            Layer::points(pairs.into_iter().map(|pair| (pair, Look::new(BLUE, 0)))),
        ],
        ..Chart::default()
    }
}

/// Rousseeuw's plot: the silhouettes of each cluster, from the longest, in a row of its own.
fn of_silhouettes(clustering: &Clustering) -> Chart {
    const HEIGHT: f64 = 0.9;
    let names = Vec::from_iter((0..clustering.count()).map(|cluster| cluster.to_string()));
    let mut widths = vec![Vec::new(); names.len()];
    for &(object, silhouette) in clustering.silhouettes() {
        widths[clustering.clusters()[object]].push(silhouette);
    }
    let x = Scale::around("Silhouette", widths.concat().into_iter().chain([0.0, 1.0]));
    let colours = Palette::Usual.colours(&names[..names.len().min(MOST_COLOURS)]);
    let mut layers = Vec::new();
    for ((row, widths), colour) in widths.iter_mut().enumerate().zip(colours.iter().cycle()) {
        widths.sort_by(|a, b| b.total_cmp(a));
        let level =
            |bars: usize| row as f64 + HEIGHT * (bars as f64 / widths.len().max(1) as f64 - 0.5);
        let steps = widths
            .iter()
            .enumerate()
            .flat_map(|(k, &width)| [(width, level(k)), (width, level(k + 1))]);
        let outline = [(0.0, level(0))]
            .into_iter()
            .chain(steps)
            .chain([(0.0, level(widths.len()))])
            .collect();
        layers.push(Layer::Area { outline, colour: colour.clone(), opacity: 1.0 });
    }
    let y = Scale { title: "Cluster".to_owned(), ..Scale::down(names) };
    let mean = clustering.silhouette();
    layers.push(Layer::Guide { ends: [(mean, y.range.0), (mean, y.range.1)] });
    Chart { x, y, layers, ..Chart::default() }
}
