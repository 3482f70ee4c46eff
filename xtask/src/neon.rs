//! Testing the NEON routines on a processor that lacks them, under QEMU.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::workspace::{cargo, succeed, target_folder};

const TARGET: &str = "aarch64-unknown-linux-gnu";
const LINKER: &str = "aarch64-linux-gnu-gcc";
const EMULATOR: &str = "qemu-aarch64";
const ARM_C_LIBRARY: &str = "/usr/aarch64-linux-gnu";
const CONDA_RUST_VERSION: &str = "1.94.0";
const VECTOR_CRATES: [&str; 6] =
    ["sch-base", "sch-bernstein", "sch-core", "sch-mds", "sch-classify", "sch-combinatorial"];

pub fn run(arguments: &[String]) -> Result<()> {
    let has_c_library = Path::new(ARM_C_LIBRARY).join("lib/libc.so").exists();
    for (found, what, package) in [
        (is_installed(EMULATOR), EMULATOR, "qemu-user"),
        (is_installed(LINKER), LINKER, "gcc-aarch64-linux-gnu libc6-dev-arm64-cross"),
        (has_c_library, "the C library for Arm", "libc6-dev-arm64-cross"),
    ] {
        ensure!(found, "{what} is missing; on Debian, run `apt-get install {package}`");
    }
    let mut test = if rustc_has_target()? { cargo(&[]) } else { conda_cargo()? };
    test.args(["test", "--lib", "--target", TARGET])
        .env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", LINKER)
        .env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", EMULATOR)
        .env("QEMU_LD_PREFIX", ARM_C_LIBRARY);
    if !arguments.iter().any(|word| word.starts_with("-p") || word.starts_with("--package")) {
        test.args(VECTOR_CRATES.map(|name| format!("--package={name}")));
    }
    succeed(test.args(arguments))
}

fn is_installed(program: &str) -> bool {
    let started = Command::new(program).arg("--version").output();
    !started.is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

fn rustc_has_target() -> Result<bool> {
    let mut rustc = Command::new("rustc");
    rustc.args(["--print", "target-libdir", "--target", TARGET]);
    let folder = String::from_utf8(rustc.output().context("cannot start rustc")?.stdout)?;
    Ok(Path::new(folder.trim_end()).is_dir())
}

fn conda_cargo() -> Result<Command> {
    let programs = install_conda_rust()?.join("bin");
    let mut cargo = Command::new(programs.join("cargo"));
    cargo.env("RUSTC", programs.join("rustc"));
    Ok(cargo)
}

fn install_conda_rust() -> Result<PathBuf> {
    let environment = target_folder()?.join(format!("arm-rust-{CONDA_RUST_VERSION}"));
    // Written last, so that an interrupted installation is made again.
    let complete = environment.join("complete");
    if !complete.exists() {
        ensure!(
            is_installed("micromamba"),
            "Rust's standard library for Arm is missing; run `rustup target add {TARGET}`, \
             or install micromamba, with which this command gets it from conda-forge"
        );
        let mut create = Command::new("micromamba");
        create.args(["create", "--yes", "--override-channels", "--channel", "conda-forge"]);
        // Both are pinned, or the solver may choose a library that another compiler built.
        create.arg(format!("rust={CONDA_RUST_VERSION}"));
        create.arg(format!("rust-std-{TARGET}={CONDA_RUST_VERSION}"));
        succeed(create.arg("--prefix").arg(&environment))?;
        std::fs::write(complete, "")?;
    }
    Ok(environment)
}
