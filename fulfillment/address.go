package fulfillment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"onekit/internal/inbox"
	"onekit/schema"
	"onekit/tasso"
)

func missingParts(a inbox.Address) (missing []string) {
	for _, part := range [][2]string{{"street", a.Line1}, {"city", a.City}, {"state", state(a)}, {"ZIP code", a.ZIP}} {
		if part[1] == "" {
			missing = append(missing, part[0])
		}
	}
	return missing
}

// state is the province, or for a territory that was entered as a country of its own, that.
func state(a inbox.Address) string {
	if _, territory := tasso.StateCode(a.Country); territory && tasso.USCountry(a.Country) {
		return a.Country
	}
	return a.Province
}

// CheckAddress says why Tasso can't ship to an address, or returns nil.
func CheckAddress(a inbox.Address) error {
	_, err := tassoAddress(a)
	return err
}

// tassoAddress converts an address, or says why Tasso can't ship to it.
func tassoAddress(a inbox.Address) (tasso.Address, error) {
	if a.Country != "" && !tasso.USCountry(a.Country) {
		return tasso.Address{}, fmt.Errorf("the country is %s, not the US", a.Country)
	}
	if missing := missingParts(a); len(missing) > 0 {
		return tasso.Address{}, fmt.Errorf("the address has no %s", strings.Join(missing, ", "))
	}
	code, known := tasso.StateCode(state(a))
	if !known {
		return tasso.Address{}, fmt.Errorf("%q is not a US state or territory", a.Province)
	}
	// Tasso's address has no line for a company.
	line2 := strings.Join(slices.DeleteFunc([]string{a.Company, a.Line2}, func(part string) bool { return strings.TrimSpace(part) == "" }), ", ")
	address := tasso.Address{Line1: a.Line1, Line2: line2, City: a.City, State: code, ZIP: a.ZIP}.Normalized()
	if len(address.ZIP) != 5 || strings.Trim(address.ZIP, "0123456789") != "" {
		return tasso.Address{}, fmt.Errorf("%q is not a ZIP code, which has 5 digits, or 9 with its extension", a.ZIP)
	}
	return address, nil
}

// parcel is the address that the buyer gave: the order's if it is complete, else Recharge's.
func (f *facts) parcel() inbox.Address {
	ordered := f.order.Contact.Address
	if f.charge != nil && len(missingParts(ordered)) > 0 && (f.charge.Contact.Address.Line1 != "" || ordered.Line1 == "") {
		return f.charge.Contact.Address
	}
	return ordered
}

// address is where the kit should go. A correction comes first.
func (f *facts) address(k *Kit) inbox.Address {
	if k.Decisions.Address != nil {
		return *k.Decisions.Address
	}
	return f.parcel()
}

// stateCode is that of the state where the kit should go, or empty if its address is bad.
func (f *facts) stateCode(k *Kit) string {
	address, _ := tassoAddress(f.address(k))
	return address.State
}

// newestAddress returns where a kit's person was last known to live: the address of their latest kit, or a later correction of an earlier one's.
// An order that was stopped or put on hold may be a fraud, so it does not count.
func newestAddress(r schema.Reader, k *Kit) (newest inbox.Address, err error) {
	kits, err := schema.All(r, (*Kit).fields, selectKits+"WHERE person = ? AND state <> 'skipped' AND state <> 'cancelled' AND reason <> 'on_hold' OR id = ?", k.Person, k.ID)
	givenAt := func(k Kit) schema.Time { return max(k.PaidAt, k.Decisions.AddressAt) }
	slices.SortFunc(kits, func(a, b Kit) int { return cmp.Or(cmp.Compare(givenAt(b), givenAt(a)), cmp.Compare(b.ID, a.ID)) })
	for _, other := range kits {
		f, err := loadFacts(r, other.OrderID)
		if err != nil {
			return newest, err
		}
		// A parcel for someone else says nothing of where the person lives.
		record := f.people[other.Person].record
		theirs := other.State == Ordered || other.Decisions.Assigned || record != nil && record.GoesBy(f.parcelName())
		if newest = f.address(&other); other.ID == k.ID || theirs && CheckAddress(newest) == nil {
			break
		}
	}
	return newest, err
}
