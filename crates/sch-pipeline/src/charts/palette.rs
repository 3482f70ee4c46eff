//! The colours of levels and of numbers.

use std::str::FromStr;

use csscolorparser::Color;
use sch_base::text::{composed, did_you_mean};
use sch_base::{Error, Result, invalid_parameter};

/// The first colour.
pub const BLUE: &str = "#0072B2";
/// The colour that stands against it.
pub const VERMILION: &str = "#D55E00";
/// Okabe and Ito's palette, which colour-blind readers can tell apart, without its pale yellow.
pub const OKABE_ITO: [&str; 7] =
    [BLUE, "#E69F00", "#009E73", "#CC79A7", VERMILION, "#56B4E9", "#000000"];
/// The colour of text and frames.
pub const INK: &str = "#222222";
/// The colour of what has no level, or no effect.
pub const GREY: &str = "#999999";

/// Those of Paul Tol (muted), of Cynthia Brewer's ColorBrewer, and of Tableau, each without its greys.
#[rustfmt::skip]
const SCHEMES: [(&str, &[&str]); 6] = [
    ("okabe-ito", &OKABE_ITO),
    ("tol", &["#CC6677", "#332288", "#DDCC77", "#117733", "#88CCEE", "#882255", "#44AA99", "#999933", "#AA4499"]),
    ("set1", &["#E41A1C", "#377EB8", "#4DAF4A", "#984EA3", "#FF7F00", "#FFFF33", "#A65628", "#F781BF"]),
    ("set2", &["#66C2A5", "#FC8D62", "#8DA0CB", "#E78AC3", "#A6D854", "#FFD92F", "#E5C494"]),
    ("dark2", &["#1B9E77", "#D95F02", "#7570B3", "#E7298A", "#66A61E", "#E6AB02", "#A6761D"]),
    ("tab10", &["#1F77B4", "#FF7F0E", "#2CA02C", "#D62728", "#9467BD", "#8C564B", "#E377C2", "#BCBD22", "#17BECF"]),
];
/// Even steps along van der Walt and Smith's viridis, without its palest end.
const VIRIDIS: [&str; 8] =
    ["#440154", "#472D7B", "#3B528B", "#2C728E", "#21918C", "#28AE80", "#5EC962", "#ADDC30"];
/// The schemes that run from low to high.
const RAMPS: [(&str, &[&str]); 2] = [("viridis", &VIRIDIS), ("greys", &["#CCCCCC", "#000000"])];
/// Two colours look alike if they are closer than this in Oklab.
const LEAST_DIFFERENCE: f32 = 0.1;
/// The lightness, in Oklab, of the colours that are added when a scheme runs out.
const LIGHTNESS: std::ops::Range<f32> = 0.3..0.85;
/// They are chosen from a grid of so many steps of red, green and blue.
const GRID: usize = 8;

/// It parses from the name of a scheme, from colours such as `red,#0072B2`, or from levels with their colours, as in
/// `gut=red,skin=#0072B2`.
#[derive(Clone, Debug, Default)]
pub enum Palette {
    /// Okabe and Ito's for levels, and viridis for numbers.
    #[default]
    Usual,
    /// The colours of the levels in their order, or the steps of a ramp.
    Listed(Vec<Color>),
    /// The steps of a ramp, along which levels are spread evenly.
    Ramp(Vec<Color>),
    /// The colours of some levels.
    Named(Vec<(String, Color)>),
}

impl FromStr for Palette {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let find = |schemes: &[(&str, &[&str])]| {
            let found = schemes.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
            found.map(|(_, colours)| known(colours))
        };
        if let Some(scheme) = find(&SCHEMES).map(Self::Listed).or(find(&RAMPS).map(Self::Ramp)) {
            return Ok(scheme);
        }
        if !text.contains('=') {
            return text.split(',').map(colour_named).collect::<Result<_>>().map(Self::Listed);
        }
        let pairs = text.split(',').map(|pair| {
            pair.rsplit_once('=').ok_or_else(|| {
                invalid_parameter!("{pair:?} has no colour").or("write each as level=colour")
            })
        });
        Self::of_levels(&pairs.collect::<Result<Vec<_>>>()?)
    }
}

