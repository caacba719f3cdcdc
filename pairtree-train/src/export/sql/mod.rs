//! A model as one SQL expression over the columns of its table.

mod cases;
mod cells;
mod dialect;
mod formula;

pub use dialect::Dialect;

use crate::core::Scale;
use crate::{Error, Model, Result};
use cells::Cells;

/// An expression for the name of the action that `predict` gives.
pub fn action(model: &Model, dialect: Dialect) -> Result<String> {
    let (cells, ensemble) = (cells(model, dialect), model.ensemble());
    let name = |action: usize| dialect.text(&model.schema().actions[action]);
    let score = || cases::score(&cells, ensemble);
    Ok(match (ensemble.scale, &ensemble.trees[..]) {
        (Scale::Probability { unit }, _) => {
            let odds = format!("EXP({} * {})", dialect.number(unit.into()), score());
            let [false_positive, false_negative] = stakes(&cells)?;
            let (no, yes) = (name(0), name(1));
            format!(
                "CASE SIGN({odds}\n* {false_negative}\n- {false_positive})\n  \
                 WHEN 1 THEN {yes} WHEN 0 THEN {no} WHEN -1 THEN {no}\nEND"
            )
        }
        (Scale::Votes { .. }, _) => {
            return Err(Error::model("SQL cannot hold a sum for each action"));
        }
        (Scale::Action, [tree]) => cases::choice(&cells, tree, |score| name(score as usize)),
        (_, [tree]) => cases::choice(&cells, tree, |score| name(usize::from(score > 0))),
        _ => format!("CASE WHEN {} > 0 THEN {} ELSE {} END", score(), name(1), name(0)),
    })
}

/// An expression for the number that `predict --score` gives.
pub fn score(model: &Model, dialect: Dialect) -> Result<String> {
    let score = cases::score(&cells(model, dialect), model.ensemble());
    let times = |factor: f64| format!("({} * {score})", dialect.number(factor));
    match model.ensemble().scale {
        Scale::Gain { unit } => Ok(times(unit)),
        Scale::Odds { unit, mean_gaps: [gap0, gap1] } => {
            // The formula of `predict`, arranged so that the long sum appears once.
            let [gain, span, ratio] = [gap1, gap0 + gap1, gap0 / gap1].map(|x| dialect.number(x));
            Ok(format!("({gain} - {span} / (1 + {ratio} * EXP({})))", times(unit)))
        }
        Scale::Probability { unit } => Ok(format!("(1 / (1 + EXP({})))", times(-f64::from(unit)))),
        Scale::Action | Scale::Votes { .. } => {
            Err(Error::model("this model gives classes and no score; drop --score"))
        }
    }
}

fn cells(model: &Model, dialect: Dialect) -> Cells<'_> {
    Cells { schema: model.schema(), recipe: model.recipe(), dialect }
}

/// What a false positive and a false negative cost over the right decision.
fn stakes(cells: &Cells) -> Result<[String; 2]> {
    let [fp, fn_, tp, tn] = cells.recipe.cost_matrix()?.ok_or_else(|| {
        Error::model("this model holds no cost formulas; export its probability with --score")
    })?;
    let over = |wrong, right| -> Result<_> {
        Ok(format!("({} - {})", cells.value(wrong)?, cells.value(right)?))
    };
    Ok([over(&fp, &tn)?, over(&fn_, &tp)?])
}
