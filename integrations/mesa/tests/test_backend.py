"""Real drivers on the backend."""

import json
import os
import re

from home import InNewHome
from mesa import AMD, BACKENDS, LLVMPIPE, OURS, PIGLIT, PROGRAMS, XVFB, Variables, build_programs

DRAW = [f"{PROGRAMS}/draw", "large"]
PIPELINES = [f"{PROGRAMS}/pipelines", "0", "50", "2"]
GLX = [
    *XVFB,
    f"{PIGLIT}/bin/shader_runner",
    f"{PIGLIT}/tests/spec/arb_tessellation_shader/execution/sanity.shader_test",
    "-auto",
]
# `draw large` has a value of over 64 KiB, even compressed.
WORKLOADS: dict[str, tuple[list[str], Variables]] = {
    "radeonsi": (DRAW, AMD),
    "RADV": (PIPELINES, AMD),
    "llvmpipe": (DRAW, LLVMPIPE),
    "llvmpipe through GLX": (GLX, LLVMPIPE | {"PIGLIT_PLATFORM": "glx"}),
}


def setUpModule() -> None:
    build_programs()


class Backend(InNewHome):
    def assert_warm(self, command: list[str], variables: Variables) -> None:
        hits, misses = self.hits_and_misses(command, variables)
        self.assertGreater(hits, 0)
        self.assertEqual(misses, 0)

    def test_the_second_launch_is_warm_and_mesa_keeps_nothing_of_its_own(self) -> None:
        for name, (command, driver) in WORKLOADS.items():
            with self.subTest(name):
                self.move_to_new_home()
                self.launch(command, driver | OURS)
                self.assert_warm(command, driver | OURS)
                self.assertEqual(self.folders(), ["shadercache"])

    def test_a_warm_launch_draws_the_same_pixel(self) -> None:
        self.assertEqual([self.launch(DRAW, LLVMPIPE | OURS).stdout for _ in range(2)], ["red 51\n"] * 2)

    def test_a_program_that_exits_without_closing_loses_nothing(self) -> None:
        self.launch([*DRAW, "abandon"], LLVMPIPE | OURS)
        self.assert_warm(DRAW, LLVMPIPE | OURS)

    def test_the_first_launch_after_an_import_is_warm(self) -> None:
        for backend in BACKENDS.keys() - {"shadercache"}:
            for name, (command, driver) in WORKLOADS.items():
                with self.subTest(name, backend=backend):
                    self.move_to_new_home()
                    self.launch(command, driver | BACKENDS[backend])
                    self.assertNotIn("shadercache", self.folders())
                    self.shadercache("import", ".cache")
                    drivers = [driver["name"] for driver in self.shadercache("inspect")["drivers"]]
                    self.assert_warm(command, driver | OURS)
                    self.assertCountEqual(
                        [driver["name"] for driver in self.shadercache("inspect")["drivers"]], drivers
                    )

    def test_steams_precompiled_shaders_hit(self) -> None:
        steam = AMD | {"MESA_GLSL_CACHE_DIR": "steam", "MESA_DISK_CACHE_SINGLE_FILE": "1"}
        self.launch(PIPELINES, steam)
        for archive in list(self.home.glob("steam/mesa_shader_cache_sf/*/*/foz_cache*.foz")):
            archive.rename(archive.with_name(archive.name.replace("foz_cache", "steam_cache")))
        steam |= OURS | {"MESA_DISK_CACHE_READ_ONLY_FOZ_DBS": "steam_cache"}

        # RADV's built-in shader is not among Steam's, and it and each pipeline have two entries.
        self.launch(PIPELINES, steam)
        self.assertEqual(self.shadercache("inspect", store="steam/shadercache")["entries"], 2)
        self.launch([f"{PROGRAMS}/pipelines", "0", "60", "1"], steam)
        self.assertEqual(self.shadercache("inspect", store="steam/shadercache")["entries"], 22)

    def test_mesas_variables_choose_the_folder_and_change_the_cap(self) -> None:
        for names, cap in [("SHADER", 64), ("SHADER", 8), ("GLSL", 100)]:
            variables = {f"MESA_{names}_CACHE_DIR": "root", f"MESA_{names}_CACHE_MAX_SIZE": f"{cap}M"}
            self.launch(PIPELINES, AMD | OURS | variables)
            self.assertEqual(self.shadercache("limit", store="root/shadercache")["max_bytes"], cap << 20)
        self.assertEqual([self.folders(), self.folders("root")], [[], ["shadercache"]])

    def test_mesas_cap_never_shrinks_the_shared_store(self) -> None:
        self.shadercache("limit", "64M")
        for cap, expected in [(8, 64), (100, 100)]:
            self.launch(PIPELINES, AMD | OURS | {"MESA_SHADER_CACHE_MAX_SIZE": f"{cap}M"})
            self.assertEqual(self.shadercache("limit")["max_bytes"], expected << 20)

    def test_mesas_variables_disable_it(self) -> None:
        for name in ["MESA_SHADER_CACHE_DISABLE", "MESA_GLSL_CACHE_DISABLE", "MESA_GLSL_DISABLE_IO_OPT"]:
            self.launch(PIPELINES, AMD | OURS | {name: "true"})
            self.assertEqual(self.folders(), [], name)

    def test_mesa_prints_its_statistics(self) -> None:
        self.launch(DRAW, LLVMPIPE | OURS)
        shown = {"MESA_SHADER_CACHE_SHOW_STATS": "true", "MESA_LOG_LEVEL": "info"}
        self.assertTrue(re.search(r"hits = [1-9]\d*, misses = 0", self.launch(DRAW, LLVMPIPE | OURS | shown).stderr))

    def test_a_store_that_is_off_leaves_mesa_its_own_cache(self) -> None:
        self.launch(PIPELINES, AMD | OURS | {"SHADERCACHE_DISABLE": "1"})
        self.assertEqual(self.folders(), ["mesa_shader_cache", "radv_builtin_shaders"])

    def test_an_applications_own_callbacks_win(self) -> None:
        self.launch([*DRAW, "own"], AMD | OURS)
        self.assertGreater(self.hits_and_misses(DRAW, AMD | OURS)[1], 0)

    def test_run_chooses_the_backend_and_reports_on_it(self) -> None:
        for name, (command, driver) in WORKLOADS.items():
            with self.subTest(name):
                self.move_to_new_home()
                run = ["shadercache", "--json", "run", "--", *command]
                reports = [json.loads(self.launch(run, driver).stderr.splitlines()[-1]) for _ in range(2)]
                self.assertGreater(reports[0]["stored"], 0)
                self.assertGreater(reports[1]["hits"], 0)
                self.assertEqual([reports[1]["misses"], reports[1]["too_large"]], [0, 0])

    def test_an_installed_run_carries_its_hook(self) -> None:
        run = ["shadercache", "--json", "run", "--", f"{PROGRAMS}/draw"]
        for _ in range(2):
            report = json.loads(self.launch(run, LLVMPIPE | {"MESA_DISK_CACHE_SHADERCACHE": "0"}).stderr)
            hook = self.home / ".cache/shadercache-hook/libshadercache_egl_hook.so"
            # One that is not this build's is replaced.
            os.truncate(hook, 100)
        self.assertGreater(report["hits"], 0)
