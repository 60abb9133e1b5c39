//! The priced assignment against independent exact methods.

use kleave::{Balance, Bound, Data, Fit, Init, Options, Rule};

use crate::inputs::{Dice, means, squared};

/// The least cost within the limits, by dynamic programming over all lists of group sizes.
fn least_cost(values: &[f64], centres: &[f64], dims: usize, limits: &[(usize, usize)]) -> f64 {
    let mut costs = std::collections::BTreeMap::from([(vec![0; limits.len()], 0.0)]);
    for row in values.chunks(dims) {
        for (sizes, cost) in std::mem::take(&mut costs) {
            for (group, centre) in
                centres.chunks(dims).enumerate().filter(|(group, _)| sizes[*group] < limits[*group].1)
            {
                let mut next = sizes.clone();
                next[group] += 1;
                let least = costs.entry(next).or_insert(f64::INFINITY);
                *least = least.min(cost + squared(row, centre));
            }
        }
    }
    let allowed =
        costs.iter().filter(|(sizes, _)| sizes.iter().zip(limits).all(|(size, limit)| *size >= limit.0));
    allowed.map(|(_, &cost)| cost).fold(f64::INFINITY, f64::min)
}

/// An assignment is optimal if no cycle of moves gains, nor any chain that the limits allow.
fn assert_optimal(values: &[f64], dims: usize, fit: &Fit, limits: &[(usize, usize)]) {
    let (k, centres) = (limits.len(), fit.model.centres());
    let centre = |group: usize| &centres[group * dims..][..dims];
    let slack = 1e-9 * fit.model.sse() / fit.labels.len() as f64 + 1e-12;
    let (mut paths, mut sizes) = (vec![vec![f64::INFINITY; k + 1]; k + 1], vec![0; k]);
    for (row, &label) in values.chunks(dims).zip(&fit.labels) {
        sizes[label as usize] += 1;
        for (other, path) in paths[label as usize][..k].iter_mut().enumerate() {
            *path = path.min(squared(row, centre(other)) - squared(row, centre(label as usize)) + slack);
        }
    }
    for (group, (&size, &(min, max))) in sizes.iter().zip(limits).enumerate() {
        assert!((min..=max).contains(&size), "{size} is outside {min}..={max}");
        assert_eq!(size as u64, fit.model.groups()[group].size);
        paths[group][k] = if size < max { 0.0 } else { f64::INFINITY };
        paths[k][group] = if size > min { 0.0 } else { f64::INFINITY };
    }
    for via in 0..=k {
        for from in 0..=k {
            for to in 0..=k {
                paths[from][to] = paths[from][to].min(paths[from][via] + paths[via][to]);
            }
        }
    }
    assert!((0..=k).all(|node| paths[node][node] >= 0.0), "a cycle of moves would gain");
}

/// Equal sizes, one range for all, or a range for each group.
fn draw_limits(dice: &mut Dice, rows: usize, k: usize) -> (Balance, Vec<(usize, usize)>) {
    let (floor, ceiling, kind) = (rows / k, rows.div_ceil(k), dice.below(3));
    if kind == 0 {
        return (Balance::default(), vec![(floor, ceiling); k]);
    }
    let ranges: Vec<_> = (0..k).map(|_| (1 + dice.below(floor), ceiling + dice.below(ceiling))).collect();
    let limits = if kind == 1 { vec![ranges[0]; k] } else { ranges };
    let bound = |pick: fn(&(usize, usize)) -> usize| {
        Some(Bound::Each(limits.iter().map(|limit| Some(pick(limit) as f64)).collect()))
    };
    (
        Balance { min_size: bound(|limit| limit.0), max_size: bound(|limit| limit.1), ..Balance::default() },
        limits,
    )
}

fn fit_somehow(dice: &mut Dice, data: &Data, k: usize, balance: Balance) -> Fit {
    let fixed_centres = dice.below(2) == 0;
    let is_given = fixed_centres || dice.below(3) == 0;
    let init = if is_given { Init::Centres(dice.rows(k, data.dims())) } else { Init::Auto };
    let options = Options::new(Balance { fixed_centres, ..balance });
    Options { k: Some(k), init, tries: Some(1 + dice.below(2)), ..options }.fit(data).unwrap()
}

