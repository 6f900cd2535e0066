import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path

from zkpoly import _abi


def test_layouts_and_constants_are_the_headers() -> None:
    facts = [f"ZKPOLY_{name} == {value}" for name, value in vars(_abi).items() if isinstance(value, int)]
    for name, struct in vars(_abi).items():
        if not hasattr(struct, "_fields_"):
            continue
        c_name = "zkpoly" + re.sub("[A-Z]", r"_\g<0>", name).lower()
        if struct is not _abi.Api:
            facts.append(f"sizeof({c_name}) == {ctypes.sizeof(struct)}")
        for member, _ in struct._fields_:
            facts.append(f"offsetof({c_name}, {member}) == {getattr(struct, member).offset}")
            facts.append(f"sizeof((({c_name} *)0)->{member}) == {getattr(struct, member).size}")
    header = Path(__file__).parents[3] / "plugin/zkpoly.h"
    source = "\n".join(f'_Static_assert({fact}, "");' for fact in facts)
    command = ["gcc", "-fsyntax-only", "-include", "stddef.h", "-include", str(header), "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)


def run_with(**variables: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-c", "import zkpoly; print(zkpoly.Field('babybear').modulus)"]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)


def test_missing_library_says_how_to_install_it(tmp_path: Path) -> None:
    result = run_with(ZKPOLY_LIBRARY=str(tmp_path / "absent.so"))
    assert re.search(r"OSError: cannot load the zkpoly library: .*absent\.so.*//:install", result.stderr)


def test_library_is_found_on_the_loaders_path() -> None:
    folder = Path(os.environ["ZKPOLY_LIBRARY"]).parent
    search_path = os.pathsep.join([str(folder), os.environ.get("LD_LIBRARY_PATH", "")])
    assert run_with(ZKPOLY_LIBRARY="", LD_LIBRARY_PATH=search_path).stdout == "2013265921\n"
