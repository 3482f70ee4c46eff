//! Data to try the product on.

use std::f64::consts::TAU;

use sch_base::invalid_parameter;
use sch_base::random::Random;
use sch_base::text::did_you_mean;
use sch_core::Result;

use super::{clinic, study};

/// A small file that is embedded or generated.
#[derive(Debug)]
pub struct Example {
    /// The `NAME` of `example:NAME`.
    pub name: &'static str,
    /// What it is, and whose.
    pub about: &'static str,
    /// The column that gathers its rows into sets.
    pub(crate) group: Option<&'static str>,
    generate: fn(&mut Random) -> String,
}

/// Every example.
pub const EXAMPLES: &[Example] = &[
    Example::new(
        "iris",
        "150 irises of three species (Anderson; Fisher 1936), as shipped by scikit-learn",
        iris,
    ),
    Example::new("grid", "a 10 × 10 grid of unit steps (Bavaud's Figure 1)", grid),
    Example::new("rod", "1,000 random points in a thin rod (Bavaud's Figure 2)", rod),
    Example::new("circles", "three noisy concentric circles (Bavaud's Figure 3)", circles),
    Example::new("series", "36 time series shaped as Saito's cylinder, bell and funnel", series),
    Example::new("strings", "36 random proteins, mutated from three ancestors", strings),
    Example::new("trees", "36 random trees: chains, bushes and stars", trees),
    Example {
        group: Some("set"),
        ..Example::new("sets", "36 sets of six points; its column set gathers the rows", sets)
    },
    Example::new("histograms", "36 histograms of ten units in six bins, for transport", histograms),
    Example::new("gut", "made-up counts of 48 taxa in 36 samples, from 12 subjects", study::table),
    Example::new("gut-tree", "the tree of those taxa, for UniFrac", study::tree),
    Example::new("gut-taxonomy", "the lineages of those taxa", study::taxonomy),
    Example::new(
        "gut-metadata",
        "the subject, diet, sex, week and fibre of those samples",
        study::metadata,
    ),
    Example::new(
        "pulses",
        "made-up pulse waves of 100 visits by 50 patients, one in each row",
        clinic::waves,
    ),
    Example::new(
        "clinic",
        "the patient, the outcome and eight measurements of those visits",
        clinic::table,
    ),
];

impl Example {
    const fn new(
        name: &'static str,
        about: &'static str,
        generate: fn(&mut Random) -> String,
    ) -> Self {
        Self { name, about, group: None, generate }
    }

    /// The example of this name.
    ///
    /// # Errors
    /// If there is none.
    pub fn named(name: &str) -> Result<&'static Self> {
        EXAMPLES.iter().find(|example| example.name == name).ok_or_else(|| {
            let names: Vec<&str> = EXAMPLES.iter().map(|example| example.name).collect();
            invalid_parameter!("there is no example {name:?}; {}", did_you_mean(name, &names))
        })
    }

    /// The contents of the file. Random numbers are rounded, so it is the same on every machine.
    pub fn text(&self, seed: u64) -> String {
        (self.generate)(&mut Random::new(seed))
    }
}

fn table(header: &str, rows: impl IntoIterator<Item = String>) -> String {
    std::iter::once(header.to_owned()).chain(rows).map(|row| row + "\n").collect()
}

fn iris(_: &mut Random) -> String {
    include_str!("../../data/iris.csv").to_owned()
}

fn grid(_: &mut Random) -> String {
    table("x,y", (0..100).map(|k| format!("{},{}", k / 10, k % 10)))
}

fn rod(random: &mut Random) -> String {
    let rows =
        (0..1000).map(|_| format!("{:.4},{:.4}", 1000.0 * random.uniform(), random.uniform()));
    table("x,y", rows)
}

fn circles(random: &mut Random) -> String {
    let rings = [("inner", 1.0, 0.1), ("middle", 3.0, 0.3), ("outer", 5.0, 0.2)];
    let mut rows = Vec::new();
    for (name, mean_radius, spread) in rings {
        for k in 0..50 {
            let angle = f64::from(k) * TAU / 50.0;
            let radius = mean_radius + spread * random.normal();
            rows.push(format!("{:.4},{:.4},{name}", radius * angle.cos(), radius * angle.sin()));
        }
    }
    table("x,y,ring", rows)
}

