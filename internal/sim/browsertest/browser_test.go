package browsertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// browser is one tab, used as a person would: by labels and by the words on links and buttons.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("these tests need Chromium: %v", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // it refuses to start as root otherwise
	}
	// Not the test's own context, which ends before the browser can be closed in good order.
	ctx, stop := context.WithTimeout(context.WithoutCancel(t.Context()), 8*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	b := &browser{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 800))
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func run[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// load does something that leads to another page, and waits for that page.
func (b *browser) load(step chromedp.Action[chromedp.Void]) *network.Response {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, step)
	if err != nil {
		b.t.Fatal(err)
	}
	return response
}

func (b *browser) open(url string) *network.Response {
	b.t.Helper()
	return b.load(chromedp.Navigate(url))
}

// find returns a selector for an element. It ends the test at once if there is none, where chromedp would wait.
func (b *browser) find(script string) chromedp.JSPath {
	b.t.Helper()
	if !run(b, chromedp.Evaluate[bool]("Boolean("+script+")")) {
		b.t.Fatalf("nothing matches %s in:\n%s", script, b.text())
	}
	return chromedp.JSPath(script)
}

func (b *browser) click(words string) {
	b.t.Helper()
	b.load(chromedp.Click(b.find(fmt.Sprintf(`[...document.querySelectorAll("main a, button")].find(e => e.innerText.trim() === %q)`, words))))
}

func (b *browser) field(label string) chromedp.JSPath {
	b.t.Helper()
	return b.find(fmt.Sprintf(`[...document.querySelectorAll("input")].find(e => (e.ariaLabel ?? e.labels?.[0]?.innerText)?.trim().startsWith(%q))`, label))
}

func (b *browser) fill(label, text string) {
	b.t.Helper()
	field := b.field(label)
	run(b, chromedp.Evaluate[string](string(field)+`.value = ""`))
	b.do(chromedp.SendKeys(field, text))
}

func (b *browser) pressEnter() {
	b.t.Helper()
	b.load(chromedp.KeyEvent(kb.Enter))
}

func (b *browser) text() string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[string]("document.body.innerText"))
}

func (b *browser) see(phrases ...string) {
	b.t.Helper()
	text := b.text()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			b.t.Fatalf("the page lacks %q:\n%s", phrase, text)
		}
	}
}
