//! Arrow's IPC files (Feather 2) and streams, read one column of one batch at a time.
//!
//! The Arrow crates parse the messages and check the arrays. Their readers are not used, since they
//! load every column's bytes and allocate whatever size a damaged message states.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, make_array};
use arrow_buffer::Buffer;
use arrow_data::{ArrayData, layout};
use arrow_ipc::{CompressionType, Endianness, root_as_footer, root_as_message};
use arrow_schema::{ArrowError, DataType, Fields};
use bytes::Bytes;
use foldhash::HashMap;
use stat_types::Progress;

use crate::column::{Kind, Receiver, check_rows};
use crate::error::{Error, Result};
use crate::input::Store;
use crate::pipeline::Flow;
use crate::stored::{self, Categories, value_type};
use crate::table::{Columns, Heading, PieceSink, RowSink, Table, stream_columnar};

const MAGIC: &[u8] = b"ARROW1";
/// What comes before the length of each message.
const CONTINUATION: [u8; 4] = [0xff; 4];

type Decoded<T> = Result<T, ArrowError>;

pub(crate) fn is_arrow(head: &[u8]) -> bool {
    head.starts_with(b"ARROW1\0\0") || head.starts_with(&CONTINUATION)
}

pub(crate) struct ArrowFile {
    file: String,
    store: Store,
    headings: Vec<Heading>,
    contents: Contents,
}

#[derive(Default)]
struct Contents {
    fields: Fields,
    /// For each column, the number of its dictionary.
    dictionary_ids: Vec<Option<i64>>,
    /// The dictionaries as they stand after the messages so far.
    dictionaries: Arc<HashMap<i64, ArrayRef>>,
    batches: Vec<Batch>,
}

struct Batch {
    rows: usize,
    compression: Option<CompressionType>,
    /// For each column, where its buffers lie in the file.
    buffers: Vec<Vec<Range<u64>>>,
    dictionaries: Arc<HashMap<i64, ArrayRef>>,
}

impl ArrowFile {
    pub fn open(file: String, store: Store) -> Result<Self> {
        let contents = Error::guard(&file, || Contents::of(&store))?;
        check_rows(contents.batches.iter().map(|batch| batch.rows).sum(), &file)?;
        let mut headings = stored::headings(&contents.fields, |column| {
            let id = contents.dictionary_ids[column]?;
            let lists = contents.batches.iter().filter_map(|batch| batch.dictionaries.get(&id));
            let mut lists: Vec<&ArrayRef> = lists.collect();
            lists.dedup_by(|a, b| Arc::ptr_eq(a, b));
            Categories::united(lists.into_iter().map(|list| Categories::of_array(list)))
        });
        stored::drop_pandas_index(&mut headings);
        Ok(Self { file, store, headings, contents })
    }

    fn decode(&self, column: usize, batch: usize) -> Result<ArrayRef> {
        let Contents { fields, dictionary_ids, batches, .. } = &self.contents;
        let (batch, id) = (&batches[batch], dictionary_ids[column]);
        let values = id.and_then(|id| batch.dictionaries.get(&id));
        let data_type = fields[column].data_type();
        Error::guard(&self.file, || batch.array(&self.store, column, data_type, values))
    }

    fn read_batches(
        &self,
        columns: &[usize],
        batches: Range<usize>,
        progress: &Progress,
    ) -> Result<Columns> {
        let own = &self.contents.batches[batches.clone()];
        let segments: Vec<usize> = own.iter().map(|batch| batch.rows).collect();
        let arrays = stored::read(self, columns, &segments, |column, segment, receive| {
            progress.check()?;
            receive(&self.decode(column, batches.start + segment)?)
        })?;
        Ok(Columns { rows: segments.iter().sum(), arrays })
    }
}

impl Contents {
    fn of(store: &Store) -> Decoded<Self> {
        let mut contents = Self::default();
        if store.bytes(0, MAGIC.len())? != MAGIC {
            let mut position = 0;
            while let Some(next) = contents.add_message(store, position, None)? {
                position = next;
            }
            return Ok(contents);
        }
        let tail_at = store.size().saturating_sub(10);
        let tail = store.bytes(tail_at, 10)?;
        require(tail.ends_with(MAGIC), "it lacks its footer")?;
        let len = length(&tail);
        let footer = store.bytes(tail_at.saturating_sub(len as u64), len)?;
        let footer = root_as_footer(&footer).map_err(|_| fault("its footer is faulty"))?;
        contents.set_schema(footer.schema().ok_or_else(|| fault("it has no schema"))?)?;
        for block in [footer.dictionaries(), footer.recordBatches()].into_iter().flatten().flatten()
        {
            let body_at = block.offset().saturating_add(block.metaDataLength().into());
            contents.add_message(store, block.offset() as u64, Some(body_at as u64))?;
        }
        Ok(contents)
    }

