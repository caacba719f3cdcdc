//! A model in other forms.

pub mod device;
pub mod rules;
