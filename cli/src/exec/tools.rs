//! The options of the compilers that are understood.
//!
//! What a compiler reads and writes is seen by watching it. These lists say which arguments are paths, and keep out
//! the options whose result is no function of the files, such as timings, and those that have not been considered.

/// Each list is words apart by spaces. A word that ends in `*` stands for every option that starts with the rest.
pub struct Tool {
    /// What its executable may be called.
    names: &'static str,
    /// Options that take a path, joined to them or as the next argument.
    folders: &'static str,
    outputs: &'static str,
    depfiles: &'static str,
    /// Other paths: files that it reads, and depfile targets.
    paths: &'static str,
    /// Options whose value is the next argument, and is no path.
    valued: &'static str,
    /// Options that may put the sources' paths in an output, in a form that cannot be searched.
    debugging: &'static str,
    plain: &'static str,
    /// Whether `/Fo` means `-Fo`.
    takes_slashes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Folder,
    Output,
    Depfile,
    Path,
    Valued,
    Debugging,
    Plain,
}

const TOOLS: [Tool; 4] = [
    Tool {
        names: "glslc",
        folders: "-I*",
        outputs: "-o*",
        depfiles: "-MF",
        paths: "-MT -flimit-file",
        valued: "-x",
        debugging: "-g",
        plain: "-c -D* -E -M -MM -MD -O -Os -O0 -S -w -Werror -x* -std=* -mfmt=* --target-env=* --target-spv=* \
            -fauto-bind-uniforms -fauto-map-locations -fauto-combined-image-sampler -fentry-point=* -fhlsl* -finvert-y \
            -flimit=* -fnan-clamp -fpreserve-bindings -fmax-id-bound=* -fresource-set-binding -fshader-stage=* \
            -fcbuffer-binding-base -fimage-binding-base -fsampler-binding-base -fssbo-binding-base \
            -ftexture-binding-base -fuav-binding-base -fubo-binding-base",
        takes_slashes: false,
    },
    Tool {
        names: "glslangValidator glslang",
        folders: "-I*",
        outputs: "-o",
        depfiles: "--depfile",
        paths: "",
        valued: "-S -e --entry-point --source-entrypoint --sep --variable-name --vn --target-env --client --D --U \
            --define-macro --undef-macro --glsl-version --preamble-text --P",
        debugging: "-g -gV -gVS --absolute-path",
        plain: "-C -D* -E -G* -H -Od -Os -P* -R -U* -V* -d -fhlsl_functionality1 -g0 -i -l -q -r -s -w -x -u* \
            --relaxed-errors --suppress-warnings --uniform-base --auto-map-* --amb --aml --auto-sampled-textures \
            --flatten-uniform-arrays --fua --hlsl-* --invert-y --iy --enhanced-msgs --error-column --keep-uncalled --ku \
            --nan-clamp --no-link --lto --no-storage-format --nsf --quiet --reflect-* --resource-set-binding --rsb \
            --set-* --sbs --sacb --sdub --shift-* --sib --ssb --sbb --stb --suavb --sub --scb --spirv-dis --spirv-val",
        takes_slashes: false,
    },
    Tool {
        names: "slangc",
        folders: "-I*",
        outputs: "-o -reflection-json",
        depfiles: "-depfile",
        paths: "-r",
        valued: "-D -entry -specialize -lang -module-name -profile -stage -target -std -capability -conformance \
            -warnings-as-errors -warnings-disable -fp-mode -floating-point-mode -line-directive-mode \
            -source-embed-name -source-embed-language -diagnostic-color",
        debugging: "-g -g1 -g2 -g3 -gdwarf -gc7 -gpdb -gminimal -gstandard -gmaximal -debug-info-include-source \
            -emit-ir -source-embed-style",
        plain: "-D* -E -O* -W* -g0 -gnone -matrix-layout-* -fvk-* -fspv-reflect -force-glsl-scalar-layout \
            -denorm-mode-* -emit-spirv-directly -emit-spirv-via-glsl -restrictive-capability-check -ignore-capabilities \
            -minimum-slang-optimization -disable-* -skip-spirv-validation -unscoped-enum -preserve-params \
            -msvc-style-bitfield-packing -default-image-format-unknown -enable-effect-annotations -incomplete-library \
            -bindless-space-index -spirv-resource-heap-stride -spirv-sampler-heap-stride -no-mangle -no-hlsl-* \
            -no-codegen -allow-glsl -experimental-feature -parameter-blocks-use-register-spaces -zero-initialize",
        takes_slashes: false,
    },
    // As in DirectXShaderCompiler's HLSLOptions.td.
    Tool {
        names: "dxc",
        folders: "-I*",
        outputs: "-Fo* -Fc* -Fh* -Fe* -Fd* -Fi* -Fre -Frs -Fsh -getprivate*",
        depfiles: "-MF*",
        paths: "-setrootsignature* -verifyrootsignature* -setprivate*",
        valued: "-D -E -T -HV -Vn -denorm -encoding -exports -default-linkage -auto-binding-space -rootsig-define \
            -validator-version -force-rootsig-ver -force_rootsig_ver -precise-output -opt-enable -opt-disable \
            -opt-select -memdep-block-scan-limit",
        debugging: "-Zi -Zs -Zss -Qembed_debug -Qsource_in_debug_module -Qpdb_in_private -fspv-debug=*",
        plain: "-D* -E* -T* -Vn* -denorm* -force-rootsig-ver* -force_rootsig_ver* -H -Vi -M -MD -P -O0 -O1 -O2 -O3 -Od \
            -Oconfig=* -W* -Vd -Zpr -Zpc -Zsb -Gfa -Gfp -Gec -Ges -Gis -Cc -Ni -No -Lx -nologo -no-warnings -spirv \
            -fvk-* -vkbr -fspv-* -fdiagnostics-* -fno-diagnostics-* -ferror-limit=* -flegacy-* -ffinite-math-only \
            -fno-finite-math-only -enable-* -disable-lifetime-markers -disable-payload-qualifiers \
            -strict-udt-casting -export-shaders-only -ignore-line-directives -no-legacy-cbuf-layout \
            -not_use_legacy_cbuf_load -pack-optimized -pack_optimized -pack-prefix-stable -pack_prefix_stable \
            -preserve-intermediate-values -Qstrip_* -Qkeep_reflect_in_dxil -Qunused-arguments -res-may-alias \
            -res_may_alias -all-resources-bound -all_resources_bound -dumpbin -extractrootsignature",
        takes_slashes: true,
    },
];

