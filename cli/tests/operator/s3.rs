//! `push` and `pull` against S3: SeaweedFS, and servers that misbehave. All are on loopback, and
//! every command is given its endpoint.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;
use tempfile::TempDir;

use shadercache_tests::skip;

use crate::machine::{Machine, OLD_DRIVER, assert_has, snapshot};
use crate::share;

const KEY_ID: &str = "AKIDFORTESTS";
const SECRET: &str = "secret-for-tests";
const PARTS: [&str; 4] = ["s3", "filer", "master", "volume"];

fn listener() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").unwrap()
}

fn env(server: SocketAddr) -> Vec<(&'static str, String)> {
    vec![
        ("AWS_ENDPOINT_URL", format!("http://{server}")),
        ("AWS_ACCESS_KEY_ID", KEY_ID.into()),
        ("AWS_SECRET_ACCESS_KEY", SECRET.into()),
        // As on a machine without certificates, which plain HTTP must not need.
        ("SSL_CERT_FILE", "/dev/null".into()),
    ]
}

struct SeaweedFs {
    process: Child,
    /// The HTTP and gRPC ports of each of [`PARTS`].
    ports: [[u16; 2]; 4],
    _data: TempDir,
}

impl SeaweedFs {
    fn start() -> Option<Self> {
        let data = tempfile::tempdir().unwrap();
        let credentials = [json!({ "accessKey": KEY_ID, "secretKey": SECRET })];
        let identity =
            json!({ "name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"] });
        fs::write(data.path().join("s3.json"), json!({ "identities": [identity] }).to_string()).unwrap();
        let log = data.path().join("log");

        let mut weed = Command::new("weed");
        weed.current_dir(&data).stderr(File::create(&log).unwrap());
        weed.args(["-logtostderr", "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]);
        weed.args(["-master.telemetry=false", "-master.electionTimeout=200ms", "-master.volumeSizeLimitMB=64"]);
        weed.args([
            "-s3.config=s3.json",
            "-s3.port.iceberg=0",
            "-s3.localSocket=s3.sock",
            "-filer.localSocket=filer.sock",
        ]);
        let listeners = PARTS.map(|_| [listener(), listener()]);
        let ports = listeners.map(|pair| pair.map(|listener| listener.local_addr().unwrap().port()));
        for (part, [http, grpc]) in PARTS.iter().zip(ports) {
            weed.args([format!("-{part}.port={http}"), format!("-{part}.port.grpc={grpc}")]);
        }
        let process = match weed.spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            process => process.unwrap(),
        };
        let server = Self { process, ports, _data: data };

        let machine = Machine::new().with_env(env(server.address()));
        machine.fill("probe", OLD_DRIVER, 0..1);
        let push = || machine.command(&["push", "s3://shaders/probe"]).output().unwrap().status.success();
        let started = Instant::now();
        while server.make_bucket().is_err() || !push() {
            assert!(started.elapsed() < Duration::from_secs(60), "{}", fs::read_to_string(&log).unwrap());
            thread::sleep(Duration::from_millis(300));
        }
        Some(server)
    }

    fn address(&self) -> SocketAddr {
        ([127, 0, 0, 1], self.ports[0][0]).into()
    }

    /// A bucket is a folder of the filer's.
    fn make_bucket(&self) -> io::Result<u64> {
        let mut filer = TcpStream::connect(("127.0.0.1", self.ports[1][0]))?;
        filer.write_all(b"POST /buckets/shaders/ HTTP/1.0\r\nContent-Length: 0\r\n\r\n")?;
        io::copy(&mut filer, &mut io::sink())
    }
}

impl Drop for SeaweedFs {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        // It has no option to put these elsewhere.
        for (part, [_, grpc]) in PARTS.iter().zip(self.ports) {
            let _ = fs::remove_file(format!("/tmp/seaweedfs-{part}-grpc-{grpc}.sock"));
        }
    }
}

#[test]
fn shares_through_a_real_server() {
    let Some(server) = SeaweedFs::start() else { return skip("SeaweedFS's `weed` on PATH") };
    let env = env(server.address());
    share::check_only_what_is_missing_travels("s3://shaders/team/a", &env);
    share::check_many_push_at_once("s3://shaders/team/b/", &env);
    share::check_a_second_machine_compiles_nothing("s3://shaders", &env);

    check_a_cut_download_goes_on(server.address());

    let mut machine = Machine::new().with_env(env);
    machine.env.push(("AWS_SECRET_ACCESS_KEY", "wrong-secret".into()));
    assert_has(&machine.run(&["pull", "s3://shaders"], 1).stderr, &["(SignatureDoesNotMatch)"]);
    machine.env.push(("AWS_SECRET_ACCESS_KEY", format!("{SECRET}\r\n")));
    assert_eq!(machine.json(&["pull", "s3://shaders"])["entries"], 2, "the program, and the list of its includes");
    assert_has(&machine.run(&["pull", "s3://shaers"], 1).stderr, &["(NoSuchBucket)"]);
}

