use pairtree_tests::{assert_mentions, sandbox};
use pairtree_train::progress::Silent;
use pairtree_train::table::Source;
use pairtree_train::{Model, score};

use super::customers::*;

#[test]
fn money_and_confusion_are_those_of_the_predicted_actions() {
    let new = customers(1500, 30);
    let office = office(&new);
    let constant = |action| new.iter().map(|customer| customer.cost(action)).sum::<f64>();
    let baseline = constant("skip").min(constant("call"));
    for model in kinds() {
        let rows = records(&office.ok(&format!("predict {model} new.csv --keep bought")));
        let found = office.json(&format!("evaluate {model} new.csv --json"));
        let savings = 1.0 - cost(&new, &rows) / baseline;
        assert_eq!((&found["rows"], &found["training_rows"]), (&1500.into(), &0.into()));
        assert_close(&found["cost"], cost(&new, &rows));
        assert_close(&found["baseline_cost"], baseline);
        assert_close(&found["savings"], savings);
        let [low, high] =
            ["low", "high"].map(|end| found["savings_interval"][end].as_f64().unwrap());
        assert!(low < savings && savings < high && high - low < 0.15);
        for cell in found["confusion"].as_array().unwrap() {
            let bought = if cell["label"] == "call" { "1" } else { "0" };
            let alike = rows
                .iter()
                .filter(|row| row["bought"] == bought && cell["action"] == row["action"]);
            assert_close(&cell["rows"], alike.count() as f64);
        }
    }
    let text = office.ok("evaluate tree new.csv");
    assert_mentions(&text, &["1,500", "Saved", "95% interval", "Confusion", "PSI"]);
}

#[test]
fn groups_add_up_and_match_as_levels_do() {
    let new = customers(900, 31);
    let office = office(&new);
    let shouted =
        |at: usize, line: &str| if at > 450 { line.replace("cook", " COOK") } else { line.into() };
    office.write("new.csv", edited(&table(&new), shouted));
    let rows = records(&office.ok("predict boost new.csv"));
    let found = office.json("evaluate boost new.csv --by job --json");
    let groups = found["groups"].as_array().unwrap();
    assert_eq!(
        groups.iter().map(|it| &it["name"]).collect::<Vec<_>>(),
        ["admin", "cook", "retired", "student"]
    );
    for group in groups {
        let members = new.iter().cloned().zip(rows.iter().cloned());
        let (members, rows): (Vec<_>, Vec<_>) =
            members.filter(|it| group["name"] == it.0.job).unzip();
        let calls = rows.iter().filter(|row| row["action"] == "call").count();
        assert_close(&group["cost"], cost(&members, &rows));
        assert_close(&group["action_rates"]["call"], calls as f64 / rows.len() as f64);
    }
    assert_close(&found["saved"], groups.iter().map(|it| it["saved"].as_f64().unwrap()).sum());
    assert_mentions(
        &office.ok("evaluate boost new.csv --by age=each"),
        &["By age", "which --json lists"],
    );
    assert_mentions(&office.fails("evaluate boost new.csv --by job,age", 2), &["one column"]);
}

#[test]
fn a_weight_counts_as_repeated_rows() {
    let new = customers(600, 32);
    let copies = |at: usize| 1 + at % 3;
    let repeated = new.iter().enumerate().flat_map(|(at, it)| vec![it.clone(); copies(at + 1)]);
    let office = office(&repeated.collect::<Vec<_>>());
    let weighted = |at, line: &str| {
        format!("{line},{}", if at == 0 { "n".into() } else { copies(at).to_string() })
    };
    office.write("grouped.csv", edited(&table(&new), weighted));
    let expected = office.json("evaluate boost-per-row new.csv --json");
    let found = office.json("evaluate boost-per-row grouped.csv --weight n --json");
    for key in ["/cost", "/baseline_cost", "/mistakes", "/action_rates/call", "/drift/score/psi"] {
        assert_close(found.pointer(key).unwrap(), expected.pointer(key).unwrap().as_f64().unwrap());
    }
}

