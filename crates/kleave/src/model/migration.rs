//! Turns a model file of format 1 into one of format 2.

use serde::de::Error;
use serde_json::{Map, Value, json};

/// Format 1 has `options` in place of `settings`, with each method's own options nested in `method`,
/// and `null` for a number that overflowed.
pub(super) fn migrate(mut file: Map<String, Value>) -> serde_json::Result<Value> {
    let Some(Value::Object(mut settings)) = file.remove("options") else {
        return Err(Error::missing_field("options"));
    };
    if let Some((verb, own)) =
        settings.get("method").and_then(Value::as_object).and_then(|method| method.clone().into_iter().next())
    {
        let mut flags: Vec<_> = ["connected", "textbook", "fixed_centres", "refine"]
            .into_iter()
            .filter(|&flag| own[flag] == true)
            .collect();
        flags.extend(
            [("sse", "split_by_sse"), ("size", "split_by_size")]
                .iter()
                .filter(|order| own["split_by"] == order.0)
                .map(|order| order.1),
        );
        if own["textbook"] == true && settings.get("max_iter").is_some_and(|most| most == 300) {
            // It stood for no limit.
            settings.insert("max_iter".into(), Value::Null);
        }
        let limits =
            json!([{ "min": own["min_size"], "max": own["max_size"], "tolerance": own["tolerance"] }]);
        let own = [
            ("method", verb.into()),
            ("limits", limits),
            ("flags", flags.into()),
            ("max_radius", own["max_radius"].clone()),
            ("max_moves", own["max_moves"].clone()),
        ];
        settings.extend(own.map(|(key, value)| (key.to_owned(), value)));
    }
    file.insert("settings".into(), settings.into());
    let mut file = Value::Object(file);
    let overflowed = |number: Option<&mut Value>| {
        number.filter(|number| number.is_null()).into_iter().for_each(|number| *number = "inf".into())
    };
    if file["settings"]["flags"].as_array().is_some_and(|flags| flags.contains(&"textbook".into())) {
        overflowed(file.get_mut("sse"));
        let splits = file.pointer_mut("/tree/splits").and_then(Value::as_array_mut);
        splits.into_iter().flatten().for_each(|split| overflowed(split.get_mut("gain")));
    }
    Ok(file)
}
