//! `show`, `export` and `report`, as far as they need no other program. `.ci/views` runs the rest.

use pairtree_tests::{Sandbox, assert_mentions, sandbox};
use serde_json::Value;

const COSTS: &str = "--label y --cost-fp 1 --cost-fn 100";

/// Most rows at `x = 1` are negative, yet action 1 is far the cheaper there.
fn rare_and_dear() -> Sandbox {
    let sandbox = sandbox!();
    let rows = ["0,0\n".repeat(10), "1,1\n".repeat(2), "1,0\n".repeat(8)].concat();
    sandbox.write("rows.csv", format!("x,y\n{rows}"));
    sandbox.ok(&format!("train rows.csv -o model {COSTS} --actions wait,act"));
    sandbox
}

/// A table with blanks in a number and in a level, and a model trained on it.
fn mixed(options: &str) -> Sandbox {
    let mut rng = fastrand::Rng::with_seed(8);
    let row = |_| {
        let (x, job) = (rng.i32(-50..50), rng.usize(..5));
        let y = u8::from(x + [30, -30, 0, 20, -10][job] + rng.i32(-20..20) > 0);
        let x = if rng.u8(..10) == 0 { String::new() } else { (f64::from(x) / 10.0).to_string() };
        format!("{x},{},{y}\n", ["admin", "nurse", "chef", "clerk", ""][job])
    };
    let sandbox = sandbox!();
    sandbox.write("rows.csv", format!("x,job,y\n{}", (0..1500).map(row).collect::<String>()));
    sandbox.ok(&format!("train rows.csv -o model --label y --cost-fp 2 --cost-fn 3 {options}"));
    sandbox
}

/// The leaf of a JSON tree that a row reaches, found as the documentation says.
fn leaf_of<'a>(tree: &'a Value, x: &str, job: &str) -> &'a Value {
    let mut node = &tree["nodes"][0];
    while let Some(feature) = node["feature"].as_str() {
        let cell = if feature == "x" { x } else { job };
        let passes = match (cell, node["at_most"].as_f64()) {
            ("", _) => node["blank"] == "left",
            (_, Some(threshold)) => cell.parse::<f32>().unwrap() <= threshold as f32,
            _ => node["one_of"].as_array().unwrap().contains(&cell.into()),
        };
        let next = node[if passes { "left" } else { "right" }].as_u64().unwrap();
        node = &tree["nodes"][next as usize];
    }
    node
}

#[test]
fn every_view_gives_the_cheaper_action_and_not_the_commoner_label() {
    let sandbox = rare_and_dear();
    let rule = "Leaf 2: 10 rows (50.0%), 20.0% positive\n  if   x > 0\n  \
                then act: costs 8.00, saves 192.00 over wait\n";
    assert_mentions(&sandbox.ok("show model").replace(" (or blank)", ""), &[rule]);
    assert_mentions(&sandbox.ok("export model --format dot"), &["Leaf 1: wait", "Leaf 2: act"]);
    let page = sandbox.ok("report model rows.csv -o -");
    assert_mentions(&page, &["<b>act</b><small>leaf 2</small>", "saves 192.00 over wait"]);
    let model = sandbox.json("show model --json");
    assert_eq!(leaf_of(&model["trees"][0], "1", "")["action"], "act");
}

#[test]
fn the_json_is_enough_to_decide_as_predict_does() {
    for options in ["", "--learner forest --trees 5", "--learner boost --trees 20"] {
        let sandbox = mixed(options);
        let rows = sandbox.text("rows.csv") + "0.3,pilot,0\n";
        sandbox.write("new.csv", &rows);
        let model = sandbox.json("export model --format json");
        let predicted = sandbox.ok("predict model new.csv --leaf");
        assert_eq!(predicted.lines().count(), rows.lines().count());
        for (row, line) in rows.lines().zip(predicted.lines()).skip(1) {
            let cells: Vec<&str> = row.split(',').collect();
            let trees = model["trees"].as_array().unwrap().iter();
            let leaves: Vec<_> = trees.map(|tree| leaf_of(tree, cells[0], cells[1])).collect();
            let points = leaves.iter().map(|leaf| &leaf["score"]).chain([&model["score"]["bias"]]);
            let score: i64 = points.map(|points| points.as_i64().unwrap()).sum();
            let numbers: Vec<_> = leaves.iter().map(|leaf| leaf["leaf"].to_string()).collect();
            assert_eq!(line, format!("{},{}", u8::from(score > 0), numbers.join(" ")), "{row}");
        }
    }
}

