"""piglit's results on llvmpipe are the same, cold and warm, as on the stock cache."""

import bz2
import collections
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor

from home import InNewHome
from mesa import LLVMPIPE, OURS, XVFB, Variables

# What a cached program must restore, and a spread of ordinary shaders. Most tests of each must pass.
TOPICS = [
    "transform.feedback",
    "xfb",
    "subroutine",
    "get_program_binary",
    "program_interface_query",
    "glsl-cache",
    "arb_(compute_shader|enhanced_layouts|separate_shader_objects)@execution",
    "arb_(explicit_uniform_location|shader_storage_buffer_object)@execution",
    "glsl-1.50@execution@geometry",
]


class Piglit(InNewHome):
    def results(self, backend: Variables, display: int) -> dict[str, str]:
        topics = [f"--include-tests={topic}" for topic in TOPICS]
        run = [
            XVFB[0],
            f"--server-num={display}",
            *XVFB[1:],
            "/usr/bin/piglit",
            "run",
            "-o",
            "-l",
            "dummy",
            "-p",
            "glx",
            "--timeout=120",
        ]
        # piglit would skip every shader test for want of wflinfo.
        self.launch(
            [*run, *topics, "quick_gl", "shader", str(display)], LLVMPIPE | backend | {"PIGLIT_NO_FAST_SKIP": "1"}
        )
        tests = json.loads(bz2.decompress((self.home / f"{display}/results.json.bz2").read_bytes()))["tests"]
        return {name: test["result"] for name, test in tests.items()}

    def test_results_match_the_stock_caches(self) -> None:
        for start in ["cold", "warm"]:
            before = self.shadercache("inspect")
            with ThreadPoolExecutor() as threads:
                stock, ours = threads.map(self.results, [{}, OURS], [200, 300])
            hits, misses = (self.shadercache("inspect")[count] - before[count] for count in ["hits", "misses"])
            print(start, dict(collections.Counter(ours.values())), hits, "hits,", misses, "misses", file=sys.stderr)
            self.assertEqual(ours.items() ^ stock.items(), set(), start)

        self.assertGreater(hits, 10 * misses)
        for topic in TOPICS:
            results = [result for name, result in ours.items() if re.search(topic, name)]
            self.assertGreater(results.count("pass"), len(results) / 2, topic)
