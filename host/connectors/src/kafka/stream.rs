//! The committed messages of one partition, through librdkafka's own interface.
//!
//! The `rdkafka` crate's consumer does not serve here: it hides the offset at which a partition
//! ends, panics on a header whose name is not UTF-8, and allocates for each message.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::Arc;

use rdkafka::bindings as c;
use rdkafka::consumer::Consumer as _;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rillgate_model::Failure;

use super::{Cluster, Consumer, MessageParts, Partition};
use crate::counterpart::Header;

const MESSAGES_PER_TAKE: usize = 512;

pub(crate) struct Stream {
    partition: Partition,
    topic: NonNull<c::rd_kafka_topic_t>,
    queue: NonNull<c::rd_kafka_queue_t>,
    /// Taken from the queue and owned here, the next one last.
    taken: Vec<*mut c::rd_kafka_message_t>,
    /// Outlives all of the above.
    fetcher: Arc<Consumer>,
}

// SAFETY: librdkafka lets any thread use its handles and messages.
unsafe impl Send for Stream {}

/// What comes next in a partition.
pub(crate) enum Event<'a> {
    Message(Message<'a>),
    /// No committed message is left before this offset, and none follows yet.
    End(i64),
    /// The partition does not have the offset that was asked for. Nothing follows.
    OutOfRange,
    Failed(Failure),
}

#[derive(Clone, Copy)]
pub(crate) struct Message<'a>(&'a c::rd_kafka_message_t);

impl Stream {
    /// A client for streams, which holds about `bytes` of each ahead of its reader.
    pub(crate) fn fetcher(cluster: &Arc<Cluster>, bytes: usize) -> Result<Arc<Consumer>, Failure> {
        /// What librdkafka needs for a message besides its bytes.
        const MESSAGE_OVERHEAD: usize = 512;
        const FETCH_BYTES: usize = 16 << 20;
        // librdkafka refuses a fetch that is smaller than a message.
        let largest = cluster.property("message.max.bytes").and_then(|size| size.parse().ok());
        let fetcher = cluster.connect(&[
            ("isolation.level", "read_committed"),
            ("auto.offset.reset", "error"),
            ("enable.auto.commit", "false"),
            ("enable.partition.eof", "true"),
            ("check.crcs", "true"),
            // A broker gets one request at a time, so a wait for silent partitions stalls the rest.
            ("fetch.wait.max.ms", "100"),
            ("fetch.queue.backoff.ms", "10"),
            ("fetch.max.bytes", &FETCH_BYTES.max(largest.unwrap_or(0)).to_string()),
            ("max.partition.fetch.bytes", &(bytes / 8).clamp(16 << 10, 1 << 20).to_string()),
            ("queued.max.messages.kbytes", &(bytes >> 11).max(1).to_string()),
            ("queued.min.messages", &(bytes / 2 / MESSAGE_OVERHEAD).max(1).to_string()),
        ]);
        fetcher.map(Arc::new)
    }

    /// Starts to fetch at `offset`. One fetcher can have one stream of a partition at a time.
    pub(crate) fn open(
        fetcher: &Arc<Consumer>,
        partition: &Partition,
        offset: i64,
    ) -> Result<Self, Failure> {
        let refused = || Failure::permanent(format!("cannot read {partition} at offset {offset}"));
        let name = CString::new(partition.topic.as_str()).map_err(|_| refused())?;
        let client = fetcher.client().native_ptr();
        // SAFETY: The client is alive, and the stream keeps it so until it has freed both handles.
        unsafe {
            let topic = c::rd_kafka_topic_new(client, name.as_ptr(), ptr::null_mut());
            let stream = Self {
                partition: partition.clone(),
                topic: NonNull::new(topic).ok_or_else(refused)?,
                queue: NonNull::new(c::rd_kafka_queue_new(client)).ok_or_else(refused)?,
                taken: Vec::with_capacity(MESSAGES_PER_TAKE),
                fetcher: fetcher.clone(),
            };
            let queue = stream.queue.as_ptr();
            match c::rd_kafka_consume_start_queue(topic, partition.number, offset, queue) {
                0 => Ok(stream),
                _ => Err(refused()),
            }
        }
    }

