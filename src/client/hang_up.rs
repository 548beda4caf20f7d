//! Ends a front end's requests when its own caller has left.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

/// The connections of all the clients that work for one caller.
#[derive(Clone, Default)]
pub struct Line(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    is_dead: bool,
    streams: Vec<Weak<UnixStream>>,
}

/// Dropping it closes the connections of its line, so that the router gives up their requests.
/// Those clients then make no other.
#[derive(Default)]
pub struct HangUp(Line);

impl HangUp {
    pub fn line(&self) -> Line {
        self.0.clone()
    }
}

impl Drop for HangUp {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.is_dead = true;
        for stream in state.streams.iter().filter_map(Weak::upgrade) {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }
}

impl Line {
    pub fn is_dead(&self) -> bool {
        self.state().is_dead
    }

    /// Returns the stream, unless the caller has left already.
    pub fn join(&self, stream: UnixStream) -> Option<Arc<UnixStream>> {
        let (mut state, stream) = (self.state(), Arc::new(stream));
        state.streams.retain(|it| it.strong_count() > 0);
        state.streams.push(Arc::downgrade(&stream));
        (!state.is_dead).then_some(stream)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("no holder panics")
    }
}