#[test]
fn other_costs_can_be_given_and_the_baseline_may_be_zero_or_negative() {
    let new = customers(500, 33);
    let office = office(&new);
    let rows = records(&office.ok("predict tree new.csv"));
    let called = new.iter().zip(&rows).filter(|(_, row)| row["action"] == "call");
    let bought: f64 = called.clone().map(|(it, _)| f64::from(it.bought)).sum();
    let calls = called.count() as f64;

    let found = office.json("evaluate tree new.csv --cost0 0 --cost1 '9 - 10 * bought' --json");
    assert_close(&found["cost"], 9.0 * calls - 10.0 * bought);
    assert!(found["baseline_cost"] == 0.0 && found["savings"].is_null());
    assert_mentions(
        &office.ok("evaluate tree new.csv --cost0 0 --cost1 1"),
        &["the baseline is 0"],
    );

    let found = office.json("evaluate tree new.csv --cost0 -1 --cost1 '1 - 5 * bought' --json");
    let cost = calls - 5.0 * bought - (500.0 - calls);
    assert_close(&found["savings"], (-500.0 - cost) / 500.0);
}

#[test]
fn rows_without_an_outcome_are_counted_apart() {
    let new = customers(300, 34);
    let office = office(&new[..200]);
    let open = |at: usize, line: &str| line[..line.len() - usize::from(at > 200)].to_owned();
    office.write("open.csv", edited(&table(&new), open));
    let found = office.json("evaluate tree open.csv --json");
    assert_eq!((&found["rows"], &found["unlabelled_rows"]), (&200.into(), &100.into()));
    assert_eq!(found["cost"], office.json("evaluate tree new.csv --json")["cost"]);
    assert_mentions(&office.fails("evaluate tree open.csv --where 'age > 200'", 1), &["--where"]);
}

#[test]
fn training_rows_are_pointed_out_and_the_holdout_can_stand_alone() {
    let office = office(&customers(50, 35));
    assert_mentions(&office.ok("evaluate tree train.csv"), &["these are the training rows"]);
    assert_mentions(&office.fails("evaluate tree train.csv --holdout", 1), &["every row"]);
    for holdout in ["--holdout 0.25", "--holdout-last 0.25", "--holdout-where 'value > 10'"] {
        train(&office, "held", &format!("--folds 3 {holdout}"));
        let training = Model::load(office.path("held")).unwrap().training().clone();
        let alone = office.json("evaluate held train.csv --holdout --top 3000 --json");
        assert_close(&alone["cost"], training.holdout.unwrap().cost);
        assert_eq!(
            (&alone["rows"], &alone["training_rows"]),
            (&(3000 - training.rows).into(), &0.into())
        );
        assert_eq!(office.json("evaluate held train.csv --json")["training_rows"], training.rows);
        assert_mentions(&office.fails("evaluate held new.csv --holdout", 1), &["very file"]);
    }
    train(&office, "half", "--folds 3 --where 'value < 8' --holdout 0.5");
    let held_out = Model::load(office.path("half")).unwrap().training().holdout.unwrap();
    for filter in ["", "--where 'value > 0'"] {
        let found = office.json(&format!("evaluate half train.csv --holdout {filter} --json"));
        assert_close(&found["cost"], held_out.cost);
    }
    assert_eq!(
        office.json("evaluate half train.csv --where 'value >= 8' --json")["training_rows"],
        0
    );
}

#[test]
fn the_curve_passes_through_the_models_own_decisions() {
    let new = customers(2000, 36);
    let office = office(&new);
    for name in kinds() {
        let (model, data) = (Model::load(office.path(name)).unwrap(), office.path("new.csv"));
        let found =
            score::evaluate(&model, Source::File(&data), &Default::default(), &Silent).unwrap();
        let rows = records(&office.ok(&format!("predict {name} new.csv")));
        let called = new.iter().zip(&rows).filter(|(_, row)| row["action"] == "call");
        let peak =
            found.curve.iter().rev().max_by(|a, b| a.expected.total_cmp(&b.expected)).unwrap();
        assert_eq!(peak.rows, called.clone().count() as f64);
        assert_eq!(peak.earned, called.map(|(it, _)| it.earned_by_a_call()).sum::<f64>());
        assert_eq!(found.curve.last().unwrap().rows, 2000.0);
    }
}

