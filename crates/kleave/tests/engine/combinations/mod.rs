//! Every option in combination with every other. An independent checker holds each result to the rules,
//! and exhaustive search confirms each refusal. A new rule joins this test in `case` and `checker`.

mod case;
mod checker;
mod manual;

use case::Case;
use kleave::{Error, ErrorKind, Fit, Method, Model, Moves, NO_GROUP};

use crate::inputs::Dice;

/// `KLEAVE_SEEDS=5000..9000` runs other seeds, or just one.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    let chosen = std::env::var("KLEAVE_SEEDS").ok().and_then(|range| {
        let (first, end) = range.split_once("..")?;
        Some(first.parse().ok()?..end.parse().ok()?)
    });
    chosen.unwrap_or(0..usual)
}

fn check_plan(case: &Case, fit: &Fit) -> Result<(), String> {
    let (model, centres) = (&fit.model, fit.model.centres());
    let evaluation = case.with_data(|data| model.evaluate(data, &fit.labels)).unwrap();
    let sse = case.sse(&fit.labels, &centres);
    let faults = [
        (case.broken(&fit.labels, model.k(), Some(&centres)).unwrap_or_default(), true),
        ("the count", model.shortfall().is_none() && case.options.k.is_some_and(|k| k != model.k())),
        ("fixed centres", case.fixed_centres().is_some_and(|fixed| fixed != centres)),
        ("the SSE", (model.sse() - sse).abs() > 1e-9 * sse),
        (
            "evaluate",
            !evaluation.violations.is_empty()
                || evaluation.sse != model.sse()
                || evaluation.loads != model.loads(),
        ),
        (
            "the model file",
            Model::from_json(model.to_json().as_bytes()).map(|saved| saved.to_json()) != Ok(model.to_json()),
        ),
    ];
    let fault = faults.into_iter().find(|&(name, is_wrong)| is_wrong && !name.is_empty());
    fault.map_or(Ok(()), |(name, _)| Err(format!("{name} is wrong in {:?} about {centres:?}", fit.labels)))
}

/// With fixed centres and stated limits, the plan serves the most rows and costs least.
fn check_optimum(case: &Case, fit: &Fit) -> Result<(), String> {
    let is_limited = case
        .limits()
        .iter()
        .any(|limit| limit.tolerance.is_some() || limit.max.iter().any(|max| max.of(0).is_some()));
    let is_penalised =
        case.previous.is_some() && case.balance().is_some_and(|balance| balance.max_moves.is_none());
    let Some(centres) =
        case.fixed_centres().filter(|_| is_limited && !is_penalised && !case.options.method.is_connected())
    else {
        return Ok(());
    };
    let value = |labels: &[u32]| {
        (
            (0..case.rows()).filter(|&row| labels[row] == NO_GROUP).map(|row| case.weight(row)).sum::<f64>(),
            case.sse(labels, centres),
        )
    };
    // A row of no weight is served wherever it can be, although leaving it out would cost nothing.
    let left = |labels: &[u32]| {
        (0..case.rows()).filter(|&row| labels[row] == NO_GROUP && case.weight(row) == 0.0).count()
    };
    let (found, weightless) = (value(&fit.labels), left(&fit.labels));
    let better = case
        .plans(fit.model.k())
        .find(|labels| value(labels) < (found.0, found.1 * 0.99) && left(labels) <= weightless);
    better.map_or(Ok(()), |better| {
        Err(format!("{:?} has {found:?}, but {better:?} has {:?}", fit.labels, value(&better)))
    })
}

