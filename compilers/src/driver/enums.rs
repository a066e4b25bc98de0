//! GL's enumerators, without their `GL_`.

use shadercache_metadata::Stage;
pub use shadercache_metadata::query::gl::*;

pub const VENDOR: u32 = 0x1F00;
pub const RENDERER: u32 = 0x1F01;
pub const VERSION: u32 = 0x1F02;
pub const EXTENSIONS: u32 = 0x1F03;
pub const SHADING_LANGUAGE_VERSION: u32 = 0x8B8C;
pub const NUM_EXTENSIONS: u32 = 0x821D;
pub const NUM_PROGRAM_BINARY_FORMATS: u32 = 0x87FE;
pub const PROGRAM_BINARY_FORMATS: u32 = 0x87FF;

pub const MAX_VERTEX_ATTRIBS: u32 = 0x8869;
pub const MAX_DRAW_BUFFERS: u32 = 0x8824;
pub const MAX_DUAL_SOURCE_DRAW_BUFFERS: u32 = 0x88FC;
pub const MAX_TRANSFORM_FEEDBACK_SEPARATE_ATTRIBS: u32 = 0x8C8B;
pub const MAX_TRANSFORM_FEEDBACK_BUFFERS: u32 = 0x8E70;

pub const COMPILE_STATUS: u32 = 0x8B81;
pub const LINK_STATUS: u32 = 0x8B82;
pub const INFO_LOG_LENGTH: u32 = 0x8B84;
pub const PROGRAM_BINARY_LENGTH: u32 = 0x8741;
pub const PROGRAM_BINARY_RETRIEVABLE_HINT: u32 = 0x8257;
pub const PROGRAM_SEPARABLE: u32 = 0x8258;
pub const INTERLEAVED_ATTRIBS: u32 = 0x8C8C;
pub const SEPARATE_ATTRIBS: u32 = 0x8C8D;

pub const TESS_CONTROL_OUTPUT_VERTICES: u32 = 0x8E75;
pub const TESS_GEN_MODE: u32 = 0x8E76;
pub const TESS_GEN_SPACING: u32 = 0x8E77;
pub const TESS_GEN_VERTEX_ORDER: u32 = 0x8E78;
pub const TESS_GEN_POINT_MODE: u32 = 0x8E79;
pub const GEOMETRY_VERTICES_OUT: u32 = 0x8916;
pub const GEOMETRY_INPUT_TYPE: u32 = 0x8917;
pub const GEOMETRY_OUTPUT_TYPE: u32 = 0x8918;
pub const GEOMETRY_SHADER_INVOCATIONS: u32 = 0x887F;
pub const COMPUTE_WORK_GROUP_SIZE: u32 = 0x8267;

pub const MESH_VERTICES_OUT: u32 = 0x9579;
pub const MESH_PRIMITIVES_OUT: u32 = 0x957A;
pub const MESH_OUTPUT_TYPE: u32 = 0x957B;
pub const MESH_WORK_GROUP_SIZE: u32 = 0x953E;
pub const TASK_WORK_GROUP_SIZE: u32 = 0x953F;

pub const POINTS: u32 = 0x0000;
pub const LINES: u32 = 0x0001;
pub const LINE_STRIP: u32 = 0x0003;
pub const TRIANGLES: u32 = 0x0004;
pub const TRIANGLE_STRIP: u32 = 0x0005;
pub const QUADS: u32 = 0x0007;
pub const LINES_ADJACENCY: u32 = 0x000A;
pub const TRIANGLES_ADJACENCY: u32 = 0x000C;
pub const ISOLINES: u32 = 0x8E7A;
pub const FRACTIONAL_EVEN: u32 = 0x8E7C;
pub const FRACTIONAL_ODD: u32 = 0x8E7B;
pub const CW: u32 = 0x0900;

/// `None` for the ray tracing stages, which GL does not have.
pub fn shader_type(stage: Stage) -> Option<u32> {
    Some(match stage {
        Stage::Vertex => 0x8B31,
        Stage::TessControl => 0x8E88,
        Stage::TessEvaluation => 0x8E87,
        Stage::Geometry => 0x8DD9,
        Stage::Fragment => 0x8B30,
        Stage::Compute => 0x91B9,
        Stage::Task => 0x955A,
        Stage::Mesh => 0x9559,
        _ => return None,
    })
}
