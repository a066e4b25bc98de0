//! Declarations and programs from a string of choices. Most choices are ordinary, so that many link.

use shadercache_metadata::link::*;
use shadercache_metadata::*;

/// Each choice takes a byte, and once they run out is the plainest there is.
pub struct Generator<'a>(pub &'a [u8]);

impl Generator<'_> {
    fn below(&mut self, count: usize) -> usize {
        let Some((&byte, rest)) = self.0.split_first() else { return 0 };
        self.0 = rest;
        usize::from(byte) % count
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    fn maybe<T>(&mut self, one_in: usize, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.one_in(one_in).then(|| make(self))
    }

    fn list<T>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.below(most + 1)).map(|_| make(self)).collect()
    }

    fn number(&mut self, usual: usize) -> u32 {
        if self.one_in(128) {
            self.pick(&[255, 1000, 1 << 20, 1 << 31, u32::MAX - 3, u32::MAX])
        } else {
            self.below(usual) as u32
        }
    }

    fn name(&mut self) -> Name {
        match self.below(32) {
            29 => self.pick(&["", "é\u{1b}[2J", "a.b", "a[0]", "a_name_that_is_too_long_to_be_inline"]).into(),
            30 | 31 => self.pick(BuiltIn::ALL).name().into(),
            letter => format!("v{}", letter + 29 * self.below(2)).into(),
        }
    }

    fn target(&mut self) -> Target {
        Target {
            dimension: self.pick(Dimension::ALL),
            base: self.pick(&Base::ALL[..3]),
            arrayed: self.one_in(3),
            shadow: false,
        }
    }

    fn basic_type(&mut self, opaque: bool) -> Type {
        match self.below(if opaque { 16 } else { 8 }) {
            0..6 => Type::vector(self.pick(Base::ALL), self.pick(&[1, 2, 3, 4])),
            6 => Type::matrix(self.pick(&[Base::Float, Base::Double]), self.pick(&[2, 4]), self.pick(&[2, 3])),
            7 => Type::Numeric(Numeric {
                rows: 2,
                columns: 2,
                stride: 16,
                row_major: self.one_in(2),
                ..Numeric::default()
            }),
            8 | 9 => Type::Sampler(Target { shadow: self.one_in(3), ..self.target() }),
            10 | 11 => Type::Image(self.target()),
            12 => Type::AtomicCounter,
            13 => Type::Subroutine(Name::from(self.pick(&["Shade", "Light"])).into()),
            14 => Type::Texture(self.target()),
            _ => self.pick(&[Type::SamplerState, Type::AccelerationStructure, Type::Void]),
        }
    }

    fn ty(&mut self, depth: usize, opaque: bool) -> Type {
        match self.below(if depth == 0 { 1 } else { 8 }) {
            0..5 => self.basic_type(opaque),
            5 | 6 => Array {
                element: self.ty(depth - 1, opaque),
                length: self.number(4),
                stride: 16 * self.number(3).min(99),
            }
            .into(),
            _ => self.body(depth - 1, opaque, false).into(),
        }
    }

    fn body(&mut self, depth: usize, opaque: bool, block: bool) -> Struct {
        let members = (0..=self.below(3)).map(|_| Member {
            name: self.name(),
            ty: self.ty(depth, opaque),
            offset: Some(self.number(64)),
            location: self.maybe(16, |this| this.number(32)),
            xfb: self.xfb_qualifiers(),
            matrix_layout: self.maybe(8, |this| this.pick(MatrixLayout::ALL)),
            memory: self.list(1, |this| this.pick(Memory::ALL)).into_iter().collect(),
            ..Member::default()
        });
        let members = members.collect();
        Struct {
            name: self.name(),
            members,
            block,
            packing: self.maybe(2, |this| this.pick(Packing::ALL)).into(),
            ..Struct::default()
        }
    }

    fn block_type(&mut self, opaque: bool) -> Type {
        let ty = Type::from(self.body(2, opaque, true));
        if self.one_in(4) { ty.array(self.number(4)) } else { ty }
    }

    fn location(&mut self, usual: usize) -> Location {
        self.pick(&[|_| Location::Unassigned, |_| Location::Unassigned, Location::Explicit, Location::Assigned])(
            self.number(usual),
        )
    }

    fn xfb_qualifiers(&mut self) -> XfbQualifiers {
        let given = self.maybe(12, |this| XfbQualifiers {
            buffer: this.maybe(2, |this| this.number(4)),
            offset: this.maybe(2, |this| this.number(16).wrapping_mul(8)),
            stride: this.maybe(8, |this| this.number(64).wrapping_mul(4)),
            stream: this.maybe(8, |this| this.number(4)),
        });
        given.unwrap_or_default()
    }

    fn varying(&mut self) -> VaryingDeclaration {
        VaryingDeclaration {
            name: self.name(),
            ty: if self.one_in(6) { self.block_type(false) } else { self.ty(2, false) },
            location: self.location(70),
            per_vertex: self.one_in(16),
            unused: self.one_in(6),
            qualifiers: VaryingQualifiers {
                component: self.maybe(4, |this| this.number(4) as u8).unwrap_or(0),
                patch: self.one_in(8),
                interpolation: self.maybe(2, |this| this.pick(Interpolation::ALL)).into(),
                sample: self.maybe(2, |this| this.one_in(2)).into(),
                ..VaryingQualifiers::default()
            },
            index: self.one_in(8).into(),
            xfb: self.xfb_qualifiers(),
        }
    }

    fn uniform(&mut self) -> UniformDeclaration {
        let ty = self.ty(3, true);
        let slots = ty.value_slots().min(64);
        UniformDeclaration {
            name: self.name(),
            ty,
            location: self.location(250),
            unused: self.one_in(6),
            highest_index: self.maybe(16, |this| this.number(2)),
            initializer: self.maybe(6, |this| (0..slots).map(|_| this.number(3)).collect()),
            binding: self.maybe(2, |this| this.number(40)),
            set: self.number(3),
            offset: self.number(16).wrapping_mul(4),
            bindless: self.maybe(3, |this| this.one_in(2)),
            format: self.maybe(2, |this| this.pick(ImageFormat::ALL)),
            hidden: self.one_in(32),
            ..UniformDeclaration::default()
        }
    }

    fn qualifiers(&mut self) -> Qualifiers {
        let given = !self.one_in(16);
        Qualifiers {
            output_vertices: given.then(|| self.number(4)),
            input_primitive: given.then(|| self.pick(Primitive::ALL)),
            output_primitive: given.then(|| self.pick(Primitive::ALL)),
            max_vertices: given.then(|| self.number(9)),
            max_primitives: given.then(|| self.number(9)),
            local_size: given.then(|| [self.number(9), self.number(9), self.number(9)]),
            local_size_variable: self.one_in(16),
            derivative_group: self.maybe(8, |this| this.pick(DerivativeGroup::ALL)),
            spacing: self.maybe(2, |this| this.pick(Spacing::ALL)),
            frag_coord: self
                .maybe(4, |this| FragCoord { origin_upper_left: this.one_in(2), pixel_center_integer: false }),
            blends: self.list(2, |this| this.pick(Blend::ALL)).into_iter().collect(),
            xfb_strides: self.maybe(16, |this| (this.number(4), this.number(64).wrapping_mul(4))).into_iter().collect(),
            bindless_samplers: self.maybe(8, |this| this.one_in(2)),
            ..Qualifiers::default()
        }
    }

    fn unit(&mut self, stage: Stage, dialect: Dialect) -> Unit {
        Unit {
            stage,
            dialect,
            version: if self.one_in(32) { 120 } else { 450 },
            label: self.name(),
            lacks_main: self.one_in(64),
            qualifiers: self.qualifiers(),
            usage: Usage {
                discard: self.maybe(2, |this| this.one_in(2)).into(),
                streams: self.maybe(8, |this| this.number(4)).into(),
                shared_bytes: self.maybe(4, |this| this.number(99)).into(),
                ..Usage::default()
            },
            uniforms: self.list(4, Self::uniform),
            blocks: self.list(2, |this| BlockDeclaration {
                kind: this.pick(&[
                    BlockKind::Uniform,
                    BlockKind::Storage,
                    BlockKind::PushConstant,
                    BlockKind::ShaderRecord,
                ]),
                ty: this.block_type(true),
                instance_name: this.pick(&["block", "block", ""]).into(),
                binding: this.maybe(2, |this| this.number(8)),
                unused: this.one_in(4),
                ..BlockDeclaration::default()
            }),
            inputs: self.list(3, Self::varying),
            outputs: self.list(3, Self::varying),
            subroutines: self.list(3, |this| SubroutineDeclaration {
                name: this.name(),
                index: this.maybe(3, |this| this.number(9)),
                types: this.list(2, |this| this.pick(&["Shade", "Light"]).into()),
            }),
            specialization_constants: self.list(1, |this| SpecializationConstant {
                name: this.name(),
                id: this.number(9),
                base: this.pick(Base::ALL),
                default_bits: u64::from(this.number(9)) << this.below(33),
            }),
        }
    }

    /// The input of a link, which may break any rule.
    pub fn declarations(&mut self) -> (Vec<Unit>, ApiState) {
        let dialect = self.pick(&[Dialect::Desktop, Dialect::Desktop, Dialect::Vulkan, Dialect::Es]);
        let stages = match dialect {
            Dialect::Vulkan => vec![self.pick(Stage::ALL)],
            _ if self.one_in(2) => self.list(3, |this| this.pick(&Stage::ALL[..9])),
            _ => vec![Stage::Vertex, Stage::Fragment],
        };
        let mut units: Vec<_> = stages.into_iter().map(|stage| self.unit(stage, dialect)).collect();
        if let ([first, .., last], true) = (&mut units[..], self.one_in(3)) {
            (last.uniforms, last.blocks) = (first.uniforms.clone(), first.blocks.clone());
        }
        let outputs = units.iter().flat_map(|unit| &unit.outputs).map(|output| output.name.to_string());
        let names: Vec<_> = outputs.chain(["gl_NextBuffer".into(), "gl_SkipComponents2".into()]).collect();
        let captured = self.maybe(3, |this| this.list(3, |this| this.pick(&names) + this.pick(&["", "", "", "[1]"])));
        let mut bound = || self.list(2, |this| (this.name().to_string(), this.number(8))).into_iter().collect();
        let bindings =
            Bindings { attribute_locations: bound(), frag_data_locations: bound(), frag_data_indices: bound() };
        let xfb_varyings = captured.unwrap_or_default();
        (units, ApiState { bindings, xfb_varyings, xfb_mode: self.pick(XfbMode::ALL), separable: self.one_in(2) })
    }

    /// A linked program with binaries and a log, if its declarations link.
    pub fn program(&mut self) -> Option<Program> {
        let (units, state) = self.declarations();
        let mut program = link(&units, &state, &Limits::default()).ok()?;
        let mut binary = || Binary::from(self.list(20, |this| this.below(256) as u8));
        for linked in &mut program.stages {
            (linked.binary, linked.driver_section) = (binary(), binary());
            linked.info.source_key = Key::from_bytes(&binary());
        }
        program.driver_section = binary();
        let data = binary();
        program.binary = self.maybe(2, |this| ProgramBinary { format: this.number(9), data });
        program.info_log = self.list(3, Self::name).join("\n");
        Some(program)
    }
}
