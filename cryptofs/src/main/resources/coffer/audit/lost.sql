-- Lost: an entry that no record deletes is gone from the vault, or its name holds something
-- damaged or another entry's bytes.
SELECT e.path, coalesce(s.verdict, 'gone') AS found, e.size AS expected_size,
       d.name AS written_by, e.time AS written
FROM expected e
LEFT JOIN stored s ON s.entry = e.entry AND NOT s.copy
LEFT JOIN devices d ON d.id = e.device
WHERE CASE
    -- What this device has never seen may still be on its way, and a conflict copy counts.
    WHEN s.entry IS NULL THEN e.seen AND NOT e.dispensable
      AND NOT EXISTS (SELECT 1 FROM stored WHERE entry = e.entry AND verdict = 'current')
    -- A side of a conflict that is whole in a copy is not lost, if the name held the other side.
    WHEN s.verdict IN ('damaged', 'misplaced') THEN
      e.version NOT IN (SELECT version FROM stored WHERE entry = e.entry AND version NOTNULL)
      OR NOT EXISTS (SELECT 1 FROM expected other WHERE other.entry = e.entry AND other.version
        NOT IN (SELECT version FROM stored WHERE entry = e.entry AND version NOTNULL))
    -- With other devices, an unknown version is one whose record is late.
    WHEN s.verdict IN ('unconfirmed', 'pending', 'mixed') THEN (SELECT alone FROM vault)
      AND s.file_id NOT IN (SELECT file_id FROM expected WHERE entry = e.entry)
  END
ORDER BY e.path
