//! The thread. It starts when there is work, and ends when there has been none for a while.

use super::Session;
use crate::os::{self, Thread};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Use is reported this often, so a host that is killed loses little of it.
const TICK: Duration = Duration::from_secs(1);
const IDLE_TICKS: u32 = 2;
/// After a deferred put the thread looks for more by itself, so many times at this interval.
/// If the render thread had to wake it, the scheduler might run it there and then in its place.
const POLLS: u32 = 50;
const POLL_INTERVAL: Duration = Duration::from_millis(5);

#[derive(Default)]
pub(super) struct Worker {
    /// Changed only with `state` locked.
    running: AtomicBool,
    /// Set until the thread has looked for work.
    woken: AtomicBool,
    polling: AtomicBool,
    state: Mutex<State>,
    signal: Condvar,
}

#[derive(Default)]
struct State {
    thread: Option<Thread>,
    closing: bool,
}

impl Worker {
    pub fn is_running(&self) -> bool {
        self.running.load(SeqCst)
    }
}

impl Session {
    /// Makes sure that what this call leaves behind will be seen to.
    #[inline]
    pub(super) fn keep_working(self: &Arc<Self>) {
        if self.chores.is_wanted() {
            self.wake_worker();
        } else if !self.worker.is_running() {
            self.start_worker();
        }
    }

    pub(super) fn see_to_queue(self: &Arc<Self>) {
        if !self.worker.polling.load(SeqCst) {
            self.wake_worker();
        }
    }

    fn wake_worker(self: &Arc<Self>) {
        if !self.settings.no_thread && !self.worker.woken.swap(true, SeqCst) {
            self.start_worker();
            self.worker.signal.notify_one();
        }
    }

    fn start_worker(self: &Arc<Self>) {
        if self.settings.no_thread || self.off.is_some() {
            return;
        }
        let mut state = os::lock(&self.worker.state);
        if state.closing || self.worker.running.swap(true, SeqCst) {
            return;
        }
        // The last thread has nothing left to do but return.
        state.thread.take().into_iter().for_each(Thread::join);
        let session = self.clone();
        // If the host allows no thread, `running` stays set, and the work waits for the close.
        state.thread = Thread::spawn(move || session.work());
    }

    pub(super) fn stop_worker(&self) {
        let thread = {
            let mut state = os::lock(&self.worker.state);
            state.closing = true;
            state.thread.take()
        };
        self.worker.signal.notify_one();
        thread.into_iter().for_each(Thread::join);
    }

    fn work(&self) {
        let (mut next_tick, mut idle_ticks, mut polls_left) = (Instant::now() + TICK, 0, 0u32);
        while self.wait_until(if polls_left > 0 { Instant::now() + POLL_INTERVAL } else { next_tick }) {
            polls_left = if self.queue.is_empty() { polls_left.saturating_sub(1) } else { POLLS };
            self.worker.polling.store(polls_left > 0, SeqCst);
            self.drain_queue();
            if Instant::now() >= next_tick {
                next_tick = Instant::now() + TICK;
                idle_ticks = if self.has_work() { 0 } else { idle_ticks + 1 };
                self.report();
                if let Ok(Some(disk)) = self.disk() {
                    disk.release_deleted();
                }
            }
            if self.do_chore() {
                self.worker.woken.store(true, SeqCst);
            } else if idle_ticks >= IDLE_TICKS && polls_left == 0 && self.retire() {
                return;
            }
        }
    }

    /// Returns false when the handle is closing.
    fn wait_until(&self, tick: Instant) -> bool {
        let Worker { woken, state, signal, .. } = &self.worker;
        let timeout = tick.saturating_duration_since(Instant::now());
        let waited =
            signal.wait_timeout_while(os::lock(state), timeout, |state| !state.closing && !woken.swap(false, SeqCst));
        !waited.unwrap_or_else(PoisonError::into_inner).0.closing
    }

    fn has_work(&self) -> bool {
        let has_store = self.disk().is_ok_and(|disk| disk.is_some());
        !self.queue.is_empty() || has_store && self.has_unreported()
    }

    /// Lets go of the segments, so that an idle host never holds the space of deleted ones.
    fn retire(&self) -> bool {
        if let Ok(Some(disk)) = self.disk() {
            disk.release_segments();
        }
        let _state = os::lock(&self.worker.state);
        self.worker.running.store(false, SeqCst);
        // A caller that saw `running` set has left its work where this finds it.
        let stays = self.worker.woken.load(SeqCst) || self.has_work();
        self.worker.running.store(stays, SeqCst);
        !stays
    }
}
