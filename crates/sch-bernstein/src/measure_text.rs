//! A measure as text: `measure:[atom 0 2, table 0 1 1 1]`.

use std::fmt;

use sch_base::text::{Exact, counted};
use sch_base::{Result, invalid_parameter};

use crate::spectral::{Part, SpectralMeasure, Table};
use crate::tail::{End, Tail};

/// The parts of a measure, and the rows of a table, that a summary spells out.
const MOST_IN_SUMMARY: usize = 4;
/// The characters of a faulty part that a message shows.
const MOST_QUOTED: usize = 40;

/// Reads what stands between the brackets.
pub(crate) fn parse(text: &str) -> Result<SpectralMeasure> {
    Ok(SpectralMeasure { parts: text.split(',').map(parse_part).collect::<Result<_>>()? })
}

fn parse_part(text: &str) -> Result<Part> {
    let mut words = text.split_whitespace();
    let kind = words.next().unwrap_or_default();
    let numbers: Vec<f64> = words.map(str::parse).collect::<Result<_, _>>().unwrap_or_default();
    Ok(match (kind, numbers.as_slice()) {
        ("atom", &[location, mass]) => Part::Atom { location, mass },
        ("table" | "levy-table", [_, ..]) if numbers.len().is_multiple_of(2) => {
            let points = numbers.chunks(2).map(|point| (point[0], point[1])).collect();
            Part::Table(Table { points, is_levy: kind == "levy-table" })
        }
        ("below" | "above", &[cut, value, exponent]) => {
            let end = if kind == "below" { End::Zero } else { End::Infinity };
            Part::Tail(Tail { end, cut, value, exponent, exponent_error: 0.0 })
        }
        _ => {
            let shown: String = text.trim().chars().take(MOST_QUOTED).collect();
            return Err(invalid_parameter!(
                "{shown:?} is no part of a measure; write \"atom λ mass\", \"table λ g λ g …\", \
                 \"below λ g exponent\" or \"above λ g exponent\""
            ));
        }
    })
}

/// Writes the spec or, in the alternate form, a summary of a long one.
pub(crate) fn write(parts: &[Part], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.write_str("measure:[")?;
    for (k, part) in parts.iter().enumerate() {
        if k > 0 {
            f.write_str(", ")?;
        }
        if f.alternate() && k == MOST_IN_SUMMARY {
            return write!(f, "and {}]", counted(parts.len() - k, "more part", "more parts"));
        }
        write_part(part, f)?;
    }
    f.write_str("]")
}

fn write_part(part: &Part, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match part {
        Part::Atom { location, mass } => write!(f, "atom {} {}", Exact(*location), Exact(*mass)),
        Part::Table(table) if f.alternate() && table.points.len() > MOST_IN_SUMMARY => {
            write!(f, "table of {} rows", table.points.len())
        }
        Part::Table(table) => {
            f.write_str(if table.is_levy { "levy-table" } else { "table" })?;
            for &(rate, value) in table.points.iter() {
                write!(f, " {} {}", Exact(rate), Exact(value))?;
            }
            Ok(())
        }
        Part::Tail(tail) => {
            let side = if tail.end == End::Zero { "below" } else { "above" };
            write!(f, "{side} {} {} {}", Exact(tail.cut), Exact(tail.value), Exact(tail.exponent))
        }
        // A closure has no text. It is turned into atoms and tails before it gets here.
        Part::Density(_) => Err(fmt::Error),
    }
}
