//! The insta snapshots of the libraries' and the command's results.

use std::path::PathBuf;

use anyhow::Result;

use crate::golden::Golden;
use crate::workspace::{cargo, crates, succeed};

/// Runs the snapshot tests, which also builds the debug binary.
pub fn regenerate(golden: &mut Golden) -> Result<()> {
    let references = tempfile::NamedTempFile::new()?;
    succeed(
        cargo(&["test", "--quiet", "--workspace", "--all-features", "--test", "snapshots"])
            .env("INSTA_UPDATE", if golden.check { "no" } else { "always" })
            .env("INSTA_SNAPSHOT_REFERENCES_FILE", references.path()),
    )?;
    let used: Vec<PathBuf> =
        std::fs::read_to_string(references)?.lines().map(PathBuf::from).collect();
    for folder in crates()? {
        golden.orphans(&folder.join("tests/snapshots"), "snap", &used)?;
    }
    Ok(())
}
