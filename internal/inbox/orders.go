package inbox

import (
	"cmp"
	"database/sql"

	"onekit/schema"
)

// Address is where a kit is to go, as the sender spelled it.
type Address struct {
	FirstName string `json:"first_name,omitempty"`
	LastName  string `json:"last_name,omitempty"`
	Line1     string `json:"line1,omitempty"`
	Line2     string `json:"line2,omitempty"`
	City      string `json:"city,omitempty"`
	Province  string `json:"state,omitempty"`
	ZIP       string `json:"zip,omitempty"`
	Country   string `json:"country,omitempty"`
	Phone     string `json:"phone,omitempty"`
}

// Contact is all the personal data of an order or a charge.
type Contact struct {
	Email     string  `json:"email,omitempty"`
	FirstName string  `json:"first_name,omitempty"`
	LastName  string  `json:"last_name,omitempty"`
	Address   Address `json:"address,omitzero"`
}

// Line is one line of an order or a charge.
type Line struct {
	ID           int64  `json:"id,omitempty"`           // an order's only
	Subscription int64  `json:"subscription,omitempty"` // a charge's only
	Variant      int64  `json:"variant,omitempty"`
	SKU          string `json:"sku,omitempty"`
	Quantity     int    `json:"quantity"`
	Removed      int    `json:"removed,omitempty"` // units edited out or refunded
}

// Order is our copy of a Shopify order.
type Order struct {
	ID         int64
	Name       string
	CustomerID int64
	Test       bool
	PaidAt     schema.Time // zero until some copy says that it is paid
	UpdatedAt  schema.Time
	Contact    Contact
	Lines      []Line
	Contract   string
	Cycle      sql.Null[int64]
}

const orderColumns = "id, name, customer_id, test, paid_at, updated_at, contact, lines, contract, cycle"

func (o *Order) fields() []any {
	return []any{&o.ID, schema.Null(&o.Name), schema.Null(&o.CustomerID), &o.Test, &o.PaidAt, &o.UpdatedAt,
		schema.JSON(&o.Contact), schema.JSON(&o.Lines), &o.Contract, &o.Cycle}
}

var replaceOrder = "REPLACE INTO orders (" + orderColumns + ") VALUES (" + schema.Placeholders(orderColumns) + ")"

// GetOrder returns an order, or nil.
func GetOrder(r schema.Reader, id int64) (*Order, error) {
	return schema.One(r, (*Order).fields, "SELECT "+orderColumns+" FROM orders WHERE id = ?", id)
}

// OrdersNamed returns the ids of the orders with a name such as #1042.
func OrdersNamed(r schema.Reader, name string) ([]int64, error) {
	return schema.Column[int64](r, "SELECT id FROM orders WHERE name = ? COLLATE NOCASE LIMIT 20", name)
}

// SaveOrder stores a copy of an order and returns what is now known. The newer
// copy wins, and the older only fills its gaps: a swept copy has no address.
func SaveOrder(tx *schema.Tx, order Order) *Order {
	if stored, _ := GetOrder(tx.Reader, order.ID); stored != nil {
		older := *stored
		if order.UpdatedAt < older.UpdatedAt {
			order, older = older, order
		}
		order.fillFrom(older)
	}
	tx.Exec(replaceOrder, order.fields()...)
	return &order
}

func (o *Order) fillFrom(older Order) {
	o.Name = cmp.Or(o.Name, older.Name)
	o.CustomerID = cmp.Or(o.CustomerID, older.CustomerID)
	o.Test = o.Test || older.Test
	o.PaidAt = cmp.Or(o.PaidAt, older.PaidAt)
	o.Contract = cmp.Or(o.Contract, older.Contract)
	o.Cycle = cmp.Or(o.Cycle, older.Cycle)
	o.Contact.fillFrom(older.Contact)
	if len(o.Lines) == 0 {
		o.Lines = older.Lines
	}
}

func (c *Contact) fillFrom(older Contact) {
	c.Email = cmp.Or(c.Email, older.Email)
	if c.FirstName == "" && c.LastName == "" {
		c.FirstName, c.LastName = older.FirstName, older.LastName
	}
	if c.Address.Line1 == "" && older.Address.Line1 != "" {
		c.Address = older.Address
	}
}
