//! Splits Lua into tokens, for messages and checks that look at how something was written.

/// The symbols of two characters that must not be read as two symbols.
const PAIRS: [&str; 15] = ["==", "~=", "<=", ">=", "..", "::", "<<", ">>", "&&", "||", "!=", "++", "//", "/*", "->"];

/// A word, a number, a whole string or a symbol.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    /// Where it begins, in bytes.
    pub start: usize,
}

impl Token<'_> {
    /// Whether it is a name or a keyword.
    pub fn is_word(&self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    }

    /// Whether it begins the arguments of a call, where it follows a name.
    pub fn opens_arguments(&self) -> bool {
        self.text.starts_with(['(', '{', '"', '\'']) || self.text.starts_with("[[")
    }
}

/// The tokens of `text`, without its comments. A string or a comment that is not closed ends with the text.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        while let Some(comment) = rest.strip_prefix("--") {
            let length = long_bracket(comment).or(comment.find('\n')).unwrap_or(comment.len());
            rest = comment[length..].trim_start();
        }
        let start = text.len() - rest.len();
        let (token, after) = rest.split_at(token_length(rest)?);
        rest = after;
        Some(Token { text: token, start })
    })
}

fn token_length(text: &str) -> Option<usize> {
    let is_in_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let first = text.chars().next()?;
    Some(match first {
        '"' | '\'' | '`' => short_string(text, first),
        _ if is_in_word(first) => text.find(|character| !is_in_word(character)).unwrap_or(text.len()),
        _ if PAIRS.iter().any(|pair| text.starts_with(pair)) => 2,
        _ => long_bracket(text).unwrap_or(first.len_utf8()),
    })
}

/// The length of the string at the start of `text`.
fn short_string(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    for (at, character) in text.char_indices().skip(1) {
        if character == quote && !is_escaped {
            return at + 1;
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    text.len()
}

/// The length of the `[[ ]]` or `[==[ ]==]` at the start of `text`, if there is one.
fn long_bracket(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('[')?;
    let level = inside.len() - inside.trim_start_matches('=').len();
    if !inside[level..].starts_with('[') {
        return None;
    }
    let close = format!("]{}]", "=".repeat(level));
    Some(text.find(&close).map_or(text.len(), |at| at + close.len()))
}
