package fulfillment

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"onekit/internal/journal"
	"onekit/internal/notify"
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
	Emailed    bool        // an email leads to it
	AnsweredAt schema.Time // or when its hold went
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

// Next returns the link that carries on from an ended one: that of a question about the same order which was open when it ended, or nil.
// So one email serves for all of an order's questions, and an old link gives no say over a later hold.
func (l *DetailsLink) Next(r schema.Reader, now schema.Time) (*DetailsLink, error) {
	if now >= l.CreatedAt.Add(linkLifetime) {
		return nil, nil
	}
	return schema.One(r, (*DetailsLink).fields, selectLinks+`WHERE kit_id IN (SELECT id FROM kits WHERE order_id = (SELECT order_id FROM kits WHERE id = ?1) AND state = 'held')
		AND answered_at IS NULL AND created_at <= ?2 AND created_at > ?3 ORDER BY kit_id LIMIT 1`, l.KitID, l.AnsweredAt, now.Add(-linkLifetime))
}

// Question returns the kit that the link asks about, or nil if it asks nothing any more.
func (rc *Reconciler) Question(r schema.Reader, now schema.Time, l *DetailsLink) (*Inspection, error) {
	if !l.Works(now) {
		return nil, nil
	}
	k, err := schema.One(r, (*Kit).fields, selectKits+"WHERE id = ?", l.KitID)
	if k == nil || !k.Reason.askable() {
		return nil, err
	}
	return rc.Inspect(r, now, k.Ref())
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

// QuestionOf returns what is still open of the question that a KitHeld or KitAsked notification is about. It is zero if nothing is.
func (rc *Reconciler) QuestionOf(r schema.Reader, now schema.Time, n journal.Notification) (q notify.Question, err error) {
	ref, _ := ParseRef(n.Subject.Name())
	if n.Event == journal.KitHeld {
		k, err := GetKit(r, ref)
		if k != nil && string(k.Reason) == n.Notice.Reason {
			q.URL, err = rc.DetailsURL(r, now, k)
		}
		return q, err
	}
	link, err := emailedAt(r, ref.OrderID, n.At)
	if link != nil && !link.Works(now) {
		link, err = link.Next(r, now)
	}
	in, errKit := rc.Question(r, now, link)
	if in == nil {
		return q, cmp.Or(err, errKit)
	}
	name, email := in.BuyerContact()
	q = notify.Question{OrderName: in.OrderName(), Buyer: notify.Recipient{FirstName: name.First, Email: email}, NeedsAddress: in.Reason == BadAddress}
	q.URL, err = rc.DetailsURL(r, now, &in.Kit)
	return q, err
}

// emailedAt returns the first link that an order's buyer was sent at a time, or nil.
func emailedAt(r schema.Reader, orderID int64, at schema.Time) (*DetailsLink, error) {
	return schema.One(r, (*DetailsLink).fields, selectLinks+"WHERE kit_id IN (SELECT id FROM kits WHERE order_id = ?) AND created_at = ? AND emailed ORDER BY kit_id LIMIT 1", orderID, at)
}

// endLinks ends a kit's page, since its hold has gone or an answer would now be about someone else.
func endLinks(tx *schema.Tx, kitID int64) {
	tx.Exec("UPDATE details_links SET answered_at = ? WHERE kit_id = ? AND answered_at IS NULL", tx.Now, kitID)
}

// askCustomer gives a held kit a details page, and its buyer time to answer there. The page ends with the hold.
func (p *plan) askCustomer(tx *schema.Tx, s *step) {
	// A guest has no account to put a person on.
	asks := s.Reason.askable() && (p.buyer() != 0 || s.Reason == BadAddress)
	if s.stored.ID != 0 && !s.stored.State.Sent() && (!asks || s.Person != s.stored.Person) {
		endLinks(tx, s.ID)
	}
	if !asks || p.PublicURL == "" {
		return
	}
	link, _ := lastDetailsLink(tx.Reader, s.ID)
	if newlyHeld := s.Reason != s.stored.Reason; link == nil || !link.Works(p.now) && (newlyHeld || link.AnsweredAt != 0) {
		link = p.newLink(tx, s, link, newlyHeld)
	}
	for i, problem := range s.problems {
		if link.Emailed && problem.Kind == journal.Kind(s.Reason) {
			s.problems[i].AlertAt = link.CreatedAt.Add(answerWithin)
		}
	}
}

// newLink stores a link, and emails the buyer unless they reach it from another: the one just answered, or one just emailed.
func (p *plan) newLink(tx *schema.Tx, s *step, last *DetailsLink, newlyHeld bool) *DetailsLink {
	// A hold from before the page existed is left to the operator, who may have written already.
	link := &DetailsLink{Token: rand.Text(), KitID: s.ID, CreatedAt: p.now, Emailed: p.AsksCustomers && newlyHeld && !p.timers.upgraded && p.buyerEmail() != ""}
	if last != nil && last.AnsweredAt == p.now {
		link.Emailed = last.Emailed
	} else if other, _ := emailedAt(tx.Reader, s.OrderID, p.now); link.Emailed && other == nil {
		notice := journal.Notice{CustomerID: p.buyer(), Reason: string(s.Reason), Instance: fmt.Sprint(s.Reason, "@", int64(p.now))}
		journal.Announce(tx, journal.Entry{Subject: s.Subject(), Event: journal.KitAsked, Text: "the buyer is asked by email"}, notice)
	}
	tx.Exec("INSERT INTO details_links (token, kit_id, created_at, emailed, answered_at) VALUES (?, ?, ?, ?, ?)", link.fields()...)
	return link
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
