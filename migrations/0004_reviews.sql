-- A row that is queued or running is a job. `checkpoint` is the pipeline's state after its latest node.
CREATE TABLE reviews (
    id            bigserial PRIMARY KEY,
    repository_id text,
    subject       text NOT NULL,  -- the pull request or branch; a newer run supersedes those before it
    head          text NOT NULL,
    state         text NOT NULL,
    attempts      integer NOT NULL DEFAULT 0,
    request       jsonb NOT NULL,
    checkpoint    text,
    review        text,
    created_at    timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX reviews_by_subject ON reviews (subject, id);
CREATE INDEX reviews_to_do ON reviews (id) WHERE state IN ('queued', 'running');

CREATE TABLE review_deliveries (
    id        text PRIMARY KEY,
    review_id bigint NOT NULL REFERENCES reviews ON DELETE CASCADE
);

-- A model's answers, by a hash of the block, the prompt and the model.
CREATE TABLE review_answers (
    key        text PRIMARY KEY,
    body       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE review_decisions (
    repository_id text NOT NULL,
    fingerprint   text NOT NULL,
    decision      text NOT NULL,
    author        text NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (repository_id, fingerprint)
);
