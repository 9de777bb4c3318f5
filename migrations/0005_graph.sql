-- The graph gets columns and indexes, and what is bulky is compressed.
-- Projections are derived, so they are dropped here, and each session is analysed again from its records.

-- A guess from the records themselves, by which a session is listed until it has been analysed.
ALTER TABLE sessions ADD title text, ADD active_at timestamptz;
UPDATE sessions SET title = p.title, active_at = p.active_at FROM projections p WHERE p.session_id = sessions.id;

DROP VIEW session_states;
DROP TABLE projections, steps, nodes, edges, touches, symbols;
TRUNCATE facts;

ALTER TABLE analyses
    DROP blobs,
    -- Stands for the session in the large tables, where its id would take more room than the rest of a row.
    ADD key integer GENERATED ALWAYS AS IDENTITY UNIQUE,
    -- How many more bytes of patches its report may gain before it is written whole again.
    ADD patch_allowance integer NOT NULL DEFAULT 0;

-- The records that arrived together. `records` keeps those of a backup, or of an earlier release,
-- until they have been moved here.
CREATE TABLE record_batches (
    session_id text NOT NULL,
    source     text NOT NULL,
    arrival    bigint NOT NULL,  -- the revision that it gave its session
    ids        text[] NOT NULL,
    positions  bigint[] NOT NULL,
    lengths    integer[] NOT NULL,  -- of each body, in bytes
    bodies     bytea NOT NULL,  -- one after another, compressed with zstd
    PRIMARY KEY (session_id, arrival),
    FOREIGN KEY (session_id, source) REFERENCES sources ON DELETE CASCADE
);

-- A hash of each record's source and id, so that none is stored twice.
CREATE TABLE record_ids (
    session_key integer NOT NULL,
    id          bytea NOT NULL,
    PRIMARY KEY (session_key, id)
);

-- A content has its text either plain, or compressed with zstd.
ALTER TABLE contents ALTER text DROP NOT NULL, ADD packed bytea, ADD CHECK ((text IS NULL) <> (packed IS NULL));

-- A session whose row is missing, or behind in revision or version, is waiting for analysis: this is the job queue.
CREATE TABLE projections (
    session_id    text PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    session_key   integer NOT NULL UNIQUE,
    repository_id text NOT NULL,
    revision      bigint NOT NULL,
    version       integer NOT NULL,
    active_at     timestamptz NOT NULL,
    title         text NOT NULL,
    words         tsvector NOT NULL,
    summary       text NOT NULL,  -- these three are JSON
    activity      text NOT NULL,
    segments      text NOT NULL
);
CREATE INDEX projections_by_activity ON projections (active_at);
CREATE INDEX projections_by_word ON projections USING gin (words) WITH (fastupdate = off);

CREATE VIEW session_states AS
SELECT s.id, s.repository_id, s.checkout, s.rev, s.ignored, s.reads, s.review, s.changed_at,
    coalesce(s.active_at, s.created_at) AS active_at, p.revision AS projected, p.version,
    CASE WHEN s.reads = '{}' THEN s.revision
    ELSE greatest(s.revision, (SELECT max(revision) FROM sessions WHERE id = ANY(s.reads))) END AS revision
FROM sessions s LEFT JOIN projections p ON p.session_id = s.id;

-- A session's report: the earliest row has it whole, and each later one a patch.
CREATE TABLE report_parts (
    session_key integer NOT NULL,
    revision    bigint NOT NULL,
    body        bytea NOT NULL,  -- JSON, compressed with zstd
    PRIMARY KEY (session_key, revision)
);

CREATE TABLE steps (
    session_key integer NOT NULL,
    number      integer NOT NULL,
    revision    bigint NOT NULL,  -- at which the step last changed
    time        bigint,  -- Unix milliseconds
    kind        text NOT NULL,
    targets     bytea NOT NULL,  -- the ids of what it was about, one after another
    paths       text NOT NULL,  -- these two are in lower case, for searching
    words       tsvector NOT NULL,
    body        text NOT NULL,  -- JSON
    detail      bytea NOT NULL,  -- these two are JSON, compressed with zstd
    whole_call  bytea,  -- its input and output, where `detail` has parts of them
    bulk_hash   bigint NOT NULL,  -- of that and of its writings
    PRIMARY KEY (session_key, number)
);
CREATE INDEX steps_by_word ON steps USING gin (words);

CREATE TABLE messages (
    session_key integer NOT NULL,
    number      integer NOT NULL,
    time        bigint,  -- Unix milliseconds
    words       tsvector NOT NULL,
    body        bytea NOT NULL,  -- JSON, compressed with zstd
    PRIMARY KEY (session_key, number)
);
CREATE INDEX messages_by_word ON messages USING gin (words);

