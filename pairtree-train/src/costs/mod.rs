//! What each action costs on each row.
