//! One client's connection. Nothing that it sends or fails to read can hold up the room.

use std::net::IpAddr;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Extension;
use axum::body::Bytes;
use axum::extract::State;
use axum::extract::ws::{CloseFrame, Message, Utf8Bytes, WebSocket, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};

use super::guard::key_of;
use super::http::Venue;
use super::network::{Seat, lock};
use super::protocol::{FromClient, Hello, REFUSED, Role, ToClient};
use modloom_host::view::PROTOCOL_VERSION;
use modloom_host::world::Input;

/// The longest message of a designer, and of anyone else.
const DESIGNER_BYTES: usize = 64 * 1024;
const MESSAGE_BYTES: usize = 4 * 1024;
const NAME_CHARACTERS: usize = 24;
/// How long a client may take to say hello, or to accept one message.
const PATIENCE: Duration = Duration::from_secs(10);
/// How many messages and bytes may wait for a client before it is dropped. Of snapshots, only the
/// newest is kept.
const BACKLOG: usize = 4_096;
const BACKLOG_BYTES: usize = 128 << 20;
/// How many commands a player may send in a second. Each one spends a mod's fuel, and further ones
/// are dropped.
const COMMANDS_PER_SECOND: u32 = 10;
/// How many messages are read from a player in a second. Further ones wait.
const MESSAGES_PER_SECOND: u32 = 500;
const SECOND: Duration = Duration::from_secs(1);

/// What a connection asks of its room. The number is the connection's.
pub(crate) enum Request {
    Connect(Link),
    Message(u64, FromClient),
    Disconnect(u64),
    Stop,
}

/// The room's end of a connection.
pub(crate) struct Link {
    /// Tells this connection from any other of the same client.
    pub number: u64,
    pub name: String,
    pub key: String,
    pub session: String,
    pub role: Role,
    pub address: IpAddr,
    pub messages: mpsc::Sender<Message>,
    /// The bytes of text among those messages.
    pub waiting_bytes: Arc<AtomicUsize>,
    pub snapshots: watch::Sender<Bytes>,
    pub input: Arc<InputSlot>,
}

impl Link {
    /// Queues a message, and says whether there was room for it.
    pub fn send(&self, text: Utf8Bytes) -> bool {
        let waiting = self.waiting_bytes.fetch_add(text.len(), Ordering::Relaxed);
        waiting <= BACKLOG_BYTES && self.messages.try_send(Message::Text(text)).is_ok()
    }

    /// Closes the connection, and tells the client why it must not simply try again.
    pub fn refuse(&self, reason: &str) {
        drop(self.messages.try_send(refusal(reason)));
    }
}

fn refusal(reason: &str) -> Message {
    // A close frame has room for no more.
    Message::Close(Some(CloseFrame {
        code: REFUSED,
        reason: reason[..reason.floor_char_boundary(123)].into(),
    }))
}

/// A client's input. Sending more of them gains nothing.
#[derive(Default)]
pub(crate) struct InputSlot(Mutex<Inputs>);

#[derive(Default)]
struct Inputs {
    newest: Input,
    /// What the next tick gets, and what the last one got.
    next: Input,
    used: Input,
}

impl InputSlot {
    fn put(&self, input: Input) {
        let Inputs { newest, next, used } = &mut *lock(&self.0);
        (*newest, *next) = (input, input.after(*next, *used));
    }

    /// The input for one tick. A press or a release that was undone since the last one still
    /// counts.
    pub fn take(&self) -> Input {
        let Inputs { newest, next, used } = &mut *lock(&self.0);
        *used = std::mem::replace(next, *newest);
        *used
    }
}

pub(crate) async fn upgrade(
    State(venue): State<Arc<dyn Venue>>,
    Extension(seat): Extension<Arc<Seat>>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    let visitor = seat.proxies().visitor_behind(seat.peer, &headers);
    let Some(seat) = visitor.map_or(Some(seat.clone()), |address| {
        seat.for_visitor(address).map(Arc::new)
    }) else {
        return (StatusCode::SERVICE_UNAVAILABLE, "too many connections").into_response();
    };
    let upgrade = upgrade
        .read_buffer_size(1_024)
        .max_message_size(DESIGNER_BYTES)
        .max_frame_size(DESIGNER_BYTES);
    upgrade.on_upgrade(move |mut socket| async move {
        if let Err(reason) = converse(&mut socket, &*venue, seat.address).await {
            drop(timeout(PATIENCE, socket.send(refusal(&reason))).await);
        }
        // The seat stays taken for a moment, which limits how fast one address can join or guess a
        // password.
        sleep(SECOND).await;
        drop((socket, seat));
    })
}

