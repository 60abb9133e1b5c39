//! The textbook rules on a table, with a model as the result.

use super::balance::{balance, round_limit};
use super::bisect::bisect;
use super::exact::Grid;
use crate::fit::Solution;
use crate::model::Fit;
use crate::problem::{Data, Method, Options};
use crate::runtime::{Error, Monitor};
use crate::space::{MAX_MAGNITUDE, Plane, PowerDiagram, Tree, ranks};

/// Dividing by two to this power brings every finite `f64` within the range that models work in.
const HEADROOM_BITS: i32 = 560;

/// Fits by the rule that `options.method` names.
pub(crate) fn fit_textbook(options: &Options, data: &Data, monitor: &dyn Monitor) -> Result<Fit, Error> {
    let k = options.k.ok_or(Error::MissingK)?;
    if k > data.rows() && matches!(options.method, Method::Balance(_)) {
        return Err(Error::TooFewRows { rows: data.rows() as u64, k });
    }
    match options.method {
        Method::Balance(_) => fit_balance(options, data, k, monitor),
        _ => fit_bisect(options, data, k, monitor),
    }
}

/// The values, row after row, as `convert` takes them from (row, column, value).
fn read<T>(data: &Data, convert: impl Fn(usize, usize, f64) -> Result<T, Error>) -> Result<Vec<T>, Error> {
    let cells = (0..data.rows()).flat_map(|row| (0..data.dims).map(move |column| (row, column)));
    cells.map(|(row, column)| convert(row, column, data.get(row, column))).collect()
}

fn fit_balance(options: &Options, data: &Data, k: usize, monitor: &dyn Monitor) -> Result<Fit, Error> {
    // 2⁶³ is allowed because it is what the largest 64-bit integer becomes as an `f64`.
    let values = read(data, |row, column, value| match value {
        _ if value.fract() == 0.0 && value.abs() <= i64::MAX as f64 => Ok(value as i64),
        _ => Err(Error::NotWhole { row, column, value }),
    })?;
    let rounds = if options.max_iter == Options::NO_LIMIT {
        round_limit(data.rows(), data.dims, k)
    } else {
        options.max_iter
    };
    let found = balance(&values, data.dims, k, rounds, monitor)?;

    let cells = PowerDiagram::free(found.centres.iter().map(|&x| x as f64).collect(), data.dims);
    let order = cells.sorted_order(options.metric);
    let ranks = ranks(&order);
    let labels = found.labels.iter().map(|&group| ranks[group as usize]).collect();
    let solution = Solution {
        cells: cells.select(&order),
        iterations: found.rounds,
        converged: found.cycle.is_some(),
        ..Solution::default()
    };
    Fit::of_labels(options, data, solution, labels)
}

fn fit_bisect(options: &Options, data: &Data, k: usize, monitor: &dyn Monitor) -> Result<Fit, Error> {
    let values =
        read(
            data,
            |row, column, value| {
                if value.is_finite() { Ok(value) } else { Err(Error::BadValue { row, column, value }) }
            },
        )?;
    let huge = values.iter().any(|value| value.abs() > MAX_MAGNITUDE);
    let grid = Grid::of_floats(&values, data.dims);
    let (found, grown) = bisect(&grid, values, k, monitor)?;
    let part = |node: usize| &found.parts[grown.nodes[node]];

    let tree_at = |bits: i32| {
        let point = |mean| found.point(mean).iter().map(|&x| libm::scalbn(x, -bits)).collect::<Vec<_>>();
        let plane = |node: usize| {
            Plane::between(&point(&found.parts[node].poles[0]), &point(&found.parts[node].poles[1]))
        };
        grown.tree(options.metric, |node| point(&found.parts[node].mean), plane)
    };
    let tree = tree_at(0);
    let mut labels = vec![0; data.rows()];
    for (&leaf, group) in tree.leaves.iter().zip(0..) {
        found.rows[part(leaf).range.clone()].iter().for_each(|&row| labels[row as usize] = group);
    }
    let finish = |tree: Tree, data: &Data| {
        let iterations = grown.splits.iter().map(|split| part(split.0).rounds).fold(0, usize::max);
        let solution = Solution {
            cells: tree.cells(),
            tree: Some(tree),
            iterations,
            converged: true,
            ..Solution::default()
        };
        Fit::of_labels(options, data, solution, labels)
    };
    if !huge {
        return finish(tree, data);
    }

    // Squares of these values overflow, so boundaries are checked on a smaller copy and distances use `hypot`.
    let shrunk = read(data, |_, _, value| Ok(libm::scalbn(value, -HEADROOM_BITS)))?;
    let mut fit = finish(
        Tree { leaves: tree.leaves.clone(), ..tree_at(HEADROOM_BITS) },
        &Data::new(&shrunk, data.dims)?,
    )?;
    let model = &mut fit.model;
    model.boundaries.cells = tree.cells();
    model.groups.iter_mut().for_each(|group| group.radius = Some(0.0));
    let mut sse = Vec::with_capacity(data.rows());
    for (row, &group) in fit.labels.iter().enumerate() {
        let offsets = model
            .boundaries
            .cells
            .centre(group as usize)
            .iter()
            .enumerate()
            .map(|(column, centre)| data.get(row, column) - centre);
        let distance = offsets.fold(0.0, libm::hypot);
        let radius = &mut model.groups[group as usize].radius;
        *radius = radius.map(|radius| radius.max(distance));
        sse.push(distance * distance);
    }
    sse.sort_unstable_by(f64::total_cmp);
    (model.sse, model.boundaries.tree) = (sse.iter().sum(), Some(tree));
    Ok(fit)
}
