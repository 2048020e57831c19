//! The lobby, the probes and the metrics, and the operator's API behind its token.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::mpsc::channel;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Stop;
use super::handle::{Reply, RoomOrder};
use super::state::ServerState;
use super::supervisor::ModToggle;
use crate::addresses::is_forwarded;
use crate::http::bundled;
use crate::network::{Seat, lock};

const IN_THE_OPEN: &str = "the token could be read on its way from a public address without TLS, so it is not taken. \
    Run `modloom console` on the server; or open a tunnel with `ssh -L 4650:localhost:4650 SERVER`, and go to \
    http://localhost:4650/admin; or put the server behind a TLS proxy that sends `X-Forwarded-Proto: https`";

/// What an operator can ask of a running server. Without a `room`, the first is meant.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Order {
    /// Sends away the player with this name or key, or one `tab` of a player.
    Kick { player: String },
    /// Sends away and keeps out an address, or the player with this name or key, who may have left
    /// already.
    Ban { player: String },
    /// Ends the bans on this name, key or address.
    Unban { player: String },
    /// Begins a match on a map at once, as its entry in the rotation has it. The rotation goes on
    /// from that entry.
    Map {
        room: Option<String>,
        map: String,
        gametype: Option<String>,
    },
    /// Lets a mod play again.
    Enable { name: String },
    /// Takes a mod out of every room, along with those that depend on it.
    Disable { name: String },
    /// Runs one of the commands that mods offer, `admin` ones too.
    Run { room: Option<String>, line: String },
    /// Stops the server cleanly.
    Stop,
}

pub fn routes(state: Arc<ServerState>) -> Router {
    let probe = |passes: fn(&ServerState) -> bool| {
        get(async move |State(state): State<Arc<ServerState>>| {
            if passes(&state) {
                (StatusCode::OK, "ok")
            } else {
                (StatusCode::SERVICE_UNAVAILABLE, "not now")
            }
        })
    };
    Router::new()
        .route("/api/status", get(status))
        .route("/api/backup", get(backup))
        .route(
            "/api/order",
            post(order).layer(DefaultBodyLimit::max(16 * 1024)),
        )
        .route_layer(middleware::from_fn_with_state(state.clone(), with_token))
        .route("/api/rooms", get(lobby))
        .route("/healthz", probe(ServerState::is_healthy))
        .route("/readyz", probe(ServerState::is_ready))
        .route("/metrics", get(metrics))
        .with_state(state)
        .route("/", bundled!("text/html", "src/site/index.html"))
        .route("/admin", bundled!("text/html", "src/site/index.html"))
        .route("/site.js", bundled!("text/javascript", "dist/site/site.js"))
        .route("/site.css", bundled!("text/css", "dist/site/site.css"))
}

fn has_token(state: &ServerState, headers: &HeaderMap) -> bool {
    let offered = headers
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    offered.is_some_and(|token| state.token.is(token))
}

/// A server that listens on one public address alone is called on that address by its own machine
/// too.
fn is_in_the_open(state: &ServerState, seat: &Seat, headers: &HeaderMap) -> bool {
    let peer = if seat.peer == state.address.ip() {
        Ipv4Addr::LOCALHOST.into()
    } else {
        seat.peer
    };
    seat.proxies().is_in_the_open(peer, headers)
}

fn unauthorized() -> Response {
    let body = Json(json!({ "error": "that needs the operator's token" }));
    (
        StatusCode::UNAUTHORIZED,
        [(header::WWW_AUTHENTICATE, "Bearer")],
        body,
    )
        .into_response()
}

fn failure(status: StatusCode, error: &str) -> Response {
    (status, Json(json!({ "error": error }))).into_response()
}

async fn with_token(
    State(state): State<Arc<ServerState>>,
    Extension(seat): Extension<Arc<Seat>>,
    request: Request,
    next: Next,
) -> Response {
    if is_in_the_open(&state, &seat, request.headers()) {
        return failure(StatusCode::FORBIDDEN, IN_THE_OPEN);
    }
    if has_token(&state, request.headers()) {
        next.run(request).await
    } else {
        unauthorized()
    }
}

