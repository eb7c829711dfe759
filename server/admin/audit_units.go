package admin

// recountUnits counts the paid units of each stored order again, line by line, and compares them with its kits.
const recountUnits = `WITH ` + lastWritten + `, ` + soldLines + `, ` + countedLines + `, ` + lineBooks + `
SELECT 'order ' || order_id || ' paid for ' || owed || ' kits on a line, and ' || accounted || ' are sent, owed or written off' FROM books
WHERE owed > accounted
AND NOT EXISTS (SELECT 1 FROM problems WHERE subject = 'order:' || order_id AND kind = 'too_many_kits' AND closed_at IS NULL)

UNION ALL SELECT 'order ' || order_id || ' has more live kits than paid units' FROM books
WHERE NOT inexact AND (unsent > 0 AND live > owed OR paid > 0 AND live > paid)

-- A line with no SKU is left out, since the charge may yet name it.
UNION ALL SELECT 'order ' || order_id || ' paid for a product that is neither a kit, nor marked as none, nor under a problem' FROM counted c
WHERE ours AND NOT is_kit AND kept > 0 AND sku <> '' AND NOT EXISTS (
	SELECT 1 FROM other_lines l JOIN other_products USING (name_key)
	WHERE l.order_id = c.order_id AND (name_key = lower(trim(sku)) OR name = sku OR l.variant = c.variant AND c.variant <> 0)
	AND (ignored_by <> '' OR EXISTS (SELECT 1 FROM problems WHERE kind = 'unknown_product' AND closed_at IS NULL)))

UNION ALL SELECT 'order ' || id || ' has no kit' FROM orders
WHERE paid_at IS NOT NULL AND NOT EXISTS (SELECT 1 FROM kits WHERE order_id = orders.id AND number = 1)`

// lastWritten is the file's own present, so that an old copy is judged as it was when it was made.
const lastWritten = `
written AS (
	SELECT max(coalesce((SELECT at FROM history ORDER BY id DESC LIMIT 1), 0), coalesce((SELECT max(started_at) + 999 FROM runs), 1)) AS at
)`

// countQueued counts the orders that recountUnits leaves out because they are due to be reconciled.
const countQueued = `WITH ` + lastWritten + ` SELECT count(*) FROM order_timers WHERE reconcile_at <= (SELECT at FROM written)`

// soldLines has each line of each paid order, or until that has come, of its charge. An order
// that is due to be reconciled, or is reported as failing, is left out: its kits are about to change.
const soldLines = `
sources AS (
	SELECT o.id AS order_id, o.lines, c.lines AS charged, o.test, coalesce(o.paid_at, c.processed_at) AS paid_at
	FROM orders o LEFT JOIN charges c ON c.id = (SELECT max(id) FROM charges WHERE order_id = o.id)
	WHERE json_array_length(o.lines) > 0 AND (o.paid_at IS NOT NULL OR c.claim_at <= (SELECT at FROM written))
	UNION ALL
	SELECT order_id, c.lines, c.lines, coalesce(o.test, 0), coalesce(o.paid_at, processed_at)
	FROM charges c LEFT JOIN orders o ON o.id = order_id
	WHERE c.id = (SELECT max(id) FROM charges WHERE order_id = c.order_id) AND coalesce(claim_at, 0) <= (SELECT at FROM written)
	AND coalesce(json_array_length(o.lines), 0) = 0
), sold AS (
	SELECT order_id, charged,
		coalesce(l.value ->> 'id', 0) AS line_id, coalesce(l.value ->> 'sku', '') AS sku, coalesce(l.value ->> 'variant', 0) AS variant,
		l.value ->> 'quantity' AS quantity, coalesce(l.value ->> 'removed', 0) AS removed, coalesce(l.value ->> 'unpaid', 0) AS unpaid,
		row_number() OVER (PARTITION BY order_id, l.value ->> 'variant', l.value ->> 'sku' ORDER BY l.key) = 1 AS first_of_product,
		(SELECT coalesce(sum(b.value ->> 'quantity'), 0) FROM json_each(charged) b
			WHERE b.value ->> 'variant' = l.value ->> 'variant' OR lower(b.value ->> 'sku') = lower(l.value ->> 'sku')) AS billed,
		-- The others are test orders and the previous system's.
		NOT EXISTS (SELECT 1 FROM runs WHERE id = (SELECT max(id) FROM runs)
			AND (test AND NOT settings ->> 'allow_test_orders' OR paid_at < unixepoch(settings ->> 'cut_over', 'subsec') * 1000))
		AND NOT EXISTS (SELECT 1 FROM kits k WHERE k.order_id = s.order_id AND (reason = 'before_start' OR decisions ->> 'imported')) AS ours
	FROM sources s, json_each(s.lines) l
	WHERE NOT EXISTS (SELECT 1 FROM order_timers t WHERE t.order_id = s.order_id AND reconcile_at <= (SELECT at FROM written))
	AND NOT EXISTS (SELECT 1 FROM problems WHERE subject = 'order:' || order_id AND kind = 'order_failing' AND closed_at IS NULL)
)`

