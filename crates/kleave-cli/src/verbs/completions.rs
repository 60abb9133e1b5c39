//! `kleave completions`

use clap_complete::Shell;

const EXAMPLES: &str = "\
Examples:
  kleave completions bash > ~/.local/share/bash-completion/completions/kleave
  kleave completions zsh > ~/.zfunc/_kleave
  kleave completions fish > ~/.config/fish/completions/kleave.fish";

/// Print the script that lets a shell complete these commands
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell
    shell: Shell,
}

impl Args {
    pub fn run(&self, mut command: clap::Command) -> anyhow::Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "kleave", &mut script);
        crate::staging::print(&script)
    }
}
