//! `sch cluster`.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use clap::Args;
use sch_base::text::{Rounded, counted};
use sch_base::{Result, invalid_parameter};
use sch_cluster::Merge;
use sch_io::write::{Output, PendingFile, write_rows};
use sch_pipeline::analyses::cluster::{ClusterOutcome, ClusterRequest};
use sch_pipeline::model::Wanted;
use sch_pipeline::spec::ClusterMethod;
use serde::Serialize;

use crate::console::Console;
use crate::options::{Input, choice, path_ending};
use crate::report::Report;
use crate::{outputs, plot};

/// The clusters that the report lists.
const MOST_LISTED: usize = 30;

#[derive(Args)]
#[command(after_help = "\
Examples:
  sch cluster example:iris --clusters 3 --plot clusters.svg
  sch cluster sites.csv --measure bray-curtis --method average -o tree.nwk --plot tree.svg
  sch cluster series.ts --measure dtw --method medoids --clusters 2..20 --save clusters.sch")]
pub struct Arguments {
    /// kmeans and ward are for Euclidean distances; ward, average, complete and single build a tree
    #[arg(long, value_name = "METHOD", default_value = "kmeans", value_parser = choice(ClusterMethod::NAMED))]
    method: ClusterMethod,
    /// The number of clusters, or a range in which the mean silhouette picks it [default: 2..10]
    #[arg(long, value_name = "K|LOW..HIGH", value_parser = counts)]
    clusters: Option<RangeInclusive<usize>>,
    /// Write each object's cluster to a .csv or .tsv file, or the tree to a .nwk, .newick or .tree
    #[arg(long, short, value_name = "FILE", value_parser = path_ending(&["csv", "tsv", "nwk", "newick", "tree", "tre"]))]
    output: Option<PathBuf>,
    /// Draw the map and the silhouettes, and any dendrogram, in an .svg, .png or .pdf file
    #[arg(long, value_name = "FILE", value_parser = path_ending(plot::FORMATS))]
    plot: Option<PathBuf>,
    /// Keep the clusters in a file, so that sch predict can put new objects in them
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
}

fn counts(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (low, high) = text.split_once("..").unwrap_or((text, text));
    match (low.trim().parse(), high.trim().parse()) {
        (Ok(low @ 1..), Ok(high)) if low <= high => Ok(low..=high),
        _ => Err("give a whole number from 1, or a range such as 2..10"),
    }
}

#[derive(Serialize)]
struct Json<'a> {
    ids: &'a [String],
    clusters: Vec<usize>,
    method: &'a str,
    objective: f64,
    silhouette: f64,
    sweep: Vec<Tried>,
    medoids: Option<Vec<&'a String>>,
    merges: Option<Vec<(usize, usize, f64, usize)>>,
    newick: Option<String>,
    adjusted_rand: Option<f64>,
    guaranteed: bool,
}

#[derive(Serialize)]
struct Tried {
    clusters: usize,
    silhouette: f64,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let (Arguments { method, clusters, output, plot, save, input }, cx) =
        (arguments, console.context());
    if output.as_deref().is_some_and(|path| Output::of(path).is_none())
        && !matches!(method, ClusterMethod::Tree(_))
    {
        return Err(invalid_parameter!("{} makes no tree to write as Newick", method.name())
            .or("write a .csv")
            .or("take the method ward, average, complete or single"));
    }
    let request = ClusterRequest {
        recipe: input.recipe(console.seed(), cx)?,
        method: *method,
        counts: clusters.clone(),
        wants_map: plot.is_some(),
        model: if save.is_some() { Wanted::Required } else { Wanted::No },
    };
    outputs::probe(
        &[output.as_deref(), plot.as_deref(), save.as_deref()],
        input.files(&request.recipe),
    )?;
    let mut outcome =
        request.run(console.load(&input.file, &input.reading(&request.recipe, &[]))?, cx)?;
    let (model, ClusterOutcome { provenance, clustering, .. }) = (outcome.model.take(), &outcome);
    console.tell(&provenance.notices);
    let (ids, tree) = (&provenance.description.ids, clustering.tree().map(|(_, tree)| tree));
    let row = |merge: &Merge| (merge.parts()[0], merge.parts()[1], merge.height(), merge.size());
    let json = Json {
        ids,
        clusters: clustering.clusters().iter().map(|cluster| cluster + 1).collect(),
        method: method.name(),
        objective: clustering.objective(),
        silhouette: clustering.silhouette(),
        sweep: clustering
            .trials()
            .iter()
            .map(|&(clusters, silhouette)| Tried { clusters, silhouette })
            .collect(),
        medoids: clustering.medoids().map(|all| all.iter().map(|&i| &ids[i]).collect()),
        merges: tree.map(|tree| tree.merges().iter().map(row).collect()),
        newick: tree.map(|tree| tree.to_newick(ids)).transpose()?,
        adjusted_rand: outcome.adjusted_rand,
        guaranteed: provenance.guaranteed,
    };

