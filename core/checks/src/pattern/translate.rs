//! Rewrites an RE2 or ECMA-262 pattern in the syntax of the Rust engines.
//!
//! The three syntaxes look alike and differ in meaning: to Rust, `\<` is a word boundary and `[a&&b]` an
//! intersection. So nothing is passed through. Each construct is read by its own dialect's rules, and
//! every literal but a letter or a digit is written as `\u{..}`, which all the engines read alike.

use super::Dialect;
use super::classes::{
    DIGIT, ECMA_SPACE, LAST, POSIX_CLASSES, RE2_SPACE, Ranges, WORD, code, literal, range,
};

/// A translated pattern. Word boundaries stand in it as `\b` and `\B`, and backreferences as `\k<1>`,
/// since each engine needs them written its own way.
pub struct Translated {
    source: String,
    groups: usize,
}

impl Translated {
    pub fn for_automaton(&self) -> String {
        let source = self
            .source
            .replace(r"\b", r"(?-u:\b)")
            .replace(r"\B", r"(?-u:\B)");
        // The automaton reads bytes, and would find a place that is no word boundary inside a character.
        if self.source.contains(r"\B") {
            format!(r"\A(?s:.)*?(?:{source})")
        } else {
            source
        }
    }

    /// In ECMA-262, a reference to a group that has not matched matches the empty text.
    pub fn for_backtracking(&self) -> String {
        self.with_lookarounds(|group| format!(r"(?({group})\{group})"))
    }

    /// The pattern as ECMA-262 again, in a form that the schema validator reads rightly by itself.
    pub fn for_validator(&self) -> String {
        self.with_lookarounds(|group| format!(r"(?:\{group})"))
    }

    fn with_lookarounds(&self, backreference: fn(usize) -> String) -> String {
        let word = "[0-9A-Z_a-z]";
        let boundary = format!("(?:(?<={word})(?!{word})|(?<!{word})(?={word}))");
        let no_boundary = format!("(?:(?<={word})(?={word})|(?<!{word})(?!{word}))");
        let mut source = self
            .source
            .replace(r"\b", &boundary)
            .replace(r"\B", &no_boundary);
        if source.contains(r"\k<") {
            for group in 1..=self.groups {
                source = source.replace(&format!(r"\k<{group}>"), &backreference(group));
            }
        }
        source
    }
}

/// The error says what is wrong with the pattern.
pub fn translate(dialect: Dialect, pattern: &str) -> Result<Translated, String> {
    let mut translator = Translator {
        dialect,
        rest: pattern,
        out: String::new(),
        flags: Flags::default(),
        outer_flags: Vec::new(),
        group_names: Vec::new(),
    };
    translator.pattern()?;
    Ok(Translated {
        source: translator.out,
        groups: translator.group_names.len(),
    })
}

/// The flags that change how a pattern is read. The engines apply the others.
#[derive(Clone, Copy, Default)]
struct Flags {
    dot_matches_all: bool,
    ignores_spaces: bool,
}

/// What an escape or a member of a class stands for.
enum Member {
    Character(u32),
    /// Text that can stand between the brackets of a class.
    Set(String),
}

struct Translator<'a> {
    dialect: Dialect,
    rest: &'a str,
    out: String,
    flags: Flags,
    /// The flags to go back to as each open group closes.
    outer_flags: Vec<Flags>,
    /// One for each capturing group so far; empty if it has no name.
    group_names: Vec<&'a str>,
}

