package releasetest

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strings"
)

// whileRunning starts a command that serves until it is interrupted. Once the command prints
// a match for pattern, it calls visit with the first group and then interrupts the command.
func (s *shop) whileRunning(pattern string, visit func(match string), args ...string) {
	s.T.Helper()
	ctx, interrupt := context.WithCancel(s.T.Context())
	defer interrupt()
	output, writer := io.Pipe()
	defer output.Close()
	exited := make(chan int, 1)
	go func() {
		defer writer.Close()
		exited <- s.execute(ctx, writer, writer, args...)
	}()

	var printed strings.Builder
	wanted, visited := regexp.MustCompile(pattern), make(chan string, 1)
	go func() {
		defer close(visited)
		var found bool
		for lines := bufio.NewScanner(output); lines.Scan(); {
			printed.WriteString(lines.Text() + "\n")
			if match := wanted.FindStringSubmatch(lines.Text()); match != nil && !found {
				found = true
				visited <- match[1]
			}
		}
	}()
	match, found := <-visited
	if found {
		visit(match)
	}
	interrupt()
	<-visited // the output has ended
	if code := <-exited; code != 0 || !found {
		s.T.Fatalf("onekit %q exited with %d:\n%s", args, code, &printed)
	}
}

// browse fetches a page that must be there, keeping cookies across its redirects.
func (s *shop) browse(url string) string {
	s.T.Helper()
	jar, err := cookiejar.New(nil)
	s.Must(err)
	client := &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(url)
	s.Must(err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if s.Must(err); response.StatusCode != http.StatusOK {
		s.T.Fatalf("%s was answered %d: %s", url, response.StatusCode, page)
	}
	return string(page)
}

// wantConsole runs the console command, whose link must lead to an overview of the pinned file.
func (s *shop) wantConsole(args ...string) {
	s.T.Helper()
	s.whileRunning(`(http://127\.0\.0\.1\S+)`, func(link string) {
		if page := s.browse(link); !strings.Contains(page, s.Cases["duplicate_kit"].Order) {
			s.T.Errorf("the console's first page lacks the critical problem's order:\n%s", page)
		}
	}, args...)
}
