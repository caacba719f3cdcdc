//! `pairtree export`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use super::terminal::Terminal;
use crate::core::output::Output;
use crate::export::device::{self, DeviceOptions};
use crate::export::sql::{self, SqlOptions};
use crate::{Error, Model, Result, export};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  pairtree export loans.pairtree --format sql -o decision.sql
  pairtree export loans.pairtree --format sql --dialect postgres --table loans --keep id
  pairtree export loans.pairtree --format blob -o loans.bin")]
pub(super) struct Args {
    /// The model file
    model: PathBuf,
    /// What to write
    #[arg(long)]
    format: Format,
    /// The file to write (default: standard output)
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    sql: SqlOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// The bytes that a device loads
    Blob,
    /// The blob as Intel HEX, for flashing tools
    Hex,
    /// The blob as a Rust constant, with names for its features and actions
    Rust,
    /// The same as a C header
    C,
    /// The model as a C function of plain branches, which needs no library
    CCode,
    /// The same as a Rust function
    RustCode,
    /// Rows and their decisions, for a self-test on the device
    Vectors,
    /// The features, trees and rules, for other programs
    Json,
    /// A scorecard's table of points, as CSV
    #[value(alias = "csv")]
    Points,
    /// A drawing for Graphviz
    Dot,
    /// An expression, a SELECT or a view that gives each row's action
    Sql,
}

pub(super) fn run(mut args: Args, terminal: &Terminal) -> Result<()> {
    args.sql.reasons = args.format == Format::Sql && std::mem::take(&mut args.device.reasons);
    args.check()?;
    let inputs: Vec<&Path> = [&args.device.data, &args.sql.wording]
        .into_iter()
        .flatten()
        .chain([&args.model])
        .map(|it| &**it)
        .collect();
    let output = Output::create(args.output.as_deref(), &inputs)?;
    let model = Model::load(&args.model)?;
    output.finish_with(&match args.format {
        Format::Blob => device::blob(&model, &args.device)?,
        Format::Hex => device::hex(&model, &args.device)?.into(),
        Format::Rust => device::rust(&model, &args.device)?.into(),
        Format::C => device::c(&model, &args.device)?.into(),
        Format::CCode => device::c_code(&model, &args.device)?.into(),
        Format::RustCode => device::rust_code(&model, &args.device)?.into(),
        Format::Vectors => device::vectors(&model, &args.device)?.into(),
        Format::Json => super::json(&export::json(&model)).into(),
        Format::Points => export::points(&model)?.into(),
        Format::Dot => export::dot(&model).into(),
        Format::Sql => (sql::write(&model, &args.sql)? + "\n").into(),
    })?;
    if matches!(args.format, Format::Blob | Format::Hex | Format::Rust | Format::C) {
        terminal.say("note", &[device::needs(&model).to_string()]);
    }
    Ok(())
}

impl Args {
    fn check(&self) -> Result<()> {
        let for_host =
            matches!(self.format, Format::Json | Format::Points | Format::Dot | Format::Sql);
        let to_stdout = self.output.as_deref().is_none_or(Output::names_stdout);
        Err(Error::usage(if for_host && self.device != DeviceOptions::default() {
            "options for a device, such as --actions-only, need --format blob, hex, rust, c or vectors"
        } else if self.format != Format::Sql && self.sql != SqlOptions::default() {
            "options for SQL, such as --dialect and --score, need --format sql"
        } else if self.format == Format::Blob && to_stdout && io::stdout().is_terminal() {
            "a blob is not text; name a file for it with -o"
        } else {
            return Ok(());
        }))
    }
}
