//! Building what a release offers: the command, a wheel and an sdist, for the machine that it runs on.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::workspace::{cargo, sch, succeed, target_folder};

/// The version of maturin is the one that the tests pin.
const REQUIREMENTS: &str = "crates/sch-python/tests/requirements.txt";

pub fn run() -> Result<()> {
    let folder = target_folder()?.join("dist");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    archive_command(&folder)?;
    package_python(&folder)?;
    for entry in folder.read_dir()? {
        println!("wrote {}", entry?.path().display());
    }
    Ok(())
}

/// Writes `sch-VERSION-ARCH-OS.tar.gz`, with the binary, the README and the licences.
fn archive_command(folder: &Path) -> Result<()> {
    succeed(&mut cargo(&["build", "--locked", "--release", "--package", "sch-cli"]))?;
    let name = format!("sch-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let contents = folder.join(&name);
    fs::create_dir(&contents)?;
    fs::copy(sch("release")?, contents.join(format!("sch{EXE_SUFFIX}")))?;
    for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(file, contents.join(file))?;
    }
    succeed(Command::new("tar").current_dir(folder).args([
        "-czf",
        &format!("{name}.tar.gz"),
        &name,
    ]))?;
    Ok(fs::remove_dir_all(contents)?)
}

/// maturin builds the wheel from the sdist, which shows that the sdist is whole.
fn package_python(folder: &Path) -> Result<()> {
    let mut maturin = Command::new(install_maturin()?);
    maturin.current_dir("crates/sch-python").env("CARGO_TARGET_DIR", target_folder()?);
    succeed(maturin.args(["build", "--release", "--sdist", "--out"]).arg(folder))
}

fn install_maturin() -> Result<PathBuf> {
    let environment = target_folder()?.join("maturin-environment");
    let python = if cfg!(windows) { "python" } else { "python3" };
    let programs = environment.join(if cfg!(windows) { "Scripts" } else { "bin" });
    succeed(Command::new(python).args(["-m", "venv"]).arg(&environment))?;
    let requirements = fs::read_to_string(REQUIREMENTS)?;
    let maturin =
        requirements.lines().find(|line| line.starts_with("maturin")).unwrap_or("maturin");
    succeed(Command::new(programs.join("pip")).args(["install", "--quiet", maturin]))?;
    Ok(programs.join("maturin"))
}