#[test]
fn each_feature_is_paid_for_once_a_decision() {
    let new = customers(400, 37);
    let office = office(&new);
    office.write("prices.csv", "test,cost\nvisits,value / 100\n");
    let rows = records(&office.ok("predict boost new.csv"));
    // Many trees read `visits`, and some read it first, so every decision reads it.
    let tests: f64 = new.iter().map(|customer| customer.value / 100.0).sum();
    let found = office.json("evaluate boost new.csv --test-costs prices.csv --json");
    assert_close(&found["test_cost"], tests);
    assert_close(&found["mistake_cost"], cost(&new, &rows));
    assert_close(&found["cost"], cost(&new, &rows) + tests);
    let text = office.ok("evaluate boost new.csv --test-costs prices.csv");
    assert_mentions(&text, &["of mistakes", "of tests"]);
}

#[test]
fn a_model_of_many_classes_pays_for_tests_and_one_for_each_mistake() {
    let sandbox = sandbox!();
    let animals = "wings,fins,kind\ny,n,bird\ny,n,bird\nn,y,fish\nn,n,cat\n";
    sandbox.write("animals.csv", animals);
    sandbox.write("prices.csv", "test,cost\nwings,1\nfins,10\n");
    sandbox.ok("diagnose animals.csv --label kind --test-costs prices.csv -o model");
    assert_eq!(sandbox.ok("predict model animals.csv"), "action\nbird\nbird\nfish\ncat\n");
    sandbox.write("more.csv", format!("{animals}y,n,cat\ny,y,fish\nn,n,cat\n"));
    let found = sandbox.json("evaluate model more.csv --json");
    assert_close(&found["test_cost"], 7.0 + 3.0 * 10.0);
    assert_close(&found["mistakes"], 2.0);
    assert_close(&found["cost"], 39.0);
    assert_close(&found["baseline_cost"], 4.0);
    assert_mentions(&sandbox.ok("evaluate model more.csv"), &["2 rows (28.6%)", "of tests"]);
    for option in ["--score", "--reasons", "--top 1"] {
        assert_mentions(
            &sandbox.fails(&format!("predict model more.csv {option}"), 1),
            &["diagnose"],
        );
    }
}

#[test]
fn a_per_row_model_decides_on_expected_amounts_and_is_measured_on_realised_ones() {
    let new = customers(500, 38);
    let office = office(&new);
    let spent = |at: usize| new[at].value * f64::from(new[at].bought) * (at % 5) as f64 / 2.0;
    let with_spent = |at: usize, line: &str| match at.checked_sub(1) {
        Some(row) => format!("{line},{}", spent(row)),
        None => format!("{line},spent"),
    };
    office.write("later.csv", edited(&table(&new), with_spent));
    for cap in ["", "--top 10%"] {
        let rows = records(&office.ok(&format!("predict boost-per-row new.csv {cap}")));
        let cost =
            |(at, row): (usize, &Record)| if row["action"] == "call" { 2.0 } else { spent(at) };
        let line = format!("evaluate boost-per-row later.csv --cost0 spent --cost1 2 {cap} --json");
        assert_close(&office.json(&line)["cost"], rows.iter().enumerate().map(cost).sum());
        assert!(cap.is_empty() || rows.iter().filter(|row| row["action"] == "call").count() == 50);
    }
    let refusal = office.fails("evaluate boost-per-row later.csv --cost-fn spent", 1);
    assert_mentions(&refusal, &["gives the label away", "--cost0"]);
}

#[test]
fn training_gives_each_actions_share_of_positives() {
    let (all, office) = (customers(3000, 0), office(&[]));
    let rows = records(&office.ok("predict boost train.csv"));
    let called = Vec::from_iter(all.iter().zip(&rows).filter(|(_, row)| row["action"] == "call"));
    let bought = called.iter().filter(|(it, _)| it.bought).count() as f64 / called.len() as f64;
    let line = format!(
        "call on {:.1}%, of which {:.1}% positive",
        called.len() as f64 / 30.0,
        100.0 * bought
    );
    assert_mentions(&office.ok("show boost"), &[&line]);
}

#[test]
fn the_advice_for_a_blank_cost_keeps_its_class() {
    let sandbox = sandbox!();
    sandbox.write("gifts.csv", format!("x,gift,y\n{}", "1,20,1\n2,,0\n".repeat(20)));
    let train =
        |cost: &str| format!("train gifts.csv -o model --label y --cost-fp 1 --cost-fn {cost}");
    let advice = "'if(blank(gift), 0, gift)'";
    let refusal = sandbox.fails(&train("gift"), 1);
    assert!(refusal.contains(advice) && !refusal.contains("--where"), "{refusal}");
    assert_mentions(&sandbox.ok(&train(advice)), &["40 rows"]);
}
