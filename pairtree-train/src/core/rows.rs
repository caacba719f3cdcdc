//! Rows in the form that learning and scoring read.

use std::hash::Hash;

use foldhash::HashMap;

/// Rows held a column at a time: a whole training set, or one batch of a scoring file.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rows {
    /// The number of rows.
    pub len: usize,
    /// One column for each of the schema's features, coded as the schema says. When scoring,
    /// a feature that was not asked for is empty.
    pub features: Vec<Vec<f32>>,
    /// For each row, the index of the action that its label calls for.
    pub labels: Option<Vec<u16>>,
    /// For each action, what it costs on each row, given the row's outcome. All are finite.
    pub costs: Option<Vec<Vec<f64>>>,
    /// What each mistake would cost, known before the outcome. Only per-row models have these.
    pub stakes: Option<Stakes>,
    /// Each row's weight, above 0. `None` weighs every row 1.
    pub weights: Option<Vec<f64>>,
    /// Rows of one number share a fold. Numbers run from 0, by first appearance.
    pub groups: Option<Vec<u32>>,
    /// What reading each of the schema's features costs, if tests are priced.
    pub prices: Option<Vec<Price>>,
}

/// What each mistake costs over the right decision. On no row are both negative.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Stakes {
    /// `fp - tn`: the price of action 1 on a negative row.
    pub false_positive: Vec<f32>,
    /// `fn - tp`: the price of action 0 on a positive row.
    pub false_negative: Vec<f32>,
}

/// What reading a feature costs; finite and not negative.
#[derive(Debug, Clone, PartialEq)]
pub enum Price {
    /// The same on every row.
    Flat(f64),
    /// One price a row.
    PerRow(Vec<f64>),
}

impl Rows {
    /// The weight of a row.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The feature columns as slices.
    pub fn columns(&self) -> Vec<&[f32]> {
        self.features.iter().map(Vec::as_slice).collect()
    }

    /// The rows for which `keep` is true.
    #[must_use]
    pub fn select(&self, keep: &[bool]) -> Self {
        self.pick(&Vec::from_iter((0..self.len).filter(|&row| keep[row])))
    }

    /// These rows, in this order.
    pub fn pick(&self, rows: &[usize]) -> Self {
        let feature =
            |column: &Vec<f32>| if column.is_empty() { Vec::new() } else { pick(column, rows) };
        let price = |price: &Price| match price {
            Price::Flat(_) => price.clone(),
            Price::PerRow(prices) => Price::PerRow(pick(prices, rows)),
        };
        Self {
            len: rows.len(),
            features: self.features.iter().map(feature).collect(),
            labels: self.labels.as_ref().map(|labels| pick(labels, rows)),
            costs: self
                .costs
                .as_ref()
                .map(|costs| costs.iter().map(|cost| pick(cost, rows)).collect()),
            stakes: self.stakes.as_ref().map(|stakes| Stakes {
                false_positive: pick(&stakes.false_positive, rows),
                false_negative: pick(&stakes.false_negative, rows),
            }),
            weights: self.weights.as_ref().map(|weights| pick(weights, rows)),
            groups: self.groups.as_ref().map(|groups| number_groups(&pick(groups, rows))),
            prices: self.prices.as_ref().map(|prices| prices.iter().map(price).collect()),
        }
    }
}

/// The values for which `keep` is true.
pub fn select<T: Copy>(values: &[T], keep: &[bool]) -> Vec<T> {
    values.iter().zip(keep).filter(|(_, kept)| **kept).map(|(value, _)| *value).collect()
}

/// Numbers the distinct keys from 0, by first appearance.
pub fn number_groups<K: Copy + Eq + Hash>(keys: &[K]) -> Vec<u32> {
    let mut numbers = HashMap::default();
    let number = |key: &K| {
        let next = numbers.len() as u32;
        *numbers.entry(*key).or_insert(next)
    };
    keys.iter().map(number).collect()
}

impl Price {
    /// The price on one row.
    pub fn on(&self, row: usize) -> f64 {
        match self {
            Self::Flat(price) => *price,
            Self::PerRow(prices) => prices[row],
        }
    }
}

fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}
