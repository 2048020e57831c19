//! The host's side of the `Test` library: one case's match, and the answers to what the case asks.

use std::sync::Arc;
use std::time::Instant;

use super::testing::Suite;
use crate::history::Keyframe;
use crate::loader::Candidate;
use crate::{Match, Notice, Setup};
use modloom_content::{Diagnostics, json, unknown};
use modloom_mods::{Package, Packages};
use modloom_script::{Logged, Message, TestStep, TestThread, Value, check_pattern, matches};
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
    /// What `Test.snapshot` has kept, each with the events up to then. Those of an earlier match are `None`.
    snapshots: Vec<Option<(Keyframe, Vec<Logged>)>>,
    effort: u64,
    /// Whether the case has read `mod:error`, and so takes script errors on itself.
    pub expects_errors: bool,
}

impl<'a> Case<'a> {
    pub fn new(suite: &'a Suite, game: Match, thread: TestThread) -> Self {
        let (written, events, notices, snapshots) = Default::default();
        Self {
            suite,
            game,
            thread,
            started: false,
            written,
            events,
            notices,
            snapshots,
            effort: 0,
            expects_errors: false,
        }
    }

    pub fn resume(&mut self, reply: &[Value]) -> TestStep {
        self.game.scripts.resume_test(&mut self.game.sim, &self.thread, reply)
    }

    /// Everything that the case's matches had to say.
    pub fn finish(mut self) -> Vec<Notice> {
        self.notices.extend(self.game.take_notices());
        self.notices
    }

