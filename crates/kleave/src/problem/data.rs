//! The caller's rows, borrowed and never changed.

use std::ops::Range;

use super::options::Route;
use crate::numeric::{Scalar, Values, with_values};
use crate::runtime::Error;
use crate::space::{MAX_MAGNITUDE, Metric};

/// Positions within one process are 32 bits wide, to keep the memory for each row small.
const MAX_ROWS: usize = u32::MAX as usize - 1024;

/// The label of a row that was left out.
pub const NO_GROUP: u32 = u32::MAX;

/// An amount that each row brings to its group, such as kilograms or revenue.
#[derive(Clone, Copy, Debug)]
pub struct Load<'a> {
    /// What a [`LoadLimit`](crate::LoadLimit) calls it.
    pub name: &'a str,
    /// One for each row, none negative.
    pub values: &'a [f64],
}

/// The columns of optional whole numbers that rules read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Code {
    Previous,
    Pin,
    Within,
    Together,
    Apart,
}

impl Code {
    pub const ALL: [Self; 5] = [Self::Previous, Self::Pin, Self::Within, Self::Together, Self::Apart];
}

/// A table of numbers, with what else is known about its rows.
///
/// ```
/// let data = kleave::Data::new(&[0.0, 4.0], 1)?.with_weights(&[3.0, 1.0])?;
/// let fit = kleave::Options::kmeans(1).fit(&data)?;
/// assert_eq!(fit.model.centres(), [1.0]);
/// assert_eq!(fit.model.sse(), 12.0);
/// # Ok::<(), kleave::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Data<'a> {
    pub(crate) values: Values<'a>,
    pub(crate) dims: usize,
    pub(crate) weights: Option<&'a [f64]>,
    pub(crate) loads: &'a [Load<'a>],
    /// By [`Code`].
    pub(crate) codes: [Option<&'a [Option<u32>]>; Code::ALL.len()],
    pub(crate) links: Option<&'a [[u32; 2]]>,
    pub(crate) link_lengths: Option<&'a [f64]>,
    /// A table, and the number of its columns.
    pub(crate) costs: Option<(Values<'a>, usize)>,
    pub(crate) centre_rows: Option<&'a [u32]>,
}

impl<'a> Data<'a> {
    /// Rows of `dims` numbers each, one after another. The values are checked when they are used.
    pub fn new<T: Scalar>(values: &'a [T], dims: usize) -> Result<Self, Error> {
        if dims == 0 || !values.len().is_multiple_of(dims) {
            return Err(Error::Shape { values: values.len(), dims });
        }
        if values.len() / dims > MAX_ROWS {
            return Err(Error::TooManyRows { rows: values.len() / dims, limit: MAX_ROWS });
        }
        Ok(Self {
            values: T::values(values),
            dims,
            weights: None,
            loads: &[],
            codes: Default::default(),
            links: None,
            link_lengths: None,
            costs: None,
            centre_rows: None,
        })
    }

    /// Makes each row count as that many in centres, squared error and size limits.
    pub fn with_weights(self, weights: &'a [f64]) -> Result<Self, Error> {
        self.expect_one_a_row("the weights", weights.len())?;
        expect_amounts(weights)?;
        Ok(Self { weights: Some(weights), ..self })
    }

    /// Gives amounts that [`Balance::loads`](crate::Balance::loads) can limit. Unlike weights, they
    /// have no bearing on centres or squared error.
    pub fn with_loads(self, loads: &'a [Load<'a>]) -> Result<Self, Error> {
        for load in loads {
            let checked =
                self.expect_one_a_row("the load", load.values.len()).and(expect_amounts(load.values));
            checked.map_err(|error| error.in_load(load.name))?;
        }
        Ok(Self { loads, ..self })
    }

    /// Gives each row's earlier group, or `None` for a new row.
    pub fn with_previous(self, previous: &'a [Option<u32>]) -> Result<Self, Error> {
        self.with_codes(Code::Previous, "the earlier groups", previous)
    }

    /// Gives the group that each row must be in, or `None` for a free row.
    pub fn with_pins(self, pins: &'a [Option<u32>]) -> Result<Self, Error> {
        self.with_codes(Code::Pin, "the pins", pins)
    }

    /// Rows with the same code share a group.
    pub fn with_together(self, codes: &'a [Option<u32>]) -> Result<Self, Error> {
        self.with_codes(Code::Together, "together", codes)
    }

    /// Rows with the same code never share a group.
    pub fn with_apart(self, codes: &'a [Option<u32>]) -> Result<Self, Error> {
        self.with_codes(Code::Apart, "apart", codes)
    }

    /// No group holds two codes. A row without one may join any group.
    pub fn with_within(self, codes: &'a [Option<u32>]) -> Result<Self, Error> {
        self.with_codes(Code::Within, "within", codes)
    }

    fn with_codes(mut self, code: Code, what: &'static str, codes: &'a [Option<u32>]) -> Result<Self, Error> {
        self.expect_one_a_row(what, codes.len())?;
        if let Some(large) = codes.iter().flatten().find(|&&code| code > i32::MAX as u32) {
            return Err(Error::BadOption { name: what, value: large.to_string(), expected: "below 2^31" });
        }
        self.codes[code as usize] = Some(codes);
        Ok(self)
    }

    /// Gives the links of a network, as pairs of row numbers.
    pub fn with_links(self, links: &'a [[u32; 2]]) -> Result<Self, Error> {
        match links.as_flattened().iter().find(|&&end| end as usize >= self.rows()) {
            Some(&row) => Err(Error::UnknownRow { row, rows: self.rows() }),
            None => Ok(Self { links: Some(links), link_lengths: None, ..self }),
        }
    }

    /// Gives the length of each of the links, for [`Route::Links`]. Without them a link is as long as the
    /// distance between its ends, or 1 if all rows have the same position.
    pub fn with_link_lengths(self, lengths: &'a [f64]) -> Result<Self, Error> {
        let (found, expected) = (lengths.len(), self.links.map_or(0, <[_]>::len));
        match lengths.iter().position(|length| !(0.0..=MAX_MAGNITUDE).contains(length)) {
            _ if found != expected => {
                Err(Error::Length { what: "the list of link lengths", found, expected })
            }
            Some(link) => Err(Error::BadLength { link, value: lengths[link] }),
            None => Ok(Self { link_lengths: Some(lengths), ..self }),
        }
    }

    /// Gives the cost from each row to each of `columns` possible centres, row after row, for
    /// [`Route::Costs`]. An infinite cost forbids the pair. The columns are the rows themselves, or else
    /// the fixed centres. To place new rows, they are those of the fit, or one for each group.
    pub fn with_costs<T: Scalar>(self, costs: &'a [T], columns: usize) -> Result<Self, Error> {
        if columns == 0 || columns > MAX_ROWS || !costs.len().is_multiple_of(columns) {
            return Err(Error::Shape { values: costs.len(), dims: columns });
        }
        self.expect_one_a_row("a column of the costs", costs.len() / columns)?;
        Ok(Self { costs: Some((T::values(costs), columns)), ..self })
    }

    /// Says which row along links, or which column of the costs, each given centre is. Otherwise it is
    /// the nearest row, or the column of its number. For a model, it overrides
    /// [`Model::centre_rows`](crate::Model::centre_rows).
    #[must_use]
    pub fn with_centre_rows(self, rows: &'a [u32]) -> Self {
        Self { centre_rows: Some(rows), ..self }
    }

    pub(crate) fn expect_costs(&self) -> Result<(Values<'a>, usize), Error> {
        self.costs.ok_or(Error::Needs { option: "going by costs", needs: "the costs of these rows" })
    }

    /// Checks that `numbers` are the rows or columns of `k` centres.
    pub(crate) fn expect_centre_rows(&self, route: Route, numbers: &[u32], k: usize) -> Result<(), Error> {
        let (what, name, count) = match self.costs.filter(|_| route == Route::Costs) {
            Some((_, columns)) => ("a row of the costs", "a centre's column", columns),
            None => ("the list of centre rows", "a centre's row", self.rows()),
        };
        match numbers.iter().find(|&&number| number as usize >= count) {
            _ if numbers.len() != k => Err(Error::Length { what, found: numbers.len(), expected: k }),
            Some(number) => {
                Err(Error::BadOption { name, value: number.to_string(), expected: "one that the data has" })
            }
            None => Ok(()),
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.len() / self.dims
    }

    /// The number of columns.
    pub fn dims(&self) -> usize {
        self.dims
    }

    /// One value.
    pub fn get(&self, row: usize, column: usize) -> f64 {
        match self.values {
            Values::F32(values) => values[row * self.dims + column].into(),
            Values::F64(values) => values[row * self.dims + column],
        }
    }

    /// The weights, if there are any.
    pub fn weights(&self) -> Option<&'a [f64]> {
        self.weights
    }

    /// The earlier groups, if there are any.
    pub fn previous(&self) -> Option<&'a [Option<u32>]> {
        self.codes[Code::Previous as usize]
    }

    /// The loads.
    pub fn loads(&self) -> &'a [Load<'a>] {
        self.loads
    }

    /// The links, if there are any.
    pub fn links(&self) -> Option<&'a [[u32; 2]]> {
        self.links
    }

    /// The length of each link, if they are given.
    pub fn link_lengths(&self) -> Option<&'a [f64]> {
        self.link_lengths
    }

    /// The values, weights and codes of some of the rows.
    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        let span = rows.start * self.dims..rows.end * self.dims;
        Self {
            values: with_values!(self.values, values => Scalar::values(&values[span])),
            dims: self.dims,
            weights: self.weights.map(|weights| &weights[rows.clone()]),
            loads: &[],
            codes: self.codes.map(|codes| codes.map(|codes| &codes[rows.clone()])),
            links: None,
            link_lengths: None,
            costs: None,
            centre_rows: None,
        }
    }

    /// Checks that there is a label below `k`, or [`NO_GROUP`], for each row.
    pub(crate) fn expect_labels(&self, labels: &[u32], k: usize) -> Result<(), Error> {
        self.expect_one_a_row("the labels", labels.len())?;
        if let Some(label) = labels.iter().find(|&&label| label as usize >= k && label != NO_GROUP) {
            let expected = "below the number of groups";
            return Err(Error::BadOption { name: "a label", value: label.to_string(), expected });
        }
        Ok(())
    }

    pub(crate) fn expect_one_a_row(&self, what: &'static str, found: usize) -> Result<(), Error> {
        if found == self.rows() { Ok(()) } else { Err(Error::Length { what, found, expected: self.rows() }) }
    }
}

