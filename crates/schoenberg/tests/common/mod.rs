//! What the tests share.

#![allow(dead_code)]

use std::path::PathBuf;

use tempfile::TempDir;

#[track_caller]
pub fn assert_close(found: &[f64], wanted: &[f64], tolerance: f64) {
    assert_eq!(found.len(), wanted.len());
    for (found, wanted) in found.iter().zip(wanted) {
        assert!((found - wanted).abs() <= tolerance * wanted.abs().max(1.0), "{found} ≠ {wanted}");
    }
}

#[track_caller]
pub fn assert_refused<T>(result: schoenberg::Result<T>, words: &str) {
    let message = result.err().expect("it is refused").to_string();
    assert!(message.contains(words), "{message}");
    assert!(!message.contains("--"), "{message}");
}

/// Writes a file into the folder.
pub fn file(folder: &TempDir, name: &str, contents: &str) -> PathBuf {
    let path = folder.path().join(name);
    std::fs::write(&path, contents).unwrap();
    path
}
