//! Measures a labelling and lists the rules that it breaks. Every fit ends here. Along links or by costs,
//! `routes` then puts its own distances in place of the straight ones.

use std::borrow::Cow;

use super::fitted::{Group, LoadTotals};
use crate::problem::{Code, Cohesion, Data, Limits, LoadLimit, LoadRule, Objective, Rules};
use crate::runtime::{Constraint, Context, Error, Violation};
use crate::shards::queries::{Audit, Audited, DISTANCE_PARTS, Measure, Remark};
use crate::shards::{Labelling, Shards};
use crate::space::PowerDiagram;

/// The figures of some groups, and the rules that they break.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// Sizes, radii and limits on size.
    pub groups: Vec<Group>,
    /// Each group's mean distance from a row to its centre, weighted as the rows are.
    pub mean_distances: Vec<f64>,
    /// The same over all rows that have a group.
    pub mean_distance: f64,
    /// Every load of the data, and the rows themselves if they have a limit under that name.
    pub loads: Vec<LoadTotals>,
    /// How the groups hold together, if the data has links.
    pub cohesion: Option<Cohesion>,
    /// The weighted sum of squared distances to the centres.
    pub sse: f64,
    /// The sum that a fit minimises.
    pub cost: f64,
    /// The rows that have no group.
    pub left_out: u64,
    /// The rules that were checked: those that are stated. Equal sizes are not among them.
    pub rules: Vec<Constraint>,
    /// One for each rule that a group breaks.
    pub violations: Vec<Violation>,
}

/// A labelling of the rows on some shards.
pub(crate) struct Evaluator<'a> {
    pub rules: &'a Rules,
    pub labelling: &'a Labelling,
    pub centres: &'a PowerDiagram,
    /// The rows and their labels, if they have links.
    pub network: Option<(&'a Data<'a>, &'a [u32])>,
    /// Distances take longer to sum than all else, and a fit does not need them.
    pub wants_distances: bool,
}

impl Evaluator<'_> {
    /// Also returns the rows that a labelling by cells puts outside their best cell.
    pub fn run(&self, cx: Context, shards: &mut Shards) -> Result<(Evaluation, u64), Error> {
        let (rules, totals, k) = (self.rules, &self.rules.totals, self.centres.k());
        let measures =
            shards.ask(cx, &Measure::weighed(self.labelling, self.centres, totals.weight.weighing))?;
        let radii: Vec<_> =
            measures.groups.iter().map(|group| rules.centre_rule.metric.distance(group.reach)).collect();
        let groups = measures.groups.iter().zip(&radii).map(|(group, &radius)| Group {
            size: group.rows,
            weight: totals.weight.weight(group.mass),
            radius: Some(radius),
            ..Group::default()
        });
        let (sse, placed) =
            (measures.sse.value(), measures.groups.iter().map(|group| group.rows).sum::<u64>());
        let mut found = Evaluation {
            groups: groups.collect(),
            sse,
            cost: sse,
            left_out: totals.rows - placed,
            ..Evaluation::default()
        };

        let mut names: Vec<_> = totals.loads.iter().map(|(name, _)| name.clone()).collect();
        if rules.loads.iter().any(|rule| rule.limit.name == LoadLimit::ROWS)
            && !names.iter().any(|name| name == LoadLimit::ROWS)
        {
            names.push(LoadLimit::ROWS.into());
        }
        let loads: Vec<_> =
            names.into_iter().map(|name| totals.rule(LoadLimit::new(name))).collect::<Result<_, _>>()?;
        let max_radius = rules.max_radius.filter(|max| radii.iter().any(|radius| radius > max));
        let is_audited =
            !loads.is_empty() || max_radius.is_some() || Code::ALL.iter().any(|&code| totals.has(code));
        let audit = Audit {
            labelling: Cow::Borrowed(self.labelling),
            centres: Cow::Borrowed(self.centres),
            loads: loads.iter().map(|rule| rule.quantity).collect(),
            moved: rules.moved.quantity,
            max_radius,
            distances: self.wants_distances.then(|| (totals.weight.weighing, radii.clone())),
        };
        let audited =
            if is_audited || self.wants_distances { shards.ask(cx, &audit)? } else { Audited::default() };

        let sizes: Vec<_> = measures.groups.iter().map(|group| group.mass).collect();
        for rule in rules.loads.iter().filter(|rule| rule.limit.name.is_empty()) {
            let [min, max] = found.check_limits(rule, &sizes, rules.is_even);
            found
                .groups
                .iter_mut()
                .enumerate()
                .for_each(|(index, group)| (group.min, group.max) = (min[index], max[index]));
        }
        for (index, load) in loads.iter().enumerate() {
            let masses: Vec<_> = audited.loads.iter().copied().skip(index).step_by(loads.len()).collect();
            let (name, totals) =
                (load.limit.name.clone(), masses.iter().map(|&mass| load.masses.weight(mass)).collect());
            let mut load = LoadTotals { name, totals, min: vec![None; k], max: vec![None; k] };
            for rule in rules.loads.iter().filter(|rule| rule.limit.name == load.name) {
                let [min, max] = found.check_limits(rule, &masses, false);
                load.min
                    .iter_mut()
                    .zip(min)
                    .for_each(|(own, more)| *own = own.iter().copied().chain(more).reduce(f64::max));
                load.max
                    .iter_mut()
                    .zip(max)
                    .for_each(|(own, more)| *own = own.iter().copied().chain(more).reduce(f64::min));
            }
            found.loads.push(load);
        }
        if self.wants_distances {
            let sums = audited
                .distances
                .iter()
                .zip(&radii)
                .map(|(&parts, radius)| parts as f64 / DISTANCE_PARTS * radius);
            found.mean_distance = sums.clone().sum::<f64>() / sizes.iter().sum::<i64>().max(1) as f64;
            if rules.gauge.objective == Objective::Distance {
                found.cost = found.mean_distance * totals.weight.weight(sizes.iter().sum());
            }
            found.mean_distances = sums.zip(&sizes).map(|(sum, &mass)| sum / mass.max(1) as f64).collect();
        }
        found.cohesion = self.network.map(|(data, labels)| Cohesion::measure(data, labels, k)).transpose()?;
        let network = self.network.zip(found.cohesion.as_ref()).filter(|_| rules.is_connected);
        let pieces = network.map(|((data, labels), cohesion)| cohesion.pieces_under_rules(data, labels));
        found.check_rows(rules, audited, &radii, pieces);
        Ok((found, measures.off_boundary))
    }
}

