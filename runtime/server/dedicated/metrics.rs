//! What is measured, for Prometheus and for the admin page's chart.

use std::collections::VecDeque;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

/// How many seconds the chart shows.
const CHARTED: usize = 120;

type ByRoom<M> = Family<[(&'static str, String); 1], M>;

pub struct Metrics {
    registry: Registry,
    pub problems: Gauge,
    tick_seconds: ByRoom<Histogram>,
    late_ticks: ByRoom<Counter>,
    players: ByRoom<Gauge>,
    errors: ByRoom<Counter>,
    restarts: ByRoom<Counter>,
}

/// The metrics of one room.
pub struct RoomMetrics {
    tick_seconds: Histogram,
    late_ticks: Counter,
    pub players: Gauge,
    pub errors: Counter,
    pub restarts: Counter,
    /// This second's ticks: their number, their sum and the longest.
    second: (u32, Duration, Duration),
    /// The mean and the longest tick of each second, in milliseconds.
    pub chart: VecDeque<[f64; 2]>,
}

impl Metrics {
    pub fn new() -> Self {
        let tick_seconds = ByRoom::new_with_constructor(
            (|| Histogram::new(exponential_buckets(0.000_125, 2.0, 12))) as fn() -> _,
        );
        let (problems, late_ticks, players, errors, restarts) = Default::default();
        let registry = Registry::with_prefix("modloom");
        let mut it = Self {
            registry,
            problems,
            tick_seconds,
            late_ticks,
            players,
            errors,
            restarts,
        };
        it.registry.register(
            "problems",
            "Mods, rotation entries and configs that are turned away",
            it.problems.clone(),
        );
        it.registry.register(
            "tick_seconds",
            "The time that a tick and its messages take",
            it.tick_seconds.clone(),
        );
        it.registry.register(
            "late_ticks",
            "Ticks that ended after the next was due",
            it.late_ticks.clone(),
        );
        it.registry
            .register("players", "People who are connected", it.players.clone());
        it.registry.register(
            "errors",
            "Script errors, failed reloads and failures to write",
            it.errors.clone(),
        );
        it.registry.register(
            "room_restarts",
            "Panics after which a room began a new match",
            it.restarts.clone(),
        );
        it
    }

    pub fn for_room(&self, room: &str) -> RoomMetrics {
        let label = [("room", room.to_owned())];
        RoomMetrics {
            tick_seconds: self.tick_seconds.get_or_create_owned(&label),
            late_ticks: self.late_ticks.get_or_create_owned(&label),
            players: self.players.get_or_create_owned(&label),
            errors: self.errors.get_or_create_owned(&label),
            restarts: self.restarts.get_or_create_owned(&label),
            second: Default::default(),
            chart: VecDeque::new(),
        }
    }

    pub fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a string takes any text");
        text
    }
}

impl RoomMetrics {
    pub fn tick(&mut self, took: Duration, is_late: bool, tick_rate: u32) {
        self.tick_seconds.observe(took.as_secs_f64());
        self.late_ticks.inc_by(is_late.into());
        let (count, sum, longest) = (
            self.second.0 + 1,
            self.second.1 + took,
            self.second.2.max(took),
        );
        self.second = (count, sum, longest);
        if count >= tick_rate {
            self.chart
                .drain(..(self.chart.len() + 1).saturating_sub(CHARTED));
            self.chart
                .push_back([sum / count, longest].map(|time| time.as_micros() as f64 / 1e3));
            self.second = Default::default();
        }
    }
}
