//! The clients of a room, and keeping each one up to date.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use axum::extract::ws::{CloseFrame, Message, Utf8Bytes};

use super::protocol::{REPLACED, Role, ToClient};
use super::socket::Link;
use crate::content::{Name, json};
use crate::host::Match;
use crate::host::view::Scene;
use crate::script::Widget;
use crate::sim::{Command, Input, PlayerId};

/// How long a player whose connection dropped stays in the match.
const GRACE: Duration = Duration::from_secs(20);

pub(super) struct Client {
    pub link: Link,
    pub player: Option<PlayerId>,
    /// When its connection dropped.
    dropped: Option<Instant>,
    /// Its HUD as it was last sent, by mod and id.
    hud: Option<Vec<(Name, String, Widget)>>,
}

impl Client {
    pub fn send(&mut self, message: &ToClient<'_>) {
        self.send_text(message.encode());
    }

    pub fn send_text(&mut self, text: Utf8Bytes) {
        // A message must not go missing, so a client that cannot keep up is cut off. It gets everything afresh when it returns.
        if self.link.messages.try_send(Message::Text(text)).is_err() {
            self.drop_connection();
        }
    }

    fn drop_connection(&mut self) {
        self.dropped.get_or_insert_with(Instant::now);
        self.link.messages = tokio::sync::mpsc::channel(1).0;
    }

    /// Gives it a player, unless it has one already, and tells it which.
    pub fn seat(&mut self, game: &mut Match) {
        let player = *self.player.get_or_insert_with(|| game.join(&self.link.name, &self.link.key));
        self.send(&ToClient::Joined { player });
        self.send_hud(game, true);
    }

    fn send_hud(&mut self, game: &Match, with_scores: bool) {
        let told = self.hud.iter().flatten().map(|(package, id, widget)| ((package, &**id), widget));
        let (told, mut now): (BTreeMap<_, _>, _) = (told.collect(), game.scripts.hud.seen_by(self.player));
        for (key, widget) in
            now.iter_mut().filter(|(_, widget)| !with_scores && matches!(widget, Widget::Scoreboard(_)))
        {
            *widget = told.get(key).unwrap_or(widget);
        }
        if self.hud.is_some() && told == now {
            return;
        }
        // An entry that has not changed goes by its id alone.
        let entries = now.iter().map(|(key @ (package, id), widget)| {
            let mut entry =
                if told.get(key) == Some(widget) { serde_json::Value::Null } else { json::to_value(widget) };
            entry["id"] = format!("{package}/{id}").into();
            entry
        });
        let entries = entries.collect();
        self.hud =
            Some(now.into_iter().map(|((package, id), widget)| (package.clone(), id.into(), widget.clone())).collect());
        self.send(&ToClient::Hud { entries });
    }

    fn is_tab_of(&self, link: &Link) -> bool {
        (&self.link.key, &self.link.session) == (&link.key, &link.session)
    }
}

#[derive(Default)]
pub(super) struct Clients(Vec<Client>);

impl Clients {
    /// Takes in a connection. One from a tab that was here before gets that tab's player back.
    pub fn connect(&mut self, link: Link) -> &mut Client {
        let earlier = self.0.iter().position(|client| client.is_tab_of(&link));
        let earlier = earlier.map(|at| self.0.remove(at));
        if let Some(earlier) = &earlier {
            let reason = "this player is now in another tab".into();
            drop(earlier.link.messages.try_send(Message::Close(Some(CloseFrame { code: REPLACED, reason }))));
        }
        let player = earlier.and_then(|earlier| earlier.player);
        self.0.push_mut(Client { link, player, dropped: None, hud: None })
    }

    /// Whether this tab has been here before, and still has its place.
    pub fn knows(&self, link: &Link) -> bool {
        self.0.iter().any(|client| client.is_tab_of(link))
    }

    pub fn connected(&self) -> impl Iterator<Item = &Client> {
        self.0.iter().filter(|client| client.dropped.is_none())
    }

    /// Removes clients and their players at once, and tells them why.
    pub fn send_away(&mut self, mut game: Option<&mut Match>, reason: &str, is_meant: impl Fn(&Link) -> bool) {
        for client in self.0.extract_if(.., |client| is_meant(&client.link)) {
            client.link.refuse(reason);
            game.iter_mut().zip(client.player).for_each(|(game, player)| drop(game.apply(Command::Leave(player))));
        }
    }

    pub fn disconnect(&mut self, number: u64) {
        self.get(number).into_iter().for_each(Client::drop_connection);
    }

    pub fn get(&mut self, number: u64) -> Option<&mut Client> {
        self.0.iter_mut().find(|client| client.link.number == number)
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
        self.send_where(|| message.encode(), |client| client.link.role == Role::Designer);
    }

    fn send_where(&mut self, mut encode: impl FnMut() -> Utf8Bytes, wanted: impl Fn(&Client) -> bool) {
        let mut text = None;
        for client in self.0.iter_mut().filter(|client| client.dropped.is_none() && wanted(client)) {
            client.send_text(text.get_or_insert_with(&mut encode).clone());
        }
    }

    /// After a rewind, seats those who joined since, and removes the players of those who left since.
    pub fn seat_again(&mut self, game: &mut Match) {
        let people = game.world().players().filter(|player| !player.is_bot);
        let mut unclaimed: Vec<_> = people.map(|player| (player.id, player.key.clone())).collect();
        for client in &mut self.0 {
            let own =
                unclaimed.extract_if(.., |(id, key)| client.player == Some(*id) && **key == client.link.key).next();
            client.player = own.map(|(id, _)| id);
        }
        unclaimed.into_iter().for_each(|(player, _)| drop(game.apply(Command::Leave(player))));
        self.0.iter_mut().filter(|client| client.player.is_none()).for_each(|client| client.seat(game));
    }

    /// Seats everyone who is connected in a match that has just begun.
    pub fn seat_all(&mut self, game: &mut Match) {
        self.0.retain(|client| client.dropped.is_none());
        for client in &mut self.0 {
            client.player = None;
            client.seat(game);
        }
    }

    /// Removes those who dropped and have not come back. With many of them, those who connected first go early,
    /// and so does one if its place `is_needed`.
    pub fn expire(&mut self, mut game: Option<&mut Match>, is_needed: bool) {
        let dropped = self.0.iter().filter(|client| client.dropped.is_some()).count();
        let mut excess = dropped.saturating_sub(32).max(is_needed.into());
        self.0.retain(|client| {
            let expired = client.dropped.is_some_and(|since| excess > 0 || since.elapsed() > GRACE);
            excess -= usize::from(expired && excess > 0);
            if let Some((game, player)) = game.as_mut().zip(client.player).filter(|_| expired) {
                drop(game.apply(Command::Leave(player)));
            }
            !expired
        });
    }

    /// Hands the match each player's input. One who has dropped lets go of everything.
    pub fn apply_inputs(&self, game: &mut Match) {
        for client in &self.0 {
            let input = if client.dropped.is_some() { Input::default() } else { client.link.input.take() };
            if let Some(player) = client.player {
                drop(game.set_input(player, input));
            }
        }
    }

    pub fn send_huds(&mut self, game: &Match, with_scores: bool) {
        self.0
            .iter_mut()
            .filter(|client| client.dropped.is_none())
            .for_each(|client| client.send_hud(game, with_scores));
    }

    pub fn send_snapshots(&self, game: &Match, scene: &Scene) {
        let mut snapshot = None;
        for client in self.0.iter().filter(|client| client.dropped.is_none()) {
            let bytes = snapshot.get_or_insert_with(|| scene.snapshot(game)).encode(&scene.own(game, client.player));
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
