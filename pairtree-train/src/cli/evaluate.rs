//! `pairtree evaluate`.

use super::terminal::Terminal;
use crate::Result;

#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args, _terminal: &Terminal) -> Result<()> {
    todo!()
}
