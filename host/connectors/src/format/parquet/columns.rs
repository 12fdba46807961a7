//! The types into which a file's columns are decoded.
//!
//! Only Parquet's own schema counts, and not the hints that some writers add. So the same data
//! reads the same, whatever wrote it.

use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, Fields, Schema, SchemaRef, TimeUnit};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::errors::Result;
use parquet::schema::types::{ColumnDescPtr, SchemaDescPtr, SchemaDescriptor, Type, TypePtr};

/// Counts the levels of Parquet's schema, of which a list or a map takes two.
pub(super) const MAX_DEPTH: usize = 64;

/// What a column without parts holds, where its decoded type does not tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Leaf {
    Ordinary,
    Enum,
    Json,
    Uuid,
    Interval,
    /// The timestamp of Spark, Hive and Impala.
    Int96,
}

pub(super) struct Columns {
    pub(super) stored: SchemaDescPtr,
    pub(super) decoded: SchemaRef,
    /// In the order of the schema.
    pub(super) leaves: Vec<Leaf>,
}

impl Columns {
    /// None if they nest too deeply.
    pub(super) fn new(schema: &SchemaDescriptor) -> Result<Option<Self>> {
        if !nests_within(schema.root_schema(), MAX_DEPTH) {
            return Ok(None);
        }
        let leaves = Vec::from_iter(schema.columns().iter().map(Leaf::of));
        let stored = SchemaDescriptor::new(with_raw_intervals(&schema.root_schema_ptr())?);
        let usual = parquet_to_arrow_schema(&stored, None)?;
        let decoded = Schema::new(decoded_fields(usual.fields(), &mut leaves.iter()));
        Ok(Some(Self { stored: stored.into(), decoded: decoded.into(), leaves }))
    }
}

impl Leaf {
    fn of(column: &ColumnDescPtr) -> Self {
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Json), _) | (_, ConvertedType::JSON) => Self::Json,
            (Some(LogicalType::Enum), _) | (_, ConvertedType::ENUM) => Self::Enum,
            (_, ConvertedType::INTERVAL) => Self::Interval,
            _ if column.physical_type() == Physical::INT96 => Self::Int96,
            _ => Self::Ordinary,
        }
    }
}

fn nests_within(node: &Type, depth: usize) -> bool {
    let fits = |field: &TypePtr| depth > 0 && nests_within(field, depth - 1);
    node.is_primitive() || node.get_fields().iter().all(fits)
}

/// The library would drop the months of an interval, so it gets to see only twelve bytes.
fn with_raw_intervals(node: &TypePtr) -> Result<TypePtr> {
    let info = node.get_basic_info();
    if node.is_group() {
        let fields = node.get_fields().iter().map(with_raw_intervals).collect::<Result<_>>()?;
        return Ok(Arc::new(Type::GroupType { basic_info: info.clone(), fields }));
    }
    if info.converted_type() != ConvertedType::INTERVAL {
        return Ok(node.clone());
    }
    let raw = Type::primitive_type_builder(info.name(), Physical::FIXED_LEN_BYTE_ARRAY);
    Ok(Arc::new(raw.with_length(12).with_repetition(info.repetition()).build()?))
}

pub(super) type Leaves<'a> = std::slice::Iter<'a, Leaf>;

fn decoded_fields(fields: &Fields, leaves: &mut Leaves) -> Fields {
    fields.iter().map(|field| decoded_field(field, leaves)).collect()
}

fn decoded_field(field: &Field, leaves: &mut Leaves) -> FieldRef {
    let decoded = match field.data_type() {
        DataType::Struct(fields) => DataType::Struct(decoded_fields(fields, leaves)),
        DataType::List(item) => DataType::List(decoded_field(item, leaves)),
        DataType::Map(entry, sorted) => DataType::Map(decoded_field(entry, leaves), *sorted),
        leaf => match (leaf, leaves.next()) {
            // A view points into its page, so a long value that repeats takes no more memory.
            (DataType::Utf8, _) | (DataType::Binary, Some(Leaf::Enum)) => DataType::Utf8View,
            (DataType::Binary, _) => DataType::BinaryView,
            // Nanoseconds would wrap around outside the years 1678 to 2261.
            (_, Some(Leaf::Int96)) => DataType::Timestamp(TimeUnit::Microsecond, None),
            _ => leaf.clone(),
        },
    };
    Arc::new(field.clone().with_data_type(decoded))
}
