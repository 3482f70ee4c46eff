//! `sch completions`.

use clap::{Args, Command};
use clap_complete::Shell;
use sch_core::Result;

use crate::console::Console;

#[derive(Args)]
#[command(after_help = "\
Examples:
  sch completions bash > ~/.local/share/bash-completion/completions/sch
  sch completions fish > ~/.config/fish/completions/sch.fish")]
pub struct Arguments {
    /// The shell
    shell: Shell,
}

pub fn run(arguments: &Arguments, mut command: Command, console: &Console) -> Result<()> {
    // The generator panics if it cannot write, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "sch", &mut script);
    console.print(|out| out.write_all(&script))
}
