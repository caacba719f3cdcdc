//! `pairtree show`.

use std::path::PathBuf;

use super::terminal::Terminal;
use crate::model::rules::Detail;
use crate::{Model, Result, export};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  pairtree show loans.pairtree
  pairtree show loans.pairtree --config > job.toml")]
pub(super) struct Args {
    /// The model file
    model: PathBuf,
    /// Print every tree of an ensemble, and every level of a long list
    #[arg(long)]
    full: bool,
    /// Print the model and its rules as JSON
    #[arg(long, conflicts_with = "full")]
    json: bool,
    /// Print the options that made the model, as a file for `train --config`
    #[arg(long, conflicts_with_all = ["full", "json"])]
    config: bool,
}

pub(super) fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let model = Model::load(&args.model)?;
    let text = match args {
        Args { config: true, .. } => super::config::to_toml(model.options().flags()?)?,
        Args { json: true, .. } => super::json(&export::json(&model)),
        Args { full, .. } => export::text(&model, if full { Detail::Full } else { Detail::Short }),
    };
    terminal.print(&[], &text)
}
