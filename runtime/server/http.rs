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

/// The page may load nothing from other servers, whatever a mod's model or text names.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' data: blob:; connect-src 'self' data: blob:; base-uri 'none'; \
    form-action 'none'; frame-ancestors 'none'";

/// These headers are set on every response to a request that has passed the host check.
const RESPONSE_HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", CONTENT_SECURITY_POLICY),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
];

/// The backend of the shared routes. Each media_type of server implements it.
pub(crate) trait Backend: Send + Sync {
    /// Decides whether a client may join, and returns the channel to its room and its role. An
    /// error is the reason for the refusal, which is sent to the client.
    fn admit(
        &self,
        hello: &Hello,
        address: IpAddr,
    ) -> Result<(Sender<socket::Request>, Role), String>;

    /// Returns a model or a texture. Scripts and JSON files are never served.
    fn asset(&self, version: &str, package: &str, path: &str) -> Option<Arc<[u8]>>;
}

/// Makes the route for a file of the bundled client, which is embedded at compile time.
macro_rules! bundled {
    ($media_type:literal, $name:literal) => {
        $crate::http::file(
            $media_type,
            include_str!(concat!(env!("OUT_DIR"), "/web/", $name)),
        )
    };
}
pub(crate) use bundled;

/// Makes a route that always answers with `text`.
pub(crate) fn file(media_type: &'static str, text: &'static str) -> MethodRouter {
    get(move || async move {
        let content_type = format!("{media_type}; charset=utf-8");
        ([(header::CONTENT_TYPE, content_type)], text)
    })
}

/// Makes a router that serves the client at the path `page`, and also the routes of `more`.
pub(crate) fn router(backend: Arc<dyn Backend>, hosts: Hosts, page: &str, more: Router) -> Router {
    Router::new()
        .route("/assets/{version}/{package}/{*path}", get(serve_asset))
        .route("/socket", get(socket::upgrade))
        .with_state(backend)
        .route(page, bundled!("text/html", "src/index.html"))
        .route("/main.js", bundled!("text/javascript", "dist/main.js"))
        .route("/style.css", bundled!("text/css", "dist/style.css"))
        .merge(more)
        .layer(middleware::from_fn_with_state(
            Arc::new(hosts),
            guard_request,
        ))
}

/// Checks the request's host and origin, and adds the security headers to the response.
async fn guard_request(State(hosts): State<Arc<Hosts>>, request: Request, next: Next) -> Response {
    if let Err(reason) = hosts.check(request.headers()) {
        return (StatusCode::FORBIDDEN, reason).into_response();
    }
    let mut response = next.run(request).await;
    for (name, value) in RESPONSE_HEADERS {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn serve_asset(
    State(backend): State<Arc<dyn Backend>>,
    Path((version, package, path)): Path<(String, String, String)>,
) -> Response {
    // This may block, since the model of a BSP file is built when it is first requested.
    let lookup = tokio::task::spawn_blocking(move || backend.asset(&version, &package, &path));
    match lookup.await {
        Ok(Some(bytes)) => Bytes::from_owner(bytes).into_response(),
        Ok(None) | Err(_) => StatusCode::NOT_FOUND.into_response(),
    }
}
