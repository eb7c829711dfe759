package shopsim

import (
	"fmt"
	"time"

	"onekit/recharge/rechargesim"
	"onekit/shopify/shopifysim"
)

const firstCustomerID = 7_200_000_000_001

// Customer is a fictional buyer. Change a copy before a sale to make an odd one.
type Customer struct {
	ID                                int64 // Shopify's
	Email, FirstName, LastName, Phone string
	DateOfBirth                       string // YYYY-MM-DD
	Sex                               string
	Address                           Address
}

// Address is in the US. State is the code, and StateName is how Recharge writes it.
type Address struct{ Line1, Line2, City, State, StateName, ZIP, Company string }

// NewCustomer returns the shop's next customer. The first is female, and then the sexes alternate.
func (s *Shop) NewCustomer() Customer {
	s.mu.Lock()
	n := s.customers
	s.customers++
	s.mu.Unlock()

	// The lists' lengths share no factor, so that combinations seldom repeat.
	sex, firstNames := Female, []string{"Ada", "Béatrice", "Chloe", "Dara", "Elena", "Farah", "Mary Jo"}
	if n%2 == 1 {
		sex, firstNames = Male, []string{"Amir", "Ben", "Carlos", "Dmitri", "Eli", "Jean-Luc", "Søren"}
	}
	lastNames := []string{
		"Example", "Sample", "Testwood", "O'Mock", "Placeholder", "Fictión", "Specimen", "van der Demo", "Madeup",
		"Stand-In", "Notreal",
	}
	streets := []string{"Example Street", "Sample Avenue", "Fiction Lane", "Mockingbird Court", "Imaginary Boulevard"}
	address := towns()[n%len(towns())]
	address.Line1 = fmt.Sprintf("%d %s", 10+n*37%9890, streets[n%len(streets)])
	if n%3 == 2 {
		address.Line2 = fmt.Sprintf("Apt %d", 1+n%40)
	}
	return Customer{
		ID:          firstCustomerID + int64(n),
		Email:       fmt.Sprintf("customer%d@example.com", n+1),
		FirstName:   firstNames[n%len(firstNames)],
		LastName:    lastNames[n%len(lastNames)],
		Phone:       fmt.Sprintf("+120255501%02d", n%100),
		DateOfBirth: time.Date(1958, time.March, 14+n*4099%16000, 0, 0, 0, 0, time.UTC).Format(time.DateOnly),
		Sex:         sex,
		Address:     address,
	}
}

func towns() []Address {
	return []Address{
		{City: "Portland", State: "OR", StateName: "Oregon", ZIP: "97205"},
		{City: "Austin", State: "TX", StateName: "Texas", ZIP: "78704"},
		{City: "Cambridge", State: "MA", StateName: "Massachusetts", ZIP: "02139"},
		{City: "San Diego", State: "CA", StateName: "California", ZIP: "92103"},
		{City: "Durham", State: "NC", StateName: "North Carolina", ZIP: "27701"},
		{City: "Washington", State: "DC", StateName: "District of Columbia", ZIP: "20009"},
		{City: "Chicago", State: "IL", StateName: "Illinois", ZIP: "60614"},
		{City: "Santa Fe", State: "NM", StateName: "New Mexico", ZIP: "87501"},
		{City: "Coeur d'Alene", State: "ID", StateName: "Idaho", ZIP: "83814"},
		{City: "Honolulu", State: "HI", StateName: "Hawaii", ZIP: "96815"},
		{City: "Morgantown", State: "WV", StateName: "West Virginia", ZIP: "26505"},
		{City: "St. Paul", State: "MN", StateName: "Minnesota", ZIP: "55102"},
		{City: "Denver", State: "CO", StateName: "Colorado", ZIP: "80203"},
	}
}

func (c Customer) inShopify() shopifysim.Customer {
	return shopifysim.Customer{ID: c.ID, Email: c.Email, FirstName: c.FirstName, LastName: c.LastName}
}

func (c Customer) order() shopifysim.Order {
	a := c.Address
	return shopifysim.Order{Customer: c.inShopify(), Address: shopifysim.Address{
		FirstName: c.FirstName, LastName: c.LastName, Line1: a.Line1, Line2: a.Line2, City: a.City, ZIP: a.ZIP,
		Province: a.StateName, ProvinceCode: a.State, Country: "United States", CountryCode: "US", Phone: c.Phone, Company: a.Company,
	}}
}

func (c Customer) inRecharge() rechargesim.Customer {
	a := c.Address
	return rechargesim.Customer{ShopifyID: c.ID, Email: c.Email, Address: rechargesim.Address{
		FirstName: c.FirstName, LastName: c.LastName, Line1: a.Line1, Line2: a.Line2, City: a.City, ZIP: a.ZIP,
		Province: a.StateName, Country: "US", Phone: c.Phone, Company: a.Company,
	}}
}
