//! Seeded JSON text in all its spellings. Few names and values are used, so that they collide.

use fastrand::Rng;

pub(crate) const NAMES: [&str; 6] = ["a", "b", "é", "q\"\\", "😀", ""];

const TEXTS: [&str; 7] = ["", "a", "1", "null", "line\nbreak\u{1}/", "{[\"\\", "é😀\u{7f}"];

const NUMBERS: &str = "0 -0 0.0 -0.0 1 1.0 10e-1 100 1e2 1E+2 -7 0.1 1e-1 2.5e-300 1.5e300 \
                       9007199254740991 -9223372036854775808 9223372036854775807";

pub(crate) fn object(rng: &mut Rng, depth: usize) -> String {
    let members = (0..rng.usize(..6)).map(|_| {
        let name = NAMES[rng.usize(..NAMES.len())];
        format!("{}{}{}:{}", space(rng), quote(name, rng), space(rng), value(rng, depth))
    });
    format!("{{{}{}}}", members.collect::<Vec<_>>().join(","), space(rng))
}

pub(crate) fn value(rng: &mut Rng, depth: usize) -> String {
    let numbers: Vec<&str> = NUMBERS.split(' ').collect();
    let bare = match rng.u8(..if depth == 0 { 5 } else { 9 }) {
        0 => ["null", "true", "false"][rng.usize(..3)].to_owned(),
        1 | 2 => numbers[rng.usize(..numbers.len())].to_owned(),
        3 | 4 => quote(TEXTS[rng.usize(..TEXTS.len())], rng),
        5 => {
            let items: Vec<_> = (0..rng.usize(..3)).map(|_| value(rng, depth - 1)).collect();
            format!("[{}]", items.join(","))
        }
        _ => object(rng, depth - 1),
    };
    format!("{}{bare}{}", space(rng), space(rng))
}

fn quote(text: &str, rng: &mut Rng) -> String {
    let spelled = text.chars().map(|c| match c {
        '"' | '\\' if rng.bool() => format!("\\{c}"),
        '/' if rng.bool() => "\\/".to_owned(),
        '\n' if rng.bool() => "\\n".to_owned(),
        _ if c >= ' ' && !matches!(c, '"' | '\\') && rng.u8(..4) > 0 => c.to_string(),
        _ => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect(),
    });
    format!("\"{}\"", spelled.collect::<String>())
}

fn space(rng: &mut Rng) -> &'static str {
    ["", "", "", " ", "\t", "\r\n"][rng.usize(..6)]
}
