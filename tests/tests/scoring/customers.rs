//! A table whose every figure the tests can work out, and models of each kind trained on it.

use std::collections::HashMap;
use std::sync::OnceLock;

use pairtree_tests::{Sandbox, sandbox};
use serde_json::Value;

const COSTS: &str =
    "--label bought --cost-fp 2 --cost-tp 2 --cost-fn 'value * 1' --actions skip,call";
const CALL: f64 = 2.0;

/// The options of each kind of model, by the name of its file.
const KINDS: [(&str, &str); 5] = [
    ("tree", "--folds 3"),
    ("tree-per-row", "--folds 3 --decide per-row"),
    ("forest", "--learner forest --trees 5 --folds 2"),
    ("boost", "--learner boost --trees 20 --learning-rate 0.3"),
    ("boost-per-row", "--learner boost --trees 20 --learning-rate 0.3 --decide per-row"),
];

#[derive(Debug, Clone)]
pub struct Customer {
    pub visits: f64,
    pub age: Option<f64>,
    pub job: &'static str,
    pub value: f64,
    pub bought: bool,
}

impl Customer {
    pub fn cost(&self, action: &str) -> f64 {
        match action {
            "call" => CALL,
            "skip" => self.value * f64::from(self.bought),
            _ => panic!("{action:?} is no action"),
        }
    }

    pub fn earned_by_a_call(&self) -> f64 {
        self.cost("skip") - self.cost("call")
    }
}

pub fn customers(count: usize, seed: u64) -> Vec<Customer> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let customer = |_| {
        let (visits, value) = (f64::from(rng.u8(..20)), f64::from(rng.u8(2..14)));
        let age = Some(f64::from(rng.u8(18..80))).filter(|_| rng.u8(..10) > 0);
        let job = ["admin", "student", "cook", "retired"][rng.usize(..4)];
        let young = age.is_none_or(|age| age < 35.0);
        let chance =
            visits * visits / 900.0 + 0.3 * f64::from(job == "student") + 0.2 * f64::from(young);
        Customer { visits, age, job, value, bought: rng.f64() < chance }
    };
    (0..count).map(customer).collect()
}

pub fn table(customers: &[Customer]) -> String {
    let line = |(id, Customer { visits, age, job, value, bought }): (usize, &Customer)| {
        let age = age.map(|age| age.to_string()).unwrap_or_default();
        format!("c{id},{visits},{age},{job},{value},{}\n", u8::from(*bought))
    };
    "id,visits,age,job,value,bought\n".to_owned()
        + &customers.iter().enumerate().map(line).collect::<String>()
}

/// A table with each line changed; the header is line 0.
pub fn edited(table: &str, edit: impl Fn(usize, &str) -> String) -> String {
    table.lines().enumerate().map(|(at, line)| edit(at, line) + "\n").collect()
}

/// A table without its last column.
pub fn unlabelled(table: &str) -> String {
    edited(table, |_, line| line.rsplit_once(',').unwrap().0.into())
}

/// Trains `model` on `train.csv`.
pub fn train(sandbox: &Sandbox, model: &str, options: &str) {
    sandbox.ok(&format!("train train.csv -o {model} {COSTS} --features visits,age,job {options}"));
}

/// A folder with `train.csv`, a model of each of [`kinds`], and the customers given in `new.csv`.
pub fn office(new: &[Customer]) -> Sandbox {
    static FILES: OnceLock<Vec<(&str, Vec<u8>)>> = OnceLock::new();
    let files = FILES.get_or_init(|| {
        let sandbox = sandbox!();
        sandbox.write("train.csv", table(&customers(3000, 0)));
        KINDS.iter().for_each(|(model, options)| train(&sandbox, model, options));
        kinds().chain(["train.csv"]).map(|name| (name, sandbox.bytes(name))).collect()
    });
    let sandbox = sandbox!();
    files.iter().for_each(|(name, bytes)| sandbox.write(name, bytes));
    sandbox.write("new.csv", table(new));
    sandbox
}

pub fn kinds() -> impl Iterator<Item = &'static str> {
    KINDS.iter().map(|kind| kind.0)
}

pub type Record = HashMap<String, String>;

pub fn records(csv: &str) -> Vec<Record> {
    csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect()
}

pub fn number(record: &Record, column: &str) -> f64 {
    record[column].parse().unwrap()
}

/// What the actions that `predict` wrote cost.
pub fn cost(customers: &[Customer], predicted: &[Record]) -> f64 {
    assert_eq!(customers.len(), predicted.len());
    customers.iter().zip(predicted).map(|(customer, row)| customer.cost(&row["action"])).sum()
}

#[track_caller]
pub fn assert_close(found: &Value, expected: f64) {
    let close = |found: f64| (found - expected).abs() <= 1e-6 * expected.abs().max(1.0);
    assert!(found.as_f64().is_some_and(close), "{found} is not {expected}");
}
