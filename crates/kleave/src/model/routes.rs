//! Models whose centres are rows, and those whose distances run along links or come from a table.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::evaluate::Evaluation;
use super::fitted::Model;
use crate::numeric::ExactSum;
use crate::problem::{Centres, Code, Data, Gauge, Ground, NO_GROUP, Objective, Route};
use crate::runtime::{Clash, Constraint, Context, Error, Monitor, Violation};
use crate::shards::Rows;
use crate::space::NONE;

/// The rows of some data and the centres of a model, on one ground.
pub(super) struct Routes {
    pub gauge: Gauge,
    pub centres: Centres,
}

impl Model {
    /// Each centre's row in the fitted data, from 0, if centres are rows. For fixed centres it is
    /// their node along links, or their column of the costs.
    pub fn centre_rows(&self) -> Option<&[usize]> {
        self.centre_rows.as_deref()
    }

    /// Records the first row of each group that lies at its centre.
    pub(super) fn find_centre_rows(&mut self, data: &Data, labels: &[u32]) -> Result<(), Error> {
        let (rows, sites) = (Rows::of_data(data, self.metric())?, self.sites());
        let (mut found, mut point) = (vec![0; sites.k()], vec![0.0; rows.dims]);
        for (row, &label) in labels.iter().enumerate().rev().filter(|(_, label)| **label != NO_GROUP) {
            rows.read(row, &mut point);
            if point == sites.centre(label as usize) {
                found[label as usize] = row;
            }
        }
        self.centre_rows = Some(found);
        Ok(())
    }

    /// Runs `job` on the ground of `data`, unless the route is straight.
    pub(super) fn on_routes<T: Send>(
        &self,
        data: &Data,
        monitor: &dyn Monitor,
        job: impl FnOnce(Context, Routes) -> Result<T, Error> + Send,
    ) -> Result<Option<T>, Error> {
        if self.options.route == Route::Straight {
            return Ok(None);
        }
        let work = data.rows() * self.k() * 4;
        Context::run(self.options.threads, work, monitor, |cx| job(cx, self.routes(cx, data)?).map(Some))
    }

    pub(super) fn routes(&self, cx: Context, data: &Data) -> Result<Routes, Error> {
        self.expect_columns(data)?;
        let (route, k) = (self.options.route, self.k());
        let width = data.costs.map(|costs| costs.1).filter(|_| route == Route::Costs);
        if route == Route::Costs {
            data.expect_costs()?;
        }
        let numbers = match (data.centre_rows, width) {
            (Some(numbers), _) => numbers.to_vec(),
            (None, Some(width)) if Some(width) != self.cost_columns => Vec::from_iter(0..width as u32),
            (None, _) => self.centre_rows.iter().flatten().map(|&row| row as u32).collect(),
        };
        data.expect_centre_rows(route, &numbers, k)?;
        let mut gauge = Gauge::new(&self.options);
        gauge.ground = Some(Arc::new(Ground::new(cx, data, route, self.metric(), Some(&numbers))?));
        Ok(Routes {
            gauge,
            centres: Centres::numbered(if width.is_some() { Vec::from_iter(0..k as u32) } else { numbers }),
        })
    }
}

impl Routes {
    /// Infinite if the row cannot reach the centre.
    pub fn distance(&self, row: usize, group: usize) -> f64 {
        self.gauge.exact_length(&[row as f64], self.centres.point(group))
    }

    /// From each row to the centre of its label, or NaN if it has none.
    pub fn distances(&self, labels: &[u32]) -> Vec<f64> {
        let distance =
            |(row, &label)| if label == NO_GROUP { f64::NAN } else { self.distance(row, label as usize) };
        labels.iter().enumerate().map(distance).collect()
    }

