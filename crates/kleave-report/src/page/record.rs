//! The record of what was done, from which the fit can be made again.

use kleave::{Balance, Bisect, Bound, Init, LoadLimit, Method, Options, SplitBy};
use maud::{Html, html};

use crate::numbers::{figure, percent};
use crate::outcome::Origin;
use crate::preparation::Fact;
use crate::rules::most_moved;

/// Longer lists of columns are cut short.
pub(super) const MOST_NAMES: usize = 500;

/// `findings` change with the level of a tree.
pub(super) fn record(facts: &[Fact], findings: &[Fact]) -> Html {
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
pub(super) fn choices(options: &Options, origin: Origin) -> Vec<Fact> {
    if origin == Origin::Evaluation {
        return vec![("Method", "evaluate: the rows’ own groups were measured, and none was changed".into())];
    }
    let (aim, own) = match &options.method {
        Method::KMeans => ("the most compact groups, of any size", Vec::new()),
        Method::Bisect(bisect) => ("groups split in two, again and again", of_bisect(bisect)),
        Method::Balance(balance) => ("the most compact groups that keep the rules", of_balance(balance)),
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
    let method = if origin != Origin::Fit {
        format!("rows placed in the groups of an earlier {name}")
    } else {
        format!("{name}: {aim}")
    };
    vec![("Method", method), ("Options", settings.collect::<Vec<_>>().join(", "))]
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
        Bound::Each(_) => format!("a {name} for each group"),
        Bound::Share(share) => format!("{name} {} of all", percent(*share)),
    };
    let mut settings = vec![
        balance.min_size.as_ref().map(|min| bound("min size", min)),
        balance.max_size.as_ref().map(|max| bound("max size", max)),
        balance.tolerance.map(|tolerance| format!("tolerance {}", percent(tolerance))),
        balance.max_radius.map(|radius| format!("max radius {radius}")),
        balance.fixed_centres.then(|| "fixed centres".into()),
        balance.optional_groups.then(|| "groups chosen from a list".into()),
        balance.leave_out.then(|| "leave out".into()),
        balance.max_moves.as_ref().map(|moves| format!("max moves {}", most_moved(moves))),
    ];
    settings.extend(balance.loads.iter().flat_map(|LoadLimit { name, min, max, tolerance }| {
        [
            min.as_ref().map(|min| bound(&format!("min {name}"), min)),
            max.as_ref().map(|max| bound(&format!("max {name}"), max)),
            tolerance.map(|tolerance| format!("even {name} {}", percent(tolerance))),
        ]
    }));
    settings
}
