//! Exchanging packs through an object store.
//!
//! A remote holds `v1/packs/HASH` and `v1/manifests/HASH`, each named by the BLAKE3 of its content
//! and never changed, so writers need no lock. A manifest is written after its pack, and only a
//! manifest makes entries visible, so an interrupted push shows nothing.

mod catalog;
mod connector;
mod location;
mod manifest;
mod pull;
mod push;
mod remote;

pub use catalog::Catalog;
pub use pull::{Pulled, for_each, pull};
pub use push::push;
pub use remote::Remote;

/// The end of both commands' help.
pub const REMOTE_HELP: &str = "A URL is s3://BUCKET/PREFIX, file:///FOLDER or a folder's path. S3 takes
AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN, AWS_REGION and
AWS_ENDPOINT_URL; for a public bucket, set AWS_SKIP_SIGNATURE=true.";
