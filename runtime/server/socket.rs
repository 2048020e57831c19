//! One client's WebSocket. Nothing that the client sends or fails to read can hold up the room.

use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use axum::Extension;
use axum::body::Bytes;
use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use modloom_host::view::PROTOCOL_VERSION;
use modloom_host::world::Input;
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};

use super::guard::player_key;
use super::http::Backend;
use super::link::{InputSlot, MAX_WAITING_MESSAGES, close_message};
// The dedicated server imports these two types from this module.
pub(crate) use super::link::{Link, Request};
use super::network::ConnectionPermit;
use super::protocol::{CLOSE_REFUSED, FromClient, Hello, Role, ToClient};

/// The size limit of a message from a designer or a viewer.
const MAX_TRUSTED_MESSAGE_BYTES: usize = 64 * 1024;
/// The size limit of a hello, and of a message from a player.
const MAX_MESSAGE_BYTES: usize = 4 * 1024;
const READ_BUFFER_BYTES: usize = 1_024;
const MAX_NAME_CHARACTERS: usize = 24;
/// The allowed lengths of a hello's `secret` and of its `session`.
const SECRET_BYTES: RangeInclusive<usize> = 16..=128;
/// How long a client may take to send its hello, or to accept one message.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a connection still counts toward the limits after it has ended. This limits how fast
/// one address can join or guess a password.
const RELEASE_DELAY: Duration = Duration::from_secs(1);
/// How many commands a player may send in a second. Each one spends a mod's fuel, so further ones
/// are dropped.
const COMMANDS_PER_SECOND: u32 = 10;
/// How many messages are read from a player in a second. Further ones wait.
const MESSAGES_PER_SECOND: u32 = 500;
const SECOND: Duration = Duration::from_secs(1);

/// Handles a request for `/socket`.
pub(crate) async fn upgrade(
    State(backend): State<Arc<dyn Backend>>,
    Extension(mut permit): Extension<Arc<ConnectionPermit>>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    if let Some(visitor) = permit.proxies().visitor_behind(permit.peer, &headers) {
        let Some(visitor_permit) = permit.for_visitor(visitor) else {
            return (StatusCode::SERVICE_UNAVAILABLE, "too many connections").into_response();
        };
        permit = Arc::new(visitor_permit);
    }
    upgrade
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_message_size(MAX_TRUSTED_MESSAGE_BYTES)
        .max_frame_size(MAX_TRUSTED_MESSAGE_BYTES)
        .on_upgrade(move |socket| serve_socket(socket, backend, permit))
}

async fn serve_socket(
    mut socket: WebSocket,
    backend: Arc<dyn Backend>,
    permit: Arc<ConnectionPermit>,
) {
    if let Err(reason) = serve_client(&mut socket, &*backend, permit.address).await {
        let refusal = close_message(CLOSE_REFUSED, &reason);
        // The connection ends whether or not the client receives the reason.
        timeout(CLIENT_TIMEOUT, socket.send(refusal)).await.ok();
    }
    sleep(RELEASE_DELAY).await;
    drop(socket);
    drop(permit);
}

/// Runs a connection from its hello to its end. An error is a reason to send to the client.
async fn serve_client(
    socket: &mut WebSocket,
    backend: &dyn Backend,
    address: IpAddr,
) -> Result<(), String> {
    let hello = receive_hello(socket).await?;
    let (room, role) = backend.admit(&hello, address)?;
    let mut connection = Connection::join(room, hello, role, address);
    let outcome = connection.run(socket).await;
    connection.send_to_room(Request::Disconnect(connection.number));
    outcome
}

