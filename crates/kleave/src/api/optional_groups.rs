//! A fit that uses only some of the groups that the options list.

use super::plan::Plan;
use crate::fit::search_count;
use crate::fit::whole::WholeFit;
use crate::model::Fit;
use crate::problem::{Balance, Code, Count, Data, Init, Limits, LoadLimit, Options, Rules};
use crate::runtime::{Context, Error};
use crate::shards::Shards;

impl Plan {
    /// Chooses the groups, then fits them as if no others were listed.
    pub(super) fn fit_optional(
        &self,
        cx: Context,
        data: &Data,
        balance: &Balance,
        shard_count: usize,
    ) -> Result<Fit, Error> {
        let options = self.options();
        let mut shards = Shards::of_data(cx, data, options.metric, shard_count)?;
        let (stats, rules) = self.resolve(cx, &mut shards, Some(data))?;
        let listed = rules.listed(options).ok_or(Error::MissingK)?;
        let count = match options.k {
            Some(k) if k > listed => {
                return Err(Error::Length { what: "the list of groups", found: listed, expected: k });
            }
            Some(k) => Count::Exactly(k),
            None => Count::Fewest(fewest(&rules, listed)..=listed),
        };
        let mut whole = WholeFit::new(options, &rules, &stats);
        let attempt = |k: usize, _| {
            let chosen = whole.choose(cx, &mut shards, listed, k)?;
            // The groups that were not chosen get the numbers after the others.
            let number =
                |group: u32| chosen.binary_search(&(group as usize)).map_or(k as u32, |place| place as u32);
            let renumbered = [Code::Previous, Code::Pin].map(|code| {
                data.codes[code as usize]
                    .map(|groups| Vec::from_iter(groups.iter().map(|group| group.map(number))))
            });
            let given = rules.given.as_ref().filter(|_| rules.gauge.ground.is_some());
            let rows =
                given.map(|given| Vec::from_iter(chosen.iter().map(|&group| given.point(group)[0] as u32)));
            let mut data = Data { centre_rows: rows.as_deref(), ..*data };
            [data.codes[Code::Previous as usize], data.codes[Code::Pin as usize]] =
                renumbered.each_ref().map(Option::as_deref);
            // With more groups to take, only what none can serve is left out.
            let leave_out = balance.leave_out && (options.k.is_some() || k == listed);
            let mut fit = only(options, &Balance { leave_out, ..balance.clone() }, &chosen, listed)
                .check()?
                .fit_in_shards(cx, &data, shard_count)?;
            fit.model.listed = Some(chosen);
            Ok(fit)
        };
        search_count(count, stats.rows, true, attempt, |_| None)
    }
}

/// The fewest groups that have room for every load.
fn fewest(rules: &Rules, listed: usize) -> usize {
    let of_load = rules.loads.iter().filter(|rule| rule.limit.max.is_some()).map(|rule| {
        let limit = LoadLimit { tolerance: None, ..rule.limit.clone() };
        let (mut sizes, mut rest) = (Limits::asked(&limit, listed, &rule.masses).max, rule.masses.total);
        sizes.sort_unstable();
        let is_needed = |size: &i64| {
            rest -= size;
            rest + size > 0
        };
        sizes.into_iter().rev().take_while(is_needed).count()
    });
    of_load.max().unwrap_or(1).max(1)
}

/// The options with their lists cut down to the `chosen` groups.
fn only(options: &Options, balance: &Balance, chosen: &[usize], listed: usize) -> Options {
    let (size, loads) = (
        balance.size_limit().select(chosen),
        balance.loads.iter().map(|limit| limit.select(chosen)).collect(),
    );
    let balance =
        Balance { min_size: size.min, max_size: size.max, loads, optional_groups: false, ..balance.clone() };
    let init = match &options.init {
        Init::Centres(all) => Init::Centres(
            chosen
                .iter()
                .flat_map(|group| &all[group * all.len() / listed..][..all.len() / listed])
                .copied()
                .collect(),
        ),
        init => init.clone(),
    };
    Options { method: balance.into(), k: Some(chosen.len()), init, ..options.clone() }
}
