//! `--learner scorecard`, from training to the table of points.

use std::fmt::Write;

use fastrand::Rng;
use pairtree_tests::{Sandbox, assert_mentions, sandbox};

const TRAIN: &str = "train loans.csv -o m.pairtree --label bad --actions approve,decline \
                     --cost-fp 1 --cost-fn 5";

/// Risk rises with `debt`, is lowest in middle `age`, and has nothing to do with `noise` or `branch`.
pub fn loans(rows: usize, seed: u64) -> String {
    let (mut rng, mut text) =
        (Rng::with_seed(seed), "debt,age,grade,noise,branch,income,bad\n".to_owned());
    for _ in 0..rows {
        let (debt, age, grade) = (rng.f64(), rng.u8(16..75), rng.usize(..5));
        let (is_unknown, income) = (rng.u8(..10) == 0, rng.u32(1000..9000));
        let log_odds = -4.5
            + if is_unknown { 2.5 } else { 3.0 * debt }
            + ((f64::from(age) - 45.0) / 20.0).powi(2)
            + 0.4 * grade as f64;
        let bad = u8::from(rng.f64() < 1.0 / (1.0 + (-log_odds).exp()));
        let debt = if is_unknown { String::new() } else { format!("{debt:.3}") };
        let (grade, noise, branch) =
            (["top", "good", "fair", "weak", "poor"][grade], rng.u32(..1000), rng.u32(..300));
        writeln!(text, "{debt},{age},{grade},{noise},b{branch},{income},{bad}").unwrap();
    }
    text
}

/// The cells of each line after the header, of a table with no quotes.
pub fn cells(csv: &str) -> Vec<Vec<&str>> {
    csv.lines().skip(1).map(|line| line.split(',').collect()).collect()
}

fn trained(options: &str) -> Sandbox {
    let sandbox = sandbox!();
    sandbox.write("loans.csv", loans(6000, 1));
    sandbox.write("fresh.csv", loans(6000, 2));
    sandbox.ok(&format!("{TRAIN} --learner scorecard {options}"));
    sandbox
}

/// Each characteristic's name, and the points of its bins.
fn table(sandbox: &Sandbox) -> Vec<(String, Vec<i64>)> {
    let card = &sandbox.json("show m.pairtree --json")["scorecard"];
    let read = |it: &serde_json::Value| {
        let points =
            it["bins"].as_array().unwrap().iter().map(|bin| bin["points"].as_i64().unwrap());
        (it["feature"].as_str().unwrap().to_owned(), points.collect())
    };
    card["characteristics"].as_array().unwrap().iter().map(read).collect()
}

#[test]
fn bins_are_monotone_where_the_data_is() {
    let table = table(&trained(""));
    let points = |name: &str| table.iter().find(|it| it.0 == name).map(|it| it.1.clone());
    assert!(table.iter().all(|(_, points)| points.len() <= 8));
    let (debt, age) = (points("debt").unwrap(), points("age").unwrap());
    assert!(debt.len() > 4 && debt[..debt.len() - 1].is_sorted_by(|a, b| a > b), "{debt:?}");
    let best = *age.iter().max().unwrap();
    assert!(age[0] + 20 < best && age[age.len() - 1] + 20 < best, "{age:?}");
    for useless in ["noise", "branch", "income"] {
        assert!(points(useless).into_iter().flatten().all(|points| points < 16), "{table:?}");
    }
}

#[test]
fn limits_and_directions_hold() {
    let table_of = |options| table(&trained(options));
    let small = table_of("--characteristics 2 --bins 3");
    assert!(small.len() == 2 && small.iter().all(|(_, points)| points.len() <= 3), "{small:?}");
    let forced = table_of("--features age --increasing age");
    assert!(forced[0].1.is_sorted_by(|a, b| a > b), "{forced:?}");
    let summary = trained("--max-bytes 200").json("show m.pairtree --json");
    assert!(summary["blob_bytes"].as_u64() <= Some(200) && summary["splits"].as_u64() > Some(0));
}

