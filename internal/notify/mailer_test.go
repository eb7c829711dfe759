package notify

import (
	"bytes"
	"io"
	"log/slog"
	"mime"
	"mime/quotedprintable"
	"net/mail"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestAnyTextSurvivesComposing(t *testing.T) {
	t.Parallel()
	mailer := Mailer{From: &mail.Address{Name: "Laboratoř, Inc.", Address: "kits@shop.example"}, Now: time.Now}
	to := &mail.Address{Address: "b o@example.com"}
	subject, body := "Zoë\r\nCc: x@example.com "+strings.Repeat("界", 150), "=41 \r\n.\r\n"+strings.Repeat("ü", 2000)+"\r\n"
	var written bytes.Buffer
	draft := mailer.compose("msg_1", subject, body, to)
	if _, err := draft.WriteTo(&written); err != nil {
		t.Fatal(err)
	}
	composed := written.Bytes()
	for line := range bytes.Lines(composed) {
		if len(line) > 998 || !bytes.HasSuffix(line, []byte("\r\n")) {
			t.Errorf("a line is not fit for mail: %q", line)
		}
	}
	message, err := mail.ReadMessage(bytes.NewReader(composed))
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject")); got != subject || message.Header.Get("Cc") != "" {
		t.Errorf("the header is %q", message.Header)
	}
	if got, _ := io.ReadAll(quotedprintable.NewReader(message.Body)); string(got) != body {
		t.Errorf("the body is %q", got)
	}
	if from, _ := mail.ParseAddress(message.Header.Get("From")); from == nil || *from != *mailer.From {
		t.Errorf("it is from %v", from)
	}
	envelope, _ := draft.GetRecipients()
	if got, _ := message.Header.AddressList("To"); len(got) != 1 || *got[0] != *to || !slices.Equal(envelope, []string{`<"b o"@example.com>`}) {
		t.Errorf("it is to %v, in an envelope to %v", got, envelope)
	}
	if got := message.Header.Get("Auto-Submitted"); got != "auto-generated" {
		t.Errorf("Auto-Submitted is %q", got)
	}
}

func TestOneRefusedOperatorDoesNotSilenceTheRest(t *testing.T) {
	t.Parallel()
	var refusal atomic.Value
	mailer, received := newScriptedMailer(t, func(line string) string {
		if line == "RCPT TO:<ada@example.com>" {
			return refusal.Load().(string)
		}
		return ""
	})
	var log strings.Builder
	operators := []*mail.Address{{Address: "ada@example.com"}, {Address: "bo@example.com"}}
	alert := mailer.AlertTo(operators, slog.New(slog.NewTextHandler(&log, nil)))
	for _, step := range []struct {
		name, refusal, id, text string
		retry                   bool
		want                    string // the start of the one message that arrives
	}{
		{"refused for good", "550 5.1.1 unknown", "a", "1 new", false, "<bo@example.com> <a@"},
		{"resent on request", "550 5.1.1 unknown", "a", "1 new", false, "<bo@example.com> <a@"},
		{"refused for now", "452 full", "b", "1 new", true, "<bo@example.com> <b@"},
		{"retried", "452 full", "b", "1 new", true, ""},
		{"retried with more to tell", "452 full", "b", "2 new", true, "<bo@example.com> <b."},
		{"accepted at last", "", "b", "2 new", false, "<ada@example.com> <b@"},
	} {
		refusal.Store(step.refusal)
		err := alert(t.Context(), Alert{step.id, "Title", step.text})
		var got string
		if len(received) > 0 {
			got = <-received
		}
		if (err != nil) != step.retry || !strings.HasPrefix(got, step.want) || (got == "") != (step.want == "") || len(received) > 0 {
			t.Fatalf("%s: got %q and %d more, with error %v; want %q", step.name, got, len(received), err, step.want)
		}
	}
	if !strings.Contains(log.String(), "position=1") || strings.Contains(log.String(), "@") {
		t.Errorf("the log is %q, want the refused address by its position only", log.String())
	}
	refusal.Store("550 5.1.1 unknown")
	if err := mailer.AlertTo(operators[:1], slog.New(slog.DiscardHandler))(t.Context(), Alert{"c", "Title", "1 new"}); err == nil {
		t.Error("an alert that reached nobody counts as sent")
	}
}
