//! `pairtree diagnose`.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::config::ConfigFile;
use super::terminal::Terminal;
use crate::core::output::Output;
use crate::core::text::listed;
use crate::core::words;
use crate::diagnose::{Bound, DiagnoseOptions, Diagnosis, Method, MethodTree, Solution, diagnose};
use crate::export::summary::{aligned, fact};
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
    let output = args.output.as_deref().map(|path| open_model(path, &args)).transpose()?;
    let diagnosis = diagnose(Source::File(&args.data), &args.options, terminal)?;
    if let (Some(output), Some(tree)) = (output, diagnosis.solution.cheapest()) {
        output.finish_with(&diagnosis.model(tree)?.to_bytes())?;
    }
    let text = if args.json { format!("{:#}\n", json(&diagnosis)) } else { text(&diagnosis) };
    terminal.print(&notices(&diagnosis), &text)
}

fn open_model(path: &Path, args: &Args) -> Result<Output> {
    if args.options.wants(Method::None) {
        return Err(Error::usage("--method none grows no tree for -o to write; drop one of them"));
    }
    let others = [&args.options.data.case.test_costs, &args.config.path];
    let inputs: Vec<&Path> =
        others.into_iter().flatten().chain([&args.data]).map(|p| &**p).collect();
    Output::create(Some(path), &inputs)
}

fn notices(diagnosis: &Diagnosis) -> Vec<String> {
    let mut notices = diagnosis.data.notices.clone();
    let cut_short = cut_short(&diagnosis.solution);
    if !cut_short.is_empty() {
        notices.push(format!(
            "cut short: {}. The bounds still hold, and the trees still classify every case; \
             a larger --time-limit may improve them",
            cut_short.join(", ")
        ));
    }
    notices
}

fn cut_short(solution: &Solution) -> Vec<&'static str> {
    let bounds = [("lp_bound", solution.lp_bound), ("lower_bound", solution.lower_bound)];
    let bounds = bounds.into_iter().map(|(name, bound)| (name, bound.complete));
    let trees = solution.trees.iter().map(|tree| (tree.method.name(), tree.complete));
    let stopped = bounds.chain(trees).filter(|(_, complete)| !complete).map(|(name, _)| name);
    stopped.chain(solution.skipped.iter().map(|method| method.name())).collect()
}

fn json(diagnosis: &Diagnosis) -> Value {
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
    let solution = &diagnosis.solution;
    [about_the_cases(diagnosis), table(solution), verdict(solution)].join("\n")
}

fn about_the_cases(diagnosis: &Diagnosis) -> String {
    let (data, binned, free) = (&diagnosis.data, diagnosis.binned(), diagnosis.free());
    let tests = data.schema.features.iter().map(|feature| &feature.name);
    let mut facts = vec![
        fact("Cases", words::count(data.rows.len as u64)),
        fact("Classes", listed(&data.schema.actions)),
        fact("Tests", if tests.len() == 0 { "none".into() } else { listed(tests) }),
    ];
    for alike in data.recipe.left_out.chunk_by(|a, b| a.why == b.why) {
        let names = listed(alike.iter().map(|column| &column.name));
        facts.push(fact("Left out", format!("{names} ({})", alike[0].why)));
    }
    if !free.is_empty() {
        facts.push(fact("Free", listed(free)));
    }
    if !binned.is_empty() {
        let caveat = "the bounds hold for these bins, which --bins sets";
        facts.push(fact("Binned", format!("{} ({caveat})", listed(binned))));
    }
    if diagnosis.relabelled > 0 {
        let (cases, how) = (diagnosis.relabelled, "to the majority of those with the same answers");
        facts.push(fact("Relabelled", format!("{}, {how}", words::counted(cases, "case"))));
    }
    aligned(&facts)
}

fn table(solution: &Solution) -> String {
    let line = |name: &str, cells: [&str; 3], complete: bool| {
        let [cost, above, splits] = cells;
        let note = if complete { "" } else { "(cut short)" };
        format!("{name:12} {cost:>13} {above:>14} {splits:>8}  {note}").trim_end().to_owned() + "\n"
    };
    let bound = |name, bound: Bound| line(name, [&figure(bound.value), "", ""], bound.complete);
    let tree = |tree: &MethodTree| {
        let (above, splits) = (figure(solution.left_to_save(tree)), words::count(tree.splits()));
        line(tree.method.name(), [&figure(tree.cost()), &above, &splits], tree.complete)
    };
    let [above, splits] =
        if solution.trees.is_empty() { ["", ""] } else { ["Left to save", "Splits"] };
    line("", ["Cost a case", above, splits], true)
        + &bound("LP bound", solution.lp_bound)
        + &bound("Lower bound", solution.lower_bound)
        + &solution.trees.iter().map(tree).collect::<String>()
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
