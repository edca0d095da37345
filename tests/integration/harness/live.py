"""Loads that are held open, and the sessions beside them."""

import concurrent.futures

from .database import PATIENCE_SECONDS, wait_until

# A load's writers queue among themselves to extend a table, if only briefly.
WAITING = "SELECT count(*) FROM pg_locks WHERE NOT granted AND locktype <> 'extend'"

# COPY shows what other sessions should feel.
METHODS = ["copy", "direct"]


def lines(numbers, suffix=""):
    return "".join(f"{n}{suffix}\n" for n in numbers)


def impatient(db):
    """A session's cursor whose statements fail rather than wait for a lock."""
    return db.connect(options="-c lock_timeout=2s").cursor()


def in_background(cursor, statement):
    """Returns the statement's Future."""
    pool = concurrent.futures.ThreadPoolExecutor(1)
    future = pool.submit(cursor.execute, statement)
    pool.shutdown(wait=False)
    return future


def await_waiters(db, count=1):
    wait_until(lambda: db.value(WAITING) >= count)


class OpenLoad:
    """A load of piped CSV, which has taken most of `head` and waits for more."""

    def __init__(self, db, head, *args, **options):
        self.client = db.spawn("-v", "-Fcsv", "-j2", *args, **options)
        self.send(head)
        begun = """SELECT 1 FROM pg_stat_progress_copy
            WHERE datname = current_database() AND tuples_processed > 0"""

        def has_begun():
            assert self.client.poll() is None, self.client.stderr.read()
            return db.sql(begun)

        wait_until(has_begun)

    def send(self, text):
        self.client.stdin.write(text.encode())
        self.client.stdin.flush()

    def end(self, rest=""):
        """Returns the exit status and standard error."""
        _, err = self.client.communicate(rest.encode(), timeout=PATIENCE_SECONDS)
        return self.client.returncode, err.decode()

    def commit(self, rest=""):
        status, err = self.end(rest)
        assert status == 0, err
        return err
