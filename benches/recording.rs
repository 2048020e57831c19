//! Rolling back, recording and seeking.
//!
//! `cargo bench --bench recording`

mod common;

use std::path::Path;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use modloom::{Library, Match, Setup};
use serde_json::json;
use tungstenite::Message;

const TEN_MINUTES: u64 = 36_000;

fn race(bots: usize, setup: impl FnOnce(Setup) -> Setup) -> Match {
    let mut game = setup(Setup::new("showcase").setting("race", "laps", 1_000))
        .start(&mut Library::new())
        .unwrap();
    (0..bots).for_each(|_| _ = game.add_bot());
    game
}

fn timed(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

/// One world runs on through the logs. Another is put back to a snapshot, and runs through the
/// same.
fn rollback() {
    let mut game = race(64, Setup::log_ticks);
    (0..300).for_each(|_| game.step());
    game.take_logs();
    let (mut onward, mut rolled) = (game.world().clone(), game.world().clone());
    let (mut alone, mut with_restore, mut saving) = Default::default();
    for _ in 0..400 {
        (0..8).for_each(|_| game.step());
        let (logs, mut snapshot) = (game.take_logs(), None);
        let add = |sum: &mut Duration, more| *sum += more;
        add(&mut saving, timed(|| snapshot = Some(onward.clone())));
        add(
            &mut alone,
            timed(|| logs.iter().for_each(|log| log.replay(&mut onward, |_| {}))),
        );
        let restore_and_replay = || {
            rolled = snapshot.as_ref().unwrap().clone();
            logs.iter().for_each(|log| log.replay(&mut rolled, |_| {}));
        };
        add(&mut with_restore, timed(restore_and_replay));
        assert_eq!([onward.hash(), rolled.hash()], [game.world().hash(); 2]);
    }
    let [alone, with_restore, saving] =
        [alone, with_restore, saving].map(|sum| sum.as_secs_f64() * 1e6 / 400.0);
    println!(
        "64 vehicles: 8 ticks {alone:.0} us, rolled back {with_restore:.0} us, {:.2}x; a snapshot {saving:.0} us",
        with_restore / alone
    );
}

/// Two equal races take turns, ten seconds at a time.
fn recording(file: &Path) {
    let (mut plain, mut recorded) = (race(8, |setup| setup), race(8, Setup::record));
    recorded.record_to(file).unwrap();
    let (mut ticks, mut cpu) = ([Duration::ZERO; 2], [Duration::ZERO; 2]);
    for _ in 0..TEN_MINUTES / 600 {
        for (at, game) in [&mut plain, &mut recorded].into_iter().enumerate() {
            let started = ProcessTime::now();
            ticks[at] += timed(|| (0..600).for_each(|_| game.step()));
            std::thread::sleep(Duration::from_millis(5));
            cpu[at] += started.elapsed();
        }
    }
    recorded.stop_recording().unwrap();
    assert_eq!(
        (recorded.world().hash(), recorded.result()),
        (plain.world().hash(), None)
    );
    let more =
        |[without, with]: [Duration; 2]| (with.as_secs_f64() / without.as_secs_f64() - 1.0) * 100.0;
    let (tick, megabytes) = (
        ticks[0].as_secs_f64() * 1e6 / TEN_MINUTES as f64,
        file.metadata().unwrap().len() as f64 / 1e6,
    );
    println!(
        "8 cars: a tick {tick:.1} us, {:+.1}% recorded, {:+.1}% with the writer's thread; ten minutes {megabytes:.2} MB",
        more(ticks),
        more(cpu)
    );
}

/// From the request until the snapshot of that tick has arrived.
fn seeking(folder: &Path) {
    let started = Instant::now();
    let server = common::Server::start(
        folder,
        &["replay", "race.mlrec", "--no-open", "--port", "0"],
    );
    let (opening, mut socket) = (started.elapsed(), server.join(""));
    let mut seek = |request, tick: Option<u64>| {
        socket
            .send(Message::text(
                json!({ "type": "design", "id": 1, "request": request }).to_string(),
            ))
            .unwrap();
        while tick.is_some_and(
            |tick| !matches!(socket.read().unwrap(), Message::Binary(it) if postcard::from_bytes(&it) == Ok(tick)),
        ) {}
    };
    seek(json!({ "action": "pause", "paused": true }), None);
    let ticks = (1..=100).map(|turn| turn * 7_919 * 3 % TEN_MINUTES);
    let mut times: Vec<_> = ticks
        .map(|tick| timed(|| seek(json!({ "action": "seek", "tick": tick }), Some(tick))))
        .collect();
    times.sort();
    println!(
        "opening it {opening:.0?}; a seek {:.1?}, at worst {:.1?}",
        times[50], times[99]
    );
}

fn rewinding() {
    let mut game = race(8, Setup::rewindable);
    (0..7_200).for_each(|_| game.step());
    let mut times: Vec<_> = (0..100)
        .map(|turn| {
            timed(|| {
                _ = game
                    .rewind(modloom::world::Tick(turn * 7_919 % 7_200))
                    .unwrap()
            })
        })
        .collect();
    times.sort();
    println!("a rewind {:.1?}, at worst {:.1?}", times[50], times[99]);
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    rollback();
    recording(&folder.path().join("race.mlrec"));
    seeking(folder.path());
    rewinding();
}
