//! Fits of whole rows give the same bits on any threads, shards and vector width, and in any row order.

use fearless_simd::Level;

use crate::numeric::Random;
use crate::problem::{Balance, Code, Data, Init, Load, LoadLimit, Moves, Options};
use crate::remote::{Transport, Worker, merge};
use crate::runtime::{Context, Error};

/// A position, a weight and a load, from which the codes follow.
type Row = [f64; 4];

#[derive(Clone, Debug)]
struct Case {
    options: Options,
    is_weighted: bool,
    codes: &'static [Code],
}

impl Case {
    fn with_data<T>(&self, rows: &[Row], job: impl FnOnce(&Data) -> T) -> T {
        let column = |range: std::ops::Range<usize>| {
            Vec::from_iter(rows.iter().flat_map(|row| &row[range.clone()]).copied())
        };
        let (values, weights, kg) = (column(0..2), column(2..3), column(3..4));
        let code = |code: Code, &[x, y, _, kg]: &Row| match code {
            Code::Previous => (kg < 9.0).then_some(x as u32 / 34 + 3 * (y as u32 / 101)),
            Code::Pin => (x == y).then_some(x as u32 / 34),
            Code::Within => Some(u32::from(kg < 4.0)),
            Code::Together => (kg == 3.0 && x < 30.0).then_some(y as u32),
            Code::Apart => (kg == 5.0 && y < 9.0).then_some((x * 9.0 + y) as u32),
        };
        let codes = Code::ALL
            .map(|of| self.codes.contains(&of).then(|| Vec::from_iter(rows.iter().map(|row| code(of, row)))));
        let loads = [Load { name: "kg", values: &kg }];
        let data = Data::new(&values, 2).unwrap().with_loads(&loads).unwrap();
        job(&Data {
            weights: self.is_weighted.then_some(&weights),
            codes: codes.each_ref().map(Option::as_deref),
            ..data
        })
    }
}

fn cases(rows: usize) -> Vec<Case> {
    let (even, within) = (Balance::default, |name| LoadLimit::new(name).tolerance(0.03));
    let case = |balance: Balance, is_weighted, codes| Case {
        options: Options::new(balance).k(6).tries(1),
        is_weighted,
        codes,
    };
    let depots =
        Init::Centres(vec![20.0, 20.0, 20.0, 20.0, 100.0, 50.0, 150.0, 150.0, 150.0, 150.0, 30.0, 180.0]);
    let shared = case(even().fixed_centres(true), false, &[]);
    vec![
        case(even(), true, &[]),
        case(even(), false, &[Code::Previous]),
        case(even().tolerance(0.05).max_moves(Moves::Share(0.6)), true, &[Code::Previous]),
        case(even().load(within("kg")).load(within("rows")), false, &[Code::Pin]),
        case(even(), false, &[Code::Within]),
        case(even().load(within("kg")), true, &[Code::Together, Code::Apart]),
        case(even().max_size(rows as f64 / 7.0).leave_out(true), false, &[]),
        case(even().max_radius(70.0), false, &[]),
        Case { options: shared.options.init(depots), ..shared },
    ]
}

struct Workers(Vec<Worker>);

impl Transport for Workers {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, Error> {
        merge(&self.0.iter_mut().map(|worker| worker.answer(request)).collect::<Result<Vec<_>, _>>()?)
    }
}

#[test]
fn threads_widths_shards_workers_and_row_order_change_no_bit() {
    // The larger size is fitted on a sample and then on active sets.
    for count in [150, 17_000] {
        let random = &mut Random::new(3, 0);
        let rows: Vec<Row> =
            (0..count).map(|_| [200, 200, 7, 10].map(|width| random.below(width) as f64)).collect();
        let mut shuffled = rows.clone();
        random.shuffle(&mut shuffled);
        for case in cases(count) {
            let plan = case.options.clone().check().unwrap();
            let fit = |rows: &[Row], level, threads, shards| {
                let job = |cx| {
                    case.with_data(rows, |data| plan.fit_in_shards(Context { level, ..cx }, data, shards))
                };
                Context::run(Some(threads), usize::MAX, &(), job)
                    .unwrap_or_else(|error| panic!("{error} in {case:?}"))
            };
            let expected = fit(&rows, Level::new(), 1, 1);
            assert!(fit(&rows, Level::baseline(), 3, 5) == expected, "{count} rows of {case:?}");
            assert!(fit(&shuffled, Level::new(), 2, 2).model == expected.model, "{count} rows of {case:?}");
            if case.codes.iter().all(|code| [Code::Pin, Code::Within].contains(code)) {
                let worker = |(index, rows)| {
                    case.with_data(rows, |data| Worker::new(data, case.options.metric, index)).unwrap()
                };
                let mut workers = Workers(rows.chunks(count / 3 + 7).enumerate().map(worker).collect());
                let remote = plan.fit_remote(&mut workers, &()).unwrap();
                let labels =
                    workers.0.iter_mut().flat_map(|worker| worker.labels(&remote.labelling).unwrap());
                assert!(
                    remote.model == expected.model && labels.eq(expected.labels),
                    "{count} rows of {case:?}"
                );
            }
        }
    }
}
