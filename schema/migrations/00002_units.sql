-- +goose Up

ALTER TABLE notifications ADD COLUMN result TEXT NOT NULL DEFAULT '';
UPDATE notifications SET result = CASE
    WHEN outcome = 'sent' THEN 'sent'
    WHEN outcome = 'queued again by an operator' THEN 'requeued'
    WHEN outcome = 'dropped by an operator' THEN 'dropped'
    WHEN outcome = 'dropped: the channel was turned off' THEN 'turned_off'
    WHEN outcome = 'not sent: Shopify has the number already, or the line is fulfilled' THEN 'already_there'
    WHEN done_at IS NOT NULL THEN 'not_needed'
    ELSE '' END;
