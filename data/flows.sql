CREATE TABLE flows (
    started_at       timestamptz NOT NULL,
    source           inet        NOT NULL,
    destination      inet        NOT NULL,
    device           macaddr     NOT NULL,
    source_port      integer     NOT NULL,
    destination_port integer     NOT NULL,
    packets          bigint      NOT NULL,
    bytes            bigint      NOT NULL,
    duration         interval    NOT NULL
);
