//! An evaluation or a comparison in words.

use std::collections::BTreeMap;

use super::layout::{Fact, TextTable, aligned, fact, facts};
use super::rules::action_name;
use crate::core::words::{self, amount, count, counted, money, percent};
use crate::score::{
    Capped, Change, Compared, Comparison, ConfusionCell, Evaluation, FeatureDrift, Figures, Group,
    GroupFigures, Interval, Shift, SwapSet,
};

/// With more actions than this, their rates are left to the JSON.
const MOST_RATES: usize = 6;

impl Evaluation {
    /// All of it, for a terminal.
    pub fn text(&self) -> String {
        if let Some(campaign) = &self.campaign {
            let tables = [
                self.swap_table(),
                campaign.arm_table(),
                campaign.effect_table(),
                self.group_table(),
                self.drift_table(),
            ];
            return page(&self.facts(), tables);
        }
        let tables = [
            self.swap_table(),
            self.confusion_table(),
            self.force_table(),
            self.rule_table(),
            self.calibration_table(),
            self.cutoff_table(),
            self.group_table(),
            self.drift_table(),
        ];
        page(&[self.facts(), self.risk_facts()].concat(), tables)
    }

    pub(crate) fn facts(&self) -> Vec<Fact> {
        let (all, act) = (&self.overall, &self.act);
        let a_row = |cost: f64| format!("{} ({} a row)", money(cost), money(cost / all.weight));
        let mistakes = |it| format!("{}; with no costs given, each costs 1", share(it, all.weight));
        let always = |(cost, action)| format!("{} for `{action}` on every row", money(cost));
        let saved = all.saved.filter(|_| self.has_costs);
        let savings = match (self.telling_savings(), all.savings) {
            (Some(it), _) => {
                percent(it) + &interval(self.savings_interval, self.no_interval, percent)
            }
            (None, None) => "none to measure: the baseline is 0".into(),
            (None, Some(_)) => "no percentage, since the baseline is near or below 0".into(),
        };
        let earnings = self.cap.as_ref().and_then(|cap| cap.earnings).map(|it| {
            let [earned, random, uncapped] = [it.earned, it.at_random, it.uncapped].map(money);
            let others = format!("as many rows at random: {random}; with no cap: {uncapped}");
            format!("{earned} over `{act}` on no row ({others})")
        });
        let fresh = self.fresh.as_ref().and_then(|it| {
            Some(format!(
                "{} on the other {}",
                worth(it.saved?, None, None),
                counted(it.rows, "row")
            ))
        });
        let (today, rate) = (self.current.as_ref(), self.positive_label());
        if let Some(campaign) = &self.campaign {
            let warning = facts([("Training rows", training_warning(self.training_rows, all))]);
            let rest = facts([
                (
                    "Against today",
                    today.and_then(|it| Some(worth(it.saved?, it.saved_interval, None))),
                ),
                ("Actions", rates(&all.action_rates, "on")),
                ("Cap", self.cap.as_ref().map(Capped::words)),
            ]);
            return [row_facts(all), warning, campaign.facts(self), rest].concat();
        }
        let rest = facts([
            ("Training rows", training_warning(self.training_rows, all)),
            (
                "Against today",
                today.and_then(|it| Some(worth(it.saved?, it.saved_interval, self.no_interval))),
            ),
            ("Against the baseline", saved.map(|it| worth(it, self.saved_interval, None))),
            ("Savings", saved.map(|_| savings)),
            ("Without training rows", fresh),
            ("What moved", self.what_moved()),
            ("Actions", rates(&all.action_rates, "on")),
            ("  today", today.and_then(|it| rates(&it.action_rates, "on"))),
            (rate, self.positive_rates()),
            ("  today", today.and_then(|it| rates(&it.positive_rates, "has"))),
            ("Swap set", today.map(|it| share(it.changed, all.all.weight))),
            ("Mistakes", all.mistakes.filter(|_| !self.has_costs).map(mistakes)),
            ("Cost", all.cost.map(a_row)),
            ("  of mistakes", all.test_cost.and(all.mistake_cost).map(a_row)),
            ("  of tests", all.test_cost.map(a_row)),
            ("  today", today.and_then(|it| it.cost).map(a_row)),
            ("Baseline", all.baseline_cost.zip(self.baseline_action.as_ref()).map(always)),
            ("Cap", self.cap.as_ref().map(Capped::words)),
            ("Cap saves", earnings),
        ]);
        [row_facts(all), rest].concat()
    }

