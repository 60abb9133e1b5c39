//! Some of the rows, with the caches that queries keep between them.

use std::ops::Range;

use super::labelling::Labelling;
use super::leaves::{Cut, Leaves};
use super::pass::{Pass, UNPLACED};
use super::rows::Rows;
use super::selection::{Homes, Pricing, Selection};
use crate::numeric::{ClusterSums, FixedPoint};
use crate::problem::{Attributes, Data, NO_GROUP};
use crate::runtime::{Context, Error};
use crate::space::scan::{Goal, Scanner};
use crate::space::{Metric, PowerDiagram};

/// Some of the rows, with caches.
pub(crate) struct Shard<'a> {
    pub(super) index: usize,
    pub(super) rows: Rows<'a>,
    pub(super) metric: Metric,
    pub(super) attributes: Attributes<'a>,
    pub(super) hashes: Option<Vec<u64>>,
    pass: Option<Pass>,
    leaves: Option<Leaves>,
    homes: Option<Homes>,
    pub(super) labels: Option<(Labelling, Vec<u32>, u64)>,
}

impl<'a> Shard<'a> {
    pub fn new(index: usize, rows: Rows<'a>) -> Self {
        let (metric, attributes) = Default::default();
        Self {
            index,
            rows,
            metric,
            attributes,
            hashes: None,
            pass: None,
            leaves: None,
            homes: None,
            labels: None,
        }
    }

    /// Some of the caller's rows, borrowed wherever the metric allows it.
    pub fn of_data(index: usize, data: &Data<'a>, rows: Range<usize>, metric: Metric) -> Result<Self, Error> {
        let values =
            Rows::of_data(&data.slice(rows.clone()), metric).map_err(|error| error.after_rows(rows.start))?;
        Ok(Self { metric, attributes: Attributes::of_data(data, rows), ..Self::new(index, values) })
    }

