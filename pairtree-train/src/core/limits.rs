//! The sizes past which a table is refused.

/// Rows to train on. Scoring streams, and has no such limit.
pub(crate) const ROWS: usize = 100_000_000;
pub(crate) const COLUMNS: usize = 10_000;
/// Levels of a feature, and classes of a label.
pub(crate) const LEVELS: usize = 65_535;
/// Actions with costs, and so a campaign's arms.
pub(crate) const ACTIONS: usize = 32;
pub(crate) const CELL_BYTES: usize = 1 << 20;
pub(crate) const ROW_BYTES: usize = 64 << 20;
