package journal

import (
	"strconv"
	"strings"
)

// Subject names what a row is about, such as order:1042 or vendor:tasso.
type Subject string

// Service is the subject of what concerns onekit as a whole.
const Service Subject = "service:onekit"

// Order names a Shopify order, and its first kit.
func Order(id int64) Subject { return numbered("order", id) }

// Charge names a Recharge charge.
func Charge(id int64) Subject { return numbered("charge", id) }

// Subscriber names a person by their Shopify customer id.
func Subscriber(id int64) Subject { return numbered("subscriber", id) }

// Delivery names a stored delivery.
func Delivery(id int64) Subject { return numbered("delivery", id) }

// Vendor names an outside service that we call.
func Vendor(name string) Subject { return Named("vendor", name) }

// Named makes any other subject.
func Named(noun, name string) Subject { return Subject(noun + ":" + name) }

func numbered(noun string, id int64) Subject { return Named(noun, strconv.FormatInt(id, 10)) }

// Noun is the part before the colon.
func (s Subject) Noun() string {
	noun, _, _ := strings.Cut(string(s), ":")
	return noun
}

// Name is the part after the colon.
func (s Subject) Name() string {
	_, name, _ := strings.Cut(string(s), ":")
	return name
}

// ID is the number that the name starts with, or 0. Of order:1042-2, a second kit, it is 1042.
func (s Subject) ID() int64 {
	digits, _, _ := strings.Cut(s.Name(), "-")
	id, _ := strconv.ParseInt(digits, 10, 64)
	return id
}
