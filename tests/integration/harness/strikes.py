"""The faults that the random tests strike with, and their loop of checkpoints."""

import os
import signal
import time

import psycopg2

from .faults import await_recovery, backends

FAULTS = ["kill client", "interrupt", "terminate", "kill backend", "stop", "power"]


def checkpoint_until(server, done, pause=0.03):
    while not done.wait(pause):
        try:
            server.sql("CHECKPOINT")
        except (psycopg2.Error, OSError, IndexError):
            pass  # the server is down


def strike(db, power, client, name, rng):
    """Returns whether the server went through crash recovery."""
    victims = sum(backends(db), [])
    start = len(db.server.log())
    if name in ("kill client", "interrupt"):
        client.send_signal(signal.SIGKILL if name == "kill client" else signal.SIGINT)
    elif name == "terminate" and victims:
        db.sql("SELECT pg_terminate_backend(%s)", [rng.choice(victims)])
    elif name == "kill backend" and victims:
        victim = rng.choice(victims)
        try:
            os.kill(victim, signal.SIGKILL)
        except ProcessLookupError:
            return False
        while os.path.exists(f"/proc/{victim}"):
            time.sleep(0.01)
        time.sleep(0.2)
        if "terminated by signal 9" in db.server.log()[start:]:
            await_recovery(db, start)
            return True
    elif name == "stop":
        db.server.restart(mode="immediate")
    elif name == "power":
        power.cut_power()
    return name in ("stop", "power")
