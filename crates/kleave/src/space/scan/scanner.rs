//! Rows made ready for scans, by whichever method suits their width.

use fearless_simd::Level;

use super::boxes::Boxes;
use super::byte_filter::ByteFilter;
use super::codes::Frame;
use super::filter::Filter;
use super::ranked::{BLOCK, Goal, Ranked, SHORTLIST};
use super::slack::Slack;
use super::stripes::Stripes;
use crate::numeric::Values;
use crate::runtime::{Context, Error};
use crate::space::{PowerDiagram, WIDE};

/// Only the `f32` filter skips centres in a series of scans, which gains more than 8-bit codes do until
/// the centres hold this many values.
const SERIES_VALUES: usize = 1 << 16;

/// Cells made ready for one kind of scan.
pub(crate) struct Scan<'a> {
    cells: &'a PowerDiagram,
    goal: Goal,
    method: Method,
}

enum Method {
    Boxes,
    Floats(Filter),
    Bytes(ByteFilter),
}

impl<'a> Scan<'a> {
    pub fn new(cells: &'a PowerDiagram, goal: Goal) -> Self {
        Self::with_bytes_from(0, cells, goal)
    }

    /// For [`Scanner::rescan`].
    pub fn in_series(cells: &'a PowerDiagram, goal: Goal) -> Self {
        Self::with_bytes_from(if goal == Goal::Best { SERIES_VALUES } else { 0 }, cells, goal)
    }

    /// Uses 8-bit codes only if the centres hold this many `values`.
    fn with_bytes_from(values: usize, cells: &'a PowerDiagram, goal: Goal) -> Self {
        if cells.dims < WIDE {
            return Self { cells, goal, method: Method::Boxes };
        }
        let level = Level::new();
        let frame = Frame::around(level, cells);
        let bytes = (cells.centres.len() >= values).then(|| ByteFilter::if_suitable(level, cells, &frame));
        let bytes = bytes.flatten().map(Method::Bytes);
        Self { cells, goal, method: bytes.unwrap_or_else(|| Method::Floats(Filter::new(cells, frame))) }
    }
}

/// Rows made ready for scans. In few dimensions they are copied and sorted into boxes, so a row's
/// position differs from its number.
pub(crate) struct Scanner {
    boxes: Option<Boxes>,
    slack: Option<Slack>,
}

impl Scanner {
    /// For many scans with about `k` cells.
    pub fn new(level: Level, values: Values, dims: usize, k: usize) -> Self {
        Self::with_boxes_of(level, values, dims, (values.len() / dims / k).clamp(64, BLOCK))
    }

    /// For a single scan, where sorting into small boxes would not pay.
    pub fn once(level: Level, values: Values, dims: usize, k: usize) -> Self {
        Self::with_boxes_of(level, values, dims, (values.len() / dims * 12 / k).max(BLOCK))
    }

    /// With boxes of at most so many rows, unless those are all the same.
    pub fn with_boxes_of(level: Level, values: Values, dims: usize, rows: usize) -> Self {
        Self { boxes: (dims < WIDE).then(|| Boxes::new(level, values, dims, rows)), slack: None }
    }

    /// The sorted copy, if there is one.
    #[inline(always)]
    pub fn stripes(&self) -> Option<&Stripes> {
        self.boxes.as_ref().map(|boxes| &boxes.stripes)
    }

    /// The number of the row at a position.
    #[inline(always)]
    pub fn row(&self, position: usize) -> usize {
        self.stripes().map_or(position, |stripes| stripes.row(position))
    }

    /// Visits every position once. `values` are those that the scanner was made from.
    pub fn scan(
        &self,
        cx: Context,
        values: Values,
        query: &Scan,
        visit: &mut dyn FnMut(&Ranked),
    ) -> Result<(), Error> {
        let Scan { cells, goal, .. } = *query;
        match &query.method {
            Method::Boxes => self.boxes.iter().try_for_each(|boxes| boxes.scan(cx, cells, goal, visit)),
            Method::Floats(filter) => filter.scan(cx, values, cells, goal, visit),
            Method::Bytes(filter) => filter.scan(cx, values, cells, goal, visit),
        }
    }

    /// One of a series of scans, which may skip what the earlier ones have ruled out.
    pub fn rescan(
        &mut self,
        cx: Context,
        values: Values,
        query: &Scan,
        visit: &mut dyn FnMut(&Self, &Ranked),
    ) -> Result<(), Error> {
        let filter = match &query.method {
            Method::Floats(filter) if query.goal == Goal::Best && Slack::suits(query.cells) => filter,
            _ => return self.scan(cx, values, query, &mut |ranked| visit(self, ranked)),
        };
        let mut slack = self.slack.take().unwrap_or_else(|| Slack::new(values.len() / query.cells.dims));
        filter.rescan(cx, values, query.cells, &mut slack)?;
        let mut ranked = Ranked::new();
        for (labels, start) in slack.labels.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
            (ranked.start, ranked.len) = (start, labels.len());
            ranked.groups[0][..labels.len()].copy_from_slice(labels);
            visit(self, &ranked);
        }
        self.slack = Some(slack);
        Ok(())
    }

    /// Writes each row's best cell, in the order of the rows.
    pub fn label(&self, cx: Context, values: Values, query: &Scan, labels: &mut [u32]) -> Result<(), Error> {
        self.scan(cx, values, query, &mut |ranked| {
            (ranked.start..)
                .zip(ranked.groups(0))
                .for_each(|(position, &group)| labels[self.row(position)] = group);
        })
    }

    /// Each row's best few cells, in the order of the rows.
    pub fn shortlists(
        &self,
        cx: Context,
        values: Values,
        cells: &PowerDiagram,
    ) -> Result<Vec<[u32; SHORTLIST]>, Error> {
        let mut lists = vec![[0; SHORTLIST]; values.len() / cells.dims];
        self.scan(cx, values, &Scan::new(cells, Goal::Shortlist), &mut |ranked| {
            for offset in 0..ranked.len {
                lists[self.row(ranked.start + offset)] =
                    std::array::from_fn(|place| ranked.groups[place][offset]);
            }
        })?;
        Ok(lists)
    }
}

/// The best cell of each of some points, for a single use.
pub(crate) fn owners(cx: Context, points: &[f64], cells: &PowerDiagram) -> Result<Vec<u32>, Error> {
    let (scan, mut owners) = (Scan::new(cells, Goal::Best), vec![0; points.len() / cells.dims]);
    let size = cx.part_size(owners.len());
    cx.map(points.chunks(size * cells.dims).zip(owners.chunks_mut(size)).collect(), |(points, owners)| {
        let values = Values::F64(points);
        Scanner::once(cx.level, values, cells.dims, cells.k()).label(cx, values, &scan, owners)
    })?;
    Ok(owners)
}
