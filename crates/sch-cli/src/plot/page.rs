//! The size of a figure.

use std::str::FromStr;

/// The size of the text, in the figure's own units.
pub const FONT_SIZE: f64 = 13.0;
/// In print, a figure's text is of 8 points.
const UNITS_PER_MM: f64 = FONT_SIZE / (8.0 * 25.4 / 72.0);
/// A figure that would be narrower or wider than these is drawn so wide, and then scaled.
const NARROWEST: f64 = 380.0;
const WIDEST: f64 = 1000.0;
/// The units of length, each with its millimetres.
const UNITS: [(&str, f64); 3] = [("mm", 1.0), ("cm", 10.0), ("in", 25.4)];
const SIZE_RULE: &str = "give WIDTH or WIDTHxHEIGHT, from 20 to 600 mm or from 200 to 8000 pixels, \
                         as in 89mm, 7x5in or 1200x800";

/// A width, and perhaps a height, in millimetres or in pixels.
#[derive(Clone, Copy)]
pub struct Size {
    width: f64,
    height: Option<f64>,
    pub is_in_pixels: bool,
}

impl Size {
    /// The width and the height in the figure's own units.
    pub fn in_units(self) -> (f64, Option<f64>) {
        let width = self.width * if self.is_in_pixels { 1.0 } else { UNITS_PER_MM };
        let width = width.clamp(NARROWEST, WIDEST).round();
        (width, self.height.map(|height| height * width / self.width))
    }

    /// The attributes `width` and `height` of a figure whose height is this multiple of its width.
    pub fn attributes(self, aspect: f64) -> [String; 2] {
        let sides = [self.width, self.height.unwrap_or(self.width * aspect)];
        sides.map(
            |side| if self.is_in_pixels { format!("{side:.0}") } else { format!("{side:.2}mm") },
        )
    }
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        let unit = UNITS.into_iter().find(|(name, _)| text.ends_with(name));
        let is_in_pixels = unit.is_none();
        let (name, factor) = unit.unwrap_or(("px", 1.0));
        let allowed = if is_in_pixels { 200.0..=8000.0 } else { 20.0..=600.0 };
        let parse_side = |side: &str| {
            let length = side.trim().parse::<f64>().ok()? * factor;
            allowed.contains(&length).then_some(length)
        };
        let sides: Option<Vec<f64>> =
            text.replace(name, "").split(['x', '×']).map(parse_side).collect();
        match sides.as_deref() {
            Some(&[width]) => Ok(Self { width, height: None, is_in_pixels }),
            Some(&[width, height]) => Ok(Self { width, height: Some(height), is_in_pixels }),
            _ => Err(SIZE_RULE),
        }
    }
}
