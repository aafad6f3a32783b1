//! Takes a model's reply apart, and sets its reasoning aside.
//!
//! Each family of models marks reasoning its own way: `<think>`, `[THINK]`, `◁think▷`,
//! `<|begin_of_thought|>`. So a marker is known by its shape and a word in its name, not by a list of models.

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;

/// A reply with more objects and markers than this, outside its reasoning, is not read.
const MOST_PIECES: usize = 1000;
const MARKER_BYTES: usize = 40;
const BRACKETS: [(char, char); 3] = [('<', '>'), ('[', ']'), ('◁', '▷')];
const REASONING_WORDS: [&str; 9] = [
    "think",
    "thought",
    "reason",
    "analy",
    "reflect",
    "scratch",
    "draft",
    "monologue",
    "channel",
];
const ANSWER_WORDS: [&str; 9] = [
    "answer", "response", "solution", "output", "result", "verdict", "final", "json", "box",
];

pub enum Piece<'a> {
    Prose(&'a str),
    Object(Object),
    /// It starts as a JSON object, and is not one.
    BrokenObject,
    Reasoning,
    /// A tag around the answer, such as `<answer>`.
    AnswerMark,
}

impl Piece<'_> {
    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Prose(prose) if prose.trim().is_empty())
    }
}

pub struct Object {
    /// With their duplicates, which a map would merge.
    pub members: Vec<(String, Value)>,
}

struct Marker<'a> {
    text: &'a str,
    /// In lower case, without the words and signs that say whether it opens or closes.
    name: String,
    closes: bool,
}

impl<'a> Marker<'a> {
    fn at_start_of(text: &'a str) -> Option<Self> {
        let (open, close) = BRACKETS
            .into_iter()
            .find(|(open, _)| text.starts_with(*open))?;
        let (inside, _) =
            text[open.len_utf8()..text.floor_char_boundary(MARKER_BYTES)].split_once(close)?;
        let lowered = inside
            .split_once('=')
            .map_or(inside, |(tag, _)| tag.split(' ').next().unwrap_or(tag));
        let lowered = lowered.to_ascii_lowercase();
        let words = || {
            lowered
                .split(['/', '|', '_', ' ', ':', '-'])
                .filter(|word| !word.is_empty())
        };
        let is_name = words().all(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()));
        let closes = lowered.trim_start_matches('|').starts_with('/')
            || words().any(|word| word == "end")
            || (lowered.ends_with('|') && !lowered.starts_with('|'));
        let name = words()
            .filter(|word| !matches!(*word, "begin" | "start" | "end" | "of"))
            .collect();
        let text = &text[..open.len_utf8() + inside.len() + close.len_utf8()];
        (is_name && words().next().is_some()).then_some(Self { text, name, closes })
    }

    fn is_named(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.name.contains(word))
    }

    /// The text after the marker that closes this one. A bare `<|end|>` closes any.
    fn skip_block(&self, text: &'a str) -> Option<&'a str> {
        text.match_indices(BRACKETS.map(|(open, _)| open))
            .find_map(|(at, _)| {
                let end = Self::at_start_of(&text[at..])?;
                let is_mine = end.name == self.name || end.text == "<|end|>";
                (end.closes && is_mine).then(|| &text[at + end.text.len()..])
            })
    }
}

/// The pieces of `reply`, or why it has no answer to read. `shown` is what the model was asked to judge: a
/// marker that stands there may be a quotation, put in the work to hide the model's own verdict.
pub fn pieces<'a>(reply: &'a str, shown: &str) -> Result<Vec<Piece<'a>>, &'static str> {
    let (mut pieces, mut rest, mut attempts) = (Vec::new(), reply, 0);
    while let Some(at) = rest.find(['{', '<', '[', '◁']) {
        pieces.push(Piece::Prose(&rest[..at]));
        rest = &rest[at..];
        let marker = Marker::at_start_of(rest);
        attempts += usize::from(rest.starts_with('{') || marker.is_some());
        if attempts > MOST_PIECES {
            return Err("is too tangled to read");
        }
        let (piece, length) = match marker {
            Some(marker) => read_marker(&marker, rest, shown, &mut pieces)?,
            None if rest.starts_with('{') => read_object(rest),
            None => (
                Piece::Prose(&rest[..rest.ceil_char_boundary(1)]),
                rest.ceil_char_boundary(1),
            ),
        };
        pieces.push(piece);
        rest = &rest[length..];
    }
    pieces.push(Piece::Prose(rest));
    pieces.retain(|piece| !matches!(piece, Piece::Prose("")));
    Ok(pieces)
}

/// What the marker at the start of `text` stands for, and how much of the text that takes.
fn read_marker<'a>(
    marker: &Marker<'a>,
    text: &'a str,
    shown: &str,
    earlier: &mut Vec<Piece<'a>>,
) -> Result<(Piece<'a>, usize), &'static str> {
    let opens_reply = !marker.closes && earlier.iter().all(Piece::is_blank);
    let is_reasoning = marker.is_named(&REASONING_WORDS);
    let length = marker.text.len();
    // The harmony format marks the channel of the answer as it does that of the reasoning.
    if (!is_reasoning && marker.is_named(&ANSWER_WORDS)) || text.starts_with("<|channel|>final") {
        return Ok((Piece::AnswerMark, length));
    }
    if !opens_reply && (!is_reasoning || shown.contains(marker.text)) {
        return Ok((Piece::Prose(marker.text), length));
    }
    if marker.closes {
        // Many servers leave out the opening marker, which was part of the prompt.
        earlier.clear();
        return Ok((Piece::Reasoning, length));
    }
    let after = marker
        .skip_block(&text[length..])
        .ok_or("ends inside its reasoning")?;
    Ok((Piece::Reasoning, text.len() - after.len()))
}

fn read_object(text: &str) -> (Piece<'_>, usize) {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Members>();
    match values.next() {
        Some(Ok(Members(members))) => {
            let length = values.byte_offset();
            (Piece::Object(Object { members }), length)
        }
        _ if text[1..].trim_start().starts_with(['"', '\'']) => (Piece::BrokenObject, 1),
        _ => (Piece::Prose("{"), 1),
    }
}

struct Members(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Members {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
