//! `pairtree diagnose`.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::config::ConfigFile;
use super::terminal::Terminal;
use crate::core::output::Output;
use crate::core::text::listed;
use crate::core::words;
use crate::diagnose::{DiagnoseOptions, Diagnosis, Method, MethodTree, Solution, diagnose};
use crate::export::layout::{TextTable, aligned, facts};
use crate::export::summary;
use crate::table::Source;
use crate::{Error, Result};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  pairtree diagnose faults.csv --label fault --test-costs prices.csv -o faults.pairtree
  pairtree diagnose faults.csv --label fault --method none --json")]
pub(super) struct Args {
    /// The table of cases, or - for standard input
    data: PathBuf,
    /// Write the cheapest tree to this model file
    #[arg(short, long, value_name = "MODEL", value_parser = super::model_path())]
    output: Option<PathBuf>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigFile,
    #[command(flatten)]
    options: DiagnoseOptions,
}

pub(super) fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let Args { data, output, json, config, options } = &args;
    if output.is_some() && options.wants(Method::None) {
        return Err(Error::usage("--method none grows no tree for -o to write; drop one of them"));
    }
    let side_files = [&options.data.case.test_costs, &config.path].into_iter().flatten();
    let inputs: Vec<&Path> = side_files.chain([data]).map(AsRef::as_ref).collect();
    let output = output.as_deref().map(|path| Output::create(Some(path), &inputs)).transpose()?;
    let found = diagnose(Source::File(data), options, terminal)?;
    if let (Some(output), Some(tree)) = (output, found.solution.cheapest()) {
        output.finish_with(&found.model(tree)?.to_bytes())?;
    }
    let (mut notices, cut_short) = (found.data.notices.clone(), cut_short(&found.solution));
    if !cut_short.is_empty() {
        notices.push(format!(
            "cut short: {}. The bounds still hold, and the trees still classify every case; \
             a larger --time-limit may improve them",
            cut_short.join(", ")
        ));
    }
    terminal.print(&notices, &if *json { super::json(&as_json(&found)) } else { text(&found) })
}

fn cut_short(solution: &Solution) -> Vec<&'static str> {
    let bounds = [("lp_bound", solution.lp_bound), ("lower_bound", solution.lower_bound)];
    let bounds = bounds.into_iter().map(|(name, bound)| (name, bound.complete));
    let trees = solution.trees.iter().map(|tree| (tree.method.name(), tree.complete));
    let stopped = bounds.chain(trees).filter(|(_, complete)| !complete).map(|(name, _)| name);
    stopped.chain(solution.skipped.iter().map(|method| method.name())).collect()
}

fn as_json(diagnosis: &Diagnosis) -> Value {
    let solution = &diagnosis.solution;
    let cost = |tree: &MethodTree| (tree.method.name().to_owned(), tidy(tree.cost()).into());
    json!({
        "rows": diagnosis.data.rows.len,
        "tests": diagnosis.data.schema.features.len(),
        "classes": diagnosis.data.schema.actions.len(),
        "left_out": diagnosis.data.recipe.left_out,
        "free": diagnosis.free(),
        "relabelled": diagnosis.relabelled,
        "binned": diagnosis.binned(),
        "lp_bound": tidy(solution.lp_bound.value),
        "lower_bound": tidy(solution.lower_bound.value),
        "best_bound": tidy(solution.best_bound),
        "trees": solution.trees.iter().map(cost).collect::<Map<_, _>>(),
        "cheapest": solution.cheapest().map(|tree| tree.method),
        "left_to_save": solution.cheapest().map(|tree| tidy(solution.left_to_save(tree))),
        "cut_short": cut_short(solution),
    })
}

/// Drops the last digits, where sums that are equal in truth differ by their rounding.
fn tidy(cost: f64) -> f64 {
    format!("{:.10e}", cost.abs()).parse().unwrap_or(cost)
}

fn text(diagnosis: &Diagnosis) -> String {
    let Diagnosis { data, solution, relabelled, .. } = diagnosis;
    let (binned, free) = (diagnosis.binned(), diagnosis.free());
    let tests = data.schema.features.iter().map(|feature| &feature.name);
    let left_out = summary::left_out(&data.recipe).into_iter();
    let left_out = Vec::from_iter(left_out.map(|(names, why)| format!("{names} ({why})")));
    let caveat = "the bounds hold for these bins, which --bins sets";
    let how = ", to the majority of those with the same answers";
    let cases = aligned(&facts([
        ("Cases", Some(words::count(data.rows.len as u64))),
        ("Classes", Some(listed(&data.schema.actions))),
        ("Tests", Some(if tests.len() == 0 { "none".into() } else { listed(tests) })),
        ("Left out", (!left_out.is_empty()).then(|| left_out.join("; "))),
        ("Free", (!free.is_empty()).then(|| listed(free))),
        ("Binned", (!binned.is_empty()).then(|| format!("{} ({caveat})", listed(binned)))),
        ("Relabelled", (*relabelled > 0).then(|| words::counted(*relabelled, "case") + how)),
    ]));
    format!("{cases}\n{}\n{}", table(solution), verdict(solution))
}

fn table(solution: &Solution) -> TextTable {
    let row = |name: &str, cost: f64, complete: bool, tree: Option<&MethodTree>| {
        let cell = |text: Option<String>| solution.trees.first().map(|_| text.unwrap_or_default());
        facts([
            ("", Some(name.into())),
            ("Cost a case", Some(figure(cost))),
            ("Left to save", cell(tree.map(|tree| figure(solution.left_to_save(tree))))),
            ("Splits", cell(tree.map(|tree| words::count(tree.splits())))),
            ("", Some(if complete { "" } else { "(cut short)" }.into())),
        ])
    };
    let bounds = [("LP bound", solution.lp_bound), ("Lower bound", solution.lower_bound)];
    let bounds = bounds.into_iter().map(|(name, it)| row(name, it.value, it.complete, None));
    let trees =
        solution.trees.iter().map(|it| row(it.method.name(), it.cost(), it.complete, Some(it)));
    TextTable::new("Bounds and trees", 1, bounds.chain(trees)).expect("the bounds have rows")
}

fn verdict(solution: &Solution) -> String {
    let bound = figure(solution.best_bound);
    let Some(tree) = solution.cheapest() else {
        return format!("No tree that classifies every case can cost less than {bound} a case.\n");
    };
    let cheapest = format!(
        "The cheapest tree, by {}, costs {} a case.",
        tree.method.name(),
        figure(tree.cost())
    );
    match solution.left_to_save(tree) {
        0.0 => format!("{cheapest}\nIt is optimal: nothing is left to save.\n"),
        left => format!(
            "{cheapest}\nNone can cost less than {bound}, so at most {} ({}) is left to save.\n",
            figure(left),
            words::percent(left / tree.cost())
        ),
    }
}

/// Trees often differ by less than a cent a case, so small costs keep four decimals.
fn figure(cost: f64) -> String {
    if cost == 0.0 || (1e-4..1e3).contains(&cost) {
        format!("{:.4}", cost.abs())
    } else {
        words::money(cost)
    }
}
