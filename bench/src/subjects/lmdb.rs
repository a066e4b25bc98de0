//! LMDB without sync, with a transaction for each call. It checks nothing and has no cap.
#![allow(unsafe_code)]

use super::cache::{Cache, Library, Opener};
use crate::workload::Key;
use anyhow::Context;
use heed::types::Bytes;
use heed::{CommitOrAbort, Database, Env, EnvFlags, EnvOpenOptions};
use std::path::Path;

pub struct Lmdb;

impl Library for Lmdb {
    fn configure(&self, folder: &Path, _app: &str, _cap_mib: u64) -> Opener<'_> {
        let folder = folder.to_owned();
        Box::new(move || Ok(Box::new(Opened::new(&folder)?)))
    }
}

impl Opened {
    fn new(folder: &Path) -> anyhow::Result<Opened> {
        let mut options = EnvOpenOptions::new();
        // SAFETY: nothing but LMDB touches the folder, and a crash would only spoil the run.
        let env = unsafe { options.map_size(16 << 30).flags(EnvFlags::NO_SYNC).open(folder)? };
        let database = env
            .open_databases_and_commit(env.read_txn()?, |opener, transaction| {
                opener.open_database(transaction, None).map(CommitOrAbort::<_, ()>::Commit)
            })?
            .unwrap_commit()
            .context("LMDB has no main database")?;
        Ok(Opened { env, database })
    }
}

struct Opened {
    env: Env,
    database: Database<'static, Bytes, Bytes>,
}

impl Cache for Opened {
    fn get(&self, key: &Key) -> Option<Vec<u8>> {
        let transaction = self.env.read_txn().ok()?;
        self.database.get(&transaction, key).ok()?.map(<[u8]>::to_vec)
    }

    fn put(&self, key: &Key, value: &[u8]) {
        let mut transaction = self.env.write_txn().expect("LMDB begins a transaction");
        self.database.put(&mut transaction, key, value).expect("LMDB has room");
        transaction.commit().expect("LMDB commits");
    }

    fn wait_for_puts(&self) {}
}
