//! The man page and the shells' completions, made from the definition of the command line.

use anyhow::Result;
use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

pub fn completions(shell: Shell, mut command: Command) -> Result<String> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "polyloom", &mut script);
    Ok(String::from_utf8(script)?)
}

/// One page, with each command's help as a part of it.
pub fn man_page(command: Command) -> Result<String> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let version = format!("polyloom {}", env!("CARGO_PKG_VERSION"));
    let (man, mut page) =
        (Man::new(command.clone()).source(version).manual("User Commands"), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    let mut roff = Roff::new();
    roff.control("SH", ["COMMANDS"]);
    add_commands(&mut command, &mut roff);
    roff.control("SH", ["SEE ALSO"]);
    roff.text([roman(
        "clang(1). The manual is installed in share/doc/polyloom, beside share/man.",
    )]);
    Ok(String::from_utf8(page)? + &roff.to_roff())
}

fn add_commands(parent: &mut Command, roff: &mut Roff) {
    for command in parent.get_subcommands_mut() {
        if command.has_subcommands() {
            add_commands(command, roff);
            continue;
        }
        roff.control("SS", [command.get_bin_name().unwrap_or_default()]).control("nf", []);
        command.render_help().to_string().lines().for_each(|line| _ = roff.text([roman(line)]));
        roff.control("fi", []);
    }
}
