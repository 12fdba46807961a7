//! What a guest says, on its way to the job's log at a limited rate.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const MAX_LINE_BYTES: usize = 4 << 10;
const BURST_LINES: u32 = 200;
/// After a burst, one more line may pass each time that this has gone by.
const LINE_INTERVAL: Duration = Duration::from_millis(20);
/// How many of a call's last complaints go into the message of its trap.
const KEPT_COMPLAINTS: usize = 8;

/// How much a line matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Detail for the operator's author.
    Debug,
    /// News, and the guest's standard output.
    Info,
    /// A warning, and the guest's standard error.
    Warn,
    /// An error.
    Error,
}

/// Where an operator's lines go.
pub trait Log: Send + Sync {
    /// Takes one message, which has no control characters but line feeds and tabs.
    fn write(&self, level: Level, message: &str);
}

/// A guest's standard output or error.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Stream {
    Out,
    Error,
}

/// One operator's log. It outlives instances, so that trapping earns no new burst.
#[derive(Clone)]
pub(crate) struct GuestLog(Arc<Mutex<Lines>>);

struct Lines {
    sink: Arc<dyn Log>,
    /// When the lines so far would have been through, had each waited its interval.
    paid_until: Instant,
    dropped: u64,
    /// The unfinished line of each [`Stream`].
    unfinished: [Vec<u8>; 2],
    complaints: VecDeque<String>,
}

impl GuestLog {
    pub(crate) fn new(sink: Arc<dyn Log>) -> Self {
        Self(Arc::new(Mutex::new(Lines {
            sink,
            paid_until: Instant::now(),
            dropped: 0,
            unfinished: Default::default(),
            complaints: VecDeque::new(),
        })))
    }

    pub(crate) fn write(&self, level: Level, message: &str) {
        self.0.lock().add(level, message, level == Level::Error);
    }

    /// A debug line of the host's own. The caller bounds their number.
    pub(crate) fn note(&self, message: &str) {
        self.0.lock().sink.write(Level::Debug, &printable(message));
    }

    /// Takes bytes of a stream, which need not be whole lines.
    pub(crate) fn print(&self, stream: Stream, bytes: &[u8]) {
        let mut lines = self.0.lock();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let line = &mut lines.unfinished[stream as usize];
            // One byte over the limit shows that the line was cut.
            let room = MAX_LINE_BYTES + 1 - line.len();
            line.extend_from_slice(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                lines.finish(stream);
            }
        }
    }

    /// Ends a call, and returns its last errors and lines of standard error.
    pub(crate) fn end_call(&self) -> VecDeque<String> {
        let mut lines = self.0.lock();
        lines.finish(Stream::Out);
        lines.finish(Stream::Error);
        if lines.dropped > 0 && lines.paid_until <= Instant::now() {
            lines.report_dropped();
        }
        std::mem::take(&mut lines.complaints)
    }
}

impl Lines {
    fn finish(&mut self, stream: Stream) {
        let bytes = std::mem::take(&mut self.unfinished[stream as usize]);
        let line = String::from_utf8_lossy(&bytes);
        match (line.trim_end(), stream) {
            ("", _) => {}
            (line, Stream::Out) => self.add(Level::Info, line, false),
            (line, Stream::Error) => self.add(Level::Warn, line, true),
        }
    }

    fn add(&mut self, level: Level, message: &str, is_complaint: bool) {
        if is_complaint {
            if self.complaints.len() == KEPT_COMPLAINTS {
                self.complaints.pop_front();
            }
            self.complaints.push_back(printable(message));
        }
        let now = Instant::now();
        let paid_until = self.paid_until.max(now) + LINE_INTERVAL;
        if paid_until > now + BURST_LINES * LINE_INTERVAL {
            self.dropped += 1;
            return;
        }
        self.paid_until = paid_until;
        self.report_dropped();
        self.sink.write(level, &printable(message));
    }

    fn report_dropped(&mut self) {
        let dropped = std::mem::take(&mut self.dropped);
        if dropped > 0 {
            let message = format!("dropped {dropped} log lines that came too fast");
            self.sink.write(Level::Warn, &message);
        }
    }
}

impl Drop for Lines {
    fn drop(&mut self) {
        self.report_dropped();
    }
}

/// A guest's text, cut to the length of a line, with nothing in it that could steer a terminal.
pub(crate) fn printable(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(MAX_LINE_BYTES)];
    let mut shown = kept.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}");
    if kept.len() < text.len() {
        shown.push('…');
    }
    shown
}
