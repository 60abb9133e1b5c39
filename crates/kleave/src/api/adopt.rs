//! A model of groups that exist already.

use super::plan::Plan;
use crate::fit::Found;
use crate::fit::whole::describe;
use crate::model::{Conclusion, Fit};
use crate::problem::{Data, NO_GROUP, Options};
use crate::runtime::{Context, Error};
use crate::shards::Shards;

impl Plan {
    /// The fit whose groups are `labels`, which no row leaves. Centres are the fixed ones, or else the
    /// best for the rows, within the radius if they can be. The rules need not hold:
    /// [`Model::evaluate`](crate::Model::evaluate) says which do. A label may be [`NO_GROUP`].
    ///
    /// ```
    /// let data = kleave::Data::new(&[0.0, 1.0, 10.0, 11.0], 1)?;
    /// let fit = kleave::Options::balance(2).check()?.adopt(&data, &[1, 0, 0, 0])?;
    /// assert_eq!((fit.model.centre(1), fit.model.groups()[0].size), (vec![0.0], 3));
    /// # Ok::<(), kleave::Error>(())
    /// ```
    pub fn adopt(&self, data: &Data, labels: &[u32]) -> Result<Fit, Error> {
        let options = self.options();
        Context::run(options.threads, data.rows() * data.dims * 16, &(), |cx| {
            let mut shards = Shards::of_data(cx, data, options.metric, cx.threads)?;
            let (stats, rules) = self.resolve(cx, &mut shards, Some(data))?;
            let used = || {
                labels.iter().filter(|&&label| label != NO_GROUP).max().map_or(1, |&last| last as usize + 1)
            };
            let k = rules.listed(options).or(options.k).unwrap_or_else(used);
            let options = Options { k: Some(k), ..options.clone() }.check()?.options().clone();
            data.expect_labels(labels, k)?;
            let labelling = shards.listed(labels);
            let found =
                Found { solution: describe(cx, &mut shards, &stats, &rules, &labelling, k)?, labelling };
            let Conclusion { model, off_boundary, .. } =
                Conclusion::new(cx, &mut shards, &options, &rules, found, Some(data))?;
            Ok(Fit { model, labels: labels.to_vec(), off_boundary })
        })
    }
}
