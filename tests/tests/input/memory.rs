//! Columns in memory are typed and priced as a file's are.

use pairtree_train::table::{Column, Table};

use super::*;

#[test]
fn a_table_in_memory_gives_the_rows_of_its_csv() {
    const ROWS: usize = 50_000;
    const JOBS: [&str; 4] = ["admin", "Tech", "tech", ""];
    let x = |i: usize| {
        if i.is_multiple_of(11) { f64::NAN } else { (i * 31 % 1000) as f64 / 10.0 - 1.0 }
    };
    let text = table("x,amount,zip,job,coded,y", ROWS, |i| {
        format!("{},{},{},{},{3},{}", x(i), i % 90, i % 7, JOBS[i % 4], i % 3 / 2)
    });
    let matrix: Vec<f64> = (0..ROWS).flat_map(|i| [x(i), (i % 90) as f64]).collect();
    let singles = |value: fn(usize) -> usize| {
        Column::f32((0..ROWS).map(|i| value(i) as f32).collect::<Vec<_>>())
    };
    let codes: Vec<i32> = (0..ROWS).map(|i| [2, 0, 1, -1][i % 4]).collect();
    let columns = Table::new()
        .with("x", Column::of_f64_matrix(&matrix, 2, 0))
        .with("amount", Column::of_f64_matrix(&matrix, 2, 1))
        .with("zip", singles(|i| i % 7))
        .with("job", Column::text((0..ROWS).map(|i| JOBS[i % 4])))
        .with("coded", Column::coded(&codes, ["Tech", "tech", "admin"].map(String::from).into()))
        .with("y", singles(|i| i % 3 / 2));
    let options = labelled(
        json!({"cost-fn": "amount / 3", "nominal": "zip", "missing": "x=-1", "where": "zip != 3", "holdout": 0.9}),
    );
    let from_memory =
        try_load(Source::Memory(&columns), options.clone(), Purpose::default()).unwrap();
    assert_eq!(names(&from_memory).len(), 5);
    assert_eq!(contents(&from_memory), contents(&load(text, options)));
}

#[test]
fn bad_columns_are_named() {
    let message = |x: Vec<f64>| {
        let columns =
            Table::new().with("x", Column::f64(x)).with("y", Column::text(["no", "yes", "no"]));
        try_load(Source::Memory(&columns), labelled(json!({})), Purpose::default())
            .unwrap_err()
            .to_string()
    };
    assert_mentions(&message(vec![1.0]), &["\"y\" has 3 rows", "\"x\" has 1 row"]);
    assert_mentions(&message(vec![1.0, f64::INFINITY, 2.0]), &["row 2", "\"x\"", "inf"]);
    assert_mentions(&message(vec![1.0, 2.0, 1e300]), &["row 3", "too large"]);
}

#[test]
fn a_table_loaded_once_gives_the_models_of_separate_runs() {
    let text = table("x,y", 200, |i| format!("{},{}", i % 10, usize::from(i % 10 % 4 == 3)));
    let (source, options) =
        (Source::Bytes(text.as_bytes()), |more| serde_json::from_value(labelled(more)).unwrap());
    let loaded = pairtree_train::TrainingSet::load(source, &options(json!({})), &Silent).unwrap();
    for depth in [1, 3] {
        let options = options(json!({"max-depth": depth}));
        let alone = pairtree_train::train(source, &options, &Silent).unwrap().model;
        assert_eq!(loaded.fit(&options.learn, &Silent).unwrap().model.to_bytes(), alone.to_bytes());
    }
    let per_row = options(json!({"decide": "per-row"}));
    assert_mentions(&loaded.fit(&per_row.learn, &Silent).unwrap_err().to_string(), &["--decide"]);
}
