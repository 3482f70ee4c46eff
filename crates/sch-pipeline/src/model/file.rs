//! The model file: JSON in gzip, whose checksum catches damage. `docs/models.md` has the format.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use sch_base::{Context, Error, ErrorKind, Result, invalid_data, invalid_parameter};
use sch_io::source::{Origin, read_bytes};
use sch_io::write::{PendingFile, write_gzip};
use serde::Deserialize;

use super::fitted::Model;
use super::migration::migrate;
use super::wire::{FORMAT, File, LATEST};
use crate::dataset::Foreign;
use crate::settings;

/// The keys that every version of the format has.
#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

impl Model {
    /// The contents of the file, which can then be written whole or not at all.
    ///
    /// # Errors
    /// If a function is its measure, or the work is cancelled.
    pub fn into_contents(
        self,
        cx: &Context,
    ) -> Result<impl FnOnce(&mut dyn Write) -> io::Result<()> + use<>> {
        if !self.foreign().is_empty() {
            return Err(invalid_parameter!(
                "its measure is a function, which a model file cannot hold"
            )
            .or("pickle the model")
            .or("use a measure that has a name"));
        }
        // Without its spacing a model still predicts, and measures that when it is asked for.
        if let Err(error) = self.spacing(cx)
            && error.kind() == ErrorKind::Cancelled
        {
            return Err(error);
        }
        let file = File::of(self)?;
        Ok(move |out: &mut dyn Write| write(&file, out))
    }

    /// The same in memory.
    ///
    /// # Errors
    /// As for [`Model::into_contents`].
    pub fn into_bytes(self, cx: &Context) -> Result<Vec<u8>> {
        in_memory(self.into_contents(cx)?)
    }

    /// The contents for a copy in another process, which gets the [foreign objects](Model::foreign) beside them.
    ///
    /// # Errors
    /// If the work is cancelled.
    pub fn into_snapshot(self, cx: &Context) -> Result<Vec<u8>> {
        // The contents have no units, so it could not be measured later.
        if self.units.is_some() {
            self.spacing(cx)?;
        }
        let file = File::of(self)?;
        in_memory(|out| write(&file, out))
    }

    /// Reads what [`Model::into_snapshot`] or an earlier release wrote.
    ///
    /// # Errors
    /// As for [`Model::read`].
    pub fn from_snapshot(
        contents: Vec<u8>,
        foreign: Vec<Foreign>,
        name: &str,
        cx: &Context,
    ) -> Result<Self> {
        parse(&read_bytes(&Origin::Bytes(contents), cx)?, name, foreign)
    }

    /// Writes the file to a path. An earlier file is replaced whole or not at all.
    ///
    /// # Errors
    /// If it cannot be written, or as for [`Model::into_contents`].
    pub fn save(self, path: &Path, cx: &Context) -> Result<()> {
        let file = PendingFile::write(path, self.into_contents(cx)?)?;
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
            Ok(bytes) => parse(&bytes, name, Vec::new()),
            // What opens and then fails to be read is a broken gzip stream.
            Err(error) if can_be_opened && error.kind() == ErrorKind::Io => Err(damaged(error)),
            Err(error) => Err(error),
        };
        model.map_err(|error| error.within(name))
    }
}

fn write(file: &File, out: &mut dyn Write) -> io::Result<()> {
    write_gzip(out, |out| Ok(serde_json::to_writer(out, file)?))
}

fn in_memory(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    write(&mut bytes).map_err(|cause| Error::new(ErrorKind::Io, cause.to_string()))?;
    Ok(bytes)
}

fn parse(bytes: &[u8], name: &str, foreign: Vec<Foreign>) -> Result<Model> {
    match serde_json::from_slice(bytes) {
        Ok(Header { format, version: 1..=LATEST }) if format == FORMAT => {
            let file: File = serde_json::from_slice(bytes).map_err(damaged)?;
            migrate(file).and_then(|file| file.into_model(name, foreign)).map_err(damaged)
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
