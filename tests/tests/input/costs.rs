//! The three forms of costs, and the costs that a per-row model may not have.

use pairtree_tests::repository;
use pairtree_train::schema::Decide;

use super::*;

fn credit(parameters: Value) -> Value {
    json!({"label": "y", "costs": "credit", "cost-param": parameters})
}

#[track_caller]
fn assert_close(found: &Dataset, expected: &[Vec<f64>], within: f64) {
    for (found, expected) in found.rows.costs.iter().flatten().zip(expected) {
        assert_eq!(found.len(), expected.len());
        let worst = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        assert!(worst <= within, "off by {worst}");
    }
}

#[test]
fn a_matrix_gives_each_action_its_cost() {
    let options =
        json!({"label": "y", "cost-fp": 1, "cost-fn": "v", "cost-tp": -3, "cost-tn": 0.5});
    assert_eq!(
        load("v,y\n20,1\n30,0\n", options).rows.costs,
        Some(vec![vec![20.0, 0.5], vec![-3.0, 1.0]])
    );
}

#[test]
fn a_cost_must_be_a_finite_number() {
    for cell in ["", "NaN", "inf", "1e300", "lots"] {
        refused(
            format!("c,y\n1,0\n{cell},1\n"),
            labelled(json!({"cost-fn": "c"})),
            &["line 3", "column \"c\""],
        );
    }
    refused("w,y\n1,0\n-2,1\n", labelled(json!({"weight": "w"})), &["line 3", "negative"]);
    assert_eq!(
        load("w,y\n2,0\n0,1\n", labelled(json!({"weight": "w"}))).rows.weights,
        Some(vec![2.0])
    );
}

#[test]
fn the_forms_do_not_mix() {
    let text = "x,y\n1,0\n";
    refused(text, json!({"label": "y"}), &["--cost-fp", "--cost0", "--costs"]);
    refused(text, json!({"cost-fp": 1}), &["--label"]);
    refused(text, json!({"cost0": 1}), &["--cost1"]);
    refused(text, labelled(json!({"cost0": 1})), &["one form"]);
    refused(text, credit(json!({"income": "x"})), &["rate=F", "funding=F"]);
    refused(text, credit(json!({"incme": "x"})), &["incme", "income, amount"]);
    refused(text, credit(json!({"lgd": 75})), &["0 <= lgd <= 1"]);
}

#[test]
fn swapped_costs_are_pointed_out() {
    let notices = |options| load("x,y\n1,0\n2,1\n3,0\n", options).notices.concat();
    assert_mentions(&notices(json!({"label": "y", "cost-tp": 5, "cost-tn": 1})), &["swapped"]);
    assert_eq!(notices(labelled(json!({}))), "");
}

#[test]
fn the_marketing_preset_turns_the_raw_file_into_the_prepared_one() {
    let file = |name, options| {
        try_load(Source::File(&repository(name)), options, Purpose::default()).unwrap()
    };
    let raw = json!({
        "label": "y", "where": "balance > 0", "ignore": "contact,day,month,duration,campaign,pdays",
        "costs": "marketing", "cost-param": {"balance": "balance", "rate": 0.02463333},
    });
    let prepared = json!({"label": "label", "ignore": "fold", "cost-fp": "cost_fp", "cost-fn": "cost_fn", "cost-tp": "cost_tp"});
    let (raw, prepared) = (
        file("fixtures/bank-marketing-raw.csv.gz", raw),
        file("fixtures/marketing.csv.gz", prepared),
    );
    assert_eq!(raw.schema.features, prepared.schema.features);
    assert!(raw.rows.features == prepared.rows.features && raw.rows.labels == prepared.rows.labels);
    assert_close(&raw, &prepared.rows.costs.unwrap(), 1e-4);
}

