package shopsim

import (
	"fmt"

	"onekit/recharge/rechargesim"
	"onekit/shopify/shopifysim"
)

// Option changes a sale before it is recorded and rendered. An edit runs under
// the shop's lock, so it must not call the Shop.
type Option struct {
	order        func(*shopifysim.Order)
	charge       func(*rechargesim.Charge)
	subscription func(*rechargesim.Subscription)
	parties      func(*parties)
}

// EditOrder changes the order as Shopify has it. Its ids and times are still zero, and may be set.
func EditOrder(edit func(*shopifysim.Order)) Option { return Option{order: edit} }

// EditCharge changes the charge as Recharge has it, and not the order.
func EditCharge(edit func(*rechargesim.Charge)) Option { return Option{charge: edit} }

// EditSubscription changes the new subscription of a Checkout or Subscribe.
func EditSubscription(edit func(*rechargesim.Subscription)) Option { return Option{subscription: edit} }

// WithItem adds one unit of a one-time item to the order and its charge.
func WithItem(product Product) Option {
	return Option{
		order: func(order *shopifysim.Order) { order.Lines = append(order.Lines, lineOf(product.inRecharge(), 1)) },
		charge: func(charge *rechargesim.Charge) {
			charge.Lines = append(charge.Lines, rechargesim.Line{Product: product.inRecharge(), Quantity: 1})
		},
	}
}

func lineOf(product rechargesim.Product, quantity int) shopifysim.Line {
	return shopifysim.Line{Variant: product.Variant, SKU: product.SKU, Title: product.Title, Cents: product.Cents, Quantity: quantity}
}

// Subscribe returns the id of a subscription that has had no charge, like one from before the cut-over.
func (s *Shop) Subscribe(customer Customer, panel string, options ...Option) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	who := partiesOf(customer).with(options)
	subscription := rechargesim.Subscription{Customer: who.inRecharge(), Product: PanelProduct(panel, who.person().Sex).inRecharge()}
	for _, option := range options {
		if option.subscription != nil {
			option.subscription(&subscription)
		}
	}
	id := s.Recharge.Subscribe(subscription).ID
	s.subscribers[id] = who
	return id
}

// Checkout subscribes a customer to a panel and bills it. Its webhooks are
// orders/paid, then charge/created for the paid charge and for the queued one.
func (s *Shop) Checkout(customer Customer, panel string, options ...Option) Sale {
	id := s.Subscribe(customer, panel, options...)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bill([]int64{id}, true, options)
}

// Renew bills whatever variant the subscription holds now. Its webhooks are
// orders/paid, charge/paid, and charge/created for the next queued charge. A
// prepaid subscription makes only an order, for $0.
func (s *Shop) Renew(subscriptionID int64, options ...Option) Sale {
	s.mu.Lock()
	defer s.mu.Unlock()
	subscription := s.mustBeActive(subscriptionID)
	if !subscription.Prepaid {
		return s.bill([]int64{subscriptionID}, false, options)
	}
	who := s.subscribers[subscriptionID].with(options)
	order := who.order()
	subscription.Cents = 0
	order.Renewal, order.Lines = true, []shopifysim.Line{lineOf(subscription.Product, subscription.Quantity)}
	return s.record(Sale{SubscriptionID: subscriptionID, SubscriptionIDs: []int64{subscriptionID}}, who, s.place(order, options))
}

func (s *Shop) mustBeActive(subscriptionID int64) rechargesim.Subscription {
	subscription, _ := s.Recharge.Subscription(subscriptionID)
	if subscription.Status != "active" {
		panic(fmt.Sprintf("shopsim: subscription %d is not active", subscriptionID))
	}
	return subscription
}

