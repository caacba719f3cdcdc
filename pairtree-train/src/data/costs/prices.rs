//! What reading each feature costs.

use std::collections::BTreeSet;

use super::CaseOptions;
use crate::core::text::quoted;
use crate::core::{Feature, Header, Price};
use crate::data::{Columns, Formula, read_list};
use crate::formula::{Expr, as_formula};
use crate::table::Block;
use crate::{Error, Result};

const OPTION: &str = "--test-costs";

/// Columns, each with the formula of its price. All others are free.
pub(crate) type PriceList = Vec<(String, String)>;

/// A price list bound to a table's columns.
#[derive(Debug)]
pub(crate) struct Prices {
    tests: Header,
    pub formulas: Vec<Formula>,
}

impl Prices {
    /// Reads the price file, if there is one. Its tests are a table's columns or a model's features.
    pub fn read<'a>(
        options: &CaseOptions,
        header: &Header,
        features: impl Iterator<Item = &'a Feature>,
    ) -> Result<Option<PriceList>> {
        let Some(path) = &options.test_costs else { return Ok(None) };
        let absent: BTreeSet<_> =
            features.map(|feature| &feature.name).filter(|name| !header.has(name)).collect();
        let tests = Header::new(header.names.iter().chain(absent).cloned().collect());
        let mut list = Vec::new();
        let mut listed = vec![false; tests.names.len()];
        for entry in read_list(path, OPTION, ["test", "cost"], 2)? {
            let ([test, text], [_, number]) = (&entry.cells, entry.numbers);
            let fault = |problem: String| Error::data(problem).within(&entry.place);
            let index = tests.find(test, OPTION).map_err(|error| fault(error.to_string()))?;
            if std::mem::replace(&mut listed[index], true) {
                return Err(fault(format!("{} is priced twice; keep one row", quoted(test))));
            }
            let formula =
                if number.is_nan() { as_formula(text, header) } else { number.to_string() };
            match Expr::parse(&formula, "the cost").map_err(|error| fault(error.to_string()))? {
                Expr::Number(price) if !(0.0..=1e37).contains(&price) => {
                    return Err(fault(format!(
                        "the cost is {text}, but it must be from 0 to 1e37"
                    )));
                }
                _ => list.push((tests.names[index].clone(), formula)),
            }
        }
        Ok(Some(list))
    }

    /// The list without the prices of columns that are not features.
    pub fn of_features(list: &PriceList, features: &[Feature]) -> PriceList {
        let names = Header::of_features(features);
        list.iter().filter(|(test, _)| names.has(test)).cloned().collect()
    }

    pub fn bind(list: &PriceList, columns: &Columns) -> Result<Self> {
        let bind = |(test, text): &(String, String)| {
            Formula::parse(text, &format!("the price of {} in {OPTION}", quoted(test)), columns)
        };
        let tests = Header::new(list.iter().map(|(test, _)| test.clone()).collect());
        Ok(Self { tests, formulas: list.iter().map(bind).collect::<Result<_>>()? })
    }

    /// Whether a column has a price.
    pub fn lists(&self, column: &str) -> bool {
        self.tests.has(column)
    }

    /// Each formula's value on `rows`; nothing for one that is a number.
    pub fn amounts(&self, block: &Block<'_>, rows: &[u32]) -> Result<Vec<Vec<f64>>> {
        let amounts = |formula: &Formula| match formula.expr {
            Expr::Number(_) => Ok(Vec::new()),
            _ => formula.sizes(block, rows),
        };
        self.formulas.iter().map(amounts).collect()
    }

    /// Each feature's price, given the [amounts](Self::amounts) on some rows.
    pub fn of(&self, features: &[Feature], amounts: &[Vec<f64>]) -> Vec<Price> {
        let price = |feature: &Feature| match self.tests.matches(&feature.name).first() {
            None => Price::Flat(0.0),
            Some(&at) if let Expr::Number(price) = self.formulas[at].expr => Price::Flat(price),
            Some(&at) => Price::PerRow(amounts[at].clone()),
        };
        features.iter().map(price).collect()
    }
}
