package store

import "fmt"

// A script is SQL for both back ends.
type script struct{ sqlite, postgres string }

// migrations[n] takes the data from format n to n+1. A released step never changes.
// All pending steps run in the transaction that claims the data, on the connection
// that holds its lock, so a crash leaves the old format whole.
var migrations = []script{{
	sqlite: `
CREATE TABLE realm (
	format INTEGER NOT NULL, id INTEGER NOT NULL, name TEXT NOT NULL,
	holder INTEGER NOT NULL, commits INTEGER NOT NULL, reserved INTEGER NOT NULL);
INSERT INTO realm VALUES (1, 0, '', 0, 0, 0);
CREATE TABLE state (
	owner TEXT NOT NULL, key BLOB NOT NULL, value BLOB NOT NULL,
	PRIMARY KEY (owner, key)) WITHOUT ROWID;
CREATE TABLE accounts (
	id INTEGER PRIMARY KEY, kind TEXT NOT NULL, login TEXT NOT NULL, secret TEXT NOT NULL,
	last_player INTEGER NOT NULL, created INTEGER NOT NULL,
	UNIQUE (kind, login));
CREATE TABLE players (
	id INTEGER PRIMARY KEY, account INTEGER NOT NULL REFERENCES accounts,
	name TEXT NOT NULL, name_key TEXT NOT NULL, guest BOOLEAN NOT NULL,
	created INTEGER NOT NULL, last_login INTEGER NOT NULL,
	UNIQUE (name_key, guest));
CREATE INDEX players_by_account ON players (account);
CREATE TABLE bans (
	account INTEGER NOT NULL, address TEXT NOT NULL, reason TEXT NOT NULL,
	created INTEGER NOT NULL, until INTEGER NOT NULL,
	PRIMARY KEY (account, address));
CREATE TABLE audit (
	id INTEGER PRIMARY KEY, time INTEGER NOT NULL, actor TEXT NOT NULL, address TEXT NOT NULL,
	action TEXT NOT NULL, target TEXT NOT NULL, detail TEXT NOT NULL, error TEXT NOT NULL);`,

	// A PostgreSQL index entry holds under 3 KB, so state is indexed by its keys' hashes.
	postgres: `
CREATE TABLE realm (
	format integer NOT NULL, id integer PRIMARY KEY, name text NOT NULL,
	holder bigint NOT NULL, commits bigint NOT NULL, reserved bigint NOT NULL);
INSERT INTO realm VALUES (1, 0, '', 0, 0, 0);
CREATE TABLE state (
	owner bytea NOT NULL, key_hash bytea NOT NULL, key bytea NOT NULL, value bytea NOT NULL,
	PRIMARY KEY (owner, key_hash));
CREATE TABLE accounts (
	id bigint PRIMARY KEY, kind text NOT NULL, login text COLLATE "C" NOT NULL, secret text NOT NULL,
	last_player bigint NOT NULL, created bigint NOT NULL,
	UNIQUE (kind, login));
CREATE TABLE players (
	id bigint PRIMARY KEY, account bigint NOT NULL REFERENCES accounts,
	name text NOT NULL, name_key text COLLATE "C" NOT NULL, guest boolean NOT NULL,
	created bigint NOT NULL, last_login bigint NOT NULL,
	UNIQUE (name_key, guest));
CREATE INDEX players_by_account ON players (account);
CREATE TABLE bans (
	account bigint NOT NULL, address text COLLATE "C" NOT NULL, reason text NOT NULL,
	created bigint NOT NULL, until bigint NOT NULL,
	PRIMARY KEY (account, address));
CREATE TABLE audit (
	id bigint PRIMARY KEY, time bigint NOT NULL, actor text NOT NULL, address text NOT NULL,
	action text NOT NULL, target text NOT NULL, detail text NOT NULL, error text NOT NULL);`,
}, {
	// Each place, item and first starts with the ID of its index, so that no query has two keys for a planner to choose from.
	// ledger.go explains the ledger's tables, and nodes.go and holders.go those for several nodes.
	sqlite: `
CREATE TABLE links (
	account INTEGER NOT NULL, place INTEGER NOT NULL, kind TEXT NOT NULL, login TEXT NOT NULL, secret TEXT NOT NULL,
	PRIMARY KEY (account, place), UNIQUE (kind, login));
CREATE TABLE login_tokens (hash TEXT PRIMARY KEY, account INTEGER NOT NULL, player INTEGER NOT NULL, used INTEGER NOT NULL);
CREATE INDEX login_tokens_by_account ON login_tokens (account);
CREATE TABLE likenesses (player INTEGER PRIMARY KEY, likeness TEXT NOT NULL);
CREATE INDEX players_by_likeness ON likenesses (likeness);
CREATE TABLE former_names (player INTEGER NOT NULL, name TEXT NOT NULL, PRIMARY KEY (player, name));
CREATE TABLE deletions (account INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE receipts (key TEXT PRIMARY KEY, request TEXT NOT NULL, post INTEGER NOT NULL, time INTEGER NOT NULL);
CREATE INDEX receipts_by_time ON receipts (time);
CREATE TABLE indexes (
	id INTEGER PRIMARY KEY, definition TEXT NOT NULL, state TEXT NOT NULL, next_owner BLOB NOT NULL, next_key BLOB NOT NULL);
CREATE TABLE index_entries (
	place BLOB PRIMARY KEY, item BLOB NOT NULL UNIQUE, player INTEGER NOT NULL, value BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE index_spans (first BLOB PRIMARY KEY, entries INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE ledger (last INTEGER PRIMARY KEY, first INTEGER NOT NULL, owners BLOB NOT NULL, data BLOB NOT NULL);
CREATE TABLE ledger_start (number INTEGER NOT NULL);
INSERT INTO ledger_start SELECT CASE WHEN EXISTS (SELECT 1 FROM state) THEN -1 ELSE 0 END;
CREATE TABLE versions (name TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE versions_revision (number INTEGER NOT NULL);
INSERT INTO versions_revision VALUES (0);
ALTER TABLE realm ADD COLUMN given INTEGER NOT NULL DEFAULT 0;
CREATE TABLE nodes (
	id INTEGER PRIMARY KEY, name TEXT NOT NULL, key INTEGER NOT NULL, protocol INTEGER NOT NULL,
	beat INTEGER NOT NULL, info BLOB NOT NULL);
CREATE TABLE holders (owner BLOB PRIMARY KEY, node INTEGER NOT NULL, giver INTEGER NOT NULL);
CREATE TABLE deliveries (owner BLOB NOT NULL, id INTEGER NOT NULL, value BLOB NOT NULL, PRIMARY KEY (owner, id));`,
	postgres: `
CREATE TABLE links (
	account bigint NOT NULL, place integer NOT NULL, kind text NOT NULL, login text COLLATE "C" NOT NULL, secret text NOT NULL,
	PRIMARY KEY (account, place), UNIQUE (kind, login));
CREATE TABLE login_tokens (hash text COLLATE "C" PRIMARY KEY, account bigint NOT NULL, player bigint NOT NULL, used bigint NOT NULL);
CREATE INDEX login_tokens_by_account ON login_tokens (account);
CREATE TABLE likenesses (player bigint PRIMARY KEY, likeness text COLLATE "C" NOT NULL);
CREATE INDEX players_by_likeness ON likenesses (likeness);
CREATE TABLE former_names (player bigint NOT NULL, name text COLLATE "C" NOT NULL, PRIMARY KEY (player, name));
CREATE TABLE deletions (account bigint PRIMARY KEY, record text NOT NULL);
CREATE TABLE receipts (key text COLLATE "C" PRIMARY KEY, request text NOT NULL, post bigint NOT NULL, time bigint NOT NULL);
CREATE INDEX receipts_by_time ON receipts (time);
CREATE TABLE indexes (
	id bigint PRIMARY KEY, definition text NOT NULL, state text NOT NULL, next_owner bytea NOT NULL, next_key bytea NOT NULL);
CREATE TABLE index_entries (place bytea PRIMARY KEY, item bytea NOT NULL UNIQUE, player bigint NOT NULL, value bytea NOT NULL);
CREATE TABLE index_spans (first bytea PRIMARY KEY, entries integer NOT NULL) WITH (fillfactor = 50);
CREATE TABLE ledger (last bigint PRIMARY KEY, first bigint NOT NULL, owners bytea NOT NULL, data bytea NOT NULL);
ALTER TABLE ledger ALTER data SET STORAGE EXTERNAL, ALTER owners SET STORAGE MAIN;
CREATE TABLE ledger_start (number bigint NOT NULL);
INSERT INTO ledger_start SELECT CASE WHEN EXISTS (SELECT 1 FROM state) THEN -1 ELSE 0 END;
CREATE TABLE versions (name text COLLATE "C" PRIMARY KEY, data bytea NOT NULL);
ALTER TABLE versions ALTER data SET STORAGE EXTERNAL;
CREATE TABLE versions_revision (number bigint NOT NULL);
INSERT INTO versions_revision VALUES (0);
ALTER TABLE realm ADD COLUMN given bigint NOT NULL DEFAULT 0;
CREATE TABLE nodes (
	id bigint PRIMARY KEY, name text NOT NULL, key bigint NOT NULL, protocol integer NOT NULL,
	beat bigint NOT NULL, info bytea NOT NULL) WITH (fillfactor = 20);
CREATE TABLE holders (owner bytea PRIMARY KEY, node bigint NOT NULL, giver bigint NOT NULL);
CREATE TABLE deliveries (owner bytea NOT NULL, id bigint NOT NULL, value bytea NOT NULL, PRIMARY KEY (owner, id));`,
}}

