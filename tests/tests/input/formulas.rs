//! What formulas mean.

use super::*;

const TABLE: &str = "\
x,inflow,max_loss,30-59 days,LABEL=1,\"a,b\",job,day
2,1,10,3,4,5,Admin,2024-01-31 09:00
500,1,20,3,4,5,O'Neil,2024-02-01
,1,30,3,4,5,,
";

#[track_caller]
fn values(formula: &str) -> Vec<f64> {
    load(TABLE, json!({"cost0": formula, "cost1": 0})).rows.costs.unwrap().swap_remove(0)
}

#[test]
fn arithmetic_has_the_usual_precedence() {
    let cases = [
        ("1 + 2 * 3 - 4 / 8", 6.5),
        ("10 - 3 - 2", 5.0),
        ("-2 ^ 2 + 2 ^ -1", -3.5),
        ("max(1, min(7, 9), abs(-3)) * 50%", 3.5),
    ];
    for (formula, value) in cases {
        assert_eq!(values(formula), [value; 3], "{formula}");
        assert_eq!(values(&formula.replace('2', "(inflow + 1)")), [value; 3], "{formula}");
    }
}

#[test]
fn a_blank_makes_arithmetic_blank_and_a_comparison_false() {
    let cases = [
        ("100 < x < 900", [0, 1, 0]),
        ("x != 2", [0, 1, 0]),
        ("not x > 100", [1, 0, 1]),
        ("blank(max(x, 1) + 1)", [0, 0, 1]),
        ("if(blank(x), 7, x)", [2, 500, 7]),
        ("x = 2 or x > 9 and inflow == 0", [1, 0, 0]),
        ("job == 'admin'", [1, 0, 0]),
        ("job != \"O'Neil\"", [1, 0, 0]),
        ("blank(job)", [0, 0, 1]),
        ("job == job", [1, 1, 0]),
        ("day <= '2024-01-31'", [1, 0, 0]),
        ("'2024-02' <= day", [0, 1, 0]),
    ];
    for (formula, expected) in cases {
        assert_eq!(values(formula), expected.map(f64::from), "{formula}");
    }
}

#[test]
fn any_name_can_be_used() {
    assert_eq!(values("inflow + max_loss + `30-59 days` + `LABEL=1` + `a,b`"), [23.0, 33.0, 43.0]);
    assert_eq!(values("30-59 days"), [3.0; 3]);
    let data = load(
        TABLE,
        json!({"cost0": 1, "cost1": 0, "features": "a,b,LABEL=1,30-59 days", "missing": "LABEL=1=4"}),
    );
    assert_eq!(names(&data), ["a,b", "LABEL=1", "30-59 days"]);
    assert!(data.rows.features[1][0].is_nan());
}

#[test]
fn a_bad_formula_says_where_and_why() {
    let cases = [
        ("1 +", "at its end"),
        ("(1", "closing bracket"),
        ("1,5", "decimal point"),
        ("maxloss", "did you mean"),
        ("2 * 30-59 days", "backticks"),
        ("\"x\" > 1", "backticks"),
        ("log(x)", "the functions are"),
        ("job < 'b'", "dates"),
        ("job < '2024-01-01'", "line 2, column \"job\""),
        ("job * 2", "line 2, column \"job\""),
        ("x * 2", "line 4, column \"x\""),
        ("1 / (inflow - 1)", "line 2"),
    ];
    for (formula, part) in cases {
        refused(TABLE, json!({"cost0": formula, "cost1": 0}), &[part]);
    }
}

#[test]
fn a_filter_never_drops_a_typo_in_silence() {
    let text = "x,kind,y\n5,a,0\n12O0,b,1\n7,a,1\n";
    refused(text, labelled(json!({"where": "x > 1"})), &["line 3", "12O0"]);
    refused(text, labelled(json!({"where": "kind == 1"})), &["line 2", "in quotes"]);
    let data = load(text, labelled(json!({"where": "x > 1 and kind == 'a'"})));
    assert_eq!(data.rows.features, [[5.0, 7.0]]);
    assert_mentions(&data.notices[0], &["1 of 3 rows", "--where"]);
}