async fn receive_hello(socket: &mut WebSocket) -> Result<Hello, String> {
    const NO_HELLO: &str = "expected a hello";
    let Ok(Some(Ok(Message::Text(text)))) = timeout(CLIENT_TIMEOUT, socket.recv()).await else {
        return Err(NO_HELLO.into());
    };
    let hello: Hello = serde_json::from_str(&text).map_err(|_| NO_HELLO)?;
    if text.len() > MAX_MESSAGE_BYTES {
        return Err(NO_HELLO.into());
    }
    if hello.version != PROTOCOL_VERSION {
        return Err(format!(
            "this server speaks version {PROTOCOL_VERSION} of the protocol; reload the page"
        ));
    }
    if !SECRET_BYTES.contains(&hello.secret.len()) || !SECRET_BYTES.contains(&hello.session.len()) {
        return Err("a secret and a session have 16 to 128 bytes each".into());
    }
    Ok(hello)
}

/// The socket's end of a connection. The room holds the other end, which is a [`Link`].
struct Connection {
    number: u64,
    /// Designers and viewers are trusted. They may send design requests, and have no rate limits.
    is_trusted: bool,
    room: Sender<Request>,
    messages: mpsc::Receiver<Message>,
    waiting_bytes: Arc<AtomicUsize>,
    snapshots: watch::Receiver<Bytes>,
    input: Arc<InputSlot>,
    command_limit: RateLimit,
    message_limit: RateLimit,
}

/// What a connection does next.
enum Action {
    Send(Message),
    Wait,
    End,
}

impl Connection {
    /// Queues the welcome message, and sends the room its end of the connection.
    fn join(room: Sender<Request>, hello: Hello, role: Role, address: IpAddr) -> Self {
        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);
        let (message_sender, messages) = mpsc::channel(MAX_WAITING_MESSAGES);
        let (snapshot_sender, snapshots) = watch::channel(Bytes::new());
        let link = Link {
            number: NEXT_NUMBER.fetch_add(1, Ordering::Relaxed),
            name: clean_name(&hello.name),
            key: player_key(&hello.secret),
            session: hello.session,
            role,
            address,
            messages: message_sender,
            waiting_bytes: Arc::default(),
            snapshots: snapshot_sender,
            input: Arc::default(),
        };
        let welcome = ToClient::Welcome {
            version: PROTOCOL_VERSION,
            designer: role == Role::Designer,
            replay: role == Role::Viewer,
        };
        // The queue is still empty, so it has room for this message.
        link.send(welcome.encode());

