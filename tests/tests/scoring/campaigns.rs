//! Campaigns, on generated rows whose effects are known.

use fastrand::Rng;
use pairtree_tests::{Sandbox, assert_mentions, sandbox};

use super::customers::{Record, number, records};

const CAMPAIGN: &str = "--treatment arm --control none --outcome spend --treatment-cost mail=1 --treatment-cost call=3";
const ARMS: [&str; 3] = ["none", "mail", "call"];

/// What an arm adds to the spend: mail works on the young, and a call on the old.
fn lift(arm: &str, age: f64) -> f64 {
    match arm {
        "mail" if age < 40.0 => 4.0,
        "call" if age > 60.0 => 8.0,
        _ => 0.0,
    }
}

fn cost(arm: &str) -> f64 {
    [0.0, 1.0, 3.0][ARMS.iter().position(|it| *it == arm).unwrap()]
}

/// `chances` gives each arm's chance at an age. Older customers spend more in every arm.
fn table(
    seed: u64,
    rows: usize,
    chances: fn(f64) -> [f64; 3],
    lift: fn(&str, f64) -> f64,
) -> String {
    let mut rng = Rng::with_seed(seed);
    let row = |_| {
        let (age, draw) = (f64::from(rng.u8(20..80)), rng.f64());
        let chances = chances(age);
        let arm = usize::from(draw >= chances[0]) + usize::from(draw >= chances[0] + chances[1]);
        let spend = age / 4.0 + lift(ARMS[arm], age) + 8.0 * rng.f64();
        format!("{age},{},{},{},{spend:.2}\n", rng.u8(..50), ARMS[arm], chances[arm])
    };
    "age,visits,arm,chance,spend\n".to_owned() + &(0..rows).map(row).collect::<String>()
}

fn even(_: f64) -> [f64; 3] {
    [0.2, 0.5, 0.3]
}

fn by_age(age: f64) -> [f64; 3] {
    if age < 50.0 { [0.6, 0.2, 0.2] } else { [0.2, 0.3, 0.5] }
}

fn trained(options: &str) -> Sandbox {
    let sandbox = sandbox!();
    sandbox.write("past.csv", table(1, 3000, even, lift));
    sandbox.write("next.csv", table(2, 6000, |_| [0.6, 0.2, 0.2], lift));
    sandbox.ok(&format!("train past.csv -o m.pairtree {CAMPAIGN} --ignore chance {options}"));
    sandbox
}

fn decide(sandbox: &Sandbox, options: &str) -> Vec<Record> {
    records(&sandbox.ok(&format!("predict m.pairtree next.csv --keep age {options}")))
}

fn true_gain(rows: &[Record]) -> f64 {
    rows.iter().map(|row| lift(&row["action"], number(row, "age")) - cost(&row["action"])).sum()
}

#[track_caller]
fn assert_covers(interval: &serde_json::Value, truth: f64) {
    assert!(
        interval["low"].as_f64() <= Some(truth) && Some(truth) <= interval["high"].as_f64(),
        "{truth} {interval}"
    );
}

#[test]
fn the_gain_is_found_and_measured_on_a_campaign_with_other_shares() {
    for learner in ["tree", "boost --max-bytes 512"] {
        let sandbox = trained(&format!("--learner {learner}"));
        let truth = true_gain(&decide(&sandbox, ""));
        assert!(truth > 0.9 * 6000.0 * (3.0 * 20.0 + 5.0 * 19.0) / 60.0, "{learner}: {truth}");
        let found = sandbox.json("evaluate m.pairtree next.csv --json");
        assert_covers(&found["gain_interval"], truth);
        assert!(found["saved_interval"]["low"].as_f64() > Some(0.0));
        assert!(found["confusion"].is_null() && found["mistakes"].is_null());
        let peak = found["qini"].as_array().unwrap().iter().map(|it| it["gain"].as_f64().unwrap());
        assert!(peak.fold(0.0, f64::max) >= 0.999 * found["gain"].as_f64().unwrap());
        for page in ["evaluate m.pairtree next.csv --by visits", "report m.pairtree next.csv -o -"]
        {
            let page = sandbox.ok(page);
            assert_mentions(&page, &["Gain", "Best single action"]);
            assert!(
                ["Confusion", "Actual outcome", "Mistakes"].iter().all(|it| !page.contains(it))
            );
        }
        assert_mentions(&sandbox.ok("report m.pairtree next.csv -o -"), &["Qini", "<polyline"]);
    }
}

#[test]
fn an_arms_gain_is_the_difference_of_means_and_the_rules_add_up() {
    let sandbox = trained("");
    let (rows, found) =
        (records(&sandbox.text("next.csv")), sandbox.json("evaluate m.pairtree next.csv --json"));
    let mean = |arm: &str| {
        let spends = Vec::from_iter(
            rows.iter().filter(|row| row["arm"] == arm).map(|row| number(row, "spend")),
        );
        spends.iter().sum::<f64>() / spends.len() as f64 - cost(arm)
    };
    for arm in found["arms"].as_array().unwrap() {
        let gain = 6000.0 * (mean(arm["action"].as_str().unwrap()) - mean("none"));
        assert!((arm["gain"].as_f64().unwrap() - gain).abs() < 1e-6);
    }
    let gain = |rule: &serde_json::Value| {
        let own = rule["effects"].as_array()?.iter().find(|it| it["action"] == rule["action"])?;
        Some(own["effect"].as_f64()? * rule["rows"].as_f64()?)
    };
    let total: f64 = found["rule_effects"].as_array().unwrap().iter().filter_map(gain).sum();
    assert!(total > 0.0 && (total - found["gain"].as_f64().unwrap()).abs() < 1e-6);
}

