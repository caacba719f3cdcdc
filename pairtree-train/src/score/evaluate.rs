//! What a model's decisions cost and save, and how far the rows have drifted.

use super::cap::Capped;
use super::curve::{Curve, CurvePoint};
use super::decide;
use super::drift::{Drift, DriftMeter};
use super::findings::Findings;
use super::groups::{self, GroupColumn, Groups};
use super::interval::{Bootstrap, Interval};
use super::options::MeasureOptions;
use super::scan::{Request, Scan};
use super::scored::Scored;
use super::tally::{Entry, Figures, Pricing, Tally};
use crate::core::text::quoted;
use crate::core::{CostSums, Money, Progress, Rows, Scale};
use crate::data::{Needs, Outcomes};
use crate::table::Source;
use crate::{Model, Result};

/// How a model does on a table.
#[derive(Debug, Clone, PartialEq)]
pub struct Evaluation {
    /// The actions' names, by index.
    pub actions: Vec<String>,
    /// The figures on all the rows.
    pub overall: Figures,
    /// Whether actions have costs. If not, each mistake counts 1.
    pub has_costs: bool,
    /// The constant action that costs least on these rows.
    pub baseline_action: u16,
    /// The bootstrap interval of the savings.
    pub interval: Option<Interval>,
    /// How many of the rows the model was trained on.
    pub training_rows: u64,
    /// What a cap did, and what it earns where outcomes are known.
    pub cap: Option<(Capped, Option<CapEarnings>)>,
    /// The `--by` column.
    pub by: Option<String>,
    /// Its values. Their baseline is `baseline_action` too, so that their money adds up.
    pub groups: Vec<Group>,
    /// The action that a cap would ration, and that `curve` is about.
    pub rationed: u16,
    /// Profit against volume, before any cap and without tests. Empty without outcomes or gains.
    pub curve: Vec<CurvePoint>,
    /// How far the rows have moved from the training rows.
    pub drift: Drift,
    /// What the user should know about the rows, a sentence each.
    pub notices: Vec<String>,
}

/// The money that a rationed action earns, against taking it on no row.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct CapEarnings {
    /// On the rows chosen.
    pub earned: f64,
    /// On as many rows drawn at random, on average.
    pub at_random: f64,
    /// On all the rows that would get it without the cap.
    pub uncapped: f64,
}

/// The rows that share a value of the `--by` column.
#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    /// The value; empty for a blank.
    pub name: String,
    /// The figures on its rows.
    pub figures: Figures,
}

/// What a model's decisions cost on rows with known costs, tests included.
pub fn money(model: &Model, rows: &Rows) -> Money {
    let actions = decide::actions(model, rows, &decide::scores(model, rows));
    let sums = CostSums::of(rows, actions.into_iter().map(usize::from).enumerate());
    CostSums { tests: decide::test_costs(model, rows).sum(), ..sums }.money()
}

/// Measures a model on a table. Without outcomes it still gives action rates and drift.
pub fn evaluate(
    model: &Model,
    source: Source<'_>,
    options: &MeasureOptions,
    progress: &dyn Progress,
) -> Result<Evaluation> {
    let MeasureOptions { by, holdout, scoring } = options;
    let rationed = scoring.cap.action(model.schema())?;
    let request =
        Request { holdout: *holdout, ..Request::new([model], [rationed], scoring, progress) };
    let scan = Scan::prepare(source, request)?;
    let (outcomes, text) = (Outcomes::IfPresent, by.as_slice());
    let stream = scan.open(Needs { all_features: true, outcomes, text, ..Needs::default() })?;
    let by = groups::column_name(by.as_deref(), &stream.text_names())?;
    let mut meter = Meter::new(model, rationed);
    let read = |[scored]: [Scored; 1]| Ok(Reading::of(scored, by.is_some(), rationed));
    let [findings] = scan.run(stream, read, |reading| meter.add(reading))?;
    scan.need_rows(&findings)?;
    Ok(meter.finish(findings, by))
}

/// Says where outcomes were sought, in case they lie under another name.
fn no_outcomes(model: &Model) -> Option<String> {
    let (option, value) = model.recipe().describe_costs().into_iter().next()?;
    let value = quoted(&value);
    Some(format!(
        "the model's --{option} {value} finds no outcome; if there are any, give --{option}"
    ))
}

