//! The columns that `predict` gives, in SQL.

use super::dialect::{case, number};
use super::machine::{self, Number};
use super::{Row, cases, cut};
use crate::core::{Scale, Tree};
use crate::model::rules::leaf_numbers;
use crate::{Error, Model, Result};

pub(super) struct Results<'a> {
    pub model: &'a Model,
    pub row: Row<'a>,
    /// The sum of the trees, or with votes each action's sum.
    sums: Vec<String>,
    /// For each action after the first, its stakes against action 0.
    stakes: Vec<[Number; 2]>,
    /// Each force rule's condition and action.
    pub forced: Vec<(String, usize)>,
}

impl<'a> Results<'a> {
    pub fn new(model: &'a Model, mut row: Row<'a>) -> Result<Self> {
        let (ensemble, schema) = (model.ensemble(), row.schema);
        for feature in ensemble.used_features() {
            row.value(feature)?;
        }
        let mut sums = Vec::new();
        for trees in ensemble.sums(schema.actions.len()) {
            let sum = cases::sum(&row, ensemble.bias, &trees);
            sums.push(row.query.bind("score", sum));
        }
        let stakes = schema.policy.costs.iter().map(|it| machine::run(&mut row, it, None));
        let (stakes, mut forced) = (stakes.collect::<Result<_>>()?, Vec::new());
        for (action, rule) in &schema.policy.rules {
            let [_, holds] = machine::run(&mut row, rule, Some("--force"))?;
            forced.push((format!("{holds} <> 0"), usize::from(*action)));
        }
        Ok(Self { model, row, sums, stakes, forced })
    }

    pub fn action(&mut self) -> Result<String> {
        let (dialect, names) = (self.row.query.dialect, &self.row.schema.actions);
        self.decided(|action| dialect.text(&names[action]))
    }

    /// The `value` of each row's action.
    pub fn decided(&mut self, value: impl Fn(usize) -> String) -> Result<String> {
        let (ensemble, offset) = (self.model.ensemble(), self.row.schema.policy.offset);
        let of_leaf = |tree: &Tree, action: &dyn Fn(i32) -> usize| {
            cases::choice(&self.row, tree, |at| value(action(tree.nodes[at].score)))
        };
        let learned = match (ensemble.scale, &ensemble.trees[..]) {
            (Scale::Probability { unit }, _) => {
                if self.stakes.is_empty() {
                    return Err(Error::model(
                        "this model holds no cost formulas; export its --probability",
                    ));
                }
                let score = self.above_offset();
                let index = cut::cheapest(&mut self.row.query, &score, unit, &self.stakes);
                let named =
                    (0..=self.stakes.len()).map(|at| format!(" WHEN {at} THEN {}", value(at)));
                format!("CASE {index}{} END", String::from_iter(named))
            }
            (Scale::Votes { .. }, _) => {
                let last = self.sums.len() - 1;
                let wins = |at: usize| {
                    let later =
                        self.sums[at + 1..].iter().map(|it| format!("{} >= {it}", self.sums[at]));
                    (Vec::from_iter(later).join(" AND "), value(at))
                };
                case(&Vec::from_iter((0..last).map(wins)), &value(last))
            }
            (Scale::Action, [tree]) => of_leaf(tree, &|score| score as usize),
            (_, [tree]) => of_leaf(tree, &|score| usize::from(score > offset)),
            _ => format!(
                "CASE WHEN {} > {offset} THEN {} ELSE {} END",
                self.sums[0],
                value(1),
                value(0)
            ),
        };
        let forced = self.forced.iter().map(|(holds, action)| (holds.clone(), value(*action)));
        Ok(case(&Vec::from_iter(forced), &learned))
    }

    fn above_offset(&self) -> String {
        format!("({} - ({}))", self.sums[0], self.row.schema.policy.offset)
    }

    /// A score times a unit.
    fn times(&self, score: &str, unit: f64) -> String {
        format!("({} * {})", self.row.query.dialect.as_double(score), number(unit))
    }

    /// The probability that some log-odds stand for. `EXP` fails far from 0 in some engines.
    fn sigmoid(&self, score: &str, unit: f64) -> String {
        let odds = self.times(score, unit);
        format!(
            "CASE WHEN {odds} < -700 THEN 0 WHEN {odds} > 700 THEN 1 ELSE 1 / (1 + EXP(-{odds})) END"
        )
    }

    pub fn probability(&self) -> Result<String> {
        match self.model.ensemble().scale {
            Scale::Probability { unit } => Ok(self.sigmoid(&self.sums[0], unit.into())),
            _ => {
                Err(Error::model("only a model trained with --decide per-row gives a probability"))
            }
        }
    }

    /// The money that action 1 is expected to save. A rule that decides against its sign makes it 0.
    pub fn gain(&mut self) -> Result<String> {
        let gain = self.unforced_gain()?;
        if self.forced.is_empty() {
            return Ok(gain);
        }
        let gain = self.row.query.bind("gain", gain);
        let clamped = |(holds, action): &(String, usize)| {
            let agrees = if *action == 1 { ">" } else { "<" };
            (holds.clone(), format!("CASE WHEN {gain} {agrees} 0 THEN {gain} ELSE 0 END"))
        };
        Ok(case(&Vec::from_iter(self.forced.iter().map(clamped)), &gain))
    }

    pub fn points(&self) -> Result<String> {
        let refusal = || Error::model("only a model trained with --learner scorecard has points");
        let table = self.model.points_table().ok_or_else(refusal)?;
        Ok(format!("({} - {})", table.points(0), self.sums[0]))
    }

    fn unforced_gain(&mut self) -> Result<String> {
        match (self.model.ensemble().scale, &self.stakes[..]) {
            (Scale::Gain { unit }, _) => Ok(self.times(&self.sums[0], unit)),
            (Scale::Odds { unit, mean_gaps }, _) => {
                let (share, [gap0, gap1]) =
                    (self.sigmoid(&self.sums[0], unit), mean_gaps.map(number));
                let share = self.row.query.bind("share", share);
                Ok(format!("(2 * {share} - 1) / ({share} / {gap1} + (1 - {share}) / {gap0})"))
            }
            (Scale::Probability { unit }, [[a, b]]) => {
                let p = self.sigmoid(&self.above_offset(), unit.into());
                let p = self.row.query.bind("probability", p);
                Ok(format!("({p} * {b} - (1 - {p}) * {a})"))
            }
            _ => Err(Error::model(
                "SQL has a score only for a model that weighs two actions; drop --score",
            )),
        }
    }

    /// The number of the row's leaf in each tree.
    pub fn leaves(&mut self) -> Vec<String> {
        let leaf = |tree| {
            let numbers = leaf_numbers(tree);
            let sql = cases::choice(&self.row, tree, |at| numbers[at].to_string());
            self.row.query.bind("leaf", sql)
        };
        self.model.ensemble().trees.iter().map(leaf).collect()
    }

    /// A lone tree's leaf, or an ensemble's as text with spaces between.
    pub fn leaf(&mut self) -> String {
        let (dialect, leaves) = (self.row.query.dialect, self.leaves());
        if let [only] = &leaves[..] {
            return only.clone();
        }
        let texts = leaves.iter().map(|leaf| dialect.as_text(leaf));
        let spaced = texts.flat_map(|text| ["' '".to_owned(), text]).skip(1);
        cases::grouped(spaced.collect(), |parts| dialect.concat(parts))
    }
}
