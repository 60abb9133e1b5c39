//! Tables in and out. This crate knows nothing of clustering.
//!
//! A [`Table`] keeps its file's bytes and parses only the columns that are asked for, so writing it
//! back with a [`NewColumn`] leaves every other cell as it was. Work is shared among the threads of
//! the current `rayon` pool.
//!
//! ```
//! use kleave_io::{Format, Input, NewColumn, ReadOptions};
//!
//! let input = Input::new("shops.csv", b"shop;sales\n007;1.200,50\n008;80,25\n".to_vec())?;
//! let table = input.into_table(&ReadOptions::default())?;
//! let sales = table.numbers(&[table.column("Sales")?]).remove(0).into_values()?;
//! assert_eq!(sales, [1200.5, 80.25]);
//!
//! let size = NewColumn { name: "size".into(), values: vec!["large".into()], rows: vec![Some(0), None] };
//! let mut out = Vec::new();
//! table.write(&size, Format::Text, &mut out)?;
//! assert_eq!(out, b"shop;sales;size\n007;1.200,50;large\n008;80,25;\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod angle;
mod cell;
mod column;
mod delimited;
mod error;
mod export;
mod extended;
mod foreign;
mod format;
mod formats;
mod layout;
pub mod limits;
mod network;
mod number;
mod options;
mod output;
mod read;
mod spatial;
mod table;
mod texts;
mod vectors;
mod write;

pub use arrow_array;
pub use arrow_schema;
pub use cell::Cell;
pub use column::Numbers;
pub use encoding_rs::Encoding;
pub use error::{Error, Place, Result, listed, quoted};
pub use export::{Added, Export, NewColumn, NewNumbers, Written};
pub use format::{Format, extension};
pub use number::{Decimal, degrees};
pub use options::ReadOptions;
pub use output::{Output, Staged};
pub use read::Input;
pub use spatial::{Crs, Gis, WktColumn};
pub use table::{Table, folded};
pub use vectors::{Floats, Vectors};
