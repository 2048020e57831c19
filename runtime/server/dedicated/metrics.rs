//! What is measured, for Prometheus and for the admin page's chart.

use std::collections::VecDeque;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

/// How many seconds the chart shows.
const CHART_SECONDS: usize = 120;
/// The upper bound of the first bucket of tick times. Each further bucket doubles it.
const FIRST_BUCKET_SECONDS: f64 = 0.000_125;
const BUCKET_COUNT: u16 = 12;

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
    this_second: TickTimes,
    /// The mean and the longest tick of each second, in milliseconds.
    pub chart: VecDeque<[f64; 2]>,
}

/// The ticks of one second.
#[derive(Default)]
struct TickTimes {
    count: u32,
    total: Duration,
    longest: Duration,
}

fn tick_histogram() -> Histogram {
    Histogram::new(exponential_buckets(FIRST_BUCKET_SECONDS, 2.0, BUCKET_COUNT))
}

impl Metrics {
    pub fn new() -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("modloom"),
            problems: Gauge::default(),
            tick_seconds: ByRoom::new_with_constructor(tick_histogram),
            late_ticks: ByRoom::default(),
            players: ByRoom::default(),
            errors: ByRoom::default(),
            restarts: ByRoom::default(),
        };
        metrics.register_all();
        metrics
    }

    fn register_all(&mut self) {
        self.registry.register(
            "problems",
            "Mods, rotation entries and configs that are turned away",
            self.problems.clone(),
        );
        self.registry.register(
            "tick_seconds",
            "The time that a tick and its messages take",
            self.tick_seconds.clone(),
        );
        self.registry.register(
            "late_ticks",
            "Ticks that ended after the next was due",
            self.late_ticks.clone(),
        );
        self.registry
            .register("players", "People who are connected", self.players.clone());
        self.registry.register(
            "errors",
            "Script errors, failed reloads and failures to write",
            self.errors.clone(),
        );
        self.registry.register(
            "room_restarts",
            "Panics after which a room began a new match",
            self.restarts.clone(),
        );
    }

    pub fn for_room(&self, room: &str) -> RoomMetrics {
        let label = [("room", room.to_owned())];
        RoomMetrics {
            tick_seconds: self.tick_seconds.get_or_create_owned(&label),
            late_ticks: self.late_ticks.get_or_create_owned(&label),
            players: self.players.get_or_create_owned(&label),
            errors: self.errors.get_or_create_owned(&label),
            restarts: self.restarts.get_or_create_owned(&label),
            this_second: TickTimes::default(),
            chart: VecDeque::new(),
        }
    }

    /// Stops listing a room that has closed.
    pub fn remove_room(&self, room: &str) {
        let label = [("room", room.to_owned())];
        self.tick_seconds.remove(&label);
        self.late_ticks.remove(&label);
        self.players.remove(&label);
        self.errors.remove(&label);
        self.restarts.remove(&label);
    }

    pub fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a string takes any text");
        text
    }
}

impl RoomMetrics {
    pub fn record_tick(&mut self, took: Duration, is_late: bool, tick_rate: u32) {
        self.tick_seconds.observe(took.as_secs_f64());
        if is_late {
            self.late_ticks.inc();
        }
        self.this_second.count += 1;
        self.this_second.total += took;
        self.this_second.longest = self.this_second.longest.max(took);
        if self.this_second.count >= tick_rate {
            self.end_second();
        }
    }

    /// Adds the second that has ended to the chart.
    fn end_second(&mut self) {
        let second = std::mem::take(&mut self.this_second);
        if self.chart.len() >= CHART_SECONDS {
            self.chart.pop_front();
        }
        let mean = second.total / second.count;
        self.chart
            .push_back([milliseconds(mean), milliseconds(second.longest)]);
    }
}

/// Converts a time to milliseconds, with at most three decimals.
fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e3
}
