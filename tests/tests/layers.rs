//! Each module of `pairtree-train` imports only from the layers before it.

use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};

const LAYERS: [&str; 12] = [
    "core", "formula", "table", "data", "learn", "diagnose", "model", "score", "export", "report",
    "job", "cli",
];

fn tokens(source: &str) -> Vec<TokenTree> {
    without_colons(source.parse().expect("Rust"))
}

fn without_colons(stream: TokenStream) -> Vec<TokenTree> {
    stream
        .into_iter()
        .filter(|it| !matches!(it, TokenTree::Punct(it) if it.as_char() == ':'))
        .collect()
}

/// Collects the first name of each path that passes through the crate's root, from code that lies
/// `depth` modules below it.
fn names_at_root(code: &[TokenTree], depth: usize, names: &mut Vec<String>) {
    let is = |at: usize, word: &str| matches!(&code[at], TokenTree::Ident(it) if it == word);
    for (at, token) in code.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            let is_module = at >= 2 && is(at - 2, "mod");
            names_at_root(&without_colons(group.stream()), depth + usize::from(is_module), names);
        } else if is(at, "crate") {
            follow(&code[at + 1..], 0, names);
        } else if is(at, "super") && (at == 0 || !is(at - 1, "super")) {
            follow(&code[at..], depth, names);
        }
    }
}

/// Follows the rest of a path that has reached `depth` modules below the root.
fn follow(path: &[TokenTree], depth: usize, names: &mut Vec<String>) {
    match path {
        [TokenTree::Ident(up), rest @ ..] if up == "super" => follow(rest, depth - 1, names),
        [TokenTree::Group(list), ..] => {
            let items = without_colons(list.stream());
            items.split(|it| it.to_string() == ",").for_each(|item| follow(item, depth, names));
        }
        [name, ..] if depth == 0 => names.push(name.to_string()),
        _ => {}
    }
}

/// The layer of a name at the root: its own, or the one that `lib.rs` takes it from.
fn layer_of(name: &str, lib: &str) -> Option<usize> {
    let position = |name: &str| LAYERS.iter().position(|layer| *layer == name);
    position(name).or_else(|| {
        lib.split("\npub use ").skip(1).find_map(|rest| {
            let path = rest.split(';').next()?.trim_start_matches("crate::");
            let mut words = path.split(|c: char| !c.is_alphanumeric() && c != '_');
            let layer = position(words.next()?);
            layer.filter(|_| words.any(|word| word == name))
        })
    })
}

/// What a file, given by its path under `src`, imports from a later layer or from no known one.
fn forbidden(file: &str, source: &str, lib: &str) -> Vec<String> {
    let modules = Vec::from_iter(file.trim_end_matches(".rs").split('/').filter(|it| *it != "mod"));
    let own = layer_of(modules[0], lib).unwrap_or_else(|| panic!("add {file} to LAYERS"));
    let mut names = Vec::new();
    names_at_root(&tokens(source), modules.len(), &mut names);
    names.retain(|name| layer_of(name, lib).is_none_or(|layer| layer > own));
    names
}

fn check(folder: &Path, prefix: &str, lib: &str, faults: &mut Vec<String>) {
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let file = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            check(&entry.path(), &format!("{file}/"), lib, faults);
        } else if file.ends_with(".rs") && file != "lib.rs" && file != "main.rs" {
            let names = forbidden(&file, &fs::read_to_string(entry.path()).unwrap(), lib);
            faults.extend(names.iter().map(|name| format!("{file} imports crate::{name}")));
        }
    }
}

#[test]
fn no_module_imports_from_a_later_layer() {
    let (source, mut faults) = (pairtree_tests::repository("pairtree-train/src"), Vec::new());
    check(&source, "", &fs::read_to_string(source.join("lib.rs")).unwrap(), &mut faults);
    assert!(faults.is_empty(), "the order is {LAYERS:?}, but:\n{}", faults.join("\n"));
}

#[test]
fn every_spelling_of_an_import_is_seen() {
    let lib = "mod core;\npub use crate::core::{\n    Error,\n};\npub use model::Model;";
    for (file, source, expected) in [
        ("data/a.rs", "use crate::score::money;", "score"),
        ("data/a.rs", "use crate::{Error, core::{Rows, Tree}, Model, cli::run};", "Model cli"),
        ("data/a.rs", "fn f() { g(crate::export::json(), 1) }", "export"),
        ("data/a.rs", "use super::super::learn;", "learn"),
        ("data/a.rs", "use super::{b, super::{Model, table}};", "Model"),
        ("data/mod.rs", "use super::Model;", "Model"),
        ("data/mod.rs", "mod tests { use super::*; use super::super::job; }", "job"),
        ("data/a.rs", "use crate::*; use crate as root;", "* as"),
        ("data/a/b.rs", "use super::super::Model; pub(crate) fn f() {} pub(super) fn g() {}", ""),
        ("data/a.rs", "/// [crate::Model]\nconst A: &str = \"crate::Model\";", ""),
    ] {
        let mut found = forbidden(file, source, lib);
        found.dedup();
        assert_eq!(found.join(" "), expected, "{source}");
    }
}
