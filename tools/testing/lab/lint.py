# SPDX-License-Identifier: GPL-2.0
"""Runs every linter, or those named on the command line."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from . import build, cache, host, tools
from .root import DEFAULT_KERNEL, Root, unpack_kernel_source

SCHEMA = "Documentation/netlink/genetlink.yaml"
KERNEL_FILES = ["scripts/checkpatch.pl", "scripts/const_structs.checkpatch",
                "scripts/spelling.txt", "scripts/kernel-doc", SCHEMA]

# Tests, and what they share, have no type hints.
UNTYPED = ["fuzz", "host", "support", "vm"]

TRACE_LAYOUT = "COMPLEX_MACRO,OPEN_ENDED_LINE,PARENTHESIS_ALIGNMENT"
GLIB = "CAMELCASE,LINE_SPACING,SPACING"
# What checkpatch lets pass in which files. The first match counts.
EXCEPTIONS = {
    # Its lists of fields take macros as arguments.
    "include/trace/misc/ibhdr_classes.h":
        f"{TRACE_LAYOUT},MACRO_ARG_PRECEDENCE,MACRO_ARG_REUSE",
    # Trace headers keep the layout that they have throughout the kernel.
    "include/trace/": TRACE_LAYOUT,
    "drivers/infiniband/sw/softhfi/trace.h": TRACE_LAYOUT,
    # These stand in for the kernel's own macros.
    "tools/testing/unit/shim": "EXPORT_SYMBOL,MACRO_ARG_REUSE",
    "drivers/infiniband/sw/softhfi/wire_user.h":
        "PREFER_DEFINED_ATTRIBUTE_MACRO",
    # It declares wrappers by macro, and changes a device's verbs.
    "tools/testing/adapter/": "COMPLEX_MACRO,CONST_STRUCT",
    # GLib's types, and declarations that checkpatch takes for statements.
    "tools/tracing/rdmatrace/": GLIB,
    "tools/tracing/rpcrdmactl/": GLIB,
    # libFuzzer's entry point.
    "tools/testing/fuzz/": "CAMELCASE",
    # cmocka's struct CMUnitTest.
    "tools/testing/unit/test_": "CAMELCASE",
}


def run(*argv: str | Path) -> None:
    subprocess.run(argv, cwd=host.CHECKOUT, check=True)


def files(*patterns: str) -> list[str]:
    """The project's matching files, committed or not."""
    listing = host.output("git", "-C", host.CHECKOUT, "ls-files", "--cached",
                          "--others", "--exclude-standard", *patterns)
    return [name for name in listing.splitlines()
            if (host.CHECKOUT / name).is_file()]


def kernel_file(name: str) -> Path:
    """Debian ships checkpatch only inside the kernel's source package."""
    return cache.entry(
        "scripts", (DEFAULT_KERNEL, KERNEL_FILES),
        lambda path: unpack_kernel_source(path, KERNEL_FILES)) / name


def checkpatch_arguments(name: str) -> str:
    for prefix, types in EXCEPTIONS.items():
        if name.startswith(prefix):
            return f"--ignore={types} {name}"
    return name


def checkpatch() -> None:
    jobs = map(checkpatch_arguments, files("*.[ch]"))
    subprocess.run(
        ["xargs", "-L", "1", "-P", str(os.cpu_count()),
         kernel_file("scripts/checkpatch.pl"), "--file"],
        input="\n".join(jobs), text=True, cwd=host.CHECKOUT, check=True)


def kernel_doc() -> None:
    run(kernel_file("scripts/kernel-doc"), "-none", "-Wall", "-Werror",
        *files("*.[ch]", ":!tools"))


def compiler() -> None:
    for kernel in os.environ.get("KERNELS", f"6.1 {DEFAULT_KERNEL}").split():
        compile_for(kernel)


def compile_for(kernel: str) -> None:
    """W=1 and sparse, in a directory where only clean objects are kept."""
    root = Root(kernel)
    # Other kernels' lock guards are not annotated for sparse.
    context = "" if kernel == DEFAULT_KERNEL else "-Wno-context"
    arguments = ("-k W=1 KCFLAGS=-Werror C=1 "
                 "CF='-Wsparse-error -Wbitwise -D__CHECK_ENDIAN__ "
                 # rdmavt's own headers have such arrays.
                 f"-Wno-flexible-array-array {context}'")
    directory = cache.build_dir(root.path.name, "lint")
    with cache.locked(directory):
        build.kbuild(root, directory, arguments)
        if kernel == DEFAULT_KERNEL:
            build.kbuild_adapter(
                root, cache.build_dir(root.path.name, "lint-adapter"),
                "-k W=1 KCFLAGS=-Werror")


def tracing_tools() -> None:
    """The compiler's warnings, as errors."""
    tools.build()


def netlink() -> None:
    run(sys.executable, host.TESTING / "netlink_spec.py", kernel_file(SCHEMA))


def sphinx() -> None:
    run(sys.executable, "-m", "sphinx", "-qnWE", "--keep-going",
        "Documentation", cache.build_dir("html"))


def shellcheck() -> None:
    def is_shell(name: str) -> bool:
        first = (host.CHECKOUT / name).read_bytes().partition(b"\n")[0]
        return (first.startswith(b"#!") and first.endswith(b"sh")
                or name.endswith(".bash"))

    run("shellcheck", *filter(is_shell, files()))


def flake8() -> None:
    run(sys.executable, "-m", "flake8", *files("*.py"))


def mypy() -> None:
    run(sys.executable, "-m", "mypy", "--cache-dir", cache.build_dir("mypy"),
        *files("*.py", ":!Documentation",
               *(f":!tools/testing/{name}" for name in UNTYPED)))


LINTERS: dict[str, Callable[[], None]] = {
    "checkpatch": checkpatch,
    "kernel-doc": kernel_doc,
    "compiler": compiler,
    "tools": tracing_tools,
    "netlink": netlink,
    "sphinx": sphinx,
    "shellcheck": shellcheck,
    "flake8": flake8,
    "mypy": mypy,
}


def passes(name: str) -> bool:
    print(f"lint: {name}", flush=True)
    try:
        LINTERS[name]()
    except subprocess.CalledProcessError:
        return False
    except host.LabError as error:
        host.progress(str(error))
        return False
    return True


def main(names: list[str]) -> None:
    if not LINTERS.keys() >= set(names):
        sys.exit(f"lint: choose from {', '.join(LINTERS)}")
    host.install(["lab", "lint"])
    failed = [name for name in names or LINTERS if not passes(name)]
    if failed:
        sys.exit(f"lint: failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
