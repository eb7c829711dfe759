package tasso

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"time"

	"onekit/internal/loose"
	"onekit/internal/remote"
)

// NewOrder asks for one kit.
type NewOrder struct {
	PatientID     string
	Configuration string
	Reference     string // sent only if Config.ReferenceAttribute is set
	Replaces      string // the id of an order that this one replaces, if any
}

// Order is one kit at Tasso. Tasso does not say when it was created.
type Order struct {
	ID             string
	PatientID      string
	Configuration  string
	Reference      string // may be missing from a listing
	RawStatus      string
	Status         Status
	ChangedAt      time.Time // of the status; zero if Tasso gave none
	TrackingNumber string    // on the way to the patient
	Carrier        string
	Replaces       string
	ReplacedBy     string
}

// PlaceOrder orders a kit. Tasso has no idempotency key and each request ships
// one, so this sends at most one request, whatever the answer.
func (c *Client) PlaceOrder(ctx context.Context, order NewOrder) (id string, err error) {
	body := wireNewOrder{PatientID: order.PatientID}
	body.Configuration.ID = loose.Text(order.Configuration)
	body.Replacement.Replaces = loose.Text(order.Replaces)
	if c.config.Provider.NPI != "" {
		body.Provider.NPI = wireNPI(c.config.Provider)
	}
	if c.config.ReferenceAttribute != "" && order.Reference != "" {
		body.Attributes = []wireAttribute{{Name: c.config.ReferenceAttribute, Value: loose.Text(order.Reference)}}
	}
	var got wireOrder
	err = c.send(ctx, remote.Request{
		Op: "place order", Method: http.MethodPost, Path: "/orders",
		Body: encode(body), Fresh: true, Read: results(&got),
	})
	return string(got.ID), err
}

// Order fetches one order.
func (c *Client) Order(ctx context.Context, id string) (Order, error) {
	var got wireFetchedOrder
	err := c.callByID(ctx, id, remote.Request{Op: "get order", Method: http.MethodGet, Path: "/orders", Read: results(&got)})
	if err != nil {
		return Order{}, err
	}
	if got.ID == "" {
		got.ID = loose.Text(id)
	}
	return c.order(wireOrder(got)), nil
}

// Orders lists the project's orders that changed at or after a time, cancelled
// ones too, a page at a time and in no known order. The zero time lists all. A new
// order may be missing for a while, and an order may appear twice.
func (c *Client) Orders(ctx context.Context, since time.Time) iter.Seq2[[]Order, error] {
	filter := url.Values{"includeCancelled": {"true"}}
	if !since.IsZero() {
		// Tasso's filter means "after", and would miss a change at that very time.
		filter.Set("ordersUpdatedSince", since.Add(-time.Millisecond).UTC().Format("2006-01-02T15:04:05.000Z"))
	}
	return list(ctx, c, "list orders", "/orders", filter, c.order)
}

func (c *Client) order(w wireOrder) Order {
	tracking := w.tracking().ToPatient
	order := Order{
		ID: string(w.ID), PatientID: string(w.PatientID), Configuration: string(w.Configuration.ID),
		RawStatus: string(w.Status), ChangedAt: w.ChangedAt.Time,
		TrackingNumber: string(tracking.Number), Carrier: string(tracking.Carrier),
		Replaces: string(w.Replacement.Replaces), ReplacedBy: string(w.Replacement.ReplacedBy),
	}
	order.Status, _ = ParseStatus(order.RawStatus)
	for _, attribute := range w.Attributes {
		if attribute.Name != "" && attribute.Name == c.config.ReferenceAttribute {
			order.Reference = string(attribute.Value)
		}
	}
	return order
}

type wireNewOrder struct {
	PatientID     string            `json:"patientId"`
	Configuration wireConfiguration `json:"orderConfiguration"`
	Provider      struct {
		NPI wireNPI `json:"npi"`
	} `json:"provider,omitzero"`
	Attributes  []wireAttribute `json:"customAttributes,omitzero"`
	Replacement wireReplacement `json:"replacement,omitzero"`
}

type wireNPI struct {
	NPI       string `json:"id"`
	FirstName string `json:"firstName"`
	LastName  string `json:"lastName"`
}

type wireAttribute struct {
	Name  string     `json:"name"`
	Value loose.Text `json:"value"`
}

type wireReplacement struct {
	Replaces   loose.Text `json:"replacesOrderId,omitzero"`
	ReplacedBy loose.Text `json:"replacedByOrderId,omitzero"`
}

type wireTracking struct {
	ToPatient struct {
		Number  loose.Text `json:"trackingNumber"`
		Carrier loose.Text `json:"carrier"`
	} `json:"toPatient"`
}

type wireOrder struct {
	ID            loose.Text        `json:"orderId"`
	ProjectID     loose.Text        `json:"projectId"`
	PatientID     loose.Text        `json:"patientId"`
	Status        loose.Text        `json:"status"`
	ChangedAt     loose.Time        `json:"statusLastChangedAt"`
	Configuration wireConfiguration `json:"orderConfiguration"`
	Attributes    []wireAttribute   `json:"customAttributes"`
	Replacement   wireReplacement   `json:"replacement"`
	Tracking      wireTracking      `json:"tracking"`
	Bundles       []struct {
		Tracking wireTracking `json:"tracking"`
	} `json:"bundles"`
}

func (w wireOrder) check() error    { return require(w.ID, "order id") }
func (w wireOrder) project() string { return string(w.ProjectID) }

// tracking prefers the bundles, since Tasso has deprecated the order's own field.
func (w wireOrder) tracking() wireTracking {
	for _, bundle := range w.Bundles {
		if bundle.Tracking.ToPatient.Number != "" {
			return bundle.Tracking
		}
	}
	return w.Tracking
}

// wireFetchedOrder is an order whose id the caller knows already.
type wireFetchedOrder wireOrder

func (w wireFetchedOrder) check() error { return require(w.Status, "status") }
