//! A handle's two threads. Each starts when there is work, and ends when there is none.
//!
//! The *worker* writes deferred puts, reads ahead and reports use. It shares the handle's locks, so it runs at the
//! host's priority, and never does anything slow. It starts the *maintainer*, which runs at idle
//! priority, and which nobody waits for on closing.

use super::session::Session;
use crate::host::{self, Alarm, Thread};
use crate::maintenance::Urgency;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Use is reported this often, so a host that is killed loses little of it.
const TICK: Duration = Duration::from_secs(1);
const IDLE_TICKS: u32 = 2;
/// After a deferred put or reading ahead, the worker looks for more by itself, so many times at this interval.
/// If the render thread had to wake it, the scheduler might run it there and then in its place.
const POLLS: u32 = 50;
const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// Linux may put a new thread on its maker's processor, to wait there or run in its place, but gives one that wakes an
/// idle processor. So the worker starts with a nap, and a host that wants it to read by then takes one too.
const NAPS: bool = cfg!(target_os = "linux");
/// It lasts about 50 µs.
const NAP: Duration = Duration::from_micros(1);
const CATCH_UP: Duration = Duration::from_micros(250);
/// `exit` may have been called by a signal handler, on a thread that holds a lock of the allocator's.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Handle {
    session: Session,
    worker: Mutex<Option<Thread>>,
    maintainer: Mutex<Option<Thread>>,
    /// Changed only with `worker` locked.
    is_running: AtomicBool,
    has_started: AtomicBool,
    is_polling: AtomicBool,
    /// Starting a thread costs as much as opening the store, so one call alone does not.
    has_been_used: AtomicBool,
    /// The maintainer has run since the last tick, or is running.
    has_maintained: AtomicBool,
    is_closing: AtomicBool,
}

impl Deref for Handle {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}

impl Handle {
    #[inline(always)]
    pub fn new(session: Session) -> Arc<Handle> {
        let has_no_thread = session.settings.no_thread || session.off.is_some();
        let [is_running, is_polling, is_closing] = [has_no_thread; 3].map(AtomicBool::new);
        let [has_started, has_been_used, has_maintained] = [false; 3].map(AtomicBool::new);
        let (worker, maintainer) = Default::default();
        Arc::new(Handle {
            session,
            worker,
            maintainer,
            is_running,
            has_started,
            is_polling,
            has_been_used,
            has_maintained,
            is_closing,
        })
    }

    /// Makes sure that what a hit or a put leaves behind will be seen to.
    #[inline]
    pub fn keep_working(self: &Arc<Self>) {
        if self.disk.ahead.is_wanted.load(SeqCst) && !self.is_polling.swap(true, SeqCst) {
            if self.wake_worker() && NAPS && !self.has_started.swap(true, SeqCst) {
                std::thread::sleep(NAP);
            }
        } else if self.wants_maintenance.load(SeqCst)
            && !self.has_maintained.load(SeqCst)
            && !self.is_closing.load(SeqCst)
            || !self.is_running.load(SeqCst) && self.has_been_used.swap(true, SeqCst)
        {
            self.wake_worker();
        }
    }

    pub fn see_to_queue(self: &Arc<Self>) {
        if !self.is_polling.load(SeqCst) {
            self.wake_worker();
        }
    }

    /// Gives the worker a moment, and no more, to catch up with a flood of deferred puts.
    #[cold]
    pub fn let_worker_catch_up(self: &Arc<Self>) {
        if self.wake_worker() {
            std::thread::sleep(CATCH_UP);
        }
    }

    /// Returns whether there is one.
    #[cold]
    fn wake_worker(self: &Arc<Self>) -> bool {
        let mut worker = host::lock(&self.worker);
        if self.is_running.swap(true, SeqCst) {
            worker.iter().for_each(Thread::wake);
        } else if !self.is_closing.load(SeqCst) {
            let handle = self.clone();
            // If the host allows no thread, `is_running` stays set, and the work waits for the close.
            *worker = Thread::spawn(c"shadercache", move |alarm| handle.work(alarm));
        }
        worker.is_some()
    }

