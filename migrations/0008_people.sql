-- People who sign in through OpenID Connect, the audit log, and whose a custom type is.

-- A browser's cookie holds the secret. These are left out of backups: their people just sign in again.
CREATE TABLE sign_ins (
    hash         text PRIMARY KEY,  -- SHA-256
    attempt      text NOT NULL UNIQUE,  -- the nonce of its ID token, which signs nobody in twice
    name         text NOT NULL,
    role         text NOT NULL,
    repositories text[] NOT NULL,  -- as a token's
    created_at   timestamptz NOT NULL DEFAULT now(),
    ends_at      timestamptz NOT NULL
);

-- The tokens and the sign-ins.
CREATE VIEW credentials AS
SELECT hash, name, role, repositories, created_at, revoked_at IS NULL AS is_in_force FROM tokens
UNION ALL SELECT hash, name, role, repositories, created_at, ends_at > now() FROM sign_ins;

CREATE TABLE audit_log (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    person     text NOT NULL,
    action     text NOT NULL,
    subject    text NOT NULL
);
CREATE INDEX audit_log_by_time ON audit_log (created_at);

-- Those of the confined tokens that have declared it.
ALTER TABLE types ADD repositories text[] NOT NULL DEFAULT '{}';
