use pairtree_tests::{assert_mentions, sandbox};

/// The command lines that a help text gives as examples, without `pairtree` or redirections.
fn examples(help: &str) -> Vec<String> {
    let joined = help.replace("\\\n", " ");
    let lines = joined.lines().filter_map(|line| line.strip_prefix("  pairtree "));
    let words = |line| shlex::split(line).expect("an example that fits its line");
    let command = |words: Vec<String>| {
        let words =
            words.iter().map(String::as_str).take_while(|word| ![">", "|", "<"].contains(word));
        shlex::try_join(words).unwrap()
    };
    lines.map(words).map(command).collect()
}

#[test]
fn every_command_has_an_example_that_parses() {
    let sandbox = sandbox!();
    let overview = sandbox.ok("--help");
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<&str> = (listed.take_while(|line| !line.is_empty()))
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert_eq!(commands.len(), 9, "{overview}");
    for command in commands.into_iter().chain([""]) {
        let examples = examples(&sandbox.ok(&format!("{command} --help")));
        assert!(examples.iter().any(|line| line.starts_with(command)), "{command} has no example");
        for example in examples {
            // An example that parses gets as far as looking for its files.
            let output = sandbox.command(&example).output().unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(
                output.status.success() || said.starts_with("error: cannot "),
                "{example}\n{said}"
            );
        }
    }
}

#[test]
fn the_exit_status_tells_bad_usage_from_bad_input() {
    let sandbox = sandbox!();
    assert_mentions(&sandbox.fails("", 2), &["Usage:"]);
    assert_mentions(&sandbox.fails("trian", 2), &["'train'"]);
    let message = sandbox.fails("show absent.ptree", 1);
    assert!(message.starts_with("error: cannot read absent.ptree: "), "{message}");
    assert_eq!(message.lines().count(), 1);
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert_mentions(&sandbox!().ok(&format!("completions {shell}")), &["diagnose", "cost-fp"]);
    }
}
