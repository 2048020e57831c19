//! Splits Lua into tokens, for messages and checks that look at how something was written.

/// The symbols of two characters that must not be read as two symbols.
const PAIRS: [&str; 15] = [
    "==", "~=", "<=", ">=", "..", "::", "<<", ">>", "&&", "||", "!=", "++", "//", "/*", "->",
];

/// A word, a number, a whole string or a symbol.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// The token as it is written.
    pub text: &'a str,
    /// Where it begins, in bytes.
    pub start: usize,
}

impl<'a> Token<'a> {
    /// Whether it is a name or a keyword.
    pub fn is_word(&self) -> bool {
        self.text
            .starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    }

    /// The text of a string in quotes, unless it has escapes.
    pub fn plain_string(&self) -> Option<&'a str> {
        let inside = self
            .text
            .strip_prefix(['"', '\''])?
            .strip_suffix(['"', '\''])?;
        (!inside.contains('\\')).then_some(inside)
    }

    /// Whether it begins the arguments of a call, where it follows a name.
    pub fn opens_arguments(&self) -> bool {
        self.text.starts_with(['(', '{', '"', '\'']) || self.text.starts_with("[[")
    }
}

/// The tokens of `text`, without its comments. A string or a comment that is not closed ends with
/// the text.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        while let Some(comment) = rest.strip_prefix("--") {
            let length = long_bracket(comment)
                .or(comment.find('\n'))
                .unwrap_or(comment.len());
            rest = comment[length..].trim_start();
        }
        let start = text.len() - rest.len();
        let (token, after) = rest.split_at(token_length(rest)?);
        rest = after;
        Some(Token { text: token, start })
    })
}

/// The items of a call or of a table. `tokens` begins after the opening bracket.
pub fn items<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let mut items = Vec::new();
    let mut start = 0;
    let mut brackets = 0_usize;
    let mut blocks = 0_usize;
    for (at, token) in tokens.iter().enumerate() {
        match token.text {
            "(" | "{" | "[" => brackets += 1,
            ")" | "}" | "]" if brackets > 0 => brackets -= 1,
            ")" | "}" | "]" => {
                if start < at {
                    items.push(&tokens[start..at]);
                }
                break;
            }
            "function" => blocks += 1,
            // Outside a function, an `if` is an expression, and has no `end`.
            "if" | "do" | "repeat" if blocks > 0 => blocks += 1,
            "end" | "until" => blocks = blocks.saturating_sub(1),
            "," if brackets == 0 && blocks == 0 => {
                items.push(&tokens[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    items
}

/// The names that are declared anywhere as locals, parameters or loop variables.
pub fn local_names<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let mut names = Vec::new();
    let mut is_in_list = false;
    let mut awaits_parameters = false;
    for pair in tokens.windows(2) {
        let [before, token] = [pair[0], pair[1]];
        match before.text {
            "local" | "for" => is_in_list = true,
            "function" => awaits_parameters = true,
            "(" if awaits_parameters => {
                awaits_parameters = false;
                is_in_list = true;
            }
            "," => {}
            _ => is_in_list &= token.text == ",",
        }
        if is_in_list && token.is_word() {
            names.push(token.text);
        }
    }
    names
}

fn token_length(text: &str) -> Option<usize> {
    let is_in_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let first = text.chars().next()?;
    Some(match first {
        '"' | '\'' | '`' => short_string(text, first),
        _ if is_in_word(first) => text
            .find(|character| !is_in_word(character))
            .unwrap_or(text.len()),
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
