-- The tables around data/lineitem.sql, related as those of TPC-H are.
CREATE TABLE region (
    id      integer  NOT NULL,
    name    char(25) NOT NULL,
    comment text
);
CREATE TABLE nation (
    id      integer  NOT NULL,
    name    char(25) NOT NULL,
    region  integer  NOT NULL,
    comment text
);
CREATE TABLE supplier (
    id      integer        NOT NULL,
    name    char(25)       NOT NULL,
    nation  integer        NOT NULL,
    balance numeric(15, 2) NOT NULL,
    comment text
);
CREATE TABLE part (
    id    integer        NOT NULL,
    name  varchar(55)    NOT NULL,
    brand char(10)       NOT NULL,
    size  integer        NOT NULL,
    price numeric(15, 2) NOT NULL
);
CREATE TABLE partsupp (
    part      integer        NOT NULL,
    supplier  integer        NOT NULL,
    available integer        NOT NULL,
    cost      numeric(15, 2) NOT NULL,
    comment   text
);
CREATE TABLE customer (
    id      integer        NOT NULL,
    name    varchar(25)    NOT NULL,
    nation  integer        NOT NULL,
    balance numeric(15, 2) NOT NULL,
    comment text
);
CREATE TABLE orders (
    id       bigint         NOT NULL,
    customer integer        NOT NULL,
    status   char(1)        NOT NULL,
    total    numeric(15, 2) NOT NULL,
    placed   date           NOT NULL,
    comment  text
);

ALTER TABLE region ADD PRIMARY KEY (id);
ALTER TABLE nation ADD PRIMARY KEY (id), ADD FOREIGN KEY (region) REFERENCES region;
ALTER TABLE supplier ADD PRIMARY KEY (id), ADD FOREIGN KEY (nation) REFERENCES nation;
ALTER TABLE part ADD PRIMARY KEY (id);
ALTER TABLE partsupp ADD PRIMARY KEY (part, supplier),
    ADD FOREIGN KEY (part) REFERENCES part, ADD FOREIGN KEY (supplier) REFERENCES supplier;
ALTER TABLE customer ADD PRIMARY KEY (id), ADD FOREIGN KEY (nation) REFERENCES nation;
ALTER TABLE orders ADD PRIMARY KEY (id), ADD FOREIGN KEY (customer) REFERENCES customer;
ALTER TABLE lineitem ADD PRIMARY KEY (l_orderkey, l_linenumber),
    ADD FOREIGN KEY (l_orderkey) REFERENCES orders,
    ADD FOREIGN KEY (l_partkey) REFERENCES part,
    ADD FOREIGN KEY (l_suppkey) REFERENCES supplier;
