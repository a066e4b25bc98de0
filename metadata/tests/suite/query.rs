use shadercache_metadata::query::gl::*;

use crate::declare::*;
use crate::sample;

/// The values of `properties` for the resource with this name.
#[track_caller]
fn ask(program: &Program, interface: u32, name: &str, properties: &[u32]) -> Vec<i32> {
    let interface = program.interface(interface).unwrap();
    let index = interface.index(name).unwrap();
    properties.iter().flat_map(|&property| interface.property(index, property).unwrap()).collect()
}

#[test]
fn each_interface_answers_its_properties() {
    let program = sample::graphics();
    let (vertex, fragment) = (STAGES[0], STAGES[4]);
    let layout =
        [TYPE, ARRAY_SIZE, LOCATION, BLOCK_INDEX, OFFSET, MATRIX_STRIDE, vertex.referenced_by, fragment.referenced_by];
    assert_eq!(ask(&program, UNIFORM, "model", &layout), [0x8B5C, 1, 2, -1, -1, -1, 1, 0]);
    assert_eq!(ask(&program, UNIFORM, "Camera.view", &layout), [0x8B5C, 1, -1, 0, 0, 16, 1, 1]);
    assert_eq!(ask(&program, UNIFORM, "drawn", &[ATOMIC_COUNTER_BUFFER_INDEX, OFFSET, LOCATION]), [0, 4, -1]);
    let top = [NAME_LENGTH, ARRAY_SIZE, TOP_LEVEL_ARRAY_SIZE, TOP_LEVEL_ARRAY_STRIDE];
    assert_eq!(ask(&program, BUFFER_VARIABLE, "all[0].ages", &top), [15, 2, 0, 32]);
    assert_eq!(
        ask(&program, UNIFORM_BLOCK, "Camera", &[BUFFER_BINDING, BUFFER_DATA_SIZE, ACTIVE_VARIABLES]),
        [1, 80, 9, 10]
    );
    assert_eq!(
        ask(&program, SHADER_STORAGE_BLOCK, "Particles", &[NUM_ACTIVE_VARIABLES, ACTIVE_VARIABLES]),
        [3, 0, 1, 2]
    );
    assert_eq!(ask(&program, PROGRAM_OUTPUT, "colour", &[LOCATION, LOCATION_INDEX, IS_PER_PATCH]), [0, 0, 0]);
    assert_eq!(
        ask(&program, TRANSFORM_FEEDBACK_VARYING, "Surface.depth", &[OFFSET, TRANSFORM_FEEDBACK_BUFFER_INDEX]),
        [16, 1]
    );
    assert_eq!(ask(&program, fragment.subroutine_uniform, "shade", &[LOCATION, COMPATIBLE_SUBROUTINES]), [0, 0, 5]);

    let buffers = program.interface(TRANSFORM_FEEDBACK_BUFFER).unwrap();
    let answers = [BUFFER_BINDING, TRANSFORM_FEEDBACK_BUFFER_STRIDE, ACTIVE_VARIABLES]
        .map(|property| buffers.property(1, property).unwrap());
    assert_eq!(answers.concat(), [2, 24, 1, 2]);
    let functions = program.interface(fragment.subroutine).unwrap();
    assert_eq!((functions.index("glossy"), functions.name(5).as_deref()), (Some(5), Some("glossy")));
}

#[test]
fn what_gl_calls_an_error_has_no_answer() {
    let mut program = sample::graphics();
    let counters = program.interface(ATOMIC_COUNTER_BUFFER).unwrap();
    assert_eq!(
        [ACTIVE_RESOURCES, MAX_NUM_ACTIVE_VARIABLES, MAX_NAME_LENGTH].map(|it| counters.parameter(it)),
        [Some(1), Some(1), None]
    );
    assert_eq!(
        (counters.property(0, TYPE), counters.property(1, BUFFER_BINDING), counters.name(0)),
        (None, None, None)
    );
    assert!(program.interface(TYPE).is_none());
    program.interface_unknown = true;
    assert!(program.interface(UNIFORM).is_none());
}

#[test]
fn subscripts_in_names_are_plain_decimals() {
    let mut unit =
        with_uniforms(Stage::Vertex, [uniform_at(10, "a", FLOAT.array(3).array(2)), uniform_at(0, "x", FLOAT)]);
    unit.inputs = vec![varying_at(1, "m", MAT4.array(2))];
    let program = linked(&[unit]);
    let uniforms = program.interface(UNIFORM).unwrap();
    assert_eq!(uniforms.name(1).as_deref(), Some("a[1][0]"));
    assert_eq!(["a[1]", "a[1][0]", "a[1][2]"].map(|name| uniforms.location(name)), [13, 13, 15].map(Some));
    assert_eq!(["a[1]", "a[1][0]", "a[1][2]"].map(|name| uniforms.index(name)), [Some(1), Some(1), None]);
    for name in ["a[1][3]", "a[1][01]", "a[1][+1]", "a[1][ 1]", "a[1][]", "a[1][99999999999]", "x[0]"] {
        assert_eq!(uniforms.location(name), None, "{name}");
    }
    assert_eq!(program.interface(PROGRAM_INPUT).unwrap().location("m[1]"), Some(5));
}
