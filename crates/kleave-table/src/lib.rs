//! From a table and a user's wishes to groups. The command line and Python's `kleave.balance` both
//! run this code.
//!
//! A [`Request`] names columns and files. [`Problem::new`] turns those into the engine's numbers: it
//! chooses, fills and scales the columns, and reads groups, earlier groups and links. The fit gives a
//! [`Grouping`], which leads back to the table's rows. Messages call each wish by its flag.
//!
//! ```
//! use kleave_io::{Input, ReadOptions};
//! use kleave_table::{Problem, Request};
//!
//! let text = "shop,x,y,rep\nA,0,0,Ann\nB,1,0,Ann\nC,8,0,Bo\nD,9,1,\n";
//! let table = Input::new("shops.csv", text.into())?.into_table(&ReadOptions::default())?;
//! let request = Request { previous: Some("rep".into()), ..Request::new(kleave::Options::balance(2)) };
//! let labels = Problem::new(table, request)?.fit(&())?.label_column();
//! assert_eq!(labels.values, ["Ann", "Bo"]);
//! assert_eq!(labels.rows, [Some(0), Some(0), Some(1), Some(1)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod areas;
mod assign;
mod codes;
mod columns;
mod compare;
mod costs;
mod error;
mod evaluate;
mod explain;
mod features;
mod grouping;
mod groups;
mod limits;
mod links;
mod model_file;
mod order;
mod outliers;
mod page;
mod pieces;
mod placed;
mod pool;
mod problem;
mod regions;
mod request;
mod routes;
mod rules;
mod saved;
mod sheet;
mod shown;

pub use assign::{Newcomers, Placement, read_features};
pub use columns::recall::find_columns;
pub use error::{Error, Result};
pub use evaluate::evaluate_with_model;
pub use features::Features;
pub use grouping::Grouping;
pub use model_file::load_model;
pub use page::Page;
pub use pool::on_threads;
pub use problem::Problem;
pub use regions::Regions;
pub use request::{Missing, Request, Scale, Selection, Source, Ties, percentage};
pub use sheet::groups_sheet;
