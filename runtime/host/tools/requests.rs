//! The host's side of the `Test` library: one case's match, and the answers to what the case asks.

use std::sync::Arc;
use std::time::Instant;

use super::testing::Suite;
use crate::keyframes::Keyframe;
use crate::loader::Candidate;
use crate::{Match, Notice, Setup};
use modloom_content::{Diagnostics, json};
use modloom_mods::Packages;
use modloom_script::{Logged, Message, TableFields, TestStep, TestThread, Value, matches};
use modloom_sim::{Command, Controls, Handle, PlayerId};

/// How many ticks and calls a case may take together, so that one that never ends is stopped.
const EFFORT: u64 = 1_000_000;
const SNAPSHOT_EFFORT: u64 = 500;
const START_KEYS: [&str; 5] = ["map", "gametype", "seed", "settings", "pickupRespawnTime"];

type Answer = Result<Vec<Value>, String>;

pub(super) struct Case<'a> {
    suite: &'a Suite,
    game: Match,
    thread: TestThread,
    started: bool,
    /// The files that the case has laid over the mod under test.
    written: Vec<(String, Vec<u8>)>,
    events: Vec<Logged>,
    notices: Vec<Notice>,
    /// What `Test.snapshot` has kept, each with the events up to then. Those of an earlier match
    /// are `None`.
    snapshots: Vec<Option<(Keyframe, Vec<Logged>)>>,
    effort: u64,
    /// Whether the case has read `mod:error`, and so takes script errors on itself.
    pub expects_errors: bool,
}

impl<'a> Case<'a> {
    pub fn new(suite: &'a Suite, game: Match, thread: TestThread) -> Self {
        Self {
            suite,
            game,
            thread,
            started: false,
            written: Vec::new(),
            events: Vec::new(),
            notices: Vec::new(),
            snapshots: Vec::new(),
            effort: 0,
            expects_errors: false,
        }
    }

    pub fn resume(&mut self, reply: &[Value]) -> TestStep {
        self.game
            .scripts
            .resume_test(&mut self.game.sim, &self.thread, reply)
    }

    /// Returns everything that the case's matches had to say.
    pub fn finish(mut self) -> Vec<Notice> {
        self.notices.extend(self.game.take_notices());
        self.notices
    }

    /// Replies with true and the results, or with false and the reason. It returns `None` once the
    /// case has taken too long.
    pub fn answer(&mut self, request: &[Value]) -> Option<Vec<Value>> {
        self.effort += 1;
        let part = |position: usize| request.get(position).unwrap_or(&Value::Nil);
        let reply = match self.dispatch(part(0).as_str().unwrap_or_default(), part(1), part(2)) {
            Ok(results) => [vec![true.into()], results].concat(),
            Err(cause) => vec![false.into(), cause.into()],
        };
        (self.effort <= EFFORT).then_some(reply)
    }

    fn dispatch(&mut self, name: &str, first: &Value, second: &Value) -> Answer {
        if name == "start" {
            return self.start(first);
        }
        if !self.started {
            self.start(&Value::Nil)?;
        }
        let rate = f64::from(self.game.sim.tick_rate());
        let result: Value = match name {
            "join" if second.get("bot") == &Value::Bool(true) => self.game.add_bot().into(),
            "join" => self
                .game
                .join(text(first)?, &format!("test:{}", text(first)?))
                .into(),
            "leave" => self.game.apply(Command::Leave(player(first)?))?.into(),
            "input" => {
                let controls: Controls = if *second == Value::Nil {
                    Controls::default()
                } else {
                    json::read(&second.to_content()?)?
                };
                self.game.set_input(player(first)?, controls)?.into()
            }
            "command" if *first == Value::Nil => {
                return Ok(outcome(self.game.admin_command(None, text(second)?)));
            }
            "command" => return Ok(outcome(self.game.command(player(first)?, text(second)?))),
            "step" => {
                return self.advance(if *first == Value::Nil {
                    1.0
                } else {
                    amount(first)?
                });
            }
            "run" => return self.advance(amount(first)? * rate),
            "timeUp" => {
                self.game.time_out();
                Value::Nil
            }
            "events" => self.events(text(first)?)?,
            "state" => self.game.state(if *first == Value::Nil {
                &self.suite.name
            } else {
                text(first)?
            })?,
            "hash" => format!("{:016x}", self.game.sim.hash()).into(),
            "snapshot" => self.snapshot()?,
            "restore" => self.restore(first)?,
            "write" => return self.write(text(first)?, second),
            "hud" => self.hud(if *first == Value::Nil {
                None
            } else {
                Some(player(first)?)
            }),
            _ => return Err("a case may not yield by itself".into()),
        };
        Ok(vec![result])
    }

