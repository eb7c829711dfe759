-- +goose Up

-- Format version 2: a kit is one paid unit, and a subscriber is one person. ../schema.sql shows the result, and explains each column.
-- Which lines are kits depends on the catalog, which version 1 did not store. So this queues
-- every order, and the service gives the kits their units when it first reconciles each.

DROP VIEW v_kits;
DROP VIEW v_charges;
DROP VIEW v_problems;
DROP TRIGGER kits_count_insert;
DROP TRIGGER kits_count_update;
DROP TABLE skipped_skus; -- other_products is filled from the orders
DELETE FROM marks WHERE name IN ('listing_lags', 'addresses_forgotten');

----------------------------------------------------------------- journal

ALTER TABLE notifications ADD COLUMN result TEXT NOT NULL DEFAULT '';
UPDATE notifications SET result = CASE
    WHEN outcome = 'sent' THEN 'sent'
    WHEN outcome = 'queued again by an operator' THEN 'requeued'
    WHEN outcome = 'dropped by an operator' THEN 'dropped'
    WHEN outcome = 'dropped: the channel was turned off' THEN 'turned_off'
    WHEN outcome = 'not sent: Shopify has the number already, or the line is fulfilled' THEN 'already_there'
    WHEN done_at IS NOT NULL THEN 'not_needed'
    ELSE '' END;

-- Version 1 kept a step's charge only in its text, unless a channel was on.
ALTER TABLE history ADD COLUMN charge_id INTEGER;
UPDATE history SET charge_id = CAST(substr(text, length('charge ') + 1) AS INTEGER) WHERE event = 'rotation.advanced';

ALTER TABLE problems ADD COLUMN instance TEXT NOT NULL DEFAULT '';
ALTER TABLE problems ADD COLUMN snoozed_until INTEGER CHECK (snoozed_until IS NULL OR closed_at IS NULL);
ALTER TABLE problems ADD COLUMN closed_by TEXT NOT NULL DEFAULT '';
ALTER TABLE problems ADD COLUMN alert_at INTEGER;
CREATE INDEX problems_snoozed ON problems (snoozed_until) WHERE snoozed_until IS NOT NULL;
CREATE INDEX problems_alert ON problems (alert_at) WHERE alert_at IS NOT NULL;
UPDATE problems SET closed_by = coalesce((
    SELECT max(actor) FROM history h
    WHERE h.subject = problems.subject AND event = 'problem.closed' AND text = kind AND at = closed_at), '')
WHERE closed_at IS NOT NULL;

-- second_subscription is now a kit's hold, and the charge that moved no rotation has a kind of its own.
UPDATE history SET notice = json_set(notice, '$.kind', 'not_rotated')
WHERE subject IN (SELECT subject FROM problems WHERE kind = 'second_subscription') AND notice ->> 'kind' = 'second_subscription';
UPDATE problems SET kind = 'not_rotated' WHERE kind = 'second_subscription';

INSERT INTO marks
SELECT 'outage:' || subject, min(opened_at), 'ongoing' FROM problems
WHERE closed_at IS NULL AND kind IN ('vendor_down', 'job_failing', 'bad_signatures', 'notification_failing') GROUP BY subject;

------------------------------------------------------------------- inbox

-- Only an open paid_at_cutover carries over. Whoever resolved one left the order to the previous system.
ALTER TABLE orders ADD COLUMN announced_at INTEGER;
UPDATE orders SET announced_at = updated_at
WHERE id IN (SELECT CAST(substr(subject, length('order:') + 1) AS INTEGER) FROM problems WHERE kind = 'paid_at_cutover' AND closed_at IS NULL);

ALTER TABLE orders ADD COLUMN address_at INTEGER;
ALTER TABLE orders ADD COLUMN tags TEXT;
ALTER TABLE orders ADD COLUMN status TEXT NOT NULL DEFAULT '{}';
UPDATE orders SET address_at = updated_at WHERE contact ->> '$.address.line1' <> '';

