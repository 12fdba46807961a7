//! Decimal numbers, read without a detour through floating point.

/// A number as a whole count of some decimal unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Scaled {
    /// Rounded half away from zero.
    pub(super) units: i128,
    pub(super) is_exact: bool,
}

/// Reads a number such as `-12.5e3` in units of 10^-`scale`. None if it is no number or too large.
pub(super) fn scaled(text: &str, scale: u8) -> Option<Scaled> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?),
        None => (unsigned, 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    // How many more digits stand before the point of the result.
    let mut ahead = whole.len() as i64 + i64::from(exponent) + i64::from(scale);
    let (mut units, mut rounds_up, mut is_exact) = (0_i128, false, true);
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = digit.to_digit(10)?;
        if ahead > 0 {
            units = units.checked_mul(10)?.checked_add(digit.into())?;
        } else {
            rounds_up |= ahead == 0 && digit >= 5;
            is_exact &= digit == 0;
        }
        ahead -= 1;
    }
    if ahead > 0 && units != 0 {
        units = units.checked_mul(10_i128.checked_pow(ahead.try_into().ok()?)?)?;
    }
    units = units.checked_add(rounds_up.into())?;
    Some(Scaled { units: if text.starts_with('-') { -units } else { units }, is_exact })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_scaled_and_rounded_as_sql_does() {
        for (text, units, is_exact) in [
            ("12", 1200, true),
            ("+012.340", 1234, true),
            ("-0.005", -1, false),
            ("0.00499", 0, false),
            ("0.30000000000000004", 30, false),
            ("1.5e3", 150_000, true),
            ("15E-3", 2, false),
            ("9e-999999", 0, false),
            ("0e999999", 0, true),
        ] {
            assert_eq!(scaled(text, 2), Some(Scaled { units, is_exact }), "{text}");
        }
        for text in ["", "-", ".", "e5", "1e", "1,5", "1.2.3", "--1", "1e37", "NaN", "١"] {
            assert_eq!(scaled(text, 2), None, "{text}");
        }
    }
}
