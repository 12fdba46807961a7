//! A compiled jq expression.

use jaq_core::data::JustLut;
use jaq_core::load::parse::Def;
use jaq_core::load::{self, Arena, File, Loader};
use jaq_core::native::Fun;
use jaq_core::{Compiler, Ctx, Exn, Filter, ValT, Vars};
use jaq_json::{Num, Val};
use rillgate_sdk::{Context, Error, Result};

use crate::mistake::Mistake;
use crate::{conversions, patterns};

pub(crate) type Data = JustLut<Val>;

/// These need an operating system, and would make results differ between runs.
const WITHHELD: [&str; 4] = ["now", "env", "localtime", "strflocaltime"];

/// Functions of jq that jaq lacks, and `join`, as jaq's writes a null as "null".
const ADDED: &str = r#"
    def IN(set): any(. == set; .);
    def IN(values; set): any(values == set; .);
    def join($separator):
        [.[] | if . == null then "" else tostring end] | .[:-1][] += $separator | add // "";
"#;

/// An error may quote a whole record.
const SHOWN_CHARS: usize = 300;

pub(crate) struct Expression {
    program: Filter<Data>,
    /// The path of the setting that it came from.
    setting: String,
}

impl Expression {
    pub(crate) fn compile(code: &str, setting: &[&str]) -> Result<Self> {
        let program = compile(code).and_then(|program| check_patterns(code).map(|()| program));
        let program = program.map_err(|mistake| mistake.within(code).at_setting(setting))?;
        Ok(Self { program, setting: setting.join(".") })
    }

    /// Its results for the record at hand.
    pub(crate) fn run(&self, cx: &Context, record: Val) -> impl Iterator<Item = Result<Val>> {
        let time = cx.time_if_any().map_or(Val::Null, |time| Val::Num(Num::from_integral(time)));
        run(&self.program, time, record).map(|result| {
            result.map_err(|why| Error::new(format!("`{}` failed: {why}", self.setting)))
        })
    }

    /// Whether any result is neither `false` nor `null`.
    pub(crate) fn holds(&self, cx: &Context, record: Val) -> Result<bool> {
        for result in self.run(cx, record) {
            if result?.as_bool() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn definitions() -> impl Iterator<Item = Def<&'static str>> {
    let added = load::parse(ADDED, |parser| parser.defs()).into_iter().flatten();
    // `totype` is the helper of jaq's conversions.
    let is_replaced = |name| name == "totype" || conversions::NAMES.contains(&name);
    let all = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs());
    all.filter(move |definition| !is_replaced(definition.name)).chain(added)
}

fn natives() -> impl Iterator<Item = Fun<Data>> {
    let all = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
    all.filter(|(name, ..)| !WITHHELD.contains(name) && !conversions::NAMES.contains(name))
        .chain(conversions::natives())
}

/// Each function's name and number of arguments.
fn signatures() -> Vec<(&'static str, usize)> {
    let defined = definitions().map(|definition| (definition.name, definition.args.len()));
    defined.chain(natives().map(|(name, arguments, _)| (name, arguments.len()))).collect()
}

fn compile(code: &str) -> Result<Filter<Data>, Mistake> {
    let arena = Arena::default();
    let modules = Loader::new(definitions())
        .load(&arena, File { code, path: () })
        .map_err(|errors| Mistake::of_syntax(code, errors))?;
    load::import(&modules, |_| Err(String::new()))
        .map_err(|errors| Mistake::of_syntax(code, errors))?;
    Compiler::default()
        .with_funs(natives())
        .with_global_vars(["$time"])
        .compile(modules)
        .map_err(|errors| Mistake::of_name(code, errors, &signatures()))
}

/// jaq compiles a regular expression only when it uses it, so each literal one is tried here.
fn check_patterns(code: &str) -> Result<(), Mistake> {
    for pattern in patterns::literals(code) {
        let trial = compile(&format!("\"\" | test({})", pattern.arguments))?;
        if let Some(Err(why)) = run(&trial, Val::Null, Val::Null).next() {
            return Err(Mistake::new(code, pattern.place, why));
        }
    }
    Ok(())
}

fn run(program: &Filter<Data>, time: Val, input: Val) -> impl Iterator<Item = Result<Val, String>> {
    let context = Ctx::<Data>::new(&program.lut, Vars::new([time]));
    program.id.run((context, input)).map(|result| result.map_err(describe))
}

#[cold]
fn describe(exception: Exn<Val>) -> String {
    let text = match exception.get_err().map(jaq_json::Error::into_val) {
        Ok(Val::TStr(text)) => String::from_utf8_lossy(&text).into_owned(),
        Ok(value) => value.to_string(),
        Err(_) => "it called `halt`".to_owned(),
    };
    match text.char_indices().nth(SHOWN_CHARS) {
        Some((cut, _)) => format!("{}...", &text[..cut]),
        None => text,
    }
}
