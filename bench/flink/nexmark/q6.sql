WITH ranked AS (
    SELECT seller, price,
        ROW_NUMBER() OVER (PARTITION BY seller ORDER BY expires DESC, auction DESC) AS place
    FROM sale
)
SELECT seller, AVG(CAST(price AS DOUBLE)) AS average FROM ranked WHERE place <= 10 GROUP BY seller
