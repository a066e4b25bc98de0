//! The enumerators that the queries take, without their `GL_`.

#![expect(missing_docs, reason = "GL defines them")]

use crate::Stage;

pub const UNIFORM: u32 = 0x92E1;
pub const UNIFORM_BLOCK: u32 = 0x92E2;
pub const PROGRAM_INPUT: u32 = 0x92E3;
pub const PROGRAM_OUTPUT: u32 = 0x92E4;
pub const BUFFER_VARIABLE: u32 = 0x92E5;
pub const SHADER_STORAGE_BLOCK: u32 = 0x92E6;
pub const ATOMIC_COUNTER_BUFFER: u32 = 0x92C0;
pub const TRANSFORM_FEEDBACK_VARYING: u32 = 0x92F4;
pub const TRANSFORM_FEEDBACK_BUFFER: u32 = 0x8C8E;

pub const ACTIVE_RESOURCES: u32 = 0x92F5;
pub const MAX_NAME_LENGTH: u32 = 0x92F6;
pub const MAX_NUM_ACTIVE_VARIABLES: u32 = 0x92F7;
pub const MAX_NUM_COMPATIBLE_SUBROUTINES: u32 = 0x92F8;

pub const NAME_LENGTH: u32 = 0x92F9;
pub const TYPE: u32 = 0x92FA;
pub const ARRAY_SIZE: u32 = 0x92FB;
pub const OFFSET: u32 = 0x92FC;
pub const BLOCK_INDEX: u32 = 0x92FD;
pub const ARRAY_STRIDE: u32 = 0x92FE;
pub const MATRIX_STRIDE: u32 = 0x92FF;
pub const IS_ROW_MAJOR: u32 = 0x9300;
pub const ATOMIC_COUNTER_BUFFER_INDEX: u32 = 0x9301;
pub const BUFFER_BINDING: u32 = 0x9302;
pub const BUFFER_DATA_SIZE: u32 = 0x9303;
pub const NUM_ACTIVE_VARIABLES: u32 = 0x9304;
pub const ACTIVE_VARIABLES: u32 = 0x9305;
pub const TOP_LEVEL_ARRAY_SIZE: u32 = 0x930C;
pub const TOP_LEVEL_ARRAY_STRIDE: u32 = 0x930D;
pub const LOCATION: u32 = 0x930E;
pub const LOCATION_INDEX: u32 = 0x930F;
pub const IS_PER_PATCH: u32 = 0x92E7;
pub const LOCATION_COMPONENT: u32 = 0x934A;
pub const TRANSFORM_FEEDBACK_BUFFER_INDEX: u32 = 0x934B;
pub const TRANSFORM_FEEDBACK_BUFFER_STRIDE: u32 = 0x934C;
pub const NUM_COMPATIBLE_SUBROUTINES: u32 = 0x8E4A;
pub const COMPATIBLE_SUBROUTINES: u32 = 0x8E4B;

/// The enumerators that GL has once for each stage.
#[derive(Clone, Copy, Debug)]
pub struct StageEnums {
    pub stage: Stage,
    /// The property `REFERENCED_BY_*_SHADER`.
    pub referenced_by: u32,
    /// The interface `*_SUBROUTINE`.
    pub subroutine: u32,
    /// The interface `*_SUBROUTINE_UNIFORM`.
    pub subroutine_uniform: u32,
}

const fn stage(stage: Stage, referenced_by: u32, subroutine: u32, subroutine_uniform: u32) -> StageEnums {
    StageEnums { stage, referenced_by, subroutine, subroutine_uniform }
}

/// Each of GL's stages, at `stage as usize`.
pub const STAGES: [StageEnums; 8] = [
    stage(Stage::Vertex, 0x9306, 0x92E8, 0x92EE),
    stage(Stage::TessControl, 0x9307, 0x92E9, 0x92EF),
    stage(Stage::TessEvaluation, 0x9308, 0x92EA, 0x92F0),
    stage(Stage::Geometry, 0x9309, 0x92EB, 0x92F1),
    stage(Stage::Fragment, 0x930A, 0x92EC, 0x92F2),
    stage(Stage::Compute, 0x930B, 0x92ED, 0x92F3),
    stage(Stage::Task, 0x95A1, 0x957D, 0x957F),
    stage(Stage::Mesh, 0x95A0, 0x957C, 0x957E),
];
