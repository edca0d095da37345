"""The commands of docs/recipes.md do what that page says."""

import gzip
import json
import re
import subprocess

import pytest
from harness import build
from harness.jobs import folder_of

pytestmark = pytest.mark.one_version

FILES = {
    "export/products.csv": "sku,price\nA,1\nB,2\nC,3\n",
    "export/sales.csv.gz": gzip.compress(b"1,A,2024-01-01\n"),
    "prices.csv": "sku,price\nB,5\nD,4\n",
    "today.csv": "id,sku,sold\n1,A,2024-01-02\n2,D,2024-01-02\n3,Z,2024-01-02\n",
    "catalog.csv": "sku,price\nA,1\nB,6\nD,4\n",
    "nightly.csv.gz": gzip.compress(b"7,A,2024-01-03\n8,B,soon\n9,B,2024-01-03\n"),
}

# The products and the sales after each section.
STATES = [
    ("", ""),
    ("A1 B2 C3", "1A"),
    ("A1 B5 C3 D4", "1A 2D"),
    ("A1 B6 D4", "1A 2D"),
    ("A1 B6 D4", "7A 9B"),
]
STATE = """SELECT
    (SELECT coalesce(string_agg(sku || price, ' ' ORDER BY sku), '') FROM products),
    (SELECT coalesce(string_agg(id || sku, ' ' ORDER BY id), '') FROM sales)"""


def test_the_recipes(any_db):
    db = any_db
    folder = folder_of(db, FILES)
    env = db.environment()
    env["PATH"] = f"{build.client().parent}:{db.server.dir}/bin:{env['PATH']}"
    sections = (build.TOP / "docs/recipes.md").read_text().split("\n## ")
    said = ""
    for section, state in zip(sections, STATES, strict=True):
        script = "\n".join(re.findall(r"^    (.*)", section, re.MULTILINE))
        result = subprocess.run(
            ["sh", "-ec", script], cwd=folder, env=env, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        assert db.sql(STATE) == [state]
        said += result.stderr

    assert re.search("would merge .* 1 deleted", said)
    assert '1  column "sold": invalid input' in said
    assert (folder / "orphans.csv").read_text() == "id,sku,sold\n3,Z,2024-01-02\n"
    assert (folder / "bad.csv").read_text() == "8,B,soon\n"
    assert json.loads((folder / "result.json").read_text())["rejected"] == 1
