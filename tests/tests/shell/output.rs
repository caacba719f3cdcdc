use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};

use pairtree_tests::{Sandbox, assert_mentions};

use super::{TRAIN, with_loans};

const PREDICT: &str = "predict m.ptree loans.csv";
const NOBODY: u32 = 65_534;
const SIGHUP: i32 = 1;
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
#[cfg(target_os = "linux")]
fn a_file_keeps_its_own_acl_and_gains_none_from_its_folder() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};
    const ACCESS: &str = "system.posix_acl_access";
    // Linux's encoding of user::rw-, user:nobody:rw-, group::---, mask::rw-, other::---.
    let entries = [(1, 6, !0), (2, 6, NOBODY), (4, 0, !0), (16, 6, !0), (32, 0, !0)];
    let words = entries.into_iter().flat_map(|(tag, access, id)| [tag | access << 16, id]);
    let acl: Vec<u8> = [2].into_iter().chain(words).flat_map(u32::to_le_bytes).collect();

    let sandbox = with_model();
    sandbox.write("plain", "earlier");
    set_mode(&sandbox, "plain", 0o660);
    for (name, kind) in [("out", ACCESS), ("", "system.posix_acl_default")] {
        setxattr(sandbox.path(name), kind, &acl, XattrFlags::empty()).expect("ACL support");
    }
    for (name, expected) in [("out", Some(&acl)), ("plain", None), ("new", Some(&acl))] {
        sandbox.ok(&format!("{PREDICT} -o {name}"));
        let mut found = [0; 256];
        let length = getxattr(sandbox.path(name), ACCESS, &mut found).ok();
        assert_eq!(length.map(|length| found[..length].to_vec()).as_ref(), expected, "{name}");
        assert_eq!(mode(&sandbox, name), 0o660, "{name}");
    }
}

#[test]
fn a_group_that_cannot_be_kept_passes_its_access_to_no_other() {
    let (sandbox, elsewhere) = (with_model(), with_loans());
    // Only root can make a file whose owner is outside its group.
    if fs::metadata(sandbox.path("out")).unwrap().uid() != 0 {
        return;
    }
    said(script(&elsewhere, "cp \"$0\" pairtree; chmod 755 . pairtree"), 0);
    set_mode(&sandbox, "", 0o777);
    for (before, after) in [(0o660, 0o600), (0o604, 0o600), (0o664, 0o644)] {
        chown(sandbox.path("out"), Some(NOBODY), Some(0)).unwrap();
        set_mode(&sandbox, "out", before);
        let mut command = Command::new(elsewhere.path("pairtree"));
        command.args(sandbox.command(&format!("{PREDICT} -o out")).get_args());
        command.current_dir(sandbox.path("")).uid(NOBODY).gid(NOBODY);
        said(command, 0);
        assert_eq!(mode(&sandbox, "out"), after, "{before:o}");
    }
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
    fs::create_dir(sandbox.path("folder")).unwrap();
    symlink(".", sandbox.path("here")).unwrap();
    symlink("new", sandbox.path("dangling")).unwrap();
    fs::hard_link(sandbox.path("loans.csv"), sandbox.path("hard")).unwrap();
    let inputs = || ["loans.csv", "m.ptree", "prices.csv"].map(|name| sandbox.bytes(name));
    let before = inputs();
    let lines = [
        format!("{TRAIN} -o ./loans.csv"),
        format!("{TRAIN} -o soft"),
        format!("{TRAIN} -o hard"),
        format!("{TRAIN} -o out --cv-table loans.csv"),
        format!("{TRAIN} -o new --cv-table ./new"),
        format!("{TRAIN} -o new --cv-table folder/../new"),
        format!("{TRAIN} -o new --cv-table here/new"),
        format!("{TRAIN} -o dangling --cv-table new"),
        format!("{TRAIN} -o out --cv-table folder/../out"),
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
fn a_signal_while_writing_leaves_the_old_file_and_no_draft() {
    let sandbox = with_model();
    for signal in [SIGHUP, SIGINT, SIGTERM, SIGKILL] {
        let (mut child, rows) = start(&sandbox, "predict m.ptree - -o out");
        for batch in 0.. {
            assert!(batch < 1000, "nothing was written");
            feed(&mut child, &rows);
            if batch > 20 && has_written(&child, &sandbox) {
                break;
            }
        }
        stop(child, signal);
        assert_untouched(&sandbox);
    }
}

/// Whether the process holds an unnamed file with contents in the folder. Only Linux can tell.
fn has_written(child: &Child, sandbox: &Sandbox) -> bool {
    let Ok(open) = fs::read_dir(format!("/proc/{}/fd", child.id())) else { return true };
    open.flatten().map(|entry| entry.path()).any(|path| {
        fs::read_link(&path).is_ok_and(|target| target.starts_with(sandbox.path("")))
            && fs::metadata(path).is_ok_and(|file| file.nlink() == 0 && file.len() > 0)
    })
}

#[test]
fn a_hangup_is_ignored_under_nohup() {
    let sandbox = with_model();
    let rows = "cat loans.csv; for _ in $(seq 100); do tail -n +2 loans.csv; done";
    // The first rows overfill the pipe, so the command is running when the signal comes.
    let line = format!(
        "trap '' HUP; mkfifo pipe; \"$0\" predict m.ptree - -o out < pipe & \
         {{ {rows}; kill -HUP $!; }} > pipe; wait $!"
    );
    said(script(&sandbox, &line), 0);
    assert_eq!(sandbox.text("out").lines().count(), 1 + 101 * 400);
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
