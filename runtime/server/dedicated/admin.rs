//! The HTTP routes: the lobby, the probes, the metrics, and the operator's API behind its token.

use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde::Serialize;

use super::config::BudgetConfig;
use super::overview::Overview;
use super::persisted::Ban;
use super::report::RoomReport;
use super::state::ServerState;
use super::visitors::Visitor;
use crate::addresses::is_forwarded;
use crate::http::bundled;
use crate::network::{ConnectionPermit, lock};
use modloom_host::Name;

const NEEDS_TLS: &str = "the token could be read on its way from a public address without TLS, so it is not taken. \
    Run `modloom console` on the server; or open a tunnel with `ssh -L 4650:localhost:4650 SERVER`, and go to \
    http://localhost:4650/admin; or put the server behind a TLS proxy that sends `X-Forwarded-Proto: https`";

const MAX_ORDER_BYTES: usize = 16 * 1024;
const METRICS_CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// The reply of `/api/rooms`.
#[derive(Serialize)]
struct Lobby {
    name: String,
    #[serde(rename = "password")]
    has_password: bool,
    rooms: Vec<LobbyRoom>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LobbyRoom {
    name: String,
    map: Option<String>,
    gametype: Option<Name>,
    players: usize,
    max_players: usize,
    is_full: bool,
}

/// The reply of `/api/status`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    #[serde(flatten)]
    overview: Overview,
    name: String,
    budget: BudgetConfig,
    rooms: Vec<RoomReport>,
    recent_players: Vec<Visitor>,
    bans: Vec<Ban>,
}

/// The reply to an order that was carried out. The braces make it `{}` in JSON, and not `null`.
#[derive(Serialize)]
struct Done {}

/// The reply to a request that was refused or has failed.
#[derive(Serialize)]
struct Failure<'a> {
    error: &'a str,
}

pub fn routes(state: Arc<ServerState>) -> Router {
    Router::new()
        .route("/api/status", get(status))
        .route("/api/backup", get(backup))
        .route(
            "/api/order",
            post(order).layer(DefaultBodyLimit::max(MAX_ORDER_BYTES)),
        )
        // This layer guards only the routes above it.
        .route_layer(middleware::from_fn_with_state(state.clone(), require_token))
        .route("/api/rooms", get(lobby))
        .route("/healthz", get(health))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .with_state(state)
        .route("/", bundled!("text/html", "src/site/index.html"))
        .route("/admin", bundled!("text/html", "src/site/index.html"))
        .route("/site.js", bundled!("text/javascript", "dist/site/site.js"))
        .route("/site.css", bundled!("text/css", "dist/site/site.css"))
}

fn has_token(state: &ServerState, headers: &HeaderMap) -> bool {
    if let Some(value) = headers.get(header::AUTHORIZATION)
        && let Ok(text) = value.to_str()
        && let Some(offered) = text.strip_prefix("Bearer ")
    {
        return state.token.matches(offered);
    }
    false
}

/// Whether a request has come from a public address without TLS, so that others could read it.
fn is_unencrypted_public(
    state: &ServerState,
    permit: &ConnectionPermit,
    headers: &HeaderMap,
) -> bool {
    // If the server listens only on one public address, its own machine uses that address too.
    let peer = if permit.peer == state.address.ip() {
        Ipv4Addr::LOCALHOST.into()
    } else {
        permit.peer
    };
    permit.proxies().is_unencrypted_public(peer, headers)
}

fn unauthorized() -> Response {
    let body = Json(Failure {
        error: "that needs the operator's token",
    });
    (
        StatusCode::UNAUTHORIZED,
        [(header::WWW_AUTHENTICATE, "Bearer")],
        body,
    )
        .into_response()
}

fn failure(status: StatusCode, error: &str) -> Response {
    (status, Json(Failure { error })).into_response()
}

async fn require_token(
    State(state): State<Arc<ServerState>>,
    Extension(permit): Extension<Arc<ConnectionPermit>>,
    request: Request,
    next: Next,
) -> Response {
    if is_unencrypted_public(&state, &permit, request.headers()) {
        return failure(StatusCode::FORBIDDEN, NEEDS_TLS);
    }
    if has_token(&state, request.headers()) {
        next.run(request).await
    } else {
        unauthorized()
    }
}

async fn metrics(
    State(state): State<Arc<ServerState>>,
    Extension(permit): Extension<Arc<ConnectionPermit>>,
    headers: HeaderMap,
) -> Response {
    let is_local = permit.peer.is_loopback() && !is_forwarded(&headers);
    if !is_local && !has_token(&state, &headers) {
        return unauthorized();
    }
    if is_unencrypted_public(&state, &permit, &headers) {
        return failure(StatusCode::FORBIDDEN, NEEDS_TLS);
    }
    let text = state.metrics.encode();
    ([(header::CONTENT_TYPE, METRICS_CONTENT_TYPE)], text).into_response()
}

async fn health(State(state): State<Arc<ServerState>>) -> Response {
    probe_response(state.is_healthy())
}

async fn readiness(State(state): State<Arc<ServerState>>) -> Response {
    probe_response(state.is_ready())
}

fn probe_response(passes: bool) -> Response {
    if passes {
        (StatusCode::OK, "ok").into_response()
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "not now").into_response()
    }
}

async fn lobby(State(state): State<Arc<ServerState>>) -> Json<Lobby> {
    let mut rooms = Vec::new();
    for room in state.rooms() {
        let report = room.report();
        rooms.push(LobbyRoom {
            name: report.name,
            map: report.map,
            gametype: report.gametype,
            players: report.players.len(),
            max_players: report.max_players,
            is_full: report.is_full,
        });
    }
    let config = state.config();
    Json(Lobby {
        name: config.name.clone(),
        has_password: config.password.is_some(),
        rooms,
    })
}

async fn status(State(state): State<Arc<ServerState>>) -> Json<Status> {
    let config = state.config();
    // The overview has its own statement, so that its lock is released before the next is taken.
    let overview = lock(&state.overview).clone();
    Json(Status {
        overview,
        name: config.name.clone(),
        budget: config.budget.clone(),
        rooms: state.rooms().iter().map(|room| room.report()).collect(),
        recent_players: state.recent_players(),
        bans: state.persisted.get().bans,
    })
}

async fn backup(State(state): State<Arc<ServerState>>) -> Response {
    let copy = move || state.storage.backup().map_err(|fault| fault.summary());
    match run_blocking(copy).await {
        Ok(bytes) => ([(header::CONTENT_TYPE, "application/vnd.sqlite3")], bytes).into_response(),
        Err(error) => failure(StatusCode::INTERNAL_SERVER_ERROR, &error),
    }
}

async fn order(State(state): State<Arc<ServerState>>, body: Bytes) -> Response {
    match run_blocking(move || parse_and_carry_out(&state, &body)).await {
        Ok(()) => Json(Done {}).into_response(),
        Err(error) => failure(StatusCode::BAD_REQUEST, &error),
    }
}

fn parse_and_carry_out(state: &ServerState, body: &[u8]) -> Result<(), String> {
    let order =
        serde_json::from_slice(body).map_err(|cause| format!("that is no order: {cause}"))?;
    tracing::info!(?order, "the operator gives an order");
    state.carry_out(order)
}

/// Runs slow work off the network's threads. A panic in it becomes an error.
async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(cause) => Err(cause.to_string()),
    }
}
