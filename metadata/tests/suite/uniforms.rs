//! Locations, opaque indices, subroutines, atomic counters, blocks and limits.

use crate::declare::*;
use crate::sample;
use Stage::{Fragment, Vertex};

fn fragment(uniforms: impl Into<Vec<UniformDeclaration>>) -> Result<Program, LinkError> {
    try_link(&[with_uniforms(Fragment, uniforms)])
}

fn with_blocks(stage: Stage, blocks: impl Into<Vec<BlockDeclaration>>) -> Unit {
    Unit { blocks: blocks.into(), ..unit(stage) }
}

/// Each range as `first+count name`, with no name where it is inactive.
fn ranges(program: &Program, table: &[LocationRange]) -> String {
    let name = |range: &LocationRange| range.uniform.map_or("", |id| &program.uniforms[id].name);
    table.iter().map(|range| format!("{}+{} {}", range.first, range.count, name(range))).collect::<Vec<_>>().join(",")
}

#[test]
fn implicit_uniforms_take_the_first_hole_that_fits() {
    let pair = Type::structure("S", [("m", MAT4), ("a", FLOAT.array(2))]);
    let program = fragment([
        uniform("wide", FLOAT.array(3)),
        uniform("narrow", VEC4),
        uniform_at(2, "s", pair),
        unused(uniform_at(6, "spare", FLOAT.array(2))),
        unused(uniform("gone", FLOAT)),
        uniform("gl_DepthRange.near", FLOAT),
        UniformDeclaration { hidden: true, ..uniform("constants", FLOAT.array(2)) },
        uniform("counter", Type::AtomicCounter),
    ])
    .unwrap();
    assert_eq!(ranges(&program, &program.locations), "0+1 narrow,2+1 s.m,3+2 s.a,6+2 ,8+3 wide");
    let slots: Vec<_> = program.uniforms.iter().map(|uniform| uniform.value_slot).collect();
    assert_eq!(slots, [Some(0), Some(3), Some(7), Some(23), None, Some(25), Some(27)]);
    assert_eq!(LocationRange::find(&program.locations, 5), None);
    assert_eq!(LocationRange::find(&program.locations, 7).unwrap().uniform, None);
}

