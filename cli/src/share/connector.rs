//! Tells object_store which failures are not worth its patience.
//!
//! It retries for minutes, which suits a server that is busy or a transfer that is cut. A server that cannot be reached,
//! or that says nothing, should fail the command promptly.

use std::time::Duration;

use async_trait::async_trait;
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};

/// A transfer is given up after this long, plus its time at the slowest rate.
const PATIENCE: Duration = Duration::from_secs(10);
pub const SLOWEST_BYTES_PER_SECOND: u64 = 32 << 10;
const CONNECTION_TRIES: u32 = 4;
const BETWEEN_TRIES: Duration = Duration::from_millis(100);

/// How long one try at a transfer may take.
pub fn deadline(bytes: u64) -> Duration {
    PATIENCE + Duration::from_secs(bytes / SLOWEST_BYTES_PER_SECOND)
}

#[derive(Debug)]
pub struct PromptConnector;

impl HttpConnector for PromptConnector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(Prompt(ReqwestConnector::default().connect(options)?)))
    }
}

#[derive(Debug)]
struct Prompt(HttpClient);

#[async_trait]
impl HttpService for Prompt {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let attempts = async {
            for _ in 1..CONNECTION_TRIES {
                match self.0.execute(request.clone()).await {
                    Err(error) if error.kind() == HttpErrorKind::Connect => tokio::time::sleep(BETWEEN_TRIES).await,
                    other => return other,
                }
            }
            self.0.execute(request.clone()).await
        };
        // An unknown kind of error is not retried.
        let limit = deadline(request.body().content_length() as u64);
        match tokio::time::timeout(limit, attempts).await {
            Ok(Err(error)) if error.kind() == HttpErrorKind::Connect => {
                Err(HttpError::new(HttpErrorKind::Unknown, error))
            }
            Ok(answer) => answer,
            Err(_) => {
                let silence = std::io::Error::other(format!("no answer within {} s", limit.as_secs()));
                Err(HttpError::new(HttpErrorKind::Unknown, silence))
            }
        }
    }
}
