//! The `pairtree` command: it parses and prints, and leaves the logic to the library.

mod compare;
mod diagnose;
mod evaluate;
mod export;
mod predict;
mod report;
mod show;
mod terminal;
mod train;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

#[derive(Debug, Parser)]
#[command(name = "pairtree", version)]
enum Command {
    Train(train::Args),
    Predict(predict::Args),
    Evaluate(evaluate::Args),
    Show(show::Args),
    Export(export::Args),
    Report(report::Args),
    Compare(compare::Args),
    Diagnose(diagnose::Args),
}

/// Runs a command line, whose first word is the program's name.
pub fn run(words: impl IntoIterator<Item = OsString>) -> ExitCode {
    let terminal = terminal::Terminal {};
    let outcome = match Command::parse_from(words) {
        Command::Train(args) => train::run(args, &terminal),
        Command::Predict(args) => predict::run(args, &terminal),
        Command::Evaluate(args) => evaluate::run(args, &terminal),
        Command::Show(args) => show::run(args, &terminal),
        Command::Export(args) => export::run(args, &terminal),
        Command::Report(args) => report::run(args, &terminal),
        Command::Compare(args) => compare::run(args, &terminal),
        Command::Diagnose(args) => diagnose::run(args, &terminal),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
