-- harbor-0.25, times as Elementary stores them

SELECT (SELECT COUNT_BIG(*) AS anon_1
FROM [analytics_elementary].[dbt_groups]) AS c0, (SELECT COUNT_BIG(*) AS anon_2
FROM [analytics_elementary].[dbt_models]) AS c1, (SELECT COUNT_BIG(*) AS anon_3
FROM [analytics_elementary].[dbt_seeds]) AS c2, (SELECT COUNT_BIG(*) AS anon_4
FROM [analytics_elementary].[dbt_snapshots]) AS c3, (SELECT COUNT_BIG(*) AS anon_5
FROM [analytics_elementary].[dbt_sources]) AS c4, (SELECT COUNT_BIG(*) AS anon_6
FROM [analytics_elementary].[dbt_exposures]) AS c5, (SELECT COUNT_BIG(*) AS anon_7
FROM [analytics_elementary].[dbt_tests]) AS c6, (SELECT COUNT_BIG(*) AS anon_8
FROM [analytics_elementary].[dbt_columns]) AS c7, (SELECT COUNT_BIG(*) AS anon_9
FROM (SELECT TOP 1 1 AS c0
FROM [analytics_elementary].[elementary_test_results]) AS first_0) AS c8, (SELECT COUNT_BIG(*) AS anon_10
FROM (SELECT TOP 1 1 AS c0
FROM [analytics_elementary].[test_result_rows]) AS first_1) AS c9, (SELECT COUNT_BIG(*) AS anon_11
FROM (SELECT TOP 1 1 AS c0
FROM [analytics_elementary].[dbt_run_results]) AS first_2) AS c10, (SELECT COUNT_BIG(*) AS anon_12
FROM (SELECT TOP 1 1 AS c0
FROM [analytics_elementary].[dbt_source_freshness_results]) AS first_3) AS c11, (SELECT COUNT_BIG(*) AS anon_13
FROM (SELECT TOP 1 1 AS c0
FROM [analytics_elementary].[dbt_invocations]) AS first_4) AS c12, (SELECT max([generated_at]) AS max_1
FROM [analytics_elementary].[dbt_groups]) AS c13, (SELECT max([generated_at]) AS max_2
FROM [analytics_elementary].[dbt_models]) AS c14, (SELECT max([generated_at]) AS max_3
FROM [analytics_elementary].[dbt_seeds]) AS c15, (SELECT max([generated_at]) AS max_4
FROM [analytics_elementary].[dbt_snapshots]) AS c16, (SELECT max([generated_at]) AS max_5
FROM [analytics_elementary].[dbt_sources]) AS c17, (SELECT max([generated_at]) AS max_6
FROM [analytics_elementary].[dbt_exposures]) AS c18, (SELECT max([generated_at]) AS max_7
FROM [analytics_elementary].[dbt_tests]) AS c19, (SELECT max([generated_at]) AS max_8
FROM [analytics_elementary].[dbt_columns]) AS c20, (SELECT max([generated_at]) AS max_9
FROM [analytics_elementary].[dbt_invocations]) AS c21

SELECT [elementary_test_results_id] AS c0, [result_row] AS c1, [row_index] AS c2, [test_type] AS c3
FROM [analytics_elementary].[test_result_rows]
WHERE ([detected_at] >= '2026-12-29' OR [detected_at] IS NULL) AND [elementary_test_results_id] IN (SELECT [id]
FROM [analytics_elementary].[elementary_test_results]
WHERE ([detected_at] >= '2026-12-29' OR [detected_at] IS NULL) AND ([invocation_id] IS NULL OR [invocation_id] IN (?) OR [invocation_id] IN (?) AND [test_unique_id] IN (?)) AND ([test_type] IS NULL OR [test_type] != 'schema_change'))

