//! The generator and the properties that the seeded tests and the fuzzer share.

mod generate;

pub use generate::Generator;
use shadercache_metadata::link::{self, Limits, Rule};
use shadercache_metadata::query::gl;
use shadercache_metadata::{Key, Program};

/// Whatever decodes must encode to the same bytes, and be safe to use. Says whether it decoded.
pub fn check_blob(bytes: &[u8]) -> bool {
    let log = Program::encoded_log(bytes);
    let Ok(key) = Program::encoded_key(bytes) else {
        return false;
    };
    let Ok(program) = Program::decode(bytes.to_vec(), &key) else {
        return false;
    };
    assert_eq!(program.encode(&key).unwrap(), bytes);
    assert_eq!(log, Ok(program.info_log.as_str()));
    use_everything(&program);
    true
}

/// A program whose every part is generated must come back equal.
pub fn check_round_trip(generator: &mut Generator<'_>) -> Option<Vec<u8>> {
    let program = generator.program()?;
    let bytes = program.encode(&Key::default()).unwrap();
    assert_eq!(Program::decode(bytes.clone(), &Key::default()).unwrap(), program);
    Some(bytes)
}

/// Any declarations give a valid program, whatever the order of their stages, or a rule's own refusal.
pub fn check_link(generator: &mut Generator<'_>) -> Result<(), Rule> {
    let (mut units, state) = generator.declarations();
    let result = link::link(&units, &state, &Limits::default());
    units.sort_by_key(|unit| std::cmp::Reverse(unit.stage));
    assert_eq!(link::link(&units, &state, &Limits::default()), result);
    match result {
        Ok(program) => use_everything(&program),
        Err(error) => {
            assert!(!error.detail.starts_with("is not valid"), "the rules built an invalid program: {error}");
            assert!(!error.to_string().contains(char::is_control));
            return Err(error.rule);
        }
    }
    Ok(())
}

fn use_everything(program: &Program) {
    assert!(program.to_string().chars().all(|character| character == '\n' || !character.is_control()));
    serde_json::to_writer(std::io::sink(), program).unwrap();
    assert_eq!(program.default_values().len(), program.value_slots as usize);
    let mut interfaces: Vec<_> = program.resources.iter().map(|resource| resource.interface()).collect();
    interfaces.sort_unstable();
    interfaces.dedup();
    for interface in interfaces.into_iter().filter_map(|interface| program.interface(interface)) {
        let longest = interface.parameter(gl::MAX_NAME_LENGTH);
        for index in 0..interface.parameter(gl::ACTIVE_RESOURCES).unwrap().min(16) as u32 {
            (gl::NAME_LENGTH..=gl::LOCATION_INDEX).for_each(|property| drop(interface.property(index, property)));
            if let Some(name) = interface.name(index) {
                assert!(longest > Some(name.len() as i32));
                assert!(interface.index(&name).is_none_or(|found| interface.name(found).is_some()));
                assert!(interface.location_index(&name).is_none() || interface.location(&name).is_some());
            }
        }
    }
}
