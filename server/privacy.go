package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/schema"
	"onekit/server/admin"
	"onekit/shopify"
)

func readPrivacyRequest(d inbox.Delivery, body []byte) (message, error) {
	request, err := shopify.ParsePrivacyRequest(body)
	if err != nil {
		return message{}, err
	}
	subject := journal.Subscriber(request.CustomerID)
	open := func(problem journal.Problem) message {
		return message{apply: func(tx *schema.Tx) (receipt, error) {
			journal.Open(tx, problem)
			return receipt{subject: problem.Subject, forget: erased(tx, request.CustomerID, 0)}, nil
		}}
	}
	// The topic is not signed, so a request for a copy must not pass for one to erase.
	switch {
	case d.Topic == shopify.TopicCustomersRedact && request.Redact:
		return message{apply: func(tx *schema.Tx) (receipt, error) {
			who := admin.Person{CustomerID: request.CustomerID, Email: request.Email, OrderIDs: request.OrderIDs}
			return receipt{subject: subject, forget: true}, admin.Erase(tx, admin.Operator{Name: "shopify"}, who)
		}}, nil
	case d.Topic == shopify.TopicCustomersDataRequest && request.DataRequest && request.CustomerID == 0:
		return open(journal.Problem{Kind: journal.DataRequest, Subject: journal.Delivery(d.ID), Cause: fmt.Sprintf(
			"a guest asked for their data and has no customer id: `onekit deliveries show %d` names their orders, for `onekit explain`", d.ID)}), nil
	case d.Topic == shopify.TopicCustomersDataRequest && request.DataRequest:
		return open(journal.Problem{Kind: journal.DataRequest, Subject: subject,
			Cause: fmt.Sprintf("Shopify passed on a customer's request for their data, in delivery %d", d.ID)}), nil
	case d.Topic == shopify.TopicShopRedact && request.CustomerID == 0 && request.Email == "":
		return open(journal.Problem{Kind: journal.ShopRedact, Subject: journal.Service,
			Cause: "the app was uninstalled, and Shopify asks for the shop's data to be erased"}), nil
	default:
		return message{}, errNotItsTopic
	}
}

// Scrubbing the file makes webhooks wait, so it is rare and looks for a lull.
const (
	scrubEvery    = time.Hour
	scrubLull     = 30 * time.Second
	scrubDeadline = 24 * time.Hour
)

// lastScrub is when a scrub was last tried, with its error if it failed.
const lastScrub schema.Mark = "last_scrub"

// scrub finishes erasures. It erases what has come back, and then rids the file of stale copies.
func (s *Server) scrub(ctx context.Context) error {
	if err := s.admin.EraseReturned(ctx); err != nil {
		return err
	}
	r, now := s.db.Read(ctx), s.db.Now()
	wantedAt, err := schema.ScrubWanted(r)
	if wantedAt == 0 {
		return err
	}
	if triedAt, err := lastScrub.At(r); err != nil {
		return err
	} else if now.Sub(triedAt) < scrubEvery {
		failure, err := lastScrub.Note(r)
		if failure != "" {
			return fmt.Errorf("the last try, at %s: %s", triedAt, failure)
		}
		return err
	}
	if now.Sub(schema.Time(s.intake.lastStore.Load())) < scrubLull && now.Sub(wantedAt) < scrubDeadline {
		return nil
	}
	failure, note := s.db.Scrub(ctx), ""
	if failure != nil {
		note = failure.Error()
	} else {
		s.log.Info("scrubbed the file after an erasure", "took", s.db.Now().Sub(now))
	}
	return errors.Join(failure, s.db.Write(ctx, func(tx *schema.Tx) error { lastScrub.Set(tx, now, note); return nil }))
}
