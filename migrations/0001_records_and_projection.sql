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
    created_at    timestamptz NOT NULL DEFAULT now(),
    -- Moves on whenever the analysis has something new to read.
    revision      bigint NOT NULL DEFAULT nextval('arrivals')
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

-- A session whose row is missing, or behind in revision or version, is waiting for analysis: this is the job queue.
CREATE TABLE projections (
    session_id text PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    revision   bigint NOT NULL,
    version    integer NOT NULL,
    active_at  timestamptz NOT NULL,
    summary    text NOT NULL,
    report     text NOT NULL
);

CREATE TABLE steps (
    session_id    text NOT NULL REFERENCES sessions ON DELETE CASCADE,
    repository_id text NOT NULL,
    number        integer NOT NULL,
    revision      bigint NOT NULL,  -- at which the row last changed
    body          text NOT NULL,
    detail        text NOT NULL,
    PRIMARY KEY (session_id, number)
);

-- A node or edge holds from `from_step` until just before `until_step`.
CREATE TABLE nodes (
    session_id    text NOT NULL REFERENCES sessions ON DELETE CASCADE,
    repository_id text NOT NULL,
    key           text NOT NULL,
    from_step     integer NOT NULL,
    until_step    integer,
    body          text NOT NULL,
    PRIMARY KEY (session_id, key, from_step)
);

CREATE TABLE edges (
    LIKE nodes INCLUDING ALL,
    FOREIGN KEY (session_id) REFERENCES sessions ON DELETE CASCADE
);

-- Source text compresses several times faster with lz4, where the server has it.
DO $$
BEGIN
    EXECUTE 'ALTER TABLE records ALTER body SET COMPRESSION lz4';
    EXECUTE 'ALTER TABLE contents ALTER text SET COMPRESSION lz4';
    EXECUTE 'ALTER TABLE facts ALTER body SET COMPRESSION lz4';
EXCEPTION WHEN feature_not_supported OR syntax_error THEN
    NULL;
END $$;
