use pairtree_tests::assert_mentions;

use super::customers::*;

/// The lowest worth among the rows that get `action`, and the highest among the others.
fn margin(rows: &[Record], action: &str, worth: impl Fn(&Record) -> f64) -> (f64, f64) {
    let (chosen, others): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row["action"] == action);
    let lowest = chosen.into_iter().map(&worth).fold(f64::INFINITY, f64::min);
    (lowest, others.into_iter().map(worth).fold(f64::NEG_INFINITY, f64::max))
}

fn count(rows: &[Record], action: &str) -> usize {
    rows.iter().filter(|row| row["action"] == action).count()
}

#[test]
fn top_takes_the_greatest_gains_and_evaluate_counts_the_same_rows() {
    let new = customers(2000, 20);
    let office = office(&new);
    for model in kinds() {
        let rows = records(&office.ok(&format!("predict {model} new.csv --score --top 150")));
        assert_eq!(count(&rows, "call"), 150);
        let (lowest, highest) = margin(&rows, "call", |row| number(row, "score"));
        assert!(lowest >= highest && lowest > 0.0);

        let found = office.json(&format!("evaluate {model} new.csv --top 150 --json"));
        let nobody: f64 = new.iter().map(|customer| customer.cost("skip")).sum();
        let everybody: f64 = new.iter().map(Customer::earned_by_a_call).sum();
        let free = records(&office.ok(&format!("predict {model} new.csv")));
        assert_close(&found["cost"], cost(&new, &rows));
        assert_close(&found["cap"]["earned"], nobody - cost(&new, &rows));
        assert_close(&found["cap"]["uncapped"], nobody - cost(&new, &free));
        assert_close(&found["cap"]["at_random"], everybody * 150.0 / 2000.0);
        assert_close(&found["cap"]["wanted"], count(&free, "call") as f64);
    }
}

#[test]
fn a_loose_cap_changes_nothing_and_a_cap_of_zero_allows_nothing() {
    let office = office(&customers(500, 21));
    for model in kinds() {
        let predict = |cap: &str| office.ok(&format!("predict {model} new.csv {cap}"));
        assert_eq!(predict("--top 500"), predict(""));
        assert_eq!(predict("--top 500 --act skip"), predict(""));
        assert_eq!(count(&records(&predict("--top 0")), "call"), 0);
    }
    assert_mentions(&office.notices("predict tree new.csv --top 500"), &["not reached"]);
}

#[test]
fn the_other_action_can_be_the_rationed_one() {
    let office = office(&customers(500, 22));
    let rows = records(&office.ok("predict boost new.csv --score --top 30 --act skip"));
    assert_eq!(count(&rows, "skip"), 30);
    let (lowest, highest) = margin(&rows, "skip", |row| -number(row, "score"));
    assert!(lowest >= highest);
}

#[test]
fn a_budget_buys_the_most_gain_for_the_money() {
    let office = office(&customers(1000, 23));
    let budget = "boost-per-row new.csv --budget 300 --spend '1 + visits / 4'";
    let rows = records(&office.ok(&format!("predict {budget} --score --keep visits")));
    let spend = |row: &Record| 1.0 + number(row, "visits") / 4.0;
    let (called, skipped): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row["action"] == "call");
    let spent: f64 = called.iter().map(|row| spend(row)).sum();
    assert!(spent <= 300.0);
    let gaining = skipped.iter().filter(|row| number(row, "score") > 0.0);
    assert!(gaining.clone().all(|row| spend(row) > 300.0 - spent));
    // Only rows that fill the last gap, under the largest spend, are worse than one left out.
    let worth = |row: &&Record| number(row, "score") / spend(row);
    let best_left_out = gaining.map(worth).fold(0.0, f64::max);
    let fillers = called.iter().filter(|row| worth(row) < best_left_out * (1.0 - 1e-6));
    assert!(fillers.map(|row| spend(row)).sum::<f64>() < 5.75);
    assert_close(&office.json(&format!("evaluate {budget} --json"))["cap"]["spent"], spent);
}

#[test]
fn a_tie_is_drawn_by_the_seed_and_reported() {
    let keen = Customer { visits: 19.0, age: None, job: "student", value: 9.0, bought: true };
    let office = office(&vec![keen; 500]);
    let line = "predict tree new.csv --top 100";
    let rows = records(&office.ok(line));
    assert_eq!(count(&rows, "call"), 100);
    assert!((30..70).contains(&count(&rows[..250], "call")));
    assert_eq!(rows, records(&office.ok(line)));
    assert_ne!(rows, records(&office.ok(&format!("{line} --seed 1"))));
    assert_mentions(&office.notices(line), &["500 rows tie"]);
}

#[test]
fn a_cap_counts_rows_by_their_weight() {
    let new = customers(400, 24);
    let office = office(&new);
    let weighted = |at, line: &str| format!("{line},{}", if at == 0 { "n" } else { "4" });
    office.write("grouped.csv", edited(&unlabelled(&table(&new)), weighted));
    let rows = records(&office.ok("predict boost grouped.csv --weight n --top 100"));
    assert_eq!(count(&rows, "call"), 25);
}

#[test]
fn a_cap_that_makes_no_sense_is_refused() {
    let office = office(&customers(5, 25));
    for (cap, status, part) in [
        ("--top 5 --budget 9 --spend 1", 2, "not both"),
        ("--budget 9", 2, "needs --spend"),
        ("--spend 1", 2, "needs --budget"),
        ("--budget -1 --spend 1", 2, "0 or more"),
        ("--budget NaN --spend 1", 2, "finite"),
        ("--top -1", 2, "--top"),
        ("--top 5 --act phone", 2, "skip, call"),
        ("--budget 9 --spend -value", 1, "line 2"),
    ] {
        assert_mentions(&office.fails(&format!("predict tree new.csv {cap}"), status), &[part]);
    }
}