impl Metric {
    /// Checks the rows and returns them in working coordinates: as they are, or as points in km
    /// from the Earth's centre.
    pub fn embed(self, data: &Data) -> Result<Vec<f64>, Error> {
        self.embed_values(data.values, data.dims)
    }
}

fn expect_amounts(values: &[f64]) -> Result<(), Error> {
    let bad = values.iter().position(|value| !(0.0..f64::INFINITY).contains(value));
    bad.map_or(Ok(()), |row| Err(Error::BadWeight { row, value: values[row] }))
}

/// Borrows the rows of a matrix in standard (row-major) layout.
///
/// ```
/// let rows = ndarray::array![[0.0, 0.0], [0.0, 1.0], [9.0, 0.0], [9.0, 1.0]];
/// let fit = kleave::Options::balance(2).fit(&kleave::Data::try_from(&rows)?)?;
/// assert_eq!(fit.model.centre(1), [9.0, 0.5]);
/// # Ok::<(), kleave::Error>(())
/// ```
#[cfg(feature = "ndarray")]
impl<'a, S: ndarray::Data<Elem: Scalar>> TryFrom<&'a ndarray::ArrayBase<S, ndarray::Ix2>> for Data<'a> {
    type Error = Error;

    fn try_from(rows: &'a ndarray::ArrayBase<S, ndarray::Ix2>) -> Result<Self, Error> {
        let needs = "its rows one after another, as `as_standard_layout` gives them";
        Self::new(rows.as_slice().ok_or(Error::Needs { option: "an array", needs })?, rows.ncols())
    }
}
