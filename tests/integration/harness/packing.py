"""Archives and compressed files, and Parquet, which libduckdb writes."""

import bz2
import ctypes
import functools
import gzip
import io
import lzma
import os
import subprocess
import tarfile
import zipfile

import pytest


def _filter(*command):
    def run(data):
        return subprocess.run(
            command, input=data, capture_output=True, check=True
        ).stdout

    return run


COMPRESSORS = {
    "gzip": gzip.compress,
    "zstd": _filter("zstd", "-c"),
    "xz": lzma.compress,
    "bzip2": bz2.compress,
    "lz4": _filter("lz4", "-c"),
}


def _as_bytes(data):
    return data.encode() if isinstance(data, str) else data


def zip_of(files, compression=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def tar_of(files, *entries):
    """Further entries, such as links, are TarInfos."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(_as_bytes(data))
            archive.addfile(entry, io.BytesIO(_as_bytes(data)))
        for entry in entries:
            archive.addfile(entry)
    return out.getvalue()


ARCHIVERS = {
    "zip": zip_of,
    "tar": tar_of,
    "tar.gz": lambda files: gzip.compress(tar_of(files)),
    "tar.xz": lambda files: lzma.compress(tar_of(files)),
}


@functools.cache
def _duckdb():
    try:
        library = ctypes.CDLL(os.environ.get("PG_BULKFILL_LIBDUCKDB") or "libduckdb.so")
    except OSError:
        pytest.skip("libduckdb is not installed")
    library.duckdb_result_error.restype = ctypes.c_char_p
    database, connection = ctypes.c_void_p(), ctypes.c_void_p()
    assert library.duckdb_open(None, ctypes.byref(database)) == 0
    assert library.duckdb_connect(database, ctypes.byref(connection)) == 0
    return library, connection


def parquet_of(db, query, options="", name="input.parquet"):
    """A new file with the rows of a query in DuckDB's SQL."""
    library, connection = _duckdb()
    path = db.file("", name)
    result = (ctypes.c_uint64 * 6)()
    sql = f"COPY ({query}) TO '{path}' (FORMAT parquet{options})"
    status = library.duckdb_query(connection, sql.encode(), result)
    assert status == 0, library.duckdb_result_error(result)
    library.duckdb_destroy_result(result)
    return path
