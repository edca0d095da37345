CREATE TABLE events (
    id          bigint      GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    happened_at timestamptz NOT NULL,
    visitor     uuid        NOT NULL,
    payload     jsonb       NOT NULL
);
