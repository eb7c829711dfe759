package inbox

import (
	"cmp"
	"database/sql"
	"slices"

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
	Company   string `json:"company,omitempty"`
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
	Title        string `json:"title,omitempty"`
	Cents        int64  `json:"cents,omitempty"`   // paid for one unit; 0 if that is not known
	Quantity     int    `json:"quantity"`          // all that it has ever had
	Removed      int    `json:"removed,omitempty"` // units edited out or refunded
	Unpaid       int    `json:"unpaid,omitempty"`  // units that no paid copy of the order has had
	// PaidAt is the time of the first copy in which all the rest were paid, and FirstPaidAt of the first in which any was.
	FirstPaidAt schema.Time `json:"first_paid_at,omitempty"`
	PaidAt      schema.Time `json:"paid_at,omitempty"`
}

// Paid is how many units have been paid for, those removed since included.
func (l Line) Paid() int { return l.Quantity - l.Unpaid }

// Status is what only a look at an order through Shopify's Admin API shows.
type Status struct {
	OnHold   bool       `json:"on_hold,omitempty"`
	HighRisk bool       `json:"high_risk,omitempty"`
	Dates    []LineDate `json:"dates,omitempty"`
}

// LineDate is when some units of a line are to be fulfilled.
type LineDate struct {
	LineID    int64       `json:"line"`
	Quantity  int         `json:"quantity"`
	At        schema.Time `json:"at"`
	Scheduled bool        `json:"scheduled,omitempty"` // Shopify has not opened it yet
}

// SetStatus stores what a look at an order showed, and reports whether that has changed.
func SetStatus(tx *schema.Tx, orderID int64, status Status) bool {
	return tx.Exec("UPDATE orders SET status = ?1 WHERE id = ?2 AND status <> ?1", schema.JSON(&status), orderID) > 0
}

// Order is our copy of a Shopify order.
type Order struct {
	ID         int64
	Name       string
	CustomerID int64
	Test       bool
	PaidAt     schema.Time // zero until some copy says that it is paid
	UpdatedAt  schema.Time
	// AnnouncedAt is the UpdatedAt of the last copy that came as orders/paid.
	AnnouncedAt schema.Time
	Contact     Contact
	// AddressAt is the UpdatedAt of the copy that the address came from, since a swept copy has none.
	AddressAt schema.Time
	Tags      []string
	Status    Status
	Lines     []Line
	Contract  string
	Cycle     sql.Null[int64]
}

const orderColumns = "id, name, customer_id, test, paid_at, updated_at, announced_at, contact, lines, contract, cycle, address_at, tags, status"

func (o *Order) fields() []any {
	return []any{&o.ID, schema.Null(&o.Name), schema.Null(&o.CustomerID), &o.Test, &o.PaidAt, &o.UpdatedAt, &o.AnnouncedAt,
		schema.JSON(&o.Contact), schema.JSON(&o.Lines), &o.Contract, &o.Cycle, &o.AddressAt, schema.JSON(&o.Tags), schema.JSON(&o.Status)}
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
		order = Merge(order, *stored)
	} else {
		order.Lines = MergeLines(order.Lines, nil)
	}
	tx.Exec(replaceOrder, order.fields()...)
	return &order
}

// Merge returns what is known of an order from a new copy and the stored one.
func Merge(order, stored Order) Order {
	older := stored
	if order.UpdatedAt < older.UpdatedAt {
		order, older = older, order
	}
	order.fillFrom(older)
	order.Status = stored.Status
	return order
}

func (o *Order) fillFrom(older Order) {
	o.Name = cmp.Or(o.Name, older.Name)
	o.CustomerID = cmp.Or(o.CustomerID, older.CustomerID)
	o.Test = o.Test || older.Test
	o.PaidAt = min(cmp.Or(o.PaidAt, older.PaidAt), cmp.Or(older.PaidAt, o.PaidAt))
	o.Contract = cmp.Or(o.Contract, older.Contract)
	o.Cycle = cmp.Or(o.Cycle, older.Cycle)
	if older.AddressAt > o.AddressAt && older.Contact.Address.Line1 != "" {
		o.Contact.Address, o.AddressAt = older.Contact.Address, older.AddressAt
	}
	o.Contact.fillFrom(older.Contact)
	o.AnnouncedAt = max(o.AnnouncedAt, older.AnnouncedAt)
	o.Lines = MergeLines(o.Lines, older.Lines)
}

// MergeLines joins the lines of two copies of an order. Shopify's counts
// only ever grow, so the result is the same whichever copy came first.
func MergeLines(newer, older []Line) []Line {
	lacksID, paid := func(l Line) bool { return l.ID == 0 }, func(l Line) bool { return l.Paid() > 0 }
	if slices.ContainsFunc(newer, lacksID) || slices.ContainsFunc(older, lacksID) { // Joy's copy may have no ids
		if slices.ContainsFunc(newer, paid) || len(older) == 0 {
			return newer
		}
		return older
	}
	merged, at := slices.Clone(newer), make(map[int64]int, len(newer))
	for i, l := range merged {
		at[l.ID] = i
	}
	for _, old := range older {
		i, shared := at[old.ID]
		if !shared {
			merged = append(merged, old)
			continue
		}
		l := &merged[i]
		if old.Paid() > l.Paid() || old.Paid() == l.Paid() && old.PaidAt < l.PaidAt {
			l.PaidAt = old.PaidAt
		}
		if old.Paid() > 0 && (l.Paid() == 0 || old.FirstPaidAt < l.FirstPaidAt) {
			l.FirstPaidAt = old.FirstPaidAt
		}
		paid := max(l.Paid(), old.Paid())
		l.Quantity, l.Removed = max(l.Quantity, old.Quantity), max(l.Removed, old.Removed)
		l.Unpaid = l.Quantity - paid
		l.Variant, l.SKU, l.Title, l.Cents = cmp.Or(l.Variant, old.Variant), cmp.Or(l.SKU, old.SKU), cmp.Or(l.Title, old.Title), cmp.Or(l.Cents, old.Cents)
	}
	slices.SortStableFunc(merged, func(a, b Line) int { return cmp.Compare(a.ID, b.ID) })
	return merged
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

// Confirm records that a copy of an order said the same as the stored one, so that an older copy can't win after it.
func Confirm(tx *schema.Tx, order Order) {
	tx.Exec("UPDATE orders SET updated_at = max(coalesce(updated_at, 0), ?), address_at = max(coalesce(address_at, 0), ?) WHERE id = ?",
		int64(order.UpdatedAt), int64(order.AddressAt), order.ID)
}
