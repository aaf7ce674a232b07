SELECT c.TABLE_SCHEMA, c.TABLE_NAME, c.COLUMN_NAME, c.DATA_TYPE
FROM [INFORMATION_SCHEMA].COLUMNS AS c
WHERE lower(c.TABLE_NAME) IN (N'elementary_test_results', N'dbt_run_results', N'test_result_rows', N'dbt_source_freshness_results', N'dbt_invocations', N'dbt_models', N'dbt_tests', N'dbt_sources', N'dbt_seeds', N'dbt_snapshots', N'dbt_exposures', N'dbt_columns', N'dbt_groups', N'metadata') ORDER BY c.ORDINAL_POSITION

SELECT c.TABLE_SCHEMA, c.TABLE_NAME, c.COLUMN_NAME, c.DATA_TYPE
FROM [INFORMATION_SCHEMA].COLUMNS AS c
WHERE lower(c.TABLE_SCHEMA) = lower(N'') ORDER BY c.ORDINAL_POSITION

SELECT @@SERVERNAME AS server, name, create_date, group_database_id FROM sys.databases WHERE name = DB_NAME()

SELECT name FROM sys.databases

SELECT *
FROM shop.[INFORMATION_SCHEMA].COLUMNS AS c
WHERE lower(c.TABLE_SCHEMA) = lower(?) AND lower(c.TABLE_NAME) = lower(?)

SELECT COUNT_BIG(*) AS all_rows, COUNT_BIG(CASE WHEN ([id] IS NULL) THEN 1 END) AS failing_1, COUNT_BIG(CASE WHEN (([country] NOT IN (?))) THEN 1 END) AS failing_2, COUNT_BIG(CASE WHEN (([Odd "n:a%me]]] NOT IN (?))) THEN 1 END) AS failing_3, COUNT_BIG(CASE WHEN (([paid] NOT IN (?))) THEN 1 END) AS failing_4, COUNT_BIG(CASE WHEN ([id] IN (?)) THEN 1 END) AS failing_5, COUNT_BIG(CASE WHEN ([total] < ?) THEN 1 END) AS failing_6, COUNT_BIG(CASE WHEN ([day] > ?) THEN 1 END) AS failing_7, COUNT_BIG(CASE WHEN ([seen] > ?) THEN 1 END) AS failing_8, COUNT_BIG(CASE WHEN ([total] < ? OR [total] > ?) THEN 1 END) AS failing_9, COUNT_BIG(CASE WHEN ([total] < ? OR [total] > ?) THEN 1 END) AS failing_10, COUNT_BIG(CASE WHEN ([total] < ? OR [total] > ?) THEN 1 END) AS failing_11, COUNT_BIG(CASE WHEN ([id] IS NULL) THEN 1 END) AS failing_12
FROM [shop].[gold].[orders]

SELECT TOP 16 CASE WHEN ([id] IS NULL) THEN 1 END AS dqreport_1, CASE WHEN (([country] NOT IN (?))) THEN 1 END AS dqreport_2, CASE WHEN (([Odd "n:a%me]]] NOT IN (?))) THEN 1 END AS dqreport_3, CASE WHEN (([paid] NOT IN (?))) THEN 1 END AS dqreport_4, CASE WHEN ([id] IN (?)) THEN 1 END AS dqreport_5, CASE WHEN ([total] < ?) THEN 1 END AS dqreport_6, CASE WHEN ([day] > ?) THEN 1 END AS dqreport_7, CASE WHEN ([seen] > ?) THEN 1 END AS dqreport_8, CASE WHEN ([total] < ? OR [total] > ?) THEN 1 END AS dqreport_9, CASE WHEN ([id] IS NULL) THEN 1 END AS dqreport_10, [id] AS dqreport_c1, [line] AS dqreport_c2, [country] AS dqreport_c3, [total] AS dqreport_c4, [paid] AS dqreport_c5, [day] AS dqreport_c6, [seen] AS dqreport_c7, [Odd "n:a%me]]] AS dqreport_c8
FROM [shop].[gold].[orders]
WHERE [id] IS NULL OR ([country] NOT IN (?)) OR ([Odd "n:a%me]]] NOT IN (?)) OR ([paid] NOT IN (?)) OR [id] IN (?) OR [total] < ? OR [day] > ? OR [seen] > ? OR [total] < ? OR [total] > ? OR [id] IS NULL

SELECT *
FROM [INFORMATION_SCHEMA].COLUMNS AS c
WHERE lower(c.TABLE_SCHEMA) = lower(?) AND lower(c.TABLE_NAME) = lower(?)

SELECT COUNT_BIG(*) AS all_rows, COUNT_BIG(CASE WHEN ([line] IS NULL) THEN 1 END) AS failing_1
FROM [shop].[gold].[orders]

SELECT TOP 11 [id] AS dqreport_c1, COUNT_BIG(*) AS dqreport_rows, sum(COUNT_BIG(*)) OVER (ORDER BY [id] ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS dqreport_total
FROM [shop].[gold].[orders]
WHERE [id] IS NOT NULL GROUP BY [id]
HAVING COUNT_BIG(*) > 1

SELECT TOP 11 [id] AS dqreport_c1, [line] AS dqreport_c2, COUNT_BIG(*) AS dqreport_rows, sum(COUNT_BIG(*)) OVER (ORDER BY [id], [line] ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS dqreport_total
FROM [shop].[gold].[orders]
WHERE [id] IS NOT NULL AND [line] IS NOT NULL GROUP BY [id], [line]
HAVING COUNT_BIG(*) > 1
