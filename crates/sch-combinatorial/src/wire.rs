//! Serde support for the costs and their objects. Each cost is written under the name of its version,
//! and passes through its constructors on loading, so it is always valid.

use std::collections::{HashMap, HashSet};

use sch_base::{Cost, Matrix, Result, invalid_data, serde_through};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::bags::{Sliced, Windows};
use crate::checks::non_negative;
use crate::ground::{self, Ground};
use crate::histograms::{Cloud, CloudTransport, Northwest, Sinkhorn, Transport};
use crate::series::{Dtw, Gak, Msm, NO_BAND, Twe};
use crate::sets::Assignment;
use crate::strings::Alignment;
use crate::strings::scoring::{self, Scoring};
use crate::trees::{Tree, TreeEdit, TreeKind};
use crate::unifrac::Phylogeny;

/// A value under the name of its version.
#[derive(Serialize, Deserialize)]
enum Versioned<First> {
    #[serde(rename = "v1")]
    One(First),
}

/// A type that is saved as plain fields.
trait Saved: Sized {
    type Wire;

    /// An error is the reason why this value cannot be saved.
    fn save(&self) -> Result<Self::Wire, &'static str>;
    fn load(wire: Self::Wire) -> Result<Self>;
}

macro_rules! serde_as_saved {
    ($($type:ty),*) => {$(
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                Versioned::One(self.save().map_err(S::Error::custom)?).serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let Versioned::One(wire) = Versioned::deserialize(deserializer)?;
                Self::load(wire).map_err(serde::de::Error::custom)
            }
        }
    )*};
}

serde_as_saved!(Ground, Dtw, Gak, Msm, Twe, Scoring, Alignment, TreeEdit, Assignment);
serde_as_saved!(Transport, Sinkhorn, Northwest, Cloud, CloudTransport, Sliced, Windows);

// Trees are written in brackets, and phylogenies as Newick.
serde_through!(Tree, String, |tree| tree.to_string(), |text| text.parse::<Self>());
serde_through!(Phylogeny, String, |tree| tree.to_string(), |text| text.parse::<Self>());

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum GroundWire {
    Euclidean,
    Squared,
}

impl Saved for Ground {
    type Wire = GroundWire;

