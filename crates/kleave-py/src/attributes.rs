//! What is known of the rows beside their values.

use kleave::{Data, Load};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::errors::{DataError, raise};
use crate::rows::Rows;

/// One whole number a row, or −1 for none.
type Codes<'py> = Option<PyReadonlyArray1<'py, i64>>;

/// The fields of Python's class of this name.
#[derive(FromPyObject)]
pub(crate) struct Attributes<'py> {
    weights: Option<PyReadonlyArray1<'py, f64>>,
    loads: Vec<(String, PyReadonlyArray1<'py, f64>)>,
    previous: Codes<'py>,
    pinned: Codes<'py>,
    together: Codes<'py>,
    apart: Codes<'py>,
    within: Codes<'py>,
    links: Option<PyReadonlyArray2<'py, i64>>,
    link_lengths: Option<PyReadonlyArray1<'py, f64>>,
    costs: Option<Rows<'py>>,
}

impl Attributes<'_> {
    pub(crate) fn is_empty(&self) -> bool {
        let codes = [&self.previous, &self.pinned, &self.together, &self.apart, &self.within];
        self.weights.is_none()
            && self.loads.is_empty()
            && self.links.is_none()
            && self.costs.is_none()
            && codes.iter().all(|codes| codes.is_none())
    }
}

impl Rows<'_> {
    /// Calls `job` with the rows and their attributes.
    pub(crate) fn with<T>(
        &self,
        attributes: Option<&Attributes<'_>>,
        job: impl FnOnce(&Data) -> PyResult<T>,
    ) -> PyResult<T> {
        let mut data = self.data()?;
        let Some(Attributes {
            weights,
            loads,
            previous,
            pinned,
            together,
            apart,
            within,
            links,
            link_lengths,
            costs,
        }) = attributes
        else {
            return job(&data);
        };
        if let Some(weights) = weights {
            data = data.with_weights(weights.as_slice()?).map_err(raise)?;
        }
        let loads = loads.iter().map(|(name, values)| Ok(Load { name, values: values.as_slice()? }));
        let loads = loads.collect::<PyResult<Vec<_>>>()?;
        let links = links.as_ref().map(|pairs| row_pairs(pairs.as_slice()?)).transpose()?;
        let columns = [
            (codes("previous", previous)?, Data::with_previous as fn(_, _) -> _),
            (codes("pinned", pinned)?, Data::with_pins),
            (codes("together", together)?, Data::with_together),
            (codes("apart", apart)?, Data::with_apart),
            (codes("within", within)?, Data::with_within),
        ];
        let (values, setters): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let mut data = data.with_loads(&loads).map_err(raise)?;
        for (codes, attach) in values.iter().zip(setters) {
            data = codes.as_deref().map_or(Ok(data), |codes| attach(data, codes)).map_err(raise)?;
        }
        data = links.as_ref().map_or(Ok(data), |links| data.with_links(links)).map_err(raise)?;
        if let Some(lengths) = link_lengths {
            data = data.with_link_lengths(lengths.as_slice()?).map_err(raise)?;
        }
        let data = match costs {
            Some(Rows::F32(costs)) => data.with_costs(costs.as_slice()?, costs.shape()[1]),
            Some(Rows::F64(costs)) => data.with_costs(costs.as_slice()?, costs.shape()[1]),
            None => Ok(data),
        };
        job(&data.map_err(raise)?)
    }
}

fn codes(name: &str, codes: &Codes<'_>) -> PyResult<Option<Vec<Option<u32>>>> {
    let rule = format!("{name} must hold groups from 0, or -1");
    let code = |&code: &i64| (code != -1).then(|| index(code, &rule)).transpose();
    codes.as_ref().map(|codes| codes.as_slice()?.iter().map(code).collect()).transpose()
}

fn row_pairs(ends: &[i64]) -> PyResult<Vec<[u32; 2]>> {
    let row = |end| index(end, "links must hold row numbers from 0");
    ends.as_chunks().0.iter().map(|&[a, b]| Ok([row(a)?, row(b)?])).collect()
}

fn index(value: i64, rule: &str) -> PyResult<u32> {
    u32::try_from(value).map_err(|_| DataError::new_err(format!("{rule}, not {value}")))
}
