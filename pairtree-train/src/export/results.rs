//! An evaluation or a comparison in words.

use super::layout::{Fact, TextTable, aligned, fact, facts};
use crate::core::words::{self, amount, count, counted, money, percent};
use crate::score::{
    Capped, Change, Compared, Comparison, ConfusionCell, Evaluation, FeatureDrift, Figures, Group,
    Interval, Shift, SwapSet,
};

/// With more actions than this, their rates are left to the JSON.
const MOST_RATES: usize = 6;

impl Evaluation {
    /// All of it, for a terminal.
    pub fn text(&self) -> String {
        page(&self.facts(), [self.confusion_table(), self.group_table(), self.drift_table()])
    }

    pub(crate) fn facts(&self) -> Vec<Fact> {
        let (all, act) = (&self.overall, &self.act);
        let a_row = |cost: f64| format!("{} ({} a row)", money(cost), money(cost / all.weight));
        let mistakes = |it| format!("{}; with no costs given, each costs 1", share(it, all.weight));
        let always = |(cost, action)| format!("{} for `{action}` on every row", money(cost));
        let saved = all.saved.filter(|_| self.has_costs);
        let savings = all.savings.map_or("none to measure: the baseline is 0".into(), |it| {
            percent(it) + &interval(self.savings_interval, percent)
        });
        let earnings = self.cap.as_ref().and_then(|cap| cap.earnings).map(|it| {
            let [earned, random, uncapped] = [it.earned, it.at_random, it.uncapped].map(money);
            let others = format!("as many rows at random: {random}; with no cap: {uncapped}");
            format!("{earned} over `{act}` on no row ({others})")
        });
        let rest = facts([
            ("Training rows", training_warning(self.training_rows, all)),
            ("Actions", rates(all)),
            ("Mistakes", all.mistakes.filter(|_| !self.has_costs).map(mistakes)),
            ("Cost", all.cost.map(a_row)),
            ("  of mistakes", all.test_cost.and(all.mistake_cost).map(a_row)),
            ("  of tests", all.test_cost.map(a_row)),
            ("Baseline", all.baseline_cost.zip(self.baseline_action.as_ref()).map(always)),
            ("Saved", saved.map(money)),
            ("Savings", saved.map(|_| savings)),
            ("Cap", self.cap.as_ref().map(Capped::words)),
            ("Cap earns", earnings),
        ]);
        [row_facts(all), rest].concat()
    }

    pub(crate) fn confusion_table(&self) -> Option<TextTable> {
        let row = |cell: &ConfusionCell| {
            vec![
                fact("Actual outcome", &cell.label),
                fact("Action taken", &cell.action),
                fact("Rows", amount(cell.rows)),
                fact("Share", percent(cell.rows / self.overall.weight)),
                fact("Cost", money(cell.cost)),
            ]
        };
        TextTable::new("Confusion table", 2, self.confusion.iter().flatten().map(row))
    }

    /// Action rates and money for each value of the `--by` column.
    pub(crate) fn group_table(&self) -> Option<TextTable> {
        let (by, taken) = (self.by.as_ref()?, &self.overall.action_rates);
        let row = |Group { name, figures: own }: &Group<Figures>| {
            let mut row = vec![group_name(by, name), fact("Rows", amount(own.all.weight))];
            for action in taken.keys().filter(|_| taken.len() <= MOST_RATES) {
                let rate = own.action_rates.get(action).unwrap_or(&0.0);
                row.push(fact(&rate_label(action), percent(*rate)));
            }
            let cell = |text: Option<String>| self.overall.cost.map(|_| text.unwrap_or_default());
            row.extend(facts([
                ("Mistakes", cell(own.mistakes.map(|it| percent(it / own.weight)))),
                ("Cost", cell(own.cost.map(money))),
                ("Cost a row", cell(own.cost.map(|it| money(it / own.weight)))),
                ("Saved", cell(own.saved.map(money))),
            ]));
            row
        };
        TextTable::new(&format!("By {by}"), 1, self.groups.iter().map(row))
    }

    /// The score's shift, and then each feature's.
    pub(crate) fn drift_table(&self) -> Option<TextTable> {
        let row = |(shift, feature): (Shift, Option<&FeatureDrift>)| {
            let rate =
                |of: fn(&FeatureDrift) -> f64| feature.map(of).map_or(String::new(), percent);
            vec![
                fact("Feature", feature.map_or("(score)", |it| &it.name)),
                fact("Used", feature.map_or("", |it| if it.used { "yes" } else { "no" })),
                fact("Drift", shift.verdict.words()),
                fact("PSI", format!("{:.3}", shift.psi)),
                fact("Blank", rate(|it| it.blank_rate)),
                fact("Was blank", rate(|it| it.training_blank_rate)),
                fact("Unseen", rate(|it| it.unseen_rate)),
            ]
        };
        TextTable::new("Drift from the training rows", 3, self.drift.shifts().map(row))
    }
}

