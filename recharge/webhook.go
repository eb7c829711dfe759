// Package recharge reads Recharge's webhooks and calls its 2021-11 API.
package recharge

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"onekit/internal/loose"
)

// TopicHeader names a webhook's topic. It is not signed, and may be missing.
const TopicHeader = "X-Recharge-Topic"

// The topics that onekit acts on. A checkout's charge arrives only as
// TopicChargeCreated, and TopicChargeCompleted can't be registered.
const (
	TopicChargePaid            = "charge/paid"
	TopicChargeCompleted       = "charge/completed"
	TopicChargeCreated         = "charge/created"
	TopicChargeRefunded        = "charge/refunded"
	TopicSubscriptionCancelled = "subscription/cancelled"
	TopicSubscriptionActivated = "subscription/activated"
)

// maxSignatureAge is as long as Recharge retries, since a retry may not be signed afresh.
const maxSignatureAge = 48 * time.Hour

// Verify reports, in constant time, whether a webhook was signed with one of
// the secrets. The timestamped signature decides when there is one.
func Verify(header http.Header, body []byte, secrets []string, now time.Time) bool {
	if signature := header.Get("X-Recharge-Webhook-Signature"); signature != "" {
		return verifyTimestamped(signature, body, secrets, now)
	}
	// Despite its name this is a plain hash, which anyone can extend. The
	// extended body is never valid JSON, so ParseEvent refuses it.
	return matches([]string{header.Get("X-Recharge-Hmac-Sha256")}, body, secrets, func(secret []byte) hash.Hash {
		digest := sha256.New()
		digest.Write(secret)
		return digest
	})
}

// verifyTimestamped checks "t=<unix seconds>,v1=<hex>".
func verifyTimestamped(signature string, body []byte, secrets []string, now time.Time) bool {
	var stamp string
	var signatures []string
	for part := range strings.SplitSeq(signature, ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(part), "="); name {
		case "t":
			stamp = value
		case "v1":
			signatures = append(signatures, value)
		}
	}
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	if err != nil || seconds < now.Add(-maxSignatureAge).Unix() || seconds > now.Add(maxSignatureAge).Unix() {
		return false
	}
	return matches(signatures, body, secrets, func(secret []byte) hash.Hash {
		mac := hmac.New(sha256.New, secret)
		mac.Write([]byte(stamp + "."))
		return mac
	})
}

// matches reports whether a signature is the hex digest of body under a secret. An empty secret never matches.
func matches(signatures []string, body []byte, secrets []string, newHash func(secret []byte) hash.Hash) bool {
	var sums [][]byte
	for _, signature := range signatures {
		if sum, err := hex.DecodeString(signature); err == nil && len(sum) == sha256.Size {
			sums = append(sums, sum)
		}
	}
	return len(sums) > 0 && slices.ContainsFunc(secrets, func(secret string) bool {
		digest := newHash([]byte(secret))
		digest.Write(body)
		want := digest.Sum(nil)
		return secret != "" && slices.ContainsFunc(sums, func(sum []byte) bool { return hmac.Equal(sum, want) })
	})
}

// Event is a webhook's body. Both fields are nil for any other resource.
type Event struct {
	Charge       *Charge
	Subscription *Subscription
}

// ParseEvent reads a webhook's body, in the 2021-11 or the 2021-01 form.
func ParseEvent(body []byte) (Event, error) {
	var wire struct {
		Charge       *wireCharge       `json:"charge"`
		Subscription *wireSubscription `json:"subscription"`
	}
	if err := loose.Decode(body, &wire); err != nil {
		return Event{}, err
	}
	switch {
	case wire.Charge != nil && (wire.Charge.ID > 0 || wire.Subscription == nil):
		charge, err := wire.Charge.charge()
		if err != nil {
			return Event{}, err
		}
		return Event{Charge: &charge}, nil
	case wire.Subscription != nil:
		subscription, err := wire.Subscription.subscription()
		if err != nil {
			return Event{}, err
		}
		return Event{Subscription: &subscription}, nil
	default:
		return Event{}, nil
	}
}
