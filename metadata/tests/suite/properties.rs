use std::collections::HashSet;

use crate::support::{Generator, check_blob, check_link, check_round_trip};

fn choices(seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; 2000];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

#[test]
fn any_declarations_link_or_are_refused_by_a_rule() {
    let results: Vec<_> = (0..1500).map(|seed| check_link(&mut Generator(&choices(seed)))).collect();
    let linked = results.iter().filter(|result| result.is_ok()).count();
    let rules: HashSet<_> = results.iter().filter_map(|result| result.err()).collect();
    assert!(linked > 200 && rules.len() >= 10, "the generator is too narrow: {linked} linked, {rules:?}");
}

#[test]
fn generated_programs_round_trip_and_their_damaged_bytes_stay_canonical() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut decoded = 0;
    for bytes in (0..600).filter_map(|seed| check_round_trip(&mut Generator(&choices(seed)))) {
        for _ in 0..30 {
            let mut damaged = bytes.clone();
            damaged[rng.usize(..bytes.len())] ^= 1 << rng.u8(..8);
            decoded += usize::from(check_blob(&damaged));
        }
    }
    assert!(decoded > 500, "only {decoded} damaged programs got past the decoder to be checked");
}
