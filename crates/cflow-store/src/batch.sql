-- The next records from ?1 on, as one row. It ends at the first long record, which bounds its size.
SELECT
    max(seq),
    count(*),
    sum(typeof(at) = 'integer' AND typeof(stream) = 'text' AND typeof(kind) = 'text' AND typeof(line) = 'text'),
    group_concat(seq, ?2),
    group_concat(at, ?2),
    group_concat(stream, ?2),
    group_concat(kind, ?2),
    group_concat(line, ?2)
FROM records
WHERE seq BETWEEN ?1 AND coalesce(
    (SELECT seq FROM records WHERE seq >= ?1 AND (seq >= ?1 + 500 OR octet_length(line) > 4096) ORDER BY seq LIMIT 1),
    (SELECT max(seq) FROM records)
)
