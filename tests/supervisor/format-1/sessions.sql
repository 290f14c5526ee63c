PRAGMA journal_mode = WAL;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE history (
        id INTEGER PRIMARY KEY, task INTEGER NOT NULL REFERENCES tasks, at TEXT NOT NULL,
        kind TEXT NOT NULL, worker INTEGER, by TEXT, detail TEXT);
INSERT INTO "history" VALUES(1,1,'2026-12-25 19:10:14','started',1,NULL,'PLAN write RUN echo hi >a.txt SPEND 700 REPORT 写好了');
INSERT INTO "history" VALUES(2,1,'2026-12-25 19:10:14','ended',1,NULL,'done');
INSERT INTO "history" VALUES(3,1,'2026-12-25 19:10:15','started',2,NULL,'Continue the task from where you left off.');
INSERT INTO "history" VALUES(4,1,'2026-12-25 19:10:15','ended',2,NULL,'done');
INSERT INTO "history" VALUES(5,3,'2026-12-25 19:10:15','started',3,NULL,'sh -c ''echo hello''');
INSERT INTO "history" VALUES(6,3,'2026-12-25 19:10:15','ended',3,NULL,'done');
INSERT INTO "history" VALUES(7,3,'2026-12-25 19:10:15','closed',NULL,NULL,'done');
CREATE TABLE imports (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
CREATE TABLE launches (
        id INTEGER PRIMARY KEY REFERENCES sessions, identity TEXT, stopped_by TEXT);
CREATE TABLE sessions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, profile TEXT NOT NULL, agent_type TEXT NOT NULL,
        cwd TEXT, mode TEXT, pid INTEGER, launched_at TEXT NOT NULL, exited_at TEXT,
        exit_code INTEGER);
INSERT INTO "sessions" VALUES(1,'work','cc','/home/user/project','新会话',4167,'2026-12-25 19:10:14','2026-12-25 19:10:14',0);
INSERT INTO "sessions" VALUES(2,'work','cc','/home/user/project','继续上次',4186,'2026-12-25 19:10:15','2026-12-25 19:10:15',0);
INSERT INTO "sessions" VALUES(3,'default','command','/home/user/project','新会话',4200,'2026-12-25 19:10:15','2026-12-25 19:10:15',0);
CREATE TABLE tasks (
        id INTEGER PRIMARY KEY, title TEXT NOT NULL, state TEXT NOT NULL,
        worker INTEGER NOT NULL, setup TEXT NOT NULL);
INSERT INTO "tasks" VALUES(1,'PLAN write RUN echo hi >a.txt SPEND 700 REPORT 写好了','open',2,'{"profile":"work","cwd":"/home/user/project","options":{},"env_names":[]}');
INSERT INTO "tasks" VALUES(3,'sh -c ''echo hello''','done',3,'{"profile":null,"cwd":"/home/user/project","options":{},"env_names":[]}');
CREATE TABLE workers (
        id INTEGER PRIMARY KEY REFERENCES sessions, task INTEGER NOT NULL REFERENCES tasks,
        state TEXT NOT NULL, wait TEXT NOT NULL, key TEXT, title TEXT NOT NULL,
        timeout_ms INTEGER NOT NULL, elapsed_ms INTEGER, input_tokens INTEGER,
        output_tokens INTEGER, cost_usd REAL, error TEXT, conversation TEXT, progress TEXT,
        warnings TEXT, limits TEXT, report TEXT, files TEXT);
INSERT INTO "workers" VALUES(1,1,'done','seen',NULL,'PLAN write RUN echo hi >a.txt SPEND 700 REPORT 写好了',7200000,136,700,20,NULL,NULL,'{"session":"stub"}','{"step":2,"actions":[{"call":"0","tool":"TodoWrite","title":"TodoWrite","status":"running"},{"call":"1","tool":"Bash","title":"echo hi >a.txt","status":"done"}],"thought":null,"text":"写好了","notice":null,"todos":[{"text":"write","status":"pending"}],"usage":{"input_tokens":700,"output_tokens":20,"cost_usd":null},"last_event_at":"2026-12-25 19:10:14"}','[]','{"memory_bytes":null,"memory_by":null,"processes":4096,"processes_by":"cgroup","tmp_bytes":4294967296}','写好了','[{"path":"a.txt","change":"added"}]');
INSERT INTO "workers" VALUES(2,1,'done','unseen',NULL,'Continue the task from where you left off.',7200000,163,NULL,NULL,NULL,NULL,'{"session":"stub"}','{"step":0,"actions":[],"thought":null,"text":"Continue the task from where you left off.","notice":null,"todos":[],"usage":null,"last_event_at":"2026-12-25 19:10:15"}','[]','{"memory_bytes":null,"memory_by":null,"processes":4096,"processes_by":"cgroup","tmp_bytes":4294967296}','Continue the task from where you left off.','[]');
INSERT INTO "workers" VALUES(3,3,'done','seen',NULL,'sh -c ''echo hello''',7200000,10,NULL,NULL,NULL,NULL,NULL,'{"step":null,"actions":[],"thought":null,"text":null,"notice":null,"todos":[],"usage":null,"last_event_at":"2026-12-25 19:10:15"}','[]','{"memory_bytes":null,"memory_by":null,"processes":4096,"processes_by":"cgroup","tmp_bytes":4294967296}',NULL,'[]');
CREATE INDEX sessions_active ON sessions (id) WHERE exited_at IS NULL;
CREATE INDEX sessions_by_profile ON sessions (profile, id);
CREATE INDEX tasks_by_state ON tasks (state, id);
CREATE UNIQUE INDEX workers_by_key ON workers (key) WHERE key IS NOT NULL;
CREATE INDEX workers_by_task ON workers (task);
CREATE INDEX workers_open ON workers (id) WHERE wait = 'open';
CREATE INDEX workers_unseen ON workers (id) WHERE wait = 'unseen';
CREATE INDEX history_by_task ON history (task);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('sessions',3);
COMMIT;
