use pairtree_tests::assert_mentions;

use super::customers::*;

#[test]
fn the_changes_are_those_between_two_runs_of_predict() {
    let new = customers(1500, 50);
    let office = office(&new);
    for cap in ["", "--top 100"] {
        let [old_rows, new_rows] = ["tree", "boost-per-row"]
            .map(|model| records(&office.ok(&format!("predict {model} new.csv {cap}"))));
        let line = format!("compare tree boost-per-row new.csv {cap} --by job");
        let found = office.json(&format!("{line} --json -o changed.csv --keep id"));
        let saved = cost(&new, &old_rows) - cost(&new, &new_rows);
        assert_close(&found["saved"], saved);
        assert_close(&found["old"]["cost"], cost(&new, &old_rows));
        let [low, high] = ["low", "high"].map(|end| found["saved_interval"][end].as_f64().unwrap());
        assert!(low < saved && saved < high);

        let changed: Vec<usize> =
            (0..new.len()).filter(|&at| old_rows[at] != new_rows[at]).collect();
        let listed = records(&office.text("changed.csv"));
        assert!(!changed.is_empty() && listed.len() == changed.len());
        for (row, &at) in listed.iter().zip(&changed) {
            let expected = [&format!("c{at}"), &(at + 1).to_string(), &old_rows[at]["action"]];
            assert_eq!([&row["id"], &row["row"], &row["old_action"]], expected);
        }
        for change in found["changes"].as_array().unwrap() {
            let alike = changed.iter().filter(|&&at| change["to"] == new_rows[at]["action"]);
            assert_close(&change["rows"], alike.count() as f64);
        }
        for group in found["groups"].as_array().unwrap() {
            let members = changed.iter().filter(|&&at| group["name"] == new[at].job);
            assert_close(&group["changed"], members.count() as f64);
        }
        assert_mentions(&office.ok(&line), &["Swap set", "skip to call", "By job", "95% interval"]);
    }
}

#[test]
fn a_model_does_not_differ_from_itself() {
    let found = office(&customers(200, 51)).json("compare forest forest new.csv --json");
    assert!(found["changed"] == 0.0 && found["saved"] == 0.0);
}

#[test]
fn without_labels_it_gives_the_new_models_expectation() {
    let office = office(&[]);
    office.write("new.csv", unlabelled(&table(&customers(800, 52))));
    let found = office.json("compare tree boost new.csv --json");
    assert!(found["saved"].is_null() && found["changed"].as_f64() > Some(0.0));
    assert!(
        found["changes"].as_array().unwrap().iter().all(|it| it["expected"].as_f64() >= Some(0.0))
    );
    assert_mentions(&office.ok("compare tree boost new.csv"), &["expects to save"]);
}

#[test]
fn actions_match_by_name_and_the_new_costs_value_both() {
    let new = customers(800, 53);
    let office = office(&new);
    office.ok("train train.csv -o turned --cost0 4 --cost1 'value * bought' --actions call,skip \
               --features visits,job --folds 3");
    let old_rows = records(&office.ok("predict turned new.csv --top 40 --act call"));
    let line = "compare turned tree new.csv --top 40 --json";
    assert_close(&office.json(line)["old"]["cost"], cost(&new, &old_rows));
    assert_mentions(&office.notices(line), &["costs differ"]);
}
