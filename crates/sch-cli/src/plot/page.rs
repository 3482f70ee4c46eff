//! The size of a figure.

use std::str::FromStr;

/// The size of the text, in the figure's own units.
pub const FONT_SIZE: f64 = 13.0;
/// In print, a figure's text is of 8 points.
const UNITS_PER_MM: f64 = FONT_SIZE / (8.0 * 25.4 / 72.0);
/// A figure that would be narrower or wider than this is drawn so wide, and then scaled.
const WIDTHS: (f64, f64) = (380.0, 1000.0);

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
        let width = width.clamp(WIDTHS.0, WIDTHS.1).round();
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
        let units = [("mm", 1.0), ("cm", 10.0), ("in", 25.4)];
        let unit = units.into_iter().find(|(name, _)| text.ends_with(name));
        let (name, factor) = unit.unwrap_or(("px", 1.0));
        let sides = text.replace(name, "");
        let sides: Option<Vec<f64>> = sides
            .split(['x', '×'])
            .map(|own| own.trim().parse().ok().map(|side: f64| side * factor))
            .collect();
        let range = if unit.is_some() { 20.0..=600.0 } else { 200.0..=8000.0 };
        match sides.as_deref() {
            Some(all @ ([width] | [width, _])) if all.iter().all(|side| range.contains(side)) => {
                Ok(Self {
                    width: *width,
                    height: all.get(1).copied(),
                    is_in_pixels: unit.is_none(),
                })
            }
            _ => Err(
                "give WIDTH or WIDTHxHEIGHT, from 20 to 600 mm or from 200 to 8000 pixels, as in 89mm, 7x5in or 1200x800",
            ),
        }
    }
}
