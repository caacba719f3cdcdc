//! `--config job.toml`: a command's options in a file, keyed by their long flags.
//!
//! The file is turned into flags, so that each option is declared, parsed and checked once.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command};
use toml::{Table, Value};

use crate::{Error, Result};

const ID: &str = "config_file";

/// Flattened into a command's arguments, this lets a file hold them.
#[derive(Debug, clap::Args)]
pub(super) struct ConfigFile {
    /// Read options from a TOML file, keyed by their long names. The command line wins
    #[arg(id = ID, long = "config", value_name = "FILE")]
    pub(super) path: Option<PathBuf>,
}

/// The command line, with the options of its config file written in as flags.
pub(super) fn expand(
    program: impl FnOnce() -> Command,
    mut words: Vec<OsString>,
) -> Result<Vec<OsString>> {
    // Most command lines name no file, and need not be parsed twice.
    if !words.iter().any(|word| word.as_encoded_bytes().starts_with(b"--config")) {
        return Ok(words);
    }
    // The file may hold required options. Other mistakes are reported by the real parse.
    let mut program = program().ignore_errors(true);
    let Ok(matches) = program.try_get_matches_from_mut(&words) else { return Ok(words) };
    let Some((name, given)) = matches.subcommand() else { return Ok(words) };
    let (Some(command), Ok(Some(path))) =
        (program.find_subcommand(name), given.try_get_one::<PathBuf>(ID))
    else {
        return Ok(words);
    };
    let bytes =
        fs::read(path).map_err(|e| Error::io(format_args!("read {}", path.display()), &e))?;
    let flags = parse(&bytes).and_then(|table| flags(&table, command, given));
    words.splice(2..2, flags.map_err(|error| error.within(Path::display(path)))?);
    Ok(words)
}

/// The config file that gives a model's options, which are a flat JSON object.
pub(super) fn to_toml(options: &str) -> Result<String> {
    let unreadable = |cause: &dyn std::error::Error| {
        Error::model(format!("the model's options cannot be written as TOML: {cause}"))
    };
    let mut options: serde_json::Map<_, _> =
        serde_json::from_str(options).map_err(|cause| unreadable(&cause))?;
    options.retain(|_, value| {
        !(value.is_null() || *value == false || value.as_array().is_some_and(Vec::is_empty))
    });
    toml::to_string(&options).map_err(|cause| unreadable(&cause))
}

fn parse(bytes: &[u8]) -> Result<Table> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        return Err(Error::usage("this is not UTF-8 text; save it as UTF-8"));
    }
    text.parse().map_err(|error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        Error::usage(format!(
            "line {}: {}; write one option a line, as in label = 'default'",
            before.matches('\n').count() + 1,
            error.message()
        ))
    })
}

fn flags(table: &Table, command: &Command, given: &ArgMatches) -> Result<Vec<OsString>> {
    let is_given =
        |arg: &Arg| given.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine);
    let excludes = |a: &Arg, b: &Arg| command.get_arg_conflicts_with(a).contains(&b);
    let mut flags = Vec::new();
    for (key, value) in table {
        let arg = option_named(key, command)?;
        let words = words_for(arg, value).map_err(|error| error.within(key))?;
        let overruled = (command.get_arguments().filter(|other| is_given(other)))
            .any(|other| other == arg || excludes(other, arg) || excludes(arg, other));
        if !overruled {
            flags.extend(words.into_iter().map(OsString::from));
        }
    }
    Ok(flags)
}

fn key_of(arg: &Arg) -> &str {
    arg.get_long().unwrap_or(arg.get_id().as_str())
}

fn option_named<'a>(key: &str, command: &'a Command) -> Result<&'a Arg> {
    let options =
        || command.get_arguments().filter(|arg| ![ID, "help"].contains(&arg.get_id().as_str()));
    let spelt = key.trim_start_matches('-').replace('_', "-").to_lowercase();
    options().find(|arg| key_of(arg) == spelt).ok_or_else(|| {
        let name = command.get_name();
        let likeness = options().map(key_of).map(|known| (strsim::jaro(&spelt, known), known));
        let remedy = match likeness.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((likeness, known)) if likeness > 0.8 => format!("did you mean `{known}`?"),
            _ => format!("`pairtree {name} --help` lists them"),
        };
        Error::usage(format!("`{key}` is not an option of {name}; {remedy}"))
    })
}

/// The words that would give this value on the command line.
fn words_for(arg: &Arg, value: &Value) -> Result<Vec<String>> {
    let key = key_of(arg);
    if !arg.get_action().takes_values() {
        let on = value.as_bool().ok_or_else(|| Error::usage("write true or false"))?;
        return Ok(on.then(|| format!("--{key}")).into_iter().collect());
    }
    let mut texts = match value {
        Value::Array(items) => items.iter().map(text).collect(),
        Value::Table(pairs) => {
            pairs.iter().map(|(name, value)| Ok(format!("{name}={}", text(value)?))).collect()
        }
        single => text(single).map(|text| vec![text]),
    }?;
    if texts.len() > 1 && !matches!(arg.get_action(), ArgAction::Append) {
        texts = vec![texts.join(",")];
    }
    texts.iter().try_for_each(|text| check(arg, text))?;
    let word = |text| if arg.is_positional() { text } else { format!("--{key}={text}") };
    Ok(texts.into_iter().map(word).collect())
}

fn text(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Float(number) => Ok(number.to_string()),
        Value::Array(_) | Value::Table(_) => Err(Error::usage("write a value or a flat list")),
        other => Ok(other.to_string()),
    }
}

/// Parses one value alone, so that its error can name the file.
fn check(arg: &Arg, text: &str) -> Result<()> {
    let alone = Arg::new("value")
        .long("value")
        .value_parser(arg.get_value_parser().clone())
        .value_delimiter(arg.get_value_delimiter())
        .ignore_case(arg.is_ignore_case_set());
    let parsed = Command::new("").arg(alone).try_get_matches_from(["", &format!("--value={text}")]);
    parsed.map(drop).map_err(|error| {
        let choices: Vec<_> = arg.get_possible_values();
        let choices: Vec<_> = choices.iter().map(|choice| choice.get_name()).collect();
        Error::usage(match std::error::Error::source(&error) {
            Some(cause) => format!("`{text}` is not valid: {cause}"),
            None if choices.is_empty() => format!("`{text}` is not valid"),
            None => format!("`{text}` is not one of {}", choices.join(", ")),
        })
    })
}
