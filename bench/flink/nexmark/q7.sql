WITH ranked AS (
    SELECT window_start, window_end, auction, bidder, price, date_time, extra,
        ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY price DESC) AS place
    FROM TUMBLE(TABLE timed_bid, DESCRIPTOR(ts), INTERVAL '10' SECOND)
)
SELECT EPOCH_MILLIS(window_end) AS window_end, auction, bidder, price, date_time, extra
FROM ranked WHERE place = 1
