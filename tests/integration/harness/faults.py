"""Asking a test build for faults, and finding the processes to do them to."""

import contextlib
import os
import re
import signal

import psycopg2

from .database import wait_until

INDEX_POINTS = ["spilled", "packed", "crowned"]
WRITER_POINTS = ["reserved", "logged", "written", "sync-requested", *INDEX_POINTS]
LEADER_POINTS = ["inserted", "closed", "indexes", "constraints", "finished", "commit"]


def fault(*entries):
    """The client's environment for "point:action" entries; see walgen/fault.h."""
    return {"PGOPTIONS": "-c bulkfill.fault=" + ",".join(entries)}


def reaches(scenario, point):
    if point == "inserted":
        return scenario.append
    if point in ["sync-requested", *INDEX_POINTS]:
        return not scenario.append
    return point != "logged" or scenario.logged or scenario.append


def await_stopped(server, start=0):
    """The first backend that a "stop" action has paused, since that much log."""
    found = wait_until(
        lambda: re.search(r"\[(\d+)\].*fault \S+:stop", server.log()[start:])
    )
    with open(f"/proc/{found[1]}/stat") as stat:
        wait_until(
            lambda: stat.seek(0) or stat.read().rpartition(")")[2].split()[0] == "T"
        )
    return int(found[1])


def backends(db, prefix="pg_bulkfill"):
    """The leaders' process ids, and the other connections'."""
    rows = db.sql(
        """SELECT pid, backend_xid IS NOT NULL FROM pg_stat_activity
        WHERE application_name ^@ %s AND datname = current_database()""",
        [prefix],
    )
    return [pid for pid, leads in rows if leads], [
        pid for pid, leads in rows if not leads
    ]


def resume_until(db, condition):
    """A "stop" action pauses a backend at each pass, so keep sending them on."""

    def resume():
        for pid in sum(backends(db), []):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)
        return condition()

    wait_until(resume)


def await_quiet(db):
    wait_until(lambda: backends(db) == ([], []))


def await_recovery(db, start):
    """After a backend's crash, since that much log."""

    def answers():
        try:
            return db.value("SELECT true")
        except psycopg2.Error:
            return False

    wait_until(lambda: "ready to accept" in db.server.log()[start:])
    wait_until(answers)
