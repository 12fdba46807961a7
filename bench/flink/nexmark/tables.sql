-- What the queries read. ${events} stands for the folder of the events.

CREATE TABLE person (
    id BIGINT, name STRING, email_address STRING, credit_card STRING, city STRING, state STRING,
    date_time BIGINT, extra STRING
) WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '${events}/person');

CREATE TABLE auction (
    id BIGINT, item_name STRING, description STRING, initial_bid BIGINT, reserve BIGINT,
    date_time BIGINT, expires BIGINT, seller BIGINT, category BIGINT, extra STRING
) WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '${events}/auction');

CREATE TABLE bid (
    auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING,
    date_time BIGINT, extra STRING
) WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '${events}/bid');

-- Tables of their own, so that a query without event time pays for no watermarks.
CREATE TABLE timed_person (
    ts AS TO_TIMESTAMP_LTZ(date_time, 3), WATERMARK FOR ts AS ts - INTERVAL '4' SECOND
) LIKE person;

CREATE TABLE timed_auction (
    ts AS TO_TIMESTAMP_LTZ(date_time, 3), WATERMARK FOR ts AS ts - INTERVAL '4' SECOND
) LIKE auction;

CREATE TABLE timed_bid (
    ts AS TO_TIMESTAMP_LTZ(date_time, 3), WATERMARK FOR ts AS ts - INTERVAL '4' SECOND
) LIKE bid;

-- No auction lasts a second. Saying so makes this an interval join, which forgets old bids.
CREATE VIEW valid_bid AS
SELECT a.id AS auction, a.seller, a.category, a.expires, a.ts, b.price
FROM timed_auction AS a JOIN timed_bid AS b ON b.auction = a.id
WHERE b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' SECOND AND b.date_time <= a.expires;

-- All bids of an auction have its time here, so one window holds them, and nothing is retracted.
CREATE VIEW sale AS
SELECT auction, seller, category, expires, MAX(price) AS price
FROM TUMBLE(TABLE valid_bid, DESCRIPTOR(ts), INTERVAL '2' SECOND)
GROUP BY window_start, window_end, auction, seller, category, expires;