impl Tool {
    pub fn named(name: &str) -> Option<&'static Self> {
        TOOLS.iter().find(|tool| tool.names.split(' ').any(|known| known == name))
    }

    /// An option's role, and the length of its name. A value that is joined to it comes after that.
    pub fn option(&self, argument: &str) -> Option<(Role, usize)> {
        let rest = argument.strip_prefix('-').or(argument.strip_prefix('/').filter(|_| self.takes_slashes))?;
        let lists = [
            (Role::Folder, self.folders),
            (Role::Output, self.outputs),
            (Role::Depfile, self.depfiles),
            (Role::Path, self.paths),
            (Role::Valued, self.valued),
            (Role::Debugging, self.debugging),
            (Role::Plain, self.plain),
        ];
        let words =
            || lists.iter().flat_map(|&(role, list)| list.split_whitespace().map(move |word| (role, &word[1..])));
        let whole = words().find(|&(_, word)| word == rest);
        let start =
            || words().find_map(|(role, word)| Some((role, word.strip_suffix('*').filter(|w| rest.starts_with(w))?)));
        whole.or_else(start).map(|(role, word)| (role, word.len() + 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dxc_takes_values_joined_to_the_options_that_allow_it() {
        let option = |word| Tool::named("dxc").unwrap().option(word);
        assert!(option("/MFdeps.d") == Some((Role::Depfile, 3)) && option("-Fre") == Some((Role::Output, 4)));
        assert!(option("-setprivatekey.bin") == Some((Role::Path, 11)));
        assert!(option("-denorm") == Some((Role::Valued, 7)) && option("-denormftz") == Some((Role::Plain, 7)));
        assert!(option("-fspv-debug=line") == Some((Role::Debugging, 12)));
        assert!(["-Freflection", "-external", "-ftime-report"].into_iter().all(|word| option(word).is_none()));
    }
}
