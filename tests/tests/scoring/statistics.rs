//! Discrimination, calibration, cut-offs and rules, against their definitions on `predict`'s rows.

use pairtree_tests::{Sandbox, assert_mentions};
use serde_json::Value;

use super::customers::*;

struct Case {
    customer: Customer,
    weight: f64,
    predicted: Record,
}

/// Some weighted customers with a model's decisions, and its evaluation on them.
fn measured(model: &str) -> (Vec<Case>, Value, Sandbox) {
    let new = customers(700, 60);
    let (office, weight) = (office(&new), |at: usize| 0.5 + (at % 4) as f64);
    let weighted = |at: usize, line: &str| match at.checked_sub(1) {
        Some(row) => format!("{line},{}", weight(row)),
        None => format!("{line},n"),
    };
    office.write("new.csv", edited(&table(&new), weighted));
    let rows = records(&office.ok(&format!("predict {model} new.csv --score --leaf")));
    let case = |(at, (customer, predicted))| Case { customer, weight: weight(at), predicted };
    let cases = new.into_iter().zip(rows).enumerate().map(case).collect();
    (cases, office.json(&format!("evaluate {model} new.csv --weight n --json")), office)
}

fn sum<'a>(cases: impl IntoIterator<Item = &'a Case>, of: impl Fn(&Case) -> f64) -> f64 {
    cases.into_iter().map(|case| case.weight * of(case)).sum()
}

fn mean<'a>(cases: impl Iterator<Item = &'a Case> + Clone, of: impl Fn(&Case) -> f64) -> f64 {
    sum(cases.clone(), of) / sum(cases, |_| 1.0)
}

fn bought(case: &Case) -> f64 {
    case.customer.bought.into()
}

#[test]
fn auc_and_ks_are_those_of_every_pair_and_every_threshold() {
    for model in kinds() {
        let (cases, found, _) = measured(model);
        let column = if model.ends_with("per-row") { "probability" } else { "score" };
        let [negative, positive] = [false, true].map(|class| {
            let members = cases.iter().filter(|case| case.customer.bought == class);
            let whole = sum(members.clone(), |_| 1.0);
            Vec::from_iter(members.map(|it| (number(&it.predicted, column), it.weight / whole)))
        });
        let share = |class: &[(f64, f64)], part: &dyn Fn(f64) -> f64| -> f64 {
            class.iter().map(|&(score, share)| share * part(score)).sum()
        };
        let beats = |a: f64| share(&negative, &|b| f64::from(a > b) + f64::from(a == b) / 2.0);
        let up_to = |class: &[_], cut: f64| share(class, &|score| f64::from(score <= cut));
        let gaps = negative.iter().map(|&(cut, _)| up_to(&negative, cut) - up_to(&positive, cut));
        assert_close(&found["auc"], share(&positive, &beats));
        assert_close(&found["gini"], 2.0 * share(&positive, &beats) - 1.0);
        assert_close(&found["ks"], gaps.fold(0.0, f64::max));
        assert!(found["brier"].as_f64().is_some_and(|brier| brier < 0.21), "{model}");
    }
}

#[test]
fn calibration_bands_part_the_rows_by_their_probability() {
    let (cases, found, _) = measured("boost-per-row");
    let probability = |case: &Case| number(&case.predicted, "probability");
    assert_close(&found["brier"], mean(cases.iter(), |it| (probability(it) - bought(it)).powi(2)));
    let bands = found["calibration"].as_array().unwrap();
    assert!((8..=10).contains(&bands.len()));
    assert_close(&found["weight"], bands.iter().map(|it| it["rows"].as_f64().unwrap()).sum());
    for band in bands {
        let [low, high] = ["low", "high"].map(|end| band[end].as_f64().unwrap() as f32);
        let members = cases.iter().filter(|it| (low..=high).contains(&(probability(it) as f32)));
        assert_close(&band["predicted"], mean(members.clone(), probability));
        assert_close(&band["observed"], mean(members, bought));
    }
}

#[test]
fn each_cutoff_gives_the_rates_and_money_of_deciding_by_it() {
    for model in ["tree", "boost-per-row"] {
        let (cases, found, office) = measured(model);
        for line in found["cutoffs"].as_array().unwrap() {
            let cutoff = line["cutoff"].as_f64().unwrap() as f32;
            let skips = |case: &Case| number(&case.predicted, "score") as f32 <= cutoff;
            let cost = sum(&cases, |it| it.customer.cost(if skips(it) { "skip" } else { "call" }));
            assert_close(&line["approval_rate"], mean(cases.iter(), |it| skips(it).into()));
            assert_close(&line["bad_rate"], mean(cases.iter().filter(|it| skips(it)), bought));
            assert_close(&line["saved"], found["baseline_cost"].as_f64().unwrap() - cost);
        }
        let chosen = found["cutoffs"].as_array().unwrap().iter().find(|it| it["chosen"] == true);
        assert_close(&found["cost"], chosen.unwrap()["cost"].as_f64().unwrap());
        assert_close(
            &found["positive_rates"]["skip"],
            chosen.unwrap()["bad_rate"].as_f64().unwrap(),
        );
        assert_mentions(
            &office.ok(&format!("evaluate {model} new.csv")),
            &["Gini", "Cut-offs", "Calibration"],
        );
    }
}

#[test]
fn each_rule_has_its_rows_here_and_in_training() {
    let (cases, found, office) = measured("tree");
    let trained = office.json("evaluate tree train.csv --json");
    let rules = found["rules"].as_array().unwrap();
    assert_eq!(office.json("show tree --json")["leaves"], rules.len());
    for (at, rule) in rules.iter().enumerate().filter(|(_, rule)| rule["rows"] != 0.0) {
        let members = cases.iter().filter(|it| rule["leaf"] == number(&it.predicted, "leaf"));
        let sign = if rule["action"] == "call" { 1.0 } else { -1.0 };
        assert_close(&rule["rows"], sum(members.clone(), |_| 1.0));
        assert_close(&rule["positive_rate"], mean(members.clone(), bought));
        assert_close(&rule["saved"], sign * sum(members, |it| it.customer.earned_by_a_call()));
        for key in ["rows", "positive_rate", "saved"] {
            assert_close(&rule["training"][key], trained["rules"][at][key].as_f64().unwrap());
        }
    }
}

#[test]
fn a_force_rule_has_its_own_figures_and_no_cutoff_moves_its_rows() {
    let new = customers(800, 61);
    let office = office(&new);
    train(
        &office,
        "ruled",
        "--learner scorecard --force 'skip=age > 70' --force 'call=value > 12'",
    );
    let found = office.json("evaluate ruled new.csv --json");
    let old = Vec::from_iter(new.iter().filter(|it| it.age > Some(70.0)));
    let dear = new.iter().filter(|it| it.age <= Some(70.0) && it.value > 12.0).count() as f64;
    assert_close(
        &found["force_rules"][0]["saved"],
        -old.iter().map(|it| it.earned_by_a_call()).sum::<f64>(),
    );
    assert_close(&found["force_rules"][1]["rows"], dear);
    assert_close(
        &found["cutoffs"].as_array().unwrap().last().unwrap()["approval_rate"],
        1.0 - dear / 800.0,
    );
    assert_mentions(
        &office.ok("report ruled new.csv -o -"),
        &["<h2>Points</h2>", "rules come first", "<small>was "],
    );
}
