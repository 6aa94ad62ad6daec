-- Stale: a name holds an older version than its newest record gives, in whole or in part.
SELECT s.path, s.size AS found_size, e.size AS expected_size,
       d.name AS written_by, e.time AS written
FROM stored s
JOIN expected e ON e.entry = s.entry
LEFT JOIN devices d ON d.id = e.device
-- A conflict copy says by its name that it is not the newest.
WHERE NOT s.copy
  AND s.version NOT IN (SELECT version FROM expected WHERE entry = s.entry)
  -- It has a block that this device has seen replaced, or nothing can be late.
  AND (s.verdict = 'stale' OR ((SELECT alone FROM vault) AND s.file_id = e.file_id))
ORDER BY s.path
