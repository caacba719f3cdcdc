//! An evaluation or a comparison in words.

use super::compare::{Change, Comparison, GroupChange};
use super::drift::{Drift, FeatureDrift, Shift};
use super::evaluate::{Evaluation, Group};
use super::interval::Interval;
use super::sheet::Sheet;
use super::tally::{Figures, Outcome};
use crate::core::words::{self, amount, count, counted, money, percent};
use crate::export::summary::{Fact, aligned, fact};

/// With more actions than this, their rates are left to the JSON.
const MOST_RATES: usize = 6;

impl Evaluation {
    /// The main figures, each with its label.
    pub fn facts(&self) -> Vec<(String, String)> {
        let mut facts = row_facts(&self.overall);
        facts.extend(training_fact("Training rows", self.training_rows, &self.overall));
        facts.extend(rates(&self.actions, &self.overall).map(|rates| fact("Actions", rates)));
        if let Some(outcome) = &self.overall.outcome {
            facts.extend(self.money_facts(outcome));
        }
        if let Some((capped, earnings)) = &self.cap {
            facts.push(fact("Cap", capped.words()));
            facts.extend(earnings.map(|it| {
                let [earned, random, uncapped] = [it.earned, it.at_random, it.uncapped].map(money);
                let others = format!("as many rows at random: {random}; with no cap: {uncapped}");
                let other = &self.actions[usize::from(1 - self.rationed)];
                fact("Cap earns", format!("{earned} over `{other}` on every row ({others})"))
            }));
        }
        facts
    }

    fn money_facts(&self, outcome: &Outcome) -> Vec<Fact> {
        let baseline = &self.actions[usize::from(self.baseline_action)];
        let a_row = |cost: f64| format!("{} ({} a row)", money(cost), money(cost / outcome.weight));
        let mistakes = share(outcome.mistakes, outcome.weight);
        let mut facts = Vec::new();
        if !self.has_costs {
            facts.push(fact("Mistakes", format!("{mistakes}; with no costs given, each costs 1")));
        }
        facts.push(fact("Cost", a_row(outcome.money.cost)));
        if let Some(tests) = outcome.test_cost {
            facts.push(fact("  of mistakes", a_row(outcome.mistake_cost)));
            facts.push(fact("  of tests", a_row(tests)));
        }
        let always = format!("{} for `{baseline}` on every row", money(outcome.money.baseline));
        facts.push(fact("Baseline", always));
        if self.has_costs {
            let savings =
                outcome.money.savings().map_or("none to measure: the baseline is 0".into(), |it| {
                    percent(it) + &interval(self.interval, percent)
                });
            facts.extend([fact("Saved", money(outcome.money.saved())), fact("Savings", savings)]);
        }
        facts
    }

    /// The confusion table, where outcomes are known.
    pub fn confusion_sheet(&self) -> Option<Sheet> {
        let outcome = self.overall.outcome.as_ref()?;
        let name = |action: u16| self.actions[usize::from(action)].clone();
        let rows = outcome.confusion.iter().map(|cell| {
            let share = percent(cell.rows / outcome.weight);
            vec![name(cell.label), name(cell.action), amount(cell.rows), share, money(cell.cost)]
        });
        let header = strings(&["Right action", "Action taken", "Rows", "Share", "Cost"]);
        Some(Sheet {
            title: "Confusion table".into(),
            header,
            text_columns: 2,
            rows: rows.collect(),
        })
    }

    /// Action rates and money for each value of the `--by` column.
    pub fn group_sheet(&self) -> Option<Sheet> {
        let by = self.by.as_ref()?;
        let actions = if self.actions.len() <= MOST_RATES { &self.actions[..] } else { &[] };
        let mut header = vec![by.clone(), "Rows".into()];
        header.extend(actions.iter().map(|action| format!("Gets {action}")));
        if self.overall.outcome.is_some() {
            header.extend(strings(&["Mistakes", "Cost", "Cost a row", "Saved"]));
        }
        let row = |Group { name, figures }: &Group| {
            let rate = |action| percent(*figures.action_rates.get(&action).unwrap_or(&0.0));
            let mut row = vec![group_name(name), amount(figures.weight)];
            row.extend((0..actions.len() as u16).map(rate));
            if let Some(Outcome { weight, money: sums, mistakes, .. }) = &figures.outcome {
                row.push(percent(mistakes / weight));
                row.extend([sums.cost, sums.cost / weight, sums.saved()].map(money));
            }
            row.resize(header.len(), String::new());
            row
        };
        let rows = self.groups.iter().map(row).collect();
        Some(Sheet { title: format!("By {by}"), header, text_columns: 1, rows })
    }

    /// All of it, for a terminal.
    pub fn text(&self) -> String {
        let sheets = [self.confusion_sheet(), self.group_sheet(), Some(self.drift.sheet())];
        page(&self.facts(), sheets)
    }
}

impl Drift {
    /// The score's shift, and then each feature's.
    pub fn sheet(&self) -> Sheet {
        let row = |name: &str, used: &str, shift: Shift, rates: [String; 3]| {
            let mut row = strings(&[name, used, shift.verdict.words()]);
            row.push(format!("{:.3}", shift.psi));
            row.extend(rates);
            row
        };
        let feature = |it: &FeatureDrift| {
            let rates = [it.blank_rate, it.training_blank_rate, it.unseen_rate].map(percent);
            row(&it.name, if it.used { "yes" } else { "no" }, it.shift, rates)
        };
        let mut rows = vec![row("(score)", "", self.score, Default::default())];
        rows.extend(self.features.iter().map(feature));
        let header = strings(&["Feature", "Used", "Drift", "PSI", "Blank", "Was blank", "Unseen"]);
        Sheet { title: "Drift from the training rows".into(), header, text_columns: 3, rows }
    }
}

