package admin

import (
	"encoding/json"
	"fmt"
	"strings"

	"onekit/fulfillment"
	"onekit/internal/inbox"
	"onekit/internal/sheet"
	"onekit/internal/subscriber"
)

// ID is an id given as a number, a string or a gid. It is 0 if that is empty.
type ID int64

// UnmarshalJSON reads any id of an API call.
func (id *ID) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	if text != "" && id.UnmarshalText([]byte(text)) != nil {
		return fmt.Errorf("%.60s is not an id", data)
	}
	return nil
}

// UnmarshalText reads the customer id of a command.
func (id *ID) UnmarshalText(text []byte) error {
	number, err := sheet.ParseTypedID(string(text))
	if err != nil {
		return errorf(Invalid, "%q is not a Shopify customer id<; `onekit search` finds one by name or email|>", text)
	}
	*id = ID(number)
	return nil
}

// Text is the id in digits, or empty for 0.
func (id ID) Text() string {
	if id == 0 {
		return ""
	}
	return fmt.Sprint(int64(id))
}

// PersonID is a person's id as an operator or a program gives it: CUSTOMER or CUSTOMER-N, where CUSTOMER may be a gid.
type PersonID subscriber.ID

// ParsePersonID reads one.
func ParsePersonID(text string) (subscriber.ID, error) {
	id, err := subscriber.ParseID(text, sheet.ParseTypedID)
	if err != nil {
		return "", errorf(Invalid, "%q is not a Shopify customer id, nor one with -N for another person on the account<; `onekit search` finds one by name or email|>", text)
	}
	return id, nil
}

// UnmarshalText reads the argument of a command.
func (id *PersonID) UnmarshalText(text []byte) error {
	parsed, err := ParsePersonID(string(text))
	*id = PersonID(parsed)
	return err
}

// UnmarshalJSON takes a string or a number.
func (id *PersonID) UnmarshalJSON(data []byte) error {
	if text := strings.Trim(string(data), `"`); text != "" && text != "null" {
		return id.UnmarshalText([]byte(strings.ReplaceAll(text, `\/`, "/")))
	}
	return nil
}

// Address is inbox.Address as an operator sees or gives it. A name that is given is ignored: the parcel has its person's.
type Address struct {
	FirstName string `json:"first_name,omitempty" kong:"-"`
	LastName  string `json:"last_name,omitempty" kong:"-"`
	Line1     string `json:"line1,omitempty" form:"line1,required" label:"Street" name:"line1" placeholder:"STREET" help:"Street address."`
	Line2     string `json:"line2,omitempty" form:"line2,half" label:"Apartment or unit" name:"line2" placeholder:"UNIT" help:"Apartment or suite."`
	City      string `json:"city,omitempty" form:"city,required,half" label:"City" placeholder:"CITY" help:"City."`
	Province  string `json:"state,omitempty" form:"state,required,half" label:"State" name:"state" placeholder:"STATE" help:"A state's name or code."`
	ZIP       string `json:"zip,omitempty" form:"zip,required,half" label:"ZIP code" name:"zip" placeholder:"ZIP" help:"ZIP code."`
	Country   string `json:"country,omitempty" form:"country,half" label:"Country" hint:"Tasso ships only within the US." kong:"-"`
	Phone     string `json:"phone,omitempty" form:"phone,half" label:"Phone" kong:"-"`
	Company   string `json:"company,omitempty" form:"company,half" label:"Company" placeholder:"NAME" help:"Company, for the second line."`
}

func (a Address) withoutName() Address {
	a.FirstName, a.LastName = "", ""
	return a
}

// check returns the address with its spaces tidied, if a kit can go there.
func (a Address) check() (_ inbox.Address, err error) {
	a = a.withoutName()
	for _, field := range []*string{&a.Line1, &a.Line2, &a.City, &a.Province, &a.ZIP, &a.Country, &a.Phone, &a.Company} {
		if *field, err = plainText(*field); err != nil {
			return inbox.Address{}, errorf(Invalid, "address: %v", err)
		}
	}
	if err := fulfillment.CheckAddress(inbox.Address(a)); err != nil {
		return inbox.Address{}, errorf(Invalid, "%v", err)
	}
	return inbox.Address(a), nil
}

func checkTassoID(text string) (string, error) {
	id, err := plainText(text)
	if err != nil || id == "" || strings.ContainsAny(id, " /:+") {
		return "", errorf(Invalid, "%q is not a Tasso order id", text)
	}
	return id, nil
}
