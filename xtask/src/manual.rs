//! The commands in the docs. Each `$ sch …` line of a `console` block is run, and the text below
//! it is replaced by what it prints. The figures that it draws go to `docs/figures`.
//!
//! A page's commands share an empty folder. `$ cat FILE` puts the text below it there.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::golden::Golden;
use crate::measures;
use crate::workspace::{files, sch};

const FIGURES: &str = "docs/figures";

pub fn regenerate(golden: &mut Golden) -> Result<()> {
    let mut figures = Vec::new();
    for page in [PathBuf::from("README.md")].into_iter().chain(files(Path::new("docs"), "md")?) {
        let folder = tempfile::tempdir()?;
        let text = rerun(&fs::read_to_string(&page)?, folder.path());
        golden.file(&page, &text.with_context(|| format!("in {}", page.display()))?)?;
        for drawn in files(folder.path(), "svg")? {
            let figure = Path::new(FIGURES).join(drawn.strip_prefix(folder.path())?);
            golden.file(&figure, &fs::read_to_string(drawn)?)?;
            figures.push(figure);
        }
    }
    golden.orphans(Path::new(FIGURES), "svg", &figures)
}

fn rerun(page: &str, folder: &Path) -> Result<String> {
    let mut fresh = String::new();
    let mut in_console = false;
    let mut lines = page.lines().peekable();
    while let Some(line) = lines.next() {
        fresh += &format!("{line}\n");
        if line.starts_with("```") {
            in_console = line == "```console";
        } else if line == measures::MARKER {
            while lines.next_if(|next| next.starts_with('|')).is_some() {}
            fresh += &measures::table()?;
        } else if let Some(command) = line.strip_prefix("$ ").filter(|_| in_console) {
            let below = std::iter::from_fn(|| {
                lines.next_if(|next| !next.starts_with("$ ") && *next != "```")
            });
            let shown: String = below.map(|line| format!("{line}\n")).collect();
            fresh += &run(command, shown, folder)?;
        }
    }
    Ok(fresh)
}

fn run(command: &str, shown: String, folder: &Path) -> Result<String> {
    // Every second piece lies between quotes, and is one word.
    let pieces = command.split('\'').enumerate();
    let words =
        pieces.flat_map(
            |(k, piece)| if k % 2 == 1 { vec![piece] } else { piece.split_whitespace().collect() },
        );
    match words.collect::<Vec<_>>().as_slice() {
        ["cat", file] => Ok(fs::write(folder.join(file), &shown).map(|()| shown)?),
        ["sch", arguments @ ..] => {
            let output =
                Command::new(sch("debug")?).args(arguments).current_dir(folder).output()?;
            let printed = String::from_utf8([output.stderr, output.stdout].concat())?;
            if !output.status.success() && !shown.starts_with("error") {
                bail!("`{command}` failed: {printed}");
            }
            Ok(printed)
        }
        _ => bail!("a console block can run only `sch` and `cat`, not `{command}`"),
    }
}