impl Comparison {
    /// All of it, for a terminal.
    pub fn text(&self) -> String {
        page(&self.facts(), [self.change_sheet(), self.group_sheet()])
    }

    fn facts(&self) -> Vec<Fact> {
        let new = &self.figures[1];
        let mut facts = row_facts(new);
        facts.push(fact("Change side", share(changed(&self.changes), new.weight)));
        for (at, side) in ["Old", "New"].into_iter().enumerate() {
            let figures = &self.figures[at];
            facts.push(fact(
                &format!("{side} model"),
                rates(&self.actions, figures).unwrap_or_default(),
            ));
            facts.extend(training_fact("  training rows", self.training_rows[at], figures));
            facts.extend(self.caps[at].iter().map(|capped| fact("  cap", capped.words())));
            if let Some(Outcome { money: sums, test_cost, .. }) = &figures.outcome {
                let tests = test_cost.map(|tests| format!(", of which tests {}", money(tests)));
                facts.push(fact("  cost", money(sums.cost) + &tests.unwrap_or_default()));
                let savings = sums.savings().filter(|_| self.has_costs);
                facts.extend(savings.map(|savings| fact("  savings", percent(savings))));
            }
        }
        let worth = |saved| money(saved) + &interval(self.interval, money);
        facts.extend(self.saved.map(|saved| fact("New model saves", worth(saved))));
        facts
    }

    fn change_name(&self, change: &Change) -> String {
        let [from, to] = [change.from, change.to].map(|at| &self.actions[usize::from(at)]);
        format!("{from} to {to}")
    }

    fn change_sheet(&self) -> Option<Sheet> {
        let last = if self.saved.is_some() { "Saved" } else { "New model expects to save" };
        let row = |change: &Change| {
            let worth = self.saved.map_or(Some(change.expected), |_| change.saved);
            let share = percent(change.rows / self.figures[1].weight);
            vec![
                self.change_name(change),
                amount(change.rows),
                share,
                worth.map(money).unwrap_or_default(),
            ]
        };
        let rows: Vec<_> = self.changes.iter().map(row).collect();
        let header = strings(&["Change", "Rows", "Share", last]);
        (!rows.is_empty()).then(|| Sheet { title: "Changes".into(), header, text_columns: 1, rows })
    }

    fn group_sheet(&self) -> Option<Sheet> {
        let by = self.by.as_ref()?;
        let kinds = if self.changes.len() <= MOST_RATES { &self.changes[..] } else { &[] };
        let mut header = strings(&[by, "Rows", "Change side"]);
        header.extend(kinds.iter().map(|kind| self.change_name(kind)));
        header.extend(self.saved.map(|_| "Saved".into()));
        let row = |GroupChange { name, rows, changes, saved }: &GroupChange| {
            let of_kind = |kind: &Change| {
                let found = changes.iter().find(|it| (it.from, it.to) == (kind.from, kind.to));
                amount(found.map_or(0.0, |change| change.rows))
            };
            let mut row = vec![group_name(name), amount(*rows), percent(changed(changes) / rows)];
            row.extend(kinds.iter().map(of_kind));
            row.extend(self.saved.map(|_| saved.map(money).unwrap_or_default()));
            row
        };
        let rows = self.groups.iter().map(row).collect();
        Some(Sheet { title: format!("By {by}"), header, text_columns: 1, rows })
    }
}

/// The rows that change side, by weight.
pub(super) fn changed(changes: &[Change]) -> f64 {
    changes.iter().fold(0.0, |rows, change| rows + change.rows)
}

fn page<const N: usize>(facts: &[Fact], sheets: [Option<Sheet>; N]) -> String {
    sheets.iter().flatten().fold(aligned(facts), |page, sheet| format!("{page}\n{sheet}"))
}

fn row_facts(figures: &Figures) -> Vec<Fact> {
    let mut rows = count(figures.rows);
    if figures.weight != figures.rows as f64 {
        rows += &format!(", which count as {} by weight", amount(figures.weight));
    }
    let outcomes = match &figures.outcome {
        None => Some("none in this file, so there is no money to count".into()),
        Some(known) if known.rows == figures.rows => None,
        Some(known) => Some(format!("known on {}; money counts those", counted(known.rows, "row"))),
    };
    [fact("Rows", rows)].into_iter().chain(outcomes.map(|it| fact("Outcomes", it))).collect()
}

fn training_fact(label: &str, trained_on: u64, figures: &Figures) -> Option<Fact> {
    let all = trained_on == figures.outcome.as_ref().map_or(figures.rows, |known| known.rows);
    let which =
        if all { "these are".into() } else { format!("{} of these are", count(trained_on)) };
    let warning = format!("{which} the training rows, so the figures flatter the model");
    (trained_on > 0).then(|| fact(label, warning))
}

fn rates(actions: &[String], figures: &Figures) -> Option<String> {
    let rate = |(&action, &rate): (&u16, &f64)| {
        format!("`{}` on {}", actions[usize::from(action)], percent(rate))
    };
    let rates: Vec<_> = figures.action_rates.iter().map(rate).collect();
    (rates.len() <= MOST_RATES).then(|| rates.join(", "))
}

fn share(part: f64, whole: f64) -> String {
    format!("{} ({})", words::rows(part), percent(part / whole))
}

fn interval(interval: Option<Interval>, words: fn(f64) -> String) -> String {
    let words = |it: Interval| format!(" (95% interval {} to {})", words(it.low), words(it.high));
    interval.map(words).unwrap_or_default()
}

fn group_name(name: &str) -> String {
    if name.is_empty() { "(blank)" } else { name }.into()
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}
