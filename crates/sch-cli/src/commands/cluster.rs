//! `sch cluster`.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use clap::Args;
use sch_base::text::{Rounded, counted};
use sch_base::{Context, Result, invalid_parameter};
use sch_cluster::{Clustering, ValleyTest};
use sch_io::write::{Output, PendingFile, TextRows, write_rows};
use sch_pipeline::analyses::cluster::{ClusterOutcome, ClusterRequest, ClusterSummary, Newick};
use sch_pipeline::model::Wanted;
use sch_pipeline::spec::ClusterMethod;

use super::centres;
use crate::console::Console;
use crate::options::{Input, choice, path_ending};
use crate::report::Report;
use crate::{outputs, plot};

/// The clusters that the report lists.
const MOST_LISTED: usize = 30;
/// The members that it names of a cluster without a medoid.
const MEMBERS_NAMED: usize = 4;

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

impl Arguments {
    /// The file of the clusters or the tree, and the files of the centres. `-o` is either, by its extension.
    fn outputs(&self) -> Result<(Option<&Path>, Vec<&Path>)> {
        let mut output = self.output.as_deref();
        let mut of_centres = Vec::from_iter(output.take_if(|path| holds_only_centres(path)));
        of_centres.extend(self.centres.as_deref());
        let method = self.method.name();
        if let Some(path) = of_centres.first()
            && self.method != ClusterMethod::Barycentres
        {
            let error =
                invalid_parameter!("{method} makes no centres to write to {}", path.display());
            return Err(error
                .or("write the clusters to a .csv with -o")
                .or("take the method barycentres"));
        }
        let is_newick = output.is_some_and(|path| Output::of(path).is_none());
        if is_newick && !matches!(self.method, ClusterMethod::Tree(_)) {
            let error = invalid_parameter!("{method} makes no tree to write as Newick");
            return Err(error
                .or("write a .csv")
                .or("take the method ward, average, complete or single"));
        }
        Ok((output, of_centres))
    }
}

fn holds_only_centres(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    let holds_centres =
        centres::FORMATS.iter().any(|format| extension.eq_ignore_ascii_case(format));
    holds_centres && !matches!(Output::of(path), Some(Output::Csv | Output::Tsv))
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { method, clusters, plot, save, input, .. } = arguments;
    let cx = console.context();
    let (output, centres) = arguments.outputs()?;
    let request = ClusterRequest {
        recipe: input.recipe(console.seed(), cx)?,
        method: *method,
        counts: clusters.clone(),
        wants_map: plot.is_some(),
        model: if save.is_some() { Wanted::Required } else { Wanted::No },
        postpones_silhouettes: false,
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
    let model = outcome.model.take();
    console.tell(&outcome.provenance.notices);
    let summary = outcome.summary();

    let mut files = Vec::new();
    if let Some(path) = output {
        files.push((path, write(path, &summary, cx)?));
    }
    if let Some(found) = &outcome.centres {
        for (path, format) in centres.into_iter().zip(formats) {
            files.push((path, centres::write(path, &format, found, cx)?));
        }
    }
    if let Some(path) = plot.as_deref() {
        files.push((path, plot::save(plot::clusters::draw(&outcome), path, cx)?));
    }
    if let Some((path, model)) = save.as_deref().zip(model.transpose()?) {
        files.push((path, PendingFile::write(path, model.into_contents(console.context())?)?));
    }
    console.finish(&summary, report(&outcome), files)
}

fn write(path: &Path, summary: &ClusterSummary<'_>, cx: &Context) -> Result<PendingFile> {
    let Some(format) = Output::of(path) else {
        let text = summary.newick.as_ref().map(Newick::text).transpose()?.unwrap_or_default();
        return PendingFile::write(path, |out| writeln!(out, "{text}"));
    };
    let ClusterSummary { ids, clusters, .. } = summary;
    let cells = &|i: usize| vec![ids[i].clone(), clusters[i].to_string()];
    let rows = TextRows { header: &["id", "cluster"], count: clusters.len(), cells };
    PendingFile::write(path, |out| write_rows(out, format, rows, *ids, cx))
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

fn report(outcome: &ClusterOutcome) -> Report {
    let ClusterOutcome { provenance, method, clustering, .. } = outcome;
    let mut report = Report::about(provenance);
    let about = &provenance.description;
    let count = clustering.count();
    let chosen = match clustering.trials() {
        [(fewest, _), .., (most, _)] => {
            format!(", which has the best silhouette from {fewest} to {most}")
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

    let row = |cluster: usize| cluster_row(clustering, cluster, &about.ids);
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

fn cluster_row(clustering: &Clustering, cluster: usize, ids: &[String]) -> Vec<String> {
    let clusters = clustering.clusters();
    let members = Vec::from_iter((0..clusters.len()).filter(|&i| clusters[i] == cluster));
    let named = match clustering.medoids() {
        Some(medoids) => ids[medoids[cluster]].clone(),
        None => {
            let mut names = Vec::from_iter(members.iter().take(MEMBERS_NAMED).map(|&i| &*ids[i]));
            if members.len() > MEMBERS_NAMED {
                names.push("…");
            }
            names.join(", ")
        }
    };
    // Only a sample of the objects may have silhouettes.
    let of_members = clustering.silhouettes().iter().filter(|(i, _)| clusters[*i] == cluster);
    let silhouettes = Vec::from_iter(of_members.map(|(_, silhouette)| *silhouette));
    let mean = match silhouettes.len() {
        0 => String::new(),
        count => format!("{:.3}", silhouettes.iter().sum::<f64>() / count as f64),
    };
    vec![(cluster + 1).to_string(), named, members.len().to_string(), mean]
}
