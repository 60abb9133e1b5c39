//! A fitted model, and what it can say about itself.

use serde::{Deserialize, Serialize};

use super::columns::Column;
use crate::problem::Options;
use crate::runtime::Error;
use crate::space::{Metric, PowerDiagram, Tree};

/// The result of a fit.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// Places new rows, and describes the groups.
    pub model: Model,
    /// Each row's group, from 0.
    pub labels: Vec<u32>,
    /// The rows that ties, whole weights, links or earlier groups put across a boundary.
    pub off_boundary: u64,
}

/// What one group holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// Its rows.
    pub size: u64,
    /// The sum of their weights, or `size` without weights.
    pub weight: f64,
    /// The distance to its farthest row, in great-circle km on the sphere. A cut tree has none.
    pub radius: Option<f64>,
    /// The least `weight` that it was allowed.
    pub min: Option<f64>,
    /// The most `weight` that it was allowed.
    pub max: Option<f64>,
}

/// Centres, boundaries and sizes: all that is needed to place new rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub(crate) options: Options,
    pub(crate) columns: Option<Vec<Column>>,
    pub(crate) names: Option<Vec<String>>,
    pub(crate) weighted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) weight_column: Option<String>,
    pub(crate) sse: f64,
    pub(crate) iterations: usize,
    pub(crate) converged: bool,
    pub(crate) groups: Vec<Group>,
    pub(crate) cells: PowerDiagram,
    pub(crate) tree: Option<Tree>,
}

impl Model {
    /// The options of the fit.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// How distance is measured.
    pub fn metric(&self) -> Metric {
        self.options.metric
    }

    /// The number of groups. With too few distinct points, kmeans and bisect give fewer than were
    /// asked for: see [`Model::shortfall`].
    pub fn k(&self) -> usize {
        self.groups.len()
    }

    /// The error to show if there were fewer distinct points than groups asked for.
    pub fn shortfall(&self) -> Option<Error> {
        let k = self.options.k.filter(|&k| k > self.k())?;
        Some(Error::TooFewDistinct { distinct: self.k(), k })
    }

    /// The number of columns that a row has.
    pub fn dims(&self) -> usize {
        self.metric().columns(self.cells.dims)
    }

    /// The centres, row after row, in the units of the fitted data.
    pub fn centres(&self) -> Vec<f64> {
        self.metric().project(&self.cells.centres)
    }

    /// The centres in the coordinates of [`Metric::embed`].
    pub fn working_centres(&self) -> &[f64] {
        &self.cells.centres
    }

    /// Without a tree, a row belongs to the least squared working distance + price.
    pub fn prices(&self) -> &[f64] {
        &self.cells.prices
    }

    /// Sizes, radii and limits.
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// Whether the fitted rows had weights.
    pub fn is_weighted(&self) -> bool {
        self.weighted
    }

    /// The column of a table that the weights came from.
    pub fn weight_column(&self) -> Option<&str> {
        self.weight_column.as_deref()
    }

    /// Records the column of a table that the weights came from.
    pub fn set_weight_column(&mut self, name: Option<String>) {
        self.weight_column = name;
    }

    /// The weighted sum of squared distances from the fitted rows to their centres.
    pub fn sse(&self) -> f64 {
        self.sse
    }

    /// The iterations on all rows; for bisect, the most that one split took.
    pub fn iterations(&self) -> usize {
        self.iterations
    }

    /// Whether the centres settled within `max_iter` iterations.
    pub fn converged(&self) -> bool {
        self.converged
    }

    /// The tree of a bisecting fit that was not refined.
    pub fn tree(&self) -> Option<&Tree> {
        self.tree.as_ref()
    }

    /// The columns and scaling behind the fitted data. The model never applies them itself.
    pub fn columns(&self) -> Option<&[Column]> {
        self.columns.as_deref()
    }

    /// Records the columns and scaling behind the fitted data.
    pub fn set_columns(&mut self, columns: Vec<Column>) -> Result<(), Error> {
        if columns.len() != self.dims() {
            return Err(Error::Columns { found: columns.len(), expected: self.dims() });
        }
        self.columns = Some(columns);
        Ok(())
    }

    /// The groups' names, if they have any.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// Names the groups.
    pub fn set_names(&mut self, names: Vec<String>) -> Result<(), Error> {
        if names.len() != self.k() {
            return Err(Error::Length { what: "the list of names", found: names.len(), expected: self.k() });
        }
        self.names = Some(names);
        Ok(())
    }

    /// The model as it was with `k` leaves, and for each present group the one there that holds it.
    ///
    /// ```
    /// let data = kleave::Data::new(&[0.0, 1.0, 10.0, 11.0, 50.0, 51.0], 1)?;
    /// let model = kleave::Options::bisect(3).fit(&data)?.model;
    /// let (coarse, parents) = model.cut(2)?;
    /// assert_eq!((coarse.centres(), parents), (vec![5.5, 50.5], vec![0, 0, 1]));
    /// # Ok::<(), kleave::Error>(())
    /// ```
    pub fn cut(&self, k: usize) -> Result<(Self, Vec<u32>), Error> {
        let tree = self.tree.as_ref().ok_or(Error::NoTree)?;
        if !(1..=self.k()).contains(&k) {
            return Err(Error::BadCut { k, leaves: self.k() });
        }
        let (coarse, parents) = tree.cut(k, self.metric());
        let mut groups = vec![Group::default(); k];
        for (group, &parent) in self.groups.iter().zip(&parents) {
            let merged = &mut groups[parent as usize];
            merged.size = merged.size.saturating_add(group.size);
            merged.weight += group.weight;
        }
        let model = Self {
            options: Options { k: Some(k), ..self.options.clone() },
            columns: self.columns.clone(),
            names: None,
            weight_column: self.weight_column.clone(),
            sse: tree.splits[k - 1..].iter().rev().fold(self.sse, |sse, split| sse + split.gain),
            groups,
            cells: coarse.cells(),
            tree: Some(coarse),
            ..*self
        };
        Ok((model, parents))
    }

    /// The tree as a SciPy linkage matrix over the groups. Heights are the total squared error
    /// after each merge.
    pub fn linkage(&self) -> Result<Vec<[f64; 4]>, Error> {
        Ok(self.tree.as_ref().ok_or(Error::NoTree)?.linkage(self.sse))
    }
}
