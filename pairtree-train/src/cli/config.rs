//! `--config job.toml`: a command's options in a file, keyed by their long flags.
//!
//! The file is turned into flags, so that clap declares, parses and checks each option once.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, Args, Command, FromArgMatches};
use toml::{Table, Value};

use crate::learn::LearnOptions;
use crate::{Error, Result};

/// Forms of one setting. A flag of one form displaces the file's keys of the others.
const FORMS: [&[&[&str]]; 2] = [
    &[&["holdout"], &["holdout-last"], &["holdout-where"]],
    &[
        &["cost-fp", "cost-fn", "cost-tp", "cost-tn"],
        &["cost0", "cost1"],
        &["costs", "cost-param"],
        &["action-cost"],
        &["cost-if-negative", "cost-if-positive"],
        &["treatment", "control", "outcome", "treatment-cost", "propensity"],
    ],
];
/// Lists that cannot share a column. A flag takes its columns out of the file's other list.
const OPPOSITES: [[&str; 2]; 3] =
    [["features", "ignore"], ["increasing", "decreasing"], ["nominal", "numeric"]];
/// The options that decide which other options of learning apply.
const METHOD: [&str; 2] = ["learner", "criterion"];

/// An option's long name and its values. A switch that is on has the value `true`.
type Setting = (String, Vec<String>);

#[derive(Debug, Args)]
pub(super) struct ConfigFile {
    /// Read options from a TOML file, keyed by their long names. The command line wins
    #[arg(id = "config_file", long = "config", value_name = "FILE")]
    pub(super) path: Option<PathBuf>,
}

/// The command line, with the options of its config file written in as flags.
pub(super) fn expand(program: fn() -> Command, mut line: Vec<OsString>) -> Result<Vec<OsString>> {
    if !line.iter().any(|word| word.as_encoded_bytes().starts_with(b"--config")) {
        return Ok(line);
    }
    // The file may hold required options. Other mistakes are reported by the real parse.
    let matches = program().ignore_errors(true).try_get_matches_from(&line).unwrap_or_default();
    let (name, matches) = matches.subcommand().unwrap_or(("", &matches));
    let Ok(Some(path)) = matches.try_get_one::<PathBuf>("config_file") else { return Ok(line) };
    let command = &program().find_subcommand(name).cloned().unwrap_or_default();
    let bytes =
        fs::read(path).map_err(|e| Error::io(format_args!("read {}", path.display()), &e))?;
    let file = read(&bytes, command).map_err(|error| Error::usage(error).within(path.display()))?;
    let given = command.get_arguments().filter_map(|arg| {
        let id = arg.get_id().as_str();
        matches.value_source(id).filter(|source| *source == ValueSource::CommandLine)?;
        let values = matches.get_raw(id)?.map(|value| value.to_string_lossy().into());
        Some((key_of(arg).into(), values.collect()))
    });
    let kept = without_conflicts(file, &Vec::from_iter(given));
    line.splice(2..2, kept.iter().flat_map(|setting| flags(command, setting)).map(Into::into));
    Ok(line)
}

/// The file's settings that the command line neither repeats nor contradicts.
fn without_conflicts(mut file: Vec<Setting>, given: &[Setting]) -> Vec<Setting> {
    let method = |settings: &[Setting]| -> Vec<Setting> {
        settings.iter().filter(|(key, _)| METHOD.contains(&&**key)).cloned().collect()
    };
    let (files_method, mut method) = (method(&file), method(given));
    file.sort_by_key(|(key, _)| METHOD.iter().position(|it| it == key).unwrap_or(METHOD.len()));
    for (flag, columns) in given {
        let form = |forms: &[&[&str]], key: &str| forms.iter().position(|it| it.contains(&key));
        file.retain_mut(|(key, values)| {
            if OPPOSITES.iter().any(|pair| pair.contains(&&**flag) && pair.contains(&&**key)) {
                let named = |column: &&str| columns.join(",").split(',').any(|it| it == *column);
                let rest = |list: &String| {
                    Vec::from_iter(list.split(',').filter(|it| !named(it))).join(",")
                };
                *values = values.iter().map(rest).filter(|list| !list.is_empty()).collect();
            }
            let mut forms = FORMS.iter().filter_map(|it| form(it, flag).zip(form(it, key)));
            key != flag && forms.all(|(given, own)| given == own)
        });
    }
    file.retain(|setting| {
        let keep = applies(setting, &method) || !applies(setting, &files_method);
        method.extend(Some(setting.clone()).filter(|(key, _)| keep && METHOD.contains(&&**key)));
        keep
    });
    file
}