    /// Returns the suite's mods, with the files that the case has written.
    fn packages(&self) -> Result<Packages, Diagnostics> {
        let original = &self.suite.program.content.packages;
        let mut packages = Vec::new();
        for package in original.iter() {
            if *package.name() == self.suite.name {
                let written = self.written.iter().map(|(path, bytes)| (&**path, &**bytes));
                packages.push(Arc::new(package.with_files(written)?));
            } else {
                packages.push(package.clone());
            }
        }
        original.with_only(packages)
    }

    fn prepare(&self, setup: &Setup) -> Result<Candidate, Diagnostics> {
        let mut warnings = Diagnostics::default();
        match setup.prepare(
            self.packages()?,
            Some(&self.game.scripts.program),
            &mut warnings,
        ) {
            Some(program) => Ok(Candidate {
                warnings,
                ..program.into()
            }),
            None => Err(warnings),
        }
    }

    fn start(&mut self, options: &Value) -> Answer {
        let setup = self.setup_for(options)?;
        let mut game = Match::new(
            &setup,
            self.prepare(&setup)
                .map_err(|faults| faults.summary())?
                .program,
        );
        game.scripts.adopt_test(&self.thread, &self.game.scripts);
        game.load().map_err(|faults| faults.summary())?;
        game.begin();
        let mut last_game = std::mem::replace(&mut self.game, game);
        self.notices.extend(last_game.take_notices());
        self.events.clear();
        self.snapshots.fill_with(|| None);
        self.started = true;
        Ok(Vec::new())
    }

    /// Reads the options of `Test.start`. An inline map or gametype becomes a file of the mod under
    /// test.
    fn setup_for(&mut self, options: &Value) -> Result<Setup, String> {
        if !matches!(options, Value::Nil | Value::Table(_)) {
            return Err(format!("expected a table, found {}", options.describe()));
        }
        TableFields::new(options.clone(), &START_KEYS)?;
        let mut setup = self.suite.setup.clone();
        let inline = &self.suite.inline;
        let map_path = format!("maps/{inline}.json");
        let data_path = format!("data/{inline}.json");
        self.written
            .retain(|(path, _)| *path != map_path && *path != data_path);
        match options.get("map") {
            Value::Nil => {}
            map @ Value::Table(_) => self
                .written
                .push((map_path, json::pretty(&map.to_content()?).into())),
            id => setup.map = text(id)?.into(),
        }
        match options.get("gametype") {
            Value::Nil => {}
            gametype @ Value::Table(_) => {
                let data = serde_json::json!({ "gametypes": { inline: gametype.to_content()? } });
                self.written.push((data_path, json::pretty(&data).into()));
                setup.gametype = Some(inline.clone());
            }
            id => setup.gametype = Some(text(id)?.into()),
        }
        if *options.get("seed") != Value::Nil {
            setup.seed = amount(options.get("seed"))? as u64;
        }
        if *options.get("pickupRespawnTime") != Value::Nil {
            setup = setup.pickup_respawn_time(amount(options.get("pickupRespawnTime"))?);
        }
        // Settings are by mod, as in a map. Those of the mod under test may also stand on their
        // own.
        for (name, value) in options.get("settings").entries() {
            if let Value::Table(of_mod) = value {
                for (key, value) in &of_mod.entries {
                    setup = setup.setting(
                        name.as_str().unwrap_or_default(),
                        key.to_string(),
                        value.to_content()?,
                    );
                }
            } else {
                setup = setup.setting(&*self.suite.name, name.to_string(), value.to_content()?);
            }
        }
        Ok(setup)
    }

