//! Records of what a compiler asked of the file system, which `compile` and `exec` both keep.
//!
//! Only a compiler can tell which files a shader needs. So what it asked on a miss is stored under a key of the
//! command and its sources. A later run asks the same questions itself, and makes the result's key from the answers.
//! A record that is out of date or damaged leads to no result, and never to a wrong one.

use bincode::config::{self, Config};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shadercache_core::{Bucket, Dropped, MAX_VALUE_BYTES, Miss};
use shadercache_metadata::Key;

/// There is a record for each set of files that has been read, as on each branch. An edit to a file makes no new one.
const MAX_RECORDS: usize = 16;

/// Tells the entries of records from others without reading them.
pub const KEY_END: &[u8] = b"read";

/// The records of one command. Each is a list of questions.
#[derive(Serialize, Deserialize)]
pub struct Records<Q> {
    /// For people.
    name: String,
    /// The latest first.
    lists: Vec<Vec<Q>>,
    /// Why there are none, if that is so.
    #[serde(skip)]
    miss: Option<Miss>,
}

impl<Q: PartialEq + Serialize + DeserializeOwned> Records<Q> {
    pub fn get(bucket: &Bucket, command: &Key) -> Self {
        let none = |miss| Self { name: String::new(), lists: Vec::new(), miss: Some(miss) };
        get(bucket, &[command, KEY_END].concat()).unwrap_or_else(none)
    }

    /// The first result that a record leads to.
    pub fn find<R>(&self, mut follow: impl FnMut(&[Q]) -> Result<R, Miss>) -> Result<R, Miss> {
        let mut miss = self.miss.unwrap_or(Miss::Absent);
        for questions in &self.lists {
            match follow(questions) {
                Ok(result) => return Ok(result),
                Err(Miss::Absent) => {}
                Err(other) => miss = other,
            }
        }
        Err(miss)
    }

    /// Stores these records, with a new one for the shader of this name.
    pub fn put_with(mut self, bucket: &Bucket, command: &Key, name: &str, questions: Vec<Q>) -> Result<(), Dropped> {
        self.name = format!("{name} (what it reads)");
        self.lists.retain(|list| *list != questions);
        self.lists.insert(0, questions);
        self.lists.truncate(MAX_RECORDS);
        bucket.put(&[command, KEY_END].concat(), &encode(&self))
    }
}

pub fn get<T: DeserializeOwned>(bucket: &Bucket, key: &[u8]) -> Result<T, Miss> {
    decode(&bucket.get_vec(key)?).ok_or(Miss::Damaged)
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, format()).expect("these types are plain data")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    Some(bincode::serde::decode_from_slice(bytes, format()).ok()?.0)
}

fn format() -> impl Config {
    config::standard().with_limit::<MAX_VALUE_BYTES>()
}
