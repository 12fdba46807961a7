SELECT p.name, p.city, p.state, a.id
FROM person AS p JOIN auction AS a ON a.seller = p.id
WHERE p.state IN ('or', 'id', 'ca') AND a.category = 10
