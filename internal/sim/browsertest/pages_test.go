package browsertest

import (
	"bufio"
	"flag"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"onekit/internal/sim/demo"
)

var screenshots = flag.String("screenshots", "", "a folder to save a picture of every page in, and the README's console.png")

// faults lists what is wrong with the page as it is laid out.
const faults = `[
	document.documentElement.scrollWidth > document.documentElement.clientWidth && "it scrolls sideways",
	!document.styleSheets[0]?.cssRules.length && "it has no style sheet",
	document.querySelector("script, style, [style]") && "it has something that its CSP blocks",
	document.querySelectorAll("h1").length !== 1 && "it needs exactly one h1",
	...[...document.querySelectorAll("input:not([type=hidden]), select")].map(e => !e.ariaLabel && !e.labels.length && e.name + " has no label"),
].filter(Boolean)`

// TestEveryPageFits follows the live demo's links to one page of each sort, on a desktop and on a phone.
func TestEveryPageFits(t *testing.T) {
	t.Parallel()
	link := startLiveDemo(t)
	base := "http://" + link.Host
	b := newBrowser(t)
	b.open(base)
	b.inspect("sign-in")
	b.open(link.String())
	b.see("Overview")
	if *screenshots != "" {
		b.do(chromedp.EmulateViewport(1360, 900))
		b.setScheme("light")
		b.save("console", chromedp.CaptureScreenshot())
	}

	numbers := regexp.MustCompile(`\d+`)
	seen := map[string]bool{}
	for queue := []string{"/", "/search?q=ada", "/kits/%231002"}; len(queue) > 0; queue = queue[1:] {
		path, query, _ := strings.Cut(queue[0], "?")
		parameter, _, _ := strings.Cut(query, "=")
		sort := strings.NewReplacer("%", "finished", "/", "-").Replace(numbers.ReplaceAllString("page"+path+"/"+parameter, "N"))
		if seen[sort] || strings.HasSuffix(path, "/data") {
			continue
		}
		seen[sort] = true
		if response := b.open(base + queue[0]); response.Status != http.StatusOK {
			t.Errorf("%s was answered %d", queue[0], response.Status)
		}
		b.inspect(strings.Trim(sort, "-"))
		queue = append(queue, run(b, chromedp.Evaluate[[]string](
			`[...document.querySelectorAll("a[href^='/']:not([download])")].map(a => a.pathname + a.search)`))...)
	}
	if len(seen) < 30 {
		t.Errorf("the links led to only these pages: %v", seen)
	}
}

func startLiveDemo(t *testing.T) *url.URL {
	t.Helper()
	printed, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- demo.Live(t.Context(), out)
		out.Close()
	}()
	t.Cleanup(func() {
		if err := <-ended; err != nil { // the test's context has ended by now
			t.Error(err)
		}
	})
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if link, err := url.Parse(strings.TrimSpace(lines.Text())); err == nil && link.Path == "/sign-in" {
			go func() { _, _ = io.Copy(io.Discard, printed) }()
			return link
		}
	}
	t.Fatal("the demo printed no link")
	return nil
}

func (b *browser) inspect(name string) {
	b.t.Helper()
	for screen, width := range map[string]int64{"wide": 1280, "narrow": 360} {
		b.do(chromedp.EmulateViewport(width, 800))
		for _, fault := range run(b, chromedp.Evaluate[[]string](faults)) {
			b.t.Errorf("%s, %s: %s", name, screen, fault)
		}
		if *screenshots == "" {
			continue
		}
		for _, scheme := range []string{"light", "dark"} {
			b.setScheme(scheme)
			b.save(name+"."+screen+"."+scheme, chromedp.FullScreenshot(100))
		}
	}
}

func (b *browser) setScheme(scheme string) {
	b.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) save(name string, picture chromedp.Action[[]byte]) {
	b.t.Helper()
	if err := os.WriteFile(filepath.Join(*screenshots, name+".png"), run(b, picture), 0o644); err != nil {
		b.t.Fatal(err)
	}
}
