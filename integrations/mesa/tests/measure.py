#!/usr/bin/env python3
"""Times whole programs on each backend of one Mesa build, in turn. Run it through .ci/drivers."""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from mesa import AMD, BACKENDS, BUILD, HERE, PROGRAMS, Variables, build_programs, environment

TIMED = BUILD / "timed"
PIPELINES = 1300

Command = list[str]
Figures = dict[str, float]


def link_timed_drivers() -> Variables:
    """Links the build's own objects once more, with stopwatch.c around the cache's calls."""
    build = BUILD / "build"
    TIMED.mkdir(exist_ok=True)
    stopwatch = TIMED / "stopwatch.o"
    subprocess.run(
        ["cc", "-O2", "-fPIC", "-fvisibility=hidden", "-c", HERE / "stopwatch.c", "-o", stopwatch], check=True
    )
    wraps = "-Wl" + "".join(f",--wrap=disk_cache_{call}" for call in ["get", "has_key", "put", "put_key"])
    for pattern in ["src/gallium/targets/dri/libgallium*.so", "src/amd/vulkan/libvulkan_radeon.so"]:
        library = next(build.glob(pattern)).relative_to(build)
        link = shlex.split(subprocess.check_output(["ninja", "-t", "commands", "-s", library], cwd=build, text=True))
        link[link.index("-o") + 1] = str(TIMED / library.name)
        subprocess.run([link[0], stopwatch, wraps, *link[1:]], cwd=build, check=True)
    stock = environment(TIMED)
    manifest = Path(stock["VK_DRIVER_FILES"]).read_text().replace(stock["LD_LIBRARY_PATH"], str(TIMED))
    (TIMED / "radeon.json").write_text(manifest)
    return {"LD_LIBRARY_PATH": f"{TIMED}:{stock['LD_LIBRARY_PATH']}", "VK_DRIVER_FILES": f"{TIMED}/radeon.json"}


def launch(commands: list[Command], variables: Variables) -> Figures:
    """Starts the commands together. Times and counts are their sums; exit and memory are the worst one's."""
    start = time.monotonic()
    children = [subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) for command in commands]
    outputs = {child.pid: child.stdout for child in children}
    each: list[Figures] = []
    for _ in children:
        pid, status, usage = os.wait4(-1, 0)
        end, output = time.monotonic(), outputs[pid]
        assert status == 0 and output, f"{commands[0][0]} failed"
        said = dict(line.split(" ", 1) for line in output)
        each.append({
            "Wall, ms": (end - start) * 1e3,
            "CPU, ms": (usage.ru_utime + usage.ru_stime) * 1e3,
            "Gets and key checks, ms": int(said["lookup_nanos"]) / 1e6,
            "Puts, ms": int(said["put_nanos"]) / 1e6,
            "Exit, ms": (end - float(said["ended"])) * 1e3,
            "Resident, MB": int(said["resident_kib"]) * 1024 / 1e6,
            "Hits": int(said["hits"]),
            "Misses": int(said["misses"]),
        })  # fmt: skip
    worst = ("Wall", "Exit", "Resident")
    return {name: (max if name.startswith(worst) else sum)([one[name] for one in each]) for name in each[0]}


def compare(commands: list[Command], warm: bool, rounds: int, timed: Variables) -> None:
    runs: dict[str, list[Figures]] = {backend: [] for backend in BACKENDS}
    with tempfile.TemporaryDirectory(dir=BUILD) as homes:
        order = list(BACKENDS)
        for number in range(-2 if warm else 0, rounds):
            for backend in order:
                home = Path(homes, backend)
                if not warm:
                    shutil.rmtree(home, ignore_errors=True)
                home.mkdir(exist_ok=True)
                figures = launch(commands, environment(home) | timed | AMD | BACKENDS[backend])
                if number >= 0:
                    runs[backend].append(figures)
            order.append(order.pop(0))
    print(f"| Median of {rounds} | {' | '.join(runs)} |\n|---|{'--:|' * len(runs)}")
    for name in runs["shadercache"][0]:
        medians = (statistics.median(run[name] for run in of_backend) for of_backend in runs.values())
        print(f"| {name} | {' | '.join(f'{median:,.1f}' for median in medians)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("start", choices=["warm", "cold", "crowd"], help="crowd: four cold processes at once")
    parser.add_argument("shaders", type=Path, nargs="?", help="a folder of .shader_test files for radeonsi; else RADV")
    parser.add_argument("--rounds", type=int, default=11)
    args = parser.parse_args()

    build_programs()
    processes = 4 if args.start == "crowd" else 1
    if args.shaders:
        files = sorted(map(str, args.shaders.rglob("*.shader_test")))
        commands = [[f"{PROGRAMS}/programs", *files[first::processes]] for first in range(processes)]
    else:
        shares = [[n * PIPELINES, PIPELINES, processes] for n in range(processes)]
        commands = [[f"{PROGRAMS}/pipelines", *map(str, share)] for share in shares]
    compare(commands, args.start == "warm", args.rounds, link_timed_drivers())


if __name__ == "__main__":
    main()
