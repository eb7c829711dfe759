package journal

import (
	"slices"

	"onekit/schema"
)

// The events that others are told of.
const (
	KitOrdered       = "kit.ordered"
	KitHeld          = "kit.held"
	KitAsked         = "kit.asked" // the customer is asked for what a held kit lacks
	KitShipped       = "kit.shipped"
	KitDelivered     = "kit.delivered"
	KitAtLab         = "kit.at_lab"
	KitResultsReady  = "kit.results_ready"
	KitNotReturned   = "kit.not_returned"
	RotationAdvanced = "rotation.advanced"
	ProblemOpened    = "problem.opened"
	ProblemClosed    = "problem.closed"
)

// Channel is one way of telling someone.
type Channel string

// The channels.
const (
	AlertHook     Channel = "alert_hook"
	AlertEmail    Channel = "alert_email"
	Events        Channel = "events"
	CustomerEmail Channel = "customer_email"
	Tracking      Channel = "shopify_tracking"
)

// Channels lists them all.
func Channels() []Channel { return []Channel{AlertHook, AlertEmail, Events, CustomerEmail, Tracking} }

// IsAlert reports whether the channel tells operators of problems.
func (c Channel) IsAlert() bool { return c == AlertHook || c == AlertEmail }

// Subject names the channel, for the problem of its failing.
func (c Channel) Subject() Subject { return Named("channel", string(c)) }

// Notice is what is known of an event when it happens. It holds ids only.
type Notice struct {
	// Instance tells apart events that can recur for one subject.
	Instance     string `json:"instance,omitempty"`
	CustomerID   int64  `json:"customer,omitempty"`
	Person       string `json:"person,omitempty"` // set if it is not the holder of the account CustomerID
	Reason       string `json:"reason,omitempty"`
	TassoOrderID string `json:"tasso_order,omitempty"`
	ChargeID     int64  `json:"charge,omitempty"`
	Panel        string `json:"panel,omitempty"`
	NextPanel    string `json:"next_panel,omitempty"`
	Position     int    `json:"position,omitempty"`
	Cycle        int    `json:"cycle,omitempty"`
	ProblemID    int64  `json:"problem,omitempty"`
	Kind         Kind   `json:"kind,omitempty"`
}

// audience returns the channels that an event is owed to, if they are on.
func audience(subject Subject, event string) []Channel {
	switch event {
	case KitOrdered:
		return []Channel{Events, CustomerEmail}
	case KitShipped:
		return []Channel{Events, CustomerEmail, Tracking}
	case KitHeld, KitDelivered, KitAtLab, KitResultsReady, RotationAdvanced:
		return []Channel{Events}
	case KitNotReturned, KitAsked:
		return []Channel{CustomerEmail}
	case ProblemOpened, ProblemClosed:
		if event == ProblemOpened && subject.Noun() == "order" {
			return []Channel{AlertHook, AlertEmail, Events} // as kit.problem
		}
		// A channel is not told of its own failure, which would only fail too.
		return slices.DeleteFunc([]Channel{AlertHook, AlertEmail}, func(c Channel) bool { return c.Subject() == subject })
	default:
		return nil
	}
}

// Announce records an entry and queues its notifications. Each has its own
// row, so announcing an event twice tells nobody twice.
func Announce(tx *schema.Tx, entry Entry, notice Notice) {
	on, _ := ChannelsOn(tx.Reader)
	owed := slices.DeleteFunc(audience(entry.Subject, entry.Event), func(c Channel) bool { return !slices.Contains(on, c) })
	historyID := record(tx, entry, schema.JSON(&notice))
	for _, channel := range owed {
		queue(tx, entry.Subject, entry.Event, notice.Instance, channel, historyID)
	}
}

// ChannelsOn returns the channels that the service last started with.
func ChannelsOn(r schema.Reader) ([]Channel, error) {
	return schema.Column[Channel](r, "SELECT name FROM channels")
}

// SetChannels turns these channels on and the rest off. One that was off is owed
// nothing from the past, so what waits for one that is turned off is dropped.
func SetChannels(tx *schema.Tx, on []Channel) {
	before, _ := ChannelsOn(tx.Reader)
	names := schema.JSON(new(append([]Channel{}, on...)))
	tx.Exec("DELETE FROM channels WHERE name NOT IN (SELECT value FROM json_each(?))", names)
	tx.Exec(`INSERT INTO channels SELECT value, (SELECT coalesce(max(id), 0) FROM history) FROM json_each(?) WHERE true
		ON CONFLICT (name) DO NOTHING`, names)
	for _, channel := range before {
		if !slices.Contains(on, channel) {
			tx.Exec("UPDATE notifications SET due_at = NULL, done_at = ?, result = ?, outcome = 'dropped: the channel was turned off' WHERE channel = ? AND done_at IS NULL", tx.Now, TurnedOff, channel)
			closeFailing(tx, channel)
		}
	}
}
