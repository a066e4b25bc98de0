//! All three formats, at both key widths, intact and damaged.

mod writer;

use std::collections::BTreeMap;
use std::fs::{self, File, FileTimes};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use shadercache_mesa_formats::{Cache, Error, Fault, Format, Survey, oldest_first};
use tempfile::{TempDir, tempdir};
use writer::{FORMATS, Item, item, put};

fn mixed_items() -> Vec<Item> {
    (0..12).map(|number| item(number, if number % 3 == 0 { 20 } else { 32 })).collect()
}

/// A cache of [`mixed_items`], and the file that holds the last.
fn mixed_cache(format: Format) -> (TempDir, PathBuf) {
    let root = tempdir().unwrap();
    let mut files: Vec<_> = mixed_items().iter().map(|item| put(root.path(), format, item)).collect();
    (root, files.pop().unwrap())
}

fn verify(path: &Path) -> Survey {
    Cache::open(path).unwrap().survey_with(&mut |entry| entry.verify(), &mut |_, _| {})
}

fn faults(survey: &Survey) -> Vec<Fault> {
    survey.damage.iter().map(|damage| damage.fault).collect()
}

fn edit(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

fn files_under(root: &Path) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().flatten();
    all.filter(|file| file.file_type().is_file()).map(|file| file.into_path()).collect()
}

#[test]
fn reads_both_key_widths_from_one_cache() {
    for format in FORMATS {
        let (root, _) = mixed_cache(format);
        let cache = Cache::open(root.path()).unwrap();
        assert_eq!(cache.formats(), [format]);
        let mut read = BTreeMap::new();
        let survey = cache.survey_with(
            &mut |entry| {
                let shaders: Vec<_> = entry.shader_keys().map(<[u8]>::to_vec).collect();
                read.insert(entry.key.to_vec(), (shaders, entry.decompress()?));
                Ok(())
            },
            &mut |done, total| assert!(done <= total),
        );
        let kept = if format == Format::SingleFile { 20 } else { 32 };
        let written = mixed_items().into_iter().map(|mut item| {
            item.key.truncate(kept);
            (item.key, (item.shader_keys, item.payload))
        });
        assert_eq!(read, written.collect(), "{format}");
        let builds: Vec<_> = survey.builds.iter().map(|(build, total)| (build.label(), total.entries)).collect();
        assert_eq!(builds, [("Mesa llvmpipe 20202020".into(), 4), ("Mesa llvmpipe 32323232".into(), 8)]);
        assert_eq!((survey.entries, survey.damaged), (12, 0));
    }
}

#[test]
fn opens_a_cache_from_any_folder_on_the_way_to_it() {
    for format in [Format::Database, Format::SingleFile] {
        let (root, file) = mixed_cache(format);
        for path in file.ancestors().take_while(|path| path.starts_with(&root)) {
            assert_eq!(verify(path).entries, 12, "{}", path.display());
        }
    }
}

#[test]
fn refuses_what_is_not_a_cache() {
    let root = tempdir().unwrap();
    fs::create_dir(root.path().join("db")).unwrap();
    fs::write(root.path().join("db/notes"), "x").unwrap();
    fs::write(root.path().join("steam_pipeline_cache.foz"), "x").unwrap();
    assert!(matches!(Cache::open(root.path()), Err(Error::NotACache(_))));
    assert!(matches!(Cache::open(&root.path().join("absent")), Err(Error::Io { .. })));
}

#[test]
fn a_flipped_or_cut_entry_costs_only_itself() {
    for format in FORMATS {
        let (root, file) = mixed_cache(format);
        edit(&file, |bytes| *bytes.last_mut().unwrap() ^= 1);
        let survey = verify(root.path());
        assert_eq!((survey.entries, faults(&survey)), (11, vec![Fault::Checksum]), "{format}");
        assert_eq!(survey.damage[0].path, file);
        edit(&file, |bytes| bytes.truncate(bytes.len() - 9));
        let survey = verify(root.path());
        assert_eq!((survey.entries, survey.damaged), (11, 1), "{format}");
    }
}

