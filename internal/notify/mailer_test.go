package notify

import (
	"bytes"
	"io"
	"mime"
	"mime/quotedprintable"
	"net/mail"
	"strings"
	"testing"
	"time"
)

func TestAnyTextSurvivesComposing(t *testing.T) {
	t.Parallel()
	mailer := Mailer{From: &mail.Address{Name: "Laboratoř, Inc.", Address: "kits@shop.example"}, Now: time.Now}
	to := []*mail.Address{{Address: "ada@example.com"}, {Address: "b o@example.com"}}
	subject, body := "Zoë\r\nCc: x@example.com "+strings.Repeat("界", 150), "=41 \r\n.\r\n"+strings.Repeat("ü", 2000)+"\r\n"
	composed := mailer.compose("msg_1", subject, body, to)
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
	if got, _ := message.Header.AddressList("To"); len(got) != 2 || envelope(got[1]) != `"b o"@example.com` {
		t.Errorf("it is to %v", got)
	}
}
