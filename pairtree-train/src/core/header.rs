//! Finds columns by name.

use foldhash::HashMap;

use super::text::{fold, listed, quoted};
use crate::core::Feature;
use crate::{Error, Result};

/// The names of a table's columns. A name may be empty or repeated, but cannot then be used.
#[derive(Debug, Clone)]
pub struct Header {
    pub names: Vec<String>,
    by_folded: HashMap<String, Vec<usize>>,
}

/// The positions in `names` of the columns that `list` names. Each item of the list is a name, or
/// several with commas between; `option` is the flag that it came from.
pub fn find_columns(names: &[&str], list: &[String], option: &str) -> Result<Vec<usize>> {
    Header::new(names.iter().map(|&name| name.into()).collect()).find_all(list, option)
}

impl Header {
    pub fn new(names: Vec<String>) -> Self {
        let mut by_folded = HashMap::<_, Vec<_>>::default();
        for (index, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            by_folded.entry(fold(name).into_owned()).or_default().push(index);
        }
        Self { names, by_folded }
    }

    pub fn of_features(features: &[Feature]) -> Self {
        Self::new(features.iter().map(|feature| feature.name.clone()).collect())
    }

    /// The columns with just this name or, if there are none, those whose names fold alike.
    pub fn matches(&self, name: &str) -> Vec<usize> {
        let alike = |name: &str| self.by_folded.get(&*fold(name));
        let bare = name.trim().strip_prefix('`').and_then(|name| name.strip_suffix('`'));
        let Some(alike) = alike(name).or_else(|| alike(bare?)) else { return Vec::new() };
        let is_exact = |index: &usize| self.names[*index] == bare.unwrap_or(name);
        let any_exact = alike.iter().any(is_exact);
        alike.iter().copied().filter(|index| !any_exact || is_exact(index)).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        !self.matches(name).is_empty()
    }

    /// The one column of this name, which `user`, an option or a model, asks for.
    pub fn find(&self, name: &str, user: &str) -> Result<usize> {
        match self.matches(name)[..] {
            [] => Err(self.absent(name, user)),
            [index] => Ok(index),
            [first, second, ..] => Err(Error::data(format!(
                "columns {} and {} are both named {}; rename or remove one",
                first + 1,
                second + 1,
                quoted(name)
            ))),
        }
    }

    /// The columns in a list, in its order and each once.
    pub fn find_all(&self, list: &[String], user: &str) -> Result<Vec<usize>> {
        let mut seen = vec![false; self.names.len()];
        let found: Result<Vec<_>> =
            self.split(list).iter().map(|name| self.find(name, user)).collect();
        Ok(found?.into_iter().filter(|&index| !std::mem::replace(&mut seen[index], true)).collect())
    }

    /// The names in a list. A comma separates names unless it is in backticks, or the parts around
    /// it are no columns but their whole is one.
    pub fn split(&self, list: &[String]) -> Vec<String> {
        const MOST_COMMAS: usize = 8;
        let mut names = Vec::new();
        for item in list {
            let mut parts = &split_outside_backticks(item)[..];
            let all_known = parts.iter().all(|part| self.has(part)) && !self.has(item);
            while !parts.is_empty() {
                let longest = if all_known { 1 } else { parts.len().min(MOST_COMMAS + 1) };
                let taken =
                    (2..=longest).rev().find(|&n| self.has(&parts[..n].join(","))).unwrap_or(1);
                names.push(parts[..taken].join(",").trim().to_owned());
                parts = &parts[taken..];
            }
        }
        names.retain(|name| !name.is_empty());
        names
    }

    pub fn absent(&self, name: &str, user: &str) -> Error {
        let named = || self.names.iter().filter(|name| !name.is_empty());
        let wanted = fold(name);
        let likeness = |other: &str| {
            let other = fold(other);
            let part = wanted.len() > 2 && other.contains(&*wanted);
            let brief = other.len().max(wanted.len()) < 200;
            let spelling =
                if brief { strsim::normalized_damerau_levenshtein(&wanted, &other) } else { 0.0 };
            spelling.max(if part { 0.6 } else { 0.0 })
        };
        let nearest =
            named().rev().map(|other| (likeness(other), other)).max_by(|a, b| a.0.total_cmp(&b.0));
        let help = match nearest {
            Some((likeness, other)) if likeness >= 0.6 => {
                format!("did you mean {}?", quoted(other))
            }
            _ => format!("the columns are {}", listed(named().map(|name| quoted(name)))),
        };
        Error::data(format!("{user} needs a column {}, and there is none; {help}", quoted(name)))
    }
}

fn split_outside_backticks(item: &str) -> Vec<&str> {
    let mut inside = false;
    let separates = |c| {
        inside ^= c == '`';
        c == ',' && !inside
    };
    item.split(separates).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 7] = ["Income", "a,b", "a", "b", "x,y", "age", "AGE"];

    fn find(list: &str) -> Result<Vec<usize>> {
        find_columns(&NAMES, &[list.into()], "--features")
    }

    #[test]
    fn lists_take_awkward_names() {
        assert_eq!(find(" income ,b,a,b"), Ok(vec![0, 3, 2]));
        assert_eq!(find("`a,b`,a"), Ok(vec![1, 2]));
        assert_eq!(find("x,y,AGE"), Ok(vec![4, 6]));
    }

    #[test]
    fn a_bad_name_gets_help() {
        let message = |list| find(list).unwrap_err().to_string();
        assert!(message("incmoe").ends_with("did you mean \"Income\"?"));
        assert!(message("zzz").contains("the columns are \"Income\", \"a,b\""));
        assert!(message("Age").starts_with("columns 6 and 7 are both named"));
    }
}
