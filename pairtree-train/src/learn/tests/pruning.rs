//! Byte constraints and test prices.

use fastrand::Rng;
use serde_json::json;

use super::tables::Table;
use crate::core::{Decide, Ensemble, Price, Tree};
use crate::learn::examples::Examples;
use crate::learn::validator::Validator;
use crate::learn::weights::Weighting;
use crate::learn::{Config, LearnOptions};

/// The splits and the training cost of every pruning of a subtree.
fn prunings(tree: &Tree, at: u32) -> Vec<(usize, f64)> {
    let node = &tree.nodes[at as usize];
    let mut all = vec![(0, node.totals.cost[0].min(node.totals.cost[1]))];
    if let Some(split) = &node.split {
        let rights = prunings(tree, split.right);
        for left in prunings(tree, split.left) {
            all.extend(rights.iter().map(|right| (1 + left.0 + right.0, left.1 + right.1)));
        }
    }
    all
}

#[test]
fn a_byte_limit_keeps_the_cheapest_pruning_that_fits() {
    for seed in 0..40 {
        let table = Table::awkward(&mut Rng::with_seed(seed), 150 + seed as usize);
        let mut options = json!({"criterion": ["gini"], "splits": "one-vs-rest", "min-gain": 0, "min-samples": 2, "max-depth": 4});
        let whole = table.fit(options.clone()).ensemble;
        let (size, all) = (table.blob(&whole).bytes().len(), prunings(&whole.trees[0], 0));
        for limit in (40..size + 10).step_by(7) {
            options["max-bytes"] = json!(limit);
            let pruned = table.fit(options.clone()).ensemble;
            let spare = limit.checked_sub(table.blob(&pruned).bytes().len()).unwrap();
            // A split takes 10 bytes, and may add 4 of padding.
            let affordable = pruned.split_count() + spare.saturating_sub(4) / 10;
            let fitting = all.iter().filter(|(splits, _)| *splits <= affordable);
            let least = fitting.map(|&(_, cost)| cost).fold(f64::INFINITY, f64::min);
            assert!(table.cost_of(&pruned) < least + 1e-6, "seed {seed}, {limit} bytes");
        }
    }
}

fn priced(seed: u64, len: usize, price: f64) -> Table {
    let mut table = Table::labelled(seed, len, 1.5, Decide::Fixed);
    table.rows.prices = Some([price, 0.0, 0.0, 0.0].map(Price::Flat).into());
    table
}

fn total_cost(table: &Table, ensemble: &Ensemble) -> f64 {
    let options = LearnOptions::default();
    let examples = Examples::new(&table.rows, Weighting::Counts).unwrap();
    let config = Config::new(&options, &table.schema).unwrap();
    Validator::new(&config, &examples, &examples.positions()).cost(ensemble).unwrap()
}

#[test]
fn a_feature_is_read_only_where_it_is_worth_its_price() {
    for learner in ["tree", "forest", "boost"] {
        let options = json!({"learner": learner, "folds": 3, "max-bytes": 700});
        let fit = |price: f64| priced(1, 3000, price).fit(options.clone()).ensemble;
        let (free, dear) = (fit(0.0), fit(5.0));
        assert_eq!(
            free,
            Table::labelled(1, 3000, 1.5, Decide::Fixed).fit(options.clone()).ensemble
        );
        assert!(
            free.used_features().contains(&0) && !dear.used_features().contains(&0),
            "{learner}"
        );
        for price in [0.02, 0.1, 0.2] {
            let new = priced(2, 20_000, price);
            let better_extreme = total_cost(&new, &free).min(total_cost(&new, &dear));
            assert!(total_cost(&new, &fit(price)) < 1.04 * better_extreme, "{learner} at {price}");
        }
    }
}
