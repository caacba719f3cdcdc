//! Finds trees that classify every case with the cheapest tests, and bounds what is left to save.
//!
//! The bound is from Goubko, *Lower-Bound Estimate for Cost-sensitive Decision Trees* (2011).

mod answers;
mod bound;
mod clock;
mod lower;
mod options;
mod points;
mod problem;
mod schedule;
mod search;
#[cfg(test)]
mod tests;

pub use bound::Bound;
pub use options::{DiagnoseOptions, Method};

use rayon::prelude::*;

use crate::core::{Ensemble, Parts, Price, Progress, Rows, Scale, Training, words};
use crate::data::Dataset;
use crate::table::Source;
use crate::{Error, Model, Result};
use answers::Answers;
use clock::Clock;
use problem::{Problem, is_below};
use search::Plan;

/// The bounds and the trees for one table. Every cost is the expected cost of a case's tests.
#[derive(Debug, Clone)]
pub struct Diagnosis {
    /// What was found.
    pub findings: Findings,
    /// The table, as it was read.
    pub data: Dataset,
    /// The number of rows that took the class of the other rows with the same answers.
    pub relabelled: u64,
    tests: Vec<Answers>,
    options: DiagnoseOptions,
}

/// Bounds on the cost of every tree that classifies all the cases, and some such trees.
#[derive(Debug, Clone)]
pub struct Findings {
    /// The lower bound's linear relaxation.
    pub lp_bound: Bound,
    /// What it costs to prove each case's class.
    pub lower_bound: Bound,
    /// The highest bound proven: the lower bound, or what the search for the optimum made of it.
    pub best_bound: f64,
    /// One tree for each method that ran.
    pub trees: Vec<Grown>,
    /// The methods that were not asked for by name, and for which no time was left.
    pub skipped: Vec<Method>,
}

/// The tree that one method grew.
#[derive(Debug, Clone)]
pub struct Grown {
    /// The method.
    pub method: Method,
    /// Whether the method finished in time. If not, `idx` grew the rest of the tree.
    pub complete: bool,
    plan: Plan,
}

/// Reads a table, bounds what classifying its cases must cost, and grows trees that do it.
pub fn diagnose(
    source: Source<'_>,
    options: &DiagnoseOptions,
    progress: &dyn Progress,
) -> Result<Diagnosis> {
    options.check_methods()?;
    let (time_allowed, bins) = (options.time_allowed()?, options.bin_count()?);
    let data = Dataset::load_classes(source, &options.data, progress)?;
    let clock = Clock::new(time_allowed, progress);
    progress.begin("Indexing", None);
    let columns = data.schema.features.par_iter().zip(&data.rows.features);
    let tests: Vec<_> = columns.map(|(f, values)| Answers::of(&f.kind, values, bins)).collect();
    let problem = pose(&data.rows, &tests)?;
    let findings = schedule::run(&problem, options, clock);
    progress.check()?;
    let relabelled = problem.relabelled;
    Ok(Diagnosis { findings, data, relabelled, tests, options: options.clone() })
}

fn pose(rows: &Rows, tests: &[Answers]) -> Result<Problem> {
    let classes = rows.labels.as_ref().ok_or_else(|| Error::usage("give --label"))?;
    let answers: Vec<Vec<u16>> = (tests.par_iter().zip(&rows.features))
        .map(|(test, values)| values.iter().map(|&value| test.answer(value)).collect())
        .collect();
    let prices = rows.prices.clone().unwrap_or_else(|| vec![Price::Flat(1.0); tests.len()]);
    let weights: Vec<f64> = (0..rows.len).map(|row| rows.weight(row)).collect();
    Ok(Problem::new(&answers, prices, classes, &weights))
}

impl Findings {
    /// The cheapest tree; of those that tie, the smallest.
    pub fn cheapest(&self) -> Option<&Grown> {
        let least = self.trees.iter().map(Grown::cost).reduce(f64::min)?;
        let tied = self.trees.iter().filter(|tree| !is_below(least, tree.cost()));
        tied.min_by_key(|tree| tree.splits())
    }

    /// The most that any other tree could save on this one.
    pub fn left_to_save(&self, tree: &Grown) -> f64 {
        if is_below(self.best_bound, tree.cost()) { tree.cost() - self.best_bound } else { 0.0 }
    }
}

impl Grown {
    /// The expected cost of a case's tests.
    pub fn cost(&self) -> f64 {
        self.plan.cost
    }

    /// The number of multiway splits.
    pub fn splits(&self) -> u64 {
        self.plan.questions() as u64
    }
}

impl Diagnosis {
    /// The features whose numbers were put into ranges.
    pub fn binned(&self) -> Vec<&str> {
        (self.data.schema.features.iter().zip(&self.tests))
            .filter(|(_, test)| matches!(test, Answers::Ranges { binned: true, .. }))
            .map(|(feature, _)| feature.name.as_str())
            .collect()
    }

    /// The features that cost nothing, as those do that a price file leaves out.
    pub fn free(&self) -> Vec<&str> {
        (self.data.schema.features.iter().zip(self.data.rows.prices.iter().flatten()))
            .filter(|(_, price)| **price == Price::Flat(0.0))
            .map(|(feature, _)| feature.name.as_str())
            .collect()
    }

    /// One of the trees as a model, whose actions are the classes.
    pub fn model(&self, tree: &Grown) -> Result<Model> {
        let trees = vec![lower::lower(&tree.plan, &self.tests, &self.data.rows)];
        let options = crate::model::Options::Diagnose(Box::new(self.options.clone()));
        let training = Training {
            learner: "diagnose".into(),
            criterion: tree.method.name().into(),
            settings: vec![("test cost a case".into(), words::money(tree.cost()))],
            rows: self.data.rows.len as u64,
            splits: tree.splits(),
            ..Training::default()
        };
        let ensemble = Ensemble { trees, bias: 0, scale: Scale::Action };
        Model::new(&self.data, ensemble, Parts::default(), options, training)
    }
}
