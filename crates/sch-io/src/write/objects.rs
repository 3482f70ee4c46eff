//! Writing series, sets and strings, in formats that are read back.

use std::fmt::Debug;
use std::io::{self, Write};

use sch_base::Matrix;

use crate::formats::npy;
use crate::table::first_repeat;

/// Writes series in the `.ts` format, with a label for each.
///
/// # Errors
/// If `out` fails.
pub fn write_ts(out: &mut dyn Write, all: &[Matrix], labels: &[String]) -> io::Result<()> {
    let (labels, channels) = (words(labels), all.first().map_or(1, Matrix::columns));
    let is_equal = all.iter().all(|own| own.rows() == all[0].rows());
    writeln!(
        out,
        "@problemName barycentres\n@timeStamps false\n@missing false\n@univariate {}",
        channels == 1
    )?;
    if channels > 1 {
        writeln!(out, "@dimensions {channels}")?;
    }
    writeln!(out, "@equalLength {is_equal}\n@classLabel true {}\n@data", labels.join(" "))?;
    let mut digits = ryu::Buffer::new();
    for (series, label) in all.iter().zip(labels) {
        for (channel, time) in
            (0..channels).flat_map(|channel| (0..series.rows()).map(move |time| (channel, time)))
        {
            write!(
                out,
                "{}{}",
                digits.format(series[(time, channel)]),
                if time + 1 < series.rows() { ',' } else { ':' }
            )?;
        }
        writeln!(out, "{label}")?;
    }
    Ok(())
}

/// Writes series or sets as a NumPy array of object × point × channel, with NaN after the end of a short one.
///
/// # Errors
/// If `out` fails.
pub fn write_padded(out: &mut dyn Write, all: &[Matrix]) -> io::Result<()> {
    let (longest, channels) =
        (all.iter().map(Matrix::rows).fold(0, usize::max), all.first().map_or(1, Matrix::columns));
    let padded = |own: &Matrix| {
        own.as_slice()
            .iter()
            .copied()
            .chain(std::iter::repeat(f64::NAN))
            .take(longest * channels)
            .collect()
    };
    write_npy(out, &(all.len(), longest, channels), &mut all.iter().map(padded))
}

/// Writes a NumPy array whose shape is a tuple, part after part.
///
/// # Errors
/// If `out` fails.
pub fn write_npy(
    out: &mut dyn Write,
    shape: &dyn Debug,
    parts: &mut dyn Iterator<Item = Vec<f64>>,
) -> io::Result<()> {
    npy::write(out, shape, &[])?;
    for part in parts {
        out.write_all(bytemuck::cast_slice(&part))?;
    }
    Ok(())
}

/// Writes strings as FASTA, with an id and a label in each title.
///
/// # Errors
/// If `out` fails.
pub fn write_fasta(
    out: &mut dyn Write,
    strings: &[String],
    ids: &[String],
    labels: &[String],
) -> io::Result<()> {
    strings
        .iter()
        .zip(words(ids))
        .zip(words(labels))
        .try_for_each(|((text, id), label)| writeln!(out, ">{id} {label}\n{text}"))
}

/// Both formats end a name at a space, and `.ts` at a colon too. Names that would then be equal are numbered.
fn words(names: &[String]) -> Vec<String> {
    let word =
        |name: &String| name.replace(|letter: char| letter.is_whitespace() || letter == ':', "_");
    let words = Vec::from_iter(names.iter().map(word));
    match first_repeat(&words) {
        None => words,
        Some(_) => words.iter().zip(1..).map(|(word, k)| format!("{word}_{k}")).collect(),
    }
}
