"""Compiles the one kernel source once for each instruction level."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

KERNELS = Path("lbpkit/_kernels")

# Fused multiply-adds would make the levels disagree, and trapping math keeps selects scalar.
EXACT_AND_VECTORIZED = ["-O3", "-g0", "-ffp-contract=off", "-fno-trapping-math", "-fno-math-errno"]

# GCC would clear the kernels' small arrays with memset, which keeps them out of registers. It
# would also merge and swap loops in ways that leave the inner ones scalar, and spill registers
# by inlining a hot loop into its one caller.
GCC_ONLY = [
    "-fno-tree-loop-distribute-patterns",
    "-fno-loop-unroll-and-jam",
    "-fno-loop-interchange",
    "-fno-inline-functions-called-once",
]

# cpu_level() in simd.h must ask for every feature named here.
X86_LEVELS = {
    "baseline": ["-mssse3"],
    "avx2": ["-mavx2", "-mpopcnt"],
    "avx512": [
        *(f"-mavx512{feature}" for feature in ("f", "bw", "dq", "vl", "vnni")),
        "-mpopcnt",
        "-mprefer-vector-width=512",
    ],
}


def target_cpus() -> set[str]:
    """What the compiler builds for, which on macOS and in a cross build is not this machine."""
    # A universal2 Python asks for both of its CPUs, unless ARCHFLAGS narrows that.
    flags = os.environ.get("ARCHFLAGS") or sysconfig.get_config_var("CFLAGS") or ""
    target = sysconfig.get_platform()
    named = re.findall(r"-arch\s+(\S+)", flags) if target.startswith("macosx") else []
    return set(named or [target.rpartition("-")[2]])


def flags_by_level() -> dict[str, list[str]]:
    if sysconfig.get_platform().startswith("win"):  # MinGW's Python calls itself mingw_…
        return {"baseline": ["/O2", "/fp:precise"]}
    if target_cpus() != {"x86_64"}:
        return {"baseline": EXACT_AND_VECTORIZED}
    return {
        level: [*EXACT_AND_VECTORIZED, *flags, "-DLBPKIT_DISPATCH"]
        for level, flags in X86_LEVELS.items()
    }


class BuildKernels(build_ext):
    def build_extensions(self) -> None:
        if self.compiler.compiler_type == "unix":
            version = subprocess.check_output([*self.compiler.compiler_so, "--version"], text=True)
            for extension in self.extensions if "clang" not in version else ():
                extension.extra_compile_args += GCC_ONLY
        super().build_extensions()


extensions = [
    Extension(
        f"lbpkit._kernels.{level}",
        [str(KERNELS / f"{level}.pyx")],
        include_dirs=[str(KERNELS)],
        depends=[str(header) for header in KERNELS.glob("*.h")],
        # CFLAGS would come before these, and so could not overrule them.
        extra_compile_args=[*flags, *os.environ.get("LBPKIT_CFLAGS", "").split()],
    )
    for level, flags in flags_by_level().items()
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
    cmdclass={"build_ext": BuildKernels},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
