//! A fitted model, and what it can say about itself.

use std::borrow::Cow;

use super::columns::{Column, RuleColumns};
use crate::numeric::select_rows;
use crate::problem::{Data, Method, Options};
use crate::runtime::Error;
use crate::shards::{Boundaries, Enclave};
use crate::space::{Metric, PowerDiagram, Tree, ranks};

/// The result of a fit.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// Places new rows, and describes the groups.
    pub model: Model,
    /// Each row's group, from 0, or [`NO_GROUP`](crate::NO_GROUP) if it was left out.
    pub labels: Vec<u32>,
    /// The rows that ties, whole weights or other rules put across a boundary.
    pub off_boundary: u64,
}

/// What one group holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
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

/// What the groups hold of one load.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoadTotals {
    /// The load.
    pub name: String,
    /// One for each group, as are the limits.
    pub totals: Vec<f64>,
    /// The least that each group was allowed.
    pub min: Vec<Option<f64>>,
    /// The most that each group was allowed.
    pub max: Vec<Option<f64>>,
}

/// Centres, boundaries and sizes: all that is needed to place new rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) options: Options,
    pub(crate) columns: Option<Vec<Column>>,
    pub(crate) names: Option<Vec<String>>,
    pub(crate) weighted: bool,
    pub(crate) weight_column: Option<String>,
    pub(crate) sse: f64,
    pub(crate) iterations: usize,
    pub(crate) converged: bool,
    pub(crate) groups: Vec<Group>,
    pub(crate) loads: Vec<LoadTotals>,
    pub(crate) rule_columns: RuleColumns,
    pub(crate) numbers: Option<Vec<u32>>,
    pub(crate) listed: Option<Vec<usize>>,
    /// The centres, if they are not the sites of the cells.
    pub(crate) centres: Option<Vec<f64>>,
    pub(crate) centre_rows: Option<Vec<usize>>,
    /// The number of columns that the fitted costs had.
    pub(crate) cost_columns: Option<usize>,
    pub(crate) boundaries: Boundaries,
}

impl Fit {
    /// The rows that have left their earlier group, if `data`, the fitted rows, has any.
    pub fn moved(&self, data: &Data) -> Option<u64> {
        let pairs = data.previous()?.iter().zip(&self.labels);
        Some(pairs.filter(|&(earlier, label)| earlier.is_some_and(|group| group != *label)).count() as u64)
    }

    /// Makes group `order[i]` group `i`. The options must not list anything by group.
    pub(crate) fn renumber(&mut self, order: &[usize]) {
        fn select<T: Clone>(items: &mut Vec<T>, order: &[usize]) {
            *items = select_rows(items, items.len() / order.len(), order);
        }
        let (model, numbers) = (&mut self.model, ranks(order));
        let Boundaries { cells, by_distance, tree, enclaves, classes } = &mut model.boundaries;
        let labels = self.labels.iter_mut().chain(enclaves.iter_mut().map(|enclave| &mut enclave.group));
        labels.for_each(|label| *label = numbers.get(*label as usize).copied().unwrap_or(*label));
        *cells = cells.select(order);
        tree.iter_mut().for_each(|tree| select(&mut tree.leaves, order));
        select(classes, order);
        select(&mut model.groups, order);
        model.centres.iter_mut().for_each(|centres| select(centres, order));
        model.centre_rows.iter_mut().for_each(|rows| select(rows, order));
        by_distance
            .iter_mut()
            .flat_map(|rule| &mut rule.depots)
            .for_each(|depots| select(&mut depots.0, order));
        model.names.iter_mut().for_each(|names| select(names, order));
        for load in &mut model.loads {
            select(&mut load.totals, order);
            [&mut load.min, &mut load.max].into_iter().for_each(|limits| select(limits, order));
        }
    }
}

impl Model {
    /// A model that has no figures yet.
    pub(crate) fn new(options: Options, boundaries: Boundaries, centres: Option<Vec<f64>>) -> Self {
        let (columns, names, weight_column, rule_columns, numbers, listed, groups, loads) =
            Default::default();
        let (weighted, sse, iterations, converged) = Default::default();
        let objective = options.summed();
        Self {
            options: options.summing(objective),
            centre_rows: None,
            cost_columns: None,
            columns,
            names,
            weighted,
            weight_column,
            sse,
            iterations,
            converged,
            groups,
            loads,
            rule_columns,
            numbers,
            listed,
            centres,
            boundaries,
        }
    }

