//! `pairtree evaluate`.

use std::path::PathBuf;

use super::terminal::Terminal;
use crate::score::{self, MeasureOptions};
use crate::table::Source;
use crate::{Model, Result};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  pairtree evaluate loans.pairtree last-year.csv --by region
  pairtree evaluate offers.pairtree customers.csv --holdout --top 2000")]
pub(super) struct Args {
    /// The model file
    model: PathBuf,
    /// The rows to measure on: CSV, gzip or .xlsx, or - for standard input. Without outcomes they
    /// give action rates and drift
    data: PathBuf,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: MeasureOptions,
}

pub(super) fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let model = Model::load(&args.model)?;
    let found = score::evaluate(&model, Source::File(&args.data), &args.options, terminal)?;
    terminal.print(
        &found.notices,
        &if args.json { format!("{:#}\n", found.json()) } else { found.text() },
    )
}