/// Pulls through a relay that stalls in the middle of the first pack, and then hangs up.
fn check_a_cut_download_goes_on(server: SocketAddr) {
    Machine::with_games().with_env(env(server)).json(&["push", "s3://shaders/cut", "--app", "racer"]);
    let (relay, was_cut) = (listener(), Arc::new(AtomicBool::new(false)));
    let machine = Machine::new().with_env(env(relay.local_addr().unwrap()));
    let cut = was_cut.clone();
    thread::spawn(move || {
        for mut client in relay.incoming().flatten() {
            let (mut upstream, cut) = (TcpStream::connect(server).unwrap(), cut.clone());
            let (mut requests, mut onward) = (client.try_clone().unwrap(), upstream.try_clone().unwrap());
            thread::spawn(move || io::copy(&mut requests, &mut onward));
            thread::spawn(move || {
                io::copy(&mut (&upstream).take(30_000), &mut client).ok()?;
                if cut.swap(true, Ordering::Relaxed) {
                    return io::copy(&mut upstream, &mut client).map(drop).ok();
                }
                thread::sleep(Duration::from_secs(6));
                client.shutdown(std::net::Shutdown::Both).ok()
            });
        }
    });
    assert_eq!(machine.json(&["pull", "s3://shaders/cut"])["entries"], 30);
    assert!(was_cut.load(Ordering::Relaxed));
}

#[test]
fn a_busy_server_is_waited_for_and_an_empty_variable_is_unset() {
    let server = listener();
    let mut machine = Machine::new().with_env(env(server.local_addr().unwrap()));
    // An empty AWS_ENDPOINT_URL_S3 is no valid URL, so a fault here reaches no other host.
    machine
        .env
        .extend(["AWS_ENDPOINT_URL_S3", "AWS_SKIP_SIGNATURE", "AWS_ALLOW_HTTP"].map(|name| (name, String::new())));
    thread::spawn(move || {
        let mut first = None;
        for mut stream in server.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let (status, body) = match first.get_or_insert_with(Instant::now).elapsed().as_secs() {
                ..3 => ("503 Slow Down", "<Error><Code>SlowDown</Code><Message>Wait.</Message></Error>"),
                _ => ("200 OK", "<ListBucketResult></ListBucketResult>"),
            };
            let length = body.len();
            write!(stream, "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}").unwrap();
        }
    });
    assert_has(&machine.run(&["pull", "s3://shaders"], 0).stderr, &["Nothing has been pushed"]);
}

#[test]
fn a_server_that_is_down_is_named_and_the_store_is_untouched() {
    // A port that stays ours, and on which nothing listens: the client end of a connection.
    let listener = listener();
    let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let address = client.local_addr().unwrap();
    let machine = Machine::with_games().with_env(env(address));
    let before = snapshot(&machine.path("store"));
    for command in ["push", "pull"] {
        assert_has(&machine.run(&[command, "s3://shaders"], 1).stderr, &[&address.to_string(), "Connection refused"]);
    }
    assert!(snapshot(&machine.path("store")) == before);
}

#[test]
fn a_server_that_never_answers_is_given_up() {
    let silent = listener();
    let machine = Machine::new().with_env(env(silent.local_addr().unwrap()));
    assert_has(&machine.run(&["pull", "s3://shaders"], 1).stderr, &["no answer within 10 s"]);
}

#[test]
fn credentials_that_a_server_quotes_are_not_printed() {
    let server = listener();
    let mut machine = Machine::new().with_env(env(server.local_addr().unwrap()));
    machine.env.push(("AWS_SESSION_TOKEN", "token-for-tests".into()));
    let echo = thread::spawn(move || {
        let (mut stream, _) = server.accept().unwrap();
        let headers = BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let body: String = headers.collect();
        write!(stream, "HTTP/1.1 403 Forbidden\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        body
    });
    let run = machine.run(&["--json", "pull", "s3://shaders"], 1);
    assert_has(&echo.join().unwrap(), &[KEY_ID, "token-for-tests"]);
    let printed = run.stdout + &run.stderr;
    assert_has(&printed, &["403"]);
    assert!(!printed.contains(KEY_ID) && !printed.contains("for-tests"), "{printed}");
}

#[test]
fn missing_or_misplaced_credentials_are_refused_before_any_request() {
    let server = listener();
    let address = server.local_addr().unwrap();
    // Were the guard to fail, the search for credentials would come to this listener too.
    let endpoints = ["AWS_ENDPOINT_URL", "AWS_METADATA_ENDPOINT"].map(|name| (name, format!("http://{address}")));
    let mut machine = Machine::with_games().with_env(endpoints.into());
    for command in ["push", "pull"] {
        assert_has(&machine.run(&[command, "s3://shaders"], 2).stderr, &["AWS_ACCESS_KEY_ID"]);
    }
    machine.env.extend(env(address));
    let in_url = machine.run(&["push", "s3://user:hunter2@shaders"], 2).stderr;
    machine.env.push(("AWS_ENDPOINT_URL", format!("http://user:hunter2@{address}")));
    let in_endpoint = machine.run(&["push", "s3://shaders"], 2).stderr;
    assert!(!in_url.contains("hunter2") && !in_endpoint.contains("hunter2"));
    server.set_nonblocking(true).unwrap();
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}
