//! Times the lower bound of `diagnose`, against the n²m operations that its paper expects.
//!
//! `cargo bench --bench bound` times generated tables. `cargo bench --bench bound -- FILE...`
//! times CSV files whose label is the column `class`; give their absolute paths.

use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use fastrand::Rng;
use pairtree_train::Result;
use pairtree_train::diagnose::{DiagnoseOptions, Method, diagnose};
use pairtree_train::progress::Progress;
use pairtree_train::table::{Column, Source, Table};

const RUNS: usize = 5;
/// No further run starts after this many seconds.
const PATIENCE: f64 = 3.0;
const TIME_LIMIT: f64 = 20.0;

fn main() -> Result<()> {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|word| word == "--bench") {
        return Ok(());
    }
    println!("| Table | Cases | Tests | Bound | Exact, s | LP, s | Exact, ns / n²m |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let files: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    for path in files.iter().map(Path::new) {
        report(&path.file_stem().unwrap_or_default().to_string_lossy(), Source::File(path))?;
    }
    if files.is_empty() {
        let longer = [1_000, 5_000, 20_000, 50_000].map(|cases| (cases, 16));
        let wider = [32, 64, 128].map(|tests| (1_000, tests));
        for (cases, tests) in longer.into_iter().chain(wider).chain([(5_000, 80)]) {
            report("rule", Source::Memory(&generate(cases, tests, follow_rule)))?;
        }
        for (cases, tests) in [(1_000, 16), (5_000, 16), (1_000, 32), (1_000, 64)] {
            report("noise", Source::Memory(&generate(cases, tests, |_, random| random.u8(..2))))?;
        }
    }
    Ok(())
}

/// The class is read off a tree in which each answer picks the next test, three tests deep.
fn follow_rule(answers: &[u8], _: &mut Rng) -> u8 {
    let next = |node: usize| 3 * node + 1 + usize::from(answers[node]);
    answers[next(next(0))] % 2
}

/// Tests of three equally likely answers.
fn generate(cases: usize, tests: usize, class: fn(&[u8], &mut Rng) -> u8) -> Table<'static> {
    let mut random = Rng::with_seed(0);
    let answers: Vec<u8> = (0..cases * tests).map(|_| random.u8(..3)).collect();
    let classes: Vec<f32> =
        answers.chunks(tests).map(|row| class(row, &mut random).into()).collect();
    (0..tests).fold(Table::new().with("class", Column::f32(classes)), |table, test| {
        let column: Vec<f32> = answers.chunks(tests).map(|row| row[test].into()).collect();
        table.with(format!("test {test}"), Column::f32(column))
    })
}

/// Notes when each stage begins.
#[derive(Default)]
struct Stopwatch(Mutex<Vec<(String, Instant)>>);

impl Stopwatch {
    /// The seconds spent on indexing the table and on one of the bounds.
    fn seconds(&self, bound: &str) -> f64 {
        let stages = self.0.lock().expect("no panic");
        let counted = stages.windows(2).filter(|pair| ["Indexing", bound].contains(&&*pair[0].0));
        counted.map(|pair| (pair[1].1 - pair[0].1).as_secs_f64()).sum()
    }
}

impl Progress for Stopwatch {
    fn begin(&self, stage: &str, _steps: Option<u64>) {
        self.0.lock().expect("no panic").push((stage.into(), Instant::now()));
    }
}

/// Prints the median run. Both times include indexing the table, and neither includes reading it.
fn report(name: &str, source: Source<'_>) -> Result<()> {
    let (method, time_limit) = (vec![Method::None], Some(TIME_LIMIT));
    let mut options = DiagnoseOptions { method, time_limit, ..Default::default() };
    options.data.case.label = Some("class".into());
    let (start, mut runs) = (Instant::now(), Vec::new());
    while runs.len() < RUNS && start.elapsed().as_secs_f64() < PATIENCE {
        let stopwatch = Stopwatch::default();
        let diagnosis = diagnose(source, &options, &stopwatch)?;
        stopwatch.begin("Done", None);
        runs.push((stopwatch.seconds("Lower bound"), stopwatch.seconds("LP bound"), diagnosis));
    }
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (whole, lp, diagnosis) = &runs[runs.len() / 2];
    let (cases, tests) = (diagnosis.data.rows.len, diagnosis.data.schema.features.len());
    let (bound, relaxed) = (diagnosis.solution.lower_bound, diagnosis.solution.lp_bound);
    let shown =
        |figure: f64, complete| if complete { format!("{figure:.3}") } else { "cut short".into() };
    println!(
        "| {name} | {cases} | {tests} | {:.3} | {} | {} | {} |",
        bound.value,
        shown(*whole, bound.complete),
        shown(*lp, relaxed.complete),
        shown(whole * 1e9 / (cases * cases * tests) as f64, bound.complete),
    );
    Ok(())
}
