package recharge

import (
	"sync"
	"time"
	_ "time/tzdata" // a small VM may have no zone files

	"onekit/internal/loose"
)

// externalID is an id of Shopify's, written as {"ecommerce":"123"} or bare.
type externalID int64

func (e *externalID) UnmarshalJSON(data []byte) error {
	var wrapped struct {
		ID loose.Int `json:"ecommerce"`
	}
	if loose.Decode(data, &wrapped) != nil {
		_ = wrapped.ID.UnmarshalJSON(data) // never fails
	}
	*e = externalID(wrapped.ID)
	return nil
}

var eastern = sync.OnceValue(func() *time.Location {
	zone, _ := time.LoadLocation("America/New_York") // embedded above
	return zone
})

// parseTime reads a time with an offset, or one without, which the 2021-01
// form writes in US Eastern time. Anything else is the zero time.
func parseTime(text loose.Text) time.Time {
	at, err := time.Parse(time.RFC3339, string(text))
	if err != nil {
		at, _ = time.ParseInLocation("2006-01-02T15:04:05", string(text), eastern())
	}
	return at.UTC()
}