// sideTables are added to a database that lacks them. They are no part of its format, since a release
// that does not know them can use the rest. realm_identity tells this realm's database from any other,
// and damage.go explains detour.
var sideTables = script{
	sqlite: `
CREATE TABLE realm_identity (id TEXT NOT NULL);
INSERT INTO realm_identity VALUES ('%s');
CREATE TABLE detour (
	owner TEXT NOT NULL, key BLOB NOT NULL, value BLOB, deleted BOOLEAN NOT NULL,
	PRIMARY KEY (owner, key)) WITHOUT ROWID;`,
	postgres: `
CREATE TABLE realm_identity (id text PRIMARY KEY);
INSERT INTO realm_identity VALUES ('%s');
CREATE TABLE detour (
	owner bytea NOT NULL, key bytea NOT NULL, value bytea, deleted boolean NOT NULL,
	PRIMARY KEY (owner, key));`,
}

// Format is the format of the databases that this release writes.
func Format() int { return len(migrations) }

// A header is what the data says of itself. It is zero in an empty database.
type header struct {
	format  int
	realmID int
	realm   string
	// identity is empty until a server has added the sideTables.
	identity string
	commits  int64
	reserved uint64
}

// readHeader refuses a newer format, of which it reads only realm.format.
// countTables counts the tables of a name.
func readHeader(q *session, countTables string) (h header, err error) {
	var tables int
	if _, err := q.row(countTables, []any{"realm"}, &tables); err != nil || tables == 0 {
		return h, err
	}
	if _, err := q.row(`SELECT format FROM realm`, nil, &h.format); err != nil {
		return h, err
	}
	if h.format > len(migrations) {
		return h, fmt.Errorf("%w (%d; this release knows up to %d); upgrade Hotbay, or restore an older backup", ErrNewerFormat, h.format, len(migrations))
	}
	if h.format < 1 {
		return h, fmt.Errorf("its realm table names no format; restore a backup")
	}
	if _, err := q.row(`SELECT id, name, commits, reserved FROM realm`, nil, &h.realmID, &h.realm, &h.commits, &h.reserved); err != nil {
		return h, err
	}
	if _, err := q.row(countTables, []any{"realm_identity"}, &tables); err != nil || tables == 0 {
		return h, err
	}
	_, err = q.row(`SELECT id FROM realm_identity`, nil, &h.identity)
	return h, err
}

func (h header) belongsTo(realmID int) error {
	if h.format > 0 && h.realmID != realmID {
		return fmt.Errorf("the data belongs to realm %q with ID %d, and this server has ID %d; set the realm's ID back, or use other data", h.realm, h.realmID, realmID)
	}
	return nil
}
