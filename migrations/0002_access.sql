-- One row, which tells this database from any other.
CREATE TABLE installation (id uuid PRIMARY KEY);
INSERT INTO installation VALUES (gen_random_uuid());

CREATE TABLE tokens (
    hash         text PRIMARY KEY,  -- SHA-256, which is enough for a random secret
    name         text NOT NULL,
    role         text NOT NULL,
    repositories text[] NOT NULL,  -- ids, names or remotes; empty for all
    created_at   timestamptz NOT NULL DEFAULT now(),
    revoked_at   timestamptz
);
CREATE UNIQUE INDEX tokens_in_force ON tokens (name) WHERE revoked_at IS NULL;
