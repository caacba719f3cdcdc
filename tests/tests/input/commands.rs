//! What a model remembers of its table, as the commands show it.

use std::io::Write;
use std::process::Stdio;

use pairtree_tests::{Sandbox, sandbox};

use super::*;

const ONE_TREE: &str = "--criterion pair --max-prob 1 --min-samples 2";

/// Trains `m`, which says yes to a chef, and to anyone whose rate is blank or high.
fn trained() -> Sandbox {
    let sandbox = sandbox!();
    let row = |i: usize| {
        let (rate, job) = (["0.5", "1", "2", "-1"][i % 4], ["admin", "tech", "chef"][i % 3]);
        format!("{rate},{job},{}", if i % 4 > 1 || job == "chef" { "yes" } else { "no" })
    };
    sandbox.write("train.csv", table("rate,job,y", 240, row));
    sandbox.ok("train train.csv -o m --label y --cost-fp 1 --cost-fn 1 --missing rate=-1 --criterion gini --min-samples 2");
    sandbox
}

#[test]
fn a_scoring_file_may_be_laid_out_in_any_other_way() {
    let sandbox = trained();
    let files = [
        "rate,job\n0.75,tech\n2.25,admin\n0.5,chef\n-1,admin\n",
        "Export\r\n\r\nNote;JOB;Rate\r\nx;Tech;0,75\r\n\"a;b\";admin;2,25\r\n;CHEF ;0,5\r\n;admin;-1,0\r\n",
    ];
    for file in files {
        sandbox.write("new.csv", file);
        assert_eq!(sandbox.ok("predict m new.csv"), "action\nno\nyes\nyes\nyes\n");
    }
    sandbox.write("one.csv", "rate;job\n1,000;tech\n");
    assert_mentions(&sandbox.fails("predict m one.csv", 1), &["one.csv: line 2", "--decimal"]);
    assert_eq!(sandbox.ok("predict m one.csv --decimal comma"), "action\nno\n");
    sandbox.write("short.csv", "rates,job\n1,tech\n");
    assert_mentions(
        &sandbox.fails("predict m short.csv", 1),
        &["\"rate\"", "did you mean \"rates\""],
    );
}

#[test]
fn an_error_names_the_file_at_fault_once() {
    let sandbox = trained();
    sandbox.write("bad.csv", "rate,job,y\n1,tech\n");
    sandbox.write("prices.csv", "test,cost\nrate,-1\n");
    for command in ["train -o n --label y --cost-fp 1", "evaluate m", "diagnose --label y"] {
        let message = |rest: &str| sandbox.fails(&format!("{command} {rest}"), 1);
        assert_mentions(&message("bad.csv"), &["error: bad.csv: line 2"]);
        assert_mentions(
            &message("train.csv --test-costs prices.csv"),
            &["error: prices.csv: line 2"],
        );
    }
}

#[test]
fn outcomes_come_from_the_model_unless_options_change_them() {
    let sandbox = trained();
    sandbox.write("new.csv", "rate,job,y,seen\n2,tech,0,no\n1,tech,1,no\n1,tech,,no\n");
    let cost = |options: &str| {
        sandbox.json(&format!("evaluate m new.csv --json {options}"))["cost"].as_f64()
    };
    assert_eq!(cost(""), Some(2.0));
    assert_eq!(cost("--cost-fp 10"), Some(11.0));
    assert_eq!(cost("--label seen"), Some(1.0));
    assert_eq!(cost("--cost0 rate --cost1 100 --weight rate"), Some(201.0));
    assert_eq!(cost("--positive 0"), Some(0.0));
    assert_mentions(&sandbox.fails("evaluate m new.csv --positive yse", 1), &["\"yse\""]);
    sandbox.write("odd.csv", "rate,job,y\n2,tech,maybe\n");
    assert_mentions(&sandbox.fails("evaluate m odd.csv", 1), &["line 2", "\"maybe\""]);
}

#[test]
fn a_preset_scores_with_the_estimates_of_training() {
    let sandbox = sandbox!();
    sandbox.write("train.csv", "loan,y\n1000,1\n1000,0\n4000,0\n2000,0\n");
    let preset =
        "--costs credit --cost-param amount=loan --cost-param rate=0 --cost-param funding=0";
    sandbox.ok(&format!("train train.csv -o m --label y {preset} {ONE_TREE}"));
    // Declining both costs one false positive: 0.75 x a default rate of 0.25 x a mean line of 2,000.
    sandbox.write("new.csv", "loan,y\n9000,1\n9000,0\n");
    assert_eq!(sandbox.json("evaluate m new.csv --json")["baseline_cost"], 375.0);
    sandbox.write("bad.csv", table("loan,y", 200_000, |i| format!("{},0", i % 2)));
    assert_mentions(
        &sandbox.fails("evaluate m bad.csv", 1),
        &["100,000 rows", "--where 'loan > 0'"],
    );
}

#[test]
fn a_pipe_is_read_even_when_that_takes_two_passes() {
    let sandbox = sandbox!();
    let text = table("x,y", 100_000, |i| {
        format!("{},{}", if i < 99_000 { "1" } else { "many" }, i / 99_000)
    });
    let mut command = sandbox
        .command(&format!("train - -o m --label y --cost-fp 1 --cost-fn 1 --json {ONE_TREE}"));
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let summary: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(summary["rows"], 100_000);
}

#[test]
fn a_pinned_schema_keeps_columns_codes_and_actions() {
    let sandbox = trained();
    sandbox.write(
        "later.csv",
        table("extra,job,rate,y", 40, |i| {
            format!("{},{},1,{}", i % 7, ["pilot", "chef"][i % 2], i % 2)
        }),
    );
    let notices = sandbox.notices(&format!("train later.csv -o n --schema m {ONE_TREE}"));
    assert_mentions(&notices, &["\"job\"", "20 rows", "unseen"]);
    let schema = |name| pairtree_train::Model::load(sandbox.path(name)).unwrap().schema().clone();
    assert_eq!(schema("n"), schema("m"));
    assert_mentions(&sandbox.fails("train later.csv -o n --schema m --positive 0", 2), &["swap"]);
    assert_mentions(
        &sandbox.fails("train later.csv -o n --schema m --ignore job", 2),
        &["\"job\""],
    );
}

#[test]
fn a_price_file_prices_each_feature() {
    let sandbox = sandbox!();
    let priced = |prices: &str| {
        sandbox.write("prices.csv", prices);
        let options = labelled(json!({"test-costs": sandbox.path("prices.csv")}));
        try_load(Source::Bytes(b"a,b,c,fee,y\n1,2,3,4,0\n2,3,4,5,1\n"), options, Purpose::default())
    };
    let data = priced("note;Test;Cost\nx;A;1,50 €\n;c;fee\n").unwrap();
    assert_eq!(
        format!("{:?}", data.rows.prices.unwrap()),
        "[Flat(1.5), Flat(0.0), PerRow([4.0, 5.0])]"
    );
    for (prices, part) in
        [("d,1", "\"d\""), ("a,-1", "from 0"), ("a,", "missing"), ("b,1\nb,2", "twice")]
    {
        assert_mentions(
            &priced(&format!("test,cost\n{prices}\n")).unwrap_err().to_string(),
            &["prices.csv: line", part],
        );
    }
}
