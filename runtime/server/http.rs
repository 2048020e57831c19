//! The routes: the page, the models and textures of mods, and the socket.

use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, PoisonError};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use tokio::sync::Semaphore;

use super::guard::Guard;
use super::{room, socket};
use crate::script::Program;

/// How many clients may be connected at once.
const CONNECTIONS: usize = 256;

/// The page may use nothing but this server, whatever a mod's model or text names.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; \
    connect-src 'self' data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// What the network side and the room have in common.
pub(super) struct Shared {
    pub guard: Guard,
    pub requests: Sender<room::Request>,
    pub seats: Arc<Semaphore>,
    /// What is running.
    program: Mutex<Option<Arc<Program>>>,
}

impl Shared {
    pub fn new(guard: Guard, requests: Sender<room::Request>) -> Self {
        Self { guard, requests, seats: Arc::new(Semaphore::new(CONNECTIONS)), program: Mutex::default() }
    }

    pub fn serve_assets_of(&self, program: &Arc<Program>) {
        *self.program.lock().unwrap_or_else(PoisonError::into_inner) = Some(program.clone());
    }
}

pub(super) async fn serve(listener: tokio::net::TcpListener, shared: Arc<Shared>) -> std::io::Result<()> {
    let file =
        |kind: &'static str, text: &'static str| get(move || async move { ([(header::CONTENT_TYPE, kind)], text) });
    let router = Router::new()
        .route("/", file("text/html; charset=utf-8", include_str!("../web/src/index.html")))
        .route("/main.js", file("text/javascript", include_str!(concat!(env!("OUT_DIR"), "/web/dist/main.js"))))
        .route("/style.css", file("text/css", include_str!(concat!(env!("OUT_DIR"), "/web/dist/style.css"))))
        .route("/assets/{version}/{package}/{*path}", get(asset))
        .route("/socket", get(socket::upgrade))
        .layer(middleware::from_fn_with_state(shared.clone(), guarded))
        .with_state(shared);
    // Snapshots are small, and must not wait to fill a packet.
    axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await
}

async fn guarded(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    if let Err(why) = shared.guard.admit(request.headers()) {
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
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// A model or a texture. The version only makes the address change with the files. Scripts and JSON are never served.
async fn asset(
    State(shared): State<Arc<Shared>>,
    Path((_, package, path)): Path<(String, String, String)>,
) -> Response {
    let program = shared.program.lock().unwrap_or_else(PoisonError::into_inner).clone();
    // The picture of a BSP file is made as it is first asked for.
    match tokio::task::spawn_blocking(move || program?.asset(&package, &path)).await.ok().flatten() {
        Some(bytes) => Bytes::from_owner(bytes).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
