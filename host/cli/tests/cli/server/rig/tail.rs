//! Server-sent events, as they arrive.

use std::io::{BufRead, BufReader, Lines};

use reqwest::Method;
use reqwest::blocking::Response;
use serde_json::Value;

use crate::support::Api;

/// Gives the data of each `record` event, until the stream closes.
pub(crate) struct Tail {
    lines: Lines<BufReader<Response>>,
    /// Whether the event `end` has come.
    pub(crate) saw_end: bool,
}

impl Tail {
    #[track_caller]
    pub(crate) fn open(api: &Api, route: &str) -> Self {
        let response = api.request(Method::GET, route).send().unwrap();
        assert_eq!(response.status(), 200, "{:?}", response.text());
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self { lines: BufReader::new(response).lines(), saw_end: false }
    }
}

impl Iterator for Tail {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        let (mut event, mut data) = (String::new(), String::new());
        for line in self.lines.by_ref().map(Result::unwrap) {
            match line.split_once(':') {
                Some(("event", name)) => event = name.trim().to_owned(),
                Some(("data", part)) => data += part,
                None if event == "record" => return Some(serde_json::from_str(&data).unwrap()),
                // A browser drops an event without data.
                None if event == "end" && !data.is_empty() => self.saw_end = true,
                _ => {}
            }
        }
        None
    }
}
