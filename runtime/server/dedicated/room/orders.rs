//! Carrying out what the operator and the supervisor ask of a room.

use std::ops::ControlFlow;

use super::Room;
use crate::dedicated::handle::{RoomOrder, send_reply};

impl Room {
    /// Carries out an order. Returns `Break` if the order has closed the room.
    pub(super) fn handle_order(&mut self, order: RoomOrder) -> ControlFlow<()> {
        match order {
            RoomOrder::Update(prepared, baked) => {
                self.update(prepared);
                // `baked` had to live until now, so that the update could reuse its map.
                drop(baked);
            }
            RoomOrder::ChangeMap {
                map,
                gametype,
                reply,
            } => {
                let changed = self.change_map(&map, gametype);
                send_reply(&reply, changed.map_err(|faults| faults.summary()));
            }
            RoomOrder::Run(line, reply) => send_reply(&reply, self.run_command(&line)),
            RoomOrder::Kick(filter, reason) => {
                let game = self
                    .session
                    .running
                    .as_mut()
                    .map(|running| &mut running.game);
                self.session.clients.kick(game, reason, &*filter);
            }
            RoomOrder::Close(reason) => {
                self.session.clients.kick(None, reason, |_| true);
                self.metrics.players.set(0);
                self.end_match();
                return ControlFlow::Break(());
            }
        }
        self.publish_report();
        ControlFlow::Continue(())
    }

    fn run_command(&mut self, line: &str) -> Result<(), String> {
        let game = self.session.game().ok_or("no match is running")?;
        let errors_before = game.script_errors();
        game.admin_command(None, line)?;
        if game.script_errors() > errors_before {
            return Err("a script has failed during that command; `rooms` lists its error".into());
        }
        Ok(())
    }
}
