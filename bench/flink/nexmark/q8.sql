WITH registered AS (
    SELECT window_start, window_end, id, name
    FROM TUMBLE(TABLE timed_person, DESCRIPTOR(ts), INTERVAL '10' SECOND)
), selling AS (
    SELECT window_start, window_end, seller
    FROM TUMBLE(TABLE timed_auction, DESCRIPTOR(ts), INTERVAL '10' SECOND)
    GROUP BY window_start, window_end, seller
)
SELECT r.id, r.name, EPOCH_MILLIS(r.window_start) AS window_start
FROM registered AS r JOIN selling AS s
ON s.seller = r.id AND s.window_start = r.window_start AND s.window_end = r.window_end
