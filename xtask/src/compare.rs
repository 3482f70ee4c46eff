//! Setting up the Python peers, and running the comparison.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::workspace::{cargo, sch, succeed, target_folder};

const REQUIREMENTS: &str = "benches/compare/requirements.txt";

pub fn run(repeats: u32, with_package: bool, names: &[String]) -> Result<()> {
    succeed(&mut cargo(&["build", "--quiet", "--release", "--package", "sch-cli"]))?;
    let environment = target_folder()?.join("peers");
    let (python, installed) =
        (environment.join("bin/python"), environment.join("requirements.txt"));
    if fs::read(&installed).ok() != Some(fs::read(REQUIREMENTS)?) {
        succeed(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&environment))?;
        install(&python, &["-r", REQUIREMENTS])?;
        fs::copy(REQUIREMENTS, installed)?;
    }
    if with_package {
        install(&python, &["--force-reinstall", "--no-deps", "./crates/sch-python"])?;
    }
    let mut script = Command::new(python);
    let name = if with_package { "binding.py" } else { "compare.py" };
    script.arg("-B").arg(Path::new("benches/compare").join(name)).arg(sch("release")?);
    succeed(script.arg(format!("--repeats={repeats}")).args(names))
}

fn install(python: &Path, what: &[&str]) -> Result<()> {
    succeed(Command::new(python).args(["-m", "pip", "install", "--quiet"]).args(what))
}
