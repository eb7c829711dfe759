package shopsim

import (
	"fmt"
	"slices"

	"onekit/recharge/rechargesim"
	"onekit/shopify/shopifysim"
)

// AddLine edits one unit of a product into an order, as its last line. The order
// is partially_paid until PayBalance, unless the shop owed the buyer as much for
// a removed line. Its one webhook is orders/updated.
func (s *Shop) AddLine(orderID int64, product Product) Sale {
	return s.edit(orderID, []shopifysim.Line{lineOf(product.inRecharge(), 1)})
}

// AddUnits raises the quantity of a line. Otherwise it is like AddLine.
func (s *Shop) AddUnits(orderID, lineID int64, units int) Sale {
	return s.edit(orderID, nil, shopifysim.Units{LineID: lineID, Quantity: units})
}

// RemoveLine edits a line out of an order, and returns no money. Its webhooks are refunds/create and orders/updated.
func (s *Shop) RemoveLine(orderID, lineID int64) Sale {
	return s.edit(orderID, nil, s.removal(orderID, lineID))
}

// Exchange is RemoveLine and AddLine in one edit, with the webhooks of
// RemoveLine. The order stays paid unless the product costs more.
func (s *Shop) Exchange(orderID, lineID int64, product Product) Sale {
	return s.edit(orderID, []shopifysim.Line{lineOf(product.inRecharge(), 1)}, s.removal(orderID, lineID))
}

// removal is the change that removes all of a line. An unknown line gives one that Edit refuses.
func (s *Shop) removal(orderID, lineID int64) shopifysim.Units {
	order, _ := s.Shopify.Order(orderID)
	return shopifysim.Units{LineID: lineID, Quantity: -currentUnits(order.Lines, lineID)}
}

func (s *Shop) edit(orderID int64, added []shopifysim.Line, changes ...shopifysim.Units) Sale {
	s.mu.Lock()
	defer s.mu.Unlock()
	refund, order := s.Shopify.Edit(orderID, added, changes...)
	sale := s.sync(order)
	if refund.ID != 0 {
		sale.Webhooks = append(sale.Webhooks, s.SignShopify("refunds/create", refund.Body()))
	}
	sale.Webhooks = append(sale.Webhooks, s.SignShopify("orders/updated", order.Body()))
	return sale
}

// PayBalance pays for what edits have added. Its webhooks are orders/paid and orders/updated, each with the whole order.
func (s *Shop) PayBalance(orderID int64) Sale {
	s.mu.Lock()
	defer s.mu.Unlock()
	order := s.Shopify.PayBalance(orderID)
	sale := s.sync(order)
	sale.Webhooks = []Webhook{s.SignShopify("orders/paid", order.Body()), s.SignShopify("orders/updated", order.Body())}
	return sale
}

// Refund refunds the lines named, or the whole order if none is. Its webhooks
// are refunds/create and, if the order has a charge, charge/refunded.
func (s *Shop) Refund(orderID int64, lineIDs ...int64) Sale {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.recordRefund(s.Shopify.Refund(orderID, lineIDs...))
}

// RefundUnits refunds some units of a line, and never the shipping. Its webhooks are those of Refund.
func (s *Shop) RefundUnits(orderID, lineID int64, units int) Sale {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.recordRefund(s.Shopify.RefundUnits(orderID, shopifysim.Units{LineID: lineID, Quantity: units}))
}

// RefundMoney refunds an amount and names no line. The order becomes partially_refunded
// or, for as much as was paid or more, refunded. Its webhooks are those of Refund.
func (s *Shop) RefundMoney(orderID int64, cents int) Sale {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.recordRefund(s.Shopify.RefundMoney(orderID, cents))
}

func (s *Shop) recordRefund(refund shopifysim.Refund, order shopifysim.Order) Sale {
	if refund.ID == 0 {
		panic(fmt.Sprintf("shopsim: order %d has nothing left to refund", order.ID))
	}
	if refund.Lines == nil {
		s.entry(order.ID).MoneyRefunded += refund.Cents
	}
	sale := s.sync(order)
	sale.Webhooks = []Webhook{s.SignShopify("refunds/create", refund.Body())}
	if sale.ChargeID != 0 {
		charge := s.Recharge.UpdateCharge(sale.ChargeID, func(charge *rechargesim.Charge) {
			if charge.Status = "partially_refunded"; sale.Refunded {
				charge.Status = "refunded"
			}
		})
		sale.Webhooks = append(sale.Webhooks, s.SignRecharge("charge/refunded", charge.Body()))
	}
	return sale
}

// sync brings an order's entry in the ledger up to date, and returns a copy.
// While a balance is outstanding, removed units count and added ones do not.
func (s *Shop) sync(order shopifysim.Order) Sale {
	entry := s.entry(order.ID)
	if order.Outstanding > 0 {
		entry.Lines = slices.Clone(entry.Lines)
		for i, line := range entry.Lines {
			entry.Lines[i].Removed = line.Quantity - min(line.Current(), currentUnits(order.Lines, line.ID))
		}
	} else {
		entry.Lines, entry.Refunded = order.Lines, order.FinancialStatus == "refunded"
	}
	entry.findKit()
	entry.KitRefunded = entry.Refunded || entry.IsKit() && currentUnits(entry.Lines, entry.KitLineID) == 0
	return *entry
}

func currentUnits(lines []shopifysim.Line, lineID int64) int {
	if at := slices.IndexFunc(lines, func(l shopifysim.Line) bool { return l.ID == lineID }); at >= 0 {
		return lines[at].Current()
	}
	return 0
}
