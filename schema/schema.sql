-- Today's whole schema, for reading. The files in migrations/ build it, and a test checks that they lead to exactly this.
--
-- Times are Unix milliseconds, and NULL means "never" or "not due".
-- A subject names what a row is about: order:1042, charge:7, subscriber:9, vendor:tasso.
-- Columns named `private` hold free text, which may be personal. It is shown
-- to operators and goes nowhere else.

PRAGMA application_id = 1869507444; -- "onkt"

-- Named moments: watermarks, the pause, outages, the last backup.
CREATE TABLE marks (
    name TEXT PRIMARY KEY,
    at   INTEGER NOT NULL,
    note TEXT NOT NULL
) STRICT, WITHOUT ROWID;

------------------------------------------------------------------- inbox

CREATE TABLE deliveries (
    id          INTEGER PRIMARY KEY,
    sender      TEXT NOT NULL CHECK (sender = 'shopify' OR sender = 'recharge' OR sender = 'joy'),
    topic       TEXT NOT NULL,
    -- The body's first id. Ids grow with time, so leading the key with it keeps
    -- inserts on a few index pages where a bare hash would scatter them.
    lead        INTEGER NOT NULL,
    digest      BLOB NOT NULL,
    received_at INTEGER NOT NULL,
    repeats     INTEGER NOT NULL DEFAULT 0,
    state       TEXT NOT NULL DEFAULT 'pending'
                CHECK (state = 'pending' OR state = 'done' OR state = 'ignored' OR state = 'unreadable'),
    due_at      INTEGER,
    attempts    INTEGER NOT NULL DEFAULT 0,
    subject     TEXT, -- known once dispatched
    note        TEXT NOT NULL DEFAULT '', -- why it was ignored or failed
    UNIQUE (lead, digest),
    CHECK ((state = 'pending') = (due_at IS NOT NULL))
) STRICT;
CREATE INDEX deliveries_due ON deliveries (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_subject ON deliveries (subject) WHERE subject IS NOT NULL;
CREATE INDEX deliveries_untied ON deliveries (id) WHERE due_at IS NULL AND subject IS NULL;
CREATE INDEX deliveries_unused ON deliveries (state) WHERE due_at IS NULL AND state <> 'done';

-- Apart from deliveries, so that dispatch rewrites a small row and pruning frees whole pages.
CREATE TABLE delivery_bodies (
    id   INTEGER PRIMARY KEY REFERENCES deliveries,
    zstd BLOB NOT NULL
) STRICT;

CREATE TABLE orders (
    id           INTEGER PRIMARY KEY, -- Shopify's
    name         TEXT,
    customer_id  INTEGER,
    test         INTEGER NOT NULL,
    paid_at      INTEGER,
    updated_at   INTEGER, -- Shopify's, so that an older copy never wins
    contact      TEXT NOT NULL, -- JSON: the customer's name, email and shipping address
    lines        TEXT NOT NULL, -- JSON
    contract     TEXT NOT NULL, -- Joy's
    cycle        INTEGER, -- Joy's
    announced_at INTEGER, -- updated_at of the last copy that came as orders/paid, which shows a payment after the cut-over
    address_at   INTEGER, -- updated_at of the copy that the address came from, since a swept copy has none
    tags         TEXT, -- JSON
    status       TEXT NOT NULL DEFAULT '{}' -- JSON: Shopify's holds, fraud risk and fulfilment dates, from the last look
) STRICT;
CREATE INDEX orders_name ON orders (name COLLATE NOCASE) WHERE name IS NOT NULL;
CREATE INDEX orders_customer ON orders (customer_id) WHERE customer_id IS NOT NULL;

CREATE TABLE charges (
    id           INTEGER PRIMARY KEY, -- Recharge's
    order_id     INTEGER,
    customer_id  INTEGER, -- Shopify's
    checkout     INTEGER NOT NULL,
    processed_at INTEGER NOT NULL,
    updated_at   INTEGER,
    contact      TEXT NOT NULL,
    lines        TEXT NOT NULL,
    claim_at     INTEGER -- when it stops waiting for its order and claims the kits itself
) STRICT;
CREATE INDEX charges_order ON charges (order_id) WHERE order_id IS NOT NULL;

-- Cancellations and refunds. They are kept apart from orders because they can come first.
CREATE TABLE reversals (
    order_id  INTEGER NOT NULL,
    -- order_refunded has a row for each line that the order then had, so it does not cover a line that is added later.
    -- charge_refunded is Recharge's refund in full, and money_refunded one that names no line.
    kind      TEXT NOT NULL CHECK (kind IN ('order_cancelled', 'order_refunded', 'charge_refunded', 'line_refunded', 'money_refunded')),
    refund_id INTEGER NOT NULL, -- this and the rest are 0 or empty where they don't apply
    line_id   INTEGER NOT NULL,
    variant   INTEGER NOT NULL,
    sku       TEXT NOT NULL,
    quantity  INTEGER NOT NULL,
    cents     INTEGER NOT NULL, -- the amount of a money_refunded
    PRIMARY KEY (order_id, kind, refund_id, line_id)
) STRICT, WITHOUT ROWID;

-- Tombstones for what may come again with no customer id: an erased person's
-- orders, charges and Joy contracts, and deliveries that had not yet been read.
CREATE TABLE erased_subjects (
    subject TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

------------------------------------------------------------- subscribers

-- One row for each person.
CREATE TABLE subscribers (
    id                  TEXT PRIMARY KEY, -- 77 holds the Shopify account 77, and 77-2 is another person on it
    customer_id         INTEGER NOT NULL, -- that account
    shopify_customer_id TEXT GENERATED ALWAYS AS ('gid://shopify/Customer/' || id) STORED,
    email               TEXT NOT NULL,
    first_name          TEXT NOT NULL,
    last_name           TEXT NOT NULL,
    phone               TEXT NOT NULL,
    date_of_birth       TEXT NOT NULL,
    sex                 TEXT NOT NULL CHECK (sex = '' OR sex = 'male' OR sex = 'female'),
    other_names         TEXT, -- JSON: names on parcels that were said to be theirs
    -- Lower-cased in Go, since SQLite folds only ASCII.
    email_key           TEXT NOT NULL,
    first_name_key      TEXT NOT NULL,
    last_name_key       TEXT NOT NULL,
    created_at          INTEGER NOT NULL
) STRICT;
CREATE INDEX subscribers_customer ON subscribers (customer_id);
CREATE INDEX subscribers_email ON subscribers (email_key);
CREATE INDEX subscribers_first_name ON subscribers (first_name_key, last_name_key);
CREATE INDEX subscribers_last_name ON subscribers (last_name_key);

-- Tombstones. Nothing paid before erased_at is stored with personal data, or shipped, again.
CREATE TABLE erasures (
    person    TEXT PRIMARY KEY,
    erased_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Whose each Recharge subscription is.
CREATE TABLE subscriptions (
    id          INTEGER PRIMARY KEY,
    person      TEXT NOT NULL,
    chosen      INTEGER NOT NULL, -- an operator or the buyer said so
    parcel_name TEXT NOT NULL, -- JSON: whom its parcels were addressed to then
    active      INTEGER NOT NULL -- it is the person's one current panel subscription
) STRICT;
CREATE INDEX subscriptions_person ON subscriptions (person);

----------------------------------------------------------------- catalog

-- The last good catalog. The file is its source, and this copy stays in force while that is bad or missing.
CREATE TABLE catalog (
    position      INTEGER PRIMARY KEY, -- the order of the rows
    sku           TEXT NOT NULL,
    sku_key       TEXT NOT NULL, -- lower-cased
    configuration TEXT NOT NULL, -- Tasso's id for the kind of kit
    panel         TEXT NOT NULL, -- empty for a kit outside any rotation
    sex           TEXT NOT NULL, -- empty serves anyone
    variant       INTEGER NOT NULL -- Shopify's, or 0
) STRICT;

-- Every configuration that a SKU has had, so that a Tasso order under an earlier one still counts as its test.
CREATE TABLE catalog_history (
    sku_key       TEXT NOT NULL,
    configuration TEXT NOT NULL,
    PRIMARY KEY (sku_key, configuration)
) STRICT, WITHOUT ROWID;

-- Products that the catalog lacks. One that is sold and not ignored is under the unknown_product problem.
CREATE TABLE other_products (
    name_key   TEXT PRIMARY KEY, -- name, lower-cased
    name       TEXT NOT NULL, -- its SKU, else variant:ID, else custom-item
    title      TEXT NOT NULL DEFAULT '', -- Shopify's, from the latest sale
    orders     INTEGER NOT NULL DEFAULT 0, -- its rows in other_lines
    last_at    INTEGER, -- when it was last paid for
    ignored_by TEXT NOT NULL DEFAULT '' -- who said that it is no kit
) STRICT, WITHOUT ROWID;
CREATE INDEX other_products_unknown ON other_products (name_key) WHERE ignored_by = '' AND orders > 0;

-- Which orders paid for those products, so that a new catalog row finds them.
CREATE TABLE other_lines (
    order_id INTEGER NOT NULL,
    name_key TEXT NOT NULL,
    variant  INTEGER NOT NULL,
    PRIMARY KEY (order_id, name_key, variant)
) STRICT, WITHOUT ROWID;
CREATE INDEX other_lines_name ON other_lines (name_key);
CREATE INDEX other_lines_variant ON other_lines (variant);

------------------------------------------------------------- fulfillment

-- Each start of the service. A command that is run without the settings decides by the last row.
CREATE TABLE runs (
    id         INTEGER PRIMARY KEY,
    started_at INTEGER NOT NULL,
    settings   TEXT NOT NULL -- JSON: those that the rules depend on, such as the cut-over. No secrets
) STRICT;

-- One row for each paid unit, and for each replacement. Inserting it is the claim.
-- A paid order with no known kit line has one placeholder, which says what became of it.
CREATE TABLE kits (
    id             INTEGER PRIMARY KEY,
    order_id       INTEGER NOT NULL,
    number         INTEGER NOT NULL CHECK (number >= 1), -- kit 1 is named 1042, and kit 2 is 1042-2
    -- The unit. product is NULL for a replacement, a placeholder, or a kit that is not yet matched to a line.
    product        TEXT, -- variant:ID or sku:SKU as it was sold, which no catalog changes
    ordinal        INTEGER NOT NULL, -- from 1, among the order's units of that product
    line_id        INTEGER NOT NULL, -- 0 until Shopify's copy of the order is known
    -- The catalog's row as it was at the claim, or at the last retry.
    sku            TEXT NOT NULL,
    configuration  TEXT NOT NULL,
    panel          TEXT NOT NULL,
    sex            TEXT NOT NULL,
    variant        INTEGER NOT NULL,
    original       INTEGER, -- for a replacement, the number of its unit's first kit
    replaces       TEXT, -- and the Tasso order that it replaces
    person         TEXT, -- whom it is for
    paid_at        INTEGER NOT NULL,
    claimed_at     INTEGER NOT NULL,
    found_late     INTEGER NOT NULL, -- a change of catalog, settings or version revealed it
    decisions      TEXT NOT NULL, -- JSON: what people have decided, a corrected address among it
    state          TEXT NOT NULL,
    reason         TEXT NOT NULL,
    private        TEXT NOT NULL,
    since          INTEGER NOT NULL, -- when it entered the state
    due_at         INTEGER, -- when the sender next takes it
    attempts       INTEGER NOT NULL, -- tries in a row that ordered nothing
    tasso_order_id TEXT,
    status         TEXT NOT NULL, -- that order's
    milestone      INTEGER NOT NULL, -- the furthest stage reached: 1 ordered to 5 results ready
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
CREATE UNIQUE INDEX kits_tasso_order ON kits (tasso_order_id) WHERE tasso_order_id IS NOT NULL;
CREATE UNIQUE INDEX kits_replaces ON kits (replaces) WHERE replaces IS NOT NULL;
CREATE INDEX kits_stage ON kits (state, status);
CREATE INDEX kits_person ON kits (person) WHERE person IS NOT NULL;
CREATE INDEX kits_unsettled ON kits (person) WHERE state = 'sending' OR state = 'unconfirmed' OR reason = 'possible_duplicate';
CREATE INDEX kits_due ON kits (due_at) WHERE due_at IS NOT NULL;

-- One row for each POST to Tasso, committed before it is made.
CREATE TABLE sends (
    id             INTEGER PRIMARY KEY,
    kit_id         INTEGER NOT NULL REFERENCES kits,
    permit         INTEGER NOT NULL, -- 0 is the one send that onekit makes by itself, and each resend by a person adds 1
    authorised_by  TEXT NOT NULL, -- that person
    run_id         INTEGER REFERENCES runs, -- NULL for a send from before format version 2
    at             INTEGER NOT NULL,
    -- not_taken means that Tasso ordered nothing, so the permit can be used again.
    outcome        TEXT NOT NULL CHECK (outcome = 'in_flight' OR outcome = 'accepted' OR outcome = 'reply_lost'
                       OR outcome = 'interrupted' OR outcome = 'not_taken'),
    tasso_order_id TEXT,
    private        TEXT NOT NULL DEFAULT '',
    ship_to        TEXT, -- JSON: the name and address that Tasso held for the patient
    CHECK ((outcome = 'accepted') = (tasso_order_id IS NOT NULL))
) STRICT;
CREATE UNIQUE INDEX one_send_per_permit ON sends (kit_id, permit) WHERE outcome <> 'not_taken';
CREATE INDEX sends_in_flight ON sends (id) WHERE outcome = 'in_flight';
CREATE INDEX sends_unknown ON sends (at) WHERE outcome = 'reply_lost' OR outcome = 'interrupted';

-- The pages where a buyer answers a kit's hold.
CREATE TABLE details_links (
    id          INTEGER PRIMARY KEY,
    token       TEXT NOT NULL UNIQUE, -- whoever has it may answer
    kit_id      INTEGER NOT NULL REFERENCES kits,
    created_at  INTEGER NOT NULL,
    emailed     INTEGER NOT NULL,
    answered_at INTEGER
) STRICT;
CREATE INDEX details_links_kit ON details_links (kit_id);

-- When an order is next looked at. One that needs no further look has no row.
CREATE TABLE order_timers (
    order_id        INTEGER PRIMARY KEY,
    reconcile_at    INTEGER,
    lookup_at       INTEGER, -- when to ask Recharge for its charge
    lookups         INTEGER NOT NULL DEFAULT 0, -- so far
    no_charge_found INTEGER NOT NULL DEFAULT 0, -- Recharge has been asked, and had none
    -- The migration from format version 1 sets these, and the order's first reconciling clears them.
    upgraded        INTEGER NOT NULL DEFAULT 0, -- hold whatever was not already on its way
    written_off_by  TEXT NOT NULL DEFAULT '' -- who had resolved its extra_kits problem
) STRICT;
CREATE INDEX order_timers_reconcile ON order_timers (reconcile_at) WHERE reconcile_at IS NOT NULL;
CREATE INDEX order_timers_lookup ON order_timers (lookup_at) WHERE lookup_at IS NOT NULL;

-- Running totals, so that a status page costs the same at any size.
CREATE TABLE kit_stages (
    state  TEXT NOT NULL,
    status TEXT NOT NULL,
    kits   INTEGER NOT NULL,
    PRIMARY KEY (state, status)
) STRICT, WITHOUT ROWID;

CREATE TABLE kit_days (
    day  INTEGER PRIMARY KEY, -- UTC days since 1970
    kits INTEGER NOT NULL     -- ordered that day
) STRICT;

CREATE TRIGGER kits_count_insert AFTER INSERT ON kits BEGIN
    INSERT INTO kit_stages VALUES (new.state, new.status, 1) ON CONFLICT DO UPDATE SET kits = kits + 1;
    INSERT INTO kit_days SELECT new.since / 86400000, 1 WHERE new.state = 'ordered' AND new.decisions ->> 'imported' IS NULL
        ON CONFLICT DO UPDATE SET kits = kits + 1;
END;

CREATE TRIGGER kits_count_update AFTER UPDATE ON kits WHEN old.state <> new.state OR old.status <> new.status BEGIN
    UPDATE kit_stages SET kits = kits - 1 WHERE state = old.state AND status = old.status;
    INSERT INTO kit_stages VALUES (new.state, new.status, 1) ON CONFLICT DO UPDATE SET kits = kits + 1;
    INSERT INTO kit_days SELECT new.since / 86400000, 1
        WHERE old.state <> 'ordered' AND new.state = 'ordered' AND new.decisions ->> 'imported' IS NULL
        ON CONFLICT DO UPDATE SET kits = kits + 1;
    UPDATE kit_days SET kits = max(kits - 1, 0)
        WHERE old.state = 'ordered' AND new.state <> 'ordered' AND old.decisions ->> 'imported' IS NULL AND day = old.since / 86400000;
END;

--------------------------------------------------------------- tassosync

-- Every Tasso patient that we have met, ours or not.
CREATE TABLE patients (
    id         TEXT PRIMARY KEY,
    person     TEXT, -- from the subjectId, or given by an operator
    chosen     INTEGER NOT NULL DEFAULT 0, -- given by an operator, so preferred to one that was found
    unreadable INTEGER NOT NULL DEFAULT 0, -- Tasso won't say whose it is
    details    TEXT, -- JSON: the name, birth date, sex, contact and address that Tasso last held
    synced_run INTEGER NOT NULL DEFAULT 0 -- the run that saw them. Any other run does not trust them
) STRICT, WITHOUT ROWID;
CREATE INDEX patients_unreadable ON patients (id) WHERE unreadable;
CREATE INDEX patients_person ON patients (person, chosen DESC, id) WHERE person IS NOT NULL;

-- A patient may have been created for the person at that time, so the patients are listed before another is.
CREATE TABLE patient_attempts (
    person TEXT PRIMARY KEY,
    at     INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Every Tasso order that we have met, ours or not.
CREATE TABLE tasso_orders (
    seq             INTEGER PRIMARY KEY,
    id              TEXT NOT NULL UNIQUE,
    kit_id          INTEGER REFERENCES kits,
    patient_id      TEXT NOT NULL,
    configuration   TEXT NOT NULL,
    reference       TEXT, -- the kit's name, in TASSO_REFERENCE_ATTRIBUTE
    raw_status      TEXT NOT NULL,
    status          TEXT NOT NULL, -- empty until Tasso has shown the order
    changed_at      INTEGER, -- Tasso's statusLastChangedAt
    earliest_at     INTEGER NOT NULL, -- the least of those, the nearest thing to a creation time
    tracking_number TEXT,
    carrier         TEXT NOT NULL,
    replaces        TEXT,
    replaced_by     TEXT,
    first_seen_at   INTEGER NOT NULL,
    fetch_at        INTEGER, -- when to ask for it by id, if nothing is heard
    missing         INTEGER NOT NULL, -- Tasso refused the last fetch
    reminded        INTEGER NOT NULL, -- its patient has been reminded to send it back
    changed         INTEGER NOT NULL -- the kits that it may concern are yet to be queued
) STRICT;
CREATE INDEX tasso_orders_patient ON tasso_orders (patient_id);
CREATE INDEX tasso_orders_unlinked ON tasso_orders (patient_id) WHERE kit_id IS NULL;
CREATE INDEX tasso_orders_unlinked_since ON tasso_orders (earliest_at) WHERE kit_id IS NULL;
CREATE INDEX tasso_orders_reference ON tasso_orders (reference) WHERE kit_id IS NULL AND reference IS NOT NULL;
CREATE INDEX tasso_orders_tracking ON tasso_orders (tracking_number) WHERE tracking_number IS NOT NULL;
CREATE INDEX tasso_orders_fetch ON tasso_orders (fetch_at) WHERE fetch_at IS NOT NULL;
CREATE INDEX tasso_orders_changed ON tasso_orders (seq) WHERE changed;

---------------------------------------------------------------- rotation

CREATE TABLE rotations (
    subscriber_id   TEXT PRIMARY KEY REFERENCES subscribers,
    panels          TEXT NOT NULL, -- JSON array
    position        INTEGER NOT NULL CHECK (position >= 0 AND position < json_array_length(panels)),
    cycle           INTEGER NOT NULL CHECK (cycle >= 1),
    steps           INTEGER NOT NULL CHECK (steps >= 0), -- charges that have moved it
    next_panel      TEXT NOT NULL CHECK (next_panel = panels ->> position),
    epoch           INTEGER NOT NULL, -- grows when anything but a charge moves it
    subscription_id INTEGER,
    cancelled       INTEGER NOT NULL,
    succeeded       TEXT NOT NULL, -- JSON: subscriptions that ended, which a repeated import must not bring back
    status_at       INTEGER, -- Recharge's time for `cancelled`
    swap_at         INTEGER,
    swap_attempts   INTEGER NOT NULL,
    seen_variant    INTEGER, -- what Recharge last said the subscription holds
    seen_at         INTEGER,
    renews_on       TEXT NOT NULL, -- YYYY-MM-DD, or empty
    moved_at        INTEGER, -- when epoch last grew
    swap_error      TEXT NOT NULL, -- of the last try; free text, like `private`
    unknown_variant INTEGER NOT NULL -- seen_variant is no panel in the catalog
) STRICT;
CREATE UNIQUE INDEX rotations_subscription ON rotations (subscription_id) WHERE subscription_id IS NOT NULL;
CREATE INDEX rotations_swap ON rotations (renews_on, swap_at) WHERE swap_at IS NOT NULL AND subscription_id IS NOT NULL;
CREATE INDEX rotations_renewal ON rotations (next_panel, renews_on) WHERE NOT cancelled;

-- One row for each subscription that a charge paid for, kept for good. Inserting it is what stops a second step.
CREATE TABLE processed_charges (
    charge_id       INTEGER NOT NULL,
    person          TEXT,
    email_key       TEXT, -- kept only while the subscriber is unknown
    processed_at    INTEGER NOT NULL,
    outcome         TEXT NOT NULL,
    panel           TEXT NOT NULL,
    subscription_id INTEGER NOT NULL, -- 0 for a charge with no panel
    anchor          INTEGER NOT NULL, -- sets the position, whichever panel was expected
    -- The rotation just before this charge, so that one arriving late can be put in its place.
    epoch           INTEGER,
    from_position   INTEGER NOT NULL,
    from_cycle      INTEGER NOT NULL,
    from_steps      INTEGER NOT NULL,
    kit_stopped     INTEGER NOT NULL, -- its kit was cancelled before it was sent
    PRIMARY KEY (charge_id, subscription_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX processed_charges_person ON processed_charges (person, processed_at) WHERE person IS NOT NULL;
CREATE INDEX processed_charges_email ON processed_charges (email_key) WHERE email_key IS NOT NULL;

----------------------------------------------------------------- journal

CREATE TABLE history (
    id        INTEGER PRIMARY KEY,
    at        INTEGER NOT NULL,
    subject   TEXT NOT NULL,
    event     TEXT NOT NULL,
    text      TEXT NOT NULL, -- ids only
    private   TEXT NOT NULL,
    actor     TEXT NOT NULL, -- empty for onekit itself
    notice    TEXT, -- JSON: what to tell others, if a channel was on
    charge_id INTEGER -- of a rotation.advanced
) STRICT;
CREATE INDEX history_subject ON history (subject);

CREATE TABLE problems (
    id            INTEGER PRIMARY KEY,
    kind          TEXT NOT NULL,
    subject       TEXT NOT NULL,
    cause         TEXT NOT NULL, -- ids only, and no panel: alerts carry it
    private       TEXT NOT NULL,
    opened_at     INTEGER NOT NULL,
    closed_at     INTEGER,
    instance      TEXT NOT NULL DEFAULT '', -- tells one occurrence from the next, so that resolving one does not hide another
    snoozed_until INTEGER CHECK (snoozed_until IS NULL OR closed_at IS NULL), -- a snoozed problem is still open
    closed_by     TEXT NOT NULL DEFAULT '', -- who resolved it; empty if its cause went away
    alert_at      INTEGER -- nobody is told until then, since the buyer has been asked
) STRICT;
CREATE UNIQUE INDEX problems_open ON problems (kind, subject) WHERE closed_at IS NULL;
CREATE INDEX problems_open_by_age ON problems (id) WHERE closed_at IS NULL;
CREATE INDEX problems_subject ON problems (subject, kind);
CREATE INDEX problems_snoozed ON problems (snoozed_until) WHERE snoozed_until IS NOT NULL;
CREATE INDEX problems_alert ON problems (alert_at) WHERE alert_at IS NOT NULL;

-- The channels that are on. They are kept here so that a command run without
-- the service's settings owes the same notifications as the service.
CREATE TABLE channels (
    name          TEXT PRIMARY KEY,
    after_history INTEGER NOT NULL -- nothing up to this history id is owed
) STRICT, WITHOUT ROWID;

CREATE TABLE notifications (
    id         INTEGER PRIMARY KEY,
    subject    TEXT NOT NULL,
    event      TEXT NOT NULL,
    instance   TEXT NOT NULL, -- tells apart events that can recur: a charge, problem or replacement id
    channel    TEXT NOT NULL,
    history_id INTEGER NOT NULL REFERENCES history,
    due_at     INTEGER, -- NULL too while an earlier one of its subject and channel is unsent
    attempts   INTEGER NOT NULL DEFAULT 0, -- that failed
    done_at    INTEGER,
    outcome    TEXT NOT NULL DEFAULT '', -- "sent", why it was not needed, or the last error
    result     TEXT NOT NULL DEFAULT '', -- the same for rules to read: sent, not_needed, already_there, requeued, dropped or turned_off
    CONSTRAINT told_once UNIQUE (subject, event, instance, channel),
    CHECK (due_at IS NULL OR done_at IS NULL)
) STRICT;
CREATE INDEX notifications_due ON notifications (channel, attempts > 0, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX notifications_unsent ON notifications (channel, subject) WHERE done_at IS NULL;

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

CREATE VIEW v_deliveries AS
SELECT id, datetime(received_at / 1000, 'unixepoch') AS received, sender, topic, subject, state, repeats, attempts, note
FROM deliveries;

CREATE VIEW v_history AS
SELECT id, strftime('%Y-%m-%d %H:%M:%f', at / 1000.0, 'unixepoch') AS at, subject, event, text, private, actor
FROM history;

CREATE VIEW v_problems AS
SELECT id, kind, subject, cause, private,
       datetime(opened_at / 1000, 'unixepoch') AS opened,
       datetime(closed_at / 1000, 'unixepoch') AS closed,
       datetime(snoozed_until / 1000, 'unixepoch') AS snoozed_until,
       closed_by
FROM problems;
