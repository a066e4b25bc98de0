//! Get-or-compile for plain bytes.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Instant;

use super::single_flight::{Built, Flights, Request};
use super::{Outcome, Poll};
use crate::{Bucket, Hit, Miss};

/// A bucket whose misses are compiled, once for all the threads that ask.
///
/// Clones share their compiles in progress.
#[derive(Clone)]
pub struct ByteCache {
    bucket: Bucket,
    flights: Arc<Flights>,
}

/// Cached or freshly compiled bytes.
pub struct Bytes {
    value: Value,
    outcome: Outcome,
}

enum Value {
    Cached(Hit),
    Compiled(Arc<Vec<u8>>),
}

impl ByteCache {
    /// A cache over `bucket`.
    pub fn new(bucket: Bucket) -> Self {
        Self { bucket, flights: Arc::new(Flights::new()) }
    }

    /// The bucket, for plain gets and puts.
    pub fn bucket(&self) -> &Bucket {
        &self.bucket
    }

    /// Returns the bytes under `key`, or else calls `compile` and keeps its result.
    ///
    /// `accept` sees any bytes that this call did not compile. If it returns false, they are
    /// compiled again and replaced. The only error is the compiler's: this call's own, or that of
    /// the thread whose compile it shared.
    pub fn get_or_compile<E: Clone + Send + Sync + 'static>(
        &self,
        key: &[u8],
        accept: impl FnMut(&[u8]) -> bool,
        compile: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Bytes, E> {
        let request = ByteRequest { bucket: &self.bucket, key, accept, compile, rejected: false };
        let (value, outcome) = self.flights.run(key, request)?;
        Ok(Bytes { value, outcome })
    }

    /// Asks for `key` without waiting for a compile, a writer or upkeep.
    pub fn poll(&self, key: &[u8]) -> Poll<Hit> {
        self.flights.poll(key, || self.bucket.get_copy(key))
    }
}

impl Bytes {
    /// Where the bytes came from.
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.value {
            Value::Cached(hit) => hit,
            Value::Compiled(bytes) => bytes,
        }
    }
}

struct ByteRequest<'a, A, C> {
    bucket: &'a Bucket,
    key: &'a [u8],
    accept: A,
    compile: C,
    rejected: bool,
}

impl<A, C, E> Request for ByteRequest<'_, A, C>
where
    A: FnMut(&[u8]) -> bool,
    C: FnOnce() -> Result<Vec<u8>, E>,
    E: Clone + Send + Sync + 'static,
{
    type Value = Value;
    type Shared = Arc<Vec<u8>>;
    type Error = E;

    fn look_up(&mut self) -> Result<Value, Miss> {
        self.rejected = false;
        let hit = self.bucket.get_copy(self.key)?;
        self.rejected = !(self.accept)(&hit);
        if self.rejected { Err(Miss::Rejected) } else { Ok(Value::Cached(hit)) }
    }

    fn adopt(&mut self, shared: &Self::Shared) -> Option<Value> {
        (self.accept)(shared).then(|| Value::Compiled(shared.clone()))
    }

    fn compile(self) -> Result<Built<Value, Self::Shared>, E> {
        if self.rejected {
            self.bucket.reject(self.key);
        }
        let start = Instant::now();
        let shared = Arc::new((self.compile)()?);
        let stored = self.bucket.put_compiled(self.key, &shared, start.elapsed());
        Ok(Built { value: Value::Compiled(shared.clone()), shared, stored })
    }
}
