//! A sink that prints records. They are seen at once, and may repeat after a crash.

use std::io::{self, ErrorKind, Write};

use rillgate_model::job::Node;
use rillgate_model::settings::JobError;
use rillgate_model::{Failure, Records, Reject};

use super::line_format::LineFormat;
use super::{Commit, Seat, Sink, SinkWriter};
use crate::counterpart::{Destination, Output};

const BUFFER_BYTES: usize = 64 << 10;

struct Stdout {
    format: LineFormat,
}

pub(super) fn sink(node: &Node, text_input: bool) -> Result<Box<dyn Sink>, JobError> {
    let format = LineFormat::read(node.connector_settings(&["format"])?, text_input)?;
    Ok(Box::new(Stdout { format }))
}

impl Sink for Stdout {
    fn counterpart(&self) -> Output {
        Output { destination: Destination::Stdout, shape: Box::new(self.format) }
    }

    fn writer(&self, _: Seat) -> Result<Box<dyn SinkWriter>, Failure> {
        Ok(Box::new(Printer { format: self.format, lines: Vec::new(), out: io::stdout() }))
    }
}

struct Printer<W> {
    format: LineFormat,
    lines: Vec<u8>,
    out: W,
}

impl<W: Write + Send> SinkWriter for Printer<W> {
    fn write(&mut self, records: &Records) -> Result<Vec<Reject>, Failure> {
        let rejects = self.format.write(records, &mut self.lines);
        if self.lines.len() >= BUFFER_BYTES {
            self.flush()?;
        }
        Ok(rejects)
    }

    fn flush(&mut self) -> Result<(), Failure> {
        if self.lines.is_empty() {
            return Ok(());
        }
        // Standard output stays locked for one `write_all`, so lines of subtasks never mix.
        let written = self.out.write_all(&self.lines).and_then(|()| self.out.flush());
        self.lines.clear();
        written.map_err(|error| match error.kind() {
            ErrorKind::BrokenPipe => Failure::permanent(
                "cannot write to standard output: the program that read it has closed the pipe",
            ),
            _ => Failure::io("cannot write to standard output", &error),
        })
    }

    fn prepare(&mut self) -> Result<Option<Commit>, Failure> {
        self.flush().map(|()| None)
    }
}

#[cfg(test)]
mod tests {
    use rillgate_model::RecordsBuilder;

    use super::*;

    fn printer_with_a_line<W: Write + Send>(out: W) -> Printer<W> {
        let mut records = RecordsBuilder::default();
        records.push(b"{\"a\":\n1}", 0);
        let mut printer = Printer { format: LineFormat::Json, lines: Vec::new(), out };
        assert_eq!(printer.write(&records.take()), Ok(Vec::new()));
        printer
    }

    #[test]
    fn a_barrier_lets_whole_lines_out() {
        let mut printer = printer_with_a_line(Vec::new());
        assert_eq!(printer.prepare(), Ok(None));
        assert_eq!(printer.out, b"{\"a\":1}\n");
    }

    #[test]
    fn a_closed_pipe_is_a_permanent_failure() {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let failure = printer_with_a_line(writer).flush().unwrap_err();
        assert!(!failure.is_transient());
        assert!(failure.to_string().contains("closed the pipe"), "{failure}");
    }
}
