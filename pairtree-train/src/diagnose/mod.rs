//! Bounds on the cost of tests, and trees that ask less.
