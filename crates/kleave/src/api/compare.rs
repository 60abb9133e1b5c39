//! Fits for a range of k, and the figures that help to choose among them.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::plan::Plan;
use crate::model::Model;
use crate::numeric::{hash_row, lot};
use crate::problem::{Data, Feature, Features, Method, Options};
use crate::runtime::{Context, Error, Monitor, Progress};
use crate::space::{lexicographic, squared};

/// The most fits in one range.
const MAX_LEVELS: usize = 1000;
/// The rows whose distances to each other give the silhouette.
const SAMPLE_ROWS: usize = 2000;

/// The figures of one k.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Level {
    /// The number of groups.
    pub k: usize,
    /// The weighted sum of squared distances to the centres.
    pub sse: f64,
    /// The mean silhouette of a sample, from −1 to 1. One group has none.
    pub silhouette: Option<f64>,
    /// The rows, or weight, of the smallest group.
    pub smallest: f64,
    /// The rows, or weight, of the largest group.
    pub largest: f64,
}

/// The result of [`Plan::compare`].
#[derive(Clone, Debug, PartialEq)]
pub struct Levels {
    /// Each k that has a fit, in rising order.
    pub found: Vec<Level>,
    /// Each k that the data or the limits rule out, and why.
    pub refused: Vec<(usize, Error)>,
}

impl Plan {
    /// Fits each k of a range in place of the options' own. A plain tree is grown once and cut.
    /// It fails only if no k has a fit.
    ///
    /// ```
    /// let data = kleave::Data::new(&[0.0, 1.0, 10.0, 11.0, 50.0, 51.0], 1)?;
    /// let levels = kleave::Options::bisect(2).check()?.compare(&data, 2..=3, &())?;
    /// assert_eq!((levels.found[0].sse, levels.found[1].sse), (101.5, 1.5));
    /// # Ok::<(), kleave::Error>(())
    /// ```
    pub fn compare(
        &self,
        data: &Data,
        range: RangeInclusive<usize>,
        monitor: &dyn Monitor,
    ) -> Result<Levels, Error> {
        let options = self.options();
        let (first, last) = (*range.start(), *range.end());
        if first == 0 || last < first || last - first >= MAX_LEVELS {
            let expected = "a rising range of at most 1000 values from 1 up";
            return Err(Error::BadOption { name: "k", value: format!("{first}..{last}"), expected });
        }
        Features::of_options(options).with_data(data).with([(Feature::Range, true)]).check()?;
        let sample = Sample::draw(data, options)?;
        let is_cut = matches!(&options.method, Method::Bisect(bisect)
            if !bisect.refine && bisect.max_size.is_none() && bisect.max_radius.is_none());
        let mut levels = Levels { found: Vec::new(), refused: Vec::new() };
        let mut grown: Option<(Model, Vec<u32>)> = None;
        for k in range.rev() {
            monitor.report(Progress { stage: "comparing", done: last - k, total: last - first + 1 });
            let fitted = match &grown {
                Some((tree, labels)) => cut(tree, labels, k),
                None => Options { k: Some(k), ..options.clone() }
                    .check()?
                    .fit_watched(data, &Silent(monitor))
                    .and_then(|fit| {
                        let labels: Vec<_> = sample.rows.iter().map(|&row| fit.labels[row]).collect();
                        fit.model.shortfall().map_or(Ok((fit.model, labels)), Err)
                    }),
            };
            match fitted {
                Ok((model, labels)) => {
                    levels.found.push(sample.level(&model, &labels));
                    if is_cut && grown.is_none() && model.tree().is_some() {
                        grown = Some((model, labels));
                    }
                }
                Err(error) if error.is_usage() || error == Error::Cancelled => return Err(error),
                Err(error) => levels.refused.push((k, error)),
            }
        }
        levels.found.reverse();
        levels.refused.reverse();
        if levels.found.is_empty() { Err(levels.refused.swap_remove(0).1) } else { Ok(levels) }
    }
}

/// Passes on a request to cancel, but not the progress of each single fit.
struct Silent<'a>(&'a dyn Monitor);

