package rechargesim

import (
	"encoding/json"
	"strconv"
	"time"

	"onekit/internal/remote/remotesim"
)

const (
	timeLayout = "2006-01-02T15:04:05-07:00"
	// Recharge's own ids for a customer and their address are not Shopify's.
	customerIDs, addressIDs = 120_000_000, 150_000_000
)

// Body returns the charge as a webhook carries it.
func (c Charge) Body() []byte { return wrap("charge", c.wire()) }

// Body returns the subscription as a webhook carries it.
func (s Subscription) Body() []byte { return wrap("subscription", s.wire()) }

func wrap[T any](key string, resource T) []byte {
	body, _ := json.Marshal(map[string]T{key: resource}) // plain structs always encode
	return body
}

// nullable is null when empty.
type nullable string

func (n nullable) MarshalJSON() ([]byte, error) {
	if n == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(n))
}

func format(at time.Time, layout string) nullable {
	if at.IsZero() {
		return ""
	}
	return nullable(at.UTC().Format(layout))
}

type wireExternalID struct {
	ID nullable `json:"ecommerce"`
}

func external(id int64) wireExternalID {
	if id == 0 {
		return wireExternalID{}
	}
	return wireExternalID{nullable(strconv.FormatInt(id, 10))}
}

func (c Customer) ownID(first int64) int64 { return first + c.ShopifyID%10_000_000 }

type wireCharge struct {
	ID              int64          `json:"id"`
	AddressID       int64          `json:"address_id"`
	BillingAddress  wireAddress    `json:"billing_address"`
	Currency        string         `json:"currency"`
	Customer        wireCustomer   `json:"customer"`
	Error           nullable       `json:"error"`
	OrderID         wireExternalID `json:"external_order_id"`
	Lines           []wireLine     `json:"line_items"`
	Processor       string         `json:"payment_processor"`
	ProcessedAt     nullable       `json:"processed_at"`
	ScheduledAt     nullable       `json:"scheduled_at"`
	ShippingAddress wireAddress    `json:"shipping_address"`
	Status          string         `json:"status"`
	TaxLines        string         `json:"tax_lines"` // a string in recorded traffic
	TotalPrice      string         `json:"total_price"`
	Type            string         `json:"type"`
	UpdatedAt       nullable       `json:"updated_at"`
}

type wireCustomer struct {
	ID        int64          `json:"id"`
	Email     nullable       `json:"email"`
	ShopifyID wireExternalID `json:"external_customer_id"`
}

type wireAddress struct {
	FirstName nullable `json:"first_name"`
	LastName  nullable `json:"last_name"`
	Line1     nullable `json:"address1"`
	Line2     nullable `json:"address2"`
	City      nullable `json:"city"`
	Province  nullable `json:"province"`
	ZIP       nullable `json:"zip"`
	Country   nullable `json:"country_code"`
	Phone     nullable `json:"phone"`
	Company   nullable `json:"company"`
}

type wireLine struct {
	ItemID    int64          `json:"purchase_item_id"`
	ItemType  string         `json:"purchase_item_type"`
	Variant   wireExternalID `json:"external_variant_id"`
	Quantity  int            `json:"quantity"`
	SKU       nullable       `json:"sku"`
	Title     string         `json:"title"`
	UnitPrice string         `json:"unit_price"`
}

func (c *Charge) wire() wireCharge {
	a := c.Customer.Address
	address := wireAddress{
		nullable(a.FirstName), nullable(a.LastName), nullable(a.Line1), nullable(a.Line2),
		nullable(a.City), nullable(a.Province), nullable(a.ZIP), nullable(a.Country), nullable(a.Phone), nullable(a.Company),
	}
	wire := wireCharge{
		ID:              c.ID,
		AddressID:       c.Customer.ownID(addressIDs),
		BillingAddress:  address,
		Currency:        "USD",
		Customer:        wireCustomer{c.Customer.ownID(customerIDs), nullable(c.Customer.Email), external(c.Customer.ShopifyID)},
		OrderID:         external(c.OrderID),
		Processor:       "shopify_payments",
		ProcessedAt:     format(c.ProcessedAt, timeLayout),
		ScheduledAt:     format(c.ScheduledAt, time.DateOnly),
		ShippingAddress: address,
		Status:          c.Status,
		TaxLines:        "[]",
		Type:            "recurring",
		UpdatedAt:       format(c.UpdatedAt, timeLayout),
	}
	if c.Checkout {
		wire.Type = "checkout"
	}
	total := 0
	for i, line := range c.Lines {
		item := wireLine{line.SubscriptionID, "subscription", external(line.Variant), line.Quantity, nullable(line.SKU), line.Title, remotesim.Dollars(line.Cents)}
		if line.SubscriptionID == 0 {
			item.ItemID, item.ItemType = c.ID*10+int64(i), "onetime"
		}
		wire.Lines = append(wire.Lines, item)
		total += line.Cents * line.Quantity
	}
	wire.TotalPrice = remotesim.Dollars(total)
	return wire
}

type wireSubscription struct {
	ID          int64          `json:"id"`
	AddressID   int64          `json:"address_id"`
	CustomerID  int64          `json:"customer_id"`
	Variant     wireExternalID `json:"external_variant_id"`
	Prepaid     bool           `json:"is_prepaid"`
	Swappable   bool           `json:"is_swappable"` // false even where a swap works
	NextCharge  nullable       `json:"next_charge_scheduled_at"`
	Price       string         `json:"price"`
	Title       string         `json:"product_title"`
	Quantity    int            `json:"quantity"`
	SKU         nullable       `json:"sku"`
	SKUOverride bool           `json:"sku_override"`
	Status      string         `json:"status"`
	UpdatedAt   nullable       `json:"updated_at"`
}

func (s *Subscription) wire() wireSubscription {
	wire := wireSubscription{
		ID:          s.ID,
		AddressID:   s.Customer.ownID(addressIDs),
		CustomerID:  s.Customer.ownID(customerIDs),
		Variant:     external(s.Variant),
		Prepaid:     s.Prepaid,
		Price:       remotesim.Dollars(s.Cents),
		Title:       s.Title,
		Quantity:    s.Quantity,
		SKU:         nullable(s.SKU),
		SKUOverride: s.SKUOverride,
		Status:      s.Status,
		UpdatedAt:   format(s.UpdatedAt, timeLayout),
	}
	if s.Status == "active" {
		wire.NextCharge = format(s.NextChargeAt, time.DateOnly)
	}
	return wire
}
