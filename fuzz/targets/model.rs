//! Any bytes are a model or an error, and a model that opens can be used and saved.
#![no_main]

use kleave::{Data, Model, Rule};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(model) = Model::from_json(bytes) else { return };
    assert_eq!(Model::from_json(model.to_json().as_bytes()).as_ref(), Ok(&model));
    let values: Vec<f64> = (0..model.dims() * 3).map(|index| (index % 7) as f64).collect();
    let data = Data::new(&values, model.dims()).unwrap();
    let cuts = (1..=model.k()).filter_map(|k| Some(model.cut(k).ok()?.0));
    for model in cuts.chain([model.clone()]) {
        for labels in [Rule::Boundary, Rule::Nearest].map(|rule| model.predict(&data, rule)).into_iter().flatten() {
            assert_eq!(labels.len(), 3);
            assert!(labels.iter().all(|&label| (label as usize) < model.k()));
            let _ = model.measure(&data, &labels);
        }
        let _ = (model.centres(), model.linkage());
    }
});
