//! Parquet, written through Arrow's columns.

use std::fs::File;
use std::io;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::builder::{
    ArrayBuilder, BooleanBuilder, Date32Builder, Decimal128Builder, Float64Builder, Int64Builder,
    ListBuilder, NullBuilder, StringBuilder, StructBuilder, TimestampMicrosecondBuilder,
    UInt64Builder,
};
use arrow_schema::{DataType, Field, Fields, Schema, TimeUnit};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use rillgate_model::settings::{JobError, Table};
use serde::{Deserialize, Serialize};

use super::Encoder;
use crate::sink::table::{Cell, Json, Members, Type};

const BATCH_ROWS: usize = 1024;
const BATCH_BYTES: usize = 4 << 20;

/// What a cell takes in a batch, even if its record leaves it out.
const CELL_BYTES: usize = 8;

/// A row group is held in memory until it is whole.
const ROW_GROUP_BYTES: usize = 64 << 20;

type Items = ListBuilder<Box<dyn ArrayBuilder>>;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Codec {
    None,
    Snappy,
    Gzip,
    Zstd,
}

impl Codec {
    pub(super) fn read(table: Table) -> Result<Self, JobError> {
        let words = [
            ("snappy", Self::Snappy),
            ("gzip", Self::Gzip),
            ("zstd", Self::Zstd),
            ("none", Self::None),
        ];
        Ok(table.read("compression", |word| word.choice(&words))?.unwrap_or(Self::Snappy))
    }
}

pub(super) struct ParquetFile<'a> {
    writer: ArrowWriter<File>,
    schema: &'a Members<Type>,
    /// The rows that the writer has yet to get, and about their size.
    rows: StructBuilder,
    bytes: usize,
}

impl<'a> ParquetFile<'a> {
    pub(super) fn new(file: File, codec: Codec, schema: &'a Members<Type>) -> io::Result<Self> {
        let properties = WriterProperties::builder().set_compression(match codec {
            Codec::None => Compression::UNCOMPRESSED,
            Codec::Snappy => Compression::SNAPPY,
            Codec::Gzip => Compression::GZIP(Default::default()),
            Codec::Zstd => Compression::ZSTD(Default::default()),
        });
        let fields = arrow_fields(schema);
        let arrow_schema = Arc::new(Schema::new(fields.clone()));
        let writer = ArrowWriter::try_new(file, arrow_schema, Some(properties.build()));
        let rows = StructBuilder::from_fields(fields, 0);
        Ok(Self { writer: writer.map_err(io_error)?, schema, rows, bytes: 0 })
    }

    fn write_batch(&mut self) -> Result<(), ParquetError> {
        self.bytes = 0;
        self.writer.write(&RecordBatch::from(self.rows.finish()))?;
        if self.writer.in_progress_size() >= ROW_GROUP_BYTES { self.writer.flush() } else { Ok(()) }
    }
}

impl Encoder for ParquetFile<'_> {
    fn push(&mut self, record: &[u8]) -> io::Result<()> {
        let row = Json::of_valid(record);
        let cells = row.and_then(|row| append_object(&mut self.rows, self.schema, Some(row)));
        self.bytes += record.len() + CELL_BYTES * cells.map_err(io::Error::other)?;
        if self.rows.len() < BATCH_ROWS && self.bytes < BATCH_BYTES {
            return Ok(());
        }
        self.write_batch().map_err(io_error)
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.write_batch().and_then(|()| self.writer.close()).map(drop).map_err(io_error)
    }
}

fn arrow_fields(members: &Members<Type>) -> Fields {
    members.iter().map(|(name, member)| Field::new(name, arrow_type(member), true)).collect()
}

fn arrow_type(column: &Type) -> DataType {
    match column {
        Type::Null => DataType::Null,
        Type::Bool => DataType::Boolean,
        Type::Int => DataType::Int64,
        Type::Uint => DataType::UInt64,
        Type::Float => DataType::Float64,
        Type::Decimal { precision, scale } => DataType::Decimal128(*precision, *scale as i8),
        Type::Text | Type::Json => DataType::Utf8,
        Type::Date => DataType::Date32,
        Type::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        Type::List(item) => DataType::List(Arc::new(Field::new("element", arrow_type(item), true))),
        Type::Object(members) => DataType::Struct(arrow_fields(members)),
    }
}

/// Returns the number of cells that it took, as do the two below.
fn append(to: &mut dyn ArrayBuilder, column: &Type, json: Json) -> Result<usize, String> {
    let mut cells = 1;
    match Cell::of(json, column)? {
        Cell::Null => return append_null(to, column),
        Cell::Bool(value) => as_a::<BooleanBuilder>(to)?.append_value(value),
        Cell::Int(value) => as_a::<Int64Builder>(to)?.append_value(value),
        Cell::Uint(value) => as_a::<UInt64Builder>(to)?.append_value(value),
        Cell::Float(value) => as_a::<Float64Builder>(to)?.append_value(value),
        Cell::Decimal(value) => as_a::<Decimal128Builder>(to)?.append_value(value),
        Cell::Text(value) => as_a::<StringBuilder>(to)?.append_value(value),
        Cell::Date(value) => as_a::<Date32Builder>(to)?.append_value(value),
        Cell::Timestamp(value) => as_a::<TimestampMicrosecondBuilder>(to)?.append_value(value),
        Cell::List(item) => {
            let list = as_a::<Items>(to)?;
            json.each_item(|value| {
                append(list.values().as_mut(), item, value).map(|n| cells += n)
            })?;
            list.append(true);
        }
        Cell::Object(members) => return append_object(as_a(to)?, members, Some(json)),
    }
    Ok(cells)
}

fn append_null(to: &mut dyn ArrayBuilder, column: &Type) -> Result<usize, String> {
    match column {
        Type::Null => as_a::<NullBuilder>(to)?.append_null(),
        Type::Bool => as_a::<BooleanBuilder>(to)?.append_null(),
        Type::Int => as_a::<Int64Builder>(to)?.append_null(),
        Type::Uint => as_a::<UInt64Builder>(to)?.append_null(),
        Type::Float => as_a::<Float64Builder>(to)?.append_null(),
        Type::Decimal { .. } => as_a::<Decimal128Builder>(to)?.append_null(),
        Type::Text | Type::Json => as_a::<StringBuilder>(to)?.append_null(),
        Type::Date => as_a::<Date32Builder>(to)?.append_null(),
        Type::Timestamp => as_a::<TimestampMicrosecondBuilder>(to)?.append_null(),
        Type::List(_) => as_a::<Items>(to)?.append_null(),
        Type::Object(members) => return append_object(as_a(to)?, members, None),
    }
    Ok(1)
}

fn append_object(
    to: &mut StructBuilder,
    members: &Members<Type>,
    object: Option<Json>,
) -> Result<usize, String> {
    let values = object.map(|object| members.pick(object)).transpose()?.unwrap_or_default();
    let (mut values, mut cells) = (values.into_iter(), 0);
    for (builder, (_, member)) in to.field_builders_mut().iter_mut().zip(members.iter()) {
        cells += append(builder.as_mut(), member, values.next().unwrap_or(Json::NULL))?;
    }
    to.append(object.is_some());
    Ok(cells)
}

fn as_a<B: ArrayBuilder>(builder: &mut dyn ArrayBuilder) -> Result<&mut B, String> {
    builder.as_any_mut().downcast_mut().ok_or_else(|| "a column is not of its type".to_owned())
}

/// Keeps the kind of an I/O error, which says whether a restart can help.
fn io_error(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |io| *io),
        error => io::Error::other(error),
    }
}
