//! One client's connection. Nothing that it sends or fails to read can hold up the room.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::extract::State;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;

use super::guard::key_of;
use super::http::Shared;
use super::protocol::{FromClient, Hello, REFUSED, ToClient};
use super::room::Request;
use crate::host::view::PROTOCOL_VERSION;
use crate::sim::Input;

const MESSAGE_BYTES: usize = 64 * 1024;
const NAME_CHARACTERS: usize = 24;
/// How long a client may take to say hello, or to accept one message.
const PATIENCE: Duration = Duration::from_secs(10);
/// How many messages may wait for a client before it is dropped. Snapshots never wait: only the newest is kept.
const BACKLOG: usize = 4_096;
/// How many commands a guest may send in a second. Each one spends a mod's fuel.
const COMMANDS_PER_SECOND: u32 = 10;

/// The room's end of a connection.
pub(super) struct Link {
    /// Tells this connection from any other of the same client.
    pub number: u64,
    pub name: String,
    pub key: String,
    pub session: String,
    pub is_designer: bool,
    pub messages: mpsc::Sender<Message>,
    pub snapshots: watch::Sender<Bytes>,
    pub input: Arc<InputSlot>,
}

/// A client's input. Sending more of them gains nothing.
#[derive(Default)]
pub(super) struct InputSlot(Mutex<Inputs>);

#[derive(Default)]
struct Inputs {
    newest: Input,
    /// What the next tick gets, and what the last one got.
    next: Input,
    used: Input,
}

impl InputSlot {
    fn put(&self, input: Input) {
        let Inputs { newest, next, used } = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        (*newest, *next) = (input, input.after(*next, *used));
    }

    /// The input for one tick. A press or a release that was undone since the last one still counts.
    pub fn take(&self) -> Input {
        let Inputs { newest, next, used } = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *used = std::mem::replace(next, *newest);
        *used
    }
}

pub(super) async fn upgrade(State(shared): State<Arc<Shared>>, upgrade: WebSocketUpgrade) -> Response {
    let Ok(seat) = shared.seats.clone().try_acquire_owned() else {
        return (StatusCode::SERVICE_UNAVAILABLE, "the server is full").into_response();
    };
    upgrade.max_message_size(MESSAGE_BYTES).max_frame_size(MESSAGE_BYTES).on_upgrade(move |mut socket| async move {
        if let Err(reason) = converse(&mut socket, &shared).await {
            drop(
                timeout(
                    PATIENCE,
                    socket.send(Message::Close(Some(CloseFrame { code: REFUSED, reason: reason.into() }))),
                )
                .await,
            );
        }
        drop(seat);
    })
}

/// Runs a connection to its end. An error is a reason to give the client.
async fn converse(socket: &mut WebSocket, shared: &Shared) -> Result<(), String> {
    static CONNECTIONS: AtomicU64 = AtomicU64::new(0);
    let Ok(Some(Ok(Message::Text(first)))) = timeout(PATIENCE, socket.recv()).await else {
        return Err("expected a hello".into());
    };
    let hello: Hello = serde_json::from_str(&first).map_err(|_| "expected a hello")?;
    if hello.version != PROTOCOL_VERSION {
        return Err(format!("this server speaks version {PROTOCOL_VERSION} of the protocol; reload the page"));
    }
    if [&hello.secret, &hello.session].iter().any(|text| !(16..=128).contains(&text.len())) {
        return Err("a secret and a session have 16 to 128 bytes each".into());
    }

    let is_designer = hello.token.is_some_and(|token| shared.guard.is_token(&token));
    let (number, input) = (CONNECTIONS.fetch_add(1, Ordering::Relaxed), Arc::<InputSlot>::default());
    let ((messages, mut waiting), (snapshots, mut newest)) = (mpsc::channel(BACKLOG), watch::channel(Bytes::new()));
    drop(
        messages
            .try_send(Message::Text(ToClient::Welcome { version: PROTOCOL_VERSION, designer: is_designer }.encode())),
    );
    let (name, key, session) = (clean_name(&hello.name), key_of(&hello.secret), hello.session);
    let link = Link { number, name, key, session, is_designer, messages, snapshots, input: input.clone() };
    drop(shared.requests.send(Request::Connect(link)));

    let mut allowance = (Instant::now(), 0);
    let outcome = loop {
        let outgoing = tokio::select! {
            // A scene must arrive before the snapshots that belong to it.
            biased;
            message = waiting.recv() => message,
            changed = newest.changed() => changed.ok().map(|()| Message::Binary(newest.borrow_and_update().clone())),
            incoming = socket.recv() => {
                match incoming {
                    Some(Ok(Message::Binary(bytes))) => match bytes[..].try_into() {
                        Ok(bytes) => input.put(Input::from_bytes(bytes)),
                        Err(_) => break Err("an input has 9 bytes".into()),
                    },
                    Some(Ok(Message::Text(text))) => match serde_json::from_str::<FromClient>(&text) {
                        Ok(message) if is_designer || allows(&mut allowance) => drop(shared.requests.send(Request::Message(number, message))),
                        Ok(_) => {}
                        Err(_) => break Err("that message is not of this protocol".into()),
                    },
                    Some(Ok(Message::Ping(_) | Message::Pong(_))) => {}
                    Some(Ok(Message::Close(_)) | Err(_)) | None => break Ok(()),
                }
                // A client that floods must not keep the others waiting.
                tokio::task::yield_now().await;
                continue;
            }
        };
        let Some(outgoing) = outgoing else { break Ok(()) };
        if !matches!(timeout(PATIENCE, socket.send(outgoing)).await, Ok(Ok(()))) {
            break Ok(());
        }
    };
    drop(shared.requests.send(Request::Disconnect(number)));
    outcome
}

/// Counts a command against the second that began at `since`.
fn allows((since, count): &mut (Instant, u32)) -> bool {
    if since.elapsed() >= Duration::from_secs(1) {
        (*since, *count) = (Instant::now(), 0);
    }
    *count = count.saturating_add(1);
    *count <= COMMANDS_PER_SECOND
}

/// A name without control characters, or the marks that reorder the text around it.
fn clean_name(name: &str) -> String {
    let visible = |c: &char| {
        !c.is_control() && !matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let name: String = name.trim().chars().filter(visible).take(NAME_CHARACTERS).collect();
    if name.is_empty() { "Driver".into() } else { name }
}
