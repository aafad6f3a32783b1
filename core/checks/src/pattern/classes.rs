//! The named classes of RE2 and ECMA-262, and how a character is written so that every engine reads it alike.

pub(super) type Ranges = &'static [(u32, u32)];

pub(super) const LAST: u32 = char::MAX as u32;
pub(super) const DIGIT: Ranges = &[(0x30, 0x39)];
pub(super) const WORD: Ranges = &[(0x30, 0x39), (0x41, 0x5a), (0x5f, 0x5f), (0x61, 0x7a)];
pub(super) const RE2_SPACE: Ranges = &[(0x9, 0xa), (0xc, 0xd), (0x20, 0x20)];
pub(super) const ECMA_SPACE: Ranges = &[
    (0x9, 0xd),
    (0x20, 0x20),
    (0xa0, 0xa0),
    (0x1680, 0x1680),
    (0x2000, 0x200a),
    (0x2028, 0x2029),
    (0x202f, 0x202f),
    (0x205f, 0x205f),
    (0x3000, 0x3000),
    (0xfeff, 0xfeff),
];
pub(super) const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
    "space", "upper", "word", "xdigit",
];

pub(super) fn code(digits: &str, radix: u32) -> Result<u32, String> {
    let code = u32::from_str_radix(digits, radix)
        .ok()
        .filter(|code| *code <= LAST && !digits.starts_with('+'));
    code.ok_or_else(|| "an escape does not give the code of a character".into())
}

pub(super) fn literal(code: u32) -> String {
    let plain = char::from_u32(code).filter(char::is_ascii_alphanumeric);
    plain.map_or_else(|| format!(r"\u{{{code:x}}}"), String::from)
}

/// Members of a class. No text holds a surrogate, so a range stops short of them.
pub(super) fn range(low: u32, high: u32) -> String {
    let surrogates = 0xd800..0xe000;
    let low = if surrogates.contains(&low) {
        surrogates.end
    } else {
        low
    };
    let high = if surrogates.contains(&high) {
        surrogates.start - 1
    } else {
        high
    };
    match low.cmp(&high) {
        std::cmp::Ordering::Less => format!("{}-{}", literal(low), literal(high)),
        std::cmp::Ordering::Equal => literal(low),
        std::cmp::Ordering::Greater => String::new(),
    }
}
