//! The model file: a schema of its own, so that the engine's types can change under it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::columns::{Column, RuleColumns};
use super::fitted::{Group, LoadTotals, Model};
use super::migration::migrate;
use super::settings::{Settings, is_default};
use crate::problem::{Options, Route};
use crate::runtime::Error;
use crate::shards::{Boundaries, ByDistance, Enclave};
use crate::space::{MAX_MAGNITUDE, Plane, PowerDiagram, Split, Tree};

const FORMAT: &str = "kleave-model";
const VERSION: u64 = 2;

/// Read alone first, so that a newer file is told from a damaged one.
#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

#[derive(Serialize, Deserialize)]
struct File {
    format: String,
    version: u64,
    settings: Settings,
    columns: Option<Vec<Column>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    weight_column: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    rule_columns: RuleColumns,
    names: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    numbers: Option<Vec<u32>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    listed: Option<Vec<usize>>,
    weighted: bool,
    sse: Real,
    iterations: usize,
    converged: bool,
    groups: Vec<GroupEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    loads: Vec<LoadEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    classes: Vec<Option<u32>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    centres: Option<Vec<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    centre_rows: Option<Vec<usize>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cost_columns: Option<usize>,
    /// Where distances to shared centres are summed, what the distance to a cell's own site counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tie_break: Option<f64>,
    cells: CellsEntry,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    enclaves: Vec<EnclaveEntry>,
    tree: Option<TreeEntry>,
}

#[derive(Serialize, Deserialize)]
struct GroupEntry {
    size: u64,
    weight: f64,
    radius: Option<Real>,
    min: Option<f64>,
    max: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct LoadEntry {
    name: String,
    totals: Vec<f64>,
    min: Vec<Option<f64>>,
    max: Vec<Option<f64>>,
}

#[derive(Serialize, Deserialize)]
struct CellsEntry {
    dims: usize,
    centres: Vec<f64>,
    prices: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct EnclaveEntry {
    group: u32,
    point: Vec<f64>,
    radius: f64,
}

#[derive(Serialize, Deserialize)]
struct TreeEntry {
    splits: Vec<SplitEntry>,
    centres: Vec<f64>,
    leaves: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
struct SplitEntry {
    node: usize,
    plane: PlaneEntry,
    gain: Real,
}

#[derive(Serialize, Deserialize)]
struct PlaneEntry {
    origin: Vec<Real>,
    normal: Vec<Real>,
}

/// A number that may have overflowed, as under the textbook rules, for which JSON has no literal.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(into = "Value", try_from = "Value")]
struct Real(f64);

impl From<Real> for Value {
    fn from(Real(value): Real) -> Self {
        if value.is_finite() { value.into() } else { value.to_string().into() }
    }
}

impl TryFrom<Value> for Real {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let spelt = || value.as_str()?.parse().ok().filter(|value: &f64| !value.is_finite());
        value.as_f64().or_else(spelt).map(Self).ok_or("expected a number")
    }
}

fn map<T, U>(items: Vec<T>, convert: impl FnMut(T) -> U) -> Vec<U> {
    items.into_iter().map(convert).collect()
}

impl From<Model> for File {
    fn from(model: Model) -> Self {
        let Boundaries {
            cells: PowerDiagram { dims, centres, prices },
            by_distance,
            tree,
            enclaves,
            classes,
        } = model.boundaries;
        let split = |Split { node, plane, gain }| {
            let plane = PlaneEntry { origin: map(plane.origin, Real), normal: map(plane.normal, Real) };
            SplitEntry { node, plane, gain: Real(gain) }
        };
        let group = |Group { size, weight, radius, min, max }| GroupEntry {
            size,
            weight,
            radius: radius.map(Real),
            min,
            max,
        };
        Self {
            format: FORMAT.into(),
            version: VERSION,
            settings: model.options.into(),
            columns: model.columns,
            weight_column: model.weight_column,
            rule_columns: model.rule_columns,
            names: model.names,
            numbers: model.numbers,
            listed: model.listed,
            weighted: model.weighted,
            sse: Real(model.sse),
            iterations: model.iterations,
            converged: model.converged,
            groups: map(model.groups, group),
            loads: map(model.loads, |LoadTotals { name, totals, min, max }| LoadEntry {
                name,
                totals,
                min,
                max,
            }),
            classes,
            centres: model.centres,
            centre_rows: model.centre_rows,
            cost_columns: model.cost_columns,
            tie_break: by_distance.and_then(|rule| rule.depots).map(|depots| depots.1),
            cells: CellsEntry { dims, centres, prices },
            enclaves: map(enclaves, |Enclave { group, point, radius }| EnclaveEntry { group, point, radius }),
            tree: tree.map(|Tree { splits, centres, leaves }| TreeEntry {
                splits: map(splits, split),
                centres,
                leaves,
            }),
        }
    }
}

impl From<File> for Model {
    fn from(file: File) -> Self {
        let (CellsEntry { dims, centres, prices }, reals) =
            (file.cells, |reals| map(reals, |Real(value)| value));
        let split = |SplitEntry { node, plane, gain }| Split {
            node,
            plane: Plane { origin: reals(plane.origin), normal: reals(plane.normal) },
            gain: gain.0,
        };
        let group = |GroupEntry { size, weight, radius, min, max }| Group {
            size,
            weight,
            radius: radius.map(|radius| radius.0),
            min,
            max,
        };
        let options = Options::from(file.settings);
        let by_distance = (options.route == Route::Straight && !options.is_quadratic())
            .then(|| ByDistance { metric: options.metric, depots: file.centres.clone().zip(file.tie_break) });
        Self {
            options,
            centre_rows: file.centre_rows,
            cost_columns: file.cost_columns,
            columns: file.columns,
            weight_column: file.weight_column,
            rule_columns: file.rule_columns,
            names: file.names,
            numbers: file.numbers,
            listed: file.listed,
            weighted: file.weighted,
            sse: file.sse.0,
            iterations: file.iterations,
            converged: file.converged,
            groups: map(file.groups, group),
            loads: map(file.loads, |LoadEntry { name, totals, min, max }| LoadTotals {
                name,
                totals,
                min,
                max,
            }),
            centres: file.centres,
            boundaries: Boundaries {
                cells: PowerDiagram { dims, centres, prices },
                by_distance,
                tree: file.tree.map(|TreeEntry { splits, centres, leaves }| Tree {
                    splits: map(splits, split),
                    centres,
                    leaves,
                }),
                enclaves: map(file.enclaves, |EnclaveEntry { group, point, radius }| Enclave {
                    group,
                    point,
                    radius,
                }),
                classes: file.classes,
            },
        }
    }
}

impl Model {
    /// The text of the model file. Every number reads back to the same bits.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(&File::from(self.clone())).expect("a model has only string keys") + "\n"
    }

