//! How cells are read. Training settles it, and the model keeps it.

/// The rules for the columns that a model reads as numbers, or tests for blanks.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReadRules {
    /// The training file's delimiter, if it had one.
    pub delimiter: Option<u8>,
    /// The decimal mark that training was given, or that its columns agreed on.
    pub decimal_mark: Option<char>,
    /// Each column's name and its rule.
    pub columns: Vec<(String, ColumnRule)>,
}

/// How one column's text is read.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ColumnRule {
    /// Whether it holds numbers, among which such words as `none` are blanks.
    pub numeric: bool,
    /// Whether `NA` is a blank among its words, and not a code like `FR`.
    pub na_is_blank: bool,
    /// The percent sign or the currency beside its numbers.
    pub unit: Option<String>,
    /// The decimal mark that its own cells showed.
    pub decimal_mark: Option<char>,
}
