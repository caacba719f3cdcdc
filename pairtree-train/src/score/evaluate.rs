//! What a model's decisions cost and save, and how far the rows have drifted.

use serde::Serialize;

use super::cap::{CapEarnings, Capped};
use super::curve::{Curve, CurvePoint};
use super::decide;
use super::drift::{Drift, DriftMeter};
use super::groups::{self, Group, GroupColumn, Groups};
use super::interval::{Bootstrap, Interval};
use super::options::MeasureOptions;
use super::scan::{Request, Scan};
use super::scored::Scored;
use super::totals::{ConfusionCell, Decision, Figures, Totals};
use crate::core::text::quoted;
use crate::core::{CostSums, Money, Progress, Rows, Scale};
use crate::data::{Needs, Outcomes};
use crate::table::Source;
use crate::{Model, Result};

/// How a model does on a table. It serialises to what `evaluate --json` prints.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Evaluation {
    /// The figures on all the rows.
    #[serde(flatten)]
    pub overall: Figures,
    /// The bootstrap interval of the savings.
    pub savings_interval: Option<Interval>,
    /// The constant action that costs least on these rows, where outcomes are known.
    pub baseline_action: Option<String>,
    /// How many of the rows the model was trained on.
    pub training_rows: u64,
    /// The confusion table, where outcomes are known.
    pub confusion: Option<Vec<ConfusionCell>>,
    /// What a cap did.
    pub cap: Option<Capped>,
    /// The `--by` column.
    pub by: Option<String>,
    /// Its values. Their baseline is `baseline_action` too, so that their money adds up.
    pub groups: Vec<Group<Figures>>,
    /// How far the rows have moved from the training rows.
    pub drift: Drift,
    /// Profit against volume, before any cap and without tests. Empty without outcomes or gains.
    #[serde(skip)]
    pub curve: Vec<CurvePoint>,
    /// What the user should know about the rows, a sentence each.
    #[serde(skip)]
    pub notices: Vec<String>,
    /// The action that `--act` names, which `cap` and `curve` are about.
    #[serde(skip)]
    pub(crate) act: String,
    #[serde(skip)]
    pub(crate) has_costs: bool,
}

/// What a model's decisions cost on rows with known costs, tests included.
pub(crate) fn money(model: &Model, rows: &Rows) -> Money {
    let actions = decide::actions(model, rows, &decide::scores(model, rows));
    let sums = CostSums::of(rows, actions.into_iter().map(usize::from).enumerate());
    CostSums { tests: decide::test_costs(model, rows).sum(), ..sums }.money()
}

/// Measures a model on a table. Without outcomes it still gives action rates and drift.
pub fn evaluate(
    model: &Model,
    source: Source<'_>,
    MeasureOptions { by, holdout, scoring }: &MeasureOptions,
    progress: &dyn Progress,
) -> Result<Evaluation> {
    let (actions, act) = (&model.schema().actions, scoring.cap.action(model.schema())?);
    let request = Request { holdout: *holdout, ..Request::new([model], [act], scoring, progress) };
    let scan = Scan::prepare(source, request)?;
    let (outcomes, text) = (Outcomes::IfPresent, by.as_slice());
    let stream = scan.open(Needs { all_features: true, outcomes, text, ..Needs::default() })?;
    let by = groups::column_name(by.as_deref(), &stream.text_names())?;

    let (mut totals, mut groups) = (Totals::default(), Groups::<Totals>::default());
    let (mut drift, mut profit) = (DriftMeter::new(model), ProfitMeter::default());
    let has_gains = model.ensemble().scale != Scale::Action;
    let read = |[scored]: [Scored; 1]| {
        let decisions = scored.decisions(&scored.batch, |action| action);
        Ok((decisions, GroupColumn::of(&scored, by.is_some()), scored.scores, scored.batch.rows))
    };
    let [scanned] = scan.run(stream, read, |(decisions, column, scores, rows)| {
        drift.add(&rows, &scores);
        for (row, decision) in decisions.iter().enumerate() {
            totals.add(&rows, row, decision);
            if has_gains && rows.costs.is_some() && decision.label.is_some() {
                profit.add(&rows, row, decision, act);
            }
        }
        groups.add(column, |totals, row| totals.add(&rows, row, &decisions[row]))
    })?;
    scan.need_rows(&scanned)?;

    let baseline = totals.baseline(actions);
    let overall = totals.figures(actions, baseline);
    let mut notices = scanned.notices();
    notices.extend(no_outcomes(model).filter(|_| overall.cost.is_none()));
    let curve = profit.curve.points();
    let earnings = curve.last().map(|all| CapEarnings {
        earned: profit.chosen.earned,
        at_random: all.earned * profit.chosen.rows / all.rows,
        uncapped: profit.chosen.earned + profit.forgone,
    });
    let savings = |sums: &[f64]| {
        CostSums { actions: sums[0], tests: 0.0, constant: sums[1..].into() }.money().savings()
    };
    Ok(Evaluation {
        savings_interval: profit.bootstrap.interval(savings),
        baseline_action: overall.cost.map(|_| actions[baseline].clone()),
        training_rows: scanned.training_rows,
        confusion: overall.cost.map(|_| totals.confusion(actions)),
        cap: scanned.capped.map(|capped| Capped { earnings, ..capped }),
        groups: groups.finish(|totals| totals.figures(actions, baseline)),
        drift: drift.finish(),
        act: actions[usize::from(act)].clone(),
        has_costs: totals.has_costs(),
        overall,
        by,
        curve,
        notices,
    })
}

/// Says where outcomes were sought, in case they lie under another name.
fn no_outcomes(model: &Model) -> Option<String> {
    let (option, value) = model.recipe().describe_costs().into_iter().next()?;
    let value = quoted(&value);
    Some(format!(
        "the model's --{option} {value} finds no outcome; if there are any, give --{option}"
    ))
}

/// The figures that need both the model's expected gains and the rows' actual costs.
#[derive(Default)]
struct ProfitMeter {
    /// The cost of the decisions, then of each constant action.
    bootstrap: Bootstrap,
    curve: Curve,
    /// The rows that got the `--act` action.
    chosen: CurvePoint,
    /// What that action would have earned on the rows that a cap kept it from.
    forgone: f64,
}

impl ProfitMeter {
    fn add(&mut self, rows: &Rows, row: usize, decision: &Decision, act: u16) {
        let costs = rows.weighted_costs(row);
        self.bootstrap.add([decision.cost + decision.tests].into_iter().chain(costs.clone()));
        let signed = |(cost, action): (f64, u16)| if action == act { -cost } else { cost };
        let earned = costs.zip(0..).map(signed).sum();
        let gain = if decision.action == act { decision.gain } else { -decision.gain };
        let point = CurvePoint { rows: decision.weight, earned, expected: decision.weight * gain };
        self.curve.add(gain, point);
        if decision.action == act {
            self.chosen.add(point);
        } else if decision.overruled {
            self.forgone += earned;
        }
    }
}
