package shopify

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"onekit/internal/loose"
)

const orderGID = "gid://shopify/Order/"

// Order is what onekit uses of an order. Whatever the body leaves out is zero.
type Order struct {
	ID              int64
	Name            string // as the shop shows it, such as #1042
	Test            bool
	FinancialStatus string // lower case
	Tags            []string

	CreatedAt, ProcessedAt, UpdatedAt, CancelledAt time.Time

	CustomerID                 int64
	Email, FirstName, LastName string
	Address                    Address // where it ships
	Lines                      []Line
	// Refunds are those of money alone. A refund of units shows in the Current of their line.
	Refunds []Refund
}

// Address is a shipping address. Province and Country hold the code if there is one, else the name.
type Address struct {
	FirstName, LastName, Line1, Line2, City, Province, ZIP, Country, Phone, Company string
}

// Line is a line of an order. Quantity still counts removed units, and Current does not.
type Line struct {
	ID, Variant       int64
	SKU, Title        string
	Quantity, Current int
	Cents             int64 // for one unit after discounts, rounded down, in the shop's currency
}

// Paid reports whether the order was paid and not refunded in full.
func (o Order) Paid() bool {
	return o.FinancialStatus == "paid" || o.FinancialStatus == "partially_refunded"
}

// PartlyPaid reports whether a balance is due, as it is after an edit that adds to the order.
func (o Order) PartlyPaid() bool { return o.FinancialStatus == "partially_paid" }

// Refunded reports whether the order was refunded in full.
func (o Order) Refunded() bool { return o.FinancialStatus == "refunded" }

// ParseOrder reads the body of an orders/* webhook. It refuses that of a refund or a customer.
func ParseOrder(body []byte) (Order, error) {
	order, err := ReadOrder(body)
	if err == nil && order.ID == 0 {
		return Order{}, errors.New("the body is not an order, or has no id")
	}
	return order, err
}

// ReadOrder is ParseOrder for a body that may name its order in some other
// way. It leaves ID at 0 where ParseOrder would refuse.
func ReadOrder(body []byte) (Order, error) {
	var wire wireOrder
	if err := loose.Decode(body, &wire); err != nil {
		return Order{}, err
	}
	order := Order{
		ID:              wire.id(),
		Name:            string(wire.Name),
		Test:            bool(wire.Test),
		FinancialStatus: strings.ToLower(string(wire.FinancialStatus)),
		CreatedAt:       wire.CreatedAt.Time,
		ProcessedAt:     wire.ProcessedAt.Time,
		UpdatedAt:       wire.UpdatedAt.Time,
		CancelledAt:     wire.CancelledAt.Time,
		CustomerID:      int64(wire.Customer.ID),
		Email:           string(cmp.Or(wire.Customer.Email, wire.Email)),
		FirstName:       string(wire.Customer.FirstName),
		LastName:        string(wire.Customer.LastName),
		Address:         wire.Address.address(),
	}
	for tag := range strings.SplitSeq(string(wire.Tags), ",") {
		if tag = strings.TrimSpace(tag); tag != "" {
			order.Tags = append(order.Tags, tag)
		}
	}
	for _, line := range wire.Lines {
		order.Lines = append(order.Lines, line.line())
	}
	for _, refund := range wire.Refunds {
		if refund.ID > 0 && len(refund.Lines) == 0 {
			order.Refunds = append(order.Refunds, refund.refund(order.ID))
		}
	}
	return order, nil
}

// OrderID reads an order's number or gid. Anything else, such as the gid of a customer, is 0.
func OrderID(text loose.Text) int64 {
	if strings.HasPrefix(string(text), "gid://") && !strings.HasPrefix(string(text), orderGID) {
		return 0
	}
	id, _ := text.Int()
	return max(id, 0)
}