// countedLines says of each line whether it is a kit, and how many of its units were paid for and kept.
// A charge has no line ids, so a count that rests on one errs low, and is marked inexact.
const countedLines = `
reversed AS (
	SELECT *, iif(unpaid = quantity AND first_of_product, min(billed, quantity), quantity - unpaid) AS paid,
		-- One refund shows in several ways, so the largest count stands.
		(SELECT max(s.removed, coalesce(sum(r.quantity) FILTER (WHERE kind = 'line_refunded'), 0), coalesce(max(CASE kind
			WHEN 'order_cancelled' THEN s.quantity
			WHEN 'order_refunded' THEN iif(r.line_id = 0, s.quantity, r.quantity)
			WHEN 'charge_refunded' THEN iif(charged IS NULL OR s.sku = '', s.quantity, billed) END), 0))
		FROM reversals r WHERE r.order_id = s.order_id AND (
			r.line_id = s.line_id AND r.line_id <> 0 OR r.line_id = 0 AND kind <> 'line_refunded'
			OR 0 IN (r.line_id, s.line_id) AND (r.variant = s.variant AND r.variant <> 0 OR lower(r.sku) = lower(s.sku) AND r.sku <> ''))) AS taken_back
	FROM sold s
), counted AS MATERIALIZED (
	SELECT order_id, line_id, sku, variant, ours, paid, max(0, min(paid, quantity - taken_back)) AS kept,
		ours AND (variant IN (SELECT variant FROM catalog WHERE variant <> 0) OR lower(trim(sku)) IN (SELECT sku_key FROM catalog))
		OR EXISTS (SELECT 1 FROM kits k WHERE k.order_id = s.order_id AND product IS NOT NULL
			AND iif(s.line_id <> 0, k.line_id = s.line_id, product IN ('variant:' || s.variant, 'sku:' || lower(s.sku)))) AS is_kit,
		charged IS NOT NULL AND (unpaid = quantity
			OR EXISTS (SELECT 1 FROM reversals r WHERE r.order_id = s.order_id AND kind = 'charge_refunded')) AS inexact
	FROM reversed s
)`

// lineBooks sets each line's units beside its kits. A kit that a person ships despite a refund is not counted as live.
const lineBooks = `
claims AS (
	-- A unit that was added after a sent one's refund is live beside it.
	SELECT order_id, line_id, state IN ('waiting', 'held') AND decisions ->> '$.refunded_before' IS NULL AS unsent,
		reason NOT IN ('order_cancelled', 'order_refunded', 'line_refunded', 'line_removed', 'no_kit_line') AS accounted,
		state NOT IN ('skipped', 'cancelled') AND decisions ->> '$.write_off.by' IS NULL AND NOT EXISTS (
			SELECT 1 FROM json_each(decisions, '$.waived') WHERE value IN ('order_cancelled', 'order_refunded', 'line_refunded', 'line_removed')) AS live
	FROM kits WHERE product IS NOT NULL AND order_id IN (SELECT order_id FROM counted)
), books AS MATERIALIZED (
	SELECT order_id, sum(paid) AS paid, sum(kept) AS owed, max(inexact) AS inexact, sum(accounted) AS accounted, sum(live) AS live, sum(unsent) AS unsent
	FROM (
		SELECT order_id, line_id, paid, kept, inexact, 0 AS accounted, 0 AS live, 0 AS unsent FROM counted WHERE is_kit
		UNION ALL SELECT order_id, line_id, 0, 0, 0, accounted, live, live AND unsent FROM claims)
	GROUP BY order_id, line_id
)`