SELECT [generated_at] AS c0, [name] AS c1, [owner_name] AS c2, [owner_email] AS c3, '' AS c4, '' AS c5, '' AS c6, '' AS c7, '' AS c8, '' AS c9, '' AS c10, '' AS c11, '' AS c12, '' AS c13, '' AS c14, '' AS c15, '' AS c16, '' AS c17, '' AS c18, '' AS c19, '' AS c20, 0 AS c21
FROM [analytics_elementary].[dbt_groups] UNION ALL SELECT [generated_at] AS c0, [unique_id] AS c1, [name] AS c2, [description] AS c3, [original_path] AS c4, [tags] AS c5, [meta] AS c6, [depends_on_nodes] AS c7, [database_name] AS c8, [schema_name] AS c9, [alias] AS c10, [materialization] AS c11, [owner] AS c12, [group_name] AS c13, [incremental_strategy] AS c14, '' AS c15, '' AS c16, '' AS c17, '' AS c18, '' AS c19, '' AS c20, 1 AS c21
FROM [analytics_elementary].[dbt_models] UNION ALL SELECT [generated_at] AS c0, [unique_id] AS c1, [name] AS c2, [description] AS c3, [original_path] AS c4, [tags] AS c5, [meta] AS c6, [database_name] AS c7, [schema_name] AS c8, [alias] AS c9, [owner] AS c10, [group_name] AS c11, '' AS c12, '' AS c13, '' AS c14, '' AS c15, '' AS c16, '' AS c17, '' AS c18, '' AS c19, '' AS c20, 2 AS c21
FROM [analytics_elementary].[dbt_seeds] UNION ALL SELECT [generated_at] AS c0, [unique_id] AS c1, [name] AS c2, [description] AS c3, [original_path] AS c4, [tags] AS c5, [meta] AS c6, [depends_on_nodes] AS c7, [database_name] AS c8, [schema_name] AS c9, [alias] AS c10, [materialization] AS c11, [owner] AS c12, [group_name] AS c13, [incremental_strategy] AS c14, '' AS c15, '' AS c16, '' AS c17, '' AS c18, '' AS c19, '' AS c20, 3 AS c21
FROM [analytics_elementary].[dbt_snapshots] UNION ALL SELECT [generated_at] AS c0, [unique_id] AS c1, [name] AS c2, [description] AS c3, [original_path] AS c4, [tags] AS c5, [meta] AS c6, [database_name] AS c7, [schema_name] AS c8, [identifier] AS c9, [owner] AS c10, [source_name] AS c11, [source_description] AS c12, [freshness_warn_after] AS c13, [freshness_error_after] AS c14, [loaded_at_field] AS c15, '' AS c16, '' AS c17, '' AS c18, '' AS c19, '' AS c20, 4 AS c21
FROM [analytics_elementary].[dbt_sources] UNION ALL SELECT [generated_at] AS c0, [unique_id] AS c1, [name] AS c2, [description] AS c3, [original_path] AS c4, [tags] AS c5, [meta] AS c6, [depends_on_nodes] AS c7, [label] AS c8, [type] AS c9, [url] AS c10, [owner_name] AS c11, [owner_email] AS c12, '' AS c13, '' AS c14, '' AS c15, '' AS c16, '' AS c17, '' AS c18, '' AS c19, '' AS c20, 5 AS c21
FROM [analytics_elementary].[dbt_exposures] UNION ALL SELECT [generated_at] AS c0, [unique_id] AS c1, [name] AS c2, [description] AS c3, [original_path] AS c4, [tags] AS c5, [meta] AS c6, [depends_on_nodes] AS c7, [short_name] AS c8, [test_original_name] AS c9, [test_namespace] AS c10, [test_column_name] AS c11, [parent_model_unique_id] AS c12, [severity] AS c13, [warn_if] AS c14, [error_if] AS c15, [test_params] AS c16, [quality_dimension] AS c17, [model_tags] AS c18, [model_owners] AS c19, [group_name] AS c20, 6 AS c21
FROM [analytics_elementary].[dbt_tests] UNION ALL SELECT [generated_at] AS c0, [parent_unique_id] AS c1, [name] AS c2, [data_type] AS c3, [description] AS c4, [tags] AS c5, [meta] AS c6, '' AS c7, '' AS c8, '' AS c9, '' AS c10, '' AS c11, '' AS c12, '' AS c13, '' AS c14, '' AS c15, '' AS c16, '' AS c17, '' AS c18, '' AS c19, '' AS c20, 7 AS c21
FROM [analytics_elementary].[dbt_columns]

