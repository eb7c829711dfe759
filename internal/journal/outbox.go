package journal

import (
	"cmp"
	"math"
	"slices"

	"onekit/schema"
)

// Result is what became of a notification. It is empty until the first try has ended it.
type Result string

// The results.
const (
	Sent         Result = "sent"
	NotNeeded    Result = "not_needed"
	AlreadyThere Result = "already_there" // the receiver had it by other means
	Requeued     Result = "requeued"
	Dropped      Result = "dropped"
	TurnedOff    Result = "turned_off"
)

// Notification is one event, owed to one channel.
//
// Of a subject's unsent notifications on a channel only the first has a due
// time, and finishing it gives one to the next. That keeps them in order, and
// lets a sender find work without stepping over what must wait. Alerts are all
// due at once, since they go out together, by kind.
type Notification struct {
	ID       int64
	Subject  Subject
	Event    string
	Channel  Channel
	Notice   Notice
	At       schema.Time // of the event
	DueAt    schema.Time
	Attempts int // that failed
	DoneAt   schema.Time
	Result   Result
	Outcome  string // in words, for people
}

const (
	notificationColumns = "SELECT n.id, n.subject, n.event, n.channel, h.notice, h.at, n.due_at, n.attempts, n.done_at, n.result, n.outcome "
	withHistory         = " CROSS JOIN history h ON h.id = n.history_id "
	selectNotifications = notificationColumns + "FROM notifications n" + withHistory
	selectDue           = notificationColumns + "FROM notifications n INDEXED BY notifications_due" + withHistory
	amongIDs            = " WHERE id IN (SELECT value FROM json_each(?1)) AND done_at IS NULL"
)

func (n *Notification) fields() []any {
	return []any{&n.ID, &n.Subject, &n.Event, &n.Channel, schema.JSON(&n.Notice), &n.At, &n.DueAt, &n.Attempts, &n.DoneAt, &n.Result, &n.Outcome}
}

func ids(notifications []Notification) schema.Document[[]int64] {
	all := make([]int64, len(notifications))
	for i, n := range notifications {
		all[i] = n.ID
	}
	return schema.JSON(&all)
}

func queue(tx *schema.Tx, subject Subject, event, instance string, channel Channel, historyID int64) {
	tx.Exec(`INSERT INTO notifications (subject, event, instance, channel, history_id, due_at)
		VALUES (?1, ?2, ?3, ?4, ?5, iif(?7 OR NOT EXISTS (
			SELECT 1 FROM notifications INDEXED BY notifications_unsent WHERE channel = ?4 AND subject = ?1 AND done_at IS NULL), ?6, NULL))
		ON CONFLICT (subject, event, instance, channel) DO NOTHING`, subject, event, instance, channel, historyID, tx.Now, channel.IsAlert())
}

// NextDue returns the notification that a channel should try now, or nil.
// Those that have failed before come last, so that they hold up no others.
func NextDue(r schema.Reader, channel Channel, now schema.Time) (*Notification, error) {
	for _, failed := range []bool{false, true} {
		n, err := schema.One(r, (*Notification).fields,
			selectDue+"WHERE n.channel = ? AND (n.attempts > 0) = ? AND n.due_at <= ? ORDER BY n.due_at, n.id LIMIT 1", channel, failed, now)
		if n != nil || err != nil {
			return n, err
		}
	}
	return nil, nil
}

// AlertsDue returns a channel's unsent alerts of one kind that are due by a time, oldest first.
func AlertsDue(r schema.Reader, channel Channel, kind Kind, by schema.Time) ([]Notification, error) {
	return schema.All(r, (*Notification).fields,
		selectDue+"WHERE n.channel = ? AND (n.attempts > 0) IN (0, 1) AND n.due_at <= ? AND h.notice ->> 'kind' = ? ORDER BY n.id", channel, by, kind)
}

// CountAlerted counts the open problems of a kind that a channel is told of, up to limit, or all if that is -1.
func CountAlerted(r schema.Reader, channel Channel, kind Kind, limit int) (int, error) {
	return schema.Value[int](r, "SELECT count(*) FROM (SELECT 1 FROM problems WHERE kind = ? AND subject <> ? AND closed_at IS NULL AND snoozed_until IS NULL AND alert_at IS NULL LIMIT ?)",
		kind, channel.Subject(), limit)
}

// Finish records that notifications of one channel need no further try, and why.
func Finish(tx *schema.Tx, result Result, outcome string, notifications ...Notification) {
	tx.Exec("UPDATE notifications SET due_at = NULL, done_at = ?2, result = ?3, outcome = ?4"+amongIDs, ids(notifications), tx.Now, result, outcome)
	first := notifications[0]
	if !first.Channel.IsAlert() {
		release(tx, first.Channel, first.Subject)
	}
	if failing, _ := schema.Value[bool](tx.Reader, `SELECT 1 FROM notifications INDEXED BY notifications_due
		WHERE channel = ? AND (attempts > 0) = 1 AND due_at IS NOT NULL LIMIT 1`, first.Channel); !failing {
		closeFailing(tx, first.Channel)
	}
}

func closeFailing(tx *schema.Tx, channel Channel) {
	SetFailing(tx, false, Problem{Kind: NotificationFailing, Subject: channel.Subject()})
}

// release makes a subject's next notification due. It counts from its event, so a backlog goes out oldest first.
func release(tx *schema.Tx, channel Channel, subject Subject) {
	tx.Exec(`UPDATE notifications SET due_at = (SELECT min(at, ?3) FROM history WHERE id = history_id) WHERE due_at IS NULL AND id = (
		SELECT min(id) FROM notifications INDEXED BY notifications_unsent WHERE channel = ?1 AND subject = ?2 AND done_at IS NULL)`, channel, subject, tx.Now)
}

