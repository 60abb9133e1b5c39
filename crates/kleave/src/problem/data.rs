//! The caller's rows, borrowed and never changed.

use std::ops::Range;

use crate::numeric::{Scalar, Values, with_values};
use crate::runtime::Error;
use crate::space::Metric;

/// Positions within one process are 32 bits wide, to keep the memory for each row small.
const MAX_ROWS: usize = u32::MAX as usize - 1024;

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
    pub(crate) previous: Option<&'a [Option<u32>]>,
    pub(crate) links: Option<&'a [[u32; 2]]>,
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
        Ok(Self { values: T::values(values), dims, weights: None, previous: None, links: None })
    }

    /// Makes each row count as that many in centres, squared error and size limits.
    pub fn with_weights(self, weights: &'a [f64]) -> Result<Self, Error> {
        self.expect_one_a_row("the weights", weights.len())?;
        match weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
            Some(row) => Err(Error::BadWeight { row, value: weights[row] }),
            None => Ok(Self { weights: Some(weights), ..self }),
        }
    }

    /// Gives each row's earlier group, or `None` for a new row.
    pub fn with_previous(self, previous: &'a [Option<u32>]) -> Result<Self, Error> {
        self.expect_one_a_row("the earlier groups", previous.len())?;
        Ok(Self { previous: Some(previous), ..self })
    }

    /// Gives the links of a network, as pairs of row numbers.
    pub fn with_links(self, links: &'a [[u32; 2]]) -> Result<Self, Error> {
        match links.as_flattened().iter().find(|&&end| end as usize >= self.rows()) {
            Some(&row) => Err(Error::UnknownRow { row, rows: self.rows() }),
            None => Ok(Self { links: Some(links), ..self }),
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
        self.previous
    }

    /// The links, if there are any.
    pub fn links(&self) -> Option<&'a [[u32; 2]]> {
        self.links
    }

    /// The values and weights of some of the rows.
    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        let span = rows.start * self.dims..rows.end * self.dims;
        Self {
            values: with_values!(self.values, values => Scalar::values(&values[span])),
            dims: self.dims,
            weights: self.weights.map(|weights| &weights[rows]),
            previous: None,
            links: None,
        }
    }

    /// Checks that there is a label below `k` for each row.
    pub(crate) fn expect_labels(&self, labels: &[u32], k: usize) -> Result<(), Error> {
        self.expect_one_a_row("the labels", labels.len())?;
        if let Some(label) = labels.iter().find(|&&label| label as usize >= k) {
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
