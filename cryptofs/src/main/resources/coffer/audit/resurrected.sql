-- Resurrected: a name that was deleted, or never written, holds something.
SELECT s.path, s.size AS found_size, c.device_name AS deleted_by, c.time AS deleted
FROM stored s
LEFT JOIN changes c ON c.action = 'delete'
  AND c.entry = s.entry AND c.number = (SELECT max(number) FROM changes WHERE entry = s.entry)
WHERE NOT s.copy
  AND s.version IS NOT NULL
  AND NOT EXISTS (SELECT 1 FROM expected WHERE entry = s.entry)
  -- This device has seen it go, or nothing can be late.
  AND (s.verdict = 'stale' OR (SELECT alone FROM vault))
ORDER BY s.path