#[test]
fn the_credit_preset_follows_its_definition_on_the_training_rows_alone() {
    let loans = [
        (900.0, 0.1, 0),
        (20_000.0, 0.2, 1),
        (3000.0, 0.95, 0),
        (5000.0, 0.0, 0),
        (7000.0, 0.0, 1),
    ];
    let text =
        table("income,debt,y", 5, |i| format!("{},{},{}", loans[i].0, loans[i].1, loans[i].2));
    let mut options = credit(
        json!({"income": "income", "debt-ratio": "debt", "rate": "4.79%", "funding": 0.0294, "cap": 25_000}),
    );
    options["holdout-last"] = json!(0.2);

    let annuity = |yearly: f64| {
        yearly / 12.0 * (1.0 + yearly / 12.0).powi(24) / ((1.0 + yearly / 12.0).powi(24) - 1.0)
    };
    let line = |&(income, debt, _): &(f64, f64, u8)| {
        (3.0 * income).min(25_000.0).min(income * (1.0 - debt) / annuity(0.0479))
    };
    let (margin, mean) =
        (annuity(0.0479) / annuity(0.0294) - 1.0, loans[..4].iter().map(line).sum::<f64>() / 4.0);
    let fp = |loan| (margin * line(loan) - 0.75 * margin * mean + 0.75 * 0.25 * mean).max(0.0);
    let costs =
        |loan @ &(.., y): &'_ (f64, f64, u8)| (f64::from(y) * 0.75 * line(loan), f64::from(1 - y));
    let approving = loans[..4].iter().map(|loan| costs(loan).0).collect();
    let declining = loans[..4].iter().map(|loan| costs(loan).1 * fp(loan)).collect();
    assert_close(&load(&text, options.clone()), &[approving, declining], 1e-6);

    let advice = "--where 'income > 0 and 0 <= debt < 1'";
    refused(text + "100,1.5,0\nNA,0.1,0\n0,0,1\n", options, &["3 rows", "line 7", advice]);
    let known = load(
        "loan,y\n1000,1\n3000,0\n",
        credit(json!({"amount": "loan", "rate": 0, "funding": 0})),
    );
    assert_close(&known, &[vec![750.0, 0.0], vec![0.0, 750.0]], 1e-9);
}

/// Works a cost out from a loan's size and the label.
type Cost = fn(f64, bool) -> f64;

fn per_row(rows: usize, cost: Cost, more: Value) -> Result<Dataset> {
    let mut rng = fastrand::Rng::with_seed(7);
    let row = |_| {
        let normal = (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0;
        let y = rng.f64() < 1.0 / (1.0 + (1.5 - 1.5 * normal).exp());
        format!("{},{},{}", normal.exp(), cost(normal.exp(), y), u8::from(y))
    };
    let mut options = labelled(more);
    options["cost-fn"] = json!("c");
    let purpose = Purpose { decide: Decide::PerRow, ..Purpose::default() };
    try_load(Source::Bytes(table("size,c,y", rows, row).as_bytes()), options, purpose)
}

#[test]
fn per_row_refuses_a_cost_that_gives_the_label_away() {
    let zeroed = |size, y| if y { size } else { 0.0 };
    let halved = |size, y| if y { size } else { size / 2.0 };
    let floored = |size: f64, y| size.max(1.0) / if y { 1.0 } else { 2.0 };
    let cases: [(usize, Cost, Value); 4] = [
        (20, zeroed, json!({})),
        (3000, zeroed, json!({"ignore": "size"})),
        (3000, halved, json!({})),
        (3000, floored, json!({"ignore": "size"})),
    ];
    for (rows, cost, options) in cases {
        assert_mentions(
            &per_row(rows, cost, options).unwrap_err().to_string(),
            &["--cost-fn", "--known c"],
        );
        assert!(per_row(rows, cost, json!({"known": "c"})).is_ok());
    }
}

#[test]
fn per_row_takes_a_cost_that_only_goes_along_with_the_label() {
    for rows in [20, 100, 500, 20_000] {
        for cost in [|size, _| 0.75 * size, |size: f64, _| size.clamp(0.5, 2.0)] {
            let stakes = per_row(rows, cost, json!({})).unwrap().rows.stakes.unwrap();
            assert_eq!(stakes.false_positive, vec![1.0; rows]);
        }
    }
}
