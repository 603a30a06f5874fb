-- A database as version 1 has it. Never change this: a new version adds a file of its own.
PRAGMA application_id = 1919706478;
PRAGMA user_version = 1;
CREATE TABLE games (place INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, created TEXT NOT NULL, settings TEXT NOT NULL);
CREATE TABLE bans (place INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL, ip TEXT NOT NULL,
                   mac TEXT NOT NULL, at TEXT NOT NULL, who TEXT NOT NULL);
CREATE TABLE lifted_bans (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE audit (place INTEGER PRIMARY KEY, at TEXT NOT NULL, who TEXT NOT NULL, action TEXT NOT NULL,
                    session TEXT NOT NULL, detail TEXT NOT NULL);
INSERT INTO games VALUES (1, '0a1b2c3d', '2026-12-01T10:00:00Z',
  '{"name":"Flags","password":"x","gameType":2,"maxPlayers":8,"maps":["T-Flags"],"port":4000,
    "cvars":{"sv_scoreLimit":"30"},"adminUser":[90,111,235],"adminPassword":"y","voteOn":["changemap"],"private":false,
    "bans":[{"name":"Bob","ip":"192.0.2.1"}]}');
INSERT INTO bans VALUES (1, '0123456789abcdef', 'A network', '127.0.9.0/24', '', '2026-12-01T10:01:00Z', 'ann');
INSERT INTO lifted_bans VALUES ('fedcba9876543210');
INSERT INTO audit VALUES (1, '2026-12-01T10:00:00Z', 'ann', 'create', '0a1b2c3d', 'Flags');
