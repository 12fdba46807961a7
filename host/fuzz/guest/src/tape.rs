//! Turns bytes into arguments: mostly sound ones, so that calls get past the first check.

use crate::bindings::rillgate::operator::types::Blobs;

/// Past its end it holds zeros, which give the soundest choice.
pub(crate) struct Tape(std::vec::IntoIter<u8>);

impl Tape {
    /// The bytes that `json` spells in hexadecimal, in the string after the member `name`.
    pub(crate) fn of(json: &[u8], name: &str) -> Self {
        let json = String::from_utf8_lossy(json);
        let rest = json.split_once(&format!("\"{name}\":\"")).unwrap_or_default().1;
        let byte = |at| u8::from_str_radix(rest.get(at..at + 2)?, 16).ok();
        Self(Vec::from_iter((0..).step_by(2).map_while(byte)).into_iter())
    }

    pub(crate) fn has_more(&self) -> bool {
        self.0.len() > 0
    }

    pub(crate) fn byte(&mut self) -> u8 {
        self.0.next().unwrap_or(0)
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[usize::from(self.byte()) % choices.len()].clone()
    }

    /// `sound`, or now and then one of `odd`.
    pub(crate) fn mostly<T: Clone>(&mut self, sound: T, odd: &[T]) -> T {
        if self.byte() < 240 { sound } else { self.pick(odd) }
    }

    pub(crate) fn index(&mut self, sound: u32) -> u32 {
        self.mostly(sound, &[0, 1, 2, 3, 4, 255, 1 << 16, 1 << 31, u32::MAX])
    }

    pub(crate) fn time(&mut self) -> i64 {
        let small = self.byte().into();
        self.mostly(small, &[-1, i64::MIN, i64::MIN + 1, i64::MAX - 1, i64::MAX])
    }

    pub(crate) fn text(&mut self, sound: &str) -> String {
        let long = "é.".repeat(40_000);
        let odd = ["", "errors", "late", "main", "a.b", ".", "\0\x1b\n\"", "\u{202e}", &long];
        self.mostly(sound, &odd).to_owned()
    }

    pub(crate) fn list<T>(&mut self, length: usize, item: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..self.mostly(length, &[0, length + 1, 300])).map(|_| item(self)).collect()
    }

    pub(crate) fn blobs(&mut self, count: usize) -> Blobs {
        let mut blobs = Blobs { data: Vec::new(), ends: Vec::new() };
        for item in self.list(count, Self::bytes) {
            blobs.data.extend(item);
            blobs.ends.push(self.index(blobs.data.len() as u32));
        }
        blobs
    }

    /// The lengths lie on both sides of those at which state changes its layout.
    pub(crate) fn bytes(&mut self) -> Vec<u8> {
        let length = self.pick(&[1, 0, 2, 8, 127, 128, 300, 513, 5000]);
        vec![self.byte(); length]
    }
}
