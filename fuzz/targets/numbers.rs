//! Any cells give finite numbers, empties or an error, and a plain number is never misread.
#![no_main]

use kleave_io::{Cell, Table};

libfuzzer_sys::fuzz_target!(
    init: rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap(),
    |bytes: &[u8]| {
        let cells: Vec<&[u8]> = bytes.split(|&byte| byte == b'\n').collect();
        let rows = cells.iter().map(|cell| vec![Cell::Text(cell.to_vec().into())]).collect();
        let table = Table::from_rows("fuzz", vec!["a".into()], rows).unwrap();
        for numbers in table.numbers(&[0]).into_iter().chain(table.degrees(&[0])) {
            assert!(numbers.empty_cells() <= cells.len());
            let Ok(values) = numbers.into_values() else { continue };
            for (cell, value) in cells.iter().zip(values) {
                assert!(!value.is_infinite());
                let plain = str::from_utf8(cell).ok().and_then(|text| text.parse::<f64>().ok());
                // The one other reading of `1.234` is a thousand times as much.
                assert!(plain.is_none_or(|plain| plain.is_nan() || value == plain || value == (plain * 1e3).round()));
            }
        }
    }
);
