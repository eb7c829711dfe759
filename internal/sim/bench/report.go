package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// table starts a Markdown table.
func table(title string, headings ...string) {
	fmt.Printf("\n## %s\n\n", title)
	row(headings...)
	fmt.Println(strings.Repeat("|---", len(headings)) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func quantile[T cmp.Ordered](values []T, q float64) T {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1))]
}

func median[T cmp.Ordered](values []T) T { return quantile(values, .5) }

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func span(d time.Duration) string {
	switch ms := d.Seconds() * 1000; {
	case ms >= 1000:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case ms >= 10:
		return fmt.Sprintf("%.0f ms", ms)
	default:
		return fmt.Sprintf("%.1f ms", ms)
	}
}

func whole[T int | float64](n T) string {
	text := fmt.Sprintf("%.0f", float64(n))
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// rates shows a median and the range around it.
func rates(values []float64) string {
	return fmt.Sprintf("%s (%s to %s)", whole(median(values)), whole(slices.Min(values)), whole(slices.Max(values)))
}

// grid collects a table whose columns are measured one after another.
type grid struct {
	names []string
	cells map[string][]string
}

func (g *grid) add(name, cell string) {
	if g.cells == nil {
		g.cells = make(map[string][]string)
	}
	if g.cells[name] == nil {
		g.names = append(g.names, name)
	}
	g.cells[name] = append(g.cells[name], cell)
}

func (g *grid) print(title string, headings ...string) {
	table(title, append([]string{"What"}, headings...)...)
	for _, name := range g.names {
		row(append([]string{name}, g.cells[name]...)...)
	}
}