    fn must_stop(&self) -> bool {
        self.is_closing.load(SeqCst) || host::is_unloading()
    }

    fn work(self: &Arc<Self>, alarm: &Alarm) {
        let (mut next_tick, mut idle_ticks, mut polls_left) = (Instant::now() + TICK, 0, 0u32);
        let mut had_changes = false;
        self.has_started.store(true, SeqCst);
        if NAPS {
            std::thread::sleep(NAP);
        }
        while !self.must_stop() {
            let (has_changes, is_to_read) = (self.queue.has_changes(), self.disk.ahead.is_wanted.load(SeqCst));
            polls_left = if has_changes || is_to_read { POLLS } else { polls_left.saturating_sub(1) };
            self.is_polling.store(polls_left > 0, SeqCst);
            self.flush();
            if is_to_read {
                self.disk.read_ahead(&|| self.must_stop());
            }
            // So that one new shader does not keep a warm launch from copying the index.
            if std::mem::replace(&mut had_changes, has_changes) && !has_changes {
                self.rest(true);
            }
            if Instant::now() >= next_tick {
                next_tick = Instant::now() + TICK;
                let is_maintaining = self.is_maintaining();
                idle_ticks = if self.has_unreported() || is_maintaining { 0 } else { idle_ticks + 1 };
                self.has_maintained.store(is_maintaining, SeqCst);
                self.report();
                self.rest(true);
            }
            if self.wants_maintenance.load(SeqCst) && !self.has_maintained.swap(true, SeqCst) {
                self.report();
                let handle = self.clone();
                *host::lock(&self.maintainer) = Thread::spawn(c"shadercache", move |_| handle.maintain());
            } else if idle_ticks >= IDLE_TICKS && polls_left == 0 && self.retire() {
                return;
            }
            alarm.sleep(if polls_left > 0 {
                POLL_INTERVAL
            } else {
                next_tick.saturating_duration_since(Instant::now())
            });
        }
        self.settle();
    }

    /// Lets go of the segments, so that an idle host never holds the space of deleted ones.
    fn retire(&self) -> bool {
        self.settle();
        let _worker = host::lock(&self.worker);
        self.is_running.store(false, SeqCst);
        // A caller that saw `is_running` set has left its work where this finds it.
        let stays = self.queue.has_changes() || self.has_unreported();
        self.is_running.store(stays, SeqCst);
        !stays
    }

    fn is_maintaining(&self) -> bool {
        host::lock(&self.maintainer).as_ref().is_some_and(|thread| !thread.is_done())
    }

    fn maintain(&self) {
        host::become_idle();
        let mut has_found_work = false;
        while !self.must_stop() && self.step(0, Urgency::Background(&|| self.must_stop())) {
            has_found_work = true;
        }
        self.wants_maintenance.store(false, SeqCst);
        // One that found nothing to do is not started again before the next tick.
        self.has_maintained.store(!has_found_work, SeqCst);
    }

    /// Finishes deferred puts and pending maintenance, on the caller's thread. On a busy machine the
    /// maintainer may get no time, so it is not joined, and its turn is taken from it if need be.
    pub fn wait_for_idle(&self) {
        loop {
            let was_maintaining = self.is_maintaining();
            let has_more = self.upkeep(if was_maintaining { Urgency::Awaited } else { Urgency::IF_FREE });
            if !has_more && (was_maintaining || !self.is_maintaining()) {
                return;
            }
        }
    }

    /// Stops the threads, and has all that was accepted written. The worker does that if it is running,
    /// so that a thread which is exiting need not allocate, nor wait for ever.
    pub fn close(&self, is_exiting: bool) {
        self.is_closing.store(true, SeqCst);
        if host::is_last_thread() && self.queue.has_changes() {
            self.hand_over_queue();
        }
        let worker = host::lock(&self.worker).take();
        if let Some(worker) = worker {
            worker.wake();
            if is_exiting && !worker.ends_within(EXIT_PATIENCE) {
                return;
            }
            if !is_exiting {
                worker.join();
            }
        }
        if !is_exiting || self.queue.has_changes() || self.has_unreported() {
            self.settle();
        }
    }
}
