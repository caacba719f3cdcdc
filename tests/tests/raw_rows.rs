//! A device that is given a row's raw cells decides as `predict` does, also after a retrain.

use pairtree_infer::ModelRef;
use pairtree_tests::{Sandbox, assert_mentions, sandbox};
use pairtree_train::Model;
use pairtree_train::schema::Kind;

const PER_ROW: &str = "--label y --decide per-row --features x,debt,town --level-names --folds 2";

/// Loans whose `debt` has the codes -999 and -1, and whose `tier` and `day` only costs read.
fn loans() -> Sandbox {
    let (sandbox, rng) = (sandbox!(), &mut fastrand::Rng::with_seed(0));
    let mut text = String::from("x,debt,town,amount,rate,tier,day,y\n");
    for _ in 0..1500 {
        let (x, amount, rate) = (rng.f64() * 8.0 - 4.0, rng.u32(50..5000), rng.u8(1..30));
        let debt = rng.choice([-999, -1, 0, 10, 20, 30]).unwrap();
        let town = rng.choice(["Ayr", " AYR", "Évry", "ÉVRY", "unknown", "", "07"]).unwrap();
        let tier = rng.choice(["gold", "Gold ", "tin", "none", ""]).unwrap();
        let risk = x + f64::from(debt.max(-20)) / 10.0 + if debt == -1 { 3.0 } else { 0.0 };
        let risk = risk + if matches!(town, "unknown" | "Évry" | "ÉVRY") { 2.0 } else { -1.0 };
        let (day, y) = (rng.u8(10..29), u8::from(rng.f64() < 1.0 / (1.0 + (-risk / 2.0).exp())));
        text += &format!("{x:.3},{debt},{town},{amount},0.{rate:02},{tier},2024-01-{day},{y}\n");
    }
    sandbox.write("loans.csv", text);
    sandbox
}

/// The actions of firmware built for `built_for` and given the blob of `model`, beside `predict`'s.
fn assert_agrees(sandbox: &Sandbox, built_for: &str, model: &str) -> Vec<String> {
    let [old, new] = [built_for, model].map(|name| Model::load(sandbox.path(name)).unwrap());
    let device = ModelRef::load(new.blob().bytes(), old.blob().device().fingerprint()).unwrap();
    let text = sandbox.text("loans.csv");
    let mut lines = text.lines().map(|line| Vec::from_iter(line.split(',')));
    let header = lines.next().unwrap();
    let decide = |cells: Vec<&str>| {
        let cell = |name: &str| cells[header.iter().position(|it| *it == name).expect(name)];
        let row = old.schema().row().enumerate().map(|(place, it)| match (&*it.name, &it.kind) {
            ("(day >= '2024-01-20')", _) => f32::from(cell("day") >= "2024-01-20"),
            (name, Kind::Numeric) => cell(name).parse().unwrap(),
            (name, Kind::Nominal(_)) => device.level(place, cell(name)).unwrap(),
        });
        device.decide(&Vec::from_iter(row)).unwrap().to_string()
    };
    let actions = Vec::from_iter(lines.map(decide));
    let predicted = sandbox.ok(&format!("predict {model} loans.csv"));
    assert!(
        predicted.lines().skip(1).map(|it| it.rsplit(',').next().unwrap()).eq(&actions),
        "{model}"
    );
    assert!(["0", "1"].iter().all(|action| actions.iter().any(|it| it == action)), "{model}");
    actions
}

