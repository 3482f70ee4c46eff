//! FASTA, and FASTQ as Cock and others (2010) define it. Letters are folded to upper case.

use sch_base::text::composed;
use sch_base::{Result, invalid_data};

use super::records::{Records, filled_lines};

/// The title of a record holds its id, and then perhaps its label.
pub(super) fn fasta(text: &str) -> Result<Records<String>> {
    let mut records = Records::new("FASTA");
    for (number, line) in filled_lines(text, &[';', '#']) {
        match (line.strip_prefix('>'), records.objects.last_mut()) {
            (Some(title), _) => {
                start_record(&mut records, number, title)?;
                let label = title.split_whitespace().nth(1).unwrap_or_default();
                records.labels.push(composed(label).into_owned());
            }
            (None, Some(_)) if line.contains('>') => {
                let cause = "a record starts within a line, as when files are joined";
                return Err(
                    invalid_data!("line {number}: {cause}").or("break the line before the >")
                );
            }
            (None, Some(letters)) => append_letters(letters, line),
            (None, None) => {
                return Err(invalid_data!("line {number}: a FASTA record must start with >"));
            }
        }
    }
    finish(records)
}

/// Qualities may start with `@` or `+`, so only their number tells where a record ends.
pub(super) fn fastq(text: &str) -> Result<Records<String>> {
    let mut records = Records::new("FASTQ");
    let mut lines = filled_lines(text, &[]);
    while let Some((number, line)) = lines.next() {
        let title = line.strip_prefix('@');
        let title = title
            .ok_or_else(|| invalid_data!("line {number}: a FASTQ record must start with @"))?;
        let letters = start_record(&mut records, number, title)?;
        for (_, line) in lines.by_ref().take_while(|(_, line)| !line.starts_with('+')) {
            append_letters(letters, line);
        }
        let mut qualities = 0;
        while qualities < letters.len()
            && let Some((_, line)) = lines.next()
        {
            qualities += line.len();
        }
        if qualities != letters.len() {
            let error =
                invalid_data!("line {number}: the read does not have one quality for each letter");
            return Err(error.or("look whether the file is cut short"));
        }
    }
    finish(records)
}

/// Adds a record, and returns its letters, which are still empty.
fn start_record<'a>(
    records: &'a mut Records<String>,
    line: u64,
    title: &str,
) -> Result<&'a mut String> {
    let missing = || invalid_data!("line {line}: the record has no id").or("give it one");
    let id = title.split_whitespace().next().ok_or_else(missing)?;
    records.ids.push(composed(id).into_owned());
    records.push(line, String::new());
    Ok(&mut records.objects[records.lines.len() - 1])
}

fn append_letters(letters: &mut String, line: &str) {
    letters.extend(line.split_whitespace().map(str::to_uppercase));
}

fn finish(records: Records<String>) -> Result<Records<String>> {
    match records.objects.iter().position(String::is_empty) {
        Some(empty) => {
            let line = records.lines[empty];
            let id = &records.ids[empty];
            Err(invalid_data!("line {line}: {id:?} has no letters").or("remove it"))
        }
        None => records.finish(),
    }
}
