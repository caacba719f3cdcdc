//! Cuts each feature into fine bins, without a look at the outcomes.

use crate::core::{Kind, between};

/// The most fine bins of a number, and the most groups of levels that are merged into bins.
pub(super) const FINE_BINS: usize = 64;

/// The most values that the edges are taken from.
const SAMPLE: usize = 1 << 14;

/// A feature's fine bin on each row. The last bin holds the blanks. A nominal feature has a bin for
/// each level, and then one for unseen levels.
pub(super) struct Column {
    pub codes: Vec<u32>,
    pub bins: usize,
    /// The upper edge of each bin of numbers but the highest; `None` for levels.
    pub edges: Option<Vec<f32>>,
}

impl Column {
    pub fn new(values: &[f32], kind: &Kind) -> Self {
        let code_all = |bins: usize, code: &dyn Fn(f32) -> usize| {
            let code = |&value: &f32| if value.is_nan() { bins - 1 } else { code(value) } as u32;
            values.iter().map(code).collect()
        };
        match kind {
            Kind::Numeric => {
                let edges = edges(values);
                let bins = edges.len() + 2;
                let codes = code_all(bins, &|value| edges.partition_point(|&edge| edge < value));
                Self { codes, bins, edges: Some(edges) }
            }
            Kind::Nominal(levels) => {
                let (unseen, bins) = (levels.len(), levels.len() + 2);
                let code =
                    |value: f32| if value < 0.0 { unseen } else { (value as usize).min(unseen) };
                Self { codes: code_all(bins, &code), bins, edges: None }
            }
        }
    }
}

/// Round numbers near the quantiles. A common value takes one bin, and leaves the rest to others.
fn edges(values: &[f32]) -> Vec<f32> {
    let mut sorted = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    if sorted.len() > SAMPLE {
        let mut random = fastrand::Rng::with_seed(0);
        let stretches = sorted.chunks(sorted.len().div_ceil(SAMPLE));
        sorted = stretches.map(|it| it[random.u32(..it.len() as u32) as usize]).collect();
    }
    sorted.sort_unstable_by(f32::total_cmp);
    let has_few_values = sorted.chunk_by(|a, b| a == b).nth(FINE_BINS).is_none();
    let (mut edges, mut rest) = (Vec::new(), &sorted[..]);
    while edges.len() + 1 < FINE_BINS && !rest.is_empty() {
        let step = if has_few_values { 1 } else { rest.len().div_ceil(FINE_BINS - edges.len()) };
        let low = rest[step - 1 - step / 4];
        let next = rest.partition_point(|&value| value <= low);
        let Some(&high) = rest.get(next.max(step + step / 4)) else { break };
        let edge = between(low, high);
        rest = &rest[rest.partition_point(|&value| value <= edge)..];
        edges.push(edge);
    }
    edges
}
