package subscriber

import (
	"cmp"

	"onekit/schema"
)

// Subscription says whose a Recharge subscription is.
type Subscription struct {
	ID     int64
	Person ID
	// Chosen is set if an operator or the buyer said so, when its parcels were addressed to ParcelName.
	Chosen     bool
	ParcelName Name
	// Active marks the person's one current panel subscription: the one that their rotation follows, if they have one.
	Active bool
}

const selectSubscriptions = "SELECT id, person, chosen, parcel_name, active FROM subscriptions "

func (s *Subscription) fields() []any {
	return []any{&s.ID, &s.Person, &s.Chosen, schema.JSON(&s.ParcelName), &s.Active}
}

// GetSubscription returns the zero Subscription for one that is nobody's yet.
func GetSubscription(r schema.Reader, id int64) (Subscription, error) {
	found, err := schema.One(r, (*Subscription).fields, selectSubscriptions+"WHERE id = ?", id)
	return *cmp.Or(found, &Subscription{}), err
}

// ActiveSubscription returns the id of a person's current panel subscription, or 0.
func ActiveSubscription(r schema.Reader, person ID) (int64, error) {
	return schema.Value[int64](r, "SELECT id FROM subscriptions WHERE person = ? AND active", person)
}

// Tie says that a subscription's kits are for a person.
func Tie(tx *schema.Tx, id int64, person ID, parcelName Name) {
	tx.Exec(`INSERT INTO subscriptions VALUES (?1, ?2, 1, ?3, 0)
		ON CONFLICT DO UPDATE SET active = active AND person = ?2, person = ?2, chosen = 1, parcel_name = ?3`, id, person, schema.JSON(&parcelName))
}

// SetActive says which is a person's panel subscription, if any, and whether that is active.
func SetActive(tx *schema.Tx, person ID, id int64, active bool) {
	tx.Exec("UPDATE subscriptions SET active = 0 WHERE person = ? AND active", person)
	if id != 0 {
		tx.Exec(`INSERT INTO subscriptions VALUES (?1, ?2, 0, '{}', ?3)
			ON CONFLICT DO UPDATE SET chosen = chosen AND person = ?2, parcel_name = iif(person = ?2, parcel_name, '{}'), person = ?2, active = ?3`, id, person, active)
	}
}