impl Palette {
    /// From some levels, each with its colour.
    ///
    /// # Errors
    /// If a colour is unknown.
    pub fn of_levels(pairs: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Self> {
        let mut named = Vec::new();
        for (level, colour) in pairs {
            named.push((
                composed(level.as_ref().trim()).into_owned(),
                colour_named(colour.as_ref())?,
            ));
        }
        Ok(Self::Named(named))
    }

    /// The colour of each level. One that the palette leaves open gets a colour unlike all the others.
    pub(super) fn colours(&self, levels: &[String]) -> Vec<String> {
        let count = levels.len();
        let given: Vec<Option<Color>> = match self {
            Self::Usual => vec![None; count],
            Self::Listed(colours) => (0..count).map(|k| colours.get(k).copied()).collect(),
            Self::Ramp(steps) => (0..count).map(|k| Some(along(steps, k, count))).collect(),
            Self::Named(named) => {
                let of_level = |level: &String| named.iter().find(|(name, _)| name == level);
                levels.iter().map(|level| of_level(level).map(|(_, colour)| *colour)).collect()
            }
        };
        let mut taken = Vec::from_iter(given.iter().flatten().copied().chain(known(&[GREY])));
        let mut colours = Vec::new();
        for colour in given {
            colours.push(hex(&colour.unwrap_or_else(|| {
                taken.push(unlike(&taken));
                taken[taken.len() - 1]
            })));
        }
        colours
    }

    /// Refuses a name that is none of these levels, since it is most likely misspelt.
    pub(super) fn require_levels(&self, column: &str, levels: &[String]) -> Result<()> {
        let Self::Named(named) = self else { return Ok(()) };
        let has_colour = |level: &String| named.iter().any(|(name, _)| name == level);
        // A palette may serve several data sets, and so have spare levels.
        match named.iter().find(|(name, _)| !levels.contains(name)) {
            Some((name, _)) if !levels.iter().all(has_colour) => Err(invalid_parameter!(
                "the palette names {name:?}, which is no level of {column:?}"
            )
            .or(did_you_mean(name, levels))),
            _ => Ok(()),
        }
    }

    /// So many colours for a column of numbers, from low to high.
    pub(super) fn ramp(&self, column: &str, count: usize) -> Result<Vec<String>> {
        let steps = match self {
            Self::Usual => &known(&VIRIDIS),
            Self::Listed(steps) | Self::Ramp(steps) => steps,
            Self::Named(_) => {
                return Err(invalid_parameter!(
                    "the palette names levels, but {column:?} holds numbers"
                )
                .or(format!("colour by factor({column})"))
                .or("list the colours of a ramp"));
            }
        };
        Ok((0..count).map(|k| hex(&along(steps, k, count))).collect())
    }
}

fn colour_named(name: &str) -> Result<Color> {
    csscolorparser::parse(name.trim()).map_err(|_| {
        let schemes = Vec::from_iter(SCHEMES.iter().chain(&RAMPS).map(|(name, _)| *name));
        invalid_parameter!("there is no colour or scheme {:?}", name.trim())
            .or("give a colour of CSS, such as teal or #0072B2")
            .or(format!("one of the schemes {}", schemes.join(", ")))
    })
}

fn known(colours: &[&str]) -> Vec<Color> {
    colours.iter().map(|text| csscolorparser::parse(text).expect("it is written well")).collect()
}

fn hex(colour: &Color) -> String {
    let [red, green, blue, _] = colour.to_rgba8();
    format!("#{red:02X}{green:02X}{blue:02X}")
}

/// The colour at one of `count` even places along a ramp.
fn along(steps: &[Color], position: usize, count: usize) -> Color {
    let place = (position * (steps.len() - 1)) as f32 / (count - 1).max(1) as f32;
    let step = place as usize;
    steps[step].interpolate_rgb(&steps[(step + 1).min(steps.len() - 1)], place.fract())
}

/// The first of Okabe and Ito's colours that looks like none of these, or else the colour that is farthest from them.
fn unlike(taken: &[Color]) -> Color {
    let taken = Vec::from_iter(taken.iter().map(Color::to_oklaba));
    let difference = |colour: &Color| {
        let own = colour.to_oklaba();
        let to = |other: &[f32; 4]| (0..3).map(|k| (own[k] - other[k]).powi(2)).sum::<f32>().sqrt();
        taken.iter().map(to).fold(f32::INFINITY, f32::min)
    };
    let usual = known(&OKABE_ITO).into_iter().find(|colour| difference(colour) >= LEAST_DIFFERENCE);
    usual.unwrap_or_else(|| {
        let step = |k: usize| 0.9 * (k % GRID) as f32 / (GRID - 1) as f32;
        let grid = (0..GRID.pow(3))
            .map(|k| Color::new(step(k), step(k / GRID), step(k / GRID / GRID), 1.0));
        let visible = grid.filter(|colour| LIGHTNESS.contains(&colour.to_oklaba()[0]));
        // Whole numbers keep the choice the same on every machine.
        visible.max_by_key(|colour| (1000.0 * difference(colour)) as u32).expect("some are visible")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn levels(count: usize) -> Vec<String> {
        (0..count).map(|k| format!("level{k}")).collect()
    }

    #[test]
    fn the_usual_colours_start_with_okabe_and_itos_and_never_look_alike() {
        let colours = Palette::Usual.colours(&levels(20));
        assert_eq!(colours[..7], OKABE_ITO);
        let places =
            Vec::from_iter(colours.iter().map(|text| colour_named(text).unwrap().to_oklaba()));
        for (k, one) in places.iter().enumerate() {
            for other in &places[..k] {
                let squared: f32 = (0..3).map(|axis| (one[axis] - other[axis]).powi(2)).sum();
                assert!(squared.sqrt() >= LEAST_DIFFERENCE, "{k}: {squared}");
            }
        }
    }

    #[test]
    fn a_level_that_is_left_open_avoids_the_named_colours() {
        let palette: Palette = "level1=#0072b3".parse().unwrap();
        assert_eq!(palette.colours(&levels(2)), [OKABE_ITO[1], "#0072B3"]);
    }
}
