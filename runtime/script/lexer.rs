//! Splits Lua into tokens, for messages and checks that look at how something was written.

/// Each of these is one token. Some belong to other languages, so that a hint can name them.
const TWO_CHARACTER_SYMBOLS: [&str; 15] = [
    "==", "~=", "<=", ">=", "..", "::", "<<", ">>", "&&", "||", "!=", "++", "//", "/*", "->",
];

/// A word, a number, a whole string or a symbol.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// The token as it is written.
    pub text: &'a str,
    /// The offset at which the token begins, in bytes.
    pub start: usize,
}

impl<'a> Token<'a> {
    /// Returns whether the token is a name or a keyword.
    pub fn is_word(&self) -> bool {
        self.text
            .starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    }

    /// Returns the text between the quotes, if the token is a quoted string without escapes.
    pub fn plain_string(&self) -> Option<&'a str> {
        let inside = self
            .text
            .strip_prefix(['"', '\''])?
            .strip_suffix(['"', '\''])?;
        (!inside.contains('\\')).then_some(inside)
    }

    /// Returns whether the token would begin the arguments of a call if it followed a name.
    pub fn opens_arguments(&self) -> bool {
        self.text.starts_with(['(', '{', '"', '\'']) || self.text.starts_with("[[")
    }
}

/// Returns the tokens of `text`, without its comments. A string or a comment that is not closed
/// runs to the end of the text.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = skip_spaces_and_comments(rest);
        let start = text.len() - rest.len();
        let (token, after) = rest.split_at(token_length(rest)?);
        rest = after;
        Some(Token { text: token, start })
    })
}

fn skip_spaces_and_comments(text: &str) -> &str {
    let mut rest = text.trim_start();
    while let Some(comment) = rest.strip_prefix("--") {
        let length = match long_bracket_length(comment) {
            Some(length) => length,
            None => comment.find('\n').unwrap_or(comment.len()),
        };
        rest = comment[length..].trim_start();
    }
    rest
}

/// Splits the arguments of a call, or the fields of a table, at their commas. `tokens` begins after
/// the opening bracket.
pub fn items<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let mut items = Vec::new();
    let mut item_start = 0;
    let mut open_brackets = 0_usize;
    let mut open_blocks = 0_usize;
    for (index, token) in tokens.iter().enumerate() {
        match token.text {
            "(" | "{" | "[" => open_brackets += 1,
            ")" | "}" | "]" if open_brackets > 0 => open_brackets -= 1,
            ")" | "}" | "]" => {
                if item_start < index {
                    items.push(&tokens[item_start..index]);
                }
                break;
            }
            "function" => open_blocks += 1,
            // Outside a function, an `if` is an expression, and has no `end`.
            "if" | "do" | "repeat" if open_blocks > 0 => open_blocks += 1,
            "end" | "until" => open_blocks = open_blocks.saturating_sub(1),
            "," if open_brackets == 0 && open_blocks == 0 => {
                items.push(&tokens[item_start..index]);
                item_start = index + 1;
            }
            _ => {}
        }
    }
    items
}

/// Returns the names that are declared anywhere as locals, parameters or loop variables.
pub fn local_names<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let mut names = Vec::new();
    let mut is_in_name_list = false;
    let mut awaits_parameters = false;
    for [previous, token] in tokens.array_windows() {
        match previous.text {
            "local" | "for" => is_in_name_list = true,
            "function" => awaits_parameters = true,
            "(" if awaits_parameters => {
                awaits_parameters = false;
                is_in_name_list = true;
            }
            // A list of names goes on for as long as every other token is a comma.
            "," => {}
            _ if token.text == "," => {}
            _ => is_in_name_list = false,
        }
        if is_in_name_list && token.is_word() {
            names.push(token.text);
        }
    }
    names
}

/// Returns the length in bytes of the token at the start of `text`, or `None` if `text` is empty.
fn token_length(text: &str) -> Option<usize> {
    let first = text.chars().next()?;
    let length = if matches!(first, '"' | '\'' | '`') {
        quoted_string_length(text, first)
    } else if is_word_character(first) {
        text.find(|character| !is_word_character(character))
            .unwrap_or(text.len())
    } else if TWO_CHARACTER_SYMBOLS
        .iter()
        .any(|symbol| text.starts_with(symbol))
    {
        2
    } else {
        long_bracket_length(text).unwrap_or(first.len_utf8())
    };
    Some(length)
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Returns the length in bytes of the string at the start of `text`, with its quotes.
fn quoted_string_length(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    for (offset, character) in text.char_indices().skip(1) {
        if character == quote && !is_escaped {
            return offset + 1;
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    text.len()
}

/// Returns the length in bytes of the `[[ ]]` or `[==[ ]==]` at the start of `text`, if any.
fn long_bracket_length(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('[')?;
    let level = inside.len() - inside.trim_start_matches('=').len();
    if !inside[level..].starts_with('[') {
        return None;
    }
    let closing = format!("]{}]", "=".repeat(level));
    match text.find(&closing) {
        Some(offset) => Some(offset + closing.len()),
        None => Some(text.len()),
    }
}
