//! Loads the blobs in `fixtures/golden`, whole and damaged, and decides with them.

mod damage;
mod decisions;
mod fixtures;
mod flash;
mod policy;
mod power_cuts;
mod refused;
mod updates;
