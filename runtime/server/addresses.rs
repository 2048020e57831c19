//! Finding a visitor's address, and whether it uses TLS, when there may be proxies in between.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use ipnet::IpNet;

/// The header to which each proxy appends the address of its own peer.
const FORWARDED_FOR: &str = "x-forwarded-for";
/// The number of bits at the end of an IPv6 address that a visitor can choose freely.
const IPV6_HOST_BITS: u32 = 64;

/// The proxies whose forwarding headers are trusted: those in the config, and any on this machine.
#[derive(Clone, Default)]
pub(crate) struct Proxies(pub Arc<[IpNet]>);

impl Proxies {
    /// Returns whether the address belongs to a trusted proxy.
    pub fn is_trusted(&self, address: IpAddr) -> bool {
        address.is_loopback() || self.0.iter().any(|network| network.contains(&address))
    }

    /// Returns the visitor's address if trusted proxies have forwarded the request.
    pub fn visitor_behind(&self, peer: IpAddr, headers: &HeaderMap) -> Option<IpAddr> {
        forwarded_address(peer, headers, |hop| self.is_trusted(hop))
    }

    /// Returns whether a request has crossed a public network without TLS, so that a token in it
    /// could be read on the way.
    pub fn is_unencrypted_public(&self, peer: IpAddr, headers: &HeaderMap) -> bool {
        // A private peer is allowed in any case, so it gains nothing by forging the headers.
        let is_trusted = |hop: IpAddr| self.is_trusted(hop) || !is_public(hop);
        if !is_trusted(peer) {
            return true;
        }
        // The first scheme comes from the proxy that the visitor has connected to.
        let first_scheme = header_items(headers, "x-forwarded-proto").next();
        if first_scheme.is_some_and(|scheme| scheme.eq_ignore_ascii_case("https")) {
            return false;
        }
        if let Some(visitor) = forwarded_address(peer, headers, is_trusted) {
            return is_public(visitor);
        }
        if headers.contains_key(FORWARDED_FOR) {
            // The header cannot be read, so the visitor may be anywhere.
            return true;
        }
        // Docker's port forwarding hides the visitor, but the `Host` header still has the address
        // that the visitor has called.
        !peer.is_loopback() && host_address(headers).is_some_and(is_public)
    }
}

/// Lists the items of a header that may be repeated, and whose values are separated by commas.
fn header_items<'a>(
    headers: &'a HeaderMap,
    name: &str,
) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
    headers
        .get_all(name)
        .into_iter()
        .flat_map(|value| value.to_str().unwrap_or_default().split(','))
        .map(str::trim)
}

/// Returns the earliest address in `X-Forwarded-For` that a chain of trusted proxies has written.
/// The header is read from its end, since the visitor can forge the entries at its start.
fn forwarded_address(
    peer: IpAddr,
    headers: &HeaderMap,
    is_trusted: impl Fn(IpAddr) -> bool,
) -> Option<IpAddr> {
    let mut visitor = None;
    for entry in header_items(headers, FORWARDED_FOR).rev() {
        let written_by = visitor.unwrap_or(peer);
        if !is_trusted(written_by) {
            break;
        }
        let Some(address) = parse_with_optional_port(entry) else {
            break;
        };
        visitor = Some(address.to_canonical());
    }
    visitor
}

fn parse_with_optional_port(text: &str) -> Option<IpAddr> {
    if let Ok(address) = text.parse() {
        return Some(address);
    }
    let with_port: SocketAddr = text.parse().ok()?;
    Some(with_port.ip())
}

/// Returns the name or address in the `Host` header, in lower case and without the port.
pub(crate) fn host_name(headers: &HeaderMap) -> Option<String> {
    let text = headers.get(header::HOST)?.to_str().ok()?;
    let authority: Authority = text.parse().ok()?;
    Some(authority.host().to_lowercase())
}

/// Returns the address in the `Host` header, or `None` if the header has a name.
pub(crate) fn host_address(headers: &HeaderMap) -> Option<IpAddr> {
    // An IPv6 address is written in brackets.
    host_name(headers)?.trim_matches(['[', ']']).parse().ok()
}

/// Returns whether a request has come through a proxy.
pub(crate) fn is_forwarded(headers: &HeaderMap) -> bool {
    [FORWARDED_FOR, "forwarded", "x-real-ip"]
        .iter()
        .any(|name| headers.contains_key(*name))
}

/// Returns whether an address is outside this machine and outside private networks.
pub(crate) fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            // Carriers and overlay networks use 100.64.0.0/10.
            let is_shared_space = matches!(address.octets(), [100, 64..128, ..]);
            !(address.is_loopback()
                || address.is_private()
                || address.is_link_local()
                || is_shared_space)
        }
        IpAddr::V6(address) => {
            !(address.is_loopback() || address.is_unique_local() || address.is_unicast_link_local())
        }
    }
}

/// Returns the address under which a visitor is counted. With IPv6 that is its whole /64 network.
pub(crate) fn network_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) if !address.is_loopback() => {
            let network_mask = u128::MAX << IPV6_HOST_BITS;
            Ipv6Addr::from_bits(address.to_bits() & network_mask).into()
        }
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(lines: &[(&'static str, &str)]) -> HeaderMap {
        lines
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect()
    }

    fn proxies() -> Proxies {
        Proxies(
            [
                "10.1.0.0/16".parse().unwrap(),
                "198.51.100.1/32".parse().unwrap(),
            ]
            .into(),
        )
    }

    #[test]
    fn only_trusted_proxies_can_name_a_visitor() {
        for (peer, forwarded, visitor) in [
            ("127.0.0.1", "192.0.2.9, 203.0.113.5", Some("203.0.113.5")),
            (
                "10.1.2.3",
                "192.0.2.9, 203.0.113.5:4711, 198.51.100.1",
                Some("203.0.113.5"),
            ),
            ("10.1.2.3", "unknown", None),
            ("10.2.0.1", "203.0.113.5", None),
            ("203.0.113.5", "127.0.0.1", None),
        ] {
            let found = proxies().visitor_behind(
                peer.parse().unwrap(),
                &headers(&[("x-forwarded-for", forwarded)]),
            );
            assert_eq!(
                found,
                visitor.map(|address| address.parse().unwrap()),
                "{peer} for {forwarded}"
            );
        }
    }

    #[test]
    fn a_request_from_a_public_address_is_in_the_open_unless_a_proxy_has_taken_it_over_tls() {
        let public = ("x-forwarded-for", "203.0.113.5");
        let tls = ("x-forwarded-proto", "https");
        for (peer, lines, is_open) in [
            ("127.0.0.1", &[][..], false),
            ("192.168.1.5", &[("host", "box:4650")], false),
            ("fd00::1", &[], false),
            ("203.0.113.5", &[], true),
            (
                "203.0.113.5",
                &[tls, ("x-forwarded-for", "127.0.0.1")],
                true,
            ),
            ("2001:db8::1", &[], true),
            ("127.0.0.1", &[public], true),
            ("127.0.0.1", &[public, tls], false),
            ("127.0.0.1", &[("x-forwarded-for", "unknown")], true),
            ("172.17.0.1", &[public], true),
            ("172.17.0.1", &[("host", "203.0.113.9:4650")], true),
            ("198.51.100.1", &[public, tls], false),
        ] {
            assert_eq!(
                proxies().is_unencrypted_public(peer.parse().unwrap(), &headers(lines)),
                is_open,
                "{peer} {lines:?}"
            );
        }
    }
}
