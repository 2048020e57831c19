//! Who a visitor is, and how it has come, when proxies may stand between.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use ipnet::IpNet;

/// The proxies whose word on a visitor counts: those of the config, and any on this machine.
#[derive(Clone, Default)]
pub(crate) struct Proxies(pub Arc<[IpNet]>);

impl Proxies {
    pub fn include(&self, address: IpAddr) -> bool {
        address.is_loopback() || self.0.iter().any(|network| network.contains(&address))
    }

    /// The visitor for whom trusted proxies speak, if they do.
    pub fn visitor_behind(&self, peer: IpAddr, headers: &HeaderMap) -> Option<IpAddr> {
        walk_back(peer, headers, |hop| self.include(hop))
    }

    /// Whether a request has crossed a public network without TLS, so that a token in it could be
    /// read on the way.
    pub fn is_in_the_open(&self, peer: IpAddr, headers: &HeaderMap) -> bool {
        // A private peer is allowed in any case, so it gains nothing by being believed.
        let is_believed = |hop: IpAddr| self.include(hop) || !is_public(hop);
        if !is_believed(peer) {
            return true;
        }
        // The first proxy is the one that the visitor has talked to.
        if list(headers, "x-forwarded-proto")
            .next()
            .is_some_and(|scheme| scheme.eq_ignore_ascii_case("https"))
        {
            return false;
        }
        match walk_back(peer, headers, is_believed) {
            Some(visitor) => is_public(visitor),
            None if headers.contains_key("x-forwarded-for") => true,
            // Docker's port forwarding hides the visitor, but the visitor still names the address
            // that it has called.
            None => !peer.is_loopback() && host_address(headers).is_some_and(is_public),
        }
    }
}

/// The items of a header that may be repeated, and may hold several with commas between.
fn list<'a>(
    headers: &'a HeaderMap,
    name: &str,
) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
    headers
        .get_all(name)
        .into_iter()
        .flat_map(|value| value.to_str().unwrap_or_default().split(','))
        .map(str::trim)
}

/// Each proxy puts the address of its own peer at the end of `X-Forwarded-For`. What stands before
/// the entry of the first believed proxy is the visitor's own claim.
fn walk_back(
    peer: IpAddr,
    headers: &HeaderMap,
    is_believed: impl Fn(IpAddr) -> bool,
) -> Option<IpAddr> {
    let mut visitor = None;
    for entry in list(headers, "x-forwarded-for").rev() {
        let with_port = || entry.parse::<SocketAddr>().ok().map(|address| address.ip());
        match entry.parse::<IpAddr>().ok().or_else(with_port) {
            Some(address) if is_believed(visitor.unwrap_or(peer)) => {
                visitor = Some(address.to_canonical())
            }
            _ => break,
        }
    }
    visitor
}

fn host_address(headers: &HeaderMap) -> Option<IpAddr> {
    let authority: Authority = headers.get(header::HOST)?.to_str().ok()?.parse().ok()?;
    authority.host().trim_matches(['[', ']']).parse().ok()
}

/// Whether a request has come through a proxy.
pub(crate) fn is_forwarded(headers: &HeaderMap) -> bool {
    ["x-forwarded-for", "forwarded", "x-real-ip"]
        .iter()
        .any(|name| headers.contains_key(*name))
}

/// Whether an address is outside this machine and outside private networks.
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

/// What stands for one visitor. With IPv6 that is a whole network.
pub(crate) fn network_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) if !address.is_loopback() => {
            Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into()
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
                visitor.map(|it| it.parse().unwrap()),
                "{peer} for {forwarded}"
            );
        }
    }

    #[test]
    fn a_request_from_a_public_address_is_in_the_open_unless_a_proxy_has_taken_it_over_tls() {
        let (public, tls) = (
            ("x-forwarded-for", "203.0.113.5"),
            ("x-forwarded-proto", "https"),
        );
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
                proxies().is_in_the_open(peer.parse().unwrap(), &headers(lines)),
                is_open,
                "{peer} {lines:?}"
            );
        }
    }
}
