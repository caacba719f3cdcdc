//! `pairtree predict`.

use std::path::{Path, PathBuf};

use super::terminal::Terminal;
use crate::core::output::Output;
use crate::score::{self, PredictOptions};
use crate::table::Source;
use crate::{Model, Result};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  pairtree predict loans.pairtree applicants.csv -o decisions.csv --keep id --reasons
  pairtree predict offers.pairtree customers.csv --keep id --top 2000 --score")]
pub(super) struct Args {
    /// The model file
    model: PathBuf,
    /// The rows to decide on: CSV, gzip or .xlsx, or - for standard input
    data: PathBuf,
    /// The CSV file to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Columns to copy from the data, with commas between
    #[arg(long, value_name = "COLS")]
    keep: Vec<String>,
    #[command(flatten)]
    options: PredictOptions,
}

pub(super) fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let Args { model, data, output, keep, options } = &args;
    let mut inputs: Vec<&Path> = vec![model, data];
    inputs.extend(options.scoring.files().chain(options.wording.as_deref()));
    let mut output = Output::create(output.as_deref(), &inputs)?;
    let (model, progress) = (Model::load(model)?, terminal.beside(&output));
    let notices =
        score::predict_csv(&model, Source::File(data), options, keep, &mut output, progress)?;
    output.finish().map(|()| terminal.say("note", &notices))
}