    fn set_schema(&mut self, schema: arrow_ipc::Schema) -> Decoded<()> {
        require(schema.endianness() == Endianness::Little, "it is not little-endian")?;
        require(self.fields.is_empty(), "it has two schemas")?;
        self.fields = arrow_ipc::convert::try_fb_to_schema(schema)?.fields;
        let fields = schema.fields().into_iter().flatten();
        self.dictionary_ids = fields.map(|field| Some(field.dictionary()?.id())).collect();
        Ok(())
    }

    /// Takes in the message at `position`, and gives that of the next, unless it ends the stream.
    fn add_message(
        &mut self,
        store: &Store,
        position: u64,
        body_at: Option<u64>,
    ) -> Decoded<Option<u64>> {
        let prefix = store.bytes(position, 8)?;
        // Before Arrow 0.15, the length came first.
        let skipped = if prefix.starts_with(&CONTINUATION) { 4 } else { 0 };
        let (start, len) = (position + skipped as u64 + 4, length(&prefix[skipped..]));
        if len == 0 {
            require(body_at.is_none(), "a message is empty")?;
            return Ok(None);
        }
        let bytes = store.bytes(start, len)?;
        let message = root_as_message(&bytes).map_err(|_| fault("a message is faulty"))?;
        let body_at = body_at.unwrap_or(start + len as u64);
        let body = body_at..body_at.saturating_add(message.bodyLength() as u64);
        require(body.end <= store.size(), "it ends within a batch")?;
        if let Some(schema) = message.header_as_schema() {
            self.set_schema(schema)?;
        } else if let Some(batch) = message.header_as_record_batch() {
            let types = self.fields.iter().map(|field| field.data_type());
            let batch = Batch::of(batch, types, &body)?;
            self.batches.push(Batch { dictionaries: self.dictionaries.clone(), ..batch });
        } else if let Some(dictionary) = message.header_as_dictionary_batch() {
            self.add_dictionary(store, dictionary, &body)?;
        } else {
            return Err(fault("a message is of no known kind"));
        }
        Ok(Some(body.end))
    }

    fn add_dictionary(
        &mut self,
        store: &Store,
        message: arrow_ipc::DictionaryBatch,
        body: &Range<u64>,
    ) -> Decoded<()> {
        let column = self.dictionary_ids.iter().position(|&id| id == Some(message.id()));
        let data_type = column.map(|column| value_type(self.fields[column].data_type()));
        // That of a nested column is never needed.
        let Some(data_type) = data_type.filter(|own| Kind::of(own).is_some()) else {
            return Ok(());
        };
        let batch = message.data().ok_or_else(|| fault("a dictionary is empty"))?;
        let mut values = Batch::of(batch, [data_type], body)?.array(store, 0, data_type, None)?;
        if let Some(earlier) = self.dictionaries.get(&message.id()).filter(|_| message.isDelta()) {
            values = arrow_select::concat::concat(&[earlier, &values])?;
        }
        Arc::make_mut(&mut self.dictionaries).insert(message.id(), values);
        Ok(())
    }
}

