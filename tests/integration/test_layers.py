"""The check of the sources' order notices each kind of fault."""

import subprocess
import sys

import pytest
from harness import build

pytestmark = pytest.mark.one_version


@pytest.mark.parametrize(
    "includes, fault",
    [
        ({"loader/run/a.c": "input/io/b.h", "input/io/b.c": "base/c.h"}, None),
        ({"walgen/a.c": "helper/core/b.h"}, "may not include"),
        ({"loader/copy/a.c": "loader/direct/b.h"}, "may not include"),
        ({"pagebuild/a.c": "input/io/b.h"}, "may not include"),
        ({"base/a.c": "base/b.h", "base/b.c": "base/a.h"}, "circle"),
        ({"loader/new/a.c": "base/b.h"}, "no place"),
        ({f"base/a{n}.c": "base/b.h" for n in range(23)}, "23 files"),
    ],
)
def test_faults_are_found(tmp_path, includes, fault):
    for name, header in includes.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f'#include "{header}"\n')
    command = [sys.executable, build.TOP / "scripts/check_layers.py", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == (fault is not None) and (fault or "") in result.stderr