impl<'a> Translator<'a> {
    fn is_ecma(&self) -> bool {
        matches!(self.dialect, Dialect::Ecma)
    }

    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let rest = self.rest.strip_prefix(prefix);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// The text before `end`, which is passed over too.
    fn until(&mut self, end: &str) -> Result<&'a str, String> {
        let (text, rest) = self
            .rest
            .split_once(end)
            .ok_or_else(|| format!("a {end} is missing"))?;
        self.rest = rest;
        Ok(text)
    }

    fn digits(&mut self, radix: u32, most: usize) -> &'a str {
        let count = self
            .rest
            .chars()
            .take(most)
            .take_while(|digit| digit.is_digit(radix))
            .count();
        let (digits, rest) = self.rest.split_at(count);
        self.rest = rest;
        digits
    }

    fn pattern(&mut self) -> Result<(), String> {
        while let Some(character) = self.next() {
            match character {
                '#' if self.flags.ignores_spaces => {
                    self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
                }
                space if self.flags.ignores_spaces && space.is_whitespace() => {}
                '\\' => self.escape()?,
                '[' => self.class()?,
                '(' => self.open_group()?,
                ')' => {
                    self.flags = self.outer_flags.pop().ok_or("a ) closes no group")?;
                    self.out.push(')');
                }
                '*' | '+' | '?' => self.repeat(&character.to_string())?,
                '{' if let Some(counts) = self.counts(self.rest) => {
                    self.rest = &self.rest[counts.len() + 1..];
                    self.repeat(&format!("{{{counts}}}"))?;
                }
                // Python reads `{,5}` as a repeat and JavaScript as text, and schemas come from both.
                '{' if self.is_ecma() && self.rest.starts_with(',') => {
                    return Err("a repeat needs its least count, as in {0,5}".into());
                }
                '.' if self.is_ecma() && !self.flags.dot_matches_all => {
                    self.out.push_str(r"[^\u{a}\u{d}\u{2028}\u{2029}]");
                }
                '.' | '^' | '$' | '|' => self.out.push(character),
                literal => self.write(Member::Character(literal.into())),
            }
        }
        Ok(())
    }

    /// The `2,5` of a repeat whose `{` came just before `text`. Any other brace is a literal.
    fn counts(&self, text: &'a str) -> Option<&'a str> {
        let counts = &text[..text.find(|it: char| !it.is_ascii_digit() && it != ',')?];
        let is_count = |count: &str| {
            !count.is_empty()
                && !count.contains(',')
                && (self.is_ecma() || count == "0" || !count.starts_with('0'))
        };
        let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
        let is_closed = text[counts.len()..].starts_with('}');
        (is_closed && is_count(least) && (most.is_empty() || is_count(most))).then_some(counts)
    }

    fn repeat(&mut self, operator: &str) -> Result<(), String> {
        self.out.push_str(operator);
        if self.eat("?") {
            self.out.push('?');
        }
        let is_counted = self
            .rest
            .strip_prefix('{')
            .and_then(|rest| self.counts(rest))
            .is_some();
        if is_counted || self.rest.starts_with(['*', '+', '?']) {
            return Err("one repeat follows another".into());
        }
        Ok(())
    }

    fn open_group(&mut self) -> Result<(), String> {
        let outer = self.flags;
        if let Some(kind) = ["?:", "?=", "?!", "?<=", "?<!"]
            .into_iter()
            .find(|kind| self.eat(kind))
        {
            self.out.extend(["(", kind]);
        } else if self.eat("?<") || self.eat("?P<") {
            let name = self.until(">")?;
            self.group_names.push(name);
            self.out.push('(');
        } else if self.eat("?P=") {
            let name = self.until(")")?;
            return self.named_backreference(name);
        } else if !self.eat("?") {
            self.group_names.push("");
            self.out.push('(');
        } else if !self.set_flags()? {
            return Ok(());
        }
        self.outer_flags.push(outer);
        Ok(())
    }

    /// Reads the rest of `(?i)` or `(?i:`, and says whether it opens a group.
    fn set_flags(&mut self) -> Result<bool, String> {
        let (mut turned_on, mut turned_off, mut on) = (String::new(), String::new(), true);
        let end = loop {
            match self.next() {
                Some(end @ (':' | ')')) => break end,
                Some('-') if on => on = false,
                Some('x') => self.flags.ignores_spaces = on,
                Some(flag @ ('i' | 'm' | 's' | 'U')) => {
                    if flag == 's' {
                        self.flags.dot_matches_all = on;
                    }
                    let flags = if on { &mut turned_on } else { &mut turned_off };
                    flags.push(flag);
                }
                _ => return Err("a group has an unknown flag or kind".into()),
            }
        };
        let dash = if turned_off.is_empty() { "" } else { "-" };
        if end == ':' || !(turned_on.is_empty() && turned_off.is_empty()) {
            self.out
                .push_str(&format!("(?{turned_on}{dash}{turned_off}{end}"));
        }
        Ok(end == ':')
    }

    fn named_backreference(&mut self, name: &str) -> Result<(), String> {
        let group = self
            .group_names
            .iter()
            .position(|known| *known == name && !name.is_empty());
        let group = group.ok_or("a backreference names no group before it")?;
        self.out.push_str(&format!(r"\k<{}>", group + 1));
        Ok(())
    }

    /// An escape outside a class.
    fn escape(&mut self) -> Result<(), String> {
        let mut ahead = self.rest.chars();
        match (ahead.next(), ahead.next()) {
            (Some(letter @ ('b' | 'B' | 'A' | 'z' | 'Z')), _) => {
                self.next();
                // `\Z` is how Python, and so pydantic, writes the end of the text.
                self.out
                    .extend(['\\', if letter == 'Z' { 'z' } else { letter }]);
            }
            (Some('Q'), _) if !self.is_ecma() => {
                let (quoted, rest) = self.rest[1..]
                    .split_once(r"\E")
                    .unwrap_or((&self.rest[1..], ""));
                self.rest = rest;
                quoted
                    .chars()
                    .for_each(|literal| self.write(Member::Character(literal.into())));
            }
            (Some('k'), Some('<')) => {
                self.eat("k<");
                let name = self.until(">")?;
                self.named_backreference(name)?;
            }
            // To RE2, two digits are the octal code of a character.
            (Some('1'..='9'), second)
                if self.is_ecma() || !second.is_some_and(|it| it.is_digit(8)) =>
            {
                let group = self.digits(10, if self.is_ecma() { 4 } else { 1 });
                self.out.push_str(&format!(r"\k<{group}>"));
            }
            _ => {
                let member = self.escaped_member()?;
                self.write(member);
            }
        }
        Ok(())
    }

    /// An escape that means the same inside a class and outside.
    fn escaped_member(&mut self) -> Result<Member, String> {
        if self.rest.starts_with(|digit: char| digit.is_digit(8)) {
            return code(self.digits(8, 3), 8).map(Member::Character);
        }
        let letter = self.next().ok_or("it ends in a backslash")?;
        let space = if self.is_ecma() {
            ECMA_SPACE
        } else {
            RE2_SPACE
        };
        Ok(Member::Character(match letter {
            'd' | 'D' => return Ok(self.perl_class(DIGIT, letter == 'D')),
            'w' | 'W' => return Ok(self.perl_class(WORD, letter == 'W')),
            's' | 'S' => return Ok(self.perl_class(space, letter == 'S')),
            'p' | 'P' => return self.property(letter == 'P'),
            'a' if !self.is_ecma() => 0x7,
            'b' if self.is_ecma() => 0x8,
            't' => 0x9,
            'n' => 0xa,
            'v' => 0xb,
            'f' => 0xc,
            'r' => 0xd,
            'c' if self.is_ecma() => {
                let letter = self.next().filter(char::is_ascii_alphabetic);
                u32::from(letter.ok_or(r"\c needs a letter after it")?) % 32
            }
            'x' | 'u' if self.eat("{") => code(self.until("}")?, 16)?,
            'x' => self.hex_code(2)?,
            'u' => self.utf16_code()?,
            'U' => self.hex_code(8)?,
            _ if letter.is_ascii_alphanumeric() => {
                return Err(format!(r"\{letter} is not an escape"));
            }
            punctuation => punctuation.into(),
        }))
    }

    fn hex_code(&mut self, length: usize) -> Result<u32, String> {
        let digits = self.digits(16, length);
        code(if digits.len() == length { digits } else { "" }, 16)
    }

    /// JavaScript writes a character beyond U+FFFF as two escapes.
    fn utf16_code(&mut self) -> Result<u32, String> {
        let (high, after_high) = (self.hex_code(4)?, self.rest);
        if (0xd800..0xdc00).contains(&high)
            && self.eat(r"\u")
            && let Ok(low @ 0xdc00..0xe000) = self.hex_code(4)
        {
            return Ok(0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00));
        }
        self.rest = after_high;
        Ok(high)
    }

    fn perl_class(&self, ranges: Ranges, negated: bool) -> Member {
        let members: String = ranges.iter().map(|&(low, high)| range(low, high)).collect();
        if !negated {
            return Member::Set(members);
        }
        // RE2 ignores case before it negates, as a nested class does. ECMA-262 has no nested classes.
        if !self.is_ecma() {
            return Member::Set(format!("[^{members}]"));
        }
        let starts = [0]
            .into_iter()
            .chain(ranges.iter().map(|(_, high)| high + 1));
        let ends = ranges.iter().map(|(low, _)| low - 1).chain([LAST]);
        Member::Set(
            starts
                .zip(ends)
                .map(|(low, high)| range(low, high))
                .collect(),
        )
    }

    fn property(&mut self, negated: bool) -> Result<Member, String> {
        let name = if self.eat("{") {
            self.until("}")?.to_owned()
        } else {
            self.next().into_iter().collect()
        };
        let (name, negated) = name
            .strip_prefix('^')
            .map_or((&*name, negated), |name| (name, !negated));
        if !name
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "_= -".contains(letter))
        {
            return Err("a Unicode class has an unknown name".into());
        }
        Ok(Member::Set(match (name, negated) {
            ("Cs", false) => String::new(),
            ("Cs", true) => range(0, LAST),
            // RE2 leaves the unassigned characters out of this class.
            ("C", false) if !self.is_ecma() => r"\p{Cc}\p{Cf}\p{Co}".into(),
            ("C", true) if !self.is_ecma() => r"[^\p{Cc}\p{Cf}\p{Co}]".into(),
            (_, false) => format!(r"\p{{{name}}}"),
            (_, true) => format!(r"\P{{{name}}}"),
        }))
    }

    fn class(&mut self) -> Result<(), String> {
        let (negated, mut members) = (self.eat("^"), String::new());
        // To RE2 a bracket that comes first is a member. To ECMA-262 it closes an empty class.
        let mut may_close = self.is_ecma();
        while !(may_close && self.eat("]")) {
            may_close = true;
            let first = self.class_member()?;
            let is_range = self.rest.starts_with('-') && !self.rest.starts_with("-]");
            match first {
                Member::Character(low) if is_range && self.eat("-") => match self.range_end()? {
                    Member::Character(high) if low <= high => members.push_str(&range(low, high)),
                    Member::Set(set) if self.is_ecma() => {
                        members.extend([range(low, low), range(0x2d, 0x2d), set]);
                    }
                    _ => return Err("a range in a class runs backwards, or ends in a class".into()),
                },
                Member::Character(only) => members.push_str(&range(only, only)),
                Member::Set(set) => members.push_str(&set),
            }
        }
        self.write_class(&members, negated);
        Ok(())
    }

    fn class_member(&mut self) -> Result<Member, String> {
        let posix = self
            .rest
            .strip_prefix("[:")
            .and_then(|rest| rest.split_once(":]"));
        let Some((name, rest)) = posix.filter(|_| !self.is_ecma()) else {
            return self.range_end();
        };
        if !POSIX_CLASSES.contains(&name.strip_prefix('^').unwrap_or(name)) {
            return Err("a class such as [:alpha:] has an unknown name".into());
        }
        self.rest = rest;
        Ok(Member::Set(format!("[:{name}:]")))
    }

    fn range_end(&mut self) -> Result<Member, String> {
        match self.next().ok_or("a ] is missing")? {
            '\\' => self.escaped_member(),
            literal => Ok(Member::Character(literal.into())),
        }
    }

    fn write(&mut self, member: Member) {
        match member {
            Member::Character(code) if char::from_u32(code).is_some() => {
                self.out.push_str(&literal(code))
            }
            Member::Character(_) => self.write_class("", false),
            Member::Set(members) => self.write_class(&members, false),
        }
    }

    /// The engines have no empty class, so that is written as the opposite of a full one.
    fn write_class(&mut self, members: &str, negated: bool) {
        let everything = range(0, LAST);
        let (members, negated) = if members.is_empty() {
            (&*everything, !negated)
        } else {
            (members, negated)
        };
        self.out
            .extend(["[", if negated { "^" } else { "" }, members, "]"]);
    }
}
