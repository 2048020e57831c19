//! The clients of a room, and keeping each one up to date.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use axum::extract::ws::Utf8Bytes;

use super::hud::HudTracker;
use super::link::Link;
use super::protocol::{CLOSE_REPLACED, Role, ToClient};
use modloom_host::Match;
use modloom_host::content::limits;
use modloom_host::view::Scene;
use modloom_host::world::{Command, Input, PlayerId};

/// How long a player whose connection dropped stays in the match.
pub(crate) const RECONNECT_GRACE: Duration = Duration::from_secs(20);
/// How many clients whose connections have dropped are kept at most.
const MAX_DROPPED_CLIENTS: usize = 32;
/// How many bytes may wait for a client before its HUD is held back.
const HUD_BACKLOG_BYTES: usize = limits::MIB;

/// One browser tab in a room. It outlives its connection for a while, so that it can reconnect.
pub(crate) struct Client {
    pub link: Link,
    pub player: Option<PlayerId>,
    /// The time at which the connection dropped. This is `None` while the client is connected.
    dropped_at: Option<Instant>,
    hud: HudTracker,
}

impl Client {
    pub fn send(&mut self, message: &ToClient<'_>) {
        self.send_text(message.encode());
    }

    pub fn send_text(&mut self, text: Utf8Bytes) {
        // A message must not go missing, so a client that cannot keep up is cut off. It gets
        // everything afresh when it returns.
        if !self.link.send(text) {
            self.drop_connection();
        }
    }

    fn is_connected(&self) -> bool {
        self.dropped_at.is_none()
    }

    fn drop_connection(&mut self) {
        self.dropped_at.get_or_insert_with(Instant::now);
        // Replacing the sender closes the queue, which ends the connection's task.
        let (closed_sender, _) = tokio::sync::mpsc::channel(1);
        self.link.messages = closed_sender;
    }

    /// Gives the client a player unless it has one, and sends it the player's id and HUD.
    pub fn join_match(&mut self, game: &mut Match) {
        let player = *self
            .player
            .get_or_insert_with(|| game.join(&self.link.name, &self.link.key));
        self.send(&ToClient::Joined { player });
        self.hud.invalidate();
        self.send_hud(game, true);
    }

    fn send_hud(&mut self, game: &Match, with_scores: bool) {
        if let Some(message) = self.hud.update(game, self.player, with_scores) {
            self.send_text(message.into());
        }
    }

    /// Takes the client's player out of the match.
    fn leave(self, game: Option<&mut Match>) {
        if let Some(game) = game
            && let Some(player) = self.player
        {
            // An error means that the player is gone already, as it may be after a rewind.
            game.apply(Command::Leave(player)).ok();
        }
    }

    fn is_same_tab(&self, link: &Link) -> bool {
        self.link.key == link.key && self.link.session == link.session
    }
}

/// The clients of a room, in the order in which they connected.
#[derive(Default)]
pub(crate) struct Clients(Vec<Client>);

impl Clients {
    /// Adds a connection. If its tab was here before, it gets that tab's player back.
    pub fn connect(&mut self, link: Link) -> &mut Client {
        let mut player = None;
        if let Some(index) = self.0.iter().position(|client| client.is_same_tab(&link)) {
            let earlier = self.0.remove(index);
            earlier
                .link
                .close(CLOSE_REPLACED, "this player is now in another tab");
            player = earlier.player;
        }
        self.0.push_mut(Client {
            link,
            player,
            dropped_at: None,
            hud: HudTracker::default(),
        })
    }

    /// Returns whether this link's tab has been here before, and has not been removed yet.
    pub fn has_tab(&self, link: &Link) -> bool {
        self.0.iter().any(|client| client.is_same_tab(link))
    }

    pub fn connected(&self) -> impl Iterator<Item = &Client> {
        self.0.iter().filter(|client| client.is_connected())
    }

    /// Removes the chosen clients and their players at once, and sends them the reason.
    pub fn kick(
        &mut self,
        mut game: Option<&mut Match>,
        reason: &str,
        is_chosen: impl Fn(&Link) -> bool,
    ) {
        for client in self.0.extract_if(.., |client| is_chosen(&client.link)) {
            client.link.refuse(reason);
            client.leave(game.as_deref_mut());
        }
    }

    /// Marks a connection as dropped. Its player stays in the match until [`Self::expire`].
    pub fn disconnect(&mut self, number: u64) {
        if let Some(client) = self.get(number) {
            client.drop_connection();
        }
    }

    /// Returns the client whose connection has this [`Link::number`].
    pub fn get(&mut self, number: u64) -> Option<&mut Client> {
        self.0
            .iter_mut()
            .find(|client| client.link.number == number)
    }

    pub fn send_to(&mut self, player: PlayerId, message: &ToClient<'_>) {
        self.send_where(|| message.encode(), |client| client.player == Some(player));
    }

    pub fn broadcast(&mut self, message: &ToClient<'_>) {
        self.broadcast_text(|| message.encode());
    }

