//! Messages quote callers' values, which can be of any size.

use std::fmt::{self, Display, Write};

const ELLIPSIS: &str = "...";

/// `text` in at most `bytes` bytes. What does not fit is never formatted.
pub(super) fn clip(text: impl Display, bytes: usize) -> String {
    let mut clipped = Clipped {
        text: String::new(),
        bytes,
    };
    if write!(clipped, "{text}").is_err() {
        clipped
            .text
            .truncate(clipped.text.floor_char_boundary(bytes - ELLIPSIS.len()));
        clipped.text.push_str(ELLIPSIS);
    }
    clipped.text
}

/// The start of `text`, in quotes.
pub(super) fn quote(text: &str) -> String {
    format!("{:?}", clip(text, 60))
}

struct Clipped {
    text: String,
    bytes: usize,
}

impl Write for Clipped {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        let fits = more.floor_char_boundary(self.bytes - self.text.len());
        self.text.push_str(&more[..fits]);
        if fits == more.len() {
            Ok(())
        } else {
            Err(fmt::Error)
        }
    }
}
