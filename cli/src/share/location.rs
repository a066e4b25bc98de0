//! From a URL and the AWS variables to an object store.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context as _, bail};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key, AwsCredential};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ClientConfigKey, ObjectStore, RetryConfig, StaticCredentialProvider};
use url::Url;

use super::connector::PromptConnector;
use crate::status::Usage;

pub struct Location {
    pub objects: Box<dyn ObjectStore>,
    pub prefix: Path,
    /// Safe to print.
    pub name: String,
    /// What a server's answer may quote, and we must not.
    pub secrets: Vec<String>,
    /// How long a failed request may be tried again.
    pub retry_time: Duration,
}

impl Location {
    /// Connects to nothing yet. With `create`, a missing folder is made.
    pub fn parse(text: &str, create: bool) -> anyhow::Result<Self> {
        if !text.contains("://") {
            return Self::folder(text.into(), create);
        }
        let url = parse_url("the URL", text)?;
        match (url.scheme(), url.to_file_path(), url.host_str()) {
            ("file", Ok(path), _) => Self::folder(path, create),
            ("s3", _, Some(bucket)) => Self::s3(&url, bucket),
            _ => bail!(Usage(
                "the URL must be s3://BUCKET/PREFIX, file:///FOLDER or a path; a server's address goes in AWS_ENDPOINT_URL"
                    .into()
            )),
        }
    }

    fn folder(path: PathBuf, create: bool) -> anyhow::Result<Self> {
        let name = path.display().to_string();
        let made = if create { fs::create_dir_all(&path) } else { fs::read_dir(&path).map(drop) };
        made.with_context(|| format!("cannot use the folder {name}"))?;
        let objects = Box::new(LocalFileSystem::new_with_prefix(path)?.with_fsync(true));
        Ok(Self { objects, prefix: Path::default(), name, secrets: Vec::new(), retry_time: Duration::ZERO })
    }

    fn s3(url: &Url, bucket: &str) -> anyhow::Result<Self> {
        let mut builder = AmazonS3Builder::new().with_bucket_name(bucket);
        // As `from_env`, but an empty variable counts as unset.
        let names =
            env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(|name| name.starts_with("AWS_"));
        for (name, key) in names.filter_map(|name| name.to_ascii_lowercase().parse::<Key>().ok().map(|key| (name, key)))
        {
            if let Some(value) = variable(&name)? {
                builder = builder.with_config(key, value);
            }
        }
        let setting = |key| builder.get_config_value(&key);
        let credential = credential(setting(Key::SkipSignature))?;
        let secrets = [&credential.key_id, &credential.secret_key].into_iter().chain(&credential.token).cloned();
        let secrets = secrets.chain(setting(Key::Client(ClientConfigKey::ProxyUrl)));
        let secrets = secrets.filter(|secret| !secret.is_empty()).collect();

        let mut name = url.to_string();
        if let Some(endpoint) = setting(Key::S3Endpoint).or(setting(Key::Endpoint)) {
            let endpoint = parse_url("AWS_ENDPOINT_URL", endpoint.trim())?;
            if !matches!(endpoint.scheme(), "http" | "https") {
                bail!(Usage("AWS_ENDPOINT_URL must start with https:// or http://".into()));
            }
            let address = endpoint.as_str().trim_end_matches('/');
            name = format!("{name} at {address}");
            builder = builder.with_config(Key::S3Endpoint, address);
            if endpoint.scheme() == "http" {
                // A bare container has no certificates, and the client would refuse to start.
                builder = builder
                    .with_allow_http(true)
                    .with_config(Key::Client(ClientConfigKey::NoSystemCertificates), "true");
            }
        }
        if let Some(region) = variable("AWS_REGION")?.or(variable("AWS_DEFAULT_REGION")?) {
            builder = builder.with_region(region);
        }
        // Fails only if one is installed already.
        #[allow(
            deprecated,
            reason = "ring lacks only post-quantum key exchange, and the alternative is a far larger build"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // Only the time ends the retries: ten of them, the default, can be over in two seconds.
        let retry = RetryConfig { max_retries: usize::MAX, ..RetryConfig::default() };
        let retry_time = retry.retry_timeout + retry.backoff.max_backoff;
        let objects = builder
            // Left to find its own, the builder would ask a cloud's metadata address.
            .with_credentials(Arc::new(StaticCredentialProvider::new(credential)))
            .with_retry(retry)
            .with_http_connector(PromptConnector)
            // `Remote` sets deadlines that follow each transfer's size.
            .with_config(Key::Client(ClientConfigKey::Timeout), "1day")
            .build()?;
        Ok(Self { objects: Box::new(objects), prefix: Path::from_url_path(url.path())?, name, secrets, retry_time })
    }
}

/// Its errors do not quote the text, which may hold a password.
fn parse_url(what: &str, text: &str) -> anyhow::Result<Url> {
    let url = Url::parse(text).map_err(|error| Usage(format!("{what} is not a valid URL: {error}")))?;
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
        bail!(Usage(format!(
            "{what} must hold no user, password or query; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )));
    }
    Ok(url)
}

fn credential(skip_signature: Option<String>) -> anyhow::Result<AwsCredential> {
    let is_public = skip_signature.is_some_and(|skip| skip == "1" || skip.eq_ignore_ascii_case("true"));
    let (key_id, secret_key) = match (variable("AWS_ACCESS_KEY_ID")?, variable("AWS_SECRET_ACCESS_KEY")?) {
        (Some(key_id), Some(secret_key)) => (key_id, secret_key),
        _ if is_public => Default::default(),
        _ => bail!(Usage(
            "S3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_SKIP_SIGNATURE=true for a public bucket"
                .into()
        )),
    };
    Ok(AwsCredential { key_id, secret_key, token: variable("AWS_SESSION_TOKEN")? })
}

/// A value that goes into a header. A file of variables may have left a line ending on it.
fn variable(name: &str) -> anyhow::Result<Option<String>> {
    let value = env::var_os(name).unwrap_or_default().to_string_lossy().trim().to_owned();
    if value.contains(char::is_control) {
        bail!(Usage(format!("{name} holds a control character")));
    }
    Ok(Some(value).filter(|value| !value.is_empty()))
}
