//! Finds the regular expressions that an expression spells out.

use jaq_core::load::Lexer;
use jaq_core::load::lex::{StrPart, Tok, Token};

/// Each function whose first argument is a pattern, and which of its arguments has the flags.
const FUNCTIONS: [(&str, usize); 7] = [
    ("test", 1),
    ("match", 1),
    ("capture", 1),
    ("scan", 1),
    ("splits", 1),
    ("sub", 2),
    ("gsub", 2),
];

pub(crate) struct Pattern<'a> {
    /// Its string literal in the code.
    pub(crate) place: &'a str,
    /// The pattern and its flags, as arguments of `test`.
    pub(crate) arguments: String,
}

pub(crate) fn literals(code: &str) -> Vec<Pattern<'_>> {
    let mut found = Vec::new();
    // The user's own `test` need not take a pattern.
    let defines = |name: &str| code.contains(&format!("def {name}"));
    if !FUNCTIONS.iter().any(|(name, _)| defines(name)) {
        search(&Lexer::new(code).lex().unwrap_or_default(), &mut found);
    }
    found
}

fn search<'a>(tokens: &[Token<&'a str>], found: &mut Vec<Pattern<'a>>) {
    let mut previous = "";
    for Token(text, kind) in tokens {
        if let Tok::Block(inner) = kind {
            if text.starts_with('(') {
                found.extend(pattern_of_call(previous, inner));
            }
            search(inner, found);
        }
        previous = text;
    }
}

fn pattern_of_call<'a>(function: &str, tokens: &[Token<&'a str>]) -> Option<Pattern<'a>> {
    let (_, flags) = FUNCTIONS.iter().find(|(name, _)| *name == function)?;
    let (_closing, tokens) = tokens.split_last()?;
    let arguments: Vec<_> = tokens.split(|Token(text, _)| *text == ";").collect();
    let place = literal(arguments.first()?)?;
    let flags = arguments.get(*flags).map_or(Some("\"\""), |flags| literal(flags))?;
    Some(Pattern { place, arguments: format!("{place}; {flags}") })
}

/// The code of an argument that is one string without interpolation.
fn literal<'a>(argument: &[Token<&'a str>]) -> Option<&'a str> {
    let [Token(text, Tok::Str(parts))] = argument else { return None };
    parts.iter().all(|part| !matches!(part, StrPart::Term(_))).then_some(text)
}