#[test]
fn an_ensemble_is_shown_by_its_strongest_rules_or_in_full() {
    let sandbox = mixed("--learner boost --trees 20");
    let short = sandbox.ok("show model");
    assert_mentions(&short, &["20 boosted trees", "Rule 1:", "log-odds towards action"]);
    let leaves = sandbox.ok("show model --full").matches(" points\n").count();
    assert_eq!(sandbox.json("show model --json")["leaves"], leaves);
}

#[test]
fn the_printed_config_trains_the_same_model() {
    let sandbox = mixed("--max-depth 3 --where 'x < 4' --seed 5");
    sandbox.write("job.toml", sandbox.ok("show model --config"));
    sandbox.ok("train rows.csv -o again --config job.toml");
    assert_eq!(sandbox.bytes("again"), sandbox.bytes("model"));
}

#[test]
fn a_model_of_one_leaf_has_every_view() {
    let sandbox = sandbox!();
    sandbox.write("rows.csv", "x,y\n1,1\n");
    sandbox.ok(&format!("train rows.csv -o model {COSTS}"));
    assert_mentions(&sandbox.ok("show model"), &["always action 1"]);
    assert_eq!(sandbox.ok("export model --format sql"), "'1'\n");
    assert_mentions(&sandbox.ok("export model --format dot"), &["Leaf 1: action 1"]);
    assert_mentions(&sandbox.ok("report model rows.csv -o -"), &["reads no feature"]);
}

#[test]
fn the_report_says_which_rows_it_measured() {
    let sandbox = mixed("--holdout 0.2");
    let page = |words: &str| sandbox.ok(&format!("report model {words} -o -"));
    assert_mentions(&page("rows.csv"), &["trained on 1,200 of these rows", "SHA-256"]);
    let held_out = page("rows.csv --holdout");
    assert_mentions(&held_out, &["held-out rows of rows.csv", "of 300 rows", "Profit against"]);
    assert!(!held_out.contains("of these rows"));

    sandbox.write("later.csv", format!("job,x\n{}", "pilot,4\n".repeat(300)));
    let unlabelled = page("later.csv");
    assert_mentions(&unlabelled, &["large shift", "no money to count"]);
    assert!(!unlabelled.contains("Profit against"));
}

#[test]
fn the_report_is_in_a_validators_order_and_shows_a_loss_as_one() {
    let sandbox = mixed("--holdout 0.2 --actions approve,decline --increasing x");
    let page = sandbox.ok("report model rows.csv --holdout --by job --current 'x > 4' -o -");
    let order = "Saved against today|Result|Rules|Discrimination|Calibration|Cut-offs|Groups|Stability|\
                 Constraints and data|Tuning and size";
    let body = page.split_once("<main>").unwrap().1;
    let places =
        Vec::from_iter(order.split('|').map(|it| body.find(&format!(">{it}</")).expect(it)));
    assert!(places.is_sorted() && !body.contains("class=\"loss\""), "{places:?}");
    assert_mentions(body, &["Bad rate among approved", "<dt>increasing</dt><dd>x</dd>"]);

    sandbox.write("later.csv", sandbox.text("rows.csv").replace(",1\n", ",0\n"));
    let page = sandbox.ok("report model later.csv -o -");
    assert_mentions(
        &page,
        &["class=\"loss\"><dt>Loss against always approve", "the bad rate went from"],
    );
}

#[test]
fn sql_is_an_expression_a_select_or_a_view() {
    let sandbox = rare_and_dear();
    let sql = |options: &str| sandbox.ok(&format!("export model --format sql {options}"));
    assert_mentions(&sql("--dialect mysql"), &["`x`"]);
    assert_mentions(&sql("--table t --keep id --score --leaf"), &["FROM t", "AS score", "AS leaf"]);
    assert!(sql("--table t --view decided").starts_with("CREATE VIEW decided AS"));
    let refusal = |options: &str| sandbox.fails(&format!("export model --format sql {options}"), 2);
    assert_mentions(&refusal("--score --leaf"), &["--table"]);
    assert_mentions(&refusal("--view decided"), &["--table"]);
}

#[test]
fn options_of_another_format_and_outputs_that_are_inputs_are_refused() {
    let sandbox = rare_and_dear();
    let before = [sandbox.bytes("model"), sandbox.bytes("rows.csv")];
    let refusal = |line| sandbox.fails(line, 2);
    assert_mentions(&refusal("export model --format sql --actions-only"), &["--format blob"]);
    assert_mentions(&refusal("export model --format json --score"), &["--format sql"]);
    assert_mentions(&refusal("export model --format blob -o model"), &["model"]);
    assert_mentions(&refusal("report model rows.csv -o rows.csv"), &["rows.csv"]);
    assert_eq!([sandbox.bytes("model"), sandbox.bytes("rows.csv")], before);
}
