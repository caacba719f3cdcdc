//! The formulas that give costs and pick rows.
