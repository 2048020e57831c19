//! Seats, votes, kicks and bans, and who may reach the operator's API.

use serde_json::{Value, json};

use crate::dedicated::with_map;
use crate::support::{assert_has, eventually};
use crate::wire::{Client, Server};

/// The hello of a person, who may have several tabs.
fn person(name: &str) -> Value {
    json!({ "name": name, "secret": format!("the secret of {name} alone") })
}

/// A person who comes through a proxy on this machine.
fn visit(server: &Server, name: &str, forwarded_for: &str) -> Client {
    Client::connect_with(
        &server.address,
        &[("x-forwarded-for", forwarded_for)],
        person(name),
    )
}

fn admitted(mut client: Client) -> Client {
    client.hear("joined");
    client
}

fn wait_for_players(server: &Server, count: usize) -> Value {
    eventually(|| {
        Some(server.report()["rooms"][0]["players"].take())
            .filter(|it| it.as_array().unwrap().len() == count)
    })
}

#[test]
fn each_person_who_is_present_has_one_vote_and_entries_of_one_map_look_different() {
    let rotation = json!([
        { "map": "field" },
        { "map": "foundry", "gametype": "ffa" },
        { "map": "foundry", "gametype": "duel" },
        { "map": "showcase", "settings": { "race": { "laps": 2 } } },
        { "map": "showcase", "settings": { "race": { "laps": 9 } } },
    ]);
    let script = "Commands.add('end', function() Game.finish {} end)";
    let config =
        |intermission| json!({ "rooms": [{ "intermission": intermission, "rotation": rotation }] });
    let server = Server::serve(with_map(script, &config(1_000)), &[]);
    let [mut ana, mut bo, mut leaver] =
        ["ana", "bo", "cy"].map(|name| server.join_as(person(name)));
    let mut tabs = [(); 3].map(|()| server.join_as(person("troll")));
    server.console("run end");
    let ballot = ana.hear_of("hud", "Next map").to_string();
    assert_has(
        &ballot,
        &[
            "foundry: ffa",
            "foundry: duel",
            "showcase: laps 2",
            "showcase: laps 9",
        ],
    );

    for voter in tabs.iter_mut().chain([&mut leaver]) {
        voter.command("votemap 1");
    }
    ana.hear_of("hud", "foundry: ffa (2)");
    drop(leaver);
    ana.hear_of("hud", "foundry: ffa (1)");
    ana.command("votemap showcase: laps 9");
    bo.command("votemap 4");
    assert_has(
        &ana.hear_of("hud", "showcase: laps 9 (2)").to_string(),
        &["foundry: ffa (1)"],
    );
    server.folder.write("server.json", config(0).to_string());
    ana.hear_of("hud", "Lap 1 / 9");
}

