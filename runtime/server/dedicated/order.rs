//! The operator's orders, and passing each to the thread that carries it out.

use std::sync::mpsc::channel;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::handle::{Reply, RoomOrder};
use super::serving::StopReason;
use super::state::ServerState;
use super::supervisor::{ModToggle, ToggleAction};

/// How long the operator waits for a room or the supervisor to carry out an order.
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);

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

impl ServerState {
    /// Carries out an order, and blocks until its result is known.
    pub fn carry_out(&self, order: Order) -> Result<(), String> {
        match order {
            Order::Kick { player } => self.kick(player),
            Order::Ban { player } => self.ban(&player),
            Order::Unban { player } => self.unban(&player),
            Order::Map {
                room,
                map,
                gametype,
            } => self.ask_room(room, |reply| RoomOrder::ChangeMap {
                map,
                gametype,
                reply,
            }),
            Order::Run { room, line } => self.ask_room(room, |reply| RoomOrder::Run(line, reply)),
            Order::Enable { name } => self.ask_supervisor(name, ToggleAction::Enable),
            Order::Disable { name } => self.ask_supervisor(name, ToggleAction::Disable),
            Order::Stop => self
                .stop
                .send(StopReason::Requested)
                .map_err(|_| "the server is stopping already".into()),
        }
    }

    fn ask_room(
        &self,
        room: Option<String>,
        make_order: impl FnOnce(Reply) -> RoomOrder,
    ) -> Result<(), String> {
        let room = self.room(room.as_deref())?;
        send_and_wait(|reply| room.order(make_order(reply)))
    }

    fn ask_supervisor(&self, name: String, action: ToggleAction) -> Result<(), String> {
        send_and_wait(|reply| {
            // If the supervisor has ended, `reply` is dropped here, and the wait fails at once.
            self.mod_toggles
                .send(ModToggle {
                    name,
                    action,
                    reply,
                })
                .ok();
        })
    }
}

/// Gives `send` a channel for the reply, and waits for that reply.
fn send_and_wait(send: impl FnOnce(Reply)) -> Result<(), String> {
    let (reply, receiver) = channel();
    send(reply);
    match receiver.recv_timeout(REPLY_TIMEOUT) {
        Ok(result) => result,
        Err(_) => Err("the server is too busy to answer".into()),
    }
}
