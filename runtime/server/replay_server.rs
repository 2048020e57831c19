//! Showing a recording in the browser. Each viewer has its own position, and nothing is simulated.

use std::io;
use std::net::{IpAddr, TcpListener};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use modloom_host::Recording;

use super::http::Backend;
use super::link::Request;
use super::protocol::{FromClient, Hello, Role};
use super::single_room;
use super::viewer::Viewer;

/// The longest time between two updates of the viewers.
const FRAME_INTERVAL: Duration = Duration::from_millis(8);

/// A server that shows a recording in the browser.
pub struct ReplayServer {
    recording: Arc<Recording>,
    listener: TcpListener,
}

/// Admits every client as a viewer, and serves the assets that the recording holds.
struct ReplayBackend {
    requests: Sender<Request>,
    recording: Arc<Recording>,
}

impl Backend for ReplayBackend {
    fn admit(&self, _: &Hello, _: IpAddr) -> Result<(Sender<Request>, Role), String> {
        Ok((self.requests.clone(), Role::Viewer))
    }

    fn asset(&self, version: &str, package: &str, path: &str) -> Option<Arc<[u8]>> {
        self.recording.asset(&format!("{version}/{package}/{path}"))
    }
}

impl ReplayServer {
    /// Creates a server that will accept viewers on `listener`.
    pub fn new(recording: Recording, listener: TcpListener) -> Self {
        Self {
            recording: Arc::new(recording),
            listener,
        }
    }

    /// Serves until the process is interrupted or told to end.
    pub fn run(self) -> io::Result<()> {
        let (requests, inbox) = channel();
        let backend = Arc::new(ReplayBackend {
            requests: requests.clone(),
            recording: self.recording.clone(),
        });
        let _network = single_room::serve(self.listener, backend, Vec::new(), requests)?;
        serve_viewers(&self.recording, &inbox);
        Ok(())
    }
}

/// Handles requests and plays the recording to every viewer, until the server stops.
fn serve_viewers(recording: &Recording, inbox: &Receiver<Request>) {
    let mut viewers: Vec<Viewer<'_>> = Vec::new();
    let mut last_frame = Instant::now();
    loop {
        match inbox.recv_timeout(FRAME_INTERVAL) {
            Ok(Request::Stop) | Err(RecvTimeoutError::Disconnected) => return,
            Ok(Request::Connect(link)) => viewers.push(Viewer::new(recording, link)),
            Ok(Request::Disconnect(number)) => viewers.retain(|viewer| viewer.number() != number),
            Ok(Request::Message(number, FromClient::Design { id, request })) => {
                if let Some(viewer) = viewers.iter_mut().find(|viewer| viewer.number() == number) {
                    viewer.reply_to(id, request);
                }
            }
            Ok(Request::Message(_, FromClient::Command { .. })) => {}
            Err(RecvTimeoutError::Timeout) => {}
        }
        let previous_frame = std::mem::replace(&mut last_frame, Instant::now());
        let seconds = previous_frame.elapsed().as_secs_f64();
        for viewer in &mut viewers {
            viewer.play(seconds);
        }
        viewers.retain(|viewer| !viewer.has_fallen_behind());
    }
}
