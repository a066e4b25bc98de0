//! Get-or-compile, with one compile shared by all the threads that miss the same key.

use once_cell::sync::OnceCell;
use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::{Outcome, Poll};
use crate::host::{self, PerProcess};
use crate::{Dropped, Miss};

/// One request, as the steps that [`Flights::run`] puts in order.
pub(super) trait Request {
    /// What the caller gets.
    type Value;
    /// What one thread's compile gives to the others.
    type Shared: Send + Sync + 'static;
    /// Why a compile failed.
    type Error: Clone + Send + Sync + 'static;

    /// Asks the store.
    fn look_up(&mut self) -> Result<Self::Value, Miss>;
    /// Takes on another thread's result, unless it is of no use here.
    fn adopt(&mut self, shared: &Self::Shared) -> Option<Self::Value>;
    /// Removes the unusable entry, if `look_up` found one; then compiles and stores.
    fn compile(self) -> Result<Built<Self::Value, Self::Shared>, Self::Error>;
}

pub(super) struct Built<V, S> {
    pub value: V,
    pub shared: S,
    pub stored: Result<(), Dropped>,
}

/// The compiles in progress.
pub(super) struct Flights {
    /// A forked child starts a table of its own, because the threads that would finish its
    /// parent's compiles, or release that lock, do not exist in the child.
    table: PerProcess<Table>,
    /// Counts finished compiles, so that a thread can tell whether its miss is out of date.
    landed: AtomicU64,
}

type Table = Mutex<FxHashMap<Box<[u8]>, Arc<Flight>>>;

struct Flight {
    leader: usize,
    /// A `Result<Shared, Error>`, or `None` if the leader ended without one.
    result: OnceCell<Option<Box<dyn Any + Send + Sync>>>,
}

/// Ends a flight when dropped, so that a compiler's panic strands nobody.
struct Lead<'a> {
    flights: &'a Flights,
    table: &'a Table,
    key: &'a [u8],
    flight: Arc<Flight>,
    result: Option<Box<dyn Any + Send + Sync>>,
}

impl Flights {
    pub fn new() -> Self {
        Self { table: PerProcess::new(Table::default()), landed: AtomicU64::new(0) }
    }

    pub fn run<R: Request>(&self, key: &[u8], mut request: R) -> Result<(R::Value, Outcome), R::Error> {
        let (why, lead) = loop {
            let landed = self.landed.load(Ordering::SeqCst);
            let why = match request.look_up() {
                Ok(value) => return Ok((value, Outcome::Hit)),
                Err(why) => why,
            };
            match self.join(key) {
                Ok(lead) if self.landed.load(Ordering::SeqCst) == landed => break (why, Some(lead)),
                // The compile that has just ended may have been of this key.
                Ok(lead) => match request.look_up() {
                    Ok(value) => return Ok((value, Outcome::Hit)),
                    Err(why) => break (why, Some(lead)),
                },
                // A compiler that asks for its own key must not wait for itself.
                Err(flight) if flight.leader == this_thread() => break (why, None),
                Err(flight) => {
                    let result = flight.result.wait().as_ref();
                    match result.and_then(|any| any.downcast_ref::<Result<R::Shared, R::Error>>()) {
                        Some(Ok(shared)) => {
                            if let Some(value) = request.adopt(shared) {
                                return Ok((value, Outcome::Shared));
                            }
                        }
                        Some(Err(error)) => return Err(error.clone()),
                        None => {}
                    }
                }
            }
        };
        let (own, shared) = match request.compile() {
            Ok(Built { value, shared, stored }) => (Ok((value, Outcome::Compiled { why, stored })), Ok(shared)),
            Err(error) => (Err(error.clone()), Err(error)),
        };
        if let Some(mut lead) = lead {
            lead.result = Some(Box::new(shared));
        }
        own
    }

    /// The table's lock is held only to add, find or remove one key, never during a compile.
    pub fn poll<T>(&self, key: &[u8], look_up: impl FnOnce() -> Result<T, Miss>) -> Poll<T> {
        // In this order, a compile that ends between the two steps is not taken for a miss.
        if host::lock(self.table()).contains_key(key) {
            return Poll::Compiling;
        }
        look_up().map_or_else(Poll::Miss, Poll::Hit)
    }

    /// The lead of a new flight, or else the flight in progress.
    fn join<'a>(&'a self, key: &'a [u8]) -> Result<Lead<'a>, Arc<Flight>> {
        let table = self.table();
        let mut flights = host::lock(table);
        if let Some(flight) = flights.get(key) {
            return Err(flight.clone());
        }
        let flight = Arc::new(Flight { leader: this_thread(), result: OnceCell::new() });
        flights.insert(key.into(), flight.clone());
        Ok(Lead { flights: self, table, key, flight, result: None })
    }

    fn table(&self) -> &Table {
        self.table.get(Table::default)
    }
}

impl Drop for Lead<'_> {
    fn drop(&mut self) {
        // The compiler itself may have forked.
        if std::ptr::eq(self.table, self.flights.table()) {
            self.flights.landed.fetch_add(1, Ordering::SeqCst);
            host::lock(self.table).remove(self.key);
            self.flight.result.get_or_init(|| self.result.take());
        }
    }
}

/// Differs between live threads. `thread::current` would give a C host's thread an allocation, and a
/// destructor that outlives `dlclose`.
fn this_thread() -> usize {
    thread_local!(static MARKER: u8 = const { 0 });
    MARKER.with(|marker| std::ptr::from_ref(marker).addr())
}
