//! `--by` on numbers and dates, and adverse impact.

use pairtree_tests::{Sandbox, assert_mentions};
use serde_json::Value;

use super::customers::*;

fn groups(office: &Sandbox, by: &str) -> Vec<Value> {
    office.json(&format!("evaluate boost new.csv --by {by} --json"))["groups"]
        .as_array()
        .unwrap()
        .clone()
}

fn names(groups: &[Value]) -> Vec<&str> {
    groups.iter().map(|group| group["name"].as_str().unwrap()).collect()
}

#[test]
fn many_numbers_go_in_bands_that_hold_what_their_names_say() {
    let (new, income) = (customers(9000, 80), |at: usize| (at * 7919 % 9001) as f64 * 1.37 - 500.0);
    let office = office(&new);
    let with_income = |at: usize, line: &str| {
        format!("{line},{}", if at == 0 { "income".into() } else { income(at).to_string() })
    };
    office.write("new.csv", edited(&table(&new), with_income));
    let bands = groups(&office, "income");
    assert_eq!(bands.len(), 5);
    for band in &bands {
        let words = Vec::from_iter(band["name"].as_str().unwrap().split(' '));
        let after = |word, or| {
            words.iter().position(|it| *it == word).map_or(or, |at| words[at + 1].parse().unwrap())
        };
        let (low, high): (f64, f64) = (after("over", f64::MIN), after("to", f64::MAX));
        let members =
            Vec::from_iter((1..=9000).filter(|&at| low < income(at) && income(at) <= high));
        let bought = members.iter().filter(|&&at| new[at - 1].bought).count();
        assert!(band["rows"] == members.len() && (1400..2200).contains(&members.len()), "{band}");
        assert_close(&band["positive_rate"], bought as f64 / members.len() as f64);
    }
    let given = groups(&office, "age=60,25");
    assert_eq!(names(&given), ["up to 25", "over 25 to 60", "over 60", ""]);
    assert_eq!(given[2]["rows"], new.iter().filter(|it| it.age > Some(60.0)).count());
    assert_eq!(groups(&office, "visits").len(), 20);
    assert_mentions(&office.fails("evaluate boost new.csv --by job=bands", 1), &["no numbers"]);
}

#[test]
fn dates_go_in_periods() {
    let office = office(&[]);
    let dated = |at: usize, line: &str| match at {
        0 => format!("{line},day"),
        _ => format!("{line},{}/{}/2024 10:{:02}", 1 + at % 28, 1 + at % 6, at % 60),
    };
    office.write("new.csv", edited(&table(&customers(600, 81)), dated));
    let months = groups(&office, "day");
    assert_eq!(names(&months), ["2024-01", "2024-02", "2024-03", "2024-04", "2024-05", "2024-06"]);
    assert!(months.iter().all(|month| month["rows"] == 100));
    assert_eq!(names(&groups(&office, "day=quarter")), ["2024 Q1", "2024 Q2"]);
}

#[test]
fn impact_ratios_compare_each_group_with_the_most_favoured() {
    let office = office(&customers(1500, 82));
    let found = office.json("evaluate boost new.csv --by job --favourable call --json");
    assert_eq!(found["reference_group"], "student");
    let groups = found["groups"].as_array().unwrap();
    let rate = |group: &Value| group["action_rates"]["call"].as_f64().unwrap();
    for group in &groups[..3] {
        let ratio = rate(group) / rate(&groups[3]);
        let [low, high] =
            ["low", "high"].map(|end| group["impact_interval"][end].as_f64().unwrap());
        assert_close(&group["impact_ratio"], ratio);
        assert!(low < ratio && ratio < high && high < 1.0);
    }
}
