package notify

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
)

const (
	minSecretBytes = 24
	// numberWait is short, because all of a kit's later events wait behind kit.shipped.
	numberWait = time.Hour
)

// Events posts events to the shop's own app, in the Standard Webhooks format.
type Events struct {
	DB   *schema.DB
	Hook *Hook
	Keys [][]byte // each signs every event, so that a receiver can change over at its own pace
}

// ParseSecrets returns the keys of a comma-separated list of whsec_ secrets.
func ParseSecrets(list string) (keys [][]byte, err error) {
	for secret := range strings.SplitSeq(list, ",") {
		encoded, prefixed := strings.CutPrefix(strings.TrimSpace(secret), "whsec_")
		key, err := base64.StdEncoding.DecodeString(encoded)
		if !prefixed || err != nil || len(key) < minSecretBytes {
			return nil, fmt.Errorf("must be whsec_ and then %d or more bytes in base64; `echo whsec_$(openssl rand -base64 32)` makes one", minSecretBytes)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

type event[Data any] struct {
	Type      string      `json:"type"`
	Timestamp schema.Time `json:"timestamp"`
	Data      Data        `json:"data"`
}

type kitData struct {
	Kit            string        `json:"kit"`
	OrderID        int64         `json:"shopify_order_id,string"`
	CustomerID     int64         `json:"shopify_customer_id,string,omitempty"`
	Person         subscriber.ID `json:"subscriber_id,omitempty"`
	TassoOrderID   string        `json:"tasso_order_id,omitempty"`
	Reason         string        `json:"reason,omitempty"`
	DetailsURL     string        `json:"details_url,omitempty"`
	TrackingNumber string        `json:"tracking_number,omitempty"`
	Carrier        string        `json:"carrier,omitempty"`
	TrackingURL    string        `json:"tracking_url,omitempty"`
}

type problemData struct {
	Kit       string       `json:"kit"`
	OrderID   int64        `json:"shopify_order_id,string"`
	ProblemID int64        `json:"problem_id,string"`
	Kind      journal.Kind `json:"kind"`
	Cause     string       `json:"cause"`
	NextStep  string       `json:"next_step"`
}

type rotationData struct {
	CustomerID int64         `json:"shopify_customer_id,string"`
	Person     subscriber.ID `json:"subscriber_id"`
	ChargeID   int64         `json:"recharge_charge_id,string"`
	Panel      string        `json:"panel"`
	NextPanel  string        `json:"next_panel"`
	Position   int           `json:"position"`
	Cycle      int           `json:"cycle"`
}

// Send posts one event.
func (e Events) Send(ctx context.Context, n journal.Notification, standing Standing) error {
	body, err := e.body(e.DB.Read(ctx), n, standing)
	if err != nil {
		return err
	}
	id, now := messageID(n), e.DB.Now().Time()
	var signatures []string
	for _, key := range e.Keys {
		signer, err := standardwebhooks.NewWebhookRaw(key)
		if err != nil {
			return err
		}
		signature, err := signer.Sign(id, now, body)
		if err != nil {
			return err
		}
		signatures = append(signatures, signature)
	}
	return e.Hook.post(ctx, http.Header{"Webhook-Id": {id}, "Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)}, "Webhook-Signature": {strings.Join(signatures, " ")}}, body)
}

func (e Events) body(r schema.Reader, n journal.Notification, standing Standing) ([]byte, error) {
	notice, shipment := n.Notice, standing.Shipment
	switch n.Event {
	case journal.RotationAdvanced:
		return json.Marshal(event[rotationData]{n.Event, n.At,
			rotationData{notice.CustomerID, personOf(notice), notice.ChargeID, notice.Panel, notice.NextPanel, notice.Position, notice.Cycle}})
	case journal.ProblemOpened:
		p, err := problemOf(r, n)
		if err != nil {
			return nil, err
		}
		return json.Marshal(event[problemData]{"kit.problem", n.At, problemData{n.Subject.Name(), n.Subject.ID(), p.ID, p.Kind, p.Cause, p.NextStep()}})
	}
	data := kitData{Kit: n.Subject.Name(), OrderID: n.Subject.ID(), CustomerID: notice.CustomerID, Person: personOf(notice),
		TassoOrderID: notice.TassoOrderID, Reason: notice.Reason, DetailsURL: standing.Question.URL}
	if n.Event == journal.KitShipped {
		if shipment.AwaitsNumber() && e.DB.Now() < n.At.Add(numberWait) {
			return nil, NoTrackingNumber
		}
		data.TrackingNumber, data.Carrier, data.TrackingURL = shipment.TrackingNumber, shipment.Carrier, shipment.TrackingURL
	}
	return json.Marshal(event[kitData]{n.Event, n.At, data})
}

func problemOf(r schema.Reader, n journal.Notification) (*journal.Problem, error) {
	p, err := journal.GetProblem(r, n.Notice.ProblemID)
	if p == nil && err == nil {
		err = errors.New("its problem is not in the file")
	}
	return p, err
}
