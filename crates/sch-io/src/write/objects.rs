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
    let labels = as_words(labels);
    let channels = all.first().map_or(1, Matrix::columns);
    let have_one_length = all.iter().all(|series| series.rows() == all[0].rows());
    writeln!(
        out,
        "@problemName barycentres\n@timeStamps false\n@missing false\n@univariate {}",
        channels == 1
    )?;
    if channels > 1 {
        writeln!(out, "@dimensions {channels}")?;
    }
    writeln!(out, "@equalLength {have_one_length}\n@classLabel true {}\n@data", labels.join(" "))?;
    let mut digits = zmij::Buffer::new();
    for (series, label) in all.iter().zip(labels) {
        for channel in 0..channels {
            for time in 0..series.rows() {
                let separator = if time + 1 < series.rows() { ',' } else { ':' };
                write!(out, "{}{separator}", digits.format(series[(time, channel)]))?;
            }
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
    let longest = all.iter().map(Matrix::rows).max().unwrap_or(0);
    let channels = all.first().map_or(1, Matrix::columns);
    let padded = |object: &Matrix| {
        let mut values = object.as_slice().to_vec();
        values.resize(longest * channels, f64::NAN);
        values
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
    for ((text, id), label) in strings.iter().zip(as_words(ids)).zip(as_words(labels)) {
        writeln!(out, ">{id} {label}\n{text}")?;
    }
    Ok(())
}

/// Both formats end a name at a space, and `.ts` at a colon too. Names that would then be equal are numbered.
fn as_words(names: &[String]) -> Vec<String> {
    let word =
        |name: &String| name.replace(|letter: char| letter.is_whitespace() || letter == ':', "_");
    let words = Vec::from_iter(names.iter().map(word));
    match first_repeat(&words) {
        None => words,
        Some(_) => words.iter().zip(1..).map(|(word, k)| format!("{word}_{k}")).collect(),
    }
}
