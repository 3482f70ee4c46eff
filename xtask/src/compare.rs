//! Setting up the Python peers, and running the comparison.

use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::{cargo, sch, succeed, target_folder};

const REQUIREMENTS: &str = "benches/compare/requirements.txt";

pub fn run(repeats: u32, names: &[String]) -> Result<()> {
    succeed(&mut cargo(&["build", "--quiet", "--release", "--package", "sch-cli"]))?;
    let environment = target_folder()?.join("peers");
    let (python, installed) =
        (environment.join("bin/python"), environment.join("requirements.txt"));
    if fs::read(&installed).ok() != Some(fs::read(REQUIREMENTS)?) {
        succeed(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&environment))?;
        succeed(Command::new(&python).args([
            "-m",
            "pip",
            "install",
            "--quiet",
            "-r",
            REQUIREMENTS,
        ]))?;
        fs::copy(REQUIREMENTS, installed)?;
    }
    let mut script = Command::new(python);
    script.arg("benches/compare/compare.py").arg(sch("release")?);
    succeed(script.arg(format!("--repeats={repeats}")).args(names))
}