    fn advance(&mut self, ticks: f64) -> Answer {
        let ticks = ticks.round() as u64;
        self.effort = self.effort.saturating_add(ticks);
        if self.effort > EFFORT {
            return Ok(Vec::new());
        }
        for _ in 0..ticks {
            self.game.step();
            self.events.extend(self.game.take_events());
            self.events.push(Logged {
                tick: self.game.sim.tick(),
                message: Message::named("game:tick", []),
            });
        }
        Ok(Vec::new())
    }

    fn events(&mut self, pattern: &str) -> Result<Value, String> {
        self.game.program().content.api.check_pattern(pattern)?;
        self.expects_errors |= pattern == "mod:error";
        self.events.extend(self.game.take_events());
        Ok(Value::list(
            self.events
                .iter()
                .filter(|event| matches(pattern, event.message.name()))
                .map(Logged::to_value),
        ))
    }

    fn snapshot(&mut self) -> Result<Value, String> {
        self.events.extend(self.game.take_events());
        self.effort += SNAPSHOT_EFFORT + self.events.len() as u64 / 100;
        self.snapshots
            .push(Some((self.game.keyframe(usize::MAX)?, self.events.clone())));
        let number = self.snapshots.len() as u32;
        Ok(Value::record([
            ("number", number.into()),
            ("tick", self.game.sim.tick().into()),
        ]))
    }

    fn restore(&mut self, snapshot: &Value) -> Result<Value, String> {
        let number = snapshot.get("number").as_number().unwrap_or_default() as usize;
        let found = number
            .checked_sub(1)
            .and_then(|index| self.snapshots.get(index));
        let found = found.ok_or_else(|| {
            format!(
                "expected what `Test.snapshot` gave, found {}",
                snapshot.describe()
            )
        })?;
        let (keyframe, events) = found
            .as_ref()
            .ok_or("this snapshot is of a match before the last `Test.start`")?;
        self.events.extend(self.game.take_events());
        self.game
            .restore(keyframe)
            .map_err(|faults| faults.summary())?;
        self.events.clone_from(events);
        self.effort += SNAPSHOT_EFFORT;
        Ok(Value::Nil)
    }

    fn write(&mut self, path: &str, contents: &Value) -> Answer {
        let Value::Text(bytes) = contents else {
            return Err(format!("expected a string, found {}", contents.describe()));
        };
        self.written
            .push((modloom_content::Files::join("", path)?, bytes.to_vec()));
        let reloaded = self
            .prepare(&self.game.setup)
            .and_then(|candidate| self.game.switch(candidate.patient(), Instant::now()));
        let reloaded =
            reloaded.inspect_err(|faults| self.game.report_failed_reload(faults.clone()));
        Ok(outcome(
            reloaded.map(|_| ()).map_err(|faults| faults.summary()),
        ))
    }

    /// Returns what a player sees: the entries of the mod under test by id, and those of others by
    /// `mod/id`.
    fn hud(&mut self, player: Option<PlayerId>) -> Value {
        let seen = self
            .game
            .scripts
            .hud
            .seen_by(player)
            .into_iter()
            .map(|shown| {
                let id = if shown.package == self.suite.name {
                    shown.id.clone()
                } else {
                    shown.full_id()
                };
                (id, json::to_value(&shown.widget))
            });
        Value::from(&seen.collect::<serde_json::Value>())
    }
}

fn outcome(result: Result<(), String>) -> Vec<Value> {
    result.map_or_else(
        |message| vec![false.into(), message.into()],
        |()| vec![true.into()],
    )
}

fn text(value: &Value) -> Result<&str, String> {
    value
        .as_str()
        .ok_or_else(|| format!("expected a string, found {}", value.describe()))
}

fn amount(value: &Value) -> Result<f64, String> {
    let amount = value
        .as_number()
        .filter(|amount| amount.is_finite() && *amount >= 0.0);
    amount.ok_or_else(|| {
        format!(
            "expected a number that is not negative, found {}",
            value.describe()
        )
    })
}

fn player(value: &Value) -> Result<PlayerId, String> {
    match value.as_handle() {
        Some(Handle::Player(id)) => Ok(id),
        _ => Err(format!("expected a player, found {}", value.describe())),
    }
}
