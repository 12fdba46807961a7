WITH counted AS (
    SELECT window_start, window_end, auction, COUNT(*) AS bids
    FROM HOP(TABLE timed_bid, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND)
    GROUP BY window_start, window_end, auction
), ranked AS (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY bids DESC) AS place
    FROM counted
)
SELECT EPOCH_MILLIS(window_end) AS window_end, auction, bids FROM ranked WHERE place = 1
