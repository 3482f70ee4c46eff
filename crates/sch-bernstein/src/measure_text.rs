//! A measure as text: `measure:[atom 0 2, table 0 1 1 1]`.

use std::fmt;

use sch_base::text::{Exact, counted};
use sch_base::{Result, invalid_parameter};

use crate::quadrature::tail::{End, Tail};
use crate::spectral::{Part, SpectralMeasure, Table};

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
            Part::Table(Table { points, levy: kind != "table" })
        }
        ("below" | "above", &[cut, value, exponent]) => {
            let end = if kind == "below" { End::Zero } else { End::Infinity };
            Part::Tail(Tail { end, cut, value, exponent, doubt: 0.0 })
        }
        _ => {
            let shown: String = text.trim().chars().take(40).collect();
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
        f.write_str(if k > 0 { ", " } else { "" })?;
        if f.alternate() && k == 4 {
            return write!(f, "and {}]", counted(parts.len() - k, "more part", "more parts"));
        }
        let (kind, numbers) = match part {
            Part::Atom { location, mass } => ("atom", vec![*location, *mass]),
            Part::Table(table) if f.alternate() && table.points.len() > 4 => {
                write!(f, "table of {} rows", table.points.len())?;
                continue;
            }
            Part::Table(Table { points, levy }) => (
                if *levy { "levy-table" } else { "table" },
                points.iter().flat_map(|point| [point.0, point.1]).collect(),
            ),
            Part::Tail(tail) => (
                if tail.end == End::Zero { "below" } else { "above" },
                vec![tail.cut, tail.value, tail.exponent],
            ),
            Part::Density(_) => return Err(fmt::Error),
        };
        f.write_str(kind)?;
        numbers.into_iter().try_for_each(|number| write!(f, " {}", Exact(number)))?;
    }
    f.write_str("]")
}
