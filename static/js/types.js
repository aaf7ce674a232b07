/**
 * The shapes of the page's data. Times are seconds since 1970.
 *
 * @typedef {"pass" | "warn" | "fail" | "error" | "skipped" | "unknown" | "not_run"} Status
 *
 * @typedef {object} State The current state of a test, of a table's build or of a job.
 * @property {string} id
 * @property {string} title
 * @property {string} href
 * @property {string} searchText The lower-cased text that a search looks in.
 * @property {Status} status
 * @property {string} word The status as stored, where that differs.
 * @property {number | null} at
 * @property {Run | null} run
 * @property {number | null} seconds
 * @property {number | null} medianSeconds
 * @property {string} project Empty unless the report has several projects.
 * @property {string} summary
 * @property {string[]} owners
 * @property {string[]} tags
 * @property {string[]} layers
 * @property {boolean} removed
 * @property {Incident | null} incident Its open incident.
 * @property {Incident[]} incidents Newest first.
 * @property {Incident | null} stoppedBy The incident that likely made dbt skip it.
 * @property {string} recent One digit for each of its last results: a position in statusNames.
 * @property {number} results How many executions it has in the window.
 * @property {number} firstRow The index of its first row in the columns of executions.
 * @property {number} drawnRows How many rows it has there.
 *
 * @typedef {object} TestFields
 * @property {false} isTable
 * @property {number} detailIndex
 * @property {string} label
 * @property {string} place Its table and column, in words.
 * @property {string} column
 * @property {TableColumn[]} [columns] The columns that it tests, once they are loaded.
 * @property {string} type
 * @property {"data" | "unit" | "anomaly" | "schema" | "freshness"} kind
 * @property {string} dimension
 * @property {Table[]} tables
 * @property {Status | ""} lastVerdict
 * @property {"dbt" | "check"} source
 * @property {string} suite
 * @property {boolean} flaky
 * @property {boolean} noise
 * @property {boolean} overdue
 * @typedef {State & TestFields} Test
 *
 * @typedef {object} TableFields
 * @property {true} isTable
 * @property {number} detailIndex
 * @property {string} name
 * @property {"model" | "seed" | "snapshot" | "source" | "table"} kind
 * @property {string} database
 * @property {string} schema
 * @property {string} path
 * @property {string} materialization
 * @property {Table[]} parents
 * @property {GraphNode[]} children
 * @property {Test[]} tests Removed tests are left out.
 * @property {boolean} stored False for a removed or an ephemeral model.
 * @property {number} columnCount
 * @property {number} testedColumns How many of its columns have a test with a result.
 * @property {boolean} listsAllColumns
 * @property {TableColumn[]} columns This and the next two are set by loadColumns.
 * @property {TableColumn} unlisted Stands for the columns whose names are not known.
 * @property {TableColumn} whole As an origin it stands for any column. Its own origins decide the table's rows.
 * @property {number} passed
 * @property {number} total
 * @property {string} score
 * @property {string} badge
 * @property {string} heldBack
 * @property {string} dayBadges The first letter of each day's badge, or "-".
 * @property {number | null} amount The rows that its latest build affected.
 * @property {number | null} successSeconds
 * @property {number | null} slowdown Its latest successful build as a multiple of the median.
 * @property {boolean} slower
 * @property {Slo | null} slo
 * @typedef {State & TableFields} Table
 *
 * @typedef {"copy" | "derived" | "rows" | "possible"} LinkKind
 * @typedef {{column: TableColumn, kind: LinkKind}} ColumnLink
 *
 * @typedef {object} TableColumn
 * @property {Table} table
 * @property {string} name Empty for a table's `unlisted` and `whole`.
 * @property {boolean} isPersonal
 * @property {Test[]} tests
 * @property {ColumnLink[]} origins
 * @property {ColumnLink[]} consumers
 * @property {boolean} hasOutsideOrigin Whether it also comes from a table that is not in the report.
 *
 * @typedef {object} Step A box on a column's path: a column, a whole table or an exposure.
 * @property {"step"} kind
 * @property {string} id
 * @property {GraphNode} node
 * @property {TableColumn | null} column Null for an exposure.
 * @property {Step[]} parents
 * @property {Step[]} children
 * @property {Map<unknown, LinkKind>} links The kind of link from each parent.
 *
 * @typedef {{start: number, end: number, incidents: number[]}} Downtime Its incidents are given by position.
 *
 * @typedef {object} Slo
 * @property {number} uptime
 * @property {number} target
 * @property {boolean} met
 * @property {boolean} isDown
 * @property {number} budget
 * @property {number} budgetLeft
 * @property {Downtime[]} downtimes Oldest first.
 * @property {number[]} silentDays The positions of the days without a result.
 * @property {Record<number, number>} downByDay
 *
 * @typedef {object} Exposure
 * @property {string} id
 * @property {"exposure"} kind
 * @property {string} name
 * @property {string} href
 * @property {number} detailIndex
 * @property {string} type
 * @property {string} url
 * @property {string[]} owners
 * @property {string[]} tags
 * @property {Table[]} parents
 * @property {GraphNode[]} children
 * @property {string} verdict
 * @property {string} headline
 * @property {string[]} reasons
 * @property {[string, string][]} factRows
 * @property {string[]} storyIds Some may lie outside the selection.
 * @property {string[]} onIt The owners of what troubles it.
 * @property {number | null} since
 * @property {number | null} refreshedAt
 * @property {Incident[]} reachedBy The open incidents upstream.
 *
 * @typedef {State & {isTable: false, kind: "job", missed: number[]}} Job A scheduled job, with the times of the runs
 * that it missed. It has an incident while it is stopped.
 *
 * @typedef {Record<string, {label: string, status: Status}>} VerdictLabels Worst first.
 * @typedef {Table | Exposure} GraphNode
 * @typedef {Test | Table | Job} Subject
 *
 * @typedef {object} Incident
 * @property {Subject} subject
 * @property {string} href
 * @property {string} reachHref
 * @property {boolean} isBuild
 * @property {string} label Its status in words.
 * @property {Run | null} run The run in which it opened. A stopped job has none.
 * @property {number} since When it got its present status.
 * @property {{label: string, at: number, message: string}[]} phases Empty unless its status has changed.
 * @property {boolean} removed It closed because its subject left the project.
 * @property {string} summary
 * @property {string} message The message of the first result with its present status.
 * @property {Subject[]} stopped The tests and builds that it made dbt skip.
 * @property {Status} status
 * @property {number} openedAt
 * @property {number | null} closedAt
 * @property {boolean} atLeast Whether it may have opened before the window began.
 * @property {boolean} isNew
 * @property {boolean} fixed
 * @property {Incident | null} cause The failed build or stale source behind it.
 * @property {Story} [story] Only an open incident has one.
 * @property {number} reachedTables
 * @property {Exposure[]} exposures
 *
 * @typedef {object} Story The open incidents that share a cause.
 * @property {string} id
 * @property {string} href
 * @property {Status} status
 * @property {string} label Its status in words.
 * @property {string} title
 * @property {boolean} isKnown Whether all of its incidents are acknowledged.
 * @property {string} failures A sentence that counts its incidents.
 * @property {number} since
 * @property {boolean} isNew
 * @property {string[]} owners
 * @property {Incident[]} incidents Those nearest to the cause come first.
 * @property {Table[]} causes The tables at which the fault lies.
 * @property {Table[]} tables The tables in which its failures lie.
 * @property {Exposure[]} exposures
 *
 * @typedef {[text: string, href: string, muted: boolean]} Span
 *
 * @typedef {object} Change A change in the meaning of a model's or test's SQL.
 * @property {string} subject
 * @property {string} name
 * @property {number} at
 * @property {string[]} columns
 * @property {boolean} changesRows
 * @property {[sign: string, before: string, differing: string, after: string][]} diff
 *
 * @typedef {{notes: string[], tickets: Span[]}} Notes What is said of the entries that name an open incident.
 *
 * @typedef {object} StoryDetail
 * @property {Notes} [acknowledgement]
 * @property {Span[][]} evidence Sentences.
 * @property {Span[][]} impact Sentences on what was skipped and what is affected.
 * @property {string} chart The SVG of an unusual row count, which holds no text from the warehouse.
 * @property {Change[]} changes
 * @property {Span | null} commits
 * @property {string} commit
 * @property {string} earlierCommit
 * @property {number} reachedTables
 * @property {number | null} run The position of the run in which it first showed.
 * @property {number | null} passedAt
 * @property {number[]} closed The positions of its incidents that have closed.
 * @property {Record<string, string[]>} compared The names of the tables upstream, by what became of their SQL.
 *
 * @typedef {object} Run
 * @property {string} id
 * @property {string} job
 * @property {string} href
 * @property {boolean} recorded
 * @property {boolean} [isMissed] It stands for a run that was due and never came.
 * @property {string} command
 * @property {string} rowLimit "--empty", "--sample" or nothing.
 * @property {string} selection
 * @property {boolean} fullRefresh
 * @property {string} target
 * @property {string} url
 * @property {string} project
 * @property {string} gitSha
 * @property {string} dbtVersion
 * @property {number} startedAt
 * @property {number | null} seconds
 * @property {Status} status
 * @property {Record<string, number>} counts By status.
 *
 * @typedef {object} Execution
 * @property {Subject} subject
 * @property {Run} run
 * @property {Status} status
 * @property {number} at
 * @property {number | null} seconds
 * @property {number | null} amount Failures, a source's age in seconds, or a build's rows.
 * @property {string} message
 *
 * @typedef {object} TrendPoint
 * @property {number | null} score
 * @property {string} text
 * @property {boolean} [thin] Whether fewer than half of the usual tests ran that day.
 *
 * @typedef {object} Project
 * @property {string} name
 * @property {number} asOf
 * @property {boolean} hasSeveral Whether it is made of several dbt projects.
 * @property {number} daysBack
 * @property {string} zone
 * @property {Status[]} statusNames
 * @property {Status[]} urgency The statuses from most to least urgent.
 * @property {Record<"status" | "build" | "badge", Record<string, string>> & {verdict: VerdictLabels}} labels
 * @property {string[]} days
 * @property {number[]} dayBounds
 * @property {TrendPoint[]} trend
 * @property {any} theme
 * @property {number} detailsPerChunk
 * @property {string[]} dimensions The quality dimensions, in their order.
 * @property {Subject[]} subjects The tests, then the tables, then the jobs.
 * @property {GraphNode[]} nodes The tables, then the exposures.
 * @property {Test[]} tests
 * @property {Table[]} tables
 * @property {Job[]} jobs
 * @property {Exposure[]} exposures
 * @property {Incident[]} incidents
 * @property {Story[]} stories Most urgent first.
 * @property {Run[]} runs
 *
 * @typedef {object} Series
 * @property {string} title
 * @property {string} metric
 * @property {number[]} times
 * @property {(number | null)[]} values
 * @property {(number | null)[]} lows
 * @property {(number | null)[]} highs
 * @property {number[]} flagged
 *
 * @typedef {object} TestDetail
 * @property {Notes} [acknowledgement]
 * @property {string} name
 * @property {string} description Sanitised HTML.
 * @property {string} path
 * @property {string} severity
 * @property {string} message
 * @property {number | null} lastVerdictAt
 * @property {number | null} detailAt
 * @property {number | null} amount
 * @property {number | null} failedRows
 * @property {string} sql
 * @property {string} withheld
 * @property {[string, string][]} settings
 * @property {{loadedAt: number | null, warnAfter: number | null, errorAfter: number | null}} [freshness]
 * @property {{columns: string[], rows: (string | null)[][], trimmed: boolean}} [sample]
 * @property {{name: string, column: string, status: Status, message: string}[]} [parts]
 * @property {Series[]} [series]
 * @property {number} [seriesLeftOut]
 *
 * @typedef {object} TableDetail
 * @property {Notes} [acknowledgement]
 * @property {string} description Sanitised HTML.
 * @property {string} alias
 * @property {Record<number, {type: string, description: string}>} declared What the YAML says, by a column's position.
 * @property {string} whyUntraced
 * @property {string} message
 * @property {string} sql
 * @property {number[]} passed
 * @property {number[]} total
 *
 * @typedef {{id: string, topic: string, title: string, why: string}} Rule
 * @typedef {{tests: number, seconds: number, saved_tests: number, saved_seconds: number}} Cost
 *
 * @typedef {object} Advice
 * @property {string} rule
 * @property {Subject | null} subject
 * @property {string} title Empty unless the subject is null.
 * @property {string} message
 * @property {string} yaml
 * @property {string} searchText
 * @property {boolean} drops Whether the advice is to drop the test.
 * @property {boolean} look Whether the test passed with an unusual value.
 *
 * @typedef {object} Audit
 * @property {Rule[]} rules Most serious first.
 * @property {string[]} rulesOff
 * @property {Record<string, Cost>} layers
 * @property {Cost} total
 * @property {Advice[]} findings
 *
 * @typedef {Node | string | number | null | undefined | false} Child
 * @typedef {Child | Child[]} Content
 */

export {};
