//! A made-up study of gut microbes: a table, its tree, its taxonomy and its metadata.
//!
//! Twelve subjects on two diets are each sampled three times. The four files belong together, so they do
//! not depend on the seed.

use sch_base::random::Random;

const CLADES: [&str; 6] =
    ["Bacteroides", "Prevotella", "Blautia", "Roseburia", "Dorea", "Alistipes"];
/// The phylum and the family of each.
const ABOVE_CLADES: [(&str, &str); 6] = [
    ("Bacteroidota", "Bacteroidaceae"),
    ("Bacteroidota", "Prevotellaceae"),
    ("Bacillota", "Lachnospiraceae"),
    ("Bacillota", "Lachnospiraceae"),
    ("Bacillota", "Lachnospiraceae"),
    ("Bacteroidota", "Rikenellaceae"),
];
const TAXA_OF_A_CLADE: usize = 8;
const TAXA: usize = CLADES.len() * TAXA_OF_A_CLADE;
const SUBJECTS: usize = 12;
const WEEKS: [usize; 3] = [0, 2, 4];
/// How a diet of plants, and a week, move the logarithm of each clade's abundance.
const DIET: [f64; 6] = [-0.9, 1.1, 0.0, 0.5, 0.0, -0.5];
const WEEK: [f64; 6] = [0.0, 0.0, 0.16, 0.0, -0.16, 0.0];

fn taxon(k: usize) -> String {
    format!("{}_{}", CLADES[k / TAXA_OF_A_CLADE], k % TAXA_OF_A_CLADE + 1)
}

fn sample(subject: usize, week: usize) -> String {
    format!("s{}w{week}", subject + 1)
}

pub(super) fn table(_: &mut Random) -> String {
    let random = &mut Random::new(1);
    let usual = [(); TAXA].map(|()| 1.3 * random.normal());
    let mut text = format!("id,{}\n", Vec::from_iter((0..TAXA).map(taxon)).join(","));
    for subject in 0..SUBJECTS {
        let levels = usual.map(|level| level + 0.8 * random.normal());
        for week in WEEKS {
            let shares = Vec::from_iter(levels.iter().enumerate().map(|(k, level)| {
                let clade = k / TAXA_OF_A_CLADE;
                let of_diet = DIET[clade] * (subject % 2) as f64;
                let of_week = WEEK[clade] * week as f64;
                (level + of_diet + of_week + 0.4 * random.normal()).exp()
            }));
            let has_failed = (subject, week) == (6, 2);
            let reads = if has_failed { 240.0 } else { 1200.0 + 9000.0 * random.uniform() };
            let total: f64 = shares.iter().sum();
            let counts = shares
                .iter()
                .map(|share| (reads * share / total + random.uniform()).floor().to_string());
            text += &format!("{},{}\n", sample(subject, week), Vec::from_iter(counts).join(","));
        }
    }
    text
}

pub(super) fn tree(_: &mut Random) -> String {
    /// Joins random pairs of nodes until one is left, by branches no longer than `longest`.
    fn joined(mut nodes: Vec<String>, longest: f64, random: &mut Random) -> String {
        while nodes.len() > 1 {
            let [one, other] = [(); 2].map(|()| {
                let node = nodes.swap_remove(random.index(nodes.len()));
                format!("{node}:{:.3}", longest * (0.2 + 0.8 * random.uniform()))
            });
            nodes.push(format!("({one},{other})"));
        }
        nodes.concat()
    }
    let random = &mut Random::new(2);
    let tips = Vec::from_iter((0..TAXA).map(taxon));
    let clades =
        tips.chunks(TAXA_OF_A_CLADE).map(|clade| joined(clade.to_vec(), 0.08, random)).collect();
    joined(clades, 0.3, random) + ";\n"
}

pub(super) fn taxonomy(_: &mut Random) -> String {
    let mut text = "id,Taxon\n".to_owned();
    for k in 0..TAXA {
        let clade = k / TAXA_OF_A_CLADE;
        let (phylum, family) = ABOVE_CLADES[clade];
        text += &format!(
            "{},\"k__Bacteria; p__{phylum}; f__{family}; g__{}\"\n",
            taxon(k),
            CLADES[clade]
        );
    }
    text
}

pub(super) fn metadata(_: &mut Random) -> String {
    let mut text = "id,subject,diet,sex,week,fibre\n".to_owned();
    let random = &mut Random::new(3);
    for subject in 0..SUBJECTS {
        let diet = ["mixed", "plants"][subject % 2];
        let sex = ["female", "male"][subject / 2 % 2];
        for week in WEEKS {
            let fibre = 18.0 + 12.0 * (subject % 2) as f64 + 4.0 * random.normal();
            text += &format!(
                "{},s{},{diet},{sex},{week},{fibre:.0}\n",
                sample(subject, week),
                subject + 1
            );
        }
    }
    text
}
