//! Fits a model under its policy: rules that come first, ordered levels and a moved cut-off.
//!
//! The learners know none of these. They get the rows that no rule decides, and an ordered feature
//! as a number.

use std::borrow::Cow;

use super::cut_off::{self, Goal};
use super::{Fitted, LearnOptions};
use crate::core::{Blob, CostSums, Ensemble, Kind, Progress, Rows, Rule, Schema};
use crate::{Error, ErrorKind, Result};

/// A model, and the [offset](crate::core::Policy::offset) that it decides by.
/// `ordered` names the features whose level codes are in order.
pub(crate) fn fit(
    schema: &Schema,
    ordered: &[String],
    rows: &Rows,
    options: &LearnOptions,
    progress: &dyn Progress,
) -> Result<(Fitted, i32)> {
    let (view, free) = as_learned(schema, ordered, rows)?;
    let goal = Goal::new(options, schema, rows)?;
    let mut limited = options.clone();
    loop {
        let fitted = match &goal {
            Some(goal) => cut_off::fit(&view, &free, goal, &limited, progress),
            None => super::fit(&view, &free, &limited, progress).map(|fitted| (fitted, 0)),
        };
        let (mut fitted, offset) = fitted.map_err(|error| match options.max_bytes {
            Some(limit) if limited.max_bytes != Some(limit) && error.kind() == ErrorKind::Usage => {
                Error::usage(format!(
                    "no model fits in {limit} bytes beside its policy; raise --max-bytes"
                ))
            }
            _ => error,
        })?;
        let learned_size =
            options.max_bytes.map(|_| Blob::size(&view, &fitted.ensemble, options.parts()));
        test_levels(&mut fitted.ensemble, schema);
        // What the policy takes is known only now, and the learner must leave room for it.
        if let Some(((limit, room), learned)) =
            options.max_bytes.zip(limited.max_bytes).zip(learned_size)
        {
            let mut schema = schema.clone();
            schema.policy.offset = offset;
            let excess =
                Blob::size(&schema, &fitted.ensemble, options.parts()).saturating_sub(limit);
            if excess > 0 {
                limited.max_bytes = Some(room.min(learned).saturating_sub(excess));
                continue;
            }
        }
        if rows.forced.is_some() {
            add_forced_rows(&mut fitted, schema, rows);
        }
        return Ok((fitted, offset));
    }
}

/// The schema and the rows that a learner gets.
fn as_learned<'a>(
    schema: &Schema,
    ordered: &[String],
    rows: &'a Rows,
) -> Result<(Schema, Cow<'a, Rows>)> {
    let (mut view, free) = (schema.clone(), rows.unforced());
    if free.len == 0 {
        return Err(Error::data(
            "--force decides every training row, so nothing is left to learn; narrow its rules",
        ));
    }
    (view.policy.rules, view.policy.derived) = (Vec::new(), Vec::new());
    for (at, feature) in
        view.features.iter_mut().enumerate().filter(|(_, it)| ordered.contains(&it.name))
    {
        feature.kind = Kind::Numeric;
        view.policy.blank_words.retain(|(place, _)| usize::from(*place) != at);
    }
    Ok((view, free))
}

/// Turns each threshold on an ordered feature into the set of levels at or below it.
fn test_levels(ensemble: &mut Ensemble, schema: &Schema) {
    let nodes = ensemble.trees.iter_mut().flat_map(|tree| &mut tree.nodes);
    for test in nodes.filter_map(|node| node.split.as_mut()).map(|split| &mut split.test) {
        if let (&Rule::AtMost(threshold), Kind::Nominal(levels)) =
            (&test.rule, &schema.features[usize::from(test.feature)].kind)
        {
            test.rule = Rule::OneOf(
                (0..levels.len() as u16).filter(|&code| f32::from(code) <= threshold).collect(),
            );
        }
    }
}

/// Makes the cross-validated money that of all the rows, with the rules' decisions among them.
fn add_forced_rows(Fitted { training, .. }: &mut Fitted, schema: &Schema, rows: &Rows) {
    let forced = (0..rows.len)
        .filter_map(|row| Some((row, rows.forced_action(&schema.policy, row)?.into())));
    let cost = CostSums::of(rows, forced).total();
    let baseline = CostSums::of(rows, (0..rows.len).map(|row| (row, 0))).money().baseline;
    if let Some(tuned) = &mut training.tuned {
        let unit = |baseline: f64| if baseline == 0.0 { 1.0 } else { baseline.abs() };
        tuned.spread *= unit(tuned.money.baseline) / unit(baseline);
        (tuned.money.cost, tuned.money.baseline) = (tuned.money.cost + cost, baseline);
    }
    for grid in &mut training.grids {
        grid.costs.iter_mut().for_each(|cell| *cell += cost);
        grid.baseline = baseline;
    }
    training.rows = rows.len as u64;
}