    /// Each row's group of least cost and price among those of its class, or [`NO_GROUP`].
    pub fn owners(
        &self,
        cx: Context,
        data: &Data,
        prices: &[f64],
        classes: &[Option<u32>],
    ) -> Result<Vec<u32>, Error> {
        let within = data.codes[Code::Within as usize].filter(|_| !classes.is_empty());
        let (mut labels, mut fellows) = (vec![NO_GROUP; data.rows()], BTreeMap::<_, Vec<_>>::new());
        (0..data.rows())
            .for_each(|row| fellows.entry(within.and_then(|codes| codes[row])).or_default().push(row as f64));
        for (class, rows) in fellows {
            let groups: Vec<_> =
                (0..prices.len()).filter(|&group| class.is_none() || classes[group] == class).collect();
            let prices: Vec<_> = groups.iter().map(|&group| prices[group]).collect();
            let found = self.gauge.nearest(cx, &rows, &self.centres.select(&groups), &prices, 1)?;
            for (&row, (_, place)) in rows.iter().zip(found).filter(|(_, found)| found.1 != NONE) {
                labels[row as usize] = groups[place as usize] as u32;
            }
        }
        Ok(labels)
    }

    /// Refuses `labels` that have no group for a row because it reaches no centre at all.
    pub fn expect_reached(&self, labels: &[u32]) -> Result<(), Error> {
        let is_lost = |&row: &usize| {
            labels[row] == NO_GROUP
                && (0..self.centres.k()).all(|group| self.distance(row, group).is_infinite())
        };
        let lost: Vec<_> = (0..labels.len()).filter(is_lost).collect();
        if lost.is_empty() { Ok(()) } else { Err(Error::clash(Clash::Unreachable, lost)) }
    }

    /// Replaces all that an evaluation says of straight distances.
    pub fn remeasure(&self, found: &mut Evaluation, data: &Data, labels: &[u32], max_radius: Option<f64>) {
        let (k, distances) = (self.centres.k(), self.distances(labels));
        let (mut sums, mut sse) = (vec![ExactSum::default(); k + 1], ExactSum::default());
        let (mut radii, mut faults) = (vec![0.0f64; k], vec![[Vec::new(), Vec::new()]; k]);
        for (row, (&label, &distance)) in
            labels.iter().zip(&distances).enumerate().filter(|row| *row.1.0 != NO_GROUP)
        {
            let (group, weight) = (label as usize, data.weights.map_or(1.0, |weights| weights[row]));
            if distance.is_infinite() {
                faults[group][1].push(row);
                continue;
            }
            faults[group][0].extend(max_radius.filter(|&max| distance > max).map(|_| row));
            radii[group] = radii[group].max(distance);
            [group, k].into_iter().for_each(|sum| sums[sum].add(weight * distance));
            sse.add(weight * distance * distance);
        }
        let mean = |sum: &ExactSum, weight: f64| if weight > 0.0 { sum.value() / weight } else { 0.0 };
        found.mean_distances =
            sums.iter().zip(&found.groups).map(|(sum, group)| mean(sum, group.weight)).collect();
        found.mean_distance = mean(&sums[k], found.groups.iter().map(|group| group.weight).sum());
        found.sse = sse.value();
        found.cost = if self.gauge.objective == Objective::Distance { sums[k].value() } else { found.sse };
        found.violations.retain(|violation| violation.rule != Constraint::Radius);
        for (group, [beyond, lost]) in faults.into_iter().enumerate() {
            found.groups[group].radius = Some(radii[group]);
            let radius = (Constraint::Radius, radii[group], max_radius.unwrap_or(0.0), beyond);
            for (rule, value, limit, mut rows) in
                [radius, (Constraint::Reachable, lost.len() as f64, 0.0, lost)]
            {
                rows.truncate(Violation::MAX_ROWS);
                if !rows.is_empty() {
                    found.rules.extend((!found.rules.contains(&rule)).then(|| rule.clone()));
                    found.violations.push(Violation { rule, group: Some(group), value, limit, rows });
                }
            }
        }
    }
}
