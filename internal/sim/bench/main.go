// Command bench measures the real onekit binary over HTTP, and its peers in the
// same run. docs/performance.md has the method and the current figures.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// bench is one run.
type bench struct {
	dir    string // scratch space
	binary string
	rounds int
	length time.Duration
	copies int
	speed  float64
}

type suite struct {
	name string
	run  func(*bench)
}

func suites() []suite {
	return []suite{
		{"intake", (*bench).intake},
		{"backlog", (*bench).backlog},
		{"latency", (*bench).latency},
		{"renewals", (*bench).renewals},
		{"jobs", (*bench).jobs},
		{"scale", (*bench).scale},
	}
}

func main() {
	log.SetFlags(0)
	if len(os.Args) == 5 && os.Args[1] == "peer" {
		servePeer(os.Args[2], os.Args[3], os.Args[4])
		return
	}
	var b bench
	only := flag.String("only", "", "suites to run, separated by commas: intake, backlog, latency, renewals, jobs, scale")
	parent := flag.String("dir", "", "where to put the databases; it should be a real disk")
	flag.StringVar(&b.binary, "binary", "", "a onekit to measure, in place of a fresh build")
	flag.IntVar(&b.rounds, "rounds", 5, "turns for each contender")
	flag.DurationVar(&b.length, "length", 3*time.Second, "length of a turn")
	flag.IntVar(&b.copies, "copies", 100, "size of the largest file, in units of 1,000 subscribers and 10,000 orders")
	flag.Float64Var(&b.speed, "speed", 50, "how much faster than life the burst of renewals runs; 1 takes 45 minutes")
	flag.Parse()

	b.dir = must(os.MkdirTemp(*parent, "onekit-bench"))

	if b.binary == "" {
		b.build()
	}
	fmt.Printf("%s %s/%s, %d cores. The binary is %.1f MB.\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), float64(must(os.Stat(b.binary)).Size())/1e6)
	for _, s := range suites() {
		if *only == "" || slices.Contains(strings.Split(*only, ","), s.name) {
			s.run(&b)
		}
	}
	check(os.RemoveAll(b.dir)) // a run that fails leaves its files and logs
}

func (b *bench) build() {
	b.binary = filepath.Join(b.dir, "onekit")
	build := exec.Command("go", "build", "-C", "../../..", "-trimpath", "-ldflags=-s -w", "-o", b.binary, ".")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(build.Run())
}

// newDB returns the path of a database in a folder of its own.
func (b *bench) newDB() string { return filepath.Join(must(os.MkdirTemp(b.dir, "db")), "onekit.db") }

func removeDB(path string) { check(os.RemoveAll(filepath.Dir(path))) }

// A benchmark that hits an error has no figure to report, so it stops.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(ok bool, format string, args ...any) {
	if !ok {
		log.Panicf(format, args...)
	}
}

// await polls until done, and gives up after limit.
func await(what string, limit, every time.Duration, done func() bool) {
	for deadline := time.Now().Add(limit); !done(); time.Sleep(every) {
		expect(time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}