#[test]
fn small_fits_cost_what_an_exact_solver_finds() {
    for seed in 0..600 {
        let dice = &mut Dice::new(seed);
        let (k, dims) = (1 + dice.below(6), dice.pick(&[1, 2, 3, 9]));
        let rows = k + dice.below(12);
        let values = dice.rows(rows, dims);
        let (balance, limits) = draw_limits(dice, rows, k);
        let fit = fit_somehow(dice, &Data::new(&values, dims).unwrap(), k, balance);
        let least = least_cost(&values, &fit.model.centres(), dims, &limits);
        assert!(
            (fit.model.sse() - least).abs() <= 1e-10 * least,
            "seed {seed}: {} for {least}",
            fit.model.sse()
        );
        assert_optimal(&values, dims, &fit, &limits);
    }
}

#[test]
fn fits_on_a_band_are_optimal_for_all_rows() {
    for seed in 0..120 {
        let dice = &mut Dice::new(seed);
        let (k, dims) = (dice.pick(&[2, 3, 7, 20, 45]), dice.pick(&[1, 2, 3, 5, 12]));
        let rows = dice.pick(&[100, 1500, 12_000]) + dice.below(50);
        let values = dice.rows(rows, dims);
        let data = Data::new(&values, dims).unwrap();
        let (balance, limits) = draw_limits(dice, rows, k);
        let fit = fit_somehow(dice, &data, k, balance);
        assert_optimal(&values, dims, &fit, &limits);
        let placed = fit.model.predict(&data, Rule::Boundary).unwrap();
        assert_eq!(placed.iter().zip(&fit.labels).filter(|(a, b)| a != b).count() as u64, fit.off_boundary);
    }
}

#[test]
fn without_ties_every_row_is_inside_its_boundary() {
    for seed in 0..40 {
        let dice = &mut Dice::new(seed);
        let (k, dims, rows) = (2 + dice.below(20), dice.pick(&[2, 3, 10]), 200 + dice.below(5000));
        let values: Vec<_> = (0..rows * dims).map(|_| (dice.below(1 << 40) as f64).powi(2)).collect();
        let fit = Options { tries: Some(1), tol: 0.0, ..Options::balance(k) }
            .fit(&Data::new(&values, dims).unwrap())
            .unwrap();
        assert_eq!(fit.off_boundary, 0, "seed {seed}");
        let centres = fit.model.centres();
        assert!(centres.chunks(dims).is_sorted());
        assert!(
            centres.iter().zip(means(&values, dims, &fit.labels, k)).all(|(a, b)| (a - b).abs() <= 1e-12 * b)
        );
    }
}

#[test]
fn a_tolerance_rounds_towards_the_mean_and_a_limit_decides_k() {
    let values: Vec<_> = (0..200).map(f64::from).collect();
    let groups = |k, balance| {
        Options { k, ..Options::new(balance) }
            .fit(&Data::new(&values, 1).unwrap())
            .unwrap()
            .model
            .groups()
            .to_vec()
    };
    for (k, tolerance, range) in [(2, 0.05, (95.0, 105.0)), (3, 0.001, (66.0, 67.0)), (3, 0.1, (60.0, 73.0))]
    {
        let group = groups(Some(k), Balance { tolerance: Some(tolerance), ..Balance::default() })[0];
        assert_eq!(group.min.zip(group.max), Some(range));
    }
    assert_eq!(groups(None, Balance { max_size: Some(66.0.into()), ..Balance::default() }).len(), 4);
}

#[test]
fn small_groups_of_a_long_tailed_column_are_runs_of_its_sorted_values() {
    let dice = &mut Dice::new(5);
    let mut values: Vec<_> =
        (0..3000).map(|_| (dice.below(1 << 30) as f64 / f64::from(1 << 26)).exp()).collect();
    values.sort_by(f64::total_cmp);
    let fit = Options::balance(250).fit(&Data::new(&values, 1).unwrap()).unwrap();
    assert!(fit.labels.iter().zip(0..).all(|(&label, row)| label == row / 12));
}

