//! Learns a sum of small trees.

mod booster;
mod shard;

use super::bins::{self, Group};
use super::examples::Examples;
use super::folds::Folds;
use super::judge::Judge;
use super::options::Splits;
use super::plan::Plan;
use super::{ENSEMBLE_FOLDS, Fitted, additive, bar_at_random, chance, knob, sum};
use crate::Result;
use crate::data::Rows;
use crate::model::{Ensemble, Scale, Training, Tree};
use crate::progress::Progress;
use booster::{Booster, Style};
use shard::Goal;

/// What every fold and tree shares. Its examples are in row order.
pub(super) struct Ground<'a> {
    plan: &'a Plan<'a>,
    examples: Examples<'a>,
    groups: Vec<Group>,
    bins: usize,
    shares_threads: bool,
    goals: Vec<Goal>,
    mean_gap: f64,
    progress: &'a dyn Progress,
}

impl<'a> Ground<'a> {
    pub fn new(rows: &'a Rows, plan: &'a Plan, progress: &'a dyn Progress) -> Result<Self> {
        let examples = Examples::new(rows)?;
        let bins = knob("BINS", additive::BINS as f64) as usize;
        let groups = bins::bin_features(&examples, plan.schema, bins, bins);
        let gap = |at: u32| examples.weight(at) * examples.savings[at as usize].abs();
        let mean_gap =
            ((0..rows.len as u32).map(gap).sum::<f64>() / examples.size).max(f64::MIN_POSITIVE);
        let power = knob("CW", 0.0);
        let cw = |at: u32| {
            rows.stakes.as_ref().map_or(1.0, |s| {
                f64::from(s.false_negative[at as usize].abs() + s.false_positive[at as usize].abs())
                    .powf(power)
            })
        };
        let mean_cw = (0..rows.len as u32).map(cw).sum::<f64>() / rows.len as f64;
        let goal = |at: u32| match plan.is_per_row() {
            true => Goal {
                chance: examples.is_positive(at).into(),
                weight: (examples.weight(at) * cw(at) / mean_cw) as f32,
            },
            false => Goal {
                chance: (examples.savings[at as usize] > 0.0).into(),
                weight: (gap(at) / mean_gap) as f32,
            },
        };
        let goals = (0..rows.len as u32).map(goal).collect();
        let mean_gap = mean_gap * examples.money_unit;
        let shares_threads = plan.options.trees.is_some() || rows.len > 1 << 18;
        Ok(Self { plan, examples, groups, bins, shares_threads, goals, mean_gap, progress })
    }

    fn splits(&self) -> Splits {
        self.plan.options.splits.unwrap_or(Splits::Subset)
    }

    fn assemble(&self, booster: &Booster, trees: Vec<Tree>) -> Ensemble {
        sum::assemble(self.plan, trees, booster.bias, booster.unit(), |unit| Scale::Odds {
            unit,
            mean_gap: self.mean_gap,
        })
    }

    fn teacher_style(&self) -> Style {
        let (mut up, mut down, mut squares) = (0.0, 0.0, [0.0; 2]);
        for (at, goal) in self.goals.iter().enumerate() {
            let w = f64::from(goal.weight);
            if goal.chance > 0.5 {
                up += w
            } else {
                down += w
            }
            squares[usize::from(goal.chance > 0.5)] += w * w / self.examples.weight(at as u32);
        }
        let p = (up + 0.5) / (up + down + 1.0);
        let dispersion = ((squares[1] * (1.0 - p) * (1.0 - p) + squares[0] * p * p)
            / ((up + down) * p * (1.0 - p)))
            .max(1e-3);
        let scale = (self.examples.size / 2000.0).min(1.0);
        Style {
            rate: self.plan.options.learning_rate.unwrap_or(knob("RATE", 0.1)),
            damping: knob("L2", 20.0) * dispersion * scale,
            min_leaf: self
                .plan
                .options
                .min_leaf
                .map_or(knob("ML", 50.0) * scale, |rows| rows as f64),
            novelty: 1.0,
            least_share: 0.0,
            dispersion,
        }
    }

    /// Returns each row's log-odds.
    fn teach(&self, validation: &[u32], allowed: &[f64], seed: u64) -> Result<(Vec<f32>, usize)> {
        let mut goals = self.goals.clone();
        validation.iter().for_each(|&at| goals[at as usize].weight = 0.0);
        let mut booster = Booster::new(self, &goals, self.teacher_style(), true);
        let mut random = fastrand::Rng::with_seed(seed);
        let leaves = self.plan.options.leaves.unwrap_or(knob("LEAVES", 8.0) as usize);
        let (mut best, mut least, mut best_at) = (Vec::new(), f64::INFINITY, 0);
        for round in 0..2000 {
            if round % 10 == 0 {
                self.progress.check()?;
                let odds: Vec<f64> = booster.odds().collect();
                let loss = |&at: &u32| {
                    let (goal, odds) = (self.goals[at as usize], odds[at as usize]);
                    f64::from(goal.weight)
                        * libm::log1p(if goal.chance > 0.5 { 1.0 / odds } else { odds })
                };
                let loss: f64 = validation.iter().map(loss).sum();
                if loss < least {
                    (best, least, best_at) = (odds, loss, round);
                } else if round >= best_at + knob("PAT", 40.0) as usize {
                    break;
                }
            }
            let mut appeal = allowed.to_vec();
            bar_at_random(&mut appeal, knob("COLS", 0.5), &mut random);
            let (mut tree, _) = booster.grow(&appeal, leaves);
            booster.step(&mut tree);
        }
        Ok((best.into_iter().map(|odds| libm::log(odds) as f32).collect(), best_at))
    }

