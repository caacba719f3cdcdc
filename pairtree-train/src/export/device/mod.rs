//! A model in the forms that firmware takes.
