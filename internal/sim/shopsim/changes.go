package shopsim

import (
	"time"

	"onekit/shopify/shopifysim"
)

// ChangeAddress edits where one order ships. The name on the parcel stays, and
// Recharge hears nothing of it. Its one webhook is orders/updated.
func (s *Shop) ChangeAddress(orderID int64, address Address) Sale {
	return s.update(orderID, func(entry *Sale) shopifysim.Order {
		entry.Recipient.Address = address
		return s.Shopify.ChangeAddress(orderID, entry.Recipient.order().Address)
	})
}

// SetTags replaces an order's tags. Its one webhook is orders/updated.
func (s *Shop) SetTags(orderID int64, tags ...string) Sale {
	return s.update(orderID, func(*Sale) shopifysim.Order { return s.Shopify.SetTags(orderID, tags...) })
}

// HoldFulfilment puts an order on hold in Shopify. Its one webhook is orders/updated, which does not show the hold.
func (s *Shop) HoldFulfilment(orderID int64) Sale {
	return s.update(orderID, func(*Sale) shopifysim.Order { return s.Shopify.HoldFulfilment(orderID) })
}

// ReleaseFulfilment lifts the hold. Its webhook is that of HoldFulfilment.
func (s *Shop) ReleaseFulfilment(orderID int64) Sale {
	return s.update(orderID, func(*Sale) shopifysim.Order { return s.Shopify.ReleaseFulfilment(orderID) })
}

// ScheduleLine gives one unit of a line to each date, as [shopifysim.Sim.ScheduleLine]
// does. Its one webhook is orders/updated, which does not show the dates.
func (s *Shop) ScheduleLine(orderID, lineID int64, dates ...time.Time) Sale {
	return s.update(orderID, func(*Sale) shopifysim.Order { return s.Shopify.ScheduleLine(orderID, lineID, dates...) })
}

// Touch changes nothing but an order's updated_at. Its one webhook is orders/updated.
func (s *Shop) Touch(orderID int64) Sale {
	return s.update(orderID, func(*Sale) shopifysim.Order { return s.Shopify.Touch(orderID) })
}

// SetHighRisk sets the result of Shopify's fraud analysis. It has no webhook.
func (s *Shop) SetHighRisk(orderID int64, high bool) Sale {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Shopify.SetHighRisk(orderID, high)
	return *s.entry(orderID)
}

func (s *Shop) update(orderID int64, change func(entry *Sale) shopifysim.Order) Sale {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := s.entry(orderID)
	order := change(entry)
	sale := *entry
	sale.Webhooks = []Webhook{s.SignShopify("orders/updated", order.Body())}
	return sale
}
