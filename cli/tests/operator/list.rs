//! `list`, and through it the selectors.

use crate::machine::{Machine, NEW_DRIVER, OLD_DRIVER, hex_key};

#[test]
fn selectors_narrow_and_repeats_widen() {
    let machine = Machine::with_games();
    let (first, second) = (hex_key(1), hex_key(2));
    for (selectors, count) in [
        (&[][..], 50),
        (&["--all"], 50),
        (&["--app", "racer"], 30),
        (&["--app", "RACER"], 30),
        (&["--app", "race"], 0),
        (&["--app", "racer", "--app", "puzzle"], 50),
        (&["--app", "puzzle", "--driver", OLD_DRIVER], 10),
        (&["--driver", "mesa"], 50),
        (&["--driver", "26.2.3"], 20),
        (&["--driver", "gpu1"], 30),
        (&["--driver", "()"], 0),
        (&["--kind", "bytes"], 50),
        (&["--kind", "egl"], 0),
        (&["--older-than", "30d"], 0),
        (&[&first, &second[..12]], 2),
    ] {
        assert_eq!(machine.count(selectors), count, "{selectors:?}");
    }
}

#[test]
fn sorts_both_ways() {
    let machine = Machine::with_games();
    assert_eq!(machine.listed(&["--sort", "size", "--limit", "2"], "key"), [49, 48].map(hex_key));
    assert_eq!(machine.listed(&["--sort", "size", "--reverse", "--limit", "2"], "key"), [0, 1].map(hex_key));
    let mut keys: Vec<_> = (0..50).map(hex_key).collect();
    keys.sort();
    assert_eq!(machine.listed(&["--sort", "key"], "key"), keys);
    let drivers = machine.listed(&["--sort", "driver", "--reverse"], "driver");
    assert_eq!(drivers, [[NEW_DRIVER; 20].as_slice(), &[OLD_DRIVER; 30]].concat());
    assert_eq!(machine.run(&["list"], 0).stdout.lines().count(), 51);
}
