"""The checks that other tests rely on can fail."""

import pytest

pytestmark = pytest.mark.one_version


def test_intact_notices_a_row_missing_from_an_index(new_server):
    db = new_server(extension=False).create_database()
    db.sql("CREATE TABLE t (a int PRIMARY KEY, b text); INSERT INTO t VALUES (1)")
    db.assert_intact()
    ready = "UPDATE pg_index SET indisready = %s WHERE indrelid = 't'::regclass"
    db.sql(ready, [False])
    db.sql("INSERT INTO t VALUES (2)")
    db.sql(ready, [True])
    with pytest.raises(Exception, match="lacks matching index tuple"):
        db.assert_intact()


def test_an_immediate_stop_is_a_crash_and_a_standby_follows(new_server):
    primary = new_server(extension=False)
    db = primary.create_database()
    standby = primary.standby()
    db.sql("CREATE TABLE t AS SELECT 1; CREATE UNLOGGED TABLE u AS SELECT 1")
    standby.catch_up(primary)
    assert db.on(standby).rows() == ["(1)"]
    primary.restart(mode="immediate")
    assert (db.rows("t"), db.rows("u")) == (["(1)"], [])
