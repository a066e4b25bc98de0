//! A remote as content-addressed objects, behind blocking calls.

use anyhow::anyhow;
use blake3::Hash;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::ObjectStoreExt;
use object_store::path::Path;
use tokio::runtime::{self, Runtime};

use super::connector::{SLOWEST_BYTES_PER_SECOND, deadline};
use super::location::Location;

const REQUESTS_AT_ONCE: usize = 16;
/// How much is downloaded before it is handed on. A larger object comes alone.
const BATCH_BYTES: u64 = 32 << 20;

#[derive(Clone, Copy)]
pub enum Kind {
    Pack,
    Manifest,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Object {
    pub hash: Hash,
    pub bytes: u64,
}

pub struct Remote {
    location: Location,
    runtime: Runtime,
}

impl Remote {
    pub fn open(url: &str, create: bool) -> anyhow::Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { location: Location::parse(url, create)?, runtime })
    }

    pub fn name(&self) -> &str {
        &self.location.name
    }

    pub fn path(&self, kind: Kind, object: Object) -> Path {
        self.folder(kind).join(object.hash.to_hex().as_str())
    }

    /// Newest first.
    pub fn list(&self, kind: Kind) -> anyhow::Result<Vec<Object>> {
        let mut listing = self.location.objects.list(Some(&self.folder(kind)));
        let mut objects = Vec::new();
        while let Some(found) = self.wait("list", 0, listing.try_next())? {
            let hash = found.location.filename().and_then(|name| Hash::from_hex(name).ok());
            objects.extend(hash.map(|hash| (found.last_modified, Object { hash, bytes: found.size })));
        }
        objects.sort_by_key(|&(time, object)| std::cmp::Reverse((time, *object.hash.as_bytes())));
        Ok(objects.into_iter().map(|(_, object)| object).collect())
    }

    /// The object appears whole, or not at all.
    pub fn put(&self, kind: Kind, content: Vec<u8>) -> anyhow::Result<Object> {
        let object = Object { hash: blake3::hash(&content), bytes: content.len() as u64 };
        self.wait("write to", object.bytes, async {
            match self.location.objects.put(&self.path(kind, object), content.into()).await {
                // Windows renames nothing over a file that another push of the same object still has open.
                Err(error) if is_denied(&error) && matches!(self.download(kind, object).await, Ok(Some(_))) => Ok(()),
                put => put.map(drop),
            }
        })?;
        Ok(object)
    }

    /// Gives `receive` each object in order, with `None` for content that is gone or does not
    /// match its name.
    pub fn fetch(
        &self,
        kind: Kind,
        mut objects: &[Object],
        mut receive: impl FnMut(Object, Option<&[u8]>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        while !objects.is_empty() {
            let mut bytes = 0;
            // A request is charged a second at the slowest rate, so many small ones get their time.
            let fits = |object: &&Object| {
                let has_room = bytes < BATCH_BYTES;
                bytes += if has_room { object.bytes.saturating_add(SLOWEST_BYTES_PER_SECOND) } else { 0 };
                has_room
            };
            let (batch, rest) = objects.split_at(objects.iter().take_while(fits).count());
            let downloads = stream::iter(batch).map(|&object| self.download(kind, object));
            let contents: Vec<_> = self.wait("read from", bytes, downloads.buffered(REQUESTS_AT_ONCE).try_collect())?;
            for (&object, content) in batch.iter().zip(contents) {
                receive(object, content.as_deref())?;
            }
            objects = rest;
        }
        Ok(())
    }

    async fn download(&self, kind: Kind, object: Object) -> object_store::Result<Option<Vec<u8>>> {
        let largest = match kind {
            Kind::Pack => 2 << 30,
            Kind::Manifest => 16 << 20,
        };
        if object.bytes > largest {
            return Ok(None);
        }
        match self.location.objects.get(&self.path(kind, object)).await {
            Ok(found) if found.meta.size == object.bytes => {
                Ok(Some(found.bytes().await?).filter(|content| blake3::hash(content) == object.hash).map(Into::into))
            }
            Ok(_) | Err(object_store::Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn folder(&self, kind: Kind) -> Path {
        self.location.prefix.clone().join("v1").join(match kind {
            Kind::Pack => "packs",
            Kind::Manifest => "manifests",
        })
    }

    fn wait<T>(
        &self,
        doing: &str,
        bytes: u64,
        work: impl Future<Output = object_store::Result<T>>,
    ) -> anyhow::Result<T> {
        let deadline = deadline(bytes) + self.location.retry_time;
        let cause = match self.runtime.block_on(async { tokio::time::timeout(deadline, work).await }) {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => without_xml(anyhow::Error::from(error).root_cause().to_string()),
            Err(_) => format!("no answer within {} s", deadline.as_secs()),
        };
        let cause = self.location.secrets.iter().fold(cause, |cause, secret| cause.replace(secret, "[hidden]"));
        Err(anyhow!("cannot {doing} {}: {}", self.name(), cause.trim()))
    }
}

fn is_denied(error: &object_store::Error) -> bool {
    let mut causes = anyhow::Chain::new(error).filter_map(|cause| cause.downcast_ref::<std::io::Error>());
    causes.any(|cause| cause.kind() == std::io::ErrorKind::PermissionDenied)
}

/// Keeps the code and message of S3's error document.
fn without_xml(cause: String) -> String {
    let element = |name| Some(cause.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
    match (element("Code"), element("Message")) {
        (Some(code), Some(message)) => format!("{message} ({code})"),
        _ => cause,
    }
}
