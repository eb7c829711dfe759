package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/schema"
)

// Notification is one event, owed to one channel.
type Notification struct {
	ID       int64           `json:"id,string"`
	At       schema.Time     `json:"at"` // of the event
	Subject  journal.Subject `json:"subject"`
	Event    string          `json:"event"`
	Channel  journal.Channel `json:"channel"`
	Attempts int             `json:"failed_attempts"`
	DueAt    schema.Time     `json:"due_at"`
	DoneAt   schema.Time     `json:"done_at"`
	Outcome  string          `json:"outcome"`
	Result   journal.Result  `json:"-"`
}

func viewNotification(n journal.Notification) Notification {
	outcome := cmp.Or(n.Outcome, "queued")
	if waitsForEarlier(n) {
		outcome = "waiting for an earlier one"
	}
	return Notification{n.ID, n.At, n.Subject, n.Event, n.Channel, n.Attempts, n.DueAt, n.DoneAt, outcome, n.Result}
}

func waitsForEarlier(n journal.Notification) bool { return n.DueAt == 0 && n.DoneAt == 0 }

// NotificationFilter selects notifications. Its zero fields select all.
type NotificationFilter struct {
	Channel journal.Channel `placeholder:"CHANNEL" help:"alert_hook, alert_email, events, customer_email or shopify_tracking."`
	Unsent  bool            `help:"Only those that wait."`
}

// NotificationPage is one page of notifications.
type NotificationPage struct {
	Notifications []Notification `json:"notifications"`
	Next          int64          `json:"next_cursor,string,omitempty"`
}

// Notifications returns a page, the newest first.
func (a *Admin) Notifications(ctx context.Context, filter NotificationFilter, cursor int64) (NotificationPage, error) {
	page := NotificationPage{Notifications: []Notification{}}
	if filter.Channel != "" && !slices.Contains(journal.Channels(), filter.Channel) {
		return page, errorf(Invalid, "%q is no channel; they are %v", filter.Channel, journal.Channels())
	}
	found, err := journal.Notifications(a.DB.Read(ctx),
		journal.NotificationFilter{Channel: filter.Channel, Unsent: filter.Unsent, Before: cursor, Limit: PageSize})
	for _, n := range found {
		page.Notifications = append(page.Notifications, viewNotification(n))
	}
	if len(found) == PageSize {
		page.Next = found[PageSize-1].ID
	}
	return page, err
}

func findNotification(r schema.Reader, id int64) (*journal.Notification, error) {
	n, err := journal.GetNotification(r, id)
	if n == nil && err == nil {
		err = errorf(NotFound, "there is no notification %d<; `onekit notifications list` shows them|>", id)
	}
	return n, err
}

func nameNotification(n journal.Notification) string {
	return fmt.Sprintf("notification %d, %s to %s", n.ID, n.Event, n.Channel)
}

// ResendNotification sends one notification again, under the same id, and runs nothing else.
func (a *Admin) ResendNotification(ctx context.Context, by Operator, id int64) (Result, error) {
	message := fmt.Sprintf("Notification %d is due.", id)
	return a.act(ctx, func(tx *schema.Tx) (string, error) {
		n, err := findNotification(tx.Reader, id)
		on, _ := journal.ChannelsOn(tx.Reader)
		switch {
		case err != nil:
			return "", err
		case !slices.Contains(on, n.Channel):
			return "", errorf(Conflict, "the %s channel is off", n.Channel)
		case waitsForEarlier(*n):
			return "", errorf(Conflict, "notification %d waits for an earlier one about %s; resend or drop that one", id, n.Subject)
		case n.Result == journal.Requeued:
			return message, errAlreadyDone
		}
		journal.Requeue(tx, id)
		journal.Record(tx, by.Did(n.Subject, "notification.resent", nameNotification(*n)))
		return message, nil
	})
}

// DropNotification gives up on one that can't get through, which lets those behind it go.
func (a *Admin) DropNotification(ctx context.Context, by Operator, id int64) (Result, error) {
	message := fmt.Sprintf("Notification %d is dropped.", id)
	return a.act(ctx, func(tx *schema.Tx) (string, error) {
		n, err := findNotification(tx.Reader, id)
		switch {
		case err != nil:
			return "", err
		case n.Result == journal.Dropped:
			return message, errAlreadyDone
		case n.DoneAt != 0:
			return "", errorf(Conflict, "notification %d no longer waits (%s)", id, n.Outcome)
		}
		journal.Record(tx, by.Did(n.Subject, "notification.dropped", nameNotification(*n)))
		journal.Finish(tx, journal.Dropped, "dropped by an operator", *n)
		return message, nil
	})
}

// Repair queues the notifications that Audit finds missing.
func (a *Admin) Repair(ctx context.Context, by Operator) (Result, error) {
	// The search reads the whole history, so it stays out of the transaction.
	debts, err := journal.Debts(a.DB.Read(ctx))
	if err != nil {
		return Result{}, err
	}
	return a.act(ctx, func(tx *schema.Tx) (string, error) {
		if len(debts) == 0 {
			return "No notification is missing.", errAlreadyDone
		}
		for _, debt := range debts {
			debt.Settle(tx)
		}
		message := "Queued " + Count(len(debts), "missing notification") + "."
		journal.Record(tx, by.Did(journal.Service, "notification.repaired", message))
		return message, nil
	})
}

func missingNotifications(r schema.Reader) (breaches []string, err error) {
	debts, err := journal.Debts(r)
	for _, debt := range debts {
		breaches = append(breaches, fmt.Sprintf("%s of %s is owed to %s", debt.Event, debt.Subject, debt.Channel))
	}
	return breaches, err
}

func unsentNotifications(r schema.Reader) (*inbox.Backlog, error) {
	count, oldest, err := journal.Unsent(r)
	return &inbox.Backlog{Count: count, Oldest: oldest}, err
}

// notificationEntries says, for a timeline, what became of each notification about the subjects.
func notificationEntries(r schema.Reader, subjects []journal.Subject) (entries []journal.Entry, err error) {
	notifications, err := journal.NotificationsOf(r, subjects...)
	for _, n := range notifications {
		entries = append(entries, journal.Entry{At: cmp.Or(n.DoneAt, n.At), Subject: n.Subject, Event: "notification",
			Text: nameNotification(n) + ": " + viewNotification(n).Outcome})
	}
	return entries, err
}