SELECT [id] AS c0, [test_unique_id] AS c1, [detected_at] AS c2, [status] AS c3, [test_type] AS c4, [test_sub_type] AS c5, [column_name] AS c6, [tags] AS c7, [test_results_description] AS c8, [test_params] AS c9, [failed_row_count] AS c10, [result_rows] AS c11, [model_unique_id] AS c12, [test_name] AS c13, [test_short_name] AS c14, [severity] AS c15, [owners] AS c16, CASE WHEN ([test_type] IN ('anomaly_detection', 'schema_change')) THEN NULL ELSE [test_results_query] END AS c17, coalesce([invocation_id], [test_execution_id]) AS c18
FROM [analytics_elementary].[elementary_test_results]
WHERE ([detected_at] >= '2026-12-29' OR [detected_at] IS NULL) AND ([invocation_id] IS NULL OR [invocation_id] IN (?) OR [invocation_id] IN (?) AND [test_unique_id] IN (?))

SELECT [invocation_id] AS c0, [run_started_at] AS c1, [run_completed_at] AS c2, [generated_at] AS c3, [command] AS c4, [selected] AS c5, [yaml_selector] AS c6, [target_name] AS c7, [project_name] AS c8, [job_name] AS c9, [job_id] AS c10, [job_url] AS c11, [job_run_url] AS c12, [git_sha] AS c13, [dbt_version] AS c14, [full_refresh] AS c15, [pull_request_id] AS c16, [cause_category] AS c17
FROM [analytics_elementary].[dbt_invocations]

SELECT [test_unique_id] AS c0, coalesce([invocation_id], [test_execution_id]) AS c1, [status] AS c2, [detected_at] AS c3, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [failures] END AS c4, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [tags] END AS c5, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [test_results_description] END AS c6
FROM [analytics_elementary].[elementary_test_results]
WHERE [detected_at] >= '2026-11-29' AND [detected_at] < '2026-12-07' OR [detected_at] IS NULL

SELECT [test_unique_id] AS c0, coalesce([invocation_id], [test_execution_id]) AS c1, [status] AS c2, [detected_at] AS c3, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [failures] END AS c4, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [tags] END AS c5, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [test_results_description] END AS c6
FROM [analytics_elementary].[elementary_test_results]
WHERE [detected_at] >= '2026-12-22' AND [detected_at] < '2027-01-04' OR [detected_at] IS NULL

SELECT [unique_id] AS c0, [execute_completed_at] AS c1, [execution_time] AS c2, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [rows_affected] END AS c3, CASE WHEN ([status] != 'pass') THEN LEN([compiled_code]) END AS c4, coalesce([invocation_id], [model_execution_id]) AS c5, [status] AS c6, [generated_at] AS c7, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [failures] END AS c8, [thread_id] AS c9, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [full_refresh] END AS c10, CASE WHEN ([status] IN ('pass', 'success', 'no-op')) THEN NULL ELSE [message] END AS c11
FROM [analytics_elementary].[dbt_run_results]
WHERE [generated_at] >= '2026-11-29' AND [generated_at] < '2026-12-07' OR [generated_at] IS NULL OR [generated_at] < '1' OR [generated_at] >= '3'

SELECT [unique_id] AS c0, [execute_completed_at] AS c1, [execution_time] AS c2, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [rows_affected] END AS c3, CASE WHEN ([status] != 'pass') THEN LEN([compiled_code]) END AS c4, coalesce([invocation_id], [model_execution_id]) AS c5, [status] AS c6, [generated_at] AS c7, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [failures] END AS c8, [thread_id] AS c9, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [full_refresh] END AS c10, CASE WHEN ([status] IN ('pass', 'success', 'no-op')) THEN NULL ELSE [message] END AS c11
FROM [analytics_elementary].[dbt_run_results]
WHERE [generated_at] >= '2026-12-22' AND [generated_at] < '2027-01-04' OR [generated_at] IS NULL OR [generated_at] < '1' OR [generated_at] >= '3'

SELECT [unique_id] AS c0, [execute_completed_at] AS c1, [max_loaded_at_time_ago_in_s] AS c2, coalesce([invocation_id], [source_freshness_execution_id]) AS c3, [status] AS c4, [generated_at] AS c5, [error] AS c6
FROM [analytics_elementary].[dbt_source_freshness_results]
WHERE [generated_at] >= '2026-11-29' AND [generated_at] < '2026-12-07' OR [generated_at] IS NULL OR [generated_at] < '1' OR [generated_at] >= '3'