ALTER TABLE reversals RENAME TO old_reversals;
CREATE TABLE reversals (
    order_id  INTEGER NOT NULL,
    kind      TEXT NOT NULL CHECK (kind IN ('order_cancelled', 'order_refunded', 'charge_refunded', 'line_refunded', 'money_refunded')),
    refund_id INTEGER NOT NULL,
    line_id   INTEGER NOT NULL,
    variant   INTEGER NOT NULL,
    sku       TEXT NOT NULL,
    quantity  INTEGER NOT NULL,
    cents     INTEGER NOT NULL,
    PRIMARY KEY (order_id, kind, refund_id, line_id)
) STRICT, WITHOUT ROWID;
-- A refund in full now covers the lines that the order had, and not those that an edit may add.
INSERT INTO reversals
SELECT DISTINCT r.order_id, kind, refund_id, coalesce(line.value ->> 'id', line_id), variant, sku,
       iif(line.value ->> 'id' IS NULL, quantity, line.value ->> 'quantity'), 0
FROM old_reversals r LEFT JOIN orders o ON o.id = r.order_id AND kind = 'order_refunded' LEFT JOIN json_each(o.lines) line
WHERE true ON CONFLICT DO NOTHING;
DROP TABLE old_reversals;

DROP INDEX charges_claim;

------------------------------------------------------------- subscribers

-- Each subscriber of version 1 holds their account, and keeps its id.
ALTER TABLE subscribers RENAME TO old_subscribers;
CREATE TABLE subscribers (
    id                  TEXT PRIMARY KEY,
    customer_id         INTEGER NOT NULL,
    shopify_customer_id TEXT GENERATED ALWAYS AS ('gid://shopify/Customer/' || id) STORED,
    email               TEXT NOT NULL,
    first_name          TEXT NOT NULL,
    last_name           TEXT NOT NULL,
    phone               TEXT NOT NULL,
    date_of_birth       TEXT NOT NULL,
    sex                 TEXT NOT NULL CHECK (sex = '' OR sex = 'male' OR sex = 'female'),
    other_names         TEXT,
    email_key           TEXT NOT NULL,
    first_name_key      TEXT NOT NULL,
    last_name_key       TEXT NOT NULL,
    created_at          INTEGER NOT NULL
) STRICT;
INSERT INTO subscribers (id, customer_id, email, first_name, last_name, phone, date_of_birth, sex, email_key, first_name_key, last_name_key, created_at)
SELECT id, id, email, first_name, last_name, phone, date_of_birth, sex, email_key, first_name_key, last_name_key, created_at FROM old_subscribers;

