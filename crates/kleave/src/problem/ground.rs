//! Distances that positions do not give: along links, or from a table of costs.
//!
//! On such ground the point of a row is its number, and that of a centre is the number of its row or
//! column. So centres are still copies of points, and only the [`Gauge`](super::Gauge) reads them.

use std::fmt;

use super::centres::Centres;
use super::data::Data;
use super::options::Route;
use crate::runtime::{Context, Error};
use crate::space::scan::owners;
use crate::space::{CostTable, Metric, Paths, squared};

pub(crate) enum Lengths {
    Table(CostTable),
    Links(Paths),
}

pub(crate) struct Ground {
    pub lengths: Lengths,
    /// Where each row lies on the map, in working coordinates.
    pub places: Centres,
}

impl Ground {
    /// The ground of a route that is not straight. Of a table it keeps the `columns`, or else all.
    pub fn new(
        cx: Context,
        data: &Data,
        route: Route,
        metric: Metric,
        columns: Option<&[u32]>,
    ) -> Result<Self, Error> {
        let places = Centres { dims: metric.working_dims(data.dims)?, points: metric.embed(data)? };
        let lengths = if route == Route::Costs {
            let (table, width) = data.expect_costs()?;
            let all = Vec::from_iter(0..width as u32);
            Lengths::Table(CostTable::new(cx, table, width, columns.unwrap_or(&all))?)
        } else {
            let links = data.links.ok_or(Error::Needs { option: "distance along links", needs: "links" })?;
            let has_positions = (1..places.k()).any(|row| places.point(row) != places.point(0));
            let length = |&[a, b]: &[u32; 2]| match has_positions {
                true => metric.distance(squared(places.point(a as usize), places.point(b as usize))),
                false => 1.0,
            };
            let lengths = data.link_lengths.map_or_else(|| links.iter().map(length).collect(), <[_]>::to_vec);
            Lengths::Links(Paths::new(data.rows(), links, &lengths))
        };
        Ok(Self { lengths, places })
    }

    /// The points of the `given` centres: the rows or columns that the data names, or else the nearest
    /// rows, or the columns in their order.
    pub fn locate(&self, cx: Context, data: &Data, route: Route, given: &Centres) -> Result<Centres, Error> {
        let numbers = match (data.centre_rows, data.costs.filter(|_| route == Route::Costs)) {
            (Some(numbers), _) => numbers.to_vec(),
            (None, Some((_, width))) => Vec::from_iter(0..width as u32),
            (None, None) => owners(cx, &given.points, &self.places.cells())?,
        };
        data.expect_centre_rows(route, &numbers, given.k())?;
        Ok(Centres::numbered(numbers))
    }

    /// Infinite if the row cannot reach the centre.
    #[inline(always)]
    pub fn length(&self, point: &[f64], centre: &[f64]) -> f64 {
        match &self.lengths {
            Lengths::Table(table) => table.get(point[0] as usize, centre[0] as usize),
            Lengths::Links(paths) => paths.distance(centre[0] as u32, point[0] as u32),
        }
    }

    /// A bound on the finite lengths, and whether there are others.
    #[inline(always)]
    pub fn greatest(&self) -> (f64, bool) {
        match &self.lengths {
            Lengths::Table(table) => (table.greatest, table.has_gaps),
            Lengths::Links(paths) => (paths.greatest, paths.has_gaps),
        }
    }
}

impl PartialEq for Ground {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Ground {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Ground").finish_non_exhaustive()
    }
}
