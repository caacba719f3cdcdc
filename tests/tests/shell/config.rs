use pairtree_tests::{Sandbox, assert_mentions};

use super::{TRAIN, with_loans};

const JOB: &str = "# Loans\nlabel = 'bad'\ncost-fp = 1\ncost_fn = \"amount / 100\"\n";

/// Runs a command that writes a model, and returns the model's blob.
#[track_caller]
fn blob(sandbox: &Sandbox, line: &str) -> Vec<u8> {
    sandbox.ok(&format!("{line} -o m.ptree"));
    sandbox.ok("export m.ptree --format blob -o m.bin");
    sandbox.bytes("m.bin")
}

#[test]
fn a_file_gives_what_its_flags_give_however_it_was_saved() {
    let sandbox = with_loans();
    let expected = blob(&sandbox, TRAIN);
    let windows = format!("\u{feff}{}", JOB.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [JOB.into(), windows.into_bytes(), utf16] {
        sandbox.write("job.toml", saved);
        assert_eq!(blob(&sandbox, "train loans.csv --config job.toml"), expected);
    }
}

#[test]
fn a_file_can_hold_the_whole_job() {
    let sandbox = with_loans();
    sandbox.write("job.toml", format!("{JOB}data = 'loans.csv'\noutput = 'a.ptree'\njson = true"));
    assert_eq!(sandbox.json("train --config=job.toml")["rows"], 400);
    assert!(sandbox.path("a.ptree").exists());
    assert_mentions(&sandbox.fails("train --config job.toml -o job.toml", 2), &["overwrite"]);
}

#[test]
fn the_command_line_wins() {
    let sandbox = with_loans();
    sandbox.write("job.toml", format!("{JOB}ignore = ['age']\nmax-depth = 1\ndata = 'absent.csv'"));
    let flags = "--ignore job --max-depth 3";
    let from_both = blob(&sandbox, &format!("train --config job.toml loans.csv {flags}"));
    assert_eq!(from_both, blob(&sandbox, &format!("{TRAIN} {flags}")));
    assert_ne!(from_both, blob(&sandbox, "train --config job.toml loans.csv"));
}

#[test]
fn a_flag_displaces_the_keys_that_contradict_it() {
    let sandbox = with_loans();
    let options = |line: &str| {
        sandbox.ok(&format!("{line} -o m.ptree"));
        sandbox.ok("show m.ptree --config")
    };
    // The file's keys, the flags, and what is left of the keys.
    for (keys, flags, left) in [
        ("holdout = 0.2", "--holdout-last 0.3", ""),
        ("holdout-where = 'age > 60'", "--holdout 0.3", ""),
        ("ignore = ['age,amount', 'job']", "--features age,job", "--ignore amount"),
        ("increasing = ['age', 'amount']", "--decreasing age", "--increasing amount"),
        ("max-prob = 0.1\nmin-leaf = 9", "--criterion gini", "--min-leaf 9"),
        ("min-gain = 0.1\ncriterion = 'gini'\nmax-depth = 2", "--learner boost", "--max-depth 2"),
        ("trees = 3\nlearner = 'forest'\ncriterion = 'gini'", "--learner tree", "--criterion gini"),
        ("trees = 3\nlearner = 'boost'", "--learner forest", "--trees 3"),
    ] {
        sandbox.write("job.toml", format!("{JOB}{keys}"));
        let from_both = options(&format!("train loans.csv --config job.toml {flags}"));
        assert_eq!(from_both, options(&format!("{TRAIN} {flags} {left}")), "{keys}");
    }
    sandbox.write("job.toml", JOB);
    let costs = "--cost0 amount --cost1 200";
    let from_both = options(&format!("train loans.csv --config job.toml {costs}"));
    assert_eq!(from_both, options(&format!("train loans.csv --label bad {costs}")));

    // A file that contradicts itself is a mistake, whatever the flags.
    sandbox.write("job.toml", format!("{JOB}trees = 3"));
    let message = sandbox.fails("train loans.csv -o m --config job.toml --criterion gini", 2);
    assert_mentions(&message, &["--trees applies only"]);
}

#[test]
fn the_config_that_show_prints_makes_the_same_model() {
    let sandbox = with_loans();
    sandbox.write("prices.csv", "test,cost\njob,0.01\n");
    let jobs = [
        format!("{TRAIN} --where 'job != \"pilot\"' --missing age=18 --missing age=19 --seed 7"),
        format!("{TRAIN} --criterion gini,pair --splits subset --folds 3 --actions lend,refuse"),
        format!("{TRAIN} --learner boost --max-bytes 300 --folds 3 --holdout 0.25 --delimiter ,"),
        format!("{TRAIN} --decide per-row --features age,job --test-costs prices.csv"),
        "train loans.csv --cost0 'bad * amount' --cost1 -0.5+90 --known amount".into(),
        "train loans.csv --label bad --costs marketing --cost-param balance=amount --cost-param rate=0.02".into(),
        "diagnose loans.csv --label bad --method eg2,idx --bins 4 --time-limit 60".into(),
    ];
    for job in jobs {
        let expected = blob(&sandbox, &job);
        let config = sandbox.ok("show m.ptree --config");
        sandbox.write("job.toml", &config);
        let command = job.split(' ').next().unwrap();
        assert_eq!(blob(&sandbox, &format!("{command} loans.csv --config job.toml")), expected);
        assert_eq!(sandbox.ok("show m.ptree --config"), config);
    }
}

#[test]
fn mistakes_name_the_file_and_the_remedy() {
    let sandbox = with_loans();
    let mistakes: [(&[u8], &[&str]); 8] = [
        (b"max-dpeth = 3", &["max-dpeth", "'--max-depth'"]),
        (b"zzz = 3", &["unexpected", "zzz"]),
        (b"config = 'job.toml'", &["`config` is not an option"]),
        (b"max-depth = 'deep'", &["max-depth", "deep"]),
        (b"learner = 'bush'", &["learner", "tree, forest, boost"]),
        (b"json = 'yes'", &["json", "unexpected value 'yes'"]),
        (b"seed = 1\nlabel = bad", &["line 2"]),
        (b"label = 'd\xe9faut'", &["UTF-8"]),
    ];
    for (contents, parts) in mistakes {
        sandbox.write("job.toml", contents);
        let message = sandbox.fails("train loans.csv -o m.ptree --config job.toml", 2);
        assert_mentions(&message, &[&["job.toml"], parts].concat());
        assert!(!message.contains("Usage"), "{message}");
    }
}
