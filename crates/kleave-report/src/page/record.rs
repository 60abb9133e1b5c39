//! The record of what was done, from which the fit can be made again.

use kleave::{Balance, Bisect, Bound, Init, Method, Moves, Options, SplitBy};
use maud::{Markup, html};

use crate::numbers::{count, figure, percent};
use crate::preparation::Fact;

/// Longer lists of columns are cut short.
pub(super) const MOST_NAMES: usize = 500;

/// `findings` change with the level of a tree.
pub(super) fn record(facts: &[Fact], findings: &[Fact]) -> Markup {
    let list = |facts: &[Fact]| html! { @for (heading, text) in facts { dt { (heading) } dd { (text) } } };
    html! {
        section #record {
            h2 { "What was done" }
            dl { (list(facts)) }
            dl #findings { (list(findings)) }
        }
    }
}

/// The method in words, and the options that shaped the result.
pub(super) fn choices(options: &Options, assigned: bool) -> [Fact; 2] {
    let (aim, own) = match &options.method {
        Method::KMeans => ("the most compact groups, of any size", Vec::new()),
        Method::Bisect(bisect) => ("groups split in two, again and again", of_bisect(bisect)),
        Method::Balance(balance) => {
            ("the most compact groups within limits on their sizes", of_balance(balance))
        }
    };
    let start = match options.init {
        Init::Auto => None,
        Init::Spread => Some("k-means++ starts"),
        Init::Random => Some("random starts"),
        Init::Centres(_) => Some("given centres"),
    };
    let shared = [
        options.method.is_connected().then(|| "connected".into()),
        options.method.is_textbook().then(|| "textbook rules".into()),
        start.map(String::from),
        options.tries.map(|tries| format!("tries {tries}")),
        (!options.method.is_textbook()).then(|| {
            let tol = figure(options.tol);
            format!(
                "seed {}, at most {} iterations, stopping tolerance {tol}",
                options.seed, options.max_iter
            )
        }),
    ];
    let settings = [options.k.map(|k| format!("k = {k}"))].into_iter().chain(own).chain(shared).flatten();
    let name = options.method.name();
    let method = if assigned {
        format!("rows placed in the groups of an earlier {name}")
    } else {
        format!("{name}: {aim}")
    };
    [("Method", method), ("Options", settings.collect::<Vec<_>>().join(", "))]
}

fn of_bisect(bisect: &Bisect) -> Vec<Option<String>> {
    let by = match bisect.split_by {
        SplitBy::Gain => "gain",
        SplitBy::Sse => "SSE",
        SplitBy::Size => "size",
    };
    vec![
        (!bisect.textbook).then(|| format!("split by {by}")),
        bisect.max_size.map(|size| format!("max size {size}")),
        bisect.max_radius.map(|radius| format!("max radius {radius}")),
        bisect.refine.then(|| "refined".into()),
    ]
}

fn of_balance(balance: &Balance) -> Vec<Option<String>> {
    let bound = |name: &str, bound: &Bound| match bound {
        Bound::All(size) => format!("{name} {size}"),
        Bound::Share(share) => format!("{} of all", percent(*share)),
        Bound::Each(_) => format!("a {name} for each group"),
    };
    vec![
        balance.min_size.as_ref().map(|min| bound("min size", min)),
        balance.max_size.as_ref().map(|max| bound("max size", max)),
        balance.tolerance.map(|tolerance| format!("tolerance {}", percent(tolerance))),
        balance.fixed_centres.then(|| "fixed centres".into()),
        balance.max_moves.clone().map(|moves| match moves {
            Moves::Rows(rows) => format!("max moves {}", count(rows as u64)),
            Moves::Load(name, amount) => format!("{} of {name}", figure(amount)),
            Moves::LoadShare(name, share) => format!("{} of {name}", percent(share)),
            Moves::Share(share) => format!("max moves {}", percent(share)),
        }),
    ]
}
