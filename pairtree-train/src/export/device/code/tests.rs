//! Generated code, compiled and run, decides as the blob does.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;

use super::super::constants::Constants;
use super::super::probes;
use super::{Syntax, write};
use crate::core::blob::samples::*;
use crate::core::{Blob, Ensemble, Parts, Schema};

struct Case {
    schema: Schema,
    ensemble: Ensemble,
    blob: Blob,
    rows: Vec<Vec<f32>>,
}

fn cases() -> Vec<Case> {
    let chain = grow(700, |leaves| leaves - 1, |at| at_most(0, at as f32, false), {
        let mut scores = [1, -1, -1, 1].into_iter().cycle();
        move || scores.next().unwrap()
    });
    let rng = &mut Rng::with_seed(3);
    let mut models = Vec::from_iter((0..30).map(|_| random_policy_model(rng)));
    models.push((schema(&[0]), sum_of(vec![chain], GAIN)));
    let case = |(schema, ensemble): (Schema, Ensemble)| {
        let blob = Blob::encode(&schema, &ensemble, Parts::default()).unwrap();
        let mut rows = probes::rows(&schema, &ensemble, blob.device(), 150);
        rows.extend((0..150).map(|_| random_row(rng, &schema)));
        Case { schema, ensemble, blob, rows }
    };
    models.into_iter().map(case).collect()
}

fn run(folder: &Path, line: &str) -> String {
    let words = Vec::from_iter(line.split(' '));
    let program = if words.len() == 1 { folder.join(line) } else { words[0].into() };
    let output = Command::new(program).args(&words[1..]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Builds `source`, which prints an action or -1 for each row of the file `rows`.
fn assert_decides_alike(cases: &[Case], file: &str, source: &str, build: &str) {
    let folder = tempfile::tempdir().unwrap();
    let values = Vec::from_iter(cases.iter().flat_map(|case| case.rows.concat()));
    std::fs::write(folder.path().join("rows"), bytemuck::cast_slice(&values)).unwrap();
    std::fs::write(folder.path().join(file), source).unwrap();
    run(folder.path(), &format!("{build} {file} -o main"));
    let printed = run(folder.path(), "main");
    let mut printed = printed.lines().map(|line| line.parse::<u16>().ok());
    for (number, Case { blob, rows, .. }) in cases.iter().enumerate() {
        for row in rows {
            assert_eq!(printed.next(), Some(blob.device().decide(row).ok()), "{number}: {row:?}");
        }
    }
}

#[test]
fn rust_decides_as_the_blob() {
    let (cases, mut modules, mut calls) = (cases(), String::new(), String::new());
    for (number, Case { schema, ensemble, blob, rows }) in cases.iter().enumerate() {
        let constants = Constants::new(schema, ensemble, blob, 0);
        let code = constants.rust(&write(Syntax::Rust, schema, ensemble, &constants.places()));
        writeln!(modules, "mod m{number} {{ {code} }}").unwrap();
        writeln!(calls, "decide({}, m{number}::decide, &mut values);", rows.len()).unwrap();
    }
    let source = format!(
        r#"{modules}
        type Values<'a> = &'a mut dyn Iterator<Item = f32>;
        fn decide<const N: usize>(rows: usize, decide: fn(&[f32; N]) -> Option<u16>, values: Values) {{
            for _ in 0..rows {{
                let row = std::array::from_fn(|_| values.next().unwrap());
                println!("{{}}", decide(&row).map_or(-1, i32::from));
            }}
        }}
        fn main() {{
            let bytes = std::fs::read("rows").unwrap();
            let mut values = bytes.as_chunks().0.iter().map(|&word| f32::from_ne_bytes(word));
            {calls}
        }}"#
    );
    assert_decides_alike(&cases, "main.rs", &source, "rustc --edition=2021 -Dwarnings");
}

/// On Unix `cc` is what Rust links with, so it is there.
#[cfg(unix)]
#[test]
fn c_decides_as_the_blob() {
    let (cases, mut headers, mut calls) = (cases(), String::new(), String::new());
    for (number, Case { schema, ensemble, blob, rows }) in cases.iter().enumerate() {
        let (constants, name) = (Constants::new(schema, ensemble, blob, 0), &format!("m{number}"));
        headers +=
            &constants.c(name, &write(Syntax::C(name), schema, ensemble, &constants.places()));
        writeln!(calls, "decide({}, M{number}_FEATURES, {name}_decide, file);", rows.len())
            .unwrap();
    }
    let source = format!(
        r#"{headers}
        #include <stdio.h>
        static void decide(int rows, size_t width, int (*action)(const float *), FILE *file) {{
            float row[16];
            while (rows-- && fread(row, sizeof *row, width, file) == width) printf("%d\n", action(row));
        }}
        int main(void) {{
            FILE *file = fopen("rows", "rb");
            {calls}
        }}
        "#
    );
    let strict =
        "-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -Wno-unused-const-variable";
    assert_decides_alike(&cases, "main.c", &source, &format!("cc -std=c99 {strict}"));
}