    let mut files = Vec::new();
    if let Some(path) = output.as_deref() {
        files.push((path, write(path, &json)?));
    }
    if let Some(path) = plot.as_deref() {
        files.push((path, plot::save(plot::clusters::draw(&outcome), path)?));
    }
    if let Some((path, model)) = save.as_deref().zip(model.transpose()?) {
        files.push((path, PendingFile::write(path, |out| model.write(out))?));
    }
    console.finish(&json, report(*method, &outcome), files)
}

fn write(path: &Path, json: &Json<'_>) -> Result<PendingFile> {
    let Some(format) = Output::of(path) else {
        return PendingFile::write(path, |out| {
            writeln!(out, "{}", json.newick.as_deref().unwrap_or_default())
        });
    };
    let rows = Vec::from_iter(
        json.ids.iter().zip(&json.clusters).map(|(id, own)| vec![id.clone(), own.to_string()]),
    );
    PendingFile::write(path, |out| write_rows(out, format, &["id", "cluster"], &rows))
}

fn report(method: ClusterMethod, outcome: &ClusterOutcome) -> Report {
    let (ClusterOutcome { provenance, clustering, .. }, mut report) =
        (outcome, Report::about(&outcome.provenance));
    let (about, count) = (&provenance.description, clustering.count());
    let chosen = match clustering.trials() {
        [first, .., last] => {
            format!(", which has the best silhouette from {} to {}", first.0, last.0)
        }
        _ => String::new(),
    };
    report.fact(
        "Method",
        &format!("{}, with {}{chosen}", method.name(), counted(count, "cluster", "clusters")),
    );
    let summed = if clustering.medoids().is_some() {
        "distances to the medoids"
    } else {
        "squared distances to the centroids"
    };
    report.fact(
        "Objective",
        &format!("{}, the sum of the {summed}", Rounded(clustering.objective())),
    );
    report.fact("Silhouette", &format!("{:.3}", clustering.silhouette()));
    if let Some((index, labels)) = outcome.adjusted_rand.zip(about.labels.as_ref()) {
        report
            .fact("Agreement", &format!("adjusted Rand index {index:.3} with {:?}", labels.column));
    }

    let clusters = clustering.clusters();
    let row = |cluster: usize| {
        let own = Vec::from_iter(
            clustering
                .silhouettes()
                .iter()
                .filter(|(i, _)| clusters[*i] == cluster)
                .map(|(_, own)| own),
        );
        let silhouette = if own.is_empty() {
            String::new()
        } else {
            format!("{:.3}", own.iter().copied().sum::<f64>() / own.len() as f64)
        };
        let members = || (0..clusters.len()).filter(|&i| clusters[i] == cluster);
        let size = members().count();
        let named = match clustering.medoids() {
            Some(medoids) => about.ids[medoids[cluster]].clone(),
            None => Vec::from_iter(
                members().take(4).map(|i| about.ids[i].as_str()).chain((size > 4).then_some("…")),
            )
            .join(", "),
        };
        vec![(cluster + 1).to_string(), named, size.to_string(), silhouette]
    };
    let named = if clustering.medoids().is_some() { "Medoid" } else { "Members" };
    report.table(
        &["Cluster", named, "Objects", "Silhouette"],
        2,
        (0..count.min(MOST_LISTED)).map(row),
    );
    if count > MOST_LISTED {
        report.paragraph("These are the first clusters. Give -o FILE or --json for all of them.");
    }
    if !clustering.trials().is_empty() && clustering.silhouette() < 0.25 {
        report
            .paragraph("A silhouette below 0.25 suggests that the objects have no clear clusters.");
    }
    report
}
