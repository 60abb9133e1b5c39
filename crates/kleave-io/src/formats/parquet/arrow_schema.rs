//! The Arrow schema that many writers keep in a Parquet file's metadata, as a FlatBuffer in base64.
//!
//! Its fields are handled one by one and by reference, since some are of types that Arrow's own
//! decoder refuses, such as Polars' 128-bit integers.

use arrow_ipc as ipc;
use arrow_schema::{DataType, Field};
use base64::prelude::{BASE64_STANDARD, Engine};
use flatbuffers::{FlatBufferBuilder, ForwardsUOffset, Vector, WIPOffset};

use crate::formats::arrow_cells::{EXTENSION, INT128, UINT128};

pub(super) const KEY: &str = "ARROW:schema";
/// An encapsulated message starts with this, and then its length.
const MARKER: [u8; 4] = [0xff; 4];

/// A message that holds a schema.
pub(super) struct Stored(Vec<u8>);

impl Stored {
    pub fn decode(base64: &str) -> Option<Self> {
        let bytes = BASE64_STANDARD.decode(base64).ok()?;
        let start = if bytes.starts_with(&MARKER) { 8 } else { 0 };
        Some(Self(bytes.get(start..)?.to_vec())).filter(|stored| stored.schema().is_some())
    }

    fn schema(&self) -> Option<ipc::Schema<'_>> {
        ipc::root_as_message(&self.0).ok()?.header_as_schema()
    }

    fn raw_fields(&self) -> impl Iterator<Item = ipc::Field<'_>> {
        self.schema().and_then(|schema| schema.fields()).into_iter().flatten()
    }

    /// Copies the whole message into a new one, and gives the places of its fields there. All
    /// offsets in a FlatBuffer are relative, so they hold wherever it lies.
    fn embed<'a>(&self, builder: &mut FlatBufferBuilder<'a>) -> Vec<WIPOffset<ipc::Field<'a>>> {
        // As words, which keeps the alignment.
        let mut bytes = self.0.clone();
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        let words: Vec<u64> = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        let start = builder.create_vector(&words).value() - size_of::<u32>() as u32;
        self.raw_fields().map(|field| WIPOffset::new(start - field._tab.loc() as u32)).collect()
    }

    /// The schema's keys and values, which some writers keep nowhere else.
    pub fn metadata(&self) -> impl Iterator<Item = (String, String)> {
        let pairs = self.schema().and_then(|schema| schema.custom_metadata()).into_iter().flatten();
        pairs.filter_map(|pair| Some((pair.key()?.to_owned(), pair.value()?.to_owned())))
    }

    /// Each field, or `None` for one whose type is unknown.
    pub fn fields(&self) -> Vec<Option<Field>> {
        let mut builder = FlatBufferBuilder::new();
        let mut schemas = Vec::new();
        for field in self.embed(&mut builder) {
            let fields = Some(builder.create_vector(&[field]));
            schemas
                .push(ipc::Schema::create(&mut builder, &ipc::SchemaArgs { fields, ..Default::default() }));
        }
        let schemas = builder.create_vector(&schemas);
        builder.finish(schemas, None);
        let schemas = flatbuffers::root::<Vector<ForwardsUOffset<ipc::Schema>>>(builder.finished_data());
        let decode = |(raw, alone): (ipc::Field, ipc::Schema)| match raw.type_as_int() {
            Some(int) if int.bitWidth() == 128 => {
                let name = if int.is_signed() { INT128 } else { UINT128 };
                let field = Field::new(raw.name()?, DataType::FixedSizeBinary(16), true);
                Some(field.with_metadata([(EXTENSION.to_owned(), name.to_owned())]))
            }
            _ => Some(ipc::convert::try_fb_to_schema(alone).ok()?.field(0).clone()),
        };
        self.raw_fields().zip(schemas.into_iter().flatten()).map(decode).collect()
    }

    /// This schema followed by the fields of `more`. Arrow's readers prefer its metadata to the file's.
    pub fn extended(&self, more: &Self, metadata: &[(String, String)]) -> String {
        let mut builder = FlatBufferBuilder::new();
        let fields = [self.embed(&mut builder), more.embed(&mut builder)].concat();
        let mut pairs = Vec::new();
        for (key, value) in metadata {
            let [key, value] = [key, value].map(|text| Some(builder.create_string(text)));
            pairs.push(ipc::KeyValue::create(&mut builder, &ipc::KeyValueArgs { key, value }));
        }
        let (fields, custom_metadata) =
            (Some(builder.create_vector(&fields)), Some(builder.create_vector(&pairs)));
        let schema = ipc::Schema::create(
            &mut builder,
            &ipc::SchemaArgs { fields, custom_metadata, ..Default::default() },
        );
        let message = ipc::MessageArgs {
            version: ipc::MetadataVersion::V5,
            header_type: ipc::MessageHeader::Schema,
            header: Some(schema.as_union_value()),
            ..Default::default()
        };
        let message = ipc::Message::create(&mut builder, &message);
        builder.finish(message, None);
        let bytes = builder.finished_data();
        BASE64_STANDARD.encode([&MARKER, &(bytes.len() as u32).to_le_bytes(), bytes].concat())
    }
}