    /// Reads a model file of this or any earlier release, and refuses one that is damaged or later.
    pub fn from_json(json: &[u8]) -> Result<Self, Error> {
        let damaged = |error: serde_json::Error| Error::BadModel(error.to_string());
        let header: Header = serde_json::from_slice(json).map_err(damaged)?;
        ensure(header.format == FORMAT && header.version > 0, "its format is not kleave-model")?;
        let file: serde_json::Result<File> = match header.version {
            VERSION => serde_json::from_slice(json),
            1 => serde_json::from_slice(json).and_then(migrate).and_then(serde_json::from_value),
            found => return Err(Error::NewerModel { found, known: VERSION }),
        };
        let model = Self::from(file.map_err(damaged)?);
        model.check()?;
        Ok(model)
    }

    fn check(&self) -> Result<(), Error> {
        let (k, Boundaries { cells, tree, enclaves, classes, .. }) = (self.k(), &self.boundaries);
        self.options.validate().map_err(|error| Error::BadModel(error.to_string()))?;
        ensure(k > 0 && cells.dims > 0, "it has no groups or no dimensions")?;
        ensure(
            self.metric().working_dims(self.dims()) == Ok(cells.dims),
            "its dimensions do not suit its metric",
        )?;
        // Only the textbook rules take values whose squares overflow.
        let largest = if self.options.method.is_textbook() { f64::MAX } else { 2.0 * MAX_MAGNITUDE };
        let are_points = |values: &[f64], count: usize| {
            Some(values.len()) == count.checked_mul(cells.dims)
                && values.iter().all(|value| value.abs() <= largest)
        };
        ensure(cells.prices.len() == k, "it needs one price for each group")?;
        let mut centres = self.centres.iter().chain([&cells.centres]);
        ensure(
            centres.all(|centres| are_points(centres, k)),
            "it needs one centre for each group, in range",
        )?;
        let lists = [
            self.names.as_ref().map(Vec::len),
            self.numbers.as_ref().map(Vec::len),
            self.listed.as_ref().map(Vec::len),
        ];
        ensure(lists.into_iter().flatten().all(|len| len == k), "it needs one name for each group")?;
        ensure(
            [0, k].contains(&classes.len())
                && classes.iter().flatten().all(|&class| class <= i32::MAX as u32),
            "it needs one class for each group",
        )?;
        ensure(
            self.centre_rows.as_ref().map_or(self.options.route == Route::Straight, |rows| {
                rows.len() == k && rows.iter().all(|&row| row < u32::MAX as usize)
            }),
            "it needs one row for each centre",
        )?;
        let listed =
            self.options.method.limits().iter().filter_map(|limit| limit.listed()).all(|listed| listed == k);
        let lengths = self.loads.iter().flat_map(|load| [load.totals.len(), load.min.len(), load.max.len()]);
        ensure(
            listed && lengths.into_iter().all(|len| len == k),
            "it needs one total and limit for each group",
        )?;
        let mut sums = self
            .groups
            .iter()
            .map(|group| &group.weight)
            .chain(self.loads.iter().flat_map(|load| &load.totals));
        ensure(self.sse >= 0.0 && sums.all(|&sum| sum >= 0.0), "a sum is negative")?;
        let is_sound = |enclave: &Enclave| {
            (enclave.group as usize) < k && are_points(&enclave.point, 1) && enclave.radius >= 0.0
        };
        ensure(enclaves.iter().all(is_sound), "an enclave has no group or no place")?;
        if let Some(columns) = &self.columns {
            ensure(columns.len() == self.dims(), "it needs one column for each dimension")?;
            ensure(columns.iter().all(|column| column.scale > 0.0), "a column's scale is not positive")?;
        }
        let Some(tree) = tree else { return Ok(()) };
        ensure(
            tree.splits.len() + 1 == k && tree.leaves.len() == k,
            "its tree needs one leaf for each group",
        )?;
        ensure(are_points(&tree.centres, tree.nodes()), "its tree needs one centre a node")?;
        let mut open = vec![true];
        let close = |open: &mut [bool], node: usize| open.get_mut(node).is_some_and(std::mem::take);
        for Split { node, plane, .. } in &tree.splits {
            ensure(close(&mut open, *node), "its tree splits a node that is not a leaf")?;
            ensure(
                plane.origin.len() == cells.dims && plane.normal.len() == cells.dims,
                "a boundary has the wrong number of dimensions",
            )?;
            open.extend([true; 2]);
        }
        ensure(tree.leaves.iter().all(|&leaf| close(&mut open, leaf)), "a group is not a leaf of its tree")
    }
}

fn ensure(holds: bool, fault: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::BadModel(fault.into())) }
}
