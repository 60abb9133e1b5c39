//! The flags that several verbs share, one file for each heading of the help.

pub mod distance;
pub mod existing;
pub mod limits;
pub mod network;
pub mod reading;
pub mod search;
pub mod selection;
pub mod ties;
pub mod values;
pub mod writing;