/// False if `setting` is an option of learning that this learner and criterion refuse.
fn applies(setting: &Setting, method: &[Setting]) -> bool {
    let command = LearnOptions::augment_args(Command::new("").no_binary_name(true));
    let settings = method.iter().filter(|(key, _)| *key != setting.0).chain([setting]);
    let line = Vec::from_iter(settings.flat_map(|setting| flags(&command, setting)));
    let options = command.try_get_matches_from(line);
    let options = options.and_then(|matches| LearnOptions::from_arg_matches(&matches));
    options.ok().is_none_or(|options| options.check().is_ok())
}

/// Parses the file, and has clap check its settings alone, so that an error can name the file.
fn read(bytes: &[u8], command: &Command) -> Result<Vec<Setting>, String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        return Err("this is not UTF-8 text; save it as UTF-8".into());
    }
    let table: Table = text.parse().map_err(|error| format!("{error}").trim_end().to_owned())?;
    let setting = |(key, value): (String, Value)| {
        (key.trim_start_matches('-').replace('_', "-").to_lowercase(), values(value))
    };
    let settings = Vec::from_iter(table.into_iter().map(setting));
    if let Some((key, _)) = settings.iter().find(|(key, _)| key == "config" || key == "help") {
        return Err(format!("`{key}` is not an option that a file can hold"));
    }
    let line = settings.iter().flat_map(|setting| flags(command, setting));
    let lenient = command.clone().no_binary_name(true).mut_args(|arg| arg.required(false));
    lenient.try_get_matches_from(line).map(|_| settings.clone()).map_err(|error| {
        let text = error.to_string();
        let lines = text.trim_start_matches("error: ").lines().filter(|line| !line.is_empty());
        let cause =
            lines.take_while(|line| !line.starts_with("Usage") && !line.starts_with("For "));
        Vec::from_iter(cause).join("\n")
    })
}

fn values(value: Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text],
        Value::Float(number) => vec![number.to_string()],
        Value::Array(items) => items.into_iter().flat_map(values).collect(),
        Value::Table(pairs) => (pairs.into_iter())
            .flat_map(|(name, it)| values(it).into_iter().map(move |it| format!("{name}={it}")))
            .collect(),
        other => vec![other.to_string()],
    }
}

fn key_of(arg: &Arg) -> &str {
    arg.get_long().unwrap_or(arg.get_id().as_str())
}

/// The words that would give a setting on the command line.
fn flags(command: &Command, (key, values): &Setting) -> Vec<String> {
    let arg = command.get_arguments().find(|arg| key_of(arg) == key);
    match (arg.map(Arg::get_action), &*values.join(",")) {
        _ if arg.is_some_and(Arg::is_positional) => values.clone(),
        (Some(ArgAction::Append), _) => values.iter().map(|it| format!("--{key}={it}")).collect(),
        (Some(ArgAction::SetTrue), "true") => vec![format!("--{key}")],
        (Some(ArgAction::SetTrue), "false") => Vec::new(),
        (Some(_), _) if values.is_empty() => Vec::new(),
        (_, joined) => vec![format!("--{key}={joined}")],
    }
}

/// The config file that gives these options, which are keyed by their long flags.
pub(super) fn to_toml(mut options: serde_json::Map<String, serde_json::Value>) -> Result<String> {
    options.retain(|_, value| {
        !(value.is_null() || *value == false || value.as_array().is_some_and(Vec::is_empty))
    });
    toml::to_string(&options).map_err(|cause| {
        Error::model(format!("the model's options cannot be written as TOML: {cause}"))
    })
}
