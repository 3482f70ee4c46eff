//! The model file: JSON in gzip, whose checksum catches damage. `docs/models.md` has the format.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use sch_base::{Context, Error, ErrorKind, Result, invalid_data};
use sch_io::source::{Origin, read_bytes};
use sch_io::write::{PendingFile, write_gzip};
use serde::Deserialize;

use super::fitted::Model;
use super::migration::migrate;
use super::wire::{FORMAT, File, LATEST};
use crate::settings;

/// The keys that every version of the format has.
#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

impl Model {
    /// Writes the file.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(self, out: &mut dyn Write) -> io::Result<()> {
        let file = File::of(self).map_err(io::Error::other)?;
        write_gzip(out, |out| Ok(serde_json::to_writer(out, &file)?))
    }

    /// The contents of the file.
    ///
    /// # Errors
    /// If a part of the model has no form in the file.
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.write(&mut bytes).map_err(|cause| Error::new(ErrorKind::Io, cause.to_string()))?;
        Ok(bytes)
    }

    /// Writes the file to a path. An earlier file is replaced whole or not at all.
    ///
    /// # Errors
    /// If it cannot be written, or the work is cancelled.
    pub fn save(self, path: &Path, cx: &Context) -> Result<()> {
        let file = PendingFile::write(path, |out| self.write(out))?;
        cx.checkpoint()?;
        PendingFile::commit_all(vec![file])
    }

    /// Reads the file at a path, which becomes the model's name.
    ///
    /// # Errors
    /// As for [`Model::read`].
    pub fn load(path: &Path, cx: &Context) -> Result<Self> {
        Self::read(&Origin::Path(path.to_owned()), &path.display().to_string(), cx)
    }

    /// Reads a file, and checks that its parts fit together. Errors start with `name`.
    ///
    /// # Errors
    /// If it cannot be read, is no model, is damaged, or comes from a later release.
    pub fn read(origin: &Origin, name: &str, cx: &Context) -> Result<Self> {
        let can_be_opened = match origin {
            Origin::Path(path) => std::fs::File::open(path).is_ok() && path.is_file(),
            _ => true,
        };
        let model = match read_bytes(origin, cx) {
            Ok(bytes) => parse(&bytes, name),
            // What opens and then fails to be read is a broken gzip stream.
            Err(error) if can_be_opened && error.kind() == ErrorKind::Io => Err(damaged(error)),
            Err(error) => Err(error),
        };
        model.map_err(|error| error.within(name))
    }
}

fn parse(bytes: &[u8], name: &str) -> Result<Model> {
    match serde_json::from_slice(bytes) {
        Ok(Header { format, version: 1..=LATEST }) if format == FORMAT => {
            let file: File = serde_json::from_slice(bytes).map_err(damaged)?;
            migrate(file).and_then(|file| file.into_model(name)).map_err(damaged)
        }
        Ok(Header { format, version }) if format == FORMAT && version > LATEST => {
            Err(invalid_data!(
                "the model has format version {version}, but this release reads up to {LATEST}"
            )
            .or("upgrade it"))
        }
        Err(cause) if String::from_utf8_lossy(bytes).contains(FORMAT) => Err(damaged(cause)),
        _ => Err(invalid_data!("this is no model").or(settings::SAVE.after("make one with"))),
    }
}

fn damaged(cause: impl Display) -> Error {
    /// A parser's message may quote a value of any length, so it is cut after so many characters.
    const LONGEST_CAUSE: usize = 200;
    invalid_data!("the model is damaged ({:.LONGEST_CAUSE$})", cause.to_string())
        .or("copy it again")
        .or("fit it anew")
}
