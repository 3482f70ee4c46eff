//! Generated files: rewriting them, or reporting that they have drifted.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::workspace::files;

pub struct Golden {
    pub check: bool,
    drift: Vec<String>,
}

impl Golden {
    pub fn new(check: bool) -> Self {
        Self { check, drift: Vec::new() }
    }

    pub fn file(&mut self, path: &Path, fresh: &str) -> Result<()> {
        let stored = fs::read_to_string(path).unwrap_or_default().replace("\r\n", "\n");
        let is_figure = path.extension().is_some_and(|extension| extension == "svg");
        if stored == fresh || is_figure && same_picture(&stored, fresh) {
            return Ok(());
        }
        if self.check {
            let same =
                stored.lines().zip(fresh.lines()).take_while(|(old, new)| old == new).count();
            let line: String = fresh.lines().nth(same).unwrap_or("").chars().take(100).collect();
            self.drift.push(format!("{}:{} should be {line:?}", path.display(), same + 1));
        } else {
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(path, fresh)?;
            println!("wrote {}", path.display());
        }
        Ok(())
    }

    /// Deals with the files of a folder that nothing generates any more.
    pub fn orphans(&mut self, folder: &Path, extension: &str, used: &[PathBuf]) -> Result<()> {
        let is_used = |path: &PathBuf| used.iter().any(|used| used.file_name() == path.file_name());
        for path in files(folder, extension)?.into_iter().filter(|path| !is_used(path)) {
            if self.check {
                self.drift.push(format!("{} is an orphan", path.display()));
            } else {
                fs::remove_file(&path)?;
                println!("removed {}", path.display());
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        ensure!(self.drift.is_empty(), "run `cargo xtask regenerate`:\n{}", self.drift.join("\n"));
        Ok(())
    }
}

/// Pixels are written to one decimal, which rounding can tip on another machine. Text must agree.
fn same_picture(stored: &str, fresh: &str) -> bool {
    let is_numeral = |c: char| c.is_ascii_digit() || c == '.';
    let same_tag = |old: &str, new: &str| {
        let numbers = |tag: &str| -> Vec<f64> {
            tag.split(|c| !is_numeral(c)).flat_map(str::parse).collect()
        };
        let [old_numbers, new_numbers] = [old, new].map(numbers);
        old.replace(is_numeral, "") == new.replace(is_numeral, "")
            && old_numbers.len() == new_numbers.len()
            && old_numbers.iter().zip(new_numbers).all(|(a, b)| (a - b).abs() < 0.11)
    };
    let same_part = |(old, new): (&str, &str)| match (old.split_once('>'), new.split_once('>')) {
        (Some((old, old_text)), Some((new, new_text))) => {
            old_text == new_text && same_tag(old, new)
        }
        _ => old == new,
    };
    stored.split('<').count() == fresh.split('<').count()
        && stored.split('<').zip(fresh.split('<')).all(same_part)
}

#[cfg(test)]
mod tests {
    use super::same_picture;

    #[test]
    fn a_tipped_pixel_is_no_drift_but_a_moved_point_or_a_changed_label_is() {
        let stored = "<text x=\"9.9\">92.5%</text>";
        assert!(same_picture(stored, &stored.replace("9.9", "10.0")));
        assert!(!same_picture(stored, &stored.replace("9.9", "10.1")));
        assert!(!same_picture(stored, &stored.replace("92.5", "92.6")));
    }
}