impl Batch {
    fn of<'a>(
        message: arrow_ipc::RecordBatch,
        types: impl IntoIterator<Item = &'a DataType>,
        body: &Range<u64>,
    ) -> Decoded<Self> {
        let rows = message.length() as usize;
        require(rows <= crate::column::MAX_ROWS, "a batch is impossibly long")?;
        let mut nodes = message.nodes().into_iter().flatten();
        let mut spans = message.buffers().into_iter().flatten();
        let mut variadic_counts = message.variadicBufferCounts().into_iter().flatten();
        let mut buffers = Vec::new();
        for data_type in types {
            let (mut own, mut is_top) = (Vec::new(), true);
            // Nested columns are walked too, to find the buffers of those after them.
            let mut pending = vec![data_type];
            while let Some(data_type) = pending.pop() {
                let len = nodes.next().map(|node| node.length() as usize);
                require(!is_top || len == Some(rows), "a column does not have the stated rows")?;
                is_top = false;
                let layout = layout(data_type);
                let extra = if layout.variadic { variadic_counts.next().unwrap_or(0) } else { 0 };
                let count = usize::from(layout.can_contain_null_mask) + layout.buffers.len();
                for _ in 0..count.saturating_add(extra as usize) {
                    let span = spans.next().ok_or_else(|| fault("a column lacks a buffer"))?;
                    let start = body.start.saturating_add(span.offset() as u64);
                    let end = start.saturating_add(span.length() as u64);
                    require(end <= body.end, "a column lies outside its batch")?;
                    own.push(start..end);
                }
                pending.extend(children(data_type).into_iter().rev());
            }
            buffers.push(own);
        }
        let compression = message.compression().map(|compression| compression.codec());
        Ok(Self { rows, compression, buffers, dictionaries: Arc::default() })
    }

    /// A flat column, with the `values` of its dictionary if it has one.
    fn array(
        &self,
        store: &Store,
        column: usize,
        data_type: &DataType,
        values: Option<&ArrayRef>,
    ) -> Decoded<ArrayRef> {
        let buffers = self.buffers[column].iter().map(|span| self.buffer(store, span));
        let mut buffers = buffers.collect::<Decoded<Vec<_>>>()?.into_iter();
        let present = buffers.next().filter(|bits| !bits.is_empty());
        let data = ArrayData::builder(data_type.clone())
            .len(self.rows)
            .null_bit_buffer(present)
            .buffers(buffers.collect())
            .child_data(values.iter().map(|values| values.to_data()).collect());
        Ok(make_array(data.align_buffers(true).build()?))
    }

    fn buffer(&self, store: &Store, span: &Range<u64>) -> Decoded<Buffer> {
        let stored: Bytes = store.bytes(span.start, (span.end - span.start) as usize)?;
        let Some((method, (size, packed))) = self.compression.zip(stored.split_first_chunk())
        else {
            return Ok(stored.into());
        };
        let Ok(size) = u64::try_from(i64::from_le_bytes(*size)) else {
            return Ok(stored.slice(8..).into());
        };
        let decoder: Box<dyn Read> = match method {
            _ if size == 0 => Box::new(io::empty()),
            CompressionType::LZ4_FRAME => Box::new(lz4_flex::frame::FrameDecoder::new(packed)),
            _ => Box::new(zstd::Decoder::with_buffer(packed)?),
        };
        let mut bytes = Vec::with_capacity((size as usize).min(64 * packed.len()));
        decoder.take(size + 1).read_to_end(&mut bytes)?;
        require(bytes.len() as u64 == size, "a buffer does not have its stated size")?;
        Ok(Buffer::from_vec(bytes))
    }
}

fn children(data_type: &DataType) -> Vec<&DataType> {
    use DataType::*;
    match data_type {
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) => {
            vec![item.data_type()]
        }
        FixedSizeList(item, _) | Map(item, _) => vec![item.data_type()],
        Struct(fields) => fields.iter().map(|field| field.data_type()).collect(),
        Union(fields, _) => fields.iter().map(|(_, field)| field.data_type()).collect(),
        RunEndEncoded(ends, values) => vec![ends.data_type(), values.data_type()],
        _ => Vec::new(),
    }
}

fn length(bytes: &[u8]) -> usize {
    bytes.first_chunk().map_or(0, |&word| u32::from_le_bytes(word) as usize)
}

fn fault(cause: &str) -> ArrowError {
    ArrowError::IpcError(cause.into())
}

fn require(holds: bool, otherwise: &str) -> Decoded<()> {
    if holds { Ok(()) } else { Err(fault(otherwise)) }
}

impl Table for ArrowFile {
    fn file(&self) -> &str {
        &self.file
    }

    fn headings(&self) -> &[Heading] {
        &self.headings
    }

    fn read(&self, columns: &[usize], progress: &Progress) -> Result<Columns> {
        self.read_batches(columns, 0..self.contents.batches.len(), progress)
    }

    fn read_pieces(&self, columns: &[usize], progress: &Progress, sink: &mut PieceSink) -> Flow {
        let segments: Vec<usize> = self.contents.batches.iter().map(|batch| batch.rows).collect();
        stored::in_pieces(&segments, |batches| sink(self.read_batches(columns, batches, progress)?))
    }

    fn stream(
        &self,
        columns: &[usize],
        _: Option<&[bool]>,
        progress: &Progress,
        sink: &mut RowSink,
    ) -> Result<()> {
        stream_columnar(self, columns, progress, sink, |column, receive: &mut Receiver| {
            (0..self.contents.batches.len()).try_for_each(|batch| {
                progress.check()?;
                receive(&self.decode(column, batch)?)
            })
        })
    }

    fn is_columnar(&self) -> bool {
        true
    }

    fn notes(&self, columns: &[usize]) -> Vec<String> {
        stored::notes(self, columns)
    }
}
