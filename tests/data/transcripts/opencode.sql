-- Three tables of a database that opencode 1.19.5 wrote.
CREATE TABLE `message` (
          `id` text PRIMARY KEY,
          `session_id` text NOT NULL,
          `time_created` integer NOT NULL,
          `time_updated` integer NOT NULL,
          `data` text NOT NULL,
          CONSTRAINT `fk_message_session_id_session_id_fk` FOREIGN KEY (`session_id`) REFERENCES `session`(`id`) ON DELETE CASCADE
        );
INSERT INTO "message" VALUES('msg_2cb893250001hnZ16kdV9xdsAq','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711095888,1798711101388,'{"role":"user","time":{"created":1798711095888},"agent":"build","model":{"providerID":"mock","modelID":"mock"},"summary":{"diffs":[{"file":"a.txt","patch":"Index: a.txt\n===================================================================\n--- a.txt\t\n+++ a.txt\t\n@@ -1,1 +1,1 @@\n-one\n+two\n","additions":1,"deletions":1,"status":"modified"}]}}');
INSERT INTO "message" VALUES('msg_2cb8938d5001Fo14URIRNlFpXc','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711097557,1798711099407,'{"parentID":"msg_2cb893250001hnZ16kdV9xdsAq","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/dev/project","root":"/home/dev/project"},"cost":0,"tokens":{"total":11,"input":10,"output":1,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"mock","time":{"created":1798711097557,"completed":1798711099406},"finish":"tool-calls"}');
INSERT INTO "message" VALUES('msg_2cb894017001CEAIoT6vRI5HCK','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711099415,1798711099730,'{"parentID":"msg_2cb893250001hnZ16kdV9xdsAq","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/dev/project","root":"/home/dev/project"},"cost":0,"tokens":{"total":11,"input":10,"output":1,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"mock","time":{"created":1798711099415,"completed":1798711099727},"finish":"tool-calls"}');
INSERT INTO "message" VALUES('msg_2cb894156001Q86gRbSHj5pluF','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711099734,1798711099988,'{"parentID":"msg_2cb893250001hnZ16kdV9xdsAq","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/dev/project","root":"/home/dev/project"},"cost":0,"tokens":{"total":11,"input":10,"output":1,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"mock","time":{"created":1798711099734,"completed":1798711099987},"finish":"tool-calls"}');
INSERT INTO "message" VALUES('msg_2cb89426e0012dBLDsvkZYwOnR','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711100014,1798711100493,'{"parentID":"msg_2cb893250001hnZ16kdV9xdsAq","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/dev/project","root":"/home/dev/project"},"cost":0,"tokens":{"total":11,"input":10,"output":1,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"mock","time":{"created":1798711100014,"completed":1798711100490},"finish":"tool-calls"}');
INSERT INTO "message" VALUES('msg_2cb89445d0018xRDxa1clY454o','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711100509,1798711101238,'{"parentID":"msg_2cb893250001hnZ16kdV9xdsAq","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/dev/project","root":"/home/dev/project"},"cost":0,"tokens":{"total":11,"input":10,"output":1,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"mock","time":{"created":1798711100509,"completed":1798711101238},"finish":"tool-calls"}');
INSERT INTO "message" VALUES('msg_2cb8944dc001wc7sNVHbuPtc14','ses_d3476bb31ffeFyLURgmBwrppyB',1798711100637,1798711101350,'{"role":"user","time":{"created":1798711100637},"agent":"general","model":{"providerID":"mock","modelID":"mock"},"summary":{"diffs":[]}}');
INSERT INTO "message" VALUES('msg_2cb8944f900110rUhv3Phnj0Ws','ses_d3476bb31ffeFyLURgmBwrppyB',1798711100665,1798711100930,'{"parentID":"msg_2cb8944dc001wc7sNVHbuPtc14","role":"assistant","mode":"general","agent":"general","path":{"cwd":"/home/dev/project","root":"/home/dev/project"},"cost":0,"tokens":{"total":11,"input":10,"output":1,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"mock","time":{"created":1798711100665,"completed":1798711100929},"finish":"tool-calls"}');
INSERT INTO "message" VALUES('msg_2cb894605001FaLMnzKGBD5XF1','ses_d3476bb31ffeFyLURgmBwrppyB',1798711100933,1798711101123,'{"parentID":"msg_2cb8944dc001wc7sNVHbuPtc14","role":"assistant","mode":"general","agent":"general","path":{"cwd":"/home/dev/project","root":"/home/dev/project"},"cost":0,"tokens":{"total":11,"input":10,"output":1,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"mock","time":{"created":1798711100933,"completed":1798711101122},"finish":"stop"}');
INSERT INTO "message" VALUES('msg_2cb8947390015QiBqqjzknCneB','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711101241,1798711101494,'{"parentID":"msg_2cb893250001hnZ16kdV9xdsAq","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/dev/project","root":"/home/dev/project"},"cost":0,"tokens":{"total":11,"input":10,"output":1,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"mock","time":{"created":1798711101241,"completed":1798711101493},"finish":"stop"}');
CREATE TABLE `part` (
          `id` text PRIMARY KEY,
          `message_id` text NOT NULL,
          `session_id` text NOT NULL,
          `time_created` integer NOT NULL,
          `time_updated` integer NOT NULL,
          `data` text NOT NULL,
          CONSTRAINT `fk_part_message_id_message_id_fk` FOREIGN KEY (`message_id`) REFERENCES `message`(`id`) ON DELETE CASCADE
        );
INSERT INTO "part" VALUES('prt_2cb893258001nT2iuuDQR7rhoa','msg_2cb893250001hnZ16kdV9xdsAq','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711095902,1798711095903,'{"type":"text","text":"\"No, use pnpm instead of npm.\""}');
INSERT INTO "part" VALUES('prt_2cb893e67001PrSBl3WgPq2bAB','msg_2cb8938d5001Fo14URIRNlFpXc','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711098984,1798711098991,'{"snapshot":"20e50a07feffafe7699bf38ff4027a606f406eaa","type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb893e71001i5tYIKPGv2IEba','msg_2cb8938d5001Fo14URIRNlFpXc','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711098994,1798711099276,'{"type":"tool","tool":"bash","callID":"call_0002","state":{"status":"completed","input":{"command":"echo oops; exit 3"},"output":"oops\n","metadata":{"output":"oops\n","exit":3,"truncated":false},"title":"echo oops; exit 3","time":{"start":1798711099012,"end":1798711099268}}}');
INSERT INTO "part" VALUES('prt_2cb893fd6001w5C7mJNY2c9DGr','msg_2cb8938d5001Fo14URIRNlFpXc','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711099350,1798711099351,'{"reason":"tool-calls","snapshot":"20e50a07feffafe7699bf38ff4027a606f406eaa","type":"step-finish","tokens":{"total":11,"input":10,"output":1,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
INSERT INTO "part" VALUES('prt_2cb8940af001MN2IVIKyWu2Qg1','msg_2cb894017001CEAIoT6vRI5HCK','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711099567,1798711099568,'{"snapshot":"20e50a07feffafe7699bf38ff4027a606f406eaa","type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb8940b20012ceb0hj8PcIow4','msg_2cb894017001CEAIoT6vRI5HCK','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711099570,1798711099627,'{"type":"tool","tool":"read","callID":"call_0003","state":{"status":"error","input":{"filePath":"/home/dev/project/gone"},"error":"File not found: /home/dev/project/gone","time":{"start":1798711099592,"end":1798711099626}}}');
INSERT INTO "part" VALUES('prt_2cb894130001R1SGv43U513M07','msg_2cb894017001CEAIoT6vRI5HCK','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711099696,1798711099697,'{"reason":"tool-calls","snapshot":"20e50a07feffafe7699bf38ff4027a606f406eaa","type":"step-finish","tokens":{"total":11,"input":10,"output":1,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
INSERT INTO "part" VALUES('prt_2cb8941a9001vLOfs3DnxTzuJT','msg_2cb894156001Q86gRbSHj5pluF','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711099818,1798711099821,'{"snapshot":"20e50a07feffafe7699bf38ff4027a606f406eaa","type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb8941b2001GIKPD4YhUGIQYB','msg_2cb894156001Q86gRbSHj5pluF','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711099826,1798711099871,'{"type":"tool","tool":"edit","callID":"call_0004","state":{"status":"completed","input":{"filePath":"/home/dev/project/a.txt","oldString":"one","newString":"two"},"output":"Edit applied successfully.","metadata":{"diagnostics":{},"diff":"Index: /home/dev/project/a.txt\n===================================================================\n--- /home/dev/project/a.txt\n+++ /home/dev/project/a.txt\n@@ -1,1 +1,1 @@\n-one\n+two\n","filediff":{"file":"/home/dev/project/a.txt","patch":"Index: /home/dev/project/a.txt\n===================================================================\n--- /home/dev/project/a.txt\n+++ /home/dev/project/a.txt\n@@ -1,1 +1,1 @@\n-one\n+two\n","additions":1,"deletions":1},"truncated":false},"title":"a.txt","time":{"start":1798711099843,"end":1798711099870}}}');
INSERT INTO "part" VALUES('prt_2cb89421d001McAgMUnIYKCYQh','msg_2cb894156001Q86gRbSHj5pluF','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711099933,1798711099936,'{"reason":"tool-calls","snapshot":"313eba2d168cdf6ede5f9caa87c9f1b5f7c3d304","type":"step-finish","tokens":{"total":11,"input":10,"output":1,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
INSERT INTO "part" VALUES('prt_2cb894250001grbl4pEh6QqOhl','msg_2cb894156001Q86gRbSHj5pluF','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711099984,1798711099985,'{"type":"patch","hash":"20e50a07feffafe7699bf38ff4027a606f406eaa","files":["/home/dev/project/a.txt"]}');
INSERT INTO "part" VALUES('prt_2cb8942ba001p5yHbvJu8VxJp5','msg_2cb89426e0012dBLDsvkZYwOnR','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711100091,1798711100091,'{"snapshot":"313eba2d168cdf6ede5f9caa87c9f1b5f7c3d304","type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb8942c400176katOVZZR7Gpr','msg_2cb89426e0012dBLDsvkZYwOnR','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711100100,1798711100435,'{"type":"tool","tool":"bash","callID":"call_0005","state":{"status":"completed","input":{"command":"sleep 5","timeout":200},"output":"(no output)\n\n<shell_metadata>\nshell tool terminated command after exceeding timeout 200 ms. If this command is expected to take longer and is not waiting for interactive input, retry with a larger timeout value in milliseconds.\n</shell_metadata>","metadata":{"output":"(no output)\n\n<shell_metadata>\nshell tool terminated command after exceeding timeout 200 ms. If this command is expected to take longer and is not waiting for interactive input, retry with a larger timeout value in milliseconds.\n</shell_metadata>","exit":null,"truncated":false},"title":"sleep 5","time":{"start":1798711100106,"end":1798711100434}}}');
INSERT INTO "part" VALUES('prt_2cb89443300167vWd445LkuKYK','msg_2cb89426e0012dBLDsvkZYwOnR','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711100467,1798711100468,'{"reason":"tool-calls","snapshot":"313eba2d168cdf6ede5f9caa87c9f1b5f7c3d304","type":"step-finish","tokens":{"total":11,"input":10,"output":1,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
INSERT INTO "part" VALUES('prt_2cb8944b40018tn45SaI8FbThm','msg_2cb89445d0018xRDxa1clY454o','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711100599,1798711100603,'{"snapshot":"313eba2d168cdf6ede5f9caa87c9f1b5f7c3d304","type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb8944bf0010LyMhG3YX4dOcQ','msg_2cb89445d0018xRDxa1clY454o','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711100607,1798711101148,'{"type":"tool","tool":"task","callID":"call_0006","state":{"status":"completed","input":{"description":"d","prompt":"Never use tabs.","subagent_type":"general"},"output":"<task id=\"ses_d3476bb31ffeFyLURgmBwrppyB\" state=\"completed\">\n<task_result>\nHelped.\n</task_result>\n</task>","metadata":{"parentSessionId":"ses_d3476ce34ffe1w6lq3Ds0d3oOe","sessionId":"ses_d3476bb31ffeFyLURgmBwrppyB","model":{"modelID":"mock","providerID":"mock"},"truncated":false},"title":"d","time":{"start":1798711100630,"end":1798711101143}}}');
INSERT INTO "part" VALUES('prt_2cb8944e0001xI63ZgzMHwa8x0','msg_2cb8944dc001wc7sNVHbuPtc14','ses_d3476bb31ffeFyLURgmBwrppyB',1798711100642,1798711100642,'{"type":"text","text":"Never use tabs."}');
INSERT INTO "part" VALUES('prt_2cb8945bf001lNAbZp9Q95Cn0B','msg_2cb8944f900110rUhv3Phnj0Ws','ses_d3476bb31ffeFyLURgmBwrppyB',1798711100863,1798711100870,'{"snapshot":"313eba2d168cdf6ede5f9caa87c9f1b5f7c3d304","type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb8945c7001cxSQkI56U40MKP','msg_2cb8944f900110rUhv3Phnj0Ws','ses_d3476bb31ffeFyLURgmBwrppyB',1798711100871,1798711100889,'{"type":"tool","tool":"bash","callID":"call_0007","state":{"status":"completed","input":{"command":"echo helping"},"output":"helping\n","metadata":{"output":"helping\n","exit":0,"truncated":false},"title":"echo helping","time":{"start":1798711100876,"end":1798711100888}}}');
INSERT INTO "part" VALUES('prt_2cb8945eb001Up2eXCRT9I0BJl','msg_2cb8944f900110rUhv3Phnj0Ws','ses_d3476bb31ffeFyLURgmBwrppyB',1798711100907,1798711100908,'{"reason":"tool-calls","snapshot":"313eba2d168cdf6ede5f9caa87c9f1b5f7c3d304","type":"step-finish","tokens":{"total":11,"input":10,"output":1,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
INSERT INTO "part" VALUES('prt_2cb894630001Alrsz4GOxXgqog','msg_2cb894605001FaLMnzKGBD5XF1','ses_d3476bb31ffeFyLURgmBwrppyB',1798711100976,1798711100983,'{"snapshot":"313eba2d168cdf6ede5f9caa87c9f1b5f7c3d304","type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb894638001mFlOyXK26lclDB','msg_2cb894605001FaLMnzKGBD5XF1','ses_d3476bb31ffeFyLURgmBwrppyB',1798711100984,1798711101008,'{"type":"text","text":"Helped.","time":{"start":1798711100984,"end":1798711101007}}');
INSERT INTO "part" VALUES('prt_2cb894692001UZJTR8LlI0I6qz','msg_2cb894605001FaLMnzKGBD5XF1','ses_d3476bb31ffeFyLURgmBwrppyB',1798711101075,1798711101075,'{"reason":"stop","snapshot":"313eba2d168cdf6ede5f9caa87c9f1b5f7c3d304","type":"step-finish","tokens":{"total":11,"input":10,"output":1,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
INSERT INTO "part" VALUES('prt_2cb894714001rAw2KEAIoNkhUE','msg_2cb89445d0018xRDxa1clY454o','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711101204,1798711101205,'{"reason":"tool-calls","snapshot":"313eba2d168cdf6ede5f9caa87c9f1b5f7c3d304","type":"step-finish","tokens":{"total":11,"input":10,"output":1,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
INSERT INTO "part" VALUES('prt_2cb89477a0014kYkdbF9IpCh7l','msg_2cb8947390015QiBqqjzknCneB','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711101307,1798711101307,'{"snapshot":"313eba2d168cdf6ede5f9caa87c9f1b5f7c3d304","type":"step-start"}');
INSERT INTO "part" VALUES('prt_2cb89477f0016oo1xNiYTbZ1Ec','msg_2cb8947390015QiBqqjzknCneB','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711101312,1798711101333,'{"type":"text","text":"Done.","time":{"start":1798711101311,"end":1798711101327}}');
INSERT INTO "part" VALUES('prt_2cb894801001MEYq6kGJtY7cPY','msg_2cb8947390015QiBqqjzknCneB','ses_d3476ce34ffe1w6lq3Ds0d3oOe',1798711101441,1798711101442,'{"reason":"stop","snapshot":"313eba2d168cdf6ede5f9caa87c9f1b5f7c3d304","type":"step-finish","tokens":{"total":11,"input":10,"output":1,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
CREATE TABLE `session` (
          `id` text PRIMARY KEY,
          `project_id` text NOT NULL,
          `workspace_id` text,
          `parent_id` text,
          `slug` text NOT NULL,
          `directory` text NOT NULL,
          `path` text,
          `title` text NOT NULL,
          `version` text NOT NULL,
          `share_url` text,
          `summary_additions` integer,
          `summary_deletions` integer,
          `summary_files` integer,
          `summary_diffs` text,
          `metadata` text,
          `cost` real DEFAULT 0 NOT NULL,
          `tokens_input` integer DEFAULT 0 NOT NULL,
          `tokens_output` integer DEFAULT 0 NOT NULL,
          `tokens_reasoning` integer DEFAULT 0 NOT NULL,
          `tokens_cache_read` integer DEFAULT 0 NOT NULL,
          `tokens_cache_write` integer DEFAULT 0 NOT NULL,
          `revert` text,
          `permission` text,
          `agent` text,
          `model` text,
          `time_created` integer NOT NULL,
          `time_updated` integer NOT NULL,
          `time_compacting` integer,
          `time_archived` integer,
          CONSTRAINT `fk_session_project_id_project_id_fk` FOREIGN KEY (`project_id`) REFERENCES `project`(`id`) ON DELETE CASCADE
        );
INSERT INTO "session" VALUES('ses_d3476ce34ffe1w6lq3Ds0d3oOe','global',NULL,NULL,'swift-eagle','/home/dev/project','','Done.','1.19.5',NULL,0,0,0,NULL,NULL,0.0,60,6,0,0,0,NULL,'[{"permission":"question","pattern":"*","action":"deny"},{"permission":"plan_enter","pattern":"*","action":"deny"},{"permission":"plan_exit","pattern":"*","action":"deny"}]','build','{"id":"mock","providerID":"mock","variant":"default"}',1798711095755,1798711101513,NULL,NULL);
INSERT INTO "session" VALUES('ses_d3476bb31ffeFyLURgmBwrppyB','global',NULL,'ses_d3476ce34ffe1w6lq3Ds0d3oOe','stellar-panda','/home/dev/project','','d (@general subagent)','1.19.5',NULL,0,0,0,NULL,NULL,0.0,20,2,0,0,0,NULL,'[{"permission":"question","pattern":"*","action":"deny"},{"permission":"plan_enter","pattern":"*","action":"deny"},{"permission":"plan_exit","pattern":"*","action":"deny"},{"permission":"task","pattern":"*","action":"deny"}]','general','{"id":"mock","providerID":"mock","variant":"default"}',1798711100622,1798711101159,NULL,NULL);
