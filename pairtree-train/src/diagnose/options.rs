//! The options of a diagnosis.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::data::ClassOptions;
use crate::{Error, Result};

const DEFAULT_SECONDS: f64 = 10.0;
const DEFAULT_BINS: u16 = 10;

/// Every option of [`diagnose`](super::diagnose). As JSON or TOML they form one flat object, keyed
/// by the long flags.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
pub struct DiagnoseOptions {
    /// The trees to grow, with commas between (default: all that fit the time limit)
    #[cfg_attr(feature = "cli", arg(long, value_name = "M", value_delimiter = ','))]
    pub method: Vec<Method>,
    /// Stop the bounds and the searches after this long, and give what they have (default: 10)
    #[cfg_attr(feature = "cli", arg(long, value_name = "SECONDS", allow_negative_numbers = true))]
    pub time_limit: Option<f64>,
    /// Put numbers with more distinct values than this into this many ranges (default: 10)
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub bins: Option<u16>,
    /// How cases come from the table.
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub data: ClassOptions,
}

/// A way to grow a tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// The most information for the price
    Idx,
    /// The most squared information for the price
    CsId3,
    /// The most of (2^information - 1) / (price + 1)
    Eg2,
    /// The least price plus lower bounds of the children
    Lookahead,
    /// The same with the LP bound
    LookaheadLp,
    /// The cheapest tree there is
    Optimal,
    /// No tree: the bounds alone
    None,
}

impl Method {
    /// The name that the command line and JSON use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Idx => "idx",
            Self::CsId3 => "cs-id3",
            Self::Eg2 => "eg2",
            Self::Lookahead => "lookahead",
            Self::LookaheadLp => "lookahead-lp",
            Self::Optimal => "optimal",
            Self::None => "none",
        }
    }
}

impl DiagnoseOptions {
    /// Whether this method's tree is wanted.
    pub fn wants(&self, method: Method) -> bool {
        if self.method.is_empty() { method != Method::None } else { self.method.contains(&method) }
    }

    /// The time limit and the number of bins, unless an option is out of range.
    pub(super) fn check(&self) -> Result<(Duration, u16)> {
        let (limit, bins) =
            (self.time_limit.unwrap_or(DEFAULT_SECONDS), self.bins.unwrap_or(DEFAULT_BINS));
        if self.wants(Method::None) && self.method.iter().any(|&method| method != Method::None) {
            Err(Error::usage("--method none cannot be given with other methods"))
        } else if limit < 0.0 || limit.is_nan() {
            Err(Error::usage(format!("--time-limit must be 0 or more, not {limit}")))
        } else if bins < 2 {
            Err(Error::usage(format!("--bins must be 2 or more, not {bins}")))
        } else {
            Ok((Duration::try_from_secs_f64(limit).unwrap_or(Duration::MAX), bins))
        }
    }
}
