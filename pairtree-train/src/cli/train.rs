//! `pairtree train`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::config::ConfigFile;
use super::terminal::Terminal;
use crate::core::output::Output;
use crate::core::{Grid, Money};
use crate::table::Source;
use crate::{Result, TrainOptions, Trained, export};

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  pairtree train loans.csv -o loans.pairtree --label defaulted \\
      --cost-fp '0.1 * amount' --cost-fn '0.75 * amount' --holdout 0.2")]
pub(super) struct Args {
    /// The table to learn from, or - for standard input
    data: PathBuf,
    /// Where to write the model
    #[arg(short, long, value_name = "MODEL", value_parser = super::model_path())]
    output: PathBuf,
    /// Write the cross-validated savings of every setting tried, as CSV
    #[arg(long, value_name = "FILE")]
    cv_table: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigFile,
    #[command(flatten)]
    options: TrainOptions,
}

pub(super) fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let options = &args.options;
    let side_files = [&args.config.path, &options.schema, &options.data.costs.case.test_costs];
    let mut inputs: Vec<&Path> =
        side_files.into_iter().flatten().chain([&args.data]).map(AsRef::as_ref).collect();
    let model_file = Output::create(Some(&args.output), &inputs)?;
    inputs.push(&args.output);
    let table_file =
        args.cv_table.as_deref().map(|path| Output::create(Some(path), &inputs)).transpose()?;

    let Trained { model, notices, read_time, fit_time } =
        crate::train(Source::File(&args.data), options, terminal)?;
    if let Some(file) = table_file {
        file.finish_with(cv_table(&model.training().grids).as_bytes())?;
    }
    model_file.finish_with(&model.to_bytes())?;
    if !args.json {
        return terminal.print(&notices, &export::training_summary(&model));
    }
    let mut summary = export::training_json(&model);
    summary["seconds_read"] = json!(read_time.as_secs_f64());
    summary["seconds_fit"] = json!(fit_time.as_secs_f64());
    summary["notices"] = json!(notices);
    terminal.print(&notices, &super::json(&summary))
}

/// A row for each cell, and a column for each setting that any grid varies.
fn cv_table(grids: &[Grid]) -> String {
    let mut names: Vec<&str> =
        grids.iter().flat_map(|grid| [&grid.down.name[..], &grid.across.name[..]]).collect();
    names.sort_unstable();
    names.dedup();
    let header: String = names.iter().map(|name| name.replace('-', "_") + ",").collect();
    let mut table = format!("criterion,{header}savings,cost,baseline_cost,chosen\n");
    let optional = |value: Option<f64>| value.map(|value| value.to_string()).unwrap_or_default();
    for (rank, grid) in grids.iter().enumerate() {
        for cell in 0..grid.costs.len() {
            let (row, column) = (cell / grid.across.values.len(), cell % grid.across.values.len());
            let setting = |name: &&str| {
                let mut axes = [(&grid.down, row), (&grid.across, column)].into_iter();
                let value = axes.find(|(axis, _)| axis.name == *name).map(|(it, at)| it.values[at]);
                optional(value) + ","
            };
            let settings: String = names.iter().map(setting).collect();
            let money @ Money { cost, baseline } = grid.money(row, column);
            let (criterion, savings) = (&grid.criterion, optional(money.savings()));
            let chosen = u8::from(rank == 0 && grid.chosen == (row as u32, column as u32));
            table += &format!("{criterion},{settings}{savings},{cost},{baseline},{chosen}\n");
        }
    }
    table
}