#[test]
fn points_add_up_and_mean_their_odds() {
    for decide in ["fixed", "per-row"] {
        let sandbox = trained(&format!("--decide {decide} --points 500 --odds 10 --pdo 40"));
        let (table, card) =
            (table(&sandbox), sandbox.json("show m.pairtree --json")["scorecard"].take());
        let predicted =
            sandbox.ok("predict m.pairtree fresh.csv --keep bad --score --leaf --reasons");
        let at = predicted.split(',').position(|name| name == "points").unwrap();
        let mut sums = [[0.0; 2]; 2];
        for row in cells(&predicted) {
            let leaves = row[at + 1].split(' ').map(|leaf| leaf.parse::<usize>().unwrap() - 1);
            let own = Vec::from_iter(leaves.zip(&table).map(|(leaf, (_, points))| points[leaf]));
            let points = card["base_points"].as_i64().unwrap() + own.iter().sum::<i64>();
            assert_eq!(row[at], points.to_string());
            if let Some(cut_off) = card["cut_off"].as_i64() {
                assert_eq!(row[1] == "approve", points >= cut_off);
            }
            if row[1] == "decline" {
                let lost = Vec::from_iter(
                    table.iter().zip(own).map(|((_, all), own)| all.iter().max().unwrap() - own),
                );
                let mut most = table.iter().zip(&lost).filter(|it| Some(it.1) == lost.iter().max());
                assert!(most.any(|((name, _), _)| row[at + 2].contains(name)), "{row:?}");
            }
            let [expected, seen] = &mut sums[usize::from(points >= 480)];
            *expected += 1.0 / (1.0 + 10.0 * ((points - 500) as f64 / 40.0).exp2());
            *seen += f64::from(row[0] == "1");
        }
        assert!(
            sums.iter().all(|[expected, seen]| (seen / expected - 1.0).abs() < 0.2),
            "{sums:?}"
        );
    }
}

#[test]
fn every_view_gives_the_table() {
    let sandbox = trained("");
    let csv = sandbox.ok("export m.pairtree --format points");
    let bins: usize = table(&sandbox).iter().map(|(_, points)| points.len()).sum();
    assert_eq!(csv.lines().count(), 2 + bins);
    assert_mentions(
        &csv,
        &["characteristic,bin,points,rows,positive_rate\n,base points,", "debt,debt <= "],
    );
    assert_mentions(
        &sandbox.ok("show m.pairtree"),
        &["A scorecard of", "600 is 50 to 1", "points or more"],
    );
    sandbox.ok("report m.pairtree fresh.csv -o card.html");
    assert_mentions(&sandbox.text("card.html"), &["<h2>Points</h2>", "<th>debt</th>"]);
    assert_mentions(&sandbox.fails(&format!("{TRAIN} --pdo 20"), 2), &["--learner scorecard"]);
}

#[test]
fn three_actions_take_bands_of_points() {
    let sandbox = sandbox!();
    sandbox.write("loans.csv", loans(3000, 1));
    let train = "train loans.csv -o m.pairtree --label bad --actions approve,refer,decline --learner scorecard \
                 --cost-if-positive approve=10 --cost-if-positive refer=4 --cost-if-negative refer=0.5 \
                 --cost-if-negative decline=2";
    assert_mentions(&sandbox.fails(train, 2), &["--decide per-row"]);
    sandbox.ok(&format!("{train} --decide per-row"));
    let predicted = sandbox.ok("predict m.pairtree loans.csv --score");
    let mut rows = cells(&predicted);
    rows.sort_by_key(|row| row[row.len() - 1].parse::<i32>().unwrap());
    rows.dedup_by_key(|row| row[0]);
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row[0])), ["decline", "refer", "approve"]);
}

#[test]
fn tiny_and_one_sided_tables_train() {
    let sandbox = sandbox!();
    for (rows, action) in
        [("1,0\n", "approve"), ("1,1\n2,1\n,1\n", "decline"), ("1,0\n2,1\n", "decline")]
    {
        sandbox.write("loans.csv", format!("x,bad\n{rows}"));
        sandbox.ok(&format!("{TRAIN} --learner scorecard"));
        assert_eq!(cells(&sandbox.ok("predict m.pairtree loans.csv"))[0], [action]);
    }
}