/// What one batch adds to an evaluation.
struct Reading {
    rows: Rows,
    scores: Vec<i32>,
    entries: Vec<Entry>,
    overruled: Vec<bool>,
    /// The expected gain of the rationed action on each row, where there is money to gain.
    gains: Vec<f64>,
    groups: GroupColumn,
}

impl Reading {
    fn of(scored: Scored, grouped: bool, rationed: u16) -> Self {
        let rows = &scored.batch.rows;
        let has_gains = rows.costs.is_some() && scored.model.ensemble().scale != Scale::Action;
        let gains = (0..rows.len).filter(|_| has_gains).map(|row| scored.gain_of(rationed, row));
        Self {
            gains: gains.collect(),
            entries: scored.entries(),
            groups: GroupColumn::of(&scored, grouped),
            scores: scored.scores,
            overruled: scored.overruled,
            rows: scored.batch.rows,
        }
    }
}

struct Meter<'m> {
    model: &'m Model,
    rationed: u16,
    pricing: Pricing,
    tally: Tally,
    groups: Groups<Tally>,
    /// The cost of the decisions, then of each constant action.
    bootstrap: Bootstrap<3>,
    curve: Option<Curve>,
    /// What the rationed action would have earned on the rows that a cap kept it from.
    forgone: f64,
    drift: DriftMeter<'m>,
}

impl<'m> Meter<'m> {
    fn new(model: &'m Model, rationed: u16) -> Self {
        Self {
            model,
            rationed,
            pricing: Pricing::default(),
            tally: Tally::default(),
            groups: Groups::default(),
            bootstrap: Bootstrap::default(),
            curve: None,
            forgone: 0.0,
            drift: DriftMeter::new(model),
        }
    }

    fn add(&mut self, reading: Reading) -> Result<()> {
        let Reading { rows, scores, entries, overruled, gains, groups } = reading;
        self.pricing = Pricing::of(&rows);
        self.drift.add(&rows, &scores);
        entries.iter().for_each(|entry| self.tally.add(entry));
        for (row, (Entry { label, sums, .. }, gain)) in entries.iter().zip(gains).enumerate() {
            if label.is_some() {
                let earned = sums.earned_by(self.rationed);
                self.bootstrap.add([sums.total(), sums.constant[0], sums.constant[1]]);
                let point = CurvePoint { rows: sums.weight, earned, expected: sums.weight * gain };
                self.curve.get_or_insert_default().add(gain, point);
                self.forgone += if overruled[row] { earned } else { 0.0 };
            }
        }
        self.groups.add(groups, |tally, row| tally.add(&entries[row]))
    }

    fn cap_earnings(&self) -> Option<CapEarnings> {
        let all = Some(self.tally.known(|_, _| true)).filter(|all| all.count > 0)?;
        let chosen = self.tally.known(|_, action| action == self.rationed);
        let earned = chosen.earned_by(self.rationed);
        let at_random = all.earned_by(self.rationed) * chosen.weight / all.weight;
        Some(CapEarnings { earned, at_random, uncapped: earned + self.forgone })
    }

    fn finish(self, findings: Findings, by: Option<String>) -> Evaluation {
        let pricing = self.pricing;
        let baseline_action = self.tally.baseline_action(pricing);
        let overall = self.tally.figures(pricing, baseline_action);
        let earnings = self.cap_earnings();
        let mut notices = findings.notices();
        notices.extend(overall.outcome.is_none().then(|| no_outcomes(self.model)).flatten());
        let savings =
            |[cost, zero, one]: [f64; 3]| Money { cost, baseline: zero.min(one) }.savings();
        let group = |(name, tally): (String, Tally)| Group {
            name,
            figures: tally.figures(pricing, baseline_action),
        };
        Evaluation {
            actions: self.model.schema().actions.clone(),
            overall,
            has_costs: pricing.costs,
            baseline_action,
            training_rows: findings.training_rows,
            notices,
            cap: findings.capped.map(|capped| (capped, earnings)),
            interval: self.bootstrap.interval(savings),
            by,
            groups: self.groups.sorted().map(group).collect(),
            rationed: self.rationed,
            curve: self.curve.map(Curve::points).unwrap_or_default(),
            drift: self.drift.finish(),
        }
    }
}