    /// The next event that has arrived, until [`Self::advance`].
    #[inline]
    pub(crate) fn peek(&mut self) -> Option<Event<'_>> {
        if self.taken.is_empty() {
            self.take();
        }
        // SAFETY: It lives until `advance` or `drop`, which this borrow keeps from being called.
        let message = unsafe { self.taken.last()?.as_ref()? };
        if message.err == c::rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR {
            return Some(Event::Message(Message(message)));
        }
        Some(match message.err.into() {
            Code::PartitionEOF => Event::End(message.offset),
            Code::AutoOffsetReset => Event::OutOfRange,
            code => Event::Failed(self.explain(code, message.offset)),
        })
    }

    #[inline]
    pub(crate) fn advance(&mut self) {
        if let Some(message) = self.taken.pop() {
            // SAFETY: It was owned here, and nothing borrows it.
            unsafe { c::rd_kafka_message_destroy(message) }
        }
    }

    fn take(&mut self) {
        let (queue, room) = (self.queue.as_ptr(), self.taken.as_mut_ptr());
        // SAFETY: The empty vector has room for so many, and the call says how many it filled in.
        unsafe {
            let count = c::rd_kafka_consume_batch_queue(queue, 0, room, MESSAGES_PER_TAKE);
            self.taken.set_len(usize::try_from(count).unwrap_or(0));
        }
        self.taken.reverse();
    }

    fn explain(&self, code: Code, offset: i64) -> Failure {
        let doing = format_args!("read {}, offset {offset}", self.partition);
        self.fetcher.explain(doing, &KafkaError::MessageConsumption(code))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        while !self.taken.is_empty() {
            self.advance();
        }
        // SAFETY: Both handles are owned here, and the client is alive.
        unsafe {
            c::rd_kafka_consume_stop(self.topic.as_ptr(), self.partition.number);
            c::rd_kafka_queue_destroy(self.queue.as_ptr());
            c::rd_kafka_topic_destroy(self.topic.as_ptr());
        }
    }
}

impl<'a> MessageParts<'a> for Message<'a> {
    #[inline]
    fn offset(self) -> i64 {
        self.0.offset
    }

    #[inline]
    fn timestamp(self) -> Option<i64> {
        // SAFETY: The message is alive, and the timestamp's type need not be asked for.
        let time = unsafe { c::rd_kafka_message_timestamp(self.0, ptr::null_mut()) };
        (time >= 0).then_some(time)
    }

    #[inline]
    fn key(self) -> Option<&'a [u8]> {
        // SAFETY: The message holds these bytes.
        unsafe { bytes(self.0.key, self.0.key_len) }
    }

    #[inline]
    fn value(self) -> Option<&'a [u8]> {
        // SAFETY: The message holds these bytes.
        unsafe { bytes(self.0.payload, self.0.len) }
    }

    fn headers(self) -> Result<Vec<Header<'a>>, String> {
        let mut list = ptr::null_mut();
        // SAFETY: The message is alive, and keeps the list that this makes.
        match unsafe { c::rd_kafka_message_headers(self.0, &mut list) }.into() {
            Code::NoError => {}
            Code::NoEnt => return Ok(Vec::new()),
            code => return Err(format!("its headers cannot be read: {code}")),
        }
        let header = |index| {
            let (mut name, mut value, mut size) = (ptr::null(), ptr::null(), 0);
            // SAFETY: The list holds each name, with a zero after it, and each value.
            unsafe {
                let found =
                    c::rd_kafka_header_get_all(list, index, &mut name, &mut value, &mut size);
                (Code::from(found) == Code::NoError)
                    .then(|| (CStr::from_ptr(name).to_bytes(), bytes(value, size)))
            }
        };
        Ok((0..).map_while(header).collect())
    }
}

/// # Safety
/// Unless `start` is null, it must point to `size` bytes that live and stay as they are for `'a`.
#[inline]
unsafe fn bytes<'a>(start: *const c_void, size: usize) -> Option<&'a [u8]> {
    // SAFETY: As the caller promises.
    (!start.is_null()).then(|| unsafe { slice::from_raw_parts(start.cast(), size) })
}
