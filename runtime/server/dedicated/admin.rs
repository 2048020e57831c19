//! The lobby, the probes and the metrics, and the operator's API behind its token.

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
use super::config::Entry;
use super::hub::Hub;
use super::kept::Ban;
use super::report::Person;
use super::room::{Reply, RoomOrder};
use super::steward::Switch;
use crate::content::unknown;
use crate::server::guard::is_forwarded;
use crate::server::http::bundled;
use crate::server::network::{Seat, lock};

/// What an operator can ask of a running server. Without a `room`, the first is meant.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Order {
    /// Sends away the player with this name or key.
    Kick { player: String },
    /// The same, and keeps its key and its address out.
    Ban { player: String },
    /// Ends the bans on this name, key or address.
    Unban { player: String },
    /// Begins a match on a map at once. The rotation goes on after it.
    Map { room: Option<String>, map: String, gametype: Option<String> },
    /// Lets a mod play again.
    Enable { name: String },
    /// Takes a mod out of every room, along with those that depend on it.
    Disable { name: String },
    /// Runs one of the commands that mods offer, `admin` ones too.
    Run { room: Option<String>, line: String },
    /// Stops the server cleanly.
    Stop,
}

pub fn routes(hub: Arc<Hub>) -> Router {
    let probe = |passes: fn(&Hub) -> bool| {
        get(
            async move |State(hub): State<Arc<Hub>>| {
                if passes(&hub) { (StatusCode::OK, "ok") } else { (StatusCode::SERVICE_UNAVAILABLE, "not now") }
            },
        )
    };
    Router::new()
        .route("/api/status", get(status))
        .route("/api/order", post(order).layer(DefaultBodyLimit::max(16 * 1024)))
        .route_layer(middleware::from_fn_with_state(hub.clone(), with_token))
        .route("/api/rooms", get(lobby))
        .route("/healthz", probe(Hub::is_healthy))
        .route("/readyz", probe(Hub::is_ready))
        .route("/metrics", get(metrics))
        .with_state(hub)
        .route("/", bundled!("text/html", "src/site/index.html"))
        .route("/admin", bundled!("text/html", "src/site/index.html"))
        .route("/site.js", bundled!("text/javascript", "dist/site/site.js"))
        .route("/site.css", bundled!("text/css", "dist/site/site.css"))
}

fn has_token(hub: &Hub, headers: &HeaderMap) -> bool {
    let offered = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    offered.is_some_and(|token| hub.token.is(token))
}

fn unauthorized() -> Response {
    let body = Json(json!({ "error": "that needs the operator's token" }));
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], body).into_response()
}

async fn with_token(State(hub): State<Arc<Hub>>, request: Request, next: Next) -> Response {
    if has_token(&hub, request.headers()) { next.run(request).await } else { unauthorized() }
}

async fn metrics(State(hub): State<Arc<Hub>>, Extension(seat): Extension<Arc<Seat>>, headers: HeaderMap) -> Response {
    if !has_token(&hub, &headers) && (!seat.address.is_loopback() || is_forwarded(&headers)) {
        return unauthorized();
    }
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], hub.metrics.encode())
        .into_response()
}

async fn lobby(State(hub): State<Arc<Hub>>) -> Json<Value> {
    let rooms = hub.rooms().into_iter().map(|room| room.report()).map(|it| {
        json!({ "name": it.name, "map": it.map, "gametype": it.gametype, "players": it.players.len(), "maxPlayers": it.max_players })
    });
    let config = hub.config();
    Json(json!({ "name": config.name, "password": config.password.is_some(), "rooms": rooms.collect::<Value>() }))
}

async fn status(State(hub): State<Arc<Hub>>) -> Json<Value> {
    let (config, mut status) = (hub.config(), lock(&hub.shelf).clone());
    let rooms: Vec<_> = hub.rooms().iter().map(|room| room.report()).collect();
    json_patch::merge(&mut status, &json!({ "name": config.name, "budget": config.budget }));
    (status["rooms"], status["bans"]) = (json!(rooms), json!(hub.kept.get().bans));
    Json(status)
}

async fn order(State(hub): State<Arc<Hub>>, body: Bytes) -> Response {
    let carry_out = move || {
        let order = serde_json::from_slice(&body).map_err(|cause| format!("that is no order: {cause}"))?;
        tracing::info!(?order, "the operator gives an order");
        hub.carry_out(order)
    };
    match tokio::task::spawn_blocking(carry_out).await.unwrap_or_else(|cause| Err(cause.to_string())) {
        Ok(()) => Json(json!({})).into_response(),
        Err(error) => (StatusCode::BAD_REQUEST, Json(json!({ "error": error }))).into_response(),
    }
}

impl Hub {
    fn carry_out(&self, order: Order) -> Result<(), String> {
        match order {
            Order::Kick { player } => {
                self.person(&player).map(|person| self.kick(&person.key, "the operator has kicked you"))
            }
            Order::Ban { player } => {
                let Person { key, name, address, .. } = self.person(&player)?;
                let ban = Ban { key: key.clone(), name, address: (!address.is_loopback()).then_some(address) };
                let saved = self.kept.change(|it| it.bans.push(ban));
                self.kick(&key, "you are banned from this server");
                saved
            }
            Order::Unban { player } => {
                let is_meant = |ban: &Ban| {
                    ban.key == player || ban.name == player || ban.address.is_some_and(|it| player.parse() == Ok(it))
                };
                if !self.kept.get().bans.iter().any(is_meant) {
                    return Err(format!("`{player}` is not banned"));
                }
                self.kept.change(|it| it.bans.retain(|ban| !is_meant(ban)))
            }
            Order::Map { room, map, gametype } => {
                self.ask(room, |reply| RoomOrder::ChangeMap(Entry { map, gametype, ..Entry::default() }, reply))
            }
            Order::Run { room, line } => self.ask(room, |reply| RoomOrder::Run(line, reply)),
            Order::Enable { name } => wait_for(|reply| drop(self.switches.send(Switch { name, on: true, reply }))),
            Order::Disable { name } => wait_for(|reply| drop(self.switches.send(Switch { name, on: false, reply }))),
            Order::Stop => self.stop.send(Stop::Asked).map_err(|_| "the server is stopping already".into()),
        }
    }

    /// A key goes before a name, since anyone can take any name.
    fn person(&self, wanted: &str) -> Result<Person, String> {
        let people: Vec<Person> = self.rooms().iter().flat_map(|room| room.report().players).collect();
        let named: Vec<&Person> = people.iter().filter(|it| it.name == wanted).collect();
        match (people.iter().find(|it| it.key == wanted), &named[..]) {
            (Some(person), _) => Ok(person.clone()),
            (None, [first, others @ ..]) if others.iter().all(|it| it.key == first.key) => Ok((*first).clone()),
            (None, []) => Err(unknown("player", wanted, people.iter().map(|it| &it.name)).into()),
            _ => Err(format!("several players are called `{wanted}`; give the key of one")),
        }
    }

    fn kick(&self, key: &str, reason: &'static str) {
        self.rooms().iter().for_each(|room| room.order(RoomOrder::Kick(key.into(), reason)));
    }

    fn ask(&self, room: Option<String>, order: impl FnOnce(Reply) -> RoomOrder) -> Result<(), String> {
        let room = self.room(room.as_deref())?;
        wait_for(|reply| room.order(order(reply)))
    }
}

fn wait_for(ask: impl FnOnce(Reply)) -> Result<(), String> {
    let (reply, replied) = channel();
    ask(reply);
    replied.recv_timeout(Duration::from_secs(30)).map_err(|_| "the server is too busy to answer")?
}
