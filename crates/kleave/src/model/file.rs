//! The versioned JSON form of a model.

use serde::{Deserialize, Serialize};

use super::fitted::Model;
use crate::runtime::Error;
use crate::space::{MAX_MAGNITUDE, Tree};

const FORMAT: &str = "kleave-model";
const VERSION: u64 = 1;

/// Read alone first, so that a newer file is told from a damaged one.
#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u64,
}

#[derive(Serialize)]
struct File<'a> {
    #[serde(flatten)]
    header: Header,
    #[serde(flatten)]
    model: &'a Model,
}

impl Model {
    /// The text of the model file. Every number reads back to the same bits.
    pub fn to_json(&self) -> String {
        let file = File { header: Header { format: FORMAT.into(), version: VERSION }, model: self };
        serde_json::to_string_pretty(&file).expect("a model has only string keys") + "\n"
    }

    /// Reads a model file, and refuses one that is damaged or from a later release.
    pub fn from_json(json: &[u8]) -> Result<Self, Error> {
        let damaged = |error: serde_json::Error| Error::BadModel(error.to_string());
        let header: Header = serde_json::from_slice(json).map_err(damaged)?;
        ensure(header.format == FORMAT && header.version > 0, "its format is not kleave-model")?;
        if header.version > VERSION {
            return Err(Error::NewerModel { found: header.version, known: VERSION });
        }
        let model: Self = serde_json::from_slice(json).map_err(damaged)?;
        model.check()?;
        Ok(model)
    }

    fn check(&self) -> Result<(), Error> {
        let (k, cells) = (self.k(), &self.cells);
        self.options.validate().map_err(|error| Error::BadModel(error.to_string()))?;
        ensure(k > 0 && cells.dims > 0, "it has no groups or no dimensions")?;
        ensure(
            self.metric().working_dims(self.dims()) == Ok(cells.dims),
            "its dimensions do not suit its metric",
        )?;
        ensure(cells.prices.len() == k, "it needs one price for each group")?;
        ensure(Some(cells.centres.len()) == k.checked_mul(cells.dims), "it needs one centre for each group")?;
        ensure(in_range(&cells.centres), "a centre is out of range")?;
        ensure(self.names.as_ref().is_none_or(|names| names.len() == k), "it needs one name for each group")?;
        ensure(self.sse >= 0.0 && self.groups.iter().all(|group| group.weight >= 0.0), "a sum is negative")?;
        if let Some(columns) = &self.columns {
            ensure(columns.len() == self.dims(), "it needs one column for each dimension")?;
            ensure(columns.iter().all(|column| column.scale > 0.0), "a column's scale is not positive")?;
        }
        self.tree.as_ref().map_or(Ok(()), |tree| check_tree(tree, k, cells.dims))
    }
}

fn check_tree(tree: &Tree, k: usize, dims: usize) -> Result<(), Error> {
    ensure(tree.splits.len() + 1 == k && tree.leaves.len() == k, "its tree needs one leaf for each group")?;
    ensure(
        tree.centres.len() == tree.nodes() * dims && in_range(&tree.centres),
        "its tree needs one centre a node",
    )?;
    let mut open = vec![true];
    let close = |open: &mut [bool], node: usize| open.get_mut(node).is_some_and(std::mem::take);
    for split in &tree.splits {
        ensure(close(&mut open, split.node), "its tree splits a node that is not a leaf")?;
        let whole = split.plane.origin.len() == dims && split.plane.normal.len() == dims;
        ensure(whole, "a boundary has the wrong number of dimensions")?;
        open.extend([true; 2]);
    }
    ensure(tree.leaves.iter().all(|&leaf| close(&mut open, leaf)), "a group is not a leaf of its tree")
}

fn in_range(values: &[f64]) -> bool {
    values.iter().all(|value| value.abs() <= 2.0 * MAX_MAGNITUDE)
}

fn ensure(holds: bool, fault: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::BadModel(fault.into())) }
}
