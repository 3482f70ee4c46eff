//! Fits a classifier of time series, saves it, and applies a saved model to a test file.
//!
//! `series [TRAIN [TEST [MODEL]]]`, where `MODEL` may come from Python or from `sch classify --save`.

use schoenberg::prelude::*;

fn main() -> schoenberg::Result<()> {
    let mut arguments = std::env::args_os().skip(1);
    let train = arguments.next().unwrap_or("example:series".into());
    let test = arguments.next().unwrap_or(train.clone());
    let saved = std::env::temp_dir().join("series.sch");
    let model = arguments.next().unwrap_or(saved.clone().into());

    let classifier = Classifier::params().measure("gak:auto").fit(&Dataset::read(train)?)?;
    for notice in classifier.notices() {
        eprintln!("{notice}");
    }
    classifier.save(&saved)?;
    println!("saved {}", saved.display());

    let classifier = Classifier::load(model)?;
    let prediction = classifier.predict(&classifier.read(test)?)?;
    for (id, label) in prediction.ids.iter().zip(&prediction.labels) {
        println!("{id}\t{label}");
    }
    if let Some(accuracy) = prediction.accuracy {
        println!("{} of {} are right", accuracy.correct(), accuracy.total());
    }
    Ok(())
}
