CREATE TABLE trips (
    id              bigint    NOT NULL,
    started_at      timestamp NOT NULL,
    ended_at        timestamp NOT NULL,
    start_latitude  double precision,
    start_longitude double precision,
    end_latitude    double precision,
    end_longitude   double precision,
    miles           real,
    fare            numeric(8, 2),
    payment         text
);
