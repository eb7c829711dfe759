package fulfillment

import "onekit/schema"

// Lookup is an order whose charge should be asked for.
type Lookup struct {
	OrderID int64
	PaidAt  schema.Time
}

// DueLookups returns the orders that wait for their charge and are due to ask for it.
func DueLookups(r schema.Reader, now schema.Time) ([]Lookup, error) {
	return schema.All(r, func(l *Lookup) []any { return []any{&l.OrderID, &l.PaidAt} },
		"SELECT order_id, paid_at FROM kits WHERE lookup_at <= ? ORDER BY lookup_at LIMIT 10000", now)
}

// LookedUp records that Recharge was asked for an order's charge, and sets when to ask again.
func (s *Service) LookedUp(tx *schema.Tx, orderID int64, found bool, result string) {
	k, _ := GetKit(tx.Reader, Ref{orderID, 1})
	if k == nil || k.LookupAt == 0 {
		return // its charge came meanwhile
	}
	k.recordAttempt(tx, "recharge.lookup", result)
	k.Attempts++
	k.LookupAt = tx.Now.Add(s.Backoff.After(k.Attempts, k.OrderID))
	if found && k.State == Waiting {
		k.DueAt = max(k.DueAt, k.LookupAt) // it must not give up while the charge awaits dispatch
	}
	k.save(tx)
}
