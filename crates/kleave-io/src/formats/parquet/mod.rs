//! Parquet in and out. From Parquet to Parquet the columns are copied as they are stored, so every
//! type survives, whether or not it can be decoded here.

mod arrow_schema;
mod copy;
mod encode;
mod metadata;
mod read;
pub(crate) mod source;
mod write;

pub(crate) use read::{read, read_folder};
pub(crate) use write::{Extras, write};