#[test]
fn a_chance_that_varied_stops_training_until_it_is_given() {
    let sandbox = sandbox!();
    sandbox.write("past.csv", table(3, 3000, by_age, lift));
    sandbox.write("next.csv", table(4, 6000, by_age, lift));
    let train = format!("train past.csv -o m.pairtree {CAMPAIGN}");
    let refusal = sandbox.fails(&format!("{train} --ignore chance"), 1);
    assert_mentions(&refusal, &["predicted from \"age\",", "--propensity"]);
    let summary = sandbox.json(&format!("{train} --propensity chance --json"));
    assert_eq!(summary["features"], serde_json::json!(["age", "visits"]));
    assert_covers(
        &sandbox.json("evaluate m.pairtree next.csv --json")["gain_interval"],
        true_gain(&decide(&sandbox, "")),
    );
    assert_mentions(
        &sandbox.fails(&format!("{train} --propensity chance/100"), 1),
        &["line 2", "0.01"],
    );
    assert_mentions(
        &sandbox.fails(&format!("{train} --propensity 1-chance"), 1),
        &["does not fit"],
    );
}

#[test]
fn with_no_effect_every_row_gets_the_control() {
    let sandbox = sandbox!();
    let keeps_control = |&seed: &u64| {
        sandbox.write("next.csv", table(seed, 600, even, |_, _| 0.0));
        let learner = ["tree", "boost --max-bytes 256"][seed as usize % 2];
        sandbox.ok(&format!("train next.csv -o m.pairtree --treatment arm --control none --outcome spend --ignore chance --learner {learner}"));
        decide(&sandbox, "").iter().all(|row| row["action"] == "none")
    };
    assert!((0..10).filter(keeps_control).count() >= 8);
}

#[test]
fn a_budget_goes_to_the_treatments_that_gain_most_for_their_cost() {
    let sandbox = trained("");
    // Mail gains 3 for each 1 spent, and a call 5 for 3.
    let rows = decide(&sandbox, "--budget 3500");
    let given = |arm: &str| rows.iter().filter(|row| row["action"] == arm).count();
    assert!((3498..=3500).contains(&(given("mail") + 3 * given("call"))));
    assert!(true_gain(&rows) > 0.9 * (3.0 * 2000.0 + 5.0 * 500.0));
    let found = sandbox.json("evaluate m.pairtree next.csv --budget 3500 --json");
    assert_covers(&found["gain_interval"], true_gain(&rows));
    let dear_mail = decide(&sandbox, "--budget 3000 --action-spend mail=10 --action-spend call=3");
    assert!(dear_mail.iter().all(|row| row["action"] != "mail"));
}

#[test]
fn faults_in_a_campaign_come_with_their_remedies() {
    let sandbox = trained("");
    let past = sandbox.text("past.csv");
    for (name, line) in
        [("unknown", "30,1,sms,0.2,5"), ("no-outcome", "30,1,mail,0.5,"), ("no-arm", "30,1,,0.2,5")]
    {
        sandbox.write(&format!("{name}.csv"), format!("{past}{line}\n"));
    }
    let train = |file: &str, options: &str| {
        format!("train {file}.csv -o x.pairtree --ignore chance {options}")
    };
    for (line, status, parts) in [
        (
            train("past", &format!("{CAMPAIGN} --treatment-cost sms=1")),
            1,
            &["\"sms\" has no rows", "\"call\", \"mail\", \"none\""][..],
        ),
        (
            train("past", "--treatment arm --control nobody --outcome spend"),
            1,
            &["no rows", "--control"],
        ),
        (
            train("past", "--treatment arm --control none --outcome spend --treatment-cost mail=1"),
            2,
            &["\"call\" has no cost", "--treatment-cost"],
        ),
        (train("past", "--treatment arm --outcome spend"), 2, &["--control"]),
        (
            train("past", &format!("{CAMPAIGN} --known spend --features age,spend")),
            2,
            &["--outcome reads it"],
        ),
        (train("unknown", CAMPAIGN), 1, &["\"sms\" has only 1 row", "--where"]),
        (train("no-outcome", CAMPAIGN), 1, &["line 3002", "if(blank(spend), 0, spend)"]),
        (train("no-arm", CAMPAIGN), 1, &["line 3002", "not blank(arm)"]),
        (
            "evaluate m.pairtree unknown.csv".into(),
            1,
            &["line 3002", "\"sms\" is not one of the arms", "--where"],
        ),
        (
            "evaluate m.pairtree past.csv --where 'arm != \"call\"'".into(),
            1,
            &["the arm \"call\"", "every arm"],
        ),
    ] {
        assert_mentions(&sandbox.fails(&line, status), parts);
    }
}
