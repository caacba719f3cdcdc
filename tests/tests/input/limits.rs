//! At each stated limit a table loads, and just past it the limit is named.

use super::*;

#[test]
fn columns() {
    let wide = |columns: usize| {
        let header: String = (1..columns).map(|i| format!("c{i},")).collect();
        table(&(header + "y"), 2, |i| format!("{i},").repeat(columns - 1) + "1")
    };
    assert_eq!(load(wide(10_000), labelled(json!({}))).schema.features.len(), 9_999);
    refused(wide(10_001), labelled(json!({})), &["limit of 10,000"]);
}

#[test]
fn levels_of_a_column() {
    let text = |levels: usize| table("x,y", 2 * levels, |i| format!("l{},{}", i / 2, i % 2));
    assert_eq!(levels(&load(text(65_535), labelled(json!({}))), 0).unwrap().len(), 65_535);
    refused(text(65_536), labelled(json!({})), &["\"x\"", "limit of 65,535", "--ignore"]);
}

#[test]
fn bytes_of_a_cell() {
    for quote in ["", "\""] {
        let text = |bytes: usize| format!("x,y\na,0\n{quote}{}{quote},1\n", "b".repeat(bytes));
        assert_eq!(load(text(1 << 20), labelled(json!({}))).rows.len, 2);
        refused(text((1 << 20) + 1), labelled(json!({})), &["line 3", "1 MiB"]);
    }
}

#[test]
fn size_of_a_formula() {
    let cost = |formula: String| json!({"cost0": formula, "cost1": 0});
    let nested = |depth: usize| cost(format!("{}x{}", "(".repeat(depth), ")".repeat(depth)));
    for options in [nested(64), cost("x+".repeat(499) + "x"), cost("not ".repeat(999) + "x")] {
        assert_eq!(load("x\n1\n", options).rows.len, 1);
    }
    refused("x\n1\n", nested(65), &["64 nested brackets"]);
    refused("x\n1\n", nested(10_000), &["64 nested brackets"]);
    refused("x\n1\n", cost("x+".repeat(500) + "x"), &["limit of 1,000"]);
    // Each chain repeats its middle, so this one would double 60 times.
    refused(
        "x\n1\n",
        cost(format!("{}x{}", "0<(".repeat(60), ")<1".repeat(60))),
        &["limit of 1,000"],
    );
}