SELECT [unique_id] AS c0, [execute_completed_at] AS c1, [max_loaded_at_time_ago_in_s] AS c2, coalesce([invocation_id], [source_freshness_execution_id]) AS c3, [status] AS c4, [generated_at] AS c5, [error] AS c6
FROM [analytics_elementary].[dbt_source_freshness_results]
WHERE [generated_at] >= '2026-12-22' AND [generated_at] < '2027-01-04' OR [generated_at] IS NULL OR [generated_at] < '1' OR [generated_at] >= '3'

SELECT [unique_id] AS c0, [generated_at] AS c1, [compiled_code] AS c2, coalesce([invocation_id], [model_execution_id]) AS c3
FROM [analytics_elementary].[dbt_run_results]
WHERE ([generated_at] >= '2026-12-25' OR [generated_at] IS NULL OR [generated_at] < '1' OR [generated_at] >= '3') AND ([invocation_id] IS NULL OR [invocation_id] IN (?) AND [unique_id] IN (?)) OR ([generated_at] >= '2026-12-25' OR [generated_at] IS NULL OR [generated_at] < '1' OR [generated_at] >= '3') AND ([invocation_id] IS NULL OR [invocation_id] IN (?) AND [unique_id] IN (?)) AND ([resource_type] IS NULL OR [resource_type] != 'test')

SELECT [unique_id] AS c0, [generated_at] AS c1, [max_loaded_at] AS c2, [warn_after] AS c3, [error_after] AS c4, coalesce([invocation_id], [source_freshness_execution_id]) AS c5
FROM [analytics_elementary].[dbt_source_freshness_results]
WHERE ([generated_at] >= '2026-12-30' OR [generated_at] IS NULL OR [generated_at] < '1' OR [generated_at] >= '3') AND ([invocation_id] IS NULL OR [invocation_id] IN (?))

SELECT [unique_id] AS c0, coalesce([invocation_id], [model_execution_id]) AS c1, CASE WHEN ([compiled_code] LIKE '%(select * from % where %') THEN [compiled_code] END AS c2
FROM [analytics_elementary].[dbt_run_results]
WHERE ([generated_at] >= '2026-12-29' OR [generated_at] IS NULL OR [generated_at] < '1' OR [generated_at] >= '3') AND ([invocation_id] IS NULL OR [invocation_id] IN (?) OR [invocation_id] IN (?) AND [unique_id] IN (?)) AND [compiled_code] LIKE '%(select * from % where %' OR ([generated_at] >= '2026-12-22' OR [generated_at] IS NULL OR [generated_at] < '1' OR [generated_at] >= '3') AND [unique_id] IN (?) AND [compiled_code] IS NOT NULL

SELECT [unique_id] AS c0, max([execute_completed_at]) AS c1
FROM [analytics_elementary].[dbt_run_results]
WHERE [unique_id] IN (?) AND [status] IN ('pass', 'success') AND [execute_completed_at] < '2026-12-23T00:00:00' AND [invocation_id] IN (SELECT [invocation_id]
FROM [analytics_elementary].[dbt_invocations]
WHERE [target_name] IN (?)) GROUP BY [unique_id]

SELECT c.TABLE_SCHEMA, c.TABLE_NAME, c.COLUMN_NAME, c.DATA_TYPE
FROM [INFORMATION_SCHEMA].COLUMNS AS c
WHERE lower(c.TABLE_SCHEMA) = lower(?) ORDER BY c.ORDINAL_POSITION

-- harbor-0.16, times as datetime2

