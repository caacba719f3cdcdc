//! A model against today's decisions.

use pairtree_tests::assert_mentions;

use super::customers::*;

fn today(customer: &Customer) -> &'static str {
    if customer.visits > 12.0 { "call" } else { "skip" }
}

#[test]
fn a_column_or_a_condition_gives_todays_cost_and_the_swap_set() {
    let new = customers(1200, 70);
    let office = office(&new);
    let with_today = |at: usize, line: &str| match at.checked_sub(1).map(|row| today(&new[row])) {
        Some(action) => format!("{line},{},{}", action.to_uppercase(), action == "call"),
        None => format!("{line},done today,called"),
    };
    office.write("new.csv", edited(&table(&new), with_today));
    let rows = records(&office.ok("predict boost-per-row new.csv"));
    let before: f64 = new.iter().map(|it| it.cost(today(it))).sum();
    for given in ["'done today'", "called", "'visits > 12'"] {
        let line = format!("evaluate boost-per-row new.csv --current {given}");
        let found = &office.json(&format!("{line} --json"))["current"];
        assert_close(&found["cost"], before);
        assert_close(&found["saved"], before - cost(&new, &rows));
        let [low, high] = ["low", "high"].map(|end| found["saved_interval"][end].as_f64());
        assert!(Some(0.0) < low && low < found["saved"].as_f64() && found["saved"].as_f64() < high);
        assert_eq!(found["changes"].as_array().unwrap().len(), 2);
        for change in found["changes"].as_array().unwrap() {
            let pairs = new.iter().zip(&rows);
            let alike = pairs
                .filter(|(it, row)| change["from"] == today(it) && change["to"] == row["action"]);
            let bought = alike.clone().filter(|(it, _)| it.bought).count() as f64;
            assert_close(&change["positive_rate"], bought / alike.count() as f64);
        }
        assert_mentions(&office.ok(&line), &["Against today", "skip to call"]);
    }
    assert_mentions(
        &office.fails("evaluate tree new.csv --current job", 1),
        &["line 2", "skip, call"],
    );
    assert_mentions(
        &office.fails("evaluate tree new.csv --current 'value * 2'", 2),
        &["condition"],
    );
    assert_mentions(&office.fails("compare tree boost new.csv --current called", 2), &["evaluate"]);
}

#[test]
fn a_loss_is_called_one_and_names_what_moved() {
    let mut new = customers(900, 71);
    new.iter_mut().enumerate().for_each(|(at, it)| it.bought &= at % 8 == 0);
    let text = office(&new).ok("evaluate tree new.csv");
    assert_mentions(&text, &["Lost ", "What moved", "the positive rate went from"]);
}
