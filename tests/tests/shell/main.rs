//! What every command shares (help, config files, output files), and `diagnose`.

mod config;
mod diagnose;
mod help;
mod model_file;
#[cfg(unix)]
mod output;

use pairtree_tests::{Sandbox, sandbox};

const TRAIN: &str = "train loans.csv --label bad --cost-fp 1 --cost-fn 'amount / 100'";

/// A folder that holds `loans.csv`.
fn with_loans() -> Sandbox {
    let mut random = fastrand::Rng::with_seed(1);
    let mut table = String::from("age,job,amount,bad\n");
    for _ in 0..400 {
        let (age, job) = (random.u32(18..70), ["cook", "nurse", "pilot"][random.usize(..3)]);
        let bad = random.f64() < if age < 35 && job != "pilot" { 0.6 } else { 0.05 };
        table += &format!("{age},{job},{},{}\n", 100 * random.u32(1..6), u8::from(bad));
    }
    let sandbox = sandbox!();
    sandbox.write("loans.csv", table);
    sandbox
}
