CREATE TABLE orders (
    id        bigint         NOT NULL,
    customer  integer        NOT NULL,
    status    text           NOT NULL,
    total     numeric(12, 2) NOT NULL,
    placed_at timestamptz    NOT NULL,
    reference text           NOT NULL,
    note      text
);