async fn hello(socket: &mut WebSocket) -> Result<Hello, String> {
    let Ok(Some(Ok(Message::Text(first)))) = timeout(PATIENCE, socket.recv()).await else {
        return Err("expected a hello".into());
    };
    let hello: Hello = serde_json::from_str(&first)
        .ok()
        .filter(|_| first.len() <= MESSAGE_BYTES)
        .ok_or("expected a hello")?;
    if hello.version != PROTOCOL_VERSION {
        return Err(format!(
            "this server speaks version {PROTOCOL_VERSION} of the protocol; reload the page"
        ));
    }
    if [&hello.secret, &hello.session]
        .iter()
        .any(|text| !(16..=128).contains(&text.len()))
    {
        return Err("a secret and a session have 16 to 128 bytes each".into());
    }
    Ok(hello)
}

/// Runs a connection to its end. An error is a reason to give the client.
async fn converse(
    socket: &mut WebSocket,
    venue: &dyn Venue,
    address: IpAddr,
) -> Result<(), String> {
    static CONNECTIONS: AtomicU64 = AtomicU64::new(0);
    let hello = hello(socket).await?;
    let (requests, role) = venue.admit(&hello, address)?;
    let (number, input) = (
        CONNECTIONS.fetch_add(1, Ordering::Relaxed),
        Arc::<InputSlot>::default(),
    );
    let ((messages, mut waiting), (snapshots, mut newest)) =
        (mpsc::channel(BACKLOG), watch::channel(Bytes::new()));
    let welcome = ToClient::Welcome {
        version: PROTOCOL_VERSION,
        designer: role == Role::Designer,
        replay: role == Role::Viewer,
    };
    let welcome = welcome.encode();
    let waiting_bytes = Arc::new(AtomicUsize::new(welcome.len()));
    drop(messages.try_send(Message::Text(welcome)));
    let link = Link {
        number,
        name: clean_name(&hello.name),
        key: key_of(&hello.secret),
        session: hello.session,
        role,
        address,
        messages,
        waiting_bytes: waiting_bytes.clone(),
        snapshots,
        input: input.clone(),
    };
    drop(requests.send(Request::Connect(link)));

    let (is_trusted, mut commands, mut received) =
        (role != Role::Player, Allowance::new(), Allowance::new());
    let outcome = loop {
        let outgoing = tokio::select! {
            // A scene must arrive before the snapshots that belong to it.
            biased;
            message = waiting.recv() => {
                if let Some(Message::Text(text)) = &message {
                    waiting_bytes.fetch_sub(text.len(), Ordering::Relaxed);
                }
                message
            }
            changed = newest.changed() => changed.ok().map(|()| Message::Binary(newest.borrow_and_update().clone())),
            incoming = socket.recv() => {
                if !is_trusted && !received.allows(MESSAGES_PER_SECOND) {
                    sleep(SECOND.saturating_sub(received.since.elapsed())).await;
                }
                let text = match incoming {
                    Some(Ok(Message::Binary(bytes))) => {
                        let Ok(bytes) = bytes[..].try_into() else { break Err("an input has 9 bytes".into()) };
                        input.put(Input::from_bytes(bytes));
                        continue;
                    }
                    Some(Ok(Message::Text(text))) if is_trusted || text.len() <= MESSAGE_BYTES => text,
                    Some(Ok(Message::Text(_))) => break Err(format!("a message has at most {MESSAGE_BYTES} bytes")),
                    Some(Ok(Message::Ping(_) | Message::Pong(_))) => continue,
                    Some(Ok(Message::Close(_)) | Err(_)) | None => break Ok(()),
                };
                match serde_json::from_str(&text) {
                    Err(_) => break Err("that message is not of this protocol".into()),
                    Ok(FromClient::Design { id, .. }) if !is_trusted => {
                        Some(Message::Text(ToClient::reply(id, Err("that needs the designer's token".into())).encode()))
                    }
                    Ok(message) => {
                        if is_trusted || commands.allows(COMMANDS_PER_SECOND) {
                            drop(requests.send(Request::Message(number, message)));
                        }
                        continue;
                    }
                }
            }
        };
        let Some(outgoing) = outgoing else {
            break Ok(());
        };
        let is_last = matches!(outgoing, Message::Close(_));
        if !matches!(timeout(PATIENCE, socket.send(outgoing)).await, Ok(Ok(()))) || is_last {
            break Ok(());
        }
    };
    drop(requests.send(Request::Disconnect(number)));
    outcome
}

/// A count for the second that began at `since`.
struct Allowance {
    since: Instant,
    count: u32,
}

impl Allowance {
    fn new() -> Self {
        Self {
            since: Instant::now(),
            count: 0,
        }
    }

    fn allows(&mut self, most: u32) -> bool {
        if self.since.elapsed() >= SECOND {
            *self = Self::new();
        }
        self.count = self.count.saturating_add(1);
        self.count <= most
    }
}

/// A name without control characters, or the marks that reorder the text around it.
pub(crate) fn clean_name(name: &str) -> String {
    let visible = |c: &char| {
        !c.is_control()
            && !matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let name: String = name
        .trim()
        .chars()
        .filter(visible)
        .take(NAME_CHARACTERS)
        .collect();
    if name.is_empty() {
        "Driver".into()
    } else {
        name
    }
}
