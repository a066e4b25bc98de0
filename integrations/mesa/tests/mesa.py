"""The Mesa that .ci/drivers has built, and the programs that exercise it."""

import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
PREFIX = Path(os.environ["PREFIX"])
BUILD = Path(os.environ["MESA_BUILD_DIR"])
PROGRAMS = BUILD / "programs"
PIGLIT = next(Path("/usr/lib").glob("*/piglit"))

Variables = dict[str, str]

BACKENDS: dict[str, Variables] = {
    "shadercache": {"MESA_DISK_CACHE_SHADERCACHE": "1"},
    "multi-file": {},
    "single-file": {"MESA_DISK_CACHE_SINGLE_FILE": "1"},
    "database": {"MESA_DISK_CACHE_DATABASE": "1"},
}
OURS = BACKENDS["shadercache"]

# Mesa's drm-shim stands in for the kernel's driver: shaders are compiled and cached, and nothing is drawn.
AMD: Variables = {"LD_PRELOAD": f"{PREFIX}/lib/libamdgpu_noop_drm_shim.so", "AMDGPU_GPU_ID": "navi21"}
LLVMPIPE: Variables = {"LIBGL_ALWAYS_SOFTWARE": "1"}
# By default the server restarts when its last client leaves, and turns away one that comes just then.
XVFB = ["xvfb-run", "--auto-servernum", "--server-args=-noreset -screen 0 1280x1024x24"]


def environment(home: Path) -> Variables:
    """None of the developer's settings, and no other Mesa."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "LD_LIBRARY_PATH": f"{PREFIX}/lib",
        "__EGL_VENDOR_LIBRARY_FILENAMES": f"{PREFIX}/share/glvnd/egl_vendor.d/50_mesa.json",
        "VK_DRIVER_FILES": str(next(PREFIX.glob("share/vulkan/icd.d/radeon_icd*.json"))),
        "VK_LOADER_LAYERS_DISABLE": "~all~",
    }


def build_programs() -> None:
    PROGRAMS.mkdir(exist_ok=True)
    spirv = ["glslangValidator", "--quiet", "-V", "--vn", "SPIRV", "-o", f"{PROGRAMS}/pipelines.spv.h"]
    subprocess.run([*spirv, HERE / "pipelines.comp"], check=True)
    for source, *flags in [
        (f"{HERE}/programs.c", "-lEGL", "-lOpenGL"),
        (f"{HERE}/pipelines.c", f"-I{PROGRAMS}", "-lvulkan", "-pthread"),
        (f"{ROOT}/cli/tests/run/draw.c", "-DLINKED", "-lEGL"),
    ]:
        output = PROGRAMS / Path(source).stem
        subprocess.run(["cc", "-O2", "-Wall", "-Wextra", "-Werror", source, "-o", output, *flags], check=True)
