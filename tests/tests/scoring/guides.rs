//! Runs the guides as a reader would: every `sh` block, in order, from a clone's root.

use std::os::unix::fs::symlink;
use std::process::Command;

use pairtree_tests::{Sandbox, assert_mentions, repository, sandbox};
use pairtree_train::Model;

use super::customers::{Record, number, records};
use super::synthetic_campaign::true_gain;

fn follow(guide: &str) -> Sandbox {
    let sandbox = sandbox!();
    symlink(repository("fixtures"), sandbox.path("fixtures")).unwrap();
    let page = std::fs::read_to_string(repository(guide)).unwrap();
    let blocks = page.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let script = format!("pairtree() {{ \"$0\" \"$@\"; }}\n{}", blocks.collect::<String>());
    let mut shell = Command::new("sh");
    shell.args(["-exc", &script]).arg(sandbox.command("").get_program());
    let output = shell.current_dir(sandbox.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    sandbox
}

fn assert_kept_out(sandbox: &Sandbox, model: &str, columns: &[&str]) {
    for feature in &Model::load(sandbox.path(model)).unwrap().schema().features {
        assert!(!columns.contains(&feature.name.as_str()), "{model} has {}", feature.name);
    }
}

#[test]
fn the_credit_guide_ends_with_worded_decisions_blind_to_sex_and_marital_status() {
    let sandbox = follow("docs/credit-guide.md");
    for model in ["tree.pairtree", "card.pairtree", "loans.pairtree"] {
        assert_kept_out(&sandbox, model, &["sex", "marital_status", "year", "application"]);
    }
    let data = "loans.pairtree fixtures/synthetic-loans.csv.gz";
    let held_out = sandbox.json(&format!("evaluate {data} --holdout --json"));
    assert!(held_out["savings_interval"]["low"].as_f64() > Some(0.0));
    let today = "--current 'late_payments >= 2 or utilisation > 0.5'";
    let card = sandbox.json(&format!(
        "evaluate card.pairtree fixtures/synthetic-loans.csv.gz --holdout {today} --json"
    ));
    assert!(card["current"]["saved_interval"]["low"].as_f64() > Some(0.0));
    assert!((0.78..=0.82).contains(&card["action_rates"]["approve"].as_f64().unwrap()));
    assert_eq!(held_out["action_rates"].as_object().unwrap().len(), 3);
    assert_mentions(&sandbox.text("loans.html"), &["Saved against today", "<h2>Points</h2>"]);
    let decisions = records(&sandbox.text("decisions.csv"));
    let declined: Vec<_> = decisions.iter().filter(|row| row["action"] == "decline").collect();
    assert!(!declined.is_empty());
    let wording = sandbox.text("wording.csv");
    for row in declined {
        let mut reasons = (1..=4).map(|rank| &row[&format!("reason_{rank}")]);
        let is_worded =
            |reason: &String| reason.is_empty() || wording.contains(&format!(",{reason}\n"));
        assert!(!row["reason_1"].is_empty() && reasons.all(is_worded), "{row:?}");
    }
    let open = sandbox.json(&format!("evaluate {data} --where 'year == 2025' --json"));
    assert_eq!(open["drift"]["features"][0]["verdict"], "large");
    assert_mentions(&sandbox.text("loans.sql"), &["CASE"]);
}

#[test]
fn the_marketing_guides_offers_gain_and_its_calls_beat_the_largest_balances() {
    let sandbox = follow("docs/marketing-guide.md");
    assert_kept_out(&sandbox, "offers.pairtree", &["arm", "opened", "spend"]);
    let offers = records(&sandbox.text("offers.csv"));
    let given = |arm: &str| offers.iter().filter(|row| row["action"] == arm).count();
    assert!((1..=1500).contains(&given("voucher")));
    assert!((13_000..=14_000).contains(&(given("letter") + 3 * given("voucher"))));
    let data = "fixtures/synthetic-campaign.csv.gz";
    let rows =
        records(&sandbox.ok(&format!(
            "predict offers.pairtree {data} --keep months_since_order,orders,channel"
        )));
    let gain = |row: &Record, arm: &str| {
        true_gain(number(row, "months_since_order"), number(row, "orders"), &row["channel"], arm)
    };
    let found: f64 = rows.iter().map(|row| gain(row, &row["action"])).sum();
    let best: f64 =
        rows.iter().map(|row| gain(row, "letter").max(gain(row, "voucher")).max(0.0)).sum();
    assert!(found > 0.9 * best, "{found} against {best}");
    let leaky = sandbox
        .fails(&format!("train {data} --config offers.toml --ignore customer -o x.pairtree"), 1);
    assert_mentions(&leaky, &["predicted from \"opened\","]);

    assert_kept_out(
        &sandbox,
        "calls.pairtree",
        &["duration", "contact", "day", "month", "campaign"],
    );
    let data = "fixtures/bank-marketing-raw.csv.gz --where 'balance > 0' --top 2000";
    let held_out =
        sandbox.json(&format!("compare balance.pairtree calls.pairtree {data} --holdout --json"));
    assert!(
        held_out["old"]["cap"]["chosen"] == 2000.0 && held_out["new"]["cap"]["chosen"] == 2000.0
    );
    assert!(held_out["saved"].as_f64() > Some(0.0));

    // The same on the whole file, with the rival and the money worked out here.
    let mut rows = records(&sandbox.ok(&format!("predict calls.pairtree {data} --keep balance,y")));
    let earned = |row: &Record| {
        (number(row, "balance") * 0.25 * 0.0246).max(1.0) * f64::from(row["y"] == "yes") - 1.0
    };
    let by_model: f64 = rows.iter().filter(|row| row["action"] == "call").map(earned).sum();
    rows.sort_by_cached_key(|row| -number(row, "balance") as i64);
    let by_balance: f64 = rows[..2000].iter().map(earned).sum();
    assert!(by_model > by_balance, "{by_model} against {by_balance}");
}
