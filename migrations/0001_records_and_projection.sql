-- Three kinds of record that are never rewritten (source records, contents, corrections),
-- and a projection of them that can be dropped and rebuilt.

CREATE TABLE repositories (
    id   text PRIMARY KEY,  -- the root commit, or a UUID
    name text NOT NULL
);

-- Remotes and folders by which a repository is also known.
CREATE TABLE repository_aliases (
    alias         text PRIMARY KEY,
    repository_id text NOT NULL REFERENCES repositories
);

-- The order of arrival, across all sessions.
CREATE SEQUENCE arrivals;

CREATE TABLE sessions (
    id            text PRIMARY KEY,
    repository_id text REFERENCES repositories,
    checkout      text,  -- as given with --repo
    rev           text,  -- as given with --rev, resolved
    ignored       text[] NOT NULL DEFAULT '{}',  -- the paths that it touched and its repository ignores
    reads         text[] NOT NULL DEFAULT '{}',  -- the subagents' and rivals' sessions that its analysis reads
    review        bigint UNIQUE,  -- set where the session is the trace of that review, and no agent's
    sender        text NOT NULL,  -- the name of the token that began it
    created_at    timestamptz NOT NULL DEFAULT now(),
    changed_at    timestamptz NOT NULL DEFAULT now(),
    -- Moves on whenever the analysis has something new to read.
    revision      bigint NOT NULL DEFAULT nextval('arrivals')
);

CREATE INDEX sessions_by_repository ON sessions (repository_id);

-- Whether a repository is within a token's scope. NULL stands for all of them.
CREATE FUNCTION within(repository text, scope text[]) RETURNS boolean LANGUAGE sql IMMUTABLE
AS 'SELECT scope IS NULL OR coalesce(repository = ANY(scope), false)';

-- The session that an OpenTelemetry trace has turned out to belong to.
CREATE TABLE traces (
    id         text PRIMARY KEY,
    session_id text NOT NULL
);