SELECT (SELECT COUNT_BIG(*) AS anon_1
FROM [analytics_elementary].[dbt_models]) AS c0, (SELECT COUNT_BIG(*) AS anon_2
FROM [analytics_elementary].[dbt_seeds]) AS c1, (SELECT COUNT_BIG(*) AS anon_3
FROM [analytics_elementary].[dbt_snapshots]) AS c2, (SELECT COUNT_BIG(*) AS anon_4
FROM [analytics_elementary].[dbt_sources]) AS c3, (SELECT COUNT_BIG(*) AS anon_5
FROM [analytics_elementary].[dbt_exposures]) AS c4, (SELECT COUNT_BIG(*) AS anon_6
FROM [analytics_elementary].[dbt_tests]) AS c5, (SELECT COUNT_BIG(*) AS anon_7
FROM [analytics_elementary].[dbt_columns]) AS c6, (SELECT COUNT_BIG(*) AS anon_8
FROM (SELECT TOP 1 1 AS c0
FROM [analytics_elementary].[elementary_test_results]) AS first_0) AS c7, (SELECT COUNT_BIG(*) AS anon_9
FROM (SELECT TOP 1 1 AS c0
FROM [analytics_elementary].[test_result_rows]) AS first_1) AS c8, (SELECT COUNT_BIG(*) AS anon_10
FROM (SELECT TOP 1 1 AS c0
FROM [analytics_elementary].[dbt_run_results]) AS first_2) AS c9, (SELECT COUNT_BIG(*) AS anon_11
FROM (SELECT TOP 1 1 AS c0
FROM [analytics_elementary].[dbt_source_freshness_results]) AS first_3) AS c10, (SELECT COUNT_BIG(*) AS anon_12
FROM (SELECT TOP 1 1 AS c0
FROM [analytics_elementary].[dbt_invocations]) AS first_4) AS c11, (SELECT max([generated_at]) AS max_1
FROM [analytics_elementary].[dbt_models]) AS c12, (SELECT max([generated_at]) AS max_2
FROM [analytics_elementary].[dbt_seeds]) AS c13, (SELECT max([generated_at]) AS max_3
FROM [analytics_elementary].[dbt_snapshots]) AS c14, (SELECT max([generated_at]) AS max_4
FROM [analytics_elementary].[dbt_sources]) AS c15, (SELECT max([generated_at]) AS max_5
FROM [analytics_elementary].[dbt_exposures]) AS c16, (SELECT max([generated_at]) AS max_6
FROM [analytics_elementary].[dbt_tests]) AS c17, (SELECT max([generated_at]) AS max_7
FROM [analytics_elementary].[dbt_columns]) AS c18, (SELECT max([generated_at]) AS max_8
FROM [analytics_elementary].[dbt_invocations]) AS c19

SELECT [elementary_test_results_id] AS c0, [result_row] AS c1, 0 AS c2, 0 AS c3
FROM [analytics_elementary].[test_result_rows]
WHERE ([detected_at] >= '2026-12-29' OR [detected_at] IS NULL) AND [elementary_test_results_id] IN (SELECT [id]
FROM [analytics_elementary].[elementary_test_results]
WHERE ([detected_at] >= '2026-12-29' OR [detected_at] IS NULL) AND ([invocation_id] IS NULL OR [invocation_id] IN (?) OR [invocation_id] IN (?) AND [test_unique_id] IN (?)) AND ([test_type] IS NULL OR [test_type] != 'schema_change'))

