//! Setting up the Python peers, and running the comparison.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::workspace::{cargo, sch, succeed, target_folder};

const REQUIREMENTS: &str = "benches/compare/requirements.txt";
/// scikit-bio's compiled back end, which is not on PyPI.
const SKBIO_BINARIES: &str = "scikit-bio-binaries=1.0.3";
const VEGAN: &str = "r-vegan=2.7";

/// `start` is the folder from which the user's paths lead.
pub fn run(repeats: u32, with_package: bool, names: &[String], start: &Path) -> Result<()> {
    let environment = target_folder()?.join("peers");
    let python = environment.join("bin/python");
    let installed = environment.join("requirements.txt");
    if fs::read(&installed).ok() != Some(fs::read(REQUIREMENTS)?) {
        succeed(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&environment))?;
        install(&python, &["-r", REQUIREMENTS])?;
        fs::copy(REQUIREMENTS, installed)?;
    }
    let mut command = Command::new(&python);
    let script = |name: &str| std::path::absolute(Path::new("benches/compare").join(name));
    let install_package =
        || install(&python, &["--force-reinstall", "--no-deps", "./crates/sch-python"]);
    if let Some((_, folder)) = names.split_first().filter(|(first, _)| *first == "accuracy") {
        install_package()?;
        return succeed(
            command.current_dir(start).arg("-B").arg(script("accuracy.py")?).args(folder),
        );
    }
    succeed(&mut cargo(&["build", "--quiet", "--release", "--package", "sch-cli"]))?;
    if with_package {
        install_package()?;
    } else {
        install_with_conda(SKBIO_BINARIES, &environment.join("conda"), "lib/libskbb.so");
        install_with_conda(VEGAN, &environment.join("r"), "bin/Rscript");
    }
    command.arg("-B").arg(script(if with_package { "binding.py" } else { "compare.py" })?);
    succeed(command.arg(sch("release")?).arg(format!("--repeats={repeats}")).args(names))
}

/// Uses the first conda client that works. Without one, the rows of PERMANOVA say what they lack.
fn install_with_conda(package: &str, prefix: &Path, file: &str) {
    for client in ["micromamba", "mamba", "conda"] {
        if prefix.join(file).exists() {
            return;
        }
        let mut create = Command::new(client);
        create.args(["create", "--yes", "--quiet", "--override-channels", "-c", "conda-forge"]);
        create.arg("--prefix").arg(prefix).arg(package);
        if create.status().is_ok_and(|status| !status.success()) {
            eprintln!("warning: {client} could not install {package}");
        }
    }
}

fn install(python: &Path, what: &[&str]) -> Result<()> {
    succeed(Command::new(python).args(["-m", "pip", "install", "--quiet"]).args(what))
}