    pub fn broadcast_text(&mut self, text: impl FnMut() -> Utf8Bytes) {
        self.send_where(text, |_| true);
    }

    pub fn send_to_designers(&mut self, message: &ToClient<'_>) {
        self.send_where(
            || message.encode(),
            |client| client.link.role == Role::Designer,
        );
    }

    /// Sends a message to the connected clients that are chosen. The message is encoded once, and
    /// not at all if there are none.
    fn send_where(
        &mut self,
        mut encode: impl FnMut() -> Utf8Bytes,
        is_chosen: impl Fn(&Client) -> bool,
    ) {
        let mut text = None;
        for client in &mut self.0 {
            if client.is_connected() && is_chosen(client) {
                client.send_text(text.get_or_insert_with(&mut encode).clone());
            }
        }
    }

    /// Matches clients with players again after a rewind. The players of clients that have left
    /// since then are removed, and clients that have joined since then get new players.
    pub fn sync_players(&mut self, game: &mut Match) {
        let mut unclaimed = Vec::new();
        for player in game.world().players() {
            if !player.is_bot {
                unclaimed.push((player.id, player.key.clone()));
            }
        }
        for client in &mut self.0 {
            let position = unclaimed
                .iter()
                .position(|(id, key)| client.player == Some(*id) && **key == client.link.key);
            if let Some(index) = position {
                unclaimed.remove(index);
            } else {
                client.player = None;
            }
        }
        for (player, _) in unclaimed {
            // An error means that the player is gone already.
            game.apply(Command::Leave(player)).ok();
        }
        for client in &mut self.0 {
            if client.player.is_none() {
                client.join_match(game);
            }
        }
    }

    /// Gives every connected client a player in a match that has just begun, and forgets the rest.
    pub fn join_new_match(&mut self, game: &mut Match) {
        self.0.retain(Client::is_connected);
        for client in &mut self.0 {
            client.player = None;
            client.join_match(game);
        }
    }

    /// Removes the clients whose connections dropped at least `grace` ago. If too many have
    /// dropped, those that connected first are removed early.
    pub fn expire(&mut self, mut game: Option<&mut Match>, grace: Duration) {
        let dropped_count = self.0.len() - self.connected().count();
        let mut excess = dropped_count.saturating_sub(MAX_DROPPED_CLIENTS);
        let mut index = 0;
        while let Some(client) = self.0.get(index) {
            if let Some(dropped_at) = client.dropped_at
                && (excess > 0 || dropped_at.elapsed() >= grace)
            {
                excess = excess.saturating_sub(1);
                self.0.remove(index).leave(game.as_deref_mut());
            } else {
                index += 1;
            }
        }
    }

    /// Removes one client to free a place for a newcomer, and returns whether that was possible.
    pub fn make_room_for(&mut self, newcomer: &Link, game: Option<&mut Match>) -> bool {
        let Some(index) = self.choose_client_to_evict(newcomer) else {
            return false;
        };
        let client = self.0.remove(index);
        client
            .link
            .refuse("the room is full, so this tab has made way for another player");
        client.leave(game);
        true
    }

    /// Returns the index of the client that must give its place to `newcomer`. A tab that has
    /// dropped gives way to anybody. A person's extra tab gives way to a person who has no tab.
    fn choose_client_to_evict(&self, newcomer: &Link) -> Option<usize> {
        if let Some(index) = self.0.iter().position(|client| !client.is_connected()) {
            return Some(index);
        }
        if self.0.iter().any(|client| client.link.key == newcomer.key) {
            return None;
        }
        let mut seen_keys = BTreeSet::new();
        let mut newest_extra_tab = None;
        for (index, client) in self.0.iter().enumerate() {
            let is_first_tab = seen_keys.insert(&client.link.key);
            if !is_first_tab {
                newest_extra_tab = Some(index);
            }
        }
        newest_extra_tab
    }

    /// Gives the match each player's input. A player whose connection has dropped presses nothing.
    pub fn apply_inputs(&self, game: &mut Match) {
        for client in &self.0 {
            let input = if client.is_connected() {
                client.link.input.take()
            } else {
                Input::default()
            };
            if let Some(player) = client.player {
                // An error means that the player is no longer in the match, and needs no input.
                game.set_input(player, input).ok();
            }
        }
    }

    /// Sends the changes to each client's HUD. A client that is behind gets the newest HUD once it
    /// has caught up.
    pub fn send_huds(&mut self, game: &Match, with_scores: bool) {
        for client in &mut self.0 {
            if client.is_connected()
                && client.link.waiting_bytes.load(Ordering::Relaxed) < HUD_BACKLOG_BYTES
            {
                client.send_hud(game, with_scores);
            }
        }
    }

    /// Sends each connected client a snapshot. The part that they all share is encoded only once.
    pub fn send_snapshots(&self, game: &Match, scene: &Scene) {
        let mut shared = None;
        for client in self.connected() {
            let shared = shared.get_or_insert_with(|| scene.snapshot(game).encode_shared());
            let bytes = scene.own(game, client.player).append_to(shared.clone());
            client.link.snapshots.send_replace(bytes.into());
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