SELECT [generated_at] AS c0, [unique_id] AS c1, [name] AS c2, [description] AS c3, [original_path] AS c4, [tags] AS c5, [meta] AS c6, [depends_on_nodes] AS c7, [database_name] AS c8, [schema_name] AS c9, [alias] AS c10, [materialization] AS c11, [owner] AS c12, [incremental_strategy] AS c13, '' AS c14, '' AS c15, '' AS c16, '' AS c17, '' AS c18, '' AS c19, 0 AS c20
FROM [analytics_elementary].[dbt_models] UNION ALL SELECT [generated_at] AS c0, [unique_id] AS c1, [name] AS c2, [description] AS c3, [original_path] AS c4, [tags] AS c5, [meta] AS c6, [database_name] AS c7, [schema_name] AS c8, [alias] AS c9, [owner] AS c10, '' AS c11, '' AS c12, '' AS c13, '' AS c14, '' AS c15, '' AS c16, '' AS c17, '' AS c18, '' AS c19, 1 AS c20
FROM [analytics_elementary].[dbt_seeds] UNION ALL SELECT [generated_at] AS c0, [unique_id] AS c1, [name] AS c2, [description] AS c3, [original_path] AS c4, [tags] AS c5, [meta] AS c6, [depends_on_nodes] AS c7, [database_name] AS c8, [schema_name] AS c9, [alias] AS c10, [materialization] AS c11, [owner] AS c12, [incremental_strategy] AS c13, '' AS c14, '' AS c15, '' AS c16, '' AS c17, '' AS c18, '' AS c19, 2 AS c20
FROM [analytics_elementary].[dbt_snapshots] UNION ALL SELECT [generated_at] AS c0, [unique_id] AS c1, [name] AS c2, [description] AS c3, [original_path] AS c4, [tags] AS c5, [meta] AS c6, [database_name] AS c7, [schema_name] AS c8, [identifier] AS c9, [owner] AS c10, [source_name] AS c11, [source_description] AS c12, [freshness_warn_after] AS c13, [freshness_error_after] AS c14, [loaded_at_field] AS c15, '' AS c16, '' AS c17, '' AS c18, '' AS c19, 3 AS c20
FROM [analytics_elementary].[dbt_sources] UNION ALL SELECT [generated_at] AS c0, [unique_id] AS c1, [name] AS c2, [description] AS c3, [original_path] AS c4, [tags] AS c5, [meta] AS c6, [depends_on_nodes] AS c7, [label] AS c8, [type] AS c9, [url] AS c10, [owner_name] AS c11, [owner_email] AS c12, '' AS c13, '' AS c14, '' AS c15, '' AS c16, '' AS c17, '' AS c18, '' AS c19, 4 AS c20
FROM [analytics_elementary].[dbt_exposures] UNION ALL SELECT [generated_at] AS c0, [unique_id] AS c1, [name] AS c2, [description] AS c3, [original_path] AS c4, [tags] AS c5, [meta] AS c6, [depends_on_nodes] AS c7, [short_name] AS c8, [test_original_name] AS c9, [test_namespace] AS c10, [test_column_name] AS c11, [parent_model_unique_id] AS c12, [severity] AS c13, [warn_if] AS c14, [error_if] AS c15, [test_params] AS c16, [quality_dimension] AS c17, [model_tags] AS c18, [model_owners] AS c19, 5 AS c20
FROM [analytics_elementary].[dbt_tests] UNION ALL SELECT [generated_at] AS c0, [parent_unique_id] AS c1, [name] AS c2, [data_type] AS c3, [description] AS c4, [tags] AS c5, [meta] AS c6, '' AS c7, '' AS c8, '' AS c9, '' AS c10, '' AS c11, '' AS c12, '' AS c13, '' AS c14, '' AS c15, '' AS c16, '' AS c17, '' AS c18, '' AS c19, 6 AS c20
FROM [analytics_elementary].[dbt_columns]

SELECT [unique_id] AS c0, [execute_completed_at] AS c1, [execution_time] AS c2, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [rows_affected] END AS c3, CASE WHEN ([status] != 'pass') THEN LEN([compiled_code]) END AS c4, coalesce([invocation_id], [model_execution_id]) AS c5, [status] AS c6, [generated_at] AS c7, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [failures] END AS c8, [thread_id] AS c9, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [full_refresh] END AS c10, CASE WHEN ([status] IN ('pass', 'success', 'no-op')) THEN NULL ELSE [message] END AS c11
FROM [analytics_elementary].[dbt_run_results]
WHERE [generated_at] >= '2026-12-22' AND [generated_at] < '2027-01-04' OR [generated_at] IS NULL

SELECT [unique_id] AS c0, [execute_completed_at] AS c1, [max_loaded_at_time_ago_in_s] AS c2, coalesce([invocation_id], [source_freshness_execution_id]) AS c3, [status] AS c4, [generated_at] AS c5, [error] AS c6
FROM [analytics_elementary].[dbt_source_freshness_results]
WHERE [generated_at] >= '2026-12-22' AND [generated_at] < '2027-01-04' OR [generated_at] IS NULL

SELECT [unique_id] AS c0, [generated_at] AS c1, [compiled_code] AS c2, coalesce([invocation_id], [model_execution_id]) AS c3
FROM [analytics_elementary].[dbt_run_results]
WHERE ([generated_at] >= '2026-12-26' OR [generated_at] IS NULL) AND ([invocation_id] IS NULL OR [invocation_id] IN (?) AND [unique_id] IN (?)) OR ([generated_at] >= '2026-12-26' OR [generated_at] IS NULL) AND ([invocation_id] IS NULL OR [invocation_id] IN (?) AND [unique_id] IN (?)) AND ([resource_type] IS NULL OR [resource_type] != 'test')

