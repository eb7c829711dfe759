package journal

import (
	"cmp"
	"time"

	"onekit/schema"
)

// Outage is the last time that a vendor, a job or a channel kept failing.
type Outage struct {
	Ongoing bool
	EndedAt schema.Time
}

// Within reports whether the outage goes on, or ended less than grace ago.
func (o Outage) Within(now schema.Time, grace time.Duration) bool {
	return o.Ongoing || o.EndedAt != 0 && now < o.EndedAt.Add(grace)
}

func outageMark(subject Subject) schema.Mark { return schema.Mark("outage:" + subject) }

// OutageOf returns a subject's last outage, or the zero Outage.
func OutageOf(r schema.Reader, subject Subject) (Outage, error) {
	at, errAt := outageMark(subject).At(r)
	note, err := outageMark(subject).Note(r)
	if note != "" {
		return Outage{Ongoing: true}, err
	}
	return Outage{EndedAt: at}, cmp.Or(errAt, err)
}

// SetFailing records that the problem's subject keeps failing, or no longer does, and syncs the problem to that.
func SetFailing(tx *schema.Tx, failing bool, p Problem) {
	if failing {
		outageMark(p.Subject).Set(tx, tx.Now, "ongoing")
	} else if last, _ := OutageOf(tx.Reader, p.Subject); last.Ongoing {
		outageMark(p.Subject).Set(tx, tx.Now, "")
	} else {
		return
	}
	Set(tx, failing, p)
}
