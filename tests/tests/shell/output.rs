use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use pairtree_tests::{Sandbox, assert_mentions};

use super::{TRAIN, with_loans};

const PREDICT: &str = "predict m.ptree loans.csv";
const NOBODY: u32 = 65_534;
const SIGINT: i32 = 2;
const SIGKILL: i32 = 9;
const SIGTERM: i32 = 15;

/// A folder with a table, a model and an earlier output.
fn with_model() -> Sandbox {
    let sandbox = with_loans();
    sandbox.ok(&format!("{TRAIN} -o m.ptree"));
    sandbox.write("out", "earlier");
    sandbox
}

fn file_count(sandbox: &Sandbox) -> usize {
    fs::read_dir(sandbox.path("")).unwrap().count()
}

#[track_caller]
fn assert_untouched(sandbox: &Sandbox) {
    assert_eq!((sandbox.text("out").as_str(), file_count(sandbox)), ("earlier", 3));
}

fn mode(sandbox: &Sandbox, name: &str) -> u32 {
    fs::metadata(sandbox.path(name)).unwrap().mode() & 0o777
}

fn set_mode(sandbox: &Sandbox, name: &str, mode: u32) {
    fs::set_permissions(sandbox.path(name), Permissions::from_mode(mode)).unwrap();
}

/// A shell script, in which `$0` is the command.
fn script(sandbox: &Sandbox, script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).arg(sandbox.command("").get_program()).current_dir(sandbox.path(""));
    shell
}

#[track_caller]
fn said(mut command: Command, status: i32) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{said}");
    said
}

#[test]
fn a_new_file_has_the_usual_permissions_and_an_old_one_keeps_its_own() {
    let sandbox = with_model();
    assert_eq!(mode(&sandbox, "m.ptree"), mode(&sandbox, "loans.csv"));
    set_mode(&sandbox, "out", 0o640);
    sandbox.ok(&format!("{PREDICT} -o out"));
    assert_eq!((mode(&sandbox, "out"), sandbox.text("out")), (0o640, sandbox.ok(PREDICT)));
}

#[test]
fn links_devices_and_pipes_stay_what_they_are() {
    let sandbox = with_model();
    let expected = sandbox.ok(PREDICT);
    for target in ["out", "not-yet-there"] {
        symlink(target, sandbox.path("link")).unwrap();
        sandbox.ok(&format!("{PREDICT} -o link"));
        assert_eq!(sandbox.text(target), expected);
        assert!(sandbox.path("link").is_symlink());
        fs::remove_file(sandbox.path("link")).unwrap();
    }
    assert_eq!(sandbox.ok(&format!("{PREDICT} -o /dev/null")), "");
    assert_eq!(sandbox.ok(&format!("{PREDICT} -o -")), expected);
    said(script(&sandbox, &format!("\"$0\" {PREDICT} -o /dev/stdout >> out")), 0);
    assert_eq!(sandbox.text("out"), expected.repeat(2));
    let piped =
        format!("mkfifo pipe; cat pipe > out & \"$0\" {PREDICT} -o pipe; wait; test -p pipe");
    said(script(&sandbox, &piped), 0);
    assert_eq!(sandbox.text("out"), expected);
}

#[test]
fn an_output_never_overwrites_an_input() {
    let sandbox = with_model();
    sandbox.write("prices.csv", "test,cost\nage,1\n");
    symlink("loans.csv", sandbox.path("soft")).unwrap();
    fs::hard_link(sandbox.path("loans.csv"), sandbox.path("hard")).unwrap();
    let inputs = || ["loans.csv", "m.ptree", "prices.csv"].map(|name| sandbox.bytes(name));
    let before = inputs();
    let lines = [
        format!("{TRAIN} -o ./loans.csv"),
        format!("{TRAIN} -o soft"),
        format!("{TRAIN} -o hard"),
        format!("{TRAIN} -o out --cv-table loans.csv"),
        format!("{TRAIN} -o new --cv-table ./new"),
        format!("{TRAIN} --test-costs prices.csv -o prices.csv"),
        format!("{TRAIN} --schema m.ptree -o m.ptree"),
        format!("{PREDICT} -o m.ptree"),
        format!("{PREDICT} >> loans.csv"),
        "predict m.ptree - -o loans.csv < loans.csv".into(),
        "export m.ptree --format blob -o m.ptree".into(),
        "report m.ptree loans.csv -o loans.csv".into(),
        "diagnose loans.csv --label bad --test-costs prices.csv -o prices.csv".into(),
    ];
    for line in lines {
        assert_mentions(&said(script(&sandbox, &format!("\"$0\" {line}")), 2), &["overwrite"]);
        assert!(inputs() == before, "{line}");
    }
}