#[test]
fn arrays_shrink_and_their_cut_locations_are_not_reused() {
    let used_to = |highest, uniform| UniformDeclaration { highest_index: Some(highest), ..uniform };
    let cut = |stage, highest| {
        with_uniforms(stage, [used_to(highest, uniform_at(0, "a", FLOAT.array(8))), uniform("b", FLOAT)])
    };
    let program = linked(&[cut(Vertex, 1), cut(Fragment, 2)]);
    assert_eq!(ranges(&program, &program.locations), "0+3 a,8+1 b");
    let initialized = UniformDeclaration { initializer: Some(vec![0, 7, 0]), ..uniform("i", FLOAT.array(3)) };
    let program = fragment([used_to(0, initialized), used_to(4, uniform("unsized", FLOAT.array(0)))]).unwrap();
    assert_eq!(ranges(&program, &program.locations), "0+3 i,3+5 unsized");
    assert_eq!(program.default_values(), [0, 7, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn locations_must_not_overlap_or_run_out() {
    let overlapping = [unused(uniform_at(0, "a", FLOAT.array(2))), unused(uniform_at(1, "b", FLOAT))];
    assert_refused(fragment(overlapping), Rule::Locations, "b", "overlaps `a`");
    fragment([uniform_at(81919, "a", FLOAT)]).unwrap();
    assert_refused(fragment([uniform_at(81919, "a", FLOAT.array(2))]), Rule::Locations, "a", "only 81920");
    let full = [unused(uniform_at(0, "a", FLOAT.array(81920))), uniform("b", FLOAT)];
    assert_refused(fragment(full), Rule::Locations, "b", "do not have left");
}

#[test]
fn stages_share_one_record_and_must_agree() {
    let both = |a, b| try_link(&[with_uniforms(Vertex, [a]), with_uniforms(Fragment, [b])]);
    let program =
        both(uniform("u", SAMPLER), UniformDeclaration { binding: Some(4), ..uniform_at(3, "u", SAMPLER) }).unwrap();
    let [merged] = &program.uniforms[..] else { panic!("not one record") };
    assert_eq!((merged.stages.to_string().as_str(), merged.location, merged.binding), ("vert frag", Some(3), Some(4)));
    let initialized = |word| UniformDeclaration { initializer: Some(vec![word]), ..uniform("u", FLOAT) };
    let cases = [
        (uniform("u", FLOAT), uniform("u", VEC2), "as float and as vec2"),
        (
            uniform("u", Type::structure("S", [("a", FLOAT)])),
            uniform("u", Type::structure("S", [("b", FLOAT)])),
            "members",
        ),
        (uniform_at(0, "u", FLOAT), uniform_at(1, "u", FLOAT), "location"),
        (bound(0, "u", SAMPLER), bound(1, "u", SAMPLER), "binding"),
        (initialized(1), initialized(2), "initializers"),
    ];
    for (a, b, words) in cases {
        assert_refused(both(a, b), Rule::Agreement, "u", words);
    }
}

#[test]
fn a_member_of_a_struct_array_has_consecutive_opaque_indices() {
    for (ty, bindless) in [(SAMPLER, false), (SAMPLER, true), (IMAGE, false), (IMAGE, true)] {
        let structs = Type::structure("S", [("a", ty.clone()), ("b", ty.array(2))]).array(2);
        let program = fragment([UniformDeclaration { bindless: Some(bindless), ..uniform("s", structs) }]).unwrap();
        let indices =
            ["s[0].a", "s[1].a", "s[0].b", "s[1].b"].map(|name| program.uniform(name).unwrap().opaque_index(Fragment));
        assert_eq!(indices, [0, 1, 2, 4].map(Some));
    }
}

#[test]
fn each_stage_counts_four_kinds_of_handle_apart() {
    let bindless = |uniform| UniformDeclaration { bindless: Some(true), ..uniform };
    let shadow = Type::Sampler(Target { shadow: true, ..FLAT_2D });
    let uniforms = [
        bound(5, "shadows", shadow.array(2)),
        bindless(uniform("loose", SAMPLER)),
        bindless(bound(9, "tied", SAMPLER)),
        UniformDeclaration { memory: Memory::ReadOnly.into(), ..uniform("image", IMAGE) },
        bindless(uniform("loose_image", IMAGE)),
        uniform("shared", SAMPLER),
    ];
    let program = linked(&[
        with_uniforms(Fragment, uniforms),
        with_uniforms(Vertex, [uniform("other", SAMPLER), uniform("shared", SAMPLER)]),
    ]);
    let index = |name| program.uniform(name).unwrap().opaque_index(Fragment).unwrap();
    assert_eq!(["shared", "shadows", "loose", "tied", "image", "loose_image"].map(index), [0, 1, 0, 1, 0, 0]);
    assert_eq!(program.uniform("shared").unwrap().opaque_index(Vertex), Some(1));
    let tables = program.stage(Fragment).unwrap();
    let units = |slots: &[SamplerSlot]| slots.iter().map(|slot| slot.unit).collect::<Vec<_>>();
    assert_eq!(units(&tables.samplers), [Some(0), Some(5), Some(6)]);
    assert_eq!(units(&tables.bindless_samplers), [None, Some(9)]);
    assert_eq!(tables.sampler_mask(|slot| slot.target.shadow), 0b110);
    assert_eq!(tables.images[0].access, Fact::Known(Memory::ReadOnly.into()));
    assert!(program.samplers_validated);
    let initialized = UniformDeclaration { initializer: Some(vec![1 << 20, 0]), ..uniform("a", SAMPLER) };
    assert_eq!(units(&fragment([initialized]).unwrap().stages[0].samplers), [Some(0)]);
    let cube = Type::Sampler(Target { dimension: Dimension::Cube, ..FLAT_2D });
    assert!(!fragment([uniform("a", SAMPLER), uniform("b", cube)]).unwrap().samplers_validated);
}

#[test]
fn bindless_handles_escape_the_sampler_limit_and_count_past_255() {
    let many = || [uniform("many", SAMPLER.array(300)), uniform("last", SAMPLER)];
    assert_refused(fragment(many()), Rule::ResourceLimit, "many", "300 samplers");
    let defaults = |bindless| Unit {
        qualifiers: Qualifiers { bindless_samplers: Some(bindless), ..Default::default() },
        ..with_uniforms(Fragment, many())
    };
    assert_eq!(linked(&[defaults(true)]).uniform("last").unwrap().opaque_index(Fragment), Some(300));
    assert_refused(try_link(&[defaults(true), defaults(false)]), Rule::Opaque, "bindless_sampler", "bound_sampler");
    assert_refused(fragment([bound(191, "a", SAMPLER.array(2))]), Rule::Opaque, "a", "only 192");
    let in_block = block(BlockKind::Uniform, "", laid_out("B", [(0, "handle", SAMPLER)]));
    assert_eq!(linked(&[with_blocks(Fragment, [in_block])]).stages[0].bindless_samplers.len(), 1);
}

#[test]
fn subroutine_uniforms_are_appended_in_a_space_of_their_own() {
    let (shade, light) = (subroutine_type("Shade"), subroutine_type("Light"));
    let uniforms = [
        uniform("a", shade.clone().array(2)),
        uniform_at(3, "b", light),
        unused(uniform_at(1, "c", shade.clone())),
        uniform_at(3, "plain", FLOAT),
    ];
    let subroutines = vec![function("f", None, "Shade"), function("g", Some(0), "Light"), function("h", None, "Shade")];
    let program = linked(&[Unit { subroutines, ..with_uniforms(Fragment, uniforms) }]);
    let stage = &program.stages[0];
    assert_eq!(ranges(&program, &stage.subroutine_locations), "1+1 ,3+1 b,4+2 a");
    assert_eq!(
        stage.subroutine_uniforms.iter().map(|entry| entry.compatible.clone()).collect::<Vec<_>>(),
        [vec![1, 2], vec![0]]
    );

    assert_refused(fragment([uniform("a", shade.clone())]), Rule::Subroutines, "a", "no subroutine functions");
    assert_refused(
        fragment([uniform("s", Type::structure("S", [("a", shade.clone())]))]),
        Rule::Subroutines,
        "s",
        "no struct",
    );
    assert_refused(
        fragment([uniform_at(0, "a", shade.clone()), uniform_at(0, "b", shade)]),
        Rule::Locations,
        "b",
        "overlaps",
    );
    let subroutines = vec![function("f", Some(2), "Shade"), function("g", Some(2), "Shade")];
    assert_refused(try_link(&[Unit { subroutines, ..unit(Fragment) }]), Rule::Subroutines, "g", "as `f` does");
}

#[test]
fn atomic_counters_gather_by_ascending_binding() {
    let counter = |binding, offset, name, ty| UniformDeclaration { offset, ..bound(binding, name, ty) };
    let single = || Type::AtomicCounter;
    let late = counter(5, 8, "late", single().array(2).array(2));
    let program = linked(&[
        with_uniforms(Vertex, [late.clone()]),
        with_uniforms(Fragment, [late, counter(1, 0, "early", single())]),
    ]);
    assert_eq!(
        program.atomic_buffers.iter().map(|buffer| (buffer.binding, buffer.size)).collect::<Vec<_>>(),
        [(1, 4), (5, 24)]
    );
    let second = program.uniform("late[1]").unwrap();
    assert_eq!((second.offset, second.array_stride), (Some(16), Some(4)));
    assert_eq!([Vertex, Fragment].map(|stage| second.opaque_index(stage)), [Some(0), Some(1)]);
    let overlapping = [counter(0, 0, "a", single().array(2)), counter(0, 4, "b", single())];
    assert_refused(fragment(overlapping), Rule::Opaque, "b", "overlaps the atomic counter `a`");
    assert_refused(fragment([uniform("s", Type::structure("S", [("a", single())]))]), Rule::Opaque, "s", "no struct");
}

#[test]
fn a_block_array_has_an_entry_for_each_element_and_one_set_of_members() {
    let matrix = Type::Numeric(Numeric { rows: 3, columns: 2, stride: 16, ..Default::default() });
    let inner = laid_out("Inner", [(0, "x", FLOAT), (16, "m", matrix)]);
    let body = Struct { row_major: true, ..laid_out("U", [(0, "f", FLOAT), (16, "inner", strided(inner, 2, 64))]) };
    let declared = block(BlockKind::Uniform, "u", Type::from(body).array(2));
    let renamed = BlockDeclaration { instance_name: "other".into(), binding: Some(3), ..declared.clone() };
    let program = linked(&[with_blocks(Vertex, [declared]), with_blocks(Fragment, [renamed])]);
    let blocks: Vec<_> = program
        .uniform_blocks
        .iter()
        .map(|block| (block.name.as_str(), block.binding, block.size, block.members.len()))
        .collect();
    assert_eq!(blocks, [("U[0]", 3, 144, 5), ("U[1]", 4, 144, 5)]);
    let last = program.uniform("U.inner[1].m").unwrap();
    assert_eq!((last.offset, last.matrix_stride, last.row_major, last.location), (Some(96), Some(16), true, None));
    assert_eq!(program.stages[1].uniform_blocks.len(), 2);
}

#[test]
fn a_storage_block_lists_one_element_of_its_top_level_array() {
    let program = sample::graphics();
    let members = program.storage_blocks[0].members.iter().map(|&id| &program.uniforms[id]);
    let members: Vec<_> = members
        .map(|it| (it.name.as_str(), it.offset.unwrap(), it.top_level_array_size, it.top_level_array_stride))
        .collect();
    assert_eq!(members, [("count", 0, 1, 0), ("all[0].at", 16, 0, 32), ("all[0].ages", 32, 0, 32)]);
    assert_eq!(program.storage_blocks[0].size, 48);
}

#[test]
fn blocks_must_agree() {
    let one = |name, instance, offset| block(BlockKind::Uniform, instance, laid_out(name, [(offset, "x", FLOAT)]));
    let both = |a, b| try_link(&[with_blocks(Vertex, [a]), with_blocks(Fragment, [b])]);
    assert_refused(both(one("B", "", 0), one("B", "", 4)), Rule::Agreement, "B", "layouts");
    assert_refused(both(one("B", "", 0), one("B", "b", 0)), Rule::Agreement, "B", "instance name");
    assert_refused(both(one("A", "", 0), one("B", "", 0)), Rule::Agreement, "x", "A and B");
    let outside = try_link(&[with_blocks(Vertex, [one("B", "", 0)]), with_uniforms(Fragment, [uniform("x", FLOAT)])]);
    assert_refused(outside, Rule::Agreement, "x", "outside");
}

#[test]
fn each_limit_holds_at_its_value_and_refuses_below_it() {
    type Limit = fn(&mut Limits) -> &mut u32;
    let mut units = [with_outputs(Fragment, [varying_at(0, "colour", VEC4)])];
    let of_floats = |kind, name, length| {
        block(kind, "b", Type::from(laid_out(name, [(0, "x", strided(FLOAT, 4, 16))])).array(length))
    };
    units[0].blocks = vec![of_floats(BlockKind::Uniform, "U", 2), of_floats(BlockKind::Storage, "S", 3)];
    let handle = UniformDeclaration { bindless: Some(true), ..uniform("handle", SAMPLER) };
    units[0].uniforms =
        vec![uniform("m", MAT4), handle, uniform("i", IMAGE.array(4)), uniform("c", Type::AtomicCounter.array(5))];
    units[0].subroutines = vec![function("f", None, "Shade")];
    units[0].usage.shared_bytes = Fact::Known(100);
    let cases: [(Limit, u32); 18] = [
        (|it| &mut it.stages[4].uniform_components, 18),
        (|it| &mut it.stages[4].combined_uniform_components, 50),
        (|it| &mut it.stages[4].images, 4),
        (|it| &mut it.stages[4].uniform_blocks, 2),
        (|it| &mut it.stages[4].storage_blocks, 3),
        (|it| &mut it.stages[4].atomic_counters, 5),
        (|it| &mut it.stages[4].atomic_buffers, 1),
        (|it| &mut it.stages[4].subroutines, 1),
        (|it| &mut it.stages[4].shared_bytes, 100),
        (|it| &mut it.combined_uniform_blocks, 2),
        (|it| &mut it.combined_storage_blocks, 3),
        (|it| &mut it.combined_images, 4),
        (|it| &mut it.combined_output_resources, 8),
        (|it| &mut it.combined_atomic_counters, 5),
        (|it| &mut it.combined_atomic_buffers, 1),
        (|it| &mut it.uniform_block_bytes, 64),
        (|it| &mut it.storage_block_bytes, 64),
        (|it| &mut it.uniform_locations, 6),
    ];
    for (index, (limit, needed)) in cases.into_iter().enumerate() {
        let links = [needed - 1, needed].map(|value| {
            let mut limits = Limits::default();
            *limit(&mut limits) = value;
            link(&units, &separable(), &limits).is_ok()
        });
        assert_eq!(links, [false, true], "case {index}");
    }
}

#[test]
fn huge_and_deep_types_are_refused_without_unrolling_them() {
    let pair = |ty: Type| Type::structure("S", [("a", ty.clone()), ("b", ty)]);
    let counters = Type::AtomicCounter.array(u32::MAX).array(u32::MAX).array(u32::MAX);
    assert_refused(fragment([uniform("huge", counters)]), Rule::SizeLimit, "huge", "records");
    assert_refused(fragment([uniform("huge", pair(VEC4).array(1 << 30))]), Rule::SizeLimit, "huge", "value slots");
    let output = varying("huge", pair(VEC4).array(1 << 30));
    assert_refused(try_link(&[with_outputs(Vertex, [output])]), Rule::SizeLimit, "huge", "records");
    let blocks = block(BlockKind::Uniform, "b", Type::from(laid_out("B", [(0, "x", FLOAT)])).array(1 << 30));
    assert_refused(try_link(&[with_blocks(Vertex, [blocks])]), Rule::SizeLimit, "B", "records");

    let nested = |depth| (0..depth).fold(FLOAT, |ty, _| ty.array(1));
    fragment([uniform("deep", nested(limits::MAX_TYPE_DEPTH))]).unwrap();
    assert_refused(fragment([uniform("deep", nested(limits::MAX_TYPE_DEPTH + 1))]), Rule::SizeLimit, "deep", "nested");
    assert_refused(
        fragment([uniform("doubling", (0..60).fold(FLOAT, |ty, _| pair(ty)))]),
        Rule::SizeLimit,
        "doubling",
        "nodes",
    );
}

#[test]
fn vulkan_keeps_bindings_as_written_and_assigns_nothing() {
    let program = sample::vulkan();
    let descriptors: Vec<_> = program
        .descriptors
        .iter()
        .map(|it| (it.set, it.binding, it.kind.name(), it.count, it.stages.is_empty()))
        .collect();
    let expected = [
        (0, 1, "storage_buffer", 2, false),
        (0, 2, "acceleration_structure", 1, false),
        (0, 3, "sampler", 1, true),
        (1, 0, "sampled_image", 0, false),
    ];
    assert_eq!(descriptors, expected);
    assert_eq!((program.push_constants[0].size, program.storage_blocks[0].size), (12, 64 << 20));
    assert!(program.locations.is_empty() && program.value_slots == 0);
}