    fn distil(&self, log_odds: &[f32], validation: &[u32], allowed: &[f64]) -> Result<Ensemble> {
        let width = knob("WIDTH", 0.0);
        let floor = knob("FLOOR", 0.1);
        let sharp = knob("SHARP", 1.0);
        let sw = knob("SW", 0.0);
        let mean = log_odds.iter().map(|&l| f64::from(l)).sum::<f64>() / log_odds.len() as f64;
        let goal = |at: usize| {
            let l = mean + (f64::from(log_odds[at]) - mean) * sharp;
            let mut weight = self.examples.weight(at as u32);
            if width > 0.0 {
                let (cut, size) = self.examples.rows.stakes.as_ref().map_or((0.0, 1.0), |s| {
                    let (a, b) = (
                        f64::from(s.false_positive[at]).max(1e-9),
                        f64::from(s.false_negative[at]).max(1e-9),
                    );
                    (libm::log(a / b), (a + b).powf(sw))
                });
                weight *= size * (floor + libm::exp(-0.5 * ((l - cut) / width).powi(2)));
            }
            Goal { chance: chance(l) as f32, weight: weight as f32 }
        };
        let mut goals: Vec<Goal> = (0..log_odds.len()).map(goal).collect();
        let total: f64 =
            goals.iter().map(|g| f64::from(g.weight)).sum::<f64>() / self.examples.size;
        goals.iter_mut().for_each(|g| g.weight /= total as f32);
        validation.iter().for_each(|&at| goals[at as usize].weight = 0.0);
        let style = Style {
            rate: knob("SRATE", 1.0),
            damping: knob("SL2", 1.0),
            min_leaf: knob("SML", 5.0),
            novelty: knob("NOV", 0.6),
            least_share: knob("SHARE", 0.5),
            dispersion: 0.0,
        };
        let mut booster = Booster::new(self, &goals, style, false);
        let (mut trees, mut leaves) = (Vec::new(), knob("SLEAVES", 16.0) as usize);
        let mut next_sweep = 4.0;
        let sweep = |booster: &mut Booster, trees: &mut Vec<Tree>| {
            for tree in trees.iter_mut() {
                booster.revisit(tree);
                booster.step(tree);
            }
        };
        while leaves > 1 && trees.len() < 1000 {
            self.progress.check()?;
            let (mut tree, merit) = booster.grow(allowed, leaves);
            let splits = tree.splits().count();
            if splits == 0 || merit < knob("STOP", 0.05) * splits as f64 {
                break;
            }
            if !self.plan.fits(&self.assemble(&booster, [&trees[..], &[tree.clone()]].concat())) {
                leaves = splits;
                continue;
            }
            booster.step(&mut tree);
            trees.push(tree);
            if trees.len() as f64 >= next_sweep {
                next_sweep *= knob("SWEEP", 1.5);
                sweep(&mut booster, &mut trees);
            }
        }
        for _ in 0..knob("FINAL", 2.0) as usize {
            sweep(&mut booster, &mut trees);
        }
        if trees.is_empty() {
            trees.push(booster.grow(allowed, 1).0);
        }
        for tree in &mut trees {
            booster.revisit(tree);
            booster.count(tree);
        }
        Ok(self.assemble(&booster, trees))
    }
}

pub(super) fn learn(ground: &Ground, allowed: &[f64]) -> Result<Fitted> {
    let Ground { plan, examples, .. } = ground;
    let mut training = Training { criterion: "log-loss".into(), ..Training::default() };
    let ensemble = if let Some(count) = plan.options.trees {
        let mut booster = Booster::new(ground, &ground.goals, ground.teacher_style(), true);
        let mut trees = Vec::new();
        for _ in 0..count {
            let (mut tree, _) = booster.grow(allowed, plan.options.leaves.unwrap_or(8));
            booster.step(&mut tree);
            booster.count(&mut tree);
            trees.push(tree);
        }
        ground.assemble(&booster, trees)
    } else {
        let folds = Folds::deal(examples, plan.options.folds.unwrap_or(ENSEMBLE_FOLDS), plan.seed);
        let lessons = super::map_sparingly(examples.len(), folds.count(), |index| {
            let validation = folds.fold(index).validation;
            let (log_odds, rounds) =
                ground.teach(&validation, allowed, plan.seed + index as u64)?;
            let cost = if knob("JUDGE", 1.0) > 0.0 {
                let student = ground.distil(&log_odds, &validation, allowed)?;
                Judge::new(plan, examples, validation).cost(&student)?
            } else {
                0.0
            };
            Ok((log_odds, cost, rounds))
        })?;
        let mean = |at: usize| {
            lessons.iter().map(|lesson| lesson.0[at]).sum::<f32>() / lessons.len() as f32
        };
        training.tuned = Some(folds.tuned(&Vec::from_iter(lessons.iter().map(|lesson| lesson.1))));
        training.settings.push((
            "rounds".into(),
            (lessons.iter().map(|l| l.2).sum::<usize>() / lessons.len()).to_string(),
        ));
        ground.distil(&Vec::from_iter((0..examples.len()).map(mean)), &[], allowed)?
    };
    training.splits = ensemble.split_count() as u64;
    Ok(Fitted { ensemble, training, notices: Vec::new() })
}