#[test]
fn a_bad_path_fails_before_the_data_is_read() {
    let sandbox = with_loans();
    symlink("loop", sandbox.path("loop")).unwrap();
    for path in ["absent/m.ptree", "absent/", ".", "loop", "loans.csv/m.ptree"] {
        let line = format!("{} -o {path}", TRAIN.replace("loans", "unread"));
        assert_mentions(&sandbox.fails(&line, 1), &[&format!("cannot write {path}: ")]);
    }
}

#[test]
fn a_write_that_fails_midway_leaves_the_old_file() {
    let sandbox = with_model();
    // The limit refuses bytes as a full disk does, and needs no privilege.
    let limited = format!("trap '' XFSZ; ulimit -f 1; \"$0\" {TRAIN} -o out");
    assert_mentions(&said(script(&sandbox, &limited), 1), &["cannot write out: "]);
    assert_untouched(&sandbox);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_device_is_an_error() {
    let sandbox = with_model();
    for line in [format!("{PREDICT} -o /dev/full"), "show m.ptree > /dev/full".into()] {
        assert_mentions(&said(script(&sandbox, &format!("\"$0\" {line}")), 1), &["cannot write"]);
    }
}

#[test]
fn a_read_only_folder_or_file_is_left_alone() {
    let (sandbox, elsewhere) = (with_model(), with_loans());
    // Root may write anywhere, so it hands the job, and a copy of the command, to another user.
    let is_root = fs::metadata(sandbox.path("out")).unwrap().uid() == 0;
    said(script(&elsewhere, "cp \"$0\" pairtree; chmod 755 . pairtree"), 0);
    for (folder, file) in [(0o555, 0o666), (0o777, 0o444)] {
        set_mode(&sandbox, "", folder);
        set_mode(&sandbox, "out", file);
        let mut command = Command::new(elsewhere.path("pairtree"));
        command.args(sandbox.command(&format!("{TRAIN} -o out")).get_args());
        command.current_dir(sandbox.path(""));
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        assert_mentions(&said(command, 1), &["cannot write out: Permission denied"]);
        assert_untouched(&sandbox);
    }
}

/// Starts a command that reads its rows from a pipe, and returns a batch of rows for it.
fn start(sandbox: &Sandbox, line: &str) -> (Child, String) {
    let table = sandbox.text("loans.csv");
    let (header, rows) = table.split_at(table.find('\n').unwrap() + 1);
    let mut command = sandbox.command(line);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    feed(&mut child, header);
    (child, rows.repeat(100))
}

fn feed(child: &mut Child, text: &str) {
    child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
}

/// Sends a signal, and waits for the end with the child's input still open.
fn stop(mut child: Child, signal: i32) {
    let _input = child.stdin.take();
    let kill = format!("kill -{signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().signal(), Some(signal));
}

#[test]
fn an_interrupt_while_writing_leaves_the_old_file_and_no_draft() {
    let sandbox = with_model();
    for signal in [SIGINT, SIGTERM] {
        let (mut child, rows) = start(&sandbox, "predict m.ptree - -o out");
        let began = Instant::now();
        feed(&mut child, &rows);
        while file_count(&sandbox) == 3 {
            assert!(began.elapsed() < Duration::from_secs(60), "no draft appeared");
            feed(&mut child, &rows);
        }
        stop(child, signal);
        assert_untouched(&sandbox);
    }
}

#[test]
fn training_leaves_nothing_behind_even_when_killed() {
    let sandbox = with_model();
    for signal in [SIGINT, SIGKILL] {
        let (mut child, rows) =
            start(&sandbox, &format!("{} -o out", TRAIN.replace("loans.csv", "-")));
        // This is more than a pipe holds, so the command has opened its output and is reading.
        feed(&mut child, &rows);
        stop(child, signal);
        assert_untouched(&sandbox);
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = with_model();
    for line in [PREDICT, "show m.ptree", "export m.ptree --format json", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(line);
        command.stdout(writer);
        assert_eq!(said(command, 0), "");
    }
}
