package tassosim

import (
	"net/http"
	"slices"
	"sort"
	"time"
)

func (s *Sim) placeOrder(r *http.Request) reply {
	var body wireNewOrder
	if err := decode(r, &body); err != nil {
		return invalid(err.Error())
	}
	if why := s.validateOrder(body); why != "" {
		return invalid(why)
	}
	return created(s.addOrder(Order{
		PatientID: body.PatientID, Configuration: body.Configuration.ID, Attributes: body.Attributes,
		ProviderNPI: body.Provider.NPI.ID, Replaces: body.Replacement.Replaces,
	}).wire())
}

func (s *Sim) validateOrder(o wireNewOrder) string {
	npi := o.Provider.NPI
	switch {
	case s.patientByID[o.PatientID] == nil:
		return "patientId is not known"
	case !slices.Contains(s.configurations, o.Configuration.ID):
		return "configurationId is not known"
	case s.diagnostic && (npi.ID == "" || npi.FirstName == "" || npi.LastName == ""):
		return "provider is required"
	case o.Replacement.Replaces != "" && s.orderByID[o.Replacement.Replaces] == nil:
		return "replacesOrderId is not known"
	}
	for _, attribute := range o.Attributes {
		if !slices.Contains(s.attributes, attribute.Name) {
			return "the project has no custom attribute " + attribute.Name
		}
	}
	return ""
}

func (s *Sim) getOrder(r *http.Request) reply {
	o := s.orderByID[r.PathValue("id")]
	if o == nil {
		return notFound()
	}
	return ok(o.wire())
}

// listOrders filters by the time of a change, not by when it became listed, so
// an order that is listed late can be older than a caller's watermark.
func (s *Sim) listOrders(r *http.Request) reply {
	if s.listRefusal != 0 {
		return reply{status: s.listRefusal, Message: "orders can't be listed"}
	}
	query, now, first := r.URL.Query(), s.now(), 0
	if query.Has("ordersUpdatedSince") {
		since, err := time.Parse(time.RFC3339, query.Get("ordersUpdatedSince"))
		if err != nil {
			return invalid("ordersUpdatedSince must be ISO 8601")
		}
		first = sort.Search(len(s.changes), func(i int) bool { return s.changes[i].at.After(since) })
	}
	withCancelled := query.Get("includeCancelled") == "true"
	return page(r, first, len(s.changes), func(position int) (wireOrder, bool) {
		o := s.changes[position].order
		if o.lastChange != position || now.Before(o.ListedAt) || o.Status == "cancelled" && !withCancelled {
			return wireOrder{}, false
		}
		item := o.wire()
		if s.bareListItems {
			item.Attributes = nil
		}
		return item, true
	})
}

type wireNewOrder struct {
	PatientID     string            `json:"patientId"`
	Configuration wireConfiguration `json:"orderConfiguration"`
	Attributes    []Attribute       `json:"customAttributes"`
	Replacement   wireReplacement   `json:"replacement"`
	Provider      struct {
		NPI struct {
			ID        string `json:"id"`
			FirstName string `json:"firstName"`
			LastName  string `json:"lastName"`
		} `json:"npi"`
	} `json:"provider"`
}

type wireOrder struct {
	ID            string            `json:"orderId"`
	PatientID     string            `json:"patientId"`
	Status        string            `json:"status"`
	ChangedAt     time.Time         `json:"statusLastChangedAt"`
	Configuration wireConfiguration `json:"orderConfiguration"`
	Attributes    []Attribute       `json:"customAttributes,omitzero"`
	Replacement   wireReplacement   `json:"replacement,omitzero"`
	Bundles       []wireBundle      `json:"bundles,omitzero"`
}

type wireConfiguration struct {
	ID string `json:"configurationId"`
}

type wireReplacement struct {
	Replaces   string `json:"replacesOrderId,omitzero"`
	ReplacedBy string `json:"replacedByOrderId,omitzero"`
}

type wireBundle struct {
	Tracking struct {
		ToPatient struct {
			Number  string `json:"trackingNumber"`
			Carrier string `json:"carrier"`
		} `json:"toPatient"`
	} `json:"tracking"`
}

func (o *order) wire() wireOrder {
	item := wireOrder{
		ID: o.ID, PatientID: o.PatientID, Status: o.Status, ChangedAt: o.ChangedAt.UTC().Truncate(time.Millisecond),
		Configuration: wireConfiguration{ID: o.Configuration}, Attributes: o.Attributes,
		Replacement: wireReplacement{Replaces: o.Replaces, ReplacedBy: o.ReplacedBy},
	}
	if o.TrackingNumber != "" {
		var bundle wireBundle
		bundle.Tracking.ToPatient.Number, bundle.Tracking.ToPatient.Carrier = o.TrackingNumber, "USPS"
		item.Bundles = []wireBundle{bundle}
	}
	return item
}
