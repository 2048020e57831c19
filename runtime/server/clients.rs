//! The clients of a room, and keeping each one up to date.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use axum::extract::ws::{CloseFrame, Message, Utf8Bytes};

use super::protocol::{REPLACED, Role, ToClient};
use super::screen::Screen;
use super::socket::Link;
use modloom_host::Match;
use modloom_host::content::limits;
use modloom_host::view::Scene;
use modloom_host::world::{Command, Input, PlayerId};

/// How long a player whose connection dropped stays in the match.
pub(crate) const GRACE: Duration = Duration::from_secs(20);
/// How many such players stay at most.
const MOST_DROPPED: usize = 32;
/// How many bytes may wait for a client before its HUD is held back.
const BEHIND_BYTES: usize = limits::MIB;

pub(crate) struct Client {
    pub link: Link,
    pub player: Option<PlayerId>,
    /// When its connection dropped.
    dropped: Option<Instant>,
    screen: Screen,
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

    fn drop_connection(&mut self) {
        self.dropped.get_or_insert_with(Instant::now);
        self.link.messages = tokio::sync::mpsc::channel(1).0;
    }

    /// Gives it a player, unless it has one already, and tells it which.
    pub fn seat(&mut self, game: &mut Match) {
        let player = *self
            .player
            .get_or_insert_with(|| game.join(&self.link.name, &self.link.key));
        self.send(&ToClient::Joined { player });
        self.screen.look_again();
        self.send_hud(game, true);
    }

    fn send_hud(&mut self, game: &Match, with_scores: bool) {
        if let Some(message) = self.screen.update(game, self.player, with_scores) {
            self.send_text(message.into());
        }
    }

    /// Takes its player out of the match.
    fn leave(self, game: Option<&mut Match>) {
        if let Some(game) = game
            && let Some(player) = self.player
        {
            // A rewind may have removed the player already.
            drop(game.apply(Command::Leave(player)));
        }
    }

    fn is_tab_of(&self, link: &Link) -> bool {
        (&self.link.key, &self.link.session) == (&link.key, &link.session)
    }
}

#[derive(Default)]
pub(crate) struct Clients(Vec<Client>);

impl Clients {
    /// Takes in a connection. One from a tab that was here before gets that tab's player back.
    pub fn connect(&mut self, link: Link) -> &mut Client {
        let earlier = self.0.iter().position(|client| client.is_tab_of(&link));
        let earlier = earlier.map(|at| self.0.remove(at));
        if let Some(earlier) = &earlier {
            let reason = "this player is now in another tab".into();
            drop(
                earlier
                    .link
                    .messages
                    .try_send(Message::Close(Some(CloseFrame {
                        code: REPLACED,
                        reason,
                    }))),
            );
        }
        let player = earlier.and_then(|earlier| earlier.player);
        self.0.push_mut(Client {
            link,
            player,
            dropped: None,
            screen: Screen::default(),
        })
    }

    /// Whether this tab has been here before, and still has its place.
    pub fn knows(&self, link: &Link) -> bool {
        self.0.iter().any(|client| client.is_tab_of(link))
    }

    pub fn connected(&self) -> impl Iterator<Item = &Client> {
        self.0.iter().filter(|client| client.dropped.is_none())
    }

    /// Removes clients and their players at once, and tells them why.
    pub fn send_away(
        &mut self,
        mut game: Option<&mut Match>,
        reason: &str,
        is_meant: impl Fn(&Link) -> bool,
    ) {
        for client in self.0.extract_if(.., |client| is_meant(&client.link)) {
            client.link.refuse(reason);
            client.leave(game.as_deref_mut());
        }
    }

    pub fn disconnect(&mut self, number: u64) {
        self.get(number)
            .into_iter()
            .for_each(Client::drop_connection);
    }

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

    pub fn tell_designers(&mut self, message: &ToClient<'_>) {
        self.send_where(
            || message.encode(),
            |client| client.link.role == Role::Designer,
        );
    }