type wireOrder struct {
	ID              loose.Text   `json:"id"`
	GID             loose.Text   `json:"admin_graphql_api_id"`
	Name            loose.Text   `json:"name"`
	Test            loose.Bool   `json:"test"`
	FinancialStatus loose.Text   `json:"financial_status"`
	Tags            loose.Text   `json:"tags"`
	CreatedAt       loose.Time   `json:"created_at"`
	ProcessedAt     loose.Time   `json:"processed_at"`
	UpdatedAt       loose.Time   `json:"updated_at"`
	CancelledAt     loose.Time   `json:"cancelled_at"`
	Email           loose.Text   `json:"email"`
	Customer        wireCustomer `json:"customer"`
	Address         wireAddress  `json:"shipping_address"`
	Lines           []wireLine   `json:"line_items"`
	Refunds         []wireRefund `json:"refunds"`

	// No order has these. Refunds and fulfilments have the first two, customers the others.
	ParentOrder loose.Int  `json:"order_id"`
	RefundLines keyPresent `json:"refund_line_items"`
	FirstName   keyPresent `json:"first_name"`
	Addresses   keyPresent `json:"addresses"`
}

func (w *wireOrder) id() int64 {
	otherGID := strings.HasPrefix(string(w.GID), "gid://") && !strings.HasPrefix(string(w.GID), orderGID)
	if otherGID || w.ParentOrder != 0 || bool(w.RefundLines || w.FirstName || w.Addresses) {
		return 0
	}
	return OrderID(w.ID)
}

type wireCustomer struct {
	ID        loose.Int  `json:"id"`
	Email     loose.Text `json:"email"`
	FirstName loose.Text `json:"first_name"`
	LastName  loose.Text `json:"last_name"`
}

type wireAddress struct {
	FirstName    loose.Text `json:"first_name"`
	LastName     loose.Text `json:"last_name"`
	Line1        loose.Text `json:"address1"`
	Line2        loose.Text `json:"address2"`
	City         loose.Text `json:"city"`
	Province     loose.Text `json:"province"`
	ProvinceCode loose.Text `json:"province_code"`
	ZIP          loose.Text `json:"zip"`
	Country      loose.Text `json:"country"`
	CountryCode  loose.Text `json:"country_code"`
	Phone        loose.Text `json:"phone"`
	Company      loose.Text `json:"company"`
}

func (w *wireAddress) address() Address {
	return Address{
		FirstName: string(w.FirstName),
		LastName:  string(w.LastName),
		Line1:     string(w.Line1),
		Line2:     string(w.Line2),
		City:      string(w.City),
		Province:  string(cmp.Or(w.ProvinceCode, w.Province)),
		ZIP:       string(w.ZIP),
		Country:   string(cmp.Or(w.CountryCode, w.Country)),
		Phone:     string(w.Phone),
		Company:   string(w.Company),
	}
}

type wireLine struct {
	ID        loose.Int         `json:"id"`
	Variant   loose.Int         `json:"variant_id"`
	SKU       loose.Text        `json:"sku"`
	Quantity  loose.OptionalInt `json:"quantity"`
	Current   loose.OptionalInt `json:"current_quantity"`
	Title     loose.Text        `json:"title"`
	Price     cents             `json:"price"`
	Discounts []money           `json:"discount_allocations"` // each for all units, removed ones too
}

func (w *wireLine) unitPrice() cents {
	var discount cents
	for _, allocation := range w.Discounts {
		discount += max(allocation.Amount, 0)
	}
	if discount == 0 {
		return max(w.Price, 0)
	}
	return max(w.Price-((discount-1)/cents(max(w.Quantity.Value, 1))+1), 0)
}

func (w *wireLine) line() Line {
	quantity := w.Quantity.Or(1)
	return Line{
		ID:       int64(w.ID),
		Variant:  int64(w.Variant),
		SKU:      string(w.SKU),
		Title:    string(w.Title),
		Cents:    int64(w.unitPrice()),
		Quantity: int(quantity),
		Current:  int(w.Current.Or(quantity)),
	}
}
