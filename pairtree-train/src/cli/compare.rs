//! `pairtree compare`.

use std::path::{Path, PathBuf};

use super::terminal::Terminal;
use crate::core::output::Output;
use crate::score::{self, MeasureOptions};
use crate::table::Source;
use crate::{Model, Result};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  pairtree compare old.pairtree new.pairtree last-year.csv --by region
  pairtree compare old.pairtree new.pairtree applicants.csv -o changed.csv --keep id")]
pub(super) struct Args {
    /// The model in use
    old: PathBuf,
    /// The model that would replace it, whose label and costs value both
    new: PathBuf,
    /// The rows to compare on: CSV, gzip or .xlsx, or - for standard input
    data: PathBuf,
    /// Write the swap set, the rows whose action changes, to this CSV file
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Columns to copy into that list, with commas between
    #[arg(long, value_name = "COLS", requires = "output")]
    keep: Vec<String>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: MeasureOptions,
}

pub(super) fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let Args { old, new, data, output, keep, json, options } = &args;
    let (models, source) = ([&Model::load(old)?, &Model::load(new)?], Source::File(data));
    let found = if let Some(path) = output {
        let mut inputs: Vec<&Path> = vec![old, new, data];
        inputs.extend(options.scoring.files());
        let mut output = Output::create(Some(path), &inputs)?;
        let progress = terminal.beside(&output);
        let found = score::compare_listing(models, source, options, keep, &mut output, progress)?;
        output.finish().map(|()| found)?
    } else {
        score::compare(models, source, options, terminal)?
    };
    terminal
        .print(&found.notices, &if *json { format!("{:#}\n", found.json()) } else { found.text() })
}