impl Evaluation {
    fn breach(
        &mut self,
        rule: &Constraint,
        group: Option<usize>,
        [value, limit]: [f64; 2],
        remarks: &[Remark],
    ) {
        let rows = remarks.iter().take(Violation::MAX_ROWS).map(|remark| remark.row as usize).collect();
        self.violations.push(Violation { rule: rule.clone(), group, value, limit, rows });
    }

    /// Checks the groups' `masses` of one load, and returns their least and greatest totals as users
    /// should see them.
    fn check_limits(
        &mut self,
        LoadRule { masses: all, limit, .. }: &LoadRule,
        masses: &[i64],
        is_even: bool,
    ) -> [Vec<Option<f64>>; 2] {
        let k = masses.len();
        let limits =
            if is_even { Limits::about_share(k, all.total, 0) } else { Limits::asked(limit, k, all) };
        // Equal counts are shown as limits where they hold, but they are no rule.
        let is_implied =
            limit.tolerance.is_some() || (is_even && all.weighing.uniform && limits.admits(masses));
        let constraints = match limit.name.clone() {
            name if name.is_empty() => [Constraint::MinSize, Constraint::MaxSize],
            name => [Constraint::MinLoad(name.clone()), Constraint::MaxLoad(name)],
        };
        [0, 1].map(|side| {
            let bounds = [&limits.min, &limits.max][side];
            let shown = |group: usize| {
                if is_implied { Some(all.weight(bounds[group])) } else { limit.stated(group, all)[side] }
            };
            let shown: Vec<_> = (0..k).map(shown).collect();
            if !is_even && shown.iter().any(Option::is_some) {
                self.rules
                    .extend((!self.rules.contains(&constraints[side])).then(|| constraints[side].clone()));
                for group in (0..k)
                    .filter(|&group| [masses[group] < bounds[group], masses[group] > bounds[group]][side])
                {
                    self.breach(
                        &constraints[side],
                        Some(group),
                        [all.weight(masses[group]), shown[group].unwrap_or_default()],
                        &[],
                    );
                }
            }
            shown
        })
    }

    /// Checks the rules that are about single rows, or rows and each other.
    fn check_rows(&mut self, rules: &Rules, audited: Audited, radii: &[f64], pieces: Option<Vec<u64>>) {
        let [beyond, unpinned, mut together, mut apart] = audited.remarks;
        together.sort_unstable();
        let parted =
            together.chunk_by(|a, b| a.code == b.code).filter(|set| set[0].label != set[set.len() - 1].label);
        let parted = parted.flatten().filter(|remark| (remark.label as usize) < radii.len());
        apart.sort_unstable();
        let met =
            apart.chunk_by(|a, b| (a.code, a.label) == (b.code, b.label)).filter(|rivals| rivals.len() > 1);
        let by_label = |remark: &Remark| Remark { code: remark.label, ..*remark };
        let lists = [
            (Constraint::Radius, rules.max_radius.is_some(), beyond),
            (Constraint::Pin, rules.totals.has(Code::Pin), unpinned),
            (Constraint::Together, rules.totals.has(Code::Together), parted.map(by_label).collect()),
            (Constraint::Apart, rules.totals.has(Code::Apart), met.flatten().map(by_label).collect()),
        ];
        for (rule, is_stated, mut remarks) in lists {
            self.rules.extend(is_stated.then(|| rule.clone()));
            remarks.sort_unstable_by_key(|remark| (remark.code, remark.row));
            for rows in remarks.chunk_by(|a, b| a.code == b.code) {
                let group = Some(rows[0].code as usize).filter(|&group| group < radii.len());
                let radius = group.zip(rules.max_radius).filter(|_| rule == Constraint::Radius);
                self.breach(
                    &rule,
                    group,
                    radius.map_or([rows.len() as f64, 0.0], |(group, max)| [radii[group], max]),
                    rows,
                );
            }
        }
        let mut classes = vec![0; radii.len()];
        audited.classes.iter().for_each(|&(group, _)| classes[group as usize] += 1);
        for (rule, counts) in [
            (Constraint::Within, rules.totals.has(Code::Within).then_some(classes)),
            (Constraint::Connected, pieces),
        ] {
            self.rules.extend(counts.is_some().then(|| rule.clone()));
            for (group, count) in counts.into_iter().flatten().enumerate().filter(|&(_, count)| count > 1) {
                self.breach(&rule, Some(group), [count as f64, 1.0], &[]);
            }
        }
        if let Some(max) = rules.max_moved.filter(|_| rules.totals.has(Code::Previous)) {
            self.rules.push(Constraint::Moves);
            if audited.moved > max {
                self.breach(
                    &Constraint::Moves,
                    None,
                    [rules.moved.masses.weight(audited.moved), rules.stated_moves],
                    &[],
                );
            }
        }
    }
}
