package recharge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"onekit/internal/loose"
	"onekit/internal/remote"
)

// Charge is what onekit uses of a charge. Whatever the body leaves out is zero.
type Charge struct {
	ID                     int64
	OrderID, CustomerID    int64 // Shopify's
	Email                  string
	Status                 string // lower case
	Checkout               bool   // a first purchase, not a renewal
	ProcessedAt, UpdatedAt time.Time
	Address                Address // where it ships
	Lines                  []Line
	Body                   []byte // set by listings: the charge as a webhook would carry it
}

// Address is a shipping address. Recharge spells out the province.
type Address struct {
	FirstName, LastName, Line1, Line2, City, Province, ZIP, Country, Phone, Company string
}

// Line is a line of a charge.
type Line struct {
	SubscriptionID int64 // 0 for a one-time item
	Variant        int64
	SKU            string
	Quantity       int
}

// Paid reports whether the charge was paid and not refunded in full.
func (c Charge) Paid() bool { return c.Status == "success" || c.Status == "partially_refunded" }

// Refunded reports whether the charge was refunded in full.
func (c Charge) Refunded() bool { return c.Status == "refunded" }

// ChargeFilter narrows a listing. Zero fields are ignored.
type ChargeFilter struct {
	OrderID      int64
	UpdatedSince time.Time
}

// ChargePage returns a page of paid and refunded charges, least recently
// updated first. Pass an empty cursor for the first page; next is empty after
// the last. Recharge lists paid charges for 90 days.
func (c *Client) ChargePage(ctx context.Context, filter ChargeFilter, cursor string) (charges []Charge, next string, err error) {
	request := remote.Request{Op: "list charges", Method: http.MethodGet, Path: "/charges", Query: filter.query(cursor)}
	err = call(ctx, c, request, func(page struct {
		Charges loose.List[json.RawMessage] `json:"charges"`
		Next    loose.Text                  `json:"next_cursor"`
	}) error {
		if !page.Charges.Present {
			return errIncomplete
		}
		for _, raw := range page.Charges.Items {
			body := slices.Concat([]byte(`{"charge":`), raw, []byte("}"))
			event, err := ParseEvent(body)
			if err != nil || event.Charge == nil {
				return errNoChargeID
			}
			event.Charge.Body = body
			// A filter that Recharge ignored would give another customer's address.
			if filter.OrderID == 0 || event.Charge.OrderID == filter.OrderID {
				charges = append(charges, *event.Charge)
			}
		}
		next = string(page.Next)
		return nil
	})
	if err != nil {
		return nil, "", err
	}
	return charges, next, nil
}

func (f ChargeFilter) query(cursor string) url.Values {
	query := url.Values{"limit": {strconv.Itoa(PageSize)}}
	if cursor != "" {
		query.Set("cursor", cursor) // it encodes the filter, and Recharge refuses a request with both
		return query
	}
	query.Set("status", "success,partially_refunded,refunded")
	query.Set("sort_by", "updated_at-asc")
	if f.OrderID != 0 {
		query.Set("external_order_id", strconv.FormatInt(f.OrderID, 10))
	}
	if !f.UpdatedSince.IsZero() {
		query.Set("updated_at_min", f.UpdatedSince.UTC().Format(time.RFC3339))
	}
	return query
}

var errNoChargeID = errors.New("the charge has no id")

// wireCharge covers both API versions. The fields named Old are those of 2021-01.
type wireCharge struct {
	ID       loose.Int `json:"id"`
	Customer struct {
		Email     loose.Text `json:"email"`
		ShopifyID externalID `json:"external_customer_id"`
	} `json:"customer"`
	OldEmail    loose.Text  `json:"email"`
	OrderID     externalID  `json:"external_order_id"`
	OldOrderID  externalID  `json:"shopify_order_id"`
	Type        loose.Text  `json:"type"`
	Status      loose.Text  `json:"status"`
	ProcessedAt loose.Text  `json:"processed_at"`
	UpdatedAt   loose.Text  `json:"updated_at"`
	Address     wireAddress `json:"shipping_address"`
	Lines       []wireLine  `json:"line_items"`
}

func (w *wireCharge) charge() (Charge, error) {
	if w.ID <= 0 {
		return Charge{}, errNoChargeID
	}
	charge := Charge{
		ID:          int64(w.ID),
		OrderID:     int64(cmp.Or(w.OrderID, w.OldOrderID)),
		CustomerID:  int64(w.Customer.ShopifyID),
		Email:       string(cmp.Or(w.Customer.Email, w.OldEmail)),
		Status:      strings.ToLower(string(w.Status)),
		Checkout:    strings.EqualFold(string(w.Type), "checkout"),
		ProcessedAt: parseTime(w.ProcessedAt),
		UpdatedAt:   parseTime(w.UpdatedAt),
		Address:     w.Address.address(),
	}
	for _, line := range w.Lines {
		charge.Lines = append(charge.Lines, line.line())
	}
	return charge, nil
}

type wireAddress struct {
	FirstName  loose.Text `json:"first_name"`
	LastName   loose.Text `json:"last_name"`
	Line1      loose.Text `json:"address1"`
	Line2      loose.Text `json:"address2"`
	City       loose.Text `json:"city"`
	Province   loose.Text `json:"province"`
	ZIP        loose.Text `json:"zip"`
	Country    loose.Text `json:"country_code"`
	OldCountry loose.Text `json:"country"`
	Phone      loose.Text `json:"phone"`
	Company    loose.Text `json:"company"`
}

func (w *wireAddress) address() Address {
	return Address{
		FirstName: string(w.FirstName),
		LastName:  string(w.LastName),
		Line1:     string(w.Line1),
		Line2:     string(w.Line2),
		City:      string(w.City),
		Province:  string(w.Province),
		ZIP:       string(w.ZIP),
		Country:   string(cmp.Or(w.Country, w.OldCountry)),
		Phone:     string(w.Phone),
		Company:   string(w.Company),
	}
}

type wireLine struct {
	ItemID      loose.Int         `json:"purchase_item_id"`
	OldItemID   loose.Int         `json:"subscription_id"`
	ItemType    loose.Text        `json:"purchase_item_type"`
	OldItemType loose.Text        `json:"type"`
	Variant     externalID        `json:"external_variant_id"`
	OldVariant  externalID        `json:"shopify_variant_id"`
	SKU         loose.Text        `json:"sku"`
	Quantity    loose.OptionalInt `json:"quantity"`
}

func (w *wireLine) line() Line {
	line := Line{Variant: int64(cmp.Or(w.Variant, w.OldVariant)), SKU: string(w.SKU), Quantity: int(w.Quantity.Or(1))}
	if !strings.EqualFold(string(cmp.Or(w.ItemType, w.OldItemType)), "onetime") {
		line.SubscriptionID = int64(cmp.Or(w.ItemID, w.OldItemID))
	}
	return line
}
