//! File systems with ways of their own. These need root, loop devices and FUSE: `.ci/mounts` runs them.

use crate::support::*;
use shadercache_tests::*;
use std::process::Command;
use tempfile::tempdir;

/// Runs a script in a mount namespace and a folder of its own, with an empty folder `m`. In it,
/// `actor ROLE` uses the store `m/cache`.
fn run(cap: u64, script: &str) -> Vec<String> {
    let dir = tempdir().unwrap();
    let script = format!(r#"actor() {{ "$0" "$PWD/m/cache" {cap} "$@"; }}; mkdir m; {script}"#);
    let mut command = Command::new("unshare");
    command.args(["--mount", "--pid", "--fork", "--mount-proc", "bash", "-ec", &script, ACTOR]).current_dir(&dir);
    output(&mut command).lines().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs root"]
fn a_store_in_an_overlays_lower_layer_hits_while_another_process_writes_to_it() {
    let script = "actor fill 0 100; mv m lower; mkdir m upper work
        mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none m
        mkfifo go; actor follow 100 900 < go | { read; actor fill 100 900; echo >&3; cat; } 3> go";
    assert_eq!(run(64 * MIB, script), ["900"]);
}

#[test]
#[ignore = "needs root and a loop device"]
fn bad_blocks_and_a_vanished_medium_are_misses() {
    let script = "truncate -s 64M image; mkfs.ext4 -q -b 4096 image; loop=$(losetup -f --show image); trap 'losetup -d $loop' EXIT
        mount $loop m; actor fill 0 2000; sync; forget() { for file in m/cache/v2/hot-*; do dd if=$file iflag=nocache count=0 status=none; done; }
        last=$(filefrag -v m/cache/v2/hot-* | awk -F'[:.]+' '/^ *[0-9]+:/ { if ($5 + 0 > most) most = $5 + 0 } END { print most }')
        forget; truncate -s $(((last - 300) * 4096)) image; losetup -c $loop; actor count 0 2000
        mkfifo go; actor follow 1 2000 < go | { read; forget; truncate -s 0 image; losetup -c $loop; echo >&3; cat; } 3> go";
    let hits: Vec<u64> = run(1024 * MIB, script).iter().map(|hits| hits.parse().unwrap()).collect();
    assert!(matches!(hits[..], [1000..2000, ..1000]), "{hits:?}");
}

#[test]
#[ignore = "needs root, FUSE and a loop device"]
fn it_caches_on_ntfs_and_exfat_and_maps_nothing_there() {
    let ntfs = "mkntfs -qFf image > /dev/null 2>&1; ntfs-3g image m";
    let exfat = "mkfs.exfat image > /dev/null; loop=$(losetup -f --show image); trap 'losetup -d $loop' EXIT; mount.exfat-fuse $loop m > /dev/null 2>&1";
    for mount in [ntfs, exfat] {
        let script = format!(
            "truncate -s 64M image; {mount}; actor fill 0 9000; stat -c %a m/cache; actor count 0 9000; actor footprint 100; umount m"
        );
        let lines = run(32 * MIB, &script);
        assert_eq!((&*lines[0], &*lines[1], lines[2].split(' ').nth(1)), ("777", "9000", Some("0")), "{mount}");
    }
}

#[test]
#[ignore = "needs root and FUSE"]
fn a_folder_that_really_is_open_to_all_is_not_trusted_there() {
    let script = r#"truncate -s 64M image; mkntfs -qFf image > /dev/null 2>&1; ntfs-3g -o permissions image m 2> /dev/null
        mkdir -m 777 m/cache; SHADERCACHE_DIR=$PWD/m/cache actor defaults; umount m"#;
    assert!(run(0, script)[0].contains("not trusted"));
}

#[test]
#[ignore = "needs root and a loop device"]
fn it_fills_its_cap_on_xfs() {
    let script =
        "truncate -s 2G image; mkfs.xfs -q image; mount -o loop image m; actor fill 0 30000; du -sb m/cache | cut -f1";
    let bytes: u64 = run(32 * MIB, script)[0].parse().unwrap();
    assert!((32 * MIB / 100 * 85..=32 * MIB).contains(&bytes), "{bytes}");
}