impl Comparison {
    /// All of it, for a terminal.
    pub fn text(&self) -> String {
        let mut lines = row_facts(&self.new.figures);
        lines.push(fact("Swap set", share(self.overall.changed, self.new.figures.all.weight)));
        for (label, model) in [("Old model", &self.old), ("New model", &self.new)] {
            let Compared { figures, training_rows, cap } = model;
            let tests = figures.test_cost.map(|tests| format!(", of which tests {}", money(tests)));
            lines.extend(facts([
                (label, Some(rates(figures).unwrap_or_default())),
                ("  training rows", training_warning(*training_rows, figures)),
                ("  cap", cap.as_ref().map(Capped::words)),
                ("  cost", figures.cost.map(|cost| money(cost) + &tests.unwrap_or_default())),
                ("  savings", figures.savings.filter(|_| self.has_costs).map(percent)),
            ]));
        }
        let worth = |saved| money(saved) + &interval(self.saved_interval, money);
        lines.extend(self.overall.saved.map(|saved| fact("New model saves", worth(saved))));
        page(&lines, [self.change_table(), self.group_table()])
    }

    fn change_table(&self) -> Option<TextTable> {
        let row = |change: &Change| {
            vec![
                fact("Change", change_name(change)),
                fact("Rows", amount(change.rows)),
                fact("Share", percent(change.rows / self.new.figures.all.weight)),
                match self.overall.saved {
                    Some(_) => fact("Saved", change.saved.map(money).unwrap_or_default()),
                    None => fact("New model expects to save", money(change.expected)),
                },
            ]
        };
        TextTable::new("Swap set", 1, self.overall.changes.iter().map(row))
    }

    fn group_table(&self) -> Option<TextTable> {
        let (by, all) = (self.by.as_ref()?, &self.overall);
        let row = |Group { name, figures: own }: &Group<SwapSet>| {
            let swapped = fact("Swap set", percent(own.changed / own.rows));
            let mut row = vec![group_name(by, name), fact("Rows", amount(own.rows)), swapped];
            for kind in all.changes.iter().filter(|_| all.changes.len() <= MOST_RATES) {
                let found = own.changes.iter().find(|it| it.from == kind.from && it.to == kind.to);
                row.push(fact(&change_name(kind), amount(found.map_or(0.0, |it| it.rows))));
            }
            row.extend(all.saved.map(|_| fact("Saved", own.saved.map(money).unwrap_or_default())));
            row
        };
        TextTable::new(&format!("By {by}"), 1, self.groups.iter().map(row))
    }
}

/// `Approval rate`, or `Rate of call`.
pub(crate) fn rate_label(action: &str) -> String {
    match action {
        "approve" => "Approval rate".into(),
        _ => format!("Rate of {action}"),
    }
}

fn change_name(change: &Change) -> String {
    format!("{} to {}", change.from, change.to)
}

fn page<const N: usize>(facts: &[Fact], tables: [Option<TextTable>; N]) -> String {
    tables.iter().flatten().fold(aligned(facts), |page, table| format!("{page}\n{table}"))
}

fn row_facts(Figures { all, rows: known, cost, unlabelled_rows, .. }: &Figures) -> Vec<Fact> {
    let mut rows = count(all.rows);
    if all.weight != all.rows as f64 {
        rows += &format!(", which count as {} by weight", amount(all.weight));
    }
    let outcomes = match cost {
        None => "none in this file, so there is no money to count".into(),
        Some(_) => format!("known on {}; money counts those", counted(*known, "row")),
    };
    facts([("Rows", Some(rows)), ("Outcomes", (*unlabelled_rows > 0).then_some(outcomes))])
}

fn training_warning(trained_on: u64, figures: &Figures) -> Option<String> {
    let some = if trained_on == figures.rows { String::new() } else { count(trained_on) + " of " };
    let warning = format!("{some}these are the training rows, so the figures flatter the model");
    (trained_on > 0).then_some(warning)
}

fn rates(figures: &Figures) -> Option<String> {
    let rate = |(action, &rate): (&String, &f64)| format!("`{action}` on {}", percent(rate));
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

fn group_name(by: &str, name: &str) -> Fact {
    fact(by, if name.is_empty() { "(blank)" } else { name })
}
