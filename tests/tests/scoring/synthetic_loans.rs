//! Makes `fixtures/synthetic-loans.csv.gz`, the invented loans of the credit guide.
//!
//! `UPDATE_FIXTURES=1 cargo test --test scoring synthetic_loans` writes the file again.

use std::fs::File;
use std::io::{Write, read_to_string};

use fastrand::Rng;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use pairtree_tests::repository;

const HEADER: &str = "application,year,sex,marital_status,income,years_in_job,housing,purpose,\
                      amount,utilisation,late_payments,defaulted\n";
const LOANS_A_YEAR: usize = 2000;
/// These applications are still open, use more of their cards, and have a new purpose.
const THIS_YEAR: usize = 2025;

pub fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// A number from 0 to 1, most often near the middle.
pub fn humped(rng: &mut Rng) -> f64 {
    (rng.f64() + rng.f64() + rng.f64()) / 3.0
}

/// Sex and marital status are drawn apart from everything else, and play no part in the risk.
fn loan(rng: &mut Rng, number: usize, year: usize) -> String {
    let open = year == THIS_YEAR;
    let sex = pick(rng, &["F", "M"]);
    let marital = pick(rng, &["single", "married", "married", "divorced"]);
    let income = (80.0 + 700.0 * humped(rng) * humped(rng)).round() * 10.0;
    let years_in_job = rng.i32(-1..15);
    let housing = pick(rng, &["own", "mortgage", "rent", "rent"]);
    let purposes = ["car", "home", "debts", "business", "solar"];
    let purpose = pick(rng, &purposes[..if open { 5 } else { 4 }]);
    let amount = (10.0 + 250.0 * rng.f64() * rng.f64()).round() * 100.0;
    let utilisation = 1.2 * rng.f64() * humped(rng) + if open { 0.25 * rng.f64() } else { 0.0 };
    let late_payments = (0..4).filter(|_| rng.f64() < 0.3 * utilisation).count();

    let times = |applies: bool, factor: f64| if applies { factor } else { 1.0 };
    let odds = 0.006
        * (1.0 + 14.0 * utilisation * utilisation)
        * [1.0, 3.0, 7.0, 12.0, 12.0][late_payments]
        * times(amount > 5.0 * income, 3.0)
        * times(years_in_job < 2, 2.5)
        * times(housing == "rent", 1.5)
        * times(purpose == "business", 2.0);
    let defaulted = match rng.f64() * (1.0 + odds) < odds {
        _ if open => "",
        true => "yes",
        false => "no",
    };
    let income = if rng.u8(..25) == 0 { "n/a".into() } else { income.to_string() };
    format!(
        "SYN-{number:05},{year},{sex},{marital},{income},{years_in_job},{housing},{purpose},\
         {amount},{utilisation:.2},{late_payments},{defaulted}\n"
    )
}

#[test]
fn the_fixture_is_what_the_seed_gives() {
    let mut rng = Rng::with_seed(2025);
    let years = (2021..=THIS_YEAR).flat_map(|year| [year; LOANS_A_YEAR]);
    let loans: String = years.zip(1..).map(|(year, number)| loan(&mut rng, number, year)).collect();
    assert_is_fixture(&(HEADER.to_owned() + &loans), "fixtures/synthetic-loans.csv.gz");
}

pub fn assert_is_fixture(table: &str, path: &str) {
    let path = repository(path);
    if std::env::var_os("UPDATE_FIXTURES").is_some() {
        let mut file = GzEncoder::new(File::create(&path).unwrap(), Compression::best());
        file.write_all(table.as_bytes()).unwrap();
        file.finish().unwrap();
    }
    let committed = read_to_string(GzDecoder::new(File::open(path).unwrap())).unwrap();
    assert!(committed == table, "the fixture is not the generator's output");
}
