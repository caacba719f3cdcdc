//! Each feature's part in a row's score.

use crate::core::{Ensemble, Progress, Rows, Scale};
use crate::data::costs::CostOptions;
use crate::data::{Batch, Needs, Stream};
use crate::table::{ReadOptions, Source};
use crate::{Error, Model, Result};

/// For each row, a number for each feature and then a base, which add up to its score: money or
/// log-odds, as the model's [`Scale`] says. A feature gets the change in score at each of its
/// splits on the row's path.
pub fn contributions(
    model: &Model,
    source: Source<'_>,
    read: &ReadOptions,
    progress: &dyn Progress,
) -> Result<Vec<f64>> {
    let unit = match model.ensemble().scale {
        Scale::Gain { unit } | Scale::Odds { unit, .. } => unit,
        Scale::Probability { unit } => unit.into(),
        _ => return Err(Error::model("this model has no single score to divide among features")),
    };
    let needs = Needs { scores_only: true, every_row: true, ..Needs::default() };
    let stream = Stream::open(source, [model], read, &CostOptions::default(), needs)?;
    let mut all = Vec::new();
    let of_batch = |[batch]: [Batch; 1]| Ok(credits(model.ensemble(), &batch.rows));
    stream.run(progress, of_batch, |credits: Vec<i32>| {
        all.extend(credits.into_iter().map(|credit| f64::from(credit) * unit));
        Ok(())
    })?;
    Ok(all)
}

fn credits(ensemble: &Ensemble, rows: &Rows) -> Vec<i32> {
    let features = rows.features.len();
    let mut all = vec![0; rows.len * (features + 1)];
    for (row, credits) in all.chunks_mut(features + 1).enumerate() {
        credits[features] = ensemble.bias;
        for tree in &ensemble.trees {
            let mut node = &tree.nodes[0];
            credits[features] += node.score;
            while let Some(split) = &node.split {
                let feature = usize::from(split.test.feature);
                let passes = split.test.passes(rows.features[feature][row]);
                let next = &tree.nodes[if passes { split.left } else { split.right } as usize];
                credits[feature] += next.score - node.score;
                node = next;
            }
        }
    }
    all
}