    fn send_where(
        &mut self,
        mut encode: impl FnMut() -> Utf8Bytes,
        wanted: impl Fn(&Client) -> bool,
    ) {
        let mut text = None;
        for client in self
            .0
            .iter_mut()
            .filter(|client| client.dropped.is_none() && wanted(client))
        {
            client.send_text(text.get_or_insert_with(&mut encode).clone());
        }
    }

    /// After a rewind, seats those who joined since, and removes the players of those who left
    /// since.
    pub fn seat_again(&mut self, game: &mut Match) {
        let people = game.world().players().filter(|player| !player.is_bot);
        let mut unclaimed: Vec<_> = people
            .map(|player| (player.id, player.key.clone()))
            .collect();
        for client in &mut self.0 {
            let own = unclaimed
                .extract_if(.., |(id, key)| {
                    client.player == Some(*id) && **key == client.link.key
                })
                .next();
            client.player = own.map(|(id, _)| id);
        }
        unclaimed
            .into_iter()
            .for_each(|(player, _)| drop(game.apply(Command::Leave(player))));
        self.0
            .iter_mut()
            .filter(|client| client.player.is_none())
            .for_each(|client| client.seat(game));
    }

    /// Seats everyone who is connected in a match that has just begun.
    pub fn seat_all(&mut self, game: &mut Match) {
        self.0.retain(|client| client.dropped.is_none());
        for client in &mut self.0 {
            client.player = None;
            client.seat(game);
        }
    }

    /// Removes those who dropped more than `grace` ago. With many of them, those who connected
    /// first go early.
    pub fn expire(&mut self, mut game: Option<&mut Match>, grace: Duration) {
        let dropped = self
            .0
            .iter()
            .filter(|client| client.dropped.is_some())
            .count();
        let mut excess = dropped.saturating_sub(MOST_DROPPED);
        let is_expired = |client: &mut Client| {
            let Some(since) = client.dropped else {
                return false;
            };
            let is_excess = excess > 0;
            excess = excess.saturating_sub(1);
            is_excess || since.elapsed() >= grace
        };
        for client in self.0.extract_if(.., is_expired) {
            client.leave(game.as_deref_mut());
        }
    }

    /// Frees a place for a newcomer, and says whether it could. A tab that has dropped gives way to
    /// anybody. The second tab of one person gives way to a person who has none.
    pub fn make_room_for(&mut self, newcomer: &Link, game: Option<&mut Match>) -> bool {
        let mut giving_way = self.0.iter().position(|client| client.dropped.is_some());
        if giving_way.is_none() && self.0.iter().all(|client| client.link.key != newcomer.key) {
            let mut keys = BTreeSet::new();
            let further_tabs = self
                .0
                .iter()
                .enumerate()
                .filter(|(_, client)| !keys.insert(&client.link.key));
            giving_way = further_tabs.map(|(at, _)| at).max();
        }
        let Some(at) = giving_way else { return false };
        let client = self.0.remove(at);
        client
            .link
            .refuse("the room is full, so this tab has made way for another player");
        client.leave(game);
        true
    }

    /// Hands the match each player's input. One who has dropped lets go of everything.
    pub fn apply_inputs(&self, game: &mut Match) {
        for client in &self.0 {
            let input = if client.dropped.is_some() {
                Input::default()
            } else {
                client.link.input.take()
            };
            if let Some(player) = client.player {
                drop(game.set_input(player, input));
            }
        }
    }

    /// Sends what has changed of the HUDs. A client that is behind gets the newest HUD once it has
    /// caught up.
    pub fn send_huds(&mut self, game: &Match, with_scores: bool) {
        for client in &mut self.0 {
            if client.dropped.is_none()
                && client.link.waiting_bytes.load(Ordering::Relaxed) < BEHIND_BYTES
            {
                client.send_hud(game, with_scores);
            }
        }
    }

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