impl Monitor for Silent<'_> {
    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }
}

fn cut(tree: &Model, labels: &[u32], k: usize) -> Result<(Model, Vec<u32>), Error> {
    let (model, parents) = tree.cut(k)?;
    Ok((model, labels.iter().map(|&label| parents[label as usize]).collect()))
}

/// Rows drawn by their values, with the distance between every two.
struct Sample {
    rows: Vec<usize>,
    /// What each row stands for.
    weights: Vec<f64>,
    distances: Vec<f64>,
}

impl Sample {
    fn draw(data: &Data, options: &Options) -> Result<Self, Error> {
        let (metric, values) = (options.metric, options.metric.embed(data)?);
        let dims = metric.working_dims(data.dims)?;
        let value = |row: usize| &values[row * dims..][..dims];
        let weight = |row: usize| data.weights.map_or(1.0, |weights| weights[row]);
        let weighty = (0..data.rows()).filter(|&row| weight(row) > 0.0);
        let mut drawn: Vec<_> = weighty.map(|row| (lot(hash_row(value(row)), options.seed), row)).collect();
        drawn.sort_by(|a, b| {
            let by_value = || lexicographic(value(a.1), value(b.1)).then(weight(a.1).total_cmp(&weight(b.1)));
            a.0.cmp(&b.0).then_with(by_value)
        });
        // Even steps through the running weight take heavy rows for sure, and copies in proportion.
        let step = drawn.iter().map(|&(_, row)| weight(row)).sum::<f64>() / SAMPLE_ROWS as f64;
        let (mut rows, mut weights, mut passed) = (Vec::new(), Vec::new(), 0.5f64);
        for &(_, row) in &drawn {
            let before = passed;
            passed += weight(row) / step;
            let stands_for =
                if drawn.len() <= SAMPLE_ROWS { weight(row) } else { passed.floor() - before.floor() };
            if stands_for > 0.0 {
                rows.push(row);
                weights.push(stands_for);
            }
        }
        let between = |a: usize| {
            rows.iter().map(move |&b| metric.distance(squared(value(a), value(b)))).collect::<Vec<_>>()
        };
        let distances = Context::run(options.threads, rows.len() * rows.len() * dims, &(), |cx| {
            cx.map(rows.clone(), |row| Ok(between(row)))
        })?;
        Ok(Self { rows, weights, distances: distances.concat() })
    }

    fn level(&self, model: &Model, labels: &[u32]) -> Level {
        let weights = model.groups.iter().map(|group| group.weight);
        Level {
            k: model.k(),
            sse: model.sse,
            silhouette: self.silhouette(labels, model.k()),
            smallest: weights.clone().fold(f64::INFINITY, f64::min),
            largest: weights.fold(0.0, f64::max),
        }
    }

    /// A row that is alone in its group scores 0.
    fn silhouette(&self, labels: &[u32], k: usize) -> Option<f64> {
        let mut sizes = vec![0.0; k];
        labels.iter().zip(&self.weights).for_each(|(&label, weight)| sizes[label as usize] += weight);
        let present: Vec<_> = (0..k).filter(|&group| sizes[group] > 0.0).collect();
        let (mut total, mut sums) = (0.0, vec![0.0; k]);
        for (row, distances) in self.distances.chunks_exact(labels.len().max(1)).enumerate() {
            present.iter().for_each(|&group| sums[group] = 0.0);
            for ((distance, weight), &label) in distances.iter().zip(&self.weights).zip(labels) {
                sums[label as usize] += distance * weight;
            }
            let (own, weight) = (labels[row] as usize, self.weights[row]);
            let others = present.iter().filter(|&&group| group != own);
            let apart = others.map(|&group| sums[group] / sizes[group]).reduce(f64::min)?;
            let within = sums[own] / (sizes[own] - weight);
            if sizes[own] > weight && within.max(apart) > 0.0 {
                total += weight * (apart - within) / within.max(apart);
            }
        }
        Some(total / sizes.iter().sum::<f64>())
    }
}
