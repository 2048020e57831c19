//! Access control: tokens, players' keys, and the checks on a request's host and origin.

use std::io;

use axum::http::{HeaderMap, HeaderName, header};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::addresses::{host_address, host_name};

const TOKEN_BYTES: usize = 16;
/// How many bytes of the secret's hash make up a player's key.
const KEY_BYTES: usize = 16;

/// A secret that gives the rights of a designer or an operator.
pub(crate) struct Token(pub String);

impl Token {
    pub fn random() -> io::Result<Self> {
        let mut token = [0; TOKEN_BYTES];
        getrandom::fill(&mut token).map_err(|cause| io::Error::other(cause.to_string()))?;
        Ok(Self(hex(&token)))
    }

    /// Compares in constant time, so that the timing tells nothing about the token.
    pub fn matches(&self, offered: &str) -> bool {
        Sha256::digest(offered)
            .ct_eq(&Sha256::digest(&self.0))
            .into()
    }
}

/// The names by which a server may be reached.
pub(crate) enum Hosts {
    Any,
    /// Only these names, `localhost` and plain addresses are allowed.
    Only(Vec<String>),
}

impl Hosts {
    /// Refuses a request that another web page makes, directly or by pointing its own name at our
    /// address.
    pub fn check(&self, headers: &HeaderMap) -> Result<(), &'static str> {
        if !self.allows_host(headers) {
            return Err(
                "this server does not answer to that host name; start it with --allow-host NAME",
            );
        }
        if !is_same_origin(headers) {
            return Err("other web pages may not use this server");
        }
        Ok(())
    }

    fn allows_host(&self, headers: &HeaderMap) -> bool {
        let allowed_names = match self {
            Self::Any => return true,
            Self::Only(names) => names,
        };
        if host_address(headers).is_some() {
            return true;
        }
        let name = host_name(headers).unwrap_or_default();
        name == "localhost"
            || allowed_names
                .iter()
                .any(|allowed| allowed.eq_ignore_ascii_case(&name))
    }
}

/// Returns whether the `Origin` header is missing, or has the same host and port as `Host`.
fn is_same_origin(headers: &HeaderMap) -> bool {
    let Some(origin) = header_text(headers, header::ORIGIN) else {
        return true;
    };
    let host = header_text(headers, header::HOST).unwrap_or_default();
    let origin_host = origin
        .strip_prefix("http://")
        .or(origin.strip_prefix("https://"));
    origin_host.is_some_and(|origin_host| origin_host.eq_ignore_ascii_case(host))
}

/// Returns the value of a header. A value that is not visible ASCII counts as empty.
fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let value = headers.get(name)?;
    Some(value.to_str().unwrap_or_default())
}

/// Derives a player's key from its secret. Scripts may show the key, since it is a one-way hash.
pub(crate) fn player_key(secret: &str) -> String {
    hex(&Sha256::digest(secret)[..KEY_BYTES])
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
