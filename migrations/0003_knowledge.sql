-- What users add beside corrections: their own types, templates and coverage.

CREATE TABLE types (
    name text PRIMARY KEY,
    body jsonb NOT NULL
);

-- `session_id` is set for one that came in an event.
CREATE TABLE instances (
    repository_id text NOT NULL REFERENCES repositories,
    type          text NOT NULL REFERENCES types,
    id            text NOT NULL,
    session_id    text,
    body          jsonb NOT NULL,
    PRIMARY KEY (repository_id, id)
);

CREATE TABLE templates (
    name          text PRIMARY KEY,
    repository_id text NOT NULL,
    body          jsonb NOT NULL
);

-- The latest LCOV report of a repository: the symbols that it found run, and not run.
CREATE TABLE coverage (
    repository_id text PRIMARY KEY REFERENCES repositories,
    body          jsonb NOT NULL
);

-- Each time that a hook gave an agent guidance, or was asked for it.
CREATE TABLE uses (
    session_id   text NOT NULL,
    subject      text NOT NULL,  -- what was said; the same is not said twice
    times        integer NOT NULL,
    milliseconds bigint NOT NULL,
    PRIMARY KEY (session_id, subject)
);
