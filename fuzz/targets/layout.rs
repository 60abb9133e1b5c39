//! Any bytes are a table or an error. A table can be read and written, and its text loses nothing.
#![no_main]

use kleave_io::{Export, Format, Gis, Input, NewColumn, ReadOptions};

libfuzzer_sys::fuzz_target!(
    init: rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap(),
    |bytes: &[u8]| {
        let Ok(input) = Input::new("fuzz", bytes.to_vec()) else { return };
        let Ok(table) = input.into_table(&ReadOptions::default()) else { return };
        let columns = Vec::from_iter(0..table.width());
        for values in table.numbers(&columns).into_iter().filter_map(|numbers| numbers.into_values().ok()) {
            assert_eq!(values.len(), table.len());
        }
        let column = NewColumn { name: "cluster".into(), values: vec!["1".into()], rows: vec![Some(0); table.len()] };
        let mut out = Vec::new();
        table.write(&column, Format::Text, &mut out).unwrap();
        let is_text = bytes.is_ascii() && table.position().is_none() && table.plane_position().is_none() && table.links().is_none() && !bytes.windows(3).any(|key| key.eq_ignore_ascii_case(b"ep="));
        if is_text {
            let mut written = out.iter();
            let mut content = bytes.iter().filter(|byte| byte.is_ascii_alphanumeric());
            assert!(content.all(|byte| written.any(|other| other == byte)));
        }
        table.write(&column, Format::Tsv, &mut out).unwrap();
        let last = [table.len() - 1];
        table.write(Export { rows: Some(&last), ..Export::from(&column) }, Format::Csv, &mut out).unwrap();
        if table.check_format(Format::Gis(Gis::GeoJson, None)).is_ok() {
            table.write(&column, Format::Gis(Gis::GeoJson, None), &mut out).unwrap();
        }
    }
);
