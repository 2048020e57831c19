//! The binary's servers, and clients for them.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::json;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Message, WebSocket};

pub struct Server {
    pub child: Child,
    pub address: String,
}

impl Server {
    pub fn start(folder: &Path, arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_modloom"));
        let mut child = command
            .current_dir(folder)
            .args(arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let url = BufReader::new(child.stdout.as_mut().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        Self {
            child,
            address: url.split('/').nth(2).unwrap().into(),
        }
    }

    pub fn join(&self, room: &str) -> WebSocket<TcpStream> {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_nodelay(true).unwrap();
        let secret = format!("the player at port {}", stream.local_addr().unwrap().port());
        let (url, config) = (
            format!("ws://{}/socket", self.address),
            WebSocketConfig::default().read_buffer_size(4_096),
        );
        let mut socket = tungstenite::client::client_with_config(url, stream, Some(config))
            .unwrap()
            .0;
        socket
            .send(Message::text(
                json!({ "version": 1, "secret": secret, "session": secret, "room": room })
                    .to_string(),
            ))
            .unwrap();
        socket
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}