    /// The centres, as cells whose prices do not matter.
    pub(crate) fn sites(&self) -> Cow<'_, PowerDiagram> {
        let cells = &self.boundaries.cells;
        self.centres
            .clone()
            .map_or(Cow::Borrowed(cells), |centres| Cow::Owned(PowerDiagram::free(centres, cells.dims)))
    }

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
        self.metric().columns(self.boundaries.cells.dims)
    }

    /// The centres, row after row, in the units of the fitted data.
    pub fn centres(&self) -> Vec<f64> {
        self.metric().project(self.working_centres())
    }

    /// The centre of one group, in the units of the fitted data. It panics if there is no such group.
    pub fn centre(&self, group: usize) -> Vec<f64> {
        let dims = self.boundaries.cells.dims;
        self.metric().project(&self.working_centres()[group * dims..][..dims])
    }

    /// The centres in the coordinates of [`Metric::embed`].
    pub fn working_centres(&self) -> &[f64] {
        self.centres.as_ref().unwrap_or(&self.boundaries.cells.centres)
    }

    /// The balls about rows that stand alone, which override the other boundaries.
    pub fn enclaves(&self) -> &[Enclave] {
        &self.boundaries.enclaves
    }

    /// Each group's code of [`Data::with_within`]. It is empty if the fit had none.
    pub fn classes(&self) -> &[Option<u32>] {
        &self.boundaries.classes
    }

    /// The groups' totals of each load of the fitted rows.
    pub fn loads(&self) -> &[LoadTotals] {
        &self.loads
    }

    /// After [`Balance::optional_groups`](crate::Balance::optional_groups), each group's place in the list.
    pub fn listed(&self) -> Option<&[usize]> {
        self.listed.as_deref()
    }

    /// The columns of a table that the rules read.
    pub fn rule_columns(&self) -> &RuleColumns {
        &self.rule_columns
    }

    /// Records the columns of a table that the rules read.
    pub fn set_rule_columns(&mut self, columns: RuleColumns) {
        self.rule_columns = columns;
    }

    /// Replaces the rules by which [`Model::evaluate`] judges and [`Model::place`] places. No centre or
    /// boundary moves.
    pub fn set_method(&mut self, method: impl Into<Method>) -> Result<(), Error> {
        let options = Options { method: method.into(), k: Some(self.k()), ..self.options.clone() };
        let options = options.summing(self.options.summed());
        options.validate()?;
        self.options = options;
        Ok(())
    }

    /// The caller's own number for each group, if it has any. The model never applies them itself.
    pub fn numbers(&self) -> Option<&[u32]> {
        self.numbers.as_deref()
    }

    /// Records the caller's own number for each group.
    pub fn set_numbers(&mut self, numbers: Vec<u32>) -> Result<(), Error> {
        if numbers.len() != self.k() {
            return Err(Error::Length {
                what: "the list of numbers",
                found: numbers.len(),
                expected: self.k(),
            });
        }
        self.numbers = Some(numbers);
        Ok(())
    }

    /// Without a tree, a row belongs to the least squared working distance from its site + price, or
    /// where distances are summed, to the least distance + price.
    pub fn prices(&self) -> &[f64] {
        &self.boundaries.cells.prices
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
        self.boundaries.tree.as_ref()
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
        let tree = self.boundaries.tree.as_ref().ok_or(Error::NoTree)?;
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
        let boundaries = Boundaries { cells: coarse.cells(), tree: Some(coarse), ..Boundaries::default() };
        let model = Self {
            columns: self.columns.clone(),
            weight_column: self.weight_column.clone(),
            sse: tree.splits[k - 1..].iter().rev().fold(self.sse, |sse, split| sse + split.gain),
            weighted: self.weighted,
            iterations: self.iterations,
            converged: self.converged,
            groups,
            ..Self::new(Options { k: Some(k), ..self.options.clone() }, boundaries, None)
        };
        Ok((model, parents))
    }

    /// The tree as a SciPy linkage matrix over the groups. Heights are the total squared error
    /// after each merge.
    pub fn linkage(&self) -> Result<Vec<[f64; 4]>, Error> {
        Ok(self.boundaries.tree.as_ref().ok_or(Error::NoTree)?.linkage(self.sse))
    }
}