#[test]
fn far_rows_do_not_blur_the_near_ones() {
    let at_most = |max: f64| Options::new(Balance { max_size: Some(max.into()), ..Balance::default() });
    let fit = Options { k: Some(4), ..at_most(4.0) }.fit(&Data::new(&[2.0, 8.0, 9.0, 3e7, 4e7], 1).unwrap());
    assert_eq!(fit.unwrap().labels, [0, 1, 1, 2, 3]);
    for seed in 0..1500 {
        let dice = &mut Dice::new(seed);
        let (k, dims) = (2 + dice.below(4), dice.pick(&[1, 1, 2, 9]));
        let (rows, far) = (k + 1 + dice.below(8), dice.pick(&[1e5, 1e7, 1e9, 1e12, 1e30]));
        let mut values: Vec<_> = (0..rows * dims).map(|_| dice.below(1000) as f64 / 1000.0).collect();
        for row in 0..1 + dice.below(rows / 2) {
            values[row * dims] += far * dice.pick(&[1.0, 1.0, 2.0, -1.0, 1e-3]);
        }
        let (balance, limits) = draw_limits(dice, rows, k);
        let options = Options { k: Some(k), tries: Some(1 + dice.below(2)), ..Options::new(balance) };
        let fit = options.fit(&Data::new(&values, dims).unwrap()).unwrap();
        let (centres, sse) = (fit.model.centres(), fit.model.sse());
        let least = least_cost(&values, &centres, dims, &limits);
        assert!((sse - least).abs() <= 1e-10 * least, "seed {seed}: {sse} for {least}");
    }
}

#[test]
fn near_groups_stay_runs_of_sorted_values_when_they_overflow_into_a_far_one() {
    for seed in 0..200 {
        let dice = &mut Dice::new(seed);
        let (k, size, far) = (3 + dice.below(6), 4 + dice.below(20), dice.pick(&[1e6, 1e9, 1e12]));
        let near = k * size - 2 - dice.below(size - 2);
        let mut values: Vec<_> = (0..near).map(|_| dice.below(1 << 30) as f64 / f64::from(1 << 30)).collect();
        values.extend([far, far]);
        values.sort_by(f64::total_cmp);
        let max_size = (seed % 2 == 0).then(|| (size as f64).into());
        let options = Options { k: Some(k), ..Options::new(Balance { max_size, ..Balance::default() }) };
        let fit = options.fit(&Data::new(&values, 1).unwrap()).unwrap();
        let among_near = fit.labels.iter().filter(|&&label| !fit.labels[near..].contains(&label));
        assert!(among_near.is_sorted(), "seed {seed}: {:?}", fit.labels);
    }
}

#[test]
fn wide_rows_end_on_the_best_assignment() {
    for seed in 0..6 {
        let dice = &mut Dice::new(seed);
        let (k, dims, rows) = (64 + dice.below(50), dice.pick(&[32, 50]), 10_001 + dice.below(500));
        let (clumps, apart) = [(1, 0), (9, 150), (3, 900)][seed as usize % 3];
        let middles: Vec<_> = (0..clumps * dims).map(|_| dice.below(apart + 1) as f64).collect();
        let mut values = Vec::new();
        for _ in 0..rows {
            let middle = &middles[dice.below(clumps) * dims..][..dims];
            values.extend(middle.iter().map(|x| x + dice.below(300) as f64));
        }
        if seed >= 3 {
            values.copy_within(..2000 * dims, 5000 * dims);
        }
        let (balance, limits) = draw_limits(dice, rows, k);
        let options = Options { k: Some(k), tries: Some(1), ..Options::new(balance) };
        assert_optimal(&values, dims, &options.fit(&Data::new(&values, dims).unwrap()).unwrap(), &limits);
    }
}

#[test]
fn values_that_fill_many_groups_are_divided_at_the_least_cost() {
    for seed in 0..12 {
        let dice = &mut Dice::new(seed);
        let (k, places) = (40 + dice.below(60), 2 + dice.below(8));
        let spots: Vec<_> = (0..2 * places).map(|_| dice.below(50) as f64).collect();
        let values: Vec<_> = (0..700).flat_map(|_| spots.as_chunks::<2>().0[dice.below(places)]).collect();
        let (balance, limits) = draw_limits(dice, 700, k);
        assert_optimal(&values, 2, &fit_somehow(dice, &Data::new(&values, 2).unwrap(), k, balance), &limits);
    }
}
