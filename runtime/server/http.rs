//! The routes that every server has: the client, the models and textures of mods, and the socket.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};

use super::guard::Hosts;
use super::protocol::{Hello, Role};
use super::socket;

/// The page may use nothing but this server, whatever a mod's model or text names.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; \
    connect-src 'self' data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// What lies behind the routes.
pub(crate) trait Venue: Send + Sync {
    /// Where a visitor's messages go, and as what it comes. An error is a reason to give it.
    fn admit(
        &self,
        hello: &Hello,
        address: IpAddr,
    ) -> Result<(Sender<socket::Request>, Role), String>;

    /// A model or a texture. Scripts and JSON are never among them.
    fn asset(&self, version: &str, package: &str, path: &str) -> Option<Arc<[u8]>>;
}

/// A file of the bundled client.
macro_rules! bundled {
    ($kind:literal, $name:literal) => {
        $crate::http::file(
            $kind,
            include_str!(concat!(env!("OUT_DIR"), "/web/", $name)),
        )
    };
}
pub(crate) use bundled;

pub(crate) fn file(kind: &'static str, text: &'static str) -> MethodRouter {
    get(move || async move {
        (
            [(header::CONTENT_TYPE, format!("{kind}; charset=utf-8"))],
            text,
        )
    })
}

/// The client at the path `page`, beside the routes of `more`.
pub(crate) fn router(venue: Arc<dyn Venue>, hosts: Hosts, page: &str, more: Router) -> Router {
    let own = Router::new()
        .route("/assets/{version}/{package}/{*path}", get(asset))
        .route("/socket", get(socket::upgrade));
    own.with_state(venue)
        .route(page, bundled!("text/html", "src/index.html"))
        .route("/main.js", bundled!("text/javascript", "dist/main.js"))
        .route("/style.css", bundled!("text/css", "dist/style.css"))
        .merge(more)
        .layer(middleware::from_fn_with_state(Arc::new(hosts), guarded))
}

async fn guarded(State(hosts): State<Arc<Hosts>>, request: Request, next: Next) -> Response {
    if let Err(why) = hosts.admit(request.headers()) {
        return (StatusCode::FORBIDDEN, why).into_response();
    }
    let mut response = next.run(request).await;
    for (name, value) in [
        ("content-security-policy", POLICY),
        ("x-content-type-options", "nosniff"),
        ("cross-origin-resource-policy", "same-origin"),
        ("referrer-policy", "no-referrer"),
        ("cache-control", "no-store"),
    ] {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn asset(
    State(venue): State<Arc<dyn Venue>>,
    Path((version, package, path)): Path<(String, String, String)>,
) -> Response {
    // The picture of a BSP file is made as it is first asked for.
    match tokio::task::spawn_blocking(move || venue.asset(&version, &package, &path))
        .await
        .ok()
        .flatten()
    {
        Some(bytes) => Bytes::from_owner(bytes).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
