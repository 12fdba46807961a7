//! Requests that a client library would tidy up, or send in one piece.

use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use crate::support::Api;

/// A request of which the head has been sent. Dropping it closes the connection.
pub(crate) struct RawRequest(TcpStream);

impl RawRequest {
    /// `line` is a method and a whole path, which are sent as they are.
    pub(crate) fn begin(api: &Api, line: &str, headers: &[&str]) -> Self {
        let host = api.url.strip_prefix("http://").unwrap();
        let mut stream = TcpStream::connect(host).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(240))).unwrap();
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        let token = &api.token;
        let head = format!(
            "{line} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\
             Authorization: Bearer {token}\r\n{headers}\r\n"
        );
        stream.write_all(head.as_bytes()).unwrap();
        Self(stream)
    }

    /// Sends a part of the body. The server may have answered and stopped reading.
    pub(crate) fn send(&mut self, bytes: &[u8]) {
        self.0.write_all(bytes).ok();
    }

    pub(crate) fn status(&mut self) -> u16 {
        let mut line = String::new();
        BufReader::new(&self.0).read_line(&mut line).unwrap();
        line.split(' ').nth(1).expect("a status line").parse().unwrap()
    }

    /// The head and body of the answer.
    pub(crate) fn answer(self) -> String {
        io::read_to_string(self.0).unwrap()
    }
}