// bill makes one charge and one order for the subscriptions, to the address of the first.
func (s *Shop) bill(ids []int64, checkout bool, options []Option) Sale {
	charge := s.Recharge.Draft(ids[0], ids[1:]...)
	who := s.partiesTo(charge).with(options)
	order := who.order()
	order.Renewal = !checkout
	for _, line := range charge.Lines {
		order.Lines = append(order.Lines, lineOf(line.Product, line.Quantity))
	}
	order = s.place(order, options)

	charge.Checkout, charge.OrderID = checkout, order.ID
	for _, option := range options {
		if option.charge != nil {
			option.charge(&charge)
		}
	}
	paid, queued := s.Recharge.Pay(ids[0], charge, ids[1:]...)
	topic := "charge/paid"
	if checkout {
		topic = "charge/created"
	}
	sale := s.record(Sale{SubscriptionID: ids[0], SubscriptionIDs: ids, ChargeID: paid.ID}, who, order)
	sale.Webhooks = append(sale.Webhooks, s.SignRecharge(topic, paid.Body()), s.SignRecharge("charge/created", queued.Body()))
	return sale
}

// Buy makes an order of one unit of each product, with no charge. Its one webhook is orders/paid.
func (s *Shop) Buy(customer Customer, products ...Product) Sale { return s.BuyWith(customer, products) }

// BuyWith is Buy with options.
func (s *Shop) BuyWith(customer Customer, products []Product, options ...Option) Sale {
	s.mu.Lock()
	defer s.mu.Unlock()
	who := partiesOf(customer).with(options)
	order := who.order()
	for _, product := range products {
		order.Lines = append(order.Lines, lineOf(product.inRecharge(), 1))
	}
	return s.record(Sale{}, who, s.place(order, options))
}

func (s *Shop) place(order shopifysim.Order, options []Option) shopifysim.Order {
	for _, option := range options {
		if option.order != nil {
			option.order(&order)
		}
	}
	return s.Shopify.Place(order)
}

// record completes a sale from its order, and enters it in the ledger unless an edit made it unpaid.
func (s *Shop) record(sale Sale, who parties, order shopifysim.Order) Sale {
	sale.Customer, sale.Recipient, sale.Person, sale.People = who.buyer, who.recipient, who.person(), who.byLine(order.Lines)
	sale.OrderID, sale.OrderName, sale.PaidAt, sale.Lines = order.ID, order.Name, order.ProcessedAt, order.Lines
	sale.Test, sale.Cancelled = order.Test, !order.CancelledAt.IsZero()
	sale.findKit()
	if order.FinancialStatus == "paid" || order.FinancialStatus == "partially_refunded" {
		s.saleOf[order.ID] = len(s.sales)
		s.sales = append(s.sales, sale)
	}
	sale.Webhooks = []Webhook{s.SignShopify("orders/paid", order.Body())}
	return sale
}

func (s *Shop) entry(orderID int64) *Sale {
	at, ok := s.saleOf[orderID]
	if !ok {
		panic(fmt.Sprintf("shopsim: there is no paid order %d", orderID))
	}
	return &s.sales[at]
}

// CancelOrder cancels an order and refunds nothing. Its one webhook is orders/cancelled.
func (s *Shop) CancelOrder(orderID int64) Sale {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := s.entry(orderID)
	entry.Cancelled = true
	sale := *entry
	sale.Webhooks = []Webhook{s.SignShopify("orders/cancelled", s.Shopify.Cancel(orderID).Body())}
	return sale
}

// CancelSubscription ends a subscription, and returns subscription/cancelled.
func (s *Shop) CancelSubscription(id int64) Webhook {
	return s.setStatus(id, "cancelled", "subscription/cancelled")
}

// ActivateSubscription reactivates a cancelled subscription, and returns subscription/activated.
func (s *Shop) ActivateSubscription(id int64) Webhook {
	return s.setStatus(id, "active", "subscription/activated")
}

func (s *Shop) setStatus(id int64, status, topic string) Webhook {
	subscription := s.Recharge.UpdateSubscription(id, func(subscription *rechargesim.Subscription) { subscription.Status = status })
	return s.SignRecharge(topic, subscription.Body())
}

// Move sends a subscription's later orders to another address.
func (s *Shop) Move(subscriptionID int64, address Address) {
	s.mu.Lock()
	defer s.mu.Unlock()
	who := s.subscribers[subscriptionID]
	if who.buyer == who.recipient {
		who.buyer.Address = address
	}
	who.recipient.Address = address
	s.Recharge.UpdateSubscription(subscriptionID, func(subscription *rechargesim.Subscription) {
		subscription.Customer = who.inRecharge()
	})
	s.subscribers[subscriptionID] = who
}