    /// The savings, unless the baseline is too small beside the money for a percentage to tell.
    pub(crate) fn telling_savings(&self) -> Option<f64> {
        let is_positive = self.overall.baseline_cost > Some(0.0);
        self.overall.savings.filter(|savings| is_positive && savings.abs() <= 2.0)
    }

    /// What the share of positive rows is called.
    pub(crate) fn positive_label(&self) -> &'static str {
        if self.lends() { "Bad rate" } else { "Positive rate" }
    }

    /// Whether the first action approves, so that a positive row is one that went bad.
    pub(crate) fn lends(&self) -> bool {
        self.actions[0].eq_ignore_ascii_case("approve")
    }

    fn positive_rates(&self) -> Option<String> {
        let each = rates(&self.overall.positive_rates, "has").map(|each| format!("; {each}"));
        let then = self.training_positive_rate.map(|it| format!(" ({} in training)", percent(it)));
        let all = percent(self.overall.positive_rate?);
        Some(format!("{all}{}{}", then.unwrap_or_default(), each.unwrap_or_default()))
    }

    /// Where the model loses money, how these rows differ from the training rows.
    pub(crate) fn what_moved(&self) -> Option<String> {
        let today = self.current.as_ref().and_then(|it| it.saved);
        [self.overall.saved, today].into_iter().flatten().find(|&it| it < 0.0 && self.has_costs)?;
        let rates = self.overall.positive_rate.zip(self.training_positive_rate);
        let has_moved = |&(now, then): &(f64, f64)| {
            let error = (then * (1.0 - then) / self.overall.rows as f64).sqrt();
            (now - then).abs() > f64::max(2.0 * error, 0.05 * then)
        };
        let rate = rates.filter(has_moved).map(|(now, then)| {
            let label = self.positive_label().to_lowercase();
            format!("the {label} went from {} in training to {}", percent(then), percent(now))
        });
        let is_shift = |it: &&FeatureDrift| it.used && it.shift.verdict.is_shift();
        let shifts = self.drift.features.iter().filter(is_shift).take(3);
        let shifts = shifts.map(|it| format!("`{}` has a {}", it.name, it.shift.verdict.words()));
        let moves = Vec::from_iter(rate.into_iter().chain(shifts));
        Some(match moves.is_empty() {
            true => "nothing that these rows show: they look like the training rows".into(),
            false => moves.join("; "),
        })
    }

    /// The swap set against today's decisions.
    pub(crate) fn swap_table(&self) -> Option<TextTable> {
        let today = self.current.as_ref()?;
        change_table(&today.changes, self.overall.all.weight, self.positive_label())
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
        let row = |Group { name, figures }: &Group<GroupFigures>| {
            let GroupFigures { figures: own, impact_ratio, impact_interval } = figures;
            let mut row = vec![group_name(by, name), fact("Rows", amount(own.all.weight))];
            for action in taken.keys().filter(|_| taken.len() <= MOST_RATES) {
                let rate = own.action_rates.get(action).unwrap_or(&0.0);
                row.push(fact(&rate_label(action), percent(*rate)));
            }
            let cell = |text: Option<String>| self.overall.cost.map(|_| text.unwrap_or_default());
            let rate = |it: Option<f64>| {
                self.overall.positive_rate.map(|_| it.map(percent).unwrap_or_default())
            };
            let approved = rate(own.positive_rates.get("approve").copied());
            let ratio = |ratio: f64| format!("{ratio:.2}");
            let impact = |text: Option<String>| {
                self.reference_group.as_ref().map(|_| text.unwrap_or("reference".into()))
            };
            let mistakes =
                self.overall.mistakes.and(cell(own.mistakes.map(|it| percent(it / own.weight))));
            if self.campaign.is_some() {
                row.extend(facts([("Gain", cell(own.cost.map(|cost| money(-cost))))]));
                return row;
            }
            row.extend(facts([
                ("Impact ratio", impact(impact_ratio.map(ratio))),
                ("95% interval", impact(impact_interval.map(|it| range(it, ratio)))),
                (self.positive_label(), rate(own.positive_rate)),
                ("Among approved", approved.filter(|_| taken.contains_key("approve"))),
                ("Mistakes", mistakes.filter(|_| self.overall.positive_rate.is_none())),
                ("Cost a row", cell(own.cost.map(|it| money(it / own.weight)))),
                ("Saved", cell(own.saved.map(money))),
            ]));
            row
        };
        let action = self.favourable_action.as_ref()?;
        let title = match self.campaign {
            Some(_) => format!("By {by}"),
            None => format!("By {by}, with adverse-impact ratios of {}", action_name(action)),
        };
        TextTable::new(&title, 1, self.groups.iter().map(row))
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
        lines.extend((self.kept_out > 0).then(|| {
            let (out, rest) = (counted(self.kept_out, "row"), count(self.new.figures.rows));
            fact(
                "Training rows",
                format!(
                    "{out} that a model may have seen are kept out; money counts the other {rest}"
                ),
            )
        }));
        lines.push(fact("Swap set", share(self.overall.changed, self.new.figures.all.weight)));
        for (label, model) in [("Old model", &self.old), ("New model", &self.new)] {
            let Compared { figures, training_rows, cap } = model;
            let tests = figures.test_cost.map(|tests| format!(", of which tests {}", money(tests)));
            lines.extend(facts([
                (label, Some(rates(&figures.action_rates, "on").unwrap_or_default())),
                (
                    "  training rows",
                    training_warning(*training_rows, figures).filter(|_| self.kept_out == 0),
                ),
                ("  cap", cap.as_ref().map(Capped::words)),
                ("  cost", figures.cost.map(|cost| money(cost) + &tests.unwrap_or_default())),
                ("  savings", figures.savings.filter(|_| self.has_costs).map(percent)),
            ]));
        }
        let worth = |saved| money(saved) + &interval(self.saved_interval, self.no_interval, money);
        lines.extend(self.overall.saved.map(|saved| fact("New model saves", worth(saved))));
        let changes =
            change_table(&self.overall.changes, self.new.figures.all.weight, "Positive rate");
        page(&lines, [changes, self.group_table()])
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

/// `weight` is that of all the rows.
fn change_table(changes: &[Change], weight: f64, positive_label: &str) -> Option<TextTable> {
    let any = |figure: fn(&Change) -> Option<f64>| changes.iter().find_map(figure);
    let (rate, saved) = (any(|it| it.positive_rate), any(|it| it.saved));
    let row = |change: &Change| {
        facts([
            ("Change", Some(change_name(change))),
            ("Rows", Some(amount(change.rows))),
            ("Share", Some(percent(change.rows / weight))),
            (positive_label, rate.map(|_| change.positive_rate.map(percent).unwrap_or_default())),
            ("Saved", saved.map(|_| change.saved.map(money).unwrap_or_default())),
            ("New model expects to save", saved.is_none().then(|| money(change.expected))),
        ])
    };
    TextTable::new("Swap set", 1, changes.iter().map(row))
}

/// `Saved 120.00`, or `Lost 120.00`, with its interval.
fn worth(saved: f64, found: Option<Interval>, why_not: Option<&str>) -> String {
    let Some(found) = found.filter(|_| saved < 0.0) else {
        let verb = if saved < 0.0 { "Lost" } else { "Saved" };
        return format!("{verb} {}{}", money(saved.abs()), interval(found, why_not, money));
    };
    format!("Lost {} (95% interval of the money saved {})", money(-saved), range(found, money))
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

/// Such as `` `call` on 20.0% ``, with `link` between each action and its rate.
fn rates(rates: &BTreeMap<String, f64>, link: &str) -> Option<String> {
    let rate = |(action, &rate): (&String, &f64)| format!("`{action}` {link} {}", percent(rate));
    let rates: Vec<_> = rates.iter().map(rate).collect();
    (1..=MOST_RATES).contains(&rates.len()).then(|| rates.join(", "))
}

fn share(part: f64, whole: f64) -> String {
    format!("{} ({})", words::rows(part), percent(part / whole))
}

fn interval(found: Option<Interval>, why_not: Option<&str>, words: fn(f64) -> String) -> String {
    let found = found.map(|it| format!(" (95% interval {})", range(it, words)));
    found.or(why_not.map(|why| format!(" (no interval: {why})"))).unwrap_or_default()
}

pub(crate) fn range(interval: Interval, words: fn(f64) -> String) -> String {
    format!("{} to {}", words(interval.low), words(interval.high))
}

fn group_name(by: &str, name: &str) -> Fact {
    fact(by, if name.is_empty() { "(blank)" } else { name })
}