SELECT [unique_id] AS c0, [generated_at] AS c1, [max_loaded_at] AS c2, [warn_after] AS c3, [error_after] AS c4, coalesce([invocation_id], [source_freshness_execution_id]) AS c5
FROM [analytics_elementary].[dbt_source_freshness_results]
WHERE ([generated_at] >= '2026-12-31' OR [generated_at] IS NULL) AND ([invocation_id] IS NULL OR [invocation_id] IN (?))

SELECT [unique_id] AS c0, coalesce([invocation_id], [model_execution_id]) AS c1, CASE WHEN ([compiled_code] LIKE '%(select * from % where %') THEN [compiled_code] END AS c2
FROM [analytics_elementary].[dbt_run_results]
WHERE ([generated_at] >= '2026-12-26' OR [generated_at] IS NULL) AND ([invocation_id] IS NULL OR [invocation_id] IN (?) OR [invocation_id] IN (?) AND [unique_id] IN (?)) AND [compiled_code] LIKE '%(select * from % where %' OR ([generated_at] >= '2026-12-26' OR [generated_at] IS NULL) AND [unique_id] IN (?) AND [compiled_code] IS NOT NULL

-- harbor-0.16, times as varchar

SELECT [elementary_test_results_id] AS c0, [result_row] AS c1, 0 AS c2, 0 AS c3
FROM [analytics_elementary].[test_result_rows]
WHERE ([detected_at] >= '2026-12-28' OR [detected_at] IS NULL OR [detected_at] < '1' OR [detected_at] >= '3') AND [elementary_test_results_id] IN (SELECT [id]
FROM [analytics_elementary].[elementary_test_results]
WHERE ([detected_at] >= '2026-12-28' OR [detected_at] IS NULL OR [detected_at] < '1' OR [detected_at] >= '3') AND ([invocation_id] IS NULL OR [invocation_id] IN (?) OR [invocation_id] IN (?) AND [test_unique_id] IN (?)) AND ([test_type] IS NULL OR [test_type] != 'schema_change'))

SELECT [id] AS c0, [test_unique_id] AS c1, [detected_at] AS c2, [status] AS c3, [test_type] AS c4, [test_sub_type] AS c5, [column_name] AS c6, [tags] AS c7, [test_results_description] AS c8, [test_params] AS c9, [failed_row_count] AS c10, [result_rows] AS c11, [model_unique_id] AS c12, [test_name] AS c13, [test_short_name] AS c14, [severity] AS c15, [owners] AS c16, CASE WHEN ([test_type] IN ('anomaly_detection', 'schema_change')) THEN NULL ELSE [test_results_query] END AS c17, coalesce([invocation_id], [test_execution_id]) AS c18
FROM [analytics_elementary].[elementary_test_results]
WHERE ([detected_at] >= '2026-12-28' OR [detected_at] IS NULL OR [detected_at] < '1' OR [detected_at] >= '3') AND ([invocation_id] IS NULL OR [invocation_id] IN (?) OR [invocation_id] IN (?) AND [test_unique_id] IN (?))

SELECT [test_unique_id] AS c0, coalesce([invocation_id], [test_execution_id]) AS c1, [status] AS c2, [detected_at] AS c3, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [failures] END AS c4, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [tags] END AS c5, CASE WHEN ([status] IN ('pass')) THEN NULL ELSE [test_results_description] END AS c6
FROM [analytics_elementary].[elementary_test_results]
WHERE [detected_at] >= '2026-12-22' AND [detected_at] < '2027-01-04' OR [detected_at] IS NULL OR [detected_at] < '1' OR [detected_at] >= '3'

SELECT [unique_id] AS c0, coalesce([invocation_id], [model_execution_id]) AS c1, CASE WHEN ([compiled_code] LIKE '%(select * from % where %') THEN [compiled_code] END AS c2
FROM [analytics_elementary].[dbt_run_results]
WHERE ([generated_at] >= '2026-12-25' OR [generated_at] IS NULL OR [generated_at] < '1' OR [generated_at] >= '3') AND ([invocation_id] IS NULL OR [invocation_id] IN (?) OR [invocation_id] IN (?) AND [unique_id] IN (?)) AND [compiled_code] LIKE '%(select * from % where %' OR ([generated_at] >= '2026-12-25' OR [generated_at] IS NULL OR [generated_at] < '1' OR [generated_at] >= '3') AND [unique_id] IN (?) AND [compiled_code] IS NOT NULL
