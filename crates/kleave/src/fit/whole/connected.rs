//! Turns a plan made by position into one whose groups are connected, under the same rules.

use std::sync::Arc;

use super::descent::{Descent, Effort, Placement, Relaxed};
use crate::assign::contiguous::{Budget, Layout, LinkedProblem, Network, Outcome, Strictness, search};
use crate::assign::integral::{EXACT_UNITS, solve_exactly};
use crate::problem::Part;
use crate::runtime::{Context, Error};

impl Descent<'_> {
    /// The best connected plan found from an `unlinked` one, and from a `known` one if there is any.
    pub fn connected(
        &self,
        cx: Context,
        network: &Network,
        unlinked: Placement,
        known: Option<Vec<Part>>,
    ) -> Result<Placement, Error> {
        let layout = |parts: &[Part]| {
            let labels = parts.iter().map(|part| part.group).collect();
            let mut layout = Layout { labels, centres: unlinked.relaxed.centres.clone() };
            layout.recentre(self.problem);
            layout
        };
        let starts: Vec<_> = [&unlinked.parts].into_iter().chain(&known).map(|parts| layout(parts)).collect();
        let mut found = self.search_along(cx, network, &starts, Strictness::Strict)?;
        if !found.as_ref().is_some_and(|found| found.score.is_feasible())
            && network.has_exceptions(self.problem)
        {
            let lenient = self.search_along(cx, network, &starts, Strictness::Lenient)?;
            found = lenient.filter(|lenient| lenient.score.is_feasible() || found.is_none()).or(found);
        }
        let Some(Outcome { layout, score }) = found else {
            return Err(Error::TooManyPieces {
                pieces: network.links.components().count(),
                k: self.problem.k(),
            });
        };
        let is_hopeless = !score.is_feasible() && self.problem.units.count() <= EXACT_UNITS;
        Ok(Placement {
            parts: layout.parts(),
            score,
            relaxed: Relaxed { centres: layout.centres, ..unlinked.relaxed },
            is_hopeless,
        })
    }

    fn search_along(
        &self,
        cx: Context,
        network: &Network,
        starts: &[Layout],
        strictness: Strictness,
    ) -> Result<Option<Outcome>, Error> {
        let (mut problem, mut starts) = (self.problem.clone(), starts.to_vec());
        let mut budget = Budget::new(self.options, problem.units.len(), starts[0].score(&problem).cost);
        let homes = if strictness == Strictness::Strict {
            network.homes(cx, &problem, &starts[0])?
        } else {
            Vec::new()
        };
        for &[unit, group] in &homes {
            Arc::make_mut(&mut problem.units).all[unit as usize].pin = group;
            starts.iter_mut().for_each(|start| start.labels[unit as usize] = group);
        }
        if problem.units.count() <= EXACT_UNITS {
            let mut centres = starts[0].centres.clone();
            let is_connected = |members: &[usize]| {
                let members = Vec::from_iter(members.iter().map(|&unit| unit as u32));
                network.holds_together(&problem.units, &members, &homes, strictness)
            };
            if let Some(parts) = solve_exactly(cx, &problem, &mut centres, &is_connected)? {
                let (score, labels) =
                    (problem.score(&centres, &parts), parts.iter().map(|part| part.group).collect());
                return Ok(Some(Outcome { layout: Layout { labels, centres }, score }));
            }
            // There is no plan, and the search only shows how near one can come.
            budget.patience = 1;
        }
        if self.effort < Effort::Full {
            budget = Budget { work: budget.work / 8, enough: f64::INFINITY, ..budget };
        }
        let tied = network.tied(&mut problem, &starts[0], &homes, strictness);
        let links = tied.as_ref().unwrap_or(&network.links);
        let instance = LinkedProblem { problem: &problem, links, per_cut: 0.0 };
        let instance =
            if strictness == Strictness::Strict { instance.with_short_borders(&starts[0]) } else { instance };
        search(cx, instance, starts, budget)
    }
}
