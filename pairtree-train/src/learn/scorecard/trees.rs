//! Rounds a fit to whole points, and writes each characteristic as a tree.

use super::backfit::{Odds, Term};
use super::targets::Targets;
use super::{Context, Scaling};
use crate::core::{Ensemble, Node, Rule, Scale, Split, Test, Totals, Tree};
use crate::learn::config::Config;
use crate::{Error, Result};

pub(super) fn ensemble(
    context: &Context,
    targets: &Targets,
    rows: &[u32],
    terms: &[Term],
) -> Result<Ensemble> {
    let unit = Scaling::of(context.config.options).unit();
    let (mut odds, mut trees) = (Odds::new(targets, rows), Vec::new());
    for Term { feature, binning } in terms {
        let column = &context.columns[*feature];
        let scores =
            Vec::from_iter(binning.values.iter().map(|value| (value / unit).round() as i32));
        if scores.iter().any(|score| score.abs() > Ensemble::SUMMAND_LIMIT) {
            return Err(Error::usage(format!(
                "a bin would lie over {} points from the mean, which a model cannot hold; lower --pdo",
                Ensemble::SUMMAND_LIMIT
            )));
        }
        if scores.iter().all(|&score| score == scores[0]) {
            continue;
        }
        odds.add(&column.codes, scores.iter().map(|&score| f64::from(score) * unit));
        let mut totals = vec![Totals::default(); column.bins];
        rows.iter().for_each(|&row| {
            totals[column.codes[row as usize] as usize] += context.examples.totals(row)
        });
        let mut builder = Builder { feature: *feature as u16, nodes: Vec::new() };
        match &column.edges {
            Some(edges) => builder.numbers(edges, &scores, &totals),
            None => builder.levels(&scores, &totals),
        }
        trees.push(Tree { nodes: builder.nodes });
    }
    let (scale, cut) = match targets.mean_gaps {
        Some(mean_gaps) => {
            (Scale::Odds { unit, mean_gaps }, libm::log(mean_gaps[0] / mean_gaps[1]))
        }
        None => (Scale::Probability { unit: unit as f32 }, 0.0),
    };
    let mut bias = ((odds.fit_intercept() - cut) / unit).round().clamp(-32_000.0, 32_000.0) as i32;
    if trees.is_empty() {
        let totals = context.examples.stats(rows).totals;
        // With no points to add, the cheaper action is known exactly.
        if targets.mean_gaps.is_some() {
            bias = if totals.cost[1] < totals.cost[0] { bias.max(1) } else { bias.min(0) };
        }
        trees.push(Tree { nodes: vec![Node { split: None, score: 0, totals }] });
    }
    if let [tree] = &mut trees[..] {
        let bias = std::mem::take(&mut bias);
        tree.nodes.iter_mut().for_each(|node| node.score += bias);
    }
    Ok(Ensemble { trees, bias, scale })
}

/// The feature with the least gain for the bytes that its tree takes.
pub(super) fn least_worth_its_bytes(config: &Config, ensemble: &Ensemble, terms: &[Term]) -> usize {
    let all = config.blob_size(ensemble);
    let worth = |term: &Term| {
        let reads =
            |tree: &Tree| tree.splits().any(|it| usize::from(it.test.feature) == term.feature);
        let mut rest = ensemble.clone();
        rest.trees.remove(rest.trees.iter().position(reads)?);
        let bytes =
            if rest.trees.is_empty() { all } else { all.saturating_sub(config.blob_size(&rest)) };
        Some((term.binning.gain / bytes.max(1) as f64, term.feature))
    };
    terms.iter().filter_map(worth).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |least| least.1)
}

/// A leaf, and the test that parts it from those after it.
struct Bin {
    rule: Rule,
    has_blanks: bool,
    score: i32,
    totals: Totals,
}

struct Builder {
    feature: u16,
    nodes: Vec<Node>,
}

impl Builder {
    fn numbers(&mut self, edges: &[f32], scores: &[i32], totals: &[Totals]) {
        let mut bins: Vec<Bin> = Vec::new();
        for (at, &edge) in edges.iter().chain(&[f32::INFINITY]).enumerate() {
            let mut bin = Bin {
                rule: Rule::AtMost(edge),
                has_blanks: false,
                score: scores[at],
                totals: totals[at],
            };
            if let Some(below) = bins.pop_if(|below| below.score == bin.score) {
                bin.totals += below.totals;
            }
            bins.push(bin);
        }
        let (score, totals) = (scores[edges.len() + 1], totals[edges.len() + 1]);
        match bins.iter_mut().find(|bin| bin.score == score) {
            Some(bin) => {
                bin.has_blanks = true;
                bin.totals += totals;
            }
            None => bins.push(Bin {
                rule: Rule::AtMost(f32::INFINITY),
                has_blanks: true,
                score,
                totals,
            }),
        }
        self.add(&bins, |bins| bins / 2);
    }

    /// The bin of the unseen levels comes last, since they fail every test.
    fn levels(&mut self, scores: &[i32], totals: &[Totals]) {
        let (unseen, blank) = (scores.len() - 2, scores.len() - 1);
        let mut distinct = scores.to_vec();
        distinct.sort_unstable_by_key(|&score| (score == scores[unseen], -score));
        distinct.dedup();
        let bin = |score: i32| {
            let members = || (0..scores.len()).filter(|&at| scores[at] == score);
            let codes = members().filter(|&at| at < unseen).map(|at| at as u16).collect();
            let mut sum = Totals::default();
            members().for_each(|at| sum += totals[at]);
            Bin { rule: Rule::OneOf(codes), has_blanks: scores[blank] == score, score, totals: sum }
        };
        self.add(&Vec::from_iter(distinct.into_iter().map(bin)), |_| 1);
    }

    /// Adds a subtree, and returns its root. A split has the least score beneath it, so that the
    /// credits on a row's path add up to the points that it lost.
    fn add(&mut self, bins: &[Bin], on_left: fn(usize) -> usize) -> u32 {
        let at = self.nodes.len();
        let mut totals = Totals::default();
        bins.iter().for_each(|bin| totals += bin.totals);
        let score = bins.iter().map(|bin| bin.score).min().unwrap_or(0);
        self.nodes.push(Node { split: None, score, totals });
        if bins.len() > 1 {
            let (left, right) = bins.split_at(on_left(bins.len()));
            let (rule, blank_left) =
                (left[left.len() - 1].rule.clone(), left.iter().any(|bin| bin.has_blanks));
            let test = Test { feature: self.feature, rule, blank_left };
            let (left, right) = (self.add(left, on_left), self.add(right, on_left));
            self.nodes[at].split = Some(Split { test, left, right });
        }
        at as u32
    }
}
