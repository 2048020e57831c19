//! Recognises syntax from other languages on a line that Luau could not parse.

use super::USE_BIT32;
use crate::lexer;
use modloom_content::Problem;

const INSTEAD_OF_GOTO: &str = "use `continue`, `break` or `return`";

/// Returns the cause of a syntax error on a line, if the line has syntax that Luau lacks.
pub(crate) fn syntax(line: &str) -> Option<Problem> {
    let tokens: Vec<&str> = lexer::tokens(line).map(|token| token.text).collect();
    // After a value, `//` is Luau's floor division.
    if tokens.first() == Some(&"//") {
        return Some(luau_lacks("`//` comments", "a comment begins with `--`"));
    }
    (0..tokens.len()).find_map(|start| foreign_syntax(&tokens[start..]))
}

/// Returns a problem if `tokens` begins with syntax that Luau lacks.
fn foreign_syntax(tokens: &[&str]) -> Option<Problem> {
    let problem = match tokens {
        ["::", _, "::", ..] => luau_lacks("`goto` and no labels", INSTEAD_OF_GOTO),
        ["<", attribute @ ("const" | "close"), ">", ..] => {
            luau_lacks(&format!("`<{attribute}>`"), "leave it out")
        }
        ["=", "~", ..] | ["~", "=", ..] => {
            luau_lacks("such operator", "write `~=` for \"is not equal\"")
        }
        [token, ..] => {
            let help = help_for_token(token)?;
            luau_lacks(&format!("`{token}`"), help)
        }
        [] => return None,
    };
    Some(problem)
}

/// Returns what to write in place of a keyword or an operator that Luau lacks.
fn help_for_token(token: &str) -> Option<&'static str> {
    let help = match token {
        "goto" => INSTEAD_OF_GOTO,
        "&" | "|" | "~" | "<<" | ">>" => USE_BIT32,
        "&&" => "use `and`",
        "||" => "use `or`",
        "!" => "use `not`",
        "!=" => "use `~=`",
        "++" => "use `+= 1`",
        "/*" => "a comment is `--[[ like this ]]`",
        _ => return None,
    };
    Some(help)
}

fn luau_lacks(feature: &str, help: &str) -> Problem {
    Problem::new(format!("Luau has no {feature}")).with_help(help)
}
