//! `cargo kernarg`.
#![forbid(unsafe_code)]

mod bindings;
mod diff;
mod doctor;
mod input;
mod inspect;
mod output;
mod package;
mod picture;

use clap::{Parser, Subcommand};
use output::{Outcome, Output};
use std::io::{self, Write};
use std::process::ExitCode;

/// Shows what the arguments of GPU kernels cost.
///
/// Reads programs, libraries and bundles built with kernarg or HIP, AMD code objects, and PTX.
#[derive(Parser)]
#[command(name = "cargo-kernarg", bin_name = "cargo kernarg", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Show each kernel's arguments, and how they reach its registers
    Inspect(inspect::Options),
    /// Say how kernels' arguments changed, and exit with 1 if a caller would break
    Diff(diff::Options),
    /// Write the Rust declarations that launch a file's kernels
    Bindings(bindings::Options),
    /// Say which targets can be built, and which drivers and devices are found
    Doctor,
}

fn main() -> ExitCode {
    // Cargo passes the subcommand's name as the first argument.
    let arguments = std::env::args_os().enumerate();
    let arguments = arguments.filter(|(index, argument)| *index != 1 || argument != "kernarg");
    let cli = Cli::parse_from(arguments.map(|(_, argument)| argument));

    let mut out = Output::new(cli.json);
    let result = match cli.command {
        Command::Inspect(options) => inspect::run(options, &mut out),
        Command::Diff(options) => diff::run(&options, &mut out),
        Command::Bindings(options) => bindings::run(&options, &mut out),
        Command::Doctor => doctor::run(&mut out),
    };
    match result.and_then(|()| out.flush()) {
        // The reader, such as `head`, has seen enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
        Err(error) => out.fail("standard output", error),
        Ok(()) => {}
    }
    ExitCode::from(match out.outcome {
        Outcome::Success => 0,
        Outcome::Changed => 1,
        Outcome::Failed => 2,
    })
}