    /// True and the results, or false and why not. `None` once the case has taken too long.
    pub fn answer(&mut self, request: &[Value]) -> Option<Vec<Value>> {
        self.effort += 1;
        let argument = |at: usize| request.get(at + 1).unwrap_or(&Value::Nil);
        let answer =
            self.dispatch(request.first().and_then(Value::as_str).unwrap_or_default(), argument(0), argument(1));
        let reply = answer
            .map_or_else(|cause| vec![false.into(), cause.into()], |results| [vec![true.into()], results].concat());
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
            "join" => self.game.join(text(first)?, &format!("test:{}", text(first)?)).into(),
            "leave" => self.game.apply(Command::Leave(player(first)?))?.into(),
            "input" => {
                let controls: Controls =
                    if *second == Value::Nil { Controls::default() } else { json::read(&second.to_content()?)? };
                self.game.set_input(player(first)?, controls)?.into()
            }
            "command" if *first == Value::Nil => return Ok(outcome(self.game.admin_command(None, text(second)?))),
            "command" => return Ok(outcome(self.game.command(player(first)?, text(second)?))),
            "step" => return self.advance(if *first == Value::Nil { 1.0 } else { amount(first)? }),
            "run" => return self.advance(amount(first)? * rate),
            "timeUp" => {
                self.game.time_out();
                Value::Nil
            }
            "events" => self.events(text(first)?)?,
            "state" => self.game.state(if *first == Value::Nil { &self.suite.name } else { text(first)? })?,
            "hash" => format!("{:016x}", self.game.sim.hash()).into(),
            "snapshot" => self.snapshot()?,
            "restore" => self.restore(first)?,
            "write" => return self.write(text(first)?, second),
            "hud" => self.hud(if *first == Value::Nil { None } else { Some(player(first)?) }),
            _ => return Err("a case may not yield by itself".into()),
        };
        Ok(vec![result])
    }

    /// The suite's mods, with the files that the case has written.
    fn packages(&self) -> Result<Packages, Diagnostics> {
        let written = || self.written.iter().map(|(path, bytes)| (&**path, &**bytes));
        let overlaid = |package: &Arc<Package>| match *package.name() == self.suite.name {
            true => package.with_files(written()).map(Arc::new),
            false => Ok(package.clone()),
        };
        Packages::order(self.suite.program.content.packages.iter().map(overlaid).collect::<Result<Vec<_>, _>>()?)
    }

    fn prepare(&self, setup: &Setup) -> Result<Candidate, Diagnostics> {
        let mut warnings = Diagnostics::default();
        match setup.prepare(self.packages()?, Some(&self.game.scripts.program), &mut warnings) {
            Some(program) => Ok(Candidate { warnings, ..program.into() }),
            None => Err(warnings),
        }
    }

    fn start(&mut self, options: &Value) -> Answer {
        if !matches!(options, Value::Nil | Value::Table(_)) {
            return Err(format!("expected a table, found {}", options.describe()));
        }
        if let Some((key, _)) =
            options.entries().iter().find(|(key, _)| key.as_str().is_none_or(|key| !START_KEYS.contains(&key)))
        {
            return Err(unknown("key", &key.to_string(), START_KEYS).into());
        }
        let (mut setup, inline) = (self.suite.setup.clone(), &self.suite.inline);
        let (map_path, data_path) = (format!("maps/{inline}.json"), format!("data/{inline}.json"));
        self.written.retain(|(path, _)| ![&map_path, &data_path].contains(&path));
        match options.get("map") {
            Value::Nil => {}
            map @ Value::Table(_) => self.written.push((map_path, json::pretty(&map.to_content()?).into())),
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
        // Settings are by mod, as in a map. Those of the mod under test may also stand on their own.
        for (name, value) in options.get("settings").entries() {
            let own = (!matches!(value, Value::Table(_))).then_some((&*self.suite.name, name, value));
            for (package, key, value) in
                value.entries().iter().map(|(key, value)| (name.as_str().unwrap_or_default(), key, value)).chain(own)
            {
                setup.settings.push((package.into(), key.to_string(), value.to_content()?));
            }
        }

        let mut game = Match::new(&setup, self.prepare(&setup).map_err(|faults| faults.summary())?.program);
        game.scripts.adopt_test(&self.thread, &self.game.scripts);
        game.load().map_err(|faults| faults.summary())?;
        game.begin();
        self.notices.extend(std::mem::replace(&mut self.game, game).take_notices());
        self.events.clear();
        self.snapshots.fill_with(|| None);
        self.started = true;
        Ok(Vec::new())
    }

    fn advance(&mut self, ticks: f64) -> Answer {
        let ticks = ticks.round() as u64;
        self.effort = self.effort.saturating_add(ticks);
        for _ in (0..ticks).take_while(|_| self.effort <= EFFORT) {
            self.game.step();
            self.events.extend(self.game.take_events());
            self.events.push(Logged { tick: self.game.sim.tick(), message: Message::named("game:tick", []) });
        }
        Ok(Vec::new())
    }

    fn events(&mut self, pattern: &str) -> Result<Value, String> {
        check_pattern(pattern)?;
        self.expects_errors |= pattern == "mod:error";
        self.events.extend(self.game.take_events());
        Ok(Value::list(self.events.iter().filter(|event| matches(pattern, event.message.name())).map(Logged::to_value)))
    }

    fn snapshot(&mut self) -> Result<Value, String> {
        self.events.extend(self.game.take_events());
        self.effort += SNAPSHOT_EFFORT + self.events.len() as u64 / 100;
        self.snapshots.push(Some((self.game.keyframe(usize::MAX)?, self.events.clone())));
        let (number, tick) = (self.snapshots.len() as f64, self.game.sim.tick().0 as f64);
        Ok(Value::record([("number", number.into()), ("tick", tick.into())]))
    }

    fn restore(&mut self, snapshot: &Value) -> Result<Value, String> {
        let number = snapshot.get("number").as_number().unwrap_or_default() as usize;
        let kept = number.checked_sub(1).and_then(|at| self.snapshots.get(at));
        let kept = kept.ok_or_else(|| format!("expected what `Test.snapshot` gave, found {}", snapshot.describe()))?;
        let (keyframe, events) = kept.as_ref().ok_or("this snapshot is of a match before the last `Test.start`")?;
        self.events.extend(self.game.take_events());
        self.game.restore(keyframe).map_err(|faults| faults.summary())?;
        self.events.clone_from(events);
        self.effort += SNAPSHOT_EFFORT;
        Ok(Value::Nil)
    }

    fn write(&mut self, path: &str, contents: &Value) -> Answer {
        let Value::Text(bytes) = contents else {
            return Err(format!("expected a string, found {}", contents.describe()));
        };
        self.written.push((modloom_content::Files::join("", path)?, bytes.to_vec()));
        let reloaded =
            self.prepare(&self.game.setup).and_then(|candidate| self.game.switch(candidate.patient(), Instant::now()));
        let reloaded = reloaded.inspect_err(|faults| self.game.report_failed_reload(faults.clone()));
        Ok(outcome(reloaded.map(drop).map_err(|faults| faults.summary())))
    }

    /// What a player sees: the entries of the mod under test by id, and those of others by `mod/id`.
    fn hud(&mut self, player: Option<PlayerId>) -> Value {
        let seen = self.game.scripts.hud.seen_by(player).into_iter().map(|shown| {
            let id = if shown.package == self.suite.name { shown.id.clone() } else { shown.full_id() };
            (id, json::to_value(&shown.widget))
        });
        Value::from(&seen.collect::<serde_json::Value>())
    }
}

fn outcome(result: Result<(), String>) -> Vec<Value> {
    result.map_or_else(|message| vec![false.into(), message.into()], |()| vec![true.into()])
}

fn text(value: &Value) -> Result<&str, String> {
    value.as_str().ok_or_else(|| format!("expected a string, found {}", value.describe()))
}

fn amount(value: &Value) -> Result<f64, String> {
    let amount = value.as_number().filter(|amount| amount.is_finite() && *amount >= 0.0);
    amount.ok_or_else(|| format!("expected a number that is not negative, found {}", value.describe()))
}

fn player(value: &Value) -> Result<PlayerId, String> {
    match value.as_handle() {
        Some(Handle::Player(id)) => Ok(id),
        _ => Err(format!("expected a player, found {}", value.describe())),
    }
}
