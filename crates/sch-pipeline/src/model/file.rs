//! The model file: JSON in gzip, whose checksum catches damage. `docs/models.md` has the format.

use std::fmt::Display;
use std::io::{self, Write};

use sch_base::way_out::Setting;
use sch_base::{Context, Error, ErrorKind, Result, invalid_data};
use sch_io::source::{Origin, read_bytes};
use sch_io::write::write_gzip;
use serde::Deserialize;

use super::fitted::Model;
use super::migration::migrate;
use super::wire::{FORMAT, File, LATEST};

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

    /// Reads a file, and checks that its parts fit together. Errors start with `name`.
    ///
    /// # Errors
    /// If it cannot be read, is no model, is damaged, or comes from a later release.
    pub fn read(origin: &Origin, name: &str, cx: &Context) -> Result<Self> {
        let exists = !matches!(origin, Origin::Path(path) if std::fs::File::open(path).is_err() || !path.is_file());
        let bytes = read_bytes(origin, cx).map_err(|error| {
            if exists && error.kind() == ErrorKind::Io { damaged(error) } else { error }
        });
        bytes.and_then(|bytes| parse(&bytes, name)).map_err(|error| error.within(name))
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
        _ => Err(invalid_data!("this is no model").or(Setting::Save.after("make one with"))),
    }
}

fn damaged(cause: impl Display) -> Error {
    invalid_data!("the model is damaged ({:.200})", cause.to_string())
        .or("copy it again")
        .or("fit it anew")
}