/// Twelve objects of each of three kinds: the number of the kind, the object's id, and the name of the kind.
fn kinds(names: [&'static str; 3]) -> impl Iterator<Item = (usize, String, &'static str)> {
    (0..36).map(move |k| (k / 12, format!("{}{}", names[k / 12], k % 12 + 1), names[k / 12]))
}

/// Saito's cylinder, bell and funnel, of unequal lengths.
fn series(random: &mut Random) -> String {
    let rows = kinds(["cylinder", "bell", "funnel"]).map(|(kind, _, name)| {
        let length = 56 + random.index(16);
        let start = 6 + random.index(12);
        let width = 20 + random.index(16);
        let values = (0..length).map(|t| {
            let phase = (t as f64 - start as f64) / width as f64;
            let height =
                if (0.0..=1.0).contains(&phase) { [1.0, phase, 1.0 - phase][kind] } else { 0.0 };
            format!("{:.3}", 6.0 * height + 0.5 * random.normal())
        });
        format!("{}:{name}", values.collect::<Vec<_>>().join(","))
    });
    table(
        "@problemName shapes\n@univariate true\n@equalLength false\n@classLabel true cylinder bell funnel\n@data",
        rows,
    )
}

fn strings(random: &mut Random) -> String {
    let letter = |random: &mut Random| char::from(b"ARNDCQEGHILKMFPSTWYV"[random.index(20)]);
    let ancestors = [(); 3].map(|()| (0..40).map(|_| letter(random)).collect::<Vec<char>>());
    let records = kinds(["alpha", "beta", "gamma"]).map(|(kind, id, name)| {
        let mutated = ancestors[kind].iter().flat_map(|&residue| match random.index(20) {
            // A deletion, an insertion, a substitution, or no change.
            0 => vec![],
            1 => vec![residue, letter(random)],
            2..6 => vec![letter(random)],
            _ => vec![residue],
        });
        format!(">{id} {name}\n{}\n", mutated.collect::<String>())
    });
    records.collect()
}

fn trees(random: &mut Random) -> String {
    let rows = kinds(["chain", "bush", "star"])
        .map(|(kind, id, name)| format!("{id}\t{name}\t{}", tree(kind, random)));
    table("id\tlabel\ttree", rows)
}

/// A chain, a bush or a star, in brackets. Each new node hangs from one on the path from the root to the last node.
fn tree(kind: usize, random: &mut Random) -> String {
    let mut text = "{r".to_owned();
    let mut depth = 1;
    for _ in 0..8 + random.index(5) {
        let is_stray = random.index(6) == 0;
        let parent = if is_stray {
            random.index(depth)
        } else {
            let last_node = depth - 1;
            let near_the_root = random.index(depth.min(3)).max(depth.min(2) - 1);
            [last_node, near_the_root, 0][kind]
        };
        text += &"}".repeat(depth - 1 - parent);
        text += ["{a", "{b"][random.index(2)];
        depth = parent + 2;
    }
    text + &"}".repeat(depth)
}

fn sets(random: &mut Random) -> String {
    let mut rows = Vec::new();
    for (kind, id, name) in kinds(["ring", "line", "blob"]) {
        for k in (0..6).map(f64::from) {
            let angle = k * TAU / 6.0;
            let on_ring = (angle.cos(), angle.sin());
            let on_line = (0.4 * k - 1.0, 0.0);
            let (x, y) = [on_ring, on_line, (0.0, 0.0)][kind];
            let x = x + 0.2 * random.normal();
            let y = y + 0.2 * random.normal();
            rows.push(format!("{id},{name},{x:.3},{y:.3}"));
        }
    }
    table("set,label,x,y", rows)
}

fn histograms(random: &mut Random) -> String {
    let rows = kinds(["low", "high", "split"]).map(|(kind, id, name)| {
        let mut counts = [0; 6];
        for unit in 0..10 {
            let centre = [1.5, 3.5, if unit % 2 == 0 { 0.3 } else { 4.7 }][kind];
            counts[(centre + 0.9 * random.normal()).round().clamp(0.0, 5.0) as usize] += 1;
        }
        format!("{id},{name},{}", counts.map(|count| count.to_string()).join(","))
    });
    table("id,label,b1,b2,b3,b4,b5,b6", rows)
}
