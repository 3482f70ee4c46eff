//! Setting up the Python peers, and running the comparison.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::workspace::{cargo, sch, succeed, target_folder};

const SCRIPTS: &str = "benches/compare";
const REQUIREMENTS: &str = "benches/compare/requirements.txt";
/// scikit-bio's compiled back end, which is not on PyPI.
const SKBIO_BINARIES: &str = "scikit-bio-binaries=1.0.3";
/// vegan, and the packages that hold the tables of `compare tables`.
const R_PACKAGES: &str = "r-vegan=2.7 r-mass r-kernlab r-mlbench";

/// Times the tuned workloads. `start` is the folder from which the user's paths lead.
pub fn run(repeats: u32, with_package: bool, names: &[String], start: &Path) -> Result<()> {
    let peers = Peers::install()?;
    let mut command = peers.python();
    let script = |name: &str| std::path::absolute(Path::new(SCRIPTS).join(name));
    if let Some((_, folder)) = names.split_first().filter(|(first, _)| *first == "accuracy") {
        peers.install_package()?;
        return succeed(command.current_dir(start).arg(script("accuracy.py")?).args(folder));
    }
    if names == ["tables"] {
        peers.install_package()?;
        peers.install_programs();
        return succeed(command.arg(script("tables.py")?));
    }
    let sch = build_command()?;
    if with_package {
        peers.install_package()?;
    } else {
        peers.install_programs();
    }
    command.arg(script(if with_package { "binding.py" } else { "compare.py" })?);
    succeed(command.arg(sch).arg(format!("--repeats={repeats}")).args(names))
}

/// Times ordinary calls of the package and the command.
pub fn run_calls(arguments: &[String]) -> Result<()> {
    let peers = Peers::install()?;
    let sch = std::path::absolute(build_command()?)?;
    peers.install_package()?;
    peers.install_programs();
    let mut command = peers.python();
    succeed(command.current_dir(SCRIPTS).args(["-m", "calls", "--sch"]).arg(sch).args(arguments))
}

fn build_command() -> Result<PathBuf> {
    succeed(&mut cargo(&["build", "--quiet", "--release", "--package", "sch-cli"]))?;
    sch("release")
}

/// The Python environment of the peers.
struct Peers {
    folder: PathBuf,
}

impl Peers {
    /// Makes it, unless it is there with the current requirements.
    fn install() -> Result<Self> {
        let peers = Self { folder: std::path::absolute(target_folder()?.join("peers"))? };
        let installed = peers.folder.join("requirements.txt");
        if fs::read(&installed).ok() != Some(fs::read(REQUIREMENTS)?) {
            succeed(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&peers.folder))?;
            peers.pip_install(&["-r", REQUIREMENTS])?;
            fs::copy(REQUIREMENTS, installed)?;
        }
        Ok(peers)
    }

    fn python(&self) -> Command {
        let mut python = Command::new(self.folder.join("bin/python"));
        python.arg("-B");
        python
    }

    fn pip_install(&self, what: &[&str]) -> Result<()> {
        succeed(self.python().args(["-m", "pip", "install", "--quiet"]).args(what))
    }

    fn install_package(&self) -> Result<()> {
        self.pip_install(&["--force-reinstall", "--no-deps", "./crates/sch-python"])
    }

    /// The peers that are not on PyPI.
    fn install_programs(&self) {
        install_with_conda(SKBIO_BINARIES, &self.folder.join("conda"), "lib/libskbb.so");
        install_with_conda(R_PACKAGES, &self.folder.join("r"), "lib/R/library/mlbench");
    }
}

/// Uses the first conda client that works. Without one, the rows of PERMANOVA say what they lack.
fn install_with_conda(packages: &str, prefix: &Path, file: &str) {
    for client in ["micromamba", "mamba", "conda"] {
        if prefix.join(file).exists() {
            return;
        }
        let mut create = Command::new(client);
        create.args(["create", "--yes", "--quiet", "--override-channels", "-c", "conda-forge"]);
        create.arg("--prefix").arg(prefix).args(packages.split(' '));
        if create.status().is_ok_and(|status| !status.success()) {
            eprintln!("warning: {client} could not install {packages}");
        }
    }
}
