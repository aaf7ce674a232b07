-- A store of format 2, as `check` and then `monitor` left it. Never change it: users' stores do not change either.
BEGIN TRANSACTION;
CREATE TABLE dqreport_alerts (
	id VARCHAR(64) NOT NULL, 
	feed VARCHAR(64) NOT NULL, 
	subject TEXT NOT NULL, 
	statuses VARCHAR(64) NOT NULL, 
	opened_at DOUBLE NOT NULL, 
	closed_at DOUBLE, 
	told_until DOUBLE NOT NULL, 
	sent_at DOUBLE NOT NULL, 
	scope VARCHAR(64), 
	read_at DOUBLE, 
	title TEXT, 
	category VARCHAR(16), 
	meta_channel TEXT, 
	thread VARCHAR(64), 
	story TEXT, 
	headline TEXT, 
	cause_owners TEXT, 
	acknowledged_at DOUBLE, 
	PRIMARY KEY (id)
);
INSERT INTO "dqreport_alerts" VALUES('aa3d8a21ae76efad037bf5ec0c84dbd0d7063f1e6113e0e2b8985f2d1e92985a','6af20570eb91c5d70412d48c61913e618b6d85dab681d6ab72aa4e5dfe5ad90e','check.loaves.has_price','fail',1780293600.0,NULL,1780293600.0,1780297200.0,'658ac68cfed3caba7e1e01868012a800bbbcc1b3127fff8348ef5ea1aae632bd',1780297200.0,'has_price on loaves.price','custom_sql',NULL,'e293d35bfee38774','369a89a92bf45322','has_price on loaves.price','[]',NULL);
CREATE TABLE dqreport_check_results (
	run_id VARCHAR(64) NOT NULL, 
	name VARCHAR(100) NOT NULL, 
	status VARCHAR(16) NOT NULL, 
	finished_at DOUBLE, 
	seconds DOUBLE, 
	attempts INTEGER, 
	failing_rows BIGINT, 
	message TEXT, 
	statement_id VARCHAR(64), 
	sample TEXT, 
	withheld TEXT, 
	PRIMARY KEY (run_id, name)
);
INSERT INTO "dqreport_check_results" VALUES('9561ea659e3d46e3a45f31111bd725bd','has_id','pass',1780293600.0,1.70611300000018673018e-02,1,0,'0 rows fail.','5bd822da5ca870c6b305686471996c536a155a3da6c8839011c1f4016b4c5dda',NULL,'');
INSERT INTO "dqreport_check_results" VALUES('9561ea659e3d46e3a45f31111bd725bd','has_price','fail',1780293600.0,1.70611300000018673018e-02,1,1,'1 row fails.','bc03af158e298d5cc2d9dc4f4a27b12cf51eabfd1234ee36d378539cf1a209ff',NULL,'Sample rows and other values from the data are left out because, without metadata, personal data cannot be recognised. --disable-samples false shows them.');
CREATE TABLE dqreport_check_runs (
	id VARCHAR(64) NOT NULL, 
	place VARCHAR(64) NOT NULL, 
	suite VARCHAR(100) NOT NULL, 
	is_whole BOOLEAN NOT NULL, 
	state VARCHAR(16) NOT NULL, 
	started_at DOUBLE NOT NULL, 
	finished_at DOUBLE, 
	PRIMARY KEY (id)
);
INSERT INTO "dqreport_check_runs" VALUES('9561ea659e3d46e3a45f31111bd725bd','a4e96f576d30fb30cdb8471805e33ad41616a83373e07c37e6dbb06a694c5462','loaves',1,'finished',1780293600.0,1780293600.0);
CREATE TABLE dqreport_checks (
	id VARCHAR(64) NOT NULL, 
	place VARCHAR(64) NOT NULL, 
	definition TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "dqreport_checks" VALUES('cc78c23f132645bf76f80c3a5f6589c4c5f1329697376a1bf9e26aa19ca5bb64','a4e96f576d30fb30cdb8471805e33ad41616a83373e07c37e6dbb06a694c5462','{"suite":"loaves","name":"has_id","type":"not_null","path":"checks/loaves.yml","description":"","column":"id","tables":[["bakery","gold","loaves"]],"severity":"error","owners":[],"tags":[],"settings":{},"retired":false,"cron":null,"timezone":"UTC","paused":false,"origin":{"machine":"0a1b2c3d","path":"/srv/bakery/checks/loaves.yml","repository":"","in_repository":""},"project_schema":""}');
INSERT INTO "dqreport_checks" VALUES('f98173a50172d1c767aba96a83e73f32c32e4a3f4faf11c8d9bcf6a50dd8d0ab','a4e96f576d30fb30cdb8471805e33ad41616a83373e07c37e6dbb06a694c5462','{"suite":"loaves","name":"has_price","type":"min","path":"checks/loaves.yml","description":"","column":"price","tables":[["bakery","gold","loaves"]],"severity":"error","owners":[],"tags":[],"settings":{"min":"0"},"retired":false,"cron":null,"timezone":"UTC","paused":false,"origin":{"machine":"0a1b2c3d","path":"/srv/bakery/checks/loaves.yml","repository":"","in_repository":""},"project_schema":""}');
CREATE TABLE dqreport_format (
	version INTEGER NOT NULL, 
	PRIMARY KEY (version)
);
INSERT INTO "dqreport_format" VALUES(2);
CREATE TABLE dqreport_invocations (
	id VARCHAR(64) NOT NULL, 
	format INTEGER NOT NULL, 
	entry TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE dqreport_locks (
	id VARCHAR(64) NOT NULL, 
	token VARCHAR(64) NOT NULL, 
	machine VARCHAR(64) NOT NULL, 
	pid INTEGER NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE dqreport_origins (
	id VARCHAR(64) NOT NULL, 
	combination VARCHAR(64) NOT NULL, 
	name TEXT NOT NULL, 
	scope TEXT NOT NULL, 
	run TEXT, 
	run_at DOUBLE, 
	PRIMARY KEY (id)
);
INSERT INTO "dqreport_origins" VALUES('07151d427d4362f7ecf78486701870ba65dbac8f9939167b0de58a12fd9ed389','a683096011db3975a1e401e33b0047d1f2677a11efe85ef12806f016ae039795','Data checks ','Data checks ','9561ea659e3d46e3a45f31111bd725bd',1780293600.0);
CREATE TABLE dqreport_places (
	id VARCHAR(64) NOT NULL, 
	mark VARCHAR(64) NOT NULL, 
	place VARCHAR(64) NOT NULL, 
	is_replica BOOLEAN NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "dqreport_places" VALUES('d3c2ec3d2f5c62f7cda13dadf5a842f3959c2f7f659f2b338e1aa845b6a7c879','ac2b382b573002e0fc9ac25ea37d3bdc1f107e65c627da86da2b61679c2be1dd','f78611db7bd5d45503754435a5c2d1e6a5a38d3433148f86427f4ebbc1c9e016',0,1.79885714453966116905e+09);
INSERT INTO "dqreport_places" VALUES('dd92e34a06af1db0f7f4baeff6352589bb5522ea5d558d5f5328cb7ca767d2e2','a97c16fa484061de947d8bf90edba77de9635521ab584daccca2dd0883709cf9','f78611db7bd5d45503754435a5c2d1e6a5a38d3433148f86427f4ebbc1c9e016',0,1.79885714453966116905e+09);
INSERT INTO "dqreport_places" VALUES('fabe3c049ac711ffdc93d13c6fc4d8a2a684f5fb11324cd35f1f62d53c770755','81d3a3c07c6e4791702ecbacd30101757496415064dbd54a5eb1ded8912da5ed','f78611db7bd5d45503754435a5c2d1e6a5a38d3433148f86427f4ebbc1c9e016',0,1.79885714453966116905e+09);
CREATE TABLE dqreport_statements (
	id VARCHAR(64) NOT NULL, 
	owner VARCHAR(64) NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "dqreport_statements" VALUES('bc03af158e298d5cc2d9dc4f4a27b12cf51eabfd1234ee36d378539cf1a209ff','86547709846114de050333cc72359c8ec3772ea252685a9c25b3586b27ddacc4','-- The rows that fail
SELECT *
FROM "bakery"."gold"."loaves"
WHERE "price" < 0;

-- The scan that counted them, as failing_2
SELECT COUNT(*) AS all_rows, COUNT(CASE WHEN ("id" IS NULL) THEN 1 END) AS failing_1, COUNT(CASE WHEN ("price" < 0) THEN 1 END) AS failing_2
FROM "bakery"."gold"."loaves";');
INSERT INTO "dqreport_statements" VALUES('5bd822da5ca870c6b305686471996c536a155a3da6c8839011c1f4016b4c5dda','86547709846114de050333cc72359c8ec3772ea252685a9c25b3586b27ddacc4','-- The rows that fail
SELECT *
FROM "bakery"."gold"."loaves"
WHERE "id" IS NULL;

-- The scan that counted them, as failing_1
SELECT COUNT(*) AS all_rows, COUNT(CASE WHEN ("id" IS NULL) THEN 1 END) AS failing_1, COUNT(CASE WHEN ("price" < 0) THEN 1 END) AS failing_2
FROM "bakery"."gold"."loaves";');
CREATE TABLE dqreport_texts (
	id VARCHAR(64) NOT NULL, 
	packed TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE dqreport_watches (
	id VARCHAR(64) NOT NULL, 
	seen_until DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "dqreport_watches" VALUES('31c57553b5d7180e6220d7b9db67dc3eb066b5ee4d1f515544c057b5ccb4c5e9',1780293600.0);
CREATE INDEX ix_dqreport_alerts_feed ON dqreport_alerts (feed);
CREATE INDEX ix_dqreport_places_mark ON dqreport_places (mark);
CREATE INDEX ix_dqreport_places_place ON dqreport_places (place);
CREATE INDEX ix_dqreport_checks_place ON dqreport_checks (place);
CREATE INDEX dqreport_check_runs_by_time ON dqreport_check_runs (place, started_at);
CREATE INDEX ix_dqreport_statements_owner ON dqreport_statements (owner);
COMMIT;
