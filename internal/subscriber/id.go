package subscriber

import (
	"database/sql/driver"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"onekit/internal/journal"
	"onekit/schema"
)

// ID names a person: a Shopify customer id for the account's holder, and CUSTOMER-N, from 2, for anyone else on the account.
// The empty ID is nobody, and is stored as NULL.
type ID string

// maxPeople bounds the people on one account.
const maxPeople = 99

// Holder returns the id of an account's holder, or for 0, nobody's.
func Holder(customerID int64) ID { return onAccount(customerID, 1) }

func onAccount(customerID int64, number int) ID {
	switch {
	case customerID == 0:
		return ""
	case number == 1:
		return ID(strconv.FormatInt(customerID, 10))
	default:
		return ID(fmt.Sprintf("%d-%d", customerID, number))
	}
}

var numbered = regexp.MustCompile(`^(.*\d)-(\d+)$`)

// ParseID reads a person's id. parseCustomer reads the part that names the account.
func ParseID(text string, parseCustomer func(string) (int64, error)) (ID, error) {
	number := 1
	if parts := numbered.FindStringSubmatch(strings.TrimSpace(text)); parts != nil {
		if number, _ = strconv.Atoi(parts[2]); number < 2 || number > maxPeople || parts[2][0] == '0' { // 1977-02 is a spreadsheet's date
			return "", fmt.Errorf("in %q the person's number must be from 2 to %d; the account's holder has none", text, maxPeople)
		}
		text = parts[1]
	}
	customerID, err := parseCustomer(text)
	if err != nil {
		return "", err
	}
	return onAccount(customerID, number), nil
}

// Account is the Shopify customer id.
func (id ID) Account() int64 { return id.Subject().ID() }

// Number is 1 for the account's holder.
func (id ID) Number() int {
	_, digits, _ := strings.Cut(string(id), "-")
	number, _ := strconv.Atoi(digits)
	return max(number, 1)
}

// GID is the id in Shopify's global form.
func (id ID) GID() string { return "gid://shopify/Customer/" + string(id) }

// Subject names the person in the journal.
func (id ID) Subject() journal.Subject { return journal.Named("subscriber", string(id)) }

// Value implements driver.Valuer.
func (id ID) Value() (driver.Value, error) { return schema.Null((*string)(&id)).Value() }

// Scan implements sql.Scanner.
func (id *ID) Scan(src any) error { return schema.Null((*string)(id)).Scan(src) }

// AccountRange returns the bounds of the ids on an account, for an index: from is the first, and to lies after the last.
func AccountRange(customerID int64) (from, to string) {
	from = strconv.FormatInt(customerID, 10)
	return from, from + "."
}

// NextID returns the id for another person on an account. That of someone who was erased is not used again.
func NextID(r schema.Reader, customerID int64) (ID, error) {
	from, to := AccountRange(customerID)
	used, err := schema.Column[ID](r, "SELECT id FROM subscribers WHERE id > ?1 AND id < ?2 UNION SELECT person FROM erasures WHERE person > ?1 AND person < ?2", from, to)
	number := 2
	for _, id := range used {
		number = max(number, id.Number()+1)
	}
	if err == nil && number > maxPeople {
		err = fmt.Errorf("account %d has %d people already", customerID, maxPeople)
	}
	return onAccount(customerID, number), err
}
