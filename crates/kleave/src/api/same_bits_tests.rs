//! Tests that choose the vector width and the shards, which callers cannot.

use fearless_simd::Level;

use super::remote::{Worker, merge};
use crate::model::Fit;
use crate::numeric::{Random, Values};
use crate::problem::{Balance, Bisect, Data, Options};
use crate::runtime::{Context, Error};
use crate::shards::Transport;
use crate::space::scan::{Goal, Scan, Scanner};
use crate::space::{Metric, PowerDiagram};

/// Every vector width that this CPU has.
fn levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![best, Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(best.as_avx2().map(Level::Avx2).into_iter().chain(best.as_sse4_2().map(Level::Sse4_2)));
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

fn lattice(random: &mut Random, count: usize, width: usize, step: f64, offset: f64) -> Vec<f64> {
    (0..count).map(|_| offset + random.below(width) as f64 * step).collect()
}

#[test]
fn scans_agree_with_the_plain_scan() {
    for seed in 0..560 {
        let random = &mut Random::new(seed, 0);
        let (dims, k, rows) = if seed < 400 {
            ([1, 2, 3, 5, 7, 8, 13, 16, 40][random.below(9)], 1 + random.below(50), 1 + random.below(900))
        } else {
            // Wide enough for the filter on 8-bit codes.
            ([48, 67, 130][random.below(3)], 96 + random.below(200), 1 + random.below(60))
        };
        let (width, step) = ([2, 5, 1000][random.below(3)], [1.0, 0.1, 1e-30, 1e25][random.below(4)]);
        let offset = [0.0, 0.0, 1e9 * step][random.below(3)];
        let mut values = lattice(random, rows * dims, width, step, offset);
        let mut cells = PowerDiagram::free(lattice(random, k * dims, width, step, offset), dims);
        cells.prices =
            lattice(random, k, [1, 3][seed as usize % 2], (step * width as f64).powi(2) / 4.0, 0.0);
        if seed >= 400 {
            // Some centres nearly or wholly repeat others, and some rows lie on them.
            cells.centres.copy_within(..6 * dims, 40 * dims);
            cells.centres[40 * dims] += step * 1e-6;
            let count = rows.min(3) * dims;
            values[..count].copy_from_slice(&cells.centres[..count]);
        }
        match random.below(6) {
            0 => values[0] = 1e100,
            1 => cells.centres[0] = 1e100,
            _ => {}
        }
        let ranking = |row: &[f64]| {
            let mut groups: Vec<_> = (0..k as u32).collect();
            groups.sort_by(|&a, &b| cells.score(row, a as usize).total_cmp(&cells.score(row, b as usize)));
            groups.into_iter().chain([k as u32; 3]).take(4).collect::<Vec<_>>()
        };
        let expected: Vec<_> = values.chunks(dims).map(ranking).collect();
        let (values, mut first_lists) = (Values::F64(&values), None);
        for level in levels() {
            let (cx, scanner) =
                (Context { level, ..Context::serial(&()) }, Scanner::new(level, values, dims, k));
            for goal in [Goal::Best, Goal::Gap] {
                let mut labels = vec![u32::MAX; rows];
                scanner.label(cx, values, &Scan::new(&cells, goal), &mut labels).unwrap();
                assert!(
                    labels.iter().zip(&expected).all(|(label, list)| *label == list[0]),
                    "seed {seed}, {goal:?}"
                );
            }
            let lists = scanner.shortlists(cx, values, &cells).unwrap();
            let exact = if dims < 8 { 4 } else { 1 };
            assert!(lists.iter().zip(&expected).all(|(a, b)| a[..exact] == b[..exact]), "seed {seed}");
            assert!(*first_lists.get_or_insert_with(|| lists.clone()) == lists, "seed {seed}");
        }
    }
}

struct Case {
    options: Options,
    dims: usize,
    values: Vec<f64>,
    weights: Option<Vec<f64>>,
}

impl Case {
    fn rows(&self) -> usize {
        self.values.len() / self.dims
    }

    fn data(&self, rows: std::ops::Range<usize>) -> Data<'_> {
        let data = Data::new(&self.values[rows.start * self.dims..rows.end * self.dims], self.dims).unwrap();
        self.weights.as_ref().map_or(data, |weights| data.with_weights(&weights[rows]).unwrap())
    }

    fn fit(&self, level: Level, threads: usize, shards: usize) -> Fit {
        let plan = self.options.clone().check().unwrap();
        let job = |cx| plan.fit_in_shards(Context { level, ..cx }, &self.data(0..self.rows()), shards);
        Context::run(Some(threads), usize::MAX, &(), job).unwrap()
    }

    /// Each row's values, weight and group, in an order of their own.
    fn groups(&self, labels: &[u32]) -> Vec<(Vec<u64>, u32)> {
        let bits = |row: usize| {
            let values = self.values[row * self.dims..][..self.dims].iter();
            values.chain(self.weights.as_ref().map(|weights| &weights[row])).map(|x| x.to_bits()).collect()
        };
        let mut groups: Vec<_> = (0..self.rows()).map(|row| (bits(row), labels[row])).collect();
        groups.sort_unstable();
        groups
    }
}

const ROWS: usize = 30_011;

