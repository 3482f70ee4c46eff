//! `sch cluster`.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use clap::Args;
use sch_base::text::{Rounded, counted};
use sch_base::{Result, invalid_parameter};
use sch_cluster::{Merge, ValleyTest};
use sch_io::write::{Output, PendingFile, write_rows};
use sch_pipeline::analyses::cluster::{ClusterOutcome, ClusterRequest};
use sch_pipeline::model::Wanted;
use sch_pipeline::spec::ClusterMethod;
use serde::Serialize;

use super::centres::{self, Listed};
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
  sch cluster series.ts --measure dtw --method medoids --clusters 2..20 --save clusters.sch
  sch cluster series.ts --measure dtw --method barycentres --clusters 3 -o centres.ts --plot centres.svg")]
pub struct Arguments {
    /// barycentres is k-means about average series or histograms; ward, average, complete and single
    /// build a tree
    #[arg(long, value_name = "METHOD", default_value = "kmeans", value_parser = choice(ClusterMethod::NAMED))]
    method: ClusterMethod,
    /// The number of clusters, or a range in which the mean silhouette picks it. From 1, there is one
    /// cluster unless a test finds a valley in the density [default: 1..10, widened as needed]
    #[arg(long, value_name = "K|LOW..HIGH", value_parser = counts)]
    clusters: Option<RangeInclusive<usize>>,
    /// Write each object's cluster to a .csv or .tsv file, the tree to a .nwk, .newick or .tree, or
    /// the barycentres to a .ts, .npy, .fasta or .txt
    #[arg(long, short, value_name = "FILE", value_parser = path_ending(&["csv", "tsv", "nwk", "newick", "tree", "tre", "ts", "npy", "fasta", "fa", "txt"]))]
    output: Option<PathBuf>,
    /// Write the barycentres to this file, in any format of sch barycentre
    #[arg(long, value_name = "FILE", value_parser = path_ending(centres::FORMATS))]
    centres: Option<PathBuf>,
    /// Draw the map and the silhouettes, and any dendrogram or barycentres, in an .svg, .png or .pdf file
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
    valley_test: Option<Tested>,
    medoids: Option<Vec<&'a String>>,
    barycentres: Option<Listed<'a>>,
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

#[derive(Serialize)]
struct Tested {
    p: f64,
    objects: usize,
    uniform_clouds: usize,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let (Arguments { method, clusters, output, centres, plot, save, input }, cx) =
        (arguments, console.context());
    let is_for_centres = |path: &&Path| {
        let extension = path.extension().unwrap_or_default();
        centres::FORMATS.iter().any(|own| extension.eq_ignore_ascii_case(own))
            && !matches!(Output::of(path), Some(Output::Csv | Output::Tsv))
    };
    let centres = Vec::from_iter(
        output.as_deref().filter(is_for_centres).into_iter().chain(centres.as_deref()),
    );
    if let Some(path) = centres.first().filter(|_| *method != ClusterMethod::Barycentres) {
        return Err(invalid_parameter!(
            "{} makes no centres to write to {}",
            method.name(),
            path.display()
        )
        .or("write the clusters to a .csv with -o")
        .or("take the method barycentres"));
    }
    let output = output.as_deref().filter(|path| !is_for_centres(path));
    if output.is_some_and(|path| Output::of(path).is_none())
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
        &[
            output,
            centres.first().copied(),
            centres.get(1).copied(),
            plot.as_deref(),
            save.as_deref(),
        ],
        input.files(&request.recipe),
    )?;
    let dataset = console.load(&input.file, &input.reading(&request.recipe, &[]))?;
    let formats: Vec<String> = centres
        .iter()
        .map(|path| centres::format_for(path, &dataset.objects))
        .collect::<Result<_>>()?;
    if let Some(path) = plot {
        let has_tree = matches!(method, ClusterMethod::Tree(_));
        plot::require_fonts(path, plot::clusters::texts(&dataset.description, has_tree), cx)?;
    }
    let mut outcome = request.run(dataset, cx)?;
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
        valley_test: clustering.valley_test().map(|test| Tested {
            p: test.p(),
            objects: test.objects(),
            uniform_clouds: test.clouds(),
        }),
        medoids: clustering.medoids().map(|all| all.iter().map(|&i| &ids[i]).collect()),
        barycentres: outcome.centres.as_ref().map(Listed),
        merges: tree.map(|tree| tree.merges().iter().map(row).collect()),
        newick: tree.map(|tree| tree.to_newick(ids)).transpose()?,
        adjusted_rand: outcome.adjusted_rand,
        guaranteed: provenance.guaranteed,
    };

    let mut files = Vec::new();
    if let Some(path) = output {
        files.push((path, write(path, &json)?));
    }
    for ((path, format), found) in
        centres.into_iter().zip(formats).zip(outcome.centres.iter().cycle())
    {
        files.push((path, centres::write(path, &format, found)?));
    }
    if let Some(path) = plot.as_deref() {
        files.push((path, plot::save(plot::clusters::draw(&outcome), path, cx)?));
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
    let row = |(id, cluster): (&String, &usize)| vec![id.clone(), cluster.to_string()];
    let rows = json.ids.iter().zip(&json.clusters).map(row);
    PendingFile::write(path, |out| write_rows(out, format, &["id", "cluster"], json.ids, rows))
}

/// What was tested, and with what result, in two lines.
fn describe(test: ValleyTest, objects: usize) -> [String; 2] {
    let sample = match test.objects() {
        tested if tested < objects => format!(" (in a sample of {tested})"),
        _ => String::new(),
    };
    let verdict = if test.finds_clusters() { "a" } else { "no clear" };
    [
        format!("{verdict} valley in the density divides the objects{sample}"),
        format!("p = {} against one uniform cloud with the same spectrum", Rounded(test.p())),
    ]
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
    if let Some(test) = clustering.valley_test() {
        let [verdict, evidence] = describe(test, about.ids.len());
        report.fact("Test", &verdict);
        report.fact("", &evidence);
    }
    let summed = match &outcome.centres {
        _ if clustering.medoids().is_some() => "distances to the medoids".to_owned(),
        Some(centres) => format!("{}s to the barycentres", centres.loss),
        None => "squared distances to the centroids".to_owned(),
    };
    report.fact(
        "Objective",
        &format!("{}, the sum of the {summed}", Rounded(clustering.objective())),
    );
    if count == 1 {
        if let Some(medoids) = clustering.medoids() {
            report.fact("Medoid", &about.ids[medoids[0]]);
        }
        if clustering.valley_test().is_some() {
            report.paragraph(
                "To divide the objects all the same, give --clusters K or --clusters 2..10.",
            );
        }
        return report;
    }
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
    report
}
