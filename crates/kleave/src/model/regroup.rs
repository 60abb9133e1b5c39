//! Evaluates other groupings of the same rows, such as the levels of a tree.

use super::evaluate::{Evaluation, Evaluator};
use super::fitted::Model;
use crate::problem::{CentreRule, Data, Options, Rules, Totals};
use crate::runtime::{Context, Error};
use crate::shards::Shards;
use crate::space::PowerDiagram;

impl Model {
    /// [`Model::evaluate`] for any groups, with no limits to check. Each grouping is a label for each
    /// row, and the centres in working coordinates. The rows are prepared once for them all.
    ///
    /// ```
    /// let data = kleave::Data::new(&[0.0, 1.0, 10.0, 11.0], 1)?;
    /// let model = kleave::Options::bisect(2).fit(&data)?.model;
    /// let found = model.evaluate_about(&data, [(vec![0; 4], vec![5.5])])?;
    /// assert_eq!(found[0].groups[0].radius, Some(5.5));
    /// # Ok::<(), kleave::Error>(())
    /// ```
    pub fn evaluate_about(
        &self,
        data: &Data,
        groupings: impl IntoIterator<Item = (Vec<u32>, Vec<f64>)> + Send,
    ) -> Result<Vec<Evaluation>, Error> {
        self.expect_columns(data)?;
        let (metric, dims) = (self.metric(), self.boundaries.cells.dims);
        Context::run(self.options.threads, data.rows() * data.dims * 16, &(), |cx| {
            let mut shards = Shards::of_data(cx, data, metric, cx.threads)?;
            shards.check_values(cx)?;
            let totals = Totals::gather(cx, &mut shards, metric)?;
            let rules = Rules::resolve(&Options::kmeans(1), totals, CentreRule::exact(metric))?;
            let evaluate = |(labels, centres): (Vec<u32>, Vec<f64>)| {
                if centres.is_empty() || !centres.len().is_multiple_of(dims) {
                    return Err(Error::Shape { values: centres.len(), dims });
                }
                data.expect_labels(&labels, centres.len() / dims)?;
                let evaluator = Evaluator {
                    rules: &rules,
                    labelling: &shards.listed(&labels),
                    centres: &PowerDiagram::free(centres, dims),
                    network: data.links.map(|_| (data, &labels[..])),
                    wants_distances: true,
                };
                Ok(evaluator.run(cx, &mut shards)?.0)
            };
            groupings.into_iter().map(evaluate).collect()
        })
    }
}
