//! The engine's figures for any grouping of the rows.

use kleave::{Cohesion, ExactSum, Metric};

use crate::group::ByName;
use crate::{GroupSummary, Outcome};

impl Outcome<'_> {
    /// The figures of the groups that `labels` make around these centres, which are in working coordinates.
    /// Rows with a label past the last centre are in none.
    pub(crate) fn measure(&self, labels: &[u32], centres: &[f64]) -> Vec<GroupSummary> {
        let (metric, dims) = (self.model.metric(), self.model.working_centres().len() / self.model.k());
        let (k, points) = (centres.len() / dims, self.points());
        let mut sums = vec![(0, ExactSum::default(), ExactSum::default(), 0f64, ExactSum::default()); k];
        for (row, (point, &label)) in points.chunks_exact(dims).zip(labels).enumerate() {
            let Some((size, weights, distances, radius, sse)) = sums.get_mut(label as usize) else {
                continue;
            };
            let steps = point.iter().zip(&centres[label as usize * dims..]).map(|(x, c)| (x - c) * (x - c));
            let squared: f64 = steps.sum();
            let (distance, weight) =
                (metric.distance(squared), self.data.weights().map_or(1.0, |all| all[row]));
            *size += 1;
            sse.add(weight * squared);
            weights.add(weight);
            distances.add(weight * distance);
            *radius = radius.max(distance);
        }
        let cohesion = self.data.links().and_then(|_| {
            let labels: Vec<_> = labels.iter().map(|&label| label.min(k as u32)).collect();
            Cohesion::measure(&self.data, &labels, k + 1).ok()
        });
        let positions = metric.project(centres);
        let groups = sums.into_iter().zip(positions.chunks_exact(self.model.dims())).enumerate();
        #[expect(clippy::type_complexity)]
        let describe = |(index, ((size, weight, distances, radius, sse), centre)): (
            usize,
            ((u64, ExactSum, ExactSum, f64, ExactSum), &[f64]),
        )| GroupSummary {
            cluster: self.cluster(index),
            size,
            weight: weight.value(),
            center: centre.iter().enumerate().map(|(column, &x)| self.unscale(column, x)).collect(),
            center_id: None,
            radius,
            mean_distance: distances.value() / weight.value().max(f64::MIN_POSITIVE),
            min_size: None,
            max_size: None,
            pieces: cohesion.as_ref().map(|cohesion| cohesion.pieces[index]),
            border_nodes: cohesion.as_ref().map(|cohesion| cohesion.border_nodes[index]),
            totals: ByName::default(),
            means: ByName::default(),
            shares: ByName::default(),
            change: None,
            sse: sse.value(),
            load_limits: Vec::new(),
            gaps: Vec::new(),
        };
        groups.map(describe).collect()
    }

    fn points(&self) -> &[f64] {
        self.points.get_or_init(|| {
            self.model.metric().embed(&self.data).expect("the engine has accepted these rows")
        })
    }

    /// The earlier groups, dissolved ones too, on today's rows and about their own means.
    pub(crate) fn earlier_groups(&self, previous: &[Option<u32>]) -> Vec<GroupSummary> {
        let (k, dims) = (self.model.k(), self.model.working_centres().len() / self.model.k());
        let all = previous.iter().flatten().map(|&group| group as usize + 1).fold(k, usize::max);
        let labels: Vec<_> = previous.iter().map(|group| group.unwrap_or(u32::MAX)).collect();
        let (mut sums, mut weights) = (vec![0.0; all * dims], vec![0.0; all]);
        for (row, (point, group)) in self.points().chunks_exact(dims).zip(previous).enumerate() {
            let (Some(group), weight) =
                (group.map(|g| g as usize), self.data.weights().map_or(1.0, |all| all[row]))
            else {
                continue;
            };
            weights[group] += weight;
            sums[group * dims..].iter_mut().zip(point).for_each(|(sum, x)| *sum += weight * x);
        }
        for (centre, weight) in sums.chunks_exact_mut(dims).zip(weights) {
            let length = centre.iter().map(|x| x * x).sum::<f64>().sqrt() / kleave::EARTH_RADIUS;
            let by = if self.model.metric() == Metric::Geographic { length } else { weight };
            centre.iter_mut().for_each(|x| *x /= by.max(f64::MIN_POSITIVE));
        }
        if matches!(&self.model.options().method, kleave::Method::Balance(balance) if balance.fixed_centres) {
            sums[..k * dims].copy_from_slice(self.model.working_centres());
        }
        let mut groups = self.measure(&labels, &sums);
        self.show(&labels, &mut groups);
        groups
    }

    /// Adds the figures of the columns that are shown.
    pub(crate) fn show(&self, labels: &[u32], groups: &mut [GroupSummary]) {
        for column in self.shown {
            let tallies = column.tally(labels, groups.len());
            groups.iter_mut().zip(tallies).for_each(|(group, tally)| group.show(column, &tally));
        }
    }
}
