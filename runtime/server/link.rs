//! The channels between a client's connection and its room.

use std::net::IpAddr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::ws::{CloseFrame, Message, Utf8Bytes};
use modloom_host::world::Input;
use tokio::sync::{mpsc, watch};

use super::network::lock;
use super::protocol::{CLOSE_REFUSED, FromClient, Role};

/// How many messages may wait for a client before it is dropped. Snapshots do not count, since only
/// the newest one is kept.
pub(crate) const MAX_WAITING_MESSAGES: usize = 4_096;
/// How many bytes of text may wait for a client before it is dropped.
const MAX_WAITING_BYTES: usize = 128 * 1024 * 1024;
/// A WebSocket close frame has room for no longer reason.
const MAX_CLOSE_REASON_BYTES: usize = 123;

/// A request to a room. Each `u64` is the [`Link::number`] of the connection that sends it.
pub(crate) enum Request {
    Connect(Link),
    Message(u64, FromClient),
    Disconnect(u64),
    Stop,
}

/// The room's end of a connection.
pub(crate) struct Link {
    /// This number is unique to the connection. A client that reconnects gets a new one.
    pub number: u64,
    pub name: String,
    pub key: String,
    pub session: String,
    pub role: Role,
    pub address: IpAddr,
    pub messages: mpsc::Sender<Message>,
    /// How many bytes of text are waiting in `messages`.
    pub waiting_bytes: Arc<AtomicUsize>,
    pub snapshots: watch::Sender<Bytes>,
    pub input: Arc<InputSlot>,
}

impl Link {
    /// Queues a message, and returns whether there was room for it.
    pub fn send(&self, text: Utf8Bytes) -> bool {
        let waiting = self.waiting_bytes.fetch_add(text.len(), Ordering::Relaxed);
        waiting <= MAX_WAITING_BYTES && self.messages.try_send(Message::Text(text)).is_ok()
    }

    /// Closes the connection with a reason. The client then does not reconnect by itself.
    pub fn refuse(&self, reason: &str) {
        self.close(CLOSE_REFUSED, reason);
    }

    /// Queues a close frame, after which the connection ends.
    pub fn close(&self, code: u16, reason: &str) {
        // If the queue is full or closed, the client only misses the reason. The connection still
        // ends when the caller drops the link.
        self.messages.try_send(close_message(code, reason)).ok();
    }
}

/// Makes a close frame. A reason that does not fit is cut off.
pub(crate) fn close_message(code: u16, reason: &str) -> Message {
    let end = reason.floor_char_boundary(MAX_CLOSE_REASON_BYTES);
    Message::Close(Some(CloseFrame {
        code,
        reason: reason[..end].into(),
    }))
}

/// Merges a client's inputs into one for each tick, so that sending more of them gains nothing.
#[derive(Default)]
pub(crate) struct InputSlot(Mutex<Inputs>);

#[derive(Default)]
struct Inputs {
    /// The input that the client has sent last.
    newest: Input,
    /// The input that the next tick will use.
    next_tick: Input,
    /// The input that the last tick has used.
    last_tick: Input,
}

impl InputSlot {
    pub fn put(&self, input: Input) {
        let mut inputs = lock(&self.0);
        inputs.newest = input;
        inputs.next_tick = input.after(inputs.next_tick, inputs.last_tick);
    }

    /// Returns the input for one tick. A press or a release that was undone since the last tick
    /// still counts.
    pub fn take(&self) -> Input {
        let mut inputs = lock(&self.0);
        let input = inputs.next_tick;
        inputs.last_tick = input;
        inputs.next_tick = inputs.newest;
        input
    }
}
