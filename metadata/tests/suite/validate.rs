//! Each rule of validation, broken alone in a valid program.

use crate::declare::*;
use crate::sample;

type Damage = (fn(&mut Program), &'static str, &'static str);

#[track_caller]
fn assert_each_is_refused(valid: &Program, damages: &[Damage]) {
    for (damage, table, words) in damages {
        let mut program = valid.clone();
        damage(&mut program);
        let error = program.encode(&Key::default()).expect_err(words);
        assert!(error.table == *table && error.rule.contains(words), "wanted {words:?} in {table}, but got: {error}");
    }
}

fn named<'a>(program: &'a mut Program, name: &str) -> &'a mut Uniform {
    program.uniforms.iter_mut().find(|uniform| uniform.name == name).unwrap()
}

fn xfb(program: &mut Program) -> &mut Xfb {
    program.xfb.as_mut().unwrap()
}

#[test]
fn stages_must_be_linked() {
    assert_each_is_refused(
        &sample::graphics(),
        &[
            (|p| p.stages.swap(0, 1), "stages", "out of order"),
            (|p| p.stages[0].info.layout = p.stages[1].info.layout, "stages", "another stage"),
            (|p| named(p, "model").stages.insert(Stage::Geometry), "uniforms", "not linked"),
            (|p| named(p, "heat").opaque[0].stage = Stage::Geometry, "uniforms", "not linked"),
            (|p| p.uniform_blocks[0].stages.insert(Stage::Mesh), "uniform_blocks", "not linked"),
            (|p| p.atomic_buffers[0].stages.insert(Stage::Mesh), "atomic_buffers", "not linked"),
            (|p| p.inputs[0].stages.insert(Stage::Compute), "inputs", "not linked"),
            (|p| p.resources.push(Resource::Subroutine((Stage::Geometry, Id::new(0)))), "resources", "not linked"),
            (|p| xfb(p).stage = Stage::Fragment, "xfb", "not the last"),
        ],
    );
}

#[test]
fn types_values_and_blocks_must_fit() {
    assert_each_is_refused(
        &sample::graphics(),
        &[
            (|p| named(p, "model").ty = Type::vector(Base::Float, 7), "uniforms", "malformed"),
            (|p| p.outputs[0].ty = VEC4.array(2), "outputs", "an array"),
            (|p| p.outputs[0].qualifiers.component = 4, "outputs", "above 3"),
            (|p| p.value_slots -= 1, "uniforms", "passes the last slot"),
            (|p| p.value_slots = u32::MAX, "value_slots", "too many"),
            (|p| named(p, "model").value_slot = Some(u32::MAX), "uniforms", "passes the last slot"),
            (|p| named(p, "fog").default_value = vec![1; 3], "uniforms", "longer"),
            (|p| named(p, "fog").default_value.push(0), "uniforms", "ends in a zero"),
            (|p| named(p, "count").value_slot = Some(0), "uniforms", "has a value slot"),
            (|p| named(p, "count").default_value = vec![1], "uniforms", "no value slot"),
            (|p| named(p, "count").block = Some(BlockId::Storage(Id::new(1))), "uniforms", "block index"),
            (|p| named(p, "count").block = Some(BlockId::Uniform(Id::new(0))), "storage_blocks", "this kind"),
            (|p| p.uniform_blocks[0].members.push(Id::new(99)), "uniform_blocks", "out of range"),
            (|p| p.stages[0].storage_blocks[0] = Id::new(1), "stages", "out of range"),
            (|p| p.stages[1].uniform_blocks.clear(), "stages", "disagree"),
        ],
    );
}

#[test]
fn opaque_indices_must_fit_the_table_they_select() {
    assert_each_is_refused(
        &sample::graphics(),
        &[
            (|p| p.stages[1].samplers.truncate(1), "uniforms", "end of its table"),
            (|p| p.stages[1].bindless_samplers.clear(), "uniforms", "end of its table"),
            (|p| named(p, "heat").bindless = Fact::Known(true), "uniforms", "end of its table"),
            (|p| named(p, "heat").bindless = Fact::Unknown, "uniforms", "selects no table"),
            (|p| p.stages[1].images[0].unit = Some(1 << 16), "stages", "unit"),
            (|p| p.stages[1].samplers[0].unit = None, "stages", "unit"),
        ],
    );
}