// Postpone makes notifications wait, which is no failure.
func Postpone(tx *schema.Tx, until schema.Time, why string, notifications ...Notification) {
	tx.Exec("UPDATE notifications SET due_at = ?2, result = '', outcome = ?3, attempts = 0"+amongIDs, ids(notifications), until, why)
}

// Retry records a failed try, and when to make the next.
func Retry(tx *schema.Tx, at schema.Time, failure string, notifications ...Notification) {
	tx.Exec("UPDATE notifications SET due_at = ?2, result = '', outcome = ?3, attempts = attempts + 1"+amongIDs, ids(notifications), at, failure)
}

// Requeue makes a notification due now, sent or not, with a fresh count of attempts.
func Requeue(tx *schema.Tx, id int64) {
	tx.ExecOne("UPDATE notifications SET due_at = ?, done_at = NULL, attempts = 0, result = ?, outcome = 'queued again by an operator' WHERE id = ?", tx.Now, Requeued, id)
}

// GetNotification returns a notification, or nil.
func GetNotification(r schema.Reader, id int64) (*Notification, error) {
	return schema.One(r, (*Notification).fields, selectNotifications+"WHERE n.id = ?", id)
}

// NotificationsOf returns all the notifications about the subjects, oldest first.
func NotificationsOf(r schema.Reader, subjects ...Subject) ([]Notification, error) {
	return schema.All(r, (*Notification).fields,
		selectNotifications+"WHERE n.subject IN (SELECT value FROM json_each(?)) ORDER BY n.id", schema.JSON(&subjects))
}

// NotificationFilter selects notifications. Its zero fields, apart from Limit, select all.
type NotificationFilter struct {
	Channel Channel
	Unsent  bool
	Before  int64 // an id
	Limit   int
}

// Notifications returns notifications, the newest first.
func Notifications(r schema.Reader, filter NotificationFilter) ([]Notification, error) {
	from := "NOT INDEXED WHERE"
	if filter.Unsent {
		from = "INDEXED BY notifications_unsent WHERE done_at IS NULL AND"
	}
	return schema.All(r, (*Notification).fields, selectNotifications+"WHERE n.id IN (SELECT id FROM notifications "+from+
		" id < ?1 AND (?2 = '' OR channel = ?2) ORDER BY id DESC LIMIT ?3) ORDER BY n.id DESC",
		cmp.Or(filter.Before, math.MaxInt64), filter.Channel, filter.Limit)
}

// Unsent counts the notifications that wait, and returns the time of the oldest one's event.
func Unsent(r schema.Reader) (count int, oldest schema.Time, err error) {
	_, err = schema.One(r, func(*struct{}) []any { return []any{&count, &oldest} }, `SELECT unsent, (SELECT at FROM history WHERE id = first) FROM (
		SELECT count(*) AS unsent, min(history_id) AS first FROM notifications INDEXED BY notifications_unsent WHERE done_at IS NULL)`)
	return count, oldest, err
}

// Debt is a notification that the history says is owed, and that nothing is going to send.
type Debt struct {
	Subject Subject
	Event   string
	Channel Channel

	instance  string
	historyID int64
}

// Debts compares the history with the notifications, on the channels that are
// on. It finds those that have no row, and those that wait behind nothing.
func Debts(r schema.Reader) (debts []Debt, err error) {
	err = schema.Each(r, func(d *Debt) []any { return []any{&d.Subject, &d.Event, &d.Channel, &d.instance, &d.historyID} },
		func(d Debt) error {
			if slices.Contains(audience(d.Subject, d.Event), d.Channel) {
				debts = append(debts, d)
			}
			return nil
		}, `SELECT h.subject, h.event, c.name, coalesce(h.notice ->> 'instance', '') AS told, min(h.id) AS first
		FROM history h CROSS JOIN channels c WHERE h.notice IS NOT NULL AND h.id > c.after_history AND NOT EXISTS (
			SELECT 1 FROM notifications n WHERE n.subject = h.subject AND n.event = h.event AND n.instance = told AND n.channel = c.name)
		GROUP BY 1, 2, 3, 4
		UNION ALL SELECT subject, event, channel, instance, history_id FROM notifications WHERE id IN (
			SELECT min(id) FROM notifications WHERE done_at IS NULL GROUP BY channel, subject HAVING count(due_at) = 0)
		ORDER BY first`)
	return debts, err
}

// Settle queues the notification. Doing so twice queues it once.
func (d Debt) Settle(tx *schema.Tx) {
	queue(tx, d.Subject, d.Event, d.instance, d.Channel, d.historyID)
	release(tx, d.Channel, d.Subject)
}

// Tally is what became of one channel's notifications.
type Tally struct {
	Channel Channel `json:"channel"`
	Queued  int     `json:"queued"`
	Sent    int     `json:"sent"`
	Unsent  int     `json:"unsent"`
	Skipped int     `json:"skipped"` // not needed, or dropped
}

// Tallies counts every channel's notifications.
func Tallies(r schema.Reader) ([]Tally, error) {
	return schema.All(r, func(t *Tally) []any { return []any{&t.Channel, &t.Queued, &t.Sent, &t.Unsent, &t.Skipped} },
		`SELECT channel, count(*), sum(result = ?1), sum(done_at IS NULL), sum(done_at IS NOT NULL AND result <> ?1)
		FROM notifications GROUP BY channel`, Sent)
}
