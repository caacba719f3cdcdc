//! Loads a PairTree model and decides with it.
#![no_std]
