//! Changing a match between two ticks.

use modloom_content::Diagnostic;
use modloom_mods::Package;
use modloom_script::{RotationEntry, Scripts, Value};
use modloom_sim::{
    Command, CommandError, Event, Handle, Hooks, HostEvent, Input, PlayerId, Request, Sim, Verdict,
};

use super::Match;

/// How much of a typed line the log keeps, in bytes. That is more than a command may have.
const LOGGED_LINE_BYTES: usize = 2_000;

/// The scripts as hooks, with the verdict on the first event that they were given.
struct VerdictWatcher<'a> {
    scripts: &'a mut Scripts,
    first: Option<Verdict>,
}

impl Hooks for VerdictWatcher<'_> {
    fn handle(&mut self, sim: &mut Sim, event: &Event) -> Verdict {
        let verdict = self.scripts.handle(sim, event);
        self.first.get_or_insert(verdict);
        verdict
    }
}

impl Match {
    /// Changes the world, and delivers the events that this causes.
    pub fn apply(&mut self, command: Command) -> Result<Option<Handle>, CommandError> {
        let removes_element = matches!(command, Command::RemoveElement(_));
        let made = self.sim.apply_for_host(command)?;
        if removes_element {
            self.scripts.release_removed_elements(&self.sim);
        }
        self.deliver();
        Ok(made)
    }

    /// Emits an event of a registered type, and delivers it. It returns false if a handler has
    /// cancelled the event.
    pub fn emit<E: HostEvent>(&mut self, event: &E) -> Result<bool, CommandError> {
        self.sim.apply_for_host(Command::emit(event))?;
        Ok(self.deliver() != Some(Verdict::Cancel))
    }

    /// Hands the world's waiting events to the scripts, and returns the verdict on the first of
    /// them.
    fn deliver(&mut self) -> Option<Verdict> {
        self.scripts.begin_turn();
        let mut hooks = VerdictWatcher {
            scripts: &mut self.scripts,
            first: None,
        };
        self.sim.deliver(&mut hooks);
        self.sim.log_end_of_deliveries();
        hooks.first
    }

    /// Adds an element, which is written as in a map. Scripts and clients see it as one that a
    /// script has added.
    pub fn add_element(&mut self, element: serde_json::Value) -> Result<(), Diagnostic> {
        let baked = self.scripts.bake_for_host(element.clone())?;
        if self.sim.element_or_removed(baked.id()).is_some() {
            return Err(Diagnostic::error(format!(
                "the id `{}` is in use",
                baked.id()
            )));
        }
        // A rerun bakes the element again, since its mods may differ.
        self.sim.log_request(|| Request::AddElement(element));
        self.sim
            .apply(Command::AddElement(baked.into()))
            .map_err(|cause| Diagnostic::error(cause.to_string()))?;
        self.deliver();
        Ok(())
    }

    /// Adds a player. Its `key` stands for it across reconnects and matches, so it must not be the
    /// player's to choose.
    pub fn join(&mut self, name: &str, key: &str) -> PlayerId {
        self.add_player(name, key, false)
    }

    /// Adds a player that the runtime drives.
    pub fn add_bot(&mut self) -> PlayerId {
        let number = self.bots.next_number();
        let player = self.add_player(&format!("Bot {number}"), &format!("bot:{number}"), true);
        self.bots.add(player, self.setup.seed);
        player
    }

    fn add_player(&mut self, name: &str, key: &str, is_bot: bool) -> PlayerId {
        let made = self.apply(Command::Join {
            name: name.into(),
            key: key.into(),
            is_bot,
        });
        made.ok()
            .flatten()
            .and_then(Handle::player)
            .expect("joining makes a player, and cannot fail")
    }

    /// Sets a player's input, which holds until it is replaced.
    pub fn set_input(
        &mut self,
        player: PlayerId,
        input: impl Into<Input>,
    ) -> Result<(), CommandError> {
        self.sim.set_input(player, input.into())
    }

    /// Runs a line that a player typed, such as `respawn`.
    pub fn command(&mut self, player: PlayerId, line: &str) -> Result<(), String> {
        self.run_line(Some(player), line, false)
    }

    /// Runs a line from the operator's or designer's console, which may use `admin` commands too.
    pub fn admin_command(&mut self, player: Option<PlayerId>, line: &str) -> Result<(), String> {
        self.run_line(player, line, true)
    }

    fn run_line(
        &mut self,
        player: Option<PlayerId>,
        line: &str,
        trusted: bool,
    ) -> Result<(), String> {
        let logged = &line[..line.floor_char_boundary(LOGGED_LINE_BYTES)];
        self.sim.log_request(|| Request::Line {
            player,
            line: logged.into(),
            trusted,
        });
        self.scripts
            .run_command(&mut self.sim, player, line, trusted)
    }

    /// Does again what was asked in another run.
    pub(crate) fn repeat(&mut self, request: Request) {
        // A request that no longer makes sense in this run is passed over.
        match request {
            Request::Input(player, input) => {
                self.set_input(player, input).ok();
            }
            Request::Apply(command) => {
                self.apply(command).ok();
            }
            Request::AddElement(element) => {
                self.add_element(element).ok();
            }
            Request::Line {
                player,
                line,
                trusted,
            } => {
                self.run_line(player, &line, trusted).ok();
            }
            Request::TimeOut => self.time_out(),
        }
    }

    /// Runs a Lua expression, or some statements, inside a mod. It returns their results.
    pub fn evaluate(&mut self, package: &str, code: &str) -> Result<Vec<Value>, String> {
        self.scripts.evaluate(&mut self.sim, package, code)
    }

    /// Sets what `Game.rotation` and `Game.maps` give. Without a rotation, every map is an entry.
    pub fn set_rotation(&mut self, rotation: Option<Vec<RotationEntry>>) {
        self.scripts.rotation = rotation;
    }

    /// Keeps the scripts of this version of a mod from running in this match. The rest of the mod
    /// still counts.
    pub fn leave_out_scripts(&mut self, package: &Package) {
        self.scripts
            .left_out
            .insert((package.name().clone(), package.hash));
    }
}