#[test]
fn dropped_tabs_and_further_tabs_give_way_to_new_players() {
    let server = Server::serve(
        with_map("", &json!({ "rooms": [{ "maxPlayers": 3 }] })),
        &[],
    );
    let is_full = || {
        server
            .request("GET /api/rooms", "Host: box", "")
            .1
            .contains(r#""isFull":true"#)
    };
    let [mut first, second, mut third] = [(); 3].map(|()| server.join_as(person("troll")));
    assert_has(
        &Client::connect(&server.address, person("troll")).refusal(),
        &["full"],
    );
    wait_for_players(&server, 3);
    assert!(!is_full());

    let _ana = server.join_as(person("ana"));
    assert_has(&third.refusal(), &["made way"]);
    drop(second);
    wait_for_players(&server, 2);
    let _bo = server.join_as(person("bo"));
    assert_has(
        &Client::connect(&server.address, person("cy")).refusal(),
        &["full"],
    );
    eventually(|| is_full().then_some(()));
    let now = first.tick();
    first.wait_for_tick(now + 30);
}

#[test]
fn a_kick_of_one_tab_leaves_the_other() {
    let server = Server::serve(with_map("", &json!({})), &[]);
    let [mut first, mut second] = [(); 2].map(|()| server.join_as(person("ana")));
    let tab = wait_for_players(&server, 2)[1]["tab"].take();
    server.console(&format!("kick {}", tab.as_str().unwrap()));
    assert_has(&second.refusal(), &["kicked"]);
    wait_for_players(&server, 1);
    server.console("kick ana");
    assert_has(&first.refusal(), &["kicked"]);
}

#[test]
fn a_player_who_has_left_and_an_address_can_be_banned_once() {
    let server = Server::serve(with_map("", &json!({})), &[]);
    drop(admitted(visit(&server, "troll", "203.0.113.5")));
    server.reports("/recentPlayers", "203.0.113.5");
    assert_has(&server.console("players"), &["(has left)", "troll"]);
    for _ in 0..2 {
        server.console("ban troll");
    }
    assert_has(
        &visit(&server, "troll", "203.0.113.6").refusal(),
        &["banned"],
    );
    assert_has(
        &visit(&server, "disguised", "203.0.113.5").refusal(),
        &["banned"],
    );

    // A name that looks like an address does not draw the ban to itself.
    let _decoy = admitted(visit(&server, "2001:db8::1", "203.0.113.7"));
    let mut present = admitted(visit(&server, "ana", "2001:db8::2"));
    for _ in 0..2 {
        server.console("ban 2001:db8::1");
    }
    assert_has(&present.refusal(), &["banned"]);
    wait_for_players(&server, 1);
    assert_eq!(
        server.folder.json("modloom-data/decisions.json")["bans"]
            .as_array()
            .unwrap()
            .len(),
        2
    );

    let server = server.restart();
    assert_has(&visit(&server, "bo", "2001:db8::3").refusal(), &["banned"]);
    server.console("unban 2001:db8::1");
    admitted(visit(&server, "bo", "2001:db8::3"));
    assert_has(
        &server.folder.run(&["console", "ban", "127.0.0.1"]).err,
        &["would shut out everybody"],
    );
}

#[test]
fn bans_as_the_first_release_stored_them_still_hold() {
    let folder = with_map("", &json!({}));
    let bans = json!([{ "key": "0123", "name": "troll", "address": "203.0.113.5" }, { "key": "4567", "name": "local", "address": null }]);
    folder.write(
        "modloom-data/decisions.json",
        json!({ "bans": bans, "disabledMods": ["mta"] }).to_string(),
    );
    let server = Server::serve(folder, &[]);
    assert_eq!(server.report()["bans"], bans);
    assert_has(
        &visit(&server, "other", "203.0.113.5").refusal(),
        &["banned"],
    );
}

#[test]
fn a_shared_private_address_is_never_banned_and_trusted_proxies_name_the_visitor() {
    let server = Server::serve(with_map("", &json!({ "connectionsPerAddress": 8 })), &[]);
    let through_docker =
        |name: &str, address: &str| visit(&server, name, &format!("{address}, 172.17.0.1"));
    let _present = [("ana", "203.0.113.1"), ("troll", "203.0.113.2")]
        .map(|(name, it)| admitted(through_docker(name, it)));
    assert_eq!(wait_for_players(&server, 2)[0]["address"], "172.17.0.1");
    server.console("ban troll");
    assert_has(
        &server.folder.run(&["console", "ban", "172.17.0.1"]).err,
        &["share", "trustedProxies"],
    );
    admitted(through_docker("bo", "203.0.113.3"));

    server
        .folder
        .write("server.json", r#"{ "trustedProxies": ["172.16.0.0/33"] }"#);
    server.reports(
        "/problems/0",
        "server.json:1:22: `172.16.0.0/33` is neither an address nor a network",
    );
    server.folder.write(
        "server.json",
        r#"{ "connectionsPerAddress": 8, "trustedProxies": ["172.16.0.0/12"] }"#,
    );
    server.has_no_problems();
    let crowd = (10..22).map(|number| {
        admitted(through_docker(
            &format!("p{number}"),
            &format!("203.0.113.{number}"),
        ))
    });
    let _crowd = Vec::from_iter(crowd);
    server.reports("/rooms/0/players", "203.0.113.21");
    server.console("ban p21");
    assert_has(
        &through_docker("disguised", "203.0.113.21").refusal(),
        &["banned"],
    );
    admitted(through_docker("cy", "203.0.113.30"));
}

#[test]
fn the_token_is_refused_from_a_public_address_without_tls() {
    let server = Server::serve(with_map("", &json!({})), &[]);
    let headers = |more: &str| {
        format!(
            "Host: games.test\r\nAuthorization: Bearer {}\r\n{more}",
            server.token
        )
    };
    let in_the_open = headers("X-Forwarded-For: 203.0.113.5\r\nX-Forwarded-Proto: http");
    for line in [
        "GET /api/status",
        "GET /api/backup",
        "GET /metrics",
        "POST /api/order",
    ] {
        let (status, body) = server.request(line, &in_the_open, r#"{"action":"stop"}"#);
        assert_eq!(status, "403", "{line}");
        assert_has(&body, &["without TLS", "ssh -L", "modloom console"]);
    }
    for safe in [
        "X-Forwarded-For: 203.0.113.5\r\nX-Forwarded-Proto: https",
        "X-Forwarded-For: 192.168.1.5",
    ] {
        assert_eq!(server.status("/api/status", &headers(safe)), "200");
    }
    assert_eq!(server.status("/api/rooms", &in_the_open), "200");
}
