package ingest

import (
	"fmt"
	"strings"

	"onekit/internal/inbox"
	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
	"onekit/server/privacy"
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
			who := privacy.Person{ID: subscriber.Holder(request.CustomerID), Email: request.Email, OrderIDs: request.OrderIDs}
			return receipt{subject: subject, forget: true}, privacy.Erase(tx, journal.Operator{Name: "shopify"}, who)
		}}, nil
	case d.Topic == shopify.TopicCustomersDataRequest && request.DataRequest && request.CustomerID == 0:
		return open(journal.Problem{Kind: journal.DataRequest, Subject: journal.Delivery(d.ID), Cause: fmt.Sprintf(
			"a guest asked for their data and has no customer id: delivery %d names their orders", d.ID)}), nil
	case d.Topic == shopify.TopicCustomersDataRequest && request.DataRequest:
		return message{apply: func(tx *schema.Tx) (receipt, error) {
			clauses := []string{fmt.Sprintf("Shopify passed on a customer's request for their data, in delivery %d", d.ID)}
			people, _ := subscriber.OnAccount(tx.Reader, request.CustomerID)
			for _, person := range people {
				if person.ID.Number() > 1 {
					clauses = append(clauses, fmt.Sprintf("it also covers %s, who is on their account", person.ID))
				}
			}
			return open(journal.Problem{Kind: journal.DataRequest, Subject: subject, Cause: strings.Join(clauses, "; ")}).apply(tx)
		}}, nil
	case d.Topic == shopify.TopicShopRedact && request.CustomerID == 0 && request.Email == "":
		return open(journal.Problem{Kind: journal.ShopRedact, Subject: journal.Service,
			Cause: "the app was uninstalled, and Shopify asks for the shop's data to be erased"}), nil
	default:
		return message{}, errNotItsTopic
	}
}
