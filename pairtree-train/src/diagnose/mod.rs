//! Finds trees that classify every case with the cheapest tests, and bounds what is left to save.
//!
//! The bound is from Goubko, *Lower-Bound Estimate for Cost-sensitive Decision Trees* (2011).

mod answers;
mod binary;
mod bound;
mod deadline;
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

use crate::core::{Ensemble, Price, Progress, Rows, Scale, Training, words};
use crate::data::Dataset;
use crate::table::Source;
use crate::{Error, Result};
use answers::Answers;
use deadline::Deadline;
use problem::{Problem, is_below};
use search::MultiwayTree;

/// The bounds and the trees for one table. Every cost is the expected cost of a case's tests.
#[derive(Debug, Clone)]
pub struct Diagnosis {
    /// What was found.
    pub solution: Solution,
    /// The table, as it was read.
    pub data: Dataset,
    /// The number of rows that took the class of the other rows with the same answers.
    pub relabelled: u64,
    tests: Vec<Answers>,
    pub(crate) options: DiagnoseOptions,
}

/// Bounds on the cost of every tree that classifies all the cases, and some such trees.
#[derive(Debug, Clone)]
pub struct Solution {
    /// The lower bound's linear relaxation.
    pub lp_bound: Bound,
    /// What it costs to prove each case's class.
    pub lower_bound: Bound,
    /// The highest bound proven: the lower bound, or that of the search for the optimum.
    pub best_bound: f64,
    /// One tree for each method that ran.
    pub trees: Vec<MethodTree>,
    /// The methods that were not asked for by name, and for which no time was left.
    pub skipped: Vec<Method>,
}

/// The tree that one method grew.
#[derive(Debug, Clone)]
pub struct MethodTree {
    /// The method.
    pub method: Method,
    /// Whether the method finished in time. If not, `idx` grew the rest of the tree.
    pub complete: bool,
    multiway: MultiwayTree,
}

/// Reads a table, bounds what classifying its cases must cost, and grows trees that do it.
pub fn diagnose(
    source: Source<'_>,
    options: &DiagnoseOptions,
    progress: &dyn Progress,
) -> Result<Diagnosis> {
    let (time_allowed, bins) = options.check()?;
    let data = Dataset::load_classes(source, &options.data, progress)?;
    let deadline = Deadline::new(time_allowed, progress);
    progress.begin("Indexing", None);
    let columns = data.schema.features.par_iter().zip(&data.rows.features);
    let tests: Vec<_> = columns.map(|(f, values)| Answers::of(&f.kind, values, bins)).collect();
    let problem = build_problem(&data.rows, &tests)?;
    let solution = schedule::run(&problem, options, deadline);
    progress.check()?;
    let relabelled = problem.relabelled;
    Ok(Diagnosis { solution, data, relabelled, tests, options: options.clone() })
}

fn build_problem(rows: &Rows, tests: &[Answers]) -> Result<Problem> {
    let classes = rows.labels.as_ref().ok_or_else(|| Error::usage("give --label"))?;
    let answers: Vec<Vec<u16>> = (tests.par_iter().zip(&rows.features))
        .map(|(test, values)| values.iter().map(|&value| test.answer(value)).collect())
        .collect();
    let prices = rows.prices.clone().unwrap_or_else(|| vec![Price::Flat(1.0); tests.len()]);
    let weights: Vec<f64> = (0..rows.len).map(|row| rows.weight(row)).collect();
    Ok(Problem::new(&answers, prices, classes, &weights))
}

impl Solution {
    /// The cheapest tree; of those that tie, the smallest.
    pub fn cheapest(&self) -> Option<&MethodTree> {
        let least = self.trees.iter().map(MethodTree::cost).reduce(f64::min)?;
        let tied = self.trees.iter().filter(|tree| !is_below(least, tree.cost()));
        tied.min_by_key(|tree| tree.splits())
    }

    /// The most that any other tree could save on this one.
    pub fn left_to_save(&self, tree: &MethodTree) -> f64 {
        if is_below(self.best_bound, tree.cost()) { tree.cost() - self.best_bound } else { 0.0 }
    }
}

impl MethodTree {
    /// The expected cost of a case's tests.
    pub fn cost(&self) -> f64 {
        self.multiway.cost
    }

    /// The number of multiway splits.
    pub fn splits(&self) -> u64 {
        self.multiway.splits() as u64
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

    /// One of the trees in binary form, with the classes as actions, and the record of its search.
    pub(crate) fn fitted(&self, tree: &MethodTree) -> Result<(Ensemble, Training)> {
        let trees = vec![binary::to_binary(&tree.multiway, &self.tests, &self.data.rows)];
        let training = Training {
            learner: "diagnose".into(),
            criterion: tree.method.name().into(),
            settings: vec![("test cost a case".into(), words::money(tree.cost()))],
            rows: self.data.rows.len as u64,
            splits: tree.splits(),
            ..Training::default()
        };
        Ok((Ensemble { trees, bias: 0, scale: Scale::Action }, training))
    }
}