fn check_refusal(case: &Case, error: &Error) -> Result<(), String> {
    let enough = match error {
        Error::TooFewMoves { least, .. } => Some(Moves::Rows(*least)),
        Error::TooLittleMoved { name, least, .. } => Some(Moves::Load(name.clone(), *least)),
        _ => None,
    };
    if let (Some(enough), Some(balance)) = (enough, case.balance()) {
        let mut eased = case.clone();
        eased.options.method = balance.clone().max_moves(enough).into();
        eased.fit().map_err(|again| format!("{error}, but then: {again}"))?;
        // Equal sizes take moves too, and the checker knows only stated rules.
        if case.limits().iter().all(|limit| {
            limit.tolerance.is_none()
                && limit
                    .min
                    .iter()
                    .chain(&limit.max)
                    .all(|bound| (0..4).all(|group| bound.of(group).is_none()))
        }) {
            return Ok(());
        }
    }
    // A tree cannot make every partition.
    if matches!(case.options.method, Method::Bisect(_)) || case.contradicts_itself() {
        return Ok(());
    }
    let earlier =
        case.previous.iter().flatten().flatten().max().map_or(1, |&last| case.rows().min(last as usize + 1));
    let counts = case.options.k.map_or(earlier..=case.rows(), |k| k..=k);
    let is_whole = |labels: &Vec<u32>| case.options.k.is_some() || !labels.contains(&NO_GROUP);
    let plan = counts.into_iter().find_map(|k| case.plans(k).find(is_whole));
    plan.map_or(Ok(()), |plan| Err(format!("{error}, but {plan:?} is a plan")))
}

fn report(faults: &[String]) {
    assert!(
        faults.is_empty(),
        "{} faults, of which the first:\n{}",
        faults.len(),
        faults[..faults.len().min(12)].join("\n\n")
    );
}

#[test]
fn tiny_cases_get_a_plan_within_the_rules_unless_there_is_none() {
    let (mut faults, mut plans, mut refusals) = (Vec::new(), 0, 0);
    for seed in seeds(4000) {
        let case = Case::tiny(&mut Dice::new(seed));
        let check = || match case.fit() {
            Ok(fit) => check_plan(&case, &fit).and_then(|()| check_optimum(&case, &fit)).map(|()| [1, 0]),
            Err(error) => match error.kind() {
                ErrorKind::Usage => Ok([0, 0]),
                ErrorKind::Infeasible | ErrorKind::GaveUp => check_refusal(&case, &error).map(|()| [0, 1]),
                _ => Err(error.to_string()),
            },
        };
        let checked = std::panic::catch_unwind(check).unwrap_or(Err("a panic".into()));
        let checked = checked.map(|[plan, refusal]| (plans, refusals) = (plans + plan, refusals + refusal));
        faults.extend(checked.err().map(|fault| format!("seed {seed}: {fault}\n{case:?}")));
    }
    report(&faults);
    assert!(plans.min(refusals) >= seeds(4000).count() / 10, "{plans} plans and {refusals} refusals");
}

#[test]
fn planted_plans_are_found_along_links() {
    let check = |seed: u64| {
        let dice = &mut Dice::new(seed);
        let rows = dice.pick(&[60, 150, 400]);
        let mut case = Case::planted(dice, rows);
        // The hidden groups are runs of the rows in this order, so a path along it holds them together.
        let mut order: Vec<_> = (0..rows as u32).collect();
        let point = |row: &u32| &case.values[2 * *row as usize..][..2];
        order.sort_by(|a, b| point(a).partial_cmp(point(b)).unwrap());
        let natural = case.with_data(|data| kleave::natural_links(data, kleave::Metric::Euclidean)).unwrap();
        case.links = Some(order.windows(2).map(|pair| [pair[0], pair[1]]).chain(natural).collect());
        case.options.method = case.balance()?.clone().connected(true).into();
        let checked = case.fit().map_err(|error| error.to_string()).and_then(|fit| check_plan(&case, &fit));
        let codes =
            [&case.previous, &case.pins, &case.together, &case.apart, &case.within].map(Option::is_some);
        checked
            .err()
            .map(|fault| format!("seed {seed}, {rows} rows: {fault:.300}\n{:?} {codes:?}", case.options))
    };
    report(&Vec::from_iter(seeds(16).filter_map(check)));
}

#[test]
fn planted_plans_are_found() {
    let check = |seed: u64| {
        let dice = &mut Dice::new(seed);
        // The largest are fitted on a sample and then on active sets.
        let rows = if seed % 25 == 24 { 20_000 } else { dice.pick(&[60, 150, 400]) };
        let case = Case::planted(dice, rows);
        let checked = case.fit().map_err(|error| error.to_string()).and_then(|fit| check_plan(&case, &fit));
        let codes =
            [&case.previous, &case.pins, &case.together, &case.apart, &case.within].map(Option::is_some);
        checked
            .err()
            .map(|fault| format!("seed {seed}, {rows} rows: {fault:.300}\n{:?} {codes:?}", case.options))
    };
    report(&Vec::from_iter(seeds(150).filter_map(check)));
}
