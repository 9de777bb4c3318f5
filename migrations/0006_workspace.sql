-- What the inbox filters and sorts by, and what people have reviewed and viewed.

-- These repeat parts of the summary and the report. Each session is analysed again, which fills them.
ALTER TABLE projections
    ADD started_at      timestamptz,
    ADD cost            double precision,  -- in dollars
    ADD verdict         smallint,  -- 0 green, 1 amber, 2 red
    ADD changed_nothing boolean,
    ADD has_undone_work boolean,
    ADD format          text,
    ADD branch          text,
    ADD last_edit       text,  -- the id of that step
    ADD rules           text[],
    ADD models          text[];

-- A mark holds while the session's last edit is this one, and its verdict is no worse.
CREATE TABLE reviewed_sessions (
    session_id text PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    author     text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    last_edit  text,
    verdict    smallint NOT NULL
);

-- A hunk's id is a hash of its path and its changed lines, so the mark is the same on every page that has the hunk.
CREATE TABLE viewed_hunks (
    repository_id text NOT NULL,
    person        text NOT NULL,
    hunk          text NOT NULL,
    PRIMARY KEY (repository_id, person, hunk)
);

-- The agents' sessions, with the trays that each is in. One that `analysis` has not yet seen needs a look.
CREATE FUNCTION listings(analysis integer, scope text[], active_minutes integer) RETURNS TABLE (
    id text, repository_id text, sender text, active_at timestamptz, started_at timestamptz, cost double precision,
    verdict smallint, has_undone_work boolean, format text, branch text, rules text[], models text[],
    is_running boolean, is_reviewed boolean, changed_nothing boolean
) LANGUAGE sql STABLE AS $$
    SELECT s.id, s.repository_id, s.sender, coalesce(p.active_at, s.active_at, s.created_at),
        coalesce(p.started_at, p.active_at, s.active_at, s.created_at), p.cost,
        p.verdict, p.has_undone_work, p.format, p.branch, p.rules, p.models,
        coalesce(p.active_at > now() - make_interval(mins => active_minutes), false),
        coalesce(r.verdict >= p.verdict AND r.last_edit IS NOT DISTINCT FROM p.last_edit, false),
        coalesce(p.changed_nothing, false)
    FROM sessions s
    LEFT JOIN projections p ON p.session_id = s.id AND p.version = analysis
    LEFT JOIN reviewed_sessions r ON r.session_id = s.id
    WHERE s.review IS NULL AND within(s.repository_id, scope)
$$;