CREATE TABLE sources (
    session_id  text NOT NULL REFERENCES sessions ON DELETE CASCADE,
    name        text NOT NULL,
    format      text NOT NULL,
    fingerprint text NOT NULL,
    warnings    text[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (session_id, name)
);

CREATE TABLE records (
    session_id    text NOT NULL,
    source        text NOT NULL,
    id            text NOT NULL,
    repository_id text,
    position      bigint NOT NULL,
    arrival       bigint NOT NULL DEFAULT nextval('arrivals'),
    body          text NOT NULL,  -- redacted JSON; jsonb would refuse some of what logs hold
    PRIMARY KEY (session_id, source, id),
    FOREIGN KEY (session_id, source) REFERENCES sources ON DELETE CASCADE
);

CREATE TABLE contents (
    repository_id text NOT NULL,
    blob          text NOT NULL,  -- git's id of the original; `text` is redacted
    text          text NOT NULL,
    PRIMARY KEY (repository_id, blob)
);

-- Folders by content, so that neighbouring commits share nearly all of theirs.
CREATE TABLE trees (
    repository_id text NOT NULL,
    id            text NOT NULL,
    files         text[] NOT NULL,
    blobs         text[] NOT NULL,
    folders       text[] NOT NULL,
    subtrees      text[] NOT NULL,
    PRIMARY KEY (repository_id, id)
);

-- The trees that a session started from, kept so that it can be analysed again without its checkout.
CREATE TABLE bases (
    session_id text NOT NULL REFERENCES sessions ON DELETE CASCADE,
    position   integer NOT NULL,
    commit     text,
    tree_id    text NOT NULL,
    PRIMARY KEY (session_id, position)
);

-- Undo is another entry. `subject` is the identity of a symbol, step or edge, never a projected row.
CREATE TABLE corrections (
    id            bigint PRIMARY KEY DEFAULT nextval('arrivals'),
    repository_id text NOT NULL REFERENCES repositories,
    session_id    text,
    author        text NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now(),
    kind          text NOT NULL,
    subject       text NOT NULL,
    body          jsonb NOT NULL,
    undoes        bigint REFERENCES corrections
);
CREATE INDEX corrections_by_subject ON corrections (repository_id, subject);

-- Everything below is derived.

CREATE TABLE facts (
    repository_id text NOT NULL,
    blob          text NOT NULL,
    parser        text NOT NULL,
    version       integer NOT NULL,
    body          bytea NOT NULL,
    PRIMARY KEY (repository_id, blob, parser)
);

-- A worker locks a session's row for as long as it analyses it.
CREATE TABLE analyses (
    session_id text PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    attempts   integer NOT NULL DEFAULT 0,
    blobs      text[] NOT NULL DEFAULT '{}'  -- the contents that its nodes point into
);

-- A session whose row is missing, or behind in revision or version, is waiting for analysis: this is the job queue.
CREATE TABLE projections (
    session_id text PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    revision   bigint NOT NULL,
    version    integer NOT NULL,
    active_at  timestamptz NOT NULL,
    summary    text NOT NULL,
    report     text NOT NULL,
    pulse      text NOT NULL,
    repository_id text NOT NULL,
    title      text NOT NULL,
    words      tsvector NOT NULL
);
CREATE INDEX projections_by_activity ON projections (active_at);
CREATE INDEX projections_by_word ON projections USING gin (words) WITH (fastupdate = off);

CREATE VIEW session_states AS
SELECT s.id, s.repository_id, s.checkout, s.rev, s.ignored, s.reads, s.review, s.changed_at, p.revision AS projected, p.version,
    CASE WHEN s.reads = '{}' THEN s.revision
    ELSE greatest(s.revision, (SELECT max(revision) FROM sessions WHERE id = ANY(s.reads))) END AS revision
FROM sessions s LEFT JOIN projections p ON p.session_id = s.id;

-- In the four tables below, `digest` is a hash of the rest of a row, so that one more step writes little.
CREATE TABLE steps (
    session_id    text NOT NULL REFERENCES sessions ON DELETE CASCADE,
    repository_id text NOT NULL,
    key           text NOT NULL,
    digest        bigint NOT NULL,
    revision      bigint NOT NULL,  -- at which the row last changed
    number        integer NOT NULL,
    kind          text NOT NULL,
    time          bigint,  -- Unix milliseconds
    targets       text[] NOT NULL,  -- the ids of what it was about
    paths         text NOT NULL,  -- these two are in lower case, for searching
    words         tsvector NOT NULL,
    body          text NOT NULL,
    detail        text NOT NULL,
    PRIMARY KEY (session_id, key)
);
CREATE INDEX steps_in_order ON steps (session_id, number);
CREATE INDEX steps_by_word ON steps USING gin (words);

-- A node or edge holds from `from_step` until just before `until_step`.
CREATE TABLE nodes (
    session_id    text NOT NULL REFERENCES sessions ON DELETE CASCADE,
    repository_id text NOT NULL,
    key           text NOT NULL,
    digest        bigint NOT NULL,
    from_step     integer NOT NULL,
    until_step    integer,
    body          text NOT NULL,
    PRIMARY KEY (session_id, key)
);

CREATE TABLE edges (
    LIKE nodes INCLUDING ALL,
    FOREIGN KEY (session_id) REFERENCES sessions ON DELETE CASCADE
);

-- Where each session ended up with each symbol and file that it saw or changed. `key` is the symbol's id.
CREATE TABLE touches (
    session_id    text NOT NULL REFERENCES sessions ON DELETE CASCADE,
    repository_id text NOT NULL,
    key           text NOT NULL,
    digest        bigint NOT NULL,
    name          text NOT NULL,
    kind          text NOT NULL,
    path          text NOT NULL,
    attention     text NOT NULL,
    step          integer NOT NULL,
    time          bigint NOT NULL,  -- of that step, or 0
    PRIMARY KEY (session_id, key)
);
CREATE INDEX touches_by_symbol ON touches (repository_id, key, time);

-- Each touched symbol once, so that a search by name grows with the code and not with the sessions.
CREATE TABLE symbols (
    repository_id text NOT NULL,
    key           text NOT NULL,
    name          text NOT NULL,
    kind          text NOT NULL,
    path          text NOT NULL,
    PRIMARY KEY (repository_id, key)
);

-- Renames and moves, which notes and history follow.
CREATE TABLE renames (
    session_id    text NOT NULL REFERENCES sessions ON DELETE CASCADE,
    repository_id text NOT NULL,
    body          text NOT NULL,
    PRIMARY KEY (session_id, repository_id)
);
CREATE INDEX renames_by_repository ON renames (repository_id);

-- Source text compresses several times faster with lz4, where the server has it.
DO $$
BEGIN
    EXECUTE 'ALTER TABLE records ALTER body SET COMPRESSION lz4';
    EXECUTE 'ALTER TABLE contents ALTER text SET COMPRESSION lz4';
    EXECUTE 'ALTER TABLE facts ALTER body SET COMPRESSION lz4';
EXCEPTION WHEN feature_not_supported OR syntax_error THEN
    NULL;
END $$;
