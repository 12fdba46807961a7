SELECT category, AVG(CAST(price AS DOUBLE)) AS average FROM sale GROUP BY category