#[test]
fn remap_tables_must_match_their_uniforms() {
    assert_each_is_refused(
        &sample::graphics(),
        &[
            (|p| p.locations[0].uniform = Some(Id::new(99)), "locations", "out of range"),
            (|p| p.locations[0].count = 0, "locations", "empty"),
            (|p| p.locations.swap(0, 1), "locations", "out of order"),
            (|p| p.locations.push(LocationRange { first: 99, count: u32::MAX, uniform: None }), "locations", "passes"),
            (|p| named(p, "model").array_elements = 2, "locations", "disagrees"),
            (|p| _ = p.locations.remove(0), "uniforms", "not in the remap table"),
            (|p| p.locations[0] = p.stages[1].subroutine_locations[0], "locations", "another remap table"),
            (|p| p.stages[1].subroutine_locations[0] = p.locations[0], "subroutine_locations", "another remap table"),
            (|p| p.stages[1].subroutine_locations.clear(), "subroutine_uniforms", "not in the remap table"),
        ],
    );
}

#[test]
fn atomic_buffers_and_counters_must_point_at_each_other() {
    assert_each_is_refused(
        &sample::graphics(),
        &[
            (|p| p.atomic_buffers[0].counters.push(Id::new(99)), "atomic_buffers", "out of range"),
            (|p| p.atomic_buffers[0].counters.push(Id::new(0)), "atomic_buffers", "no counter"),
            (|p| p.atomic_buffers[0].counters.clear(), "uniforms", "does not list"),
            (|p| p.atomic_buffers[0].size -= 1, "atomic_buffers", "ends past"),
            (|p| named(p, "drawn").opaque[0].index = 1, "atomic_buffers", "disagrees"),
            (|p| named(p, "drawn").atomic_buffer = Some(Id::new(1)), "uniforms", "out of range"),
        ],
    );
}

#[test]
fn transform_feedback_must_fit_its_buffers() {
    assert_each_is_refused(
        &sample::graphics(),
        &[
            (|p| xfb(p).buffers[1].binding = 4, "xfb.buffers", "binding is above 3"),
            (|p| xfb(p).buffers[1].stream = Fact::Known(4), "xfb.buffers", "stream is above 3"),
            (|p| xfb(p).buffers.reverse(), "xfb.buffers", "out of order"),
            (|p| xfb(p).varyings[0].buffer = Some(4), "xfb.varyings", "above 3"),
            (|p| xfb(p).outputs[0].components = 5, "xfb.outputs", "fit a slot"),
            (|p| xfb(p).outputs[0].offset_dwords = 1, "xfb.outputs", "past the stride"),
            (|p| xfb(p).outputs[0].buffer = 1, "xfb.outputs", "not active"),
            (|p| xfb(p).outputs[0].stream = Fact::Known(1), "xfb.outputs", "stream"),
        ],
    );
}

#[test]
fn subroutines_resources_and_descriptors_must_refer_to_what_exists() {
    assert_each_is_refused(
        &sample::graphics(),
        &[
            (|p| p.stages[1].subroutines[0].index = 5, "stages", "one index"),
            (|p| p.stages[1].subroutine_uniforms[0].compatible.push(6), "stages", "does not exist"),
            (|p| p.stages[1].subroutine_uniforms[0].uniform = Id::new(0), "stages", "point back"),
            (|p| p.resources.push(Resource::Output(Id::new(1))), "resources", "out of range"),
            (|p| p.resources.push(Resource::BufferVariable(Id::new(0))), "resources", "another interface"),
            (|p| p.xfb = None, "resources", "out of range"),
        ],
    );
    assert_each_is_refused(
        &sample::vulkan(),
        &[
            (|p| p.descriptors[0].kind = DescriptorKind::UniformBuffer, "descriptors", "wrong kind"),
            (|p| p.descriptors[1].uniform = Some(Id::new(99)), "descriptors", "out of range"),
        ],
    );
}