async fn metrics(
    State(state): State<Arc<ServerState>>,
    Extension(seat): Extension<Arc<Seat>>,
    headers: HeaderMap,
) -> Response {
    let is_local = seat.peer.is_loopback() && !is_forwarded(&headers);
    if !is_local && !has_token(&state, &headers) {
        return unauthorized();
    }
    if is_in_the_open(&state, &seat, &headers) {
        return failure(StatusCode::FORBIDDEN, IN_THE_OPEN);
    }
    (
        [(
            header::CONTENT_TYPE,
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
        )],
        state.metrics.encode(),
    )
        .into_response()
}

async fn lobby(State(state): State<Arc<ServerState>>) -> Json<Value> {
    let mut rooms = Vec::new();
    for room in state.rooms() {
        let report = room.report();
        rooms.push(json!({
            "name": report.name,
            "map": report.map,
            "gametype": report.gametype,
            "players": report.players.len(),
            "maxPlayers": report.max_players,
            "isFull": report.is_full,
        }));
    }
    let config = state.config();
    Json(json!({ "name": config.name, "password": config.password.is_some(), "rooms": rooms }))
}

async fn status(State(state): State<Arc<ServerState>>) -> Json<Value> {
    let config = state.config();
    let mut status = json!(*lock(&state.overview));
    status["name"] = json!(config.name);
    status["budget"] = json!(config.budget);
    status["rooms"] = state
        .rooms()
        .iter()
        .map(|room| json!(room.report()))
        .collect();
    status["recentPlayers"] = json!(state.recent_players());
    status["bans"] = json!(state.persisted.get().bans);
    Json(status)
}

async fn backup(State(state): State<Arc<ServerState>>) -> Response {
    let copy = move || state.storage.backup().map_err(|fault| fault.summary());
    match tokio::task::spawn_blocking(copy)
        .await
        .unwrap_or_else(|cause| Err(cause.to_string()))
    {
        Ok(bytes) => ([(header::CONTENT_TYPE, "application/vnd.sqlite3")], bytes).into_response(),
        Err(error) => failure(StatusCode::INTERNAL_SERVER_ERROR, &error),
    }
}

async fn order(State(state): State<Arc<ServerState>>, body: Bytes) -> Response {
    let carry_out = move || {
        let order =
            serde_json::from_slice(&body).map_err(|cause| format!("that is no order: {cause}"))?;
        tracing::info!(?order, "the operator gives an order");
        state.carry_out(order)
    };
    match tokio::task::spawn_blocking(carry_out)
        .await
        .unwrap_or_else(|cause| Err(cause.to_string()))
    {
        Ok(()) => Json(json!({})).into_response(),
        Err(error) => failure(StatusCode::BAD_REQUEST, &error),
    }
}

impl ServerState {
    fn carry_out(&self, order: Order) -> Result<(), String> {
        match order {
            Order::Kick { player } => self.kick(player),
            Order::Ban { player } => self.ban(&player),
            Order::Unban { player } => self.unban(&player),
            Order::Map {
                room,
                map,
                gametype,
            } => self.ask(room, |reply| RoomOrder::ChangeMap {
                map,
                gametype,
                reply,
            }),
            Order::Run { room, line } => self.ask(room, |reply| RoomOrder::Run(line, reply)),
            Order::Enable { name } => wait_for(|reply| {
                drop(self.mod_toggles.send(ModToggle {
                    name,
                    on: true,
                    reply,
                }))
            }),
            Order::Disable { name } => wait_for(|reply| {
                drop(self.mod_toggles.send(ModToggle {
                    name,
                    on: false,
                    reply,
                }))
            }),
            Order::Stop => self
                .stop
                .send(Stop::Asked)
                .map_err(|_| "the server is stopping already".into()),
        }
    }

    fn ask(
        &self,
        room: Option<String>,
        order: impl FnOnce(Reply) -> RoomOrder,
    ) -> Result<(), String> {
        let room = self.room(room.as_deref())?;
        wait_for(|reply| room.order(order(reply)))
    }
}

fn wait_for(ask: impl FnOnce(Reply)) -> Result<(), String> {
    let (reply, replied) = channel();
    ask(reply);
    replied
        .recv_timeout(Duration::from_secs(30))
        .map_err(|_| "the server is too busy to answer")?
}
