//! A finished figure, as the writers of SVG, PNG and PDF take it.

use std::io::{self, Write};

use super::elements::Elements;

/// The elements, with the root element that gives them their size and style.
pub struct Drawing {
    start_tag: String,
    elements: Elements,
    batches: usize,
}

impl Drawing {
    pub fn new(start_tag: String, mut elements: Elements) -> io::Result<Self> {
        let batches = elements.close()?;
        Ok(Self { start_tag, elements, batches })
    }

    pub fn write_svg(mut self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", self.start_tag)?;
        for index in 0..self.batches {
            out.write_all(self.elements.batch(index)?.as_bytes())?;
        }
        writeln!(out, "</svg>")
    }

    /// The number of layers. Drawn over each other in order, they give the figure.
    #[cfg(feature = "render")]
    pub fn layers(&self) -> usize {
        self.batches
    }

    /// A layer as an SVG document of the figure's size.
    #[cfg(feature = "render")]
    pub fn layer(&mut self, index: usize) -> io::Result<String> {
        Ok(format!("{}{}</svg>", self.start_tag, self.elements.batch(index)?))
    }

    /// An SVG document of the figure's size, with nothing in it.
    #[cfg(feature = "render")]
    pub fn blank(&self) -> String {
        format!("{}</svg>", self.start_tag)
    }
}