fn cases() -> Vec<Case> {
    let random = &mut Random::new(7, 0);
    let limited =
        Bisect { max_size: Some(9000.0), max_radius: Some(4000.0), refine: true, ..Bisect::default() };
    let ranged = Balance { tolerance: Some(0.02), ..Balance::default() };
    let mut cases = Vec::new();
    for (dims, width, metric, is_weighted) in [
        (2, 60, Metric::Euclidean, false),
        (2, 1 << 30, Metric::Geographic, false),
        (3, 1 << 30, Metric::Euclidean, true),
        (11, 3, Metric::Euclidean, false),
        (4, 1 << 30, Metric::Cosine, false),
    ] {
        let mut values = lattice(random, ROWS * dims, width, 80.0 / width as f64, -7.3);
        // One value holds a tenth of the rows, and lies in the first shard alone.
        values[..ROWS / 10 * dims].fill(1.5);
        let weights = is_weighted.then(|| lattice(random, ROWS, 9, 0.1, 0.0));
        let methods = [
            Options::kmeans(12),
            Options::bisect(12),
            Options::balance(12),
            Options::new(limited.clone()),
            Options::new(ranged.clone()),
        ];
        for options in methods {
            let options = Options { k: options.k.or(Some(9)), metric, ..options };
            cases.push(Case { options, dims, values: values.clone(), weights: weights.clone() });
        }
    }
    cases
}

/// Few rows, many groups, and wide rows, each of which has a search of its own.
fn other_shapes() -> Vec<Case> {
    let (random, mut cases) = (&mut Random::new(8, 0), Vec::new());
    for (rows, dims, width, k, metric) in [
        (40, 2, 4, 5, Metric::Euclidean),
        (700, 9, 3, 6, Metric::Euclidean),
        (3000, 2, 1 << 30, 230, Metric::Euclidean),
        (3000, 2, 5, 210, Metric::Euclidean),
        // Enough points for the threads to share the flow's passes.
        (9000, 2, 150, 220, Metric::Euclidean),
        (10_500, 50, 7, 100, Metric::Euclidean),
        (10_500, 32, 1 << 30, 64, Metric::Cosine),
    ] {
        let mut values = lattice(random, rows * dims, width, 8.0 / width as f64, -3.3);
        // A tenth of the rows have a copy.
        values.copy_within(..rows / 10 * dims, rows / 2 * dims);
        for options in [Options::kmeans(k), Options::balance(k)] {
            let options = Options { metric, tries: Some(if rows < 1000 { 3 } else { 1 }), ..options };
            cases.push(Case { options, dims, values: values.clone(), weights: None });
        }
    }
    cases
}

#[test]
fn threads_widths_shards_and_row_order_change_no_bit() {
    for case in cases().into_iter().chain(other_shapes()) {
        let expected = case.fit(Level::new(), 1, 1);
        let others = levels().into_iter().zip([(2, 2), (8, 7), (1, 7), (2, 1)]);
        for (level, (threads, shards)) in others {
            assert!(case.fit(level, threads, shards) == expected, "{:?} on {level:?}", case.options);
        }
        let mut order: Vec<_> = (0..case.rows()).collect();
        Random::new(1, 0).shuffle(&mut order);
        let shuffled = Case {
            options: case.options.clone(),
            values: order
                .iter()
                .flat_map(|row| &case.values[row * case.dims..][..case.dims])
                .copied()
                .collect(),
            weights: case.weights.as_ref().map(|weights| order.iter().map(|&row| weights[row]).collect()),
            ..case
        };
        let found = shuffled.fit(Level::new(), 2, 7);
        assert_eq!(found.model, expected.model);
        assert!(shuffled.groups(&found.labels) == case.groups(&expected.labels));
    }
}

/// Workers of which one loses all that it knows before each request.
struct Forgetful<'a>(&'a Case, Vec<Worker>, usize);

impl Forgetful<'_> {
    fn worker(case: &Case, index: usize) -> Worker {
        let ends = [0, 5, 5, case.rows() * 2 / 3, case.rows()];
        Worker::new(&case.data(ends[index]..ends[index + 1]), case.options.metric, index).unwrap()
    }
}

impl Transport for Forgetful<'_> {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, Error> {
        self.2 = (self.2 + 1) % 4;
        self.1[self.2] = Self::worker(self.0, self.2);
        let replies: Vec<_> = self.1.iter_mut().map(|worker| worker.answer(request).unwrap()).collect();
        merge(&[merge(&replies[..1])?, merge(&replies[1..])?])
    }
}

#[test]
fn remote_workers_that_lose_their_caches_give_the_same_fit() {
    for case in cases().into_iter().chain(other_shapes()) {
        let mut workers = Forgetful(&case, (0..4).map(|index| Forgetful::worker(&case, index)).collect(), 0);
        let fit = case.options.clone().check().unwrap().fit_remote(&mut workers, &()).unwrap();
        let labels = (0..4)
            .flat_map(|index| Forgetful::worker(&case, index).labels(&fit.labelling).unwrap())
            .collect();
        assert!(
            Fit { model: fit.model, labels, off_boundary: fit.off_boundary } == case.fit(Level::new(), 1, 1)
        );
    }
}
