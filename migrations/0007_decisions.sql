-- A decision keeps its finding, by which the same claim is known in other words, and teaches later reviews.
ALTER TABLE review_decisions
    ADD finding text,  -- JSON; an older decision's is in the review that reported it
    ADD reason  text;
