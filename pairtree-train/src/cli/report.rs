//! `pairtree report`.

use std::path::{Path, PathBuf};

use super::terminal::Terminal;
use crate::core::output::Output;
use crate::report::{self, Names};
use crate::score::{self, MeasureOptions};
use crate::table::Source;
use crate::{Model, Result};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  pairtree report loans.pairtree last-year.csv -o card.html --by region
  pairtree report offers.pairtree customers.csv -o card.html --holdout")]
pub(super) struct Args {
    /// The model file
    model: PathBuf,
    /// The rows to measure on: CSV, gzip or .xlsx, or - for standard input
    data: PathBuf,
    /// The page to write, or - for standard output
    #[arg(short, long, value_name = "REPORT.html")]
    output: PathBuf,
    /// The page's heading (default: the model file's name)
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    #[command(flatten)]
    options: MeasureOptions,
}

pub(super) fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let inputs: Vec<&Path> =
        [&*args.model, &args.data].into_iter().chain(args.options.scoring.files()).collect();
    let output = Output::create(Some(&args.output), &inputs)?;
    let model = Model::load(&args.model)?;
    let found = score::evaluate(&model, Source::File(&args.data), &args.options, terminal)?;
    terminal.say("note", &found.notices);
    let title = args.title.clone().unwrap_or_else(|| name_of(&args.model));
    output.finish_with(
        report::html(&model, &found, Names { title: &title, data: &args.rows() }).as_bytes(),
    )
}

impl Args {
    /// Which rows were measured, in words.
    fn rows(&self) -> String {
        let held_out = if self.options.holdout { "the held-out rows of " } else { "" };
        let filter = self.options.scoring.read.filter.as_ref().map(|it| format!(" where {it}"));
        format!("{held_out}{}{}", name_of(&self.data), filter.unwrap_or_default())
    }
}

/// A file's name without its folder, which is no business of the page's readers.
fn name_of(path: &Path) -> String {
    match path.file_name().unwrap_or_default().to_string_lossy() {
        name if name == "-" => "standard input".into(),
        name => name.into_owned(),
    }
}
