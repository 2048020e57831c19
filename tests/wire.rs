//! The binary's servers, and clients that talk to them over loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tungstenite::client::IntoClientRequest;
use tungstenite::{Message, WebSocket};

use crate::support::{Folder, eventually};

pub struct Server {
    pub folder: Folder,
    pub child: Process,
    pub address: String,
    pub token: String,
}

/// It is killed when it is dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

impl Process {
    /// Sends SIGTERM, and says whether it then ends well.
    pub fn terminate(&mut self) -> bool {
        Command::new("kill")
            .arg(self.0.id().to_string())
            .status()
            .unwrap();
        self.0.wait().unwrap().success()
    }
}

impl Server {
    /// `modloom play`
    pub fn run(folder: Folder, arguments: &[&str]) -> Self {
        Self::spawn(
            folder.command(&[&["play", "--no-open", "--port", "0"], arguments].concat()),
            folder,
        )
    }

    /// `modloom serve`
    pub fn serve(folder: Folder, arguments: &[&str]) -> Self {
        Self::spawn(
            folder.command(&[&["serve", "--bind", "127.0.0.1:0"], arguments].concat()),
            folder,
        )
    }

    /// Kills a dedicated server, and starts it again.
    pub fn restart(self) -> Self {
        drop(self.child);
        Self::serve(self.folder, &[])
    }

    /// Its standard error goes to the file `log`.
    pub fn spawn(mut command: Command, folder: Folder) -> Self {
        let log = std::fs::File::create(folder.path("log")).unwrap();
        let mut child = Process(command.stdout(Stdio::piped()).stderr(log).spawn().unwrap());
        let url = BufReader::new(child.0.stdout.as_mut().unwrap())
            .lines()
            .next();
        let url = url
            .unwrap_or_else(|| panic!("{}", folder.read("log")))
            .unwrap();
        let (address, rest) = url
            .strip_prefix("http://")
            .unwrap()
            .split_once('/')
            .unwrap();
        let kept =
            std::fs::read_to_string(folder.path("modloom-data/admin-token")).unwrap_or_default();
        Self {
            folder,
            child,
            address: address.into(),
            token: rest.strip_prefix("#token=").unwrap_or(kept.trim()).into(),
        }
    }

    /// The status and the body of the answer.
    pub fn request(&self, line: &str, headers: &str, body: &str) -> (String, String) {
        let (mut stream, mut answer) = (TcpStream::connect(&self.address).unwrap(), String::new());
        let length = body.len();
        write!(stream, "{line} HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}")
            .unwrap();
        stream.read_to_string(&mut answer).unwrap();
        (
            answer[9..12].into(),
            answer.split_once("\r\n\r\n").unwrap().1.into(),
        )
    }

    pub fn status(&self, path: &str, headers: &str) -> String {
        self.request(&format!("GET {path}"), headers, "").0
    }

    /// The operator's view of a dedicated server.
    pub fn report(&self) -> Value {
        let headers = format!("Host: box\r\nAuthorization: Bearer {}", self.token);
        serde_json::from_str(&self.request("GET /api/status", &headers, "").1).unwrap()
    }

    /// Waits until the operator's view has `part` at this JSON pointer.
    #[track_caller]
    pub fn reports(&self, pointer: &str, part: &str) {
        eventually(|| {
            self.report()
                .pointer(pointer)
                .filter(|it| it.to_string().contains(part))
                .map(drop)
        });
    }

    /// Waits until neither the server nor a room lists a problem.
    #[track_caller]
    pub fn has_no_problems(&self) {
        let is_well = |report: &Value| {
            report["problems"] == json!([])
                && report["rooms"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .all(|it| it["errors"] == json!([]))
        };
        eventually(|| is_well(&self.report()).then_some(()));
    }

    pub fn console(&self, line: &str) -> String {
        self.folder
            .run(&[&["console"], &*line.split(' ').collect::<Vec<_>>()].concat())
            .ok()
            .out
    }

    pub fn greet(&self, version: u32, token: &str) -> Client {
        Client::connect(&self.address, json!({ "version": version, "token": token }))
    }

    pub fn join(&self, token: &str) -> Client {
        self.join_as(json!({ "token": token }))
    }

    pub fn join_as(&self, hello: Value) -> Client {
        let mut client = Client::connect(&self.address, hello);
        client.hear("joined");
        client
    }
}

pub struct Client(pub WebSocket<TcpStream>);

impl Client {
    /// Says a hello with these fields, and with a secret of its own unless they hold one.
    pub fn connect(address: &str, fields: Value) -> Self {
        Self::connect_with(address, &[], fields)
    }

    pub fn connect_with(address: &str, headers: &[(&'static str, &str)], fields: Value) -> Self {
        let mut request = format!("ws://{address}/socket")
            .into_client_request()
            .unwrap();
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        let stream = TcpStream::connect(address).unwrap();
        stream
            .set_read_timeout(Some(Duration::from_secs(30)))
            .unwrap();
        let session = format!("session of port {}", stream.local_addr().unwrap().port());
        let mut hello = json!({ "version": 1, "secret": session, "session": session });
        json_patch::merge(&mut hello, &fields);
        let mut client = Self(tungstenite::client(request, stream).unwrap().0);
        client.say(&hello);
        client
    }

    pub fn say(&mut self, message: &Value) {
        self.0.send(Message::text(message.to_string())).unwrap();
    }

    pub fn command(&mut self, line: &str) {
        self.say(&json!({ "type": "command", "line": line }));
    }

    /// The first message that `pick` takes. The limit only keeps a broken test from hanging.
    #[track_caller]
    fn first<T>(&mut self, pick: impl FnMut(Message) -> Option<T>) -> T {
        let started = std::time::Instant::now();
        let messages = std::iter::repeat_with(|| self.0.read().unwrap());
        messages
            .take_while(|_| started.elapsed().as_secs() < 30)
            .find_map(pick)
            .expect("it never came")
    }

    #[track_caller]
    pub fn hear(&mut self, kind: &str) -> Value {
        self.hear_of(kind, "")
    }

    #[track_caller]
    pub fn hear_of(&mut self, kind: &str, part: &str) -> Value {
        self.first(|message| match message {
            Message::Text(text) if text.contains(part) => serde_json::from_str(&text)
                .ok()
                .filter(|it: &Value| it["type"] == kind),
            _ => None,
        })
    }

    /// The tick of the next snapshot.
    pub fn tick(&mut self) -> u64 {
        self.first(|message| {
            if let Message::Binary(bytes) = message {
                postcard::from_bytes(&bytes).ok()
            } else {
                None
            }
        })
    }

    pub fn wait_for_tick(&mut self, tick: u64) {
        while self.tick() < tick {}
    }

    pub fn design(&mut self, request: Value) -> Result<Value, String> {
        self.say(&json!({ "type": "design", "id": 1, "request": request }));
        // The reply to an earlier request may still be on its way.
        let mut reply = self.hear("reply");
        while reply["id"] != 1 {
            reply = self.hear("reply");
        }
        if reply["ok"] == true {
            Ok(reply["value"].clone())
        } else {
            Err(reply["value"].to_string())
        }
    }

    pub fn refusal(&mut self) -> String {
        self.first(|message| {
            if let Message::Close(frame) = message {
                frame.map(|it| format!("{} {}", it.code, it.reason))
            } else {
                None
            }
        })
    }
}
