//! The `pairtree` command: it parses and prints, and leaves the logic to the library.

mod config;
mod diagnose;
mod export;
mod score;
mod show;
mod terminal;
mod train;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{CommandFactory, Parser};

use crate::core::output::Output;
use crate::{ErrorKind, Result};
use terminal::Terminal;

/// Learns decision trees for decisions where each mistake has its own price, and writes models
/// small enough for a microcontroller.
#[derive(Debug, Parser)]
#[command(
    name = "pairtree",
    version,
    max_term_width = 100,
    after_help = "\
Example:
  pairtree train loans.csv -o loans.pairtree --label default --cost-fp 50 --cost-fn 'amount * 0.75'
  pairtree show loans.pairtree
  pairtree predict loans.pairtree applicants.csv -o decisions.csv

Exit status: 0 on success, 1 for bad data or a bad model, 2 for bad usage."
)]
enum Command {
    /// Learn a model from a table and the costs of its mistakes
    Train(Box<train::Args>),
    /// Decide on each row of a table
    Predict(Box<score::Predict>),
    /// Measure what a model's decisions cost and save
    Evaluate(Box<score::Evaluate>),
    /// Print a model's rules, and how it was trained
    Show(Box<show::Args>),
    /// Write a model for a device, a database or another program
    Export(Box<export::Args>),
    /// Write a model card as one HTML page
    Report(Box<score::Report>),
    /// Show the swap set of two models: the rows whose action changes, and what that is worth
    Compare(Box<score::Compare>),
    /// Find the cheapest tests that tell the classes apart, and what is left to save
    Diagnose(Box<diagnose::Args>),
    /// Print a script that lets a shell complete pairtree's commands and options
    #[command(after_help = "\
Example:
  pairtree completions bash > ~/.local/share/bash-completion/completions/pairtree")]
    Completions {
        /// The shell that will run the script
        shell: clap_complete::Shell,
    },
}

/// Runs a command line, whose first word is the program's name.
pub fn run(words: impl IntoIterator<Item = OsString>) -> ExitCode {
    let terminal = Terminal::new();
    let outcome = config::expand(Command::command, words.into_iter().collect())
        .and_then(|words| dispatch(Command::parse_from(words), &terminal));
    match outcome {
        // A closed pipe means that the reader has all it wants, as in `pairtree predict | head`.
        Err(error) if error.kind() != ErrorKind::Io(io::ErrorKind::BrokenPipe) => {
            terminal.say("error", &[&error]);
            ExitCode::from(if error.kind() == ErrorKind::Usage { 2 } else { 1 })
        }
        _ => ExitCode::SUCCESS,
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("every key is a string") + "\n"
}

fn model_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match Output::names_stdout(&path) {
        true => Err("the summary goes to standard output; name a file for the model"),
        false => Ok(path),
    })
}

fn dispatch(command: Command, terminal: &Terminal) -> Result<()> {
    match command {
        Command::Train(args) => train::run(*args, terminal),
        Command::Predict(args) => score::predict(&args, terminal),
        Command::Evaluate(args) => score::evaluate(&args, terminal),
        Command::Show(args) => show::run(*args, terminal),
        Command::Export(args) => export::run(*args, terminal),
        Command::Report(args) => score::report(&args, terminal),
        Command::Compare(args) => score::compare(&args, terminal),
        Command::Diagnose(args) => diagnose::run(*args, terminal),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "pairtree", &mut script);
            terminal.print(&[], &String::from_utf8_lossy(&script))
        }
    }
}
