//! `pairtree export`.

use std::path::PathBuf;

use super::terminal::Terminal;
use crate::output::Output;
use crate::{Model, Result, export};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  pairtree export loans.ptree --format blob -o loans.bin")]
pub(super) struct Args {
    /// The model file
    model: PathBuf,
    /// What to write
    #[arg(long)]
    format: Format,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// The bytes that a device loads
    Blob,
    /// The features, trees and rules, for other programs
    Json,
    /// A drawing for Graphviz
    Dot,
}

pub(super) fn run(args: Args, _terminal: &Terminal) -> Result<()> {
    let output = Output::create(args.output.as_deref(), &[&args.model])?;
    let model = Model::load(&args.model)?;
    output.finish_with(&match args.format {
        Format::Blob => model.blob().bytes().to_vec(),
        Format::Json => format!("{:#}\n", export::json(&model)).into(),
        Format::Dot => export::dot(&model).into(),
    })
}
