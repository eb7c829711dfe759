package fulfillment

import (
	"slices"

	"onekit/fulfillment/tassosync"
	"onekit/schema"
)

// An old copy of the file does not know whom a kit was assigned to after the copy was made, so the kit may be at Tasso under
// anyone. Its order there is an orphan: it was placed before a start and first seen after, and its person is owed no such kit.

func (f *facts) loadOrphans(r schema.Reader, k *Kit) error {
	starts, err := schema.Column[schema.Time](r, "SELECT started_at FROM runs WHERE started_at > ?", k.PaidAt)
	if err != nil {
		return err
	}
	orders, err := tassosync.FoundAfter(r, starts, k.candidatesFrom())
	for _, order := range orders {
		owed, err := schema.Value[bool](r, "SELECT 1 FROM kits INDEXED BY kits_person WHERE person = ? AND state <> 'ordered' AND paid_at <= ? LIMIT 1",
			order.Person, order.EarliestAt.Add(tassosync.ClockSlack))
		if err != nil {
			return err
		}
		if !owed && order.Person != "" && !slices.Contains(f.orphans, order) {
			f.orphans = append(f.orphans, order)
		}
	}
	return err
}

// orphansOf returns the orphans that could be this kit.
func (p *plan) orphansOf(k *Kit) []tassosync.Order {
	return slices.DeleteFunc(slices.Clone(p.orphans), func(order tassosync.Order) bool {
		return order.Person == k.Person || p.lastSend(k).kitID != 0 || !p.isTest(k, order) || !p.couldBe(k, order)
	})
}
