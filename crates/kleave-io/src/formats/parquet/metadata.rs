//! Writers describe a file's columns a second time in its metadata, and trust that on reading.

use arrow_schema::{DataType, Fields};
use serde_json::{Value, json};

/// Schemas that are dropped, not extended. Their readers fall back on the file's own.
const DROPPED: [&str; 6] = [
    "parquet.avro.schema",
    "avro.schema",
    "iceberg.schema",
    "parquet.proto.descriptor",
    "parquet.proto.class",
    "content_defined_chunking",
];

/// What is different about the file that is written.
pub(super) struct Change<'a> {
    pub added: &'a Fields,
    /// Whether it has the rows of the file that the metadata came from, no fewer and no more.
    pub has_same_rows: bool,
}

impl Change<'_> {
    /// The value that a key should now have, or `None` to leave it out.
    pub fn update(&self, key: &str, value: &str) -> Option<String> {
        let edit = match key {
            "pandas" => Self::pandas,
            "org.apache.spark.sql.parquet.row.metadata" => Self::spark,
            "geo" if !self.has_same_rows => Self::geo,
            _ => return (!DROPPED.contains(&key)).then(|| value.to_owned()),
        };
        let mut json: Value = serde_json::from_str(value).ok()?;
        edit(self, &mut json)?;
        Some(json.to_string())
    }

    fn spark(&self, json: &mut Value) -> Option<()> {
        json.get_mut("fields")?.as_array_mut()?.extend(self.added.iter().map(|field| {
            let kind = match field.data_type() {
                DataType::Int64 => "long",
                DataType::Float64 => "double",
                DataType::Binary => "binary",
                _ => "string",
            };
            json!({"name": field.name(), "type": kind, "nullable": true, "metadata": {}})
        }));
        Some(())
    }

    fn pandas(&self, json: &mut Value) -> Option<()> {
        if !self.has_same_rows {
            // A range of row numbers is described, not stored.
            json.get_mut("index_columns")?.as_array_mut()?.retain(Value::is_string);
        }
        // Column labels are converted back to their type, which a new name need not have.
        let mut levels = 0;
        for level in json.get_mut("column_indexes").and_then(Value::as_array_mut).into_iter().flatten() {
            levels += 1;
            let level = level.as_object_mut()?;
            if level.get("pandas_type")? != "unicode" && !self.added.is_empty() {
                level.insert("pandas_type".into(), "unicode".into());
                level.insert("numpy_type".into(), "object".into());
                level.insert("metadata".into(), json!({"encoding": "UTF-8"}));
            }
        }
        let columns = json.get_mut("columns")?.as_array_mut()?;
        for field in self.added {
            let (pandas_type, numpy_type) = match field.data_type() {
                DataType::Int64 => ("int64", "int64"),
                DataType::Float64 => ("float64", "float64"),
                DataType::Binary => ("bytes", "object"),
                _ => ("unicode", "object"),
            };
            // With several levels, a label is a tuple in Python's notation.
            let label = match levels {
                0 | 1 => field.name().clone(),
                _ => format!("({}{})", json!(field.name()), ", ''".repeat(levels - 1)),
            };
            columns.retain(|column| column["field_name"] != *field.name());
            columns.push(json!({
                "name": label, "field_name": field.name(), "pandas_type": pandas_type,
                "numpy_type": numpy_type, "metadata": null,
            }));
        }
        Some(())
    }

    /// The bounds and kinds of geometry were those of other rows. An empty list means any kind.
    fn geo(&self, json: &mut Value) -> Option<()> {
        for column in json.get_mut("columns")?.as_object_mut()?.values_mut() {
            column.as_object_mut()?.remove("bbox");
            column["geometry_types"] = json!([]);
        }
        Some(())
    }
}