ALTER TABLE erasures RENAME TO old_erasures;
CREATE TABLE erasures (
    person    TEXT PRIMARY KEY,
    erased_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO erasures SELECT customer_id, erased_at FROM old_erasures;
DROP TABLE old_erasures;

CREATE TABLE subscriptions (
    id          INTEGER PRIMARY KEY,
    person      TEXT NOT NULL,
    chosen      INTEGER NOT NULL,
    parcel_name TEXT NOT NULL,
    active      INTEGER NOT NULL
) STRICT;
CREATE INDEX subscriptions_person ON subscriptions (person);
INSERT INTO subscriptions SELECT subscription_id, subscriber_id, 0, '{}', NOT cancelled FROM rotations WHERE subscription_id IS NOT NULL;

----------------------------------------------------------------- catalog

CREATE TABLE catalog (
    position      INTEGER PRIMARY KEY,
    sku           TEXT NOT NULL,
    sku_key       TEXT NOT NULL,
    configuration TEXT NOT NULL,
    panel         TEXT NOT NULL,
    sex           TEXT NOT NULL,
    variant       INTEGER NOT NULL
) STRICT;

CREATE TABLE catalog_history (
    sku_key       TEXT NOT NULL,
    configuration TEXT NOT NULL,
    PRIMARY KEY (sku_key, configuration)
) STRICT, WITHOUT ROWID;
INSERT INTO catalog_history SELECT DISTINCT lower(sku), configuration FROM kits WHERE sku <> '' AND state = 'ordered';

CREATE TABLE other_products (
    name_key   TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    title      TEXT NOT NULL DEFAULT '',
    orders     INTEGER NOT NULL DEFAULT 0,
    last_at    INTEGER,
    ignored_by TEXT NOT NULL DEFAULT ''
) STRICT, WITHOUT ROWID;
CREATE INDEX other_products_unknown ON other_products (name_key) WHERE ignored_by = '' AND orders > 0;

CREATE TABLE other_lines (
    order_id INTEGER NOT NULL,
    name_key TEXT NOT NULL,
    variant  INTEGER NOT NULL,
    PRIMARY KEY (order_id, name_key, variant)
) STRICT, WITHOUT ROWID;
CREATE INDEX other_lines_name ON other_lines (name_key);
CREATE INDEX other_lines_variant ON other_lines (variant);

------------------------------------------------------------- fulfillment

CREATE TABLE runs (
    id         INTEGER PRIMARY KEY,
    started_at INTEGER NOT NULL,
    settings   TEXT NOT NULL
) STRICT;

ALTER TABLE kits RENAME TO old_kits;
ALTER TABLE tasso_orders RENAME TO old_tasso_orders;

CREATE TABLE kits (
    id             INTEGER PRIMARY KEY,
    order_id       INTEGER NOT NULL,
    number         INTEGER NOT NULL CHECK (number >= 1),
    product        TEXT,
    ordinal        INTEGER NOT NULL,
    line_id        INTEGER NOT NULL,
    sku            TEXT NOT NULL,
    configuration  TEXT NOT NULL,
    panel          TEXT NOT NULL,
    sex            TEXT NOT NULL,
    variant        INTEGER NOT NULL,
    original       INTEGER,
    replaces       TEXT,
    person         TEXT,
    paid_at        INTEGER NOT NULL,
    claimed_at     INTEGER NOT NULL,
    found_late     INTEGER NOT NULL,
    decisions      TEXT NOT NULL,
    state          TEXT NOT NULL,
    reason         TEXT NOT NULL,
    private        TEXT NOT NULL,
    since          INTEGER NOT NULL,
    due_at         INTEGER,
    attempts       INTEGER NOT NULL,
    tasso_order_id TEXT,
    status         TEXT NOT NULL,
    milestone      INTEGER NOT NULL,
    CONSTRAINT one_kit_per_name UNIQUE (order_id, number),
    CONSTRAINT one_kit_per_unit UNIQUE (order_id, product, ordinal),
    CHECK (state = 'waiting' OR state = 'sending' OR state = 'unconfirmed' OR state = 'ordered'
        OR state = 'held' OR state = 'skipped' OR state = 'cancelled'),
    CHECK ((state = 'ordered') = (tasso_order_id IS NOT NULL)),
    CHECK (state = 'waiting' OR due_at IS NULL),
    CHECK (reason <> '' OR (state <> 'held' AND state <> 'skipped' AND state <> 'cancelled')),
    CHECK ((original IS NULL) = (replaces IS NULL)),
    CHECK (original IS NULL OR product IS NULL)
) STRICT;

-- What each old kit's history and problems say of it.
CREATE TEMP TABLE upgrade (id INTEGER PRIMARY KEY, subject TEXT, cancelled_by TEXT, resolved_by TEXT, resolved_at INTEGER, resent_by TEXT, resent_at INTEGER);
INSERT INTO upgrade (id, subject) SELECT id, 'order:' || order_id || iif(number > 1, '-' || number, '') FROM old_kits;
UPDATE upgrade SET cancelled_by = coalesce((
    SELECT nullif(actor, '') FROM history h WHERE h.subject = upgrade.subject AND event = 'kit.cancelled' ORDER BY id DESC LIMIT 1), 'an operator')
WHERE id IN (SELECT id FROM old_kits WHERE reason = 'by_operator');
-- A kit was left as it stood if a person resolved the latest problem about that, and the kit has not moved since.
UPDATE upgrade SET (resolved_by, resolved_at) = (
    SELECT iif(closed_by <> '' AND NOT EXISTS (
        SELECT 1 FROM history h WHERE h.subject = p.subject AND at > closed_at AND event GLOB 'kit.*' AND event <> 'kit.not_returned'), closed_by, NULL), closed_at
    FROM problems p, old_kits k WHERE p.subject = upgrade.subject AND k.id = upgrade.id AND CASE k.state
        WHEN 'held' THEN kind = k.reason
        WHEN 'unconfirmed' THEN kind = 'unconfirmed'
        WHEN 'ordered' THEN kind IN ('kit_trouble', 'not_shipped', 'stuck_in_transit', 'tasso_order_missing')
            AND NOT EXISTS (SELECT 1 FROM old_kits other WHERE other.replaces = k.tasso_order_id AND other.state <> 'cancelled') END
    ORDER BY p.id DESC LIMIT 1)
WHERE subject IN (SELECT subject FROM problems WHERE closed_by <> '');
-- Only a person's word allows another send. A kit that version 1 meant to send again by itself becomes unconfirmed.
UPDATE upgrade SET (resent_by, resent_at) = (
    SELECT actor, at FROM history h, old_kits k WHERE h.subject = upgrade.subject AND k.id = upgrade.id
    AND event = 'kit.resent' AND at >= k.doubted_at AND NOT EXISTS (
        SELECT 1 FROM history later WHERE later.subject = h.subject AND later.event = 'kit.unconfirmed' AND later.id > h.id)
    ORDER BY h.id DESC LIMIT 1)
WHERE id IN (SELECT id FROM old_kits WHERE doubts > 0);

WITH RECURSIVE unit (id, original) AS (
    SELECT k.id, replaced.number FROM old_kits k
    JOIN old_tasso_orders t ON t.id = k.replaces JOIN old_kits replaced ON replaced.id = t.kit_id AND replaced.replaces IS NULL
    UNION SELECT k.id, unit.original FROM unit JOIN old_tasso_orders t ON t.kit_id = unit.id JOIN old_kits k ON k.replaces = t.id)
INSERT INTO kits
SELECT k.id, order_id, number, NULL, 0, 0, sku, configuration, '', '', 0,
       iif(replaces IS NULL, NULL, coalesce(unit.original, 1)), replaces, customer_id, paid_at, claimed_at, 0,
       json_patch(overrides, json_object(
           -- A further unit had a kit only if a person had ordered it.
           'waived', iif(number > 1 AND replaces IS NULL, json_insert(coalesce(overrides -> 'waived', '[]'), '$[#]', 'extra_kits'), overrides -> 'waived'),
           -- Whoever resolved a kit's problem had been shown its candidates, so they are not reported again.
           'dismissed', iif(overrides ->> 'dismissed' IS NOT NULL OR resolved_by IS NOT NULL AND (state = 'unconfirmed' OR reason = 'possible_duplicate'), json((
               SELECT json_group_array(t.id) FROM old_tasso_orders t INDEXED BY tasso_orders_patient
               WHERE kit_id IS NULL AND (seq <= overrides ->> 'dismissed' OR resolved_by IS NOT NULL AND first_seen_at <= resolved_at) AND patient_id IN (
                   SELECT id FROM patients p WHERE p.customer_id = k.customer_id UNION ALL SELECT id FROM patients WHERE unreadable))), NULL),
           'resend', iif(resent_by IS NOT NULL OR doubts > 0 AND state IN ('sending', 'ordered'), json_object(
               'permit', 1, 'by', coalesce(resent_by, ''), 'at', strftime('%Y-%m-%dT%H:%M:%fZ', coalesce(resent_at, sent_at) / 1000.0, 'unixepoch')), NULL),
           'write_off', iif(coalesce(cancelled_by, resolved_by) IS NULL, NULL, json_object('by', coalesce(cancelled_by, resolved_by), 'status', status)))),
       state, reason, private,
       coalesce(ordered_at, iif(state IN ('waiting', 'sending'), watch_at - 3600000, NULL), claimed_at),
       due_at, iif(state = 'waiting' AND reason IN ('tasso_unavailable', 'internal_error'), attempts, 0), tasso_order_id, status, milestone
FROM old_kits k JOIN upgrade USING (id) LEFT JOIN unit ON unit.id = k.id;

INSERT INTO history (at, subject, event, text, private, actor)
SELECT CAST(unixepoch('subsec') * 1000 AS INTEGER), subject, 'kit.cancelled', 'written off at the upgrade, since its problem was resolved with nothing done', '', resolved_by
FROM upgrade WHERE resolved_by IS NOT NULL;

CREATE TABLE tasso_orders (
    seq             INTEGER PRIMARY KEY,
    id              TEXT NOT NULL UNIQUE,
    kit_id          INTEGER REFERENCES kits,
    patient_id      TEXT NOT NULL,
    configuration   TEXT NOT NULL,
    reference       TEXT,
    raw_status      TEXT NOT NULL,
    status          TEXT NOT NULL,
    changed_at      INTEGER,
    earliest_at     INTEGER NOT NULL,
    tracking_number TEXT,
    carrier         TEXT NOT NULL,
    replaces        TEXT,
    replaced_by     TEXT,
    first_seen_at   INTEGER NOT NULL,
    fetch_at        INTEGER,
    missing         INTEGER NOT NULL,
    reminded        INTEGER NOT NULL,
    changed         INTEGER NOT NULL
) STRICT;
-- Version 1 guessed the patient of an order that Tasso had not shown.
INSERT INTO tasso_orders
SELECT seq, t.id, kit_id, iif(t.status = '' AND t.replaces IS NULL, '', patient_id), t.configuration, reference, raw_status, t.status, changed_at,
       coalesce(earliest_at, first_seen_at), tracking_number, carrier, t.replaces, replaced_by, first_seen_at, fetch_at,
       EXISTS (SELECT 1 FROM problems p WHERE p.subject = u.subject AND kind = 'tasso_order_missing' AND (closed_at IS NULL OR closed_by <> '' AND t.status = '')),
       coalesce(k.status = 'AT_PATIENT' AND watch_at IS NULL, 0), 0
FROM old_tasso_orders t LEFT JOIN old_kits k ON k.tasso_order_id = t.id LEFT JOIN upgrade u ON u.id = k.id;

CREATE TABLE sends (
    id             INTEGER PRIMARY KEY,
    kit_id         INTEGER NOT NULL REFERENCES kits,
    permit         INTEGER NOT NULL,
    authorised_by  TEXT NOT NULL,
    run_id         INTEGER REFERENCES runs,
    at             INTEGER NOT NULL,
    outcome        TEXT NOT NULL CHECK (outcome = 'in_flight' OR outcome = 'accepted' OR outcome = 'reply_lost'
                       OR outcome = 'interrupted' OR outcome = 'not_taken'),
    tasso_order_id TEXT,
    private        TEXT NOT NULL DEFAULT '',
    ship_to        TEXT,
    CHECK ((outcome = 'accepted') = (tasso_order_id IS NOT NULL))
) STRICT;
-- Version 1 kept a kit's first send in doubt, and its last send of any kind.
INSERT INTO sends (kit_id, permit, authorised_by, at, outcome, private)
SELECT id, 0, '', iif(state = 'unconfirmed', sent_at, doubted_at), iif(reason = 'interrupted', 'interrupted', 'reply_lost'), iif(state = 'unconfirmed', private, '')
FROM old_kits WHERE doubts > 0 AND state NOT IN ('skipped', 'cancelled') OR state = 'unconfirmed';
INSERT INTO sends (kit_id, permit, authorised_by, at, outcome, tasso_order_id)
SELECT k.id, doubts > 0, coalesce(resent_by, ''), sent_at,
       CASE WHEN state = 'sending' THEN 'in_flight' WHEN t.id IS NULL THEN 'reply_lost' ELSE 'accepted' END, t.id
FROM old_kits k JOIN upgrade USING (id) LEFT JOIN (
    SELECT kit_id, max(id) AS id FROM old_tasso_orders WHERE placed_at IS NOT NULL GROUP BY kit_id) t ON t.kit_id = k.id
WHERE state = 'sending' OR state = 'ordered' AND (t.id IS NOT NULL OR doubted_at IS NOT NULL);

CREATE TABLE details_links (
    id          INTEGER PRIMARY KEY,
    token       TEXT NOT NULL UNIQUE,
    kit_id      INTEGER NOT NULL REFERENCES kits,
    created_at  INTEGER NOT NULL,
    emailed     INTEGER NOT NULL,
    answered_at INTEGER
) STRICT;
CREATE INDEX details_links_kit ON details_links (kit_id);

CREATE TABLE order_timers (
    order_id        INTEGER PRIMARY KEY,
    reconcile_at    INTEGER,
    lookup_at       INTEGER,
    lookups         INTEGER NOT NULL DEFAULT 0,
    no_charge_found INTEGER NOT NULL DEFAULT 0,
    upgraded        INTEGER NOT NULL DEFAULT 0,
    written_off_by  TEXT NOT NULL DEFAULT ''
) STRICT;
INSERT INTO order_timers (order_id, reconcile_at, upgraded, written_off_by)
SELECT order_id, 1, 1, coalesce((SELECT closed_by FROM problems WHERE subject = 'order:' || order_id AND kind = 'extra_kits' ORDER BY id DESC LIMIT 1), '')
FROM old_kits WHERE number = 1;
INSERT INTO order_timers (order_id, reconcile_at, upgraded)
SELECT order_id, coalesce(claim_at, 1), claim_at IS NULL FROM charges WHERE order_id IS NOT NULL ON CONFLICT DO NOTHING;

ALTER TABLE patients RENAME TO old_patients;
CREATE TABLE patients (
    id         TEXT PRIMARY KEY,
    person     TEXT,
    chosen     INTEGER NOT NULL DEFAULT 0,
    unreadable INTEGER NOT NULL DEFAULT 0,
    details    TEXT,
    synced_run INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
INSERT INTO patients (id, person, chosen, unreadable) SELECT id, customer_id, chosen, unreadable FROM old_patients;
DROP TABLE old_patients;
CREATE INDEX patients_unreadable ON patients (id) WHERE unreadable;
CREATE INDEX patients_person ON patients (person, chosen DESC, id) WHERE person IS NOT NULL;

CREATE TABLE patient_attempts (
    person TEXT PRIMARY KEY,
    at     INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO patient_attempts
SELECT customer_id, max(patient_tried_at) FROM old_kits WHERE patient_tried_at IS NOT NULL AND customer_id IS NOT NULL GROUP BY customer_id;

DROP TABLE old_tasso_orders;
DROP TABLE old_kits;

CREATE UNIQUE INDEX kits_tasso_order ON kits (tasso_order_id) WHERE tasso_order_id IS NOT NULL;
CREATE UNIQUE INDEX kits_replaces ON kits (replaces) WHERE replaces IS NOT NULL;
CREATE INDEX kits_stage ON kits (state, status);
CREATE INDEX kits_person ON kits (person) WHERE person IS NOT NULL;
CREATE INDEX kits_unsettled ON kits (person) WHERE state = 'sending' OR state = 'unconfirmed' OR reason = 'possible_duplicate';
CREATE INDEX kits_due ON kits (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX tasso_orders_patient ON tasso_orders (patient_id);
CREATE INDEX tasso_orders_unlinked ON tasso_orders (patient_id) WHERE kit_id IS NULL;
CREATE INDEX tasso_orders_unlinked_since ON tasso_orders (earliest_at) WHERE kit_id IS NULL;
CREATE INDEX tasso_orders_reference ON tasso_orders (reference) WHERE kit_id IS NULL AND reference IS NOT NULL;
CREATE INDEX tasso_orders_tracking ON tasso_orders (tracking_number) WHERE tracking_number IS NOT NULL;
CREATE INDEX tasso_orders_fetch ON tasso_orders (fetch_at) WHERE fetch_at IS NOT NULL;
CREATE INDEX tasso_orders_changed ON tasso_orders (seq) WHERE changed;
CREATE UNIQUE INDEX one_send_per_permit ON sends (kit_id, permit) WHERE outcome <> 'not_taken';
CREATE INDEX sends_in_flight ON sends (id) WHERE outcome = 'in_flight';
CREATE INDEX sends_unknown ON sends (at) WHERE outcome = 'reply_lost' OR outcome = 'interrupted';
CREATE INDEX order_timers_reconcile ON order_timers (reconcile_at) WHERE reconcile_at IS NOT NULL;
CREATE INDEX order_timers_lookup ON order_timers (lookup_at) WHERE lookup_at IS NOT NULL;

-- +goose StatementBegin
CREATE TRIGGER kits_count_insert AFTER INSERT ON kits BEGIN
    INSERT INTO kit_stages VALUES (new.state, new.status, 1) ON CONFLICT DO UPDATE SET kits = kits + 1;
    INSERT INTO kit_days SELECT new.since / 86400000, 1 WHERE new.state = 'ordered' AND new.decisions ->> 'imported' IS NULL
        ON CONFLICT DO UPDATE SET kits = kits + 1;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER kits_count_update AFTER UPDATE ON kits WHEN old.state <> new.state OR old.status <> new.status BEGIN
    UPDATE kit_stages SET kits = kits - 1 WHERE state = old.state AND status = old.status;
    INSERT INTO kit_stages VALUES (new.state, new.status, 1) ON CONFLICT DO UPDATE SET kits = kits + 1;
    INSERT INTO kit_days SELECT new.since / 86400000, 1
        WHERE old.state <> 'ordered' AND new.state = 'ordered' AND new.decisions ->> 'imported' IS NULL
        ON CONFLICT DO UPDATE SET kits = kits + 1;
    UPDATE kit_days SET kits = max(kits - 1, 0)
        WHERE old.state = 'ordered' AND new.state <> 'ordered' AND old.decisions ->> 'imported' IS NULL AND day = old.since / 86400000;
END;
-- +goose StatementEnd

---------------------------------------------------------------- rotation

ALTER TABLE rotations RENAME TO old_rotations;
CREATE TABLE rotations (
    subscriber_id   TEXT PRIMARY KEY REFERENCES subscribers,
    panels          TEXT NOT NULL,
    position        INTEGER NOT NULL CHECK (position >= 0 AND position < json_array_length(panels)),
    cycle           INTEGER NOT NULL CHECK (cycle >= 1),
    steps           INTEGER NOT NULL CHECK (steps >= 0),
    next_panel      TEXT NOT NULL CHECK (next_panel = panels ->> position),
    epoch           INTEGER NOT NULL,
    subscription_id INTEGER,
    cancelled       INTEGER NOT NULL,
    succeeded       TEXT NOT NULL,
    status_at       INTEGER,
    swap_at         INTEGER,
    swap_attempts   INTEGER NOT NULL,
    seen_variant    INTEGER,
    seen_at         INTEGER,
    renews_on       TEXT NOT NULL,
    moved_at        INTEGER,
    swap_error      TEXT NOT NULL,
    unknown_variant INTEGER NOT NULL
) STRICT;
INSERT INTO rotations
SELECT subscriber_id, panels, position, cycle, steps, next_panel, epoch, subscription_id, cancelled, succeeded, status_at,
       swap_at, swap_attempts, seen_variant, seen_at, renews_on,
       (SELECT max(at) FROM history WHERE subject = 'subscriber:' || subscriber_id AND event IN ('rotation.moved', 'rotation.reordered')),
       coalesce((SELECT private FROM problems WHERE subject = 'subscriber:' || subscriber_id AND kind = 'rotation_variant_desync' AND closed_at IS NULL), ''),
       EXISTS (SELECT 1 FROM problems WHERE subject = 'subscriber:' || subscriber_id AND kind = 'unknown_variant' AND closed_at IS NULL)
FROM old_rotations;
DROP TABLE old_rotations;
DROP TABLE old_subscribers;
CREATE INDEX subscribers_customer ON subscribers (customer_id);
CREATE INDEX subscribers_email ON subscribers (email_key);
CREATE INDEX subscribers_first_name ON subscribers (first_name_key, last_name_key);
CREATE INDEX subscribers_last_name ON subscribers (last_name_key);
CREATE UNIQUE INDEX rotations_subscription ON rotations (subscription_id) WHERE subscription_id IS NOT NULL;
CREATE INDEX rotations_swap ON rotations (renews_on, swap_at) WHERE swap_at IS NOT NULL AND subscription_id IS NOT NULL;
CREATE INDEX rotations_renewal ON rotations (next_panel, renews_on) WHERE NOT cancelled;

ALTER TABLE processed_charges RENAME TO old_processed_charges;
CREATE TABLE processed_charges (
    charge_id       INTEGER NOT NULL,
    person          TEXT,
    email_key       TEXT,
    processed_at    INTEGER NOT NULL,
    outcome         TEXT NOT NULL,
    panel           TEXT NOT NULL,
    subscription_id INTEGER NOT NULL,
    anchor          INTEGER NOT NULL,
    epoch           INTEGER,
    from_position   INTEGER NOT NULL,
    from_cycle      INTEGER NOT NULL,
    from_steps      INTEGER NOT NULL,
    kit_stopped     INTEGER NOT NULL,
    PRIMARY KEY (charge_id, subscription_id)
) STRICT, WITHOUT ROWID;
INSERT INTO processed_charges
SELECT charge_id, customer_id, email_key, processed_at, outcome, panel, coalesce(subscription_id, 0), anchor, epoch, from_position, from_cycle, from_steps,
       outcome = 'taken_back' OR charge_id IN (
           SELECT c.id FROM kits k JOIN charges c ON c.order_id = k.order_id
           WHERE number = 1 AND (state = 'cancelled' OR reason = 'line_removed' OR state <> 'ordered' AND decisions ->> '$.write_off.by' IS NOT NULL))
FROM old_processed_charges;
DROP TABLE old_processed_charges;
CREATE INDEX processed_charges_person ON processed_charges (person, processed_at) WHERE person IS NOT NULL;
CREATE INDEX processed_charges_email ON processed_charges (email_key) WHERE email_key IS NOT NULL;

DROP TABLE upgrade;

------------------------------------------------- views, for people with sqlite3

CREATE VIEW v_kits AS
SELECT k.order_id, o.name AS order_name, k.number, k.state, k.reason, CAST(k.person AS INTEGER) AS customer_id, k.person, k.sku,
       k.tasso_order_id, k.status, t.tracking_number,
       datetime(k.paid_at / 1000, 'unixepoch') AS paid,
       datetime(k.claimed_at / 1000, 'unixepoch') AS claimed,
       iif(k.state = 'ordered', datetime(k.since / 1000, 'unixepoch'), NULL) AS ordered
FROM kits k LEFT JOIN orders o ON o.id = k.order_id LEFT JOIN tasso_orders t ON t.id = k.tasso_order_id;

CREATE VIEW v_charges AS
SELECT c.id AS charge_id, c.order_id, CAST(p.person AS INTEGER) AS customer_id, p.person, nullif(p.subscription_id, 0) AS subscription_id, p.panel, p.outcome,
       datetime(c.processed_at / 1000, 'unixepoch') AS processed
FROM charges c LEFT JOIN processed_charges p ON p.charge_id = c.id;

CREATE VIEW v_problems AS
SELECT id, kind, subject, cause, private,
       datetime(opened_at / 1000, 'unixepoch') AS opened,
       datetime(closed_at / 1000, 'unixepoch') AS closed,
       datetime(snoozed_until / 1000, 'unixepoch') AS snoozed_until,
       closed_by
FROM problems;
