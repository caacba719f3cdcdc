//! Streams the wanted columns of a Parquet file.

use std::fs::File;

use arrow_array::RecordBatch;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};

use super::{Column, Table};
use crate::core::text::{quoted, trim};
use crate::{Error, Result};

/// An open Parquet file.
pub(super) struct Parquet {
    file: File,
    metadata: ArrowReaderMetadata,
}

impl Parquet {
    pub fn open(file: File) -> Result<Self> {
        let metadata = ArrowReaderMetadata::load(&file, Default::default()).map_err(damaged)?;
        Ok(Self { file, metadata })
    }

    pub fn names(&self) -> Vec<String> {
        // This is how pandas saves an index that has no name.
        let name = |name: &str| {
            if name.starts_with("__index_level_") { String::new() } else { trim(name).into() }
        };
        self.metadata.schema().fields().iter().map(|field| name(field.name())).collect()
    }

    pub fn rows(&self) -> usize {
        self.metadata.metadata().file_metadata().num_rows() as usize
    }

    /// Batches of `rows` rows of some columns, which must be in rising order.
    pub fn batches(
        &self,
        columns: &[usize],
        rows: usize,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>> + use<>> {
        let mask = ProjectionMask::roots(self.metadata.parquet_schema(), columns.iter().copied());
        let file = self.file.try_clone().map_err(damaged)?;
        let builder =
            ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.metadata.clone());
        let batches =
            builder.with_projection(mask).with_batch_size(rows).build().map_err(damaged)?;
        Ok(batches.map(|batch| batch.map_err(damaged)))
    }
}

/// A batch of `columns` as a table in which each keeps its index; those between are empty.
pub(super) fn to_table(batch: &RecordBatch, columns: &[usize]) -> Result<Table<'static>> {
    let mut table = Table::new();
    for ((&index, array), field) in columns.iter().zip(batch.columns()).zip(batch.schema().fields())
    {
        table.columns.resize(index, Column::f32(Vec::new()));
        table.columns.push(Column::from_arrow(array).ok_or_else(|| {
            Error::data(format!(
                "column {} is of type {}, which cannot be read; cast it, or leave it out with --ignore",
                quoted(field.name()),
                field.data_type()
            ))
        })?);
    }
    Ok(table)
}

fn damaged(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::data(format!("this Parquet file cannot be read ({cause}); write it again"))
        .caused_by(cause)
}