    pub fn into_owned(self) -> Shard<'static> {
        Shard {
            metric: self.metric,
            attributes: self.attributes.into_owned(),
            ..Shard::new(self.index, self.rows.into_owned())
        }
    }

    /// Brings the homes up to date with `pricing`.
    pub(super) fn homes(
        &mut self,
        cx: Context,
        pricing: &Pricing,
    ) -> Result<(&Rows<'a>, &Attributes<'a>, &Homes), Error> {
        self.pass = None;
        let homes = match self.homes.take().filter(|homes| homes.pricing == *pricing) {
            Some(homes) => homes,
            None => Homes::find(cx, &self.rows, &self.attributes, pricing)?,
        };
        Ok((&self.rows, &self.attributes, self.homes.insert(homes)))
    }

    /// The selected rows, each with the power of two that it stands for.
    pub(super) fn select(
        &mut self,
        cx: Context,
        selection: &Selection,
    ) -> Result<(Vec<u32>, Vec<u8>), Error> {
        let Some((pricing, _)) = &selection.near else {
            return Ok(selection.choose(&self.rows, &self.attributes, None));
        };
        let (rows, attributes, homes) = self.homes(cx, pricing)?;
        Ok(selection.choose(rows, attributes, Some(homes)))
    }

    /// Brings the pass up to date with `cells`.
    pub(super) fn pass(
        &mut self,
        cx: Context,
        fixed_point: &FixedPoint,
        cells: &PowerDiagram,
        goal: Goal,
    ) -> Result<(&Rows<'a>, &mut Pass), Error> {
        self.leaves = None;
        let (rows, k) = (&self.rows, cells.k());
        let pass = match self.pass.take() {
            Some(pass) if pass.fixed_point == *fixed_point && pass.totals.masses.len() == k => pass,
            stale => Pass {
                scanner: stale
                    .map_or_else(|| Scanner::new(cx.level, rows.values(), rows.dims, k), |pass| pass.scanner),
                fixed_point: fixed_point.clone(),
                cells: PowerDiagram::default(),
                labels: vec![UNPLACED; rows.len()],
                bins: Vec::new(),
                totals: ClusterSums::new(fixed_point, k),
                rarities: Vec::new(),
            },
        };
        let pass = self.pass.insert(pass);
        if pass.cells != *cells || (goal == Goal::Gap && pass.bins.is_empty()) {
            pass.run(cx, rows, cells, goal)?;
        }
        Ok((rows, pass))
    }

    /// Brings the tree up to date with `cuts`.
    pub(super) fn leaves(
        &mut self,
        cx: Context,
        seed: u64,
        cuts: &[Cut],
    ) -> Result<(&Rows<'a>, &mut Leaves), Error> {
        self.pass = None;
        self.leaves
            .take_if(|leaves| leaves.seed != seed || leaves.made.iter().zip(cuts).any(|(a, b)| a != b));
        let leaves = self.leaves.get_or_insert_with(|| Leaves::new(cx.level, &self.rows, Some(seed)));
        for cut in cuts.iter().skip(leaves.made.len()) {
            cx.proceed()?;
            leaves.divide(cx.level, &self.rows, cut.node, &cut.plane);
            leaves.made.push(cut.clone());
        }
        Ok((&self.rows, leaves))
    }

    /// Each row's group, and how many rows are not in their best cell.
    pub(super) fn label(&mut self, cx: Context, labelling: &Labelling) -> Result<(Vec<u32>, u64), Error> {
        if let Some((_, labels, off_boundary)) = self.labels.take().filter(|(last, ..)| last == labelling) {
            return Ok((labels, off_boundary));
        }
        Ok(match labelling {
            Labelling::Cells { fixed_point, cells, exceptions } => {
                let mut labels = self.pass(cx, fixed_point, cells, Goal::Best)?.1.labels_by_row();
                let off_boundary = exceptions
                    .as_ref()
                    .map_or(0, |exceptions| exceptions.apply(cx, &self.rows, self.index, &mut labels));
                (labels, off_boundary)
            }
            Labelling::Tree { seed, cuts, groups } => {
                let mut labels = vec![0; self.rows.len()];
                self.leaves(cx, *seed, cuts)?.1.label(groups, &mut labels);
                (labels, 0)
            }
            Labelling::Listed(labels) => (self.own(labels, self.rows.len())?.to_vec(), 0),
            Labelling::Selected { selection, labels, numbers } => {
                let (chosen, _) = self.select(cx, selection)?;
                let homes = self.homes.iter().flat_map(|homes| &homes.groups);
                let mut all: Vec<_> =
                    homes.map(|&home| numbers.get(home as usize).copied().unwrap_or(NO_GROUP)).collect();
                chosen
                    .iter()
                    .zip(self.own(labels, chosen.len())?)
                    .for_each(|(&row, &label)| all[row as usize] = label);
                (all, 0)
            }
        })
    }

    /// This shard's list among those of all, which must have `count` labels.
    fn own<'b>(&self, lists: &'b [Vec<u32>], count: usize) -> Result<&'b [u32], Error> {
        let own = lists.get(self.index).filter(|own| own.len() == count);
        own.map(Vec::as_slice).ok_or_else(|| Error::Transport("a shard's rows changed during the fit".into()))
    }

    /// The rows with their labels, which are kept for the next query.
    pub(super) fn labelled(
        &mut self,
        cx: Context,
        labelling: &Labelling,
    ) -> Result<(&Rows<'a>, &Attributes<'a>, &[u32]), Error> {
        let (labels, off_boundary) = self.label(cx, labelling)?;
        Ok((&self.rows, &self.attributes, &self.labels.insert((labelling.clone(), labels, off_boundary)).1))
    }

    pub fn take_labels(&mut self, cx: Context, labelling: &Labelling) -> Result<Vec<u32>, Error> {
        Ok(self.label(cx, labelling)?.0)
    }
}
