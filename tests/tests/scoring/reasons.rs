use pairtree_train::Model;
use pairtree_train::schema::{Kind, UNSEEN_LEVEL};

use super::customers::*;

const FEATURES: [&str; 3] = ["visits", "age", "job"];

fn reasons(row: &Record) -> Vec<&str> {
    let all = (1..=4).map(|rank| row[&format!("reason_{rank}")].as_str());
    all.filter(|reason| !reason.is_empty()).collect()
}

fn feature_of(reason: &str) -> usize {
    FEATURES.iter().position(|name| reason.split(' ').any(|word| word == *name)).unwrap()
}

/// Reads a reason as a person would.
fn is_true_of(reason: &str, customer: &Customer) -> bool {
    let value = [Some(customer.visits), customer.age, None][feature_of(reason)];
    let bound = |text: &str| text.parse::<f64>().ok();
    let words: Vec<&str> = reason.split([' ', ',']).collect();
    match words[..] {
        ["job", "is", "unseen"] => customer.job == "pilot",
        ["job", "is", "not" | "neither", ..] => !words.contains(&customer.job),
        ["job", "is", ..] => words.contains(&customer.job),
        [_, "is", "blank"] => value.is_none(),
        [_, "is", "not", "blank"] => value.is_some(),
        [_, ">", low] => value > bound(low),
        [_, "<=", high] => value.is_some() && value <= bound(high),
        [low, "<", _, "<=", high] => bound(low) < value && value <= bound(high),
        _ => panic!("cannot read {reason:?}"),
    }
}

/// How far each feature moves a row's score, from the trees before they were encoded.
fn credits(model: &Model, customer: &Customer) -> [i32; 3] {
    let Kind::Nominal(jobs) = &model.schema().features[2].kind else { panic!("job is nominal") };
    let job = jobs.iter().position(|job| job == customer.job).map_or(UNSEEN_LEVEL, |at| at as f32);
    let values = [customer.visits as f32, customer.age.unwrap_or(f64::NAN) as f32, job];
    let mut credits = [0; 3];
    for tree in &model.ensemble().trees {
        let mut node = &tree.nodes[0];
        while let Some(split) = &node.split {
            let feature = usize::from(split.test.feature);
            let next = if split.test.passes(values[feature]) { split.left } else { split.right };
            credits[feature] += tree.nodes[next as usize].score - node.score;
            node = &tree.nodes[next as usize];
        }
    }
    credits
}

#[test]
fn reasons_are_true_ranked_and_push_towards_the_action_taken() {
    let mut new = customers(600, 10);
    new[..40].iter_mut().for_each(|customer| customer.job = "pilot");
    let office = office(&new);
    for (name, cap) in kinds().flat_map(|name| [(name, ""), (name, "--top 50")]) {
        let model = Model::load(office.path(name)).unwrap();
        let rows = records(&office.ok(&format!("predict {name} new.csv --reasons {cap}")));
        assert!(rows.iter().any(|row| reasons(row).len() > 1));
        for (row, customer) in rows.iter().zip(&new) {
            let direction = if row["action"] == "call" { 1 } else { -1 };
            let pushes = credits(&model, customer).map(|credit| credit * direction);
            let mut expected: Vec<usize> = (0..3).filter(|&at| pushes[at] > 0).collect();
            expected.sort_by_key(|&at| -pushes[at]);
            assert_eq!(reasons(row).into_iter().map(feature_of).collect::<Vec<_>>(), expected);
            for reason in reasons(row) {
                assert!(is_true_of(reason, customer), "{name}: {reason} on {customer:?}");
            }
        }
    }
}

#[test]
fn rows_that_a_cap_overruled_are_marked() {
    let office = office(&customers(300, 11));
    let free = records(&office.ok("predict boost new.csv"));
    let capped = records(&office.ok("predict boost new.csv --reasons --top 20"));
    for (free, capped) in free.iter().zip(&capped) {
        assert_eq!(capped["capped"] == "yes", free["action"] != capped["action"]);
    }
}

#[test]
fn a_reason_is_true_of_a_number_with_more_digits_than_an_f32() {
    let sandbox = pairtree_tests::sandbox!();
    for (first, step) in [(1.7e9, 10.0), (-1.7e9, 10.0), (1_234_567.0, 0.01), (0.3, 1e-9)] {
        let line =
            |at: i32| format!("{},{}\n", first + step * f64::from(at - 100), u8::from(at > 100));
        let lines = (0..200).map(|at| line(at * 37 % 200));
        sandbox.write("rows.csv", format!("ts,y\n{}", lines.collect::<String>()));
        sandbox.ok("train rows.csv -o model --label y --cost-fp 1 --cost-fn 1 --features ts");
        for row in records(&sandbox.ok("predict model rows.csv --keep ts --reasons")) {
            let words = Vec::from_iter(row["reason_1"].split(' '));
            let (value, bound) = (number(&row, "ts"), |text: &str| text.parse::<f64>().unwrap());
            let holds = match words[..] {
                [_, ">", low] => value > bound(low),
                [_, "<=", high] => value <= bound(high),
                [low, "<", _, "<=", high] => bound(low) < value && value <= bound(high),
                _ => false,
            };
            assert!(holds, "{row:?}");
        }
    }
}