-- The lines that a step added and removed.
CREATE TABLE writings (
    session_key integer NOT NULL,
    step        integer NOT NULL,
    time        bigint,  -- Unix milliseconds
    keys        integer[] NOT NULL,  -- hashes of its paths and of its longest lines
    body        bytea NOT NULL,  -- JSON, compressed with zstd
    PRIMARY KEY (session_key, step)
);
CREATE INDEX writings_by_key ON writings USING gin (keys);

-- A version of a node or an edge holds from `from_step` until just before `until_step`.
-- The id of a symbol is the same in every session on its repository.
CREATE TABLE nodes (
    session_key integer NOT NULL,
    from_step   integer NOT NULL,
    until_step  integer,
    start_line  integer,
    end_line    integer,
    is_deleted  boolean NOT NULL,
    id          bytea NOT NULL,
    type        text NOT NULL,
    kind        text NOT NULL,
    name        text NOT NULL,  -- qualified
    path        text,
    content     text,  -- the blob that its lines point into
    detail      text NOT NULL,  -- the rest, as JSON
    PRIMARY KEY (session_key, from_step, id)
);
CREATE INDEX files_by_session ON nodes (session_key) WHERE kind = 'file';

CREATE TABLE edges (
    session_key integer NOT NULL,
    from_step   integer NOT NULL,
    until_step  integer,
    step        integer,  -- that produced it
    line        integer,
    confidence  real NOT NULL,
    source      bytea NOT NULL,
    target      bytea NOT NULL,
    kind        text NOT NULL,
    reason      text NOT NULL,
    guard       text,
    PRIMARY KEY (session_key, from_step, source, target, kind)
);
CREATE INDEX calls_by_target ON edges (target) WHERE kind = 'CALLS';

-- Each touched symbol once, so that a search by name grows with the code and not with the sessions.
CREATE TABLE symbols (
    id            bytea PRIMARY KEY,
    repository_id text NOT NULL,
    name          text NOT NULL,
    kind          text NOT NULL,
    path          text NOT NULL
);

-- Where each session ended up with each symbol and file that it saw or changed.
CREATE TABLE touches (
    time        bigint NOT NULL,  -- of the step, or 0
    session_key integer NOT NULL,
    step        integer NOT NULL,
    edits       integer NOT NULL,  -- that make up the session's net change to it
    symbol      bytea NOT NULL,
    attention   text NOT NULL,
    PRIMARY KEY (session_key, symbol)
);
CREATE INDEX touches_by_symbol ON touches (symbol, time);

-- Whether any of the symbols whose ids stand one after another is of a kind.
CREATE FUNCTION has_kind(ids bytea, wanted text) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT EXISTS (
        SELECT FROM generate_series(1, length(ids), 16) AS start JOIN symbols ON id = substring(ids FROM start FOR 16)
        WHERE kind = wanted
    )
$$;

-- A foreign key would be checked for each row that is written, and a session writes thousands.
CREATE FUNCTION forget_projection(key integer) RETURNS void LANGUAGE sql AS $$
    DELETE FROM report_parts WHERE session_key = key;
    DELETE FROM steps WHERE session_key = key;
    DELETE FROM messages WHERE session_key = key;
    DELETE FROM writings WHERE session_key = key;
    DELETE FROM nodes WHERE session_key = key;
    DELETE FROM edges WHERE session_key = key;
    DELETE FROM touches WHERE session_key = key;
$$;

CREATE FUNCTION forget_session() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM forget_projection(OLD.key);
    DELETE FROM record_ids WHERE session_key = OLD.key;
    RETURN NULL;
END $$;
CREATE TRIGGER forget_session AFTER DELETE ON analyses FOR EACH ROW EXECUTE FUNCTION forget_session();

-- What zstd has compressed is not tried again.
ALTER TABLE record_batches ALTER bodies SET STORAGE EXTERNAL;
ALTER TABLE contents ALTER packed SET STORAGE EXTERNAL;
ALTER TABLE facts ALTER body SET STORAGE EXTERNAL;
ALTER TABLE report_parts ALTER body SET STORAGE EXTERNAL;
ALTER TABLE steps ALTER detail SET STORAGE EXTERNAL;
ALTER TABLE steps ALTER whole_call SET STORAGE EXTERNAL;
ALTER TABLE messages ALTER body SET STORAGE EXTERNAL;
ALTER TABLE writings ALTER body SET STORAGE EXTERNAL;

-- The tokens that added to a session which another began.
ALTER TABLE sessions ADD COLUMN other_senders text[] NOT NULL DEFAULT '{}';
