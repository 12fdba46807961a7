//! The names of fields in settings.

use rillgate_sdk::{Error, Result};

/// Reads the name of a field. It refuses what looks like jq or SQL, which would name a field that
/// no record has. In double quotes, any name is taken as it is.
pub fn field_name(text: &str) -> Result<&str> {
    let quoted = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    // `"a" * "b"` is not one name.
    if let Some(name) = quoted.filter(|name| !name.is_empty() && !name.contains('"')) {
        return Ok(name);
    }
    let advice = if text.is_empty() {
        return Err(Error::new("the name of a field is needed, such as \"price\""));
    } else if is_expression(text) {
        "compute it in a `map` before this node".to_owned()
    } else if let Some(name) = text.strip_prefix("$.").or_else(|| text.strip_prefix('.')) {
        format!("write `{name}`, without the leading dot")
    } else if text.starts_with(['\'', '`', '"']) || is_number(text) {
        "a constant cannot stand here".to_owned()
    } else {
        return Ok(text);
    };
    Err(Error::new(format!(
        "`{text}` is not the name of a field; {advice}. If a field has this very name, put it in \
         double quotes within the text: `\"{text}\"`"
    )))
}

/// Names such as `km/h`, `dep-delay`, `Margin %`, `Age 65+` and `Total (EUR)` are none.
fn is_expression(text: &str) -> bool {
    let remark = text.find(" (").or_else(|| text.find(" [")).filter(|_| text.ends_with([')', ']']));
    let name = remark.map_or(text.trim_end_matches('+'), |start| &text[..start]);
    let lowercase = name.to_lowercase();
    name.contains(['*', '+', '|', '<', '>', '=', ',', '(', '['])
        || name.starts_with('-')
        || name.split(' ').any(|word| matches!(word, "-" | "/" | "//"))
        || lowercase.starts_with("case when ")
}

fn is_number(text: &str) -> bool {
    text.parse().is_ok_and(f64::is_finite)
}
