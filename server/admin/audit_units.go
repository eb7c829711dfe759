package admin

// recountUnits counts the paid units of each stored order again, and compares them with its kits.
// An order that is due to be reconciled is passed over, since its kits are about to change.
const recountUnits = `
WITH sold AS (
	SELECT o.id AS order_id, coalesce(l.value ->> 'id', 0) AS line_id, coalesce(l.value ->> 'sku', '') AS sku, coalesce(l.value ->> 'variant', 0) AS variant,
		l.value ->> 'quantity' AS quantity, coalesce(l.value ->> 'removed', 0) AS removed, coalesce(l.value ->> 'unpaid', 0) AS unpaid
	FROM orders o, json_each(o.lines) l WHERE o.paid_at IS NOT NULL
	UNION ALL
	SELECT c.order_id, 0, coalesce(l.value ->> 'sku', ''), coalesce(l.value ->> 'variant', 0), l.value ->> 'quantity', 0, 0
	FROM charges c, json_each(c.lines) l
	WHERE c.id = (SELECT max(id) FROM charges WHERE order_id = c.order_id) AND coalesce(c.claim_at, 0) <= ?1
	AND NOT EXISTS (SELECT 1 FROM orders WHERE id = c.order_id AND json_array_length(lines) > 0)
), counted AS (
	SELECT order_id, line_id, sku, unpaid < quantity AS has_paid,
		variant IN (SELECT variant FROM catalog WHERE variant <> 0) OR lower(sku) IN (SELECT sku_key FROM catalog)
			OR EXISTS (SELECT 1 FROM kits k WHERE k.order_id = s.order_id AND k.product IS NOT NULL
				AND iif(s.line_id <> 0, k.line_id = s.line_id, k.product IN ('variant:' || s.variant, 'sku:' || lower(s.sku)))) AS is_kit,
		max(0, min(quantity - unpaid, quantity - (
			SELECT max(s.removed, total(r.quantity) FILTER (WHERE kind = 'line_refunded'), coalesce(max(CASE
				WHEN kind = 'order_cancelled' OR kind = 'order_refunded' AND r.line_id = 0 THEN s.quantity
				WHEN kind = 'order_refunded' THEN r.quantity
				WHEN kind = 'charge_refunded' THEN coalesce((
					SELECT total(billed.value ->> 'quantity') FROM charges c LEFT JOIN json_each(c.lines) billed
						ON (billed.value ->> 'variant' = s.variant OR lower(billed.value ->> 'sku') = lower(s.sku) OR s.sku = '')
					WHERE c.order_id = s.order_id GROUP BY c.id), s.quantity) END), 0))
			FROM reversals r WHERE r.order_id = s.order_id AND (r.line_id = 0 OR r.line_id = s.line_id
				OR s.line_id = 0 AND (r.variant = s.variant AND r.variant <> 0 OR r.sku <> '' AND lower(r.sku) = lower(s.sku)))))) AS kept
	FROM sold s WHERE NOT EXISTS (SELECT 1 FROM order_timers t WHERE t.order_id = s.order_id AND reconcile_at <= ?1)
), books AS (
	SELECT order_id, CAST(total(kept) FILTER (WHERE is_kit) AS INTEGER) AS kit_units, total(kept) FILTER (WHERE NOT is_kit AND sku <> '') AS other_units,
		max(line_id <> 0 AND has_paid AND (
			SELECT total(state IN ('waiting', 'held')) > 0 AND total(state NOT IN ('skipped', 'cancelled')) > kept FROM kits k
			WHERE k.order_id = c.order_id AND k.line_id = c.line_id AND original IS NULL AND decisions ->> '$.write_off.by' IS NULL
			AND NOT EXISTS (SELECT 1 FROM json_each(decisions, '$.waived') WHERE value IN ('order_cancelled', 'order_refunded', 'line_refunded', 'line_removed'))
		) AND NOT EXISTS (SELECT 1 FROM reversals r WHERE r.order_id = c.order_id AND kind = 'charge_refunded')) AS has_surplus,
		(SELECT count(*) FROM kits k WHERE k.order_id = c.order_id AND original IS NULL
			AND reason NOT IN ('order_cancelled', 'order_refunded', 'line_refunded', 'line_removed', 'no_kit_line')) AS accounted
	FROM counted c GROUP BY order_id
)
SELECT 'order ' || order_id || CASE
	WHEN has_surplus THEN ' has more live kits than paid units'
	WHEN kit_units > accounted THEN ' paid for ' || kit_units || ' kits, and ' || accounted || ' are sent, owed or written off'
	ELSE ' paid for a product that is neither a kit, nor marked as none, nor under a problem' END
FROM books b
WHERE has_surplus
	OR kit_units > accounted AND NOT EXISTS (SELECT 1 FROM problems WHERE subject = 'order:' || order_id AND kind IN ('too_many_kits', 'order_failing') AND closed_at IS NULL)
	OR other_units > 0 AND NOT EXISTS (SELECT 1 FROM orders WHERE id = b.order_id AND test)
		AND NOT EXISTS (SELECT 1 FROM kits k WHERE k.order_id = b.order_id AND (reason = 'before_start' OR decisions ->> 'imported'
			OR paid_at < (SELECT unixepoch(settings ->> 'cut_over') * 1000 FROM runs ORDER BY id DESC LIMIT 1)))
		AND NOT EXISTS (SELECT 1 FROM other_lines l JOIN other_products USING (name_key) WHERE l.order_id = b.order_id
			AND (ignored_by <> '' OR EXISTS (SELECT 1 FROM problems WHERE kind = 'unknown_product' AND closed_at IS NULL)))
UNION ALL SELECT 'order ' || id || ' has no kit' FROM orders
WHERE paid_at IS NOT NULL AND NOT EXISTS (SELECT 1 FROM kits WHERE order_id = orders.id AND number = 1)`
