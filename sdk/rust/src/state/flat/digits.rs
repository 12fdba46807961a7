//! Decimal digits, eight at a time, with the first in the lowest byte of a word.
//!
//! A loop over single digits ends unpredictably, and in a guest each turn also checks the deadline.

/// The least number with more digits than a word holds.
const NINE_DIGITS: u64 = 100_000_000;

pub(super) const ONES: u64 = u64::from_le_bytes([1; 8]);
const ZEROS: u64 = ONES * b'0' as u64;

/// Appends a number.
#[inline(always)]
pub(super) fn write(number: u64, out: &mut Vec<u8>) {
    if number >= NINE_DIGITS {
        return write_long(number, out);
    }
    let digits = spread(number);
    let leading_zeros = (digits.trailing_zeros() as usize / 8).min(7);
    out.extend_from_slice(&((digits | ZEROS) >> (8 * leading_zeros)).to_le_bytes());
    out.truncate(out.len() - leading_zeros);
}

#[inline(never)]
fn write_long(number: u64, out: &mut Vec<u8>) {
    write(number / NINE_DIGITS, out);
    out.extend_from_slice(&(spread(number % NINE_DIGITS) | ZEROS).to_le_bytes());
}

/// Halves the number into lanes of four digits, then two, then one. Each product and shift is a
/// division, by 100 and by 10, of all lanes at once.
#[inline(always)]
fn spread(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = hundreds | ((fours - hundreds * 100) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((twos - tens * 10) << 8)
}

/// How many digits some text begins with, and their value.
#[inline(always)]
pub(super) fn read(text: u64) -> (usize, u64) {
    let values = text ^ ZEROS;
    // Adding 118 sets the high bit of a byte above 9.
    let others = (values | values.wrapping_add(ONES * 118)) & (ONES * 0x80);
    let count = others.trailing_zeros() / 8;
    let ones = values.unbounded_shl(64 - 8 * count);
    let twos = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    (count as usize, (fours & 0xffff) * 10_000 + (fours >> 32))
}

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_the_standard_library_in_every_lane() {
        let lanes = (0..10_000).flat_map(|lane| [lane, lane * 10_000 + 9999 - lane]);
        let powers = (0..20).flat_map(|power| [10_u64.pow(power) - 1, 10_u64.pow(power)]);
        for number in lanes.chain(powers).chain([u64::MAX]) {
            let (mut written, text) = (b"kept".to_vec(), number.to_string());
            super::write(number, &mut written);
            assert_eq!(written, format!("kept{text}").as_bytes());

            let start = &text[..text.len().min(8)];
            let word = *format!("{start}:/999999").as_bytes().first_chunk().unwrap();
            assert_eq!(
                super::read(u64::from_le_bytes(word)),
                (start.len(), start.parse().unwrap())
            );
        }
    }
}