#[test]
fn a_size_that_lies_is_damage() {
    let zlib = |item: Item| {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::best());
        encoder.write_all(&item.payload).unwrap();
        Item { compressed: encoder.finish().unwrap(), ..item }
    };
    for format in FORMATS {
        let root = tempdir().unwrap();
        put(root.path(), format, &zlib(item(0, 20)));
        for (number, stated_size) in [(1, 0), (2, 100_000), (3, u32::MAX)] {
            put(root.path(), format, &Item { stated_size, ..item(number, 32) });
            put(root.path(), format, &Item { stated_size, ..zlib(item(number, 20)) });
        }
        let survey = verify(root.path());
        assert_eq!((survey.entries, survey.damaged), (1, 6), "{format}");
    }
}

#[test]
fn an_index_that_repeats_itself_cannot_multiply_the_work() {
    let root = tempdir().unwrap();
    let index = put(root.path(), Format::Database, &item(1, 32)).with_extension("idx");
    edit(&index, |bytes| bytes.extend(bytes[20..].repeat(99)));
    let survey = verify(root.path());
    assert_eq!((survey.entries, survey.damaged, survey.damage.len()), (1, 99, 20));
}

#[test]
fn tells_an_emptied_database_part_from_a_broken_one() {
    let (root, data) = mixed_cache(Format::Database);
    let index = data.with_extension("idx");
    edit(&index, |bytes| bytes.extend([1, 2, 3]));
    assert_eq!(faults(&verify(root.path())), [Fault::CutOff]);
    edit(&data, |bytes| bytes[12..20].fill(0));
    assert_eq!(faults(&verify(root.path())), [Fault::Header]);
    edit(&data, Vec::clear);
    edit(&index, Vec::clear);
    let survey = verify(root.path());
    assert_eq!((survey.entries, survey.damaged), (0, 0));
}

#[test]
fn random_damage_never_yields_other_bytes() {
    let payloads: Vec<_> = mixed_items().into_iter().map(|item| item.payload).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    for format in FORMATS {
        let (root, _) = mixed_cache(format);
        let files = files_under(root.path());
        let cache = Cache::open(root.path()).unwrap();
        let mut damaged = 0;
        for _ in 0..400 {
            let file = rng.choice(&files).unwrap();
            let intact = fs::read(file).unwrap();
            let at = rng.usize(..intact.len() - 4);
            let lie = rng.choice([0, u32::MAX, i32::MAX as u32, 1 << 20]).unwrap();
            edit(file, |bytes| bytes[at..at + 4].copy_from_slice(&lie.to_le_bytes()));
            let check = &mut |payload| assert!(payloads.contains(&payload));
            damaged += cache.survey_with(&mut |entry| entry.decompress().map(&mut *check), &mut |_, _| {}).damaged;
            fs::write(file, intact).unwrap();
        }
        assert!(damaged > 100, "{format}: {damaged}");
    }
}

#[test]
fn leaves_access_times_alone() {
    let (root, file) = mixed_cache(Format::MultiFile);
    File::open(&file).unwrap().set_times(FileTimes::new().set_accessed(UNIX_EPOCH)).unwrap();
    assert_eq!(verify(root.path()).entries, 12);
    assert_eq!(file.metadata().unwrap().accessed().unwrap(), UNIX_EPOCH);
}

#[test]
fn finds_marks_of_both_widths() {
    let (root, _) = mixed_cache(Format::MultiFile);
    let keys = [item(1, 32).key, item(2, 20).key];
    let mut index = vec![0; 8 + 65536 * 32];
    for key in &keys {
        let at = 8 + usize::from(u16::from_le_bytes([key[0], key[1]])) * key.len();
        index[at..at + key.len()].copy_from_slice(key);
    }
    fs::write(root.path().join("mesa_shader_cache/index"), index).unwrap();
    let mut marks = Vec::new();
    Cache::open(root.path()).unwrap().for_each_mark(&mut |key| marks.push(key.to_vec()));
    assert_eq!(marks, keys);
}

#[test]
fn replays_a_multi_file_cache_oldest_first() {
    let root = tempdir().unwrap();
    for (second, item) in (0..).zip(mixed_items()) {
        let file = put(root.path(), Format::MultiFile, &item);
        File::open(&file).unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(second)).unwrap();
        fs::write(file.with_extension("tmp"), "unfinished").unwrap();
    }
    let expected: Vec<_> = mixed_items().into_iter().map(|item| (item.key, item.payload)).collect();
    assert_eq!(oldest_first(root.path()).unwrap().collect::<Vec<_>>(), expected);
    assert_eq!(verify(root.path()).damaged, 0);
}
