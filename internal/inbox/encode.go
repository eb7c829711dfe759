package inbox

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"strconv"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// MaxBody is the largest body that is taken in, in bytes.
const MaxBody = 10 << 20

// ErrNoBody means that a delivery's body has been pruned or erased.
var ErrNoBody = errors.New("the body is no longer kept")

// Both are safe for concurrent use, and fail only for a bad option.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		made, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(128<<10), zstd.WithZeroFrames(true))
		return made
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		made, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(2*MaxBody))
		return made
	})
)

// EncodedDelivery is a delivery that is ready to append. Encoding is done by the
// caller, so that hashing and compressing don't hold up the one writer.
type EncodedDelivery struct {
	sender     Sender
	topic      string
	lead       int64
	digest     []byte
	compressed []byte
}

// Encode prepares a body. Two deliveries are the same if their sender and key are,
// or, with no key, their sender, topic and body.
func Encode(sender Sender, topic, key string, body []byte) EncodedDelivery {
	encoded := EncodedDelivery{sender: sender, topic: topic, compressed: encoder().EncodeAll(body, make([]byte, 0, len(body)/3))}
	hash := sha256.New()
	hash.Write([]byte(string(sender) + "\n" + topic + "\n"))
	if key != "" {
		hash.Write([]byte(key))
	} else {
		hash.Write(body)
		encoded.lead = leadingID(body)
	}
	encoded.digest = hash.Sum(nil)[:16]
	return encoded
}

// leadingID returns the id near the start of a body, or 0. It only keeps index
// inserts close together, so a wrong value makes them slower but not incorrect.
func leadingID(body []byte) int64 {
	_, rest, _ := bytes.Cut(body[:min(len(body), 64)], []byte(`"id":`))
	digits, _, _ := bytes.Cut(rest, []byte(","))
	id, _ := strconv.ParseInt(string(bytes.TrimSpace(digits)), 10, 64)
	return id
}

// Body returns the bytes as they were received.
func (s *Stored) Body() ([]byte, error) {
	if s.compressed == nil {
		return nil, ErrNoBody
	}
	return decoder().DecodeAll(s.compressed, nil)
}
