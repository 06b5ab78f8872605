-- A state of schema version 1, as a muster of that version wrote it.
BEGIN TRANSACTION;
CREATE TABLE actions (id INTEGER PRIMARY KEY, plan_id BIGINT NOT NULL REFERENCES plans ON DELETE CASCADE, name TEXT NOT NULL, status TEXT NOT NULL DEFAULT 'Pending', message TEXT NOT NULL DEFAULT '', attempts BIGINT NOT NULL DEFAULT 0, earlier_attempts BIGINT NOT NULL DEFAULT 0, round BIGINT NOT NULL DEFAULT 0, started_at BIGINT NOT NULL DEFAULT 0, finished_at BIGINT NOT NULL DEFAULT 0, retry_at BIGINT NOT NULL DEFAULT 0, tried TEXT NOT NULL DEFAULT '', done TEXT NOT NULL DEFAULT '', revision TEXT NOT NULL DEFAULT '', effort TEXT NOT NULL DEFAULT '', process TEXT NOT NULL DEFAULT '', outputs TEXT NOT NULL DEFAULT '', UNIQUE (plan_id, name));
INSERT INTO "actions" VALUES(1,1,'p1/once','Succeeded','exit code 0',1,0,1,1798913707249,1798913707266,0,'','876ff0d7688e1df72f0ad148d55dcc65','3eefe66cb5fa42b7202ab03bd6f10c18','','','{"stdout":"café","exitCode":0}');
INSERT INTO "actions" VALUES(2,1,'p1/kept','Succeeded','exit code 0',1,0,1,1798913707266,1798913707284,0,'','dfca401118a7efdf2b3f7e0e2a610d20','26476c3dcdaaa8bdd3461e2e89bae704','','','{"observed":"","stdout":"","exitCode":0}');
INSERT INTO "actions" VALUES(3,2,'p1/first','Succeeded','exit code 0',1,0,1,1798913707344,1798913707348,0,'','8b7a7c301d2e21f15c38c2f93ff1c30a','a3cf327dac191da8b394c45b39265b69','','','{"stdout":"","exitCode":0}');
INSERT INTO "actions" VALUES(4,2,'p1/second','Failed','the command exited with status 1',1,0,1,1798913707348,1798913707351,0,'954a4147deb0e867f2d837b3571d5ebc','','025157300a32856e2070d84321e23fcd','','','{"stdout":"","exitCode":1}');
INSERT INTO "actions" VALUES(5,3,'p1/ask','Waiting','waits for approval',1,0,1,1798913707400,0,0,'c854c1ac8d87d31ed1aa2a44baa77d1e','','','','','');
INSERT INTO "actions" VALUES(6,3,'p1/after','Pending','',0,0,0,0,0,0,'','','','','','');
INSERT INTO "actions" VALUES(7,4,'p1/doubt','Running','',1,0,1,1798913708446,0,0,'48f0c4f7892d233ab3d4de4efdcc1734','','2c1843049c144c6c1f5609fc2b78579b','2c1843049c144c6c1f5609fc2b78579b','','');
CREATE TABLE audit (id INTEGER PRIMARY KEY, at BIGINT NOT NULL, actor TEXT NOT NULL, event TEXT NOT NULL, plan TEXT NOT NULL, action TEXT NOT NULL, detail TEXT NOT NULL, hash TEXT NOT NULL);
INSERT INTO "audit" VALUES(1,1798913707245,'root@web1','Applied','done','','done.yaml, digest ab4ccdfe8f0aaeb7c5729d09365880e9','c4be6f4f4aba663cdf38080e9e17498b6cc4b7f45a2eac848c33b600d6999221');
INSERT INTO "audit" VALUES(2,1798913707249,'root@web1','Running','done','p1/once','shell, attempt 1','cb232d34e6a3a0dd82914b920e228c2ea4c4a63c2a119c504ddb5f1affe5d388');
INSERT INTO "audit" VALUES(3,1798913707266,'root@web1','Succeeded','done','p1/once','exit code 0','289b2b468c672a729b7bed5d843f6632275c4458dffb0c3cf2d933986480ccc4');
INSERT INTO "audit" VALUES(4,1798913707266,'root@web1','Running','done','p1/kept','shell, attempt 1','12d85a8b5072e6b60b2225ef86c1a617215cb1b36a5caafb380e53178a954023');
INSERT INTO "audit" VALUES(5,1798913707271,'root@web1','Changing','done','p1/kept','shell','8c31d38c3c39481520fc2d9d17025db5462268813a69a7342f39b7ab111f7be4');
INSERT INTO "audit" VALUES(6,1798913707284,'root@web1','Succeeded','done','p1/kept','exit code 0','3e24f20ec6e1cc042b4d0926f632b5b84f2106217cbc4a46c018151e28addf80');
INSERT INTO "audit" VALUES(7,1798913707284,'root@web1','Succeeded','done','','','b813363b6e7a9c8fa04e822b601052d77cbb9cb4df1751cfdac03f927e2bf54a');
INSERT INTO "audit" VALUES(8,1798913707330,'root@web1','Applied','failed','','failed.yaml, digest da4a059f42680c395702c954dfea0ab5','c926bb9e74d44728c5ed23a8a67f35e9f4d385727664d44fc4f4f6d0d23b2c52');
INSERT INTO "audit" VALUES(9,1798913707344,'root@web1','Running','failed','p1/first','shell, attempt 1','4895de34852c82d4453bec98d72189824a3ac2f03e5d27f6646a7a21435d54ae');
INSERT INTO "audit" VALUES(10,1798913707348,'root@web1','Succeeded','failed','p1/first','exit code 0','85fcfdfe34f6cd5fb5d413c01c441d1a4342e840f26f4351bc161ec514f3014f');
INSERT INTO "audit" VALUES(11,1798913707348,'root@web1','Running','failed','p1/second','shell, attempt 1','958611c98f8f729b0da11acfd310ce2b17730a49ee445f6fe8b42ff7a2f54646');
INSERT INTO "audit" VALUES(12,1798913707351,'root@web1','Failed','failed','p1/second','the command exited with status 1','ab95bdcec080b072ca4b6e8c52f8252ad99501c75a93fd10a1f06d677055ea01');
INSERT INTO "audit" VALUES(13,1798913707351,'root@web1','Failed','failed','','p1/second: the command exited with status 1','7660b7592b78ef11df7fd37fe800979483fb863b12fbe5f567b370e1dcd4d05d');
INSERT INTO "audit" VALUES(14,1798913707397,'root@web1','Applied','approved','','approved.yaml, digest d0aae254cf0aed96204c185d65c1c63f','95b930624089ab29c449ed8a5a3b2ec52771333a05936c8c5055a6087a01dee3');
INSERT INTO "audit" VALUES(15,1798913707400,'root@web1','Waiting','approved','p1/ask','waits for approval','91498b20cdbad39ce64055c2121cfe8bda468324bf70c63daa438258148bf22e');
INSERT INTO "audit" VALUES(16,1798913707400,'root@web1','Waiting','approved','','p1/ask: waits for approval','07fb28a2080e7dd44b274f100ddd804ec0935cee5dfaad872ca7e21068aca86a');
INSERT INTO "audit" VALUES(17,1798913708420,'root@web1','Approved','approved','p1/ask','subject c854c1ac8d87d31ed1aa2a44baa77d1e','fb8da9a48d5e0b36fe00ad16a7c42e60c277c20d623e3b0575a746832ce5a80d');
INSERT INTO "audit" VALUES(18,1798913708441,'root@web1','Applied','killed','','killed.yaml, digest 6048315fc27491dd09a0dd5bb973a942','dd21dcd5ef3eecc6cc253d7d72eee927992eda4d44256942bc0cc8daefc3645c');
INSERT INTO "audit" VALUES(19,1798913708446,'root@web1','Running','killed','p1/doubt','shell, attempt 1','5cfaeacba98cb5aaecea998ab92c759d96aac513e6e72f1c13a5e973fb2767df');
INSERT INTO "audit" VALUES(20,1798913708474,'root@web1','Applied','deleted','','deleted.yaml, digest 8a687d6b7dace99ba868cd7e9e277238','762f12718f4b98f7cfae371eef4b346a9f534408a447bcc89eee176542ea6691');
INSERT INTO "audit" VALUES(21,1798913708477,'root@web1','Running','deleted','p1/gone','shell, attempt 1','0b5982a6fefc2afdcc76333c6aee07b3edcb53e106bb4c746fcdb8bbba03fcb6');
INSERT INTO "audit" VALUES(22,1798913708484,'root@web1','Succeeded','deleted','p1/gone','exit code 0','26ddfb76c77a932c835ea6a3c24b05b5c03905404c1736675ae893edf35e307a');
INSERT INTO "audit" VALUES(23,1798913708484,'root@web1','Succeeded','deleted','','','2023042715679142638f517c626f089f544b34dd7aca226ebaed0dc00987ed22');
INSERT INTO "audit" VALUES(24,1798913708525,'root@web1','Deleted','deleted','','','93b6b3cdcb4369c5cf7696efa015e48c8608777aa495f3860f26fcdb56ec4f89');
CREATE TABLE audit_head (id BIGINT NOT NULL, hash TEXT NOT NULL);
INSERT INTO "audit_head" VALUES(24,'93b6b3cdcb4369c5cf7696efa015e48c8608777aa495f3860f26fcdb56ec4f89');
CREATE TABLE claims (object TEXT PRIMARY KEY, plan_id BIGINT NOT NULL, plan TEXT NOT NULL, action TEXT NOT NULL, digest TEXT NOT NULL);
CREATE TABLE decisions (plan_id BIGINT NOT NULL REFERENCES plans ON DELETE CASCADE, action TEXT NOT NULL, subject TEXT NOT NULL, approved BIGINT NOT NULL, actor TEXT NOT NULL, comment TEXT NOT NULL, PRIMARY KEY (plan_id, action));
INSERT INTO "decisions" VALUES(3,'p1/ask','c854c1ac8d87d31ed1aa2a44baa77d1e',1,'root@web1','');
CREATE TABLE logs (id INTEGER PRIMARY KEY AUTOINCREMENT, plan_id BIGINT NOT NULL REFERENCES plans ON DELETE CASCADE, action TEXT NOT NULL, attempt BIGINT NOT NULL, at BIGINT NOT NULL, text TEXT NOT NULL);
INSERT INTO "logs" VALUES(1,1,'p1/once',1,1798913707258,'café
');
CREATE TABLE plan_sources (plan_id BIGINT PRIMARY KEY REFERENCES plans ON DELETE CASCADE, file TEXT NOT NULL, folder TEXT NOT NULL, text TEXT NOT NULL, variables TEXT NOT NULL, git TEXT NOT NULL);
INSERT INTO "plan_sources" VALUES(1,'done.yaml','/srv/plans','apiVersion: planifest.io/v1alpha1
kind: Plan
metadata: {name: done}
spec:
  phases:
  - name: p1
    actions:
    - {name: once, executor: shell, spec: {script: "echo once >> ran; echo café"}}
    - {name: kept, executor: shell, spec: {script: touch kept, check: test -e kept}, dependsOn: [once]}
','{}','');
INSERT INTO "plan_sources" VALUES(2,'failed.yaml','/srv/plans','apiVersion: planifest.io/v1alpha1
kind: Plan
metadata: {name: failed}
spec:
  phases:
  - name: p1
    actions:
    - {name: first, executor: shell, spec: {script: echo first >> ran}}
    - {name: second, executor: shell, spec: {script: test -e mended}, dependsOn: [first]}
','{}','');
INSERT INTO "plan_sources" VALUES(3,'approved.yaml','/srv/plans','apiVersion: planifest.io/v1alpha1
kind: Plan
metadata: {name: approved}
spec:
  phases:
  - name: p1
    actions:
    - {name: ask, executor: pause}
    - {name: after, executor: shell, spec: {script: echo after >> ran}, dependsOn: [ask]}
','{}','');
INSERT INTO "plan_sources" VALUES(4,'killed.yaml','/srv/plans','apiVersion: planifest.io/v1alpha1
kind: Plan
metadata: {name: killed}
spec:
  phases:
  - name: p1
    actions:
    - {name: doubt, executor: shell, spec: {script: echo doubt >> ran; kill -9 $PPID}}
','{}','');
CREATE TABLE plans (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, digest TEXT NOT NULL, seniority BIGINT NOT NULL, round BIGINT NOT NULL, status TEXT NOT NULL, message TEXT NOT NULL, started_at BIGINT NOT NULL, finished_at BIGINT NOT NULL, driver TEXT NOT NULL, cancelled_by TEXT NOT NULL);
INSERT INTO "plans" VALUES(1,'done','ab4ccdfe8f0aaeb7c5729d09365880e9',1,1,'Succeeded','',1798913707245,1798913707284,'root@web1, process 11850','');
INSERT INTO "plans" VALUES(2,'failed','da4a059f42680c395702c954dfea0ab5',2,1,'Failed','p1/second: the command exited with status 1',1798913707330,1798913707351,'root@web1, process 11860','');
INSERT INTO "plans" VALUES(3,'approved','d0aae254cf0aed96204c185d65c1c63f',3,1,'Waiting','p1/ask: waits for approval',1798913707397,0,'root@web1, process 11866','');
INSERT INTO "plans" VALUES(4,'killed','6048315fc27491dd09a0dd5bb973a942',4,1,'Running','',1798913708441,0,'root@web1, process 11995','');
CREATE TABLE schema_version (version BIGINT NOT NULL);
INSERT INTO "schema_version" VALUES(1);
CREATE INDEX logs_by_plan ON logs (plan_id, id);
CREATE INDEX claims_by_plan ON claims (plan_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('plans',5);
INSERT INTO "sqlite_sequence" VALUES('logs',2);
COMMIT;
