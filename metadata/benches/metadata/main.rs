//! Decoding against serde with bincode, key hashing, and how time grows with a program's size.
//!
//! `cargo bench -p shadercache-metadata -- FOLDER`, where each file in the folder is one encoded program.

mod plain;

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use bincode::config::{self, Config};
use plain::CopyOf;
use shadercache_metadata::link::{self, Limits, UniformDeclaration, Unit};
use shadercache_metadata::{ApiState, Base, Binary, HashKind, Keyer, Program, Stage, Type, query};

fn main() -> Result<(), Box<dyn Error>> {
    match std::env::args().skip(1).find(|argument| !argument.starts_with("--")) {
        Some(folder) => compare_codecs(&folder)?,
        None => eprintln!("Name a folder of encoded programs to compare decoding with bincode."),
    }
    hash_keys();
    scale()
}

/// The seconds that the fastest run of each job takes. The jobs take turns, so that they share any noise.
fn race<const N: usize>(budget: Duration, jobs: [&dyn Fn(); N]) -> [f64; N] {
    let start = Instant::now();
    let mut best = [f64::MAX; N];
    while start.elapsed() < budget {
        for (job, best) in jobs.iter().zip(&mut best) {
            let start = Instant::now();
            job();
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    best
}

fn decode(blob: &'static [u8], key: &[u8]) -> Program {
    Program::decode(black_box(blob), key).expect("it was encoded in this run")
}

/// The programs' sizes in bincode, and a job that decodes them all.
fn peer(programs: &[plain::Program], config: impl Config) -> Result<(usize, impl Fn()), Box<dyn Error>> {
    let decode = move |blob: &[u8]| bincode::serde::decode_from_slice::<plain::Program, _>(black_box(blob), config);
    let mut blobs = Vec::new();
    for program in programs {
        let blob = bincode::serde::encode_to_vec(program, config)?;
        assert!(decode(&blob)?.0 == *program);
        blobs.push(blob);
    }
    Ok((blobs.iter().map(Vec::len).sum(), move || blobs.iter().for_each(|blob| drop(black_box(decode(blob))))))
}

fn compare_codecs(folder: &str) -> Result<(), Box<dyn Error>> {
    let (mut whole, mut bare, mut plain) = (Vec::new(), Vec::new(), Vec::new());
    for entry in std::fs::read_dir(folder).map_err(|error| format!("{folder}: {error}"))? {
        let path = entry?.path();
        let blob = &*std::fs::read(&path)?.leak();
        let key = Program::encoded_key(blob).map_err(|error| format!("{}: {error}", path.display()))?;
        let mut program = Program::decode(blob, &key)?;
        // bincode would copy the binaries, which would hide the difference in the metadata.
        program.binary.iter_mut().for_each(|binary| binary.data = Binary::default());
        program.stages.iter_mut().for_each(|linked| linked.binary = Binary::default());
        whole.push((blob, key));
        bare.push((&*program.encode(&key)?.leak(), key));
        plain.push(plain::Program::copy_of(&program));
    }
    if plain.is_empty() {
        return Err(format!("{folder} is empty").into());
    }
    let ours = |blobs: &[(&'static [u8], shadercache_metadata::Key)]| {
        blobs.iter().for_each(|(blob, key)| drop(black_box(decode(blob, key))));
    };
    let size = |blobs: &[(&[u8], _)]| blobs.iter().map(|(blob, _)| blob.len()).sum();
    let (varint_size, varint) = peer(&plain, config::standard())?;
    let (fixed_size, fixed) = peer(&plain, config::standard().with_fixed_int_encoding())?;
    let times = race(Duration::from_secs(4), [&|| ours(&bare), &varint, &fixed, &|| ours(&whole)]);
    let rows = [
        ("shadercache, validated", size(&bare)),
        ("bincode, varints", varint_size),
        ("bincode, fixed integers", fixed_size),
        ("shadercache, with binaries", size(&whole)),
    ];
    let count = plain.len();
    println!("| Decode and drop, mean of {count} | µs | Times ours | Bytes |\n|---|---|---|---|");
    for ((name, bytes), time) in rows.into_iter().zip(times) {
        println!("| {name} | {:.2} | {:.2} | {} |", time * 1e6 / count as f64, time / times[0], bytes / count);
    }
    println!();
    Ok(())
}

fn hash_keys() {
    println!("| Shader key | BLAKE3, GB/s | SHA-1, GB/s |\n|---|---|---|");
    let text = vec![b'x'; 1 << 20];
    for kib in [1, 4, 16, 64, 1024] {
        let job = |hash| {
            let (keyer, text) = (Keyer::new(&Default::default(), &Default::default(), hash), &text);
            move || text.chunks(kib << 10).for_each(|source| _ = black_box(keyer.shader(Stage::Vertex, source, &[])))
        };
        let times = race(Duration::from_millis(300), [&job(HashKind::Blake3), &job(HashKind::Sha1)]);
        let [blake3, sha1] = times.map(|time| text.len() as f64 / time / 1e9);
        println!("| {kib} KiB of source | {blake3:.2} | {sha1:.2} |");
    }
}

fn scale() -> Result<(), Box<dyn Error>> {
    println!("\n| Uniforms | Link, ns each | Encode | Decode | Look up by name | Print |\n|---|---|---|---|---|---|");
    let mut limits = Limits { uniform_locations: u32::MAX, ..Limits::default() };
    for stage in &mut limits.stages {
        (stage.uniform_components, stage.combined_uniform_components) = (u32::MAX, u32::MAX);
    }
    for count in [10, 1000, 100_000] {
        let ty = Type::vector(Base::Float, 4);
        let uniform = |index| UniformDeclaration {
            name: format!("uniform_{index}").into(),
            ty: ty.clone(),
            ..Default::default()
        };
        let unit = |stage| Unit { stage, version: 450, uniforms: (0..count).map(uniform).collect(), ..Unit::default() };
        let (units, key) = ([unit(Stage::Vertex), unit(Stage::Fragment)], Default::default());
        let link = || link::link(&units, &ApiState::default(), &limits);
        let program = link()?;
        let blob = &*program.encode(&key)?.leak();
        let uniforms = program.interface(query::gl::UNIFORM).ok_or("no uniform interface")?;
        let times = race(
            Duration::from_secs(1),
            [
                &|| drop(black_box(link())),
                &|| drop(black_box(program.encode(&key))),
                &|| drop(black_box(decode(blob, &key))),
                &|| program.uniforms.iter().for_each(|uniform| _ = black_box(uniforms.location(&uniform.name))),
                &|| drop(black_box(program.to_string())),
            ],
        );
        println!("| {count} | {} |", times.map(|time| format!("{:.0}", time * 1e9 / f64::from(count))).join(" | "));
    }
    Ok(())
}
