package fulfillment

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
)

const (
	// linkLifetime is how long a details page works.
	linkLifetime = 30 * 24 * time.Hour
	// answerWithin is how long a customer who was emailed has before their kit's problem alerts anyone.
	answerWithin = 48 * time.Hour
)

// DetailsPath is the path of the details pages, before the token.
const DetailsPath = "/details/"

// DetailsLink lets a buyer answer a kit's hold. Whoever has the token may use it, so that is never logged.
type DetailsLink struct {
	Token      string
	KitID      int64
	CreatedAt  schema.Time
	Emailed    bool
	AnsweredAt schema.Time
}

const selectLinks = "SELECT token, kit_id, created_at, emailed, answered_at FROM details_links "

func (l *DetailsLink) fields() []any {
	return []any{&l.Token, &l.KitID, &l.CreatedAt, &l.Emailed, &l.AnsweredAt}
}

// Works reports whether the link has been neither answered nor outlived.
func (l *DetailsLink) Works(now schema.Time) bool {
	return l != nil && l.AnsweredAt == 0 && now < l.CreatedAt.Add(linkLifetime)
}

// FindDetailsLink returns the link with a token, or nil.
func FindDetailsLink(r schema.Reader, token string) (*DetailsLink, error) {
	return schema.One(r, (*DetailsLink).fields, selectLinks+"WHERE token = ?", token)
}

func lastDetailsLink(r schema.Reader, kitID int64) (*DetailsLink, error) {
	return schema.One(r, (*DetailsLink).fields, selectLinks+"WHERE kit_id = ? ORDER BY id DESC LIMIT 1", kitID)
}

// MarkAnswered ends a link. It fails the transaction if another has, so that only one of two racing answers counts.
func (l *DetailsLink) MarkAnswered(tx *schema.Tx) {
	tx.ExecOne("UPDATE details_links SET answered_at = ? WHERE token = ? AND answered_at IS NULL", tx.Now, l.Token)
}

// DetailsURL returns the page where a held kit's buyer can answer, or "".
func (rc *Reconciler) DetailsURL(r schema.Reader, now schema.Time, k *Kit) (string, error) {
	if !k.Reason.askable() {
		return "", nil
	}
	link, errLink := lastDetailsLink(r, k.ID)
	last, err := rc.lastRun(r)
	if !link.Works(now) || last.PublicURL == "" {
		return "", cmp.Or(errLink, err)
	}
	return strings.TrimSuffix(last.PublicURL, "/") + DetailsPath + link.Token, err
}

// askCustomer gives a held kit a details page, and its buyer time to answer there.
func (p *plan) askCustomer(tx *schema.Tx, s *step) {
	// A guest has no account to put a person on.
	if !s.Reason.askable() || p.PublicURL == "" || p.buyer() == 0 && s.Reason != BadAddress {
		return
	}
	link, _ := lastDetailsLink(tx.Reader, s.ID)
	if newlyHeld := s.Reason != s.stored.Reason; link == nil || !link.Works(p.now) && (newlyHeld || link.AnsweredAt != 0) {
		// A hold from before the page existed is left to the operator, who may have written already.
		link = &DetailsLink{Token: rand.Text(), KitID: s.ID, CreatedAt: p.now, Emailed: p.AsksCustomers && newlyHeld && !p.timers.upgraded && p.buyerEmail() != ""}
		tx.Exec("INSERT INTO details_links (token, kit_id, created_at, emailed, answered_at) VALUES (?, ?, ?, ?, ?)", link.fields()...)
		if link.Emailed {
			notice := journal.Notice{CustomerID: p.buyer(), Reason: string(s.Reason), Instance: fmt.Sprint(s.Reason, "@", int64(p.now))}
			journal.Announce(tx, journal.Entry{Subject: s.Subject(), Event: journal.KitAsked, Text: "the buyer is asked by email"}, notice)
		}
	}
	for i, problem := range s.problems {
		if link.Emailed && problem.Kind == journal.Kind(s.Reason) {
			s.problems[i].AlertAt = link.CreatedAt.Add(answerWithin)
		}
	}
}

// buyerEmail is where a question about the order goes.
func (f *facts) buyerEmail() string {
	var charged, onRecord string
	if f.charge != nil {
		charged = f.charge.Contact.Email
	}
	if holder := f.people[subscriber.Holder(f.buyer())].record; holder != nil {
		onRecord = holder.Email
	}
	return cmp.Or(f.order.Contact.Email, charged, onRecord)
}
