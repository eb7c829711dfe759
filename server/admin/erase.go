package admin

import (
	"context"
	"fmt"
	"slices"

	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/server/privacy"
)

// scrubAtOnce is the size of file that is scrubbed in well under the 5 s that a sender waits.
const scrubAtOnce = 32 << 20

// EraseSubscriber removes a person from every table and stored body. Erasing the holder of an account erases all its people.
func (a *Admin) EraseSubscriber(ctx context.Context, by Operator, id subscriber.ID) (Result, error) {
	message := fmt.Sprintf("Customer %s is erased here. Backups taken earlier, and the vendors, still hold their data.", id)
	result, err := a.act(ctx, func(tx *schema.Tx) (string, error) {
		found := privacy.NewRecords(tx.Reader)
		found.AddErasable(id)
		person, _ := subscriber.Get(tx.Reader, id)
		erasedAt, _ := subscriber.ErasedAt(tx.Reader, id)
		if len(found.Customers) > 1 {
			message = fmt.Sprintf("Customer %s is erased here, with everyone on their account. Backups taken earlier, and the vendors, still hold their data.", id)
		}
		switch {
		case person == nil && erasedAt != 0 && len(found.Customers) == 1 && !slices.ContainsFunc(found.Contacts, func(c privacy.Contact) bool { return c.Owner == id }):
			return message, errAlreadyDone
		case person == nil && len(found.Subjects) == 1:
			return "", errorf(NotFound, "nothing is known of customer %s<; `onekit explain EMAIL` finds a person's id|>", id)
		}
		return message, privacy.Erase(tx, by, privacy.Person{ID: id})
	})
	if err != nil || !result.Changed {
		return result, err
	}
	// The file remembers that it wants a scrub, so one that fails here is only put off.
	size, err := schema.Value[int64](a.DB.Read(ctx), "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
	if err != nil || size > scrubAtOnce || a.DB.Scrub(ctx) != nil {
		result.Message += " The service will scrub stale copies from the file's unused space, within a day."
	}
	return result, nil
}
