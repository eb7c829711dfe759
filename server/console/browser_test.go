package console_test

import (
	"bytes"
	"html"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"onekit/internal/sim/rigtest"
)

// tab is as much of a browser as pages with no script need. Package browsertest uses a real one.
type tab struct {
	t      *testing.T
	base   string
	client *http.Client
}

func newTab(t *testing.T, base string) *tab {
	jar, _ := cookiejar.New(nil)
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return &tab{t, base, &http.Client{Jar: jar, Transport: transport}}
}

func signedIn(t *testing.T, r *rigtest.Rig) *tab {
	t.Helper()
	tab := newTab(t, r.URL)
	tab.get("/").submit("name", "Tester", "token", r.Config.AdminToken).want(http.StatusOK, "Overview")
	return tab
}

// page is where a request ended, after redirects.
type page struct {
	*tab
	status int
	header http.Header
	path   string // with its query
	html   string
}

func (b *tab) request(method, path, body string, header ...string) page {
	b.t.Helper()
	request, err := http.NewRequestWithContext(b.t.Context(), method, b.base+path, strings.NewReader(body))
	if err != nil {
		b.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := b.client.Do(request)
	if err != nil {
		b.t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		b.t.Fatal(err)
	}
	return page{b, response.StatusCode, response.Header, response.Request.URL.RequestURI(), string(text)}
}

func (b *tab) get(path string) page {
	b.t.Helper()
	return b.request(http.MethodGet, path, "")
}

var (
	linkTag  = regexp.MustCompile(`(?s)<a [^>]*?href="(/(?:&#|[^"#])*)[^>]*>(.*?)</a>`)
	fieldTag = regexp.MustCompile(`(?s)<input type="(\w+)"[^>]*? name="(\w+)" value="([^"]*)"([^>]*)>|<select id="(\w+)".*?value="([^"]*)" selected`)
	anyTag   = regexp.MustCompile(`<[^>]*>`)
)

func textOf(markup string) string {
	return strings.Join(strings.Fields(html.UnescapeString(anyTag.ReplaceAllString(markup, ""))), " ")
}

func (p page) want(status int, phrases ...string) page {
	p.t.Helper()
	text := textOf(p.html)
	if p.status != status {
		p.t.Fatalf("%s was answered %d, want %d: %s", p.path, p.status, status, text)
	}
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			p.t.Fatalf("%s lacks %q: %s", p.path, phrase, text)
		}
	}
	return p
}

func (p page) links() (paths []string) {
	for _, match := range linkTag.FindAllStringSubmatch(p.html, -1) {
		paths = append(paths, html.UnescapeString(match[1]))
	}
	return paths
}

func (p page) click(words string) page {
	p.t.Helper()
	for _, match := range linkTag.FindAllStringSubmatch(p.html, -1) {
		if textOf(match[2]) == words {
			return p.get(html.UnescapeString(match[1])).want(http.StatusOK)
		}
	}
	p.t.Fatalf("%s has no link %q: %s", p.path, words, textOf(p.html))
	return p
}

// fields returns what the page's form would send as it stands.
func (p page) fields() url.Values {
	values := url.Values{}
	for _, m := range fieldTag.FindAllStringSubmatch(p.html, -1) {
		if m[5] != "" {
			values.Set(m[5], html.UnescapeString(m[6]))
		} else if m[1] != "radio" || strings.Contains(m[4], "checked") {
			values.Set(m[2], html.UnescapeString(m[3]))
		}
	}
	return values
}

// submit posts the page's form, with some fields typed over: a name, a value, and so on.
func (p page) submit(typed ...string) page {
	p.t.Helper()
	values := p.fields()
	for i := 0; i < len(typed); i += 2 {
		values.Set(typed[i], typed[i+1])
	}
	return p.request(http.MethodPost, p.path, values.Encode())
}

// doubleClick submits a form twice, and wants only the first to count.
func (p page) doubleClick(typed ...string) page {
	p.t.Helper()
	first := p.submit(typed...).want(http.StatusOK)
	if strings.Contains(first.html, "Already done") {
		p.t.Fatalf("%s changed nothing: %s", p.path, textOf(first.html))
	}
	p.submit(typed...).want(http.StatusOK, "Already done")
	return first
}

func (p page) upload(csv, dryRun string) page {
	p.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body) // a buffer can't fail
	_ = form.WriteField("dry_run", dryRun)
	file, _ := form.CreateFormFile("file", "upload.csv")
	_, _ = io.WriteString(file, csv)
	_ = form.Close()
	return p.request(http.MethodPost, p.path, body.String(), "Content-Type", form.FormDataContentType())
}
