// Package subscriber stores the people who get kits, and the tombstones of those who were erased.
package subscriber

import (
	"slices"
	"strings"

	"onekit/schema"
)

// Subscriber is a person.
type Subscriber struct {
	ID          ID
	Email       string
	FirstName   string
	LastName    string
	Phone       string
	DateOfBirth string // YYYY-MM-DD
	Sex         string // male, female or empty
	// OtherNames are names on parcels that were said to be theirs. Save leaves them alone.
	OtherNames []Name
}

const columns = "id, email, first_name, last_name, phone, date_of_birth, sex, other_names"

func (s *Subscriber) fields() []any {
	return []any{&s.ID, &s.Email, &s.FirstName, &s.LastName, &s.Phone, &s.DateOfBirth, &s.Sex, schema.JSON(&s.OtherNames)}
}

// Key is the form in which emails and names are compared.
func Key(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// Save adds the subscriber or replaces their details.
func Save(tx *schema.Tx, s Subscriber) {
	tx.Exec("INSERT INTO subscribers ("+columns+`, email_key, first_name_key, last_name_key, created_at, customer_id)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, NULL, ?8, ?9, ?10, ?11, ?12)
		ON CONFLICT (id) DO UPDATE SET email = ?2, first_name = ?3, last_name = ?4, phone = ?5, date_of_birth = ?6, sex = ?7,
			email_key = ?8, first_name_key = ?9, last_name_key = ?10`,
		s.ID, s.Email, s.FirstName, s.LastName, s.Phone, s.DateOfBirth, s.Sex, Key(s.Email), Key(s.FirstName), Key(s.LastName), tx.Now, s.ID.Account())
}

// RememberName records that a name on a parcel is the subscriber's.
func RememberName(tx *schema.Tx, s Subscriber, name Name) {
	if name != (Name{}) && !s.GoesBy(name) {
		tx.ExecOne("UPDATE subscribers SET other_names = ? WHERE id = ?", schema.JSON(new(append(s.OtherNames, name))), s.ID)
	}
}

// ForgetName undoes RememberName, and reports whether the name had been remembered.
func ForgetName(tx *schema.Tx, s Subscriber, name string) bool {
	kept := slices.DeleteFunc(slices.Clone(s.OtherNames), func(other Name) bool { return Key(other.String()) == Key(name) })
	tx.ExecOne("UPDATE subscribers SET other_names = ? WHERE id = ?", schema.JSON(&kept), s.ID)
	return len(kept) < len(s.OtherNames)
}

// OnAccount returns the people on an account, the holder first.
func OnAccount(r schema.Reader, customerID int64) ([]Subscriber, error) {
	return schema.All(r, (*Subscriber).fields, "SELECT "+columns+" FROM subscribers WHERE customer_id = ? ORDER BY length(id), id", customerID)
}

// Get returns a subscriber, or nil.
func Get(r schema.Reader, id ID) (*Subscriber, error) {
	return schema.One(r, (*Subscriber).fields, "SELECT "+columns+" FROM subscribers WHERE id = ?", id)
}

// WithEmail returns everyone who has the email, in any letter case.
func WithEmail(r schema.Reader, email string) ([]Subscriber, error) {
	if Key(email) == "" {
		return nil, nil
	}
	return schema.All(r, (*Subscriber).fields, "SELECT "+columns+" FROM subscribers WHERE email_key = ?", Key(email))
}

// After returns the people on the accounts above a customer id, in order: limit of them, and any more on the last account.
func After(r schema.Reader, customerID int64, limit int) ([]Subscriber, error) {
	return schema.All(r, (*Subscriber).fields, "SELECT "+columns+` FROM subscribers
		WHERE customer_id IN (SELECT customer_id FROM subscribers WHERE customer_id > ? ORDER BY customer_id LIMIT ?) ORDER BY customer_id, length(id), id`, customerID, limit)
}

// Search returns up to limit subscribers whose email, first name, last name or full name starts with text.
func Search(r schema.Reader, text string, limit int) ([]Subscriber, error) {
	words := strings.Fields(Key(text))
	if len(words) == 0 {
		return nil, nil
	}
	// Either name may have spaces in it, so try each place where the first could end.
	var splits [][2]string
	for i := 1; i < len(words); i++ {
		splits = append(splits, [2]string{strings.Join(words[:i], " "), strings.Join(words[i:], " ")})
	}
	return schema.All(r, (*Subscriber).fields, "SELECT "+columns+` FROM subscribers WHERE id IN (
			SELECT * FROM (SELECT id FROM subscribers WHERE email_key >= ?1 AND email_key < ?1 || char(1114111) LIMIT ?3)
			UNION SELECT * FROM (SELECT id FROM subscribers WHERE last_name_key >= ?1 AND last_name_key < ?1 || char(1114111) LIMIT ?3)
			UNION SELECT * FROM (SELECT id FROM subscribers WHERE first_name_key >= ?1 AND first_name_key < ?1 || char(1114111) LIMIT ?3)
			UNION SELECT * FROM (SELECT s.id FROM json_each(?2) split CROSS JOIN subscribers s
				WHERE first_name_key = split.value ->> 0
				AND last_name_key >= split.value ->> 1 AND last_name_key < (split.value ->> 1) || char(1114111) LIMIT ?3))
		ORDER BY email_key <> ?1, last_name_key, first_name_key LIMIT ?3`, strings.Join(words, " "), schema.JSON(&splits), limit)
}

// Erase removes a subscriber and leaves a tombstone.
func Erase(tx *schema.Tx, id ID) {
	// Their subscriptions stay theirs, or the next renewal would be taken for the account holder's.
	tx.Exec("UPDATE subscriptions SET parcel_name = '{}', active = 0 WHERE person = ?", id)
	tx.Exec("DELETE FROM subscribers WHERE id = ?", id)
	tx.Exec("INSERT INTO erasures VALUES (?1, ?2) ON CONFLICT (person) DO UPDATE SET erased_at = ?2", id, tx.Now)
}

// ErasedAt returns when a customer was erased, or zero.
func ErasedAt(r schema.Reader, id ID) (schema.Time, error) {
	return schema.Value[schema.Time](r, "SELECT erased_at FROM erasures WHERE person = ?", id)
}

// IsErased reports whether a customer was erased and has not subscribed again.
func IsErased(r schema.Reader, id ID) (bool, error) {
	return schema.Value[bool](r, "SELECT 1 FROM erasures WHERE person = ?1 AND NOT EXISTS (SELECT 1 FROM subscribers WHERE id = ?1)", id)
}

// Redact removes everything but the ids, from a copy.
func Redact(tx *schema.Tx) {
	tx.Exec(`UPDATE subscribers SET email = '', first_name = '', last_name = '', phone = '', date_of_birth = '', sex = '', other_names = NULL,
		email_key = '', first_name_key = '', last_name_key = ''`)
	tx.Exec("UPDATE subscriptions SET parcel_name = '{}'")
}

// Gaps counts the subscribers who lack each field.
type Gaps struct {
	DateOfBirth, Email, Phone int
	NoSex                     []ID
}

// CountGaps counts them.
func CountGaps(r schema.Reader) (gaps Gaps, err error) {
	_, err = schema.One(r, func(*struct{}) []any {
		return []any{&gaps.DateOfBirth, &gaps.Email, &gaps.Phone, schema.JSON(&gaps.NoSex)}
	}, `SELECT
		count(*) FILTER (WHERE date_of_birth = ''), count(*) FILTER (WHERE email = ''), count(*) FILTER (WHERE phone = ''),
		json_group_array(id) FILTER (WHERE sex = '') FROM subscribers`)
	return gaps, err
}
