//! Who may reach the server, and who has powers on it.

use std::io;
use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// A secret that grants powers.
pub(crate) struct Token(pub String);

impl Token {
    pub fn random() -> io::Result<Self> {
        let mut token = [0; 16];
        getrandom::fill(&mut token).map_err(|cause| io::Error::other(cause.to_string()))?;
        Ok(Self(hex(&token)))
    }

    pub fn is(&self, offered: &str) -> bool {
        Sha256::digest(offered)
            .ct_eq(&Sha256::digest(&self.0))
            .into()
    }
}

/// The names by which a server may be reached.
pub(crate) enum Hosts {
    Any,
    /// These, `localhost`, and plain addresses.
    Only(Vec<String>),
}

impl Hosts {
    /// Refuses a request that another web page makes, directly or by pointing its own name at our
    /// address.
    pub fn admit(&self, headers: &HeaderMap) -> Result<(), &'static str> {
        let text = |name| {
            headers
                .get(name)
                .map(|value| value.to_str().unwrap_or_default())
        };
        let host = text(header::HOST).unwrap_or_default();
        let name = host
            .parse::<Authority>()
            .map(|authority| authority.host().to_lowercase())
            .unwrap_or_default();
        let is_address = name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        if let Self::Only(hosts) = self
            && !(is_address
                || name == "localhost"
                || hosts
                    .iter()
                    .any(|allowed| allowed.eq_ignore_ascii_case(&name)))
        {
            return Err(
                "this server does not answer to that host name; start it with --allow-host NAME",
            );
        }
        let is_ours = |origin: &str| {
            origin
                .strip_prefix("http://")
                .or(origin.strip_prefix("https://"))
                .is_some_and(|own| own.eq_ignore_ascii_case(host))
        };
        if text(header::ORIGIN).is_none_or(is_ours) {
            Ok(())
        } else {
            Err("other web pages may not use this server")
        }
    }
}

/// A player's key. Scripts may show it, and it does not give away the secret that earns it.
pub(crate) fn key_of(secret: &str) -> String {
    hex(&Sha256::digest(secret)[..16])
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