#[test]
fn every_form_of_cost_reaches_the_device() {
    let sandbox = loans();
    for options in [
        "--cost-fp 300 --cost-fn '0.2 * amount' --cost-tp 5 --learner boost --trees 20",
        "--cost-fp \"if(tier == 'gold', 900, 200)\" --cost-fn 'if(blank(tier), 50, amount / 4)'",
        "--cost-fp \"if(day >= '2024-01-20', 9, 2)\" --cost-fn \"if(town != 'évry', 3, 6)\"",
        "--cost-fp 'if(blank(debt), 1, 9)' --cost-fn 4 --missing -999 --missing town=unknown",
        "--costs credit --cost-param amount=amount --cost-param rate=rate --cost-param funding=0.01 \
         --cost-param lgd=0.3 --learner forest --trees 4",
        "--costs marketing --cost-param balance=amount --cost-param rate=0.003",
    ] {
        sandbox.ok(&format!("train loans.csv {PER_ROW} {options} -o m"));
        assert_agrees(&sandbox, "m", "m");
    }
}

#[test]
fn a_retrained_blob_carries_its_new_prices_and_codes() {
    let sandbox = loans();
    let train = format!("train loans.csv {PER_ROW} --max-bytes 2000 --cost-fp 300");
    sandbox.ok(&format!("{train} --cost-fn '0.2 * amount' -o old"));
    let before = assert_agrees(&sandbox, "old", "old");
    for change in [
        "--cost-fn '0.05 * amount'",
        "--cost-fn 200",
        "--cost-fn '0.2 * amount' --missing debt=-999 --missing debt=-1 --missing unknown",
    ] {
        sandbox.ok(&format!("{train} --schema old {change} -o new"));
        assert_ne!(assert_agrees(&sandbox, "old", "new"), before);
    }
    let refusal =
        sandbox.fails(&format!("{train} --schema old --cost-fn 'rate * amount' -o new"), 2);
    assert_mentions(&refusal, &["does not supply \"rate\"", "rebuild the firmware"]);
}

#[test]
fn a_fixed_model_carries_its_codes() {
    let sandbox = loans();
    let train = "train loans.csv --label y --features x,debt,town --cost-fp 1 --cost-fn 1";
    sandbox.ok(&format!("{train} --level-names --max-bytes 1000 -o old"));
    sandbox.ok(&format!("{train} --schema old --missing -1 --missing town=unknown -o new"));
    assert_agrees(&sandbox, "old", "new");
    sandbox.write("loans.csv", sandbox.text("loans.csv").replace("unknown", "refused"));
    let refusal = sandbox.fails(&format!("{train} --schema old --missing refused -o new"), 2);
    assert_mentions(&refusal, &["\"refused\" in \"town\"", "unseen level"]);
}

#[test]
fn a_model_for_version_1_firmware_stays_version_1_through_any_number_of_retrains() {
    let sandbox = sandbox!();
    let row = |at: usize| {
        let (job, bad) =
            (["cook", "nurse", "Pilot"][at % 3], ["no", "yes"][usize::from(at % 50 < 15)]);
        format!("{},{job},{},{},{},{bad}\n", 18 + at % 50, 900 + at * 37 % 2000, at % 9, at % 4)
    };
    sandbox.write(
        "new.csv",
        String::from("age,job,income,branch,n,bad\n") + &String::from_iter((0..600).map(row)),
    );
    for name in ["boost-0.1.0.pairtree", "per-row-0.1.0.pairtree"] {
        sandbox.copy(&format!("fixtures/version-1/{name}"));
        sandbox.ok(&format!("train new.csv --folds 2 --schema {name} -o second"));
        sandbox.ok("train new.csv --folds 2 --schema second -o third");
        let [first, third] = [name, "third"].map(|it| Model::load(sandbox.path(it)).unwrap());
        let loaded = ModelRef::load(third.blob().bytes(), first.blob().device().fingerprint());
        assert_eq!(loaded.map(|it| it.version()), Ok(1));
        assert_eq!(third.recipe().cost_matrix(), first.recipe().cost_matrix());
    }
    for (change, reason) in
        [("--missing age=18", "--missing codes"), ("--cost-param rate=0.2", "the costs")]
    {
        let refusal = sandbox.fails(&format!("train new.csv --schema third {change} -o fourth"), 2);
        assert_mentions(&refusal, &[reason, "rebuild the firmware"]);
    }
}
