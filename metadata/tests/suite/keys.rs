use std::collections::HashSet;

use crate::declare::*;

#[derive(Clone, Default)]
struct Inputs {
    driver: DriverIdentity,
    settings: CompilerSettings,
    hash: HashKind,
    shaders: Vec<(Stage, &'static str, Vec<Include<'static>>)>,
    state: ApiState,
}

impl Inputs {
    fn new() -> Self {
        let shaders = vec![(Stage::Vertex, "a", vec![]), (Stage::Vertex, "b", vec![]), (Stage::Fragment, "c", vec![])];
        Self { shaders, ..Self::default() }
    }

    fn key(&self) -> Key {
        let keyer = Keyer::new(&self.driver, &self.settings, self.hash);
        let shaders = self
            .shaders
            .iter()
            .map(|(stage, text, includes)| (*stage, keyer.shader(*stage, text.as_bytes(), includes)));
        keyer.program(&shaders.collect::<Vec<_>>(), &self.state)
    }
}

#[test]
fn any_one_input_changes_the_key() {
    let changes: &[fn(&mut Inputs)] = &[
        |_| {},
        |it| it.driver.build = b"x".into(),
        |it| it.driver.gpu = "x".into(),
        |it| it.driver.flags = 1,
        |it| it.hash = HashKind::Sha1,
        |it| it.settings.api = "x".into(),
        |it| it.settings.max_glsl_version = 460,
        |it| it.settings.forced_glsl_version = Some(0),
        |it| it.settings.extension_override = "x".into(),
        |it| it.settings.defines = [("x".into(), "".into())].into(),
        |it| it.settings.defines = [("".into(), "x".into())].into(),
        |it| it.settings.options = [("x".into(), "".into())].into(),
        |it| it.shaders[2].0 = Stage::Geometry,
        |it| it.shaders[2].1 = "d",
        |it| it.shaders[2].2 = vec![Include { name: b"x", contents: None }],
        |it| it.shaders[2].2 = vec![Include { name: b"x", contents: Some(b"") }],
        |it| it.shaders[2].2 = vec![Include { name: b"x", contents: Some(b"y") }],
        |it| it.shaders[2].2 = vec![Include { name: b"xy", contents: Some(b"") }],
        |it| it.shaders.swap(0, 1),
        |it| it.state.bindings.attribute_locations = [("x".into(), 0)].into(),
        |it| it.state.bindings.attribute_locations = [("x".into(), 1)].into(),
        |it| it.state.bindings.frag_data_locations = [("x".into(), 0)].into(),
        |it| it.state.bindings.frag_data_indices = [("x".into(), 0)].into(),
        |it| it.state.xfb_varyings = vec!["x".into(), "y".into()],
        |it| it.state.xfb_varyings = vec!["y".into(), "x".into()],
        |it| it.state.xfb_varyings = vec!["xy".into()],
        |it| it.state.xfb_mode = XfbMode::Separate,
        |it| it.state.separable = true,
    ];
    let mut seen = HashSet::new();
    for (index, change) in changes.iter().enumerate() {
        let mut inputs = Inputs::new();
        change(&mut inputs);
        assert!(seen.insert(inputs.key()), "change {index} repeats a key");
    }
}

#[test]
fn the_order_of_stages_does_not_matter() {
    let mut rotated = Inputs::new();
    rotated.shaders.rotate_right(1);
    assert_eq!(rotated.key(), Inputs::new().key());
}

#[test]
fn a_shader_key_covers_its_stage_and_any_other_key_its_purpose() {
    let keyer = Keyer::new(&Default::default(), &Default::default(), HashKind::Blake3);
    let shader = keyer.shader(Stage::Vertex, b"a", &[]);
    assert_ne!(shader, keyer.shader(Stage::Fragment, b"a", &[]));
    assert_ne!(keyer.builder("one").finish(), keyer.builder("another").finish());
}

/// A key that changes makes every stored program a miss.
#[test]
#[cfg(target_pointer_width = "64")]
fn keys_are_pinned() {
    let keys = [HashKind::Blake3, HashKind::Sha1].map(|hash| Inputs { hash, ..Inputs::new() }.key());
    assert_eq!(keys.map(|key| key.len()), [32, 20]);
    crate::sample::assert_golden("keys.txt", format!("{}\n{}\n", keys[0], keys[1]).as_bytes());
}

#[test]
fn fields_are_hashed_after_their_lengths() {
    let by_hand = blake3::hash(b"\x01\0\0\0\0\0\0\0p\x02\0\0\0\0\0\0\0ab");
    assert_eq!(KeyBuilder::new(HashKind::Blake3, "p").bytes("ab").finish().as_bytes(), by_hand.as_bytes());
    let long = [7; 1025];
    let by_hand = blake3::hash(&[&[0; 8], &1025u64.to_le_bytes(), &blake3::hash(&long).as_bytes()[..]].concat());
    assert_eq!(KeyBuilder::new(HashKind::Blake3, "").bytes(long).finish().as_bytes(), by_hand.as_bytes());
}

#[test]
fn hex_round_trips_and_nonsense_is_refused() {
    let key = Inputs::new().key();
    assert_eq!(Key::from_hex(&key.to_string().to_uppercase()), Some(key));
    for text in ["", "abc", "+1", "zz", &"00".repeat(33)] {
        assert_eq!(Key::from_hex(text), None, "{text}");
    }
}