    fn save(&self) -> Result<GroundWire, &'static str> {
        match self.0 {
            ground::Kind::Euclidean => Ok(GroundWire::Euclidean),
            ground::Kind::Squared => Ok(GroundWire::Squared),
            ground::Kind::Custom(_) => Err(
                "a custom ground cost is a closure, which cannot be serialised; use the Euclidean or the squared one",
            ),
        }
    }

    fn load(wire: GroundWire) -> Result<Self> {
        Ok(match wire {
            GroundWire::Euclidean => Self::euclidean(),
            GroundWire::Squared => Self::squared(),
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct DtwWire {
    ground: Ground,
    band: Option<usize>,
    temperature: f64,
}

impl Saved for Dtw {
    type Wire = DtwWire;

    fn save(&self) -> Result<DtwWire, &'static str> {
        Ok(DtwWire {
            ground: self.ground.clone(),
            band: self.band(),
            temperature: self.temperature(),
        })
    }

    fn load(wire: DtwWire) -> Result<Self> {
        let dtw = Self::new().with_ground(wire.ground).with_temperature(wire.temperature)?;
        Ok(match wire.band {
            Some(band) => dtw.with_band(band),
            None => dtw,
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct MsmWire {
    split_cost: f64,
    band: Option<usize>,
}

impl Saved for Msm {
    type Wire = MsmWire;

    fn save(&self) -> Result<MsmWire, &'static str> {
        let Self { split_cost, band } = *self;
        Ok(MsmWire { split_cost, band: (band != NO_BAND).then_some(band) })
    }

    fn load(wire: MsmWire) -> Result<Self> {
        Ok(Self::new(wire.split_cost)?.with_band(wire.band.unwrap_or(NO_BAND)))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TweWire {
    stiffness: f64,
    penalty: f64,
    band: Option<usize>,
}

impl Saved for Twe {
    type Wire = TweWire;

    fn save(&self) -> Result<TweWire, &'static str> {
        let Self { stiffness, penalty, band } = *self;
        Ok(TweWire { stiffness, penalty, band: (band != NO_BAND).then_some(band) })
    }

    fn load(wire: TweWire) -> Result<Self> {
        Ok(Self::new(wire.stiffness, wire.penalty)?.with_band(wire.band.unwrap_or(NO_BAND)))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GakWire {
    sigma: f64,
    triangle: Option<f64>,
}

impl Saved for Gak {
    type Wire = GakWire;

    fn save(&self) -> Result<GakWire, &'static str> {
        let triangle = self.triangle.is_finite().then_some(self.triangle);
        Ok(GakWire { sigma: self.sigma(), triangle })
    }

    fn load(wire: GakWire) -> Result<Self> {
        let gak = Self::new(wire.sigma)?;
        match wire.triangle {
            Some(order) => gak.with_triangle(order),
            None => Ok(gak),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum ScoringWire {
    Equality {
        same: f64,
        different: f64,
    },
    /// For each row of the scores, all the letters that score by it.
    Table {
        letters: Vec<String>,
        scores: Matrix,
    },
}

impl Saved for Scoring {
    type Wire = ScoringWire;

    fn save(&self) -> Result<ScoringWire, &'static str> {
        Ok(match self.kind {
            scoring::Kind::Equality { same, different } => {
                ScoringWire::Equality { same, different }
            }
            scoring::Kind::Table { ref codes, ref scores } => ScoringWire::Table {
                letters: letters_by_row(codes, scores.rows()),
                scores: scores.clone(),
            },
        })
    }

    fn load(wire: ScoringWire) -> Result<Self> {
        match wire {
            ScoringWire::Equality { same, different } => Self::equality(same, different),
            ScoringWire::Table { letters, scores } => load_table(&letters, scores),
        }
    }
}

/// The letters of each row are sorted, so that one scoring is always written the same.
fn letters_by_row(codes: &HashMap<char, u32>, rows: usize) -> Vec<String> {
    let mut sorted = Vec::from_iter(codes);
    sorted.sort_unstable();
    let mut letters = vec![String::new(); rows];
    for (&letter, &code) in sorted {
        letters[code as usize].push(letter);
    }
    letters
}

fn load_table(rows: &[String], scores: Matrix) -> Result<Scoring> {
    let mut seen = HashSet::new();
    if let Some(letter) =
        rows.iter().flat_map(|row| row.chars()).find(|letter| !seen.insert(*letter))
    {
        return Err(invalid_data!("the scoring matrix has the letter {letter:?} twice"));
    }
    let mut first_letters = Vec::new();
    let mut stand_ins = Vec::new();
    for row in rows {
        let mut letters = row.chars();
        let first = letters
            .next()
            .ok_or_else(|| invalid_data!("a row of the scoring matrix has no letter"))?;
        first_letters.push(first);
        stand_ins.extend(letters.map(|letter| (letter, first)));
    }
    Ok(Scoring::table(&first_letters, scores)?.with_stand_ins(&stand_ins))
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct AlignmentWire {
    scoring: Scoring,
    local: bool,
    open: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    longer_gaps: Vec<f64>,
    extend: f64,
    temperature: f64,
}

impl Saved for Alignment {
    type Wire = AlignmentWire;

    fn save(&self) -> Result<AlignmentWire, &'static str> {
        let Self { scoring, local, open, longer_gaps, extend, temperature } = self.clone();
        Ok(AlignmentWire { scoring, local, open, longer_gaps, extend, temperature })
    }

    fn load(wire: AlignmentWire) -> Result<Self> {
        let alignment =
            if wire.local { Self::local(wire.scoring) } else { Self::global(wire.scoring) };
        for &cost in &wire.longer_gaps {
            non_negative("the cost of a gap", cost)?;
        }
        let affine = alignment.with_gaps(wire.open, wire.extend)?;
        Self { longer_gaps: wire.longer_gaps, ..affine }.with_temperature(wire.temperature)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TreeEditWire {
    rename: f64,
    indel: f64,
    temperature: f64,
    trees: TreeKind,
}

impl Saved for TreeEdit {
    type Wire = TreeEditWire;

    fn save(&self) -> Result<TreeEditWire, &'static str> {
        let (rename, indel) = self.uniform_costs().ok_or(
            "the custom costs of a tree edit are closures, which cannot be serialised; use with_costs",
        )?;
        Ok(TreeEditWire { rename, indel, temperature: self.temperature(), trees: self.kind })
    }

    fn load(wire: TreeEditWire) -> Result<Self> {
        Self::new()
            .with_trees(wire.trees)
            .with_costs(wire.rename, wire.indel)?
            .with_temperature(wire.temperature)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct AssignmentWire {
    ground: Ground,
    unmatched: Option<f64>,
    temperature: f64,
}

impl Saved for Assignment {
    type Wire = AssignmentWire;

    fn save(&self) -> Result<AssignmentWire, &'static str> {
        let Self { ground, unmatched, temperature } = self.clone();
        Ok(AssignmentWire { ground, unmatched, temperature })
    }

    fn load(wire: AssignmentWire) -> Result<Self> {
        let assignment = Self::new(wire.ground).with_temperature(wire.temperature)?;
        match wire.unmatched {
            Some(price) => assignment.with_unmatched(price),
            None => Ok(assignment),
        }
    }
}

/// What is known of the costs, such as that they are a metric, is not saved but found again.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum BinCostsWire {
    Grid {
        height: usize,
        width: usize,
    },
    Table(Matrix),
    /// Costs that have already been squared.
    SquaredTable(Matrix),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TransportWire {
    ground: BinCostsWire,
    total: Option<f64>,
    temperature: f64,
}

impl Saved for Transport {
    type Wire = TransportWire;

    fn save(&self) -> Result<TransportWire, &'static str> {
        let ground = match self.grid_shape() {
            Some((height, width)) => BinCostsWire::Grid { height, width },
            None if self.is_squared() => BinCostsWire::SquaredTable(self.ground.clone()),
            None => BinCostsWire::Table(self.ground.clone()),
        };
        Ok(TransportWire { ground, total: self.total, temperature: self.temperature() })
    }

    fn load(wire: TransportWire) -> Result<Self> {
        let transport = match wire.ground {
            BinCostsWire::Grid { height, width } => Self::grid(height, width)?,
            BinCostsWire::Table(costs) => Self::new(costs)?,
            BinCostsWire::SquaredTable(costs) => Self::from_squared_ground(costs)?,
        };
        let transport = transport.with_temperature(wire.temperature)?;
        match wire.total {
            Some(total) => transport.with_total(total),
            None => Ok(transport),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SinkhornWire {
    transport: Transport,
    epsilon: f64,
}

impl Saved for Sinkhorn {
    type Wire = SinkhornWire;

    fn save(&self) -> Result<SinkhornWire, &'static str> {
        let Self { transport, epsilon } = self.clone();
        Ok(SinkhornWire { transport, epsilon })
    }

    fn load(wire: SinkhornWire) -> Result<Self> {
        Self::new(wire.transport, wire.epsilon)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct NorthwestWire {
    transport: Transport,
    /// For each order, the place of each bin in it.
    places: Vec<Vec<usize>>,
}

impl Saved for Northwest {
    type Wire = NorthwestWire;

    fn save(&self) -> Result<NorthwestWire, &'static str> {
        let Self { transport, places } = self.clone();
        Ok(NorthwestWire { transport, places })
    }

    fn load(wire: NorthwestWire) -> Result<Self> {
        Self::from_places(wire.transport, wire.places)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CloudWire {
    points: Matrix,
    masses: Vec<f64>,
}

impl Saved for Cloud {
    type Wire = CloudWire;

    fn save(&self) -> Result<CloudWire, &'static str> {
        let Self { points, masses } = self.clone();
        Ok(CloudWire { points, masses })
    }

    /// Like any cloud, it is checked when it is compared.
    fn load(CloudWire { points, masses }: CloudWire) -> Result<Self> {
        Ok(Self { points, masses })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CloudTransportWire {
    ground: Ground,
    epsilon: Option<f64>,
}

impl Saved for CloudTransport {
    type Wire = CloudTransportWire;

    fn save(&self) -> Result<CloudTransportWire, &'static str> {
        let Self { ground, epsilon } = self.clone();
        Ok(CloudTransportWire { ground, epsilon })
    }

    fn load(wire: CloudTransportWire) -> Result<Self> {
        let transport = Self::new(wire.ground);
        match wire.epsilon {
            Some(epsilon) => transport.with_epsilon(epsilon),
            None => Ok(transport),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SlicedWire {
    directions: usize,
    quantiles: usize,
    seed: u64,
    midpoints: bool,
}

impl Saved for Sliced {
    type Wire = SlicedWire;

    fn save(&self) -> Result<SlicedWire, &'static str> {
        let Self { directions, quantiles, seed, takes_midpoints } = *self;
        Ok(SlicedWire { directions, quantiles, seed, midpoints: takes_midpoints })
    }

    fn load(wire: SlicedWire) -> Result<Self> {
        let sliced = Self::new()
            .with_seed(wire.seed)
            .with_directions(wire.directions)?
            .with_quantiles(wire.quantiles)?;
        Ok(if wire.midpoints { sliced.with_midpoints() } else { sliced })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct WindowsWire {
    directions: usize,
    seed: u64,
}

impl Saved for Windows {
    type Wire = WindowsWire;

    fn save(&self) -> Result<WindowsWire, &'static str> {
        let Self { directions, seed } = *self;
        Ok(WindowsWire { directions, seed })
    }

    fn load(wire: WindowsWire) -> Result<Self> {
        Self::new().with_seed(wire.seed).with_directions(wire.directions)
    }
}