        let connection = Self {
            number: link.number,
            is_trusted: role != Role::Player,
            room,
            messages,
            waiting_bytes: link.waiting_bytes.clone(),
            snapshots,
            input: link.input.clone(),
            command_limit: RateLimit::new(COMMANDS_PER_SECOND),
            message_limit: RateLimit::new(MESSAGES_PER_SECOND),
        };
        connection.send_to_room(Request::Connect(link));
        connection
    }

    fn send_to_room(&self, request: Request) {
        // Sending fails only if the room has stopped. Its link is then dropped, which ends `run`.
        self.room.send(request).ok();
    }

    /// Passes messages in both directions until either side ends the connection. An error is a
    /// reason to send to the client.
    async fn run(&mut self, socket: &mut WebSocket) -> Result<(), String> {
        loop {
            let action = tokio::select! {
                // A scene must arrive before the snapshots that belong to it.
                biased;
                message = self.messages.recv() => self.on_room_message(message),
                changed = self.snapshots.changed() => match changed {
                    Ok(()) => Action::Send(self.newest_snapshot()),
                    Err(_) => Action::End,
                },
                incoming = socket.recv() => {
                    self.throttle().await;
                    match incoming {
                        Some(Ok(message)) => self.on_client_message(message)?,
                        Some(Err(_)) | None => Action::End,
                    }
                }
            };
            let outgoing = match action {
                Action::Send(message) => message,
                Action::Wait => continue,
                Action::End => return Ok(()),
            };
            let is_last = matches!(outgoing, Message::Close(_));
            let sent = timeout(CLIENT_TIMEOUT, socket.send(outgoing)).await;
            let was_sent = matches!(sent, Ok(Ok(())));
            if is_last || !was_sent {
                return Ok(());
            }
        }
    }

    /// Handles the next message of the queue. `None` means that the room has closed the queue.
    fn on_room_message(&self, message: Option<Message>) -> Action {
        let Some(message) = message else {
            return Action::End;
        };
        if let Message::Text(text) = &message {
            self.waiting_bytes.fetch_sub(text.len(), Ordering::Relaxed);
        }
        Action::Send(message)
    }

    fn newest_snapshot(&mut self) -> Message {
        Message::Binary(self.snapshots.borrow_and_update().clone())
    }

    /// Counts a received message. If a player has sent too many, this waits for the next second.
    async fn throttle(&mut self) {
        if !self.is_trusted && !self.message_limit.try_count() {
            sleep(self.message_limit.time_until_reset()).await;
        }
    }

    fn on_client_message(&mut self, message: Message) -> Result<Action, String> {
        match message {
            Message::Binary(bytes) => {
                let bytes = bytes[..].try_into().map_err(|_| "an input has 9 bytes")?;
                self.input.put(Input::from_bytes(bytes));
                Ok(Action::Wait)
            }
            Message::Text(text) => self.on_client_text(&text),
            Message::Ping(_) | Message::Pong(_) => Ok(Action::Wait),
            Message::Close(_) => Ok(Action::End),
        }
    }

    fn on_client_text(&mut self, text: &str) -> Result<Action, String> {
        if !self.is_trusted && text.len() > MAX_MESSAGE_BYTES {
            return Err(format!("a message has at most {MAX_MESSAGE_BYTES} bytes"));
        }
        let Ok(message) = serde_json::from_str::<FromClient>(text) else {
            return Err("that message is not of this protocol".into());
        };
        if let FromClient::Design { id, .. } = message
            && !self.is_trusted
        {
            let reply = ToClient::reply(id, Err("that needs the designer's token".into()));
            return Ok(Action::Send(Message::Text(reply.encode())));
        }
        if self.is_trusted || self.command_limit.try_count() {
            self.send_to_room(Request::Message(self.number, message));
        }
        Ok(Action::Wait)
    }
}

/// Limits how often something happens, by counting it in windows of one second.
struct RateLimit {
    max_per_second: u32,
    window_start: Instant,
    count: u32,
}

impl RateLimit {
    fn new(max_per_second: u32) -> Self {
        Self {
            max_per_second,
            window_start: Instant::now(),
            count: 0,
        }
    }

    /// Counts one occurrence, and returns whether it is within the limit.
    fn try_count(&mut self) -> bool {
        if self.window_start.elapsed() >= SECOND {
            self.window_start = Instant::now();
            self.count = 0;
        }
        self.count = self.count.saturating_add(1);
        self.count <= self.max_per_second
    }

    fn time_until_reset(&self) -> Duration {
        SECOND.saturating_sub(self.window_start.elapsed())
    }
}

/// Shortens a player's name, and removes the characters that are not visible. A name that is then
/// empty is replaced by a default.
pub(crate) fn clean_name(name: &str) -> String {
    let visible: String = name
        .chars()
        .filter(|&character| is_visible(character))
        .collect();
    let shortened: String = visible.trim().chars().take(MAX_NAME_CHARACTERS).collect();
    if shortened.is_empty() {
        "Driver".into()
    } else {
        shortened.trim_end().into()
    }
}

/// Returns false for control characters, and for the marks that have no width, break a line or
/// reorder the text around them.
fn is_visible(character: char) -> bool {
    let is_format_mark = matches!(
        character,
        '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    !character.is_control() && !is_format_mark
}

#[cfg(test)]
mod tests {
    use super::clean_name;

    #[test]
    fn invisible_marks_do_not_hide_the_spaces_around_a_name() {
        assert_eq!(clean_name("\u{200b} \u{200b}"), "Driver");
        assert_eq!(clean_name("\u{200b} a b \u{200b}"), "a b");
    }
}
